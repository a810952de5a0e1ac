//! The one grower of trees.
//!
//! It splits the leaf of the greatest gain first (Shi, 2007; Ke et al., 2017). Only the smaller child's histogram is
//! summed from rows; the larger one's is what remains of the parent's. An impure node is split even for no gain unless
//! the [`Criterion`] forbids it, so that without limits XOR is fitted.
//!
//! **Ties.** Among splits of equal gain the earliest column wins (in a forest, a random one), then missing values on the right, then the lowest
//! threshold. Among leaves of equal gain the oldest is split first.
//!
//! Invariant: all sums are integers, so a tree does not depend on the number of threads.

mod criterion;
mod direct;
mod drawn;
mod histogram;
mod newton;
mod partition;
mod plain;
mod scan;
mod screen;
mod search;
mod sift;
mod sorted;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mlt_core::Seed;

pub(crate) use criterion::{Criterion, Gini, Squared, Units, power_of_two, row_weight};
pub(crate) use newton::Newton;
pub(crate) use partition::{Partitioner, set_aside};
pub(crate) use tree::{CodeSet, Grown, GrownNode, Rule, Split};

use crate::bins::{Binned, CACHED, Codes};
use histogram::{Pool, combine};
use search::{Question, Searcher};

/// The fewest stored cells for which one tree is worth several threads. Empirical.
const PARALLEL_CELLS: usize = 1 << 17;

/// How a tree is grown. The default has no limit and no randomness.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Growth {
    /// The most leaves.
    pub(crate) leaves: usize,
    /// The most splits above a leaf.
    pub(crate) depth: usize,
    /// The least weight of a leaf, in the units of the criterion's weights: see [`row_weight`].
    pub(crate) min_leaf: f64,
    /// The columns that each node draws.
    pub(crate) columns: usize,
    /// Whether a column offers one random cut instead of its best (Geurts, Ernst and Wehenkel, 2006).
    pub(crate) random_cuts: bool,
    /// Whether the seed, and not their order, decides between columns of equal gain.
    pub(crate) random_ties: bool,
    /// Whether large nodes may use several threads, which is of no use where trees grow side by side.
    pub(crate) parallel: bool,
}

impl Default for Growth {
    fn default() -> Self {
        let all = usize::MAX;
        Self {
            leaves: all,
            depth: all,
            min_leaf: 0.0,
            columns: all,
            random_cuts: false,
            random_ties: false,
            parallel: true,
        }
    }
}

/// A leaf that can be split.
#[derive(Debug)]
struct Waiting {
    node: usize,
    depth: usize,
    split: Split,
    histogram: Option<Vec<i64>>,
}

/// Grows trees, and keeps its memory from one to the next.
#[derive(Debug, Default)]
pub(crate) struct Grower {
    pub(crate) partitioner: Partitioner,
    pool: Pool,
    searcher: Searcher,
}

impl Grower {
    /// Grows a tree on some `rows` of `x`: at least one, each with weight and listed once, best in increasing order.
    pub(crate) fn grow<C: Criterion>(
        &mut self,
        x: &Binned,
        criterion: &C,
        rows: Vec<u32>,
        growth: &Growth,
        seed: Seed,
    ) -> Grown {
        let is_shared = growth.parallel && rows.len() * x.entries_per_row >= PARALLEL_CELLS;
        let width = criterion.width();
        let mut sums = vec![0; width];
        rows.iter().for_each(|&row| C::add(criterion.term(row), &mut sums));
        let tree = Grown { nodes: vec![GrownNode { rows: 0..rows.len(), split: None }], rows, sums, width };
        let threads = if is_shared { rayon::current_num_threads() } else { 1 };
        let (waiting, left_sums, queue) = Default::default();
        let job = Job { grower: self, x, criterion, growth, seed, threads, tree, waiting, left_sums, queue };
        // From inside the pool, handing out work wakes no sleeping caller.
        if threads > 1 { rayon::scope(|_| job.run()) } else { job.run() }
    }
}

/// The growth of one tree.
struct Job<'a, C> {
    grower: &'a mut Grower,
    x: &'a Binned,
    criterion: &'a C,
    growth: &'a Growth,
    seed: Seed,
    threads: usize,
    tree: Grown,
    /// The leaves that can be split, and the sums of their left sides. Without a limit on leaves they form a stack.
    waiting: Vec<Option<Waiting>>,
    left_sums: Vec<i64>,
    /// With a limit: the bits of each one's gain, and its place.
    queue: BinaryHeap<(u64, Reverse<usize>)>,
}

