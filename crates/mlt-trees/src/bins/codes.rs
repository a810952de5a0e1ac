//! Rows as the codes of their bins.

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Result, Row};

use super::{BYTE_BINS, Bins, Column};

/// The cost of finding one value's bin, in multiply-adds.
const SEARCH_WORK: usize = 16;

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

    fn new(bins: &Bins, x: &Features<'_>) -> Self {
        let zeros: Vec<u16> = bins.columns.iter().map(|column| column.code(0.0) as u16).collect();
        let owners = (0..zeros.len()).flat_map(|column| bins.slots(column).map(move |_| column as u32)).collect();
        let (mut row_starts, mut slots) = (vec![0], Vec::new());
        let parts = Blocks::new(x.n_rows(), SEARCH_WORK * x.entries_per_row()).map(|rows| {
            let (mut ends, mut slots) = (Vec::with_capacity(rows.len()), Vec::new());
            for row in rows {
                x.row(row).for_each(|column, value| {
                    let code = bins.columns[column].code(value);
                    if code != zeros[column].into() {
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
        Self { row_starts, slots, slot_starts, rows, owners, zeros }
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
    let infinite = Blocks::new(x.n_rows(), SEARCH_WORK * width).map_mut(&mut codes, width, |rows, codes| {
        let mut infinite = false;
        for (row, codes) in rows.zip(codes.chunks_exact_mut(width)) {
            let mut put = |column: usize, value: f64| {
                infinite |= value.is_infinite();
                codes[column] = narrow(columns[column].code(value));
            };
            match x.row(row) {
                Row::Coded { numbers, codes } => numbers.iter().chain(codes).enumerate().for_each(|(j, &v)| put(j, v)),
                row => row.for_each(put),
            }
        }
        infinite
    });
    if infinite.contains(&true) {
        x.check_no_infinity()?;
    }
    Ok(codes)
}
