//! R-max (Brafman and Tennenholtz, 2002): optimism about whatever has been tried too seldom.
//!
//! A pair is known once it has `m` samples. The agent follows the optimal policy of a model in which known pairs do as
//! their samples did, and all others pay 1 for ever. Its policy is far from optimal on a number of steps polynomial in
//! the size of the process, if `m` is large enough. That `m` is far beyond practical use, so no bound is stated.

use mlt_core::{Context, check};
use serde::{Deserialize, Serialize};

use super::agent::{MOST_ENTRIES, Turns};
use super::planning::{TOLERANCE, sampled};
use super::{Agent, Step};
use crate::Result;
use crate::mdp::{Mdp, Transition, solve};
use crate::restore::{Restore, require, restored};

/// The R-max explorer. Only a step that makes a pair known allocates: it solves the model again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RMax(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct State {
    turns: Turns,
    samples: usize,
    counts: Vec<usize>,
    /// The total reward of each pair's samples.
    rewards: Vec<f64>,
    /// Room for `samples` next states of each pair.
    nexts: Vec<u32>,
    policy: Vec<u32>,
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        let (pairs, Turns { states, actions, .. }) = (self.turns.pairs()?, self.turns.clone());
        let lengths = [self.counts.len(), self.rewards.len(), self.nexts.len(), self.policy.len()];
        let expected = [pairs, pairs, pairs.saturating_mul(self.samples), states as usize];
        require(self.samples > 0 && lengths == expected, "its tables have the wrong size")?;
        let is_possible =
            |(&count, reward): (&usize, _)| count <= self.samples && (0.0..=count as f64).contains(reward);
        require(self.counts.iter().zip(&self.rewards).all(is_possible), "its rewards do not fit its counts")?;
        require(self.nexts.iter().all(|&next| next < states), "a state is out of range")?;
        require(self.policy.iter().all(|&action| action < actions), "an action is out of range")
    }
}

impl RMax {
    /// Starts an agent that trusts a pair after `samples` tries.
    ///
    /// # Errors
    /// If `discount` is outside `[0, 1)`, `samples` is 0, or the table is empty or too large.
    pub fn new(states: u32, actions: u32, discount: f64, samples: usize) -> Result<Self> {
        let turns = Turns::new(states, actions, discount);
        let pairs = turns.pairs()?;
        check::positive("samples", samples as f64)?;
        check::within("samples", pairs.saturating_mul(samples), MOST_ENTRIES)?;
        let (nexts, policy) = (vec![0; pairs * samples], vec![0; states as usize]);
        Ok(Self(State { turns, samples, counts: vec![0; pairs], rewards: vec![0.0; pairs], nexts, policy }))
    }

    fn replan(&mut self) -> Result<()> {
        let State { turns, samples, counts, rewards, nexts, policy } = &mut self.0;
        let mut rows = Vec::new();
        for (pair, nexts) in nexts.chunks_mut(*samples).enumerate() {
            let (state, action) = (pair as u32 / turns.actions, pair as u32 % turns.actions);
            if counts[pair] == *samples {
                rows.extend(sampled(state, action, rewards[pair] / *samples as f64, nexts));
            } else {
                rows.push(Transition { state, action, next: state, probability: 1.0, reward: 1.0 });
            }
        }
        let solution = solve(&Mdp::new(policy.len(), rows)?, turns.discount, TOLERANCE, &Context::default())?;
        *policy = solution.policy.into_iter().flatten().collect();
        Ok(())
    }
}

impl Agent for RMax {
    fn act(&mut self, state: u32) -> Result<u32> {
        let state = self.0.turns.check_state(state)?;
        Ok(self.0.turns.begin(state, self.0.policy[state]))
    }

    fn observe(&mut self, step: Step) -> Result<()> {
        let State { turns, samples, counts, rewards, nexts, .. } = &mut self.0;
        let pair = turns.end(step)?;
        if counts[pair] == *samples {
            return Ok(());
        }
        nexts[pair * *samples + counts[pair]] = step.next;
        rewards[pair] += step.reward;
        counts[pair] += 1;
        if counts[pair] == *samples { self.replan() } else { Ok(()) }
    }
}
