//! Columns of strings that all have one length, such as DNA, which are compared position by position.

use std::collections::BTreeSet;

use mlt_core::table::{Cell, Table};

use super::encoder::Category;
use super::levels::{Levels, MISSING, number};
use super::parts::Part;
use super::rows::Rows;
use crate::Value;

/// Digits of this length, or with a leading 0, are a sequence and not a number. A judgement.
const LONG_DIGITS: usize = 8;
/// The lengths at which a model takes strings for sequences. Shorter ones are as likely codes. A judgement.
const LENGTHS: std::ops::RangeInclusive<usize> = 6..=10_000;
/// Proteins have 20 letters and a few signs for doubt, while random codes use the whole alphabet.
const MOST_LETTERS: usize = 24;
/// Booking codes and the like avoid some letters too, but are shorter than this. Below it, only bases are taken.
const LONG: usize = 15;
const MOST_BASES: usize = 8;

/// Returns the texts that the given rows of a column hold.
pub fn texts<'a>(table: &'a Table<'_>, rows: &'a Rows, column: usize) -> impl Iterator<Item = &'a str> + Clone {
    let text = move |row| if let Cell::Text(index) = table.cell(row, column) { Some(index) } else { None };
    rows.iter().filter_map(text).map(move |index| table.text(column, index))
}

/// Returns the length that all the `texts` have, or 0 if they are no sequences.
pub fn length<'a>(mut texts: impl Iterator<Item = &'a str> + Clone) -> usize {
    let length = texts.clone().next().map_or(0, |text| text.chars().count());
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_code =
        |text: &str| number(text).is_none() || (is_digits(text) && (length >= LONG_DIGITS || text.starts_with('0')));
    let is_sequence = length > 1 && texts.clone().all(|text| text.chars().count() == length) && texts.any(is_code);
    if is_sequence { length } else { 0 }
}

/// Tells whether the `texts` have digits among other things, as ids do.
pub fn mix_digits<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let has = |wanted: bool| texts.clone().flat_map(str::chars).any(|letter| letter.is_ascii_digit() == wanted);
    has(true) && has(false)
}

/// Returns one level for each letter of the `texts`, in order, and then one for missing cells if there are `gaps`.
pub fn alphabet<'a>(texts: impl Iterator<Item = &'a str>, gaps: bool) -> Levels {
    let (mut ascii, mut letters) = ([false; 128], BTreeSet::new());
    for letter in texts.flat_map(str::chars) {
        if !ascii.get_mut(letter as usize).is_some_and(|seen| std::mem::replace(seen, true)) {
            letters.insert(letter);
        }
    }
    Levels::new(letters.into_iter().map(String::from).chain(gaps.then(|| MISSING.into())).collect())
}

/// Tells whether `texts` of many kinds are worth a feature for each position: of one length, over a small alphabet.
pub fn are_sequences<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    let length = if mix_digits(texts.clone()) { 0 } else { length(texts.clone()) };
    // Digits, unless they are a few symbols, make a number or an id.
    let is_small = |letters: &[String]| {
        let most = if length < LONG { MOST_BASES } else { MOST_LETTERS };
        letters.len() <= if number(&letters.concat()).is_some() { 4 } else { most }
            && !letters.iter().any(|letter| letter == " ")
    };
    LENGTHS.contains(&length) && is_small(alphabet(texts, false).names())
}

/// Returns one category for each position of the sequences in the given rows.
pub fn features(table: &Table<'_>, rows: &Rows, position: usize, gaps: bool) -> impl Iterator<Item = Category> + use<> {
    let texts = texts(table, rows, position);
    let (length, levels) = (length(texts.clone()), alphabet(texts, gaps));
    (0..length as u16).map(move |at| Category { position, part: Some(Part::Letter(at)), levels: levels.clone() })
}

/// Returns a sequence, which must have `length` letters; an empty one if it is missing.
pub fn read(value: Value<'_>, length: usize) -> Result<&str, &'static str> {
    match value {
        Value::Text(text) if text.trim().chars().count() == length => Ok(text.trim()),
        Value::Missing => Ok(""),
        Value::Number(number) if number.is_nan() => Ok(""),
        _ => Err("is not a string as long as those of the training rows; correct it, blank it, or --drop the column"),
    }
}

/// Finds a letter in an [`alphabet`], or else the same letter in the other case.
#[inline]
pub fn level(alphabet: &Levels, letter: char) -> Option<u32> {
    let find = |letter: char| alphabet.names().iter().position(|name| name.starts_with(letter));
    let found = [letter, letter.to_ascii_uppercase(), letter.to_ascii_lowercase()].into_iter().find_map(find);
    found.map(|level| level as u32)
}
