//! The pursuit automaton (Thathachar and Sastry, 1986): after each round the probabilities become `p + λ(eₘ − p)`,
//! where `m` is the arm with the highest mean so far, whichever arm was pulled.

use mlt_core::{Seed, check};
use serde::{Deserialize, Serialize};

use super::mixture::Mixture;
use crate::Result;
use crate::bandits::{Strategy, Tally};
use crate::draw::greatest;

/// The pursuit automaton. Its chance of settling on a wrong arm falls to 0 with the rate; no bound on it is stated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pursuit {
    rate: f64,
    sweeps: u32,
    probabilities: Mixture,
    #[serde(skip)]
    means: Vec<f64>,
}

impl Pursuit {
    /// Sets the rate `λ`, above 0 and below 1.
    pub fn new(rate: f64) -> Self {
        Self { rate, sweeps: 10, probabilities: Mixture::default(), means: Vec::new() }
    }

    /// Sets how often every arm is pulled before the pursuit starts. The default is 10.
    #[must_use]
    pub fn sweeps(self, sweeps: u32) -> Self {
        Self { sweeps, ..self }
    }

    /// Returns the probability of each arm in the next round of pursuit.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities.0
    }
}

impl Strategy for Pursuit {
    fn prepare(&mut self, tally: &Tally) -> Result<()> {
        check::open_unit("rate", self.rate)?;
        self.means = (0..tally.n_arms()).map(|arm| tally.mean(arm)).collect();
        self.probabilities.prepare(tally)
    }

    #[inline]
    fn choose(&self, tally: &Tally, draw: Seed) -> usize {
        tally.opening(self.sweeps).unwrap_or_else(|| self.probabilities.pick(draw))
    }

    #[inline]
    fn learn(&mut self, tally: &Tally, arm: usize, _: f64, _: Seed) {
        self.means[arm] = tally.mean(arm);
        if tally.opening(self.sweeps).is_none() {
            self.probabilities.approach(greatest(self.means.iter().copied()), self.rate);
        }
    }
}
