//! The rows of a sheet, one at a time, with only the cells that hold something.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, ExcelDateTime, Xlsx, XlsxCellReader};
use jiff::civil::{Date, Time};
use mlt_core::spelling::move_point;

use super::damaged;
use super::percent::Percents;
use crate::delimited::dialect::tidy;
use crate::text::footer;
use crate::typed::{guarded, spell_date};
use crate::{Problem, push_number};

/// The columns of a sheet: A to XFD.
pub const COLUMNS: usize = 1 << 14;

pub type Workbook<'f> = Xlsx<BufReader<&'f File>>;

pub enum Value<'a> {
    Number(f64),
    /// A number that is shown as a percentage, as it is stored.
    Percent(f64),
    Text(Cow<'a, str>),
    /// A formula without a result.
    Uncalculated,
    /// A formula with the result 0, which a writer that cannot calculate gives to all of them.
    DoubtfulZero {
        is_percent: bool,
    },
}

impl Value<'_> {
    /// Returns what a CSV file would hold.
    pub fn spelled(&self) -> Cow<'_, str> {
        match self {
            Self::Number(value) => {
                let mut text = Vec::new();
                push_number(&mut text, *value);
                String::from_utf8(text).expect("numbers are ASCII").into()
            }
            Self::Percent(value) => format!("{}%", move_point(*value, 2)).into(),
            Self::Text(text) => tidy(text),
            Self::Uncalculated | Self::DoubtfulZero { .. } => "0".into(),
        }
    }
}

/// A row with at least one value.
pub struct Row<'a> {
    /// Its number in the sheet, from 1.
    pub number: usize,
    /// Each value, with its column from 0.
    pub values: Vec<(usize, Value<'a>)>,
}

impl Row<'_> {
    /// Names the cell in a column, such as `AB7`.
    pub fn cell_name(&self, column: usize) -> String {
        let steps = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
        steps.fold(self.number.to_string(), |name, rest| format!("{}{name}", char::from(b'A' + (rest % 26) as u8)))
    }
}

pub struct Rows<'a, 'f> {
    cells: XlsxCellReader<'a, BufReader<&'f File>>,
    /// The rows to pass over.
    skip: usize,
    /// The row that has been begun, and whether the sheet has ended.
    open: Option<Row<'a>>,
    ended: bool,
    /// Whether a formula's result of 0 can be believed: the workbook was calculated, or some formula has another.
    pub has_results: bool,
    pub percents: Percents,
    /// Rows that were read to see whether the sheet ends in a footer, and the notice if it does.
    ahead: VecDeque<Row<'a>>,
    pub footer: Option<String>,
}

impl<'a, 'f> Rows<'a, 'f> {
    pub fn new(workbook: &'a mut Workbook<'f>, sheet: &str, skip: usize, is_stale: bool) -> Result<Self, Problem> {
        let cells = guarded(damaged, move || workbook.worksheet_cells_reader(sheet).map_err(damaged))?;
        let (percents, ahead, footer) = Default::default();
        Ok(Self { cells, skip, open: None, ended: false, has_results: !is_stale, percents, ahead, footer })
    }

    /// Returns the number of the last row, as the sheet states it.
    pub fn stated_length(&self) -> usize {
        self.cells.dimensions().end.0 as usize + 1
    }

