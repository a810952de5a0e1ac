//! Markov decision processes given as sparse tables, solved with an enclosure of the optimal values.
//!
//! The value of a state is the largest expected sum `r₀ + γr₁ + γ²r₂ + …` of rewards that a policy collects from it.
//!
//! Invariant: the search for the values may round and guess as it likes. Every claim comes from one last Bellman step,
//! which bounds its own rounding.
//!
//! ```
//! use mlt_core::{Context, Status};
//! use mlt_online::mdp::{Mdp, Transition, solve};
//! // Take 1 for ever, or take 5 and stop.
//! let stay = Transition { state: 0, action: 0, next: 0, probability: 1.0, reward: 1.0 };
//! let mdp = Mdp::new(2, [stay, Transition { action: 1, next: 1, reward: 5.0, ..stay }])?;
//! let solution = solve(&mdp, 0.9, 1e-9, &Context::default())?;
//! assert_eq!((solution.status, solution.policy), (Status::Converged, vec![Some(0), None]));
//! assert!(solution.lower[0] <= 10.0 && 10.0 <= solution.upper[0]);
//! # Ok::<(), mlt_core::Error>(())
//! ```

mod bellman;
mod buffer;
mod chain;
mod eliminate;
mod enclosure;
mod mixer;
mod named;
mod search;
mod solve;
mod table;
#[cfg(test)]
mod tests;

pub use named::Named;
pub use solve::{Method, Solution, evaluate, solve, solve_by};
pub use table::{Mdp, Outcome, Transition};
