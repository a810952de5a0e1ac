//! The probabilities of an automaton's arms.
//!
//! Invariant: they sum to 1 up to rounding. A step shrinks any error in the sum, so errors do not pile up.

use mlt_core::Seed;
use serde::{Deserialize, Serialize};

use crate::bandits::Tally;
use crate::draw::{covering, uniform};
use crate::{Error, Result};

/// A smaller probability becomes 0, since it would go on to shrink into the subnormal numbers, which are slow.
const NEGLIGIBLE: f64 = 1e-200;
/// How far from 1 the sum of saved probabilities may be: far more than rounding leaves.
const SLACK: f64 = 1e-6;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Mixture(pub Vec<f64>);

impl Mixture {
    pub fn prepare(&mut self, tally: &Tally) -> Result<()> {
        let arms = tally.n_arms();
        if tally.rounds() == 0 {
            self.0 = vec![1.0 / arms as f64; arms];
        }
        let is_sound = self.0.len() == arms
            && self.0.iter().all(|&probability| probability >= 0.0)
            && (self.0.iter().sum::<f64>() - 1.0).abs() <= SLACK;
        is_sound.then_some(()).ok_or(Error::Damaged("the probabilities of the arms do not sum to 1"))
    }

    #[inline]
    pub fn pick(&self, draw: Seed) -> usize {
        covering(self.0.iter().copied(), uniform(draw))
    }

    /// Moves a share `step` of all probability to `arm`.
    #[inline]
    pub fn approach(&mut self, arm: usize, step: f64) {
        for probability in &mut self.0 {
            *probability = if *probability < NEGLIGIBLE { 0.0 } else { *probability * (1.0 - step) };
        }
        self.0[arm] = (self.0[arm] + step).min(1.0);
    }
}
