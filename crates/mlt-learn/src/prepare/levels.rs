//! The levels of a category, or the classes of a target, and the lookup of a cell among them.
//!
//! Order: numerically if every level is a number, by the clock if each is a time of day, else by spelling. It depends
//! on neither frequency nor file order.

use std::cmp::Ordering;

use mlt_core::date::time_of_day;
use mlt_core::number::amounts;
use mlt_core::spelling::{are_truths, is_placeholder, truth};
use mlt_core::table::{Cell, Column};

use super::number_name;

/// The name of the level that missing cells of a category form. No cell that is present is spelt so.
pub const MISSING: &str = "";

#[derive(Debug, Clone, PartialEq)]
pub struct Levels {
    names: Vec<String>,
    /// Sorted by [`key`].
    by_text: Vec<(String, u32)>,
    /// The levels that spell a number, sorted by it.
    by_number: Vec<(f64, u32)>,
    /// The levels that spell a time of day, sorted by it.
    by_time: Vec<(f64, u32)>,
    /// The levels of false and true, if there are no others but the missing one.
    truths: Option<[u32; 2]>,
    /// The level of missing cells, or else one such as `None` that may have stood for them.
    missing: Option<u32>,
}

impl Levels {
    /// Takes the levels in the given order.
    pub fn new(names: Vec<String>) -> Self {
        let mut by_text: Vec<_> = names.iter().zip(0..).map(|(name, level)| (key(name).collect(), level)).collect();
        by_text.sort();
        let [by_number, by_time] = [number, time_of_day].map(|value| {
            let mut levels: Vec<_> = names.iter().zip(0..).filter_map(|(name, at)| Some((value(name)?, at))).collect();
            levels.sort_by(|a, b| a.0.total_cmp(&b.0));
            levels.dedup_by_key(|entry| entry.0);
            levels
        });
        let level = |wanted| names.iter().position(|name| truth(name) == Some(wanted)).map(|level| level as u32);
        let is_pair = present(&names).take(3).count() == 2 && are_truths(present(&names));
        let truths = is_pair.then(|| Some([level(false)?, level(true)?])).flatten();
        let missing = names.iter().position(|name| name == MISSING);
        let missing = missing.or_else(|| names.iter().position(|name| is_absent(name))).map(|level| level as u32);
        Self { names, by_text, by_number, by_time, truths, missing }
    }

    /// Makes a level of each of the distinct `cells` of `column`.
    pub fn learn(cells: impl Iterator<Item = Cell>, column: Option<&Column>) -> Self {
        let spelling = |value: f64| {
            let spellings = column.map_or(&[][..], |column| &column.spellings);
            let own = spellings.iter().find(|(spelt, text)| *spelt == value && number(text) == Some(value));
            own.map_or_else(|| number_name(value), |(_, text)| text.clone())
        };
        let name = |cell| match (cell, column) {
            (Cell::Number(value), _) => spelling(value),
            (Cell::Text(index), Some(column)) => column.texts.get(index).to_owned(),
            _ => MISSING.to_owned(),
        };
        Self::sorted(cells.map(name).collect())
    }

