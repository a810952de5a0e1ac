//! Deciding which rows train and which certify, before anything is learned.

use mlt_core::split::{self, Holdout};
use mlt_core::table::{Cell, Table};
use mlt_core::{Dependence, Seed, check};

use super::copies::{self, Comparison, for_validation};
use super::examples::Named;
use super::options::Route;
use super::times::Times;
use super::{Bound, Recipe};
use crate::prepare::profile::Profile;
use crate::prepare::rows::Rows;
use crate::prepare::target::TargetColumn;
use crate::prepare::{Fault, repeats};
use crate::{Error, Result};

/// The share of the training rows that a bound counts: kept from a network's prior, or from a forest's preprocessing.
/// Empirical.
const COUNTED_SHARE: (f64, f64) = (0.3, 0.8);

/// A table, its target, and the rows that have one.
#[derive(Debug, Clone, Copy)]
pub struct Side<'a> {
    pub table: &'a Table<'a>,
    pub target: TargetColumn<'a>,
    pub rows: &'a Rows,
    /// Each row's group, if the examples came with any.
    pub groups: &'a [u64],
}

#[derive(Debug)]
pub struct Plan {
    pub train: Rows,
    /// What validation must keep together among the training rows.
    pub dependence: Dependence<'static>,
    /// The held-out rows, of the test table if there is one.
    pub held: Option<(Rows, Holdout)>,
    /// The training rows that a prior must not see, which `train` then lacks.
    pub counted: Option<(Rows, Holdout)>,
    /// How those depend on each other.
    pub among_counted: Dependence<'static>,
    pub repeats: Repeats,
    /// Where copies were left out of training: how often each of the table's rows occurs, counted at its first copy.
    pub occurrences: Vec<u32>,
    /// Where rows are held out by time: the earliest of their times, spelt.
    pub held_out_from: Option<String>,
}

/// The rows that repeat an earlier one, where that was looked for.
#[derive(Debug)]
pub struct Repeats {
    pub count: usize,
    /// The features in which they may differ.
    pub ignored: Vec<usize>,
}

/// `profiles` are those of all of `main`'s rows, and empty for an array.
pub fn plan(
    recipe: &Recipe,
    named: &Named,
    main: Side<'_>,
    profiles: &[Profile],
    test: Option<Side<'_>>,
    seed: Seed,
) -> Result<Plan> {
    let (rows, holds_out) = (main.rows.len(), test.is_none() && recipe.share() > 0.0);
    let (mut comparison, mut times) = (Comparison::default(), None);
    let dependence = dependence(recipe, named, (main, test), profiles, &mut comparison, &mut times)?;
    let Comparison { compared, ignored } = comparison;
    let count = match &dependence {
        Dependence::Copies(first_rows) => first_rows.iter().zip(0..).filter(|&(&first, row)| first != row).count(),
        _ => 0,
    };
    let repeats = Repeats { count, ignored };

    // A bound on the training rows takes one copy of each row, and leaves the other copies out altogether.
    let mut occurrences = Vec::new();
    let (main_rows, dependence) = match dependence {
        Dependence::Copies(first_rows) if recipe.route().counts_training_rows() => {
            let kept: Vec<u32> = (0..rows as u32).filter(|&row| first_rows[row as usize] == row).collect();
            if kept.len() < rows {
                occurrences.resize(main.table.n_rows(), 0);
                first_rows[..rows].iter().for_each(|&first| occurrences[main.rows.get(first as usize)] += 1);
            }
            (main.rows.pick(&kept), Dependence::Independent)
        }
        dependence => (main.rows.clone(), dependence),
    };
    let (main, rows) = (Side { rows: &main_rows, ..main }, main_rows.len());

    let (train, dependence, held) = if let Some(test) = test {
        let holdout = split::given(rows, test.rows.len(), &dependence, seed).map_err(|error| match error {
            mlt_core::Error::SharedGroup { train_row, test_row } => mlt_core::Error::SharedGroup {
                train_row: main.rows.get(train_row - 1) + 1,
                test_row: test.rows.get(test_row - 1) + 1,
            },
            other => other,
        })?;
        (main.rows.clone(), dependence.select(&Vec::from_iter(0..rows as u32)), Some((test.rows.clone(), holdout)))
    } else if holds_out {
        let split::Split { train, holdout } = split::hold_out(rows, recipe.share(), &dependence, seed)?;
        (main.rows.pick(&train), dependence.select(&train), Some((main.rows.pick(holdout.rows()), holdout)))
    } else {
        (main.rows.clone(), dependence, None)
    };
    let held_out_from = times.zip(held.as_ref()).and_then(|(times, (_, holdout))| {
        let first = if test.is_some() { rows } else { 0 };
        let held = holdout.rows().iter().map(|&at| times.values[first + at as usize]);
        Some(times.spell(held.reduce(f64::min)?))
    });
    let share = match recipe.route() {
        Route::Posterior => COUNTED_SHARE.0,
        Route::OutOfBag => COUNTED_SHARE.1,
        _ => {
            let dependence = for_validation(dependence, Side { rows: &train, ..main }, &compared);
            let among_counted = Dependence::Independent;
            return Ok(Plan {
                train,
                dependence,
                held,
                counted: None,
                among_counted,
                repeats,
                occurrences,
                held_out_from,
            });
        }
    };
    let split::Split { train: prior, holdout } =
        split::hold_out(train.len(), share, &dependence, seed.derive("prior"))?;
    let among_counted = dependence.select(holdout.rows());
    let counted = Some((train.pick(holdout.rows()), holdout));
    let train = train.pick(&prior);
    let dependence = for_validation(dependence.select(&prior), Side { rows: &train, ..main }, &compared);
    Ok(Plan { train, dependence, held, counted, among_counted, repeats, occurrences, held_out_from })
}

