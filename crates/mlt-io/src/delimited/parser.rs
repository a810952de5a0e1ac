//! Turning one chunk into rows of packed cells. Nothing here is shared between threads.

use encoding_rs::Encoding;
use foldhash::HashSet;
use mlt_core::limits::CLASSES;
use mlt_core::table::{Cell, Column};

use super::dialect::{Dialect, line_of};
use super::kernel::decimals;
use super::kernel::scan::{Fields, Record};
use super::marks::Watch;
use super::recent::Recent;
use crate::text::batch::Batch;
use crate::text::chunks::{Chunk, as_text};
use crate::text::habit::{Decimal, Habit};
use crate::text::{Syntax, summary};
use crate::values::interner::Interner;
use crate::values::missing::Missing;
use crate::values::usage::Usage;
use crate::{Delimiter, Problem};

/// All that must be settled before rows can be parsed.
pub struct Plan {
    pub dialect: Dialect,
    pub encoding: &'static Encoding,
    pub decimal: Decimal,
    /// For each column, whether neither the file's first rows nor its own have given the point a meaning.
    pub unshown: Vec<bool>,
    pub day_first: Option<bool>,
    pub missing: Missing,
    pub width: usize,
    pub usages: Vec<Usage>,
    pub used: Vec<bool>,
    /// The columns whose spellings are wanted.
    pub spelled: Vec<usize>,
}

#[derive(Default)]
pub struct Scratch {
    fields: Fields,
    recent: Recent,
    watch: Watch,
    /// For each spelled column, the bits of the numbers met, until they are too many to be classes.
    met: Vec<HashSet<u64>>,
}

impl Syntax for Plan {
    type Scratch = Scratch;

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn missing(&self) -> &Missing {
        &self.missing
    }

    fn habit(&self, index: usize, _: &Column) -> Habit {
        // What is ambiguous in a column that nobody uses is no fault.
        let usage = Some(self.usages[index]).filter(|&usage| !usage.has_values() || self.used[index]);
        Habit::new(usage.unwrap_or(Usage::Verbatim), self.decimal, self.day_first)
            .doubting_points(self.dialect.doubts_points())
    }

    fn is_interpreted(&self, index: usize, _: &Column) -> bool {
        self.usages[index] == Usage::Times || self.usages[index].has_values() && self.used[index]
    }

