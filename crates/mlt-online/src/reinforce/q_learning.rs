//! Tabular Q-learning (Watkins and Dayan, 1992).
//!
//! The `n`th visit to a pair moves its value a share `(H + 1)/(H + n)` of the way to `r + γ max Q(next)`, where
//! `H = 1/(1 − γ)`. The values converge to the optimal ones if every pair is visited for ever. No bound is stated:
//! random exploration can need a time exponential in the number of states.

use mlt_core::{Seed, check};
use serde::{Deserialize, Serialize};

use super::agent::Turns;
use super::{Agent, Step};
use crate::Result;
use crate::draw::{greatest, uniform};
use crate::restore::{Restore, require, restored};

/// Q-learning from values of 0. A step allocates nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QLearning(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct State {
    turns: Turns,
    exploration: f64,
    seed: u64,
    values: Vec<f64>,
    visits: Vec<u64>,
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        let pairs = self.turns.pairs()?;
        check::unit("exploration", self.exploration)?;
        require(self.values.len() == pairs && self.visits.len() == pairs, "its tables have the wrong size")?;
        require(self.visits.iter().all(|&visits| visits <= self.turns.steps), "it has more visits than steps")?;
        require(self.values.iter().all(|value| (0.0..1e17).contains(value)), "a value is out of range")
    }
}

impl QLearning {
    /// Starts an agent that acts at random in a share `exploration` of its steps, and otherwise greedily.
    ///
    /// # Errors
    /// If `discount` is outside `[0, 1)`, `exploration` is outside `[0, 1]`, or the table is empty or too large.
    pub fn new(states: u32, actions: u32, discount: f64, exploration: f64, seed: Seed) -> Result<Self> {
        let turns = Turns::new(states, actions, discount);
        let (pairs, exploration) = (turns.pairs()?, check::unit("exploration", exploration)?);
        let seed = seed.derive("q-learning").bits();
        Ok(Self(State { turns, exploration, seed, values: vec![0.0; pairs], visits: vec![0; pairs] }))
    }

    /// Returns the estimated value of each action, state by state.
    pub fn values(&self) -> &[f64] {
        &self.0.values
    }

    fn row(&self, state: usize) -> impl Iterator<Item = f64> {
        let actions = self.0.turns.actions as usize;
        self.0.values[state * actions..][..actions].iter().copied()
    }
}

impl Agent for QLearning {
    fn act(&mut self, state: u32) -> Result<u32> {
        let state = self.0.turns.check_state(state)?;
        let draw = Seed::from(self.0.seed).nth(self.0.turns.steps);
        let action = if uniform(draw) < self.0.exploration {
            draw.nth(0).bits() % u64::from(self.0.turns.actions)
        } else {
            greatest(self.row(state)) as u64
        };
        Ok(self.0.turns.begin(state, action as u32))
    }

    fn observe(&mut self, step: Step) -> Result<()> {
        let pair = self.0.turns.end(step)?;
        let discount = self.0.turns.discount;
        let target = step.reward + discount * self.row(step.next as usize).fold(0.0, f64::max);
        let (State { values, visits, .. }, horizon) = (&mut self.0, 1.0 / (1.0 - discount));
        visits[pair] += 1;
        values[pair] += (horizon + 1.0) / (horizon + visits[pair] as f64) * (target - values[pair]);
        Ok(())
    }
}
