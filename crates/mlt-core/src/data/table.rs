//! A file's cells as they were read, before any column has a role.
//!
//! Every cell is eight bytes: a number is itself, and a text or a missing value is a NaN with a payload. So a reader
//! parses straight into the final row-major layout without deciding what a column is, that decision can be left to the
//! training rows, and the cells are then encoded as features where they lie.

use std::borrow::Cow;
use std::fmt;

use crate::{Error, Features, Result, Row, check};

/// A quiet NaN that arithmetic never produces. The low 32 bits hold the index of a text.
const TEXT: u64 = 0x7FFC_0000_0000_0000;
const MISSING: u64 = 0x7FFE_0000_0000_0000;

/// One cell of a table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    /// A number, which is NaN or infinite if the file says so.
    Number(f64),
    /// The text at this index of the column's [`Texts`].
    Text(u32),
    /// Blank, or one of the spellings of a missing value.
    Missing,
}

impl Cell {
    /// Packs the cell into the bits of an `f64`.
    #[inline]
    pub fn pack(self) -> f64 {
        match self {
            Self::Number(value) if value.is_nan() => f64::NAN,
            Self::Number(value) => value,
            Self::Text(index) => f64::from_bits(TEXT | u64::from(index)),
            Self::Missing => f64::from_bits(MISSING),
        }
    }

    /// Undoes [`pack`](Self::pack).
    #[inline]
    pub fn unpack(packed: f64) -> Self {
        match packed.to_bits() {
            bits if bits >> 32 == TEXT >> 32 => Self::Text(bits as u32),
            MISSING => Self::Missing,
            _ => Self::Number(packed),
        }
    }
}

/// A list of texts in one buffer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
    day_first: Option<bool>,
    is_percent: bool,
}

impl Texts {
    /// Appends a text and returns its index.
    pub fn push(&mut self, text: &str) -> u32 {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
        (self.ends.len() - 1) as u32
    }

    /// Returns the text at `index`.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    pub fn get(&self, index: u32) -> &str {
        let index = index as usize;
        &self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// Returns the number of texts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Tells whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Returns the texts in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len() as u32).map(|index| self.get(index))
    }

    /// Tells whether `01/02/2020` is in February here: as it was set, or else as the first text that tells shows.
    pub fn day_first(&self) -> Option<bool> {
        self.day_first.or_else(|| crate::date::shown_order(self.iter()))
    }

    /// Says whether `01/02/2020` is in February here, as a user or earlier rows have settled it.
    pub fn set_day_first(&mut self, day_first: Option<bool>) {
        self.day_first = day_first;
    }

    /// Tells whether the column's numbers were written as percentages, so that 0.12 was `12%`.
    pub fn is_percent(&self) -> bool {
        self.is_percent
    }

    /// Says whether the column's numbers were written as percentages.
    pub fn set_percent(&mut self, is_percent: bool) {
        self.is_percent = is_percent;
    }
}

/// What a table knows of a column besides its cells.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Column {
    /// The name in the header, if there is a header.
    pub name: Option<String>,
    /// The distinct texts that the column's cells refer to.
    pub texts: Texts,
    /// How the file first spells each distinct number, where the reader was asked to note it and the column has at most
    /// [`limits::CLASSES`](crate::limits::CLASSES) of them. It lets a class be written as `+1` or `2.0`.
    pub spellings: Vec<(f64, String)>,
}

