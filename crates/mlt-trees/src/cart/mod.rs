//! One tree for classes or numbers (Breiman, Friedman, Olshen and Stone, 1984).
//!
//! It is grown on Gini impurity or squared error. A leaf predicts its classes' shares, or its mean. Whoever prunes it
//! chooses from its [`Sequence`], so that a bound from another layer can do the choosing.

mod sequence;
mod summary;
#[cfg(test)]
mod tests;

use mlt_core::{Context, Dataset, Fit, Learner, Result, Status, Stop, Targets, check};
pub use sequence::{Sequence, Subtree};

use crate::bins::{Binned, Resolution};
use crate::grow::{Criterion, Gini, Grower, Growth, Squared, row_weight};
use crate::{Ensemble, Rule, Tree};

/// A classification or regression tree. As a [`Learner`] it is not pruned.
///
/// Thresholds lie between any two neighbouring values on up to 65,535 rows and about two million cells; larger data is
/// cut into bins of one byte first. Ties go to the earliest column, the lowest threshold and the earliest class.
///
/// ```
/// use mlt_core::{Context, Dataset, Features};
/// use mlt_trees::Cart;
/// let x = Features::dense(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], 8, 1)?;
/// let sequence = Cart::new().sequence(&Dataset::classes(x, &[0, 0, 0, 0, 1, 1, 0, 1])?, &Context::default())?;
/// // At a price of one error in ten rows for a leaf, the odd row is not worth its two.
/// assert_eq!(sequence.model(sequence.at_price(0.1))?.n_leaves(), 2);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Cart {
    leaves: Option<usize>,
    min_leaf: Option<usize>,
}

impl Cart {
    /// Returns a learner that splits until every leaf is pure, or its rows cannot be told apart.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most leaves, 2 or more. The splits of greatest gain are made first.
    #[must_use]
    pub fn leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { leaves: leaves.into(), ..self }
    }

    /// Sets the fewest rows in a leaf. A row of weight 2 counts twice.
    #[must_use]
    pub fn min_leaf(self, rows: impl Into<Option<usize>>) -> Self {
        Self { min_leaf: rows.into(), ..self }
    }

    /// Grows the tree, and returns all the ways in which weakest-link pruning can leave it.
    ///
    /// # Errors
    /// If a setting is out of range, there is no row or no weight, or a feature is infinite.
    pub fn sequence(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Sequence> {
        let growth = self.growth(data)?;
        let x = Binned::new(data, Resolution::exact(data.features()))?;
        let tree = match data.targets() {
            Targets::Classes { labels, count } => {
                let gini = Gini::new(labels, count.max(2), data.weights());
                splits((&x, data), &gini, |sum| gini.weight(sum), &growth, cx)
            }
            Targets::Numbers(values) => {
                let squared = Squared::new(values, data.weights());
                splits((&x, data), &squared, |sum| squared.weight(sum), &growth, cx)
            }
        };
        Ok(Sequence::new(tree, data))
    }

    /// Checks the limits, and states them for the grower.
    pub(crate) fn growth(&self, data: &Dataset<'_>) -> Result<Growth> {
        let (leaves, rows) = (self.leaves.unwrap_or(usize::MAX), self.min_leaf.unwrap_or(1));
        check::that(leaves >= 2, "leaves", leaves as f64, "at least 2")?;
        check::that(rows >= 1, "min_leaf", rows as f64, "at least 1")?;
        let min_leaf = if rows == 1 { 0.0 } else { rows as f64 * row_weight(data.weights()) };
        Ok(Growth { leaves, min_leaf, ..Growth::default() })
    }
}

/// Grows a tree whose leaves are still empty.
fn splits(
    (x, data): (&Binned, &Dataset<'_>),
    criterion: &impl Criterion,
    weight: impl Fn(f64) -> f64,
    growth: &Growth,
    cx: &Context<'_>,
) -> Tree {
    let grown = Grower::default().grow(x, criterion, data.weighty_rows(), growth, cx.seed());
    let sum = |node: usize| grown.sums(node)[0] as f64;
    let leaf = |node: usize, _: &mut _| grown.nodes[node].split.is_none().then_some(Rule::Number(0.0));
    grown.plain(&x.bins, |node| weight(sum(node)).min(f64::MAX), |gain| gain / sum(0), leaf)
}

impl Learner for Cart {
    type Model = Ensemble;

    fn takes_gaps(&self) -> bool {
        true
    }

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Ensemble>> {
        Ok(Fit {
            model: self.sequence(data, cx)?.whole()?,
            stop: Stop { iterations: 1, ..Stop::new(Status::Converged) },
        })
    }
}
