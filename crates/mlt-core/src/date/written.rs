//! The spellings of a date, read in one pass from the left.

use super::months::short_month;
use super::names::{MONTHS, WEEKDAYS, ZONES};
use super::{Moment, whole_year};

/// What is said of a date whose year of two digits may stand at either end.
pub const YEAR_IN_DOUBT: &str =
    "may start or end with the year; write the year in full, or if it comes last pass --day-first or --month-first";

/// A text that is a date with the day first, with the month first, or either way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Written {
    day_first: Option<Moment>,
    month_first: Option<Moment>,
    /// The further reading of `20-01-22`.
    year_first: Option<Moment>,
    /// Whether it may be a day without its year, as `Aug-20` may.
    may_lack_year: bool,
    lacks_century: bool,
    is_sure: bool,
}

/// Why a [`Written`] date has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It has several readings, and nothing says which is meant. [`Written::ambiguity`] names them.
    Ambiguous,
    /// The day should come first, and does not.
    NotDayFirst,
    /// The month should come first, and does not.
    NotMonthFirst,
}

impl Written {
    /// Reads ISO 8601, RFC 2822, `2024/1/31`, `31/01/2024`, `1/31/24`, `31.01.2024`, `31-Jan-24`, `January 31st, 2024`
    /// or `20240131`, each with or without a time of day and an offset; or a month, such as `2024-01`, `Jan 2024` or
    /// `Jan-24`. A year of two digits lies from 1969 to 2068.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some((month, number)) = short_month(text) {
            let may_lack_year = Moment::of_date(2000, month, number).is_some();
            return Some(Self { may_lack_year, ..Self::of_year((whole_year(number), false), month, 1) });
        }
        let mut rest = Rest(text.as_bytes().trim_ascii());
        if rest.name(&WEEKDAYS).is_some() {
            rest.skip(b"., ");
        }
        let mut written = rest.date()?;
        if !rest.0.is_empty() {
            written = written.at(rest.time()?);
        }
        (rest.0.is_empty() && written.readings() != [None; 3]).then_some(written)
    }

    /// Returns the value, given whether `01/02/2020` is in February, if that is known.
    ///
    /// # Errors
    /// If the order matters and is not known, or is not this date's.
    pub fn read(self, day_first: Option<bool>) -> Result<Moment, Doubt> {
        let mut readings = self.readings().into_iter().flatten();
        match day_first {
            Some(true) => self.day_first.ok_or(Doubt::NotDayFirst),
            Some(false) => self.month_first.ok_or(Doubt::NotMonthFirst),
            None => {
                let only = readings.next().filter(|&first| !self.may_lack_year && readings.all(|other| other == first));
                only.ok_or(Doubt::Ambiguous)
            }
        }
    }

    /// Returns the value, with the day first where that is possible and the order is not known. It serves to compare
    /// dates of one column, not to use them.
    pub fn likely(self, day_first: Option<bool>) -> Moment {
        let either = self.read(day_first).ok().or(self.day_first).or(self.month_first).or(self.year_first);
        either.expect("a date has a reading")
    }

    /// Tells whether `text` has several readings, unless the order of day and month is known.
    pub fn is_ambiguous(text: &str) -> bool {
        may_have_order(text) && Self::parse(text).is_some_and(|written| written.read(None).is_err())
    }

    /// Says what an [ambiguous](Self::is_ambiguous) `text` may be, and how the command settles that.
    pub fn ambiguity(text: &str) -> &'static str {
        match Self::parse(text) {
            Some(Self { may_lack_year: true, .. }) => {
                "may be a month or a day without its year; write the year in full, or pass --month-first if it is a month"
            }
            Some(Self { year_first: Some(_), .. }) => YEAR_IN_DOUBT,
            _ => "may start with the day or the month; pass --day-first or --month-first",
        }
    }

    /// Tells whether it may be a day without its year, as `Aug-20` may. [`shown_order`](super::shown_order) tells that
    /// from its column.
    pub fn may_lack_year(self) -> bool {
        self.may_lack_year
    }

    /// Tells whether its year has two digits.
    pub fn lacks_century(self) -> bool {
        self.lacks_century
    }

    /// Tells whether it can hardly be anything else. `10.11.12` may be a version, and `2011-12` a season.
    pub fn is_sure(self) -> bool {
        self.is_sure
    }

    /// Tells whether the day comes first, if it is a date in one order alone.
    pub(super) fn only_order(self) -> Option<bool> {
        match self.readings() {
            [Some(_), None, None] => Some(true),
            [None, Some(_), None] => Some(false),
            _ => None,
        }
    }

    fn of(moment: Option<Moment>, is_sure: bool) -> Self {
        Self {
            day_first: moment,
            month_first: moment,
            year_first: None,
            may_lack_year: false,
            lacks_century: false,
            is_sure,
        }
    }

    /// Takes a year, with whether it has all its digits, and a month that is named.
    fn of_year((year, is_whole): (u32, bool), month: u32, day: u32) -> Self {
        Self { lacks_century: !is_whole, ..Self::of(Moment::of_date(year, month, day), true) }
    }

    fn at(mut self, (time, offset): (f64, i32)) -> Self {
        let later = |day: Moment| Moment { clock: day.clock + time, offset };
        [self.day_first, self.month_first, self.year_first] = self.readings().map(|day| day.map(later));
        self
    }

    fn readings(self) -> [Option<Moment>; 3] {
        [self.day_first, self.month_first, self.year_first]
    }
}

