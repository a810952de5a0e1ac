//! Exp3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002), in its form for losses, which needs no added exploration.
//!
//! An arm is pulled with probability `p ∝ exp(−ηL)`, and its `L` grows by `(1 − reward)/p`: an unbiased estimate of
//! its loss.
//!
//! Invariant: the exponents are the state and the weights follow from them, so a weight that underflows can return.

use mlt_core::{Seed, check};
use serde::{Deserialize, Serialize};

use super::{Bandit, ExpectedRegret, Strategy, Tally};
use crate::draw::{covering, uniform};
use crate::{Error, Result};

/// When the weights sum to less than this, the exponents are shifted so that the least is 0.
const LEAST_TOTAL: f64 = 1e-30;
/// A weight whose exponent is past this counts as 0. It is below 1e-230 of the total, and subnormal numbers are slow.
const NEGLIGIBLE: f64 = 600.0;

/// Exponential weights on estimated losses, for rewards that follow no distribution.
///
/// # Theorem
/// Let every arm's rewards be fixed before play. After `t` rounds on `K` arms, the expected regret against the best
/// arm is at most `ln K / η + ηtK/2`. For a horizon `T` the rate is `η = √(2 ln K / (TK))`, which gives `√(2TK ln K)`
/// at `t = T`. Play may go on past the horizon, and the bound then grows linearly.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exp3 {
    horizon: u64,
    /// `ηL` of each arm, less a common shift.
    exponents: Vec<f64>,
    #[serde(skip)]
    rate: f64,
    #[serde(skip)]
    weights: Vec<f64>,
    #[serde(skip)]
    total: f64,
}

impl Exp3 {
    /// Tunes the rate for `horizon` rounds, which must be at least 1.
    pub fn new(horizon: u64) -> Self {
        Self { horizon, exponents: Vec::new(), rate: 0.0, weights: Vec::new(), total: 0.0 }
    }

    fn bound(&self, rounds: u64, arms: usize) -> f64 {
        let rate = self.rate_on(arms);
        libm::log(arms as f64) / rate + rate * rounds as f64 * arms as f64 / 2.0
    }

    fn rate_on(&self, arms: usize) -> f64 {
        (2.0 * libm::log(arms as f64) / (self.horizon as f64 * arms as f64)).sqrt()
    }

    #[inline]
    fn add_up(&mut self) {
        self.total = self.weights.iter().sum();
        if self.total < LEAST_TOTAL {
            self.shift();
        }
    }

    #[cold]
    fn shift(&mut self) {
        let least = self.exponents.iter().copied().fold(f64::INFINITY, f64::min);
        for (exponent, kept) in self.exponents.iter_mut().zip(&mut self.weights) {
            *exponent -= least;
            *kept = weight(*exponent);
        }
        self.total = self.weights.iter().sum();
    }
}

#[inline]
fn weight(exponent: f64) -> f64 {
    if exponent > NEGLIGIBLE { 0.0 } else { libm::exp(-exponent) }
}

impl Strategy for Exp3 {
    fn prepare(&mut self, tally: &Tally) -> Result<()> {
        check::positive("horizon", self.horizon as f64)?;
        if tally.rounds() == 0 {
            self.exponents = vec![0.0; tally.n_arms()];
        }
        if self.exponents.len() != tally.n_arms() || !self.exponents.iter().all(|e| (0.0..f64::INFINITY).contains(e)) {
            return Err(Error::Damaged("each arm needs a finite estimate of its loss, at least 0"));
        }
        self.rate = self.rate_on(tally.n_arms());
        self.weights = self.exponents.iter().copied().map(weight).collect();
        self.add_up();
        Ok(())
    }

    #[inline]
    fn choose(&self, _: &Tally, draw: Seed) -> usize {
        covering(self.weights.iter().copied(), uniform(draw) * self.total)
    }

    #[inline]
    fn learn(&mut self, _: &Tally, arm: usize, reward: f64, _: Seed) {
        if reward < 1.0 {
            self.exponents[arm] += self.rate * (1.0 - reward) * self.total / self.weights[arm];
            self.weights[arm] = weight(self.exponents[arm]);
            self.add_up();
        }
    }

    fn expected_regret_bound(&self, rounds: u64, means: &[f64]) -> Result<Option<f64>> {
        check::positive("horizon", self.horizon as f64)?;
        check::enough("a bandit", "arms", 2, means.len())?;
        Ok(Some(self.bound(rounds, means.len())))
    }
}

impl Bandit<Exp3> {
    /// Returns the regret against the arm that would have paid `best_total` over the rounds so far. The rewards need
    /// follow no distribution, but must not depend on the player's choices.
    ///
    /// # Errors
    /// Unless `best_total` lies between 0 and the number of rounds.
    pub fn regret_against(&self, best_total: f64) -> Result<ExpectedRegret> {
        let (tally, rounds) = (self.tally(), self.tally().rounds());
        check::that((0.0..=rounds as f64).contains(&best_total), "best_total", best_total, "from 0 to the rounds")?;
        let this_run = best_total - tally.rewards().iter().sum::<f64>();
        Ok(ExpectedRegret { rounds, this_run, bound_on_mean: Some(self.strategy().bound(rounds, tally.n_arms())) })
    }
}
