//! Rows as the codes of their bins.

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Result, Row};

use super::{BYTE_BINS, Bins, Column, cell};

/// The cost of finding one value's bin, in multiply-adds.
const SEARCH_WORK: usize = 16;

/// Rows of more columns than the first are coded in tiles of so many rows and columns, whose edges stay in cache.
const TILED: (usize, usize, usize) = (128, 256, 64);

/// The codes of all cells.
#[derive(Debug)]
pub(crate) enum Codes {
    /// One byte a cell, row after row.
    Narrow(Vec<u8>),
    /// The same, where a column has more than [`BYTE_BINS`] bins.
    Wide(Vec<u16>),
    /// Only the cells that lie outside the bin of 0.
    Sparse(Sparse),
}

/// The stored cells, by row for histograms and by column for partitions.
#[derive(Debug, Default)]
pub(crate) struct Sparse {
    row_starts: Vec<usize>,
    slots: Vec<u32>,
    slot_starts: Vec<usize>,
    rows: Vec<u32>,
    /// The slot of each of `rows`.
    row_slots: Vec<u32>,
    /// The column of each slot.
    pub(crate) owners: Vec<u32>,
    /// Each column's code of 0.
    pub(crate) zeros: Vec<u16>,
}

impl Sparse {
    /// Returns the increasing histogram slots of a row's stored cells.
    #[inline]
    pub(crate) fn slots_of(&self, row: u32) -> &[u32] {
        &self.slots[self.row_starts[row as usize]..self.row_starts[row as usize + 1]]
    }

    /// Returns the rows that have a stored cell in a range of slots.
    pub(crate) fn rows_of(&self, slots: std::ops::Range<usize>) -> &[u32] {
        &self.rows[self.slot_starts[slots.start]..self.slot_starts[slots.end]]
    }

    /// Returns the slot and the row of each stored cell in a range of slots, in order.
    #[inline(always)]
    pub(crate) fn cells_of(&self, slots: std::ops::Range<usize>) -> impl ExactSizeIterator<Item = (u32, u32)> {
        let cells = self.slot_starts[slots.start]..self.slot_starts[slots.end];
        self.row_slots[cells.clone()].iter().copied().zip(self.rows[cells].iter().copied())
    }

    fn new(bins: &Bins, x: &Features<'_>) -> Self {
        let zeros: Vec<u16> = bins.columns.iter().map(|column| column.code(0.0) as u16).collect();
        let owners = (0..zeros.len()).flat_map(|column| bins.slots(column).map(move |_| column as u32)).collect();
        let (mut row_starts, mut slots) = (vec![0], Vec::new());
        let parts = Blocks::new(x.n_rows(), SEARCH_WORK * x.entries_per_row()).map(|rows| {
            let (mut ends, mut slots) = (Vec::with_capacity(rows.len()), Vec::new());
            for row in rows {
                x.row(row).for_each(|column, value| {
                    let code = bins.columns[column].code(value);
                    if code != zeros[column].into() && !bins.slots(column).is_empty() {
                        slots.push((bins.starts[column] + code) as u32);
                    }
                });
                ends.push(slots.len());
            }
            (ends, slots)
        });
        slots.reserve_exact(parts.iter().map(|part| part.1.len()).sum());
        for (ends, own) in parts {
            row_starts.extend(ends.iter().map(|end| slots.len() + end));
            slots.extend(own);
        }
        let mut slot_starts = vec![0; bins.n_slots() + 1];
        slots.iter().for_each(|&slot| slot_starts[slot as usize + 1] += 1);
        (0..bins.n_slots()).for_each(|slot| slot_starts[slot + 1] += slot_starts[slot]);
        let (mut rows, mut next) = (vec![0; slots.len()], slot_starts.clone());
        for (row, ends) in row_starts.windows(2).enumerate() {
            for &slot in &slots[ends[0]..ends[1]] {
                rows[next[slot as usize]] = row as u32;
                next[slot as usize] += 1;
            }
        }
        let each = (0..).zip(slot_starts.windows(2));
        let row_slots = each.flat_map(|(slot, ends)| std::iter::repeat_n(slot, ends[1] - ends[0])).collect();
        Self { row_starts, slots, slot_starts, rows, row_slots, owners, zeros }
    }
}

impl Codes {
    pub(super) fn new(bins: &Bins, x: &Features<'_>) -> Result<Self> {
        if x.is_sparse() {
            x.check_no_infinity()?;
            Ok(Self::Sparse(Sparse::new(bins, x)))
        } else if bins.columns.iter().all(|column| column.gap() <= BYTE_BINS) {
            dense(&bins.columns, x, |code| code as u8).map(Self::Narrow)
        } else {
            dense(&bins.columns, x, |code| code as u16).map(Self::Wide)
        }
    }
}

fn dense<C: Copy + Send>(columns: &[Column], x: &Features<'_>, narrow: impl Fn(usize) -> C + Sync) -> Result<Vec<C>> {
    let width = columns.len().max(1);
    let mut codes = vec![narrow(0); x.n_rows() * width];
    let (height, across) = if width > TILED.0 { (TILED.1, TILED.2) } else { (1, width) };
    let blocks = Blocks::new(x.n_rows(), SEARCH_WORK * width).at_least(height.min(x.n_rows().div_ceil(4)));
    let infinite = blocks.map_mut(&mut codes, width, |rows, codes| {
        let mut infinite = false;
        for (top, codes) in rows.step_by(height).zip(codes.chunks_mut(height * width)) {
            for first in (0..columns.len()).step_by(across) {
                let end = columns.len().min(first + across);
                for (row, codes) in (top..).zip(codes.chunks_exact_mut(width)) {
                    let put = |((code, column), value): ((&mut C, &Column), f64)| {
                        infinite |= value.is_infinite();
                        *code = narrow(column.code(value));
                    };
                    let own = codes[first..end].iter_mut().zip(&columns[first..end]);
                    match x.row(row) {
                        Row::Dense(values) => own.zip(values[first..end].iter().copied()).for_each(put),
                        row => own.zip((first..end).map(|column| cell(row, column))).for_each(put),
                    }
                }
            }
        }
        infinite
    });
    if infinite.contains(&true) {
        x.check_no_infinity()?;
    }
    Ok(codes)
}