/// Returns the index of the column that a user means by `wanted`: its name, exactly or else in any letter case, or else
/// its number from 1. `columns` may be empty if none of the `count` columns has a name.
///
/// # Errors
/// [`Error::NoColumn`], which lists the columns, or [`Error::AmbiguousColumn`].
pub fn find_column(columns: &[Column], count: usize, wanted: &str) -> Result<usize> {
    let wanted = wanted.trim();
    let names = || columns.iter().enumerate().filter_map(|(index, column)| Some((index, column.name.as_deref()?)));
    let lower = wanted.to_lowercase();
    for same in [&(|name: &str| name == wanted) as &dyn Fn(&str) -> bool, &|name| name.to_lowercase() == lower] {
        let mut matches = names().filter(|(_, name)| same(name)).map(|(index, _)| index);
        match (matches.next(), matches.next()) {
            (Some(index), None) => return Ok(index),
            (Some(a), Some(b)) => {
                return Err(Error::AmbiguousColumn { wanted: wanted.into(), first: a + 1, second: b + 1 });
            }
            _ => {}
        }
    }
    if let Some(number) = wanted.parse().ok().filter(|number| (1..=count).contains(number)) {
        return Ok(number - 1);
    }
    const LISTED: usize = 30;
    let listed: Vec<String> = names().take(LISTED).map(|(_, name)| format!("`{name}`")).collect();
    let found = match (listed.join(", "), count) {
        (list, _) if list.is_empty() => format!("no header was found, so the columns are numbers from 1 to {count}"),
        (list, 1) => format!("the only column found is {list}, so check the delimiter"),
        (list, ..=LISTED) => format!("the columns are {list}"),
        (list, _) => format!("the columns are {list} and {} more", count - LISTED),
    };
    Err(Error::NoColumn { wanted: wanted.into(), found })
}

/// The line of the file on which each row starts, stored only where it is not the line after the previous row's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lines {
    starts: Vec<(usize, usize)>,
    rows_before: usize,
}

impl Lines {
    /// Starts the lines of a table that is part of a file, and follows `rows` of its rows. Every method counts rows
    /// within the table, but a [`Place`] counts them in the file.
    pub fn after(rows: usize) -> Self {
        Self { starts: Vec::new(), rows_before: rows }
    }

    /// Notes that `row` (from 0) starts on `line` (from 1). Rows must be noted in increasing order.
    pub fn note(&mut self, row: usize, line: usize) {
        if self.starts.last().is_none_or(|&(last_row, last_line)| last_line + (row - last_row) != line) {
            self.starts.push((row, line));
        }
    }

    /// Returns where `row` (from 0) stands in the source.
    pub fn place(&self, row: usize) -> Place {
        Place { row: self.rows_before + row + 1, line: self.of(row) }
    }

    /// Returns the line of `row`, if any line was noted.
    pub fn of(&self, row: usize) -> Option<usize> {
        let (first_row, first_line) = *self.starts[..self.starts.partition_point(|&(start, _)| start <= row)].last()?;
        Some(first_line + (row - first_row))
    }
}

/// Where a row stands in its source, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// The row, not counting a header or empty lines.
    pub row: usize,
    /// The line, if the source is text.
    pub line: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) if line != self.row => write!(f, "line {line} (row {})", self.row),
            Some(line) => write!(f, "line {line}"),
            None => write!(f, "row {}", self.row),
        }
    }
}

/// Rows of cells: either a table of mixed columns, or an array whose columns are all numbers.
#[derive(Debug, Clone)]
pub struct Table<'a> {
    cells: Features<'a>,
    /// `None` for an array.
    columns: Option<Vec<Column>>,
    lines: Lines,
}

impl<'a> Table<'a> {
    /// Builds a table from [packed](Cell::pack) cells, one row after another.
    ///
    /// # Errors
    /// If there is no column, or the cells do not fill whole rows.
    pub fn new(cells: Vec<f64>, columns: Vec<Column>, lines: Lines) -> Result<Self> {
        check::enough("a table", "column", 1, columns.len())?;
        let rows = cells.len() / columns.len();
        Ok(Self { cells: Features::dense(cells, rows, columns.len())?, columns: Some(columns), lines })
    }

    /// Wraps a matrix of numbers, in which NaN stands for a missing value.
    pub fn array(features: Features<'a>) -> Self {
        Self { cells: features, columns: None, lines: Lines::default() }
    }

    /// Says where the rows stand in their source, as when an array is one part of a file.
    #[must_use]
    pub fn with_lines(self, lines: Lines) -> Self {
        Self { lines, ..self }
    }

