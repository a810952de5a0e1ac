//! LIBSVM text: a label and then `index:value` pairs on each line, read into compressed sparse rows.
//!
//! [`sniff`] recognises it, [`parser`] turns each chunk into rows, and [`gather`] appends them to the matrix.
//!
//! Invariant: which index is the first column comes from the options alone, never from the content. So two files of
//! one data set agree, whichever columns each happens to use.

mod gather;
mod parser;
mod sniff;

use mlt_core::{Context, check};

use self::gather::Gatherer;
use self::parser::Plan;
pub use self::parser::Rows;
pub use self::sniff::is_libsvm;
use crate::delimited::dialect::Dialect;
use crate::read::Delivery;
use crate::text::batch::Batch;
use crate::text::chunks::{Chunk, Chunks};
use crate::text::parse_table;
use crate::values::missing::Missing;
use crate::{Delimiter, Part, Problem, ReadOptions, Source, limits};

/// Reads the rows that follow `skipped` lines.
pub fn read(
    mut chunks: Chunks,
    mut skipped: usize,
    options: &ReadOptions,
    cx: &Context<'_>,
    mut delivery: Delivery<'_, Part>,
) -> Result<Source, Problem> {
    check::within("columns", options.width.unwrap_or(0), limits::SPARSE_COLUMNS)?;
    let plan = Plan {
        first_index: u64::from(!options.zero_based),
        width: options.width.unwrap_or(usize::MAX),
        missing: Missing::new(&options.missing),
    };
    let mut gatherer = Gatherer::new();
    let parse = |chunk: &Chunk, (): &mut (), batch: &mut Batch| plan.parse(chunk.bytes(), batch);
    let dialect = Dialect { delimiter: Delimiter::Spaces, quotes: false };
    let mut ready = None;
    while !chunks.is_spent() {
        let store = |batch: &mut Batch, lines_before| gatherer.push(batch, lines_before);
        parse_table(&mut chunks, (dialect, parse), &mut skipped, store, cx, &mut delivery, ready.take())?;
        ready = gatherer.take(options.width)?;
    }
    let source = gatherer.finish(options)?;
    ready.map_or(Ok(()), delivery.visit).map(|()| source)
}
