//! The mean loss and its gradient, from one pass over the rows.
//!
//! Parameters are each output's coefficients, then each output's level: its score where the shifted columns are 0.
//!
//! Invariant: without an intercept the levels are 0, and so is their gradient.

use std::ops::Range;
use std::sync::Mutex;

use mlt_core::loss::{self, CrossEntropy, Surrogate};
use mlt_core::simd::{axpy, dot};
use mlt_core::{Dataset, Result, Targets, check};
use mlt_linalg::{Target, even_blocks};

use super::penalty::Penalty;
use super::quadratic::Gram;
use crate::linear::design::{Design, OUT_OF_RANGE};
use crate::linear::logistic::{Classes, Columns, Sum};
use crate::linear::{Settings, Solution};

/// The cost of one score's loss and slope, in multiply-adds of a product. Empirical.
const LINK_WORK: usize = 32;
/// The most rows that a sweep hands over at once.
const TILE: usize = 256;

/// The data, and the shape of the penalty.
#[derive(Debug)]
pub(super) struct Problem<'a> {
    pub columns: Columns<'a>,
    /// `None` for numbers.
    pub classes: Option<Classes<'a>>,
    pub outputs: usize,
    /// The number of classes that were left out for having no weight.
    pub absent: usize,
    pub l1_ratio: f64,
    /// The sum of the weights, to within a few roundings.
    pub total_weight: f64,
    /// Empty for classes.
    numbers: &'a [f64],
}

/// Names one coefficient.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub column: usize,
    pub output: usize,
}

/// Parameters, with what a pass found there.
#[derive(Debug)]
pub(super) struct Point {
    pub parameters: Vec<f64>,
    /// The gradient of the mean loss.
    pub gradient: Vec<f64>,
    pub loss: f64,
    /// For classes, the derivatives of each row's loss, one row after another.
    pub slopes: Vec<f32>,
    /// For classes, the root mean square of the length of a row's scores.
    pub score_size: f64,
    /// For a softmax with absent classes, the least of the rows' largest scores, if that is below 0.
    pub least_top_score: f64,
    /// The most terms that were added plainly for an entry of the gradient.
    pub terms: usize,
}

/// What measuring the columns yields besides: the best constant model, and perhaps the Hessian.
#[derive(Debug)]
pub(super) struct Start {
    pub point: Point,
    pub gram: Option<Gram>,
}

/// Weighted sums over some rows.
struct Totals {
    gradient: Vec<f64>,
    slopes: Vec<Sum>,
    loss: Sum,
    score_squares: f64,
    least_top_score: f64,
}

impl<'a> Problem<'a> {
    /// Checks the settings and the data.
    pub fn new(data: &'a Dataset<'a>, settings: &Settings, l1_ratio: f64) -> Result<(Self, Start)> {
        check::that(l1_ratio > 0.0 && l1_ratio <= 1.0, "l1_ratio", l1_ratio, "above 0 and at most 1")?;
        let numbers = if let Targets::Numbers(numbers) = data.targets() { numbers } else { &[] };
        let total_weight = data.weights().map_or(data.n_rows() as f64, |weights| {
            let mut total = Sum::default();
            total.add_every(1, weights);
            total.value()
        });
        let mean = if settings.intercept { weighted_mean(numbers, data.weights(), total_weight) } else { 0.0 };
        let target = (!numbers.is_empty()).then_some(Target { values: numbers, shift: mean, scale: 1.0 });
        let precision = target.and_then(|_| Gram::first_precision(data.features(), true));
        let (design, moments) = Design::measure(data, settings, target, precision)?;
        let classes = target.is_none().then(|| Classes::of(data, settings.intercept)).transpose()?;
        let outputs = classes.as_ref().map_or(1, |classes| loss::n_outputs(classes.targets()));
        let columns = Columns::of(design, &moments);
        let absent = match (data.targets(), &classes) {
            (Targets::Classes { count, .. }, Some(classes)) => count - classes.weights.len(),
            _ => 0,
        };
        let problem = Self { columns, classes, outputs, absent, l1_ratio, total_weight, numbers };

        let mut parameters = vec![0.0; outputs * problem.width()];
        parameters.extend((0..outputs).map(|output| problem.log_odds(output).unwrap_or(mean)));
        let mut point = problem.pass(parameters, target.is_none())?;
        if target.is_some() {
            let products = moments.cross.iter().zip(&problem.columns.design.frame.scale);
            point.gradient.iter_mut().zip(products).for_each(|(slope, (cross, scale))| *slope = -cross / scale);
            point.terms = 2 * problem.rows();
        }
        if !point.is_finite() {
            return Err(OUT_OF_RANGE);
        }
        let gram = precision.map(|precision| Gram::new(&problem, moments, precision));
        Ok((problem, Start { point, gram }))
    }

