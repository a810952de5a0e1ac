//! Choosing the columns that a node looks at, and searching them.

use mlt_core::{Seed, simd};

use super::direct::Direct;
use super::histogram::add_zeros;
use super::scan::{Room, Scan};
use super::sorted::Sorted;
use super::{Criterion, Growth, Split};
use crate::bins::{BYTE_BINS, Binned, Codes};

/// A node that may be split.
pub(super) struct Question<'a> {
    pub(super) rows: &'a [u32],
    pub(super) total: &'a [i64],
    /// The least size of a side.
    pub(super) least: i64,
    pub(super) seed: Seed,
}

/// Room for searches.
#[derive(Debug, Default)]
pub(super) struct Searcher {
    pub(super) room: Room,
    direct: Direct,
    sorted: Sorted,
    /// The columns to draw from.
    columns: Vec<u32>,
    /// For sparse rows: whether a column is listed. All false between searches.
    listed: Vec<bool>,
}

impl Searcher {
    /// Returns the best split of a node, from its histogram if it has one. Columns are drawn without replacement, one
    /// batch after another until some split is allowed.
    pub(super) fn search<C: Criterion>(
        &mut self,
        (x, criterion, growth): (&Binned, &C, &Growth),
        node: &Question<'_>,
        mut histogram: Option<&mut [i64]>,
    ) -> Option<Split> {
        self.list_columns(x, node.rows, histogram.is_none());
        let random = growth.random_cuts.then(|| node.seed.nth(u64::MAX));
        let ties = growth.random_ties.then(|| node.seed.nth(u64::MAX - 1));
        let mut scan = Scan::new(criterion, node.total, node.least, (random, ties), &mut self.room);
        let (count, batch) = (self.columns.len(), growth.columns.max(1));
        for first in (0..count).step_by(batch) {
            let end = count.min(first.saturating_add(batch));
            for at in (first..end).take_while(|_| end < count) {
                let draw = (node.seed.nth(at as u64).bits() >> 32) * (count - at) as u64;
                self.columns.swap(at, at + (draw >> 32) as usize);
            }
            let columns = &self.columns[first..end];
            match (&mut histogram, &x.codes) {
                (Some(histogram), _) => search_histogram(x, histogram, columns, &mut scan),
                (None, Codes::Narrow(codes)) => self.sorted.search((x, codes), node.rows, columns, &mut scan),
                (None, Codes::Wide(codes)) => self.sorted.search((x, codes), node.rows, columns, &mut scan),
                (None, Codes::Sparse(sparse)) => self.direct.search((x, sparse), node.rows, columns, &mut scan),
            }
            if scan.has_split() {
                break;
            }
        }
        scan.finish(&x.bins)
    }

    /// Lists every column, or of very many sparse ones those that the rows store.
    fn list_columns(&mut self, x: &Binned, rows: &[u32], is_direct: bool) {
        self.columns.clear();
        match &x.codes {
            Codes::Sparse(sparse) if is_direct && x.bins.is_wide_and_sparse() => {
                self.listed.resize(x.n_columns(), false);
                let stored =
                    rows.iter().flat_map(|&row| sparse.slots_of(row)).map(|&slot| sparse.owners[slot as usize]);
                self.columns.extend(stored.filter(|&at| !std::mem::replace(&mut self.listed[at as usize], true)));
                self.columns.iter().for_each(|&column| self.listed[column as usize] = false);
            }
            _ => self.columns.extend(0..x.n_columns() as u32),
        }
    }
}

fn search_histogram<C: Criterion>(x: &Binned, histogram: &mut [i64], columns: &[u32], scan: &mut Scan<'_, C>) {
    let (width, packed) = (scan.criterion.width(), scan.criterion.packed());
    simd::vectorized(
        #[inline(always)]
        || {
            for &at in columns {
                let (at, slots) = (at as usize, x.bins.slots(at as usize));
                let (column, sums) = (&x.bins.columns[at], &mut histogram[slots.start * width..slots.end * width]);
                if let Codes::Sparse(sparse) = &x.codes {
                    add_zeros(sparse, at, sums, scan.total);
                    if !scan.may_leave(&sums[usize::from(sparse.zeros[at]) * width..]) {
                        continue;
                    }
                }
                match packed {
                    Some((_, l2)) if !column.is_category() && column.gap() <= BYTE_BINS => {
                        scan.packed_column(at, sums, l2);
                    }
                    _ => scan.column(at, column, sums, (0..column.gap()).filter(|bin| sums[bin * width] != 0)),
                }
            }
        },
    );
}
