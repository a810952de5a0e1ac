//! Searching a node of dense rows by putting them in order, which is where deep trees spend their time.
//!
//! The node's terms and codes are copied side by side once. Each column is then sorted without a branch that depends
//! on the data, and swept with running sums, so that the time follows the rows however fine the bins are. Categories,
//! missing values and columns of few bins are summed by bin and left to the [`Scan`].
//!
//! Invariant: the split is the one that a full histogram gives. Between searches, all sums are 0.

use std::mem::take;

use mlt_core::simd;

use super::Criterion;
use super::scan::Scan;
use super::sweep::{self, POSITION_BITS, position};
use crate::bins::{Binned, Column};

/// Columns whose codes are fetched in one pass over the rows.
const TOGETHER: usize = 32;
/// The rows for each bin above which summing by bin is quicker than sorting, and the sums that add one more. Empirical.
const ROWS_PER_BIN: (usize, usize) = (2, 24);
/// From this many sums of classes, a sweep follows their squares. Empirical.
const MANY_SUMS: usize = 8;

/// Room for searches.
#[derive(Debug, Default)]
pub(super) struct Sorted {
    /// The node's codes, one column after another.
    codes: Vec<u16>,
    /// For a criterion of few sums: what each of the node's rows adds to them.
    terms: Vec<i64>,
    keys: Vec<u32>,
    spare: Vec<u32>,
    left: Vec<i64>,
    /// One column's sums by bin, and its occupied bins.
    sums: Vec<i64>,
    bins: Vec<usize>,
}

impl Sorted {
    /// Tries the given columns, where `codes` are those of `x`.
    pub(super) fn search<C: Criterion, T: Copy + Into<u16>>(
        &mut self,
        (x, codes): (&Binned, &[T]),
        rows: &[u32],
        columns: &[u32],
        scan: &mut Scan<'_, C>,
    ) {
        simd::vectorized(
            #[inline(always)]
            || match scan.criterion.width() {
                2 => self.search_with::<C, T, 2>((x, codes), rows, columns, scan),
                3 => self.search_with::<C, T, 3>((x, codes), rows, columns, scan),
                4 => self.search_with::<C, T, 4>((x, codes), rows, columns, scan),
                _ => self.search_with::<C, T, 0>((x, codes), rows, columns, scan),
            },
        );
    }

    /// `WIDTH` is the number of sums, which then stay in registers, or 0 for any number.
    #[inline(always)]
    fn search_with<C: Criterion, T: Copy + Into<u16>, const WIDTH: usize>(
        &mut self,
        (x, codes): (&Binned, &[T]),
        rows: &[u32],
        columns: &[u32],
        scan: &mut Scan<'_, C>,
    ) {
        let (criterion, count, stride) = (scan.criterion, rows.len(), x.n_columns());
        let (mut terms, mut own, mut left) = (take(&mut self.terms), take(&mut self.codes), take(&mut self.left));
        terms.clear();
        terms.resize(count * WIDTH, 0);
        terms.chunks_exact_mut(WIDTH.max(1)).zip(rows).for_each(|(sums, &row)| C::add(criterion.term(row), sums));
        let add = |at: usize, sums: &mut [i64]| match WIDTH {
            0 => C::add(criterion.term(rows[at]), sums),
            _ => sums[..WIDTH].iter_mut().zip(&terms[at * WIDTH..][..WIDTH]).for_each(|(sum, term)| *sum += term),
        };
        own.resize(own.len().max(count * columns.len().min(TOGETHER)), 0);
        left.resize(criterion.width(), 0);
        let tally =
            (WIDTH == 0 && C::tally(scan.total).len() >= MANY_SUMS).then(|| (rows, sweep::squares::<C>(scan.total)));
        for columns in columns.chunks(TOGETHER) {
            for (at, &row) in rows.iter().enumerate() {
                let row = &codes[row as usize * stride..][..stride];
                columns.iter().enumerate().for_each(|(k, &column)| own[k * count + at] = row[column as usize].into());
            }
            for (&at, codes) in columns.iter().zip(own.chunks_exact(count)) {
                let left = if WIDTH == 0 { &mut left[..] } else { &mut [0; WIDTH][..] };
                self.column((at as usize, &x.bins.columns[at as usize]), (codes, tally), add, left, scan);
            }
        }
        (self.terms, self.codes, self.left) = (terms, own, left);
    }

