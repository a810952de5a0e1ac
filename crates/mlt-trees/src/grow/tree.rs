//! A tree as it was grown: splits on codes, with every node's rows and sums.

use std::ops::Range;

/// A set of a category's codes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct CodeSet([u64; 4]);

impl CodeSet {
    pub(super) fn insert(&mut self, code: usize) {
        self.0[code / 64] |= 1 << (code % 64);
    }

    /// Tells whether `code` is in the set.
    #[inline(always)]
    pub(crate) fn contains(&self, code: usize) -> bool {
        self.0[code / 64 % 4] >> (code % 64) & 1 == 1
    }
}

/// Which values go left.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Rule {
    /// The numbers up to `threshold`, whose codes are those up to `bin`.
    UpTo { threshold: f64, bin: usize },
    /// The levels with these codes, among which the gap's may be.
    Among(CodeSet),
}

/// The question that a node asks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Split {
    pub(crate) column: usize,
    pub(crate) rule: Rule,
    /// Where missing numbers and pooled or unknown levels go. If the node had none, that is the larger side.
    pub(crate) gap_left: bool,
    /// In the units of the criterion.
    pub(crate) gain: f64,
}

impl Split {
    /// Tells whether a code goes left, in a column whose gap has the code `gap`.
    #[inline(always)]
    pub(crate) fn goes_left(&self, code: usize, gap: usize) -> bool {
        match &self.rule {
            Rule::UpTo { bin, .. } => (code <= *bin) | (self.gap_left & (code == gap)),
            Rule::Among(codes) => codes.contains(code),
        }
    }
}

/// A node of a [`Grown`] tree.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct GrownNode {
    /// Its part of [`Grown::rows`].
    pub(crate) rows: Range<usize>,
    /// Its split and its left child, which the right child follows; nothing for a leaf.
    pub(crate) split: Option<(Split, usize)>,
}

/// A tree whose root is node 0, and whose children come after their parents.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Grown {
    pub(crate) nodes: Vec<GrownNode>,
    /// The rows that it was grown on, each node's together, and each leaf's in their first order.
    pub(crate) rows: Vec<u32>,
    pub(super) sums: Vec<i64>,
    pub(super) width: usize,
}

impl Grown {
    /// Returns the criterion's sums over a node.
    pub(crate) fn sums(&self, node: usize) -> &[i64] {
        &self.sums[node * self.width..][..self.width]
    }

    /// Returns the rows of a node.
    pub(crate) fn rows_of(&self, node: usize) -> &[u32] {
        &self.rows[self.nodes[node].rows.clone()]
    }

    /// Returns the nodes that are leaves.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].split.is_none())
    }

    /// Returns the leaf of any row that the tree's bins have coded.
    #[cfg(test)]
    pub(crate) fn leaf_of(&self, x: &crate::bins::Binned, row: u32) -> usize {
        let mut node = 0;
        while let Some((split, left)) = &self.nodes[node].split {
            let goes_left = split.goes_left(x.code(row, split.column), x.bins.columns[split.column].gap());
            node = left + usize::from(!goes_left);
        }
        node
    }
}
