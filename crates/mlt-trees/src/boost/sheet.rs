//! Rows with their current scores: their loss, and its derivatives as packed integers.
//!
//! Invariant: targets that are numbers, and their scores, are in [`Units`]. Scores are stored one output after another.

use std::borrow::Cow;
use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::simd::{lane, vectorized};
use mlt_core::{Dataset, Targets};

use crate::grow::{Newton, Units, power_of_two};

/// What the rounded derivatives may sum to, which leaves half of their range for the roundings.
const BUDGET: f64 = (1 << 30) as f64;
/// Rows that are worked on together, in vector loops over the first-level cache.
const TILE: usize = 256;
/// The cost of an exponential with what surrounds it, in multiply-adds.
const EXP_WORK: usize = 16;
/// The share that a class without rows starts from.
const LEAST_SHARE: f64 = 1e-9;

/// The targets, which choose the loss.
#[derive(Debug, Clone, Copy)]
pub(super) enum Goal<'a> {
    Squared(&'a [f64], Units),
    Logistic(&'a [u32]),
    Softmax(&'a [u32], usize),
}

impl<'a> Goal<'a> {
    pub(super) fn of(data: &'a Dataset<'_>) -> Self {
        match data.targets() {
            Targets::Numbers(values) => Self::Squared(values, Units::new(values, data.weights())),
            Targets::Classes { labels, count: ..=2 } => Self::Logistic(labels),
            Targets::Classes { labels, count } => Self::Softmax(labels, count),
        }
    }

    /// Returns the same loss for other rows, if their targets suit it.
    pub(super) fn on<'b>(self, targets: Targets<'b>) -> Option<Goal<'b>> {
        match (self, targets) {
            (Self::Squared(_, units), Targets::Numbers(values)) => Some(Goal::Squared(values, units)),
            (Self::Logistic(_), Targets::Classes { labels, count: ..=2 }) => Some(Goal::Logistic(labels)),
            (Self::Softmax(_, own), Targets::Classes { labels, count }) if count <= own => {
                Some(Goal::Softmax(labels, own))
            }
            _ => None,
        }
    }

    /// Returns the constant scores of least loss.
    pub(super) fn base(self, counts: Option<&[f64]>) -> Vec<f64> {
        let count = |row: usize| counts.map_or(1.0, |counts| counts[row]);
        let ln_shares = |labels: &[u32], classes: usize| {
            let mut sums = vec![0.0; classes];
            labels.iter().enumerate().for_each(|(row, &label)| sums[label as usize] += count(row));
            let total: f64 = sums.iter().sum();
            sums.iter().map(|sum| lane::ln((sum / total).max(LEAST_SHARE))).collect::<Vec<_>>()
        };
        match self {
            Self::Squared(values, units) => {
                let rows = || (0..values.len()).filter(|&row| count(row) > 0.0);
                let sum: f64 = rows().map(|row| count(row) * units.inward(values[row])).sum();
                vec![sum / rows().map(count).sum::<f64>()]
            }
            Self::Logistic(labels) => ln_shares(labels, 2).windows(2).map(|pair| pair[1] - pair[0]).collect(),
            Self::Softmax(labels, classes) => ln_shares(labels, classes),
        }
    }
}

/// Some rows' targets and weights, with what all outputs share.
#[derive(Debug)]
pub(super) struct Sheet<'a> {
    pub(super) goal: Goal<'a>,
    /// The number of rows that each row counts for.
    pub(super) counts: Option<Cow<'a, [f64]>>,
    /// The sum of the counts.
    pub(super) total: f64,
    pub(super) rows: usize,
    /// For softmax: each row's `ln Σ exp(score)`, as of the last [`normalise`](Self::normalise).
    norms: Vec<f64>,
}

