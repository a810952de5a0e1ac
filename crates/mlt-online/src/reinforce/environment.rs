//! The two ways to meet a process: one step after another, or at any state on demand.

use mlt_core::{Seed, check};

use crate::Result;
use crate::draw::{covering, uniform};
use crate::mdp::{Mdp, Transition};

/// What an action led to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The state reached.
    pub next: u32,
    /// The reward, from 0 to 1.
    pub reward: f64,
}

/// A process that is in one state at a time, and never ends. Every state has the same actions, numbered from 0.
pub trait Environment {
    /// Returns the present state.
    fn state(&self) -> u32;
    /// Takes an action.
    fn step(&mut self, action: u32) -> Step;
}

/// A process that can be sampled at any state and action, and whose mean rewards are known.
pub trait Generative: Sync {
    /// Returns the number of states.
    fn n_states(&self) -> u32;
    /// Returns the number of actions in every state.
    fn n_actions(&self) -> u32;
    /// Returns the mean reward, from 0 to 1.
    fn reward(&self, state: u32, action: u32) -> f64;
    /// Draws the next state, with all randomness taken from `draw`.
    fn next(&self, state: u32, action: u32, draw: Seed) -> u32;
}

/// An [`Mdp`] as a generative model. A terminal state leads to itself and pays 0.
#[derive(Debug, Clone, Copy)]
pub struct Simulator<'a> {
    mdp: &'a Mdp,
    actions: u32,
}

impl<'a> Simulator<'a> {
    /// Wraps a process.
    ///
    /// # Errors
    /// Unless all states but the terminal ones have the same actions, numbered from 0 without a gap.
    pub fn new(mdp: &'a Mdp) -> Result<Self> {
        let lists = || (0..mdp.n_states() as u32).map(|state| mdp.actions(state)).filter(|list| !list.is_empty());
        let actions = lists().flatten().max().map_or(1, |&last| last as usize + 1);
        lists().try_for_each(|list| check::length("actions in every state", actions, list.len()))?;
        Ok(Self { mdp, actions: actions as u32 })
    }
}

impl Generative for Simulator<'_> {
    fn n_states(&self) -> u32 {
        self.mdp.n_states() as u32
    }

    fn n_actions(&self) -> u32 {
        self.actions
    }

    fn reward(&self, state: u32, action: u32) -> f64 {
        // Dividing by the total keeps the mean of rewards in [0, 1] within that range, whatever the rounding.
        let rows = self.mdp.outcomes(state, action);
        let total: f64 = rows.clone().map(|row| row.probability).sum();
        if total > 0.0 { rows.map(|row| row.probability * row.reward).sum::<f64>() / total } else { 0.0 }
    }

    fn next(&self, state: u32, action: u32, draw: Seed) -> u32 {
        let mut rows = self.mdp.outcomes(state, action);
        let place = covering(rows.clone().map(|row| row.probability), uniform(draw.nth(0)));
        rows.nth(place).map_or(state, |row| row.next)
    }
}

/// One trajectory through a generative model. Each step pays the mean reward.
#[derive(Debug, Clone)]
pub struct Walk<G> {
    model: G,
    state: u32,
    seed: Seed,
    steps: u64,
}

impl<G: Generative> Walk<G> {
    /// Starts at `state`.
    pub fn new(model: G, state: u32, seed: Seed) -> Self {
        Self { model, state, seed: seed.derive("walk"), steps: 0 }
    }
}

impl<G: Generative> Environment for Walk<G> {
    fn state(&self) -> u32 {
        self.state
    }

    fn step(&mut self, action: u32) -> Step {
        let reward = self.model.reward(self.state, action);
        self.steps += 1;
        self.state = self.model.next(self.state, action, self.seed.nth(self.steps));
        Step { next: self.state, reward }
    }
}

/// Returns a river, on which exploring is hard. Action 0 drifts down a state, and pays 0.01 at the mouth, state 0.
/// Action 1 gains a state with probability 0.6 and otherwise stays, and pays 1 at the source.
///
/// # Errors
/// If there are no states.
pub fn river(states: u16) -> Result<Mdp> {
    let last = u32::from(states.saturating_sub(1));
    let rows = (0..u32::from(states)).flat_map(|state| {
        let row = |action, next, probability, reward| Transition { state, action, next, probability, reward };
        let (mouth, source) = (0.01 * f64::from(state == 0), f64::from(state == last));
        let (down, up) = (state.saturating_sub(1), last.min(state + 1));
        [row(0, down, 1.0, mouth), row(1, up, 0.6, source), row(1, state, 0.4, source)]
    });
    Ok(Mdp::new(states.into(), rows)?)
}
