//! Turning a row of cells into features: logarithms, fill values for missing numbers, and codes for categories.
//!
//! An encoded row is a [`Row::Coded`]: the numbers, then one code for each category. Unless a column has several
//! [parts](super::parts), it is no wider than the raw row, and training rows are encoded where they lie. A level that
//! training never saw sets no indicator. The cells of any texts follow as they are, and [`Encoder::row`] then spreads
//! the row and their words out as a sparse one.

use std::borrow::Cow;

use mlt_core::Row;
use mlt_core::spelling::truth;
use mlt_core::table::{Cell, Table};

use super::dates::{Calendar, Century};
use super::levels::{Levels, is_absent, number};
use super::parts::Part;
use super::profile::Profile;
use super::roles::{LeftOut, Role, distinct_cells, is_flag};
use super::rows::Rows;
use super::schema::Schema;
use super::words::{Entries, Vocabulary, text_of};
use super::{NO_LOGARITHM, sequences};

/// The code of a level that has no indicator.
const NO_LEVEL: f64 = -1.0;

/// Returns the code of a `level` of the category whose first indicator is the feature `first`.
#[inline]
pub fn code(first: usize, level: Option<u32>) -> f64 {
    level.map_or(NO_LEVEL, |level| (first + level as usize) as f64)
}

#[derive(Debug, Clone, Copy)]
pub struct Number {
    pub position: usize,
    pub part: Option<Part>,
    pub log: bool,
    /// Whether training saw true and false alone, however spelt, so that `true` and `no` are numbers here.
    pub is_flag: bool,
    /// Whether it saw them as words. Another word is then missing, as an unknown level is, and no error.
    pub is_worded: bool,
    /// For a part of a date, where a year of two digits lies.
    pub century: Century,
    /// What a missing value becomes, after any logarithm; NaN for a model that takes gaps.
    pub fill: f64,
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        let fields =
            |own: &Self| (own.position, own.part, own.log, own.is_flag, own.is_worded, own.century, own.fill.to_bits());
        fields(self) == fields(other)
    }
}

impl Number {
    /// Takes a column as it is. The fill value is left to be set.
    pub fn plain(position: usize) -> Self {
        Self {
            position,
            part: None,
            log: false,
            is_flag: false,
            is_worded: false,
            century: Century::default(),
            fill: f64::NAN,
        }
    }

    /// Returns the number that a text of this column spells, or NaN if it says that there is none.
    pub fn read(&self, text: &str) -> Option<f64> {
        let flag = || truth(text).filter(|_| self.is_flag).map(f64::from);
        number(text).or_else(flag).or_else(|| (self.is_worded || is_absent(text)).then_some(f64::NAN))
    }

    /// Tells whether a text is taken for missing only because it is neither true nor false.
    pub fn is_unknown(&self, text: &str) -> bool {
        !is_absent(text) && self.is_worded && self.read(text).is_some_and(f64::is_nan)
    }

