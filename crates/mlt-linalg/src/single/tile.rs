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
pub(super) fn store<S: Simd, const VECTORS: usize>(simd: S, vectors: [S::f32s; VECTORS], out: &mut [f32]) {
    let zero = simd.splat_f32s(0.0);
    if VECTORS == 1 && out.len() < S::F32_LANES {
        return simd.partial_store_f32s(out, simd.add_f32s(vectors[0], zero));
    }
    let out: &mut [S::f32s] = bytemuck::cast_slice_mut(&mut out[..VECTORS * S::F32_LANES]);
    for v in 0..VECTORS {
        out[v] = simd.add_f32s(vectors[v], zero);
    }
}

/// Some rows and columns of `B`, copied side by side.
pub(super) struct Panel<'a> {
    pub a_strides: (usize, usize),
    /// The copy, and whatever follows it in the scratch.
    pub packed: &'a [f32],
    pub depth: usize,
    /// The columns, without padding.
    pub width: usize,
    /// The distance between the rows of `C`.
    pub stride: usize,
    pub start: Start<'a>,
}

impl Panel<'_> {
    /// Returns the width, as a constant where it is one.
    #[inline(always)]
    fn known_width<S: Simd, const VECTORS: usize>(&self) -> usize {
        if VECTORS == 1 { self.width } else { VECTORS * S::F32_LANES }
    }

    /// Returns what the sums of the first `ROWS` rows of `c` start from.
    #[inline(always)]
    pub(super) fn begin<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        c: &[f32],
    ) -> [[S::f32s; VECTORS]; ROWS] {
        let width = self.known_width::<S, VECTORS>();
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
        sums
    }

    /// Writes the sums into the first `ROWS` rows of `c`.
    #[inline(always)]
    pub(super) fn finish<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: [[S::f32s; VECTORS]; ROWS],
        c: &mut [f32],
    ) {
        let width = self.known_width::<S, VECTORS>();
        for i in 0..ROWS {
            store(simd, sums[i], &mut c[i * self.stride..][..width]);
        }
    }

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
        let (down, across) = self.a_strides;
        let a = &a[..=(ROWS - 1).saturating_mul(down).saturating_add((self.depth - 1).saturating_mul(across))];
        let mut sums = self.begin::<S, ROWS, VECTORS>(simd, c);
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
        self.finish(simd, sums, c);
        ROWS
    }
}
