//! Weakest-link pruning (Breiman, Friedman, Olshen and Stone, 1984).
//!
//! For each price `α ≥ 0` there is one smallest subtree that minimises `loss + α · leaves`, and these subtrees are
//! nested. So each split has a price from which on it is pruned: the loss that its branch saves, for each leaf that it
//! adds, once all its cheaper parts are gone. One pass up the tree finds all prices, by merging heaps.

use std::collections::BinaryHeap;

use mlt_core::{Dataset, Error, Result, Targets, check};

use super::summary::{Summaries, leaves_of, relative_weights};
use crate::{Cells, Combine, Ensemble, Node, Rule, Tree};

/// Prices that differ by less than this share are taken for equal, so that rounding does not order them.
const SAME_PRICE: f64 = 1e-9;

/// One tree of a [`Sequence`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Subtree {
    /// The least price of a leaf at which this tree is the best. It stays so up to the next one's price.
    pub price: f64,
    /// The number of its leaves.
    pub leaves: usize,
    /// Its mean loss on the training rows, from 0 to 1: the error rate, or the mean squared error divided by the
    /// square of the targets' range.
    pub loss: f64,
}

/// The nested subtrees of a grown tree that are best at some price of a leaf.
#[derive(Debug, Clone)]
pub struct Sequence {
    tree: Tree,
    cells: Cells,
    summaries: Summaries,
    /// The splits, by increasing price, each with the first subtree that lacks it.
    splits: Vec<(usize, usize)>,
    subtrees: Vec<Subtree>,
}

impl Sequence {
    /// Takes the splits of a `tree` that was grown on `data`.
    pub(super) fn new(tree: Tree, data: &Dataset<'_>) -> Self {
        let summaries = Summaries::new(&tree, data);
        let total = summaries.weight(0);
        let losses: Vec<f64> = (0..tree.nodes.len()).map(|node| summaries.loss(node) / total).collect();
        let prices = prices(&tree, &losses);
        let mut order: Vec<usize> = (0..losses.len()).filter(|&node| tree.nodes[node].rule.left().is_some()).collect();
        order.sort_by(|&a, &b| prices[a].total_cmp(&prices[b]));

        let mut subtrees = vec![Subtree { price: 0.0, leaves: order.len() + 1, loss: 0.0 }];
        let place = |node: usize| {
            let (price, last) = (prices[node], subtrees[subtrees.len() - 1]);
            if price > last.price * (1.0 + SAME_PRICE) {
                subtrees.push(Subtree { price, ..last });
            }
            let at = subtrees.len() - 1;
            subtrees[at].leaves -= 1;
            (node, at)
        };
        let splits = order.into_iter().map(place).collect();
        let mut sequence = Self { tree, cells: Cells::of(data.features()), summaries, splits, subtrees };
        let totals = sequence.totals(&losses);
        sequence.subtrees.iter_mut().zip(totals).for_each(|(subtree, loss)| subtree.loss = loss.min(1.0));
        sequence
    }

    /// Returns the subtrees, from the smallest one that fits as well as the whole tree down to a single leaf.
    pub fn subtrees(&self) -> &[Subtree] {
        &self.subtrees
    }

    /// Returns the index of the subtree that is best at a `price`.
    pub fn at_price(&self, price: f64) -> usize {
        self.subtrees.partition_point(|own| own.price <= price * (1.0 + SAME_PRICE)).saturating_sub(1)
    }

    /// Returns each subtree's mean loss on other rows, in the units of [`Subtree::loss`].
    ///
    /// # Errors
    /// If the rows have another width or kind of target, or have no weight.
    pub fn losses(&self, data: &Dataset<'_>) -> Result<Vec<f64>> {
        check::length("columns", self.cells.columns, data.features().n_columns())?;
        if matches!(data.targets(), Targets::Numbers(_)) != matches!(self.summaries, Summaries::Numbers { .. }) {
            return Err(Error::Unsupported { by: "a grown tree", what: "the other kind of target" });
        }
        if data.weighty_rows().is_empty() {
            return Err(Error::NoWeight);
        }
        let mut parents = vec![None; self.tree.nodes.len()];
        self.splits.iter().for_each(|&(node, _)| parents[self.left(node)..][..2].fill(Some(node as u32)));
        let (weights, predictions) = (relative_weights(data), self.summaries.predictions());
        let (total, mut losses) = (weights.iter().sum::<f64>(), vec![0.0; parents.len()]);
        for (row, leaf) in leaves_of(&self.tree, data).into_iter().enumerate() {
            for node in std::iter::successors(Some(leaf), |&node| parents[node as usize]).map(|node| node as usize) {
                losses[node] += weights[row] * self.summaries.loss_of(predictions[node], data.targets(), row);
            }
        }
        Ok(self.totals(&losses).into_iter().map(|loss| loss / total).collect())
    }

