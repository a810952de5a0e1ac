//! Reading cells that were written with an apostrophe before a formula as the texts that they stand for.

use std::borrow::Cow;
use std::collections::HashMap;

use mlt_core::table::{Cell, Column, Table, Texts};

/// Takes the apostrophes off the formulas in the batches of one file.
#[derive(Debug, Default)]
pub struct Restorer {
    /// For each column and formula that has been met, its apostrophes.
    marks: HashMap<(usize, String), usize>,
}

impl Restorer {
    /// Fails if a column spells a formula in two ways: they may be two classes, and which is which cannot be told.
    pub fn restore<'a>(&mut self, batch: &'a Table<'a>) -> Result<Cow<'a, Table<'a>>, String> {
        let (columns, mut is_marked) = (batch.columns().unwrap_or_default(), false);
        for (column, own) in columns.iter().enumerate() {
            for (text, index) in own.texts.iter().zip(0..) {
                let Some(formula) = mlt_io::formula(text) else { continue };
                let marks = text.len() - formula.len();
                let first = *self.marks.entry((column, formula.into())).or_insert(marks);
                if first != marks {
                    let row = (0..batch.n_rows()).find(|&row| batch.cell(row, column) == Cell::Text(index));
                    let (place, other) = (batch.place(row.unwrap_or(0)), "'".repeat(first) + formula);
                    return Err(format!(
                        "{place}: `{text}` and `{other}` differ only by the apostrophe that disarms a formula; \
                         spell them alike if they are the same, or else rename one"
                    ));
                }
                is_marked |= marks > 0;
            }
        }
        if !is_marked {
            return Ok(Cow::Borrowed(batch));
        }
        let restored = |column: &Column| {
            let mut texts = Texts::default();
            column.texts.iter().for_each(|text| _ = texts.push(mlt_io::formula(text).unwrap_or(text)));
            Column { texts, ..column.clone() }
        };
        let mut copy = batch.clone();
        let (cells, _, lines) = copy.edit();
        let table = Table::new(cells.to_vec(), columns.iter().map(restored).collect(), lines.clone());
        table.map(Cow::Owned).map_err(|error| error.to_string())
    }
}
