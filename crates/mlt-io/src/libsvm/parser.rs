//! Turning one chunk of LIBSVM text into sparse rows. Nothing here is shared between threads.

use foldhash::HashSet;
use mlt_core::limits::CLASSES;
use mlt_core::table::Cell;

use crate::delimited::dialect::line_ends;
use crate::error::shown;
use crate::text::batch::Batch;
use crate::values::missing::Missing;
use crate::{Problem, limits};
use mlt_core::number::Mark;

/// The sparse rows of one chunk. Their labels are the batch's cells.
#[derive(Default)]
pub struct Rows {
    /// Where each row's entries end.
    pub ends: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
    /// Each row's `qid:`.
    pub groups: Vec<Option<u64>>,
    /// The columns up to the last that is named, even with a value of 0.
    pub width: usize,
    /// The values other than 0 that lay past the wanted width.
    pub dropped: usize,
}

/// All that must be settled before lines can be parsed.
pub struct Plan {
    /// The index of the first column.
    pub first_index: u64,
    /// The columns to keep.
    pub width: usize,
    pub missing: Missing,
}

impl Plan {
    /// Parses whole lines into a cleared batch. A problem's line counts from the chunk.
    pub fn parse(&self, text: &[u8], batch: &mut Batch) -> Result<(), Problem> {
        let Rows { ends, indices, values, groups, width, dropped } = &mut batch.sparse;
        ends.clear();
        indices.clear();
        values.clear();
        groups.clear();
        batch.cells.clear();
        (*width, *dropped) = (0, 0);
        let (mut start, mut spelled) = (0, HashSet::default());
        for end in line_ends(text) {
            let line = text[start..end].trim_ascii_start();
            if !is_over(line) {
                batch.lines.push((batch.cells.len(), batch.n_lines));
                let parsed = self.parse_line(line, batch, &mut spelled);
                parsed.map_err(|reason| Problem::Libsvm { line: batch.n_lines + 1, reason })?;
            }
            (start, batch.n_lines) = (end, batch.n_lines + 1);
        }
        Ok(())
    }

    fn parse_line(&self, mut line: &[u8], batch: &mut Batch, spelled: &mut HashSet<u64>) -> Result<(), String> {
        let mut label = Cell::Missing;
        if !word(line).contains(&b':') {
            let text = String::from_utf8_lossy(word(line));
            label = self.label(&text)?;
            // One spelling too many shows that the labels are not classes.
            if let Cell::Number(value) = label
                && spelled.len() <= CLASSES
                && spelled.insert((value + 0.0).to_bits())
            {
                batch.spellings.push((0, value, text.into()));
            }
            line = after_word(line);
        }
        batch.cells.push(label.pack());

        let group = line.strip_prefix(b"qid:").map(|rest| {
            let id = str::from_utf8(word(rest)).ok().and_then(|id| id.parse().ok());
            id.ok_or_else(|| format!("in `{}`, the query is not a whole number from 0", quoted(line)))
        });
        line = if group.is_some() { after_word(line) } else { line };
        batch.sparse.groups.push(group.transpose()?);
        self.parse_pairs(line, &mut batch.sparse)
    }

    fn label(&self, text: &str) -> Result<Cell, String> {
        match Mark::Point.plain(text) {
            Some(value) if !self.missing.is_number(value) && !self.missing.is_added(text) => Ok(Cell::Number(value)),
            Some(_) => Ok(Cell::Missing),
            None if self.missing.is_text(text) => Ok(Cell::Missing),
            None if text.contains(',') => Err(format!("`{}` is several labels, but a row may have one", shown(text))),
            None => Err(format!("the label `{}` is not a number", shown(text))),
        }
    }

