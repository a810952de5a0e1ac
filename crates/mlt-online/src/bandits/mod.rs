//! Bandits: pull one arm a round, and see the reward of that arm alone. Rewards lie in `[0, 1]`.
//!
//! A [`Bandit`] keeps the order of play and the [`Tally`], and a [`Strategy`] picks the arms.
//!
//! | Strategy | Rewards | Bound on the *expected* regret after `T` rounds |
//! |---|---|---|
//! | [`Ucb1`] | independent, with fixed means | `Σ 8 ln T / Δ + (1 + π²/3) ΣΔ` over the gaps `Δ > 0` |
//! | [`KlUcb`] | the same | `Σ Δ ln T / kl(μ‖μ*)` as `T` grows; see the type for every `T` |
//! | [`Thompson`] | the same | none is stated |
//! | [`Exp3`] | any that are fixed in advance | `√(2TK ln K)` on `K` arms |
//!
//! [`Elimination`] seeks the best arm instead of reward, and the [automata](crate::automata) are strategies too.
//!
//! ```
//! use mlt_core::Seed;
//! use mlt_online::bandits::{Bandit, Ucb1};
//! let means = [0.2, 0.7];
//! let (mut bandit, mut rng) = (Bandit::new(2, Ucb1::new(), Seed::from(0))?, Seed::from(1).rng());
//! for _ in 0..1000 {
//!     let arm = bandit.choose();
//!     bandit.reward(f64::from(rng.uniform() < means[arm]))?;
//! }
//! assert!(bandit.tally().pulls()[1] > 900);
//! assert!(bandit.reward(1.0).is_err(), "no arm is waiting for a reward");
//! # Ok::<(), mlt_online::Error>(())
//! ```

mod bandit;
mod elimination;
mod exp3;
mod tally;
#[cfg(test)]
pub(crate) mod tests;
mod thompson;
mod ucb;

pub(crate) use bandit::best_mean;
pub use bandit::{Bandit, ExpectedRegret, Strategy};
pub use elimination::Elimination;
pub use exp3::Exp3;
pub use tally::Tally;
pub use thompson::Thompson;
pub use ucb::{KlUcb, Ucb1};
