//! The kernel support vector machine, by decomposition of its dual.
//!
//! Minimises `Σ cᵢ max(0, 1 − yᵢ(f(xᵢ) + b)) + (λ/2) αᵀKα`, where `cᵢ` is row `i`'s share of the weight. The dual is to
//! maximise `λ(y·α − αᵀKα/2)` with each `yᵢαᵢ` from 0 to its *cap* `cᵢ/λ`, and with `Σα = 0` if there is an intercept.
//! More than two classes are fitted one against the rest, and their objectives and gaps are summed.
//!
//! Invariant: of `K`, memory holds a working set's block for each thread and at most 256 MiB of kept rows.

mod block;
mod cache;
mod classes;
mod machine;
mod newton;
mod proof;
#[cfg(test)]
mod tests;

use mlt_core::{Context, Fit, Result, Status, Stop, check};

use super::{Expansion, Problem, Settings, Visit};
use classes::Classes;

/// The gap, relative to the objective, at which a fit stops by default.
const TOLERANCE: f64 = 1e-4;
/// Likewise for each λ of a path, which serves only to compare predictions.
const PATH_TOLERANCE: f64 = 1e-2;
/// The working sets that a fit may solve: a fixed number, and more for each set that the rows would fill.
const BUDGET: (usize, usize) = (1000, 100);
/// Likewise for each λ of a path.
const PATH_BUDGET: (usize, usize) = (6, 6);
/// The least λ, relative to the largest kernel value or to 1. It keeps every sum of squares finite.
const LEAST_LAMBDA: f64 = 1e-100;

/// Fits a support vector machine. The default tolerance is `1e-4`.
///
/// # Errors
/// If the targets are not classes, a length, weight or setting is invalid, or λ is 0 or nearly so.
pub fn svm(problem: &Problem<'_>, settings: &Settings, cx: &Context<'_>) -> Result<Fit<Expansion>> {
    let mut classes = Classes::new(problem, settings, true)?;
    let largest = problem.points.diagonal().iter().copied().fold(1.0, f64::max);
    let expected = "above 0, and at least 1e-100 times the largest kernel value";
    let lambda = check::that(settings.lambda >= LEAST_LAMBDA * largest, "lambda", settings.lambda, expected)?;
    let tolerance = settings.tolerance.unwrap_or(TOLERANCE);
    let outcomes = classes.solve((lambda, tolerance), BUDGET, 0.0..1.0, cx)?;

    let objective: f64 = outcomes.iter().filter_map(|outcome| outcome.last.objective).sum();
    let gap: f64 = outcomes.iter().map(|outcome| outcome.gap().unwrap_or(f64::INFINITY)).sum();
    let gap = gap + (outcomes.len() - 1) as f64 * f64::EPSILON * (gap + objective);
    let status = match outcomes.iter().any(|outcome| outcome.is_cancelled) {
        _ if objective == 0.0 || gap <= tolerance * objective => Status::Converged,
        true => Status::Cancelled,
        false => Status::Budget,
    };
    let iterations = outcomes.iter().map(|outcome| outcome.steps).sum();
    let stop = Stop { status, iterations, objective: Some(objective), gap: Some(gap), residual: None };
    Ok(Fit { model: classes.expansion(), stop })
}

/// Visits rough solutions for each λ of [`Problem::path`], until the visitor or the watcher breaks.
///
/// # Errors
/// If the targets are not classes, or a length, weight or setting is invalid.
pub fn svm_path(problem: &Problem<'_>, settings: &Settings, cx: &Context<'_>, visit: Visit<'_>) -> Result<()> {
    let mut classes = Classes::new(problem, settings, false)?;
    let count = problem.path().len() as f64;
    for (step, lambda) in problem.path().enumerate() {
        let share = step as f64 / count..(step + 1) as f64 / count;
        let outcomes = classes.solve((lambda, PATH_TOLERANCE), PATH_BUDGET, share, cx)?;
        if visit(lambda, &classes.expansion()).is_break() || outcomes.iter().any(|outcome| outcome.is_cancelled) {
            break;
        }
    }
    Ok(())
}
