//! Learning automata: [strategies](crate::bandits::Strategy) that keep a probability for each arm, and move those
//! probabilities a step towards one arm at a time.
//!
//! With a fixed rate an automaton settles on one arm for good, and with some probability on a wrong one. So its
//! expected regret grows linearly, and no bound on it is stated. A smaller rate errs less often and settles later.
//!
//! ```
//! use mlt_core::Seed;
//! use mlt_online::{automata::RewardInaction, bandits::Bandit};
//! let mut automaton = Bandit::new(2, RewardInaction::new(0.1), Seed::from(0))?;
//! for _ in 0..200 {
//!     let arm = automaton.choose();
//!     automaton.reward([0.0, 1.0][arm])?;
//! }
//! assert!(automaton.strategy().probabilities()[1] > 0.999);
//! # Ok::<(), mlt_online::Error>(())
//! ```

mod mixture;
mod pursuit;
mod reward_inaction;
#[cfg(test)]
mod tests;

pub use pursuit::Pursuit;
pub use reward_inaction::RewardInaction;
