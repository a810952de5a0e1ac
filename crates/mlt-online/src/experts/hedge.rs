//! Hedge: exponential weights at a fixed rate (Freund and Schapire, 1997).
//!
//! Expert `i` has a weight in proportion to `exp(−ηLᵢ)`, where `Lᵢ` is its total loss so far.

use serde::{Deserialize, Serialize};

use super::lanes;
use super::ledger::{Ledger, Potential};
use super::round::{Play, Stakes};
use super::{Allocator, Round, check_experts, check_rate, ln_count, tuned_rate};
use crate::restore::{Restore, restored};
use crate::{Regret, Result};

/// Exponential weights at a fixed rate.
///
/// # Theorem
/// For any losses in `[0, 1]`, the regret against the best of `N` experts after `T` rounds at rate `η` is at most
/// `ln N / η + ηT / 8`. Proof: Hoeffding's lemma, applied to `ln Σ exp(−ηLᵢ)` in each round.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Hedge(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub rate: f64,
    pub ledger: Ledger,
    #[serde(skip)]
    pub stakes: Stakes,
    #[serde(skip)]
    pub potential: Potential,
}

impl Hedge {
    /// Starts with equal weights.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts, and the rate is from `1e-12` to 100.
    pub fn new(experts: usize, rate: f64) -> Result<Self> {
        State::new(experts, check_rate(rate)?).map(Self)
    }

    /// Takes the rate `√(8 ln N / T)`, at which the bound after `T = horizon` rounds is `√(T ln N / 2)`. Play may go on
    /// beyond the horizon, and the bound then grows linearly.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts, and at least one round.
    pub fn for_horizon(experts: usize, horizon: u64) -> Result<Self> {
        check_experts(experts)?;
        Self::new(experts, tuned_rate(ln_count(experts), horizon)?)
    }
}

impl Allocator for Hedge {
    #[inline]
    fn predict(&mut self) -> Round<'_> {
        Round(&mut self.0)
    }

    fn regret(&self) -> Regret {
        let State { rate, ledger, .. } = &self.0;
        ledger.regret(ln_count(ledger.experts) / rate + rate * ledger.rounds as f64 / 8.0, 1.0)
    }
}

impl State {
    pub fn new(experts: usize, rate: f64) -> Result<Self> {
        let ledger = Ledger::new(experts)?;
        let mut state = Self { rate, ledger, stakes: Stakes::default(), potential: Potential::default() };
        state.rebuild()?;
        Ok(state)
    }

    /// Checks the ledger, and makes from it all that is not saved.
    pub fn rebuild(&mut self) -> Result<()> {
        self.ledger.restore()?;
        self.stakes = Stakes::even(self.ledger.experts);
        self.set_rate(self.rate);
        Ok(())
    }

    pub fn set_rate(&mut self, rate: f64) {
        self.rate = rate;
        self.potential = lanes::unrolled(
            self.ledger.experts,
            #[inline(always)]
            |blocks| self.ledger.weigh(rate, &mut self.stakes.weights[..blocks]),
        );
    }
}

impl Play for State {
    fn stakes(&self) -> &Stakes {
        &self.stakes
    }

    fn rounds(&self) -> u64 {
        self.ledger.rounds
    }

    fn settle(&mut self, losses: &[f64]) -> f64 {
        lanes::unrolled(
            self.ledger.experts,
            #[inline(always)]
            |blocks| {
                let loss = self.stakes.take(losses, blocks);
                self.ledger.charge(loss, self.stakes.losses[..blocks].iter().copied());
                self.potential = self.ledger.weigh(self.rate, &mut self.stakes.weights[..blocks]);
                loss
            },
        )
    }
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        check_rate(self.rate)?;
        self.rebuild()
    }
}
