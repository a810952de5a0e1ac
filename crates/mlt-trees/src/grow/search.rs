//! Choosing the columns that a node looks at, and searching them.

use mlt_core::{Seed, simd};

use super::direct::Direct;
use super::drawn::Drawn;
use super::histogram::add_zeros;
use super::scan::{Room, Scan};
use super::screen::Screen;
use super::sorted::Sorted;
use super::{Criterion, Growth, Split};
use crate::bins::{BYTE_BINS, Binned, Codes, Sparse};

/// From this many columns, a batch is put in order, so that memory is read from front to back. Empirical.
const LONG_BATCH: usize = 256;
/// What it costs to draw a sparse column besides its entries, in entries. Empirical.
const DRAW_WORK: f64 = 8.0;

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
    drawn: Drawn,
    sorted: Sorted,
    /// The columns to draw from.
    columns: Vec<u32>,
    batch: Vec<u32>,
    /// Whether a column is listed. All false between searches.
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
        let is_direct = histogram.is_none() && matches!(x.codes, Codes::Sparse(_));
        let probed = self.list_columns(x, node.rows, is_direct, growth.columns);
        let random = growth.random_cuts.then(|| node.seed.nth(u64::MAX));
        let ties = growth.random_ties.then(|| node.seed.nth(u64::MAX - 1));
        let mut scan = Scan::new(criterion, node.total, node.least, (random, ties), &mut self.room);
        let (count, size, mut next) = (self.columns.len(), growth.columns.max(1), 0);
        if is_direct {
            self.direct.mark(x, node.rows, true);
        }
        while next < count && !scan.has_split() {
            let (is_drawn, batch) = (count - next > size, &mut self.batch);
            batch.clear();
            while next < count && batch.len() < size {
                if is_drawn {
                    let draw = (node.seed.nth(next as u64).bits() >> 32) * (count - next) as u64;
                    self.columns.swap(next, next + (draw >> 32) as usize);
                }
                let column = self.columns[next];
                if probed.is_none_or(|sparse| self.direct.has_any(sparse.rows_of(x.bins.slots(column as usize)))) {
                    batch.push(column);
                }
                next += 1;
            }
            if batch.len() >= LONG_BATCH.max(x.bins.live.len() / 16) && !batch.is_sorted() {
                put_in_order(batch, &x.bins.live, &mut self.listed);
            }
            match (&mut histogram, &x.codes, criterion.packed()) {
                (Some(histogram), ..) => search_histogram(x, histogram, batch, &mut scan),
                (None, Codes::Narrow(codes), Some(terms)) => {
                    self.drawn.search((x, codes), terms, (node.rows, batch), &mut scan);
                }
                (None, Codes::Narrow(codes), None) => self.sorted.search((x, codes), node.rows, batch, &mut scan),
                (None, Codes::Wide(codes), _) => self.sorted.search((x, codes), node.rows, batch, &mut scan),
                (None, Codes::Sparse(sparse), _) => self.direct.search((x, sparse), node.rows, batch, &mut scan),
            }
        }
        if is_direct {
            self.direct.mark(x, node.rows, false);
        }
        scan.finish(&x.bins)
    }

    /// Lists the columns to draw from. Of very many sparse ones, only those that the rows store count. They are listed
    /// from the rows, unless it is cheaper to probe each column as it is drawn; then the codes are returned.
    fn list_columns<'a>(&mut self, x: &'a Binned, rows: &[u32], is_direct: bool, batch: usize) -> Option<&'a Sparse> {
        self.columns.clear();
        self.listed.resize(x.n_columns(), false);
        let (Codes::Sparse(sparse), true) = (&x.codes, is_direct && x.bins.is_wide_and_sparse()) else {
            self.columns.extend_from_slice(&x.bins.live);
            return None;
        };
        // A node with some share of the rows is taken to store the root of that share of the columns.
        let (share, entries) = (rows.len() as f64 / x.n_rows as f64, (x.n_rows * x.entries_per_row) as f64);
        let live = x.bins.live.len() as f64;
        if (batch as f64 / share.sqrt()).min(live) * (entries / live + DRAW_WORK) + live / 32.0 < 2.0 * share * entries
        {
            self.columns.extend_from_slice(&x.bins.live);
            return Some(sparse);
        }
        let stored = rows.iter().flat_map(|&row| sparse.slots_of(row)).map(|&slot| sparse.owners[slot as usize]);
        self.columns.extend(stored.filter(|&at| !std::mem::replace(&mut self.listed[at as usize], true)));
        self.columns.iter().for_each(|&column| self.listed[column as usize] = false);
        None
    }
}

/// Sorts a `batch` that is a good share of `all` columns, with marks that start and end as false.
fn put_in_order(batch: &mut Vec<u32>, all: &[u32], marks: &mut [bool]) {
    batch.iter().for_each(|&column| marks[column as usize] = true);
    batch.push(0);
    let mut count = 0;
    for &column in all {
        batch[count] = column;
        count += usize::from(std::mem::take(&mut marks[column as usize]));
    }
    batch.pop();
}

fn search_histogram<C: Criterion>(x: &Binned, histogram: &mut [i64], columns: &[u32], scan: &mut Scan<'_, C>) {
    let (width, packed) = (scan.criterion.width(), scan.criterion.packed());
    simd::vectorized(
        #[inline(always)]
        || {
            let mut screen = packed.map(|(_, l2)| Screen::new(scan.total[0], scan.sizes().0, l2));
            for &at in columns {
                let (at, slots) = (at as usize, x.bins.slots(at as usize));
                let (column, sums) = (&x.bins.columns[at], &mut histogram[slots.start * width..slots.end * width]);
                if let Codes::Sparse(sparse) = &x.codes {
                    if let Some(screen) = &mut screen {
                        if !screen.passes(sums, sparse.zeros[at].into()) {
                            continue;
                        }
                        scan.best_left().inspect(|left| screen.raise(left[0]));
                    }
                    add_zeros(sparse, at, sums, scan.total);
                    if !scan.may_leave(&sums[usize::from(sparse.zeros[at]) * width..]) {
                        continue;
                    }
                }
                match packed {
                    Some((_, l2)) if !column.is_category() && column.gap() <= BYTE_BINS => {
                        scan.packed_column(at, sums, l2, |bin| bin);
                    }
                    _ => scan.column(at, column, sums, (0..column.gap()).filter(|bin| sums[bin * width] != 0)),
                }
            }
        },
    );
}
