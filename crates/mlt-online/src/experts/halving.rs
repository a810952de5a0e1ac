//! Halving: the majority vote of the experts that have never erred (Littlestone, 1988).
//!
//! Invariant: after `m` mistakes, between 1 and `N / 2ᵐ` experts are left.

use mlt_core::check;
use serde::{Deserialize, Serialize};

use super::check_experts;
use crate::restore::{Restore, require, require_rounds, restored};
use crate::{Error, Regret, Result};

/// Predicts yes or no, when some expert is perfect.
///
/// # Theorem
/// If one of `N` experts never errs, halving makes at most `⌊log₂ N⌋` mistakes, since each removes at least half of
/// those that are left.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Halving(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    unbeaten: Vec<bool>,
    rounds: u64,
    mistakes: u32,
}

impl Halving {
    /// Starts with every expert.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts.
    pub fn new(experts: usize) -> Result<Self> {
        check_experts(experts)?;
        Ok(Self(State { unbeaten: vec![true; experts], rounds: 0, mistakes: 0 }))
    }

    /// Takes the vote. A tie gives yes.
    ///
    /// # Errors
    /// If there is not one answer for each expert.
    pub fn predict<'a>(&'a mut self, advice: &'a [bool]) -> Result<Vote<'a>> {
        check::length("answers", self.0.unbeaten.len(), advice.len())?;
        let (mut yes, mut no) = (0, 0);
        for (&unbeaten, &answer) in self.0.unbeaten.iter().zip(advice) {
            (yes, no) = (yes + u32::from(unbeaten & answer), no + u32::from(unbeaten & !answer));
        }
        Ok(Vote { state: &mut self.0, advice, yes, no })
    }

    /// Tells for each expert whether it has never erred.
    pub fn unbeaten(&self) -> &[bool] {
        &self.0.unbeaten
    }

    /// Returns the account of the rounds so far, in mistakes.
    pub fn regret(&self) -> Regret {
        let State { unbeaten, rounds, mistakes } = &self.0;
        Regret { rounds: *rounds, loss: f64::from(*mistakes), best_loss: 0.0, bound: unbeaten.len().ilog2().into() }
    }
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        check_experts(self.unbeaten.len())?;
        require_rounds(self.rounds)?;
        let most = self.unbeaten.len().checked_shr(self.mistakes).unwrap_or(0);
        let left = self.unbeaten.iter().filter(|&&unbeaten| unbeaten).count();
        require((1..=most).contains(&left), "its experts do not fit its mistakes")
    }
}

/// A vote that waits for its truth.
#[derive(Debug)]
#[must_use = "a vote that is dropped teaches nothing"]
pub struct Vote<'a> {
    state: &'a mut State,
    advice: &'a [bool],
    yes: u32,
    no: u32,
}

impl Vote<'_> {
    /// Returns the majority's answer.
    pub fn value(&self) -> bool {
        self.yes >= self.no
    }

    /// Takes the truth, and tells whether the vote was a mistake.
    ///
    /// # Errors
    /// [`Error::NoPerfectExpert`] if no expert would be left.
    pub fn update(self, truth: bool) -> Result<bool> {
        if (if truth { self.yes } else { self.no }) == 0 {
            return Err(Error::NoPerfectExpert { round: self.state.rounds + 1 });
        }
        let is_mistake = self.value() != truth;
        self.state.unbeaten.iter_mut().zip(self.advice).for_each(|(unbeaten, &answer)| *unbeaten &= answer == truth);
        self.state.mistakes += u32::from(is_mistake);
        self.state.rounds += 1;
        Ok(is_mistake)
    }
}
