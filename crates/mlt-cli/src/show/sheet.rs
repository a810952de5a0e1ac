//! One line for each row of a table, as CSV or JSON.

use std::io::{self, Write};

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Table};
use mlt_io::{push_number, push_text};
use serde_json::json;

/// Cells spelt before any is written, which bounds the memory that the text takes.
const CELLS_AT_ONCE: usize = 1 << 19;
/// The cost of spelling a number, in multiply-adds.
const WORK_PER_CELL: usize = 100;

pub enum Field<'a> {
    Text(&'a str),
    Number(f64),
    Whole(u32),
    Missing,
}

/// What a model says of each row.
pub trait Answers: Sync {
    fn header(&self) -> Vec<String>;

    /// Visits one field for each name of the header. `buffer` is scratch.
    fn fields(&self, row: usize, buffer: &mut Vec<f64>, visit: impl FnMut(Field<'_>));
}

/// Answers, followed by the columns of the table that are kept.
pub struct Sheet<'a, A> {
    pub answers: A,
    pub table: &'a Table<'a>,
    pub keep: Vec<usize>,
}

impl<A: Answers> Sheet<'_, A> {
    fn header(&self) -> Vec<String> {
        let mut names = self.answers.header();
        for &column in &self.keep {
            let mut name = self.table.name(column).map_or_else(|| format!("column_{}", column + 1), String::from);
            while names.contains(&name) {
                name.insert_str(0, "input_");
            }
            names.push(name);
        }
        names
    }

    fn fields(&self, row: usize, buffer: &mut Vec<f64>, mut visit: impl FnMut(Field<'_>)) {
        self.answers.fields(row, buffer, &mut visit);
        for &column in &self.keep {
            visit(match self.table.cell(row, column) {
                Cell::Number(value) => Field::Number(value),
                Cell::Text(index) => Field::Text(self.table.text(column, index)),
                Cell::Missing => Field::Missing,
            });
        }
    }

    pub fn write_csv(&self, out: &mut dyn Write, raw: bool) -> io::Result<()> {
        let push = |text: &mut Vec<u8>, field: Field<'_>| {
            match field {
                Field::Text(own) => push_text(text, own, raw),
                Field::Number(value) => push_number(text, value),
                Field::Whole(value) => push_number(text, value.into()),
                Field::Missing => {}
            }
            text.push(b',');
        };
        let end_line = |text: &mut Vec<u8>| text.last_mut().into_iter().for_each(|comma| *comma = b'\n');
        let (header, mut text) = (self.header(), Vec::new());
        header.iter().for_each(|name| push(&mut text, Field::Text(name)));
        end_line(&mut text);
        out.write_all(&text)?;
        self.write_rows(out, |row, buffer, text| {
            self.fields(row, buffer, |field| push(text, field));
            end_line(text);
        })?;
        out.flush()
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{{\"columns\": {}, \"rows\": [", json!(self.header()))?;
        self.write_rows(out, |row, buffer, text| {
            let mut fields = Vec::new();
            self.fields(row, buffer, |field| {
                fields.push(match field {
                    Field::Text(text) => json!(text),
                    Field::Number(value) => json!(value),
                    Field::Whole(value) => json!(value),
                    Field::Missing => json!(null),
                });
            });
            text.extend(format!("{}\n{}", if row == 0 { "" } else { "," }, json!(fields)).bytes());
        })?;
        writeln!(out, "\n]}}")?;
        out.flush()
    }

    /// Spells the rows on all threads, and writes them in order.
    fn write_rows(
        &self,
        out: &mut dyn Write,
        spell: impl Fn(usize, &mut Vec<f64>, &mut Vec<u8>) + Sync,
    ) -> io::Result<()> {
        let (rows, cells) = (self.table.n_rows(), self.header().len());
        let step = (CELLS_AT_ONCE / cells).max(1);
        for start in (0..rows).step_by(step) {
            let texts = Blocks::new(step.min(rows - start), cells * WORK_PER_CELL).map(|block| {
                let (mut text, mut buffer) = (Vec::new(), Vec::new());
                block.for_each(|row| spell(start + row, &mut buffer, &mut text));
                text
            });
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
        Ok(())
    }
}
