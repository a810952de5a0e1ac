//! Turning some rows of an array into a table.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Column, Lines, Table};
use mlt_core::{Context, Features, Real};

use super::half;
use super::header::Header;
use crate::read::report;
use crate::source::read_at;
use crate::values::interner::Interner;
use crate::values::missing::Missing;
use crate::{Problem, memory};

/// Elements converted at a time: few enough to stay in the cache.
const TILE: usize = 1 << 15;
/// Columns transposed at a time: enough to fill a cache line.
const STRIP: usize = 16;

/// Where elements are, all known to be there.
pub enum Store<'a> {
    /// The whole array, from this offset.
    File(&'a File, u64),
    /// The wanted rows alone.
    Rows(&'a [u8]),
}

pub struct Body<'a> {
    pub header: &'a Header,
    pub store: Store<'a>,
    pub rows: Range<usize>,
    pub missing: &'a Missing,
    pub cx: &'a Context<'a>,
}

impl Body<'_> {
    pub fn table(&self) -> Result<Table<'static>, Problem> {
        let table = match (self.header.kind, self.header.size) {
            ('f', 8) => self.numbers(true, f64::from_le_bytes),
            ('f', 4) => self.numbers(true, f32::from_le_bytes),
            ('f', 2) => self.numbers(false, |bytes| half(u16::from_le_bytes(bytes))),
            ('i', 8) => self.numbers(false, |bytes| i64::from_le_bytes(bytes) as f64),
            ('u', 8) => self.numbers(false, |bytes| u64::from_le_bytes(bytes) as f64),
            ('i', 4) => self.numbers(false, |bytes| f64::from(i32::from_le_bytes(bytes))),
            ('u', 4) => self.numbers(false, |bytes| f64::from(u32::from_le_bytes(bytes))),
            ('i', 2) => self.numbers(false, |bytes| f32::from(i16::from_le_bytes(bytes))),
            ('u', 2) => self.numbers(false, |bytes| f32::from(u16::from_le_bytes(bytes))),
            ('i', 1) => self.numbers(false, |bytes| f32::from(i8::from_le_bytes(bytes))),
            ('u', 1) => self.numbers(false, |[byte]| f32::from(byte)),
            ('b', 1) => self.numbers(false, |[byte]| f32::from(byte != 0)),
            ('U' | 'S', _) if self.header.columns() == 1 => self.labels(),
            _ => Err(Problem::NpyType { descr: self.header.descr.clone() }),
        }?;
        Ok(table.with_lines(Lines::after(self.rows.start)))
    }

    /// Reads elements of `N` bytes, which `decode` takes in little-endian order. `stored` says that they are `T`s.
    fn numbers<const N: usize, T: Real + From<f32>>(
        &self,
        stored: bool,
        decode: impl Fn([u8; N]) -> T + Sync,
    ) -> Result<Table<'static>, Problem> {
        let (rows, columns) = (self.rows.len(), self.header.columns());
        let fetch = |first: usize, out: &mut [T]| {
            if stored && !self.header.big_endian && cfg!(target_endian = "little") {
                return self.fetch(first, bytemuck::cast_slice_mut(out));
            }
            let mut tile = vec![[0; N]; TILE.min(out.len())];
            for (index, out) in out.chunks_mut(TILE).enumerate() {
                let tile = &mut tile[..out.len()];
                self.fetch(first + index * TILE, tile.as_flattened_mut())?;
                if self.header.big_endian {
                    tile.iter_mut().for_each(|bytes| bytes.reverse());
                }
                out.iter_mut().zip(tile).for_each(|(out, bytes)| *out = decode(*bytes));
            }
            Ok(())
        };

        let transposed = self.header.fortran && columns > 1;
        let mut values = memory::zeroed::<T>(rows * columns)?;
        let done = AtomicUsize::new(self.rows.start);
        // A block of a transposed array costs a read for each column, so it must not be too short.
        let blocks = Blocks::new(rows, columns).at_least(if transposed { 256 } else { 1 });
        let results = blocks.map_mut(&mut values, columns, |block, out| {
            report(self.cx, done.fetch_add(block.len(), Relaxed) as f64 / self.header.rows() as f64)?;
            let first = self.rows.start + block.start;
            if transposed { self.transpose(first, out, fetch) } else { fetch(first * columns, out) }?;
            for &number in self.missing.numbers() {
                let number = if size_of::<T>() == 4 { f64::from(number as f32) } else { number };
                out.iter_mut().filter(|value| (**value).into() == number).for_each(|value| *value = f32::NAN.into());
            }
            Ok(())
        });
        results.into_iter().collect::<Result<(), Problem>>()?;
        Ok(Table::array(Features::dense(values, rows, columns)?))
    }

    /// Fills `out` with the rows from `first_row` of an array that is stored by columns.
    fn transpose<T: Real>(
        &self,
        first_row: usize,
        out: &mut [T],
        fetch: impl Fn(usize, &mut [T]) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        const HEIGHT: usize = TILE / STRIP;
        let (rows, columns) = (self.header.rows(), self.header.columns());
        let mut tile = vec![T::zeroed(); STRIP * HEIGHT.min(out.len() / columns)];
        for (band, out) in out.chunks_mut(HEIGHT * columns).enumerate() {
            let height = out.len() / columns;
            for left in (0..columns).step_by(STRIP) {
                let strip = left..columns.min(left + STRIP);
                for (column, run) in strip.clone().zip(tile.chunks_mut(height)) {
                    fetch(self.header.fortran_column(column) * rows + first_row + band * HEIGHT, run)?;
                }
                for (row, out) in out.chunks_mut(columns).enumerate() {
                    out[strip.clone()].iter_mut().enumerate().for_each(|(at, out)| *out = tile[at * height + row]);
                }
            }
        }
        Ok(())
    }

    /// Reads strings of bytes (`S`) or of code points (`U`), which are padded with zeros.
    fn labels(&self) -> Result<Table<'static>, Problem> {
        let Header { size, kind, big_endian, .. } = *self.header;
        let mut cells = memory::zeroed::<f64>(self.rows.len())?;
        let (mut texts, mut text, mut tile) = (Interner::default(), String::new(), Vec::new());
        let step = TILE.div_ceil(size);
        for (index, cells) in cells.chunks_mut(step).enumerate() {
            tile.resize(cells.len() * size, 0);
            self.fetch(self.rows.start + index * step, &mut tile)?;
            for (cell, bytes) in cells.iter_mut().zip(tile.chunks(size)) {
                text.clear();
                if kind == 'S' {
                    text.push_str(&String::from_utf8_lossy(bytes));
                } else {
                    let point = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                    let points = bytes.as_chunks().0.iter().map(|&bytes| char::from_u32(point(bytes)));
                    text.extend(points.map(|point| point.unwrap_or(char::REPLACEMENT_CHARACTER)));
                }
                let text = text.trim_end_matches('\0');
                *cell = if self.missing.is_text(text) { Cell::Missing } else { Cell::Text(texts.index(text)) }.pack();
            }
        }
        Ok(Table::new(cells, vec![Column { texts: texts.take(), ..Column::default() }], Lines::default())?)
    }

    /// Fills `out` with the bytes from the element at `first`.
    fn fetch(&self, first: usize, out: &mut [u8]) -> Result<(), Problem> {
        match self.store {
            Store::File(file, start) => {
                read_at(file, out, start + (first * self.header.size) as u64).map_err(Problem::Read)
            }
            Store::Rows(bytes) => {
                let first = first - self.rows.start * self.header.columns();
                out.copy_from_slice(&bytes[first * self.header.size..][..out.len()]);
                Ok(())
            }
        }
    }
}
