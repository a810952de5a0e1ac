//! One walk of the tree for many queries, so that a leaf is read once for all that need it.
//!
//! The queries below each child of a node search that child first and then the other. So each starts in its own leaf,
//! and has a small radius by the time that it meets the far ones.
//!
//! Invariant: a row is passed over only if it provably does not precede the farthest that the query has kept.

use std::ops::Range;

use mlt_core::{Features, Row};

use super::bytes::TILE;
use super::codes::{Codes, Rounded};
use super::metric::{LANES, Metric};
use super::narrow::Narrow;
use super::tree::{LEAF, Node, Point, Span, Tree};
use super::{Neighbour, best};

/// A factor on a radius, for more than the roundings of the exact distance and of the tests against it.
const SPARE: f64 = 1.0 + 1e-5;

/// Numbered queries, and the rows among which they search.
pub(super) struct Task<'a> {
    pub stored: &'a Features<'a>,
    pub metric: &'a Metric,
    pub row: &'a (dyn Fn(usize) -> Row<'a> + Sync),
    pub admits: &'a (dyn Fn(usize, u32) -> bool + Sync),
}

impl Task<'_> {
    pub fn measure(&self, query: Row<'_>, row: u32) -> Neighbour {
        Neighbour { row, distance: self.metric.square(query, self.stored.row(row as usize)) }
    }
}

/// What the leaves of a tree hold.
#[derive(Debug)]
pub(super) enum Leaves {
    Narrow(Narrow),
    Codes(Codes),
}

impl Leaves {
    /// Returns a row's place among the tree's axes, and how far off each coordinate may be. Leaves its view in `z`.
    pub fn place(&self, row: Row<'_>, z: &mut Vec<f32>) -> (Point, f64) {
        let Self::Codes(codes) = self else {
            let mut point = Point::default();
            row.for_each(|column, value| point[column] = value);
            return (point, 0.0);
        };
        z.resize(codes.view.width(), 0.0);
        codes.view.write(row, z);
        codes.view.project(z)
    }
}

#[derive(Debug)]
#[repr(C, align(64))]
struct Query {
    point: Point,
    /// No row in a box can be kept if the squared distance to the box is above this.
    limit: f64,
    /// Nor if it is at least this, and no row there is earlier than `latest`.
    tie: f64,
    latest: u32,
    /// The radius for codes.
    reach: f32,
    /// How far `point` may be from the true one.
    margin: f64,
    rounded: Rounded,
    number: usize,
    home: usize,
}

/// The working space of one thread.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    queries: Vec<Query>,
    view: Vec<f32>,
    codes: Vec<i8>,
    /// A stack of lists of the queries that reach a node.
    active: Vec<u32>,
    pub dots: Vec<f64>,
}

pub(super) struct Walk<'a, 'task> {
    pub tree: &'a Tree,
    pub leaves: &'a Leaves,
    pub task: &'a Task<'task>,
    pub scratch: &'a mut Scratch,
    /// A heap of `k` for each query.
    pub heaps: &'a mut [Neighbour],
    pub k: usize,
}

impl Walk<'_, '_> {
    /// Fills the heaps of the queries with these `numbers`, which come in the order of their own leaves.
    pub fn run(mut self, numbers: impl Iterator<Item = usize>) {
        let Scratch { queries, view, codes, active, .. } = &mut *self.scratch;
        queries.clear();
        codes.clear();
        active.clear();
        // A list for each level of the deepest tree, so that no later query has to allocate.
        active.reserve(u32::BITS as usize);
        for number in numbers {
            let ((point, margin), mut rounded) = (self.leaves.place((self.task.row)(number), view), Rounded::default());
            if let Leaves::Codes(stored) = self.leaves {
                let start = codes.len();
                codes.resize(start + view.len(), 0);
                rounded = stored.round(view, &mut codes[start..]);
            }
            let (margin, home) = (margin * (LANES as f64).sqrt(), self.tree.home(&point));
            let (limit, tie, latest, reach) = (f64::INFINITY, f64::INFINITY, u32::MAX, f32::INFINITY);
            queries.push(Query { point, limit, tie, latest, reach, margin, rounded, number, home });
        }
        let count = queries.len();
        self.outward(self.tree.root(), 0..count);
    }

    /// Searches below a node for the queries whose own leaf is there.
    fn outward(&mut self, span: Span, queries: Range<usize>) {
        let Some((first, second)) = span.children() else { return self.enter(span, queries) };
        let cut =
            queries.start + self.scratch.queries[queries.clone()].partition_point(|query| query.home < second.first);
        for (own, other, queries) in [(first, second, queries.start..cut), (second, first, cut..queries.end)] {
            if !queries.is_empty() {
                self.outward(own, queries.clone());
                self.enter(other, queries);
            }
        }
    }

    fn enter(&mut self, span: Span, queries: Range<usize>) {
        self.scratch.active.clear();
        self.scratch.active.extend(queries.start as u32..queries.end as u32);
        self.sweep(span, 0);
    }

