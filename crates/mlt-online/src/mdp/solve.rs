//! Solving a process: search, enclose, and refine while that narrows the enclosure.

use mlt_core::{Context, Result, Status, check};

use super::bellman::blocks;
use super::enclosure::{Enclosure, Remainder};
use super::search::Search;
use super::table::Mdp;

/// The searches that may follow one another. Each gains up to 14 digits, so the third is seldom needed.
const MOST_ROUNDS: usize = 6;

/// How to search for the values. The guarantee is the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    /// Bellman steps alone, of which a slowly mixing process needs about `ln(1/tolerance)/(1−γ)`.
    ValueIteration,
    /// Bellman steps, each followed by a rough evaluation of the greedy policy.
    #[default]
    PolicyIteration,
}

/// A policy, and an enclosure of each state's value that holds whatever the status.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The action for each state, or `None` for a terminal one.
    pub policy: Vec<Option<u32>>,
    /// At most the value of `policy` from each state, and so at most the optimal value.
    pub lower: Vec<f64>,
    /// At least the optimal value of each state.
    pub upper: Vec<f64>,
    /// At least the widest `upper − lower`, and so at least what `policy` loses from any state.
    pub width: f64,
    /// [`Status::Converged`] if `width` is within the tolerance. [`Status::Budget`] if rounding, or the limit on work
    /// (that of 50,000 Bellman steps, and more for a small process), kept it wider.
    pub status: Status,
    /// The Bellman steps taken over all states at once.
    pub iterations: usize,
}

/// Finds a policy, and encloses the optimal values to within `tolerance`, by modified policy iteration.
///
/// # Theorem
/// `lower ≤ V^policy ≤ V* ≤ upper` in every state, rounding included (MacQueen's bounds). That holds for the numbers
/// as given, and for the decimals that they print as: for a discount of exactly 99/100 as well as for the `f64` 0.99.
///
/// # Errors
/// If `discount` is outside `[0, 1)`, `tolerance` is not finite and above 0, or values could exceed `1e300`.
/// A tolerance out of reach is no error: see [`Solution::status`].
pub fn solve(mdp: &Mdp, discount: f64, tolerance: f64, cx: &Context<'_>) -> Result<Solution> {
    solve_by(Method::default(), mdp, discount, tolerance, cx)
}

/// Is [`solve`] with a choice of method.
///
/// # Errors
/// As [`solve`].
pub fn solve_by(method: Method, mdp: &Mdp, discount: f64, tolerance: f64, cx: &Context<'_>) -> Result<Solution> {
    check::that((0.0..1.0).contains(&discount), "discount", discount, "at least 0 and below 1")?;
    check::positive("tolerance", tolerance)?;
    let run = || refine(method, mdp, discount, tolerance, cx);
    // Steps are short, so they are handed out from within the pool, whose threads then stay awake.
    if blocks(mdp.n_states(), mdp.n_transitions()).count() > 1 { rayon::scope(|_| run()) } else { run() }
}

fn refine(method: Method, mdp: &Mdp, discount: f64, tolerance: f64, cx: &Context<'_>) -> Result<Solution> {
    let (mut remainder, mut search) = (Remainder::new(mdp, discount)?, Search::new(method));
    let (mut target, mut before, mut rounds) = (0.9 * tolerance * (1.0 - discount), f64::INFINITY, 0);
    loop {
        let (values, ended) = search.run(remainder.bellman(), target, cx);
        remainder.absorb(&values);
        let Enclosure { policy, lower, upper, width, noise } = remainder.enclose();
        rounds += 1;
        let status = match ended {
            _ if width <= tolerance => Status::Converged,
            Status::Converged if rounds < MOST_ROUNDS && width < 0.9 * before => {
                (target, before) = ((target / 8.0).max(noise / 16.0), width);
                continue;
            }
            Status::Cancelled => Status::Cancelled,
            _ => Status::Budget,
        };
        return Ok(Solution { policy, lower, upper, width, status, iterations: search.iterations });
    }
}

/// Encloses the values of a given policy, which has an action for each state that is not terminal.
///
/// # Errors
/// As [`solve`], and if the policy has another length or takes an action that its state lacks.
pub fn evaluate(
    mdp: &Mdp,
    policy: &[Option<u32>],
    discount: f64,
    tolerance: f64,
    cx: &Context<'_>,
) -> Result<Solution> {
    solve(&mdp.following(policy)?, discount, tolerance, cx)
}
