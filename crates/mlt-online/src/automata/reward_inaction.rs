//! The linear reward–inaction automaton: when arm `a` pays `r`, the probabilities become `p + λr(eₐ − p)`.
//!
//! The bound on its failures follows Lakshmivarahan and Thathachar (1976). Let `q` be the probability of the best
//! arms, `μ₁` their mean, `μ₂` the next mean, and `V(y) = (eʸ − 1)/y`. In one round `exp(−yq/λ)` changes on average by
//! at most a positive multiple of `μ₂V(yq) − μ₁V(yq − y)`; coins are the worst rewards, by convexity. As `ln V` is
//! convex, that is at most 0 for all `q` if `V(y) ≤ μ₁/μ₂`. Then `exp(−yq/λ)` is a supermartingale, and `q` ends at 0
//! or 1.

use mlt_core::{Seed, check};
use serde::{Deserialize, Serialize};

use super::mixture::Mixture;
use crate::Result;
use crate::bandits::{Strategy, Tally, best_mean};

/// The linear reward–inaction automaton. It moves towards an arm that pays, and ignores a reward of 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RewardInaction {
    rate: f64,
    probabilities: Mixture,
}

impl RewardInaction {
    /// Sets the rate `λ`, above 0 and below 1.
    pub fn new(rate: f64) -> Self {
        Self { rate, probabilities: Mixture::default() }
    }

    /// Returns the probability of each arm in the next round.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities.0
    }

    /// Returns a bound on the probability that a new automaton of this rate settles on an arm that is not best.
    ///
    /// # Theorem
    /// Let the rewards be independent, with these `means`. Let a share `q` of the arms have the best mean `μ₁`, let
    /// `μ₂` be the next, and let `x = y/λ` where `(eʸ − 1)/y = μ₁/μ₂`. The probability is at most
    /// `(exp(−xq) − exp(−x)) / (1 − exp(−x))`.
    ///
    /// # Errors
    /// If the rate or a mean is out of range, or there are fewer than 2 means.
    pub fn failure_bound(&self, means: &[f64]) -> Result<f64> {
        check::open_unit("rate", self.rate)?;
        check::enough("a bandit", "arms", 2, means.len())?;
        let best = best_mean(means)?;
        let next = means.iter().copied().filter(|&mean| mean < best).fold(0.0, f64::max);
        let share = means.iter().filter(|&&mean| mean == best).count() as f64 / means.len() as f64;
        if next == 0.0 {
            return Ok(0.0);
        }
        // Any y below the root is valid, so the search keeps its lower end. e⁷⁰⁰ is finite.
        let (mut y, mut beyond) = (0.0_f64, 700.0);
        for _ in 0..64 {
            let middle = y.midpoint(beyond);
            if libm::expm1(middle) / middle <= best / next { y = middle } else { beyond = middle }
        }
        let x = y / self.rate;
        let bound = libm::exp(-x * share) * libm::expm1(-x * (1.0 - share)) / libm::expm1(-x);
        // The limit as x falls to 0 is the most that the bound can be, and replaces 0/0.
        Ok(bound.min(1.0 - share))
    }
}

impl Strategy for RewardInaction {
    fn prepare(&mut self, tally: &Tally) -> Result<()> {
        check::open_unit("rate", self.rate)?;
        self.probabilities.prepare(tally)
    }

    #[inline]
    fn choose(&self, _: &Tally, draw: Seed) -> usize {
        self.probabilities.pick(draw)
    }

    #[inline]
    fn learn(&mut self, _: &Tally, arm: usize, reward: f64, _: Seed) {
        self.probabilities.approach(arm, self.rate * reward);
    }
}
