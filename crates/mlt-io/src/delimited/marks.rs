//! Watching for plain numbers with a decimal mark, which a later row may show to have meant something else.
//!
//! Invariant: a thread meets chunks in the file's order, so the first such number of a column is always reported.

use std::ops::Range;

use mlt_core::table::Cell;

use super::parser::Plan;
use crate::text::batch::Batch;
use crate::text::habit::{Decimal, Marked, has_two_readings};
use crate::values::interner::Interner;

/// The columns that one thread still watches.
#[derive(Default)]
pub struct Watch {
    /// For each column, whether there is nothing more to report of it.
    done: Vec<bool>,
    /// The watched columns. Neighbours are searched for the mark at once.
    runs: Vec<Range<usize>>,
}

impl Watch {
    /// Tells whether the rows of a chunk's `text` need [`check`](Self::check).
    pub fn is_needed(&mut self, plan: &Plan, text: &str) -> bool {
        if self.done.is_empty() && !matches!(plan.decimal, Decimal::Stated(_)) {
            self.done.extend((0..plan.width).map(|column| !plan.usages[column].has_values() || !plan.used[column]));
            self.find_runs(plan);
        }
        !self.runs.is_empty() && memchr::memchr(plan.decimal.mark().byte(), text.as_bytes()).is_some()
    }

    fn find_runs(&mut self, plan: &Plan) {
        self.runs.clear();
        let may_hold = |at: usize| plan.unshown[at] && plan.usages[at].has_values() && plan.used[at];
        for column in (0..plan.width).filter(|&column| !self.done[column] || may_hold(column)) {
            match self.runs.last_mut() {
                Some(run) if run.end == column => run.end += 1,
                _ => self.runs.push(column..column + 1),
            }
        }
    }

    /// Reports the numbers of a `row` of the batch, on a `line` of the `text`, that are the first of their columns to have
    /// the mark. Where nothing has shown the mark, one with two readings becomes a text, for the whole column to settle.
    #[inline]
    pub fn check(
        &mut self,
        plan: &Plan,
        batch: &mut Batch,
        (row, line): (usize, usize),
        text: &str,
        span: impl Fn(usize) -> Range<usize>,
    ) {
        let (mark, reported) = (plan.decimal.mark(), batch.marked.len());
        let has_mark = |bytes: &[u8]| match bytes.len() {
            ..16 => bytes.contains(&mark.byte()),
            _ => memchr::memchr(mark.byte(), bytes).is_some(),
        };
        for run in
            self.runs.iter().filter(|run| has_mark(&text.as_bytes()[span(run.start).start..span(run.end - 1).end]))
        {
            for column in run.clone() {
                let cell = &mut batch.cells[row * plan.width + column];
                if cell.is_nan() || !has_mark(&text.as_bytes()[span(column)]) {
                    continue;
                }
                let content = || plan.dialect.content(&text[span(column)]);
                if plan.unshown[column] && has_two_readings(&content()) {
                    if batch.texts.len() <= column {
                        batch.texts.resize_with(column + 1, Interner::default);
                    }
                    *cell = Cell::Text(batch.texts[column].index(&content())).pack();
                } else if !std::mem::replace(&mut self.done[column], true) {
                    batch.marked.push(Marked { column, line, text: content().into(), mark });
                }
            }
        }
        if batch.marked.len() > reported {
            self.find_runs(plan);
        }
    }
}
