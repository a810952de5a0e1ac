//! Predicting from raw values.
//!
//! Invariant: held-out rows, whole tables and single rows all go through the same encoder, and a row has the same scores
//! alone and in a batch. So the model that is certified is the one that predicts.

use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::table::Table;
use mlt_core::{Features, Predictor, class_of, loss};

use super::Model;
use crate::certify::Quantity;
use crate::prepare::binding::Binding;
use crate::prepare::target::Outcome;
use crate::prepare::words::Entries;
use crate::{Error, Result};

/// What a model says of one row.
#[derive(Debug, Clone, Copy)]
pub struct Prediction<'a> {
    pub(super) model: &'a Model,
    pub(super) scores: &'a [f64],
}

impl<'a> Prediction<'a> {
    /// Returns the predicted class as the training data spelt it, or `None` for numbers.
    #[inline]
    pub fn class(&self) -> Option<&'a str> {
        self.class_index().map(|class| self.model.classes()[class].as_str())
    }

    /// Returns the predicted class's place in [`Model::classes`], or `None` for numbers.
    #[inline]
    pub fn class_index(&self) -> Option<usize> {
        matches!(self.model.outcome, Outcome::Classes(_)).then(|| class_of(self.scores) as usize)
    }

    /// Writes each class's probability to the start of `out` and returns that part; `None` unless the model
    /// [has probabilities](Model::has_probabilities).
    ///
    /// # Panics
    /// If `out` is shorter than [`Model::classes`].
    pub fn probabilities<'b>(&self, out: &'b mut [f64]) -> Option<&'b [f64]> {
        self.model.has_probabilities().then_some(())?;
        let out = &mut out[..self.model.classes().len()];
        loss::probabilities(self.scores, out);
        Some(out)
    }

    /// Returns the predicted number in the target's own units, or `None` for classes.
    #[inline]
    pub fn value(&self) -> Option<f64> {
        let Outcome::Number { log, .. } = self.model.outcome else { return None };
        Some(if log { self.scores[0].exp() } else { self.scores[0] })
    }

    /// Returns the interval that, as the certificate says, holds the target for its share of new rows; `None` if the
    /// model has no such certificate.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.model.certified_error().map(|error| self.within(error))
    }

    /// Returns the targets that are at most `error` from the predicted score.
    pub(super) fn within(&self, error: f64) -> (f64, f64) {
        let (low, high) = (self.scores[0] - error, self.scores[0] + error);
        if !self.model.summary.log_target {
            return (low, high);
        }
        // Covers the rounding of the target's logarithm and of the exponential.
        let slack = 2.0 * f64::EPSILON * (1.0 + self.scores[0].abs() + error);
        ((low - slack).exp(), (high + slack).exp())
    }
}

/// What a model says of each row of a table.
#[derive(Debug, Clone)]
pub struct Predictions<'a> {
    model: &'a Model,
    scores: Vec<f64>,
    unknown_levels: Vec<(usize, usize)>,
}

impl Predictions<'_> {
    /// Returns each category that has rows of a level that training never saw, with the number of those rows. They count
    /// as none of the known levels.
    pub fn unknown_levels(&self) -> impl Iterator<Item = (String, usize)> {
        self.unknown_levels.iter().map(|&(position, rows)| (self.model.encoder.schema.name(position), rows))
    }

    /// Returns the prediction for `row`, from 0.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn get(&self, row: usize) -> Prediction<'_> {
        let outputs = self.model.n_outputs();
        Prediction { model: self.model, scores: &self.scores[row * outputs..][..outputs] }
    }

    /// Returns the predictions in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> {
        self.scores.chunks_exact(self.model.n_outputs()).map(|scores| Prediction { model: self.model, scores })
    }
}