impl<C: Criterion> Job<'_, C> {
    fn run(mut self) -> Grown {
        if let Some(least) = self.least(0, 0) {
            let histogram = self.wants_histogram(0).then(|| self.build(0));
            self.consider(0, 0, least, histogram);
        }
        while self.has_room() {
            let next = match self.growth.leaves {
                usize::MAX => self.waiting.len().checked_sub(1),
                _ => self.queue.pop().map(|(_, Reverse(place))| place),
            };
            let Some(place) = next else { break };
            self.split(place);
        }
        let kept = self.waiting.into_iter().flatten().filter_map(|leaf| leaf.histogram);
        kept.for_each(|histogram| self.grower.pool.release(histogram));
        self.tree
    }

    fn has_room(&self) -> bool {
        self.tree.nodes.len().div_ceil(2) < self.growth.leaves
    }

    /// Returns the least size of a side, if the node may be split at all.
    fn least(&self, node: usize, depth: usize) -> Option<i64> {
        let (rows, total) = (self.tree.rows_of(node), self.tree.sums(node));
        if rows.len() < 2 || depth >= self.growth.depth || !self.has_room() || self.criterion.is_pure(rows, total) {
            return None;
        }
        Some(self.criterion.least(self.growth.min_leaf, rows, total)).filter(|&least| least <= C::size(total) / 2)
    }

    /// Tells whether a full histogram is the cheaper way to search a node.
    fn wants_histogram(&self, node: usize) -> bool {
        let (x, rows) = (self.x, self.tree.nodes[node].rows.len());
        if self.criterion.packed().is_some() {
            // The factors are empirical. A histogram that outgrows the cache costs several times as much for each slot.
            let (cells, slots) = (rows * x.entries_per_row, x.bins.n_slots());
            return match x.codes {
                Codes::Narrow(_) if 8 * slots > CACHED && 2 * self.growth.columns <= x.n_columns() => {
                    cells >= 4 * slots
                }
                Codes::Narrow(_) => 3 * cells >= slots,
                _ => !x.bins.is_wide_and_sparse() || 8 * cells >= slots,
            };
        }
        let cells = rows * if matches!(x.codes, Codes::Sparse(_)) { x.entries_per_row } else { x.n_columns() };
        self.growth.columns > x.n_columns() / 2 && cells >= 2 * x.bins.n_slots() * self.criterion.width()
    }

    fn build(&mut self, node: usize) -> Vec<i64> {
        self.grower.pool.build(self.x, self.criterion, self.tree.rows_of(node), self.threads)
    }

    /// Searches a leaf, and lets it wait if it has a split.
    fn consider(&mut self, node: usize, depth: usize, least: i64, mut histogram: Option<Vec<i64>>) {
        let Grower { pool, searcher, .. } = &mut *self.grower;
        let (rows, total) = (self.tree.rows_of(node), self.tree.sums(node));
        let question = Question { rows, total, least, seed: self.seed.nth(node as u64) };
        let split = searcher.search((self.x, self.criterion, self.growth), &question, histogram.as_deref_mut());
        if let Some(unwanted) = histogram.take_if(|histogram| split.is_none() || !pool.has_room(histogram)) {
            pool.release(unwanted);
        }
        let Some(split) = split else { return };
        if self.growth.leaves != usize::MAX {
            self.queue.push((split.gain.to_bits(), Reverse(self.waiting.len())));
        }
        self.waiting.push(Some(Waiting { node, depth, split, histogram }));
        self.left_sums.extend_from_slice(&searcher.room.best_left);
    }

    fn split(&mut self, place: usize) {
        let Waiting { node, depth, split, histogram } = self.waiting[place].take().expect("a leaf is split once");
        let (tree, width) = (&mut self.tree, self.criterion.width());
        let (rows, left) = (tree.nodes[node].rows.clone(), tree.nodes.len());
        let count = self.grower.partitioner.split(self.x, &split, &mut tree.rows[rows.clone()], self.threads);
        tree.nodes[node].split = Some((split, left));
        let sides = [rows.start..rows.start + count, rows.start + count..rows.end];
        tree.nodes.extend(sides.map(|rows| GrownNode { rows, split: None }));
        let left_sums = &self.left_sums[place * width..][..width];
        tree.sums.extend_from_slice(left_sums);
        tree.sums.extend_from_within(node * width..(node + 1) * width);
        tree.sums[(left + 1) * width..].iter_mut().zip(left_sums).for_each(|(sum, left)| *sum -= left);
        if self.growth.leaves == usize::MAX {
            self.waiting.truncate(place);
            self.left_sums.truncate(place * width);
        }

        let children = [left, left + 1];
        let leasts = children.map(|child| self.least(child, depth + 1));
        let wanted = [0, 1].map(|side| leasts[side].is_some() && self.wants_histogram(children[side]));
        let (small, mut histograms) = (usize::from(2 * count > rows.len()), [None, None]);
        match histogram {
            Some(mut parent) if wanted[1 - small] => {
                let own = self.build(children[small]);
                combine(&mut parent, &own, i64::wrapping_sub);
                histograms[1 - small] = Some(parent);
                if wanted[small] { histograms[small] = Some(own) } else { self.grower.pool.release(own) }
            }
            unused => unused.into_iter().for_each(|parent| self.grower.pool.release(parent)),
        }
        for (side, histogram) in histograms.into_iter().enumerate() {
            if let Some(least) = leasts[side] {
                let histogram = histogram.or_else(|| wanted[side].then(|| self.build(children[side])));
                self.consider(children[side], depth + 1, least, histogram);
            }
        }
    }
}
