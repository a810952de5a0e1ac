//! The innermost loops: a tile of `C` stays in registers while entries of `A` are broadcast against rows of `B`.

#![allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]

use pulp::Simd;

use super::Start;
use crate::kernel::lanes::Ahead;

/// Loads `values`, which fill the vectors unless there is only one; missing lanes are 0.
#[inline(always)]
pub(super) fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    if VECTORS == 1 && values.len() < S::F32_LANES {
        return [simd.partial_load_f32s(values); VECTORS];
    }
    bytemuck::cast_slice(&values[..VECTORS * S::F32_LANES]).as_chunks().0[0]
}

/// Undoes [`load`]. It adds 0, which turns `−0` into 0: that sign is all that skipping a zero term can change.
#[inline(always)]
fn store<S: Simd, const VECTORS: usize>(simd: S, vectors: [S::f32s; VECTORS], out: &mut [f32]) {
    let zero = simd.splat_f32s(0.0);
    if VECTORS == 1 && out.len() < S::F32_LANES {
        return simd.partial_store_f32s(out, simd.add_f32s(vectors[0], zero));
    }
    let out: &mut [S::f32s] = bytemuck::cast_slice_mut(&mut out[..VECTORS * S::F32_LANES]);
    for v in 0..VECTORS {
        out[v] = simd.add_f32s(vectors[v], zero);
    }
}

/// Returns a bit for each of at most 64 `values` that is not 0. A branch on each would often be mispredicted.
#[inline(always)]
fn nonzero(values: &[f32]) -> u64 {
    let mut bits = 0;
    for (k, &value) in values.iter().enumerate() {
        bits |= u64::from(value != 0.0).wrapping_shl(k as u32);
    }
    bits
}

/// Adds `a·B` to the start of `c`, and returns the columns done. It is bound by reading `B`, so zeros are skipped.
#[inline(always)]
pub(super) fn one_row<S: Simd, const VECTORS: usize>(
    simd: S,
    a: &[f32],
    b: &[f32],
    stride: usize,
    c: &mut [f32],
) -> usize {
    let width = if VECTORS == 1 { c.len().min(S::F32_LANES) } else { VECTORS * S::F32_LANES };
    let mut sums = load::<S, VECTORS>(simd, &c[..width]);
    for (chunk, a) in a.chunks(64).enumerate() {
        let mut left = nonzero(a);
        while left != 0 {
            let k = left.trailing_zeros() as usize;
            left &= left - 1;
            let (a, b) = (simd.splat_f32s(a[k]), load::<S, VECTORS>(simd, &b[(chunk * 64 + k) * stride..][..width]));
            for v in 0..VECTORS {
                sums[v] = simd.mul_add_e_f32s(a, b[v], sums[v]);
            }
        }
    }
    store(simd, sums, &mut c[..width]);
    width
}

/// Some rows and columns of `B`, copied side by side.
pub(super) struct Panel<'a> {
    pub a_strides: (usize, usize),
    pub packed: &'a [f32],
    pub depth: usize,
    /// The columns, without padding.
    pub width: usize,
    /// The distance between the rows of `C`.
    pub stride: usize,
    pub start: Start<'a>,
}

impl Panel<'_> {
    /// Does the first `ROWS` rows of `a` and `c`, and returns `ROWS`.
    #[inline(always)]
    #[allow(unsafe_code, reason = "a bounds check on each load would halve the speed")]
    pub(super) fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        a: &[f32],
        c: &mut [f32],
        ahead: &mut Ahead,
    ) -> usize {
        let ((down, across), width) = (self.a_strides, if VECTORS == 1 { self.width } else { VECTORS * S::F32_LANES });
        let a = &a[..=(ROWS - 1).saturating_mul(down).saturating_add((self.depth - 1).saturating_mul(across))];
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        match self.start {
            Start::Zero => {}
            Start::Row(values) => sums = [load::<S, VECTORS>(simd, values); ROWS],
            Start::Kept => {
                for i in 0..ROWS {
                    sums[i] = load::<S, VECTORS>(simd, &c[i * self.stride..][..width]);
                }
            }
        }
        let mut fetching = *ahead;
        let (mut column, (packed, _)) =
            (a.as_ptr(), bytemuck::cast_slice::<_, S::f32s>(self.packed).as_chunks::<VECTORS>());
        for &b in &packed[..self.depth] {
            fetching.step();
            for (i, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `a` was cut to end with this entry for the last row and column.
                let a = simd.splat_f32s(unsafe { column.wrapping_add(i.wrapping_mul(down)).read_unaligned() });
                for v in 0..VECTORS {
                    sums[v] = simd.mul_add_e_f32s(a, b[v], sums[v]);
                }
            }
            column = column.wrapping_add(across);
        }
        *ahead = fetching;
        for i in 0..ROWS {
            store(simd, sums[i], &mut c[i * self.stride..][..width]);
        }
        ROWS
    }
}
