//! A tree in plain form: what a grower returns, and what a reader of an ensemble gets.

use std::ops::Range;

use mlt_core::{Features, Row};

/// The cells of a row that trees test: first its numbers, then its categories.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cells {
    /// The columns of a row, indicators included.
    pub columns: usize,
    /// The leading columns that are read as numbers: all of them, unless the rows are coded.
    pub numbers: usize,
    /// The categories that share the other columns.
    pub categories: usize,
}

impl Cells {
    /// Returns the cells of the rows of `x`.
    pub fn of(x: &Features<'_>) -> Self {
        let columns = x.n_columns();
        if x.is_sparse() {
            return Self { columns, numbers: columns, categories: 0 };
        }
        Self { columns, numbers: x.n_dense_columns(), categories: x.entries_per_row() - x.n_dense_columns() }
    }

    /// Returns the number of numbers and categories together.
    pub fn count(&self) -> usize {
        self.numbers + self.categories
    }
}

/// What a node does with a row. A split's children are the nodes `left` and `left + 1`.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Rule {
    /// A leaf that holds a number for the tree's [`output`](Tree::output). Among two classes, a share is class 1's.
    Number(f64),
    /// A leaf that holds this range of the tree's [`entries`](Tree::entries); other classes get 0.
    Vector(Range<u32>),
    /// Goes left if the number in `column` is at most `threshold`, or is missing and `missing_left` holds.
    Threshold { column: u32, threshold: f64, missing_left: bool, left: u32 },
    /// Goes left if the row's level of `category`, counted from 0, is in this range of the tree's
    /// [`levels`](Tree::levels). Every other level goes right, and so does an unknown one.
    Levels { category: u32, levels: Range<u32>, left: u32 },
}

impl Rule {
    /// Returns the left child, or `None` for a leaf.
    pub fn left(&self) -> Option<usize> {
        match *self {
            Self::Threshold { left, .. } | Self::Levels { left, .. } => Some(left as usize),
            Self::Number(_) | Self::Vector(_) => None,
        }
    }
}

/// A split or a leaf. An ensemble keeps the first 21 bits, or six digits, of its weight and gain.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// What it does.
    pub rule: Rule,
    /// The weight of the training rows that reached it.
    pub weight: f64,
    /// How much its split lowered the loss, in any unit that all trees share; 0 for a leaf.
    pub gain: f64,
}

/// A binary tree.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tree {
    /// The root, then the others. Each has one parent, which stands before it. Leaves are all numbers or all vectors.
    pub nodes: Vec<Node>,
    /// The sets of [`Rule::Levels`], each increasing. A level is named by its code: the index of its indicator column.
    pub levels: Vec<u32>,
    /// The classes and values of [`Rule::Vector`]. Classes increase within a leaf.
    pub entries: Vec<(u32, f64)>,
    /// The output that leaves of [`Rule::Number`] add to: a class in softmax boosting, otherwise 0.
    pub output: u32,
}

impl Tree {
    /// Returns the set of a [`Rule::Levels`].
    ///
    /// # Panics
    /// If the range is not one of this tree's.
    pub fn levels_in(&self, range: &Range<u32>) -> &[u32] {
        &self.levels[widen(range)]
    }

    /// Returns the entries of a [`Rule::Vector`].
    ///
    /// # Panics
    /// If the range is not one of this tree's.
    pub fn entries_in(&self, range: &Range<u32>) -> &[(u32, f64)] {
        &self.entries[widen(range)]
    }

    /// Returns the index of the leaf that `row` reaches. An [`Ensemble`](super::Ensemble) does this much faster.
    ///
    /// # Panics
    /// If the tree is malformed, or the row too short.
    pub fn leaf_of(&self, row: Row<'_>) -> usize {
        let mut node = 0;
        loop {
            let (left, goes_left) = match &self.nodes[node].rule {
                Rule::Number(_) | Rule::Vector(_) => return node,
                &Rule::Threshold { column, threshold, missing_left, left } => {
                    let value = value_in(row, column);
                    (left, value <= threshold || (value.is_nan() && missing_left))
                }
                Rule::Levels { levels, left, .. } => (*left, has_any(row, self.levels_in(levels))),
            };
            node = left as usize + usize::from(!goes_left);
        }
    }
}

pub(super) fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Returns the value of one column.
#[inline]
pub(super) fn value_in(row: Row<'_>, column: u32) -> f64 {
    match row {
        Row::Dense(values) => values[column as usize],
        Row::DenseF32(values) => values[column as usize].into(),
        Row::Sparse { indices, values } => indices.binary_search(&column).map_or(0.0, |at| values[at]),
        Row::SparseF32 { indices, values } => indices.binary_search(&column).map_or(0.0, |at| values[at].into()),
        Row::Coded { numbers, codes } => {
            numbers.get(column as usize).copied().unwrap_or_else(|| codes.contains(&column.into()).into())
        }
    }
}

/// Tells whether one of the increasing indicator columns `levels` is set.
pub(super) fn has_any(row: Row<'_>, levels: &[u32]) -> bool {
    match row {
        Row::Coded { codes, .. } => {
            codes.iter().any(|&code| code >= 0.0 && levels.binary_search(&(code as u32)).is_ok())
        }
        _ => levels.iter().any(|&level| value_in(row, level) > 0.0),
    }
}