    /// Takes the levels in their standard order. Spellings with the same [`key`] are one level, and so are
    /// those of one truth value or one time of day.
    pub fn sorted(mut names: Vec<String>) -> Self {
        names.sort_by_cached_key(|name| key(name).collect::<String>());
        names.dedup_by(|later, first| key(later).eq(key(first)));
        names.sort();
        if are_truths(present(&names)) && present(&names).any(|name| number(name).is_none()) {
            names.sort_by_key(|name| truth(name));
            names.dedup_by_key(|name| truth(name));
        }
        for value in [number, time_of_day] {
            if present(&names).all(|name| value(name).is_some()) {
                names.sort_by(|a, b| value(a).partial_cmp(&value(b)).unwrap_or(Ordering::Equal));
            }
        }
        names.dedup_by(|later, first| time_of_day(first).is_some_and(|time| time_of_day(later) == Some(time)));
        Self::new(names)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Tells whether two levels spell the same number, as `01` and `1` do.
    pub fn depend_on_spelling(&self) -> bool {
        self.by_number.len() < self.names.iter().filter_map(|name| number(name)).count()
    }

    /// Finds a text by its spelling, or else by the number, time, truth or missing value that it spells. Allocates
    /// nothing, unless it comes to an amount such as `$1,000`, which training took for a number.
    pub fn of_text(&self, text: &str) -> Option<u32> {
        let found = self.by_text.binary_search_by(|(level, _)| level.chars().cmp(key(text)));
        let level = found.map(|at| self.by_text[at].1).ok().or_else(|| match exact_number(text) {
            Some(value) => self.of_number(value),
            None if text == MISSING || is_absent(text) => self.missing,
            None => match time_of_day(text) {
                Some(time) => find(&self.by_time, time),
                None => Some(self.truths?[usize::from(truth(text)?)]),
            },
        });
        level.or_else(|| (!self.by_number.is_empty()).then(|| amounts(text).find_map(|value| self.of_amount(value)))?)
    }

    /// A number with more digits than an `f64` keeps finds only a level that training rounded too.
    fn of_amount(&self, value: f64) -> Option<u32> {
        find(&self.by_number, value)
            .filter(|&level| is_exact(&value) || self.names[level as usize] == number_name(value))
    }

    /// Finds a number; NaN is a missing value.
    #[inline]
    pub fn of_number(&self, value: f64) -> Option<u32> {
        if value.is_nan() {
            return self.missing;
        }
        find(&self.by_number, value).or_else(|| Some(self.truths?[[0.0, 1.0].iter().position(|&own| own == value)?]))
    }

    /// Looks each text of `column` up once, so that cells are then found by index.
    pub fn lookup(&self, column: Option<&Column>) -> Lookup<'_> {
        let texts = column.map_or_else(Vec::new, |column| column.texts.iter().map(|text| self.of_text(text)).collect());
        Lookup { levels: self, texts }
    }
}

/// [`Levels`] bound to one column of one table.
#[derive(Debug)]
pub struct Lookup<'a> {
    levels: &'a Levels,
    texts: Vec<Option<u32>>,
}

impl Lookup<'_> {
    #[inline]
    pub fn level(&self, packed: f64) -> Option<u32> {
        match Cell::unpack(packed) {
            Cell::Number(value) if !value.is_nan() => self.levels.of_number(value),
            Cell::Text(index) => self.texts.get(index as usize).copied().unwrap_or(self.levels.missing),
            _ => self.levels.missing,
        }
    }
}

#[inline]
fn find(sorted: &[(f64, u32)], value: f64) -> Option<u32> {
    let at = sorted.partition_point(|&(level, _)| level < value);
    sorted.get(at).filter(|(level, _)| *level == value).map(|&(_, level)| level)
}

fn present(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().map(String::as_str).filter(|&name| name != MISSING)
}

/// Tells whether a text that is nothing else in its column says that there is no value.
pub fn is_absent(text: &str) -> bool {
    is_placeholder(text) || text.eq_ignore_ascii_case("nan")
}

pub fn number(text: &str) -> Option<f64> {
    text.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
}

/// Reads a number, unless it is a whole one with more digits than an `f64` can tell from its neighbours.
pub fn exact_number(text: &str) -> Option<f64> {
    number(text).filter(is_exact)
}

fn is_exact(value: &f64) -> bool {
    value.abs() < 2_f64.powi(53)
}

/// What identifies a text. `Male`, `male` and `MALE` are one word typed in three ways, and fold together. In a code of
/// one or two letters, or of mixed case, the case is information (the genotypes `AA`, `Aa`, `aaBb`), so it stays.
/// Likewise `1`, `+1` and `1.0` are one whole number, while `01` and `1.10` may be codes of their own.
pub fn key(text: &str) -> impl Iterator<Item = char> {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
    let is_whole = whole.parse::<i128>().is_ok() && decimals.bytes().all(|digit| digit == b'0');
    let text = if is_whole { whole.trim_start_matches('+') } else { text };
    let plainly_cased =
        |word: &str| !word.chars().skip(1).any(char::is_uppercase) || !word.chars().any(char::is_lowercase);
    let is_word =
        text.chars().nth(2).is_some() || ["no", "ok", "on"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let folds = is_word && text.split(|letter: char| !letter.is_alphabetic()).all(plainly_cased);
    text.chars().map(move |letter| if folds { letter.to_lowercase().next().unwrap_or(letter) } else { letter })
}
