//! What the formats whose cells have types, Parquet and xlsx, have in common.
//!
//! An [`Encoder`] makes the cells of one column, and [`Tables`] settles and delivers them.
//!
//! Invariant: a value becomes the cell that its spelling in a CSV file would.

mod encoder;
mod guard;

use std::fs::File;
use std::sync::Arc;

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::DateTimePrinter;
use mlt_core::check;
use mlt_core::table::{Column, Lines, Table};

pub use self::encoder::Encoder;
pub use self::guard::guarded;
use crate::source::{Opened, spool};
use crate::text::gather::Draft;
use crate::text::habit::{Decimal, Habit};
use crate::values::missing::Missing;
use crate::values::usage::{Usage, used};
use crate::{Problem, ReadOptions, limits};

/// Returns a file that holds the content, and the size of what it came from before any decompression.
pub fn seekable(mut source: Opened) -> Result<(Arc<File>, u64), Problem> {
    let file = source.file.map_or_else(|| spool(&mut source.stream), Ok).map_err(Problem::Read)?;
    Ok((file, source.meter.size()))
}

/// Refuses more `cells` than the limit, of which the file has `earned` some by its size.
pub fn check_cells(cells: usize, earned: usize) -> mlt_core::Result<()> {
    check::within("cells for a file of this size", cells, limits::PACKED_CELLS.saturating_add(earned))
}

/// Spells a date as ISO 8601 does, with its time of day unless that is midnight.
/// A clock that is some `minutes` ahead of UTC always shows its time, and then that offset.
pub fn spell_date(date: DateTime, minutes: i32, text: &mut String) {
    let printed = match date.time() == Time::midnight() && minutes == 0 {
        true => DateTimePrinter::new().print_date(&date.date(), &mut *text),
        false => DateTimePrinter::new().print_datetime(&date, &mut *text),
    };
    printed.expect("a string takes any text");
    if minutes != 0 {
        let digits = |number: u32| [number / 10, number % 10].map(|digit| char::from(b'0' + digit as u8));
        let ([a, b], [c, d]) = (digits(minutes.unsigned_abs() / 60), digits(minutes.unsigned_abs() % 60));
        text.extend([if minutes < 0 { '-' } else { '+' }, a, b, ':', c, d]);
    }
}

/// What passes from each table of a file to the next.
pub struct Tables<'a> {
    names: Vec<Option<String>>,
    habits: Vec<Habit>,
    missing: &'a Missing,
    pub notices: Vec<String>,
}

impl<'a> Tables<'a> {
    /// Starts on columns with these `names`, and returns an encoder for each.
    pub fn new(
        names: Vec<Option<String>>,
        options: &ReadOptions,
        missing: &'a Missing,
    ) -> Result<(Self, Vec<Encoder<'a>>), Problem> {
        let columns: Vec<Column> =
            names.iter().map(|name| Column { name: name.clone(), ..Column::default() }).collect();
        let (usages, spelled) = Usage::of_columns(&columns, options);
        let decimal = Decimal::stated(options.decimal)?.unwrap_or(Decimal::Unknown);
        let habits = usages.iter().map(|&usage| Habit::new(usage, decimal, options.day_first)).collect();
        let used = used(&columns, options);
        let encoder =
            |(column, usage)| Encoder::new(usage, used[column], spelled.contains(&column), decimal.mark(), missing);
        let encoders = usages.into_iter().enumerate().map(encoder).collect();
        Ok((Self { names, habits, missing, notices: Vec::new() }, encoders))
    }

    /// Joins the `cells` that the `encoders` have made since the last call with their texts.
    pub fn draft<'e>(
        &mut self,
        cells: Vec<f64>,
        lines: Lines,
        encoders: impl Iterator<Item = &'e mut Encoder<'a>>,
    ) -> Draft
    where
        'a: 'e,
    {
        let mut columns = Vec::new();
        for (column, (encoder, name)) in encoders.zip(&self.names).enumerate() {
            let line = |value| lines.of(cells.chunks_exact(self.names.len()).position(|row| row[column] == value)?);
            self.habits[column].note(encoder.take_marked(column, line).as_ref());
            columns.push(encoder.take(name.clone()));
        }
        Draft { cells, columns, lines, ..Draft::default() }
    }

    /// Reads the texts that only a whole column can settle.
    pub fn settle(&mut self, mut draft: Draft) -> Result<Table<'static>, Problem> {
        for (column, habit) in self.habits.iter_mut().enumerate() {
            draft.settle(column, habit, self.missing)?;
        }
        draft.notices.retain(|notice| !self.notices.contains(notice));
        self.notices.append(&mut draft.notices);
        Ok(Table::new(draft.cells, draft.columns, draft.lines)?)
    }
}
