//! Columns of dates: telling them from ids and codes, and choosing the cycles that their rows can teach.
//!
//! The thresholds are judgements. A cycle is used once the rows go round it and are several to each of its levels.

mod century;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use mlt_core::date::{DAY, Doubt, Moment, Written, YEAR_IN_DOUBT, may_start_with_year, shown_order};
use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Table};

pub use self::century::{Century, Years};
use super::encoder::{Category, Number};
use super::levels::{Levels, MISSING, is_absent};
use super::parts::Part;
use super::profile::Profile;
use super::rows::Rows;
use super::{Fault, value_of};
use crate::{Result, Value};

/// The cells from which a column of texts is judged.
const SAMPLE: usize = 4096;
/// Where dates could be codes, as `10.11.12` could, at most one cell in this many may be something else.
const RARE: usize = 100;
/// Such dates are codes unless there are this many different ones.
const LEAST_DOUBTFUL: usize = 6;
/// Databases write this year, or only zeros, where there is no date.
const NEVER: i64 = 9999;
/// Up to this many days, such as those of a few batches, are each a level.
const FEW_DAYS: usize = 12;
/// The cost of reading a date, in multiply-adds. Empirical.
pub const WORK_PER_DATE: usize = 200;

/// Reads a date, or nothing if it is missing. `day_first` says how to read `01/02/2020`.
/// The date comes with whether its year has two digits.
pub fn read(
    value: Value<'_>,
    day_first: Option<bool>,
    century: Century,
) -> Result<Option<(Moment, bool)>, &'static str> {
    let moment = match value {
        Value::Missing => return Ok(None),
        Value::Number(number) if number.is_nan() => return Ok(None),
        Value::Number(digits) => Moment::of_digits(digits).map(|moment| (moment, false)),
        Value::Text(text) => match read_text(text, day_first).transpose()? {
            Some((moment, _)) if moment.date().0 == NEVER => return Ok(None),
            Some((moment, lacks_century)) => Some((century.place(moment, lacks_century)?, lacks_century)),
            None if is_absent(text) || text.starts_with("0000-00-00") => return Ok(None),
            None => None,
        },
    };
    moment.map(Some).ok_or("is not a date, such as 2024-01-31; correct it, give it to --missing, or fit with the column in --category or --drop")
}

/// Reads a text, if it is a date, and tells whether its year has two digits.
pub fn read_text(text: &str, day_first: Option<bool>) -> Option<Result<(Moment, bool), &'static str>> {
    let written = Written::parse(text)?;
    Some(written.read(day_first).map(|moment| (moment, written.lacks_century())).map_err(|doubt| match doubt {
        Doubt::Ambiguous => Written::ambiguity(text),
        Doubt::NotDayFirst => "is not a date with the day first, as this column's are",
        Doubt::NotMonthFirst => "is not a date with the month first, as this column's are",
    }))
}

/// Returns the order of day and month in a column.
pub fn order(table: &Table<'_>, column: usize) -> Option<bool> {
    table.column(column)?.texts.day_first()
}

/// Returns the order of day and month in a column that is used as dates, or names the first cell that needs one.
pub fn settled_order(table: &Table<'_>, column: usize) -> Result<Option<bool>> {
    let order = order(table, column);
    let Some(texts) = table.column(column).map(|own| &own.texts).filter(|_| order.is_none()) else { return Ok(order) };
    let doubtful = match may_start_with_year(texts.iter()) {
        true => texts.iter().position(|text| Written::parse(text).is_some()).map(|index| (index, YEAR_IN_DOUBT)),
        false => texts.iter().position(Written::is_ambiguous).map(|at| (at, Written::ambiguity(texts.get(at as u32)))),
    };
    let fault = |(index, problem): (usize, &'static str)| {
        let cell = Cell::Text(index as u32);
        let row = (0..table.n_rows()).find(|&row| table.cell(row, column) == cell)?;
        Some(Fault { column, cell, problem }.in_row(table, row))
    };
    doubtful.and_then(fault).map_or(Ok(None), Err)
}

/// Spells a number of days since 1970, to the second.
pub fn spell_days(days: f64) -> String {
    Moment { clock: (days * DAY).round(), offset: 0 }.to_string()
}

