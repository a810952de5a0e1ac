//! Fingerprints of a table's rows by content, so that they compare across tables.
//!
//! Texts are compared without regard to case, and by value where they spell a number, a date, a time or a truth.
//! Taking two different rows for the same can only make a certificate more cautious.

use mlt_core::Seed;
use mlt_core::date::{DAY, Written, time_of_day};
use mlt_core::parallel::Blocks;
use mlt_core::spelling::{are_truths, truth};
use mlt_core::split::Fingerprint;
use mlt_core::table::{Cell, Table, Texts};

use super::dates::WORK_PER_DATE;
use super::levels::{exact_number, is_absent};
use super::profile::Profile;
use super::rows::Rows;

/// How many of their last bits numbers are rounded by before they are compared.
#[derive(Debug, Clone, Copy)]
pub struct Precision(u32);

impl Precision {
    pub const EXACT: Self = Self(0);
    /// About 13 digits, which survive a spreadsheet's 15.
    const PRINTED: Self = Self(9);
    pub const SINGLE: Self = Self(f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS);

    /// Returns the precision of a target and of each column: so coarse that a copy which another program has saved
    /// still matches, but not so coarse that different rows do. One column of `f32` alone would repeat by chance.
    pub fn suiting<'a>(target: &Profile, columns: impl Iterator<Item = &'a Profile> + Clone) -> (Self, Vec<Self>) {
        let spans = |own: &Profile, share: f64| !own.whole && own.most - own.least > share * own.most.max(-own.least);
        let is_wide = |own: &&Profile| spans(own, 1.0 / 16.0);
        let may_be_single = columns.clone().filter(is_wide).count() >= 2;
        let choose = |own: &Profile| match own {
            _ if may_be_single && is_wide(&own) => Self::SINGLE,
            _ if spans(own, 1.0 / 1024.0) => Self::PRINTED,
            _ => Self::EXACT,
        };
        (choose(target), columns.map(choose).collect())
    }

    #[inline]
    fn round(self, bits: u64) -> u64 {
        bits.wrapping_add(1 << self.0 >> 1) >> self.0 << self.0
    }
}

/// Some columns of a table, each in a *slot*, as bits that are equal where the cells mean the same.
#[derive(Debug)]
pub struct Contents<'a> {
    table: &'a Table<'a>,
    slots: Vec<(usize, Precision)>,
    /// For each slot of a table that is no array, the bits of its column's texts.
    texts: Vec<Vec<u64>>,
}

impl<'a> Contents<'a> {
    pub fn new(table: &'a Table<'a>, columns: &[usize]) -> Self {
        let texts = columns.iter().map_while(|&column| Some(bits_of_texts(&table.column(column)?.texts))).collect();
        Self { table, slots: columns.iter().map(|&column| (column, Precision::EXACT)).collect(), texts }
    }

    /// Gives each slot a precision.
    pub fn rounded(mut self, precisions: &[Precision]) -> Self {
        self.slots.iter_mut().zip(precisions).for_each(|(slot, &precision)| slot.1 = precision);
        self
    }

    pub fn remove(&mut self, slot: usize) {
        self.slots.remove(slot);
        if slot < self.texts.len() {
            self.texts.remove(slot);
        }
    }

    #[inline]
    pub fn bits(&self, row: usize, slot: usize) -> u64 {
        self.bits_of(slot, self.table.cell(row, self.slots[slot].0).pack())
    }

    #[inline(always)]
    fn bits_of(&self, slot: usize, packed: f64) -> u64 {
        self.slots[slot].1.round(match Cell::unpack(packed) {
            Cell::Text(index) => self.texts[slot][index as usize],
            _ => Fingerprint::bits(packed),
        })
    }

    /// Adds the cells of the given `rows` to their fingerprints, as the cells from `first_slot` on.
    pub fn add(&self, rows: &Rows, first_slot: usize, prints: &mut [u64]) {
        let (table, columns) = (self.table, || self.slots.iter().map(|slot| slot.0));
        let fingerprint = Fingerprint::new(first_slot + self.slots.len());
        let whole_array = table.as_array().is_some() && columns().eq(0..table.n_columns());
        // All slots of an array have one precision, which spares a scattered read for each of its sparse entries.
        let precision = self.slots.first().map_or(Precision::EXACT, |slot| slot.1);
        Blocks::new(rows.len(), 2 * table.cells().entries_per_row()).for_each_mut(prints, 1, |positions, prints| {
            let mut buffer = vec![0.0; if whole_array { 0 } else { table.n_columns() }];
            for (row, print) in positions.map(|position| rows.get(position)).zip(prints) {
                let mut add =
                    |slot: usize, bits| *print = print.wrapping_add(fingerprint.term(first_slot + slot, bits));
                if whole_array {
                    table.row(row).for_each(|column, value| add(column, precision.round(Fingerprint::bits(value))));
                } else {
                    let cells = table.packed_row(row, &mut buffer);
                    columns().enumerate().for_each(|(slot, column)| add(slot, self.bits_of(slot, cells[column])));
                }
            }
        });
    }
}

/// Returns the fingerprints of the given `rows` in the given `columns`, to the last bit.
pub fn fingerprints(table: &Table<'_>, rows: &Rows, columns: &[usize]) -> Vec<u64> {
    let mut prints = vec![0; rows.len()];
    Contents::new(table, columns).add(rows, 0, &mut prints);
    prints
}

/// Returns the bits of each of a column's texts. Those of a date are those of the number `20240131`, if it is that day.
fn bits_of_texts(texts: &Texts) -> Vec<u64> {
    let (day_first, is_flag) = (texts.day_first(), are_truths(texts.iter()));
    let bits = |text: &str| match (Written::parse(text), is_flag.then(|| truth(text)).flatten()) {
        (Some(written), _) => {
            let moment = written.likely(day_first);
            let (year, month, day) = moment.date();
            Fingerprint::bits((10_000 * year + i64::from(100 * month + day)) as f64 + moment.time() / DAY)
        }
        (_, Some(value)) => Fingerprint::bits(value.into()),
        _ if is_absent(text) => Fingerprint::bits(f64::NAN),
        _ => time_of_day(text).map_or_else(|| bits_of_text(text), Fingerprint::bits),
    };
    let block = |block: std::ops::Range<usize>| Vec::from_iter(block.map(|index| bits(texts.get(index as u32))));
    Blocks::new(texts.len(), WORK_PER_DATE).map(block).concat()
}

pub fn bits_of_text(text: &str) -> u64 {
    let letters = text.chars().flat_map(char::to_lowercase);
    match exact_number(text) {
        Some(value) => Fingerprint::bits(value),
        None => letters.fold(Seed::default(), |hash, letter| hash.nth(letter.into())).bits(),
    }
}
