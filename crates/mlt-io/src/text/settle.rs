//! Spellings that only a whole column can settle: `1,234`, `01/02/2020`, and `-` for a missing number.
//!
//! Such cells are read as texts. Each distinct text is then judged once, and the cells are rewritten where they lie.
//!
//! Invariant: a column's [`Habit`] passes from each table of a file to the next, so no text has two readings.

use mlt_core::date::{Doubt, Written};
use mlt_core::parallel::Blocks;
use mlt_core::spelling::is_placeholder;
use mlt_core::table::{Cell, Texts};

use super::gather::{Draft, replace_texts};
use super::habit::{Decimal, Habit, Kind};
use crate::Problem;
use crate::error::shown;
use crate::values::date::is_date;
use crate::values::missing::Missing;
use mlt_core::number::{Mark, is_numeral, scaled, undressed, unit_of};

/// A column with no number among this many of its first distinct texts is one of words.
pub(super) const FIRST_WORDS: usize = 16;

/// What each text of a column stands for, if it is more than a text.
type Readings = Vec<Option<f64>>;

impl Draft {
    /// Reads a column's texts by its habit, which learns from them.
    pub fn settle(&mut self, column: usize, habit: &mut Habit, missing: &Missing) -> Result<(), Problem> {
        let is_percent = self.columns[column].texts.is_percent();
        let dates = self.words(column).take(FIRST_WORDS).filter(|text| is_date(text)).count();
        if dates > 0 {
            habit.day_first = habit.day_first.or_else(|| self.columns[column].texts.day_first());
        }
        habit.kind = match habit.kind {
            Kind::Texts => Kind::Texts,
            Kind::Dates => self.settle_dates(column, missing),
            Kind::Times { has_dates, number } => {
                self.settle_times(column, habit.day_first, has_dates, number, missing)?
            }
            Kind::Open { decimal, has_numbers } => {
                let words = self.words(column).take(FIRST_WORDS).count();
                // Looking for a number takes a pass over the table, and mere words stay words beside any.
                let unit_if = |has: bool| self.numeric_unit(column, has_numbers, has);
                let may_count = words == 0 || unit_if(false).or(unit_if(true)).is_some();
                let has_numbers = has_numbers || may_count && self.first_number(column).is_some();
                match unit_if(has_numbers).filter(|_| !self.columns[column].texts.is_empty()) {
                    Some(unit) => self.settle_numbers(column, habit, (decimal, unit), true, missing)?,
                    None if words == 0 => Kind::Open { decimal, has_numbers },
                    None if 2 * dates > words => self.settle_dates(column, missing),
                    None => Kind::Texts,
                }
            }
            Kind::Numbers { decimal, unit } => {
                if let Some(unit) = unit.filter(|&unit| unit != '%')
                    && let Some((line, value)) = self.first_number(column)
                {
                    return Err(Problem::BareNumber { line, column: self.name(column), value, unit });
                }
                self.settle_numbers(column, habit, (decimal, unit), false, missing)?
            }
        };
        if let (Kind::Numbers { decimal: Decimal::Stated(mark), .. }, Some(marked)) = (habit.kind, &habit.marked)
            && mark != marked.mark
        {
            let (line, column, value) = (marked.line, self.name(column), shown(&marked.text));
            return Err(Problem::TwoMarks { line, column, value, mark: char::from(mark.byte()) });
        }
        self.columns[column].texts.set_day_first(habit.day_first);
        self.columns[column]
            .texts
            .set_percent(is_percent || matches!(habit.kind, Kind::Numbers { unit: Some('%'), .. }));
        Ok(())
    }

    /// Returns the unit, or lack of one, of a column whose texts may be numbers and placeholders. It `had_numbers`
    /// without a unit in earlier tables, and `has_numbers` if this one counts too.
    fn numeric_unit(&self, column: usize, had_numbers: bool, has_numbers: bool) -> Option<Option<char>> {
        let Some(first) = self.words(column).next() else { return has_numbers.then_some(None) };
        // Beside bare numbers a unit may mean another scale, and without them `(1)` or `1-` may be a label.
        let unit = unit_of(first).filter(|&unit| !has_numbers || unit == '%' && !had_numbers);
        let is_numeric = self.words(column).take(FIRST_WORDS).any(|text| is_numeral(&undressed(text, unit)))
            && (unit.is_some() || has_numbers || self.words(column).any(is_numeral));
        is_numeric.then_some(unit)
    }

