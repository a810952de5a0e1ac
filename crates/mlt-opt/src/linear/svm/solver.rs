//! Which method runs when.
//!
//! Newton's method runs from the start where its steps are cheap, or where a few columns outweigh all others. Elsewhere
//! coordinate ascent goes first, and hands over once it has spent about what Newton's method would need. Costs are
//! counted, not timed, which keeps every run the same.

use mlt_core::{Context, Result, Seed};

use super::coordinate::Coordinates;
use super::direction::Linear;
use super::gap::Proof;
use super::newton::Newton;
use super::problem::{Columns, Iterate, Problem};
use crate::driver::{Driver, Measure, Method, Outcome, Step};
use crate::hinge::best_intercept;
use crate::linear::dual::{Plane, is_lopsided};

/// The budget of Newton's method: in a fit, and for one λ of a path.
const NEWTON_STEPS: [usize; 2] = [500, 12];
/// The same for the conjugate gradients of one of its steps.
const CONJUGATE_STEPS: [usize; 2] = [300, 30];
/// The same for coordinate ascent, in passes.
const PASSES: [f64; 2] = [300.0, 20.0];
/// About how many steps Newton's method takes. Empirical.
const USUAL_STEPS: f64 = 20.0;
/// A Newton step is cheap up to this many passes, or this many multiply-adds. Empirical.
const CHEAP: (f64, f64) = (8.0, 2e5);
/// A path does without factors that cost more passes than this. Empirical.
const DEAR: f64 = 200.0;
/// Numbers that a factor may take, beyond a sixth of the data's own.
const SPARE_VALUES: usize = 1 << 20;
/// The width of the corner at a cold start, where it holds every row, and at a warm one.
const WIDTHS: [f64; 2] = [4.0, 0.5];
/// A distance from the margin that keeps six digits.
const LEAST_SHORTFALL: f64 = 1e-10;
/// The roughness at which a λ of a path is left. Empirical.
const ROUGH: f64 = 0.02;
/// The roughness at which coordinate ascent is given up for the rest of a path. Empirical.
const LOST: f64 = 0.25;

/// What a method believes of its model.
#[derive(Debug, Clone, Copy)]
pub(super) struct Guess {
    pub objective: f64,
    pub gap: f64,
    /// A measure without units that is small once the model predicts much as the optimum does.
    pub roughness: f64,
}

/// Where a fit starts.
#[derive(Debug)]
pub(super) struct Start {
    pub iterate: Iterate,
    /// The λ at which the multipliers give the plane, unless they are all 0.
    lambda: Option<f64>,
    /// Whether Newton's method has taken over.
    is_newton: bool,
}

impl Start {
    /// Returns the best model without coefficients.
    pub fn cold(problem: &Problem<'_>) -> Self {
        let (design, multipliers) = (problem.columns.design, vec![0.0; problem.signs.len()]);
        let level = if design.intercept { best_intercept(&multipliers, &problem.signs, design.weights) } else { 0.0 };
        let plane = Plane { w: vec![0.0; design.scales.len()], level };
        Self { iterate: Iterate { plane, multipliers }, lambda: None, is_newton: false }
    }
}

enum Engine<'a> {
    Coordinates(Coordinates<'a>),
    Newton(Newton<'a>),
}

pub(super) struct Solver<'a> {
    problem: &'a Problem<'a>,
    engine: Engine<'a>,
    /// The relative gap to prove, or `None` on a path.
    tolerance: Option<f64>,
    linear: Linear,
    /// The passes after which coordinate ascent hands over.
    passes: f64,
    /// The Newton steps that are left.
    steps: usize,
    /// The best model that has been proved.
    proof: Option<Proof>,
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem<'a>, start: Start, tolerance: Option<f64>, seed: Seed) -> Self {
        let (Start { mut iterate, lambda, is_newton }, kind) = (start, usize::from(tolerance.is_none()));
        let cost = factored_cost(problem.columns).filter(|&cost| tolerance.is_some() || cost <= DEAR);
        let linear = if cost.is_some() { Linear::Factored } else { Linear::Iterated(CONJUGATE_STEPS[kind]) };
        let passes = cost.map_or(PASSES[kind], |cost| PASSES[kind].min(USUAL_STEPS * cost));
        let is_cheap = cost.is_some_and(|cost| cost <= CHEAP.0 || cost * pass_work(problem.columns) <= CHEAP.1);
        // Shorter rows than this leave their multipliers free to jump from bound to bound.
        let heavy = 10.0 * problem.lambda * problem.signs.len() as f64;
        let engine = if is_newton || is_cheap || is_lopsided(problem.columns.design, &problem.columns.sizes, heavy) {
            let width = if lambda.is_some() { WIDTHS[1] } else { cold_width(problem) };
            Engine::Newton(Newton::new(problem, iterate, width, linear, tolerance.unwrap_or(0.0)))
        } else {
            let ratio = lambda.map_or(0.0, |before| problem.lambda / before);
            iterate.multipliers.iter_mut().for_each(|multiplier| *multiplier *= ratio);
            Engine::Coordinates(Coordinates::new(problem, iterate, seed))
        };
        Self { problem, engine, tolerance, linear, passes, steps: NEWTON_STEPS[kind], proof: None }
    }

    /// Steps until the tolerance is proved, the budget is spent or the caller cancels.
    pub fn finish(mut self, cx: &Context<'_>) -> Result<(Proof, Outcome)> {
        let outcome = self.run(cx)?;
        Ok((self.proof.expect("a run that estimates ends with a proof"), outcome))
    }

    /// Comes near the optimum, without proof.
    pub fn approach(mut self, cx: &Context<'_>) -> Result<Start> {
        self.run(cx)?;
        let (iterate, is_newton) = match &self.engine {
            Engine::Coordinates(coordinates) => (coordinates.iterate(), false),
            Engine::Newton(newton) => (newton.iterate(), true),
        };
        Ok(Start { iterate, lambda: Some(self.problem.lambda), is_newton })
    }

    fn run(&mut self, cx: &Context<'_>) -> Result<Outcome> {
        // Each method has a budget of its own.
        Driver::new().tolerance(self.tolerance.unwrap_or(ROUGH)).budget(usize::MAX).run(self, cx)
    }
}

