//! A process read from a table, in which states and actions have names.

use foldhash::{HashMap, HashMapExt};
use mlt_core::table::{Cell, Table, Texts};
use mlt_core::{Error, Result, Row, check};

use super::buffer::with_room;
use super::table::{MOST, Mdp, Run, check_numbers};

/// Tables of more rows have their names and their numbers read at the same time. Empirical.
const MANY_ROWS: usize = 20_000;

/// A process with the names of its states and actions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Named {
    /// The process.
    pub mdp: Mdp,
    /// The texts of the column `state` in their order, and then those of the terminal states.
    pub states: Texts,
    /// The texts of the column `action`.
    pub actions: Texts,
}

impl Named {
    /// The columns of a table. The first three hold texts, and the others numbers.
    pub const COLUMNS: [&str; 5] = ["state", "action", "next", "probability", "reward"];

    /// Reads the [`COLUMNS`](Self::COLUMNS), in any order and letter case, and ignores others.
    ///
    /// # Errors
    /// If a column is absent, or a cell is missing or of the wrong kind; and as [`Mdp::new`].
    pub fn from_table(table: &Table<'_>) -> Result<Self> {
        let mut at = [0; 5];
        for (at, name) in at.iter_mut().zip(Self::COLUMNS) {
            *at = table.find(name)?;
        }
        check::enough("a decision process", "row", 1, table.n_rows())?;
        check::within("transitions", table.n_rows(), MOST / 2)?;
        let (names, numbers) = (|| names(table, at), || numbers(table, at));
        let (names, numbers) =
            if table.n_rows() > MANY_ROWS { rayon::join(names, numbers) } else { (names(), numbers()) };
        let (states, runs, next) = names?;
        let mdp = numbers.and_then(|(weights, rewards)| Mdp::from_columns(states.len(), runs, next, weights, rewards));
        Ok(Self { mdp: mdp.map_err(|error| explain(table, at, error))?, states, actions: texts(table, at[1]).clone() })
    }
}

fn texts<'a>(table: &'a Table<'_>, column: usize) -> &'a Texts {
    &table.column(column).expect("a column that was found by name is described").texts
}

/// Returns the names of the states, the runs of rows, and each row's next state.
fn names(table: &Table<'_>, at: [usize; 5]) -> Result<(Texts, Vec<Run>, Vec<u32>)> {
    let (states, renumbered) = merge(texts(table, at[0]), texts(table, at[2]));
    let (mut runs, mut ends) = (Vec::with_capacity(table.n_rows()), with_room(table.n_rows()));
    for (row, cells) in rows(table).enumerate() {
        let cell = |column: usize| Cell::unpack(cells[at[column]]);
        let (Cell::Text(state), Cell::Text(action), Cell::Text(next)) = (cell(0), cell(1), cell(2)) else {
            return Err(unreadable(table, row, at).expect("one of the cells is no text"));
        };
        Run::extend(&mut runs, state, action, row);
        ends.push(renumbered[next as usize]);
    }
    Ok((states, runs, ends))
}

/// Returns each row's probability and reward. A cell that is no number is packed as NaN, and so refused.
fn numbers(table: &Table<'_>, at: [usize; 5]) -> Result<(Vec<f64>, Vec<f64>)> {
    let (mut weights, mut rewards) = (with_room(table.n_rows()), with_room(table.n_rows()));
    for (row, cells) in rows(table).enumerate() {
        check_numbers(cells[at[3]], cells[at[4]], row + 1)?;
        weights.push(cells[at[3]]);
        rewards.push(cells[at[4]]);
    }
    Ok((weights, rewards))
}

fn rows<'a>(table: &'a Table<'_>) -> impl Iterator<Item = &'a [f64]> {
    (0..table.n_rows()).map(|row| match table.row(row) {
        Row::Dense(cells) => cells,
        _ => unreachable!("a table with named columns is dense"),
    })
}

/// Words the fault of a row with the table's own names and lines.
fn explain(table: &Table<'_>, at: [usize; 5], error: Error) -> Error {
    let Error::Value { what, row, value, expected } = error else { return error };
    unreadable(table, row - 1, at).unwrap_or_else(|| {
        let (state, action) = (spell(table, row - 1, at[0]), spell(table, row - 1, at[1]));
        let place = format!("{}, state {state}, action {action}", table.place(row - 1));
        Error::Learner(format!("{place}: the {what} must be {expected}, but is {value}"))
    })
}

/// Returns the texts of both lists, those of `first` in their places, and the place of each text of `second`.
fn merge(first: &Texts, second: &Texts) -> (Texts, Vec<u32>) {
    let mut places = HashMap::with_capacity(first.len());
    places.extend(first.iter().zip(0_u32..));
    let mut all = first.clone();
    let renumbered = second.iter().map(|name| places.get(name).copied().unwrap_or_else(|| all.push(name))).collect();
    (all, renumbered)
}

fn spell(table: &Table<'_>, row: usize, column: usize) -> String {
    match table.cell(row, column) {
        Cell::Text(index) => format!("`{}`", table.text(column, index)),
        Cell::Number(value) => format!("the number {value}"),
        Cell::Missing => "blank, or spelled like a missing value".into(),
    }
}

/// Explains the first cell of `row` that is of the wrong kind, if any.
fn unreadable(table: &Table<'_>, row: usize, at: [usize; 5]) -> Option<Error> {
    let fits = |&column: &usize| {
        matches!((column, table.cell(row, at[column])), (0..3, Cell::Text(_)) | (3.., Cell::Number(_)))
    };
    let column = (0..5).find(|column| !fits(column))?;
    let (name, kind) = (Named::COLUMNS[column], if column < 3 { "a name" } else { "a number" });
    Some(Error::Learner(format!(
        "{}: `{name}` must be {kind}, but is {}",
        table.place(row),
        spell(table, row, at[column])
    )))
}
