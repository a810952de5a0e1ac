//! One class against the rest: the choice of working sets, shrinking, and the running gap.
//!
//! A step solves the dual over the rows that violate optimality most and the free rows of the step before, and passes
//! the changes on to the residuals of the *active* rows. Rows that lie safely at a bound are set aside (Joachims, 1999)
//! until the next refresh, which scores every row.

use mlt_linalg::{Points, Precision};

use super::block::{Block, Variable};
use super::cache::Cache;
use super::newton;
use super::proof::Scores;
use crate::driver::Step;
use crate::hinge::best_intercept;

/// Up to this `capᵢ·Kᵢᵢ`, kernel values in single precision leave the margins right to about `1e-3`. Empirical.
const SINGLE_REACH: f64 = 256.0;
/// Rows set aside are looked at again once the steps have cost this many times as much as that will. Empirical.
const WORK_PER_REFRESH: usize = 8;
/// The most pair steps within a working set, for each of its rows.
const STEPS_PER_ROW: usize = 8;
/// Newton steps aim this much lower than the pair steps that they replace, since their last digits are cheap.
const NEWTON_REDUCTION: f64 = 0.05;

/// What a machine works with.
pub(super) struct Shared<'a, 'b> {
    pub points: &'b Points,
    /// All of `K` in double precision, if it is kept.
    pub square: Option<&'a [f64]>,
    pub cache: &'a mut Cache<'b>,
    pub block: Block,
    /// The most rows in a working set.
    pub set_rows: usize,
    /// Each row's share of the weight.
    pub shares: &'a [f64],
    pub is_weighted: bool,
    pub intercept: bool,
    /// Whether refreshes must be good for a proof.
    pub is_proved: bool,
}

impl Shared<'_, '_> {
    /// Returns `K[rows, columns]·coefficients`.
    fn product(&mut self, rows: &[u32], columns: &[u32], coefficients: &[f64], precision: Precision) -> Vec<f64> {
        let Some(square) = self.square else { return self.cache.product(rows, columns, coefficients, precision) };
        let all = self.points.product_from(square, columns, coefficients);
        rows.iter().map(|&row| all[row as usize]).collect()
    }

    /// Writes `K[rows, rows]` to the block.
    fn fill_block(&mut self, rows: &[u32], precision: Precision) {
        let (points, kernel) = (self.points, &mut self.block.kernel);
        kernel.resize(rows.len() * rows.len(), 0.0);
        let Some(square) = self.square else { return points.block(rows, &points.panel(rows, precision), kernel) };
        for (&row, out) in rows.iter().zip(kernel.chunks_exact_mut(rows.len())) {
            let values = &square[row as usize * points.n_rows()..][..points.n_rows()];
            out.iter_mut().zip(rows).for_each(|(out, &column)| *out = values[column as usize]);
        }
    }
}

pub(super) struct Machine {
    pub variables: Vec<Variable>,
    pub intercept: f64,
    signs: Vec<f64>,
    lambda: f64,
    /// The precision of the steps.
    precision: Precision,
    /// The scores at the last refresh.
    scores: Scores,
    active: Vec<u32>,
    /// `y − Kα`, up to date for the active rows.
    residuals: Vec<f64>,
    working: Vec<u32>,
    /// The running value of `y·α − αᵀKα/2`.
    dual: f64,
    /// Kernel values used since the last refresh.
    work: usize,
}

impl Machine {
    /// Starts at `α = 0`, with no room to move until λ is set.
    pub fn new(signs: Vec<f64>) -> Self {
        let rows = signs.len();
        Self {
            variables: vec![Variable { value: 0.0, lower: 0.0, upper: 0.0 }; rows],
            intercept: 0.0,
            signs,
            lambda: f64::INFINITY,
            precision: Precision::Double,
            scores: Scores::new(rows),
            active: Vec::new(),
            residuals: vec![0.0; rows],
            working: Vec::new(),
            dual: 0.0,
            work: 0,
        }
    }

