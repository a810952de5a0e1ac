//! The spellings of a missing value.

use mlt_core::number::Mark;

const IN_ANY_CASE: [&str; 15] = [
    "n/a", "n.a.", "n.a", "<na>", "null", "(null)", "<null>", "#n/a", "#na", "#null!", "#div/0!", "#value!", "#ref!",
    "#num!", "#name?",
];

/// The usual spellings, and those that a user adds.
pub struct Missing {
    texts: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(spellings: &[String]) -> Self {
        let texts: Vec<String> = spellings.iter().map(|text| text.trim().into()).collect();
        let numbers = texts.iter().filter_map(|text| Mark::Point.plain(text).or(Mark::Comma.plain(text))).collect();
        Self { texts, numbers }
    }

    /// Tells whether `text` means a missing value in any column.
    #[inline]
    pub fn is_text(&self, text: &str) -> bool {
        // `Na` and `Nat` are names, so these keep their case.
        let in_any_case = || IN_ANY_CASE.iter().any(|own| own.eq_ignore_ascii_case(text));
        matches!(text, "" | "?" | "NA" | "NaT" | "\\N") || text.len() <= 8 && in_any_case() || self.is_added(text)
    }

    /// Tells whether `text` is one of the user's spellings.
    #[inline]
    pub fn is_added(&self, text: &str) -> bool {
        self.texts.iter().any(|known| known == text)
    }

    /// Returns the numbers that stand for a missing value.
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// Tells whether `value` stands for a missing one.
    #[inline]
    pub fn is_number(&self, value: f64) -> bool {
        self.numbers.contains(&value)
    }
}
