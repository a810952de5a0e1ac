//! The innermost loops: a tile of `C` stays in registers while entries of `A` are broadcast against rows of `B`.

use pulp::Simd;

use super::Start;
use crate::kernel::lanes::Ahead;

/// Loads `values`, which reach into the last of the vectors; missing lanes are 0.
#[inline(always)]
pub(super) fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    let mut vectors = [simd.splat_f32s(0.0); VECTORS];
    let (whole, last) = values.split_at((VECTORS - 1) * S::F32_LANES);
    for (vector, values) in vectors.iter_mut().zip(whole.chunks_exact(S::F32_LANES)) {
        *vector = bytemuck::pod_read_unaligned(bytemuck::cast_slice(values));
    }
    vectors[VECTORS - 1] = if last.len() == S::F32_LANES {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(last))
    } else {
        simd.partial_load_f32s(last)
    };
    vectors
}

/// Undoes [`load`]. It adds 0, which turns `−0` into 0: that sign is all that skipping a zero term can change.
#[inline(always)]
fn store<S: Simd, const VECTORS: usize>(simd: S, vectors: [S::f32s; VECTORS], out: &mut [f32]) {
    let zero = simd.splat_f32s(0.0);
    let (whole, last) = out.split_at_mut((VECTORS - 1) * S::F32_LANES);
    for (out, vector) in whole.chunks_exact_mut(S::F32_LANES).zip(vectors) {
        out.copy_from_slice(bytemuck::cast_slice(&[simd.add_f32s(vector, zero)]));
    }
    let vector = simd.add_f32s(vectors[VECTORS - 1], zero);
    if last.len() == S::F32_LANES {
        last.copy_from_slice(bytemuck::cast_slice(&[vector]));
    } else {
        simd.partial_store_f32s(last, vector);
    }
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
    let mut places = [0_u8; 256];
    for (chunk, a) in a.chunks(places.len()).enumerate() {
        // Listing the other entries takes no branch, where a test of each would often be mispredicted.
        let mut count = 0;
        for (k, value) in a.iter().enumerate() {
            places[count % 256] = k as u8;
            count += usize::from(value.to_bits() << 1 != 0);
        }
        for &k in &places[..count] {
            let k = usize::from(k);
            let (a, b) = (simd.splat_f32s(a[k]), load::<S, VECTORS>(simd, &b[(chunk * 256 + k) * stride..][..width]));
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
        let (down, across) = self.a_strides;
        let a = &a[..=(ROWS - 1).saturating_mul(down).saturating_add((self.depth - 1).saturating_mul(across))];
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        match self.start {
            Start::Zero => {}
            Start::Row(values) => sums = [load::<S, VECTORS>(simd, values); ROWS],
            Start::Kept => {
                for (i, sums) in sums.iter_mut().enumerate() {
                    *sums = load::<S, VECTORS>(simd, &c[i * self.stride..][..self.width]);
                }
            }
        }
        let mut fetching = *ahead;
        for (k, b) in self.packed.chunks_exact(VECTORS * S::F32_LANES).take(self.depth).enumerate() {
            fetching.step();
            let b = load::<S, VECTORS>(simd, b);
            for (i, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `a` was cut to end with this entry for the last `i` and `k`.
                let a = simd.splat_f32s(unsafe { *a.get_unchecked(i * down + k * across) });
                for v in 0..VECTORS {
                    sums[v] = simd.mul_add_e_f32s(a, b[v], sums[v]);
                }
            }
        }
        *ahead = fetching;
        for (i, sums) in sums.iter().enumerate() {
            store(simd, *sums, &mut c[i * self.stride..][..self.width]);
        }
        ROWS
    }
}
