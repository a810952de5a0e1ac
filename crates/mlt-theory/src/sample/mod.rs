//! Bounds whose complexity term is measured on the sample, so that the rows that fitted a model can also certify it.
//!
//! | What is known of the model | Bound |
//! |---|---|
//! | its class has a small [`Rademacher`] complexity, by a formula, a covering or random signs | [`rademacher_bound`] |
//! | it is linear, or a kernel machine, with wide margins | [`margin_bound`], [`gaussian_linear_bound`] |
//! | a few rows suffice to rebuild it | [`compression_bound`], [`pick_to_learn_bound`] |
//! | it minimises a strongly convex objective | [`stability_bound`] |
//! | it is drawn from a distribution near a prior | [`pac_bayes_kl`], [`pac_bayes_monte_carlo`] |
//! | it was drawn once from such a distribution, and kept | [`pac_bayes_one_draw`] |
//! | it is a weighted vote | [`majority_vote_bound`] |
//! | it will meet another distribution | [`covariate_shift_bound`], [`label_shift_bound`] |
//!
//! Rows are i.i.d. Losses lie in `[0, 1]` unless a range is given; `R` is the true risk and `R̂` the empirical one.
//! Features, scales and every other setting are fixed before the rows are read, unless a theorem says otherwise.

mod compression;
mod covering;
mod gaussian;
mod margin;
mod one_draw;
mod pac_bayes;
mod rademacher;
mod shift;
mod signs;
mod stability;
mod vote;

pub use compression::{Compression, Picks, compression_bound, pick_to_learn_bound};
pub use covering::{ln_ball_covering, ln_vc_covering};
pub use gaussian::{
    DiagonalGaussian, GaussianLinearBound, GridPrior, NormalisedMargins, PriorGrid, gaussian_kl, gaussian_linear_bound,
    gaussian_linear_bound_at,
};
pub use margin::{MarginBound, MarginGrid, Margins, margin_bound};
use mlt_core::parallel::Blocks;
use mlt_core::{Delta, Result, check};
pub use one_draw::{OneDraw, pac_bayes_one_draw};
pub use pac_bayes::{
    Draws, Posterior, gibbs_risk_bound, pac_bayes_catoni, pac_bayes_kl, pac_bayes_mcallester, pac_bayes_monte_carlo,
    pac_bayes_quadratic,
};
pub use rademacher::{Rademacher, rademacher_bound};
pub use shift::{
    ShiftedClass, WeightedLosses, chi_squared_shift_bound, covariate_shift_bound, domain_adaptation_bound,
    label_shift_bound, total_variation_shift_bound,
};
pub use signs::{FiniteValues, LinearBall, SignedSupremum};
pub use stability::{ConvexSgd, RegularisedFit, Steps, stability_bound};
pub use vote::{Tandem, VoteOrder, first_order_vote_bound, majority_vote_bound, second_order_vote_bound};

use crate::Budget;

/// The cost of a logarithm or an error function in multiply-adds, for cutting work into blocks. Empirical.
const SPECIAL_FUNCTION: usize = 64;

/// Raises a result that is not negative past its rounding error, for formulas in which nothing cancels.
fn up(value: f64) -> f64 {
    value * (1.0 + 1e-12)
}

/// Is [`up`] for a risk, which is at most 1.
fn risk_up(risk: f64) -> f64 {
    up(risk).min(1.0)
}

/// Returns `Σ term(i)` over `0..count`, where a term costs `work` multiply-adds. The sum is pairwise, so for terms of
/// one sign its relative error is about a hundred roundings at any length.
fn total(count: usize, work: usize, term: impl Fn(usize) -> f64 + Sync) -> f64 {
    fn pairwise(start: usize, end: usize, term: &impl Fn(usize) -> f64) -> f64 {
        if end - start <= 64 {
            return (start..end).map(term).sum();
        }
        let middle = start.midpoint(end);
        pairwise(start, middle, term) + pairwise(middle, end, term)
    }
    Blocks::new(count, work).reduce(|part| pairwise(part.start, part.end, &term), |sum, part| *sum += part)
}

/// Returns the mean of `term` over `values`, summed as in [`total`].
fn mean(values: &[f64], work: usize, term: impl Fn(f64) -> f64 + Sync) -> f64 {
    total(values.len(), work, |row| term(values[row])) / values.len() as f64
}

/// Returns what is left of `delta` once random draws have used `spent`, rounded down.
fn left_of(delta: Delta, spent: Delta) -> Result<Delta> {
    check::that(spent < delta, "the delta of the draws", spent.get(), "below the delta of the whole bound")?;
    let mut budget = Budget::new(delta);
    budget.spend(spent)?;
    budget.split(1)
}