    /// Tries one column. `add` adds the row at a position to some sums, and `left` is room for such sums. With many
    /// classes, `tally` holds the node's rows and its [`squares`](sweep::squares).
    #[inline(always)]
    fn column<C: Criterion>(
        &mut self,
        (at, column): (usize, &Column),
        (codes, tally): (&[u16], Option<(&[u32], i128)>),
        add: impl Fn(usize, &mut [i64]) + Copy,
        left: &mut [i64],
        scan: &mut Scan<'_, C>,
    ) {
        let (first, last) = codes.iter().fold((u16::MAX, 0), |(low, high), &code| (low.min(code), high.max(code)));
        let (first, last) = (usize::from(first), usize::from(last));
        let is_plain = !column.is_category() && last < column.gap();
        if first == last {
            return;
        }
        left.fill(0);
        if let Some(cut) = scan.random_cut(at, (first, last), false).filter(|_| is_plain) {
            // Listing the rows first spares a branch on each.
            self.keys.resize(codes.len(), 0);
            let mut count = 0;
            for (position, &code) in codes.iter().enumerate() {
                self.keys[count] = position as u32;
                count += usize::from(usize::from(code) <= cut);
            }
            self.keys[..count].iter().for_each(|&position| add(position as usize, left));
            return scan.offer(at, (cut, cut + 1), left);
        }
        let rows_per_bin = ROWS_PER_BIN.0 + left.len() / ROWS_PER_BIN.1;
        let is_sorted = codes.len() <= (rows_per_bin * (last - first)).clamp(16, 1 << POSITION_BITS);
        if is_sorted {
            self.keys.clear();
            let key =
                |(position, &code): (usize, &u16)| u32::from(code - first as u16) << POSITION_BITS | position as u32;
            self.keys.extend(codes.iter().enumerate().map(key));
            sort(&mut self.keys, &mut self.spare, last - first);
        }
        let bin = |key: u32| first + (key >> POSITION_BITS) as usize;
        if is_sorted && is_plain {
            let (gain, count) = match tally {
                Some(tally) => sweep::by_squares(&self.keys, tally, left, scan),
                None => sweep::by_sums(&self.keys, add, left, scan),
            };
            if count > 0 && scan.may_win(at, gain) {
                left.fill(0);
                self.keys[..count].iter().for_each(|&key| add(position(key), left));
                scan.offer(at, (bin(self.keys[count - 1]), bin(self.keys[count])), left);
            }
            return;
        }

        let (width, gap) = (left.len(), column.gap());
        self.sums.resize(self.sums.len().max((gap + 1) * width), 0);
        let sums = &mut self.sums[..(gap + 1) * width];
        codes.iter().enumerate().for_each(|(position, &code)| add(position, &mut sums[usize::from(code) * width..]));
        self.bins.clear();
        if is_sorted {
            self.bins.extend(self.keys.iter().map(|&key| bin(key)));
            self.bins.dedup();
        } else {
            self.bins.extend((first..=last).filter(|bin| sums[bin * width] != 0));
        }
        scan.column(at, column, sums, self.bins[..self.bins.len() - usize::from(last == gap)].iter().copied());
        self.bins.iter().for_each(|bin| sums[bin * width..][..width].fill(0));
    }
}

/// Sorts distinct keys, whose codes are at most `largest` and whose positions increase.
#[inline(always)]
fn sort(keys: &mut Vec<u32>, spare: &mut Vec<u32>, largest: usize) {
    match keys.len() {
        ..=2 => {
            if let [a, b] = &mut keys[..] {
                (*a, *b) = (*a.min(b), *a.max(b));
            }
        }
        3..=16 => sort_by_rank::<16>(keys),
        17..=32 => sort_by_rank::<32>(keys),
        33..=64 => sort_by_rank::<64>(keys),
        _ => {
            let bits = largest.max(1).ilog2() + 1;
            let digit = if bits > 8 { bits.div_ceil(2) } else { bits };
            for shift in (0..bits).step_by(digit as usize) {
                sort_by_digit(keys, spare, POSITION_BITS + shift, digit);
                std::mem::swap(keys, spare);
            }
        }
    }
}

/// Sorts at most `N` distinct keys by counting, for all at once, those that are smaller.
#[inline(always)]
fn sort_by_rank<const N: usize>(keys: &mut [u32]) {
    let (mut own, mut ranks) = ([0; N], [0_u32; N]);
    own[..keys.len()].copy_from_slice(keys);
    for &other in keys.iter() {
        for lane in 0..N {
            ranks[lane] += u32::from(other < own[lane]);
        }
    }
    (0..keys.len().min(N)).for_each(|lane| keys[ranks[lane] as usize] = own[lane]);
}

/// Writes the keys in the stable order of a digit of at most 8 `bits`.
#[inline(always)]
fn sort_by_digit(keys: &[u32], sorted: &mut Vec<u32>, shift: u32, bits: u32) {
    let digit = |key: u32| usize::from((key >> shift & ((1 << bits) - 1)) as u8);
    let (mut places, mut next) = ([0_u32; 256], 0);
    keys.iter().for_each(|&key| places[digit(key)] += 1);
    places[..1 << bits].iter_mut().for_each(|place| (*place, next) = (next, next + *place));
    sorted.resize(keys.len(), 0);
    for &key in keys {
        sorted[places[digit(key)] as usize] = key;
        places[digit(key)] += 1;
    }
}

#[cfg(test)]
mod tests {
    use mlt_core::Seed;

    use super::*;

    #[test]
    fn every_route_sorts() {
        let mut rng = Seed::default().rng();
        for count in (2..70).chain([300, 1 << POSITION_BITS]) {
            for largest in [1, 255, 256, 3000, 65_535] {
                let mut keys: Vec<u32> = (0..count).map(|at| (rng.below(largest + 1) as u32) << 16 | at).collect();
                let mut expected = keys.clone();
                expected.sort_unstable();
                sort(&mut keys, &mut Vec::new(), largest);
                assert!(keys == expected, "{count} keys up to {largest}");
            }
        }
    }
}
