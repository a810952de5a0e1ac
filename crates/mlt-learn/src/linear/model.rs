//! A fitted linear model.

use mlt_core::{Predictor, Result, Row, check};
use mlt_opt::linear::Solution;
use serde::{Deserialize, Serialize};

/// Scores `x·w + b`, for each of its outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct LinearModel {
    pub(super) lambda: f64,
    pub(super) solution: Solution,
    pub(crate) novikoff: Option<Novikoff>,
}

/// The perceptron's mistakes, beside Novikoff's bound on them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Novikoff {
    /// The mistakes made in training.
    pub mistakes: u64,
    /// The length of the longest row, the intercept's constant included.
    pub radius: f64,
    /// The margin that the model attains, if it separates the training rows.
    pub margin: Option<f64>,
    /// The most mistakes that such a margin allows.
    pub bound: Option<f64>,
}

impl LinearModel {
    /// Checks parameters that come from a file.
    pub(crate) fn new(lambda: f64, solution: Solution, features: usize) -> Result<Self> {
        check::enough("a linear model", "output", 1, solution.intercepts.len())?;
        check::length("coefficients", features.saturating_mul(solution.intercepts.len()), solution.coefficients.len())?;
        check::each("coefficient", &solution.coefficients, "finite", f64::is_finite)?;
        check::each("intercept", &solution.intercepts, "finite", f64::is_finite)?;
        Ok(Self { lambda: check::non_negative("lambda", lambda)?, solution, novikoff: None })
    }

    /// Takes a model of some `columns` to all of the `width`, with 0 for the others.
    pub(super) fn widened(mut self, columns: &[u32], width: usize) -> Self {
        let mut all = vec![0.0; width * self.n_outputs()];
        for (all, own) in all.chunks_exact_mut(width).zip(self.coefficients().chunks_exact(columns.len())) {
            columns.iter().zip(own).for_each(|(&column, &coefficient)| all[column as usize] = coefficient);
        }
        self.solution.coefficients = all;
        self
    }

    /// Returns one coefficient for each column, for one output after another, in the columns' own units.
    pub fn coefficients(&self) -> &[f64] {
        &self.solution.coefficients
    }

    /// Returns one intercept for each output.
    pub fn intercepts(&self) -> &[f64] {
        &self.solution.intercepts
    }

    /// Returns the strength of the penalty, as given or as chosen.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// Returns the account of a perceptron's mistakes.
    pub fn novikoff(&self) -> Option<Novikoff> {
        self.novikoff
    }

    /// Returns the rank of the (centred) features, where the solver determined it.
    pub fn rank(&self) -> Option<usize> {
        self.solution.rank
    }
}

impl Predictor for LinearModel {
    fn n_features(&self) -> usize {
        self.solution.coefficients.len() / self.n_outputs()
    }

    fn n_outputs(&self) -> usize {
        self.solution.intercepts.len()
    }

    #[inline]
    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        let Solution { coefficients, intercepts, .. } = &self.solution;
        let features = if intercepts.len() == 1 { coefficients.len() } else { self.n_features() };
        for (output, (score, intercept)) in out.iter_mut().zip(intercepts).enumerate() {
            *score = row.dot(&coefficients[output * features..][..features]) + intercept;
        }
    }
}
