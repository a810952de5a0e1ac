//! Telling LIBSVM text from a table, whose times of day look like pairs.

use crate::delimited::dialect::is_line_end;
use crate::values::missing::Missing;
use mlt_core::number::Mark;

/// The lines, and the words of each, that are judged.
const LINES: usize = 100;
const WORDS: usize = 8;

/// Tells whether a text that starts with `head` is LIBSVM: its first line and at least half of the others have that
/// shape, and they could not all be rows of a table of times. Faults in the rest are left for the parser to name.
pub fn is_libsvm(head: &[u8]) -> bool {
    let lines =
        head.split(is_line_end).map(|line| line.split(|&byte| byte == b'#').next().unwrap_or(line).trim_ascii());
    let shapes: Vec<Option<Shape>> = lines.filter(|line| !line.is_empty()).take(LINES).map(Shape::of).collect();
    let Some(Some(first)) = shapes.first() else { return false };
    let shaped = || shapes.iter().flatten();
    2 * shaped().count() >= shapes.len()
        && shaped().any(|shape| shape.is_telling || shape.pairs > 1 && shape.pairs != first.pairs)
}

/// The start of a line that is a label and pairs.
struct Shape {
    pairs: usize,
    /// Whether it has several words, and a pair that is not like `12:30`.
    is_telling: bool,
}

impl Shape {
    fn of(line: &[u8]) -> Option<Self> {
        let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(WORDS);
        let words: Vec<&str> = words.map(|word| str::from_utf8(word).ok()).collect::<Option<_>>()?;
        let is_number = |text: &str| Mark::Point.plain(text).is_some();
        let is_label = words[0].split(',').all(is_number) || Missing::new(&[]).is_text(words[0]);
        let mut shape = Self { pairs: 0, is_telling: false };
        for word in &words[usize::from(is_label)..] {
            let (key, value) = word.split_once(':').filter(|(key, _)| *key == "qid" || is_number(key))?;
            let is_time = key != "qid" && matches!(value.as_bytes(), [b'0'..=b'5', b'0'..=b'9']);
            shape.is_telling |= words.len() > 1 && is_number(value) && !is_time;
            shape.pairs += usize::from(is_number(value));
        }
        Some(shape)
    }
}
