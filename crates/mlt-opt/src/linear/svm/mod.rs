//! The linear support vector machine.
//!
//! Minimises `P = mean max(0, 1 − y(x·w + b)) + (λ/2) Σ (sⱼwⱼ)²`, and stops once the duality gap, an upper bound on
//! `P − min P`, is at most `tolerance · P`.
//!
//! - `coordinate` suits many columns of like size. `newton`, with its `direction`, suits the rest.
//! - `solver` chooses between them, and `gap` says when to stop.
//!
//! Invariant: the methods only propose a model and multipliers. Every reported figure comes from `gap`.

mod coordinate;
mod direction;
mod gap;
mod newton;
mod problem;
mod solver;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};
use std::sync::Mutex;

use mlt_core::parallel::Blocks;
use mlt_core::{Context, Dataset, Error, Fit, Progress, Result, Status, Stop, Targets, check, loss};

use self::problem::{Columns, Problem};
use self::solver::{Solver, Start};
use super::design::{Design, OUT_OF_RANGE};
use super::dual::Plane;
use super::logistic::ABSENT_SCORE;
use super::{Settings, Solution, Visit};

/// The relative gap at which to stop unless the settings give another.
const TOLERANCE: f64 = 1e-4;
/// About how many passes a fit takes, for cutting the classes into blocks.
const USUAL_PASSES: usize = 16;

/// Fits a linear support vector machine.
///
/// Two classes have one output, positive for class 1. More have one each, fitted against the rest, and their objectives
/// and gaps are summed. With an intercept, a class without weight gets zero coefficients and an intercept of −100.
///
/// # Guarantee
/// However fitting ends, the gap is at least the exact objective of the returned model less the minimum. The status is
/// `Converged` exactly when the gap is at most the tolerance (by default `1e-4`) times the objective.
///
/// # Errors
/// - [`Unsupported`](Error::Unsupported) if the targets are numbers.
/// - [`TooFew`](Error::TooFew) unless at least two classes have weight.
/// - If λ is not above 0, the tolerance is negative, they or a feature are not finite, or products overflow.
///
/// # Example
/// ```
/// use mlt_core::{Context, Dataset, Error, Features, Status};
/// use mlt_opt::linear::{Settings, svm};
/// let data = Dataset::classes(Features::dense(&[1.0, 2.0, 4.0, 5.0], 4, 1)?, &[0, 0, 1, 1])?;
/// let settings = Settings { lambda: 0.01, intercept: true, standardize: false, tolerance: None };
/// let fit = svm(&data, &settings, &Context::default())?;
/// assert_eq!(fit.stop.status, Status::Converged);
/// // The widest margin is that of x − 3.
/// assert!((fit.model.coefficients[0] - 1.0).abs() < 1e-3 && (fit.model.intercepts[0] + 3.0).abs() < 1e-2);
/// assert!(svm(&data, &Settings { lambda: 0.0, ..settings }, &Context::default()).is_err());
/// # Ok::<(), Error>(())
/// ```
pub fn svm(data: &Dataset<'_>, settings: &Settings, cx: &Context<'_>) -> Result<Fit<Solution>> {
    check::positive("lambda", settings.lambda)?;
    let (design, moments) = Design::measure(data, settings, None, None)?;
    let columns = Columns::new(&design, moments);
    let (outputs, tolerance) = (Outputs::of(data, &columns)?, settings.tolerance.unwrap_or(TOLERANCE));
    let mut proofs = vec![None; outputs.classes.len()];
    let flow = outputs.fit_each(settings.lambda, &mut proofs, cx, 0.0..1.0, |problem, proof, cx| {
        *proof = Some(Solver::new(problem, Start::cold(problem), Some(tolerance), cx.seed()).finish(cx)?);
        Ok(())
    })?;
    let (mut objective, mut gap, mut iterations) = (0.0, 0.0, 0);
    for (proof, outcome) in proofs.iter().flatten() {
        (objective, gap, iterations) = (objective + proof.objective, gap + proof.gap, iterations + outcome.steps);
    }
    let model = outputs.solution(proofs.iter().map(|proof| proof.as_ref().map(|(proof, _)| &proof.plane)))?;
    if !(objective + gap).is_finite() {
        return Err(OUT_OF_RANGE);
    }
    let unfinished = if flow.is_break() { Status::Cancelled } else { Status::Budget };
    let status = if gap <= tolerance * objective { Status::Converged } else { unfinished };
    Ok(Fit { model, stop: Stop { status, iterations, objective: Some(objective), gap: Some(gap), residual: None } })
}

