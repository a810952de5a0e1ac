//! Judging what a column is: numbers, categories, text, dates, sequences, or something to leave out.
//!
//! The thresholds here are judgements, not theory. They never affect a certificate's validity, since they are applied to
//! training rows, and the report states each outcome.

use std::fmt;

use mlt_core::spelling::{are_truths, truth};
use mlt_core::table::{Cell, Table};

use super::profile::Profile;
use super::rows::Rows;
use super::{dates, sequences};

/// Below this many rows, a count from 0 or 1 is as likely the `x` of a designed experiment as a row number.
const ROWS_TO_TRUST_A_COUNT: usize = 30;
/// Below this many rows, consecutive numbers from elsewhere than 0 or 1 may be years.
const ROWS_TO_TRUST_A_RUN: usize = 300;

/// What a column is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A feature that is a number.
    Number,
    /// A feature with one indicator for each level.
    Category,
    /// A feature with one weight for each word.
    Text,
    /// What is predicted.
    Target,
    /// The rows' weights.
    Weights,
    /// The rows' groups.
    Group,
    /// The rows' times.
    Time,
    /// Not used.
    LeftOut(LeftOut),
    /// A date, whose features are its trend and its places in the calendar.
    Date,
    /// Strings of one length, with one indicator for each letter at each position.
    Sequence,
}

/// Why a column is not used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeftOut {
    /// The user dropped it, or chose others.
    Asked,
    /// No training row has a value.
    Empty,
    /// Every training row that has a value has the same one.
    Constant,
    /// It numbers the rows.
    RowNumber,
    /// It names the rows.
    Id,
}

impl Role {
    pub(crate) fn is_feature(self) -> bool {
        matches!(self, Self::Number | Self::Category | Self::Text | Self::Date | Self::Sequence)
    }

    pub(crate) fn names_rows(self) -> bool {
        matches!(self, Self::LeftOut(LeftOut::RowNumber | LeftOut::Id))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "number",
            Self::Category => "category",
            Self::Text => "text",
            Self::Date => "date",
            Self::Sequence => "sequence",
            Self::Target => "target",
            Self::Weights => "weights",
            Self::Group => "group",
            Self::Time => "time",
            Self::LeftOut(_) => "left out",
        })
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asked => "as asked",
            Self::Empty => "empty",
            Self::Constant => "constant",
            Self::RowNumber => "a row number",
            Self::Id => "an id, or otherwise different in most rows",
        })
    }
}

/// What the user has said of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    /// Nothing.
    Judge,
    /// It is a feature of whichever kind fits.
    Use,
    /// Other columns were chosen as the features.
    PassOver,
    /// It has this role.
    Fixed(Role),
}

/// Gives every column its role, from the given rows and their `profiles`. Without an `intercept`, a constant is useful.
pub fn assign(table: &Table<'_>, rows: &Rows, profiles: &[Profile], wishes: &[Wish], intercept: bool) -> Vec<Role> {
    let plain = |column: usize| if profiles[column].is_numeric() { Role::Number } else { Role::Category };
    let role = |column: usize| match wishes[column] {
        Wish::Fixed(role) => role,
        Wish::PassOver => Role::LeftOut(LeftOut::Asked),
        _ if table.as_array().is_some() => Role::Number,
        wish => match judge(table, rows, column, &profiles[column]) {
            Role::LeftOut(reason) if wish == Wish::Use || (reason == LeftOut::Constant && !intercept) => plain(column),
            role => role,
        },
    };
    let mut roles: Vec<Role> = (0..table.n_columns()).map(role).collect();
    if !roles.iter().any(|role| role.is_feature()) {
        roles.iter_mut().enumerate().filter(|(_, role)| role.names_rows()).for_each(|(at, role)| *role = plain(at));
    }
    roles
}

