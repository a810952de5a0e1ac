//! Texts such as `Aug-20`, which is how a spreadsheet writes August 2020, and how some people write 20 August.

use std::collections::BTreeSet;

use super::names::MONTHS;
use super::{Moment, whole_year};

/// Returns the month from 1, and the number after it.
pub fn short_month(text: &str) -> Option<(u32, u32)> {
    let [ref name @ .., b'-', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] = *text.as_bytes() else { return None };
    let month = MONTHS.iter().position(|month| month.as_bytes()[..3].eq_ignore_ascii_case(name))?;
    Some((month as u32 + 1, u32::from(10 * (tens - b'0') + (ones - b'0'))))
}

/// Tells whether the [`short_month`]s of a column are months: one is no day, or as months they leave no gap, or they
/// take at most half as many steps as they would as days. The last is a judgement.
pub fn are_months(texts: &BTreeSet<(u32, u32)>) -> bool {
    let span = |steps: Vec<i64>| Some(steps.iter().max()? - steps.iter().min()? + 1);
    let months = texts.iter().map(|&(month, number)| i64::from(12 * whole_year(number) + month));
    let Some(months) = span(months.collect()) else { return false };
    let days = texts.iter().map(|&(month, number)| Moment::of_date(2000, month, number).map(Moment::day));
    days.collect::<Option<_>>().and_then(span).is_none_or(|days| months == texts.len() as i64 || 2 * months <= days)
}
