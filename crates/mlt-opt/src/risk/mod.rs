//! The penalised risk of a linear model under any loss, as an objective for the general methods.
//!
//! Invariant: a row of weight 0 counts for nothing, whatever its loss.

#[cfg(test)]
mod tests;

use std::ops::Range;

use mlt_core::loss::{self, Surrogate};
use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, dot};
use mlt_core::{Dataset, Error, FiniteSum, Objective, Result, check};
use mlt_linalg::Shifted;

use crate::linear::Solution;

/// The cost of one score's loss and slope, in multiply-adds. A guess, since the loss is the caller's.
const LOSS_WORK: usize = 16;

/// `mean loss(x·w + b) + (λ/2)‖w‖²` for any [`Surrogate`], with a weighted mean and a free intercept `b`.
///
/// It is an [`Objective`] for [`descent`](crate::descent), and a [`FiniteSum`] of one term a row for
/// [`stochastic`](crate::stochastic). The variables are each output's coefficients, then each output's intercept.
/// Columns are taken as they are, so scale them alike. Where the loss refuses the scores, the value is NaN.
///
/// ```
/// use mlt_opt::descent::{Problem, QuasiNewton};
/// use mlt_opt::{Context, Dataset, Features, LinearRisk, driver::Driver, loss::Square};
///
/// let data = Dataset::numbers(Features::dense(&[0.0, 1.0, 2.0], 3, 1)?, &[1.0, 3.0, 5.0])?;
/// let risk = LinearRisk::new(&Square, &data, 0.0)?;
/// let mut method = QuasiNewton::new(Problem::new(risk.clone(), risk.origin()))?;
/// Driver::new().tolerance(1e-9).run(&mut method, &Context::default())?;
/// let line = risk.solution(method.point())?;
/// assert!((line.coefficients[0] - 2.0).abs() < 1e-8 && (line.intercepts[0] - 1.0).abs() < 1e-8);
/// # Ok::<(), mlt_opt::Error>(())
/// ```
#[derive(Clone)]
pub struct LinearRisk<'a> {
    loss: &'a dyn Surrogate,
    data: &'a Dataset<'a>,
    lambda: f64,
    intercept: bool,
    outputs: usize,
    total_weight: f64,
    no_shift: Vec<f64>,
}

impl<'a> LinearRisk<'a> {
    /// Returns the objective with the penalty's strength `lambda`.
    ///
    /// # Errors
    /// If `lambda` is negative or not finite, there is no row of positive weight, a feature is not finite, or the loss
    /// refuses the targets.
    pub fn new(loss: &'a dyn Surrogate, data: &'a Dataset<'a>, lambda: f64) -> Result<Self> {
        check::non_negative("lambda", lambda)?;
        check::enough("fitting", "row", 1, data.n_rows())?;
        data.features().check_finite()?;
        let total_weight = data.weights().map_or(data.n_rows() as f64, |weights| weights.iter().sum());
        if total_weight == 0.0 {
            return Err(Error::NoWeight);
        }
        check::that(total_weight.is_normal(), "total weight", total_weight, "from 1e-307 to 1e308")?;
        let (outputs, no_shift) = (loss::n_outputs(data.targets()), vec![0.0; data.features().n_dense_columns()]);
        let risk = Self { loss, data, lambda, intercept: true, outputs, total_weight, no_shift };
        let origin = risk.origin();
        risk.evaluate(data, total_weight.recip(), &origin, &mut origin.clone())?;
        Ok(risk)
    }

    /// Sets whether there is an intercept, as there is by default. Without one the objective is λ-strongly convex, so
    /// a [`Problem`](crate::descent::Problem::strongly_convex) can stop on a proved gap.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Returns the variables of the model that scores every row 0.
    pub fn origin(&self) -> Vec<f64> {
        vec![0.0; self.dim()]
    }

    /// Returns the model that the variables at `point` stand for.
    ///
    /// # Errors
    /// If `point` has another length.
    pub fn solution(&self, point: &[f64]) -> Result<Solution> {
        check::length("variables", self.dim(), point.len())?;
        let (coefficients, intercepts) = point.split_at(self.n_coefficients());
        let intercepts = if self.intercept { intercepts.to_vec() } else { vec![0.0; self.outputs] };
        Ok(Solution { coefficients: coefficients.to_vec(), intercepts, rank: None })
    }

