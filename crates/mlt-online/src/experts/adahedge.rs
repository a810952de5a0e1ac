//! AdaHedge: Hedge at a rate that the losses set (de Rooij, van Erven, Grünwald and Koolen, 2014).
//!
//! A round's mixability gap is the learner's loss less the mix loss `−ln(Σ wᵢ exp(−ηℓᵢ)) / η`. With `Δ` the sum of the
//! gaps, the regret is at most `Δ + ln N / η` for any rates that never rise, and the rate is set to `ln N / Δ`.
//!
//! While the rate stands still, mix losses telescope, so a stretch of rounds needs one logarithm. The paper sets the
//! rate in every round; here a stretch has one round at first, and later 16. Each gap is at most `min(1, η/8)`, and `Δ`
//! is less than 16 above its value at the last setting, so `Δ² ≤ T ln N / 4 + 16Δ`.

use mlt_core::simd::lane;
use serde::{Deserialize, Serialize};

use super::hedge;
use super::round::{Play, Stakes};
use super::{Allocator, Round, ln_count};
use crate::restore::{Restore, require, restored};
use crate::tally::allowance;
use crate::{Regret, Result};

/// Rounds between settings of the rate, once the first [`EAGER_ROUNDS`] have passed.
const STRETCH: u64 = 16;
const EAGER_ROUNDS: u64 = 256;
/// Stands for a gap of 0, at which the rate would be infinite.
const FIRST_GAP: f64 = 1e-9;

/// Exponential weights that need neither a rate nor a horizon.
///
/// # Theorem
/// For any losses in `[0, 1]`, the regret against the best of `N ≥ 2` experts is at most twice the summed mixability
/// gap, which is the bound reported. After `T` rounds that is at most `√(T ln N) + 33`. It stops growing once one
/// expert stays clearly ahead.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AdaHedge(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    hedge: hedge::State,
    /// An upper bound on `Δ` at the start of this stretch.
    gap: f64,
    /// The learner's loss in this stretch.
    loss: f64,
    /// The potential at the start of this stretch.
    shift: f64,
    mass: f64,
}

impl AdaHedge {
    /// Starts with equal weights.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts.
    pub fn new(experts: usize) -> Result<Self> {
        let hedge = hedge::State::new(experts, rate(experts, FIRST_GAP))?;
        Ok(Self(State { gap: FIRST_GAP, loss: 0.0, shift: hedge.potential.shift, mass: hedge.potential.mass, hedge }))
    }
}

/// A lone expert is treated as two, to keep the rate above 0.
fn rate(experts: usize, gap: f64) -> f64 {
    ln_count(experts.max(2)) / gap
}

impl Allocator for AdaHedge {
    #[inline]
    fn predict(&mut self) -> Round<'_> {
        Round(&mut self.0)
    }

    fn regret(&self) -> Regret {
        self.0.hedge.ledger.regret(self.0.gap + self.0.gap_so_far(), 1.0)
    }
}

impl State {
    /// Returns an upper bound on `Δ`. The part for rounding also keeps the rate too low to magnify a total's excess.
    fn gap_so_far(&self) -> f64 {
        let hedge::State { rate, potential, ledger, .. } = &self.hedge;
        let mix_loss = (potential.shift - self.shift) - lane::ln(potential.mass / self.mass) / rate;
        self.gap + (self.loss - mix_loss).max(0.0) + (1.0 + self.gap) * allowance(STRETCH, ledger.experts)
    }
}

impl Play for State {
    fn stakes(&self) -> &Stakes {
        &self.hedge.stakes
    }

    fn rounds(&self) -> u64 {
        self.hedge.ledger.rounds
    }

    fn settle(&mut self, losses: &[f64]) -> f64 {
        let loss = self.hedge.settle(losses);
        self.loss += loss;
        if self.rounds() < EAGER_ROUNDS || self.rounds().is_multiple_of(STRETCH) {
            self.gap = self.gap_so_far();
            self.hedge.set_rate(rate(self.hedge.ledger.experts, self.gap));
            (self.loss, self.shift, self.mass) = (0.0, self.hedge.potential.shift, self.hedge.potential.mass);
        }
        loss
    }
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        self.hedge.rebuild()?;
        let (experts, rounds) = (self.hedge.ledger.experts, self.rounds());
        let least_gap = FIRST_GAP.max(allowance(rounds, experts) / 2.0);
        require((least_gap..=2.0 * rounds as f64 + 1.0).contains(&self.gap), "its gap does not fit its rounds")?;
        require(self.hedge.rate == rate(experts, self.gap), "its rate does not follow from its gap")?;
        let is_stretch = [self.loss, self.hedge.potential.shift - self.shift]
            .iter()
            .all(|loss| (-1.0..=STRETCH as f64).contains(loss));
        require(is_stretch && self.mass.is_finite() && self.mass > 0.0, "its last stretch of rounds is impossible")
    }
}
