//! The objective and its gradient, from one pass over the rows.
//!
//! Parameters are each output's coefficients, then each output's level: its score where the shifted columns are 0.
//!
//! Invariant: without an intercept the levels are 0, and so is their gradient.

use std::ops::Range;

use mlt_core::loss::{self, CrossEntropy, Surrogate};
use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, vectorized};
use mlt_core::{Dataset, Features, Result, Targets};
use mlt_linalg::{Moments, Shifted};

use super::classes::Classes;
use super::curvature::Curvature;
use super::sum::Sum;
use crate::linear::Settings;
use crate::linear::design::Design;

/// The cost of one score's loss and slope, in multiply-adds of a product. Empirical.
const LINK_WORK: usize = 48;

/// The columns of the whole data set, which samples of its rows share.
#[derive(Debug)]
pub(in crate::linear) struct Columns<'a> {
    pub design: Design<'a>,
    /// The root mean square of each shifted column.
    pub sizes: Vec<f64>,
}

impl<'a> Columns<'a> {
    pub fn measure(data: &'a Dataset<'a>, settings: &Settings) -> Result<Self> {
        let (design, moments) = Design::measure(data, settings, None, None)?;
        Ok(Self::of(design, &moments))
    }

    pub fn of(design: Design<'a>, moments: &Moments) -> Self {
        let sizes = moments.squares.iter().zip(&design.frame.scale).map(|(square, scale)| square.sqrt() / scale);
        Self { sizes: sizes.collect(), design }
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }
}

/// Parameters, with what a pass found there.
#[derive(Debug, Clone, Default)]
pub(super) struct Point {
    pub parameters: Vec<f64>,
    pub gradient: Vec<f64>,
    /// The mean loss.
    pub loss: f64,
    /// The mean loss and the penalty.
    pub objective: f64,
    /// The mean score of the rows' own classes. Of two classes, the first scores 0.
    pub own_score: f64,
}

/// Weighted sums over some rows.
struct Totals {
    gradient: Vec<f64>,
    slopes: Vec<Sum>,
    loss: Sum,
    own_score: f64,
}

impl Totals {
    fn merge(&mut self, other: Self) {
        axpy(1.0, &other.gradient, &mut self.gradient);
        self.slopes.iter_mut().zip(other.slopes).for_each(|(sum, other)| sum.merge(other));
        self.loss.merge(other.loss);
        self.own_score += other.own_score;
    }
}

/// Rows to be fitted.
#[derive(Debug)]
pub(super) struct Problem<'a> {
    pub columns: &'a Columns<'a>,
    pub data: &'a Dataset<'a>,
    pub classes: &'a Classes<'a>,
    pub outputs: usize,
    weights: Option<&'a [f64]>,
    /// The reciprocal of the total weight.
    unit: f64,
}

impl<'a> Problem<'a> {
    pub fn new(columns: &'a Columns<'a>, data: &'a Dataset<'a>, classes: &'a Classes<'a>) -> Self {
        let mut total = Sum::default();
        total.add_every(1, &classes.weights);
        let (outputs, weights) = (loss::n_outputs(classes.targets()), data.weights());
        Self { columns, data, classes, outputs, weights, unit: total.value().recip() }
    }

    /// Returns the number of coefficients, which is where the levels start.
    pub fn n_coefficients(&self) -> usize {
        self.outputs * self.columns.count()
    }

