//! The exact `k` nearest rows by Euclidean distance.
//!
//! Cheap lower bounds rule out most rows, and the rest are measured by their differences in double precision:
//!
//! | Rows | Lower bounds |
//! |---|---|
//! | Up to 8 columns | The boxes of a k-d tree on the columns |
//! | More columns | The boxes of a k-d tree on 16 leading directions, then codes of one byte a value |
//! | Wide and sparse | Inner products, from a list of rows for each column |
//!
//! Invariant: every bound allows for its own rounding. So the answer is that of measuring all rows, whatever the layout,
//! the batch, the threads and the CPU.

mod best;
mod bytes;
mod codes;
mod metric;
mod narrow;
mod postings;
mod search;
mod store;
#[cfg(test)]
mod tests;
mod tree;
mod view;

use std::cell::RefCell;

use mlt_core::parallel::Blocks;
use mlt_core::{Error, Features, Result, Row, check};

use bytes::Bytes;
use codes::Codes;
use metric::Metric;
use narrow::{NARROW, Narrow};
use postings::Postings;
use search::{Leaves, Scratch, Task, Walk};
use tree::{LEAF, Tree};

/// Rows are coded in full up to this many columns, or this many for each stored entry. Empirical.
const FILLED: (usize, usize) = (128, 32);
/// The most queries that walk the tree together, and the most bytes of their codes: half of a second-level cache.
const TOGETHER: (usize, usize) = (1024, 1 << 19);
/// Where there are enough queries for this many blocks, blocks are kept large. Empirical.
const BLOCKS: usize = 16;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// A row that is near a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    /// Its place among the rows that the index was shown, from 0.
    pub row: u32,
    /// Its distance. One that is over `1e150` times the typical distance between rows may be given as infinity.
    pub distance: f64,
}

impl Neighbour {
    /// No row. It fills the places that are left when too few rows are admitted.
    pub const NONE: Self = Self { row: u32::MAX, distance: f64::INFINITY };
}

#[derive(Debug)]
enum Filter {
    Tree(Box<(Tree, Leaves)>),
    Postings(Postings),
}

/// Rows, arranged for finding the nearest ones exactly. Of two at the same distance, the earlier is nearer.
///
/// ```
/// use mlt_core::{Features, Row};
/// use mlt_unsup::{Index, Neighbour};
///
/// let index = Index::new(&Features::dense(&[1e9, 1e9 + 1.0, 1e9 + 10.0, 1e9 + 11.0], 4, 1)?, None)?;
/// let mut nearest = [Neighbour::NONE; 2];
/// index.nearest(Row::Dense(&[1e9 + 11.0]), &mut nearest)?;
/// assert_eq!(nearest, [Neighbour { row: 3, distance: 0.0 }, Neighbour { row: 2, distance: 1.0 }]);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Index {
    rows: Features<'static>,
    scales: Vec<f64>,
    metric: Metric,
    filter: Filter,
}

impl Index {
    /// Copies and arranges the rows of `x`. A difference in a column is multiplied by its scale, if there are `scales`.
    ///
    /// # Errors
    /// If there is no row, a value is not finite, or the scales are not one number of at least 0 for each column.
    pub fn new(x: &Features<'_>, scales: Option<&[f64]>) -> Result<Self> {
        check::enough("a search for neighbours", "row", 1, x.n_rows())?;
        // Only the original knows where a selected row came from.
        Self::owning(store::copy(x)?, scales).or_else(|error| x.check_finite().and(Err(error)))
    }