    fn parse_pairs(&self, mut line: &[u8], rows: &mut Rows) -> Result<(), String> {
        let start = rows.indices.len();
        let (mut width, mut is_sorted, mut has_zero) = (0, true, false);
        while !is_over(line) {
            let (column, value, rest) = self.pair(line).ok_or_else(|| self.fault(line))?;
            is_sorted &= column >= width;
            has_zero |= value == 0.0;
            width = width.max(column + 1);
            rows.indices.push(column);
            rows.values.push(value);
            line = rest.trim_ascii_start();
        }
        if !is_sorted {
            self.sort(&mut rows.indices[start..], &mut rows.values[start..])?;
        }
        if has_zero || width as usize > self.width {
            let mut kept = start;
            for at in start..rows.indices.len() {
                let (column, value) = (rows.indices[at], rows.values[at]);
                (rows.indices[kept], rows.values[kept]) = (column, value);
                kept += usize::from(value != 0.0 && (column as usize) < self.width);
                rows.dropped += usize::from(value != 0.0 && column as usize >= self.width);
            }
            rows.indices.truncate(kept);
            rows.values.truncate(kept);
        }
        rows.width = rows.width.max(width as usize);
        rows.ends.push(rows.indices.len());
        Ok(())
    }

    /// Returns the column and value of the pair that starts `text`, and what follows it.
    #[inline]
    fn pair<'a>(&self, text: &'a [u8]) -> Option<(u32, f64, &'a [u8])> {
        let (index, rest) = index(text)?;
        let column = index.checked_sub(self.first_index).filter(|&column| column < limits::SPARSE_COLUMNS as u64)?;
        let (value, length) = match *rest {
            // Counts and indicators are most of many files.
            [digit @ b'0'..=b'9', b' ', ..] => (f64::from(digit - b'0'), 1),
            _ => fast_float2::parse_partial::<f64, _>(rest).ok()?,
        };
        let rest = &rest[length..];
        (value.is_finite() && rest.first().is_none_or(ends_word)).then_some((column as u32, value, rest))
    }

    /// Says why `text` does not start with a pair.
    #[cold]
    fn fault(&self, text: &[u8]) -> String {
        let (pair, last) = (quoted(text), limits::SPARSE_COLUMNS as u64 - 1 + self.first_index);
        match index(text) {
            None if text.starts_with(b"qid:") => format!("`{pair}` must come once, straight after the label"),
            None => format!("`{pair}` is not index:value with a whole index from {}", self.first_index),
            Some((index, _)) if index < self.first_index => {
                format!("`{pair}` has index 0, but the first column is 1; if it is 0 in this file, pass --zero-based")
            }
            Some((index, _)) if index > last => {
                format!("the index of `{pair}` is past the limit of {last}; number the columns without gaps")
            }
            Some(_) => format!("the value of `{pair}` is not a finite number"),
        }
    }

    fn sort(&self, indices: &mut [u32], values: &mut [f64]) -> Result<(), String> {
        let mut pairs: Vec<(u32, f64)> = indices.iter().copied().zip(values.iter().copied()).collect();
        pairs.sort_unstable_by_key(|pair| pair.0);
        if let Some(twins) = pairs.windows(2).find(|twins| twins[0].0 == twins[1].0) {
            return Err(format!("index {} appears twice; keep one value", u64::from(twins[0].0) + self.first_index));
        }
        pairs.into_iter().enumerate().for_each(|(at, pair)| (indices[at], values[at]) = pair);
        Ok(())
    }
}

/// Returns the digits that start `text`, as a number that stays huge once it is, and what follows their colon.
#[inline]
fn index(text: &[u8]) -> Option<(u64, &[u8])> {
    let mut index = 0_u64;
    for (at, &byte) in text.iter().enumerate() {
        if !byte.is_ascii_digit() {
            return (byte == b':' && at > 0).then(|| (index, &text[at + 1..]));
        }
        index = index.min(1 << 40) * 10 + u64::from(byte - b'0');
    }
    None
}

#[inline]
fn is_over(line: &[u8]) -> bool {
    line.first().is_none_or(|&byte| byte == b'#')
}

#[inline]
fn ends_word(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b'#'
}

fn word(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(ends_word).unwrap_or(text.len())]
}

fn after_word(text: &[u8]) -> &[u8] {
    text[word(text).len()..].trim_ascii_start()
}

fn quoted(text: &[u8]) -> String {
    shown(&String::from_utf8_lossy(word(text)))
}
