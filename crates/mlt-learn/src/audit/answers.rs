//! A truth or a prediction as one `f64`, equal in its bits exactly when the answers agree, in whichever file they stand.
//!
//! A number is itself, and `true` and `false` are 1 and 0. Any other text is a NaN that carries 50 bits of its hash,
//! after folding its case as classes are folded. Among classes, so is a code such as `1.10` or `01`. A missing answer is
//! the plain NaN. Other spellings of true and false are [respelled](Seen::respell) once the truth is known to hold nothing else.

use std::collections::BTreeMap;

use mlt_core::Seed;
use mlt_core::date::time_of_day;
use mlt_core::number::is_whole_percent;
use mlt_core::spelling::{are_truths, truth};
use mlt_core::table::{Cell, Table};

use crate::certify::CLASSES_TO_LIST;
use crate::prepare::levels::{exact_number, key};
use crate::prepare::number_name;

pub const MISSING: f64 = f64::NAN;
const TEXT: u64 = 0x7FFC_0000_0000_0000;

#[inline]
pub fn is_missing(answer: f64) -> bool {
    answer.to_bits() == MISSING.to_bits()
}

#[inline]
pub fn is_text(answer: f64) -> bool {
    answer.is_nan() && !is_missing(answer)
}

/// Tells whether `text` is the plain spelling of its `value`, as `1.1`, `+1` and `1.0` are.
fn is_plain(text: &str, value: f64) -> bool {
    key(text).eq(number_name(value).chars()) || key(text).eq("-0".chars())
}

fn of_text(text: &str, are_classes: bool) -> f64 {
    let number = exact_number(text).filter(|&value| !are_classes || is_plain(text, value));
    let truth_value = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
    number.or(truth_value.map(|value| value as f64)).unwrap_or_else(|| {
        let hash = match time_of_day(text) {
            Some(time) => Seed::from(time.to_bits()).derive("time"),
            None => key(text).fold(Seed::default(), |hash, letter| hash.nth(letter.into())),
        };
        f64::from_bits(TEXT | hash.bits() >> 14)
    })
}

/// Tells whether every cell of a column that is present, of which there are some, is a word for true or false.
pub fn is_flag(table: &Table<'_>, column: usize) -> bool {
    let is_number = |row| matches!(table.cell(row, column), Cell::Number(value) if !value.is_nan());
    table.column(column).is_some_and(|own| !own.texts.is_empty() && are_truths(own.texts.iter()))
        && !(0..table.n_rows()).any(is_number)
}

/// One column of one batch, read as answers.
#[derive(Debug)]
pub struct Answers<'a> {
    pub table: &'a Table<'a>,
    pub column: usize,
    texts: Vec<f64>,
    is_flag: bool,
}

impl<'a> Answers<'a> {
    pub fn new(table: &'a Table<'a>, column: usize, are_classes: bool) -> Self {
        let answer = |text| of_text(text, are_classes);
        let texts = table.column(column).map_or_else(Vec::new, |own| own.texts.iter().map(answer).collect());
        Self { table, column, texts, is_flag: is_flag(table, column) }
    }

    /// Returns 1 for `yes` and 0 for `no`, in a column of such words alone.
    pub fn as_flag(&self, row: usize) -> Option<f64> {
        let Cell::Text(index) = self.table.cell(row, self.column) else { return None };
        truth(self.table.text(self.column, index)).filter(|_| self.is_flag).map(f64::from)
    }

    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match self.table.cell(row, self.column) {
            Cell::Number(value) if !value.is_nan() => value + 0.0,
            Cell::Text(index) => self.texts[index as usize],
            _ => MISSING,
        }
    }

    pub fn spelling(&self, row: usize) -> String {
        match self.table.cell(row, self.column) {
            Cell::Text(index) => self.table.text(self.column, index).to_owned(),
            cell => number_name(cell.pack()),
        }
    }
}

/// What kinds of answer a column has had.
#[derive(Debug, Default)]
pub struct Seen {
    /// The first spelling of each distinct answer, until there are too many to be listed as classes.
    pub spellings: BTreeMap<u64, String>,
    pub texts: usize,
    pub numbers: usize,
    /// The numbers that are not whole, and those of them that are no whole percentages either.
    fractions: [usize; 2],
}

impl Seen {
    #[inline]
    pub fn note(&mut self, answer: f64, spelling: impl FnOnce() -> String) {
        if is_missing(answer) {
            return;
        }
        if self.is_listed() {
            self.spellings.entry(answer.to_bits()).or_insert_with(spelling);
        }
        *if answer.is_nan() { &mut self.texts } else { &mut self.numbers } += 1;
        if answer.is_finite() && answer.fract() != 0.0 {
            self.fractions = [self.fractions[0] + 1, self.fractions[1] + usize::from(!is_whole_percent(answer))];
        }
    }

    /// Counts the numbers that are not whole, as such or `in_percent`.
    pub fn fractions(&self, in_percent: bool) -> usize {
        self.fractions[usize::from(in_percent)]
    }

    /// Returns the answers for false and true, if there are no others, in whatever spellings.
    pub fn truths(&self) -> Option<[f64; 2]> {
        let find = |wanted| self.spellings.iter().find(|own| truth(own.1) == Some(wanted)).map(|own| *own.0);
        let answers = [false, true].map(|value| find(value).map_or(value.into(), f64::from_bits));
        (!self.spellings.is_empty() && are_truths(self.spellings.values().map(String::as_str))).then_some(answers)
    }

    /// Replaces each spelling of false and true among the column's `answers` by the given one.
    pub fn respell(&mut self, answers: &mut [f64], truths: [f64; 2]) {
        let spelt = || self.spellings.iter().filter_map(|(&old, text)| Some((old, text.as_str(), truth(text)?)));
        let changes = spelt().map(|(old, _, value)| (old, truths[usize::from(value)].to_bits()));
        let changes: Vec<(u64, u64)> = changes.filter(|(old, new)| old != new).collect();
        if are_truths(spelt().map(|own| own.1)) {
            for (old, new) in changes {
                answers.iter_mut().filter(|own| own.to_bits() == old).for_each(|own| *own = f64::from_bits(new));
                let spelling = self.spellings.remove(&old).unwrap_or_default();
                self.spellings.entry(new).or_insert(spelling);
            }
        }
    }

    /// Tells whether [`spellings`](Self::spellings) is complete.
    pub fn is_listed(&self) -> bool {
        self.spellings.len() <= CLASSES_TO_LIST
    }
}