/// Reads a time of day that stands alone, such as `14:00`, `14:00:00` or `2:00 PM`, as the seconds since midnight.
pub fn time_of_day(text: &str) -> Option<f64> {
    let mut rest = Rest(text.as_bytes());
    let (seconds, offset) = matches!(rest.0, [_, b':', ..] | [_, _, b':', ..]).then(|| rest.time())??;
    (text.starts_with(|first: char| first.is_ascii_digit()) && rest.0.is_empty() && offset == 0).then_some(seconds)
}

/// Rules out most texts that are no dates, and those that start with the year, at a glance.
pub(super) fn may_have_order(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9', second, third, ..] => !(second.is_ascii_digit() && third.is_ascii_digit()),
        [_, _, _, b'-', _, _] => true,
        bytes => bytes.len() >= "Mon 1/1/24".len(),
    }
}

/// What is left of a text.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn date(&mut self) -> Option<Written> {
        if let Some(month) = self.name(&MONTHS) {
            return self.after_month(month);
        }
        match self.number()? {
            (digits, 8 | 14) => Some(Written::of(Moment::of_digits(digits as f64), !self.0.is_empty())),
            (year @ 1000.., 4) => self.after_year(year as u32),
            (first, length @ (1 | 2)) => self.after_day_or_month(first as u32, length),
            _ => None,
        }
    }

    fn after_year(&mut self, year: u32) -> Option<Written> {
        let mark = self.byte(b"-/. ")?;
        let is_spaced = self.space_after(mark);
        let (month, length) = self.name(&MONTHS).map(|month| (month, 3)).or_else(|| self.small())?;
        if self.0.is_empty() {
            let is_month = length == 3 || length == 2 && matches!(mark, b'-' | b'/');
            return (is_month && is_usual(year)).then(|| Written::of(Moment::of_date(year, month, 1), length == 3));
        }
        self.byte(&[mark]).filter(|_| mark != b' ' || length == 3)?;
        self.space_after(mark);
        let (day, day_length) = self.small()?;
        if is_spaced {
            self.byte(b".");
        }
        // `2024.1.3` is a version.
        let is_date = mark != b'.' || is_spaced || length.min(day_length) >= 2;
        is_date.then(|| Written::of(Moment::of_date(year, month, day), is_usual(year)))
    }

    fn after_month(&mut self, month: u32) -> Option<Written> {
        self.skip(b".,-/ ");
        let day = match self.number()? {
            (year, 4) if self.0.is_empty() && is_usual(year as u32) => {
                return Some(Written::of(Moment::of_date(year as u32, month, 1), true));
            }
            (day, 1 | 2) => day as u32,
            _ => return None,
        };
        self.word(&["st", "nd", "rd", "th"]);
        self.skip(b",-/ ");
        // C's `ctime` puts the time before the year.
        let time = if self.0.get(2) == Some(&b':') { self.time()? } else { (0.0, 0) };
        Some(Written::of_year(self.year()?, month, day).at(time))
    }

    fn after_day_or_month(&mut self, first: u32, length: usize) -> Option<Written> {
        let mut named = Rest(self.0);
        named.word(&["st", "nd", "rd", "th"]);
        named.skip(b".-/ ");
        if let Some(month) = named.name(&MONTHS) {
            named.skip(b".,-/ ");
            self.0 = named.0;
            return Some(Written::of_year(self.year()?, month, first));
        }
        let mark = self.byte(b"/.-")?;
        self.space_after(mark);
        let (second, second_length) = match self.number()? {
            (year, 4) if self.0.is_empty() && length == 2 && mark != b'.' && is_usual(year as u32) => {
                return Some(Written::of(Moment::of_date(year as u32, first, 1), false));
            }
            (second, length @ (1 | 2)) => (second as u32, length),
            _ => return None,
        };
        self.byte(&[mark])?;
        self.space_after(mark);
        let (year, is_whole) = self.year()?;
        // `1.2.10` is a version.
        let is_date = is_whole || mark == b'/' || length + second_length == 4;
        is_date.then(|| Written {
            day_first: Moment::of_date(year, second, first),
            month_first: Moment::of_date(year, first, second),
            year_first: Moment::of_date(whole_year(first), second, year % 100).filter(|_| !is_whole && mark == b'-'),
            may_lack_year: false,
            lacks_century: !is_whole,
            is_sure: is_whole && is_usual(year) || mark == b'/',
        })
    }

    /// Takes the space that may follow a point, as in `22. 1. 2020`.
    fn space_after(&mut self, mark: u8) -> bool {
        mark == b'.' && self.byte(b" ").is_some()
    }

    /// Returns a year, and whether it has all its digits.
    fn year(&mut self) -> Option<(u32, bool)> {
        match self.number()? {
            (year @ 1000.., 4) => Some((year as u32, true)),
            (year, 2) => Some((whole_year(year as u32), false)),
            _ => None,
        }
    }

    /// Returns the seconds since midnight, and the offset.
    fn time(&mut self) -> Option<(f64, i32)> {
        self.skip(b", ");
        self.word(&["at"]);
        let is_iso = self.byte(b"Tt_: ") == Some(b'T');
        let (mut hour, minute, second) = match self.number()? {
            (digits, 6) => (digits / 10_000, Some(digits / 100 % 100), Some(digits % 100)),
            (digits, 4) if is_iso => (digits / 100, Some(digits % 100), None),
            (hour, 1 | 2) => (hour, self.sixtieths(), self.sixtieths()),
            _ => return None,
        };
        let mut seconds = (60 * minute.unwrap_or(0) + second.unwrap_or(0)) as f64;
        if second.is_some() && self.byte(b".,").is_some() {
            let (digits, length) = self.number()?;
            seconds += digits as f64 / 10_u64.pow(length as u32) as f64;
        }
        self.skip(" \u{202F}".as_bytes());
        match self.word(&["am", "pm", "a.m.", "p.m."]) {
            Some(half) if (1..=12).contains(&hour) => hour = hour % 12 + 12 * (half as u64 % 2),
            None if minute.is_some() || is_iso => {}
            _ => return None,
        }
        seconds += 3600.0 * hour as f64;
        let is_valid = seconds <= super::DAY && minute < Some(60) && second <= Some(60);
        Some((seconds, self.offset()?)).filter(|_| is_valid)
    }

    fn offset(&mut self) -> Option<i32> {
        self.skip(b" ");
        let mut offset = self.word(&ZONES.map(|zone| zone.0)).map_or(0, |zone| 3600 * ZONES[zone].1);
        if let Some(sign) = self.byte(b"+-") {
            let (hours, minutes) = match self.number()? {
                (digits, 4) => (digits / 100, digits % 100),
                (hours, 1 | 2) => (hours, self.sixtieths().unwrap_or(0)),
                _ => return None,
            };
            let ahead = (hours < 24 && minutes < 60).then_some((3600 * hours + 60 * minutes) as i32)?;
            offset = if sign == b'-' { -ahead } else { ahead };
        }
        self.skip(b" ");
        // The name of a zone may follow its offset.
        if let [b'[', .., b']'] | [b'(', .., b')'] = self.0 {
            self.0 = &[];
        }
        Some(offset)
    }

    /// Takes a colon and two digits.
    fn sixtieths(&mut self) -> Option<u64> {
        let [b':', tens @ b'0'..=b'9', ones @ b'0'..=b'9', ref rest @ ..] = *self.0 else { return None };
        self.0 = rest;
        Some(u64::from(10 * (tens - b'0') + (ones - b'0')))
    }

    /// Takes up to 18 digits, and returns their value and their count.
    fn number(&mut self) -> Option<(u64, usize)> {
        let digits = self.run(u8::is_ascii_digit);
        let value = || digits.iter().fold(0, |value, digit| 10 * value + u64::from(digit - b'0'));
        (1..=18).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    fn small(&mut self) -> Option<(u32, usize)> {
        self.number().filter(|number| number.1 <= 2).map(|(value, length)| (value as u32, length))
    }

    /// Takes one of the `names`, or three or more of its first letters, and returns its place from 1.
    fn name(&mut self, names: &[&str]) -> Option<u32> {
        let word = Some(Rest(self.0).run(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        let starts = |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
        let place = names.iter().position(starts)?;
        self.0 = &self.0[word.len()..];
        Some(place as u32 + 1)
    }

    /// Takes one of the `words`, whole, and returns its index.
    fn word(&mut self, words: &[&str]) -> Option<usize> {
        let word = Rest(self.0).run(|byte| byte.is_ascii_alphabetic() || *byte == b'.');
        let index = words.iter().position(|known| known.as_bytes().eq_ignore_ascii_case(word))?;
        self.0 = &self.0[word.len()..];
        Some(index)
    }

    fn byte(&mut self, among: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| among.iter().any(|own| own == *first))?;
        self.0 = rest;
        Some(first)
    }

    fn skip(&mut self, among: &[u8]) {
        while self.byte(among).is_some() {}
    }

    fn run(&mut self, holds: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (run, rest) = self.0.split_at(self.0.iter().take_while(|byte| holds(byte)).count());
        self.0 = rest;
        run
    }
}

/// Tells whether data is likely to be dated in a year. A judgement.
fn is_usual(year: u32) -> bool {
    (1700..2200).contains(&year)
}
