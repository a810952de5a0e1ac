//! Judging an agent's steps in a process that is known.

use mlt_core::{Context, check};

use super::planning::TOLERANCE;
use super::{Agent, Environment, Generative, Simulator};
use crate::Result;
use crate::mdp::{Mdp, solve};

/// What each action loses against the best one: `V*(state) − Q*(state, action)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Gaps(Vec<Vec<f64>>);

impl Gaps {
    /// Solves the process.
    ///
    /// # Errors
    /// As [`solve`] and [`Simulator::new`].
    pub fn new(mdp: &Mdp, discount: f64) -> Result<Self> {
        let (actions, values) =
            (Simulator::new(mdp)?.n_actions(), solve(mdp, discount, TOLERANCE, &Context::default())?.lower);
        let gap = |state: u32, action| {
            let worths = mdp
                .outcomes(state, action)
                .map(|row| row.probability * (row.reward + discount * values[row.next as usize]));
            values[state as usize] - worths.sum::<f64>()
        };
        Ok(Self(
            (0..values.len() as u32).map(|state| (0..actions).map(|action| gap(state, action)).collect()).collect(),
        ))
    }

    /// Runs `agent` for `steps` steps, and counts those whose action loses more than `tolerance`.
    ///
    /// # Errors
    /// As [`Agent::step`], and if `tolerance` is not above 0, or a step lies outside the process that was solved.
    pub fn count(
        &self,
        agent: &mut dyn Agent,
        world: &mut dyn Environment,
        steps: usize,
        tolerance: f64,
    ) -> Result<usize> {
        check::positive("tolerance", tolerance)?;
        (0..steps).try_fold(0, |count, _| {
            let (state, action) = agent.step(world)?;
            check::within("states", state as usize + 1, self.0.len())?;
            check::within("actions", action as usize + 1, self.0[0].len())?;
            Ok(count + usize::from(self.0[state as usize][action as usize] > tolerance))
        })
    }
}
