//! Choosing the columns in which two rows must agree to be taken for copies.
//!
//! Copies often get row numbers or ids of their own, so those must not count. Ignoring a column too many can only make a
//! certificate more cautious, while counting one too many hides the copies and can make it false.

use mlt_core::table::Table;

use super::profile::Profile;
use super::repeats;
use super::roles::{LeftOut, Role, Wish, distinct_cells, judge, judge_whole};
use super::rows::Rows;

/// The rows that a column's variety is judged from.
const SAMPLE: usize = 2_000;
/// Columns tell rows apart if, were they independent, at most one row in this many would have a twin by chance.
const RARE_TWINS: f64 = 100.0;
/// A target has few values if two rows agree in it at least this often.
const FEW_VALUES: f64 = 0.03;

/// Returns all columns but the target, the weights, those that the user dropped, and those that only name the rows.
/// `profiles` are of all `rows`, and may be empty for an array.
pub fn columns(table: &Table<'_>, rows: &Rows, profiles: &[Profile], wishes: &[Wish]) -> Vec<usize> {
    let ignored = |wish| matches!(wish, Wish::Fixed(Role::Target | Role::Weights | Role::LeftOut(LeftOut::Asked)));
    let mut columns: Vec<usize> = (0..table.n_columns()).filter(|&column| !ignored(wishes[column])).collect();
    if table.as_array().is_some() {
        return columns;
    }

    let roles: Vec<Role> = (0..table.n_columns()).map(|at| judge(table, rows, at, &profiles[at])).collect();
    let is_unasked = |column: usize| matches!(wishes[column], Wish::Judge | Wish::PassOver);
    let has_feature = |columns: &[usize]| columns.iter().any(|&column| roles[column].is_feature());
    if has_feature(&columns) {
        columns.retain(|&column| !(roles[column].names_rows() && is_unasked(column)));
    }
    let sample = rows.pick(&(0..rows.len() as u32).step_by(rows.len().div_ceil(SAMPLE)).collect::<Vec<_>>());

    // A timestamp or a code of letters names a row as an id does, though it is a feature too.
    let is_stamp = |column: usize| {
        matches!(roles[column], Role::Date | Role::Sequence)
            && is_unasked(column)
            && matches!(judge_whole(table, rows, column, &profiles[column]), Role::LeftOut(_) | Role::Text)
    };
    let unstamped: Vec<usize> = columns.iter().copied().filter(|&column| !is_stamp(column)).collect();
    let target = wishes.iter().position(|&wish| wish == Wish::Fixed(Role::Target));
    let are_too_coarse = |target| {
        chance_of_agreeing(table, &sample, target) >= FEW_VALUES && mix_targets(table, rows, &unstamped, target)
    };
    if unstamped.len() < columns.len() && has_feature(&unstamped) && !target.is_some_and(are_too_coarse) {
        columns = unstamped;
    }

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
        // A copy may be stamped with the day on which it was made.
        roles[column] == Role::Date || could_be && is_distinct(&sample) && is_distinct(rows)
    };
    let others: Vec<usize> = columns.iter().copied().filter(|&column| !may_be_id(column)).collect();
    let mut twins = rows.len() as f64 * RARE_TWINS;
    let mut suffice = |&column: &usize| {
        twins *= chance_of_agreeing(table, &sample, column);
        twins <= 1.0
    };
    if others.len() < columns.len() && others.iter().any(&mut suffice) { others } else { columns }
}

/// Tells whether most rows share their `columns` with a row of another target. Those columns then sort the rows into
/// kinds, and do not tell one observation from another.
fn mix_targets(table: &Table<'_>, rows: &Rows, columns: &[usize], target: usize) -> bool {
    let [features, targets] = [columns, &[target]].map(|columns| {
        let mut prints = vec![0; rows.len()];
        repeats::add(table, rows, columns, 0, &mut prints);
        prints
    });
    let mut pairs: Vec<(u64, u64)> = features.into_iter().zip(targets).collect();
    pairs.sort_unstable();
    let mixed = pairs.chunk_by(|a, b| a.0 == b.0).filter(|kind| kind[0].1 != kind[kind.len() - 1].1);
    2 * mixed.map(<[_]>::len).sum::<usize>() > rows.len()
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
