//! The rules by which a text falls into fields: its delimiter and its quotes.
//!
//! A quote opens a field only at its start, and closes it only at its end; padding may lie outside both. Within, `""`
//! is one quote (RFC 4180). Any other quote is ordinary text.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::kernel::scan::Positions;
use crate::Delimiter;

const NO_BREAK_SPACE: char = '\u{A0}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: Delimiter,
    /// Whether quotes mean anything.
    pub quotes: bool,
}

impl Dialect {
    /// Tells whether a quote that is not closed is ordinary text. Tab-separated files are often written without regard
    /// to quotes; in any other it is a sign of damage.
    pub fn forgives_quotes(self) -> bool {
        self.delimiter == Delimiter::Byte(b'\t')
    }

    /// Tells whether the point in `1.200` may well separate thousands. Semicolons are written where it does.
    pub fn doubts_points(self) -> bool {
        self.delimiter == Delimiter::Byte(b';')
    }

    /// Tells whether only padding lies between a quote and the edge of its field, given the bytes going away from it.
    #[inline]
    fn at_edge<'a>(self, mut outwards: impl Iterator<Item = &'a u8>) -> bool {
        match self.delimiter {
            Delimiter::Spaces => outwards.next().is_none_or(u8::is_ascii_whitespace),
            Delimiter::Byte(delimiter) => outwards
                .find(|&&byte| byte == delimiter || !matches!(byte, b' ' | b'\t'))
                .is_none_or(|&byte| byte == delimiter || is_line_end(&byte)),
        }
    }

    /// Returns what a field says: without quotes or padding, and with one form of line end, space and accent.
    #[inline]
    pub fn content(self, field: &str) -> Cow<'_, str> {
        let field = trim(field);
        let quoted = if self.quotes { field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) } else { None };
        let text = match quoted {
            None => Cow::Borrowed(field),
            Some(inner) if !inner.bytes().fold(false, |any, byte| any | matches!(byte, b'"' | b'\r')) => {
                trim(inner).into()
            }
            Some(inner) if inner.split("\"\"").any(|part| part.contains('"')) => field.into(),
            Some(inner) => trim(inner).replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into(),
        };
        composed(text)
    }
}

/// Returns a text as a field would give it: without padding, and [`composed`].
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub fn tidy(text: &str) -> Cow<'_, str> {
    composed(trim(text).into())
}

/// Gives a text one form of space and accent, so that texts that look the same are the same.
#[inline]
pub fn composed(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(NO_BREAK_SPACE) && unicode_normalization::is_nfc(&text) {
        return text;
    }
    text.nfc().map(|letter| if letter == NO_BREAK_SPACE { ' ' } else { letter }).collect()
}

#[inline]
fn trim(text: &str) -> &str {
    let text = text.trim_ascii();
    let solid = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if solid(text.as_bytes().first()) && solid(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0')
}

pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Returns the position after each line end: LF, CRLF or CR.
pub fn line_ends(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| at + 1)
}

/// Returns the line, from 1, that holds the byte at `at`.
pub fn line_of(text: &[u8], at: usize) -> usize {
    line_ends(&text[..at]).count() + 1
}

/// The quoted fields of a text.
#[derive(Default)]
pub struct Quoted {
    positions: Positions,
    /// From each opening quote to its closing one.
    pub ranges: Vec<Range<u32>>,
    /// Whether some field starts with a quote that is ordinary text.
    pub stray: bool,
    /// The first such quote that has no partner on its line.
    pub unclosed: Option<usize>,
}

impl Quoted {
    /// Finds the quoted fields of `text`, which is whole lines, and returns the length of its whole records. Unless the
    /// text is `complete`, a quote that is open at its end may yet be closed.
    pub fn find(&mut self, text: &[u8], dialect: Dialect, complete: bool) -> usize {
        self.ranges.clear();
        (self.stray, self.unclosed) = (false, None);
        if !dialect.quotes {
            return text.len();
        }
        self.positions.find(text, b'"');
        let mut rest = self.positions.as_slice();
        while let [open, after @ ..] = rest {
            rest = after;
            let start = *open as usize;
            if !dialect.at_edge(text[..start].iter().rev()) {
                continue;
            }
            let mut inner = after;
            while matches!(inner, [first, second, ..] if first + 1 == *second) {
                inner = &inner[2..];
            }
            match inner {
                [close, after @ ..] if dialect.at_edge(text[*close as usize + 1..].iter()) => {
                    self.ranges.push(*open..*close);
                    rest = after;
                }
                [] if !complete => return self.cut_before(text, start),
                _ => {
                    self.stray = true;
                    if inner.first().is_none_or(|&close| text[start..close as usize].iter().any(is_line_end)) {
                        self.unclosed.get_or_insert(start);
                    }
                }
            }
        }
        text.len()
    }

    /// Forgets the record that holds the byte at `at`, and returns where it starts.
    fn cut_before(&mut self, text: &[u8], mut at: usize) -> usize {
        loop {
            at = line_ends(&text[..at]).next_back().unwrap_or(0);
            self.ranges.truncate(self.ranges.partition_point(|range| (range.start as usize) < at));
            match self.ranges.last() {
                Some(range) if range.end as usize >= at => at = range.start as usize,
                _ => break,
            }
        }
        self.unclosed = self.unclosed.filter(|&quote| quote < at);
        at
    }
}
