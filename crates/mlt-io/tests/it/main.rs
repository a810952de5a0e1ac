//! The crate as a caller sees it.

mod batches;
mod idx;
mod json;
mod large;
mod layout;
mod libsvm;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod parts;
mod real;
#[cfg(any(feature = "parquet", feature = "xlsx"))]
mod saved;
mod values;
mod write;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::io::Write;

use mlt_core::Context;
use mlt_core::table::{Cell, Table};
use mlt_io::{Error, Input, ReadOptions};

fn file(content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

fn read(content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Input, Error> {
    mlt_io::read(file(content).path(), options, &Context::default())
}

fn with(change: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    change(&mut options);
    options
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// Writes a cell as a number, a text in angle brackets, or `_` if it is missing.
fn cell(table: &Table<'_>, row: usize, column: usize) -> String {
    match table.cell(row, column) {
        Cell::Number(value) => value.to_string(),
        Cell::Text(index) => format!("<{}>", table.text(column, index)),
        Cell::Missing => "_".into(),
    }
}

/// Returns the names (`_` for none) and the rows, with ` / ` between them; or else the problem.
fn outcome(content: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    let table = match read(content, options) {
        Ok(input) => input.table,
        Err(error) => return error.problem.to_string(),
    };
    let line = |cell: &dyn Fn(usize) -> String| (0..table.n_columns()).map(cell).collect::<Vec<_>>().join(" ");
    let names = line(&|column| table.name(column).unwrap_or("_").into());
    (0..table.n_rows()).fold(names, |all, row| all + " / " + &line(&|column| cell(&table, row, column)))
}

/// Checks the outcome of each content. An expectation that ends in `…` gives only its start.
#[track_caller]
fn check<C: AsRef<[u8]>>(options: &ReadOptions, cases: &[(C, &str)]) {
    let wrong = cases.iter().filter_map(|(content, expected)| {
        let found = outcome(content, options);
        let right = expected.strip_suffix('…').map_or(found == *expected, |start| found.starts_with(start));
        (!right).then(|| format!("{}\n  gives {found}\n  not   {expected}\n", content.as_ref().escape_ascii()))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
