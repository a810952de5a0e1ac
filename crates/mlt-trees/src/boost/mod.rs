//! Gradient boosting (Friedman, 2001), with Newton steps in the leaves.
//!
//! Each round adds, for each output, a tree fitted to the derivatives of the loss at the current scores: squared error
//! for numbers, the logistic loss for two classes, and the softmax cross-entropy for more.
//!
//! Invariant: beyond the input, a fit holds one byte a cell, one score for each row and output, at most 16 bytes a row
//! for copies of columns, and as many for each tree that is growing.

mod run;
mod sheet;
mod stopping;
#[cfg(test)]
mod tests;

use mlt_core::{Context, Dataset, Error, Features, Fit, Learner, Result, Status, Stop, Trace, check};

use crate::Ensemble;
use crate::bins::WIDE;
use run::Run;

/// The work of a round, in multiply-adds, from which a fit runs inside the thread pool.
const POOL_WORK: usize = 1 << 19;
/// The columns that a node draws by default, within its limits. Empirical.
const DRAWN_COLUMNS: f64 = 600.0;
/// From this many wide sparse rows the default rate rises. A tree reaches only a few of their columns, and more rows make
/// more columns worth reaching, so at one rate the rounds would grow almost as fast as the rows. Empirical.
const SPARSE_ROWS: f64 = 2_500.0;

/// Gradient-boosted trees, for numbers and for classes.
///
/// Given a number of [`trees`](Self::trees), the defaults are LightGBM's. Without one, the number is chosen by
/// validation on folds of the training rows, the model is then fitted to all of them, and the defaults are more careful.
/// From 160,000 rows that have no order in time, one in 32 validates and the model of the others is kept.
///
/// NaN is a missing value, categories are split by sets of levels, and a weight counts as that many rows; weights whose
/// mean is below 1 are scaled up to that. [`Stop::iterations`] is the rounds kept, and [`Stop::objective`] the mean
/// training loss: the cross-entropy, or half the squared error.
///
/// ```
/// use mlt_core::{Context, Dataset, Features, Learner, Predictor, Row};
/// use mlt_trees::Boost;
/// let data = Dataset::classes(Features::dense(&[1.0, 2.0, 3.0, 4.0], 4, 1)?, &[0, 0, 1, 1])?;
/// let fit = Boost::new().trees(20).min_leaf(1).fit(&data, &Context::default())?;
/// let mut score = [0.0];
/// fit.model.score_row(Row::Dense(&[2.6]), &mut score);
/// assert!(score[0] > 0.0);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Boost {
    trees: Option<usize>,
    leaves: Option<usize>,
    min_leaf: Option<usize>,
    rate: Option<f64>,
    l2: Option<f64>,
    columns: Option<f64>,
    rows: Option<f64>,
}

/// Checked settings, with the defaults filled in.
#[derive(Debug, Clone, Copy)]
struct Settings {
    trees: Option<usize>,
    leaves: usize,
    min_leaf: usize,
    rate: f64,
    l2: f64,
    columns: f64,
    rows: f64,
}

impl Boost {
    /// Returns the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of rounds. Each adds a tree, or with more than two classes one for each class. Fitting ends
    /// sooner if no split lowers the loss.
    #[must_use]
    pub fn trees(self, trees: impl Into<Option<usize>>) -> Self {
        Self { trees: trees.into(), ..self }
    }