    fn n_coefficients(&self) -> usize {
        self.outputs * self.data.features().n_columns()
    }

    /// Returns the penalty plus `unit` times the weighted sum of the losses of `data`, and writes its gradient.
    fn evaluate(&self, data: &Dataset<'_>, unit: f64, point: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let work = self.outputs * (data.features().entries_per_row() + LOSS_WORK);
        // Each block must outweigh the gradient that it hands back.
        let blocks = Blocks::new(data.n_rows(), work).at_least(16 * point.len() / work);
        let merge = |total: &mut Result<(f64, Vec<f64>)>, part: Result<(f64, Vec<f64>)>| match (&mut *total, part) {
            (Ok(total), Ok(part)) => {
                total.0 += part.0;
                axpy(1.0, &part.1, &mut total.1);
            }
            (Ok(_), refusal) => *total = refusal,
            (Err(_), _) => {}
        };
        let (loss, slopes) = blocks.reduce(|rows| self.total(data, rows, unit, point), merge)?;
        gradient.copy_from_slice(&slopes);
        let w = &point[..self.n_coefficients()];
        axpy(self.lambda, w, &mut gradient[..w.len()]);
        Ok(loss + self.lambda / 2.0 * dot(w, w))
    }

    /// Returns the part of the loss and of its gradient that comes from `rows`.
    fn total(&self, data: &Dataset<'_>, rows: Range<usize>, unit: f64, point: &[f64]) -> Result<(f64, Vec<f64>)> {
        let (outputs, (w, intercepts)) = (self.outputs, point.split_at(self.n_coefficients()));
        let (mut total, mut gradient, mut status) = (0.0, vec![0.0; point.len()], Ok(()));
        let (of_w, of_intercepts) = gradient.split_at_mut(w.len());
        let (mut values, mut slopes) = (Vec::new(), Vec::new());
        let mut link = |tile: Range<usize>, scores: &mut [f64]| {
            scores.iter_mut().zip(intercepts.iter().cycle()).for_each(|(score, b)| *score += b);
            values.resize(tile.len(), 0.0);
            slopes.resize(scores.len(), 0.0);
            if status.is_ok() {
                status =
                    self.loss.values_and_slopes(data.targets().slice(tile.clone()), scores, &mut values, &mut slopes);
            }
            let pairs = scores.chunks_exact_mut(outputs).zip(slopes.chunks_exact(outputs));
            for ((row, &value), (factors, slopes)) in tile.zip(&values).zip(pairs) {
                let share = data.weights().map_or(unit, |weights| weights[row] * unit);
                let weighted = |term: f64| if share > 0.0 { share * term } else { 0.0 };
                total += weighted(value);
                factors.iter_mut().zip(slopes).for_each(|(factor, &slope)| *factor = weighted(slope));
                of_intercepts.iter_mut().zip(&*factors).for_each(|(sum, factor)| *sum += factor);
            }
        };
        Shifted::new(data.features(), &self.no_shift).sweep(rows, outputs, Some(w), Some(of_w), &mut link);
        status.map(|()| (total, gradient))
    }
}

impl Objective for LinearRisk<'_> {
    fn dim(&self) -> usize {
        self.n_coefficients() + if self.intercept { self.outputs } else { 0 }
    }

    fn value_gradient(&mut self, w: &[f64], grad: &mut [f64]) -> f64 {
        self.evaluate(self.data, self.total_weight.recip(), w, grad).unwrap_or(f64::NAN)
    }
}

impl FiniteSum for LinearRisk<'_> {
    fn n_terms(&self) -> usize {
        self.data.n_rows()
    }

    fn batch_gradient(&mut self, w: &[f64], terms: &[u32], grad: &mut [f64]) -> f64 {
        let unit = self.n_terms() as f64 / terms.len() as f64 / self.total_weight;
        self.evaluate(&self.data.select(terms), unit, w, grad).unwrap_or(f64::NAN)
    }
}
