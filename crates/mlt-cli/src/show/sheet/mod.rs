//! One line for each row of a file, as CSV or JSON, spelt a part at a time.

mod answers;

use std::io::Write;
use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Table};
use mlt_io::{push_number, push_text};
use serde_json::json;

pub use self::answers::Answers;
use crate::terminal::{printable, printable_json};

/// Cells spelt before any is written, which bounds the memory that the text takes.
const CELLS_AT_ONCE: usize = 1 << 18;
/// The cost of spelling a number, in multiply-adds.
const WORK_PER_CELL: usize = 100;
/// Room for a number and its separator.
const BYTES_PER_CELL: usize = 24;

/// How a sheet is spelt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Formulas are disarmed unless it is `raw`, and control characters are escaped if it is for a `terminal`.
    Csv {
        raw: bool,
        terminal: bool,
    },
    Json,
}

impl Style {
    /// Appends a text as a cell.
    pub fn push_text(self, out: &mut Vec<u8>, text: &str) {
        match self {
            Self::Csv { raw, terminal: false } => push_text(out, text, raw),
            Self::Csv { raw, terminal: true } => push_text(out, &printable(text), raw),
            Self::Json if text.bytes().all(|byte| byte < 0x7F) => push_json(out, text),
            Self::Json => out.extend_from_slice(printable_json(&json!(text).to_string()).as_bytes()),
        }
    }

    /// Returns what comes before the rows.
    pub fn opening(self, header: &[String]) -> Vec<u8> {
        let mut text = Vec::from(if self == Self::Json { "{\"columns\": [" } else { "" });
        header.iter().for_each(|name| Line { style: self, text: &mut text }.text(name));
        text.pop();
        text.extend_from_slice(if self == Self::Json { b"], \"rows\": [" } else { b"\n" });
        text
    }

    /// Returns what comes after the rows.
    pub fn closing(self) -> &'static [u8] {
        if self == Self::Json { b"\n]}\n" } else { b"" }
    }
}

fn push_json(out: &mut impl Write, value: impl serde::Serialize) {
    serde_json::to_writer(out, &value).expect("a text or a number can be spelt into memory");
}

/// A line that is being spelt. A comma follows each cell.
pub struct Line<'a> {
    style: Style,
    text: &'a mut Vec<u8>,
}

impl Line<'_> {
    pub fn text(&mut self, text: &str) {
        self.style.push_text(self.text, text);
        self.text.push(b',');
    }

    /// Adds a cell that is spelt already, in the sheet's style.
    #[inline]
    pub fn spelt(&mut self, cell: &[u8]) {
        self.text.extend_from_slice(cell);
        self.text.push(b',');
    }

    #[inline]
    pub fn number(&mut self, value: f64) {
        match self.style {
            Style::Csv { .. } => push_number(self.text, value),
            Style::Json => push_json(self.text, value),
        }
        self.text.push(b',');
    }

    pub fn whole(&mut self, value: u32) {
        push_json(self.text, value);
        self.text.push(b',');
    }

    fn cell(&mut self, table: &Table<'_>, row: usize, column: usize) {
        match table.cell(row, column) {
            Cell::Number(value) => self.number(value),
            Cell::Text(index) => self.text(table.text(column, index)),
            Cell::Missing => self.spelt(if self.style == Style::Json { b"null" } else { b"" }),
        }
    }
}

/// The lines for one batch of a file: answers, followed by the columns that are kept.
pub struct Sheet<'a> {
    pub style: Style,
    /// The names of the answers.
    pub answers: &'a [String],
    pub table: &'a Table<'a>,
    pub keep: Vec<usize>,
}

impl Sheet<'_> {
    fn header(&self) -> Vec<String> {
        let mut names = self.answers.to_vec();
        for &column in &self.keep {
            let mut name = self.table.name(column).map_or_else(|| format!("column_{}", column + 1), String::from);
            while names.contains(&name) {
                name.insert_str(0, "input_");
            }
            names.push(name);
        }
        names
    }

    /// Spells some `rows` on all threads, and hands them to `write` in order, after the header if they open the file.
    /// `answer` gets a row's place among these rows, and scratch space.
    pub fn write<E>(
        &self,
        rows: Range<usize>,
        answer: impl Fn(usize, &mut Vec<f64>, &mut Line<'_>) + Sync,
        mut write: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (style, cells) = (self.style, self.answers.len() + self.keep.len());
        let opens = rows.start == 0 && self.table.place(0).row == 1;
        if opens {
            write(&style.opening(&self.header()))?;
        }
        let step = (CELLS_AT_ONCE / cells).max(1);
        for start in (0..rows.len()).step_by(step) {
            let texts = Blocks::new(step.min(rows.len() - start), cells * WORK_PER_CELL).map(|block| {
                let (mut text, mut buffer) = (Vec::with_capacity(block.len() * cells * BYTES_PER_CELL), Vec::new());
                for at in start + block.start..start + block.end {
                    if style == Style::Json {
                        text.extend_from_slice(if opens && at == 0 { b"\n[" } else { b",\n[" });
                    }
                    let mut line = Line { style, text: &mut text };
                    answer(at, &mut buffer, &mut line);
                    self.keep.iter().for_each(|&column| line.cell(self.table, rows.start + at, column));
                    text.pop();
                    text.push(if style == Style::Json { b']' } else { b'\n' });
                }
                text
            });
            texts.iter().try_for_each(|text| write(text))?;
        }
        Ok(())
    }
}