impl Model {
    /// Predicts every row of a table, on all threads. Columns are matched by name where both sides have names, and
    /// otherwise by position.
    ///
    /// # Errors
    /// If a column is lacking, or a cell is infinite, has no logarithm, or should be a number and is not.
    pub fn predict(&self, table: &Table<'_>) -> Result<Predictions<'_>> {
        self.predict_in_parts(table, usize::MAX)?.next().expect("there is always a first part")
    }

    /// Predicts as [`predict`](Self::predict) does, but so many `rows` at a time, which bounds the memory that the
    /// scores of many classes take. The first part tells the unknown levels of the whole table.
    ///
    /// # Errors
    /// If a column is lacking. A part is an error if one of its cells is.
    pub fn predict_in_parts<'m>(
        &'m self,
        table: &Table<'_>,
        rows: usize,
    ) -> Result<impl Iterator<Item = Result<Predictions<'m>>>> {
        let (bound, all, step) = (self.encoder.bind(table)?, table.n_rows(), rows.max(1));
        Ok((0..all.max(1)).step_by(step).map(move |first| {
            let part = first..first + step.min(all - first);
            let mut scores = vec![0.0; part.len() * self.n_outputs()];
            self.score_rows((&bound, false), table, part, &|row| row, &mut scores)?;
            if let Some(row) = scores.iter().position(|&score| self.overflows_in_units(score)) {
                return Err(Error::Overflow { place: table.place(first + row) });
            }
            let unknown_levels = if first == 0 { bound.unknown_levels(table) } else { Vec::new() };
            Ok(Predictions { model: self, scores, unknown_levels })
        }))
    }

    /// Tells whether predictions have an [`interval`](Prediction::interval).
    pub fn has_intervals(&self) -> bool {
        self.certified_error().is_some()
    }

    fn certified_error(&self) -> Option<f64> {
        self.certificate().filter(|own| own.quantity == Quantity::AbsoluteError).map(|own| own.upper)
    }

    /// Tells whether a score is the logarithm of a number too large for an `f64`.
    #[inline]
    pub(super) fn overflows_in_units(&self, score: f64) -> bool {
        matches!(self.outcome, Outcome::Number { log: true, .. }) && score.exp().is_infinite()
    }

    #[inline]
    pub(super) fn n_outputs(&self) -> usize {
        self.estimator.n_outputs()
    }

    /// Scores an encoded row, and tells whether the scores are finite.
    #[inline]
    pub(super) fn score_row(&self, row: mlt_core::Row<'_>, out: &mut [f64]) -> bool {
        self.estimator.score_row(row, out);
        let finite = out.iter().all(|score| score.is_finite());
        self.clip(out);
        finite
    }

    #[inline]
    fn clip(&self, scores: &mut [f64]) {
        if let Outcome::Number { range: Some((low, high)), .. } = self.outcome {
            scores.iter_mut().for_each(|score| *score = score.clamp(low, high));
        }
    }

    /// Scores rows in one call of the estimator, and tells whether that worked. If not, going row by row finds the cause.
    fn score_batch(
        &self,
        (bound, encoded): (&Binding<'_>, bool),
        table: &Table<'_>,
        rows: &[u32],
        out: &mut [f64],
    ) -> bool {
        let mut score = |x: &Features<'_>| self.estimator.scores(x, out).is_ok();
        let worked = (bound.keeps_rows() && score(&table.cells().select(rows)))
            || bound.features(table, rows, encoded).is_ok_and(|x| score(&x));
        self.clip(out);
        worked
    }

    /// Scores the rows that `row_at` gives for a range of `positions`: raw ones, unless they are `encoded` in place.
    pub(crate) fn score_rows(
        &self,
        (bound, encoded): (&Binding<'_>, bool),
        table: &Table<'_>,
        positions: Range<usize>,
        row_at: &(dyn Fn(usize) -> usize + Sync),
        out: &mut [f64],
    ) -> Result<()> {
        let (outputs, work) =
            (self.n_outputs(), bound.work(table) + self.estimator.work(table.cells().entries_per_row()));
        let batch = self.estimator.batch();
        let scored = Blocks::new(positions.len(), work).at_least(batch / 4).map_mut(out, outputs, |block, out| {
            let in_batch = |(first, out): (usize, &mut [f64])| {
                let rows = (first..first + out.len() / outputs).map(|at| row_at(positions.start + at) as u32);
                self.score_batch((bound, encoded), table, &Vec::from_iter(rows), out)
            };
            if batch > 1 && block.clone().step_by(batch).zip(out.chunks_mut(batch * outputs)).all(in_batch) {
                return Ok(());
            }
            let (mut raw, mut cells, mut entries) =
                (vec![0.0; table.n_columns()], vec![0.0; self.encoder.n_cells()], Entries::default());
            for (row, out) in block.map(|at| row_at(positions.start + at)).zip(out.chunks_exact_mut(outputs)) {
                if bound.keeps_rows() && self.score_row(table.row(row), out) {
                    continue;
                }
                let mut packed = table.packed_row(row, &mut raw);
                if !encoded {
                    bound.encode(packed, table.columns(), &mut cells).map_err(|fault| fault.in_row(table, row))?;
                    packed = &cells;
                }
                if !self.score_row(bound.row(table, packed, &mut entries), out) {
                    return Err(Error::Overflow { place: table.place(row) });
                }
            }
            Ok(())
        });
        scored.into_iter().collect()
    }
}
