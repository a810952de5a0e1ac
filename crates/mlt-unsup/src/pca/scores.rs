//! A few rows times a block of directions, in single precision, while the next rows are fetched from memory.
//!
//! A general product would leave the fetching until afterwards, when nothing hides the wait.

#![allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]

use mlt_core::simd::prefetch;
use pulp::{Simd, WithSimd};

/// The rows that are multiplied together.
pub const GROUP: usize = 6;
/// The `f32` values in a cache line, and in the widest vector.
pub const LINE: usize = 16;

/// `out = rows · w`, for [`GROUP`] rows and a row-major `w` whose `width` is a multiple of [`LINE`].
pub struct Scores<'a> {
    pub rows: &'a [f32],
    pub w: &'a [f32],
    pub width: usize,
    pub next: [&'a [u8]; GROUP],
    pub out: &'a mut [f32],
}

impl WithSimd for Scores<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (vectors, mut first) = (self.width / S::F32_LANES, 0);
        while first < vectors {
            first += match vectors - first {
                4.. if S::REGISTER_COUNT >= 32 => self.panel::<S, 4>(simd, first),
                2.. => self.panel::<S, 2>(simd, first),
                _ => self.panel::<S, 1>(simd, first),
            };
        }
    }
}

impl Scores<'_> {
    /// Does `VECTORS` vectors of the width from the `first` on, and returns `VECTORS`.
    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize>(&mut self, simd: S, first: usize) -> usize {
        let (columns, vectors) = (self.rows.len() / GROUP, self.width / S::F32_LANES);
        let (w, mut sums) = (S::as_simd_f32s(self.w).0, [[simd.splat_f32s(0.0); VECTORS]; GROUP]);
        let mut rows: [&[f32]; GROUP] = [&[]; GROUP];
        for i in 0..GROUP {
            rows[i] = &self.rows[i * columns..][..columns];
        }
        // Half a line of columns is a whole line of a row that is stored in double precision.
        let (size, mut w) = (self.next[0].len() / columns, w.chunks_exact(vectors));
        for start in (0..columns).step_by(LINE / 2) {
            if first == 0 && (start * size).is_multiple_of(4 * LINE) {
                for i in 0..GROUP {
                    prefetch(&self.next[i][start * size..][..1]);
                }
            }
            for (column, w) in (start..columns.min(start + LINE / 2)).zip(&mut w) {
                let w = &w[first..][..VECTORS];
                for i in 0..GROUP {
                    let value = simd.splat_f32s(rows[i][column]);
                    for v in 0..VECTORS {
                        sums[i][v] = simd.mul_add_e_f32s(value, w[v], sums[i][v]);
                    }
                }
            }
        }
        let out = S::as_mut_simd_f32s(self.out).0;
        for i in 0..GROUP {
            for v in 0..VECTORS {
                out[i * vectors + first + v] = sums[i][v];
            }
        }
        VECTORS
    }
}