    /// Lowers λ after a refresh, and stretches `α` as far as the dual gains and the wider box allows.
    pub fn lower_lambda(&mut self, lambda: f64, shared: &mut Shared<'_, '_>) {
        let (linear, square) = self.dual_terms();
        let most = self.lambda / lambda;
        let factor = if square > 0.0 { (linear / square).clamp(1.0, most) } else { 1.0 };
        let mut reach = 0.0_f64;
        for (row, variable) in self.variables.iter_mut().enumerate() {
            let (cap, size) = (shared.shares[row] / lambda, variable.value.abs());
            let is_capped = factor == most && size == variable.upper - variable.lower;
            let (end, size) = (self.signs[row] * cap, if is_capped { cap } else { cap.min(factor * size) });
            *variable = Variable { value: self.signs[row] * size, lower: end.min(0.0), upper: end.max(0.0) };
            reach = reach.max(cap * shared.points.diagonal()[row]);
        }
        self.scores.scale(factor, shared.points);
        self.lambda = lambda;
        self.precision = if reach <= SINGLE_REACH { Precision::Single } else { Precision::Double };
        self.take_best_intercept(shared);
        self.restart(shared);
    }

    /// Returns the objective and the gap, as far as the active rows tell.
    pub fn estimate(&self) -> (f64, f64) {
        let term = |&row: &u32| {
            let (variable, slope) = (self.variables[row as usize], self.residuals[row as usize] - self.intercept);
            ((variable.upper - variable.value) * slope).max((variable.lower - variable.value) * slope)
        };
        let gap: f64 = self.active.iter().map(term).sum();
        (self.lambda * (self.dual + gap), self.lambda * gap)
    }

    /// Refreshes, and returns the objective and the gap.
    pub fn certify(&mut self, shared: &mut Shared<'_, '_>) -> (f64, f64) {
        self.refresh(shared);
        let (points, intercept) = (shared.points, shared.intercept.then_some(self.intercept));
        let mut proof = self.scores.gap(points, &self.variables, &self.signs, intercept);
        if let Some(factor) = self.clearing_factor(points).filter(|_| proof.0 > 0.0) {
            let mut scores = self.scores.clone();
            scores.scale(factor, points);
            let stretched = scores.gap(points, &self.variables, &self.signs, intercept.map(|b| factor * b));
            if stretched.1 < proof.1 {
                self.variables.iter_mut().for_each(|variable| variable.value *= factor);
                (self.scores, self.intercept, proof) = (scores, factor * self.intercept, stretched);
                self.restart(shared);
            }
        }
        (self.lambda * proof.0, (self.lambda * proof.1).next_up())
    }

    /// Returns the stretch of the model that lifts every margin clear of 1, if there is one within the box. With
    /// separable classes and a tiny λ, the least shortfall of a margin would outweigh the whole penalty.
    fn clearing_factor(&self, points: &Points) -> Option<f64> {
        let margin = |&row: &u32| {
            let row = row as usize;
            self.signs[row] * (self.scores.values[row] + self.intercept) - 4.0 * self.scores.error(row, points)
        };
        let factor = (1.0 + 16.0 * f64::EPSILON) / self.active.iter().map(margin).fold(f64::INFINITY, f64::min);
        let fits = |variable: &Variable| (variable.lower..=variable.upper).contains(&(factor * variable.value));
        (factor > 1.0 && self.variables.iter().all(fits)).then_some(factor)
    }

    pub fn step(&mut self, shared: &mut Shared<'_, '_>) -> Step {
        if self.work > WORK_PER_REFRESH * self.signs.len() * self.scores.lag(&self.variables) {
            self.refresh(shared);
        }
        let is_fresh = self.work == 0;
        if self.improve(shared) {
            return Step::Moved;
        }
        if is_fresh {
            return Step::Stalled;
        }
        self.refresh(shared);
        Step::Moved
    }

    /// Scores every row, and takes the best intercept.
    fn refresh(&mut self, shared: &mut Shared<'_, '_>) {
        let precision = if shared.is_proved { Precision::Double } else { self.precision };
        let (points, all) = (shared.points, Vec::from_iter(0..self.signs.len() as u32));
        let product = |columns: &[u32], changes: &[f64]| shared.product(&all, columns, changes, precision);
        self.scores.follow(points, &self.variables, product);
        self.take_best_intercept(shared);
        self.restart(shared);
    }

    fn take_best_intercept(&mut self, shared: &Shared<'_, '_>) {
        if shared.intercept {
            let weights = shared.is_weighted.then_some(shared.shares);
            self.intercept = best_intercept(&self.scores.values, &self.signs, weights);
        }
    }

    /// Returns `y·α` and `αᵀKα`, after a refresh.
    fn dual_terms(&self) -> (f64, f64) {
        let terms = self.variables.iter().zip(&self.scores.values);
        terms.fold((0.0, 0.0), |sums, (variable, score)| {
            (sums.0 + variable.value.abs(), sums.1 + variable.value * score)
        })
    }

