//! Preconditioned conjugate gradients (Hestenes and Stiefel, 1952), for more columns than a matrix has room for.
//!
//! Each step is one pass over the data. The recurrence drifts from the true gradient, so a run ends with a measurement
//! in twice the working precision, and the next run starts from that.
//!
//! From 0, the iterates tend to the solution of least norm *as the preconditioner measures it*. So at λ = 0, columns
//! that take part in a dependency share one scale in the input's units, and only the others are equilibrated.

use std::ops::ControlFlow;

use mlt_core::simd::{axpy, dot};
use mlt_core::{Context, Status};

use super::problem::{Arithmetic, Model, Point, Problem};
use super::refine::Attempt;

/// Runs in one fit. Two reach rounding level if each reaches its goal.
const MOST_RUNS: usize = 6;
/// Steps in one run.
const MOST_STEPS: usize = 5_000;
/// The factor by which one run shrinks the gradient at most; past it, drift may dominate.
const REDUCTION: f64 = 1e-11;
/// Steps for one λ of a path.
const PATH_STEPS: usize = 100;
/// The gradient that is small enough on a path, relative to that of the constant model.
const PATH_REDUCTION: f64 = 1e-5;
/// A λ of a path is also left once its gap, or the gain of so many steps together, is below this share of the objective.
/// Empirical.
const PATH_GAIN: (usize, f64) = (3, 1e-6);
/// A penalty below this share of the bulk's eigenvalue is weak. Empirical.
const WEAK: f64 = 1e-3;
/// Curvature, in equilibrated units, below which a direction is null to working precision.
const FLAT: f64 = 1e-15;
/// A column with a larger entry in a null vector of entries near 1 takes part in the dependency.
const TAKES_PART: f64 = 1e-8;

pub(super) struct Conjugate<'a> {
    problem: &'a Problem<'a>,
    cx: &'a Context<'a>,
    /// The diagonal of the preconditioner's inverse, in equilibrated units.
    damping: Vec<f64>,
    steps: usize,
    cancelled: bool,
}

impl<'a> Conjugate<'a> {
    /// Prepares to [`fit`](Self::fit), or if it `is_warm` to [`follow`](Self::follow).
    pub fn new(problem: &'a Problem<'a>, is_warm: bool, cx: &'a Context<'a>) -> Self {
        let order = problem.active.len();
        let mut solver = Self { problem, cx, damping: vec![1.0; order], steps: 0, cancelled: false };
        if problem.design.x.n_rows() <= order {
            solver.suit_few_rows(is_warm);
        } else if problem.lambda == 0.0 {
            let dependent = solver.dependent_columns();
            solver.share_scale(&dependent);
        }
        solver
    }

    /// With more columns than rows, most eigenvalues are the penalty's alone, and scaling would scatter them. So columns
    /// are scaled only as far as they outweigh the bulk of the others. From a cold start under a weak penalty none is:
    /// staying in the span of the rows then bounds the number of steps by their number.
    fn suit_few_rows(&mut self, is_warm: bool) {
        let (problem, design) = (self.problem, &self.problem.design);
        let variances = || problem.active.iter().map(|&j| (design.spreads[j] / design.scales[j]).powi(2));
        // The bulk's eigenvalue `τ` solves `Σ min(variance, τ) = rows · τ`, which this approaches from above.
        let level = |bulk: f64| variances().map(|variance| variance.min(bulk)).sum::<f64>() / design.x.n_rows() as f64;
        let bulk = level(level(level(f64::INFINITY)));
        if !bulk.is_normal() || !is_warm && problem.lambda <= WEAK * bulk {
            return self.share_scale(&vec![true; self.damping.len()]);
        }
        for (damping, variance) in self.damping.iter_mut().zip(variances()) {
            *damping = (variance + problem.lambda) / (variance + problem.lambda + bulk);
        }
    }

    /// Finds the columns in the null space's support: what solving cannot recover of an arbitrary vector is null.
    fn dependent_columns(&mut self) -> Vec<bool> {
        let probe: Vec<f64> = (0..self.damping.len()).map(|j| ((j + 2) as f64).powf(1.7).fract() + 0.5).collect();
        let image = self.problem.curve(&probe);
        let goal = 1e-2 * REDUCTION * norm(&image);
        let recovered = self.solve(image, MOST_STEPS, |gradient, _| norm(gradient) <= goal);
        probe.iter().zip(recovered).map(|(probe, recovered)| (probe - recovered).abs() > TAKES_PART).collect()
    }

