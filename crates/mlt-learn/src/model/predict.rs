//! Predicting from raw values.
//!
//! Invariant: held-out rows, whole tables and single rows all go through the same encoder, and a row has the same scores
//! alone and in a batch. So the model that is certified is the one that predicts.

use std::borrow::Cow;
use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Place, Table};
use mlt_core::{Features, Predictor, check, class_of, loss};

use super::Model;
use crate::certify::Quantity;
use crate::prepare::binding::Binding;
use crate::prepare::levels::number;
use crate::prepare::number_name;
use crate::prepare::parts::Split;
use crate::prepare::target::Outcome;
use crate::prepare::words::Entries;
use crate::{Error, Result};

/// One value of a row that has texts or categories.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    /// A number; NaN is missing.
    Number(f64),
    /// A text, a level of a category, a date, a sequence, or a number as text.
    Text(&'a str),
    /// No value.
    Missing,
}

impl From<f64> for Value<'_> {
    #[inline]
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<f32> for Value<'_> {
    #[inline]
    fn from(value: f32) -> Self {
        Self::Number(value.into())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

/// What a model says of one row.
#[derive(Debug, Clone, Copy)]
pub struct Prediction<'a> {
    model: &'a Model,
    scores: &'a [f64],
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

/// Predicts one row at a time, without allocating or waking a thread. Keep one for each thread of a service.
#[derive(Debug, Clone)]
pub struct RowPredictor<'a> {
    model: &'a Model,
    /// For each cell of an encoded row, its place in a raw one.
    places: Vec<usize>,
    /// The number of values in a raw row.
    width: usize,
    /// The columns that have parts, each with its place in a raw row.
    splits: Vec<(Split, usize)>,
    day_first: Option<bool>,
    /// The numbers that the training data spelt a missing value with.
    missing: Vec<f64>,
    /// Whether a row of finite numbers is its own encoding.
    plain: bool,
    cells: Vec<f64>,
    entries: Entries,
    scores: Vec<f64>,
}

impl RowPredictor<'_> {
    /// Says whether `01/02/2020` is in February. Without this, a date that could be read either way is an error.
    #[must_use]
    pub fn day_first(self, day_first: bool) -> Self {
        Self { day_first: Some(day_first), ..self }
    }

    /// Predicts from one value for each of [`Model::inputs`]: `f64`, `f32`, `&str` or [`Value`]. A missing number takes
    /// its training mean or its own way through a tree, and an unknown level counts as none of the known ones.
    ///
    /// # Errors
    /// If the row has another length, or a value is infinite, has no logarithm, or is not the number, date or
    /// sequence that it should be.
    #[inline]
    pub fn predict<'v>(&mut self, row: &[impl Into<Value<'v>> + Copy]) -> Result<Prediction<'_>> {
        check::length("values in the row", self.width, row.len())?;
        if self.plain {
            for (cell, &value) in self.cells.iter_mut().zip(row) {
                *cell = if let Value::Number(value) = value.into() { value } else { f64::INFINITY };
            }
        }
        if !(self.plain && self.score(&|_| Value::Missing)) {
            self.encode(&|place| row[place].into())?;
            if !self.score(&|place| row[place].into()) {
                return Err(Error::Overflow { place: Place { row: 1, line: None } });
            }
        }
        Ok(Prediction { model: self.model, scores: &self.scores })
    }

    #[inline]
    fn score<'v>(&mut self, value_at: &dyn Fn(usize) -> Value<'v>) -> bool {
        let (encoder, places) = (&self.model.encoder, &self.places);
        let text = |at: usize| match value_at(places[places.len() - encoder.texts.len() + at]) {
            Value::Text(text) if !self.model.missing.iter().any(|own| own == text) => Cow::from(text),
            Value::Number(value) if !value.is_nan() => number_name(value).into(),
            _ => "".into(),
        };
        self.model.score_row(encoder.row(&self.cells, text, &mut self.entries), &mut self.scores)
            && !self.model.overflows_in_units(self.scores[0])
    }

    fn encode<'v>(&mut self, value_at: &dyn Fn(usize) -> Value<'v>) -> Result<()> {
        let encoder = &self.model.encoder;
        let value_at = |place: usize| match value_at(place) {
            Value::Number(value) if self.missing.contains(&value) => Value::Missing,
            Value::Text(text) if text.trim().is_empty() || self.model.missing.iter().any(|own| own == text) => {
                Value::Missing
            }
            value => value,
        };
        let fault = |position, value, problem| Error::Cell {
            place: Place { row: 1, line: None },
            column: format!("column `{}`", encoder.schema.name(position)),
            cell: match value {
                Value::Number(value) => number_name(value),
                Value::Text(text) => String::from(text),
                Value::Missing => String::new(),
            },
            problem,
        };
        let (numbers, codes) = self.cells.split_at_mut(encoder.numbers.len());
        for ((own, &place), out) in encoder.numbers.iter().zip(&self.places).zip(numbers) {
            let value = value_at(place);
            let cell = match value {
                _ if own.part.is_some() => continue,
                Value::Number(value) => Cell::Number(value),
                Value::Text(text) => own.read(text.trim()).map_or(Cell::Text(0), Cell::Number),
                Value::Missing => Cell::Missing,
            };
            *out = own.encode(cell).map_err(|problem| fault(own.position, value, problem))?;
        }
        let places = &self.places[encoder.numbers.len()..];
        let levels = encoder.categories.iter().zip(places).map(|(category, &place)| match value_at(place) {
            _ if category.part.is_some() => None,
            Value::Number(value) => category.levels.of_number(value),
            Value::Text(text) => category.levels.of_text(text.trim()),
            Value::Missing => category.levels.of_number(f64::NAN),
        });
        encoder.write_codes(levels, codes);
        self.splits.iter().try_for_each(|(split, place)| {
            let written = encoder.write_parts(split, value_at(*place), self.day_first, &mut self.cells);
            written.map_err(|problem| fault(split.position, value_at(*place), problem))
        })
    }
}

impl Model {
    /// Prepares to predict single rows.
    pub fn row_predictor(&self) -> RowPredictor<'_> {
        let (encoder, inputs) = (&self.encoder, self.encoder.inputs());
        let missing: Vec<f64> = self.missing.iter().filter_map(|text| number(text)).collect();
        let place = |position| inputs.partition_point(|&input| input < position);
        let placed = |split: Split| {
            let place = place(split.position);
            (split, place)
        };
        let mut predictor = RowPredictor {
            model: self,
            places: encoder.positions().map(place).collect(),
            width: inputs.len(),
            splits: encoder.splits().into_iter().map(placed).collect(),
            day_first: None,
            plain: missing.is_empty() && encoder.is_plain(),
            missing,
            cells: vec![0.0; encoder.n_cells()],
            entries: if encoder.texts.is_empty() { Entries::default() } else { Entries::with_room(encoder.n_cells()) },
            scores: vec![0.0; self.n_outputs()],
        };
        // An estimator sets up its working space with the first row on a thread.
        _ = predictor.predict(&vec![Value::Missing; inputs.len()]);
        predictor
    }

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
    fn overflows_in_units(&self, score: f64) -> bool {
        matches!(self.outcome, Outcome::Number { log: true, .. }) && score.exp().is_infinite()
    }

    #[inline]
    fn n_outputs(&self) -> usize {
        self.estimator.n_outputs()
    }

    /// Scores an encoded row, and tells whether the scores are finite.
    #[inline]
    fn score_row(&self, row: mlt_core::Row<'_>, out: &mut [f64]) -> bool {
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
