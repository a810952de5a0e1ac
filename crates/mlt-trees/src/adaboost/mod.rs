//! AdaBoost (Freund and Schapire, 1997), and for `K` classes SAMME (Zhu, Zou, Rosset and Hastie, 2009).
//!
//! Round `t` grows a tree under the current weights. With the weighted error `εₜ`, the tree gets the vote
//! `αₜ = rate · (ln((1 − εₜ)/εₜ) + ln(K − 1))`. The rows that it gets wrong then gain weight by `exp(αₜ/2)` and the
//! others lose as much, which changes the total by the normaliser `Zₜ = εₜ exp(αₜ/2) + (1 − εₜ) exp(−αₜ/2)`. A class's
//! score is the sum of its votes, which estimates its logit (Friedman, Hastie and Tibshirani, 2000).
//!
//! A row is wrong only if at least half of all votes are. So for any `K` and any votes, the weighted training error is
//! at most `Π Zₜ`. For two classes at rate 1, `Zₜ = 2√(εₜ(1 − εₜ))`. It says nothing about new data.

mod criterion;
#[cfg(test)]
mod tests;
mod weights;

use criterion::Reweighted;
use mlt_core::parallel::Blocks;
use mlt_core::{Context, Dataset, Error, Fit, Learner, Predictor, Result, Status, Stop, Targets, Trace, check};
use weights::Weights;

use crate::bins::{Binned, Resolution};
use crate::grow::{Gini, Grower, Grown};
use crate::{Cart, Cells, Combine, Ensemble, Rule, Tree};

const TREES: usize = 200;
/// A tree has this many leaves for each class after the second, and at least two. Empirical.
const LEAVES_PER_CLASS: usize = 4;
/// A smaller error is taken for this one, which caps a vote.
const LEAST_ERROR: f64 = 1e-9;
/// A tree whose vote at rate 1 is smaller is no better than chance, but for rounding.
const LEAST_VOTE: f64 = 1e-8;
/// Rounds between traces of the bound, which costs a pass over the rows.
const TRACED_EVERY: usize = 5;

/// A weighted vote of small trees, each grown on the rows that the earlier ones get wrong. It takes classes only.
///
/// Boosting ends early at a tree that is right on every row, which then outvotes all others, or at one that is no
/// better than chance, which is left out.
///
/// ```
/// use mlt_core::{Context, Dataset, Features};
/// use mlt_trees::AdaBoost;
/// let data = Dataset::classes(Features::dense(&[1.0, 2.0, 3.0, 4.0], 4, 1)?, &[0, 0, 1, 1])?;
/// let (fit, rounds) = AdaBoost::new().trees(100).fit_rounds(&data, &Context::default())?;
/// assert!(fit.model.n_trees() == 1 && rounds.bound < 1e-4);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct AdaBoost {
    trees: Option<usize>,
    leaves: Option<usize>,
    min_leaf: Option<usize>,
    rate: Option<f64>,
}

/// What the rounds of [`AdaBoost`] achieved on the training rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rounds {
    /// A bound on the weighted training error: the product of the normalisers, or 1 if that is less.
    pub bound: f64,
    /// The margins at the [`QUANTILES`](Self::QUANTILES), by weight. A row's margin is the votes for its class less
    /// those for the strongest other, as a share of all votes: from −1 to 1, and below 0 if the row is wrong.
    pub margins: Vec<f64>,
}

impl Rounds {
    /// The shares of the rows that lie below each of the [`margins`](Self::margins).
    pub const QUANTILES: [f64; 5] = [0.0, 0.1, 0.25, 0.5, 0.75];
}

impl AdaBoost {
    /// Returns a learner with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most rounds. The default is 200.
    #[must_use]
    pub fn trees(self, trees: impl Into<Option<usize>>) -> Self {
        Self { trees: trees.into(), ..self }
    }

