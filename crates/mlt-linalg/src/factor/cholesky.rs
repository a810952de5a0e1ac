//! `A = L·Lᵀ` for a symmetric positive definite `A`.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, MatMut, MatRef, Par};
use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, dot};

use crate::even_blocks;

/// Up to this order, inner products are done before a blocked method has set itself up. Empirical.
const SMALL_ORDER: usize = 128;
/// From so many right-hand sides, and this order, matrix products solve them faster than inner products. Empirical.
const BLOCKED_FROM: (usize, usize) = (6, 24);
/// The right-hand sides that repay a reading of the factor. Empirical.
const LEAST_SIDES: usize = 48;
/// How many times faster a multiply-add is in a product of matrices than [`Blocks`] expects.
const PRODUCT_SPEED: usize = 16;
/// Up to this order, one thread factorises the whole matrix. Empirical.
const SHARED_ORDER: usize = 384;
/// The columns of a panel, and the rows that a thread takes at a time. Empirical.
const PANEL: usize = 192;
const BAND: usize = 96;
/// Steps of inverse iteration in a condition estimate.
const ESTIMATE_STEPS: usize = 3;

/// A Cholesky factorisation.
///
/// ```
/// let factor = mlt_linalg::Cholesky::new(vec![4.0, 2.0, 2.0, 2.0], 2).unwrap();
/// let mut b = [8.0, 6.0];
/// factor.solve(&mut b);
/// assert_eq!(b, [1.0, 2.0]);
/// factor.packed().solve(&mut b);
/// assert_eq!(b, [-0.5, 1.5]);
/// assert!(mlt_linalg::Cholesky::new(vec![1.0, 2.0, 2.0, 1.0], 2).is_none());
/// ```
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// `L` in the lower triangle; or once it is packed, each row up to its diagonal.
    factor: Vec<f64>,
    is_packed: bool,
    /// The square roots of the diagonal of `A`.
    roots: Vec<f64>,
}

impl Cholesky {
    /// Factorises in place the matrix with the given lower triangle. Returns `None` if it is not finite, or not
    /// positive definite to working precision.
    ///
    /// # Panics
    /// If `matrix` is not `order × order`.
    pub fn new(mut matrix: Vec<f64>, order: usize) -> Option<Self> {
        assert_eq!(matrix.len(), order * order, "the matrix is not square");
        let roots = matrix.iter().step_by(order + 1).map(|entry| entry.sqrt()).collect();
        if order <= SMALL_ORDER {
            for i in 0..order {
                let (done, row) = matrix.split_at_mut(i * order);
                for (j, earlier) in done.chunks_exact(order).enumerate() {
                    row[j] = (row[j] - dot(&row[..j], &earlier[..j])) / earlier[j];
                }
                row[i] = (row[i] - dot(&row[..i], &row[..i])).sqrt();
            }
        } else {
            by_panels(&mut matrix, order)?;
        }
        let sound = matrix.iter().step_by(order + 1).all(|&pivot| pivot > 0.0 && pivot.is_finite());
        sound.then_some(Self { factor: matrix, is_packed: false, roots })
    }

    /// Halves the memory. Many right-hand sides at once then take longer.
    #[must_use]
    pub fn packed(self) -> Self {
        let order = self.roots.len();
        let mut factor = Vec::with_capacity(order * (order + 1) / 2);
        (0..order).for_each(|row| factor.extend_from_slice(self.row(row)));
        Self { factor, is_packed: true, ..self }
    }

    /// Overwrites each right-hand side `b`, stored one after another, with `A⁻¹b`.
    ///
    /// # Panics
    /// If the last of them is incomplete.
    pub fn solve(&self, sides: &mut [f64]) {
        let order = self.roots.len();
        if !self.is_packed && order >= BLOCKED_FROM.1 && sides.len() >= BLOCKED_FROM.0 * order {
            let (factor, count) = (MatRef::from_row_major_slice(&self.factor, order, order), sides.len() / order);
            let blocks = even_blocks(count, order * order / PRODUCT_SPEED, LEAST_SIDES);
            return blocks.for_each_mut(sides, order, |own, sides| {
                let mut sides = MatMut::from_column_major_slice_mut(sides, order, own.len());
                solve_lower_triangular_in_place(factor, sides.as_mut(), Par::Seq);
                solve_upper_triangular_in_place(factor.transpose(), sides, Par::Seq);
            });
        }
        self.forward(sides);
        for (i, row) in (0..order).map(|i| (i, self.row(i))).rev() {
            for b in sides.chunks_exact_mut(order) {
                b[i] /= row[i];
                axpy(-b[i], &row[..i], &mut b[..i]);
            }
        }
    }

