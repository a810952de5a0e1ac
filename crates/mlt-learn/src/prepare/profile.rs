//! What each column holds, counted in one pass over the rows.

use mlt_core::number::is_whole_percent;
use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Column, Table};

use super::rows::Rows;

/// Counts of a column's cells. A NaN is missing, and so is in neither count.
#[derive(Debug, Clone, Copy)]
pub struct Profile {
    pub numbers: usize,
    pub texts: usize,
    pub least: f64,
    pub most: f64,
    /// Whether every number is whole.
    pub whole: bool,
    /// Whether they were written as percentages, and every one is a whole number of those.
    pub whole_percent: bool,
}

impl Profile {
    const EMPTY: Self =
        Self { numbers: 0, texts: 0, least: f64::INFINITY, most: f64::NEG_INFINITY, whole: true, whole_percent: false };

    pub fn of(packed: &[f64]) -> Self {
        let mut profile = Self::EMPTY;
        packed.iter().for_each(|&cell| profile.add(cell));
        profile
    }

    #[inline]
    fn add(&mut self, packed: f64) {
        if packed.is_nan() {
            self.texts += usize::from(matches!(Cell::unpack(packed), Cell::Text(_)));
            return;
        }
        self.numbers += 1;
        self.least = if packed < self.least { packed } else { self.least };
        self.most = if packed > self.most { packed } else { self.most };
        self.whole = self.whole && packed as i64 as f64 == packed;
    }

    fn merge(&mut self, other: Self) {
        self.numbers += other.numbers;
        self.texts += other.texts;
        self.least = self.least.min(other.least);
        self.most = self.most.max(other.most);
        self.whole &= other.whole;
    }

    pub fn present(&self) -> usize {
        self.numbers + self.texts
    }

    pub fn is_numeric(&self) -> bool {
        are_slips(self.texts, self.numbers, self.whole || self.whole_percent)
    }

    /// Looks again at the `packed` cells, if their `column` holds percentages.
    pub fn as_written(self, column: Option<&Column>, mut packed: impl Iterator<Item = f64>) -> Self {
        let is_percent = column.is_some_and(|column| column.texts.is_percent());
        Self { whole_percent: is_percent && packed.all(|cell| cell.is_nan() || is_whole_percent(cell)), ..self }
    }
}

/// Tells whether any `texts` are slips in a column of `numbers`, which must be reported, rather than levels such as the
/// `5+` of `2, 3, 4, 5+`. Only `whole` numbers can be such levels. The thresholds are a judgement.
pub fn are_slips(texts: usize, numbers: usize, whole: bool) -> bool {
    texts == 0 || (numbers > texts && (!whole || texts <= ((numbers + texts) / 10).max(2)))
}

/// Profiles every column over the given rows.
pub fn profiles(table: &Table<'_>, rows: &Rows) -> Vec<Profile> {
    let width = table.n_columns();
    let block = |positions: std::ops::Range<usize>| {
        let (mut profiles, mut cells) = (vec![Profile::EMPTY; width], vec![0.0; width]);
        for position in positions {
            let cells = table.packed_row(rows.get(position), &mut cells);
            profiles.iter_mut().zip(cells).for_each(|(profile, &cell)| profile.add(cell));
        }
        profiles
    };
    let merge = |all: &mut Vec<Profile>, part: Vec<Profile>| all.iter_mut().zip(part).for_each(|(a, b)| a.merge(b));
    let mut profiles = Blocks::new(rows.len(), 4 * width).reduce(block, merge);
    for (at, profile) in profiles.iter_mut().enumerate() {
        *profile = profile.as_written(table.column(at), rows.iter().map(|row| table.cell(row, at).pack()));
    }
    profiles
}