    /// Returns the number of rows.
    pub fn n_rows(&self) -> usize {
        self.cells.n_rows()
    }

    /// Returns the number of columns.
    pub fn n_columns(&self) -> usize {
        self.cells.n_columns()
    }

    /// Returns the matrix, if this is an array.
    pub fn as_array(&self) -> Option<&Features<'a>> {
        self.columns.is_none().then_some(&self.cells)
    }

    /// Returns what is known of the column at `index`; nothing for an array.
    pub fn column(&self, index: usize) -> Option<&Column> {
        self.columns.as_ref()?.get(index)
    }

    /// Returns the index of the column that a user means by `wanted`.
    ///
    /// # Errors
    /// As [`find_column`].
    pub fn find(&self, wanted: &str) -> Result<usize> {
        find_column(self.columns.as_deref().unwrap_or_default(), self.n_columns(), wanted)
    }

    /// Returns the name of the column at `index`, if it has one.
    pub fn name(&self, index: usize) -> Option<&str> {
        self.column(index)?.name.as_deref()
    }

    /// Returns a row as it is stored: an array's values, or a table's [packed](Cell::pack) cells.
    #[inline]
    pub fn row(&self, row: usize) -> Row<'_> {
        self.cells.row(row)
    }

    /// Returns all [packed](Cell::pack) cells of a row. Those of an array are written to `buffer`, as wide as the row.
    #[inline]
    pub fn packed_row<'b>(&'b self, row: usize, buffer: &'b mut [f64]) -> &'b [f64] {
        match self.row(row) {
            Row::Dense(cells) if self.columns.is_some() => cells,
            values => {
                values.write(buffer);
                buffer.iter_mut().for_each(|value| *value = Cell::Number(*value).pack());
                buffer
            }
        }
    }

    /// Returns one cell.
    ///
    /// # Panics
    /// If it lies outside the table.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell {
        match self.row(row) {
            Row::Dense(cells) if self.columns.is_some() => Cell::unpack(cells[column]),
            Row::Dense(values) => Cell::Number(values[column]),
            Row::DenseF32(values) => Cell::Number(values[column].into()),
            stored => {
                assert!(column < self.n_columns(), "the column does not exist");
                let mut found = 0.0;
                stored.for_each(|at, value| found = if at == column { value } else { found });
                Cell::Number(found)
            }
        }
    }

    /// Returns the text of a [`Cell::Text`] of the given column.
    ///
    /// # Panics
    /// If the column has no such text.
    pub fn text(&self, column: usize, index: u32) -> &str {
        self.column(column).expect("only a table has text cells").texts.get(index)
    }

    /// Returns where `row` (from 0) stands in the source.
    pub fn place(&self, row: usize) -> Place {
        self.lines.place(row)
    }

    /// Returns the [packed](Cell::pack) cells of one column.
    pub fn cells_of(&self, column: usize) -> Cow<'_, [f64]> {
        match self.cells.contiguous() {
            Some(cells) if self.n_columns() == 1 && self.columns.is_some() => cells.into(),
            // An array's NaN may carry any payload, which must not be taken for a text.
            Some(cells) if self.n_columns() == 1 && !cells.iter().fold(false, |any, v| any | v.is_nan()) => {
                cells.into()
            }
            _ => (0..self.n_rows()).map(|row| self.cell(row, column).pack()).collect(),
        }
    }

    /// Returns all [packed](Cell::pack) cells as a matrix.
    pub fn cells(&self) -> &Features<'a> {
        &self.cells
    }

    /// Opens the cells, one row after another, to be encoded where they lie, and lends the table's columns and lines
    /// beside them. An array that is borrowed, sparse or of `f32` is copied first.
    pub fn edit(&mut self) -> (&mut [f64], Option<&[Column]>, &Lines) {
        (self.cells.contiguous_mut(), self.columns.as_deref(), &self.lines)
    }

    /// Returns what is known of the columns; nothing for an array.
    pub fn columns(&self) -> Option<&[Column]> {
        self.columns.as_deref()
    }
}