    /// Makes every row that has weight active, with its residual from the scores.
    fn restart(&mut self, shared: &Shared<'_, '_>) {
        self.residuals = self.signs.iter().zip(&self.scores.values).map(|(sign, score)| sign - score).collect();
        self.active = (0..).zip(shared.shares).filter(|(_, share)| **share > 0.0).map(|(row, _)| row).collect();
        let (linear, square) = self.dual_terms();
        (self.dual, self.work) = (linear - square / 2.0, 0);
    }

    /// Solves one working set, and returns whether anything changed.
    fn improve(&mut self, shared: &mut Shared<'_, '_>) -> bool {
        self.choose(shared.intercept, shared.set_rows);
        if self.working.is_empty() {
            return false;
        }
        shared.fill_block(&self.working, self.precision);
        let (block, size) = (&mut shared.block, self.working.len());
        (block.variables, block.residuals) =
            self.working.iter().map(|&row| (self.variables[row as usize], self.residuals[row as usize])).unzip();
        if let Some(goal) = block.solve(shared.intercept, STEPS_PER_ROW * size) {
            newton::refine(block, shared.intercept, NEWTON_REDUCTION * goal);
        }
        if shared.intercept {
            self.intercept = block.intercept().unwrap_or(self.intercept);
        }

        let (mut changed, mut changes) = (Vec::new(), Vec::new());
        for ((&row, after), residual) in self.working.iter().zip(&block.variables).zip(&block.residuals) {
            let change = after.value - std::mem::replace(&mut self.variables[row as usize], *after).value;
            if change != 0.0 {
                self.dual += change * residual.midpoint(self.residuals[row as usize]);
                changed.push(row);
                changes.push(change);
            }
        }
        let rises = shared.product(&self.active, &changed, &changes, self.precision);
        self.active.iter().zip(rises).for_each(|(&row, rise)| self.residuals[row as usize] -= rise);
        self.work += self.active.len() * changed.len() + size * size;
        !changed.is_empty()
    }

    /// Sets rows aside, and picks the next working set, of at `most` so many.
    fn choose(&mut self, intercept: bool, most: usize) {
        if self.active.len() <= most {
            self.working.clone_from(&self.active);
            return;
        }
        let (variables, residuals) = (&self.variables, &self.residuals);
        // Each side lists its rows by how little they want to move that way.
        let (mut rising, mut falling) = (Vec::new(), Vec::new());
        for &row in &self.active {
            let (variable, residual) = (variables[row as usize], residuals[row as usize]);
            rising.extend(variable.can_rise().then_some((-residual, row)));
            falling.extend(variable.can_fall().then_some((residual, row)));
        }
        let [rising, falling] = [rising, falling].map(|side| keenest(side, most));
        let [top, bottom] = [&rising, &falling].map(|side| side.first().map_or(f64::INFINITY, |entry| entry.0));
        let (top, bottom) = if intercept { (-top, bottom) } else { (-top.min(bottom), top.min(bottom)) };

        self.working.retain(|&row| variables[row as usize].is_free());
        self.working.truncate(most / 2);
        let mut is_chosen = vec![false; variables.len()];
        self.working.iter().for_each(|&row| is_chosen[row as usize] = true);
        let by_turns = (0..most).flat_map(|rank| [rising.get(rank), falling.get(rank)]).flatten();
        let newcomers =
            by_turns.map(|entry| entry.1).filter(|&row| !std::mem::replace(&mut is_chosen[row as usize], true));
        let mut working: Vec<u32> = newcomers.take(most - self.working.len()).collect();
        // The newest rows come first, so the oldest are the first to go.
        working.append(&mut self.working);
        self.working = working;

        self.active.retain(|&row| {
            let (variable, residual) = (variables[row as usize], residuals[row as usize]);
            is_chosen[row as usize]
                || variable.can_rise() && residual >= bottom
                || variable.can_fall() && residual <= top
        });
    }
}

/// Returns at `most` so many of the least entries, in order.
fn keenest(mut entries: Vec<(f64, u32)>, most: usize) -> Vec<(f64, u32)> {
    // Ties are broken in a scrambled order, since at the start all rows of a class tie, and files are often sorted.
    let scrambled = |entry: &(f64, u32)| entry.1.wrapping_mul(0x9E37_79B1);
    let order = |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0).then_with(|| scrambled(a).cmp(&scrambled(b)));
    if entries.len() > most {
        entries.select_nth_unstable_by(most, order);
        entries.truncate(most);
    }
    entries.sort_unstable_by(order);
    entries
}