    /// Is [`new`](Self::new) without the copy.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn owning(rows: Features<'static>, scales: Option<&[f64]>) -> Result<Self> {
        Self::with_bytes(rows, scales, Bytes::fastest())
    }

    fn with_bytes(rows: Features<'static>, scales: Option<&[f64]>, bytes: Bytes) -> Result<Self> {
        check::enough("a search for neighbours", "row", 1, rows.n_rows())?;
        let scales = scales.map_or_else(|| vec![1.0; rows.n_columns()], <[f64]>::to_vec);
        check::length("scales", rows.n_columns(), scales.len())?;
        scales.iter().try_for_each(|&scale| check::non_negative("scale", scale).map(drop))?;
        store::check_finite(&rows)?;
        let metric = Metric::new(&rows, &scales);
        let filter = if rows.n_columns() <= NARROW {
            let (tree, narrow) = Narrow::new(&rows, &metric);
            Filter::Tree(Box::new((tree, Leaves::Narrow(narrow))))
        } else if rows.n_columns() <= FILLED.0.max(FILLED.1 * rows.entries_per_row()) {
            let (tree, codes) = Codes::new(&rows, &metric, bytes);
            Filter::Tree(Box::new((tree, Leaves::Codes(codes))))
        } else {
            Filter::Postings(Postings::new(&rows, &metric))
        };
        Ok(Self { rows, scales, metric, filter })
    }

    /// Returns the rows. Coded ones have become sparse.
    pub fn rows(&self) -> &Features<'static> {
        &self.rows
    }

    /// Returns the scale of each column.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// Returns about how long a query takes, in multiply-adds. Empirical.
    pub fn work(&self) -> usize {
        let (rows, columns) = (self.rows.n_rows(), self.rows.n_columns());
        match self.filter {
            Filter::Postings(_) => rows * (8 + self.rows.entries_per_row()),
            Filter::Tree(_) if columns <= NARROW => 2048 + rows.min(LEAF << columns) * columns,
            Filter::Tree(_) => 2048 + 64 * columns + rows * (4 + columns / 16),
        }
    }

    /// Fills `out` with the rows nearest to `query`, the nearest first. Once a thread has made such a call, the next
    /// allocates nothing.
    ///
    /// # Errors
    /// If `out` is empty or longer than the rows, or the query has another width or a value that is not finite.
    pub fn nearest(&self, query: Row<'_>, out: &mut [Neighbour]) -> Result<()> {
        self.check_count(out.len())?;
        let (columns, mut end) = (self.rows.n_columns(), 0);
        match query {
            Row::Dense(_) | Row::DenseF32(_) => check::length("columns", columns, query.n_entries())?,
            _ => query.for_each(|column, _| end = end.max(column + 1)),
        }
        check::within("columns", end, columns)?;
        if let Some((column, value)) = query.first_not_finite() {
            return Err(Error::NotFinite { row: 1, column: column + 1, value });
        }
        let task = Task { stored: &self.rows, metric: &self.metric, row: &|_| query, admits: &|_, _| true };
        SCRATCH.with_borrow_mut(|scratch| self.search(&task, &[(0, 0)], out, scratch));
        Ok(())
    }

    /// Returns the `k` nearest rows for each of the `queries` in turn, as [`nearest`](Self::nearest) does, but faster.
    ///
    /// # Errors
    /// If `k` is 0 or above the number of rows, or the queries have another width or a value that is not finite.
    pub fn nearest_to_each(&self, queries: &Features<'_>, k: usize) -> Result<Vec<Neighbour>> {
        self.nearest_among(queries, k, &|_, _| true)
    }

    /// Is [`nearest_to_each`](Self::nearest_to_each) among the rows for which `admits(query, row)` holds.
    ///
    /// # Errors
    /// As [`nearest_to_each`](Self::nearest_to_each).
    pub fn nearest_among(
        &self,
        queries: &Features<'_>,
        k: usize,
        admits: &(dyn Fn(usize, u32) -> bool + Sync),
    ) -> Result<Vec<Neighbour>> {
        self.check_count(k)?;
        check::length("columns", self.rows.n_columns(), queries.n_columns())?;
        store::check_finite(queries)?;
        let (order, count) = (self.order(queries), queries.n_rows());
        let task = Task { stored: &self.rows, metric: &self.metric, row: &|query| queries.row(query), admits };
        let together = (TOGETHER.1 / queries.n_columns().max(1)).clamp(LEAF, TOGETHER.0);
        let mut found = vec![Neighbour::NONE; count * k];
        let blocks = Blocks::new(count, self.work()).at_least(together.min(count.div_ceil(BLOCKS)));
        blocks.for_each_mut(&mut found, k, |block, found| {
            let (mut scratch, size) =
                (Scratch::default(), block.len().div_ceil(block.len().div_ceil(together).max(1)).max(1));
            for (order, found) in order[block].chunks(size).zip(found.chunks_mut(size * k)) {
                self.search(&task, order, found, &mut scratch);
            }
        });
        let mut out = vec![Neighbour::NONE; count * k];
        for (&(_, query), found) in order.iter().zip(found.chunks_exact(k)) {
            out[query as usize * k..][..k].copy_from_slice(found);
        }
        Ok(out)
    }

    fn check_count(&self, k: usize) -> Result<()> {
        check::that(k > 0, "neighbors", 0.0, "at least 1")?;
        check::enough("a search for so many neighbours", "rows", k, self.rows.n_rows())
    }

    /// Returns each query's own leaf and its number, sorted.
    fn order(&self, queries: &Features<'_>) -> Vec<(u32, u32)> {
        let mut order: Vec<(u32, u32)> = (0..queries.n_rows() as u32).map(|query| (0, query)).collect();
        if let Filter::Tree(filter) = &self.filter {
            let (tree, leaves) = &**filter;
            Blocks::new(order.len(), 256 + 4 * queries.n_columns()).for_each_mut(&mut order, 1, |_, order| {
                let mut view = Vec::new();
                for (home, query) in order {
                    *home = tree.home(&leaves.place(queries.row(*query as usize), &mut view).0) as u32;
                }
            });
            order.sort_unstable();
        }
        order
    }

    /// Fills an equal part of `found` for each query of a part of the [`order`](Self::order).
    fn search(&self, task: &Task<'_>, order: &[(u32, u32)], found: &mut [Neighbour], scratch: &mut Scratch) {
        let (k, numbers) = (found.len() / order.len(), order.iter().map(|&(_, query)| query as usize));
        found.fill(Neighbour::NONE);
        match &self.filter {
            Filter::Tree(filter) => {
                Walk { tree: &filter.0, leaves: &filter.1, task, scratch, heaps: found, k }.run(numbers)
            }
            Filter::Postings(postings) => {
                for (query, heap) in numbers.zip(found.chunks_exact_mut(k)) {
                    postings.search(task, query, heap, &mut scratch.dots);
                }
            }
        }
        for heap in found.chunks_exact_mut(k) {
            heap.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.row.cmp(&b.row)));
            heap.iter_mut().for_each(|neighbour| neighbour.distance = self.metric.distance(neighbour.distance));
        }
    }
}
