//! The steps: L-BFGS on a preconditioner that is rebuilt, or replaced by a better kind, once passes have paid for it.
//!
//! So a small problem is solved by Newton's method, and a large one never spends much more on factors than on passes.
//! Costs are counted, not timed, which keeps every run the same.

use std::mem::swap;
use std::ops::ControlFlow;

use mlt_core::simd::{axpy, dot};
use mlt_core::{Context, Result, Seed, Stop};

use super::classes::Classes;
use super::curvature::{Curvature, spread_rows};
use super::preconditioner::{Preconditioner, Recipe, Tier};
use super::problem::{Point, Problem};
use super::{gap, unpenalised};
use crate::descent::{Lbfgs, Probe, line_search};
use crate::driver::{Distance, Driver, Measure, Method, Step};
use crate::linear::design::OUT_OF_RANGE;

/// The budget of one fit.
const MOST_STEPS: usize = 10_000;
/// The budget of a rough fit.
const MOST_ROUGH_STEPS: usize = 200;
/// A rough fit ends when the next step promises less than this share of the objective.
const ROUGH: f64 = 2e-4;
/// Steps without progress in either the objective or the gap, after which rounding is taken to have won.
const PATIENCE: usize = 30;
/// A preconditioner may cost as much as this many steps before any is taken. Empirical.
const ADVANCE: f64 = 24.0;
/// Steps after which a sampled Hessian in single precision is suspected of hiding what matters.
const SLOW: usize = 60;
/// A warm start fits one row in this many.
const THINNING: usize = 8;

/// A preconditioner is rebuilt once it costs at most this share of the steps taken with it. Empirical.
const REBUILDING: f64 = 0.75;
/// It is kept, though, while each step promises less than this share of the one before. Empirical.
const FAST: f64 = 0.02;
/// A block that all classes share is kept for at least so many steps at one λ. Empirical.
const SHARED_STEPS: usize = 12;

pub(super) struct Solver<'a> {
    problem: &'a Problem<'a>,
    lambda: f64,
    point: Point,
    trial: Point,
    direction: Vec<f64>,
    scratch: Vec<f64>,
    memory: Lbfgs,
    curvature: Curvature,
    preconditioner: Option<(Tier, Preconditioner)>,
    /// The step and the λ at which it was built.
    built: (usize, f64),
    steps: usize,
    /// Steps since λ was set, or the classes got blocks of their own.
    steps_here: usize,
    /// The work of all steps, and of those since the preconditioner was built.
    work: (f64, f64),
    /// The falls that the last two directions promised, the latest first.
    falls: [f64; 2],
    /// A watcher need break only once.
    is_cancelled: bool,
}

impl<'a> Solver<'a> {
    /// Starts with all coefficients 0.
    pub fn new(problem: &'a Problem<'a>, lambda: f64) -> Result<Self> {
        let solver = Self::at(problem, lambda, problem.origin());
        let is_finite = solver.point.gradient.iter().all(|slope| slope.is_finite());
        if is_finite && solver.point.objective.is_finite() { Ok(solver) } else { Err(OUT_OF_RANGE) }
    }

    /// Starts from `parameters`, unless the origin is better.
    pub fn resume(problem: &'a Problem<'a>, lambda: f64, parameters: Vec<f64>) -> Result<Self> {
        let origin = Self::new(problem, lambda)?.point.objective;
        let solver = Self::at(problem, lambda, parameters);
        if solver.point.objective < origin { Ok(solver) } else { Self::new(problem, lambda) }
    }

    fn at(problem: &'a Problem<'a>, lambda: f64, parameters: Vec<f64>) -> Self {
        let (size, x) = (parameters.len(), problem.data.features());
        let mut point = Point { parameters, ..Point::default() };
        // Telling separation from convergence needs the curvature of every row.
        let curvature = Curvature::new(x, problem.outputs, lambda == 0.0);
        problem.evaluate(lambda, &mut point, &curvature);
        // The pairs take about 4 MB and a tenth of the data's memory.
        let pairs = ((1 << 19) + x.n_rows() * x.entries_per_row() / 10) / (2 * size);
        Self {
            problem,
            lambda,
            point,
            trial: Point::default(),
            direction: vec![0.0; size],
            scratch: Vec::new(),
            memory: Lbfgs::new(pairs.clamp(3, 20)),
            curvature,
            preconditioner: None,
            built: (0, lambda),
            steps: 0,
            steps_here: 0,
            work: (0.0, 0.0),
            falls: [f64::INFINITY; 2],
            is_cancelled: false,
        }
    }

    /// Starts from a rough fit to a sample, where rows are so many that this saves passes over all of them.
    pub fn start(problem: &'a Problem<'a>, lambda: f64, cx: &Context<'_>) -> Result<Self> {
        let (rows, shares) =
            (problem.data.n_rows(), (0..problem.classes.weights.len()).map(|c| problem.class_share(c)));
        let entropy: f64 = shares.filter(|&share| share > 0.0).map(|share| -share * share.ln()).sum();
        let is_plenty = rows / THINNING >= (10 * (problem.n_coefficients() + problem.outputs)).max(2000);
        let rough = is_plenty.then(|| Self::fit_sample(problem, lambda, cx)).flatten();
        let (parameters, flow) = rough.unzip();
        let warm = parameters.map(|parameters| Self::at(problem, lambda, parameters));
        let solver =
            warm.filter(|warm| warm.point.objective < entropy).map_or_else(|| Self::new(problem, lambda), Ok)?;
        Ok(Self { is_cancelled: flow.is_some_and(|flow| flow.is_break()), ..solver })
    }

