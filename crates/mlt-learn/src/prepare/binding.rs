//! An encoder at work on the rows of one table.

use mlt_core::parallel::Blocks;
use mlt_core::spelling::move_point;
use mlt_core::table::{Cell, Column, Table};
use mlt_core::{Features, Row};

use super::dates::{WORK_PER_DATE, settled_order};
use super::encoder::{Category, Encoder, Number};
use super::levels::Lookup;
use super::parts::Split;
use super::rows::Rows;
use super::words::{Entries, WORK_PER_TEXT, text_of};
use super::{Fault, value_of};
use crate::{Error, Result};

impl Encoder {
    /// Finds the columns in `table`.
    pub fn bind(&self, table: &Table<'_>) -> Result<Binding<'_>> {
        let inputs = self.inputs();
        let located = self.schema.locate(table, &inputs)?;
        let numbers: Vec<usize> =
            self.numbers.iter().map(|number| located.find(number.position)).collect::<Result<_>>()?;
        let bind = |category: &'_ Category| located.find(category.position);
        let sources: Vec<usize> = self.categories.iter().map(bind).collect::<Result<_>>()?;
        let whole = |part: Option<_>, at| table.column(at).filter(|_| part.is_none());
        let lookups = self.categories.iter().zip(sources).map(|(own, at)| (at, own.levels.lookup(whole(own.part, at))));
        let texts = self.texts.iter().map(|text| located.find(text.position)).collect::<Result<_>>()?;
        let as_it_is =
            table.as_array().is_some() && numbers.iter().copied().eq(0..table.n_columns()) && self.is_plain();
        let spelt = |(number, &at): (&Number, &usize)| {
            whole(number.part, at).map_or_else(Vec::new, |own| own.texts.iter().map(|text| number.read(text)).collect())
        };
        let spelt = self.numbers.iter().zip(&numbers).take_while(|_| table.columns().is_some()).map(spelt).collect();
        let split = |split: Split| {
            let column = located.find(split.position)?;
            let day_first = if split.is_date() { settled_order(table, column)? } else { None };
            Ok((split, column, day_first))
        };
        let splits = self.splits().into_iter().map(split).collect::<Result<_>>()?;
        let is_percent = |&slot: &usize| table.column(numbers[slot]).is_some_and(|own| own.texts.is_percent());
        let points = (0..numbers.len()).take_while(|_| self.percent_points).filter(is_percent).collect();
        Ok(Binding { encoder: self, numbers, spelt, points, categories: lookups.collect(), texts, splits, as_it_is })
    }
}

/// An [`Encoder`] bound to the columns of one table.
#[derive(Debug)]
pub struct Binding<'a> {
    encoder: &'a Encoder,
    numbers: Vec<usize>,
    /// For each number, what the texts of its column spell. A column that is read verbatim holds its numbers so.
    spelt: Vec<Vec<Option<f64>>>,
    /// The numbers whose columns hold percentages, and that are wanted in points.
    points: Vec<usize>,
    categories: Vec<(usize, Lookup<'a>)>,
    texts: Vec<usize>,
    /// The columns that have parts, each with its place in the table and its order of day and month.
    splits: Vec<(Split, usize, Option<bool>)>,
    as_it_is: bool,
}

impl Binding<'_> {
    /// Tells whether a row of finite values is its own encoding.
    pub fn keeps_rows(&self) -> bool {
        self.as_it_is
    }

