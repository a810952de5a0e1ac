//! The pieces of the loss's Hessian: Gram matrices whose rows are weighted by how uncertain the model is of them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use mlt_core::simd::prefetch;
use mlt_core::{Features, Seed};
use mlt_linalg::{Moments, Precision, moments};

use super::problem::Problem;
use crate::linear::sample;

/// Numbers in single precision that may be kept for the rows, beyond a tenth of the data's memory.
const SPARE_VALUES: usize = 1 << 20;
/// A class's curvature lies in its own rows, so this many are watched for each, up to the second count of numbers.
const ROWS_PER_CLASS: usize = 32;
const MOST_FOR_CLASSES: usize = 1 << 24;
/// How many rows ahead slopes are asked for. Empirical.
const AHEAD: usize = 24;

/// Returns one row from each of `count` equal stretches of `0..rows`, so that neither sorted nor periodic rows mislead.
pub(super) fn spread_rows(rows: usize, count: usize) -> Vec<u32> {
    let (edge, seed) = (|stretch: usize| stretch as u64 * rows as u64 / count as u64, Seed::from(rows as u64));
    (0..count).map(|at| (edge(at) + seed.nth(at as u64).bits() % (edge(at + 1) - edge(at))) as u32).collect()
}

/// What the latest pass saw of the model's probabilities: on all rows, or on as many as memory allows.
#[derive(Debug)]
pub(super) struct Curvature {
    outputs: usize,
    /// The rows that are watched, in order, unless that is all.
    watched: Option<Vec<u32>>,
    /// The bits of each watched row's slopes `p − Y`, as `f32`. Atomics let the blocks of a pass write their own rows.
    slopes: Vec<AtomicU32>,
    /// The squared length of each watched row.
    lengths: OnceLock<Vec<f32>>,
}

impl Curvature {
    /// Makes room for the slopes of `x`: of all its rows, whatever that takes, if `is_complete`.
    pub fn new(x: &Features<'_>, outputs: usize, is_complete: bool) -> Self {
        // Beside its slopes, a row takes room for its number, its length and two weights.
        let room = (SPARE_VALUES + x.n_rows() * x.entries_per_row() / 5) / (outputs + 6);
        let for_classes = (ROWS_PER_CLASS * outputs).min(MOST_FOR_CLASSES / outputs);
        let room = if is_complete { x.n_rows() } else { room.max(for_classes) };
        let slopes = (0..room.min(x.n_rows()) * outputs).map(|_| AtomicU32::new(0)).collect();
        let watched = (room < x.n_rows()).then(|| spread_rows(x.n_rows(), room));
        Self { outputs, watched, slopes, lengths: OnceLock::new() }
    }

    /// Notes the `slopes` of some `rows`.
    #[inline(always)]
    pub fn note(&self, rows: Range<usize>, slopes: &[f64]) {
        let store = |at: usize, slopes: &[f64]| {
            let places = self.slopes[at * self.outputs..].iter();
            places.zip(slopes).for_each(|(place, &slope)| place.store((slope as f32).to_bits(), Relaxed));
        };
        let Some(watched) = &self.watched else { return store(rows.start, slopes) };
        let first = watched.partition_point(|&row| (row as usize) < rows.start);
        for (at, &row) in (first..).zip(watched[first..].iter().take_while(|&&row| (row as usize) < rows.end)) {
            store(at, &slopes[(row as usize - rows.start) * self.outputs..][..self.outputs]);
        }
    }

    fn row(&self, at: usize) -> usize {
        self.watched.as_ref().map_or(at, |rows| rows[at] as usize)
    }

