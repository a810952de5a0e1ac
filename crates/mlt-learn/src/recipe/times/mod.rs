//! The column that orders the rows: dates, or numbers, which may be the [`digits`] of dates.
//!
//! Invariant: the training rows and the test rows are read by one rule, so that their times compare.

mod digits;

use mlt_core::date::{Moment, Written, shown_order};
use mlt_core::parallel::Blocks;
use mlt_core::table::Cell;

use self::digits::Layout;
use super::plan::{Side, in_test};
use crate::prepare::dates::{self, WORK_PER_DATE, Years};
use crate::prepare::levels::number;
use crate::prepare::{Fault, number_name};
use crate::{Error, Result};

const NO_TIME: &str = "is not a time; every row needs a date, such as 2024-01-31, or every row a finite number";

/// The time of each row of the main table, and then of the test table.
#[derive(Debug)]
pub struct Times {
    /// Seconds since 1970, if they are dates.
    pub values: Vec<f64>,
    are_dates: bool,
}

impl Times {
    /// Reads a column of each side, and checks that test rows come after all others.
    pub fn read(sides: &[(Side<'_>, usize)]) -> Result<Self> {
        let column = |(&(side, column), at): (_, usize)| Column { side, column, is_test: at > 0 };
        let columns = Vec::from_iter(sides.iter().zip(0..).map(column));
        let numbers = Vec::from_iter(columns.iter().flat_map(|own| own.cells().filter_map(|cell| own.number(cell))));
        let (has_dates, stated) = (columns.iter().any(Column::has_dates), dates::order(sides[0].0.table, sides[0].1));
        let layout = digits::layout(&numbers, stated, has_dates).map_err(|problem| columns[0].fault(0, problem))?;

        let are_dates = has_dates || layout.is_some();
        let values = match are_dates {
            true => instants(&columns, layout, &numbers)?,
            false => columns.iter().map(Column::as_numbers).collect::<Result<Vec<_>>>()?.concat(),
        };
        let (times, trained) = (Self { values, are_dates }, sides[0].0.rows.len());
        let last = times.values[..trained].iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let Some(at) = times.values[trained..].iter().position(|&time| time <= last) else { return Ok(times) };
        let (test, time, last) = (sides[1].0, times.spell(times.values[trained + at]), times.spell(last));
        Err(in_test(Error::Refused(format!(
            "{} has the time {time}, but the training rows go on to {last}, and --time needs every test row to be later; \
             split the files by time, or join them and leave out --test",
            test.table.place(test.rows.get(at))
        ))))
    }

    pub fn spell(&self, time: f64) -> String {
        if self.are_dates { Moment { clock: time, offset: 0 }.to_string() } else { number_name(time) }
    }
}

/// Reads every row as a date, and the `numbers` among them in their `layout`. All rows together show the century.
fn instants(columns: &[Column<'_>], layout: Option<Layout>, numbers: &[f64]) -> Result<Vec<f64>> {
    let shown = numbers.iter().find_map(|&value| shown_order([layout?.spell(value)?.as_str()].into_iter()));
    let dates = columns.iter().map(|column| column.as_dates(layout, shown)).collect::<Result<Vec<_>>>()?;
    let years = dates.iter().flatten().map(|&(moment, lacks_century)| Years::of(moment.date().0, lacks_century));
    let century = years.fold(Years::default(), Years::join).century();
    let placed = columns.iter().zip(&dates).flat_map(|(column, dates)| {
        dates.iter().enumerate().map(move |(at, &(moment, lacks_century))| {
            century.place(moment, lacks_century).map(Moment::instant).map_err(|problem| column.fault(at, problem))
        })
    });
    placed.collect()
}

/// The times of one table.
struct Column<'a> {
    side: Side<'a>,
    column: usize,
    is_test: bool,
}

impl Column<'_> {
    fn cell(&self, at: usize) -> Cell {
        self.side.table.cell(self.side.rows.get(at), self.column)
    }

    fn cells(&self) -> impl Iterator<Item = Cell> {
        (0..self.side.rows.len()).map(|at| self.cell(at))
    }

    fn fault(&self, at: usize, problem: &'static str) -> Error {
        let fault = Fault { column: self.column, cell: self.cell(at), problem };
        self.blame(fault.in_row(self.side.table, self.side.rows.get(at)))
    }

    fn blame(&self, error: Error) -> Error {
        if self.is_test { in_test(error) } else { error }
    }

    fn text(&self, cell: Cell) -> Option<&str> {
        if let Cell::Text(index) = cell { Some(self.side.table.text(self.column, index)) } else { None }
    }

    /// Reads a number, which may be stored as a text.
    fn number(&self, cell: Cell) -> Option<f64> {
        self.text(cell).map_or(Some(cell.pack()).filter(|value| value.is_finite()), number)
    }

    fn has_dates(&self) -> bool {
        self.cells()
            .filter_map(|cell| self.text(cell))
            .any(|text| number(text).is_none() && Written::parse(text).is_some())
    }

    fn as_numbers(&self) -> Result<Vec<f64>> {
        self.cells().enumerate().map(|(at, cell)| self.number(cell).ok_or_else(|| self.fault(at, NO_TIME))).collect()
    }

    /// Returns each row's date, and whether its year has two digits. `shown` is the order that the numbers show.
    fn as_dates(&self, layout: Option<Layout>, shown: Option<bool>) -> Result<Vec<(Moment, bool)>> {
        let day_first = match shown {
            Some(_) => dates::order(self.side.table, self.column).or(shown),
            None => dates::settled_order(self.side.table, self.column).map_err(|error| self.blame(error))?,
        };
        let date = |cell: Cell| match (self.number(cell), layout) {
            (Some(value), Some(layout)) => dates::read_text(&layout.spell(value)?, day_first),
            (Some(value), None) => Some(Ok((Moment::of_digits(value)?, false))),
            (None, _) => dates::read_text(self.text(cell)?, day_first),
        };
        let read = |at| date(self.cell(at)).unwrap_or(Err(NO_TIME)).map_err(|problem| self.fault(at, problem));
        let blocks =
            Blocks::new(self.side.rows.len(), WORK_PER_DATE).map(|block| block.map(&read).collect::<Result<Vec<_>>>());
        Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