    /// Encodes the `packed` cells of a row of the table, which has these `columns`.
    #[inline]
    pub fn encode(&self, packed: &[f64], columns: Option<&[Column]>, out: &mut [f64]) -> Result<(), Fault> {
        let (numbers, codes) = out.split_at_mut(self.numbers.len());
        for (slot, ((number, &column), out)) in
            self.encoder.numbers.iter().zip(&self.numbers).zip(&mut *numbers).enumerate()
        {
            *out = packed[column];
            if (!out.is_finite() || number.log) && number.part.is_none() {
                let cell = match Cell::unpack(*out) {
                    text @ Cell::Text(index) => self.spelt[slot][index as usize].map_or(text, Cell::Number),
                    cell => cell,
                };
                *out = number.encode(cell).map_err(|problem| Fault { column, cell, problem })?;
            }
        }
        for &slot in self.points.iter().filter(|&&slot| packed[self.numbers[slot]].is_finite()) {
            let (column, share) = (self.numbers[slot], packed[self.numbers[slot]]);
            let cell = Cell::Number(move_point(share, 2));
            numbers[slot] =
                self.encoder.numbers[slot].encode(cell).map_err(|problem| Fault { column, cell, problem })?;
        }
        self.encoder.write_codes(self.categories.iter().map(|(column, lookup)| lookup.level(packed[*column])), codes);
        codes[self.categories.len()..].iter_mut().zip(&self.texts).for_each(|(out, &column)| *out = packed[column]);
        for &(ref split, column, day_first) in &self.splits {
            let cell = Cell::unpack(packed[column]);
            let value = value_of(cell, columns.map(|columns| &columns[column]));
            self.encoder.write_parts(split, value, day_first, out).map_err(|problem| Fault {
                column,
                cell,
                problem,
            })?;
        }
        Ok(())
    }

