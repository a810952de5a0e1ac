//! Arrays: NumPy's NPY files and IDX files, which differ only in their headers.
//!
//! Blocks of rows are read at their offsets, on all threads, into the final row-major buffer. A stream is first copied
//! to a temporary file, so the header's promise is always checked against real bytes before memory is taken.

mod header;
mod idx;
mod npy;

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Column, Lines, Table};
use mlt_core::{Context, Features, Real, check};

use self::header::Header;
pub use self::npy::MAGIC as NPY_MAGIC;
use crate::read::report;
use crate::source::Opened;
use crate::values::interner::Interner;
use crate::values::missing::Missing;
use crate::{Format, Input, Problem, ReadOptions, limits, memory};

/// Elements converted at a time: few enough to stay in the cache.
const TILE: usize = 1 << 15;
/// Columns transposed at a time: enough to fill a cache line.
const STRIP: usize = 16;

pub fn read(mut source: Opened, format: Format, options: &ReadOptions, cx: &Context<'_>) -> Result<Input, Problem> {
    let is_idx = format == Format::Idx;
    let header = if is_idx { idx::header } else { npy::header }(&mut source.stream)?;
    let (rows, columns) = (header.rows(), header.columns());
    check::enough("an array", "row", 1, rows)?;
    check::enough("an array", "column", 1, columns)?;
    limits::check_shape(rows, columns)?;

    let expected = (rows * columns * header.size) as u64;
    let (file, start) = match source.file {
        Some(file) => (file, header.offset),
        None => {
            let mut file = tempfile::tempfile().map_err(Problem::Read)?;
            io::copy(&mut source.stream.take(expected.saturating_add(1)), &mut file).map_err(Problem::Read)?;
            (Arc::new(file), 0)
        }
    };
    let found = file.metadata().map_err(Problem::Read)?.len().saturating_sub(start);
    match found.cmp(&expected) {
        Ordering::Less if is_idx => return Err(Problem::IdxLength { expected, found }),
        Ordering::Less => return Err(Problem::NpyLength { expected, found }),
        // NumPy appends arrays to each other, but an IDX file holds one.
        Ordering::Greater if is_idx => return Err(Problem::IdxSurplus { expected }),
        _ => {}
    }

    let body = Body { header: &header, file: &file, start, missing: Missing::new(&options.missing), cx };
    let table = match (header.kind, header.size) {
        ('f', 8) => body.numbers(true, f64::from_le_bytes),
        ('f', 4) => body.numbers(true, f32::from_le_bytes),
        ('f', 2) => body.numbers(false, |bytes| half(u16::from_le_bytes(bytes))),
        ('i', 8) => body.numbers(false, |bytes| i64::from_le_bytes(bytes) as f64),
        ('u', 8) => body.numbers(false, |bytes| u64::from_le_bytes(bytes) as f64),
        ('i', 4) => body.numbers(false, |bytes| f64::from(i32::from_le_bytes(bytes))),
        ('u', 4) => body.numbers(false, |bytes| f64::from(u32::from_le_bytes(bytes))),
        ('i', 2) => body.numbers(false, |bytes| f32::from(i16::from_le_bytes(bytes))),
        ('u', 2) => body.numbers(false, |bytes| f32::from(u16::from_le_bytes(bytes))),
        ('i', 1) => body.numbers(false, |bytes| f32::from(i8::from_le_bytes(bytes))),
        ('u', 1) => body.numbers(false, |[byte]| f32::from(byte)),
        ('b', 1) => body.numbers(false, |[byte]| f32::from(byte != 0)),
        ('U' | 'S', _) if columns == 1 => body.labels(),
        _ => Err(Problem::NpyType { descr: header.descr.clone() }),
    }?;

    let mut notices = Vec::from_iter((found > expected).then(|| "ignored what follows the first array".into()));
    let shape = header.image().map_err(|advice| notices.push(advice)).unwrap_or_default();
    let description = format!("{}, {}", if is_idx { "IDX" } else { "NPY" }, header.description());
    Ok(Input { table, shape, labels: None, groups: None, description, notices })
}

/// The elements of an array, all known to be in the file.
struct Body<'a> {
    header: &'a Header,
    file: &'a File,
    start: u64,
    missing: Missing,
    cx: &'a Context<'a>,
}

impl Body<'_> {
    /// Reads elements of `N` bytes, which `decode` takes in little-endian order. `stored` says that they are `T`s.
    fn numbers<const N: usize, T: Real + From<f32>>(
        &self,
        stored: bool,
        decode: impl Fn([u8; N]) -> T + Sync,
    ) -> Result<Table<'static>, Problem> {
        let (rows, columns) = (self.header.rows(), self.header.columns());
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
        let done = AtomicUsize::new(0);
        // A block of a transposed array costs a read for each column, so it must not be too short.
        let blocks = Blocks::new(rows, columns).at_least(if transposed { 256 } else { 1 });
        let results = blocks.map_mut(&mut values, columns, |block, out| {
            report(self.cx, done.fetch_add(block.len(), Relaxed) as f64 / rows as f64)?;
            if transposed { self.transpose(block.start, out, fetch) } else { fetch(block.start * columns, out) }?;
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
        let mut cells = memory::zeroed::<f64>(self.header.rows())?;
        let (mut texts, mut text, mut tile) = (Interner::default(), String::new(), Vec::new());
        let step = TILE.div_ceil(size);
        for (index, cells) in cells.chunks_mut(step).enumerate() {
            tile.resize(cells.len() * size, 0);
            self.fetch(index * step, &mut tile)?;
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
        read_at(self.file, out, self.start + (first * self.header.size) as u64).map_err(Problem::Read)
    }
}

#[cfg(unix)]
fn read_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
    static POSITION: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _held = POSITION.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    file.read_exact(out)
}

/// Widens an IEEE half-precision number.
fn half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7FFF) << 13);
    match bits & 0x7C00 {
        0x7C00 => f32::from_bits(sign | 0x7F80_0000 | rest),
        // The exponent's bias is 15 instead of 127.
        _ => f32::from_bits(sign | rest) * (1_u128 << 112) as f32,
    }
}
