//! A k-d tree (Friedman, Bentley and Finkel, 1977) over at most 16 axes, whose leaves are full but for the last.
//!
//! Nodes are stored in preorder, so the shape follows from the number of rows alone.

use mlt_core::parallel::Blocks;
use pulp::Simd;

use super::metric::{LANES, term, total};

/// The rows in a leaf.
pub(super) const LEAF: usize = 64;
/// The rows from which a node's widest axis is judged.
const SAMPLE: usize = 48;
/// About how many multiply-adds it costs to place a row in the tree.
const WORK: usize = 64;

/// Coordinates along the axes; those that are not used are 0.
pub(super) type Point = [f64; LANES];

#[derive(Debug, Clone, Default)]
#[repr(C, align(64))]
pub(super) struct Node {
    low: Point,
    high: Point,
    /// The earliest row below it.
    pub earliest: u32,
    pub axis: usize,
    /// The largest coordinate of the first child on `axis`.
    pub cut: f64,
}

impl Node {
    /// Returns the squared distance to the box. As computed, it is at most that to any point inside.
    #[inline(always)]
    pub fn square<S: Simd>(&self, simd: S, point: &Point, weights: &Point) -> f64 {
        let [low, high, point, weights] =
            [&self.low, &self.high, point, weights].map(|values| S::as_simd_f64s(values).0);
        let (half, mut terms) = (simd.splat_f64s(0.5), Point::default());
        // This is `term`, which the compiler would leave in narrow vectors here.
        for (at, term) in S::as_mut_simd_f64s(&mut terms).0.iter_mut().enumerate() {
            let nearest = simd.min_f64s(simd.max_f64s(point[at], low[at]), high[at]);
            let gap = simd.sub_f64s(simd.mul_f64s(half, point[at]), simd.mul_f64s(half, nearest));
            let gap = simd.mul_f64s(gap, weights[at]);
            *term = simd.mul_f64s(gap, gap);
        }
        total(terms)
    }

    fn cover(&mut self, low: &[f64], high: &[f64], margin: f64) {
        self.low.iter_mut().zip(low).for_each(|(own, low)| *own = own.min(low - margin));
        self.high.iter_mut().zip(high).for_each(|(own, high)| *own = own.max(high + margin));
    }
}

/// A node with the leaves below it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub node: usize,
    pub first: usize,
    pub leaves: usize,
}

impl Span {
    pub fn children(self) -> Option<(Self, Self)> {
        let (Self { node, first, leaves }, half) = (self, self.leaves / 2);
        let second = Self { node: node + 2 * half, first: first + half, leaves: leaves - half };
        (leaves > 1).then_some((Self { node: node + 1, first, leaves: half }, second))
    }
}

/// What a tree is built from.
pub(super) struct Cloud<'a> {
    /// `axes` coordinates for each row.
    pub coordinates: &'a [f64],
    pub axes: usize,
    pub weights: Point,
    /// For each row, how far a coordinate may be from the true one; none if all are exact.
    pub margins: &'a [f64],
}

#[derive(Debug)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    pub weights: Point,
    /// The rows, leaf by leaf.
    rows: Vec<u32>,
}

impl Tree {
    pub fn new(cloud: &Cloud<'_>) -> Self {
        let mut keyed: Vec<(f64, u32)> =
            (0..cloud.coordinates.len() / cloud.axes).map(|row| (0.0, row as u32)).collect();
        let mut nodes = vec![Node::default(); 2 * keyed.len().div_ceil(LEAF) - 1];
        cloud.grow(&mut keyed, &mut nodes);
        Self { nodes, weights: cloud.weights, rows: keyed.iter().map(|&(_, row)| row).collect() }
    }

    pub fn root(&self) -> Span {
        Span { node: 0, first: 0, leaves: self.rows.len().div_ceil(LEAF) }
    }

    pub fn rows_of(&self, leaf: usize) -> &[u32] {
        &self.rows[leaf * LEAF..self.rows.len().min((leaf + 1) * LEAF)]
    }

    /// Returns the leaf in whose cell a point lies.
    pub fn home(&self, point: &Point) -> usize {
        let mut span = self.root();
        while let Some((first, second)) = span.children() {
            let node = &self.nodes[span.node];
            span = if point[node.axis] <= node.cut { first } else { second };
        }
        span.first
    }
}

impl Cloud<'_> {
    pub fn point(&self, row: u32) -> &[f64] {
        &self.coordinates[row as usize * self.axes..][..self.axes]
    }

    fn grow(&self, keyed: &mut [(f64, u32)], nodes: &mut [Node]) {
        let (node, below) = nodes.split_first_mut().expect("a subtree has a root");
        node.low[..self.axes].fill(f64::INFINITY);
        node.high[..self.axes].fill(f64::NEG_INFINITY);
        if below.is_empty() {
            keyed.sort_unstable_by_key(|&(_, row)| row);
            node.earliest = keyed[0].1;
            for &(_, row) in &*keyed {
                node.cover(self.point(row), self.point(row), self.margins.get(row as usize).copied().unwrap_or(0.0));
            }
            return;
        }
        let (half, is_small) = (keyed.len().div_ceil(LEAF) / 2, Blocks::new(keyed.len(), WORK).count() == 1);
        node.axis = self.widest(keyed);
        keyed.iter_mut().for_each(|(key, row)| *key = self.coordinates[*row as usize * self.axes + node.axis]);
        // Among equal rows the earlier go first, where a search starts, so that it can pass over the later ones.
        node.cut = keyed.select_nth_unstable_by(half * LEAF - 1, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).1.0;
        let (keyed, nodes) = (keyed.split_at_mut(half * LEAF), below.split_at_mut(2 * half - 1));
        if is_small {
            self.grow(keyed.0, nodes.0);
            self.grow(keyed.1, nodes.1);
        } else {
            rayon::join(|| self.grow(keyed.0, nodes.0), || self.grow(keyed.1, nodes.1));
        }
        node.earliest = nodes.0[0].earliest.min(nodes.1[0].earliest);
        for child in [&nodes.0[0], &nodes.1[0]] {
            node.cover(&child.low, &child.high, 0.0);
        }
    }

    /// Returns the axis along which a sample of the rows is most spread.
    fn widest(&self, keyed: &[(f64, u32)]) -> usize {
        let (mut spreads, half) = ([0.0; LANES], keyed.len() / 2);
        for at in (0..half).step_by(half.div_ceil(SAMPLE)) {
            let (a, b) = (self.point(keyed[at].1), self.point(keyed[at + half].1));
            (0..self.axes).for_each(|axis| spreads[axis] += term(a[axis], b[axis], self.weights[axis]));
        }
        (1..self.axes).fold(0, |widest, axis| if spreads[axis] > spreads[widest] { axis } else { widest })
    }
}
