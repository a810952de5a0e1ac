//! Joining batches into the cells, texts and lines of one table.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use mlt_core::limits::CLASSES;
use mlt_core::table::{Cell, Column, Lines, Texts};

use super::batch::Batch;
use super::habit::Marked;
use crate::values::interner::Interner;
use crate::{Problem, limits, memory};

/// A table that can still be changed.
#[derive(Default)]
pub struct Draft {
    pub cells: Vec<f64>,
    pub columns: Vec<Column>,
    pub lines: Lines,
    pub notices: Vec<String>,
    /// As [`Batch::unread_label`].
    pub unread_label: Option<String>,
}

#[derive(Default)]
pub struct Gatherer {
    draft: Draft,
    /// The rows of the tables already taken, and of this one.
    rows_before: usize,
    rows: usize,
    /// The names of the columns, if rows name their own, and the number of values that this table's rows have given.
    keys: Interner,
    keyed_values: usize,
    texts: Vec<Interner>,
    /// For each spelled column, the bits of its numbers.
    spelled: HashMap<usize, HashSet<u64>>,
    /// For each column, the first plain number of the file that has a decimal mark.
    marked: HashMap<usize, Marked>,
    empty_rows: usize,
    suspect: Option<Range<usize>>,
}

impl Gatherer {
    pub fn new(columns: Vec<Column>) -> Self {
        Self { draft: Draft { columns, ..Draft::default() }, ..Self::default() }
    }

    pub fn columns(&self) -> &[Column] {
        &self.draft.columns
    }

    /// Returns the texts of this table so far, for each column up to the last that has any.
    pub fn texts(&self) -> impl Iterator<Item = &Texts> {
        self.texts.iter().map(Interner::texts)
    }

    /// Returns a column's first plain number with a decimal mark.
    pub fn marked(&self, column: usize) -> Option<&Marked> {
        self.marked.get(&column)
    }

    /// Gives a batch whose rows name their columns the layout of the table, which gains each new key that it `admits`.
    pub fn lay_out(&mut self, batch: &mut Batch, admits: impl Fn(&str) -> bool) -> Result<(), Problem> {
        let Some(keyed) = &batch.keyed else { return Ok(()) };
        let Draft { cells, columns, .. } = &mut self.draft;
        let place = |key| if admits(key) { Some(self.keys.index(key)) } else { self.keys.find(key) };
        let places: Vec<Option<u32>> = keyed.keys.texts().iter().map(place).collect();
        let (old, width, rows) = (columns.len(), self.keys.texts().len(), self.rows + keyed.n_rows);
        limits::check_shape(rows, width)?;
        self.keyed_values += keyed.values.len();
        if rows * width > limits::KEYED_CELLS + limits::CELLS_PER_KEY * self.keyed_values {
            return Err(Problem::ScatteredKeys { rows: self.rows_before + rows, keys: width });
        }
        if width > old {
            let named = |key: &str| Column { name: Some(key.into()), ..Column::default() };
            columns.extend(self.keys.texts().iter().skip(old).map(named));
            memory::reserve(cells, self.rows * (width - old), 0)?;
            cells.resize(self.rows * width, 0.0);
            for row in (0..self.rows).rev() {
                cells.copy_within(row * old..(row + 1) * old, row * width);
                cells[row * width..][old..width].fill(Cell::Missing.pack());
            }
        }

        batch.cells.clear();
        batch.cells.resize(keyed.n_rows * width, Cell::Missing.pack());
        for &(row, key, cell) in &keyed.values {
            if let Some(column) = places[key as usize] {
                batch.cells[row as usize * width + column as usize] = cell;
            }
        }
        let mut texts: Vec<Interner> = (0..width).map(|_| Interner::default()).collect();
        for (own, place) in batch.texts.iter_mut().zip(&places) {
            place.iter().for_each(|&column| std::mem::swap(own, &mut texts[column as usize]));
        }
        batch.texts = texts;
        batch.spellings.retain_mut(|(key, ..)| places[*key].map(|column| *key = column as usize).is_some());
        Ok(())
    }

