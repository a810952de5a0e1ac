//! Columns that give several features: a date its trend and its places in the calendar, a sequence its letters.
//!
//! Each part is a number or a category like any other, so no learner knows of dates. The trend follows the instant, and
//! the calendar follows the wall clock as it is written, since people keep to their own clocks.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::ops::Range;

use mlt_core::date::{DAY, Moment};
use serde::{Deserialize, Serialize};

use super::encoder::{Encoder, code};
use super::levels::number;
use super::{dates, sequences};
use crate::Value;

/// The mean length of a Gregorian year, in seconds.
const YEAR: f64 = 365.2425 * DAY;

/// What a feature takes from its column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The days since 1970 in UTC, with their fraction.
    Days,
    SinYear,
    CosYear,
    SinDay,
    CosDay,
    /// The whole days since 1970. This part and those below are categories.
    Date,
    Month,
    Weekday,
    Hour,
    /// A position of a sequence, from 0.
    Letter(u16),
}

impl Part {
    pub fn is_number(self) -> bool {
        self < Self::Date
    }

    /// Returns the part's value, or the number that names its level.
    #[inline]
    pub fn of(self, moment: Moment) -> f64 {
        let angle = |period: f64| TAU * (moment.clock / period - (moment.clock / period).floor());
        match self {
            Self::Days => moment.instant() / DAY,
            Self::SinYear => angle(YEAR).sin(),
            Self::CosYear => angle(YEAR).cos(),
            Self::SinDay => (TAU * moment.time() / DAY).sin(),
            Self::CosDay => (TAU * moment.time() / DAY).cos(),
            Self::Date => moment.day() as f64,
            Self::Month => moment.date().1.into(),
            Self::Weekday => moment.weekday().into(),
            Self::Hour => (moment.time() / 3600.0).floor(),
            Self::Letter(_) => f64::NAN,
        }
    }

    /// Names this part of a column.
    pub fn name(self, column: &str) -> String {
        let function = match self {
            Self::Days => "days",
            Self::SinYear => "sin_year",
            Self::CosYear => "cos_year",
            Self::SinDay => "sin_day",
            Self::CosDay => "cos_day",
            Self::Date => return column.into(),
            Self::Month => "month",
            Self::Weekday => "weekday",
            Self::Hour => "hour",
            Self::Letter(at) => return format!("{column}[{}]", usize::from(at) + 1),
        };
        format!("{function}({column})")
    }

    /// Says what this part of a date tells a model.
    pub fn meaning(self) -> Option<&'static str> {
        match self {
            Self::Days => Some("trend"),
            Self::SinYear | Self::CosYear | Self::Month => Some("time of year"),
            Self::SinDay | Self::CosDay | Self::Hour => Some("time of day"),
            Self::Date => Some("each day"),
            Self::Weekday => Some("day of the week"),
            Self::Letter(_) => None,
        }
    }

    /// Spells a level of this part for people.
    pub fn spell(self, level: &str) -> String {
        let among = |names: &str| Some(names.split(' ').nth(level.parse::<usize>().ok()?.checked_sub(1)?)?.to_owned());
        let spelt = match self {
            Self::Date => number(level).map(dates::spell_days),
            Self::Month => among("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"),
            Self::Weekday => among("Mon Tue Wed Thu Fri Sat Sun"),
            _ => None,
        };
        spelt.unwrap_or_else(|| level.into())
    }
}

/// Where the parts of one column lie among an encoder's numbers and categories.
#[derive(Debug, Clone, Default)]
pub struct Split {
    pub position: usize,
    numbers: Range<usize>,
    categories: Range<usize>,
    /// The feature that is the first level of the first of those categories.
    first_level: usize,
}

impl Split {
    /// Tells whether the column is one of dates, not of sequences.
    pub fn is_date(&self) -> bool {
        !self.numbers.is_empty()
    }
}

impl Encoder {
    /// Returns the columns that have parts.
    pub fn splits(&self) -> Vec<Split> {
        let mut splits: BTreeMap<usize, Split> = BTreeMap::new();
        for (at, number) in self.numbers.iter().enumerate().rev().filter(|own| own.1.part.is_some()) {
            let numbers = &mut splits.entry(number.position).or_default().numbers;
            *numbers = at..numbers.end.max(at + 1);
        }
        let mut first_level = self.first_word();
        for (at, category) in self.categories.iter().enumerate().rev() {
            first_level -= category.levels.len();
            if category.part.is_some() {
                let split = splits.entry(category.position).or_default();
                (split.categories, split.first_level) = (at..split.categories.end.max(at + 1), first_level);
            }
        }
        splits.into_iter().map(|(position, split)| Split { position, ..split }).collect()
    }

    /// Writes the parts of a column's `value` into the `cells` of an encoded row. Allocates nothing.
    pub fn write_parts(
        &self,
        split: &Split,
        value: Value<'_>,
        day_first: Option<bool>,
        cells: &mut [f64],
    ) -> Result<(), &'static str> {
        let (numbers, codes) = cells.split_at_mut(self.numbers.len());
        let (moment, text) = match split.is_date() {
            true => (dates::read(value, day_first, self.numbers[split.numbers.start].century)?, ""),
            false => (None, sequences::read(value, split.categories.len())?),
        };
        let value_of = |part: Option<Part>| part.zip(moment).map(|(part, (moment, _))| part.of(moment));
        for at in split.numbers.clone() {
            numbers[at] = value_of(self.numbers[at].part).unwrap_or(self.numbers[at].fill);
        }
        let (mut letters, mut first) = (text.chars(), split.first_level);
        for at in split.categories.clone() {
            let category = &self.categories[at];
            let level = match letters.next() {
                Some(letter) => sequences::level(&category.levels, letter),
                None => category.levels.of_number(value_of(category.part).unwrap_or(f64::NAN)),
            };
            codes[at] = code(first, level);
            first += category.levels.len();
        }
        Ok(())
    }
}