    /// Returns the entries of a row of `L`, up to its diagonal.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, row: usize) -> &[f64] {
        let start = if self.is_packed { row * (row + 1) / 2 } else { row * self.roots.len() };
        &self.factor[start..][..=row]
    }

    /// Returns `√(bᵀA⁻¹b)`.
    ///
    /// # Panics
    /// If `b` has the wrong length.
    pub fn inverse_norm(&self, mut b: Vec<f64>) -> f64 {
        assert_eq!(b.len(), self.roots.len(), "the vector does not match");
        self.forward(&mut b);
        dot(&b, &b).sqrt()
    }

    /// Overwrites each `b` with `L⁻¹b`.
    fn forward(&self, sides: &mut [f64]) {
        let order = self.roots.len();
        assert!(sides.len().is_multiple_of(order), "a right-hand side is incomplete");
        for (i, row) in (0..order).map(|i| (i, self.row(i))) {
            sides.chunks_exact_mut(order).for_each(|b| b[i] = (b[i] - dot(&row[..i], &b[..i])) / row[i]);
        }
    }

    /// Estimates `‖A⁻¹‖₂` after scaling `A` to a unit diagonal: the factor by which relative errors in the entries of
    /// `A` grow in a solution. The estimate is from below, and the condition number is at most the order times the
    /// norm.
    pub fn condition(&self) -> f64 {
        // Multiples of an irrational number are orthogonal to no direction that structured data favours.
        let mut v: Vec<f64> = (1..=self.roots.len()).map(|i| (i * i) as f64 * std::f64::consts::SQRT_2).collect();
        v.iter_mut().for_each(|v| *v -= (*v as u64) as f64 + 0.5);
        let mut norm = dot(&v, &v).sqrt();
        for _ in 0..ESTIMATE_STEPS {
            v.iter_mut().zip(&self.roots).for_each(|(v, root)| *v *= root / norm);
            self.solve(&mut v);
            v.iter_mut().zip(&self.roots).for_each(|(v, root)| *v *= root);
            norm = dot(&v, &v).sqrt();
        }
        if norm.is_nan() { f64::INFINITY } else { norm.max(1.0) }
    }
}

/// Factorises a panel of columns at a time. Threads share the rows below it, in bands that depend on the order alone.
fn by_panels(matrix: &mut [f64], order: usize) -> Option<()> {
    let (mut first, mut panel) = (0, Vec::new());
    while first < order {
        let width = if order - first <= SHARED_ORDER { order - first } else { PANEL };
        let (end, (top, below)) = (first + width, matrix[first * order..].split_at_mut(width * order));
        let mut corner = MatMut::from_row_major_slice_mut(top, width, order).subcols_mut(first, width);
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(width, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(corner.as_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()?;
        if end == order {
            break;
        }
        let (corner, bands) = (corner.as_ref(), Blocks::new(order - end, usize::MAX).at_least(BAND));
        // Every band reads the panel's rows in the bands above it, so they are solved in a copy.
        panel.resize((order - end) * width, 0.0);
        bands.for_each_mut(&mut panel, width, |rows, band| {
            for (out, row) in band.chunks_exact_mut(width).zip(rows.clone()) {
                out.copy_from_slice(&below[row * order..][first..end]);
            }
            let band = MatMut::from_column_major_slice_mut(band, width, rows.len());
            solve_lower_triangular_in_place(corner, band, Par::Seq);
        });
        let solved = MatRef::from_row_major_slice(&panel, order - end, width);
        bands.for_each_mut(below, order, |rows, band| {
            let own = solved.subrows(rows.start, rows.len());
            let mut band = MatMut::from_row_major_slice_mut(band, rows.len(), order);
            band.as_mut().subcols_mut(first, width).copy_from(own);
            matmul(
                band.subcols_mut(end, rows.end),
                Accum::Add,
                own,
                solved.subrows(0, rows.end).transpose(),
                -1.0,
                Par::Seq,
            );
        });
        first = end;
    }
    Some(())
}
