//! From online to batch (Cesa-Bianchi, Conconi and Gentile, 2004).
//!
//! Each point is fixed before its row is seen, so the differences between risk and loss form a martingale, and the
//! inequality of Hoeffding and Azuma bounds their sum. By convexity, the mean point has at most the mean risk.

use std::ops::RangeInclusive;

use mlt_core::{Delta, check};

use super::Descent;
use crate::Result;
use crate::tally::allowance;

/// The mean of the points played, and a bound on its risk that needed no held-out rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BatchCertificate {
    /// The mean of the points played. The bound is for this point, not for the last one.
    pub average: Vec<f64>,
    /// The mean loss of the points played, each on the row that came next.
    pub mean_loss: f64,
    /// The most that the expected loss of `average` on a new row can be.
    pub risk_bound: f64,
    /// The probability that the bound is wrong.
    pub delta: Delta,
}

impl Descent {
    /// Certifies the mean of the points played.
    ///
    /// # Theorem
    /// Let each of `T` rounds use a fresh i.i.d. row, with `T` fixed in advance. Let the loss be convex, and lie in
    /// `losses = [a, b]` at every point of the domain for every possible row. With probability at least `1 − δ`, the
    /// mean point's risk is at most the mean loss plus `(b − a) √(ln(1/δ) / (2T))`. A second pass over the rows voids
    /// this, and so does stopping when the bound looks good.
    ///
    /// # Errors
    /// If no round was played, or `losses` is not finite or does not hold every loss seen.
    pub fn certify(&self, losses: RangeInclusive<f64>, delta: Delta) -> Result<BatchCertificate> {
        let (state, (low, high)) = (&self.0, losses.into_inner());
        check::enough("a certificate", "round", 1, state.rounds.min(1) as usize)?;
        let width = check::non_negative("the width of losses", high - low)?;
        for seen in state.extremes.into_iter().flat_map(<[f64; 2]>::from) {
            check::that((low..=high).contains(&seen), "loss", seen, "within the stated range of losses")?;
        }
        let rounds = state.rounds as f64;
        let mean_loss = state.loss.get() / rounds;
        let deviation = width * (-delta.ln() / (2.0 * rounds)).sqrt();
        let rounded = deviation + high.max(-low) + state.longest_gradient * state.domain.reach();
        let mut average: Vec<f64> = state.points.iter().map(|sum| sum.get() / rounds).collect();
        state.domain.project(&mut average);
        let risk_bound = (mean_loss + deviation + rounded * allowance(1, average.len())).min(high);
        Ok(BatchCertificate { average, mean_loss, risk_bound, delta })
    }
}
