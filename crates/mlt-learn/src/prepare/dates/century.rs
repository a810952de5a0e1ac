//! The century of a year of two digits, which the other years of its column show.
//!
//! Two digits lie on a circle of a hundred years. It is cut in a long gap between those that occur, so that births from
//! `40` to `99` are one run of years. The thresholds are judgements.

use mlt_core::date::{DAY, Moment};
use serde::{Deserialize, Serialize};

/// Few dates are later than this, so a gap of [`LONG_GAP`] years that holds it is taken before a longer one.
const HORIZON: i64 = 2040;
const LONG_GAP: i64 = 20;
/// Years that leave less of a century than this do not show where it starts.
const LEAST_GAP: i64 = 5;
/// Years this far inside the usual century give no reason to take another.
const MARGIN: i64 = 10;
/// The first year of the century that [`Written`](mlt_core::date::Written) takes.
const USUAL: i64 = 1969;

/// The hundred years in which a year of two digits lies, by the first of them; `None` if that is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Century(Option<i16>);

impl Default for Century {
    fn default() -> Self {
        Self(Some(USUAL as i16))
    }
}

impl Century {
    /// Tells whether it is known, and is not the default.
    pub fn is_unusual(self) -> bool {
        self.0.is_some() && self != Self::default()
    }

    /// Moves a `moment` into this century, if it was written without one.
    pub fn place(self, moment: Moment, lacks_century: bool) -> Result<Moment, &'static str> {
        if !lacks_century || self == Self::default() {
            return Ok(moment);
        }
        let (year, month, day) = moment.date();
        let moved = self
            .0
            .map(i64::from)
            .and_then(|first| Moment::of_date(u32::try_from(first + (year - first).rem_euclid(100)).ok()?, month, day));
        let moved =
            moved.ok_or("could lie in either of two centuries, given the column's years; write the year in full")?;
        Ok(Moment { clock: moment.clock + (moved.day() - moment.day()) as f64 * DAY, ..moment })
    }
}

/// The years of some dates.
#[derive(Debug, Clone, Copy, Default)]
pub struct Years {
    /// The first and the last that are written in full.
    whole: Option<(i64, i64)>,
    /// One bit for each that is written with two digits.
    short: u128,
}

impl Years {
    pub fn of(year: i64, lacks_century: bool) -> Self {
        Self {
            whole: (!lacks_century).then_some((year, year)),
            short: u128::from(lacks_century) << year.rem_euclid(100),
        }
    }

    pub fn join(self, other: Self) -> Self {
        let whole = self.whole.into_iter().chain(other.whole).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        Self { whole, short: self.short | other.short }
    }

    /// Tells whether any of them has two digits.
    pub fn lack_century(self) -> bool {
        self.short != 0
    }

    /// Returns the century that has these years in its middle.
    pub fn century(self) -> Century {
        let (first, last) = match (self.run(), self.whole) {
            (None, None) => return Century::default(),
            (Some(ends), None) | (None, Some(ends)) => ends,
            (Some(run), Some(whole)) => {
                let shift = 100 * (whole.0 + whole.1 - run.0 - run.1 + 100).div_euclid(200);
                (whole.0.min(run.0 + shift), whole.1.max(run.1 + shift))
            }
        };
        match first >= USUAL + MARGIN && last < USUAL + 100 - MARGIN {
            true => Century::default(),
            false => Century((last - first <= 100 - LEAST_GAP).then_some(((first + last) / 2 - 49) as i16)),
        }
    }

    /// Returns the first and the last of the short years, in a century that starts in the 1900s.
    fn run(self) -> Option<(i64, i64)> {
        let years = Vec::from_iter((2000..2200).filter(|year| self.short >> (year % 100) & 1 == 1));
        let gaps = years.windows(2).take(years.len() / 2).map(|pair| (pair[0], pair[1]));
        let holds_horizon = |(from, to): (i64, i64)| (HORIZON - 1 - from).rem_euclid(100) < to - from;
        let (from, to) =
            gaps.max_by_key(|&(from, to)| (to - from >= LONG_GAP && holds_horizon((from, to)), to - from))?;
        let shift = (from + to) / 2 / 100 * 100 - 1900;
        Some((to - shift, from + 100 - shift))
    }
}

#[cfg(test)]
mod tests {
    use mlt_core::date::Written;

    use super::*;

    /// Returns the years that the ends of some `years` are read as, when all have lost their century.
    fn ends(years: impl Iterator<Item = i64>) -> Option<[i64; 2]> {
        let date = |year: i64| Written::parse(&format!("15 Jun {:02}", year % 100)).unwrap().likely(None);
        let dates = Vec::from_iter(years.map(date));
        let all = dates.iter().map(|date| Years::of(date.date().0, true)).fold(Years::default(), Years::join);
        let year = |date: &Moment| Some(all.century().place(*date, true).ok()?.date().0);
        Some([year(dates.first()?)?, year(dates.last()?)?])
    }

    #[test]
    fn a_run_of_years_keeps_its_centuries() {
        for (first, last) in [(1940, 2000), (1940, 1968), (1930, 2015), (1985, 2024), (2024, 2024), (2024, 2070)] {
            assert_eq!(ends(first..=last), Some([first, last]));
        }
        assert_eq!(ends([1970, 2023, 2024].into_iter()), Some([1970, 2024]));
        assert_eq!(ends(1925..=2024), None);
    }
}