    /// Reads cells that [`encode`](Self::encode) wrote for a row of `table` as a row of features.
    #[inline]
    pub fn row<'r>(&self, table: &Table<'_>, cells: &'r [f64], entries: &'r mut Entries) -> Row<'r> {
        let first = self.numbers.len() + self.categories.len();
        self.encoder.row(cells, |at| text_of(cells[first + at], table.column(self.texts[at])), entries)
    }

    /// Returns the encoded cells of some `rows` of `table`: raw ones, unless they are `encoded` in place.
    pub fn cells(&self, table: &Table<'_>, rows: &[u32], encoded: bool) -> Result<Vec<f64>> {
        let width = self.encoder.n_cells();
        let (mut raw, mut cells) = (vec![0.0; table.n_columns()], vec![0.0; rows.len() * width]);
        for (&row, out) in rows.iter().zip(cells.chunks_exact_mut(width)) {
            match table.packed_row(row as usize, &mut raw) {
                packed if encoded => out.copy_from_slice(&packed[..width]),
                packed => {
                    self.encode(packed, table.columns(), out).map_err(|fault| fault.in_row(table, row as usize))?
                }
            }
        }
        Ok(cells)
    }

    /// Returns the features of some `rows` of `table`: raw ones, unless they are `encoded` in place.
    pub fn features<'t>(&self, table: &'t Table<'_>, rows: &'t [u32], encoded: bool) -> Result<Features<'t>> {
        let shown = table.cells().select(rows);
        if self.as_it_is && shown.check_finite().is_ok() {
            return Ok(shown);
        }
        let (width, columns) = (self.encoder.n_cells(), self.encoder.n_features());
        let cells = self.cells(table, rows, encoded)?;
        if self.texts.is_empty() {
            return Ok(Features::dense(cells, rows.len(), width)?.coded(self.encoder.shape(), columns)?);
        }
        let (mut starts, mut all, mut own) = (vec![0], Entries::default(), Entries::default());
        for cells in cells.chunks_exact(width) {
            self.row(table, cells, &mut own);
            all.indices.extend(&own.indices);
            all.values.extend(&own.values);
            starts.push(all.indices.len());
        }
        Ok(Features::sparse(starts, all.indices, all.values, columns)?.indicators_from(self.numbers.len()))
    }

    /// Returns the cost of encoding a row of `table`, in multiply-adds.
    pub fn work(&self, table: &Table<'_>) -> usize {
        table.cells().entries_per_row() + self.texts.len() * WORK_PER_TEXT + self.work_of_parts()
    }

    fn work_of_parts(&self) -> usize {
        if self.splits.is_empty() { 0 } else { self.splits.len() * WORK_PER_DATE + 8 * self.encoder.n_cells() }
    }

    /// Returns the position in the schema of each category or column of truths that has rows of a level that training
    /// never saw, with the number of those rows.
    pub fn unknown_levels(&self, table: &Table<'_>) -> Vec<(usize, usize)> {
        let unknown = |(column, lookup): &(usize, Lookup<'_>)| {
            (0..table.n_rows()).filter(|&row| lookup.level(table.cell(row, *column).pack()).is_none()).count()
        };
        let whole = self.encoder.categories.iter().zip(&self.categories).filter(|own| own.0.part.is_none());
        let worded = self.encoder.numbers.iter().zip(&self.numbers).filter(|own| own.0.is_worded);
        let strays = worded.map(|(number, &column)| {
            let is_stray = |cell| matches!(cell, Cell::Text(index) if number.is_unknown(table.text(column, index)));
            (number.position, (0..table.n_rows()).filter(|&row| is_stray(table.cell(row, column))).count())
        });
        let levels = whole.map(|(category, bound)| (category.position, unknown(bound)));
        levels.chain(strays).filter(|&(_, rows)| rows > 0).collect()
    }

    /// Checks that the given rows can be encoded.
    pub fn check(&self, table: &Table<'_>, rows: &Rows) -> Result<()> {
        let checked =
            Blocks::new(rows.len(), 2 * table.cells().entries_per_row() + self.work_of_parts()).map(|positions| {
                let (mut raw, mut out) = (vec![0.0; table.n_columns()], vec![0.0; self.encoder.n_cells()]);
                positions.map(|position| rows.get(position)).try_for_each(|row| {
                    if self.as_it_is && table.row(row).first_not_finite().is_none() {
                        return Ok(());
                    }
                    self.encode(table.packed_row(row, &mut raw), table.columns(), &mut out)
                        .map_err(|fault| fault.in_row(table, row))
                })
            });
        checked.into_iter().collect()
    }

    /// Returns an array with a row for each of the table's: the encoding of the given `rows`, and zeros for the others.
    pub fn encode_apart(&self, table: &Table<'_>, rows: &Rows) -> Result<Table<'static>> {
        let (count, width) = (table.n_rows(), self.encoder.n_cells());
        let mut cells = vec![0.0; count * width];
        let encoded =
            Blocks::new(count, 2 * width + self.work_of_parts()).map_mut(&mut cells, width, |block, cells| {
                let mut raw = vec![0.0; table.n_columns()];
                rows.within(block.clone()).try_for_each(|row| {
                    let (packed, out) = (table.packed_row(row, &mut raw), &mut cells[(row - block.start) * width..]);
                    self.encode(packed, table.columns(), &mut out[..width]).map_err(|fault| fault.in_row(table, row))
                })
            });
        encoded.into_iter().collect::<Result<()>>()?;
        Ok(Table::array(Features::dense(cells, count, width)?))
    }

    /// Overwrites the start of each of the given rows with its encoding, and leaves the other rows raw.
    pub fn encode_in_place(&self, table: &mut Table<'_>, rows: &Rows) -> Result<()> {
        let (count, width, is_array) = (table.n_rows(), table.n_columns(), table.as_array().is_some());
        let (cells, columns, lines) = table.edit();
        let encoded = Blocks::new(count, 2 * width + self.work_of_parts()).map_mut(cells, width, |block, cells| {
            let mut out = vec![0.0; self.encoder.n_cells()];
            for row in rows.within(block.clone()) {
                let cells = &mut cells[(row - block.start) * width..][..width];
                if is_array {
                    cells.iter_mut().for_each(|cell| *cell = Cell::Number(*cell).pack());
                }
                self.encode(cells, columns, &mut out).map_err(|fault| fault.at(lines.place(row), columns))?;
                cells[..out.len()].copy_from_slice(&out);
            }
            Ok::<(), Error>(())
        });
        encoded.into_iter().collect()
    }
}
