//! Dual ascent in place of the usual steps, for sparse rows among too many columns to factorise.
//!
//! It only proposes parameters. They are judged by the same pass and the same gap as any others, and where the ascent
//! stalls, the usual steps take over from them.

use mlt_core::{Context, Result, simd};

use super::curvature::Curvature;
use super::gap::gap;
use super::problem::{Point, Problem};
use crate::driver::{Driver, Measure, Method, Outcome, Step};
use crate::linear::dual::{Ascent, Plane, Rates, Residuals, Rows, Slot, SoftmaxAscent, is_lopsided};

/// Below this many columns, a factorised Hessian does better. Empirical.
const LEAST_COLUMNS: usize = 1000;
/// Numbers that the multipliers of a softmax may take, beyond half of the data's own.
const SPARE_VALUES: usize = 1 << 21;
/// The least rise of the level when one row's guess changes by 1. Empirical.
const LEVEL_RESPONSE: f64 = 0.1;
/// The budget of a fit, in sweeps.
const MOST_SWEEPS: usize = 1000;
/// The ascent has stalled when so many sweeps do not halve its estimate of the gap. Empirical.
const PATIENCE: usize = 150;
/// The budget for one λ of a path.
const MOST_ROUGH_SWEEPS: usize = 15;
/// The relative divergence at which a λ of a path is left, and the one at which the ascent is given up. Empirical.
const ROUGH: (f64, f64) = (2e-3, 0.5);
/// About how much of the gap a sweep's `gradient` and `imbalance` stand for. Empirical.
const GAP_FACTORS: (f64, f64) = (2.5, 20.0);

enum Kind<'a> {
    Binary(Ascent<'a>),
    Softmax(SoftmaxAscent<'a>),
}

pub(super) struct Dual<'a> {
    problem: &'a Problem<'a>,
    rows: &'a Rows<'a>,
    lambda: f64,
    kind: Kind<'a>,
    /// What the last sweep met.
    residuals: Option<Residuals>,
    /// The factor by which that sweep's `gradient` was below that of the one before, at most 1.
    rate: f64,
    /// The objective when it was last measured, or a guess from below.
    objective: f64,
    /// The estimate when it last halved, and the sweeps since.
    mark: (f64, usize),
    /// On a path, the divergence stands in for the gap.
    is_rough: bool,
    /// The last parameters that were judged.
    point: Point,
}