    fn fit_sample(problem: &Problem<'_>, lambda: f64, cx: &Context<'_>) -> Option<(Vec<f64>, ControlFlow<()>)> {
        let rows = problem.data.n_rows();
        let rows = spread_rows(rows, rows / THINNING);
        let data = problem.data.select(&rows);
        let classes = Classes::of(&data, problem.columns.design.intercept).ok()?;
        // A sample may be separable where the whole is not, and may lack a class.
        if lambda == 0.0 || classes.weights.len() < problem.classes.weights.len() {
            return None;
        }
        let sample = Problem::new(problem.columns, &data, &classes);
        let mut solver = Solver::start(&sample, lambda, cx).ok()?;
        let flow = solver.approach(cx, 0.0);
        Some((solver.point.parameters, flow))
    }

    pub fn point(&self) -> &Point {
        &self.point
    }

    /// Moves on to the next λ of a geometric grid, repeating the last move. `previous` is where that move began.
    pub fn follow(&mut self, lambda: f64, previous: &mut Vec<f64>) {
        self.trial.parameters.clear();
        self.trial.parameters.extend(self.point.parameters.iter().zip(&*previous).map(|(now, then)| 2.0 * now - then));
        previous.clone_from(&self.point.parameters);
        self.problem.evaluate(lambda, &mut self.trial, &self.curvature);
        // At the smaller λ the present point is no worse than it was.
        if self.trial.objective <= self.point.objective {
            swap(&mut self.point, &mut self.trial);
        } else {
            self.problem.evaluate(lambda, &mut self.point, &self.curvature);
        }
        (self.lambda, self.steps_here, self.falls) = (lambda, 0, [f64::INFINITY; 2]);
        self.work.1 += self.pass_work();
        self.memory.clear();
    }

    /// Comes near the optimum, without proof. Meanwhile it reports the share `done`.
    pub fn approach(&mut self, cx: &Context<'_>, done: f64) -> ControlFlow<()> {
        let mut fall = None;
        for _ in 0..MOST_ROUGH_STEPS {
            self.report(cx, done)?;
            // The direction that the last test chose still holds, unless the preconditioner is new.
            let fresh = self.refresh(false);
            self.falls = [fall.filter(|_| !fresh).unwrap_or_else(|| self.choose_direction()), self.falls[0]];
            // The less of the Hessian a direction knows, the more of the fall it overlooks.
            let caution = match self.preconditioner {
                Some((Tier::Whole, _)) => 1.0,
                Some((Tier::Separate | Tier::Shared, _)) => 0.1,
                _ => 0.01,
            };
            fall = self.advance().then(|| self.choose_direction());
            if fall.is_none_or(|fall| fall <= caution * ROUGH * self.point.objective) {
                break;
            }
        }
        ControlFlow::Continue(())
    }

    /// Steps until the tolerance is met, the budget is spent, rounding stops all progress or the caller cancels.
    pub fn finish(&mut self, tolerance: f64, cx: &Context<'_>) -> Result<Stop> {
        let driver =
            Driver::new().tolerance(tolerance).budget(MOST_STEPS.saturating_sub(self.steps)).patience(PATIENCE);
        let stop = driver.run(&mut Finish { solver: self, tolerance, measured: None }, cx)?.stop();
        let residual = stop.gap.is_none().then(|| unpenalised::residual(self.problem, &self.point));
        Ok(Stop { iterations: self.steps, residual, ..stop })
    }

    fn report(&self, cx: &Context<'_>, done: f64) -> ControlFlow<()> {
        if self.is_cancelled { ControlFlow::Break(()) } else { cx.report("fitting", done) }
    }

    fn pass_work(&self) -> f64 {
        self.problem.data.n_rows() as f64 * self.problem.row_work() as f64 + 64.0 * self.direction.len() as f64
    }