    /// Reads a column's numbers with separators or units, and the placeholders among its numbers. While it is `open`,
    /// the column may yet prove to be one of words. Returns the habit for later rows.
    fn settle_numbers(
        &mut self,
        column: usize,
        habit: &mut Habit,
        (mut decimal, unit): (Decimal, Option<char>),
        open: bool,
        missing: &Missing,
    ) -> Result<Kind, Problem> {
        let read = |mark: Mark| self.readings(column, |text| mark.grouped(&undressed(text, unit)));
        let count = |readings: &Readings| readings.iter().flatten().count();
        let (all, mut mark) = (self.words(column).count(), decimal.mark());
        let mut readings = read(mark);
        let complete = count(&readings) == all;
        if decimal == Decimal::Unknown || decimal == Decimal::Seen(mark) && !complete {
            let other = read(mark.other());
            // With nothing against it, the point in a plain `1.234` or `1.234%` is a decimal one.
            let is_plain = |text: &str| !habit.doubts_points && mark.plain(text.trim_end_matches('%')).is_some();
            let differs = |((usual, other), text): ((&Option<f64>, _), &str)| *usual != other && !is_plain(text);
            if count(&other) == all && !complete {
                (mark, readings) = (mark.other(), other);
            } else if count(&other) == all
                && let Some(index) = readings.iter().zip(other).zip(self.columns[column].texts.iter()).position(differs)
            {
                let (line, column, value) = self.locate(column, index);
                return Err(Problem::AmbiguousNumber { line, column, value });
            }
        }
        // A few words among the numbers stay texts, so that they, and not the numbers, are reported as bad cells.
        if open && 2 * count(&readings) < all {
            return Ok(Kind::Texts);
        }
        let first = self.words(column).next().filter(|_| open && unit.is_some() || mark != decimal.mark());
        let notice = first.and_then(|first| {
            let value = scaled(mark.grouped(&undressed(first, unit))?, first);
            Some(format!("read `{}` in column {} as {value}", shown(first), self.name(column)))
        });
        self.notices.extend(notice);
        // A point or a comma that has been given a meaning keeps it.
        let texts = &self.columns[column].texts;
        if texts.iter().zip(&readings).any(|(text, reading)| reading.is_some() && text.contains(['.', ','])) {
            decimal = Decimal::Stated(mark);
        }
        if unit == Some('%') {
            self.make_shares(column, &mut readings, &mut habit.largest_share, missing)?;
        }
        let texts = self.columns[column].texts.iter();
        readings.iter_mut().zip(texts).filter(|own| habit.usage.keeps(own.1)).for_each(|own| *own.0 = None);
        self.rewrite(column, &readings, missing);
        Ok(Kind::Numbers { decimal, unit })
    }

    /// Turns the `readings` of percentages into shares, and updates the `largest`. A bare number among them is a share
    /// too, if it is nearer to them so than it would be with the sign that it may have lost.
    fn make_shares(
        &self,
        column: usize,
        readings: &mut Readings,
        largest: &mut f64,
        missing: &Missing,
    ) -> Result<(), Problem> {
        let texts = &self.columns[column].texts;
        for (reading, text) in readings.iter_mut().zip(texts.iter()).filter(|own| own.1.contains('%')) {
            if let Some(value) = reading.as_mut().filter(|value| !missing.is_number(**value)) {
                *value = scaled(*value, text);
                *largest = largest.max(value.abs());
            }
        }
        let limit = largest.max((10.0 * *largest).min(1.0));
        let bare = |cell| match cell {
            Cell::Number(value) => Some(value),
            Cell::Text(index) => readings[index as usize].filter(|&value| !missing.is_number(value)),
            Cell::Missing => None,
        };
        let stray = self
            .column(column)
            .enumerate()
            .find_map(|(row, cell)| Some((row, bare(cell).filter(|own| own.abs() > limit)?)));
        stray.map_or(Ok(()), |(row, value)| {
            Err(Problem::BareNumber { line: self.line(row), column: self.name(column), value, unit: '%' })
        })
    }

    /// Reads the placeholders among dates as missing.
    fn settle_dates(&mut self, column: usize, missing: &Missing) -> Kind {
        let texts = &self.columns[column].texts;
        if texts.iter().any(is_placeholder) {
            self.rewrite(column, &vec![None; texts.len()], missing);
        }
        Kind::Dates
    }