    #[inline]
    pub fn encode(&self, cell: Cell) -> Result<f64, &'static str> {
        match cell {
            Cell::Number(value) if value.is_finite() && !self.log => Ok(value),
            Cell::Number(value) if value.is_infinite() => Err("is not finite"),
            Cell::Number(value) if value > 0.0 => Ok(value.ln()),
            Cell::Number(value) if value <= 0.0 => Err(NO_LOGARITHM),
            Cell::Text(_) => {
                Err("is not a number; correct it, give it to --missing, or fit with the column in --category")
            }
            _ => Ok(self.fill),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Category {
    pub position: usize,
    pub part: Option<Part>,
    pub levels: Levels,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    pub position: usize,
    pub vocabulary: Vocabulary,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Encoder {
    pub schema: Schema,
    pub numbers: Vec<Number>,
    pub categories: Vec<Category>,
    pub texts: Vec<Text>,
    /// Numeric columns that were left out by judgement. Their coefficient is reported as 0.
    pub unused: Vec<usize>,
    /// Whether it was trained on `12%` as 12, as models of the formats 1 and 2 were.
    pub percent_points: bool,
}

impl Encoder {
    /// Uses every column of an array as it is. Fill values are left to be set.
    pub fn of_array(schema: Schema) -> Self {
        let numbers = (0..schema.width).map(Number::plain).collect();
        Self { numbers, ..Self::empty(schema) }
    }

    fn empty(schema: Schema) -> Self {
        let (numbers, categories, texts, unused) = Default::default();
        Self { schema, numbers, categories, texts, unused, percent_points: false }
    }

    /// Learns levels and vocabularies from the given rows. Fill values are left to be set.
    pub fn learn(table: &Table<'_>, rows: &Rows, schema: Schema, columns: Columns<'_>) -> Self {
        let mut encoder = Self::empty(schema);
        for (position, (role, profile)) in columns.roles.iter().zip(columns.profiles).enumerate() {
            let has_gaps = profile.present() < rows.len();
            match role {
                Role::Number => {
                    let is_flag = is_flag(table, rows, position, profile);
                    let (log, is_worded) = (columns.logs.contains(&position), is_flag && profile.texts > 0);
                    encoder.numbers.push(Number { log, is_flag, is_worded, ..Number::plain(position) });
                }
                Role::Date => {
                    let (numbers, categories) = Calendar::of(table, rows, position).features(columns.cycles);
                    encoder.numbers.extend(numbers);
                    encoder.categories.extend(categories);
                }
                Role::Sequence => encoder.categories.extend(sequences::features(table, rows, position, has_gaps)),
                Role::Category => {
                    let cells = distinct_cells(table, rows, position).into_iter().map(f64::from_bits).map(Cell::unpack);
                    let levels = Levels::learn(cells.chain(has_gaps.then_some(Cell::Missing)), table.column(position));
                    encoder.categories.push(Category { position, part: None, levels });
                }
                Role::Text => {
                    let text = |at: usize| text_of(table.cell(rows.get(at), position).pack(), table.column(position));
                    encoder.texts.push(Text { position, vocabulary: Vocabulary::learn(rows.len(), text) });
                }
                Role::LeftOut(why) if *why != LeftOut::Asked && profile.is_numeric() => encoder.unused.push(position),
                _ => {}
            }
        }
        encoder
    }

    /// Returns the counts of numbers and of categories.
    pub fn shape(&self) -> (usize, usize) {
        (self.numbers.len(), self.categories.len())
    }

    /// Returns the number of cells in an encoded row.
    pub fn n_cells(&self) -> usize {
        self.numbers.len() + self.categories.len() + self.texts.len()
    }

    /// Returns the number of features: the numbers, one indicator for each level, and one weight for each word.
    pub fn n_features(&self) -> usize {
        self.first_word() + self.texts.iter().map(|text| text.vocabulary.words().len()).sum::<usize>()
    }

    /// Tells whether every feature is a column of numbers as it is.
    pub fn is_plain(&self) -> bool {
        self.n_cells() == self.numbers.len() && self.numbers.iter().all(|own| !own.log && own.part.is_none())
    }

    pub(super) fn first_word(&self) -> usize {
        self.numbers.len() + self.categories.iter().map(|category| category.levels.len()).sum::<usize>()
    }

    /// Returns the position of the column behind each cell of an encoded row.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let numbers = self.numbers.iter().map(|number| number.position);
        numbers.chain(self.categories.iter().map(|own| own.position)).chain(self.texts.iter().map(|own| own.position))
    }

    /// Returns the positions of the columns that are used, in increasing order.
    pub fn inputs(&self) -> Vec<usize> {
        let mut inputs: Vec<usize> = self.positions().collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// Writes one code for each category, from its level in the row.
    #[inline]
    pub fn write_codes(&self, levels: impl Iterator<Item = Option<u32>>, codes: &mut [f64]) {
        let mut first = self.numbers.len();
        for ((category, level), out) in self.categories.iter().zip(levels).zip(codes) {
            *out = code(first, level);
            first += category.levels.len();
        }
    }

    /// Reads encoded cells as a row of features. `text` gives the row's texts by their number; `entries` is scratch.
    #[inline]
    pub fn row<'a, 't>(
        &self,
        cells: &'a [f64],
        text: impl Fn(usize) -> Cow<'t, str>,
        entries: &'a mut Entries,
    ) -> Row<'a> {
        let row = match cells[..self.numbers.len() + self.categories.len()].split_at(self.numbers.len()) {
            (numbers, []) => Row::Dense(numbers),
            (numbers, codes) => Row::Coded { numbers, codes },
        };
        if self.texts.is_empty() {
            return row;
        }
        entries.indices.clear();
        entries.values.clear();
        row.for_each(|column, value| {
            entries.indices.push(column as u32);
            entries.values.push(value);
        });
        let mut first = self.first_word();
        for (at, own) in self.texts.iter().enumerate() {
            own.vocabulary.append(&text(at), first, entries);
            first += own.vocabulary.words().len();
        }
        Row::Sparse { indices: &entries.indices, values: &entries.values }
    }
}

/// What is known of every column of the training table.
#[derive(Debug, Clone, Copy)]
pub struct Columns<'a> {
    pub roles: &'a [Role],
    pub profiles: &'a [Profile],
    pub logs: &'a [usize],
    /// Whether a date gives its places in the calendar as well as its trend.
    pub cycles: bool,
}