impl<'a> Sheet<'a> {
    /// Counts weights as rows, but scales them so that their positive mean is from 1 to a million.
    pub(super) fn new(goal: Goal<'a>, data: &'a Dataset<'_>) -> Self {
        let rows = data.n_rows();
        let counts = data.weights().map(|weights| {
            let positive = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
            let top = weights.iter().copied().fold(0.0, f64::max);
            let mean = weights.iter().map(|weight| weight / top).sum::<f64>() / positive * top;
            match mean.clamp(1.0, 1e6) {
                wanted if wanted == mean || positive == 0.0 => Cow::Borrowed(weights),
                wanted => weights.iter().map(|weight| weight / mean * wanted).collect(),
            }
        });
        let total = counts.as_ref().map_or(rows as f64, |counts| counts.iter().sum());
        let norms = vec![0.0; if matches!(goal, Goal::Softmax(..)) { rows } else { 0 }];
        Self { goal, counts, total, rows, norms }
    }

    /// Returns scores that start from `base`.
    pub(super) fn start(&mut self, base: &[f64]) -> Vec<f64> {
        let mut scores = Vec::with_capacity(base.len() * self.rows);
        base.iter().for_each(|&base| scores.resize(scores.len() + self.rows, base));
        self.normalise(&scores);
        scores
    }

    /// Takes note of changed scores.
    pub(super) fn normalise(&mut self, scores: &[f64]) {
        let (Goal::Softmax(_, classes), rows) = (self.goal, self.rows) else { return };
        Blocks::new(rows, EXP_WORK * classes).for_each_mut(&mut self.norms, 1, |block, norms| {
            for (tile, norms) in tiles(block).zip(norms.chunks_mut(TILE)) {
                let outputs = || scores.chunks_exact(rows).map(|own| &own[tile.clone()]);
                let mut sums = [0.0; TILE];
                vectorized(
                    #[inline(always)]
                    || {
                        norms.fill(f64::MIN);
                        for own in outputs() {
                            norms.iter_mut().zip(own).for_each(|(top, &score)| *top = top.max(score));
                        }
                        for own in outputs() {
                            for ((sum, top), score) in sums.iter_mut().zip(&*norms).zip(own) {
                                *sum += lane::exp(score - top);
                            }
                        }
                        for (top, sum) in norms.iter_mut().zip(sums) {
                            *top += lane::ln(sum);
                        }
                    },
                );
            }
        });
    }

    /// Returns the sum of the rows' losses, each times its count.
    pub(super) fn loss(&self, scores: &[f64]) -> f64 {
        let of_tile = |tile: Range<usize>| {
            let (mut losses, own) = ([0.0; TILE], &scores[tile.clone()]);
            vectorized(
                #[inline(always)]
                || match self.goal {
                    Goal::Squared(values, units) => {
                        for ((loss, score), &value) in losses.iter_mut().zip(own).zip(&values[tile.clone()]) {
                            *loss = 0.5 * (score - units.inward(value)).powi(2).min(1e200);
                        }
                    }
                    Goal::Logistic(labels) => {
                        for ((loss, &score), &label) in losses.iter_mut().zip(own).zip(&labels[tile.clone()]) {
                            let against = if label == 0 { score } else { -score };
                            *loss = against.max(0.0) + lane::ln_1p(lane::exp(-score.abs()));
                        }
                    }
                    Goal::Softmax(labels, _) => {
                        for (loss, row) in losses.iter_mut().zip(tile.clone()) {
                            *loss = self.norms[row] - scores[labels[row] as usize * self.rows + row];
                        }
                    }
                },
            );
            self.weighted_sum(tile, &losses)
        };
        Blocks::new(self.rows, EXP_WORK).reduce(|block| tiles(block).map(of_tile).sum(), |sum, more| *sum += more)
    }

    /// Sums a tile's `values`, which are 0 beyond its end.
    #[inline(always)]
    fn weighted_sum(&self, tile: Range<usize>, values: &[f64; TILE]) -> f64 {
        if let Some(counts) = &self.counts {
            return mlt_core::simd::dot(&values[..tile.len()], &counts[tile]);
        }
        let mut sums = [0.0; 16];
        for values in values.as_chunks::<16>().0 {
            (0..16).for_each(|lane| sums[lane] += values[lane]);
        }
        sums.iter().sum()
    }

