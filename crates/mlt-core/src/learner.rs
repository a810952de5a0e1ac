//! The traits that join the layers: what fits, what predicts, and why fitting stopped.

use std::fmt;

use crate::parallel::Blocks;
use crate::{Context, Dataset, Features, Result, Row, check};

/// A fitted model.
///
/// A regressor has one output. So has a classifier of two classes, positive for class 1. With more classes there is one
/// output for each, and the largest wins; [`class_of`] applies the rule.
pub trait Predictor: Send + Sync {
    /// Returns the number of columns that a row must have.
    fn n_features(&self) -> usize;

    /// Returns the number of scores for each row.
    fn n_outputs(&self) -> usize;

    /// Tells whether NaN stands for a missing value, and so gets finite scores.
    fn takes_gaps(&self) -> bool {
        false
    }

    /// Writes the scores of one row, whose shape the caller has checked. It allocates nothing and wakes no thread.
    /// A feature that is not finite must give a score that is not finite, unless it is a [gap](Self::takes_gaps).
    fn score_row(&self, row: Row<'_>, out: &mut [f64]);

    /// Writes the scores of all rows, one row after another. A row's scores do not depend on the other rows.
    ///
    /// # Errors
    /// If the shapes do not match, or a feature is not finite.
    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let outputs = self.n_outputs();
        check::scored(self, x, out, |out| {
            Blocks::new(x.n_rows(), x.entries_per_row() * outputs).for_each_mut(out, outputs, |rows, out| {
                rows.zip(out.chunks_exact_mut(outputs)).for_each(|(row, out)| self.score_row(x.row(row), out));
            });
        })
    }
}

/// Returns the class that a classifier's scores for one row stand for. Ties go to the earliest class.
#[inline]
pub fn class_of(scores: &[f64]) -> u32 {
    match scores {
        [score] => u32::from(*score > 0.0),
        _ => (1..scores.len()).fold(0, |best, class| if scores[class] > scores[best] { class } else { best }) as u32,
    }
}

/// Settings that fit a model. Setters cannot fail; [`fit`](Self::fit) checks them.
pub trait Learner: Send + Sync {
    /// What fitting returns.
    type Model: Predictor;

    /// Tells whether NaN in a feature stands for a missing value, instead of being an error.
    fn takes_gaps(&self) -> bool {
        false
    }

    /// Fits a model to all of `data`.
    ///
    /// # Errors
    /// If a setting or the data is unusable.
    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Self::Model>>;
}

/// A model with the account of how its fitting ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit<M> {
    /// The model.
    pub model: M,
    /// Why fitting stopped, and how close to the optimum.
    pub stop: Stop,
}

impl<M> Fit<M> {
    /// Converts the model.
    pub fn map<N>(self, convert: impl FnOnce(M) -> N) -> Fit<N> {
        Fit { model: convert(self.model), stop: self.stop }
    }
}

/// Why fitting stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// A direct solution, checked against the data and right to rounding level.
    Exact,
    /// Within the tolerance of the optimum.
    Converged,
    /// The tolerance was not reached: the steps ran out, or rounding stopped all progress.
    Budget,
    /// The caller asked to stop.
    Cancelled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exact => "exact",
            Self::Converged => "converged",
            Self::Budget => "budget",
            Self::Cancelled => "cancelled",
        })
    }
}

/// The state in which fitting ended. Every figure is computed from the returned model and the original data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stop {
    /// Why it ended.
    pub status: Status,
    /// The steps taken.
    pub iterations: usize,
    /// The objective of the returned model, if the learner minimises one.
    pub objective: Option<f64>,
    /// A proved upper bound on `objective − minimum`, rounding included, where there is one.
    pub gap: Option<f64>,
    /// Where there is no gap: how far the optimality equations are from holding, relative to the size of their terms.
    pub residual: Option<f64>,
}

impl Stop {
    /// Returns an account with no steps and no figures.
    pub fn new(status: Status) -> Self {
        Self { status, iterations: 0, objective: None, gap: None, residual: None }
    }
}
