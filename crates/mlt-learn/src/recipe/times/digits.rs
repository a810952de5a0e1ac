//! Dates that a file holds as numbers, such as `01.2022` and `06012022`. Their order is not that of the numbers.
//!
//! Only values are looked at, since a spreadsheet drops leading zeros. All of a column's must fit one layout.

use std::collections::BTreeSet;

use mlt_core::date::{Moment, Written};

/// Fewer different days or months than this look like dates with a short year by chance.
const LEAST_DOUBTFUL: usize = 6;
const MONTHS: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";

/// How numbers are dates: the decimals that they have, and the digits of each field from the right.
#[derive(Clone, Copy)]
pub struct Layout(i32, &'static [u32]);

/// `06012022`, `01.2022` and `012022`.
const WHOLE_YEAR: [Layout; 3] = [Layout(0, &[4, 2, 2]), Layout(4, &[4, 2]), Layout(0, &[4, 2])];
/// `060122`, `01.22` and `0122`.
const SHORT_YEAR: [Layout; 3] = [Layout(0, &[2, 2, 2]), TWO_DECIMALS, Layout(0, &[2, 2])];
const TWO_DECIMALS: Layout = Layout(2, &[2, 2]);

impl Layout {
    /// Returns the fields of a number from the right, if it has no other digits.
    fn fields(self, value: f64) -> Option<[u64; 3]> {
        let scale = 10_f64.powi(self.0);
        let (mut rest, mut fields) = ((value * scale).round() as u64, [0; 3]);
        let is_exact = rest as f64 / scale == value;
        for (field, &digits) in fields.iter_mut().zip(self.1) {
            (*field, rest) = (rest % 10_u64.pow(digits), rest / 10_u64.pow(digits));
        }
        (is_exact && rest == 0).then_some(fields)
    }

    /// Spells a number as the date that it is in this layout.
    pub fn spell(self, value: f64) -> Option<String> {
        let ([year, second, first], digits) = (self.fields(value)?, self.1[0] as usize);
        let text = match self.1.len() {
            3 => format!("{first}/{second}/{year:0digits$}"),
            // The month is named, so that no order is needed.
            _ => format!("1 {} {year:0digits$}", MONTHS.split(' ').nth((second as usize).checked_sub(1)?)?),
        };
        (digits == 2 || (1900..2100).contains(&year)).then_some(text).filter(|text| Written::parse(text).is_some())
    }

    fn is_week(self, value: f64) -> bool {
        matches!(self.fields(value), Some([1900..2100, 1..=53, _]))
    }

    fn fits(self, values: &[f64]) -> bool {
        values.iter().all(|&value| self.spell(value).is_some())
    }

    /// Tells whether the last field that varies counts through fewer values than the first, as years and months do
    /// behind days.
    fn ends_slowly(self, values: &[f64]) -> bool {
        let mut seen: [BTreeSet<u64>; 3] = Default::default();
        for fields in values.iter().filter_map(|&value| self.fields(value)) {
            seen.iter_mut().zip(fields).for_each(|(seen, field)| _ = seen.insert(field));
        }
        let varying = Vec::from_iter(seen.iter().filter(|seen| seen.len() > 1));
        let [last, .., first] = varying[..] else { return false };
        let goes_on = |own: u64| last.contains(&((own + 1) % 100)) || own == 12 && last.contains(&1);
        last.iter().filter(|&&own| !goes_on(own)).count() <= 1
            && last.len() < first.len()
            && first.len() >= LEAST_DOUBTFUL
    }
}

/// Returns the layout of `values` that are dates, or nothing if they are in order as numbers. `day_first` is the order
/// that the user has stated. `are_dates` tells whether other times of the column are.
pub fn layout(values: &[f64], day_first: Option<bool>, are_dates: bool) -> Result<Option<Layout>, &'static str> {
    // Numbers that differ in their last four digits alone are in order either way.
    let may_misorder = |layout: &Layout| {
        let start = |&value: &f64| layout.fields(value).map(|[_, second, first]| [first, second]);
        values.iter().any(|value| start(value) != start(&values[0]))
    };
    if let Some(layout) = WHOLE_YEAR.into_iter().find(|own| own.fits(values) && (are_dates || may_misorder(own))) {
        return Ok(Some(layout));
    }
    // Rows that are sorted by the numbers bear them out.
    if values.is_sorted() || values.iter().rev().is_sorted() {
        return Ok(None);
    }
    let is_day_and_month = |&value: &f64| {
        let is_day = |[month, day, _]: [u64; 3]| Moment::of_date(2000, month as u32, day as u32).is_some();
        TWO_DECIMALS.fields(value).is_some_and(is_day)
    };
    match SHORT_YEAR.into_iter().find(|own| own.fits(values) && own.ends_slowly(values)) {
        Some(layout) if day_first.is_some() => Ok(Some(layout)),
        Some(_) => Err(
            "may be a date that ends in two digits of its year; write the year in full, or pass --day-first or --month-first",
        ),
        None if values.iter().all(is_day_and_month) && TWO_DECIMALS.ends_slowly(values) => Err(
            "may be a day and a month, which are not in order as numbers; write them with the year, as in 2024-01-31",
        ),
        None if WHOLE_YEAR[1..]
            .iter()
            .any(|own| values.iter().all(|&value| own.is_week(value)) && may_misorder(own)) =>
        {
            Err("may be a week and a year, which are not in order as numbers; write the year first, as in 202405")
        }
        None if lack_zeros(values) => {
            Err("may be a year and a month or week without its zero; write two digits for each, as in 202405")
        }
        None if are_unpadded_months(values) => {
            Err("may be a year and a month, where `.1` and `.10` are one number; write them as in 2024-01")
        }
        None => Ok(None),
    }
}

/// Tells whether the numbers are months or weeks such as `20229` and `202211`.
fn lack_zeros(values: &[f64]) -> bool {
    let is_short = |&value: &f64| matches!(Layout(0, &[1, 4]).fields(value), Some([1..=9, 1900..2100, _]));
    let is_long = |&value: &f64| matches!(Layout(0, &[2, 4]).fields(value), Some([10..=53, 1900..2100, _]));
    values.iter().all(|own| is_short(own) || is_long(own)) && values.iter().any(is_short) && values.iter().any(is_long)
}

/// Tells whether the numbers are months such as `2022.9` and `2022.11`.
fn are_unpadded_months(values: &[f64]) -> bool {
    let month = |&value: &f64| match Layout(2, &[2, 4]).fields(value)? {
        [month @ (11 | 12), 1900..2100, _] => Some(month),
        [tenths @ 10..100, 1900..2100, _] if tenths % 10 == 0 => Some(tenths / 10),
        _ => None,
    };
    let months: Option<BTreeSet<u64>> = values.iter().map(month).collect();
    months.is_some_and(|months| months.range(2..10).next().is_some() && months.range(11..).next().is_some())
}
