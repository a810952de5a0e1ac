//! Arrays: NumPy's NPY files and IDX files, which differ only in their headers.
//!
//! [`body`] reads blocks of rows at their offsets, on all threads, into the final row-major buffer. A stream that is
//! wanted whole, or is stored by columns, is first copied to a temporary file.
//!
//! Invariant: the header's promise is checked against real bytes before memory is taken for them.

mod body;
mod header;
mod idx;
mod npy;

use std::cmp::Ordering;
use std::io::Read;

use mlt_core::{Context, check};

use self::body::{Body, Store};
pub use self::npy::MAGIC as NPY_MAGIC;
use crate::read::{BATCH_CELLS, Delivery};
use crate::source::{Opened, spool};
use crate::values::missing::Missing;
use crate::{Format, Part, Problem, ReadOptions, Source, limits};

pub fn read(
    mut source: Opened,
    format: Format,
    options: &ReadOptions,
    cx: &Context<'_>,
    delivery: Delivery<'_, Part>,
) -> Result<Source, Problem> {
    let is_idx = format == Format::Idx;
    let header = if is_idx { idx::header } else { npy::header }(&mut source.stream)?;
    let (rows, columns) = (header.rows(), header.columns());
    check::enough("an array", "row", 1, rows)?;
    check::enough("an array", "column", 1, columns)?;
    limits::check_shape(rows, columns)?;

    let expected = (rows * columns * header.size) as u64;
    let check_length = |found: u64| match found.cmp(&expected) {
        Ordering::Less if is_idx => Err(Problem::IdxLength { expected, found }),
        Ordering::Less => Err(Problem::NpyLength { expected, found }),
        // NumPy appends arrays to each other, but an IDX file holds one.
        Ordering::Greater if is_idx => Err(Problem::IdxSurplus { expected }),
        _ => Ok(()),
    };
    let mut stream = source.stream.take(expected.saturating_add(1));
    let file = match source.file {
        Some(file) => Some((file, header.offset)),
        None if delivery.whole || header.fortran => Some((spool(&mut stream).map_err(Problem::Read)?, 0)),
        None => None,
    };
    let mut found = 0;
    if let Some((file, start)) = &file {
        found = file.metadata().map_err(Problem::Read)?.len().saturating_sub(*start);
        check_length(found)?;
    }

    let mut notices = Vec::new();
    let shape = header.image().map_err(|advice| notices.push(advice)).unwrap_or_default();
    let step = if delivery.whole { rows } else { BATCH_CELLS.div_ceil(columns * header.size.div_ceil(8)) };
    let (missing, mut bytes) = (Missing::new(&options.missing), Vec::new());
    for start in (0..rows).step_by(step) {
        let end = rows.min(start + step);
        let store = if let Some((file, start)) = &file {
            Store::File(file, *start)
        } else {
            // One byte past the last row shows whether more follow.
            let wanted = ((end - start) * columns * header.size + usize::from(end == rows)) as u64;
            bytes.clear();
            found += stream.by_ref().take(wanted).read_to_end(&mut bytes).map_err(Problem::Read)? as u64;
            if end == rows || (bytes.len() as u64) < wanted {
                check_length(found)?;
            }
            Store::Rows(&bytes)
        };
        let table = Body { header: &header, store, rows: start..end, missing: &missing, cx }.table()?;
        (delivery.visit)(Part { shape, ..Part::of(table) })?;
    }

    if found > expected {
        notices.insert(0, "ignored what follows the first array".into());
    }
    Ok(Source { description: format!("{}, {}", if is_idx { "IDX" } else { "NPY" }, header.description()), notices })
}

/// Widens an IEEE half-precision number.
pub fn half(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7FFF) << 13);
    match bits & 0x7C00 {
        0x7C00 => f32::from_bits(sign | 0x7F80_0000 | rest),
        // The exponent's bias is 15 instead of 127.
        _ => f32::from_bits(sign | rest) * (1_u128 << 112) as f32,
    }
}
