//! From a grown tree to the plain form that models are made of.

use super::{Grown, Rule};
use crate::bins::Bins;
use crate::model::{self, Node, Tree};

impl Grown {
    /// Returns the tree with thresholds and levels in place of codes.
    ///
    /// `weight` gives a node's weight, and `gain` converts the criterion's gains. `leaf` gives the rule of a node that
    /// is a leaf of the result, and may add to its entries; it may return one for a split too, which prunes that.
    pub(crate) fn plain(
        &self,
        bins: &Bins,
        weight: impl Fn(usize) -> f64,
        gain: impl Fn(f64) -> f64,
        mut leaf: impl FnMut(usize, &mut Vec<(u32, f64)>) -> Option<model::Rule>,
    ) -> Tree {
        let (mut tree, mut order) = (Tree::default(), vec![0]);
        tree.nodes.reserve(self.nodes.len());
        while let Some(&node) = order.get(tree.nodes.len()) {
            if let Some(rule) = leaf(node, &mut tree.entries) {
                tree.nodes.push(Node { rule, weight: weight(node), gain: 0.0 });
                continue;
            }
            let (split, child) = self.nodes[node].split.expect("every leaf is given a rule");
            let (left, mut children) = (order.len() as u32, [child, child + 1]);
            let rule = match split.rule {
                Rule::UpTo { threshold, .. } => model::Rule::Threshold {
                    column: split.column as u32,
                    threshold,
                    missing_left: split.gap_left,
                    left,
                },
                Rule::Among(codes) => {
                    // A plain tree lists the side that unknown levels do not take, and puts it on the left.
                    children.rotate_left(split.gap_left.into());
                    let (column, first) = (&bins.columns[split.column], tree.levels.len() as u32);
                    let listed = (0..column.gap()).filter(|&bin| codes.contains(bin) != split.gap_left);
                    tree.levels.extend(listed.map(|bin| column.level(bin)));
                    let category = (split.column - bins.numbers) as u32;
                    model::Rule::Levels { category, levels: first..tree.levels.len() as u32, left }
                }
            };
            order.extend(children);
            tree.nodes.push(Node { rule, weight: weight(node), gain: gain(split.gain) });
        }
        tree
    }
}
