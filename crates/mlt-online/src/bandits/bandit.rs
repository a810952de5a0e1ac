//! The order of play that all strategies share.
//!
//! Invariant: a round's random draws depend on the seed and the round alone, so no generator is ever saved.

use mlt_core::{Seed, check};
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::{Error, Result};

/// A rule for picking arms. A [`Bandit`] calls it, and has checked every argument.
pub trait Strategy {
    /// Checks the strategy against `tally`, and works out what it keeps at hand. It is called on a new strategy and
    /// on one that was loaded, so it must not disturb what was learned.
    ///
    /// # Errors
    /// If a parameter is out of range, or the saved state does not fit the tally.
    fn prepare(&mut self, tally: &Tally) -> Result<()>;

    /// Returns the arm to pull, which must be below `tally.n_arms()`. `draw` is fresh in each round.
    fn choose(&self, tally: &Tally, draw: Seed) -> usize;

    /// Learns that `arm` paid `reward`, which `tally` already holds. `draw` is independent of that of the choice.
    fn learn(&mut self, tally: &Tally, arm: usize, reward: f64, draw: Seed);

    /// Returns a proved bound on the expected regret after `rounds` rounds, if the arms pay independent rewards with
    /// these `means`. By default none is stated.
    ///
    /// # Errors
    /// If the bound cannot be worked out for these means.
    fn expected_regret_bound(&self, rounds: u64, means: &[f64]) -> Result<Option<f64>> {
        let _ = (rounds, means);
        Ok(None)
    }
}

/// The regret of one run, beside a bound on its **expectation**. A single run may exceed the bound.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ExpectedRegret {
    /// The rounds played.
    pub rounds: u64,
    /// The regret of this run.
    pub this_run: f64,
    /// The most that the mean of `this_run` over all runs can be, where a bound is stated.
    pub bound_on_mean: Option<f64>,
}

/// A player that [chooses](Self::choose) an arm, and only then takes its [reward](Self::reward).
///
/// It can be saved with serde at any moment, between those two calls too, and is checked when loaded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "State<S>", bound(deserialize = "S: Strategy + Deserialize<'de>"))]
pub struct Bandit<S>(State<S>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct State<S> {
    strategy: S,
    tally: Tally,
    seed: u64,
    chosen: Option<usize>,
}

impl<S: Strategy> TryFrom<State<S>> for Bandit<S> {
    type Error = Error;

    fn try_from(mut state: State<S>) -> Result<Self> {
        state.tally.check()?;
        state.strategy.prepare(&state.tally)?;
        let mut again = Self(state);
        if again.0.chosen.take().is_some_and(|saved| saved != again.choose()) {
            return Err(Error::Damaged("the arm that waits for a reward is not the strategy's choice"));
        }
        Ok(again)
    }
}

impl<S: Strategy> Bandit<S> {
    /// Starts to play on `arms` arms.
    ///
    /// # Errors
    /// If there are fewer than 2 arms or more than 2²⁴, or a parameter of the strategy is out of range.
    pub fn new(arms: usize, strategy: S, seed: Seed) -> Result<Self> {
        State { strategy, tally: Tally::new(arms)?, seed: seed.derive("bandit").bits(), chosen: None }.try_into()
    }

    /// Returns the arm to pull, counting from 0. It stays the same until its reward is given.
    #[inline]
    pub fn choose(&mut self) -> usize {
        let draw = self.draw(0);
        let State { strategy, tally, chosen, .. } = &mut self.0;
        *chosen.get_or_insert_with(|| strategy.choose(tally, draw))
    }

    /// Takes the reward of the chosen arm, and ends the round. It allocates nothing.
    ///
    /// # Errors
    /// [`Error::NoChoice`] before an arm is chosen, and [`Error::OutOfRange`] unless the reward lies in `[0, 1]`.
    #[inline]
    pub fn reward(&mut self, reward: f64) -> Result<()> {
        let draw = self.draw(1);
        let State { strategy, tally, chosen, .. } = &mut self.0;
        let round = tally.rounds() + 1;
        let Some(arm) = *chosen else { return Err(Error::NoChoice { round }) };
        if !(0.0..=1.0).contains(&reward) {
            return Err(Error::OutOfRange { what: "reward", round, value: reward, low: 0.0, high: 1.0 });
        }
        *chosen = None;
        tally.add(arm, reward);
        strategy.learn(tally, arm, reward, draw);
        Ok(())
    }

    /// Returns the pulls and rewards so far.
    pub fn tally(&self) -> &Tally {
        &self.0.tally
    }

    /// Returns the strategy.
    pub fn strategy(&self) -> &S {
        &self.0.strategy
    }

    /// Returns the regret `Σ pulls · (best mean − mean)`, given the arms' true `means`, which a simulation knows.
    /// The observed means are no substitute: with them the bound is not proved.
    ///
    /// # Errors
    /// Unless there is one mean in `[0, 1]` for each arm.
    pub fn regret(&self, means: &[f64]) -> Result<ExpectedRegret> {
        let (tally, rounds) = (self.tally(), self.tally().rounds());
        check::length("means", tally.n_arms(), means.len())?;
        let best = best_mean(means)?;
        let this_run = tally.pulls().iter().zip(means).map(|(&pulls, mean)| pulls as f64 * (best - mean)).sum();
        Ok(ExpectedRegret { rounds, this_run, bound_on_mean: self.strategy().expected_regret_bound(rounds, means)? })
    }

    #[inline]
    fn draw(&self, half: u64) -> Seed {
        Seed::from(self.0.seed).nth(2 * self.0.tally.rounds() + half)
    }
}

/// Checks that the means lie in `[0, 1]`, and returns the greatest.
pub(crate) fn best_mean(means: &[f64]) -> Result<f64> {
    check::each("mean", means, "from 0 to 1", |mean| (0.0..=1.0).contains(&mean))?;
    Ok(means.iter().copied().fold(0.0, f64::max))
}
