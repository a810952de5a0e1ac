//! Whether the rows so far leave a column's dates or numbers open to two readings, so that a table must go on.
//!
//! Invariant: each distinct text is looked at once, however long the table grows.

use mlt_core::date::{Written, shown_order};
use mlt_core::spelling::is_placeholder;
use mlt_core::table::Texts;

use super::habit::Habit;
use super::settle::FIRST_WORDS;
use crate::values::date::is_date;
use mlt_core::number::{Mark, undressed, unit_of};

/// What the texts of one column of one table have shown.
#[derive(Default, Clone)]
pub struct Doubts {
    seen: usize,
    order: Question,
    mark: Question,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Question {
    #[default]
    Unasked,
    Open,
    Closed,
}

impl Doubts {
    /// Looks at the `texts` that have been added since the last call, and tells whether later rows are needed to read
    /// them.
    pub fn remain(&mut self, texts: &Texts, habit: &Habit) -> bool {
        let words = |from: usize| (from..texts.len()).map(|at| texts.get(at as u32)).filter(|own| !is_placeholder(own));
        if habit.lacks_order() && self.order != Question::Closed && words(0).take(FIRST_WORDS).any(is_date) {
            if shown_order(words(self.seen)).is_some() {
                self.order = Question::Closed;
            } else if words(self.seen).any(Written::is_ambiguous) {
                self.order = Question::Open;
            }
        }
        if !habit.lacks_mark() {
            self.mark = Question::Closed;
        }
        let mut new = words(self.seen);
        while self.mark != Question::Closed
            && let Some(text) = new.next()
        {
            let amount = undressed(text, unit_of(text));
            self.mark = match (Mark::Point.grouped(&amount), Mark::Comma.grouped(&amount)) {
                (Some(point), Some(comma)) if point == comma => self.mark,
                (Some(_), Some(_)) => Question::Open,
                _ => Question::Closed,
            };
        }
        self.seen = texts.len();
        self.order == Question::Open || self.mark == Question::Open
    }
}
