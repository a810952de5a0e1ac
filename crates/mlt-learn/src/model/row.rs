//! Predicting single rows, through the encoder and the scores that a table's rows go through.

use std::borrow::Cow;

use mlt_core::check;
use mlt_core::table::{Cell, Place};

use super::{Model, Prediction};
use crate::prepare::levels::number;
use crate::prepare::number_name;
use crate::prepare::parts::Split;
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
}
