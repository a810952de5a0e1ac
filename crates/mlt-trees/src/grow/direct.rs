//! Searching a node of sparse rows without a full histogram, in time that follows its entries rather than the bins.
//!
//! This serves small nodes, and nodes that look at few columns. A column's cells within the node are sifted from all of
//! its cells, or found by sorting those of the node's rows, whichever is less work.
//!
//! Invariant: between columns, all sums are 0.

use mlt_core::simd;

use super::Criterion;
use super::scan::Scan;
use crate::bins::{Binned, Sparse};

/// What it costs to pass over a cell of a row, and to sort one that is wanted, in cells sifted from a column. Empirical.
const ROW_WORK: (usize, usize) = (2, 12);

/// Room for searches.
#[derive(Debug, Default)]
pub(super) struct Direct {
    /// Whether each row is in the node, and whether each column is wanted. All false between searches.
    is_member: Vec<bool>,
    is_wanted: Vec<bool>,
    /// Cells in order, each a slot above a row.
    cells: Vec<u64>,
    column: Sums,
}

/// The sums of one column: over all its stored cells, and by bin.
#[derive(Debug, Default)]
struct Sums {
    stored: Vec<i64>,
    by_bin: Vec<i64>,
    bins: Vec<usize>,
}

impl Direct {
    /// Notes that the node has these `rows`, or that it has them no longer.
    pub(super) fn mark(&mut self, x: &Binned, rows: &[u32], is_member: bool) {
        self.is_member.resize(x.n_rows, false);
        rows.iter().for_each(|&row| self.is_member[row as usize] = is_member);
    }

    /// Tells whether any of `rows` is marked.
    pub(super) fn has_any(&self, rows: &[u32]) -> bool {
        rows.iter().any(|&row| self.is_member[row as usize])
    }

    /// Tries the given columns for the marked `rows`, where `sparse` holds the codes of `x`.
    pub(super) fn search<C: Criterion>(
        &mut self,
        (x, sparse): (&Binned, &Sparse),
        rows: &[u32],
        columns: &[u32],
        scan: &mut Scan<'_, C>,
    ) {
        let Self { is_member, is_wanted, cells, column: sums } = self;
        let slots = || columns.iter().map(|&column| (column as usize, x.bins.slots(column as usize)));
        let wanted: usize = slots().map(|(_, slots)| sparse.rows_of(slots).len()).sum();
        let sorted = (wanted as u64 * rows.len() as u64 / x.n_rows as u64) as usize;
        let by_columns = wanted < ROW_WORK.0 * rows.len() * x.entries_per_row + ROW_WORK.1 * sorted;
        simd::vectorized(
            #[inline(always)]
            || {
                if by_columns {
                    for (column, slots) in slots() {
                        let (all, mut count) = (sparse.cells_of(slots), 0);
                        cells.resize(cells.len().max(all.len()), 0);
                        for (slot, row) in all {
                            cells[count] = u64::from(slot) << 32 | u64::from(row);
                            count += usize::from(is_member[row as usize]);
                        }
                        sums.search((x, sparse), column, &cells[..count], scan);
                    }
                    return;
                }
                let owner = |slot: u32| sparse.owners[slot as usize] as usize;
                is_wanted.resize(x.n_columns(), false);
                columns.iter().for_each(|&column| is_wanted[column as usize] = true);
                cells.clear();
                for &row in rows {
                    let own = sparse.slots_of(row).iter().filter(|&&slot| is_wanted[owner(slot)]);
                    cells.extend(own.map(|&slot| u64::from(slot) << 32 | u64::from(row)));
                }
                columns.iter().for_each(|&column| is_wanted[column as usize] = false);
                cells.sort_unstable();
                let column_of = |cell: u64| owner((cell >> 32) as u32);
                for own in cells.chunk_by(|&a, &b| column_of(a) == column_of(b)) {
                    sums.search((x, sparse), column_of(own[0]), own, scan);
                }
            },
        );
    }
}

impl Sums {
    /// Tries a column, given its `cells` within the node.
    #[inline(always)]
    fn search<C: Criterion>(
        &mut self,
        (x, sparse): (&Binned, &Sparse),
        at: usize,
        cells: &[u64],
        scan: &mut Scan<'_, C>,
    ) {
        if cells.is_empty() {
            return;
        }
        let (criterion, width, slots) = (scan.criterion, scan.criterion.width(), x.bins.slots(at));
        self.stored.clear();
        self.stored.resize(width, 0);
        cells.iter().for_each(|&cell| C::add(criterion.term(cell as u32), &mut self.stored));
        // One side of any split has stored cells alone.
        if C::size(&self.stored) < scan.sizes().0 || !scan.may_win(at, C::most_gain(&self.stored)) {
            return;
        }
        self.by_bin.resize(self.by_bin.len().max(slots.len() * width), 0);
        let (sums, bins) = (&mut self.by_bin[..slots.len() * width], &mut self.bins);
        bins.clear();
        for &cell in cells {
            let bin = (cell >> 32) as usize - slots.start;
            C::add(criterion.term(cell as u32), &mut sums[bin * width..]);
            if bins.last() != Some(&bin) {
                bins.push(bin);
            }
        }
        if self.stored[0] != scan.total[0] {
            let zero = usize::from(sparse.zeros[at]);
            let rest = scan.total.iter().zip(&self.stored).map(|(total, stored)| total - stored);
            sums[zero * width..].iter_mut().zip(rest).for_each(|(sum, rest)| *sum = rest);
            bins.insert(bins.partition_point(|&bin| bin < zero), zero);
        }
        let known = &bins[..bins.partition_point(|&bin| bin < slots.len() - 1)];
        scan.column(at, &x.bins.columns[at], sums, known.iter().copied());
        bins.iter().for_each(|bin| sums[bin * width..][..width].fill(0));
    }
}
