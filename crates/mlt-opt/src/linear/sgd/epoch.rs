//! Passes of stochastic gradient descent over the rows.
//!
//! - Columns are scaled by their curvature, so one step size suits them all.
//! - A sparse column is penalised only in the rows that have it, by the reciprocal of their share. The mean over rows
//!   is still the objective, and an update touches only the row's entries.
//! - A row that is heavy or long is visited several times, each with a part of its weight. So the step is set by the
//!   mean curvature of a row, not the largest, and an epoch has at most twice as many visits as rows.

use mlt_core::loss::probabilities;
use mlt_core::simd::{self, lane};
use mlt_core::{Result, Rng, Seed, Targets};

use super::Passes;
use crate::linear::design::{Design, OUT_OF_RANGE};
use crate::linear::judge::Judge;
use crate::linear::rowwise::{AHEAD, Example, Space, Weights, prefetch};

/// The most visits for each mean weight that a row has. It bounds the cost of a few very long rows.
const MOST_VISITS: f64 = 32.0;
/// The first step times the mean curvature of a row. Empirical.
const REACH: f64 = 1.0;
/// The most that a step times a row's curvature may be. From 2 on, the row's own error would grow.
const MOST_REACH: f64 = 1.5;

/// One visit to a row.
#[derive(Clone, Copy)]
struct Visit {
    row: u32,
    /// The largest step that is stable on this row.
    limit: f32,
    /// The factor on the row's gradient. Its mean over an epoch is 1.
    weight: f64,
}

pub(super) struct Epochs<'a> {
    design: &'a Design<'a>,
    targets: Targets<'a>,
    space: Space,
    /// The penalty's curvature at each position, in a row that touches it.
    stiffness: Vec<f64>,
    levels: Vec<f64>,
    weights: Weights,
    visits: Vec<Visit>,
    /// The mean curvature of a row.
    load: f64,
    batch: usize,
    /// Whether each row's step is kept stable. A rate that the caller gave is used as it is.
    is_limited: bool,
    rng: Rng,
    example: Example,
    scores: Vec<f64>,
    /// The derivatives of the loss in the scores, for each row of a batch.
    slopes: Vec<f64>,
}

impl<'a> Epochs<'a> {
    pub fn new(judge: &'a dyn Judge, passes: &Passes, seed: Seed) -> Result<Self> {
        let (design, (targets, lambda), levels) = (judge.design(), judge.task(), judge.levels());
        let bend = match (targets, levels.len()) {
            (Targets::Numbers(_), _) => 1.0,
            (_, 1) => 0.25,
            _ => 0.5,
        };
        let (space, stiffness) = scaled_space(design, lambda, bend);
        let (visits, load) = plan_visits(design, &space, &stiffness, bend);
        if !load.is_finite() {
            return Err(OUT_OF_RANGE);
        }
        let batch = passes.batch.unwrap_or(1).min(visits.len());
        let mut epochs = Self {
            weights: Weights::new(Vec::new(), space.dim()),
            is_limited: passes.rate.is_none(),
            rng: seed.derive("sgd").rng(),
            example: space.example(),
            scores: vec![0.0; levels.len()],
            slopes: vec![0.0; batch * levels.len()],
            design,
            targets,
            space,
            stiffness,
            levels,
            visits,
            load,
            batch,
        };
        epochs.restart();
        Ok(epochs)
    }

    /// Returns to the constant model.
    pub fn restart(&mut self) {
        let (dim, constant) = (self.space.dim(), self.space.constant());
        let mut start = vec![0.0; self.levels.len() * dim];
        start.chunks_exact_mut(dim).zip(&self.levels).for_each(|(v, &level)| v[constant] = level);
        self.weights = Weights::new(start, dim);
    }

    /// Returns a step that is stable for single rows, and as a rule for batches.
    pub fn safe_rate(&self) -> f64 {
        REACH * (self.batch as f64).sqrt() / self.load.max(f64::MIN_POSITIVE)
    }

    /// Runs epochs in one random order and its reverse by turns, and returns the coefficients and levels of the mean
    /// of their iterates. In the mean of a pair, the noise of the order cancels to first order in the step.
    pub fn run(&mut self, rate: f64, epochs: usize) -> (Vec<f64>, Vec<f64>) {
        self.rng.shuffle(&mut self.visits);
        for _ in 0..epochs {
            self.pass(rate);
            self.visits.reverse();
        }
        self.space.restore(&self.weights.take_mean(), |column| self.design.shift(column))
    }

