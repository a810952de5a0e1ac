//! One tree, pruned to the subtree that validation or the Occam bound chooses from its weakest-link sequence.

use std::collections::{HashMap, HashSet};
use std::f64::consts::LN_2;

use mlt_core::parallel::Blocks;
use mlt_core::split::{self, Fold};
use mlt_core::{Context, Dataset, Delta, Dependence, Error, Fit, Learner, Result, Status, Stop, Targets, kl};
use mlt_theory::class::description_length;
use mlt_trees::{Cart, Cells, Ensemble, Sequence, Subtree};

use crate::Prune;

const FOLDS: usize = 10;
/// Further folds are run only until this many rows have been validated on; more would barely move the choice.
const ENOUGH_ROWS: usize = 10_000;
/// Folds that are grown side by side, and what a cell costs a tree, in multiply-adds. Empirical.
const TOGETHER: usize = 4;
const CELL_WORK: usize = 128;
/// With fewer independent rows than this, validation says nothing, and the tree is left whole.
const FEWEST_UNITS: usize = 2 * FOLDS;

/// A classification or regression tree, grown by [`Cart`] and then pruned.
///
/// ```
/// use mlt_learn::{Context, Dataset, Features, Learner, Tree};
/// let x: Vec<f64> = (0..200).map(f64::from).collect();
/// let y: Vec<u32> = (0..200).map(|row| u32::from((row >= 100) != (row % 17 == 8))).collect(); // a step, with noise
/// let fit = Tree::new().fit(&Dataset::classes(Features::dense(x, 200, 1)?, y)?, &Context::default())?;
/// assert_eq!(fit.model.n_leaves(), 2);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Tree {
    leaves: Option<usize>,
    min_leaf: Option<usize>,
    prune: Option<Prune>,
}

impl Tree {
    /// Returns a learner that grows the tree in full, and prunes it by validation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most leaves. The tree is then pruned only if [`prune`](Self::prune) says so.
    #[must_use]
    pub fn leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { leaves: leaves.into(), ..self }
    }

    /// Sets the fewest rows in a leaf. The tree is then pruned only if [`prune`](Self::prune) says so.
    #[must_use]
    pub fn min_leaf(self, rows: impl Into<Option<usize>>) -> Self {
        Self { min_leaf: rows.into(), ..self }
    }

    /// Sets what chooses the subtree. Validation leaves a tree on fewer than 20 distinct rows, or groups, whole. The
    /// Occam bound only chooses: its value certifies nothing.
    #[must_use]
    pub fn prune(self, prune: impl Into<Option<Prune>>) -> Self {
        Self { prune: prune.into(), ..self }
    }

    /// Returns the pruning that the settings amount to.
    pub fn pruning(&self) -> Prune {
        self.prune.unwrap_or(if self.leaves.or(self.min_leaf).is_some() { Prune::Off } else { Prune::Validation })
    }
}

impl Learner for Tree {
    type Model = Ensemble;

    fn takes_gaps(&self) -> bool {
        true
    }

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Ensemble>> {
        let cart = Cart::new().leaves(self.leaves).min_leaf(self.min_leaf);
        if self.pruning() == Prune::Off {
            return cart.fit(data, cx);
        }
        let (sequence, rows) = (cart.sequence(data, cx)?, data.weighty_rows());
        let data = data.select(&rows);
        let (index, status) = match self.pruning() {
            Prune::Occam => (shortest(&sequence, &data)?, Status::Converged),
            _ => validated(&cart, &sequence, &data, cx)?,
        };
        Ok(Fit { model: sequence.model(index)?, stop: Stop { iterations: 1, ..Stop::new(status) } })
    }
}