    /// Writes the derivatives for one `output`, whose `scores` are given, as [`Newton::terms`]. Returns their scales,
    /// and the mean size of a rounded gradient.
    pub(super) fn derive(&self, output: usize, scores: &[f64], terms: &mut [i64]) -> ((f64, f64), f64) {
        let blocks = Blocks::new(self.rows, EXP_WORK);
        // The scales depend on all rows, so each pair waits in its term's place, in single precision.
        let parts = blocks.map_mut(terms, 1, |block, terms| {
            vectorized(
                #[inline(always)]
                || {
                    let mut sums = [0.0; 2];
                    for (tile, terms) in tiles(block).zip(terms.chunks_mut(TILE)) {
                        let (mut first, mut second) = ([0.0; TILE], [0.0; TILE]);
                        self.derivatives(output, tile.clone(), scores, &mut first, &mut second);
                        for ((term, g), h) in terms.iter_mut().zip(&mut first).zip(&second) {
                            *term = i64::from((*g as f32).to_bits()) << 32 | i64::from((*h as f32).to_bits());
                            *g = g.abs();
                        }
                        sums[0] += self.weighted_sum(tile.clone(), &first);
                        sums[1] += self.weighted_sum(tile, &second);
                    }
                    sums
                },
            )
        });
        let sums = [0, 1].map(|at| parts.iter().map(|part| part[at]).sum::<f64>());
        let scales = sums.map(|sum| power_of_two(BUDGET / sum.max(1e-30)));
        Blocks::new(self.rows, 4).for_each_mut(terms, 1, |block, terms| self.round(block, scales, terms));
        (scales.into(), scales[0] * sums[0] / self.total)
    }

    /// Writes a tile's first and second derivatives. The latter are LightGBM's, with `K / (K − 1)` for `K` classes.
    #[inline(always)]
    fn derivatives(&self, output: usize, tile: Range<usize>, scores: &[f64], first: &mut [f64], second: &mut [f64]) {
        let out = first.iter_mut().zip(second).zip(&scores[tile.clone()]);
        match self.goal {
            Goal::Squared(values, units) => {
                for (((g, h), score), &value) in out.zip(&values[tile]) {
                    (*g, *h) = ((score - units.inward(value)).clamp(-1e30, 1e30), 1.0);
                }
            }
            Goal::Logistic(labels) => {
                for (((g, h), &score), &label) in out.zip(&labels[tile]) {
                    let sign = if label == 0 { 1.0 } else { -1.0 };
                    let wrong = 1.0 / (1.0 + lane::exp(-sign * score));
                    (*g, *h) = (sign * wrong, wrong * (1.0 - wrong));
                }
            }
            Goal::Softmax(labels, classes) => {
                let factor = classes as f64 / (classes - 1) as f64;
                for ((((g, h), score), &label), norm) in out.zip(&labels[tile.clone()]).zip(&self.norms[tile]) {
                    let p = lane::exp(score - norm).min(1.0);
                    (*g, *h) = (p - f64::from(label == output as u32), factor * p * (1.0 - p));
                }
            }
        }
    }

    /// Turns waiting pairs into packed integers.
    fn round(&self, block: Range<usize>, scales: [f64; 2], terms: &mut [i64]) {
        /// Adding this leaves a small number's nearest integer in the low bits.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let scaled = |term: i64| {
            let half = |bits: i64, scale: f64| f64::from(f32::from_bits(bits as u32)) * scale;
            (half(term >> 32, scales[0]), half(term, scales[1]))
        };
        let integer = |value: f64| (value + ROUNDER).to_bits() as i32;
        // Rounding before weighting makes a weight of 2 exactly two rows, while the units are fine enough for that.
        let early = if self.total < BUDGET / 1024.0 { ROUNDER } else { 0.0 };
        vectorized(
            #[inline(always)]
            || match &self.counts {
                None => {
                    for term in terms {
                        let (g, h) = scaled(*term);
                        *term = Newton::pack(integer(g), integer(h).max(1));
                    }
                }
                Some(counts) => {
                    for (term, count) in terms.iter_mut().zip(&counts[block]) {
                        let (g, h) = scaled(*term);
                        let (g, h) = (g + early - early, (h + early - early).max(f64::from(early > 0.0)));
                        *term = Newton::pack(integer(g * count), integer(h * count).max(1));
                    }
                }
            },
        );
    }
}

fn tiles(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(TILE).map(move |first| first..rows.end.min(first + TILE))
}
