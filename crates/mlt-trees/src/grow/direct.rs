//! Searching a node of sparse rows without a full histogram, in time that follows its entries rather than the bins.
//!
//! This serves small nodes, and nodes that look at few columns. Invariant: between searches, all sums are 0.

use super::Criterion;
use super::histogram::add_zeros;
use super::scan::Scan;
use crate::bins::{Binned, Sparse};

/// A histogram of which only the wanted columns are filled.
#[derive(Debug, Default)]
pub(super) struct Direct {
    sums: Vec<i64>,
    /// Whether each slot belongs to a wanted column. All false between searches.
    is_wanted: Vec<bool>,
    bins: Vec<usize>,
}

impl Direct {
    /// Tries the given columns, where `sparse` holds the codes of `x`.
    pub(super) fn search<C: Criterion>(
        &mut self,
        (x, sparse): (&Binned, &Sparse),
        rows: &[u32],
        columns: &[u32],
        scan: &mut Scan<'_, C>,
    ) {
        let width = scan.criterion.width();
        self.sums.resize(x.bins.n_slots() * width, 0);
        self.is_wanted.resize(x.bins.n_slots(), false);
        let columns = columns.iter().map(|&column| column as usize);
        columns.clone().for_each(|column| self.is_wanted[x.bins.slots(column)].fill(true));
        for &row in rows {
            let term = scan.criterion.term(row);
            let wanted = sparse.slots_of(row).iter().filter(|&&slot| self.is_wanted[slot as usize]);
            wanted.for_each(|&slot| C::add(term, &mut self.sums[slot as usize * width..]));
        }
        for column in columns {
            let slots = x.bins.slots(column);
            let (sums, gap) = (&mut self.sums[slots.start * width..slots.end * width], slots.len() - 1);
            self.is_wanted[slots].fill(false);
            add_zeros(sparse, column, sums, scan.total);
            self.bins.clear();
            self.bins.extend((0..gap).filter(|bin| sums[bin * width] != 0));
            scan.column(column, &x.bins.columns[column], sums, self.bins.iter().copied());
            self.bins.iter().chain([&gap]).for_each(|bin| sums[bin * width..][..width].fill(0));
        }
    }
}
