//! An experiment's measurements: exact for programs, and rounded for people.

use std::fmt;

/// One entry of a [`Table`].
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// A number, as it was computed.
    Number(f64),
    /// A label.
    Text(String),
    /// Nothing, where the column does not apply to the row.
    Empty,
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// Makes a row for [`Table::push`] from values of mixed types.
macro_rules! row {
    ($($value:expr),+ $(,)?) => { vec![$($crate::Cell::from($value)),+] };
}
pub(crate) use row;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Text,
    Fixed(usize),
    Scientific(usize),
}

/// The name of a column, and how people are shown its numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    name: String,
    style: Style,
}

impl Column {
    pub(crate) fn text(name: impl Into<String>) -> Self {
        Self { name: name.into(), style: Style::Text }
    }

    pub(crate) fn whole(name: impl Into<String>) -> Self {
        Self::fixed(name, 0)
    }

    pub(crate) fn fixed(name: impl Into<String>, decimals: usize) -> Self {
        Self { name: name.into(), style: Style::Fixed(decimals) }
    }

    pub(crate) fn scientific(name: impl Into<String>, decimals: usize) -> Self {
        Self { name: name.into(), style: Style::Scientific(decimals) }
    }

    /// Returns the name.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn show(&self, cell: &Cell) -> String {
        match (cell, self.style) {
            (Cell::Empty, _) => "-".into(),
            (Cell::Text(text), _) => text.clone(),
            (Cell::Number(number), Style::Text) => number.to_string(),
            (Cell::Number(number), Style::Fixed(decimals)) => format!("{number:.decimals$}"),
            (Cell::Number(number), Style::Scientific(decimals)) => format!("{number:.decimals$e}"),
        }
    }
}

/// Rows of cells under named columns. It displays as aligned text, with rounded numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.columns.len(), "a row has one cell for each column");
        self.rows.push(row);
    }

    /// Returns the columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Returns the rows, each with one cell for each column.
    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// Returns the names of the columns.
    pub fn header(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// Returns the rows as people are shown them.
    pub fn rounded(&self) -> Vec<Vec<String>> {
        let show = |row: &Vec<Cell>| self.columns.iter().zip(row).map(|(column, cell)| column.show(cell)).collect();
        self.rows.iter().map(show).collect()
    }

    /// Returns the numbers of a column, with NaN for a cell that holds none.
    ///
    /// # Panics
    /// If no column has that name.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let at = self.columns.iter().position(|column| column.name == name);
        let at = at.unwrap_or_else(|| panic!("there is no column `{name}` among {:?}", self.header()));
        self.rows.iter().map(|row| if let Cell::Number(number) = row[at] { number } else { f64::NAN }).collect()
    }

    /// Pairs the [`numbers`](Self::numbers) of two columns.
    ///
    /// # Panics
    /// If no column has one of the names.
    pub fn points(&self, x: &str, y: &str) -> Vec<(f64, f64)> {
        self.numbers(x).into_iter().zip(self.numbers(y)).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = [vec![self.header()], self.rounded()].concat();
        let widest = |at: usize| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.columns.len()).map(widest).collect();
        for line in &lines {
            let cells =
                line.iter().zip(&self.columns).zip(&widths).map(|((cell, column), &width)| match column.style {
                    Style::Text => format!("{cell:<width$}"),
                    _ => format!("{cell:>width$}"),
                });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
