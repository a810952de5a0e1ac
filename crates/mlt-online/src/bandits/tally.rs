//! What each arm has paid so far.

use mlt_core::check;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most arms of one bandit.
const MOST_ARMS: usize = 1 << 24;
/// Counts up to this one are exact as floats.
const MOST_ROUNDS: u64 = 1 << 53;

/// The pulls and the total reward of each arm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    rounds: u64,
    pulls: Vec<u64>,
    rewards: Vec<f64>,
}

impl Tally {
    pub(super) fn new(arms: usize) -> Result<Self> {
        check::enough("a bandit", "arms", 2, arms)?;
        check::within("arms", arms, MOST_ARMS)?;
        Ok(Self { rounds: 0, pulls: vec![0; arms], rewards: vec![0.0; arms] })
    }

    pub(super) fn check(&self) -> Result<()> {
        let total = self.pulls.iter().fold(0, |total: u64, &pulls| total.saturating_add(pulls));
        let is_possible = |(&pulls, reward): (&u64, &f64)| (0.0..=pulls as f64).contains(reward);
        let is_sound = self.n_arms() >= 2
            && self.rewards.len() == self.n_arms()
            && total == self.rounds
            && total <= MOST_ROUNDS
            && self.pulls.iter().zip(&self.rewards).all(is_possible);
        is_sound.then_some(()).ok_or(Error::Damaged("the pulls and the rewards of the arms do not agree"))
    }

    #[inline]
    pub(super) fn add(&mut self, arm: usize, reward: f64) {
        self.rounds += 1;
        self.pulls[arm] += 1;
        self.rewards[arm] += reward;
    }

    /// Returns the number of arms.
    #[inline]
    pub fn n_arms(&self) -> usize {
        self.pulls.len()
    }

    /// Returns the number of rounds whose reward is in.
    #[inline]
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Returns how often each arm was pulled.
    #[inline]
    pub fn pulls(&self) -> &[u64] {
        &self.pulls
    }

    /// Returns the total reward of each arm.
    #[inline]
    pub fn rewards(&self) -> &[f64] {
        &self.rewards
    }

    /// Returns an arm's mean reward so far, or 0 before its first pull.
    ///
    /// # Panics
    /// If there is no such arm.
    #[inline]
    pub fn mean(&self, arm: usize) -> f64 {
        self.rewards[arm] / self.pulls[arm].max(1) as f64
    }

    /// Returns the arm whose turn it is during the first `sweeps` sweeps over all arms.
    #[inline]
    pub(crate) fn opening(&self, sweeps: u32) -> Option<usize> {
        let arms = self.n_arms() as u64;
        (self.rounds < arms * u64::from(sweeps)).then(|| (self.rounds % arms) as usize)
    }
}
