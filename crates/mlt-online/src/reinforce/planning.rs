//! Planning from a generative model: sample every pair equally often, and solve the process that the samples make.

use mlt_core::parallel::Blocks;
use mlt_core::{Context, Delta, check};

use super::Generative;
use super::agent::{MOST_ENTRIES, pairs};
use crate::Result;
use crate::mdp::{Mdp, Transition, solve};

/// How closely a sampled process is solved: far below any sampling error.
pub(super) const TOLERANCE: f64 = 1e-7;
/// The cost of a draw, in multiply-adds. Empirical.
const WORK_PER_DRAW: usize = 64;

/// A policy and its certificate. All claims hold together with probability at least `1 − δ`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The action for each state.
    pub policy: Vec<u32>,
    /// At most the optimal value of each state.
    pub lower: Vec<f64>,
    /// At least the optimal value of each state.
    pub upper: Vec<f64>,
    /// At least what the policy loses from any state. It is vacuous from `1/(1 − γ)` on.
    pub policy_loss: f64,
}

/// Plans from `draws` independent next states of every state and action, seeded by `cx`.
///
/// # Theorem
/// With `S` states, `A` actions and `N` draws, and with probability at least `1 − δ`, the sampled process has optimal
/// action values within `e = γ(1 − γ)⁻² √(ln(2SA/δ) / (2N))` of the true ones. A policy that loses at most `η` in the
/// sampled process then loses at most `(2e + η)/(1 − γ)` in the true one. The solver's enclosure supplies `η`.
///
/// # Errors
/// If `discount` is outside `[0, 1)`, `draws` is 0 or above 2²⁷, or the model gives a state or a reward out of range.
pub fn plan(model: &impl Generative, discount: f64, draws: usize, delta: Delta, cx: &Context<'_>) -> Result<Plan> {
    let (states, actions, seed) = (model.n_states(), model.n_actions(), cx.seed().derive("plan"));
    let pairs = pairs(states, actions, discount)?;
    check::positive("draws", draws as f64)?;
    check::within("draws", draws, MOST_ENTRIES)?;
    let parts = Blocks::new(pairs, draws * WORK_PER_DRAW).map(|block| -> Result<_> {
        let (mut rows, mut nexts) = (Vec::new(), Vec::with_capacity(draws));
        for pair in block {
            let (state, action, seed) = (pair as u32 / actions, pair as u32 % actions, seed.nth(pair as u64));
            nexts.clear();
            nexts.extend((0..draws as u64).map(|draw| model.next(state, action, seed.nth(draw))));
            rows.extend(sampled(state, action, check::unit("reward", model.reward(state, action))?, &mut nexts));
        }
        Ok(rows)
    });
    let rows = parts.into_iter().collect::<Result<Vec<_>>>()?;
    let solution = solve(&Mdp::new(states as usize, rows.into_iter().flatten())?, discount, TOLERANCE, cx)?;

    let horizon = 1.0 / (1.0 - discount);
    let deviation = ((libm::log(2.0 * pairs as f64) - delta.ln()) / (2.0 * draws as f64)).sqrt();
    // The second term covers the rounding of the shares and of these formulas.
    let error = (discount * deviation + 64.0 * f64::EPSILON * (1.0 + deviation)) * horizon * horizon;
    Ok(Plan {
        policy: solution.policy.into_iter().flatten().collect(),
        lower: solution.lower.iter().map(|lower| (lower - error).max(0.0)).collect(),
        upper: solution.upper.iter().map(|upper| upper + error).collect(),
        policy_loss: (2.0 * error + solution.width) * horizon,
    })
}

/// Returns a row for each distinct state among `nexts`, with its share of them.
pub(super) fn sampled(state: u32, action: u32, reward: f64, nexts: &mut [u32]) -> impl Iterator<Item = Transition> {
    nexts.sort_unstable();
    let count = nexts.len() as f64;
    let row =
        move |run: &[u32]| Transition { state, action, next: run[0], probability: run.len() as f64 / count, reward };
    nexts.chunk_by(|a, b| a == b).map(row)
}
