//! Histograms: the criterion's sums over a node's rows, for every code of every column.

use std::cell::Cell;

use mlt_core::simd;
use rayon::prelude::*;

use super::Criterion;
use crate::bins::{Binned, CACHED, Codes, Sparse};

/// The bytes of histograms that waiting nodes may keep. Beyond it, children are summed without subtraction.
const POOL_BYTES: usize = 32 << 20;
/// The fewest additions that are worth a thread, beyond those that merge its histogram. Empirical.
const LEAST_WORK: usize = 1 << 14;
/// Slots after the last, so that any byte can index from any column's start.
const PADDING: usize = 256;
/// Rows whose codes and terms stay in cache while one strip of columns after another is summed. Empirical.
const BATCH: usize = 1024;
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
                _ => add(x, criterion, rows, sums),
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

/// Adds the rows' terms in all columns.
#[inline(always)]
fn add<C: Criterion>(x: &Binned, criterion: &C, rows: &[u32], sums: &mut [i64]) {
    let (width, stride, starts) = (criterion.width(), x.n_columns(), &x.bins.starts[..]);
    let mut put = |term: C::Term, slot: usize| C::add(term, &mut sums[slot * width..]);
    for &row in rows {
        let (term, first) = (criterion.term(row), row as usize * stride);
        match &x.codes {
            Codes::Narrow(codes) => (0..stride).for_each(|j| put(term, starts[j] + usize::from(codes[first + j]))),
            Codes::Wide(codes) => (0..stride).for_each(|j| put(term, starts[j] + usize::from(codes[first + j]))),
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

/// Is [`add`] for one byte a cell and one sum a slot. Columns go in strips whose slots stay in cache.
fn add_packed(codes: &[u8], starts: &[usize], terms: &[i64], rows: &[u32], sums: &mut [i64]) {
    let (stride, sums) = (starts.len() - 1, Cell::from_mut(sums).as_slice_of_cells());
    let is_scattered = size_of_val(codes) > CACHED && rows.len() < terms.len();
    let widest = stride.div_ceil(stride.div_ceil(STRIPS.len()).max(1)).max(1);
    for (at, own) in rows.chunks(BATCH).enumerate() {
        let ahead = rows.get(at * BATCH + AHEAD..).filter(|_| is_scattered).unwrap_or_default();
        for first in (0..stride).step_by(widest) {
            let strip = STRIPS[widest.min(stride - first) - 1];
            strip(&codes[first..], stride, &starts[first..], terms, (own, ahead), sums);
        }
    }
}

type Strip = fn(&[u8], usize, &[usize], &[i64], (&[u32], &[u32]), &[Cell<i64>]);

macro_rules! strips {
    ($($width:literal)*) => { [$(add_strip::<$width>),*] };
}

/// The kernel of each width, from 1.
const STRIPS: [Strip; 32] =
    strips!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

/// Adds the `N` columns that `codes` and `starts` begin with. With each row it asks for the memory of
/// one that lies ahead.
#[inline(never)]
fn add_strip<const N: usize>(
    codes: &[u8],
    stride: usize,
    starts: &[usize],
    terms: &[i64],
    (rows, ahead): (&[u32], &[u32]),
    sums: &[Cell<i64>],
) {
    let columns: [&[Cell<i64>; PADDING]; N] =
        std::array::from_fn(|column| sums[starts[column]..].first_chunk().expect("the histogram is padded"));
    let add = |row: u32| {
        let (term, first) = (terms[row as usize], row as usize * stride);
        for (column, &code) in columns.iter().zip(&codes[first..first + N]) {
            let sum = &column[usize::from(code)];
            sum.set(sum.get().wrapping_add(term));
        }
    };
    for (&row, &later) in rows.iter().zip(ahead) {
        let first = later as usize * stride;
        hint(terms, later as usize);
        hint(codes, first);
        hint(codes, first + N - 1);
        add(row);
    }
    rows.iter().skip(ahead.len()).for_each(|&row| add(row));
}

/// Asks for the cache line of one value, if it exists.
#[inline(always)]
fn hint<T: bytemuck::Pod>(values: &[T], at: usize) {
    if let Some(value) = values.get(at) {
        simd::prefetch(&bytemuck::bytes_of(value)[..1]);
    }
}