/// Fits as [`svm`] does for each λ of a falling grid, until `visit` or the context's watcher breaks.
///
/// The solutions are near enough to compare by validation, but carry no certificate. The settings' λ and tolerance play
/// no part.
///
/// # Errors
/// As [`svm`].
pub fn svm_path(data: &Dataset<'_>, settings: &Settings, cx: &Context<'_>, visit: Visit<'_>) -> Result<()> {
    let (design, moments) = Design::measure(data, &Settings { lambda: 0.0, ..*settings }, None, None)?;
    let columns = Columns::new(&design, moments);
    let (outputs, grid) = (Outputs::of(data, &columns)?, design.path());
    let mut starts: Vec<Option<Start>> = outputs.classes.iter().map(|_| None).collect();
    let steps = grid.len() as f64;
    for (step, lambda) in grid.enumerate() {
        let share = step as f64 / steps..(step + 1) as f64 / steps;
        let flow = outputs.fit_each(lambda, &mut starts, cx, share, |problem, start, cx| {
            let before = start.take().unwrap_or_else(|| Start::cold(problem));
            *start = Some(Solver::new(problem, before, None, cx.seed().nth(step as u64)).approach(cx)?);
            Ok(())
        })?;
        let planes = starts.iter().map(|start| start.as_ref().map(|start| &start.iterate.plane));
        if flow.is_break() || visit(lambda, &outputs.solution(planes)?).is_break() {
            break;
        }
    }
    Ok(())
}

/// The problems of one class against the rest.
struct Outputs<'a> {
    columns: &'a Columns<'a>,
    labels: &'a [u32],
    /// Each output's class, or `None` where the intercept alone gives it an objective of 0.
    classes: Vec<Option<u32>>,
}

impl<'a> Outputs<'a> {
    fn of(data: &'a Dataset<'a>, columns: &'a Columns<'a>) -> Result<Self> {
        let Targets::Classes { labels, count } = data.targets() else {
            return Err(Error::Unsupported { by: "a support vector machine", what: "numbers as targets" });
        };
        let mut has_weight = vec![false; count];
        labels.iter().enumerate().for_each(|(row, &label)| has_weight[label as usize] |= columns.rows.cap(row) > 0.0);
        check::enough("a support vector machine", "classes", 2, has_weight.iter().filter(|&&has| has).count())?;
        let classes = count - loss::n_outputs(data.targets())..count;
        let classes = classes.map(|class| (has_weight[class] || !columns.design.intercept).then_some(class as u32));
        Ok(Self { columns, labels, classes: classes.collect() })
    }

    /// Lets `fit` fill in each output's state, on threads. Tells whether the watcher broke, which it need do only once.
    fn fit_each<T: Send>(
        &self,
        lambda: f64,
        states: &mut [T],
        cx: &Context<'_>,
        share: Range<f64>,
        fit: impl Fn(&Problem<'_>, &mut T, &Context<'_>) -> Result<()> + Sync,
    ) -> Result<ControlFlow<()>> {
        let (columns, count) = (self.columns, self.classes.len());
        let progress = Mutex::new((vec![0.0; count], ControlFlow::Continue(())));
        let fit_one = |(output, state): (usize, &mut T)| {
            let Some(class) = self.classes[output] else { return Ok(()) };
            let watcher = |Progress { stage, done }| {
                let (each, flow) = &mut *progress.lock().expect("no watcher panicked");
                each[output] = done;
                let mean = each.iter().sum::<f64>() / count as f64;
                if flow.is_continue() {
                    *flow = cx.report(stage, share.start + mean * (share.end - share.start));
                }
                *flow
            };
            // The outputs run at once, so only one of them is traced.
            let own = if output == 0 { *cx } else { cx.untraced() };
            let own = own.seeded(cx.seed().derive("svm").nth(class.into()));
            let signs = self.labels.iter().map(|&label| if label == class { 1.0 } else { -1.0 }).collect();
            fit(&Problem { columns, signs, lambda }, state, &if cx.is_watched() { own.watched(&watcher) } else { own })
        };
        let work = USUAL_PASSES * self.labels.len() * columns.design.x.entries_per_row();
        let ends =
            Blocks::new(count, work).map_mut(states, 1, |outputs, states| outputs.zip(states).try_for_each(fit_one));
        ends.into_iter().collect::<Result<()>>()?;
        Ok(progress.into_inner().expect("no watcher panicked").1)
    }

    fn solution<'p>(&self, planes: impl Iterator<Item = Option<&'p Plane>>) -> Result<Solution> {
        let (mut coefficients, mut intercepts) = (Vec::new(), Vec::new());
        for plane in planes {
            intercepts.push(plane.map_or(ABSENT_SCORE, |plane| self.columns.intercept(plane)));
            coefficients.extend(plane.iter().flat_map(|plane| &plane.w));
            coefficients.resize(intercepts.len() * self.columns.sizes.len(), 0.0);
        }
        let is_finite = coefficients.iter().chain(&intercepts).all(|parameter| parameter.is_finite());
        if is_finite { Ok(Solution { coefficients, intercepts, rank: None }) } else { Err(OUT_OF_RANGE) }
    }
}
