//! Iterative refinement: measure the gradient on the data, and correct the model with an approximate inverse.
//!
//! The inverse decides only how fast the error shrinks. How small it gets is decided by the gradient, which is computed
//! in twice the working precision where that matters (Björck, 1967). With a condition number `κ`, rounding the model
//! after each step would leave a relative error of `(κε)²`, so where that shows, the model carries further digits too.

use mlt_core::simd::dot;
use mlt_core::{Context, Fit, Result, Status, Stop};

use super::gap::{gap, residual};
use super::gram::Gram;
use super::problem::{Arithmetic, Model, Point, Problem};
use crate::driver::{Distance, Driver, Measure, Method, Step};
use crate::linear::Solution;
use crate::linear::design::OUT_OF_RANGE;

/// Enough steps to reach rounding level at the slowest progress that is accepted.
const MOST_STEPS: usize = 40;
/// The factor by which a step must be shorter than all before it to count as progress.
const PROGRESS: f64 = 0.25;
/// A relative change of every parameter that counts as rounding level.
const SETTLED: f64 = 16.0 * f64::EPSILON;
/// A parameter whose term is a smaller share of the residuals' terms is held to that share's accuracy, not its own.
const SMALL_TERM: f64 = 1e-12;
/// Terms this many times the size of the targets still leave the fitted values six digits.
const MOST_INFLATION: f64 = 1e10;
/// The gap, relative to the objective, that is not worth tightening when no tolerance is given.
const SMALL_GAP: f64 = 1e-10;

/// An approximate inverse of the equilibrated Hessian.
pub(super) trait Inverse {
    /// Overwrites a gradient with the step to subtract.
    fn apply(&self, gradient: &mut [f64]);

    /// Returns the number of directions that count as dependent.
    fn nullity(&self) -> usize;

    /// Tells whether the condition of the Hessian is beyond `1/ε`, or near it.
    fn is_delicate(&self) -> bool {
        false
    }
}

/// Where one method got to.
pub(super) struct Attempt {
    point: Point,
    pub status: Status,
    pub iterations: usize,
    gap: Option<f64>,
    rank: Option<usize>,
}

impl Attempt {
    pub fn new(problem: &Problem<'_>, point: Point, status: Status) -> Self {
        let gap = (problem.lambda > 0.0).then(|| gap(problem, &point, None));
        Self { point, status, iterations: 0, gap, rank: None }
    }

    /// Tells whether the gap is at most `tolerance` times the objective.
    pub fn is_within(&self, tolerance: f64) -> bool {
        self.gap.is_some_and(|gap| gap <= tolerance * self.point.objective)
    }

    pub fn point(&self) -> &Point {
        &self.point
    }

    /// Returns the point without its gradient.
    pub fn into_point(self) -> Point {
        let Self { mut point, .. } = self;
        point.gradient = Vec::new();
        point
    }

    /// Drops the model's further digits, if it has any, and measures what is left.
    fn rounded(self, problem: &Problem<'_>) -> Self {
        if self.point.model.trailing.is_empty() {
            return self;
        }
        let point = problem.evaluate(Model { trailing: Vec::new(), ..self.point.model }, Arithmetic::Twofold);
        Self { iterations: self.iterations, rank: self.rank, ..Self::new(problem, point, self.status) }
    }

    /// Returns to the target's units.
    pub fn into_fit(self, problem: &Problem<'_>) -> Result<Fit<Solution>> {
        let restore = |square: f64| square / problem.target.scale / problem.target.scale;
        let objective = restore(self.point.objective);
        let sound = objective.is_finite() && self.point.gradient.iter().all(|slope| slope.is_finite());
        let model = problem.solution(&self.point.model, self.rank).filter(|_| sound).ok_or(OUT_OF_RANGE)?;
        let gap = self.gap.map(|gap| restore(gap) + f64::MIN_POSITIVE);
        let residual = gap.is_none().then(|| residual(problem, &self.point));
        let stop = Stop { status: self.status, iterations: self.iterations, objective: Some(objective), gap, residual };
        Ok(Fit { model, stop })
    }
}

/// Returns the model that one step from the constant model gives. It takes no pass.
pub(super) fn first_model(problem: &Problem<'_>, inverse: &dyn Inverse) -> Model {
    let mut step = problem.gather(&problem.first_gradient);
    inverse.apply(&mut step);
    problem.stepped(&problem.constant(), 0.0, &step)
}

/// Refines until the model is good enough, or with [`Status::Budget`] until it stops improving.
pub(super) fn refine(problem: &Problem<'_>, inverse: &dyn Inverse, gram: Option<&Gram>, cx: &Context<'_>) -> Attempt {
    let mut model = first_model(problem, inverse);
    if inverse.is_delicate() {
        model.trailing = vec![0.0; model.w.len() + 1];
    }
    // Rounding may undo a tolerance that the further digits meet.
    let tolerance = problem.tolerance.filter(|_| !inverse.is_delicate());
    let arithmetic = if tolerance.is_some() { Arithmetic::Plain } else { Arithmetic::Twofold };
    let mut passes = Passes { problem, inverse, gram, tolerance, arithmetic, least: [f64::INFINITY; 2], count: 0 };
    let mut refinement = Refinement { latest: passes.examine(model), passes };
    let driver = Driver::new().tolerance(tolerance.unwrap_or(0.0)).budget(MOST_STEPS).progress(0.5..1.0);
    let outcome = driver.run(&mut refinement, cx).expect("the design checked the tolerance, and no step fails");
    let Examined { attempt, is_exact, .. } = refinement.latest;
    Attempt { status: if is_exact { Status::Exact } else { outcome.reason.into() }, ..attempt }.rounded(problem)
}