    /// Preconditions the chosen columns by the norm that the solution should be least in, up to a common factor.
    fn share_scale(&mut self, chosen: &[bool]) {
        let problem = self.problem;
        let weight = |j: usize| if problem.lambda > 0.0 { problem.design.scales[j] } else { 1.0 };
        let sizes: Vec<f64> = problem.columns().map(|(j, unit)| (unit * weight(j)).recip()).collect();
        let largest =
            sizes.iter().zip(chosen).filter(|(_, chosen)| **chosen).fold(0.0, |most, (size, _)| size.max(most));
        for at in (0..chosen.len()).filter(|&at| chosen[at]) {
            self.damping[at] = (sizes[at] / largest).powi(2);
        }
    }

    /// Returns a step that takes `gradient` towards 0. `done` sees what is left of it, and the objective's decrease.
    fn solve(
        &mut self,
        mut gradient: Vec<f64>,
        most_steps: usize,
        mut done: impl FnMut(&[f64], f64) -> bool,
    ) -> Vec<f64> {
        let (mut step, mut direction) = (vec![0.0; gradient.len()], vec![0.0; gradient.len()]);
        let (mut last_slope, mut decrease) = (f64::INFINITY, 0.0);
        for _ in 0..most_steps {
            if self.cancelled || done(&gradient, decrease) {
                break;
            }
            let slope: f64 = gradient.iter().zip(&self.damping).map(|(g, damping)| g * g * damping).sum();
            for ((direction, g), damping) in direction.iter_mut().zip(&gradient).zip(&self.damping) {
                *direction = g * damping + slope / last_slope * *direction;
            }
            let image = self.problem.curve(&direction);
            let curvature = dot(&direction, &image);
            if !curvature.is_finite() || curvature <= FLAT * dot(&direction, &direction) {
                break;
            }
            axpy(slope / curvature, &direction, &mut step);
            axpy(-slope / curvature, &image, &mut gradient);
            (last_slope, decrease) = (slope, decrease + slope * slope / curvature / 2.0);
            self.steps += 1;
            self.cancelled = most_steps == MOST_STEPS && self.report().is_break();
        }
        step
    }

    fn report(&self) -> ControlFlow<()> {
        self.cx.report("fitting", 1.0 - 25.0 / (50 + self.steps) as f64)
    }

    /// Fits from the constant model, until the gap is within the tolerance or the gradient is at rounding level.
    pub fn fit(mut self) -> Attempt {
        let problem = self.problem;
        let tolerance = problem.tolerance.filter(|_| problem.lambda > 0.0);
        let measure = |model| Attempt::new(problem, problem.evaluate(model, Arithmetic::Twofold), Status::Budget);
        let (mut attempt, mut last_length) = (measure(problem.constant()), f64::INFINITY);
        for run in 0..=MOST_RUNS {
            let point = attempt.point();
            let gradient = problem.gather(&point.gradient);
            let (length, floor) = (norm(&gradient), 8.0 * f64::EPSILON * problem.terms(point));
            if length <= floor || tolerance.is_some_and(|tolerance| attempt.is_within(tolerance)) {
                attempt.status = Status::Converged;
            } else if self.cancelled {
                attempt.status = Status::Cancelled;
            }
            if attempt.status != Status::Budget || run == MOST_RUNS || length > last_length / 2.0 {
                break;
            }
            // With millions of columns every vector counts, so each is dropped as soon as it can be.
            let Point { model, bias, objective, .. } = attempt.into_point();
            let step = self.solve(gradient, MOST_STEPS, |left, decrease| {
                norm(left) <= (REDUCTION * length).max(floor / 4.0)
                    || tolerance.is_some_and(|tolerance| twice_gap(problem, left) <= tolerance * (objective - decrease))
            });
            // The first run may well end with a longer gradient and a lower objective.
            last_length = if run == 0 { f64::INFINITY } else { length };
            let next = problem.stepped(&model, bias, &step);
            drop((model, step));
            attempt = measure(next);
        }
        attempt.iterations = self.steps;
        attempt
    }

    /// Moves the model for one λ of a path to near the model for this one.
    pub fn follow(mut self, model: Model) -> Model {
        let problem = self.problem;
        let goal = PATH_REDUCTION * norm(&problem.gather(&problem.first_gradient));
        let point = problem.evaluate(model, Arithmetic::Plain);
        let mut decreases = Vec::new();
        let step = self.solve(problem.gather(&point.gradient), PATH_STEPS, |left, decrease| {
            decreases.push(decrease);
            let before = decreases.iter().rev().nth(PATH_GAIN.0);
            let least = PATH_GAIN.1 * (point.objective - decrease);
            norm(left) <= goal
                || twice_gap(problem, left) <= least
                || before.is_some_and(|before| decrease - before <= least)
        });
        problem.stepped(&point.model, point.bias, &step)
    }
}

/// Returns twice the duality gap at an equilibrated gradient.
fn twice_gap(problem: &Problem<'_>, gradient: &[f64]) -> f64 {
    problem.columns().zip(gradient).map(|((j, unit), slope)| (slope / (unit * problem.stiffness(j))).powi(2)).sum()
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}
