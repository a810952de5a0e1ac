//! What the formats with one row a line have in common.
//!
//! [`chunks`] cuts the stream into whole records, a [`Syntax`] parses each chunk into a [`batch`], and [`pipeline`]
//! runs the two on all threads and hands on batches in order. [`gather`] joins them into a table, and [`settle`] reads
//! what only a whole column can decide, once [`total`] has judged the last row. A table goes on while [`doubt`] finds
//! that later rows are needed to read it. The file itself is never held whole.
//!
//! Invariant: chunks are taken a fixed number at a time, so where tables end depends on the content alone.

pub mod batch;
pub mod chunks;
mod doubt;
pub mod encoding;
pub mod footer;
pub mod gather;
pub mod habit;
pub mod pipeline;
mod settle;
pub mod summary;
pub mod total;

use mlt_core::Context;
use mlt_core::table::{Column, Table, Texts};

use self::batch::Batch;
use self::chunks::{Chunk, Chunks};
use self::doubt::Doubts;
use self::gather::Gatherer;
use self::habit::Habit;
use self::total::Totals;
use crate::delimited::dialect::Dialect;
use crate::read::{Delivery, report};
use crate::values::missing::Missing;
use crate::{Problem, TotalRow};

/// The chunks in each table, unless the whole file is wanted as one. Enough to keep every thread busy.
const CHUNKS_PER_TABLE: usize = 16;

/// How the rows of one file are written.
pub trait Syntax: Sync {
    /// What a thread keeps between chunks. It is given them in the file's order, though not all of them.
    type Scratch: Default;

    /// Returns the rules that tell where a record ends.
    fn dialect(&self) -> Dialect;

    fn missing(&self) -> &Missing;

    /// Parses a chunk into a cleared batch. A problem's line counts from the chunk.
    fn parse(&self, chunk: &Chunk, scratch: &mut Self::Scratch, batch: &mut Batch) -> Result<(), Problem>;

    /// Returns how a column's texts are to be read, before any is seen.
    fn habit(&self, index: usize, column: &Column) -> Habit;

    /// Tells whether the caller may take a column's texts for dates or numbers.
    fn is_interpreted(&self, index: usize, column: &Column) -> bool;

    /// Tells whether a key that first appears after the first table still becomes a column.
    fn admits(&self, _key: &str) -> bool {
        false
    }

    /// Tells whether the first table, which has these columns so far, must go on.
    fn awaits(&self, _columns: &[Column]) -> bool {
        false
    }
}

/// What is known before the first row.
pub struct Start<'a> {
    pub columns: Vec<Column>,
    /// The columns after these are dropped until a table has a value in them.
    pub filled_width: usize,
    pub lines_before: usize,
    pub notices: Vec<String>,
    pub total_row: &'a TotalRow,
    /// The problem if there is no row.
    pub if_empty: Problem,
}

/// Delivers the rows that are left in `chunks`, and returns the notices. A table is visited on this thread while the
/// others parse the next.
pub fn read(
    mut chunks: Chunks,
    syntax: &impl Syntax,
    start: Start<'_>,
    cx: &Context<'_>,
    mut delivery: Delivery<'_>,
) -> Result<Vec<String>, Problem> {
    let Start { columns, mut filled_width, mut lines_before, mut notices, total_row, if_empty } = start;
    let (mut gatherer, mut habits) = (Gatherer::new(columns), Vec::<Habit>::new());
    let (mut ready, mut total, mut settled) = (None, None, Vec::new());
    let (mut is_first, mut doubts, mut totals) = (true, Vec::new(), Totals::new(total_row));
    while !chunks.is_spent() {
        let store = |batch: &mut Batch, lines_before| {
            gatherer.lay_out(batch, |key| is_first || syntax.admits(key))?;
            gatherer.push(batch, lines_before)
        };
        let parse = |chunk: &Chunk, scratch: &mut _, batch: &mut Batch| syntax.parse(chunk, scratch, batch);
        let parser = (syntax.dialect(), parse);
        parse_table(&mut chunks, parser, &mut lines_before, store, cx, &mut delivery, ready.take())?;
        let columns = gatherer.columns();
        habits.extend(columns.iter().enumerate().skip(habits.len()).map(|(at, column)| syntax.habit(at, column)));
        habits.iter_mut().enumerate().for_each(|(at, habit)| habit.note(gatherer.marked(at)));
        doubts.resize(columns.len(), Doubts::default());
        let is_in_doubt = |(at, texts): (usize, &Texts)| {
            !texts.is_empty() && syntax.is_interpreted(at, &columns[at]) && doubts[at].remain(texts, &habits[at])
        };
        if !chunks.is_spent() && (is_first && syntax.awaits(columns) || gatherer.texts().enumerate().any(is_in_doubt)) {
            continue;
        }
        doubts.clear();

        let Some(mut draft) = gatherer.take() else { continue };
        if chunks.is_spent() {
            total = totals.judge(&mut draft)?;
            if draft.cells.is_empty() {
                break;
            }
        }
        is_first = false;
        for (column, habit) in habits.iter_mut().enumerate() {
            draft.settle(column, habit, syntax.missing())?;
        }
        if !chunks.is_spent() {
            totals.count(&draft.cells, draft.columns.len());
        }
        draft.drop_empty_columns(filled_width);
        filled_width = filled_width.max(draft.columns.len());
        draft.notices.retain(|notice| !settled.contains(notice));
        settled.append(&mut draft.notices);
        ready = Some(Table::new(draft.cells, draft.columns, draft.lines)?);
    }
    if is_first {
        return Err(if_empty);
    }
    ready.map_or(Ok(()), delivery.visit)?;
    notices.extend(gatherer.notices().chain(total).chain(chunks.footer).chain(settled));
    Ok(notices)
}

/// Parses the chunks of one table and hands their batches to `store`, while this thread delivers the table `before`.
pub fn parse_table<Scratch: Default, Later: FnOnce(), T>(
    chunks: &mut Chunks,
    parser: (Dialect, impl Fn(&Chunk, &mut Scratch, &mut Batch) -> Result<(), Problem> + Sync),
    lines_before: &mut usize,
    mut store: impl FnMut(&mut Batch, usize) -> Result<Later, Problem> + Send,
    cx: &Context<'_>,
    delivery: &mut Delivery<'_, T>,
    before: Option<T>,
) -> Result<(), Problem> {
    let (whole, mut taken, mut visited) = (delivery.whole, 0, Ok(()));
    let visit = || visited = before.map_or(Ok(()), &mut *delivery.visit);
    let sink = |batch: &mut Batch, lines_before| {
        report(cx, batch.share.unwrap_or(0.0))?;
        taken += 1;
        if !whole {
            batch.share = Some(f64::from(taken) / CHUNKS_PER_TABLE as f64);
        }
        store(batch, lines_before)
    };
    let most = if whole { usize::MAX } else { CHUNKS_PER_TABLE };
    let parsed = pipeline::for_each_batch(chunks, most, parser, lines_before, sink, visit);
    visited.and(parsed)
}
