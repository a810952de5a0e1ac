//! The product of two small matrices that are already in the cache, with a block of the result in registers.
//!
//! Invariant: each entry is one chain of multiply-adds in the order of the inner index, whichever block it falls in.

use pulp::{Simd, WithSimd};

/// The left factor, whose entry `(i, k)` is `values[i * down + k * across]`.
#[derive(Clone, Copy)]
pub(super) struct Left<'a> {
    pub values: &'a [f32],
    pub down: usize,
    pub across: usize,
}

/// The sizes of a product: `rows × depth` values, times `depth × width` vectors.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub rows: usize,
    pub depth: usize,
    pub width: usize,
}

/// Writes `left · right` to `out`, or adds it if `ADD`. Both `right` and `out` go row by row.
#[inline(always)]
pub(super) fn multiply<S: Simd, const ADD: bool>(
    simd: S,
    sizes: Sizes,
    left: Left,
    right: &[S::f32s],
    out: &mut [S::f32s],
) {
    // A function of its own, so that the caller's variables do not compete for the registers.
    #[inline(never)]
    fn apart(simd: impl Simd, product: impl WithSimd) {
        simd.vectorize(product);
    }
    apart(simd, Product::<S, ADD> { simd, sizes, left, right, out });
}

struct Product<'a, S: Simd, const ADD: bool> {
    simd: S,
    sizes: Sizes,
    left: Left<'a>,
    right: &'a [S::f32s],
    out: &'a mut [S::f32s],
}

impl<S: Simd, const ADD: bool> WithSimd for Product<'_, S, ADD> {
    type Output = ();

    #[inline(always)]
    fn with_simd<T: Simd>(mut self, _: T) {
        let mut column = 0;
        while column < self.sizes.width {
            column += match self.sizes.width - column {
                4.. if const { S::REGISTER_COUNT >= 32 } => self.panel::<6, 4>(column),
                2.. if const { S::REGISTER_COUNT >= 32 } => self.panel::<8, 2>(column),
                2.. => self.panel::<6, 2>(column),
                _ => self.panel::<8, 1>(column),
            };
        }
    }
}

impl<S: Simd, const ADD: bool> Product<'_, S, ADD> {
    /// Computes `N` columns of vectors, and returns `N`.
    #[inline(always)]
    fn panel<const M: usize, const N: usize>(&mut self, column: usize) -> usize {
        let mut row = 0;
        while row < self.sizes.rows {
            row += match self.sizes.rows - row {
                left if left >= M => self.block::<M, N>(row, column),
                4.. => self.block::<4, N>(row, column),
                2.. => self.block::<2, N>(row, column),
                _ => self.block::<1, N>(row, column),
            };
        }
        N
    }

    /// Computes `M` rows of `N` vectors, and returns `M`.
    #[inline(always)]
    #[allow(unsafe_code, reason = "a bounds check for each broadcast would cost more than the arithmetic")]
    fn block<const M: usize, const N: usize>(&mut self, row: usize, column: usize) -> usize {
        let (simd, Sizes { depth, width, .. }, Left { values, down, across }) = (self.simd, self.sizes, self.left);
        let Some(last) = depth.checked_sub(1) else { return M };
        let left = &values[row * down..][..=(M - 1) * down + last * across];
        let right = &self.right[column..][..last * width + N];
        let out = &mut self.out[row * width + column..];
        let mut sums = [[simd.splat_f32s(0.0); N]; M];
        if ADD {
            for (i, sums) in sums.iter_mut().enumerate() {
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = out[i * width..][..N][j];
                }
            }
        }
        for k in 0..depth {
            // SAFETY: `k ≤ last`, and `right` was cut to end `N` vectors after `last * width`.
            let factors = unsafe { right.get_unchecked(k * width..k * width + N) };
            for (i, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `i ≤ M − 1` and `k ≤ last`, and `left` was cut to end with that entry.
                let value = simd.splat_f32s(unsafe { *left.get_unchecked(i * down + k * across) });
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = simd.mul_add_e_f32s(value, factors[j], *sum);
                }
            }
        }
        for (i, sums) in sums.iter().enumerate() {
            for (j, &sum) in sums.iter().enumerate() {
                out[i * width..][..N][j] = sum;
            }
        }
        M
    }
}
