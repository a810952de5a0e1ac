//! What must hold of every format of data, whatever the input.

use std::fmt::Write;
use std::path::Path;

use mlt_core::table::{Cell, Table};
use mlt_core::{Context, Row};
use mlt_io::{Error, Format, Problem, ReadOptions};

use super::{Case, Dice};

/// A message quotes only the start of a long cell.
const MESSAGE_BYTES: usize = 1_000;
pub const MISSING: &str = "missing ";

/// Returns a number as [`Case::expected`] has it. Each row there is a line of such cells.
pub fn number(value: f64) -> String {
    format!("{:?} ", value + 0.0)
}

pub fn text(value: &str) -> String {
    format!("{value:?} ")
}

/// Returns the least bytes of a file: mostly none, but now and then more than a chunk, or than a batch.
pub fn length(dice: &mut Dice) -> usize {
    if dice.one_in(300) { dice.pick(&[300_000, 300_000, 300_000, 4_500_000]) } else { 0 }
}

/// Joins the written and the expected form of each row, and repeats them past so many `bytes`.
pub fn rows(rows: Vec<(String, String)>, bytes: usize) -> (String, String) {
    let (written, expected): (String, String) = rows.into_iter().map(|(row, cells)| (row, cells + "\n")).unzip();
    let times = 1 + bytes / written.len();
    (written.repeat(times), expected.repeat(times))
}

/// Reads the case as it is recognised, as the given `format`, and with options that ask more of the first two columns.
pub fn check(case: &Case, path: &Path, format: Format) {
    let (format, column) = (Some(format), |name: &str| vec![name.to_owned()]);
    read(path, &ReadOptions::default(), case.expected.as_deref(), case);
    for options in [
        ReadOptions { format, spelled: column("1"), verbatim: column("2"), zero_based: true, ..Default::default() },
        ReadOptions { header: Some(false), skip: 1, missing: column("1"), width: Some(3), ..Default::default() },
        ReadOptions { format, only: column("2"), times: column("2"), decimal: Some(','), ..Default::default() },
    ] {
        read(path, &options, None, case);
    }
}

/// Reads the file whole and in batches, which must agree.
fn read(path: &Path, options: &ReadOptions, expected: Option<&str>, case: &Case) {
    let (cx, mut batched) = (Context::default(), String::new());
    let in_batches = mlt_io::read_batches(path, options, &cx, |table| {
        batched += &cells(table, None);
        Ok::<(), Error>(())
    });
    let whole = mlt_io::read(path, options, &cx);
    [whole.as_ref().err(), in_batches.as_ref().err()].into_iter().flatten().for_each(|own| check_refusal(own, case));

    // A later batch may overturn what an earlier one settled, unless the input is valid.
    if expected.is_some() || case.input.len() < 1 << 20 {
        match (&whole, in_batches) {
            (Ok(whole), Ok(_)) => assert_same(&batched, &cells(&whole.table, None), "in batches"),
            (Err(_), Err(_)) => {}
            (whole, other) => panic!("{options:?}\nwhole: {:?}\nin batches: {:?}", whole.as_ref().err(), other.err()),
        }
    }
    if let Some(expected) = expected {
        let input = whole.unwrap_or_else(|error| panic!("valid input is refused: {error}"));
        let names: String =
            (0..input.table.n_columns().min(100)).filter_map(|at| input.table.name(at).map(text)).collect();
        assert_same(&format!("{names}\n{}", cells(&input.table, input.labels.as_ref())), expected, &input.description);
    }
}

fn assert_same(found: &str, expected: &str, how: &str) {
    let first =
        found.split('\n').zip(expected.split('\n')).enumerate().find(|(_, (found, expected))| found != expected);
    assert!(found == expected, "read {how}, it differs; (row, (found, expected)) is {first:?}");
}

/// Checks that a message is short, and names a line of the file unless the whole file is at fault.
fn check_refusal(error: &Error, case: &Case) {
    use Problem::*;
    let message = error.problem.to_string();
    assert!(message.len() < MESSAGE_BYTES, "a message has {} bytes: {message:.200}", message.len());
    if let Some(line) = message.strip_prefix("line ") {
        let line: usize = line.split(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap();
        let lines = 1 + case.input.iter().filter(|byte| b"\r\n".contains(byte)).count();
        assert!((1..=lines).contains(&line), "the file has at most {lines} lines, but: {message}");
    } else {
        let is_whole = matches!(
            error.problem,
            Empty
                | AllSkipped { .. }
                | HeaderAlone
                | Foreign { .. }
                | JsonArray
                | NoKeys
                | ScatteredKeys { .. }
                | NoPairs
        );
        let is_array = ["NPY", "IDX", "array", "limit of"].iter().any(|word| message.contains(word));
        assert!(is_whole || is_array, "this names no place: {message}");
    }
}

/// Writes each row's cells, after its label if it has one. Of a sparse row it writes those that are not 0.
fn cells(table: &Table<'_>, labels: Option<&Table<'_>>) -> String {
    let cell = |table: &Table<'_>, row, column| match table.cell(row, column) {
        Cell::Number(value) => number(value),
        Cell::Text(index) => text(table.text(column, index)),
        Cell::Missing => MISSING.into(),
    };
    let mut out = String::new();
    for row in 0..table.n_rows() {
        out.extend(labels.map(|labels| cell(labels, row, 0)));
        match table.row(row) {
            Row::Dense(_) | Row::DenseF32(_) => out.extend((0..table.n_columns()).map(|at| cell(table, row, at))),
            sparse => sparse.for_each(|at, value| {
                if value != 0.0 {
                    write!(out, "{at}:{}", number(value)).unwrap();
                }
            }),
        }
        out.push('\n');
    }
    out
}