/// Tells whether the given rows of a column are dates that differ, but for slips that must be reported.
pub fn are_dates(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> bool {
    let cells = rows.iter().map(|row| table.cell(row, column));
    let values = cells.map(|cell| value_of(cell, table.column(column)));
    if profile.is_numeric() {
        // Ids that count up within one month would all be dates too.
        let name = || table.name(column).unwrap_or_default().to_lowercase();
        let spans_months = (profile.least / 100.0).floor() < (profile.most / 100.0).floor();
        return Moment::of_digits(profile.least).is_some()
            && (spans_months || profile.least < profile.most && name().contains("date"))
            && values.clone().all(|value| read(value, None, Century::default()).is_ok());
    }
    let (mut sure, mut doubtful, mut others, mut different) = (0, 0, 0, Vec::new());
    let (texts, are_months) = (values.clone().filter_map(text), OnceCell::new());
    // Days without a year are a category.
    let is_dated = |written: &Written| {
        !written.may_lack_year() || *are_months.get_or_init(|| shown_order(texts.clone()) == Some(false))
    };
    for value in values.filter(|value| *value != Value::Missing).step_by(profile.present().div_ceil(SAMPLE).max(1)) {
        let is_sure = match value {
            Value::Text(text) if is_absent(text) => continue,
            Value::Text(text) => Written::parse(text).filter(is_dated).map(Written::is_sure),
            value => read(value, None, Century::default()).ok().map(|_| false),
        };
        *is_sure.map_or(&mut others, |is_sure| if is_sure { &mut sure } else { &mut doubtful }) += 1;
        if is_sure.is_some() && different.len() < LEAST_DOUBTFUL && !different.contains(&value) {
            different.push(value);
        }
    }
    different.len() >= if sure > 0 { 2 } else { LEAST_DOUBTFUL } && (sure > others || sure + doubtful > RARE * others)
}

fn text(value: Value<'_>) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

/// Where in the calendar some rows lie.
pub struct Calendar {
    position: usize,
    rows: usize,
    has_gaps: bool,
    /// The first and the last reading of the clock.
    ends: (f64, f64),
    /// One bit for each value that occurs of a month, a weekday, an hour and a day of the month.
    seen: [u32; 4],
    /// The days, up to one more than [`FEW_DAYS`].
    days: BTreeSet<i64>,
    years: Years,
    century: Century,
}

impl Calendar {
    /// Looks at the given rows. A cell that is no date is passed over here, and reported when it is encoded.
    pub fn of(table: &Table<'_>, rows: &Rows, position: usize) -> Self {
        let usual = Self::within(table, rows, position, Century::default());
        match usual.years.century() {
            century if usual.years.lack_century() && century.is_unusual() => {
                Self::within(table, rows, position, century)
            }
            century => Self { century, ..usual },
        }
    }

    fn within(table: &Table<'_>, rows: &Rows, position: usize, century: Century) -> Self {
        let day_first = order(table, position).or(Some(true));
        let block = |block: std::ops::Range<usize>| {
            let ends = (f64::INFINITY, f64::NEG_INFINITY);
            let (days, years) = Default::default();
            let mut own = Self { position, rows: 0, has_gaps: false, ends, seen: [0; 4], days, years, century };
            for cell in block.map(|at| table.cell(rows.get(at), position)) {
                match read(value_of(cell, table.column(position)), day_first, century) {
                    Ok(Some((moment, lacks_century))) => own.add(moment, lacks_century),
                    _ => own.has_gaps = true,
                }
            }
            own
        };
        Blocks::new(rows.len(), WORK_PER_DATE).reduce(block, |all, own| {
            (all.rows, all.has_gaps) = (all.rows + own.rows, all.has_gaps || own.has_gaps);
            all.years = all.years.join(own.years);
            all.note(own.ends, own.seen, own.days);
        })
    }

    fn add(&mut self, moment: Moment, lacks_century: bool) {
        let (year, month, day) = moment.date();
        self.years = self.years.join(Years::of(year, lacks_century));
        let values = [month, moment.weekday(), Part::Hour.of(moment) as u32, day];
        self.rows += 1;
        self.note((moment.clock, moment.clock), values.map(|value| 1 << value), [moment.day()]);
    }

    fn note(&mut self, (first, last): (f64, f64), seen: [u32; 4], days: impl IntoIterator<Item = i64>) {
        self.ends = (self.ends.0.min(first), self.ends.1.max(last));
        self.seen.iter_mut().zip(seen).for_each(|(all, own)| *all |= own);
        if self.days.len() <= FEW_DAYS {
            self.days.extend(days);
        }
    }

    /// Returns the trend and, if `cycles` are wanted, whichever of them the rows can teach.
    pub fn features(&self, cycles: bool) -> (Vec<Number>, Vec<Category>) {
        let [months, weekdays, hours, days_of_month] = self.seen.map(|bits| bits.count_ones() as usize);
        let (rows, span) = (self.rows, (self.ends.1 - self.ends.0) / DAY);
        let each_day = (3..=FEW_DAYS).contains(&self.days.len()) && rows >= 10 * self.days.len();
        let years = !each_day && self.days.len() >= 8 && months > 1 && span >= 330.0;
        // The weekday of a monthly series is an accident.
        let weeks = !each_day && rows >= 4 * weekdays && weekdays > 1 && days_of_month > 4 && span >= 13.0;
        let days = rows >= 12 && hours > 1 && span >= 1.5;

        let numbers = [(Part::SinYear, years), (Part::CosYear, years), (Part::SinDay, days), (Part::CosDay, days)];
        let numbers = numbers.into_iter().filter(|own| cycles && own.1).map(|own| own.0);
        let number = |part| Number { part: Some(part), century: self.century, ..Number::plain(self.position) };

        let seen = |at: usize| (0..32).filter(|value| self.seen[at] >> value & 1 == 1).collect::<Vec<i64>>();
        let categories = [
            (Part::Date, each_day, self.days.iter().copied().collect()),
            (Part::Month, years && span >= 690.0 && rows >= 2 * months, seen(0)),
            (Part::Weekday, weeks, seen(1)),
            (Part::Hour, days && rows >= 4 * hours, seen(2)),
        ];
        let category = |(part, _, values): (Part, bool, Vec<i64>)| {
            let names = values.iter().map(i64::to_string).chain(self.has_gaps.then(|| MISSING.into()));
            Category { position: self.position, part: Some(part), levels: Levels::new(names.collect()) }
        };
        let categories = categories.into_iter().filter(|own| cycles && own.1).map(category);
        ([Part::Days].into_iter().chain(numbers).map(number).collect(), categories.collect())
    }
}
