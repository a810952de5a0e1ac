//! Searching a node without a full histogram, in time that follows its rows rather than the bins.
//!
//! This serves small nodes, and nodes that look at few columns. Invariant: between searches, all sums and marks are 0.

use super::Criterion;
use super::histogram::{add, add_zeros};
use super::scan::Scan;
use crate::bins::{Binned, Codes};

/// A histogram that knows which of its slots are occupied.
#[derive(Debug, Default)]
pub(super) struct Direct {
    sums: Vec<i64>,
    /// One bit for each slot.
    marks: Vec<u64>,
    bins: Vec<usize>,
}

impl Direct {
    /// Tries the given columns.
    pub(super) fn search<C: Criterion>(&mut self, x: &Binned, rows: &[u32], columns: &[u32], scan: &mut Scan<'_, C>) {
        let width = scan.criterion.width();
        self.sums.resize(x.bins.n_slots() * width, 0);
        self.marks.resize(x.bins.n_slots() / 64 + 1, 0);
        let (columns, marks) = (columns.iter().map(|&column| column as usize), &mut self.marks[..]);
        // Once the rows outnumber the bins, looking at every bin is cheaper than marking.
        let is_marked = rows.len() * x.n_columns() < x.bins.n_slots() && !matches!(x.codes, Codes::Sparse(_));
        if is_marked {
            add(x, scan.criterion, rows, columns.clone(), &mut self.sums, |slot| marks[slot / 64] |= 1 << (slot % 64));
        } else {
            add(x, scan.criterion, rows, columns.clone(), &mut self.sums, |_| {});
        }
        for column in columns {
            let slots = x.bins.slots(column);
            let (sums, gap) = (&mut self.sums[slots.start * width..slots.end * width], slots.len() - 1);
            if let Codes::Sparse(sparse) = &x.codes {
                add_zeros(sparse, column, sums, scan.total);
            }
            self.bins.clear();
            if is_marked {
                take_marks(marks, slots.start, slots.end, |slot| self.bins.push(slot - slots.start));
                self.bins.pop_if(|bin| *bin == gap);
            } else {
                self.bins.extend((0..gap).filter(|bin| sums[bin * width] != 0));
            }
            scan.column(column, &x.bins.columns[column], sums, self.bins.iter().copied());
            self.bins.iter().chain([&gap]).for_each(|bin| sums[bin * width..][..width].fill(0));
        }
        if let Codes::Sparse(sparse) = &x.codes {
            let stored = rows.iter().flat_map(|&row| sparse.slots_of(row));
            stored.for_each(|&slot| self.sums[slot as usize * width..][..width].fill(0));
        }
    }
}

/// Clears the bits `start..end`, and calls `visit` with each that was set, in order.
#[inline(always)]
fn take_marks(marks: &mut [u64], start: usize, end: usize, mut visit: impl FnMut(usize)) {
    for (word, marks) in marks.iter_mut().enumerate().take(end.div_ceil(64)).skip(start / 64) {
        let (skipped, beyond) = (start.saturating_sub(word * 64), (word * 64 + 64).saturating_sub(end));
        let mut own = *marks & (u64::MAX << skipped) & (u64::MAX >> beyond);
        *marks ^= own;
        while own != 0 {
            visit(word * 64 + own.trailing_zeros() as usize);
            own &= own - 1;
        }
    }
}