    /// Returns one output's coefficients and level, or their part of a gradient.
    pub fn output<'p>(&self, parameters: &'p [f64], output: usize) -> (&'p [f64], f64) {
        let width = self.columns.count();
        (&parameters[output * width..][..width], parameters[self.n_coefficients() + output])
    }

    /// Returns a row's share of the total weight.
    #[inline(always)]
    pub fn row_share(&self, row: usize) -> f64 {
        self.weights.map_or(self.unit, |weights| weights[row] * self.unit)
    }

    /// Returns a class's share of the total weight.
    pub fn class_share(&self, class: usize) -> f64 {
        self.classes.weights[class] * self.unit
    }

    /// Returns the cost of one row in a pass, in multiply-adds.
    pub fn row_work(&self) -> usize {
        self.outputs * (2 * self.data.features().entries_per_row() + LINK_WORK)
    }

    /// Cuts rows into blocks, each of which outweighs the gradient that it must set up and hand back.
    pub fn blocks(&self, rows: usize) -> Blocks {
        // Several outputs are also copied into the layout of a matrix product, and back.
        let weight = if self.outputs > 1 && self.data.features().n_dense_columns() > 0 { 768 } else { 96 };
        Blocks::new(rows, self.row_work() / 4).at_least(weight * self.n_coefficients() / self.row_work())
    }

    /// Returns the best parameters whose coefficients are all 0. Softmax levels sum to 0, and steps keep them so.
    pub fn origin(&self) -> Vec<f64> {
        let mut parameters = vec![0.0; self.n_coefficients() + self.outputs];
        if self.columns.design.intercept {
            let logs: Vec<f64> = self.classes.weights.iter().map(|weight| weight.ln()).collect();
            let base = if self.outputs == 1 { logs[0] } else { logs.iter().sum::<f64>() / logs.len() as f64 };
            parameters.iter_mut().rev().zip(logs.iter().rev()).take(self.outputs).for_each(|(b, log)| *b = log - base);
        }
        parameters
    }

    /// Hands `link` the scores of `rows` of `x`, a tile at a time, as [`Shifted::sweep`] does.
    pub fn sweep(
        &self,
        x: &Features<'_>,
        rows: Range<usize>,
        parameters: &[f64],
        gradient: Option<&mut [f64]>,
        mut link: impl FnMut(Range<usize>, &mut [f64]),
    ) {
        let ((w, levels), outputs) = (parameters.split_at(self.n_coefficients()), self.outputs);
        Shifted::new(x, &self.columns.design.frame.shift).sweep(
            rows,
            outputs,
            Some(w),
            gradient,
            &mut |tile, scores| {
                match levels {
                    [level] => scores.iter_mut().for_each(|score| *score += level),
                    _ => vectorized(
                        #[inline(always)]
                        || {
                            for scores in scores.chunks_exact_mut(outputs) {
                                scores.iter_mut().zip(levels).for_each(|(score, level)| *score += level);
                            }
                        },
                    ),
                }
                link(tile, scores);
            },
        );
    }

    /// Fills in everything that follows from the point's parameters, and shows `curvature` the rows' slopes.
    pub fn evaluate(&self, lambda: f64, point: &mut Point, curvature: &Curvature) {
        let totals = self
            .blocks(self.data.n_rows())
            .reduce(|rows| self.total(rows, &point.parameters, curvature), Totals::merge);
        let intercept = self.columns.design.intercept;
        point.gradient = totals.gradient;
        point.gradient.extend(totals.slopes.iter().map(|sum| if intercept { sum.value() } else { 0.0 }));
        (point.loss, point.own_score) = (totals.loss.value(), totals.own_score);
        let (scales, mut penalty) = (&self.columns.design.scales, Sum::default());
        // Without a penalty a coefficient may be too large to square.
        for start in (0..self.outputs).map(|output| output * scales.len()).filter(|_| lambda > 0.0) {
            for ((slope, w), scale) in point.gradient[start..].iter_mut().zip(&point.parameters[start..]).zip(scales) {
                let pull = lambda * (scale * w);
                *slope += pull * scale;
                penalty.add(pull * (scale * w));
            }
        }
        point.objective = point.loss + penalty.value() / 2.0;
    }

    fn total(&self, rows: Range<usize>, parameters: &[f64], curvature: &Curvature) -> Totals {
        let outputs = self.outputs;
        let mut gradient = Vec::with_capacity(parameters.len());
        gradient.resize(self.n_coefficients(), 0.0);
        let (mut slopes, mut loss, mut own_score) = (vec![Sum::default(); outputs], Sum::default(), 0.0);
        let (mut values, mut first) = (Vec::new(), Vec::new());
        self.sweep(self.data.features(), rows, parameters, Some(&mut gradient), |tile, scores| {
            values.resize(tile.len(), 0.0);
            first.resize(scores.len(), 0.0);
            let labels = &self.classes.labels[tile.clone()];
            let targets = Targets::Classes { labels, count: self.classes.weights.len() };
            CrossEntropy.values_and_slopes(targets, scores, &mut values, &mut first).expect("the shapes match");
            vectorized(
                #[inline(always)]
                || {
                    own_score += match outputs {
                        1 => self.weigh(tile.start, 1, labels, &mut values, &first, scores),
                        _ => self.weigh(tile.start, outputs, labels, &mut values, &first, scores),
                    };
                },
            );
            curvature.note(tile, &first);
            loss.add_every(1, &values);
            Sum::add_columns(&mut slopes, scores);
        });
        Totals { gradient, slopes, loss, own_score }
    }

    /// Weights a tile's losses, overwrites its scores with the weighted slopes, and returns the weighted own scores.
    #[inline(always)]
    fn weigh(
        &self,
        start: usize,
        outputs: usize,
        labels: &[u32],
        values: &mut [f64],
        first: &[f64],
        scores: &mut [f64],
    ) -> f64 {
        let mut own_score = 0.0;
        let rows = scores.chunks_exact_mut(outputs).zip(first.chunks_exact(outputs));
        for (((value, &label), (scores, first)), row) in values.iter_mut().zip(labels).zip(rows).zip(start..) {
            // The scores of a row without weight may have overflowed.
            let share = self.row_share(row);
            let weighted = |term: f64| if share > 0.0 { share * term } else { 0.0 };
            own_score += weighted(if outputs == 1 { f64::from(label) * scores[0] } else { scores[label as usize] });
            *value = weighted(*value);
            scores.iter_mut().zip(first).for_each(|(score, &first)| *score = weighted(first));
        }
        own_score
    }
}
