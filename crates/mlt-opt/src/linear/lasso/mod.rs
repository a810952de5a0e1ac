//! The lasso, the elastic net and ℓ₁ logistic regression.
//!
//! Minimises `P = mean loss + λ(ρ Σ|sⱼwⱼ| + (1 − ρ)/2 Σ(sⱼwⱼ)²)` by proximal Newton steps (Lee, Sun and Saunders, 2014)
//! on working sets (Massias, Gramfort and Salmon, 2018), and stops once the duality gap is at most `tolerance · P`.
//!
//! - `problem` gives the loss and its gradient in one pass over the rows, and `gap` turns them into a bound.
//! - `working_set` picks the coefficients that may move, and `quadratic` minimises a model of `P` in them.
//! - `solver` alternates the two, and `path` walks λ down.
//!
//! Invariant: gathered columns, Gram matrices and single precision only ever choose steps. Every reported figure comes
//! from a pass over the original data.

mod gap;
mod path;
mod penalty;
mod problem;
mod quadratic;
mod solver;
#[cfg(test)]
mod tests;
mod working_set;

use mlt_core::{Context, Dataset, Fit, Result, check};

use self::problem::Problem;
use self::solver::{Effort, Solver};
use super::{Settings, Solution, Visit};
use crate::driver::Driver;

/// The relative gap at which to stop unless the settings give another.
const TOLERANCE: f64 = 1e-6;
/// The most steps. A few dozen are the rule.
const BUDGET: usize = 500;
/// Steps without progress after which rounding is taken to have won.
const PATIENCE: usize = 12;

/// Minimises `mean loss + λ(ρ Σ|sⱼwⱼ| + (1 − ρ)/2 Σ(sⱼwⱼ)²)`, where `ρ` is `l1_ratio`.
///
/// For numbers the loss is half the squared error, so `ρ = 1` is the lasso. For classes it is the cross-entropy, with
/// outputs and classes without weight as in [`logistic`](super::logistic()). Coefficients outside the support are
/// exactly 0.
///
/// # Guarantee
/// However fitting ends, the gap is at least the objective of the returned model less the minimum. The status is
/// `Converged` exactly when the gap is at most the tolerance (by default `1e-6`) times the objective, or the objective
/// is 0.
///
/// # Errors
/// - [`Parameter`](mlt_core::Error::Parameter) unless λ is above 0, `l1_ratio` is in `(0, 1]` and the tolerance is at
///   least 0.
/// - [`TooFew`](mlt_core::Error::TooFew) if the targets are classes and fewer than two have weight.
/// - If a feature is not finite, or products of the values overflow.
///
/// # Example
/// ```
/// use mlt_core::{Context, Dataset, Features};
/// use mlt_opt::linear::{Settings, elastic_net};
/// let x = Features::dense(&[1.0, 1.0, 1.0, -1.0, -1.0, 1.0, -1.0, -1.0], 4, 2)?;
/// let data = Dataset::numbers(x, &[2.1, 1.9, -1.9, -2.1])?;
/// let settings = Settings { lambda: 0.5, intercept: true, standardize: false, tolerance: None };
/// let w = elastic_net(&data, &settings, 1.0, &Context::default())?.model.coefficients;
/// assert!((w[0] - 1.5).abs() < 1e-12 && w[1] == 0.0);
/// assert!(elastic_net(&data, &settings, 0.0, &Context::default()).is_err());
/// # Ok::<(), mlt_core::Error>(())
/// ```
pub fn elastic_net(data: &Dataset<'_>, settings: &Settings, l1_ratio: f64, cx: &Context<'_>) -> Result<Fit<Solution>> {
    check::positive("lambda", settings.lambda)?;
    let tolerance = settings.tolerance.unwrap_or(TOLERANCE);
    let (problem, start) = Problem::new(data, settings, l1_ratio)?;
    let mut solver = Solver::new(&problem, start, settings.lambda, Effort::full(tolerance));
    let stop = Driver::new().tolerance(tolerance).budget(BUDGET).patience(PATIENCE).run(&mut solver, cx)?.stop();
    Ok(Fit { model: problem.solution(solver.point())?, stop })
}

/// Fits as [`elastic_net`] does for λ = `10^(k/4)`, from the least integer `k` at which every coefficient is 0 down
/// through five decades, and hands each solution to `visit`. Equal `k` give the same bits on every path.
///
/// The path ends early if `visit` or the context's watcher breaks, or once the model all but interpolates the rows. The
/// solutions are near enough to compare by validation, but carry no certificate. The settings' λ and tolerance play no
/// part.
///
/// # Errors
/// As [`elastic_net`].
pub fn elastic_net_path(
    data: &Dataset<'_>,
    settings: &Settings,
    l1_ratio: f64,
    cx: &Context<'_>,
    visit: Visit<'_>,
) -> Result<()> {
    let (problem, start) = Problem::new(data, &Settings { lambda: 0.0, tolerance: None, ..*settings }, l1_ratio)?;
    path::walk(&problem, start, cx, visit)
}