    /// Reads every text of a column as the seconds since 1970, given what the rows before have held.
    fn settle_times(
        &mut self,
        column: usize,
        day_first: Option<bool>,
        has_dates: bool,
        number: Option<(usize, f64)>,
        missing: &Missing,
    ) -> Result<Kind, Problem> {
        let (texts, read) = (&self.columns[column].texts, |text: &str| Some(Written::parse(text)?.read(day_first)));
        let readings = self.readings(column, |text| Some(read(text)?.ok()?.instant()));
        let is_fault = |(reading, text): (&Option<f64>, &str)| reading.is_none() && !is_placeholder(text);
        if let Some(index) = readings.iter().zip(texts.iter()).position(is_fault) {
            let (line, column, value) = self.locate(column, index);
            let expected = match read(texts.get(index as u32)).and_then(Result::err) {
                Some(Doubt::Ambiguous) => return Err(Problem::AmbiguousDate { line, column, value }),
                Some(Doubt::NotDayFirst) => "a date with the day first, as this column's are taken to be",
                Some(Doubt::NotMonthFirst) => "a date with the month first, as this column's are taken to be",
                None => "a date or a time, such as 2024-01-31 or 2024-01-31 14:30",
            };
            return Err(Problem::Date { line, column, value, expected });
        }
        let has_dates = has_dates || readings.iter().any(Option::is_some);
        let number = number.or_else(|| self.first_number(column));
        if let (true, Some((line, value))) = (has_dates, number) {
            let expected = "a date, though other cells of the column are";
            return Err(Problem::Date { line, column: self.name(column), value: value.to_string(), expected });
        }
        self.rewrite(column, &readings, missing);
        Ok(Kind::Times { has_dates, number })
    }

    /// Drops the last columns, from `least` on, while they have no value.
    pub fn drop_empty_columns(&mut self, least: usize) {
        let old = self.columns.len();
        let filled = (least..old).rfind(|&column| self.column(column).any(|cell| cell != Cell::Missing));
        let (new, rows) = (filled.map_or(least, |column| column + 1), self.cells.len() / old);
        if new < old {
            (0..rows).for_each(|row| self.cells.copy_within(row * old..row * old + new, row * new));
            self.cells.truncate(rows * new);
            self.columns.truncate(new);
        }
    }

    /// Returns the texts of a column that are not placeholders.
    fn words(&self, column: usize) -> impl Iterator<Item = &str> {
        self.columns[column].texts.iter().filter(|text| !is_placeholder(text))
    }

    /// Returns the line and value of a column's first number.
    fn first_number(&self, column: usize) -> Option<(usize, f64)> {
        let number = |(row, cell)| if let Cell::Number(value) = cell { Some((self.line(row), value)) } else { None };
        self.column(column).enumerate().find_map(number)
    }

    pub(super) fn column(&self, column: usize) -> impl DoubleEndedIterator<Item = Cell> {
        self.cells.chunks_exact(self.columns.len()).map(move |row| Cell::unpack(row[column]))
    }

    fn readings(&self, column: usize, read: impl Fn(&str) -> Option<f64> + Sync) -> Readings {
        let texts = &self.columns[column].texts;
        let block =
            |block: std::ops::Range<usize>| block.map(|index| read(texts.get(index as u32))).collect::<Vec<_>>();
        Blocks::new(texts.len(), 200).map(block).concat()
    }

    /// Turns texts into their readings, and placeholders into missing values.
    fn rewrite(&mut self, column: usize, readings: &Readings, missing: &Missing) {
        let (name, mut kept) = (self.name(column), Texts::default());
        let settle = |(text, reading): (&str, &Option<f64>)| match *reading {
            Some(value) if missing.is_number(value) => Cell::Missing,
            Some(value) => Cell::Number(value),
            None if is_placeholder(text) => {
                self.notices.push(format!("read `{text}` in column {name} as missing"));
                Cell::Missing
            }
            None => Cell::Text(kept.push(text)),
        };
        let settled: Vec<Cell> = self.columns[column].texts.iter().zip(readings).map(settle).collect();
        replace_texts(&mut self.cells, self.columns.len(), column, |index| settled[index]);
        self.columns[column].texts = kept;
    }

    pub(super) fn line(&self, row: usize) -> usize {
        self.lines.of(row).expect("the first row's line is always noted")
    }

    fn name(&self, column: usize) -> String {
        self.columns[column]
            .name
            .as_deref()
            .map_or_else(|| (column + 1).to_string(), |name| format!("`{}`", shown(name)))
    }

    /// Returns the first line that holds a text of a column, the column's name and the text.
    fn locate(&self, column: usize, index: usize) -> (usize, String, String) {
        let row = self.column(column).position(|cell| cell == Cell::Text(index as u32));
        let line = self.line(row.expect("every text is in some row"));
        (line, self.name(column), shown(self.columns[column].texts.get(index as u32)))
    }
}