    /// Sets the most leaves of a tree. The default is 2 for two classes, and `4(K − 2)` for `K`.
    #[must_use]
    pub fn leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { leaves: leaves.into(), ..self }
    }

    /// Sets the fewest rows in a leaf, by their own weights and not those of a round. The default is 1.
    #[must_use]
    pub fn min_leaf(self, rows: impl Into<Option<usize>>) -> Self {
        Self { min_leaf: rows.into(), ..self }
    }

    /// Sets the factor of every vote: above 0 and below 2, from which on a round lowers no loss. The default is 1.
    #[must_use]
    pub fn rate(self, rate: impl Into<Option<f64>>) -> Self {
        Self { rate: rate.into(), ..self }
    }

    /// Fits, and also returns the bound on the training error and the margins.
    ///
    /// # Errors
    /// If the targets are numbers, a setting is out of range, there is no row or no weight, or a feature is infinite.
    pub fn fit_rounds(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<(Fit<Ensemble>, Rounds)> {
        let Targets::Classes { labels, count } = data.targets() else {
            return Err(Error::Unsupported { by: "AdaBoost", what: "numbers as targets" });
        };
        let (classes, most, rate) = (count.max(2), self.trees.unwrap_or(TREES), self.rate.unwrap_or(1.0));
        check::that(most >= 1, "trees", most as f64, "at least 1")?;
        check::that(rate > 0.0 && rate < 2.0, "rate", rate, "above 0 and below 2")?;
        let leaves = self.leaves.unwrap_or((LEAVES_PER_CLASS * (classes - 2)).max(2));
        let growth = Cart::new().leaves(leaves).min_leaf(self.min_leaf).growth(data)?;
        let (x, rows) = (Binned::new(data, Resolution::BYTE)?, data.weighty_rows());

        let (own, mut weights) = (Gini::new(labels, classes, data.weights()), Weights::new(data));
        let (mut grower, mut wrong) = (Grower::default(), vec![false; labels.len()]);
        let (mut trees, mut votes, mut status) = (Vec::new(), 0.0, Status::Converged);
        while trees.len() < most && status != Status::Cancelled {
            let criterion = Reweighted { own: &own, round: Gini::new(labels, classes, Some(&weights.rounded())) };
            let grown = grower.grow(&x, &criterion, rows.clone(), &growth, cx.seed());
            for leaf in grown.leaves() {
                let class = Reweighted::class(grown.sums(leaf));
                grown.rows_of(leaf).iter().for_each(|&row| wrong[row as usize] = labels[row as usize] != class);
            }
            let (error, is_perfect) = (weights.error(&wrong).max(LEAST_ERROR), !wrong.contains(&true));
            let vote = ((1.0 - error) / error * (classes - 1) as f64).ln();
            if vote < LEAST_VOTE {
                break;
            }
            let vote = rate * vote + if is_perfect { votes } else { 0.0 };
            trees.push(voter(&grown, &x, &own, vote, classes));
            weights.update(&wrong, vote);
            votes += vote;
            if trees.len() < TRACED_EVERY || trees.len() % TRACED_EVERY == 0 || is_perfect || trees.len() == most {
                cx.trace(|| Trace::loss(trees.len(), weights.bound()));
            }
            if is_perfect {
                break;
            }
            if cx.report("boosting", trees.len() as f64 / most as f64).is_break() {
                status = Status::Cancelled;
            }
        }
        let (stop, base) =
            (Stop { iterations: trees.len(), ..Stop::new(status) }, if classes == 2 { 1 } else { classes });
        let model = Ensemble::new(trees, Cells::of(data.features()), Combine::Sum { base: vec![0.0; base] })?;
        let margins =
            margins(&model, &data.select(&rows), votes.max(f64::MIN_POSITIVE), |at| weights.own[rows[at] as usize]);
        Ok((Fit { model, stop }, Rounds { bound: weights.bound(), margins }))
    }
}

/// Returns the tree whose leaves give the `vote` to their class.
fn voter(grown: &Grown, x: &Binned, own: &Gini<'_>, vote: f64, classes: usize) -> Tree {
    let leaf = |node: usize, entries: &mut Vec<(u32, f64)>| {
        let class = grown.nodes[node].split.is_none().then(|| Reweighted::class(grown.sums(node)))?;
        if classes == 2 {
            return Some(Rule::Number(if class == 1 { vote } else { -vote }));
        }
        entries.push((class, vote));
        Some(Rule::Vector(entries.len() as u32 - 1..entries.len() as u32))
    };
    let weight = |node| own.weight(grown.sums(node)[0] as f64).min(f64::MAX);
    grown.plain(&x.bins, weight, |gain| vote * gain / grown.sums(0)[1] as f64, leaf)
}

/// Returns the margins at [`Rounds::QUANTILES`], where `votes` is the sum of all votes.
fn margins(model: &Ensemble, data: &Dataset<'_>, votes: f64, weight: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
    let Targets::Classes { labels, .. } = data.targets() else { return Vec::new() };
    let of_rows = |rows: std::ops::Range<usize>| {
        let mut scores = vec![0.0; model.n_outputs()];
        let margin = |row: usize| {
            model.score_row(data.features().row(row), &mut scores);
            let lead = match (&mut scores[..], labels[row] as usize) {
                ([score], label) => *score * (2.0 * label as f64 - 1.0),
                (scores, label) => std::mem::take(&mut scores[label]) - scores.iter().copied().fold(0.0, f64::max),
            };
            ((lead / votes).clamp(-1.0, 1.0) + 0.0, weight(row))
        };
        rows.map(margin).collect::<Vec<_>>()
    };
    let mut margins = Blocks::new(labels.len(), model.work()).map(of_rows).concat();
    margins.sort_by(|a, b| a.0.total_cmp(&b.0));
    (1..margins.len()).for_each(|at| margins[at].1 += margins[at - 1].1);
    let total = margins[margins.len() - 1].1;
    Rounds::QUANTILES.map(|share| margins[margins.partition_point(|own| own.1 < share * total)].0).to_vec()
}

impl Learner for AdaBoost {
    type Model = Ensemble;

    fn takes_gaps(&self) -> bool {
        true
    }

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Ensemble>> {
        Ok(self.fit_rounds(data, cx)?.0)
    }
}
