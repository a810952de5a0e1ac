//! Least squares and ridge regression: `mean r²/2 + (λ/2) Σ (sⱼwⱼ)²`, with `r = x·w + b − y`.
//!
//! One loop ([`refine`]) measures the gradient on the original data and corrects the model with an approximate inverse
//! of the Hessian. The inverses form a ladder, and each gives way to the next when its condition estimate or its
//! progress is bad:
//!
//! 1. Cholesky of a single-precision Gram matrix, for large data and a stated tolerance;
//! 2. Cholesky of a double-precision Gram matrix;
//! 3. its eigenvectors, where the columns are exactly dependent and otherwise well conditioned;
//! 4. QR of the data, then singular values;
//! 5. conjugate gradients, where the others would take too much memory.
//!
//! Invariant: no factorisation is believed. Every reported figure comes from a pass over the data with the model that
//! is returned.

mod conjugate;
mod gap;
mod gram;
mod judge;
mod problem;
mod refine;
mod spectral;
#[cfg(test)]
mod tests;

use mlt_core::{Context, Dataset, Fit, Result, Status};
use mlt_linalg::Precision;

use super::design::OUT_OF_RANGE;
use super::{Settings, Solution, Visit};
use conjugate::Conjugate;
use gram::Gram;
pub(super) use judge::RidgeJudge;
use problem::{Arithmetic, Problem};
use refine::{Attempt, Inverse, refine};
use spectral::Spectral;

/// Square matrices that are held at once around a Cholesky factorisation.
const CHOLESKY_MATRICES: usize = 3;
/// The same for a singular value decomposition, with its scratch space.
const SPECTRAL_MATRICES: usize = 11;
/// Multiply-adds in a Gram matrix from which single precision saves more than a further pass may cost. Empirical.
const SINGLE_FROM_WORK: usize = 1 << 24;
/// With fewer dense columns, a Gram matrix waits for memory in either precision.
const SINGLE_FROM_COLUMNS: usize = 40;

/// Minimises the mean of `r²/2` plus the penalty.
///
/// With a tolerance it stops once the gap (at λ = 0, an estimate of the excess) is at most that share of the objective.
/// Without one, or if that is beyond reach, it stops when the coefficients are right to rounding level.
///
/// At λ = 0 there is no gap, and [`Stop::residual`](mlt_core::Stop::residual) is reported. If the columns are
/// dependent, the coefficients have the least norm in the input's units. Dependence is judged on columns scaled alike:
/// a combination counts as 0 if it is below `1e-13` of the largest, or within the rounding of the values themselves.
///
/// # Errors
/// If a setting is negative or not finite; the targets are classes; there is no row of positive weight; a feature is
/// not finite; or the coefficients or the objective are beyond the range of `f64`.
///
/// # Example
/// ```
/// use mlt_core::{Context, Dataset, Features};
/// use mlt_opt::linear::{Settings, least_squares};
/// let data = Dataset::numbers(Features::dense(&[0.0, 1.0, 2.0], 3, 1)?, &[1.0, 3.0, 5.0])?;
/// let settings = Settings { lambda: 0.0, intercept: true, standardize: false, tolerance: None };
/// let line = least_squares(&data, &settings, &Context::default())?.model;
/// assert_eq!((line.coefficients[0], line.intercepts[0]), (2.0, 1.0));
/// # Ok::<(), mlt_core::Error>(())
/// ```
pub fn least_squares(data: &Dataset<'_>, settings: &Settings, cx: &Context<'_>) -> Result<Fit<Solution>> {
    let dense = data.features().n_dense_columns();
    let large = dense >= SINGLE_FROM_COLUMNS && data.n_rows().saturating_mul(dense * dense) >= SINGLE_FROM_WORK;
    let precision = if large && settings.tolerance.is_some() { Precision::Single } else { Precision::Double };
    let (problem, gram) = Problem::new(data, settings, has_room(data, CHOLESKY_MATRICES).then_some(precision))?;
    let attempt = if cx.report("fitting", 0.5).is_break() {
        let model = problem.constant();
        Attempt::new(&problem, problem.evaluate(model, Arithmetic::Plain), Status::Cancelled)
    } else {
        climb(&problem, gram, has_room(data, SPECTRAL_MATRICES), cx)
    };
    attempt.into_fit(&problem)
}

