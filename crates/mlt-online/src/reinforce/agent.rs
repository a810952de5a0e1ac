//! The order of play that all agents share: act, and only then see what came of it.

use mlt_core::check;
use serde::{Deserialize, Serialize};

use super::{Environment, Step};
use crate::restore::{require, require_rounds};
use crate::{Error, Result};

/// The most entries of a table.
pub(super) const MOST_ENTRIES: usize = 1 << 27;

/// A learner that acts in an [`Environment`].
pub trait Agent {
    /// Returns the action to take in `state`.
    ///
    /// # Errors
    /// If there is no such state.
    fn act(&mut self, state: u32) -> Result<u32>;

    /// Learns what the last action led to.
    ///
    /// # Errors
    /// If no action waits for its outcome, or the state or the reward is out of range.
    fn observe(&mut self, step: Step) -> Result<()>;

    /// Acts once in `environment` and learns from it. Returns the state and the action taken there.
    ///
    /// # Errors
    /// As [`act`](Self::act) and [`observe`](Self::observe).
    fn step(&mut self, environment: &mut dyn Environment) -> Result<(u32, u32)> {
        let state = environment.state();
        let action = self.act(state)?;
        self.observe(environment.step(action))?;
        Ok((state, action))
    }
}

/// Checks the sizes and the discount of a process, and returns its number of pairs of a state and an action.
pub(super) fn pairs(states: u32, actions: u32, discount: f64) -> Result<usize> {
    check::that((0.0..1.0).contains(&discount), "discount", discount, "at least 0 and below 1")?;
    let pairs = (states as usize).saturating_mul(actions as usize);
    check::enough("a decision process", "state with an action", 1, pairs)?;
    check::within("pairs of a state and an action", pairs, MOST_ENTRIES)?;
    Ok(pairs)
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Turns {
    pub states: u32,
    pub actions: u32,
    pub discount: f64,
    pub steps: u64,
    /// The pair, as `state · actions + action`, that waits for its outcome.
    waiting: Option<usize>,
}

impl Turns {
    pub fn new(states: u32, actions: u32, discount: f64) -> Self {
        Self { states, actions, discount, steps: 0, waiting: None }
    }

    /// Checks itself, and returns the number of pairs.
    pub fn pairs(&self) -> Result<usize> {
        let pairs = pairs(self.states, self.actions, self.discount)?;
        require_rounds(self.steps)?;
        require(self.waiting.is_none_or(|pair| pair < pairs), "the waiting action does not exist")?;
        Ok(pairs)
    }

    pub fn check_state(&self, state: u32) -> Result<usize> {
        self.within("state", state.into(), (self.states - 1).into())?;
        Ok(state as usize)
    }

    pub fn begin(&mut self, state: usize, action: u32) -> u32 {
        self.waiting = Some(state * self.actions as usize + action as usize);
        action
    }

    /// Checks an outcome, and returns the pair that it belongs to.
    pub fn end(&mut self, step: Step) -> Result<usize> {
        self.check_state(step.next)?;
        self.within("reward", step.reward, 1.0)?;
        let pair = self.waiting.take().ok_or(Error::NoChoice { round: self.steps + 1 })?;
        self.steps += 1;
        Ok(pair)
    }

    fn within(&self, what: &'static str, value: f64, high: f64) -> Result<()> {
        let error = || Error::OutOfRange { what, round: self.steps + 1, value, low: 0.0, high };
        (0.0..=high).contains(&value).then_some(()).ok_or_else(error)
    }
}
