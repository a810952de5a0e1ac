//! What the caller wants of a column.

use std::collections::BTreeSet;

use foldhash::HashMap;
use mlt_core::table::{Cell, Column, find_column};

use super::missing::Missing;
use crate::ReadOptions;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// Numbers are numbers, and the rest are texts.
    Values,
    /// As `Values`, but a whole number that [would lose digits](loses_digits) stays a text.
    Exact,
    /// Texts are dates.
    Times,
    /// Numbers stay texts.
    Verbatim,
    /// Every cell is missing.
    Ignored,
}

impl Usage {
    /// Chooses among the options that name a column.
    pub fn new(wanted: bool, time: bool, verbatim: bool, numeric: bool) -> Self {
        match (wanted, time, verbatim) {
            (false, ..) => Self::Ignored,
            (_, true, _) => Self::Times,
            (.., true) if numeric => Self::Exact,
            (.., true) => Self::Verbatim,
            _ => Self::Values,
        }
    }

    /// Tells whether numbers are read, and their spellings settled.
    pub fn has_values(self) -> bool {
        matches!(self, Self::Values | Self::Exact)
    }

    /// Tells whether a number's cell depends on how it is written.
    pub fn needs_digits(self) -> bool {
        matches!(self, Self::Verbatim | Self::Exact)
    }

    /// Tells whether `text` stays a text, even if it spells a number.
    #[inline]
    pub fn keeps(self, text: &str) -> bool {
        self == Self::Verbatim || self == Self::Exact && loses_digits(text)
    }

    /// Returns what the options want of each column, and the columns whose spellings they want.
    pub fn of_columns(columns: &[Column], options: &ReadOptions) -> (Vec<Self>, Vec<usize>) {
        let [only, times, verbatim, numeric, spelled] =
            [&options.only, &options.times, &options.verbatim, &options.numeric, &options.spelled]
                .map(|names| named(columns, names));
        // Without a header, a name could mean any column.
        let is_name = |name: &String| name.trim().parse::<usize>().is_err();
        let all = options.only.is_empty()
            || columns.iter().all(|column| column.name.is_none()) && options.only.iter().any(is_name);
        let usage = |column| {
            Self::new(
                all || only.contains(&column),
                times.contains(&column),
                verbatim.contains(&column),
                numeric.contains(&column),
            )
        };
        let usages: Vec<Self> = (0..columns.len()).map(usage).collect();
        let spelled = spelled.into_iter().filter(|&column| usages[column] != Self::Ignored).collect();
        (usages, spelled)
    }

    /// Returns the cell of a `text`, which may spell a `number`. `index` numbers one that stays a text.
    #[inline]
    pub fn cell(self, text: &str, number: Option<f64>, missing: &Missing, index: impl FnOnce(&str) -> u32) -> Cell {
        let verbatim = self.keeps(text);
        match number {
            Some(value) if missing.is_number(value) => Cell::Missing,
            Some(value) if value.is_finite() && !verbatim => Cell::Number(value),
            _ if missing.is_text(text) => Cell::Missing,
            Some(value) if !verbatim => Cell::Number(value),
            _ => Cell::Text(index(text)),
        }
    }
}

/// Tells whether `text` is a whole number with leading zeros, or with more digits than an `f64` is sure to hold.
fn loses_digits(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    (digits.len() > f64::DIGITS as usize || matches!(digits, [b'0', _, ..])) && digits.iter().all(u8::is_ascii_digit)
}

/// Tells for each column whether the caller will use it.
pub fn used(columns: &[Column], options: &ReadOptions) -> Vec<bool> {
    let [used, unused] = [&options.used, &options.unused].map(|names| named(columns, names));
    (0..columns.len()).map(|column| (used.is_empty() || used.contains(&column)) && !unused.contains(&column)).collect()
}

/// Returns the columns that `names` mean, as far as they are found.
pub fn named(columns: &[Column], names: &[String]) -> BTreeSet<usize> {
    // A model may name thousands of columns, so a name that one column has exactly is found without a search.
    let mut exact: HashMap<&str, Option<usize>> = HashMap::default();
    for (index, column) in columns.iter().enumerate().filter(|_| !names.is_empty()) {
        if let Some(name) = &column.name {
            exact.entry(name).and_modify(|only| *only = None).or_insert(Some(index));
        }
    }
    let search = |name| find_column(if exact.is_empty() { &[] } else { columns }, columns.len(), name).ok();
    names.iter().filter_map(|name| exact.get(name.trim()).copied().unwrap_or_else(|| search(name))).collect()
}
