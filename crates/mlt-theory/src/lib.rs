//! Bounds on the risk of a model on new data.
//!
//! | What was measured on held-out rows | Bound |
//! |---|---|
//! | a count of errors | [`clopper_pearson`], [`clopper_pearson_lower`], [`clopper_pearson_interval`] |
//! | the mean of losses in `[0, 1]` | [`kl_bound`] |
//! | each loss in `[0, 1]` | [`betting_bound`]; [`anytime_bound`] or [`ConfidenceSequence`] to stop at will |
//! | two models on the same rows | [`mcnemar`], [`paired_interval`], [`paired_loss_interval`] |
//! | conformal scores | [`conformal_rank`], [`conformal_coverage`] |
//! | nothing yet | [`planned_sample_size`], [`width_sample_size`], [`paired_sample_size`] |
//! | errors of any size | [`tolerance_rank`], planned by [`tolerance_sample_size`] |
//!
//! Each holds with probability at least `1 − δ` over the draw of the rows, provided that the model, the number of rows
//! and δ were fixed before the rows were read.
//!
//! For a model chosen on the rows that score it, see [`class`] and [`sample`]. [`least_n`] turns any bound into a sample
//! size, and [`catalogue`] holds the theorems by name.
//!
//! Invariant: rounding only ever weakens a claim. Real results lie within a relative `1e-9` of the exact value, on its
//! safe side.

mod binomial;
mod budget;
pub mod catalogue;
pub mod class;
mod invert;
mod mean;
mod plan;
pub mod sample;

pub use binomial::{MOST_TRIALS, clopper_pearson_ln, ln_choose};
pub use budget::Budget;
pub use invert::least_n;
pub use mean::betting::{Looks, anytime_bound, betting_bound, betting_p_value};
pub use mean::chernoff::kl_bound;
pub use mean::clopper_pearson::{clopper_pearson, clopper_pearson_interval, clopper_pearson_lower};
pub use mean::concentration::{
    Sides, bernstein_bound, dkw_deviation, empirical_bernstein_bound, empirical_bernstein_of, hoeffding_bentkus_bound,
    hoeffding_bound, hoeffding_deviation, hoeffding_sample_size, mcdiarmid_deviation, mcdiarmid_equal_deviation,
};
pub use mean::conformal::{conformal_coverage, conformal_rank, conformal_sample_size};
pub use mean::fraction::Fraction;
pub use mean::order::is_plainly_ordered;
pub use mean::paired::{mcnemar, paired_bound, paired_interval, paired_loss_interval};
pub use mean::sequence::ConfidenceSequence;
pub use mean::tolerance::{tolerance_rank, tolerance_sample_size};
pub use mlt_core::{Delta, Error, Result};
pub use plan::comparison::paired_sample_size;
pub use plan::error_rate::{exact_sample_size, most_errors, passing_chance, planned_sample_size};
pub use plan::width::width_sample_size;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
