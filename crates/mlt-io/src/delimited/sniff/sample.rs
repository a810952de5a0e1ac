//! The first rows of a file under one dialect, and the choice among dialects.

use std::borrow::Cow;
use std::ops::Range;

use crate::delimited::dialect::{Dialect, Quoted, line_ends};
use crate::delimited::kernel::scan::Fields;
use crate::{Delimiter, limits};
use mlt_core::number::is_numeral;

/// Lines on which delimiters are compared.
const TRIAL_LINES: usize = 100;
/// Rows from which the header and the decimal mark are judged.
const ROWS: usize = 1000;

/// A record that is not blank.
pub struct Row<'a> {
    pub cells: Vec<Cow<'a, str>>,
    /// Its lines, counted from 0.
    pub lines: Range<usize>,
    pub text: &'a str,
}

impl Row<'_> {
    /// Returns the number of cells up to the last that is not empty.
    pub fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &**cell).filter(|cell| !cell.is_empty())
    }

    /// Tells whether it has `width` cells, but for empty ones after them.
    pub fn fits(&self, width: usize) -> bool {
        (self.reach()..=self.cells.len()).contains(&width)
    }
}

pub struct Sample<'a> {
    pub dialect: Dialect,
    pub rows: Vec<Row<'a>>,
    /// Whether some field starts with a quote that is ordinary text.
    stray_quotes: bool,
}

impl<'a> Sample<'a> {
    /// Splits `text`, which is whole lines, and is the whole file if `complete`.
    fn new(text: &'a str, dialect: Dialect, complete: bool) -> mlt_core::Result<Self> {
        let (mut quoted, mut fields) = (Quoted::default(), Fields::default());
        let length = match quoted.find(text.as_bytes(), dialect, complete) {
            0 => quoted.find(text.as_bytes(), dialect, true),
            length => length,
        };
        fields.split(&text.as_bytes()[..length], dialect.delimiter, &quoted.ranges);
        let mut rows = Vec::new();
        for record in fields.records() {
            limits::check_shape(0, record.fields.len())?;
            let field = |field| &text[fields.span(field)];
            if !record.fields.clone().all(|index| field(index).trim().is_empty()) {
                let text = &text[fields.span(record.fields.start).start..fields.span(record.fields.end - 1).end];
                let cells = record.fields.map(|index| dialect.content(field(index))).collect();
                rows.push(Row { cells, lines: record.lines, text });
            }
            if rows.len() == ROWS {
                break;
            }
        }
        Ok(Self { dialect, rows, stray_quotes: quoted.stray })
    }

    /// Splits `text` at `delimiter`, with quotes as ordinary text if that is how the file treats them.
    pub fn at(text: &'a str, delimiter: Delimiter, complete: bool) -> mlt_core::Result<Self> {
        let sample = Self::new(text, Dialect { delimiter, quotes: true }, complete)?;
        if sample.stray_quotes && sample.dialect.forgives_quotes() {
            let literal = Self::new(text, Dialect { delimiter, quotes: false }, complete)?;
            if literal.regularity() == 1.0 {
                return Ok(literal);
            }
        }
        Ok(sample)
    }

    /// Returns the commonest number of cells in a row: the largest, if several are as common.
    pub fn usual_length(&self) -> usize {
        let mut lengths: Vec<usize> = self.rows.iter().map(|row| row.cells.len()).collect();
        lengths.sort_unstable();
        lengths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0])
    }

    /// Returns the share of rows that have the usual length.
    fn regularity(&self) -> f64 {
        let usual = self.usual_length();
        share(self.rows.iter().map(|row| row.cells.len() == usual))
    }

    /// Returns the share of numbers among the cells of the last rows.
    fn numeracy(&self) -> f64 {
        share(self.rows.iter().rev().flat_map(Row::filled).take(200).map(is_numeral))
    }
}

fn share(facts: impl Iterator<Item = bool>) -> f64 {
    let (true_ones, all) = facts.fold((0, 0), |(true_ones, all), fact| (true_ones + usize::from(fact), all + 1));
    true_ones as f64 / all.max(1) as f64
}

/// Returns the delimiter that gives the most regular rows, and among those the most numbers; none for a single column.
pub fn choose_delimiter(text: &str, complete: bool) -> mlt_core::Result<Option<Delimiter>> {
    let trial = &text[..line_ends(text.as_bytes()).nth(TRIAL_LINES).unwrap_or(text.len())];
    let score = |delimiter| -> mlt_core::Result<_> {
        let sample = Sample::at(trial, delimiter, complete && trial.len() == text.len())?;
        Ok((sample.usual_length() > 1).then(|| (sample.regularity(), sample.numeracy())))
    };
    let mut best: Option<((f64, f64), Delimiter)> = None;
    for byte in [b'\t', b',', b';', b'|'] {
        if trial.contains(char::from(byte))
            && let Some(score) = score(Delimiter::Byte(byte))?
            && best.is_none_or(|(best, _)| score > best)
        {
            best = Some((score, Delimiter::Byte(byte)));
        }
    }
    // Texts hold spaces, so spaces must do better than any other delimiter, and do well.
    let spaces = if trial.contains(' ') { score(Delimiter::Spaces).unwrap_or(None) } else { None };
    let wins = spaces.is_some_and(|(regularity, numeracy)| match best {
        Some((best, Delimiter::Byte(b'\t'))) => regularity > best.0 && numeracy > best.1,
        Some((best, ..)) => regularity >= best.0 && numeracy > best.1.max(0.5),
        None => regularity >= 0.9 || regularity >= 0.5 && numeracy >= 0.3,
    });
    Ok(if wins { Some(Delimiter::Spaces) } else { best.map(|best| best.1) })
}