    fn parse(&self, chunk: &Chunk, scratch: &mut Scratch, batch: &mut Batch) -> Result<(), Problem> {
        let (plan, Scratch { fields, recent, watch, met }) = (self, scratch);
        let (text, width) = (as_text(chunk.bytes(), plan.encoding)?, plan.width);
        let unclosed = chunk.quoted.unclosed.filter(|_| !plan.dialect.forgives_quotes());
        let unclosed = unclosed.map_or(usize::MAX, |at| line_of(text.as_bytes(), at));
        fields.split(text.as_bytes(), plan.dialect.delimiter, &chunk.quoted.ranges);
        let field = |index: usize| &text[fields.span(index)];

        recent.clear();
        met.resize_with(plan.spelled.len(), HashSet::default);
        batch.n_lines = fields.n_lines();

        // Every field gets a cell, which is NaN until it is read. Rows then close up over the fields that are dropped.
        batch.cells.resize(fields.starts().len() - 1, 0.0);
        let unconverted = |&column: &usize| plan.usages[column].needs_digits() || plan.usages[column] == Usage::Ignored;
        let unconverted: Vec<usize> = (0..width).filter(unconverted).collect();
        let mut read_from = usize::MAX;
        // Converting every field at once is about four times as fast as reading one alone.
        if 4 * (width - unconverted.len()) >= width {
            let mark = plan.decimal.mark();
            let from = decimals::convert(text.as_bytes(), fields.starts(), mark, plan.dialect.quotes, &mut batch.cells);
            read_from = if unconverted.is_empty() { from } else { usize::MAX };
        } else {
            batch.cells.fill(f64::NAN);
        }

        let is_watched = watch.is_needed(plan, text);
        let (mut rows, mut next_line, mut last) = (0, usize::MAX, 0);
        for record in fields.records() {
            let (first, found) = (record.fields.start, record.fields.len());
            let blank_from = |from: usize| (from..record.fields.end).all(|index| field(index).trim().is_empty());
            if record.lines.end >= unclosed {
                return Err(Problem::UnclosedQuote { line: unclosed });
            }
            if batch.cells[first].is_nan() && blank_from(first) {
                batch.empty_rows += usize::from(found > 1);
                continue;
            }
            let spare = |index| plan.dialect.content(field(index)).is_empty();
            if found < width || !(first + width..record.fields.end).all(spare) {
                return Err(Problem::Fields { line: record.lines.start + 1, found, expected: width });
            }
            if record.lines.start != next_line {
                batch.lines.push((rows, record.lines.start));
            }
            next_line = record.lines.start + 1;
            if record.lines.len() > 1 && batch.suspect.is_none() && hides_rows(text, fields, &record, plan) {
                batch.suspect = Some(record.lines.clone());
            }

            if first != rows * width {
                batch.cells.copy_within(first..first + width, rows * width);
            }
            let row = &mut batch.cells[rows * width..][..width];
            unconverted.iter().for_each(|&column| row[column] = f64::NAN);
            for &number in plan.missing.numbers() {
                row.iter_mut().for_each(|cell| *cell = if *cell == number { f64::NAN } else { *cell });
                read_from = usize::MAX;
            }
            if first < read_from && row.iter().fold(false, |any, cell| any | cell.is_nan()) {
                for (column, cell) in row.iter_mut().enumerate().filter(|(_, cell)| cell.is_nan()) {
                    let read = || read_cell(field(first + column), column, plan, &mut batch.texts).pack();
                    *cell = match plan.usages[column] {
                        Usage::Ignored => Cell::Missing.pack(),
                        _ => recent.cell(text.as_bytes(), fields.span(first + column), column, read),
                    };
                }
            }
            for (&column, met) in plan.spelled.iter().zip(met.iter_mut()) {
                // Adding 0 makes one number of 0 and −0.
                if met.len() <= CLASSES && !row[column].is_nan() && met.insert((row[column] + 0.0).to_bits()) {
                    batch.spellings.push((column, row[column], plan.dialect.content(field(first + column)).into()));
                }
            }
            if is_watched {
                watch.check(plan, batch, (rows, record.lines.start), text, |column| fields.span(first + column));
            }
            (rows, last) = (rows + 1, first);
        }
        batch.cells.truncate(rows * width);
        let unread = (0..width).take_while(|&column| rows > 0 && plan.usages[column] == Usage::Ignored);
        let label = unread.map(|column| plan.dialect.content(field(last + column))).find(|text| !text.is_empty());
        batch.unread_label = label.filter(|label| summary::is_label(label)).map(String::from);
        Ok(())
    }
}

#[inline(never)]
fn read_cell(field: &str, column: usize, plan: &Plan, texts: &mut Vec<Interner>) -> Cell {
    let content = plan.dialect.content(field);
    plan.usages[column].cell(&content, plan.decimal.mark().plain(&content), &plan.missing, |text| {
        if texts.len() <= column {
            texts.resize_with(column + 1, Interner::default);
        }
        texts[column].index(text)
    })
}

/// Tells whether each line of a record has the fields of a row, as when two stray quotes happen to pair up.
fn hides_rows(text: &str, fields: &Fields, record: &Record, plan: &Plan) -> bool {
    let lines = &text[fields.span(record.fields.start).start..fields.span(record.fields.end - 1).end];
    let count = |line: &str| match plan.dialect.delimiter {
        Delimiter::Byte(byte) => line.split(char::from(byte)).count(),
        Delimiter::Spaces => line.split_whitespace().count(),
    };
    plan.width > 1 && lines.split(['\n', '\r']).all(|line| line.is_empty() || count(line) == plan.width)
}
