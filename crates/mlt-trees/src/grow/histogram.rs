//! Histograms: the criterion's sums over a node's rows, for every code of every column.

use std::cell::Cell;

use mlt_core::simd;
use rayon::prelude::*;

use super::Criterion;
use crate::bins::{Binned, Codes, Sparse};

/// The bytes of histograms that waiting nodes may keep. Beyond it, children are summed without subtraction.
const POOL_BYTES: usize = 32 << 20;
/// The fewest additions that are worth a thread, beyond those that merge its histogram. Empirical.
const LEAST_WORK: usize = 1 << 14;
/// Slots after the last, so that any byte can index from any column's start.
const PADDING: usize = 256;
/// Rows whose codes and terms stay in cache while one strip of columns after another is summed. Empirical.
const BATCH: usize = 2048;
/// How many rows ahead memory is asked for. Empirical.
const AHEAD: usize = 24;

/// Histograms that are not in use.
#[derive(Debug, Default)]
pub(super) struct Pool {
    free: Vec<Vec<i64>>,
    lent: usize,
}

impl Pool {
    /// Sums `rows`, on up to `threads` threads. Sparse columns still lack their zeros: see [`add_zeros`].
    pub(super) fn build<C: Criterion>(&mut self, x: &Binned, criterion: &C, rows: &[u32], threads: usize) -> Vec<i64> {
        let length = x.bins.n_slots() * criterion.width() + PADDING;
        let pieces = (rows.len() * x.entries_per_row / (LEAST_WORK + 2 * length)).clamp(1, threads);
        let fill = |sums: &mut Vec<i64>, rows: &[u32]| {
            sums.clear();
            sums.resize(length, 0);
            match (&x.codes, criterion.packed()) {
                (Codes::Narrow(codes), Some((terms, _))) => add_packed(codes, &x.bins.starts, terms, rows, sums),
                _ => add(x, criterion, rows, 0..x.n_columns(), sums, |_| {}),
            }
        };
        self.lent += 1;
        if pieces == 1 {
            let mut sums = self.free.pop().unwrap_or_default();
            fill(&mut sums, rows);
            return sums;
        }
        let mut parts: Vec<Vec<i64>> = (0..pieces).map(|_| self.free.pop().unwrap_or_default()).collect();
        let piece = |at: usize| &rows[at * rows.len() / pieces..(at + 1) * rows.len() / pieces];
        parts.par_iter_mut().enumerate().for_each(|(at, sums)| fill(sums, piece(at)));
        let mut sums = parts.swap_remove(0);
        parts.iter().for_each(|part| combine(&mut sums, part, i64::wrapping_add));
        self.free.extend(parts);
        sums
    }

    /// Takes a histogram back.
    pub(super) fn release(&mut self, histogram: Vec<i64>) {
        self.lent -= 1;
        self.free.push(histogram);
    }

    /// Tells whether a waiting node may keep this histogram.
    pub(super) fn has_room(&self, histogram: &[i64]) -> bool {
        self.lent <= 3 || self.lent * size_of_val(histogram) <= POOL_BYTES
    }
}

/// Replaces each of `sums` by `join` of it and its counterpart.
pub(super) fn combine(sums: &mut [i64], other: &[i64], join: impl Fn(i64, i64) -> i64) {
    simd::vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(other).for_each(|(sum, &other)| *sum = join(*sum, other)),
    );
}

/// Adds the rows' terms in the given `columns` (in all, if rows are sparse), and tells `touch` each slot.
#[inline(always)]
pub(super) fn add<C: Criterion>(
    x: &Binned,
    criterion: &C,
    rows: &[u32],
    columns: impl Iterator<Item = usize> + Clone,
    sums: &mut [i64],
    mut touch: impl FnMut(usize),
) {
    let (width, stride, starts) = (criterion.width(), x.n_columns(), &x.bins.starts[..]);
    let mut put = |term: C::Term, slot: usize| {
        C::add(term, &mut sums[slot * width..]);
        touch(slot);
    };
    for &row in rows {
        let (term, first) = (criterion.term(row), row as usize * stride);
        match &x.codes {
            Codes::Narrow(codes) => columns.clone().for_each(|j| put(term, starts[j] + usize::from(codes[first + j]))),
            Codes::Wide(codes) => columns.clone().for_each(|j| put(term, starts[j] + usize::from(codes[first + j]))),
            Codes::Sparse(sparse) => sparse.slots_of(row).iter().for_each(|&slot| put(term, slot as usize)),
        }
    }
}

/// Sets the bin of 0 among a sparse column's `sums` to what the other bins leave of `total`.
#[inline(always)]
pub(super) fn add_zeros(sparse: &Sparse, column: usize, sums: &mut [i64], total: &[i64]) {
    let zero = usize::from(sparse.zeros[column]) * total.len();
    for (lane, whole) in total.iter().enumerate() {
        sums[zero + lane] = 0;
        sums[zero + lane] = whole - sums[lane..].iter().step_by(total.len()).sum::<i64>();
    }
}

/// Is [`add`] for one byte a cell and one sum a slot. Columns go in strips whose slots fit the first-level cache.
fn add_packed(codes: &[u8], starts: &[usize], terms: &[i64], rows: &[u32], sums: &mut [i64]) {
    let (stride, sums) = (starts.len() - 1, Cell::from_mut(sums).as_slice_of_cells());
    for rows in rows.chunks(BATCH) {
        let mut first = 0;
        while first < stride {
            let strip = match stride - first {
                1 => add_strip::<1>,
                2 => add_strip::<2>,
                3 => add_strip::<3>,
                4 => add_strip::<4>,
                5 => add_strip::<5>,
                6 => add_strip::<6>,
                7 => add_strip::<7>,
                _ => add_strip::<8>,
            };
            first += strip(&codes[first..], stride, &starts[first..], terms, rows, sums);
        }
    }
}

/// Adds the `N` columns that `codes` and `starts` begin with, and returns `N`.
#[inline(never)]
fn add_strip<const N: usize>(
    codes: &[u8],
    stride: usize,
    starts: &[usize],
    terms: &[i64],
    rows: &[u32],
    sums: &[Cell<i64>],
) -> usize {
    let columns: [&[Cell<i64>; PADDING]; N] =
        std::array::from_fn(|column| sums[starts[column]..].first_chunk().expect("the histogram is padded"));
    let _ = AHEAD;
    for &row in rows {
        let (term, codes) = (terms[row as usize], &codes[row as usize * stride..][..N]);
        for (column, &code) in columns.iter().zip(codes) {
            let sum = &column[usize::from(code)];
            sum.set(sum.get().wrapping_add(term));
        }
    }
    N
}