    /// Searches below a node for those of the queries in `active[from..]` that may gain from it.
    fn sweep(&mut self, span: Span, from: usize) {
        let (Scratch { queries, active, .. }, node) = (&mut *self.scratch, &self.tree.nodes[span.node]);
        let (end, weights) = (active.len(), &self.tree.weights);
        active.resize(2 * end - from, 0);
        let (listed, kept) = active[from..].split_at_mut(end - from);
        let count = pulp::Arch::new().dispatch(Sift { node, weights, queries, listed, kept });
        active.truncate(end + count);
        match (span.children(), self.leaves) {
            _ if count == 0 => {}
            (Some((first, second)), _) => {
                let leads_second = queries[active[end + count / 2] as usize].point[node.axis] > node.cut;
                for child in if leads_second { [second, first] } else { [first, second] } {
                    self.sweep(child, end);
                }
            }
            (None, Leaves::Narrow(narrow)) => self.scan_narrow(narrow, span.first, end),
            (None, Leaves::Codes(codes)) => self.scan_codes(codes, span.first, end),
        }
        self.scratch.active.truncate(end);
    }

    fn scan_narrow(&mut self, narrow: &Narrow, leaf: usize, from: usize) {
        let (rows, mut squares) = (self.tree.rows_of(leaf), [0.0; LEAF]);
        for &at in &self.scratch.active[from..] {
            let (query, heap) =
                (&mut self.scratch.queries[at as usize], &mut self.heaps[at as usize * self.k..][..self.k]);
            let near = narrow.squares(leaf, (&query.point, &self.tree.weights), query.limit, &mut squares);
            for lane in lanes(near, rows.len()) {
                let found = Neighbour { row: rows[lane], distance: squares[lane] };
                if found.precedes(heap[0]) && (self.task.admits)(query.number, found.row) {
                    best::offer(heap, found);
                }
            }
            (query.limit, query.tie, query.latest) = (heap[0].distance, heap[0].distance, heap[0].row);
        }
    }

    fn scan_codes(&mut self, stored: &Codes, leaf: usize, from: usize) {
        let (Scratch { queries, codes, active, .. }, width) = (&mut *self.scratch, stored.view.width());
        let (rows, mut dots, mut squares) = (self.tree.rows_of(leaf), [[0; LEAF]; TILE], [0.0; LEAF]);
        for tile in active[from..].chunks(TILE) {
            let mut own: [&[i8]; TILE] = [&[]; TILE];
            own.iter_mut().zip(tile).for_each(|(own, &at)| *own = &codes[at as usize * width..][..width]);
            stored.dots(leaf, &own[..tile.len()], &mut dots);
            for (&at, dots) in tile.iter().zip(&dots) {
                let query = &mut queries[at as usize];
                let near = stored.within(leaf, &query.rounded, dots, query.reach, &mut squares);
                if near != 0 {
                    let heap = &mut self.heaps[at as usize * self.k..][..self.k];
                    query.check(self.task, (stored, leaf, rows), (near, &squares), heap);
                }
            }
        }
    }
}

/// Copies to `kept` those of the `listed` queries that may gain from a node, and counts them.
struct Sift<'a> {
    node: &'a Node,
    weights: &'a Point,
    queries: &'a [Query],
    listed: &'a [u32],
    kept: &'a mut [u32],
}

impl pulp::WithSimd for Sift<'_> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> usize {
        let (Self { node, weights, queries, listed, kept }, mut count) = (self, 0);
        for &at in listed {
            let query = &queries[at as usize];
            let square = node.square(simd, &query.point, weights);
            kept[count] = at;
            count += usize::from((square <= query.limit) & ((square < query.tie) | (node.earliest < query.latest)));
        }
        count
    }
}

impl Query {
    /// Measures the `near` rows of a leaf, the likeliest first, since each that is kept may rule out others.
    fn check(
        &mut self,
        task: &Task<'_>,
        (stored, leaf, rows): (&Codes, usize, &[u32]),
        (near, squares): (u64, &[f32; LEAF]),
        heap: &mut [Neighbour],
    ) {
        let (mut order, mut count) = ([(0, 0); LEAF], 0);
        for lane in lanes(near, rows.len()).filter(|&lane| (task.admits)(self.number, rows[lane])) {
            order[count] = (squares[lane].max(0.0).to_bits(), lane as u32);
            count += 1;
        }
        order[..count].sort_unstable();
        for lane in order[..count].iter().map(|&(_, lane)| lane as usize) {
            let could_win = Neighbour { row: rows[lane], distance: 0.0 }.precedes(heap[0]);
            if could_win && stored.is_within((leaf, lane), squares[lane], self.reach) {
                best::offer(heap, task.measure((task.row)(self.number), rows[lane]));
                let radius = heap[0].distance.sqrt() * SPARE;
                (self.limit, self.reach) = ((radius + self.margin).powi(2), radius as f32 + self.rounded.error);
                if radius == 0.0 {
                    (self.tie, self.latest) = (0.0, heap[0].row);
                }
            }
        }
    }
}

/// Returns the places of the set bits among the first `count`, which is at least 1.
fn lanes(bits: u64, count: usize) -> impl Iterator<Item = usize> {
    let mut left = bits & (u64::MAX >> (LEAF - count));
    std::iter::from_fn(move || {
        let lane = (left != 0).then(|| left.trailing_zeros() as usize);
        left &= left.wrapping_sub(1);
        lane
    })
}
