//! The one model of all tree learners: any number of trees, and a rule that combines their leaves.
//!
//! Growers and readers deal in the plain [`Tree`]. An [`Ensemble`] checks each and packs it for prediction.

mod combine;
mod keys;
mod packed;
mod parts;
mod predict;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

use std::ops::Range;

pub use combine::Combine;
use mlt_core::{Result, limits};
pub(crate) use packed::Packed;
use packed::{SLOT, require};
pub use tree::{Cells, Node, Rule, Tree};

/// The cost of one step down a tree, in multiply-adds. Empirical.
const STEP_WORK: usize = 4;

/// A fitted tree, forest or boosted sum of trees.
///
/// NaN is a missing value; a row with an infinity scores NaN. Rows may have any layout, whichever the trees grew on.
///
/// ```
/// use mlt_core::{Predictor, Row};
/// use mlt_trees::{Cells, Combine, Ensemble, Node, Rule, Tree};
/// let split = Rule::Threshold { column: 0, threshold: 0.5, missing_left: false, left: 1 };
/// let nodes = [split, Rule::Number(10.0), Rule::Number(20.0)].map(|rule| Node { rule, weight: 1.0, gain: 0.0 });
/// let stump = Tree { nodes: nodes.into(), ..Tree::default() };
/// let model = Ensemble::new([stump], Cells { columns: 1, numbers: 1, categories: 0 }, Combine::Mean)?;
/// let mut score = [0.0];
/// model.score_row(Row::Dense(&[f64::NAN]), &mut score);
/// assert_eq!(score, [20.0]);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Ensemble {
    trees: Vec<Packed>,
    cells: Cells,
    combine: Combine,
    /// For each category, the least range that holds all its sets of levels.
    spans: Vec<Range<u32>>,
    has_sets: bool,
    /// What multiplies each leaf's number.
    scale: f64,
    leaves: usize,
    /// The steps that a row would take through all trees if they were balanced.
    steps: usize,
}

impl Ensemble {
    /// Joins `trees`, owned or borrowed, that test the given `cells`.
    ///
    /// # Errors
    /// If a tree is not as [`Tree`] describes, tests a cell that does not exist, or has a leaf that is not finite or
    /// does not suit `combine`; or if there is no tree to average.
    pub fn new(
        trees: impl IntoIterator<Item: std::borrow::Borrow<Tree>>,
        cells: Cells,
        combine: Combine,
    ) -> Result<Self> {
        combine.check(1)?;
        let trees = trees.into_iter().map(|tree| Packed::new(std::borrow::Borrow::borrow(&tree), cells, &combine));
        Self::of_packed(trees.collect::<Result<_>>()?, cells, combine)
    }

    /// Joins trees that were packed for these very `cells` and this `combine`.
    pub(crate) fn of_packed(mut trees: Vec<Packed>, cells: Cells, combine: Combine) -> Result<Self> {
        combine.check(trees.len())?;
        require(cells.numbers <= cells.columns && cells.categories <= limits::COLUMNS, "they have too many cells")?;
        let mut spans = vec![0..0; cells.categories];
        let mut has_sets = false;
        for (cell, levels) in trees.iter().flat_map(Packed::sets) {
            has_sets = true;
            if let (Some(&first), Some(&last)) = (levels.first(), levels.last()) {
                let span: &mut Range<u32> = &mut spans[cell - cells.numbers];
                *span = if span.end == 0 { first } else { first.min(span.start) }..last.saturating_add(1).max(span.end);
            }
        }
        trees.iter_mut().for_each(|tree| tree.mask_sets(cells, &spans));
        let leaves = trees.iter().map(|tree| tree.steps.len().div_ceil(2)).sum();
        let steps = trees.iter().map(|tree| tree.steps.len().ilog2() as usize + 1).sum();
        Ok(Self { scale: combine.scale(trees.len()), trees, cells, combine, spans, has_sets, leaves, steps })
    }

    /// Returns the number of trees.
    pub fn n_trees(&self) -> usize {
        self.trees.len()
    }

    /// Returns the number of leaves in all trees.
    pub fn n_leaves(&self) -> usize {
        self.leaves
    }

    /// Returns the cells that the trees may test.
    pub fn cells(&self) -> Cells {
        self.cells
    }

    /// Returns how the leaves are combined.
    pub fn combine(&self) -> &Combine {
        &self.combine
    }

    /// Returns about what one row costs, in multiply-adds.
    pub fn work(&self) -> usize {
        STEP_WORK * self.steps + self.combine.n_outputs()
    }

    /// Returns the tree at `index`, counted from 0, in plain form.
    ///
    /// # Panics
    /// If there is no such tree.
    pub fn tree(&self, index: usize) -> Tree {
        self.trees[index].unpack(self.cells)
    }

    /// Returns the trees in plain form, one at a time.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = Tree> {
        (0..self.n_trees()).map(|index| self.tree(index))
    }

    /// Returns each cell's share of the gain of all splits: the numbers, then the categories. Without any gain they
    /// are all 0.
    pub fn importances(&self) -> Vec<f64> {
        let splits = || {
            self.trees.iter().flat_map(|tree| {
                let splits = tree.steps.iter().enumerate().filter(|(_, step)| step.jump > 0);
                splits.map(|(node, step)| (keys::cell((step.slot & SLOT) as usize), tree.notes(node)[1]))
            })
        };
        let largest = splits().fold(f64::MIN_POSITIVE, |largest, (_, gain)| largest.max(gain));
        let mut gains = vec![0.0; self.cells.count()];
        splits().for_each(|(cell, gain)| gains[cell] += gain / largest);
        let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        gains.iter().map(|gain| gain / total).collect()
    }
}