    /// Appends the next batch, which follows `lines_before` lines. Returns work that speeds up later ones.
    pub fn push(&mut self, batch: &mut Batch, lines_before: usize) -> Result<impl FnOnce() + use<>, Problem> {
        let Draft { cells, columns, lines, unread_label, .. } = &mut self.draft;
        if !batch.cells.is_empty() {
            *unread_label = batch.unread_label.take();
        }
        let (width, first_row) = (columns.len(), self.rows);
        self.rows += batch.keyed.as_ref().map_or_else(|| batch.cells.len() / width, |keyed| keyed.n_rows);
        limits::check_shape(self.rows_before + self.rows, width)?;

        if self.texts.len() < batch.texts.len() {
            self.texts.resize_with(batch.texts.len(), Interner::default);
        }
        for (column, (own, all)) in batch.texts.iter().zip(&mut self.texts).enumerate() {
            let indices = all.indices(own.texts());
            if !indices.iter().copied().eq(0..indices.len() as u32) {
                replace_texts(&mut batch.cells, width, column, |own| Cell::Text(indices[own]));
            }
        }
        for (column, value, spelling) in batch.spellings.drain(..) {
            let met = self.spelled.entry(column).or_default();
            if met.len() <= CLASSES && met.insert((value + 0.0).to_bits()) {
                columns[column].spellings.push((value, spelling));
            }
        }
        for marked in batch.marked.drain(..) {
            self.marked.entry(marked.column).or_insert(Marked { line: lines_before + marked.line + 1, ..marked });
        }
        for &(row, line) in &batch.lines {
            lines.note(first_row + row, lines_before + line + 1);
        }
        self.empty_rows += batch.empty_rows;
        if let (None, Some(lines)) = (&self.suspect, &batch.suspect) {
            self.suspect = Some(lines_before + lines.start + 1..lines_before + lines.end);
        }

        memory::append(cells, &batch.cells, batch.share)
    }

    /// Returns the rows since the last call, if they have any cell.
    pub fn take(&mut self) -> Option<Draft> {
        if self.draft.cells.is_empty() {
            return None;
        }
        self.rows_before += std::mem::take(&mut self.rows);
        self.keyed_values = 0;
        self.spelled.clear();
        let unfilled = |column: &Column| Column { name: column.name.clone(), ..Column::default() };
        let columns = self.draft.columns.iter().map(unfilled).collect();
        let next = Draft { columns, lines: Lines::after(self.rows_before), ..Draft::default() };
        let mut draft = std::mem::replace(&mut self.draft, next);
        draft.cells.shrink_to_fit();
        draft.columns.iter_mut().zip(&mut self.texts).for_each(|(column, texts)| column.texts = texts.take());
        for column in draft.columns.iter_mut().filter(|column| column.spellings.len() > CLASSES) {
            column.spellings = Vec::new();
        }
        Some(draft)
    }

    /// Returns what there is to say of all the batches.
    pub fn notices(self) -> impl Iterator<Item = String> {
        let empty = match self.empty_rows {
            0 => None,
            1 => Some("skipped 1 row of empty fields".into()),
            rows => Some(format!("skipped {rows} rows of empty fields")),
        };
        empty.into_iter().chain(self.suspect.map(|Range { start, end }| {
            format!(
                "lines {start} to {end} look like rows, but a pair of quotes makes them one; check for a stray quote"
            )
        }))
    }
}

/// Replaces each text cell of a column by what `new` makes of its index.
pub fn replace_texts(cells: &mut [f64], width: usize, column: usize, new: impl Fn(usize) -> Cell) {
    for row in cells.chunks_exact_mut(width) {
        if let Cell::Text(index) = Cell::unpack(row[column]) {
            row[column] = new(index as usize).pack();
        }
    }
}