/// Finds how the rows of the main table, and then of the test table, depend on each other. If it looks for copies, it
/// describes its `comparison`. If it orders the rows, it keeps their `times`.
fn dependence(
    recipe: &Recipe,
    named: &Named,
    (main, test): (Side<'_>, Option<Side<'_>>),
    profiles: &[Profile],
    comparison: &mut Comparison,
    times: &mut Option<Times>,
) -> Result<Dependence<'static>> {
    let is_held_out = recipe.bound == Bound::HeldOut;
    let inputs: Vec<usize> = (0..named.schema.width).filter(|&column| Some(column) != named.schema.target).collect();
    let located = test.map(|test| named.schema.locate(test.table, &inputs)).transpose().map_err(in_test)?;
    let both = |column: usize| -> Result<Vec<(Side<'_>, usize)>> {
        let there = located.as_ref().map(|located| located.find(column)).transpose().map_err(in_test)?;
        Ok([(main, column)].into_iter().chain(test.zip(there)).collect())
    };

    Ok(if let Some(time) = &recipe.time {
        Dependence::Times(times.insert(Times::read(&both(main.table.find(time)?)?)?).values.clone().into())
    } else if let Some(group) = &recipe.group {
        of_groups(&across_sides(both(main.table.find(group)?)?.into_iter().map(|(side, column)| groups(side, column)))?)
    } else if !main.groups.is_empty() && !recipe.independent_rows {
        if !is_held_out {
            return Err(Error::Refused(format!(
                "the rows come in groups, and --bound {} needs independent ones",
                recipe.bound
            )));
        }
        let own = |side: Side<'_>| {
            check::length("groups, as in training", side.table.n_rows(), side.groups.len())?;
            Ok(side.rows.iter().map(|row| side.groups[row]).collect())
        };
        of_groups(&across_sides([main].into_iter().chain(test).map(own))?)
    } else if recipe.independent_rows || !(recipe.share() > 0.0 || test.is_some() || recipe.tunes() || !is_held_out) {
        Dependence::Independent
    } else {
        let there = |column: usize| located.as_ref().map_or(Some(column), |located| located.find(column).ok());
        let dependence;
        (dependence, *comparison) = copies::find(named, (main, test), profiles, there);
        dependence
    })
}

pub fn in_test(error: impl Into<Error>) -> Error {
    Error::Test(Box::new(error.into()))
}

fn of_groups(names: &[u64]) -> Dependence<'static> {
    match split::copies(names) {
        Dependence::Copies(units) => Dependence::Groups(units),
        _ => Dependence::Groups((0..names.len() as u32).collect()),
    }
}

/// Joins one value for each row of the main table and then of the test table.
fn across_sides<T>(mut sides: impl Iterator<Item = Result<Vec<T>>>) -> Result<Vec<T>> {
    let mut values = sides.next().transpose()?.unwrap_or_default();
    values.extend(sides.next().transpose().map_err(in_test)?.into_iter().flatten());
    Ok(values)
}

fn groups(side: Side<'_>, column: usize) -> Result<Vec<u64>> {
    let named = |cell| match cell {
        Cell::Number(value) => (!value.is_nan()).then_some(0.0),
        other => (other != Cell::Missing).then_some(0.0),
    };
    values(side.table, side.rows, column, named, "names no group; every row needs one")?;
    Ok(repeats::fingerprints(side.table, side.rows, &[column]))
}

/// Reads a column in which every one of the rows must have a valid value.
pub fn values(
    table: &Table<'_>,
    rows: &Rows,
    column: usize,
    read: impl Fn(Cell) -> Option<f64>,
    problem: &'static str,
) -> Result<Vec<f64>> {
    let value = |row| {
        let cell = table.cell(row, column);
        read(cell).ok_or_else(|| Fault { column, cell, problem }.in_row(table, row))
    };
    rows.iter().map(value).collect()
}
