//! Growing the trees of a forest side by side, each from its own bag and its own random stream.
//!
//! Invariant: a tree follows from the bins, the seed, its number and the rows in its bag, and from nothing else.

use std::sync::Mutex;

use mlt_core::parallel::Blocks;
use mlt_core::{Context, Dataset, Error, Fit, Result, Seed, Status, Stop, Targets};

use super::{Bag, Forest};
use crate::bins::Binned;
use crate::grow::{Gini, Grower, Growth, Squared, Units};
use crate::model::{Cells, Combine, Ensemble, Packed, Rule, Tree};

/// The cost of one cell on one level of a tree, in multiply-adds. Empirical.
const CELL_WORK: usize = 16;

/// Writes, over zeros, how often each row is in the bag of the tree with the given number.
pub(crate) type Draw<'a> = &'a (dyn Fn(usize, &mut [f64]) + Sync);

impl Forest {
    /// Grows the trees on the bags that `draw` gives, and returns them with those bags. `x` holds the rows of `data`,
    /// under any bins. With `vote`, classes are combined by a hard majority. A cancelled forest has the first trees.
    ///
    /// # Errors
    /// If a setting is out of range, or a bag has no weight.
    pub(crate) fn grow_bags(
        &self,
        x: &Binned,
        data: &Dataset<'_>,
        draw: Draw<'_>,
        vote: bool,
        cx: &Context<'_>,
    ) -> Result<(Fit<Ensemble>, Vec<Bag>)> {
        let (count, growth) = self.settle(x, data)?;
        let (combine, spread) = match data.targets() {
            Targets::Numbers(targets) => (Combine::Mean, Units::new(targets, data.weights()).spread),
            Targets::Classes { count, .. } if vote => (Combine::Vote { classes: count.max(2) }, 1.0),
            Targets::Classes { count, .. } => (Combine::Shares { classes: count.max(2) }, 1.0),
        };
        let (cells, seed) = (Cells::of(data.features()), cx.seed().derive("forest"));
        let nursery = Nursery { x, data, growth, spread };
        let member = |grower: &mut Grower, tree: usize| {
            let mut weights = vec![0.0; data.n_rows()];
            draw(tree, &mut weights);
            let own = data.weights().unwrap_or_default();
            weights.iter_mut().zip(own).for_each(|(count, own)| *count = (*count * own).min(f64::MAX));
            let tree = nursery.grow(grower, &weights, seed.nth(tree as u64))?;
            Ok((Packed::new(&tree, cells, &combine)?, Bag::new(&weights)))
        };

        // The trees done, or `None` once the watcher has asked to stop.
        let done = Mutex::new(Some(0));
        let advance = |trees: usize| {
            let Ok(mut done) = done.lock() else { return false };
            let goes_on = |&done: &usize| cx.report("fitting", done as f64 / count as f64).is_continue();
            *done = done.map(|done| done + trees).filter(|done| trees == 0 || goes_on(done));
            done.is_some()
        };
        let work = CELL_WORK * x.n_rows * growth.columns.min(x.entries_per_row) * x.n_rows.max(2).ilog2() as usize;
        let blocks = Blocks::new(count, work).map(|trees| {
            let mut grower = Grower::default();
            let grown = |tree| {
                (tree == 0 || advance(0)).then(|| member(&mut grower, tree)).inspect(|_| {
                    advance(1);
                })
            };
            trees.map(grown).collect::<Vec<Option<Result<_>>>>()
        });
        let (trees, bags): (Vec<_>, _) = blocks.into_iter().flatten().map_while(|tree| tree).collect::<Result<_>>()?;
        let status = if trees.len() < count { Status::Cancelled } else { Status::Converged };
        let stop = Stop { iterations: trees.len(), ..Stop::new(status) };
        Ok((Fit { model: Ensemble::of_packed(trees, cells, combine)?, stop }, bags))
    }
}

/// What the trees of one forest share.
struct Nursery<'a> {
    x: &'a Binned,
    data: &'a Dataset<'a>,
    growth: Growth,
    /// The spread of all targets, in whose square every tree gives its gains.
    spread: f64,
}

impl Nursery<'_> {
    fn grow(&self, grower: &mut Grower, weights: &[f64], seed: Seed) -> Result<Tree> {
        let rows: Vec<u32> = (0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        if rows.is_empty() {
            return Err(Error::NoWeight);
        }
        Ok(match self.data.targets() {
            Targets::Numbers(targets) => {
                let criterion = Squared::new(targets, Some(weights));
                let grown = grower.grow(self.x, &criterion, rows, &self.growth, seed);
                let weight = |sum: f64| criterion.weight(sum).min(f64::MAX);
                let unit = (criterion.units.spread / self.spread).min(1.0).powi(2);
                let leaf = |node: usize, _: &mut _| {
                    grown.nodes[node].split.is_none().then(|| Rule::Number(criterion.mean(grown.rows_of(node))))
                };
                grown.plain(&self.x.bins, |node| weight(grown.sums(node)[0] as f64), |gain| weight(gain * unit), leaf)
            }
            Targets::Classes { labels, count } => {
                let criterion = Gini::new(labels, count.max(2), Some(weights));
                let grown = grower.grow(self.x, &criterion, rows, &self.growth, seed);
                let weight = |sum: f64| criterion.weight(sum).min(f64::MAX);
                let leaf = |node: usize, entries: &mut _| {
                    grown.nodes[node].split.is_none().then(|| shares(grown.sums(node), entries))
                };
                grown.plain(&self.x.bins, |node| weight(grown.sums(node)[0] as f64), weight, leaf)
            }
        })
    }
}

/// Returns the leaf for a total weight and the weights of the classes.
fn shares(sums: &[i64], entries: &mut Vec<(u32, f64)>) -> Rule {
    let share = |weight: i64| weight as f64 / sums[0] as f64;
    if let [_, _, second] = *sums {
        return Rule::Number(share(second));
    }
    let start = entries.len() as u32;
    entries.extend((0..).zip(&sums[1..]).filter(|(_, weight)| **weight > 0).map(|(class, &own)| (class, share(own))));
    Rule::Vector(start..entries.len() as u32)
}