    /// Builds a preconditioner if there is none, or if one is due. Tells whether it did.
    fn refresh(&mut self, is_forced: bool) -> bool {
        let (problem, current) = (self.problem, self.preconditioner.as_ref().map(|(tier, _)| *tier));
        // Without a penalty, only the true Newton step tells convergence from separation.
        let is_newton = self.lambda == 0.0;
        let allowance = if is_newton { f64::INFINITY } else { ADVANCE * self.pass_work() + self.work.0 };
        // A shared block is slow by its kind, not by its precision, and the classes' own blocks soon repay their cost.
        let unshares = |tier| (current, tier) == (Some(Tier::Shared), Tier::Separate);
        let recipe = |tier| Recipe { tier, exact: is_newton || self.steps_here >= SLOW && !unshares(tier) };
        let is_affordable = |recipe: &Recipe| {
            let (building, applying) = recipe.work(problem);
            let allowance = allowance + if unshares(recipe.tier) { self.work.0 } else { 0.0 };
            recipe.crowding(problem) <= 1.0
                && (Some(recipe.tier) <= current || building + ADVANCE * applying <= allowance)
        };
        let best = [Tier::Whole, Tier::Separate, Tier::Shared].map(recipe).into_iter().find(is_affordable);
        let mut recipe = best.unwrap_or(recipe(Tier::Diagonal));
        if current.is_none() && recipe.tier == Tier::Separate && !is_newton {
            // Before the first step, the classes' blocks differ by little more than a factor.
            recipe.tier = Tier::Shared;
        }
        let (building, applying) = recipe.work(problem);
        let is_paid = unshares(recipe.tier) || building <= REBUILDING * self.work.1;
        let is_fast = self.falls[0] < FAST * self.falls[1] && self.falls[1].is_finite();
        // One block for all classes stays a rough estimate however fresh it is.
        let is_same = current == Some(recipe.tier) && self.built.1 == self.lambda;
        let is_young = recipe.tier == Tier::Shared && is_same && self.steps < self.built.0 + SHARED_STEPS;
        let is_stale = is_paid && !is_fast && !is_young;
        let is_due = is_forced || current.is_none() || is_newton && recipe.tier == Tier::Whole || is_stale;
        if is_due {
            self.preconditioner = None;
            let seed = Seed::default().nth(self.steps as u64);
            let built = Preconditioner::build(problem, self.lambda, &self.curvature, recipe, seed);
            self.preconditioner = Some((recipe.tier, built));
            (self.work.1, self.built) = (0.0, (self.steps, self.lambda));
            if unshares(recipe.tier) {
                self.steps_here = 0;
            }
            if recipe.tier == Tier::Whole || is_forced {
                self.memory.clear();
            }
        }
        let step = self.pass_work() + applying;
        self.work = (self.work.0 + step, self.work.1 + step);
        is_due
    }

    /// Chooses the next direction, and returns the fall that it promises.
    fn aim(&mut self) -> f64 {
        self.refresh(false);
        self.falls = [self.choose_direction(), self.falls[0]];
        self.falls[0]
    }

    fn choose_direction(&mut self) -> f64 {
        let (_, preconditioner) = self.preconditioner.as_ref().expect("it was refreshed");
        let precondition = |vector: &mut [f64]| preconditioner.apply(vector, &mut self.scratch);
        self.memory.direction(&self.point.gradient, precondition, &mut self.direction);
        -dot(&self.point.gradient, &self.direction) / 2.0
    }

    /// Steps along the direction, or failing that along a fresh one. Tells whether it moved.
    fn advance(&mut self) -> bool {
        self.search() || {
            self.refresh(true);
            self.choose_direction();
            self.search()
        }
    }

    fn search(&mut self) -> bool {
        let Self { problem, point, trial, direction, .. } = self;
        let probe = |at: &Point| Probe { value: at.objective, slope: dot(&at.gradient, direction) };
        let found = line_search(probe(point), gap::noise(problem, point), |step| {
            trial.parameters.clone_from(&point.parameters);
            axpy(step, direction, &mut trial.parameters);
            problem.evaluate(self.lambda, trial, &self.curvature);
            probe(trial)
        });
        if found.is_some() {
            self.memory.record([&point.parameters, &trial.parameters], [&point.gradient, &trial.gradient]);
            swap(point, trial);
            (self.steps, self.steps_here) = (self.steps + 1, self.steps_here + 1);
        }
        found.is_some()
    }
}

/// The solver as the driver sees it.
struct Finish<'s, 'a> {
    solver: &'s mut Solver<'a>,
    tolerance: f64,
    /// The measure of the present point, once it is taken.
    measured: Option<Measure>,
}

impl Method for Finish<'_, '_> {
    fn measure(&mut self) -> Result<Measure> {
        let (solver, tolerance) = (&mut *self.solver, self.tolerance);
        let (problem, objective) = (solver.problem, solver.point.objective);
        let measure = match self.measured {
            Some(measure) => measure,
            None if solver.lambda > 0.0 => Measure::gap(objective, gap::gap(problem, solver.lambda, &solver.point)),
            None => {
                let fall = solver.aim();
                let is_settled = unpenalised::has_settled(problem, &solver.point, &solver.direction, fall, tolerance)?;
                Measure::estimate(objective, fall).settled(is_settled)
            }
        };
        Ok(*self.measured.insert(measure))
    }

    fn step(&mut self) -> Result<Step> {
        if self.solver.is_cancelled {
            return Ok(Step::Cancelled);
        }
        // Without a penalty, measuring has chosen the direction.
        if self.solver.lambda > 0.0 {
            self.solver.aim();
        }
        if !self.solver.advance() {
            return Ok(Step::Stalled);
        }
        self.measured = None;
        Ok(Step::Moved)
    }

    /// Only the unpenalised problem gives estimates, and it has no gap.
    fn certify(&mut self) -> Result<Measure> {
        Ok(Measure { distance: Distance::Unknown, ..self.measure()? })
    }
}