/// Refinement as the driver sees it.
struct Refinement<'a> {
    passes: Passes<'a>,
    latest: Examined,
}

impl Method for Refinement<'_> {
    fn measure(&mut self) -> Result<Measure> {
        let Examined { attempt, is_exact, is_near, .. } = &self.latest;
        let distance = attempt.gap.map_or(Distance::Unknown, Distance::Gap);
        Ok(Measure::new(Some(attempt.point.objective), distance)
            .settled(*is_exact || *is_near && attempt.gap.is_none()))
    }

    fn step(&mut self) -> Result<Step> {
        let Some(model) = self.latest.next.take() else { return Ok(Step::Stalled) };
        self.latest = self.passes.examine(model);
        Ok(Step::Moved)
    }
}

/// What one pass tells of a model.
struct Examined {
    attempt: Attempt,
    /// The corrected model, unless correcting has stopped paying.
    next: Option<Model>,
    is_exact: bool,
    /// Whether the inverse puts the excess within the tolerance.
    is_near: bool,
}

/// What is carried from one pass over the data to the next.
struct Passes<'a> {
    problem: &'a Problem<'a>,
    inverse: &'a dyn Inverse,
    gram: Option<&'a Gram>,
    tolerance: Option<f64>,
    arithmetic: Arithmetic,
    /// The least excess and the shortest step in this arithmetic.
    least: [f64; 2],
    count: usize,
}

impl Passes<'_> {
    fn examine(&mut self, model: Model) -> Examined {
        let Self { problem, inverse, tolerance, least: [least_excess, least_length], .. } = *self;
        self.count += 1;
        let point = problem.evaluate(model, self.arithmetic);
        let gradient = problem.gather(&point.gradient);
        let mut step = gradient.clone();
        inverse.apply(&mut step);
        // Twice the excess, as the inverse sees it.
        let (excess, length) = (dot(&gradient, &step).abs(), dot(&step, &step).sqrt());
        let next = problem.stepped(&point.model, point.bias, &step);

        let terms = problem.terms(&point);
        let change = relative_change(problem, &point.model, &next, SMALL_TERM * terms);
        let settled = change == 0.0 || (change <= SETTLED && self.count > 1);
        let progressed = excess < PROGRESS * PROGRESS * least_excess || length < PROGRESS * least_length;
        let ended = settled || !progressed;
        let last = ended && self.arithmetic == Arithmetic::Twofold || self.count == MOST_STEPS;
        self.least = [least_excess.min(excess), least_length.min(length)];
        if ended {
            (self.arithmetic, self.least) = (Arithmetic::Twofold, [f64::INFINITY; 2]);
        }
        // Rounding the coefficients alone can cost this much.
        let at_floor = excess.sqrt() <= SETTLED * terms;
        let is_near =
            tolerance.is_some_and(|tolerance| excess + point.bias * point.bias <= tolerance * point.objective);
        let is_exact = last && (settled || at_floor) && (inverse.nullity() == 0 || !is_inflated(problem, &point));

        let rank = (problem.lambda == 0.0).then(|| problem.active.len() - inverse.nullity());
        let mut attempt = Attempt { iterations: self.count, rank, ..Attempt::new(problem, point, Status::Budget) };
        if (is_near || last) && attempt.gap.is_some() && !attempt.is_within(tolerance.unwrap_or(SMALL_GAP)) {
            attempt.gap = Some(gap(problem, &attempt.point, self.gram));
        }
        Examined { attempt, next: (!last).then_some(next), is_exact, is_near }
    }
}

/// Tells whether the model's terms cancel so much that its own rounding level shows beside the targets.
fn is_inflated(problem: &Problem<'_>, point: &Point) -> bool {
    let explained = problem.gather(&problem.first_gradient);
    problem.terms(point) > MOST_INFLATION * (point.misfit + dot(&explained, &explained).sqrt())
}

/// Returns the largest relative change of a parameter, counting no term as smaller than `least`.
fn relative_change(problem: &Problem<'_>, old: &Model, new: &Model, least: f64) -> f64 {
    let change =
        |old: f64, new: f64, unit: f64| if old == new { 0.0 } else { (new - old).abs() / old.abs().max(least * unit) };
    let changes = problem.columns().map(|(j, unit)| change(old.w[j], new.w[j], unit));
    changes.fold(change(old.b, new.b, 1.0), |most, change| if change > most || change.is_nan() { change } else { most })
}
