//! From a table's cells to a learner's features and targets.
//!
//! Invariant: whatever is learned here (roles, levels, classes, fill values) is learned from the rows passed in, and
//! those are training rows. Only [`identity`], [`repeats`] and [`twins`] see all rows, to decide the split.

pub mod binding;
pub mod dates;
pub mod encoder;
pub mod identity;
pub mod impute;
pub mod levels;
pub mod matrix;
pub mod names;
pub mod parts;
pub mod profile;
pub mod repeats;
pub mod roles;
pub mod rows;
pub mod schema;
pub mod sequences;
pub mod target;
pub mod twins;
pub mod words;

use mlt_core::table::{Cell, Column, Place, Table};

use crate::{Error, Value};

const NO_LOGARITHM: &str = "has no logarithm; if it stands for no value, give it to --missing";

/// Names a column in a message.
pub fn describe(columns: Option<&[Column]>, index: usize) -> String {
    match columns.and_then(|columns| columns[index].name.as_deref()).filter(|name| !name.is_empty()) {
        Some(name) => format!("column `{name}`"),
        None => format!("column {}", index + 1),
    }
}

/// Returns what a cell of `column` says.
#[inline]
pub fn value_of(cell: Cell, column: Option<&Column>) -> Value<'_> {
    match (cell, column) {
        (Cell::Number(value), _) if !value.is_nan() => Value::Number(value),
        (Cell::Text(index), Some(column)) => Value::Text(column.texts.get(index)),
        _ => Value::Missing,
    }
}

/// A cell that cannot be used, and why.
#[derive(Debug, Clone, Copy)]
pub struct Fault {
    pub column: usize,
    pub cell: Cell,
    pub problem: &'static str,
}

impl Fault {
    pub fn at(self, place: Place, columns: Option<&[Column]>) -> Error {
        const SHOWN: usize = 60;
        let cell = match (self.cell, columns) {
            (Cell::Number(value), _) => number_name(value),
            (Cell::Text(index), Some(columns)) => columns[self.column].texts.get(index).chars().take(SHOWN).collect(),
            _ => String::new(),
        };
        Error::Cell { place, column: describe(columns, self.column), cell, problem: self.problem }
    }

    pub fn in_row(self, table: &Table<'_>, row: usize) -> Error {
        self.at(table.place(row), table.columns())
    }
}

/// Spells a number without needless decimals or hundreds of zeros.
pub fn number_name(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1.0..1e15 if value.fract() == 0.0 => (value as i64).to_string(),
        1e-5..1e16 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