    fn pass(&mut self, rate: f64) {
        let (count, outputs) = (self.visits.len(), self.levels.len());
        for start in (0..count).step_by(self.batch) {
            let batch = start..count.min(start + self.batch);
            for at in batch.clone() {
                let next = self.visits.get(at + AHEAD).map(|visit| visit.row);
                prefetch(self.design, next);
                match (self.targets, next.map(|row| row as usize)) {
                    (Targets::Numbers(values), Some(row)) => simd::prefetch(&values[row..=row]),
                    (Targets::Classes { labels, .. }, Some(row)) => simd::prefetch(&labels[row..=row]),
                    (_, None) => {}
                }
                self.differentiate(self.visits[at].row as usize, (at - start) * outputs);
            }
            // Backwards, since the last row is still loaded. A short batch takes a short step, so all rows count alike.
            for at in batch.clone().rev() {
                let Visit { row, limit, weight } = self.visits[at];
                if at + 1 < batch.end {
                    self.space.load(self.design.x.row(row as usize), &mut self.example);
                }
                let step = rate * weight / self.batch as f64;
                let step = if self.is_limited { step.min(limit.into()) } else { step };
                for (output, slope) in self.slopes[(at - start) * outputs..][..outputs].iter().enumerate() {
                    self.weights.add(output, &self.example, -step * slope, step, &self.stiffness);
                }
            }
            self.weights.time += 1.0;
        }
    }

    /// Loads a row, and writes its slopes from `at` on.
    #[inline]
    fn differentiate(&mut self, row: usize, at: usize) {
        self.space.load(self.design.x.row(row), &mut self.example);
        self.weights.scores(&self.example, &mut self.scores);
        let slopes = &mut self.slopes[at..][..self.scores.len()];
        match (self.targets, &self.scores[..]) {
            (Targets::Numbers(values), _) => slopes[0] = self.scores[0] - values[row],
            (Targets::Classes { labels, .. }, &[score]) => {
                let sign = 2.0 * f64::from(labels[row]) - 1.0;
                slopes[0] = -sign / (1.0 + lane::exp(sign * score));
            }
            (Targets::Classes { labels, .. }, scores) => {
                probabilities(scores, slopes);
                slopes[labels[row] as usize] -= 1.0;
            }
        }
    }
}

/// Returns the space to train in, and the stiffness at each position. `bend` bounds the loss's second derivative.
fn scaled_space(design: &Design<'_>, lambda: f64, bend: f64) -> (Space, Vec<f64>) {
    let mut by_column = Vec::with_capacity(design.x.n_columns());
    let space = Space::new(design, design.intercept, |usage| {
        let (j, pull) = (usage.column, lambda.sqrt() * design.scales[usage.column]);
        if design.spreads[j] == 0.0 || usage.frequency == 0.0 {
            by_column.push(0.0);
            return 0.0;
        }
        // Scaling a rare column fully would make its rows so long that the step must be tiny. Halfway is empirical.
        let size = design.spreads[j].hypot(design.shift(j) + design.offsets[j]) / usage.frequency.sqrt().sqrt();
        let unit = if usage.is_centred { design.spreads[j] } else { size }.hypot(pull / bend.sqrt()).recip();
        let is_in_every_row = usage.is_centred || j < design.x.n_dense_columns();
        by_column.push((pull * unit).powi(2) / if is_in_every_row { 1.0 } else { usage.frequency });
        unit
    });
    let mut stiffness = vec![0.0; space.dim()];
    by_column.into_iter().enumerate().for_each(|(j, value)| stiffness[space.place(j).0] = value);
    (space, stiffness)
}

/// Returns the visits of an epoch, and the mean curvature of a row.
fn plan_visits(design: &Design<'_>, space: &Space, stiffness: &[f64], bend: f64) -> (Vec<Visit>, f64) {
    let stiffest = stiffness[..space.constant()].iter().copied().fold(0.0, f64::max);
    let (mut example, share) = (space.example(), |row: u32| design.weight(row as usize) / design.total_weight);
    let curvature = |row: u32| {
        space.load(design.x.row(row as usize), &mut example);
        (row, bend * example.squared_length() + stiffest)
    };
    let rows: Vec<(u32, f64)> = (0..design.x.n_rows() as u32).filter(|&row| share(row) > 0.0).map(curvature).collect();
    let load: f64 = rows.iter().map(|&(row, curvature)| share(row) * curvature).sum();
    let mut visits = Vec::with_capacity(rows.len());
    for &(row, curvature) in &rows {
        let due = share(row) * rows.len() as f64 * (curvature / load).min(MOST_VISITS);
        let count = due.round().max(1.0);
        let visit = Visit { row, limit: (MOST_REACH / curvature) as f32, weight: share(row) / count };
        visits.extend(std::iter::repeat_n(visit, count as usize));
    }
    let count = visits.len() as f64;
    visits.iter_mut().for_each(|visit| visit.weight *= count);
    (visits, load)
}
