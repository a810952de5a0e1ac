//! Prediction with expert advice: doing nearly as well as the best of `N` experts, on any sequence.
//!
//! | Learner | Loss | Regret after `T` rounds |
//! |---|---|---|
//! | [`Halving`] | mistakes, if some expert is perfect | `log₂ N` |
//! | [`Hedge`] | any in `[0, 1]` | `√(T ln N / 2)`, given `T` |
//! | [`AdaHedge`] | any in `[0, 1]` | `√(T ln N) + 33`, and far less on easy data |
//! | [`FixedShare`] | any in `[0, 1]` | about `√(T m ln(NT/m) / 2)` against `m` switches |
//! | [`Aggregator`] | squared, scaled to `[0, 1]` | `ln N / 2` |
//!
//! `predict` returns a value that holds the prediction, and only that value takes the outcome. Dropping it skips the
//! round. Neither step allocates. Every learner can be saved and resumed with serde, in a format that keeps all the
//! bits of an `f64`.
//!
//! ```
//! use mlt_online::experts::{Allocator, Hedge};
//! let mut hedge = Hedge::for_horizon(2, 100)?;
//! for _ in 0..100 {
//!     let round = hedge.predict();
//!     assert!(round.weights()[0] >= 0.5);
//!     round.update(&[0.25, 0.75])?;
//! }
//! assert!(hedge.regret().value() <= hedge.regret().bound);
//! # Ok::<(), mlt_online::Error>(())
//! ```

mod adahedge;
mod aggregator;
mod blocks;
mod elementary;
mod halving;
mod hedge;
mod lanes;
mod ledger;
mod round;
mod share;
#[cfg(test)]
mod tests;

pub use adahedge::AdaHedge;
pub use aggregator::{Aggregator, Blend};
pub use halving::{Halving, Vote};
pub use hedge::Hedge;
use mlt_core::{check, limits};
pub use round::{Allocator, Round};
pub use share::FixedShare;

use crate::Result;

fn check_experts(experts: usize) -> Result<()> {
    check::enough("learning from advice", "expert", 1, experts)?;
    Ok(check::within("experts", experts, limits::COLUMNS)?)
}

/// Beyond these rates weights would be all alike or all but one 0, and exponents could overflow.
fn check_rate(rate: f64) -> Result<f64> {
    Ok(check::that((1e-12..=100.0).contains(&rate), "rate", rate, "from 1e-12 to 100")?)
}

fn ln_count(experts: usize) -> f64 {
    libm::log(experts as f64)
}

/// Returns the rate that minimises `cost/η + ηT/8`. A lone expert costs nothing, and any rate will do for it.
fn tuned_rate(cost: f64, horizon: u64) -> Result<f64> {
    let horizon = check::positive("horizon", horizon as f64)?;
    Ok((8.0 * cost / horizon).sqrt().max(1e-12))
}
