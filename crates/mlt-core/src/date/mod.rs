//! Dates and date-times in their usual spellings, on the Gregorian calendar.
//!
//! Readers keep a date as a text. It is parsed here, without allocating, by whoever needs its value.
//!
//! ```
//! use mlt_core::date::{Doubt, Written};
//! let written = Written::parse("01/02/2020 2:30 PM").expect("it is a date");
//! assert_eq!(written.read(None), Err(Doubt::Ambiguous));
//! assert_eq!(written.read(Some(true)).map(|moment| moment.to_string()), Ok("2020-02-01T14:30:00".into()));
//! assert!(Written::parse("1.2.3").is_none());
//! ```

mod months;
mod names;
mod order;
mod written;

use std::fmt;

pub use order::{may_start_with_year, shown_order};
pub use written::{Doubt, Written, YEAR_IN_DOUBT, time_of_day};

/// The seconds in a day.
pub const DAY: f64 = 86_400.0;
/// The days in 400 years, and those from 1 March of the year 0 to 1970.
const ERA: i64 = 146_097;
const BEFORE_1970: i64 = 719_468;

/// Returns the year that two digits stand for.
fn whole_year(digits: u32) -> u32 {
    digits + if digits < 69 { 2000 } else { 1900 }
}

/// A reading of a wall clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// The seconds since the clock showed the start of 1970.
    pub clock: f64,
    /// The seconds that the clock is ahead of UTC; 0 if that is not known.
    pub offset: i32,
}

impl Moment {
    /// Returns the start of a day, if the calendar has it.
    pub fn of_date(year: u32, month: u32, day: u32) -> Option<Self> {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = match month {
            2 => 28 + u32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        ((1..=12).contains(&month) && (1..=length).contains(&day)).then(|| {
            // Years that start in March end with the leap day.
            let (year, month) = (i64::from(year) - i64::from(month < 3), i64::from((month + 9) % 12));
            let leaps = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
            let days = 365 * year + leaps + (153 * month + 2) / 5 + i64::from(day) - 1 - BEFORE_1970;
            Self { clock: days as f64 * DAY, offset: 0 }
        })
    }

    /// Reads a number whose digits are a day from 1900 to 2099, as `20240131` is, or a second, as `20240131143000` is.
    pub fn of_digits(number: f64) -> Option<Self> {
        let (date, time) = match number as u64 {
            _ if number.fract() != 0.0 => return None,
            digits @ ..100_000_000 => (digits, 0),
            digits => (digits / 1_000_000, digits % 1_000_000),
        };
        let parts = |digits: u64| ((digits / 10_000) as u32, (digits / 100 % 100) as u32, (digits % 100) as u32);
        let ((year, month, day), (hour, minute, second)) = (parts(date), parts(time));
        let start = Self::of_date(year, month, day).filter(|_| (1900..2100).contains(&year))?;
        let clock = start.clock + f64::from(3600 * hour + 60 * minute + second);
        (hour < 24 && minute < 60 && second < 60).then_some(Self { clock, offset: 0 })
    }

    /// Returns the seconds since 1970 in UTC.
    pub fn instant(self) -> f64 {
        self.clock - f64::from(self.offset)
    }

    /// Returns the whole days since 1970, by the wall clock.
    pub fn day(self) -> i64 {
        (self.clock / DAY).floor() as i64
    }

    /// Returns the seconds since midnight, by the wall clock.
    pub fn time(self) -> f64 {
        self.clock - self.day() as f64 * DAY
    }

    /// Returns the day of the week, from 1 for Monday to 7 for Sunday.
    pub fn weekday(self) -> u32 {
        (self.day().rem_euclid(7) as u32 + 3) % 7 + 1
    }

    /// Returns the year, the month from 1 and the day from 1.
    pub fn date(self) -> (i64, u32, u32) {
        let days = self.day().saturating_add(BEFORE_1970);
        let (era, days) = (days.div_euclid(ERA), days.rem_euclid(ERA));
        let year = (days - days / 1460 + days / 36_524 - days / (ERA - 1)) / 365;
        let days = days - (365 * year + year / 4 - year / 100);
        let month = (5 * days + 2) / 153;
        let day = days - (153 * month + 2) / 5 + 1;
        (400 * era + year + i64::from(month >= 10), (month as u32 + 2) % 12 + 1, day as u32)
    }
}

/// Writes ISO 8601 to the microsecond. A midnight without an offset is the date alone.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = ((self.clock - self.clock.floor()) * 1e6).round() as u32;
        let whole = Self { clock: self.clock.floor() + f64::from(micros / 1_000_000), ..*self };
        let ((year, month, day), time, micros) = (whole.date(), whole.time() as u32, micros % 1_000_000);
        write!(f, "{year:04}-{month:02}-{day:02}")?;
        if (time, micros, self.offset) != (0, 0, 0) {
            write!(f, "T{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60)?;
        }
        if micros > 0 {
            f.write_str(format!(".{micros:06}").trim_end_matches('0'))?;
        }
        match (if self.offset < 0 { '-' } else { '+' }, self.offset.unsigned_abs() / 60) {
            (_, 0) => Ok(()),
            (sign, minutes) => write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}
