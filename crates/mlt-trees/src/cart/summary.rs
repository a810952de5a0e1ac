//! What each node of a tree would predict if it were a leaf, and what that would cost.
//!
//! A row's loss lies in `[0, 1]`: it is 1 for a wrong class, and for numbers the squared error as a share of the squared
//! range of the training targets. Weights are taken relative to the largest, so no sum overflows in any units.

use mlt_core::parallel::Blocks;
use mlt_core::{Dataset, Targets};

use crate::grow::power_of_two;
use crate::{Rule, Tree};

/// The cost of taking one row to its leaf, in multiply-adds. Empirical.
const WALK_WORK: usize = 100;

/// Returns the leaf that each row reaches.
pub(super) fn leaves_of(tree: &Tree, data: &Dataset<'_>) -> Vec<u32> {
    let (x, mut leaves) = (data.features(), vec![0; data.n_rows()]);
    Blocks::new(x.n_rows(), WALK_WORK).for_each_mut(&mut leaves, 1, |rows, leaves| {
        rows.zip(leaves).for_each(|(row, leaf)| *leaf = tree.leaf_of(x.row(row)) as u32);
    });
    leaves
}

/// Returns the rows' weights, the largest being 1.
pub(super) fn relative_weights(data: &Dataset<'_>) -> Vec<f64> {
    let Some(weights) = data.weights() else { return vec![1.0; data.n_rows()] };
    let largest = weights.iter().copied().fold(0.0, f64::max);
    weights.iter().map(|weight| weight / largest).collect()
}

/// The weighted mean of some numbers, and the sum of squares about it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    weight: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    /// Joins two sets without cancellation (Chan, Golub and LeVeque, 1979). Equal numbers keep their mean exactly.
    fn join(self, other: Self) -> Self {
        let (weight, gap) = (self.weight + other.weight, other.mean - self.mean);
        if self.weight == 0.0 {
            return other;
        }
        let share = other.weight / weight;
        let squares = self.squares + other.squares + gap * gap * self.weight * share;
        Self { weight, mean: self.mean + gap * share, squares }
    }
}

/// The training rows of every node.
#[derive(Debug, Clone)]
pub(super) enum Summaries {
    /// The moments of the targets divided by `unit`, a power of two; `range` is in that unit too.
    Numbers { nodes: Vec<Moments>, unit: f64, range: f64 },
    /// The classes that have weight, increasing, with that weight.
    Classes { nodes: Vec<Vec<(u32, f64)>>, count: usize },
}

impl Summaries {
    pub fn new(tree: &Tree, data: &Dataset<'_>) -> Self {
        let (leaves, weights) = (leaves_of(tree, data), relative_weights(data));
        let rows = || (0..data.n_rows()).filter(|&row| weights[row] > 0.0);
        match data.targets() {
            Targets::Numbers(values) => {
                let largest = rows().fold(f64::MIN_POSITIVE, |largest, row| values[row].abs().max(largest));
                let unit = power_of_two(largest);
                let (mut nodes, mut low, mut high) = (vec![Moments::default(); tree.nodes.len()], f64::MAX, f64::MIN);
                for row in rows() {
                    let (leaf, mean) = (&mut nodes[leaves[row] as usize], values[row] / unit);
                    *leaf = leaf.join(Moments { weight: weights[row], mean, squares: 0.0 });
                    (low, high) = (low.min(mean), high.max(mean));
                }
                upward(tree, &mut nodes, |left, right| left.join(*right));
                Self::Numbers { nodes, unit, range: if high > low { high - low } else { 1.0 } }
            }
            Targets::Classes { labels, count } => {
                let add = |classes: &mut Vec<(u32, f64)>, (class, weight)| {
                    match classes.binary_search_by_key(&class, |own| own.0) {
                        Ok(at) => classes[at].1 += weight,
                        Err(at) => classes.insert(at, (class, weight)),
                    };
                };
                let mut nodes = vec![Vec::new(); tree.nodes.len()];
                rows().for_each(|row| add(&mut nodes[leaves[row] as usize], (labels[row], weights[row])));
                upward(tree, &mut nodes, |left, right| {
                    let mut both = left.clone();
                    right.iter().for_each(|&own| add(&mut both, own));
                    both
                });
                Self::Classes { nodes, count: count.max(2) }
            }
        }
    }

    pub fn weight(&self, node: usize) -> f64 {
        match self {
            Self::Numbers { nodes, .. } => nodes[node].weight,
            Self::Classes { nodes, .. } => nodes[node].iter().map(|own| own.1).sum(),
        }
    }

    /// Returns the weighted sum of the losses of the node's training rows.
    pub fn loss(&self, node: usize) -> f64 {
        match self {
            Self::Numbers { nodes, range, .. } => nodes[node].squares / (range * range),
            Self::Classes { nodes, .. } => {
                let class = commonest(&nodes[node]);
                nodes[node].iter().filter(|own| own.0 != class).fold(0.0, |sum, own| sum + own.1)
            }
        }
    }

    /// Returns what each node predicts: its class, or its mean.
    pub fn predictions(&self) -> Vec<f64> {
        match self {
            Self::Numbers { nodes, unit, .. } => nodes.iter().map(|own| own.mean * unit).collect(),
            Self::Classes { nodes, .. } => nodes.iter().map(|own| commonest(own).into()).collect(),
        }
    }

    /// Returns the loss of one of the [`predictions`](Self::predictions) on a row of `targets`.
    pub fn loss_of(&self, predicted: f64, targets: Targets<'_>, row: usize) -> f64 {
        match (self, targets) {
            (Self::Numbers { unit, range, .. }, Targets::Numbers(values)) => {
                // A target far outside the training range must not make every tree's loss infinite.
                ((values[row] / unit - predicted / unit) / range).powi(2).min(1e100)
            }
            (_, Targets::Classes { labels, .. }) => (f64::from(labels[row]) != predicted).into(),
            _ => 1.0,
        }
    }

    /// Returns the node as a leaf, adding what it needs to `entries`.
    pub fn leaf(&self, node: usize, entries: &mut Vec<(u32, f64)>) -> Rule {
        let (total, first) = (self.weight(node), entries.len() as u32);
        match self {
            Self::Numbers { nodes, unit, .. } => Rule::Number(nodes[node].mean * unit),
            Self::Classes { nodes, count: 2 } => {
                Rule::Number(nodes[node].iter().find(|own| own.0 == 1).map_or(0.0, |own| own.1 / total))
            }
            Self::Classes { nodes, .. } => {
                entries.extend(nodes[node].iter().map(|&(class, weight)| (class, weight / total)));
                Rule::Vector(first..entries.len() as u32)
            }
        }
    }
}

/// Returns the class of most weight, the earliest on a tie.
fn commonest(classes: &[(u32, f64)]) -> u32 {
    classes.iter().fold((0, 0.0), |best, &own| if own.1 > best.1 { own } else { best }).0
}

/// Sets the value of every split from those of its children.
fn upward<T>(tree: &Tree, values: &mut [T], join: impl Fn(&T, &T) -> T) {
    for (node, own) in tree.nodes.iter().enumerate().rev() {
        if let Some(left) = own.rule.left() {
            values[node] = join(&values[left], &values[left + 1]);
        }
    }
}
