//! Finding the rows that may be copies of each other, within the main table and across to the test table.

use mlt_core::split;
use mlt_core::{Dependence, Row};

use super::examples::Named;
use super::plan::Side;
use crate::prepare::identity;
use crate::prepare::profile::Profile;
use crate::prepare::repeats::{self, Contents, Precision};
use crate::prepare::twins;

/// With this many rows for each pattern of features, remembering a pattern is learning. Empirical.
const ROWS_PER_PATTERN: usize = 8;

/// The columns of the main table by which copies were looked for.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Those in which copies agree.
    pub compared: Vec<usize>,
    /// The features in which they may differ.
    pub ignored: Vec<usize>,
}

/// The target and the compared columns of one side.
struct Compared<'a> {
    side: Side<'a>,
    target: Contents<'a>,
    columns: Contents<'a>,
}

/// Finds the copies among the rows of the `main` table and then of the `test` table. `there` gives a column's position in
/// the latter, and `profiles` are those of all of `main`'s rows.
pub fn find(
    named: &Named,
    (main, test): (Side<'_>, Option<Side<'_>>),
    profiles: &[Profile],
    there: impl Fn(usize) -> Option<usize>,
) -> (Dependence<'static>, Comparison) {
    let identity::Identity { mut columns, mut ignored } =
        identity::choose(main.table, main.rows, profiles, &named.wishes);
    // A column that the test table lacks cannot tell its rows from training's.
    columns.retain(|&(column, _)| there(column).is_some());
    let (mut compared, natures): (Vec<usize>, Vec<_>) = columns.into_iter().unzip();

    let is_array = main.table.as_array().is_some();
    let is_single = |side: Side<'_>| matches!(side.table.row(0), Row::DenseF32(_) | Row::SparseF32 { .. });
    let (of_target, of_columns) = match test.filter(|test| test.rows.len() > 0) {
        Some(test) if is_single(main) != is_single(test) => {
            (Precision::SINGLE, vec![Precision::SINGLE; compared.len()])
        }
        _ if is_array => (Precision::EXACT, vec![Precision::EXACT; compared.len()]),
        _ => Precision::suiting(&Profile::of(main.target.cells), compared.iter().map(|&column| &profiles[column])),
    };
    let in_test = Vec::from_iter(compared.iter().filter_map(|&column| there(column)));
    let sides = [(main, &compared)].into_iter().chain(test.zip(Some(&in_test))).map(|(side, columns)| Compared {
        side,
        target: Contents::new(side.target.table, &[side.target.column]).rounded(&[of_target]),
        columns: Contents::new(side.table, columns).rounded(&of_columns),
    });
    let mut sides = Vec::from_iter(sides);
    let mut prints = fingerprints(&sides);

    let cell = |at: usize, slot: usize| {
        let (own, at) = at.checked_sub(main.rows.len()).map_or((&sides[0], at), |at| (&sides[1], at));
        let row = own.side.rows.get(at);
        slot.checked_sub(1).map_or_else(|| own.target.bits(row, 0), |slot| own.columns.bits(row, slot))
    };
    let disguises = if is_array { Vec::new() } else { twins::disguises(&prints, &natures, cell) };
    if !disguises.is_empty() {
        for &slot in disguises.iter().rev() {
            ignored.push(compared.remove(slot));
            sides.iter_mut().for_each(|side| side.columns.remove(slot));
        }
        ignored.sort_unstable();
        prints = fingerprints(&sides);
    }
    (split::copies(&prints), Comparison { compared, ignored })
}

fn fingerprints(sides: &[Compared<'_>]) -> Vec<u64> {
    let mut prints = Vec::new();
    for Compared { side, target, columns } in sides {
        let before = prints.len();
        prints.resize(before + side.rows.len(), 0);
        target.add(side.rows, 0, &mut prints[before..]);
        columns.add(side.rows, 1, &mut prints[before..]);
    }
    prints
}

/// Returns what validation within the training rows must keep together. It proves nothing, so it is free to differ from
/// what the certificate assumes.
///
/// Keeping only exact copies together would validate all rows `(x, yes)` on a model that was taught `(x, no)`, which
/// punishes whatever learns. So rows with the same features stay together; and where few patterns of features recur with
/// mixed targets, as in a table of categories, the rows are observations of their own.
pub fn for_validation(dependence: Dependence<'static>, training: Side<'_>, columns: &[usize]) -> Dependence<'static> {
    let Dependence::Copies(units) = &dependence else { return dependence };
    // Copies among the held-out rows alone must have no say.
    if matches!(split::copies(&Vec::from_iter(units.iter().map(|&unit| unit.into()))), Dependence::Independent) {
        return Dependence::Independent;
    }
    let prints = repeats::fingerprints(training.table, training.rows, columns);
    let Dependence::Copies(patterns) = split::copies(&prints) else { return Dependence::Independent };
    let mut is_mixed = vec![false; patterns.len()];
    (0..patterns.len()).for_each(|row| is_mixed[patterns[row] as usize] |= units[row] != units[patterns[row] as usize]);
    let distinct = (0..).zip(patterns.iter()).filter(|(row, first)| row == *first).count();
    let mixed = patterns.iter().filter(|&&first| is_mixed[first as usize]).count();
    match patterns.len() >= ROWS_PER_PATTERN * distinct && 2 * mixed >= patterns.len() {
        true => Dependence::Independent,
        false => Dependence::Copies(patterns),
    }
}
