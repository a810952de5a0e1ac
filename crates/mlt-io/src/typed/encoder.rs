//! Turning the values of one column into packed cells.

use foldhash::HashSet;
use mlt_core::limits::CLASSES;
use mlt_core::table::{Cell, Column, Texts};

use crate::delimited::dialect::tidy;
use crate::text::habit::Marked;
use crate::values::interner::Interner;
use crate::values::missing::Missing;
use crate::values::usage::Usage;
use mlt_core::number::Mark;

pub struct Encoder<'a> {
    usage: Usage,
    /// Whether the caller will use the column. If not, a value that cannot be read is missing and not an error.
    pub is_used: bool,
    /// The decimal mark of numbers that are stored as texts.
    mark: Mark,
    missing: &'a Missing,
    /// Whether every finite number is its own cell, and nothing is noted of it.
    pub is_plain: bool,
    is_percent: bool,
    texts: Interner,
    /// Within [`together`](Self::together), the texts that have yet to be looked up.
    waiting: Option<Texts>,
    /// Room to spell a date in.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code, reason = "a sheet's dates come spelled"))]
    date: String,
    /// If spellings are wanted, the bits of the numbers that have one.
    met: Option<HashSet<u64>>,
    spellings: Vec<(f64, String)>,
    /// The first text since the last table that was read as a number with a decimal mark.
    marked: Option<(f64, String)>,
}

impl<'a> Encoder<'a> {
    pub fn new(usage: Usage, is_used: bool, spelled: bool, mark: Mark, missing: &'a Missing) -> Self {
        let is_plain = !usage.needs_digits() && !spelled && missing.numbers().is_empty();
        let (texts, met) = (Interner::default(), spelled.then(HashSet::default));
        let (waiting, date, spellings) = (None, String::new(), Vec::new());
        Self {
            usage,
            is_used,
            mark,
            missing,
            is_plain,
            is_percent: false,
            texts,
            waiting,
            date,
            met,
            spellings,
            marked: None,
        }
    }

    /// Tells whether every cell is to be missing, so that no value need be read.
    pub fn is_ignored(&self) -> bool {
        self.usage == Usage::Ignored
    }

    /// Returns the cell of a number, which `spell` writes as a CSV file would.
    #[inline]
    pub fn number(&mut self, value: f64, spell: impl Fn() -> String) -> f64 {
        if self.is_plain && value.is_finite() { value } else { self.unusual_number(value, &spell) }
    }

    fn unusual_number(&mut self, value: f64, spell: &dyn Fn() -> String) -> f64 {
        if self.usage.needs_digits() || !value.is_finite() {
            self.cell(&spell(), Some(value))
        } else if self.missing.is_number(value) {
            Cell::Missing.pack()
        } else {
            self.note(value, spell);
            value
        }
    }

    /// Returns the cell of a text, which may spell a number or a missing value.
    pub fn text(&mut self, text: &str) -> f64 {
        let text = tidy(text);
        let cell = self.cell(&text, self.mark.plain(&text));
        if self.is_used && self.marked.is_none() && !cell.is_nan() && text.contains(char::from(self.mark.byte())) {
            self.marked = Some((cell, text.into()));
        }
        cell
    }

    /// Returns the cell of a date, which `spell` writes in ISO 8601. That needs no tidying, and is no number.
    #[cfg(feature = "parquet")]
    pub fn date(&mut self, spell: impl FnOnce(&mut String)) -> f64 {
        let mut text = std::mem::take(&mut self.date);
        text.clear();
        spell(&mut text);
        let cell = self.cell(&text, None);
        self.date = text;
        cell
    }

    /// Lets `fill` make all the `cells`, and then looks their texts up at once, which is faster than one by one.
    #[cfg(feature = "parquet")]
    pub fn together<E>(
        &mut self,
        cells: &mut [f64],
        fill: impl FnOnce(&mut Self, &mut [f64]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.waiting = Some(Texts::default());
        let result = fill(self, cells);
        if let Some(texts) = self.waiting.take().filter(|texts| result.is_ok() && !texts.is_empty()) {
            let indices = self.texts.indices(&texts);
            crate::text::gather::replace_texts(cells, 1, 0, |at| Cell::Text(indices[at]));
        }
        result
    }

    /// Returns the first text since the last call that was read as a number with a decimal mark. `line` finds a number.
    pub fn take_marked(&mut self, column: usize, line: impl FnOnce(f64) -> Option<usize>) -> Option<Marked> {
        let (value, text) = self.marked.take()?;
        Some(Marked { column, line: line(value)?, text, mark: self.mark })
    }

    /// Returns the cell of a `share` that is shown as a percentage.
    #[cfg(feature = "xlsx")]
    pub fn percent(&mut self, share: f64, spell: impl Fn() -> String) -> f64 {
        self.is_percent = true;
        self.number(share, spell)
    }

    fn cell(&mut self, text: &str, number: Option<f64>) -> f64 {
        let cell = self.usage.cell(text, number, self.missing, |text| match &mut self.waiting {
            Some(waiting) => waiting.push(text),
            None => self.texts.index(text),
        });
        if let Cell::Number(value) = cell {
            self.note(value, &|| text.into());
        }
        cell.pack()
    }

    fn note(&mut self, value: f64, spell: &dyn Fn() -> String) {
        // One spelling too many shows that the numbers are not classes. Adding 0 makes one number of 0 and −0.
        if let Some(met) = &mut self.met
            && met.len() <= CLASSES
            && !value.is_nan()
            && met.insert((value + 0.0).to_bits())
        {
            self.spellings.push((value, spell()));
        }
    }

    /// Returns what the cells since the last call refer to.
    pub fn take(&mut self, name: Option<String>) -> Column {
        self.met.iter_mut().for_each(HashSet::clear);
        let spellings = Some(std::mem::take(&mut self.spellings)).filter(|spellings| spellings.len() <= CLASSES);
        let mut texts = self.texts.take();
        texts.set_percent(self.is_percent);
        Column { name, texts, spellings: spellings.unwrap_or_default() }
    }
}