    /// Returns the next row that is not of the footer.
    pub fn next(&mut self) -> Result<Option<Row<'a>>, Problem> {
        let Some(row) = self.ahead.pop_front().map_or_else(|| self.read(), |row| Ok(Some(row)))? else {
            return Ok(None);
        };
        let is_note = |own: &Row<'_>| matches!(own.values[..], [(_, Value::Text(_))]);
        while !is_note(&row) && self.ahead.len() < footer::MOST_LINES && self.ahead.back().is_none_or(is_note) {
            let Some(next) = self.read()? else {
                let (edge, above) = &row.values[0];
                if let Some(Row { number, values }) = self.ahead.front().filter(|own| own.values[0].0 <= *edge) {
                    let (first, is_apart) = (values[0].1.spelled(), *number > row.number + 1);
                    self.footer = footer::notice(&above.spelled(), &first, is_apart, self.ahead.len());
                }
                self.ahead.retain(|_| self.footer.is_none());
                break;
            };
            self.ahead.push_back(next);
        }
        Ok(Some(row))
    }

    fn read(&mut self) -> Result<Option<Row<'a>>, Problem> {
        guarded(damaged, || {
            while !self.ended {
                let Some(cell) = self.cells.next_cell_with_formula_metadata().map_err(damaged)? else { break };
                let (number, column) = (cell.pos.0 as usize + 1, cell.pos.1 as usize);
                let value = match self.value(cell.value, cell.formula.is_some()) {
                    Some(Value::Number(number)) if self.percents.has(cell.pos) => Some(Value::Percent(number)),
                    Some(Value::DoubtfulZero { .. }) => {
                        Some(Value::DoubtfulZero { is_percent: self.percents.has(cell.pos) })
                    }
                    value => value,
                };
                let Some(value) = value.filter(|_| number > self.skip) else { continue };
                match &mut self.open {
                    _ if column >= COLUMNS => return Err(damaged("a cell lies past column XFD")),
                    Some(row) if number < row.number || number == row.number && row.values.len() == COLUMNS => {
                        return Err(damaged(format_args!("the cells of row {number} are out of order")));
                    }
                    Some(row) if number == row.number => row.values.push((column, value)),
                    open => {
                        let mut values = Vec::with_capacity(open.as_ref().map_or(0, |row| row.values.len()));
                        values.push((column, value));
                        if let Some(row) = open.replace(Row { number, values }) {
                            return Ok(Some(row));
                        }
                    }
                }
            }
            self.ended = true;
            Ok(self.open.take())
        })
    }

    /// Returns what a cell holds, unless it is blank.
    fn value(&mut self, data: DataRef<'a>, is_formula: bool) -> Option<Value<'a>> {
        let text: Cow<'a, str> = match data {
            DataRef::Empty => return is_formula.then_some(Value::Uncalculated),
            DataRef::Float(0.0) if is_formula && !self.has_results => {
                return Some(Value::DoubtfulZero { is_percent: false });
            }
            DataRef::DateTime(time) if time.as_f64() == 0.0 && is_formula && !self.has_results => {
                return Some(Value::DoubtfulZero { is_percent: false });
            }
            DataRef::Float(number) => return Some(self.number(number, is_formula)),
            DataRef::Int(number) => return Some(self.number(number as f64, is_formula)),
            DataRef::DateTime(time) => match spell_time(time) {
                Some(text) => text.into(),
                None => return Some(self.number(time.as_f64(), is_formula)),
            },
            DataRef::SharedString(text) => text.into(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.into(),
            DataRef::Bool(truth) => if truth { "TRUE" } else { "FALSE" }.into(),
            DataRef::Error(_) => "#N/A".into(),
        };
        self.has_results |= is_formula;
        (!text.trim().is_empty()).then_some(Value::Text(text))
    }

    fn number(&mut self, number: f64, is_formula: bool) -> Value<'a> {
        self.has_results |= is_formula;
        Value::Number(number)
    }
}

/// Spells a date or a time of day. A duration, or a number that no calendar has, is left as its count of days.
fn spell_time(time: ExcelDateTime) -> Option<String> {
    /// The day after 31 December 9999.
    const END: f64 = 2_958_466.0;
    if time.is_duration() || !(0.0..END).contains(&time.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let clock = Time::new(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000).ok()?;
    if time.as_f64() < 1.0 {
        return Some(clock.to_string());
    }
    let mut text = String::new();
    spell_date(Date::new(year as i16, month as i8, day as i8).ok()?.to_datetime(clock), 0, &mut text);
    Some(text)
}
