//! Workbooks of Excel.
//!
//! [`archive`] checks the zip file, [`choice`] picks the sheet, and [`layout`] finds the table among the first of its
//! [`rows`]. A row's number in the sheet serves as its line.
//!
//! Invariant: cells are streamed, so an empty one costs nothing unless it lies within the table.

mod archive;
mod choice;
mod layout;
mod percent;
mod rows;

use std::fmt::Display;
use std::io::BufReader;
use std::mem::{replace, take};

use calamine::Reader;
use mlt_core::Context;
use mlt_core::table::{Cell, Lines};

use self::layout::Layout;
use self::percent::Percents;
use self::rows::{COLUMNS, Row, Rows, Value, Workbook};
use crate::delimited::sniff::Judge;
use crate::error::shown;
use crate::read::{BATCH_CELLS, Delivery, report};
use crate::source::Opened;
use crate::text::gather::Draft;
use crate::text::summary;
use crate::text::total::Totals;
use crate::typed::{Encoder, Tables, check_cells, guarded, seekable};
use crate::values::missing::Missing;
use crate::{Problem, ReadOptions, Source, limits, memory};

/// Rows between reports of progress.
const REPORTED: usize = 1024;

pub fn read(
    source: Opened,
    options: &ReadOptions,
    cx: &Context<'_>,
    delivery: Delivery<'_>,
) -> Result<Source, Problem> {
    let (file, size) = seekable(source)?;
    let is_stale = guarded(damaged, || archive::check(&file, size))?;
    let mut workbook = guarded(damaged, || Workbook::new(BufReader::new(&*file)).map_err(damaged))?;
    let missing = Missing::new(&options.missing);
    let judge = Judge { options, missing: &missing };
    let sheet = choice::choose(&mut workbook, &judge)?;
    let percents = Percents::find(&mut workbook, &sheet)?;
    let mut rows = Rows::new(&mut workbook, &sheet, options.skip, is_stale)?;
    rows.percents = percents;
    let Layout { columns, header, body, notices } = Layout::take(&mut rows, &judge)?.ok_or(emptiness(options.skip))?;

    let mut places = vec![None; COLUMNS];
    columns.keys().enumerate().for_each(|(place, &column)| places[column] = Some(place));
    let (mut tables, encoders) = Tables::new(columns.into_values().collect(), options, &missing)?;
    tables.notices = notices;
    let mut grid = Grid { places, encoders, header, ..Grid::default() };
    let (mut body, mut totals) = (body.into_iter(), Totals::new(&options.total_row));
    while let Some(row) = body.next().map_or_else(|| rows.next(), |row| Ok(Some(row)))? {
        if grid.rows.is_multiple_of(REPORTED) {
            report(cx, (row.number as f64 / rows.stated_length() as f64).min(1.0))?;
        }
        if !delivery.whole && grid.cells.len() >= BATCH_CELLS && grid.reaches(&row) {
            let draft = grid.take(&mut tables);
            let mut table = tables.settle(draft)?;
            totals.count(table.edit().0, grid.encoders.len());
            (delivery.visit)(table)?;
        }
        grid.push(&row, rows.has_results)?;
    }
    if grid.rows == 0 {
        return Err(Problem::HeaderAlone);
    }
    let mut draft = grid.take(&mut tables);
    let total = totals.judge(&mut draft)?;
    if !draft.cells.is_empty() {
        (delivery.visit)(tables.settle(draft)?)?;
    }

    let outside = grid.outside.map(|(first, count)| match count {
        1 => format!("ignored cell {first}, which lies beside the table"),
        _ => format!("ignored {count} cells that lie beside the table, from {first}"),
    });
    tables.notices.extend(outside.into_iter().chain(total).chain(rows.footer));
    let description = format!("xlsx, sheet `{}`, {} a header", shown(&sheet), if header { "with" } else { "without" });
    Ok(Source { description, notices: tables.notices })
}

/// The table that is being filled.
#[derive(Default)]
struct Grid<'a> {
    /// For each column of the sheet, its place in the table.
    places: Vec<Option<usize>>,
    encoders: Vec<Encoder<'a>>,
    header: bool,
    cells: Vec<f64>,
    lines: Lines,
    /// The rows and values so far, with those of earlier tables.
    rows: usize,
    values: usize,
    /// The first cell beside the table, and the number of them.
    outside: Option<(String, usize)>,
    /// The label of a total that starts the last row, in a column that is not read.
    unread_label: Option<String>,
}

impl<'a> Grid<'a> {
    /// Tells whether a row has a value within the table.
    fn reaches(&self, row: &Row<'_>) -> bool {
        row.values.iter().any(|(column, _)| self.places[*column].is_some())
    }

    /// Returns the rows since the last call.
    fn take(&mut self, tables: &mut Tables<'a>) -> Draft {
        self.cells.shrink_to_fit();
        let lines = replace(&mut self.lines, Lines::after(self.rows));
        let draft = tables.draft(take(&mut self.cells), lines, self.encoders.iter_mut());
        Draft { unread_label: self.unread_label.take(), ..draft }
    }

    /// Appends a row, unless it has nothing within the table. `has_results` tells whether formulas were calculated.
    fn push(&mut self, row: &Row<'_>, has_results: bool) -> Result<(), Problem> {
        let (width, start) = (self.encoders.len(), self.cells.len());
        for (column, value) in &row.values {
            let Some(place) = self.places[*column] else {
                if !self.header {
                    return Err(Problem::StrayCell { cell: row.cell_name(*column) });
                }
                self.outside.get_or_insert_with(|| (row.cell_name(*column), 0)).1 += 1;
                continue;
            };
            if self.cells.len() == start {
                self.rows += 1;
                check_cells(self.rows * width, limits::CELLS_PER_KEY * self.values)?;
                memory::reserve(&mut self.cells, width, 2 * start)?;
                self.cells.resize(start + width, Cell::Missing.pack());
                self.lines.note(start / width, row.number);
                self.unread_label = match value {
                    Value::Text(text) if self.encoders[place].is_ignored() && summary::is_label(text.trim()) => {
                        Some(text.trim().into())
                    }
                    _ => None,
                };
            }
            self.values += 1;
            let (encoder, spell) = (&mut self.encoders[place], || value.spelled().into_owned());
            self.cells[start + place] = match value {
                _ if encoder.is_ignored() => continue,
                Value::Number(number) => encoder.number(*number, spell),
                Value::Text(text) => encoder.text(text),
                Value::Percent(share) => encoder.percent(*share, spell),
                Value::DoubtfulZero { is_percent: true } if has_results => encoder.percent(0.0, || "0%".into()),
                Value::DoubtfulZero { .. } if has_results => encoder.number(0.0, spell),
                _ if !encoder.is_used => continue,
                _ => return Err(Problem::Uncalculated { cell: row.cell_name(*column) }),
            };
        }
        Ok(())
    }
}

fn emptiness(skip: usize) -> Problem {
    if skip > 0 { Problem::AllSkipped { lines: skip } } else { Problem::Empty }
}

fn damaged(reason: impl Display) -> Problem {
    Problem::Xlsx { reason: shown(&reason.to_string()) }
}
