//! `C = S + A·B`, cut into panels of `B` that fit the first cache (Goto and van de Geijn, 2008).

use pulp::{Simd, WithSimd};

use super::sparse::{self, one_row};
use super::tile::{Panel, load};
use crate::kernel::dispatch;
use crate::kernel::lanes::Ahead;

/// The most rows of `B` in a panel.
const DEPTH: usize = 128;
/// The most columns in a panel: four of the widest vectors.
const WIDTH: usize = 64;
/// Up to this many rows of `A`, copying `B` into panels costs more than it saves. Empirical.
const FEW_ROWS: usize = 2;

/// What the sums start from.
#[derive(Debug, Clone, Copy)]
pub enum Start<'a> {
    /// Zeros.
    Zero,
    /// The same values in every row.
    Row(&'a [f32]),
    /// What `C` holds.
    Kept,
}

/// The operands of `A·B`, where `A` is `rows × depth`, and `B` is `depth × columns` and row-major.
///
/// ```
/// use mlt_linalg::single::{Multiply, Start};
/// let product = Multiply { a: &[1.0, 2.0], a_strides: (2, 1), b: &[3.0, 4.0], rows: 1, depth: 2, columns: 1 };
/// let mut c = [0.0];
/// product.write(Start::Row(&[0.5]), &mut c, &mut [0.0; Multiply::SCRATCH]);
/// assert_eq!(c, [11.5]);
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Multiply<'a> {
    /// The entries of `A`.
    pub a: &'a [f32],
    /// The distances between the rows of `A`, and between its columns.
    pub a_strides: (usize, usize),
    /// The entries of `B`. One that is not finite may be ignored where it meets a 0 of `A`.
    pub b: &'a [f32],
    /// The rows of `A`.
    pub rows: usize,
    /// The columns of `A`, at least 1.
    pub depth: usize,
    /// The columns of `B`.
    pub columns: usize,
}

impl Multiply<'_> {
    /// The values of working space that a product needs. It is faster if they start on a cache line.
    pub const SCRATCH: usize = DEPTH * WIDTH;

    /// Writes `start + A·B` into the row-major `c`. No entry is `−0`.
    ///
    /// # Panics
    /// If a slice is too short, or the depth is 0.
    pub fn write(&self, start: Start<'_>, c: &mut [f32], scratch: &mut [f32]) {
        assert!(self.depth > 0, "a product needs depth");
        dispatch(Job { product: *self, start, c, scratch });
    }
}

pub(super) struct Job<'a> {
    pub product: Multiply<'a>,
    pub start: Start<'a>,
    pub c: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if self.product.rows <= FEW_ROWS && self.product.a_strides.1 == 1 {
            self.by_rows(simd);
        } else {
            self.by_panels(simd);
        }
    }
}

impl Job<'_> {
    /// Reads `B` in place, once for each row.
    #[inline(always)]
    fn by_rows<S: Simd>(self, simd: S) {
        let Multiply { a, a_strides: (down, _), b, rows, depth, columns } = self.product;
        for row in 0..rows {
            let (a, c) = (&a[row * down..][..depth], &mut self.c[row * columns..][..columns]);
            match self.start {
                Start::Zero => c.fill(0.0),
                Start::Row(values) => c.copy_from_slice(&values[..columns]),
                Start::Kept => {}
            }
            let mut column = 0;
            while column < columns {
                let (b, c) = (&b[column..], &mut c[column..]);
                column += match c.len() / S::F32_LANES {
                    16.. if S::REGISTER_COUNT >= 32 => one_row::<S, 16>(simd, a, b, columns, c),
                    8.. => one_row::<S, 8>(simd, a, b, columns, c),
                    4.. => one_row::<S, 4>(simd, a, b, columns, c),
                    2.. => one_row::<S, 2>(simd, a, b, columns, c),
                    _ => one_row::<S, 1>(simd, a, b, columns, c),
                };
            }
        }
    }

    /// Copies each panel of `B` into the scratch, padded to whole vectors, and passes all rows over it.
    #[inline(always)]
    fn by_panels<S: Simd>(mut self, simd: S) {
        let Multiply { b, depth, columns, .. } = self.product;
        let is_sparse = columns >= sparse::VECTORS * S::F32_LANES && sparse::pays(&self.product);
        let size = if is_sparse { sparse::DEPTH } else { depth.div_ceil(depth.div_ceil(DEPTH)) };
        for first in (0..depth).step_by(size) {
            let end = depth.min(first + size);
            let mut ahead = Ahead::over(&b[end * columns..depth.min(end + size) * columns]);
            let mut column = 0;
            while column < columns {
                let corner = (first, column);
                column += match (columns - column) / S::F32_LANES {
                    sparse::VECTORS.. if is_sparse => {
                        self.panel::<S, { sparse::VECTORS }>(simd, corner, end - first, &mut ahead)
                    }
                    4.. if S::REGISTER_COUNT >= 32 => self.panel::<S, 4>(simd, corner, end - first, &mut ahead),
                    2.. => self.panel::<S, 2>(simd, corner, end - first, &mut ahead),
                    _ => self.panel::<S, 1>(simd, corner, end - first, &mut ahead),
                };
            }
        }
    }

    /// Does the panel of `depth` rows whose corner is in row `first`, and returns its width.
    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        (first, column): (usize, usize),
        depth: usize,
        ahead: &mut Ahead,
    ) -> usize {
        let Multiply { a, a_strides, b, rows, columns, .. } = self.product;
        let padded = VECTORS * S::F32_LANES;
        let (width, packed) = (padded.min(columns - column), &mut self.scratch[..Multiply::SCRATCH]);
        for (k, packed) in packed[..depth * padded].chunks_exact_mut(padded).enumerate() {
            let vectors = load::<S, VECTORS>(simd, &b[(first + k) * columns + column..][..width]);
            bytemuck::cast_slice_mut(packed).as_chunks_mut().0[0] = vectors;
        }
        let start = match self.start {
            _ if first > 0 => Start::Kept,
            Start::Row(values) => Start::Row(&values[column..][..width]),
            start => start,
        };
        let panel = Panel { a_strides, packed, depth, width, stride: columns, start };
        if VECTORS == sparse::VECTORS {
            panel.skipping(simd, rows, &a[first * a_strides.1..], &mut self.c[column..], ahead);
            return width;
        }
        let mut row = 0;
        while row < rows {
            let (a, c) = (&a[row * a_strides.0 + first * a_strides.1..], &mut self.c[row * columns + column..]);
            row += match rows - row {
                8.. if 8 * VECTORS <= S::REGISTER_COUNT / 2 => panel.tile::<S, 8, VECTORS>(simd, a, c, ahead),
                6 | 7 | 9.. => panel.tile::<S, 6, VECTORS>(simd, a, c, ahead),
                4.. => panel.tile::<S, 4, VECTORS>(simd, a, c, ahead),
                2.. => panel.tile::<S, 2, VECTORS>(simd, a, c, ahead),
                _ => panel.tile::<S, 1, VECTORS>(simd, a, c, ahead),
            };
        }
        width
    }
}