/// Judges one column of a table by its values and its name.
pub fn judge(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> Role {
    let name = || table.name(column).unwrap_or_default();
    let may_name = || Hint::of(name()) == Hint::Id && !name().to_lowercase().contains("date");
    if dates::are_dates(table, rows, column, profile) && !(profile.is_numeric() && may_name()) {
        return Role::Date;
    }
    match judge_whole(table, rows, column, profile) {
        Role::LeftOut(LeftOut::Id)
            if profile.numbers == 0
                && !may_name()
                && sequences::are_sequences(sequences::texts(table, rows, column)) =>
        {
            Role::Sequence
        }
        role => role,
    }
}

/// Judges a column whose cells are taken whole, and so are no dates or sequences.
pub fn judge_whole(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> Role {
    match profile {
        _ if profile.present() == 0 => Role::LeftOut(LeftOut::Empty),
        _ if profile.texts > 0 && is_flag(table, rows, column, profile) => Role::Number,
        _ if !profile.is_numeric() => judge_text(table, rows, column, profile),
        Profile { texts: 0, least, most, .. } if least == most && least.is_finite() => Role::LeftOut(LeftOut::Constant),
        Profile { whole: true, .. } => judge_whole_numbers(table, rows, column, profile),
        _ => Role::Number,
    }
}

/// Tells whether a column holds true and false, in whatever spellings, and nothing else.
pub fn is_flag(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> bool {
    truths(table, rows, column, profile) == 2
}

/// Makes a category of each judged column that holds truths and gaps, and returns those columns. A blank is a third
/// answer, which a fill value between the other two would hide from a linear model.
pub fn give_gaps_a_level(
    table: &Table<'_>,
    rows: &Rows,
    profiles: &[Profile],
    wishes: &[Wish],
    roles: &mut [Role],
) -> Vec<usize> {
    let has_three_answers = |&column: &usize| {
        matches!(wishes[column], Wish::Judge | Wish::Use)
            && matches!(roles[column], Role::Number | Role::Category | Role::LeftOut(LeftOut::Constant))
            && profiles[column].present() < rows.len()
            && truths(table, rows, column, &profiles[column]) > 0
    };
    let columns: Vec<usize> = (0..table.columns().map_or(0, <[_]>::len)).filter(has_three_answers).collect();
    columns.iter().for_each(|&column| roles[column] = Role::Category);
    columns
}

/// Returns how many of true and false a column holds, in whatever spellings, or 0 if it holds anything else.
fn truths(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> usize {
    if profile.texts == 0 {
        let are_bits = profile.numbers > 0 && profile.whole && profile.least >= 0.0 && profile.most <= 1.0;
        return if are_bits { 1 + usize::from(profile.least < profile.most) } else { 0 };
    }
    let spelling = |bits| match Cell::unpack(f64::from_bits(bits)) {
        Cell::Text(index) => Some(table.text(column, index)),
        Cell::Number(0.0) => Some("0"),
        Cell::Number(1.0) => Some("1"),
        _ => None,
    };
    // Most columns are ruled out by their first cell.
    let is_truth = |cell: Cell| spelling(cell.pack().to_bits()).and_then(truth).is_some();
    let first = rows.iter().map(|row| table.cell(row, column)).find(|cell| matches!(cell, Cell::Text(_)));
    let cells = first.filter(|&cell| is_truth(cell)).map(|_| distinct_cells(table, rows, column));
    let texts = cells.and_then(|cells| cells.into_iter().map(spelling).collect::<Option<Vec<_>>>());
    texts.filter(|texts| are_truths(texts.iter().copied())).map_or(0, |texts| {
        [false, true].into_iter().filter(|&value| texts.iter().any(|text| truth(text) == Some(value))).count()
    })
}

fn judge_whole_numbers(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> Role {
    // pandas and R write their index first and without a name. It may be shuffled, filtered or repeated.
    if column == 0 && super::schema::has_index(table) {
        return Role::LeftOut(LeftOut::RowNumber);
    }
    let hint = table.name(column).map(Hint::of);
    let span = profile.most - profile.least + 1.0;
    // Among a sample of the rows, a count from 1 may start a little later.
    let starts_low = (0.0..=(1 + table.n_rows() - rows.len()) as f64).contains(&profile.least);
    let trusted = if starts_low { ROWS_TO_TRUST_A_COUNT } else { ROWS_TO_TRUST_A_RUN };
    let may_count = (rows.len() as f64..=table.n_rows() as f64).contains(&span) && table.n_rows() >= trusted;
    let has_many_digits = profile.least >= 1e3 && profile.most >= 1e5;
    let may_name = hint.map_or(column == 0 && has_many_digits, |hint| hint != Hint::None);
    if !may_count && !may_name {
        return Role::Number;
    }
    let distinct = distinct_cells(table, rows, column).len();
    match hint {
        _ if distinct == rows.len() && span <= table.n_rows() as f64 => Role::LeftOut(LeftOut::RowNumber),
        Some(Hint::Id) if 2 * distinct > profile.present() => Role::LeftOut(LeftOut::Id),
        // An id that many rows share, such as a customer's, says which level a row is of; its size says nothing.
        Some(Hint::Id) => Role::Category,
        _ if may_name && 10 * distinct >= 9 * profile.present() => Role::LeftOut(LeftOut::Id),
        _ => Role::Number,
    }
}

fn judge_text(table: &Table<'_>, rows: &Rows, column: usize, profile: &Profile) -> Role {
    let cells = distinct_cells(table, rows, column);
    let words = |&bits: &u64| match Cell::unpack(f64::from_bits(bits)) {
        Cell::Text(index) => count_words(table.text(column, index)),
        _ => 1,
    };
    let (distinct, present) = (cells.len(), profile.present());
    let mostly_distinct = if distinct > 20 { 2 * distinct > present } else { distinct == present && present >= 5 };
    let mean_words = cells.iter().map(words).sum::<usize>() as f64 / distinct as f64;
    match distinct {
        1 if present == rows.len() => Role::LeftOut(LeftOut::Constant),
        _ if (mostly_distinct && mean_words >= 3.0) || (distinct > 100 && mean_words >= 6.0) => Role::Text,
        _ if mostly_distinct => Role::LeftOut(LeftOut::Id),
        _ => Role::Category,
    }
}

/// Counts roughly. In scripts without spaces, such as Chinese and Thai, two letters pass for a word.
fn count_words(text: &str) -> usize {
    let unspaced = |letter: &char| matches!(letter, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{9FFF}');
    text.split_whitespace().count() + text.chars().filter(unspaced).count() / 2
}

/// Returns the bits of the column's distinct cells, missing ones aside.
pub fn distinct_cells(table: &Table<'_>, rows: &Rows, column: usize) -> Vec<u64> {
    let mut seen = vec![false; table.column(column).map_or(0, |column| column.texts.len())];
    let mut cells = Vec::new();
    for row in rows.iter() {
        match table.cell(row, column) {
            Cell::Text(index) if std::mem::replace(&mut seen[index as usize], true) => {}
            Cell::Text(index) => cells.push(Cell::Text(index).pack().to_bits()),
            Cell::Number(value) if !value.is_nan() => cells.push((value + 0.0).to_bits()),
            _ => {}
        }
    }
    cells.sort_unstable();
    cells.dedup();
    cells
}

/// What a column's name suggests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Hint {
    /// `id`, `userId`, `ID_patient`.
    Id,
    /// `index`, `Sample Number`, or no name in a header.
    Counter,
    None,
}

impl Hint {
    fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
            spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
            spaced.extend(if letter.is_alphanumeric() { letter } else { ' ' }.to_lowercase());
        }
        match spaced.split_whitespace().collect::<Vec<_>>()[..] {
            ["id", ..] | [.., "id" | "uid" | "uuid" | "rowid"] => Self::Id,
            [] | ["index" | "idx" | "row" | "rownames" | "record" | "serial"] | ["unnamed", _] => Self::Counter,
            [.., "key" | "no" | "nr" | "num" | "number"] => Self::Counter,
            _ => Self::None,
        }
    }
}
