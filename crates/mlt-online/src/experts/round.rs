//! The game of spreading a unit of weight over experts, and losing the weighted mean of their losses.

use mlt_core::check;

use super::blocks::Blocks;
use super::lanes;
use crate::{Error, Regret, Result};

/// A learner that spreads its weight over experts, whose losses lie in `[0, 1]`.
///
/// Its loss is the weighted mean of theirs. That bounds the loss of the weighted mean of their forecasts if the loss
/// is convex, and is the expected loss of an expert drawn by weight. It says nothing of a majority vote.
pub trait Allocator {
    /// Starts a round.
    fn predict(&mut self) -> Round<'_>;

    /// Returns the account of the rounds so far.
    fn regret(&self) -> Regret;
}

/// The weights of a round, and room for its losses. Padding is 0 in both.
#[derive(Debug, Clone, Default)]
pub(super) struct Stakes {
    pub experts: usize,
    pub weights: Blocks,
    pub losses: Blocks,
}

impl Stakes {
    pub fn even(experts: usize) -> Self {
        let weights = Blocks::filled(experts, 1.0 / experts as f64, 0.0);
        Self { experts, weights, losses: Blocks::filled(experts, 0.0, 0.0) }
    }

    /// Keeps the losses, which fill so many blocks, and returns their weighted mean.
    #[inline(always)]
    pub fn take(&mut self, losses: &[f64], blocks: usize) -> f64 {
        lanes::load(losses, 0.0, &mut self.losses[..blocks]);
        lanes::dot(&self.weights[..blocks], &self.losses[..blocks])
    }
}

/// What a [`Round`] needs of its learner.
pub(super) trait Play: std::fmt::Debug {
    fn stakes(&self) -> &Stakes;

    fn rounds(&self) -> u64;

    /// Charges losses that were checked, sets the next weights, and returns the learner's loss.
    fn settle(&mut self, losses: &[f64]) -> f64;
}

/// Weights that wait for their losses.
#[derive(Debug)]
#[must_use = "a round that is dropped teaches nothing"]
pub struct Round<'a>(pub(super) &'a mut dyn Play);

impl Round<'_> {
    /// Returns each expert's weight. They sum to 1.
    #[inline]
    pub fn weights(&self) -> &[f64] {
        let stakes = self.0.stakes();
        &stakes.weights.as_flattened()[..stakes.experts]
    }

    /// Takes each expert's loss, and returns the learner's.
    ///
    /// # Errors
    /// If there is not one loss for each expert, or [`Error::ExpertOutOfRange`] if one is not in `[0, 1]`.
    #[inline]
    pub fn update(self, losses: &[f64]) -> Result<f64> {
        check::length("losses", self.0.stakes().experts, losses.len())?;
        let is_bad = |loss: f64| !(0.0..=1.0).contains(&loss);
        // The pass without an early exit vectorises.
        if losses.iter().fold(false, |any, &loss| any | is_bad(loss)) {
            let at = losses.iter().take_while(|&&loss| !is_bad(loss)).count();
            let (expert, round, value) = (at + 1, self.0.rounds() + 1, losses[at]);
            return Err(Error::ExpertOutOfRange { what: "loss", expert, round, value, low: 0.0, high: 1.0 });
        }
        Ok(self.0.settle(losses))
    }
}
