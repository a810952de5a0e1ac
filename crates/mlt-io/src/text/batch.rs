//! The rows of one chunk, as a parser hands them on.

use std::ops::Range;

use super::habit::Marked;
use crate::libsvm::Rows;
use crate::values::interner::Interner;

/// The rows of one chunk. Its lines count from 0 at the chunk's start, and its texts are numbered on their own.
#[derive(Default)]
pub struct Batch {
    pub cells: Vec<f64>,
    /// What stands in for the cells, if each row names its own columns. Columns are then numbered as its keys are.
    pub keyed: Option<Keyed>,
    /// The features, if the file is sparse. The cells are then the labels.
    pub sparse: Rows,
    /// For each column up to the last that has any, its texts.
    pub texts: Vec<Interner>,
    /// The column, value and spelling of numbers that this parser had not met before.
    pub spellings: Vec<(usize, f64, String)>,
    /// The first plain number with a decimal mark that this parser has met in a column.
    pub marked: Vec<Marked>,
    /// Rows and their lines, where the line does not follow from the row before.
    pub lines: Vec<(usize, usize)>,
    pub n_lines: usize,
    /// Rows that were skipped for holding delimiters and nothing else.
    pub empty_rows: usize,
    /// The first record whose lines would each be a row but for its quotes.
    pub suspect: Option<Range<usize>>,
    /// The label of a total that the last row starts with, in a column that is not read.
    pub unread_label: Option<String>,
    pub share: Option<f64>,
}

/// Rows that name their own columns.
#[derive(Default)]
pub struct Keyed {
    pub keys: Interner,
    /// The row, key and packed cell of each value.
    pub values: Vec<(u32, u32, f64)>,
    pub n_rows: usize,
}

impl Batch {
    /// Forgets all but the cells and sparse rows, which a parser overwrites.
    pub fn clear(&mut self) {
        self.texts.iter_mut().for_each(|texts| drop(texts.take()));
        self.spellings.clear();
        self.marked.clear();
        self.lines.clear();
        (self.n_lines, self.empty_rows, self.suspect, self.unread_label) = (0, 0, None, None);
    }
}