    /// Returns the best constant score of an output, for classes with an intercept.
    fn log_odds(&self, output: usize) -> Option<f64> {
        let weights = &self.classes.as_ref().filter(|_| self.columns.design.intercept)?.weights;
        let mean = weights.iter().map(|weight| weight.ln()).sum::<f64>() / weights.len() as f64;
        Some(if self.outputs == 1 { weights[1].ln() - weights[0].ln() } else { weights[output].ln() - mean })
    }

    pub fn rows(&self) -> usize {
        self.columns.design.x.n_rows()
    }

    pub fn width(&self) -> usize {
        self.columns.count()
    }

    /// Returns a row's share of the weight.
    #[inline]
    pub fn share(&self, row: usize) -> f64 {
        self.columns.design.weight(row) / self.total_weight
    }

    /// Returns the places of all coefficients, in the order of the parameters.
    pub fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let width = self.width();
        (0..self.outputs).flat_map(move |output| (0..width).map(move |column| Place { column, output }))
    }

    /// Returns where a coefficient stands among the parameters.
    pub fn index(&self, place: Place) -> usize {
        place.output * self.width() + place.column
    }

    /// Returns where an output's level stands among the parameters.
    pub fn level(&self, output: usize) -> usize {
        self.outputs * self.width() + output
    }

    /// Returns the number of coefficients that are not 0.
    pub fn support(&self, point: &Point) -> usize {
        point.parameters[..self.level(0)].iter().filter(|&&w| w != 0.0).count()
    }

    /// Returns the slope in a coefficient, when the level moves along to keep the mean score.
    pub fn centred_slope(&self, point: &Point, place: Place) -> f64 {
        let offset = self.columns.design.offsets[place.column];
        point.gradient[self.index(place)] - offset * point.gradient[self.level(place.output)]
    }

    /// Returns the penalty on each `sⱼwⱼ`.
    pub fn penalty(&self, lambda: f64) -> Penalty {
        let ridge = lambda * (1.0 - self.l1_ratio);
        let ridge = self.classes.as_ref().map_or(ridge, |classes| classes.strength(ridge));
        Penalty { threshold: lambda * self.l1_ratio, ridge }
    }

    /// Returns the mean loss and the penalty.
    pub fn objective(&self, point: &Point, penalty: Penalty) -> f64 {
        let mut total = Sum::default();
        for (place, &w) in self.places().zip(&point.parameters).filter(|&(_, &w)| w != 0.0) {
            total.add(penalty.change(0.0, w * self.columns.design.scales[place.column]));
        }
        point.loss + total.value()
    }

    /// Adds to all of a softmax's coefficients of each column what makes their penalty least. No probability changes.
    pub fn centre(&self, parameters: &mut [f64], penalty: Penalty) {
        let (coefficients, mut values) = (&mut parameters[..self.level(0)], Vec::with_capacity(self.outputs));
        for (column, &scale) in self.columns.design.scales.iter().enumerate() {
            values.clear();
            values.extend(coefficients[column..].iter().step_by(self.width()));
            let centre = penalty.scaled(scale).centre(&mut values);
            coefficients[column..].iter_mut().step_by(self.width()).for_each(|w| *w -= centre);
        }
    }

    /// Returns the caller's model.
    pub fn solution(&self, point: &Point) -> Result<Solution> {
        let mut solution = if let Some(classes) = &self.classes {
            let mut solution = classes.solution(&self.columns, &point.parameters);
            classes.centre(&mut solution.intercepts);
            solution
        } else {
            let (shift, (w, level)) = (&self.columns.design.frame.shift, point.parameters.split_at(self.width()));
            Solution { coefficients: w.into(), intercepts: vec![level[0] - dot(shift, &w[..shift.len()])], rank: None }
        };
        // Adding 0 turns −0 into 0.
        solution.coefficients.iter_mut().for_each(|w| *w += 0.0);
        if solution.intercepts.iter().all(|b| b.is_finite()) { Ok(solution) } else { Err(OUT_OF_RANGE) }
    }

    /// Makes one pass over the rows.
    pub fn evaluate(&self, parameters: Vec<f64>) -> Result<Point> {
        self.pass(parameters, true)
    }

    /// Unless it `reads` the features, it takes the coefficients as 0 and leaves out their gradient.
    fn pass(&self, parameters: Vec<f64>, reads: bool) -> Result<Point> {
        let (design, outputs) = (&self.columns.design, self.outputs);
        let entries = if reads { design.x.entries_per_row().max(1) } else { 1 };
        // A block's gradient costs at most a thirty-second of its rows, and all of them together fit in memory.
        let least = (32 * self.width() / entries).max(if outputs > 1 { 256 } else { 128 });
        let blocks = even_blocks(self.rows(), outputs * (entries + LINK_WORK), least);
        let mut slopes = vec![0.0; if self.classes.is_some() { self.rows() * outputs } else { 0 }];
        // Each block takes its own part of the slopes, so no lock is ever contended.
        let parts: Vec<_> = slopes.chunks_mut(blocks.size() * outputs).map(Mutex::new).collect();
        let run = |rows: Range<usize>| {
            let mut kept = parts.get(rows.start / blocks.size()).and_then(|part| part.lock().ok());
            self.block(&parameters, rows, reads, kept.as_mut().map_or(&mut [], |kept| &mut kept[..]))
        };
        let totals = blocks.reduce(run, |total, part| match (total, part) {
            (Ok(total), Ok(part)) => total.merge(&part),
            (total, Err(error)) => *total = Err(error),
            (Err(_), Ok(_)) => {}
        })?;
        drop(parts);
        let Totals { mut gradient, least_top_score, .. } = totals;
        gradient.extend(totals.slopes.iter().map(|sum| if design.intercept { sum.value() } else { 0.0 }));
        let (loss, score_size) = (totals.loss.value(), totals.score_squares.sqrt());
        Ok(Point { parameters, gradient, loss, slopes, score_size, least_top_score, terms: blocks.size() })
    }

    fn block(&self, parameters: &[f64], rows: Range<usize>, reads: bool, kept: &mut [f32]) -> Result<Totals> {
        let (outputs, first, (w, levels)) = (self.outputs, rows.start, parameters.split_at(self.level(0)));
        let (mut gradient, slopes) = (Vec::with_capacity(parameters.len()), vec![Sum::default(); outputs]);
        gradient.resize(w.len(), 0.0);
        let mut totals =
            Totals { gradient: Vec::new(), slopes, loss: Sum::default(), score_squares: 0.0, least_top_score: 0.0 };
        let (mut values, mut slopes, mut outcome) = ([0.0; TILE], vec![0.0; TILE * outputs], Ok(()));
        let mut link = |tile: Range<usize>, scores: &mut [f64]| {
            let (values, slopes) = (&mut values[..tile.len()], &mut slopes[..scores.len()]);
            if let Some(classes) = &self.classes {
                for (row, scores) in tile.clone().zip(scores.chunks_exact_mut(outputs)) {
                    let share = self.share(row);
                    for (score, level) in scores.iter_mut().zip(levels) {
                        *score = if share > 0.0 { *score + level } else { 0.0 };
                    }
                    totals.score_squares +=
                        share * if let [score] = *scores { score * score } else { dot(scores, scores) };
                    if outputs > 1 && self.absent > 0 {
                        totals.least_top_score =
                            totals.least_top_score.min(scores.iter().fold(f64::MIN, |a, &b| a.max(b)));
                    }
                }
                let targets = classes.targets().slice(tile.clone());
                outcome = outcome.clone().and(CrossEntropy.values_and_slopes(targets, scores, values, slopes));
                kept[(tile.start - first) * outputs..].iter_mut().zip(&*slopes).for_each(|(kept, &s)| *kept = s as f32);
            } else {
                for (at, y) in self.numbers[tile.clone()].iter().enumerate() {
                    // In this order, a large common part of the targets costs no digits.
                    slopes[at] = scores[at] + (levels[0] - y);
                    values[at] = slopes[at] * slopes[at] / 2.0;
                }
            }
            for (at, row) in tile.enumerate() {
                let share = self.share(row);
                let weighted = |value: f64| if share > 0.0 { share * value } else { 0.0 };
                values[at] = weighted(values[at]);
                let own = scores[at * outputs..][..outputs].iter_mut().zip(&slopes[at * outputs..]);
                own.for_each(|(score, &slope)| *score = weighted(slope));
            }
            totals.loss.add_every(1, values);
            Sum::add_columns(&mut totals.slopes, scores);
        };
        if reads {
            self.columns.design.shifted().sweep(rows, outputs, Some(w), Some(&mut gradient), &mut link);
        } else {
            for tile in rows.clone().step_by(TILE).map(|start| start..rows.end.min(start + TILE)) {
                link(tile.clone(), &mut [0.0; TILE][..tile.len()]);
            }
        }
        outcome.map(|()| Totals { gradient, ..totals })
    }
}

impl Point {
    pub fn is_finite(&self) -> bool {
        self.loss.is_finite() && self.gradient.iter().all(|slope| slope.is_finite())
    }
}

impl Totals {
    fn merge(&mut self, other: &Self) {
        axpy(1.0, &other.gradient, &mut self.gradient);
        self.slopes.iter_mut().zip(&other.slopes).for_each(|(own, &other)| own.merge(other));
        self.loss.merge(other.loss);
        self.score_squares += other.score_squares;
        self.least_top_score = self.least_top_score.min(other.least_top_score);
    }
}

/// Returns the mean, exactly if all numbers of positive weight are equal; 0 if there are none.
fn weighted_mean(numbers: &[f64], weights: Option<&[f64]>, total: f64) -> f64 {
    let share = |row: usize| weights.map_or(1.0, |weights| weights[row]) / total;
    let counted = (0..numbers.len()).filter(|&row| share(row) > 0.0);
    let correct = |guess: f64| guess + counted.clone().map(|row| share(row) * (numbers[row] - guess)).sum::<f64>();
    counted.clone().next().map_or(0.0, |row| correct(correct(numbers[row])))
}
