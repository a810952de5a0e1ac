//! The target: whether it is classes or numbers, and its values as a learner takes them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use mlt_core::table::{Cell, Table};
use mlt_core::{Targets, limits};

use super::dates::are_dates;
use super::levels::Levels;
use super::profile::Profile;
use super::rows::Rows;
use super::{Fault, NO_LOGARITHM, describe};
use crate::certify::words;
use crate::{Error, Result, Task};

/// Whole numbers with at most this many distinct values are taken for classes.
pub const FEW_CLASSES: usize = 20;

/// A target column, with its packed cells at hand.
#[derive(Debug, Clone, Copy)]
pub struct TargetColumn<'a> {
    pub table: &'a Table<'a>,
    pub column: usize,
    pub cells: &'a [f64],
}

impl TargetColumn<'_> {
    fn fault(&self, row: usize, problem: &'static str) -> Error {
        Fault { column: self.column, cell: Cell::unpack(self.cells[row]), problem }.in_row(self.table, row)
    }

    fn refuse(&self, rows: &Rows, is_bad: impl Fn(f64) -> bool, problem: &'static str) -> Result<()> {
        // The pass without an early exit vectorises; the search runs only if it finds something.
        let suspect = self.cells.iter().fold(false, |any, &cell| any | is_bad(cell));
        let first = suspect.then(|| rows.iter().find(|&row| is_bad(self.cells[row]))).flatten();
        first.map_or(Ok(()), |row| Err(self.fault(row, problem)))
    }

    pub fn problem(&self, problem: impl Into<String>) -> Error {
        Error::Target { column: describe(self.table.columns(), self.column), problem: problem.into() }
    }

    /// Returns the rows that have a target.
    pub fn present(&self) -> Result<Rows> {
        if self.cells.iter().fold(true, |all, cell| all & cell.is_finite()) {
            return Ok(Rows::All(self.cells.len()));
        }
        let mut rows = Vec::new();
        for (row, &cell) in self.cells.iter().enumerate() {
            match Cell::unpack(cell) {
                Cell::Missing => {}
                Cell::Number(value) if value.is_nan() => {
                    return Err(self.fault(row, "is not a target; to skip such rows, pass --missing NaN"));
                }
                Cell::Number(value) if value.is_infinite() => return Err(self.fault(row, "is not finite")),
                _ => rows.push(row as u32),
            }
        }
        Ok(Rows::All(self.cells.len()).pick(&rows))
    }
}

/// What a model predicts.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Classes(Levels),
    /// A number, or its logarithm; `range` is what the user says that it lies in.
    Number {
        log: bool,
        range: Option<(f64, f64)>,
    },
}

/// The targets of some rows.
#[derive(Debug, Clone)]
pub enum Truth<'a> {
    /// With the number of classes. A class that training never saw has that number as its label.
    Labels(Vec<u32>, usize),
    Numbers(Cow<'a, [f64]>),
}

impl Truth<'_> {
    pub fn targets(&self) -> Targets<'_> {
        match self {
            Self::Labels(labels, count) => Targets::Classes { labels, count: *count },
            Self::Numbers(values) => Targets::Numbers(values),
        }
    }
}

