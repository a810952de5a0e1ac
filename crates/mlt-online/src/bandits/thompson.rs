//! Thompson sampling: pull each arm with the posterior probability that it is the best.
//!
//! An arm with `s` successes and `f` failures has the posterior `Beta(1 + s, 1 + f)`. A reward `r` counts as a success
//! with probability `r` (Agrawal and Goyal, 2012), which keeps the mean and makes every arm a coin.

use mlt_core::Seed;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Beta, Distribution};
use serde::{Deserialize, Serialize};

use super::{Strategy, Tally};
use crate::draw::{greatest, uniform};
use crate::{Error, Result};

/// Thompson sampling from uniform priors.
///
/// No bound is stated: its expected regret on coins grows at the best possible rate, but the proofs of that leave
/// constants open.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thompson {
    successes: Vec<u64>,
}

impl Thompson {
    /// Returns the strategy, which has no parameters.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Strategy for Thompson {
    fn prepare(&mut self, tally: &Tally) -> Result<()> {
        if tally.rounds() == 0 {
            self.successes = vec![0; tally.n_arms()];
        }
        let is_sound = self.successes.len() == tally.n_arms()
            && self.successes.iter().zip(tally.pulls()).all(|(successes, pulls)| successes <= pulls);
        is_sound.then_some(()).ok_or(Error::Damaged("the successes do not fit the pulls"))
    }

    fn choose(&self, tally: &Tally, draw: Seed) -> usize {
        let mut rng = ChaCha8Rng::seed_from_u64(draw.bits());
        greatest(self.successes.iter().zip(tally.pulls()).map(|(&successes, &pulls)| {
            let posterior = Beta::new((1 + successes) as f64, (1 + pulls - successes) as f64);
            posterior.expect("both shapes are at least 1").sample(&mut rng)
        }))
    }

    fn learn(&mut self, _: &Tally, arm: usize, reward: f64, draw: Seed) {
        self.successes[arm] += u64::from(uniform(draw) < reward);
    }
}
