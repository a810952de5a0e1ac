//! A row as integers, so that every layout, and a missing value, costs a split one comparison.
//!
//! A number's key keeps its order exactly. Each cell has two slots: a missing value is the least key in the first and
//! the largest in the second, and a split reads the one that sends it the right way. A level of a narrow category is
//! one bit; of a wide one, its code. Slot 0 is what leaves read, and stays 0.

use std::ops::Range;

use mlt_core::{Real, Row};

use super::Cells;

const SIGN: u64 = 1 << 63;
/// The key of an unknown level of a wide category, which no set lists.
const UNLISTED: u64 = u64::MAX;

/// Returns the number of keys of a row.
pub(super) fn slots(cells: Cells) -> usize {
    cells.numbers.saturating_add(cells.categories).saturating_add(1).saturating_mul(2)
}

/// Returns the first slot of a cell.
#[inline(always)]
pub(super) fn slot(cell: usize) -> usize {
    2 * cell + 2
}

#[inline(always)]
pub(super) fn cell(slot: usize) -> usize {
    slot / 2 - 1
}

/// Returns the key of a number that is not NaN. Both zeros have the same.
#[inline(always)]
pub(super) fn of_number(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | SIGN)
}

pub(super) fn number_of(key: u64) -> f64 {
    f64::from_bits(if key >= SIGN { key ^ SIGN } else { !key })
}

/// Returns the keys of a number for its two slots.
#[inline(always)]
pub(super) fn pair(value: f64) -> [u64; 2] {
    if value.is_nan() { [0, u64::MAX] } else { [of_number(value); 2] }
}

/// Tells whether the levels in `span` fit a mask.
#[inline(always)]
pub(super) fn is_narrow(span: &Range<u32>) -> bool {
    span.len() <= 64
}

/// Returns the key of a level, in a category whose sets lie within `span`.
#[inline(always)]
pub(super) fn of_level(level: u32, span: &Range<u32>) -> u64 {
    match (is_narrow(span), span.contains(&level)) {
        (true, known) => u64::from(known) << (level.wrapping_sub(span.start) % 64),
        (false, true) => level.into(),
        (false, false) => UNLISTED,
    }
}

/// Writes rows as keys. `LANES` rows are interleaved: the key of `slot` for `lane` is at `slot * LANES + lane`.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub cells: Cells,
    pub spans: &'a [Range<u32>],
}

impl Writer<'_> {
    /// Tells whether [`write`](Self::write) takes the row: it stores exactly the cells that the trees test.
    #[inline]
    pub fn takes(&self, row: Row<'_>) -> bool {
        match row {
            Row::Dense(_) | Row::DenseF32(_) => self.cells.categories == 0,
            Row::Coded { numbers, codes } => {
                (numbers.len(), codes.len()) == (self.cells.numbers, self.cells.categories)
            }
            Row::Sparse { .. } | Row::SparseF32 { .. } => false,
        }
    }

    /// Writes all keys of a row, and tells whether it is free of infinities.
    #[inline(always)]
    pub fn write<const LANES: usize>(&self, row: Row<'_>, lane: usize, keys: &mut [u64]) -> bool {
        let pairs = &mut keys.as_chunks_mut::<LANES>().0.as_chunks_mut::<2>().0[1..];
        match row {
            Row::Dense(values) => write_numbers(values, lane, pairs),
            Row::DenseF32(values) => write_numbers(values, lane, pairs),
            Row::Coded { numbers, codes } => {
                for ((&code, span), pair) in codes.iter().zip(self.spans).zip(&mut pairs[numbers.len()..]) {
                    pair[0][lane] = of_level(if code >= 0.0 { code as u32 } else { u32::MAX }, span);
                }
                write_numbers(numbers, lane, pairs)
            }
            Row::Sparse { .. } | Row::SparseF32 { .. } => unreachable!("sparse rows are scattered"),
        }
    }

    /// Returns the keys of a row of zeros.
    pub fn zeros(&self) -> Vec<u64> {
        let mut keys = vec![of_number(0.0); slots(self.cells)];
        keys[0] = 0;
        keys
    }

    /// Writes the keys of the row's stored entries, after `map`, where the trees test only numbers.
    #[inline]
    pub fn scatter(&self, row: Row<'_>, keys: &mut [u64], map: impl Fn(f64) -> f64) {
        let pairs = &mut keys.as_chunks_mut::<2>().0[1..];
        row.for_each(|column, value| {
            if let Some(keys) = pairs.get_mut(column) {
                *keys = pair(map(value));
            }
        });
    }
}

#[inline(always)]
fn write_numbers<T: Real, const LANES: usize>(values: &[T], lane: usize, pairs: &mut [[[u64; LANES]; 2]]) -> bool {
    let mut is_finite = true;
    for (&value, keys) in values.iter().zip(pairs) {
        let value: f64 = value.into();
        is_finite &= !value.is_infinite();
        [keys[0][lane], keys[1][lane]] = pair(value);
    }
    is_finite
}