impl Method for Solver<'_> {
    fn measure(&mut self) -> Result<Measure> {
        let Guess { objective, gap, roughness } = match &self.engine {
            Engine::Coordinates(coordinates) => coordinates.guess(),
            Engine::Newton(newton) => newton.guess(),
        };
        Ok(if self.tolerance.is_some() {
            Measure::estimate(objective, gap)
        } else {
            Measure::residual(objective, roughness)
        })
    }

    fn step(&mut self) -> Result<Step> {
        match &mut self.engine {
            Engine::Coordinates(coordinates) if coordinates.work() < self.passes => coordinates.step(),
            Engine::Coordinates(coordinates) => {
                let roughness = coordinates.guess().roughness;
                if self.tolerance.is_none() && roughness < LOST {
                    return Ok(Step::Spent);
                }
                let (start, width) = (coordinates.iterate(), (4.0 * roughness.min(1.0)).max(1e-2));
                let tolerance = self.tolerance.unwrap_or(0.0);
                self.engine = Engine::Newton(Newton::new(self.problem, start, width, self.linear, tolerance));
            }
            Engine::Newton(_) if self.steps == 0 => return Ok(Step::Spent),
            Engine::Newton(newton) => {
                self.steps -= 1;
                if !newton.step() {
                    return Ok(Step::Stalled);
                }
            }
        }
        Ok(Step::Moved)
    }

    fn certify(&mut self) -> Result<Measure> {
        let proof = match &mut self.engine {
            Engine::Coordinates(coordinates) => coordinates.prove(),
            Engine::Newton(newton) => newton.prove(),
        };
        let best = self.proof.take().filter(|best| best.gap < proof.gap && best.gap < best.objective).unwrap_or(proof);
        let Proof { objective, gap, .. } = *self.proof.insert(best);
        Ok(Measure::gap(objective, gap))
    }
}

/// Returns the first width of the corner. On separable rows, margins fall short of 1 by about λ times the width over a
/// column's mean square. The multipliers are read from those shortfalls, so rounding must not swallow them.
fn cold_width(problem: &Problem<'_>) -> f64 {
    let design = problem.columns.design;
    let squares = design.spreads.iter().zip(&design.scales).map(|(spread, scale)| (spread / scale).powi(2));
    let least = squares.filter(|&square| square > 0.0).reduce(f64::min).unwrap_or(0.0);
    (LEAST_SHORTFALL * least / problem.lambda).clamp(WIDTHS[0], 1e100)
}

/// Returns the cost of a sweep of coordinate ascent, in multiply-adds of a scattered product. Empirical.
fn pass_work(columns: &Columns<'_>) -> f64 {
    let x = columns.design.x;
    x.n_rows() as f64 * (2 * x.entries_per_row() - 3 * x.n_dense_columns() / 2 + 40) as f64
}

/// Returns the cost in sweeps of a Newton step that factorises, if memory allows one. Empirical.
fn factored_cost(columns: &Columns<'_>) -> Option<f64> {
    let x = columns.design.x;
    let (rows, order, entries) = (x.n_rows() as f64, x.n_columns() as f64, x.entries_per_row() as f64);
    let scattered = entries - x.n_dense_columns() as f64;
    // About a quarter of the rows are in the corner.
    let work = rows / 4.0 * entries * (entries / 16.0 + scattered) + order.powi(3) / 32.0 + 8.0 * order * order;
    (order * order <= SPARE_VALUES as f64 + rows * entries / 6.0).then(|| 1.0 + work / pass_work(columns))
}