    /// Returns the subtree at `index` as a model.
    ///
    /// # Errors
    /// If there is no such subtree.
    pub fn model(&self, index: usize) -> Result<Ensemble> {
        check::that(index < self.subtrees.len(), "subtree", index as f64, "one of the sequence")?;
        self.with_splits(&self.splits[self.splits.partition_point(|&(_, lacking)| lacking <= index)..])
    }

    /// Returns the tree as it was grown, even with the splits that do not lower its loss.
    pub(super) fn whole(&self) -> Result<Ensemble> {
        self.with_splits(&self.splits)
    }

    fn with_splits(&self, splits: &[(usize, usize)]) -> Result<Ensemble> {
        let mut is_split = vec![false; self.tree.nodes.len()];
        splits.iter().for_each(|&(node, _)| is_split[node] = true);
        let (mut pruned, mut kept) = (Tree { levels: self.tree.levels.clone(), ..Tree::default() }, vec![0]);
        while let Some(&node) = kept.get(pruned.nodes.len()) {
            let mut own = self.tree.nodes[node].clone();
            match &mut own.rule {
                Rule::Threshold { left, .. } | Rule::Levels { left, .. } if is_split[node] => {
                    kept.extend([*left as usize, *left as usize + 1]);
                    *left = kept.len() as u32 - 2;
                }
                _ => own = Node { rule: self.summaries.leaf(node, &mut pruned.entries), gain: 0.0, ..own },
            }
            pruned.nodes.push(own);
        }
        let combine = match self.summaries {
            Summaries::Numbers { .. } => Combine::Mean,
            Summaries::Classes { count, .. } => Combine::Shares { classes: count },
        };
        Ensemble::new([pruned], self.cells, combine)
    }

    fn left(&self, split: usize) -> usize {
        self.tree.nodes[split].rule.left().expect("only splits are listed")
    }

    /// Returns for each subtree the sum over its leaves of the nodes' `losses`.
    fn totals(&self, losses: &[f64]) -> Vec<f64> {
        let leaves = self.tree.nodes.iter().zip(losses).filter(|(node, _)| node.rule.left().is_none());
        let mut totals = vec![0.0; self.subtrees.len()];
        totals[0] = leaves.map(|(_, loss)| loss).sum();
        for &(node, lacking) in &self.splits {
            totals[lacking] += losses[node] - losses[self.left(node)] - losses[self.left(node) + 1];
        }
        (1..totals.len()).for_each(|at| totals[at] += totals[at - 1]);
        totals
    }
}

/// Returns the price from which on each split is pruned, given each node's loss as a leaf.
fn prices(tree: &Tree, losses: &[f64]) -> Vec<f64> {
    // A heap holds the parts of a branch that are pruned at once, as the bits of their price (which order as the
    // prices do, none being negative) and their number of splits.
    let mut heaps = vec![BinaryHeap::<(u64, u32)>::new(); losses.len()];
    let mut prices = vec![0.0; losses.len()];
    let splits = || tree.nodes.iter().enumerate().filter_map(|(node, own)| Some((node, own.rule.left()?)));
    for (node, left) in splits().rev() {
        let mut heap = std::mem::take(&mut heaps[left]);
        heap.append(&mut std::mem::take(&mut heaps[left + 1]));
        let saved = losses[node] - losses[left] - losses[left + 1];
        let (mut saved, mut count) = (if saved > SAME_PRICE * losses[node] { saved } else { 0.0 }, 1);
        while let Some(&(price, part)) = heap.peek().filter(|top| f64::from_bits(top.0) > saved / f64::from(count)) {
            (saved, count) = (saved + f64::from_bits(price) * f64::from(part), count + part);
            heap.pop();
        }
        prices[node] = saved / f64::from(count);
        heap.push((prices[node].to_bits(), count));
        heaps[node] = heap;
    }
    for (node, left) in splits() {
        (left..left + 2).for_each(|child| prices[child] = prices[child].min(prices[node]));
    }
    prices
}
