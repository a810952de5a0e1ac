//! The lines at the end of a chunk that may be a [`footer`].

use super::dialect::{Dialect, Quoted, line_ends};
use super::kernel::scan::Fields;
use crate::text::footer;
use mlt_core::number::is_numeral;

/// A longer record is not looked at, so that wide rows are not split twice.
const LONGEST: usize = 1 << 12;

#[derive(Default)]
pub struct Tail {
    /// The first cell of the last row, if that is near.
    above: Option<String>,
    /// The lines after it, the last first: where each starts, and its first cell.
    lines: Vec<(usize, String)>,
}

impl Tail {
    /// Moves on to the end of `bytes`, which are the next whole records of a table of this `width`.
    pub fn advance(&mut self, bytes: &[u8], quoted: &Quoted, dialect: Dialect, width: usize) {
        self.lines.clear();
        let mut end = bytes.len();
        let is_quoted = |at: usize| {
            let next = quoted.ranges.partition_point(|range| (range.end as usize) < at);
            quoted.ranges.get(next).is_some_and(|range| (range.start as usize) < at)
        };
        let starts = line_ends(bytes).rev().chain([0]).skip(1).filter(|&at| !is_quoted(at));
        for start in starts.take(if width > 1 && quoted.unclosed.is_none() { footer::MOST_LINES } else { 0 }) {
            let record = &bytes[start..std::mem::replace(&mut end, start)];
            let Some(record) = Some(record).filter(|own| own.len() <= LONGEST).and_then(|own| str::from_utf8(own).ok())
            else {
                self.above = Some(String::new());
                return;
            };
            let cells = cells(record, dialect);
            let (first, is_alone) = (cells[0].clone(), cells[1..].iter().all(String::is_empty));
            // A note may hold delimiters that nothing quotes.
            if !(is_alone && !is_numeral(&first) || cells.len() != width && footer::is_marked(record.trim())) {
                self.above = Some(first);
                return;
            }
            self.lines.push((start, first));
        }
        if end > 0 {
            self.above = None;
        }
    }

    /// Returns where those lines start, unless they are the whole chunk.
    pub fn start(&self) -> Option<usize> {
        self.lines.last().map(|line| line.0).filter(|&start| start > 0)
    }

    /// Returns where the footer starts, if the file ends here in one, and its notice.
    pub fn footer(&self) -> Option<(usize, String)> {
        let mut notes = self.lines.iter().rev().enumerate().filter(|(_, line)| !line.1.is_empty());
        let (blanks, (start, first)) = notes.next()?;
        Some((*start, footer::notice(self.above.as_ref()?, first, blanks > 0, 1 + notes.count())?))
    }
}

/// Splits one record, which has at least one cell.
fn cells(record: &str, dialect: Dialect) -> Vec<String> {
    let (mut quoted, mut fields) = (Quoted::default(), Fields::default());
    quoted.find(record.as_bytes(), dialect, true);
    fields.split(record.as_bytes(), dialect.delimiter, &quoted.ranges);
    let all = fields.records().flat_map(|record| record.fields);
    let mut cells = Vec::from_iter(all.map(|index| dialect.content(&record[fields.span(index)]).into_owned()));
    cells.resize(cells.len().max(1), String::new());
    cells
}