impl<'a> Dual<'a> {
    /// Returns the rows of a problem that the ascent suits.
    pub fn rows(problem: &Problem<'a>) -> Option<Rows<'a>> {
        let (x, columns) = (problem.data.features(), problem.columns);
        let multipliers = if problem.outputs > 1 { x.n_rows() * SoftmaxAscent::padded(problem.outputs) } else { 0 };
        let suits = x.n_columns() >= LEAST_COLUMNS.max(4 * x.entries_per_row())
            && multipliers <= SPARE_VALUES + x.n_rows() * x.entries_per_row() / 2
            && !is_lopsided(&columns.design, &columns.sizes, 0.0);
        suits.then(|| Rows::new(&columns.design))
    }

    /// Starts with all coefficients 0. `lambda` is above 0.
    pub fn new(problem: &'a Problem<'a>, rows: &'a Rows<'a>, lambda: f64, cx: &Context<'_>) -> Self {
        let (mut w, labels) = (problem.origin(), &problem.classes.labels);
        let (levels, rates, seed) =
            (w.split_off(problem.n_coefficients()), rates(rows, lambda), cx.seed().derive("dual"));
        let kind = if let [level] = levels[..] {
            let slots = Slot::all(rows, |row| (if labels[row] == 1 { 1.0 } else { -1.0 }, 0.0));
            Kind::Binary(Ascent::new(rows, rates, Plane { w, level }, slots, seed))
        } else {
            Kind::Softmax(SoftmaxAscent::new(rows, labels, &levels, rates, seed))
        };
        let (residuals, mark, point) = (None, (f64::INFINITY, 0), Point::default());
        Self { problem, rows, lambda, kind, residuals, rate: 1.0, objective: 0.0, mark, is_rough: false, point }
    }

    /// Sweeps until the tolerance is proved, progress stalls or the caller cancels, and returns the point it came to.
    pub fn finish(mut self, tolerance: f64, cx: &Context<'_>) -> Result<(Point, Outcome)> {
        let outcome = Driver::new().tolerance(tolerance).budget(MOST_SWEEPS).run(&mut self, cx)?;
        Ok((self.point, outcome))
    }

    /// Moves on to a smaller λ and comes near its optimum, without proof. Meanwhile it reports the share `done`.
    pub fn approach(&mut self, lambda: f64, cx: &Context<'_>, done: f64) -> Result<Outcome> {
        match &mut self.kind {
            Kind::Binary(ascent) => ascent.follow(rates(self.rows, lambda)),
            Kind::Softmax(ascent) => ascent.follow(rates(self.rows, lambda)),
        }
        (self.lambda, self.residuals, self.mark, self.is_rough) = (lambda, None, (f64::INFINITY, 0), true);
        Driver::new().tolerance(ROUGH.0).budget(MOST_ROUGH_SWEEPS).progress(done..done).run(self, cx)
    }

    /// Tells whether [`approach`](Self::approach) ended near enough for the path to go on with the ascent.
    pub fn is_near(outcome: &Outcome) -> bool {
        outcome.residual().is_some_and(|residual| residual < ROUGH.1)
    }

    pub fn parameters(&self) -> Vec<f64> {
        match &self.kind {
            Kind::Binary(ascent) => [&ascent.plane.w[..], &[ascent.plane.level]].concat(),
            Kind::Softmax(ascent) => ascent.parameters(),
        }
    }

    /// The gap is in proportion to the slope in a level, so a lone level is corrected before a proof.
    fn corrects_level(&self) -> bool {
        self.rows.intercept && self.problem.outputs == 1
    }

    fn estimate(&self) -> f64 {
        let Some(Residuals { gradient, imbalance, .. }) = self.residuals else { return f64::INFINITY };
        let imbalance = if self.corrects_level() { imbalance * imbalance } else { imbalance };
        // The sweep met its residuals on the way, about half a sweep ago.
        GAP_FACTORS.0 * self.rate.sqrt() * gradient + GAP_FACTORS.1 * imbalance
    }
}

/// Returns what Newton's method subtracts from the level of two classes, or 0 if that is too far to be trusted.
fn level_step(problem: &Problem<'_>, parameters: &[f64]) -> f64 {
    let run = |rows| {
        let mut sums = [0.0; 2];
        problem.sweep(problem.data.features(), rows, parameters, None, |tile, scores| {
            scores.iter_mut().for_each(|score| *score = -*score);
            simd::exp(scores);
            for (row, odds) in tile.zip(scores).filter(|(_, odds)| !odds.is_nan()) {
                let (share, p) = (problem.row_share(row), (1.0 + *odds).recip());
                sums[0] += share * (p - f64::from(problem.classes.labels[row]));
                sums[1] += share * p * (1.0 - p);
            }
        });
        sums
    };
    let [slope, bend] = problem.blocks(problem.data.n_rows()).reduce(run, |all, part| simd::axpy(1.0, &part, all));
    if slope.abs() < bend { slope / bend } else { 0.0 }
}

fn rates(rows: &Rows<'_>, lambda: f64) -> Rates {
    Rates::new(rows, lambda, LEVEL_RESPONSE * rows.x.n_rows() as f64)
}

impl Method for Dual<'_> {
    fn measure(&mut self) -> Result<Measure> {
        // The loss and the penalty together are seldom below twice the mistakes.
        let objective = self.residuals.map_or(1.0, |last| self.objective.max(2.0 * last.mistakes));
        let roughness = self.residuals.map_or(f64::INFINITY, |last| last.divergence / objective);
        Ok(if self.is_rough {
            Measure::residual(objective, roughness)
        } else {
            Measure::estimate(objective, self.estimate())
        })
    }

    fn step(&mut self) -> Result<Step> {
        let estimate = self.estimate();
        self.mark = if estimate < self.mark.0 / 2.0 { (estimate, 0) } else { (self.mark.0, self.mark.1 + 1) };
        if self.mark.1 > PATIENCE {
            return Ok(Step::Stalled);
        }
        let residuals = match &mut self.kind {
            Kind::Binary(ascent) => ascent.sweep_logistic(),
            Kind::Softmax(ascent) => ascent.sweep(),
        };
        self.rate =
            self.residuals.replace(residuals).map_or(1.0, |before| (residuals.gradient / before.gradient).min(1.0));
        Ok(Step::Moved)
    }

    fn certify(&mut self) -> Result<Measure> {
        let problem = self.problem;
        let curvature = Curvature::new(problem.data.features(), problem.outputs, false);
        self.point = Point { parameters: self.parameters(), ..Point::default() };
        if self.corrects_level() {
            let step = level_step(problem, &self.point.parameters);
            self.point.parameters[problem.n_coefficients()] -= step;
        }
        problem.evaluate(self.lambda, &mut self.point, &curvature);
        self.objective = self.point.objective;
        let gap = gap(problem, self.lambda, &self.point);
        Ok(Measure::gap(self.objective, gap))
    }
}