    fn features<'a>(&'a self, all: &'a Features<'_>) -> Features<'a> {
        self.watched.as_ref().map_or_else(|| all.view(), |rows| all.select(rows))
    }

    /// Returns each watched row's share of the weight, scaled up to stand for all rows, with its slopes.
    fn rows(&self, problem: &Problem<'_>) -> impl Iterator<Item = (f64, &[AtomicU32])> {
        let rows = self.slopes.chunks_exact(self.outputs);
        let stands_for = problem.data.n_rows() as f64 / rows.len() as f64;
        rows.enumerate().map(move |(at, slopes)| (stands_for * problem.row_share(self.row(at)), slopes))
    }

    /// Returns for each of some `outputs` the rows' weights times `p(1 − p)`. Neighbours share their cache lines, so
    /// their slopes are copied together.
    pub fn own_weights(&self, problem: &Problem<'_>, outputs: Range<usize>) -> impl Iterator<Item = Vec<f64>> {
        let (width, rows) = (outputs.len(), self.slopes.len() / self.outputs);
        let own = |at: usize| &self.slopes[at * self.outputs..][outputs.clone()];
        let mut copy = Vec::with_capacity(rows * width);
        for at in 0..rows {
            prefetch(own((at + AHEAD).min(rows - 1)));
            copy.extend(own(at).iter().map(load));
        }
        (0..width).map(move |output| {
            let rows = self.rows(problem).zip(copy.chunks_exact(width));
            rows.map(|((share, _), slopes)| weight(share, variance(slopes[output]))).collect()
        })
    }

    /// Returns the mean of those weights over the directions that keep the sum of a softmax's outputs.
    pub fn mean_weights(&self, problem: &Problem<'_>) -> Vec<f64> {
        let mean =
            |slopes: &[AtomicU32]| slopes.iter().map(load).map(variance).sum::<f64>() / (self.outputs - 1) as f64;
        self.rows(problem).map(|(share, slopes)| weight(share, mean(slopes))).collect()
    }

    /// Returns the rows' weights times the product of two classes' probabilities in a softmax.
    pub fn pair_weights(&self, problem: &Problem<'_>, classes: [usize; 2]) -> Vec<f64> {
        let of_row = |(at, (share, slopes)): (usize, (f64, &[AtomicU32]))| {
            let label = problem.classes.labels[self.row(at)] as usize;
            let [a, b] = classes.map(|class| f64::from(load(&slopes[class])) + f64::from(label == class));
            weight(share, a * b)
        };
        self.rows(problem).enumerate().map(of_row).collect()
    }

    /// Returns the squared lengths of the watched rows, which the first call measures.
    pub fn lengths(&self, problem: &Problem<'_>) -> &[f32] {
        if let Some(lengths) = self.lengths.get() {
            return lengths;
        }
        // Measuring uses the thread pool, which must not happen while the cell is locked.
        let lengths = sample::squared_lengths(problem.columns, &self.features(problem.data.features()));
        self.lengths.get_or_init(|| lengths)
    }

    /// Returns moments in the design's frame, from about `draws` rows or from all that are watched, each of which has one
    /// of the `weights`. Without a precision there is no Gram matrix.
    pub fn moments(
        &self,
        problem: &Problem<'_>,
        weights: &[f64],
        draws: Option<(usize, Seed)>,
        gram: Option<Precision>,
    ) -> Moments {
        let all = problem.data.features();
        let Some((draws, seed)) = draws else { return self.measure(problem, &self.features(all), weights, gram) };
        let (mut rows, drawn) = sample::draw(weights, self.lengths(problem), draws, seed);
        rows.iter_mut().for_each(|at| *at = self.row(*at as usize) as u32);
        self.measure(problem, &all.select(&rows), &drawn, gram)
    }

    fn measure(&self, problem: &Problem<'_>, x: &Features<'_>, weights: &[f64], gram: Option<Precision>) -> Moments {
        let design = &problem.columns.design;
        let mut found = moments(x, &design.frame, Some(weights), None, gram);
        // A column that varies only in rows that are not watched would seem flat, and get a huge step.
        for j in (0..x.n_columns()).filter(|_| self.watched.is_some()) {
            let variance = (design.spreads[j] * design.frame.scale[j]).powi(2);
            if found.squares[j] - found.means[j].powi(2) < 1e-4 * variance {
                found.squares[j] += variance;
                if gram.is_some() {
                    found.gram[j * (x.n_columns() + 1)] += variance;
                }
            }
        }
        found
    }
}

#[inline(always)]
fn load(bits: &AtomicU32) -> f32 {
    f32::from_bits(bits.load(Relaxed))
}

/// Returns `p(1 − p)`. A slope's size is `p` or `1 − p`, and the addend makes up for one that was rounded to 1.
#[inline(always)]
fn variance(slope: f32) -> f64 {
    let size = f64::from(slope.abs());
    size * (1.0 + f64::from(f32::EPSILON) / 4.0 - size)
}

/// `max` drops the NaN of a row whose scores overflowed.
#[inline(always)]
fn weight(share: f64, bend: f64) -> f64 {
    (share * bend).max(0.0)
}
