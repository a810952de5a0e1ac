//! Random forests (Breiman, 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).
//!
//! Each tree is grown out on a bootstrap sample, and each of its splits is the best among a few random columns, by Gini
//! impurity or squared error. The forest averages the leaves' class shares or means. Among splits of equal gain the
//! seed decides, so that no column is favoured.

mod bags;
mod members;
mod out_of_bag;
#[cfg(test)]
mod tests;
mod vote;

pub(crate) use bags::Bag;
use bags::Bootstrap;
use mlt_core::{Context, Dataset, Fit, Learner, Result, Targets, check};

use crate::Ensemble;
use crate::bins::{BYTE_BINS, Binned, Resolution};
use crate::grow::{Growth, row_weight};

const TREES: usize = 100;
const MOST_TREES: usize = 100_000;
/// By default a leaf needs one more row for each of this many, which keeps a tree below about 100,000 leaves. Trees
/// of classes stop where they are pure, and so are allowed twice the rows.
const ROWS_PER_LEAST_LEAF: usize = 1 << 17;
/// The most bins of all columns together, unless that leaves a column fewer than a byte holds.
const ALL_BINS: usize = 1 << 21;
/// The most bins of a column times the classes, which is what the search of a large node costs. Empirical.
const CLASS_BINS: usize = 1 << 13;

/// A random forest, for classes or numbers. It takes weights, categories and missing values.
///
/// ```
/// use mlt_core::{Context, Dataset, Features};
/// use mlt_trees::Forest;
/// let x: Vec<f64> = (0..200).map(f64::from).collect();
/// let labels: Vec<u32> = (0..200).map(|row| row / 50 % 2).collect();
/// let data = Dataset::classes(Features::dense(x, 200, 1)?, labels)?;
/// let (fit, out_of_bag) = Forest::new().trees(50).fit_bagged(&data, &Context::default())?;
/// assert_eq!(fit.model.n_trees(), 50);
/// assert!(out_of_bag.is_some_and(|error| error < 0.05));
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Forest {
    trees: Option<usize>,
    leaves: Option<usize>,
    min_leaf: Option<usize>,
    columns: Option<f64>,
    extra: bool,
}

impl Forest {
    /// Returns the default settings, which are scikit-learn's up to 131,072 rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of trees. The default is 100.
    #[must_use]
    pub fn trees(self, trees: impl Into<Option<usize>>) -> Self {
        Self { trees: trees.into(), ..self }
    }

    /// Sets the most leaves of a tree, whose best splits are then made first. By default there is no limit.
    #[must_use]
    pub fn leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { leaves: leaves.into(), ..self }
    }

    /// Sets the fewest rows of a leaf; a row counts by its weight and as often as it is drawn. To bound memory, the
    /// default is 1 for every 131,072 rows of numbers or 262,144 rows of classes, rounded up.
    #[must_use]
    pub fn min_leaf(self, min_leaf: impl Into<Option<usize>>) -> Self {
        Self { min_leaf: min_leaf.into(), ..self }
    }

    /// Sets the share of the columns that each split draws; a category is one column. The default is the square root
    /// of their number for classes, and all of them for numbers.
    #[must_use]
    pub fn columns(self, share: impl Into<Option<f64>>) -> Self {
        Self { columns: share.into(), ..self }
    }

    /// Asks for extremely randomised trees: each sees every row, and a column offers one random cut, not its best.
    #[must_use]
    pub fn extra(self, extra: bool) -> Self {
        Self { extra, ..self }
    }

    /// Fits the forest, and also returns its out-of-bag error, or RMSE for numbers.
    ///
    /// Copies of a row, and the rows of a group, enter a bag together, so no tree judges a row whose twin it has seen.
    /// There is no figure for extra trees, for rows ordered in time, or where rows have more than eight copies on
    /// average, which are drawn one by one.
    ///
    /// # Errors
    /// If a setting is out of range, there is no row with weight, or a feature is infinite.
    pub fn fit_bagged(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<(Fit<Ensemble>, Option<f64>)> {
        let (fit, bags) = self.grow(data, cx)?;
        let error = bags.and_then(|bags| out_of_bag::error(&fit.model, &bags, data));
        Ok((fit, error))
    }

    /// Returns the forest, and its bags if the rows out of them are a fair test.
    fn grow(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<(Fit<Ensemble>, Option<Vec<Bag>>)> {
        let x = Binned::new(data, resolution(data))?;
        let (bootstrap, seed) = ((!self.extra).then(|| Bootstrap::new(data)), cx.seed().derive("bags"));
        let draw = |tree: usize, counts: &mut [f64]| match &bootstrap {
            Some(bootstrap) => bootstrap.draw(seed.nth(tree as u64), counts),
            None => counts.fill(1.0),
        };
        let (fit, bags) = self.grow_bags(&x, data, &draw, false, cx)?;
        Ok((fit, bootstrap.is_some_and(|bootstrap| bootstrap.is_honest).then_some(bags)))
    }

    /// Returns the number of trees.
    ///
    /// # Errors
    /// If it is 0 or absurdly large.
    pub(crate) fn n_trees(&self) -> Result<usize> {
        let trees = self.trees.unwrap_or(TREES);
        check::positive("trees", trees as f64)?;
        check::within("trees", trees, MOST_TREES).map(|()| trees)
    }

    /// Checks the settings, and returns the number of trees and how each is grown.
    fn settle(&self, x: &Binned, data: &Dataset<'_>) -> Result<(usize, Growth)> {
        let (all, has_classes) = (x.n_columns(), matches!(data.targets(), Targets::Classes { .. }));
        let leaves = self.leaves.unwrap_or(usize::MAX);
        check::that(leaves >= 2, "leaves", leaves as f64, "at least 2")?;
        let min_leaf = self.min_leaf.unwrap_or(data.n_rows().div_ceil(ROWS_PER_LEAST_LEAF << u32::from(has_classes)));
        check::positive("min_leaf", min_leaf as f64)?;
        let columns = match self.columns {
            Some(share) => {
                check::that(share > 0.0 && share <= 1.0, "columns", share, "above 0 and at most 1")?;
                (share * x.bins.live.len() as f64).round() as usize
            }
            None if has_classes => all.isqrt(),
            None => all,
        };
        // A single row may be a leaf however little it weighs.
        let min_leaf = if min_leaf > 1 { min_leaf as f64 * row_weight(data.weights()) } else { 0.0 };
        let growth = Growth { leaves, min_leaf, columns: columns.max(1), parallel: false, ..Growth::default() };
        Ok((self.n_trees()?, Growth { random_cuts: self.extra, random_ties: true, ..growth }))
    }
}

/// Returns bins so fine that a long tail of a column is still told apart, where the rows are dense.
fn resolution(data: &Dataset<'_>) -> Resolution {
    let most = match data.targets() {
        _ if data.features().is_sparse() => BYTE_BINS,
        Targets::Numbers(_) => u16::MAX.into(),
        Targets::Classes { count, .. } => CLASS_BINS / count.max(2),
    };
    let bins = most.min(ALL_BINS / data.features().entries_per_row().max(1)).max(BYTE_BINS);
    Resolution { bins, ..Resolution::BYTE }
}

impl Learner for Forest {
    type Model = Ensemble;

    fn takes_gaps(&self) -> bool {
        true
    }

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Ensemble>> {
        self.grow(data, cx).map(|(fit, _)| fit)
    }
}
