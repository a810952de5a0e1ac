//! Sending a node's rows to its two sides, without a branch that depends on the data.
//!
//! Invariant: each side keeps its rows' order, so the result does not depend on how the work is cut.

use rayon::prelude::*;

use super::sift::sift;
use super::{Grown, Rule, Split};
use crate::bins::{Binned, Codes};

/// The fewest rows that are worth a thread. Empirical.
const LEAST_ROWS: usize = 1 << 12;
/// How many rows of a sparse column can be marked in the time of one search within a row. Empirical.
const MARKS_PER_SEARCH: usize = 16;

/// Room for partitions.
#[derive(Debug, Default)]
pub(crate) struct Partitioner {
    spare: Vec<u32>,
    /// For sparse rows: whether a row leaves the side of 0. All false between calls.
    marks: Vec<bool>,
}

impl Partitioner {
    /// Moves the rows that go left to the front, on up to `threads` threads, and returns their number.
    pub(super) fn split(&mut self, x: &Binned, split: &Split, rows: &mut [u32], threads: usize) -> usize {
        if self.spare.len() < rows.len() {
            self.spare.resize(rows.len(), 0);
        }
        let spare = &mut self.spare[..rows.len()];
        let (column, stride, gap) = (split.column, x.n_columns(), x.bins.columns[split.column].gap());
        match (&x.codes, split.rule) {
            (Codes::Narrow(codes), Rule::UpTo { bin, .. }) => {
                // Adding this wraps the gap's code, alone, around to 0.
                let shift = if split.gap_left { (gap as u8).wrapping_neg() } else { 0 };
                let ((codes, stride), last) = (x.favourites.column(codes, column, rows.len()), bin as u8 + shift);
                shared(rows, spare, threads, move |row| codes[row as usize * stride].wrapping_add(shift) <= last)
            }
            (Codes::Narrow(codes), Rule::Among(set)) => {
                shared(rows, spare, threads, |row| set.contains(codes[row as usize * stride + column].into()))
            }
            (Codes::Wide(codes), _) => {
                shared(rows, spare, threads, |row| split.goes_left(codes[row as usize * stride + column].into(), gap))
            }
            (Codes::Sparse(sparse), _) => {
                let slots = x.bins.slots(column);
                if sparse.rows_of(slots.clone()).len() > MARKS_PER_SEARCH * rows.len() {
                    return shared(rows, spare, threads, |row| split.goes_left(x.code(row, column), gap));
                }
                self.marks.resize(self.marks.len().max(x.n_rows), false);
                let zero_left = split.goes_left(sparse.zeros[column].into(), gap);
                let others = slots.enumerate().filter(|&(code, _)| split.goes_left(code, gap) != zero_left);
                let leaving = others.flat_map(|(_, slot)| sparse.rows_of(slot..slot + 1));
                leaving.clone().for_each(|&row| self.marks[row as usize] = true);
                let left = shared(rows, spare, threads, |row| self.marks[row as usize] != zero_left);
                leaving.for_each(|&row| self.marks[row as usize] = false);
                left
            }
        }
    }

    /// Sends any `rows` of `x` down a tree, and calls `visit` with each leaf that some reach, and those rows.
    pub(crate) fn route(&mut self, tree: &Grown, x: &Binned, rows: &mut [u32], mut visit: impl FnMut(usize, &[u32])) {
        let mut pending = vec![(0, rows)];
        while let Some((node, rows)) = pending.pop() {
            match &tree.nodes[node].split {
                _ if rows.is_empty() => {}
                None => visit(node, rows),
                Some((split, child)) => {
                    let count = self.split(x, split, rows, 1);
                    let (left, right) = rows.split_at_mut(count);
                    pending.extend([(*child, left), (child + 1, right)]);
                }
            }
        }
    }
}

fn shared(rows: &mut [u32], spare: &mut [u32], threads: usize, is_left: impl Fn(u32) -> bool + Sync + Copy) -> usize {
    let pieces = threads.min(rows.len() / LEAST_ROWS);
    if pieces < 2 {
        let left = sift(rows, spare, is_left);
        let right = rows.len() - left;
        rows[left..].copy_from_slice(&spare[..right]);
        return left;
    }
    let size = rows.len().div_ceil(pieces);
    let parts = rows.par_chunks_mut(size).zip(spare.par_chunks_mut(size));
    let lefts: Vec<usize> = parts.map(|(rows, spare)| sift(rows, spare, is_left)).collect();
    let mut end = lefts[0];
    for (piece, &left) in lefts.iter().enumerate().skip(1) {
        rows.copy_within(piece * size..piece * size + left, end);
        end += left;
    }
    let count = end;
    for (spare, left) in spare.chunks(size).zip(lefts) {
        let right = &spare[..spare.len() - left];
        rows[end..end + right.len()].copy_from_slice(right);
        end += right.len();
    }
    count
}

/// Moves the `rows` that are not `kept` to the end of `others`.
pub(crate) fn set_aside(rows: &mut Vec<u32>, others: &mut Vec<u32>, kept: impl Fn(u32) -> bool) {
    let before = others.len();
    others.resize(before + rows.len(), 0);
    let count = sift(rows, &mut others[before..], kept);
    others.truncate(before + rows.len() - count);
    rows.truncate(count);
}
