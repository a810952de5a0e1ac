//! Principal components: the `k` orthonormal directions that keep the most variance.
//!
//! They are the leading eigenvectors of the covariance `C = ZᵀZ/n` of the centred rows `Z`. The shape of the data decides
//! how a first guess is made: by decomposing `C`, or `ZZᵀ` for wide data (`exact`); from a sample of the rows (`sampled`);
//! or at random. Every guess is measured on all rows, and `subspace` improves it as needed.
//!
//! Invariant: the returned components and variances have been multiplied back by all rows, and the residual is from that.

mod centred;
mod exact;
mod model;
mod sampled;
mod scores;
mod single;
mod spread;
mod subspace;
#[cfg(test)]
mod tests;
mod vectors;

use mlt_core::{Context, Error, Features, Fit, Result, Status, Stop, check};

use self::centred::Centred;
pub use self::model::Components;
pub use self::spread::Spread;
use self::subspace::{Search, Solution};
use self::vectors::Vectors;

/// Directions searched beyond those wanted, which widen the gap that convergence depends on.
const GUARDS: usize = 10;
/// An exact decomposition of fewer multiply-adds than this, about a tenth of a second, is always preferred.
const CHEAP: f64 = 4e9;
/// The largest matrix that is decomposed whole.
const MOST_ORDER: usize = 4096;
/// The most values in the components.
const MOST_VALUES: usize = 1 << 27;
const MOST_PASSES: usize = 100;
const FAILED: Error = Error::Numerical { what: "PCA", reason: "the values are too large, or too far apart in size" };

/// Finds principal components.
///
/// ```
/// use mlt_core::{Context, Features};
/// use mlt_unsup::Pca;
/// let x = Features::dense(&[0.0, 0.0, 3.0, 4.0, 6.0, 8.0], 3, 2)?;
/// let model = Pca::new(1).fit(&x, &Context::default())?.model;
/// assert!((model.directions()[0] - 0.6).abs() < 1e-12 && (model.deviations()[0] - 5.0).abs() < 1e-12);
/// assert!(Pca::new(3).fit(&x, &Context::default()).is_err());
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Pca {
    k: usize,
    units: Option<Vec<f64>>,
    tolerance: f64,
    exact: Option<bool>,
}

impl Pca {
    /// Asks for `k` components.
    pub fn new(k: usize) -> Self {
        Self { k, units: None, tolerance: 1e-4, exact: None }
    }

    /// Divides each column by its unit, such as its [deviation](Spread). By default columns are used as they are.
    #[must_use]
    pub fn units(self, units: impl Into<Option<Vec<f64>>>) -> Self {
        Self { units: units.into(), ..self }
    }

    /// Sets when iteration stops: once the variance still to be gained is estimated at this share of the explained or the
    /// unexplained variance, whichever is less. The default is `1e-4`.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Demands the exact method, or the randomised one. By default the shape of the data decides.
    #[must_use]
    pub fn exact(self, exact: impl Into<Option<bool>>) -> Self {
        Self { exact: exact.into(), ..self }
    }