/// Tries one inverse after another.
fn climb(problem: &Problem<'_>, mut gram: Option<Gram>, decompose: bool, cx: &Context<'_>) -> Attempt {
    let mut spent = 0;
    let mut attempt = |inverse: &dyn Inverse, gram: Option<&Gram>| {
        let mut attempt = refine(problem, inverse, gram, cx);
        spent += attempt.iterations;
        attempt.iterations = spent;
        attempt
    };
    let finished = |attempt: &Attempt| attempt.status != Status::Budget;
    while let Some(matrix) = gram.take() {
        let factored = matrix.conditioned(problem).map(|inverse| attempt(&inverse, Some(&matrix)));
        if let Some(done) = factored.filter(finished) {
            return done;
        }
        if matrix.precision == Precision::Single {
            drop(matrix);
            gram = Some(Gram::double(problem));
        } else if decompose && problem.lambda == 0.0 {
            let deflated = Spectral::of_gram(problem, &matrix).map(|inverse| attempt(&inverse, None));
            if let Some(done) = deflated.filter(finished) {
                return done;
            }
        }
    }
    let Some(inverse) = decompose.then(|| Spectral::of_rows(problem)).flatten() else {
        return Conjugate::new(problem, false, cx).fit();
    };
    let shortest = attempt(&inverse, None);
    if finished(&shortest) || inverse.nullity() == 0 {
        return shortest;
    }
    // Among dependent columns of vastly different sizes, shortening the coefficients can ruin the fit. A good fit
    // with a longer norm is then the better answer, though not the one that was asked for.
    let mut longer = attempt(&inverse.without_projection(), None);
    if longer.status != Status::Cancelled {
        longer.status = Status::Budget;
    }
    if shortest.point().objective <= longer.point().objective { shortest } else { longer }
}

/// Fits ridge regression for λ = `10^(k/2)`, from an integer `k` at which the model is nearly constant down through
/// twelve decades, and hands each solution to `visit`. [`Settings::lambda`] and the tolerance play no part.
///
/// The solutions serve to choose λ: they are neither refined nor certified. The path ends early if `visit` or the
/// watcher breaks, or if λ becomes too small to matter beside rounding.
///
/// # Errors
/// As [`least_squares`].
pub fn least_squares_path(data: &Dataset<'_>, settings: &Settings, cx: &Context<'_>, visit: Visit<'_>) -> Result<()> {
    let settings = Settings { lambda: 0.0, tolerance: None, ..*settings };
    let (mut problem, gram) =
        Problem::new(data, &settings, has_room(data, CHOLESKY_MATRICES).then_some(Precision::Double))?;
    let gram = gram.filter(|_| problem.cancellation() < gram::MOST_CANCELLATION);
    let (path, mut model) = (problem.design.path(), problem.constant());
    let steps = path.len() as f64;
    for (step, lambda) in path.enumerate() {
        problem.set_lambda(lambda);
        model = match gram.as_ref().map(|gram| gram.factor(&problem)) {
            Some(Some(inverse)) => refine::first_model(&problem, &inverse),
            Some(None) if step > 0 => break,
            _ => Conjugate::new(&problem, true, cx).follow(model),
        };
        let solution = problem.solution(&model, None).ok_or(OUT_OF_RANGE)?;
        if visit(lambda, &solution).is_break() || cx.report("fitting", (step + 1) as f64 / steps).is_break() {
            break;
        }
    }
    Ok(())
}

/// Tells whether so many matrices, as wide and tall as the data has columns, fit in 36 MB plus a quarter of the data.
fn has_room(data: &Dataset<'_>, matrices: usize) -> bool {
    let (x, spare_values) = (data.features(), 4.5e6);
    matrices as f64 * (x.n_columns() as f64).powi(2)
        <= spare_values + x.n_rows() as f64 * x.entries_per_row() as f64 / 4.0
}
