//! Apache Parquet.
//!
//! [`schema`] reads the footer and names the columns. Each [`column`](mod@column) then takes its [`pages`] on some
//! thread and turns their [`values`] into cells, a band of rows at a time, and the band is transposed into the table.
//!
//! Invariant: no count in the file is believed until it is checked against the file's size or a [limit](limits).

mod arrow;
mod claims;
mod column;
mod floats;
mod pages;
mod schema;
mod values;
mod zones;

use std::fmt::Display;
use std::sync::Arc;

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Lines};
use mlt_core::{Context, check};

use self::column::Decode;
use self::pages::Store;
use self::schema::Schema;
use crate::error::shown;
use crate::read::{BATCH_CELLS, Delivery, report};
use crate::source::Opened;
use crate::typed::{Encoder, Tables, check_cells, guarded, seekable};
use crate::values::missing::Missing;
use crate::{Problem, ReadOptions, Source, limits, memory};

/// The cost of decoding a value, in the multiply-adds by which work is shared out. Empirical.
const VALUE_WORK: usize = 16;
/// The fewest rows in a band of a whole table, so that a short, wide file is decoded one column after another.
const LEAST_BAND: usize = 2048;

/// One column on its way into the table.
struct Lane<'a> {
    /// `None` if every cell is missing.
    decoder: Option<Box<dyn Decode + 'a>>,
    encoder: Encoder<'a>,
    /// The cells of the current band.
    cells: Vec<f64>,
}

pub fn read(
    source: Opened,
    options: &ReadOptions,
    cx: &Context<'_>,
    delivery: Delivery<'_>,
) -> Result<Source, Problem> {
    let (file, size) = seekable(source)?;
    let store = Arc::new(Store::new(file, size)?);
    let Schema { metadata, fields, rows, notices } = guarded(damaged, || Schema::read(&store))?;
    let width = fields.len();
    check::enough("a Parquet file", "row", 1, rows)?;
    check::enough("a Parquet file", "column", 1, width)?;
    limits::check_shape(rows, width)?;
    check_cells(rows * width, limits::PARQUET_CELLS_PER_BYTE.saturating_mul(size as usize))?;

    let missing = Missing::new(&options.missing);
    let names: Vec<Option<String>> = fields.iter().map(|field| field.name.clone()).collect();
    let (mut tables, encoders) = Tables::new(names, options, &missing)?;
    tables.notices = notices;
    let mut lanes = Vec::new();
    for (field, encoder) in fields.iter().zip(encoders) {
        let decoder = match field.kind {
            _ if encoder.is_ignored() => None,
            Ok(kind) => Some(column::decoder(&store, &metadata, field, kind)),
            Err(holds) if encoder.is_used => return Err(field.refusal(holds)),
            Err(_) => None,
        };
        lanes.push(Lane { decoder, encoder, cells: Vec::new() });
    }

    let band = BATCH_CELLS.div_ceil(width).max(if delivery.whole { LEAST_BAND } else { 1 });
    let step = if delivery.whole { rows } else { band };
    for start in (0..rows).step_by(step) {
        let mut cells = memory::zeroed::<f64>(step.min(rows - start) * width)?;
        for (index, out) in cells.chunks_mut(band * width).enumerate() {
            report(cx, (start + index * band) as f64 / rows as f64)?;
            fill(&mut lanes, out)?;
        }
        // Settling names a row by its line, for which its number stands in.
        let mut lines = Lines::default();
        lines.note(0, start + 1);
        let draft = tables.draft(cells, lines, lanes.iter_mut().map(|lane| &mut lane.encoder));
        lanes.iter_mut().flat_map(|lane| &mut lane.decoder).for_each(|decoder| decoder.forget_cells());
        let table = tables.settle(draft).map_err(|problem| Problem::InRow(problem.into()))?;
        (delivery.visit)(table.with_lines(Lines::after(start)))?;
    }
    Ok(Source { description: "Parquet".into(), notices: tables.notices })
}

/// Fills `out` with the next rows.
fn fill(lanes: &mut [Lane<'_>], out: &mut [f64]) -> Result<(), Problem> {
    const TILE: usize = 64;
    let (width, rows) = (lanes.len(), out.len() / lanes.len());
    let decode = |Lane { decoder, encoder, cells }: &mut Lane<'_>| {
        cells.resize(rows, Cell::Missing.pack());
        decoder.as_mut().map_or(Ok(()), |decoder| decoder.decode(encoder, cells))
    };
    let results = Blocks::new(width, rows * VALUE_WORK)
        .map_mut(lanes, 1, |_, lanes| guarded(damaged, || lanes.iter_mut().try_for_each(decode)));
    results.into_iter().collect::<Result<(), Problem>>()?;

    let columns: Vec<&[f64]> = lanes.iter().map(|lane| &lane.cells[..]).collect();
    Blocks::new(rows, 4 * width).at_least(TILE).for_each_mut(out, width, |block, out| {
        for (tile, first) in out.chunks_mut(TILE * width).zip(block.step_by(TILE)) {
            for (strip, left) in columns.chunks(TILE).zip((0..).step_by(TILE)) {
                for (out, row) in tile.chunks_mut(width).zip(first..) {
                    out[left..].iter_mut().zip(strip).for_each(|(cell, column)| *cell = column[row]);
                }
            }
        }
    });
    Ok(())
}

fn damaged(reason: impl Display) -> Problem {
    let reason = reason.to_string();
    Problem::Parquet { reason: shown(reason.trim_start_matches("Parquet error: ")) }
}