    /// Finds the components of `x`. [`Stop::objective`] is the share of the variance left unexplained, [`Stop::residual`] the
    /// largest `‖Cv − λv‖` over the largest `λ` (after sampling, perhaps that of a random unit combination of the pairs),
    /// and [`Stop::iterations`] the passes that measured or improved them.
    ///
    /// # Errors
    /// If `k` is 0 or above the number of rows or of columns; if there is one row, or all are equal; if a value is not
    /// finite, or a unit not positive; if the components, or the matrix of the exact method, would be too large.
    pub fn fit(&self, x: &Features<'_>, cx: &Context<'_>) -> Result<Fit<Components>> {
        let (rows, columns, k) = (x.n_rows(), x.n_columns(), self.k);
        check::enough("PCA", "rows", 2, rows)?;
        check::that(k > 0, "k", k as f64, "at least 1")?;
        check::enough("this number of components", "features", k, columns)?;
        check::enough("this number of components", "rows", k, rows)?;
        check::within("values in the components", k.saturating_mul(columns), MOST_VALUES)?;
        check::non_negative("tolerance", self.tolerance)?;
        let units = self.units.clone().unwrap_or_else(|| vec![1.0; columns]);
        check::length("units", columns, units.len())?;
        units.iter().try_for_each(|&unit| check::positive("unit", unit).map(drop))?;

        let is_exact = self.exact.unwrap_or_else(|| self.suits_exact(x));
        let search = Search { k, tolerance: self.tolerance, passes: MOST_PASSES, cx };
        let is_sampled = !is_exact && sampled::suits(x, k);
        if is_sampled && let Some((centred, solution)) = sampled::solve(x, &units, search) {
            return finish(&centred, centred.means.clone(), units, solution);
        }
        let lowered = spread::lower_full_columns(x)?;
        let x = lowered.as_ref().map_or(x, |(lowered, _)| lowered);
        let centred = Centred::new(x, Spread::of(x)?, &units);
        if centred.total() == 0.0 {
            return Err(Error::Learner("every row is the same, so there is no variance to explain".into()));
        }
        let refine = |start, search: Search<'_>| search.run(start, &mut &centred).ok_or(FAILED);
        let exactly = || {
            check::within("rows and columns for exact PCA", exact::order(x), MOST_ORDER)?;
            let solution = refine(exact::leading(&centred, k).ok_or(FAILED)?, search)?;
            let status = if solution.status == Status::Converged { Status::Exact } else { solution.status };
            Ok(Solution { status, ..solution })
        };
        let solution = if is_exact || is_sampled {
            exactly()?
        } else {
            // Without a sample the gain is only roughly known, so it must be far smaller.
            let start = Vectors::random((k + GUARDS).min(columns), columns, cx.seed().derive("pca"));
            match refine(start, Search { tolerance: self.tolerance / 200.0, ..search })? {
                Solution { status: Status::Budget, .. } if exact::order(x) <= MOST_ORDER => exactly()?,
                solution => solution,
            }
        };
        let mut means = centred.means.clone();
        lowered.iter().for_each(|(_, shifts)| mlt_core::simd::axpy(1.0, shifts, &mut means));
        finish(&centred, means, units, solution)
    }

    /// Compares the multiply-adds of the two methods. The constants are empirical.
    fn suits_exact(&self, x: &Features<'_>) -> bool {
        let (rows, entries, order) = (x.n_rows() as f64, x.entries_per_row() as f64, exact::order(x) as f64);
        let products = if x.n_rows() < x.n_columns() {
            rows * x.n_columns() as f64 + rows * rows * entries
        } else {
            rows * entries * entries / 2.0
        };
        let iterating = if sampled::suits(x, self.k) { 3.0 } else { 20.0 } * (self.k + GUARDS) as f64;
        let iterating = iterating * (rows * entries + 20.0 * ((self.k + GUARDS) * x.n_columns()) as f64);
        exact::order(x) <= MOST_ORDER && products + 6.0 * order.powi(3) <= iterating.max(CHEAP)
    }
}

fn finish(centred: &Centred<'_>, means: Vec<f64>, units: Vec<f64>, solution: Solution) -> Result<Fit<Components>> {
    let Solution { mut vectors, values, residual, passes, status } = solution;
    vectors.iter_mut().for_each(orient);
    let shares: Vec<f64> = values.iter().map(|value| (value / centred.total()).clamp(0.0, 1.0)).collect();
    let rows = centred.x.n_rows() as f64;
    let deviations = values.iter().map(|value| (value.max(0.0) * rows / (rows - 1.0)).sqrt() / centred.zoom).collect();
    let objective = Some((1.0 - shares.iter().sum::<f64>()).max(0.0));
    let model = Components::new(means, units, vectors.values, deviations, shares).map_err(|_| FAILED)?;
    Ok(Fit { model, stop: Stop { status, iterations: passes, objective, gap: None, residual: Some(residual) } })
}

/// Makes the largest entry positive. Among entries that only rounding tells apart, the first counts.
fn orient(direction: &mut [f64]) {
    let largest = direction.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let sign = direction.iter().find(|entry| entry.abs() >= largest * (1.0 - 1e-9)).map_or(1.0, |entry| entry.signum());
    direction.iter_mut().for_each(|entry| *entry = sign * *entry + 0.0);
}