impl Outcome {
    /// Learns the classes from the given rows, if `task` asks for classes or is open and the values look like them.
    /// For a model that `prefers_numbers`, only text does.
    pub fn classes(
        target: &TargetColumn<'_>,
        rows: &Rows,
        task: Option<Task>,
        prefers_numbers: bool,
    ) -> Result<Option<Self>> {
        if task == Some(Task::Regression) {
            return Ok(None);
        }
        let cells = rows.gather(target.cells);
        let profile = || Profile::of(&cells).as_written(target.table.column(target.column), cells.iter().copied());
        let profile = task.is_none().then(profile).filter(Profile::is_numeric);
        let limit = if profile.is_some() { FEW_CLASSES } else { limits::CLASSES };
        let distinct = distinct(&cells, limit);
        if let Some(profile) = profile {
            // Where no value repeats, nothing could be learned about a class: these are numbers.
            let repeats = distinct.len() <= 2 || distinct.len() < rows.len();
            let is_whole = profile.whole || profile.whole_percent;
            if prefers_numbers || !(is_whole && distinct.len() <= FEW_CLASSES && repeats) {
                return Ok(None);
            }
            target.refuse(rows, f64::is_nan, NOT_A_NUMBER)?;
        }
        if distinct.len() > limit || (distinct.len() > FEW_CLASSES && 2 * distinct.len() > rows.len()) {
            if are_dates(target.table, rows, target.column, &Profile::of(&cells)) {
                return Err(target.problem("holds dates; predict a number instead, such as the days until each"));
            }
            let count = if distinct.len() > limit { format!("over {limit}") } else { distinct.len().to_string() };
            return Err(
                target.problem(format!("has {count} distinct values in {} rows: too many to be classes", rows.len()))
            );
        }
        let levels = levels_of(&distinct, target);
        match levels.names() {
            [only] => {
                Err(target.problem(format!("is `{only}` in every training row, so there is nothing to tell apart")))
            }
            _ => Ok(Some(Self::Classes(levels))),
        }
    }

    pub fn task(&self) -> Task {
        match self {
            Self::Classes(_) => Task::Classification,
            Self::Number { .. } => Task::Regression,
        }
    }

    /// Refuses test rows of which none has a known class: their labels are spelt in another way.
    pub fn check_overlap(&self, target: &TargetColumn<'_>, truth: &Truth<'_>, rows: &Rows) -> Result<()> {
        match (self, truth) {
            (Self::Classes(levels), Truth::Labels(labels, unseen))
                if labels.iter().all(|&label| label as usize == *unseen) =>
            {
                let theirs = levels_of(&distinct(&rows.gather(target.cells), limits::CLASSES), target);
                Err(Error::DisjointLabels {
                    train: words::some_of(levels.names()),
                    test: words::some_of(theirs.names()),
                })
            }
            _ => Ok(()),
        }
    }

    /// Returns the targets of the given rows, all of which have one. `cells` are the target's own, passed apart so that
    /// the result does not borrow its table.
    pub fn read<'a>(&self, target: &TargetColumn<'_>, cells: &'a [f64], rows: &Rows) -> Result<Truth<'a>> {
        let mut values = rows.gather(cells);
        match *self {
            Self::Classes(ref levels) => {
                let (lookup, unseen) = (levels.lookup(target.table.column(target.column)), levels.len() as u32);
                Ok(Truth::Labels(
                    values.iter().map(|&cell| lookup.level(cell).unwrap_or(unseen)).collect(),
                    levels.len(),
                ))
            }
            Self::Number { log, range } => {
                target.refuse(rows, f64::is_nan, NOT_A_NUMBER)?;
                if let Some((low, high)) = range {
                    target.refuse(rows, |value| value < low || value > high, "lies outside --range")?;
                }
                if log {
                    target.refuse(rows, |value| value <= 0.0, NO_LOGARITHM)?;
                    values.to_mut().iter_mut().for_each(|value| *value = value.ln());
                }
                Ok(Truth::Numbers(values))
            }
        }
    }
}

const NOT_A_NUMBER: &str = "is not a number; correct it, give it to --missing, or pass --task classification";

/// Returns the bits of the distinct cells, stopping at one more than `limit`.
fn distinct(cells: &[f64], limit: usize) -> BTreeSet<u64> {
    // Most targets have two classes, which this finds without a branch to mispredict.
    let (mut distinct, mut recent) = (BTreeSet::new(), [None; 2]);
    for bits in cells.iter().map(|&cell| if cell == 0.0 { 0 } else { cell.to_bits() }) {
        if (recent[0] != Some(bits)) & (recent[1] != Some(bits)) {
            recent = [Some(bits), recent[0]];
            if distinct.insert(bits) && distinct.len() > limit {
                break;
            }
        }
    }
    distinct
}

fn levels_of(distinct: &BTreeSet<u64>, target: &TargetColumn<'_>) -> Levels {
    Levels::learn(distinct.iter().map(|&bits| Cell::unpack(f64::from_bits(bits))), target.table.column(target.column))
}