    /// Sets the most leaves of a tree. The default is 31.
    #[must_use]
    pub fn leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { leaves: leaves.into(), ..self }
    }

    /// Sets the fewest rows of a leaf. For classes, as in LightGBM, a side's share of a node's rows is taken to be its
    /// share of the loss's curvature. The default is 20, or without `trees` 10; less on small data.
    #[must_use]
    pub fn min_leaf(self, rows: impl Into<Option<usize>>) -> Self {
        Self { min_leaf: rows.into(), ..self }
    }

    /// Returns the [`rate`](Self::rate) that suits so many `rows` like those of `x`, where validation chooses the rounds.
    pub fn default_rate(x: &Features<'_>, rows: usize) -> f64 {
        let is_wide_and_sparse = x.is_sparse() && x.n_columns() > WIDE;
        0.05 * if is_wide_and_sparse { (rows as f64 / SPARSE_ROWS).sqrt().clamp(1.0, 4.0) } else { 1.0 }
    }

    /// Sets the share of each tree's Newton step that is taken, above 0 and at most 1. The default is 0.1; without
    /// `trees` it is 0.05, rising to 0.2 from 2,500 to 40,000 sparse rows of over 1,024 columns.
    #[must_use]
    pub fn rate(self, rate: impl Into<Option<f64>>) -> Self {
        Self { rate: rate.into(), ..self }
    }

    /// Sets `λ` in a leaf's value `−Σg / (Σh + λ)`. The default is 0.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2: Some(l2), ..self }
    }

    /// Sets the share of the columns that each node draws. The default is 1; without `trees` it is 0.3, and
    /// from 2,000 to 6,000 dense columns it falls to 0.1.
    #[must_use]
    pub fn columns(self, share: f64) -> Self {
        Self { columns: Some(share), ..self }
    }

    /// Sets the share of the rows that each tree draws. The default is 1.
    #[must_use]
    pub fn rows(self, share: f64) -> Self {
        Self { rows: Some(share), ..self }
    }

    /// Fits to `train`, stops once the loss on `valid` has ceased to fall, and keeps the rounds up to its least.
    /// [`trees`](Self::trees) is then the most rounds.
    ///
    /// # Errors
    /// As [`fit`](Learner::fit); also if `valid` has no weight, or other columns, another layout or further classes.
    pub fn fit_validated(&self, train: &Dataset<'_>, valid: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Ensemble>> {
        let settings = self.settings(train)?;
        check::enough("validation", "row with weight", 1, valid.weighty_rows().len())?;
        let run = Run::new(settings, train, Some(valid))?;
        pooled(run.work(), || {
            let (mut losses, mut runs) = (vec![run.training_loss()], [run]);
            let (rounds, status) = stopping::best_rounds(&mut runs, None, &settings, cx, |runs| {
                losses.push(runs[0].training_loss());
                cx.track(losses[losses.len() - 1]);
                cx.trace(|| Trace::loss(losses.len() - 1, losses[losses.len() - 1]));
            })?;
            let [run] = runs;
            Ok(Fit { model: run.finish(rounds)?, stop: account(status, rounds, losses[rounds]) })
        })
    }

    fn settings(&self, data: &Dataset<'_>) -> Result<Settings> {
        let share = |name, value: f64| check::that(value > 0.0 && value <= 1.0, name, value, "above 0 and at most 1");
        let count = |name, value: usize, least, expected| {
            check::that(value >= least, name, value as f64, expected).map(|_| value)
        };
        let rows = data.weighty_rows().len();
        let (min_leaf, rate, columns) = match self.trees {
            Some(_) => ((rows / 10).clamp(1, 20), 0.1, 1.0),
            None => (
                (rows / 25).clamp(1, 10),
                Self::default_rate(data.features(), rows),
                (DRAWN_COLUMNS / data.features().n_dense_columns() as f64).clamp(0.1, 0.3),
            ),
        };
        check::enough("boosting", "row", 1, data.n_rows())?;
        if rows == 0 {
            return Err(Error::NoWeight);
        }
        Ok(Settings {
            trees: self.trees.map(|trees| count("trees", trees, 1, "at least 1")).transpose()?,
            leaves: count("leaves", self.leaves.unwrap_or(31), 2, "at least 2")?,
            min_leaf: count("min_leaf", self.min_leaf.unwrap_or(min_leaf), 1, "at least 1")?,
            rate: share("rate", self.rate.unwrap_or(rate))?,
            l2: check::non_negative("l2", self.l2.unwrap_or(0.0))?.min(1e20),
            columns: share("columns", self.columns.unwrap_or(columns))?,
            rows: share("rows", self.rows.unwrap_or(1.0))?,
        })
    }
}

impl Learner for Boost {
    type Model = Ensemble;

    fn takes_gaps(&self) -> bool {
        true
    }

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Ensemble>> {
        let settings = self.settings(data)?;
        if let Some(fold) = settings.trees.is_none().then(|| stopping::spare_rows(data, cx)).flatten() {
            return self.fit_validated(&data.select(&fold.train), &data.select(&fold.test), cx);
        }
        let cells = data.n_rows().saturating_mul(data.features().entries_per_row());
        pooled(cells.saturating_mul(64), || {
            let (mut run, seed) = (Run::new(settings, data, None)?, cx.seed().derive("boost"));
            let (rounds, mut status) = match settings.trees {
                Some(trees) => (trees, Status::Converged),
                None => stopping::cross_validate(data, &mut run, &settings, cx)?,
            };
            for round in run.rounds()..rounds {
                if status == Status::Cancelled || cx.report("fitting", round as f64 / rounds as f64).is_break() {
                    status = Status::Cancelled;
                    break;
                }
                run.trace(cx);
                if !run.round(seed)? {
                    break;
                }
            }
            let stop = account(status, run.rounds(), run.training_loss());
            stop.objective.inspect(|&loss| cx.trace(|| Trace::loss(stop.iterations, loss)));
            Ok(Fit { model: run.finish(stop.iterations)?, stop })
        })
    }
}

fn account(status: Status, rounds: usize, loss: f64) -> Stop {
    Stop { iterations: rounds, objective: loss.is_finite().then_some(loss), ..Stop::new(status) }
}

/// Runs `fit` inside the thread pool if a round has enough `work`, so that its many short steps wake no thread.
fn pooled<T: Send>(work: usize, fit: impl FnOnce() -> T + Send) -> T {
    if work >= POOL_WORK { rayon::scope(|_| fit()) } else { fit() }
}
