//! Choosing the columns in which two rows must agree to be taken for copies.
//!
//! Copies often get row numbers or ids of their own, so those must not count. Ignoring a column too many can only make a
//! certificate more cautious, while counting one too many hides the copies and can make it false.

use std::ops::Range;

use mlt_core::table::Table;

use super::profile::Profile;
use super::roles::{LeftOut, Role, Wish, distinct_cells, judge};
use super::rows::Rows;
use super::twins::Nature;

/// The rows that a column's variety is judged from.
const SAMPLE: usize = 2_000;
/// Columns tell rows apart if, were they independent, at most one row in this many would have a twin by chance.
const RARE_TWINS: f64 = 100.0;
/// The bytes beyond which a text is seldom a code. A judgement.
const LONG_TEXT: usize = 20;
/// The seconds since 1970 from 2001 to 2039.
const RECENT: Range<f64> = 1e9..2.2e9;

/// The columns in which copies agree, as far as each column shows by itself.
#[derive(Debug)]
pub struct Identity {
    pub columns: Vec<(usize, Nature)>,
    /// The features that are not among them.
    pub ignored: Vec<usize>,
}

/// Chooses all columns but the target, the weights, those that the user dropped, and those that only name the rows.
/// `profiles` are of all `rows`, and may be empty for an array.
pub fn choose(table: &Table<'_>, rows: &Rows, profiles: &[Profile], wishes: &[Wish]) -> Identity {
    let ignored = |wish| matches!(wish, Wish::Fixed(Role::Target | Role::Weights | Role::LeftOut(LeftOut::Asked)));
    let mut columns: Vec<usize> = (0..table.n_columns()).filter(|&column| !ignored(wishes[column])).collect();
    if table.as_array().is_some() {
        return Identity { columns: columns.into_iter().map(|at| (at, Nature::Code)).collect(), ignored: Vec::new() };
    }

    let roles: Vec<Role> = (0..table.n_columns()).map(|at| judge(table, rows, at, &profiles[at])).collect();
    let is_unasked = |column: usize| matches!(wishes[column], Wish::Judge | Wish::PassOver);
    let has_feature = |columns: &[usize]| columns.iter().any(|&column| roles[column].is_feature());
    if has_feature(&columns) {
        columns.retain(|&column| !(roles[column].names_rows() && is_unasked(column)));
    }
    let sample = rows.pick(&(0..rows.len() as u32).step_by(rows.len().div_ceil(SAMPLE)).collect::<Vec<_>>());

    // Where there are copies, no real column differs in every row. So one that does may be an id, whatever its name and
    // role; it is ignored if the others can do without it.
    let may_be_id = |column: usize| {
        let Profile { whole, texts, least, most, .. } = profiles[column];
        let values = || rows.iter().map(|row| table.cell(row, column).pack());
        let is_distinct = |rows: &Rows| {
            distinct_cells(table, rows, column).len()
                == rows.iter().filter(|&row| is_present(table, row, column)).count()
        };
        let could_be =
            texts > 0 || (whole && most - least + 1.0 >= rows.len() as f64) || values().is_sorted_by(|a, b| a < b);
        // Events of one subject differ in their dates alone, so whether a date hides copies is left to the twins.
        roles[column] != Role::Date && could_be && is_distinct(&sample) && is_distinct(rows)
    };
    let (ids, others): (Vec<usize>, Vec<usize>) = columns.iter().partition(|&&column| may_be_id(column));
    let mut twins = rows.len() as f64 * RARE_TWINS;
    let mut suffice = |&column: &usize| {
        twins *= chance_of_agreeing(table, &sample, column);
        twins <= 1.0
    };
    let (columns, ignored) =
        if !ids.is_empty() && others.iter().any(&mut suffice) { (others, ids) } else { (columns, Vec::new()) };
    let nature = |column: usize| match roles[column] {
        Role::Date => Nature::Date,
        Role::Sequence => Nature::Sequence,
        Role::Text => Nature::Text,
        _ if has_long_texts(table, column) => Nature::Text,
        _ if is_clock(&profiles[column]) => Nature::Date,
        _ if profiles[column].whole => Nature::Code,
        _ => Nature::Fraction,
    };
    Identity { columns: columns.into_iter().map(|column| (column, nature(column))).collect(), ignored }
}

/// Sequences and sentences that recur are taken for a category, but are no code.
fn has_long_texts(table: &Table<'_>, column: usize) -> bool {
    let texts = table.column(column).map(|own| &own.texts);
    texts.is_some_and(|texts| texts.iter().map(str::len).sum::<usize>() > LONG_TEXT * texts.len())
}

/// Tells whether a column may count the seconds since 1970, or their thousandths, millionths or billionths.
fn is_clock(profile: &Profile) -> bool {
    let holds = |unit: f64| profile.least >= RECENT.start * unit && profile.most < RECENT.end * unit;
    profile.numbers > 0 && profile.texts == 0 && [1.0, 1e3, 1e6, 1e9].into_iter().any(holds)
}

fn is_present(table: &Table<'_>, row: usize, column: usize) -> bool {
    table.cell(row, column) != mlt_core::table::Cell::Missing
}

/// Returns the probability that two of the rows, drawn with replacement, agree in a column.
fn chance_of_agreeing(table: &Table<'_>, rows: &Rows, column: usize) -> f64 {
    let mut cells: Vec<u64> = rows.iter().map(|row| table.cell(row, column).pack().to_bits()).collect();
    cells.sort_unstable();
    cells.chunk_by(u64::eq).map(|same| (same.len() as f64 / cells.len() as f64).powi(2)).sum()
}