/// Returns the subtree of least validation loss, the smallest on a tie. A fold's tree stands in for a subtree at the
/// geometric middle of that one's range of prices (Breiman, Friedman, Olshen and Stone, 1984).
fn validated(cart: &Cart, sequence: &Sequence, data: &Dataset<'_>, cx: &Context<'_>) -> Result<(usize, Status)> {
    let (subtrees, dependence) = (sequence.subtrees(), by_features(data)?);
    if subtrees.len() == 1 || units(&dependence, data.n_rows()) < FEWEST_UNITS {
        return Ok((0, Status::Converged));
    }
    let folds = match split::folds(data.n_rows(), FOLDS, &dependence, cx.seed().derive("pruning")) {
        Err(Error::TooFew { .. }) => return Ok((0, Status::Converged)),
        folds => folds?,
    };
    let wanted = folds.len().min((ENOUGH_ROWS * FOLDS).div_ceil(data.n_rows()));
    let middles = subtrees.windows(2).map(|pair| pair[0].price.sqrt() * pair[1].price.sqrt());
    let prices: Vec<f64> = middles.chain([f64::INFINITY]).collect();
    let root = |sequence: &Sequence| sequence.subtrees().last().map_or(0.0, |root| root.loss);
    let losses_of = |Fold { train, test }: &Fold| -> Result<Vec<f64>> {
        let own = cart.sequence(&data.select(train), cx)?;
        // Each fold measures numbers by its own range, so losses and prices are taken relative to its single leaf's.
        let (losses, unit) = (own.losses(&data.select(test))?, root(&own) / root(sequence));
        let loss = |&price: &f64| test.len() as f64 * losses[own.at_price(price * unit)] / unit;
        Ok(if unit > 0.0 { prices.iter().map(loss).collect() } else { Vec::new() })
    };
    let (mut totals, mut status, mut done) = (vec![0.0; prices.len()], Status::Converged, 0);
    let work = CELL_WORK * data.n_rows() * data.features().entries_per_row();
    for folds in Vec::from_iter(folds.take(wanted)).chunks(TOGETHER) {
        let parts = Blocks::new(folds.len(), work).map(|own| Vec::from_iter(folds[own].iter().map(losses_of)));
        for losses in parts.into_iter().flatten() {
            totals.iter_mut().zip(losses?).for_each(|(total, loss)| *total += loss);
        }
        done += folds.len();
        if cx.report("pruning", done as f64 / wanted as f64).is_break() {
            status = Status::Cancelled;
            break;
        }
    }
    // Equal losses may differ by the rounding of their sums.
    let least = totals.iter().copied().fold(f64::INFINITY, f64::min) + 1e-12 * totals[totals.len() - 1];
    Ok((totals.iter().rposition(|&total| total <= least).unwrap_or(0), status))
}

/// Returns the dependence of the rows, where copies are joined by all rows with the same features. Otherwise a table of
/// a few categories would have a cell's rows of one class validate a tree that saw only its rows of the other.
fn by_features(data: &Dataset<'_>) -> Result<Dependence<'static>> {
    let known = split::dependence_of(data);
    let all: Vec<u32> = (0..data.n_rows() as u32).collect();
    let Dependence::Copies(copies) = &known else { return Ok(known.select(&all)) };
    let blind = Dataset::numbers(data.features().view(), vec![0.0; all.len()])?;
    let Dependence::Copies(alike) = split::dependence_of(&blind) else { return Ok(known.select(&all)) };
    let mut joined = HashMap::new();
    Ok(Dependence::Copies(copies.iter().zip(&*alike).map(|(&copy, &own)| *joined.entry(copy).or_insert(own)).collect()))
}

/// Counts the distinct rows, or the groups.
fn units(dependence: &Dependence<'_>, rows: usize) -> usize {
    match dependence {
        Dependence::Copies(units) | Dependence::Groups(units) => units.iter().collect::<HashSet<_>>().len(),
        _ => rows,
    }
}

/// Returns the subtree of least description-length bound, the smallest on a tie.
///
/// The code spends one bit on each node's kind; on a split, the bits that name one of the cells and one of the `n` rows
/// for its threshold; on a leaf, those of a class, or of a mean to a precision of `1/√n`. It leaves out the sets of
/// levels and the bins, so the value is no certificate. The loss of numbers is not a count, and takes the kl form.
fn shortest(sequence: &Sequence, data: &Dataset<'_>) -> Result<usize> {
    let (n, delta) = (units(&split::dependence_of(data), data.n_rows()) as f64, Delta::default());
    let split = 1.0 + (Cells::of(data.features()).count().max(1) as f64 * n).log2();
    let bound = |&Subtree { leaves, .. }: &Subtree, loss: f64| {
        let bits = |values: f64| (leaves - 1) as f64 * split + leaves as f64 * (1.0 + values.log2());
        match data.targets() {
            Targets::Classes { count, .. } => {
                description_length((loss * n).round() as u64, n as u64, bits(count as f64), delta)
            }
            Targets::Numbers(_) => kl::upper_inverse(loss, (bits(n.sqrt()) * LN_2 - delta.ln()) / n),
        }
    };
    let mut best = (sequence.subtrees().len() - 1, f64::INFINITY);
    for (index, subtree) in sequence.subtrees().iter().enumerate().rev() {
        if bound(subtree, 0.0)? >= best.1 {
            break;
        }
        let own = bound(subtree, subtree.loss)?;
        if own < best.1 {
            best = (index, own);
        }
    }
    Ok(best.0)
}
