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
    /// Texts are dates.
    Times,
    /// Numbers stay texts.
    Verbatim,
    /// Every cell is missing.
    Ignored,
}

impl Usage {
    /// Chooses among the options that name a column.
    pub fn new(wanted: bool, time: bool, verbatim: bool) -> Self {
        match (wanted, time, verbatim) {
            (false, ..) => Self::Ignored,
            (_, true, _) => Self::Times,
            (.., true) => Self::Verbatim,
            _ => Self::Values,
        }
    }

    /// Returns what the options want of each column, and the columns whose spellings they want.
    pub fn of_columns(columns: &[Column], options: &ReadOptions) -> (Vec<Self>, Vec<usize>) {
        let [only, times, verbatim, spelled] =
            [&options.only, &options.times, &options.verbatim, &options.spelled].map(|names| named(columns, names));
        // Without a header, a name could mean any column.
        let is_name = |name: &String| name.trim().parse::<usize>().is_err();
        let all = options.only.is_empty()
            || columns.iter().all(|column| column.name.is_none()) && options.only.iter().any(is_name);
        let usage =
            |column| Self::new(all || only.contains(&column), times.contains(&column), verbatim.contains(&column));
        let usages: Vec<Self> = (0..columns.len()).map(usage).collect();
        let spelled = spelled.into_iter().filter(|&column| usages[column] != Self::Ignored).collect();
        (usages, spelled)
    }

    /// Returns the cell of a `text`, which may spell a `number`. `index` numbers one that stays a text.
    #[inline]
    pub fn cell(self, text: &str, number: Option<f64>, missing: &Missing, index: impl FnOnce(&str) -> u32) -> Cell {
        let verbatim = self == Self::Verbatim;
        match number {
            Some(value) if missing.is_number(value) => Cell::Missing,
            Some(value) if value.is_finite() && !verbatim => Cell::Number(value),
            _ if missing.is_text(text) => Cell::Missing,
            Some(value) if !verbatim => Cell::Number(value),
            _ => Cell::Text(index(text)),
        }
    }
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
