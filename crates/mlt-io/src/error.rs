//! What can go wrong with a file.

use std::io;
use std::path::{Path, PathBuf};

use mlt_core::date::Written;

use crate::{Format, limits};

/// A problem, and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", name(path))]
pub struct Error {
    /// The file, as the caller named it.
    pub path: PathBuf,
    /// What is wrong.
    pub problem: Problem,
}

impl Error {
    /// Tells whether the reader at the other end of a pipe went away, which a command should not report.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(&self.problem, Problem::Write(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Why a file could not be read or written. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Read(io::Error),

    #[error("cannot be written: {0}")]
    Write(io::Error),

    #[error("this is also the input {}, which would be overwritten; choose another name", name(input))]
    OutputIsInput { input: PathBuf },

    #[error("this is not a table, JSON Lines, LIBSVM, NPY, IDX, Parquet or xlsx file; it looks like {looks_like}")]
    Foreign { looks_like: &'static str },

    #[error("the file is empty")]
    Empty,

    #[error("no rows are left after --skip {lines}")]
    AllSkipped { lines: usize },

    #[error("there is a header but no rows; if that line is data, pass --no-header")]
    HeaderAlone,

    #[error("line {line}: {found} field{}, expected {expected}", if *found == 1 { "" } else { "s" })]
    Fields { line: usize, found: usize, expected: usize },

    #[error("line {line}: a quote opens a field and is not closed; close it, or write a quote in a text as \"\"")]
    UnclosedQuote { line: usize },

    #[error("line {line} is longer than the limit of {} MiB", limits::ROW_BYTES >> 20)]
    LongRow { line: usize },

    #[error("line {line} is not valid {encoding}; name the encoding with --encoding, such as --encoding windows-1252")]
    Encoding { line: usize, encoding: &'static str },

    #[error("--encoding `{}` is not known; try utf-8, utf-16le, windows-1252 or shift_jis", shown(label))]
    UnknownEncoding { label: String },

    #[error("--decimal must be `.` or `,`, but is {mark:?}")]
    DecimalMark { mark: char },

    #[error(
        "line {line}, column {column}: the separator in `{value}` may mark decimals or thousands; \
         name the decimal mark with --decimal , or --decimal ."
    )]
    AmbiguousNumber { line: usize, column: String, value: String },

    #[error(
        "line {line}, column {column}: other numbers of the column have `{mark}` as their decimal mark, but `{value}` \
         has the other sign; if that separates thousands, pass --decimal {mark}"
    )]
    TwoMarks { line: usize, column: String, value: String, mark: char },

    #[error("line {line}, column {column}: `{value}` {}", Written::ambiguity(value))]
    AmbiguousDate { line: usize, column: String, value: String },

    #[error("line {line}, column {column}: `{value}` is not {expected}")]
    Date { line: usize, column: String, value: String, expected: &'static str },

    #[error("line {line}, column {column}: {value} has no `{unit}`, though other cells do, so its scale is not known")]
    BareNumber { line: usize, column: String, value: f64, unit: char },

    #[error(
        "line {line} starts with `{label}`, and its cells do not show whether it is a total or a row of data; \
         pass --total-row skip or --total-row keep"
    )]
    AmbiguousTotal { line: usize, label: String },

    #[error("line {line}: {reason}")]
    Json { line: usize, reason: String },

    #[error("this is one JSON array, but JSON Lines has one object a line; convert it with jq -c '.[]'")]
    JsonArray,

    #[error("no line holds a JSON object with a value")]
    NoKeys,

    #[error("the first {rows} rows have {keys} different keys, most of them in few rows; keys should name columns")]
    ScatteredKeys { rows: usize, keys: usize },

    #[error("line {line}: {reason}")]
    Libsvm { line: usize, reason: String },

    #[error("no line holds an index:value pair, so there are no features")]
    NoPairs,

    #[error("the NPY header is not valid: {reason}")]
    NpyHeader { reason: &'static str },

    #[error("the NPY type `{descr}` is not read; save floats, integers, booleans, or strings in one dimension")]
    NpyType { descr: String },

    #[error("the NPY header promises {expected} bytes of data, but {found} follow; the file is cut short or damaged")]
    NpyLength { expected: u64, found: u64 },

    #[error("the IDX header is not valid: {reason}")]
    IdxHeader { reason: &'static str },

    #[error("the IDX header promises {expected} bytes of data, but {found} follow; the file is cut short or damaged")]
    IdxLength { expected: u64, found: u64 },

    #[error(
        "the IDX header promises {expected} bytes of data, but more follow; its shape is wrong, or files were joined"
    )]
    IdxSurplus { expected: u64 },

    #[error("this file looks like {format}, but mlt-io was built without its cargo feature `{format}`")]
    Feature { format: Format },

    #[error("the Parquet data is cut short or damaged: {reason}")]
    Parquet { reason: String },

    /// A problem in a file without lines. Its `line` is a row.
    #[error("{}", .0.to_string().replacen("line", "row", 1))]
    InRow(Box<Problem>),

    #[error("this is a folder; name one file, and join the parts of a Parquet data set into one first")]
    Folder,

    #[error("column {column} holds {holds}, which cannot be read; leave it out with --drop")]
    ColumnType { column: String, holds: &'static str },

    #[error("the workbook is cut short or damaged: {reason}")]
    Xlsx { reason: String },

    #[error("{reason}; choose one of {sheets} with --sheet")]
    Sheet { reason: String, sheets: String },

    #[error(
        "cell {cell} holds a formula that was never calculated; open the workbook in a spreadsheet program and save it"
    )]
    Uncalculated { cell: String },

    #[error("cell {cell} lies beside a table without a header; delete the cell, or name the columns")]
    StrayCell { cell: String },

    #[error(
        "it expands past the limit of {} MiB plus {times} times its size; if that is meant, {advice}",
        limits::EXPANDED_BYTES >> 20
    )]
    Expansion { times: u64, advice: &'static str },

    #[error("there is not enough memory for {} MiB of cells", bytes >> 20)]
    Memory { bytes: usize },

    #[error("reading was cancelled")]
    Cancelled,

    #[error(transparent)]
    Data(#[from] mlt_core::Error),
}

impl Problem {
    pub(crate) fn of(self, path: &Path) -> Error {
        Error { path: path.into(), problem: self }
    }

    /// Moves a problem that was found in a part of a file down by the `lines` before that part.
    pub(crate) fn after(mut self, lines: usize) -> Self {
        if let Self::Fields { line, .. }
        | Self::UnclosedQuote { line }
        | Self::Json { line, .. }
        | Self::Libsvm { line, .. }
        | Self::LongRow { line }
        | Self::Encoding { line, .. } = &mut self
        {
            *line += lines;
        }
        self
    }
}

fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// Returns the start of a text from a file, fit for a terminal.
pub(crate) fn shown(text: &str) -> String {
    const LONGEST: usize = 60;
    let start = text.chars().take(LONGEST).map(|letter| if letter.is_control() { ' ' } else { letter });
    start.chain(text.chars().nth(LONGEST).map(|_| '…')).collect()
}
