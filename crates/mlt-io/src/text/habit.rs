//! What the rows so far have shown of how a column is written. [`settle`](super::settle) reads its texts by that.

use crate::Problem;
use crate::values::usage::Usage;
use mlt_core::number::Mark;

/// What is known of a file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Stated(Mark),
    /// Shown by the first rows. A column may still show the other.
    Seen(Mark),
    Unknown,
}

impl Decimal {
    /// Returns what an option says, if it is given.
    pub fn stated(mark: Option<char>) -> Result<Option<Self>, Problem> {
        match mark {
            Some('.') => Ok(Some(Self::Stated(Mark::Point))),
            Some(',') => Ok(Some(Self::Stated(Mark::Comma))),
            Some(mark) => Err(Problem::DecimalMark { mark }),
            None => Ok(None),
        }
    }

    pub fn mark(self) -> Mark {
        match self {
            Self::Stated(mark) | Self::Seen(mark) => mark,
            Self::Unknown => Mark::Point,
        }
    }
}

/// A number that the parser has read by the decimal `mark` that it holds.
#[derive(Debug, Clone)]
pub struct Marked {
    pub column: usize,
    pub line: usize,
    pub text: String,
    pub mark: Mark,
}

/// Tells whether `text` is one number with a decimal point and another with a decimal comma.
pub fn has_two_readings(text: &str) -> bool {
    // Only a group of three digits can be thousands.
    matches!(text.as_bytes(), [.., b'.' | b',', _, _, _])
        && Mark::Comma.grouped(text).is_some_and(|comma| Mark::Point.grouped(text).is_some_and(|point| point != comma))
}

/// How a column's texts are read, given the rows before.
#[derive(Debug, Clone)]
pub struct Habit {
    pub(super) kind: Kind,
    /// Whether `01/02/2020` is in February, once that has been stated or shown.
    pub(super) day_first: Option<bool>,
    pub(super) marked: Option<Marked>,
    pub(super) usage: Usage,
    /// Whether `1.200` needs another number to show the decimal mark, as `1,200` always does.
    pub(super) doubts_points: bool,
    /// The size of the largest percentage so far, as a share.
    pub(super) largest_share: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Kind {
    /// No text but placeholders has been met.
    Open { decimal: Decimal, has_numbers: bool },
    /// Texts stay texts.
    Texts,
    /// Numerals are numbers, and placeholders are missing.
    Numbers { decimal: Decimal, unit: Option<char> },
    /// Dates stay texts, and placeholders are missing.
    Dates,
    /// Dates are seconds. `number` is the line and value of the first plain number.
    Times { has_dates: bool, number: Option<(usize, f64)> },
}

impl Habit {
    /// Starts a column, before any of its cells is seen.
    pub fn new(usage: Usage, decimal: Decimal, day_first: Option<bool>) -> Self {
        let kind = match usage {
            Usage::Values | Usage::Exact => Kind::Open { decimal, has_numbers: false },
            Usage::Times => Kind::Times { has_dates: false, number: None },
            Usage::Verbatim | Usage::Ignored => Kind::Texts,
        };
        Self { kind, day_first, marked: None, usage, doubts_points: false, largest_share: 0.0 }
    }

    pub fn doubting_points(self, doubts_points: bool) -> Self {
        Self { doubts_points, ..self }
    }

    /// Learns of the column's first plain number with a decimal mark. If it has one reading, it shows the mark.
    pub fn note(&mut self, marked: Option<&Marked>) {
        let (None, Some(marked)) = (&self.marked, marked) else { return };
        if let Kind::Open { decimal, .. } | Kind::Numbers { decimal, .. } = &mut self.kind
            && *decimal == Decimal::Unknown
            && !has_two_readings(&marked.text)
        {
            *decimal = Decimal::Seen(marked.mark);
        }
        self.marked = Some(marked.clone());
    }

    pub(super) fn lacks_order(&self) -> bool {
        self.day_first.is_none()
    }

    pub(super) fn lacks_mark(&self) -> bool {
        matches!(
            self.kind,
            Kind::Open { decimal: Decimal::Unknown, .. } | Kind::Numbers { decimal: Decimal::Unknown, .. }
        )
    }
}
