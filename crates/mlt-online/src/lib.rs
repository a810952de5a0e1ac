//! Learning from a stream and from rewards, with bounds on regret and on values.

pub mod automata;
pub mod bandits;
pub mod convex;
mod draw;
mod error;
pub mod experts;
pub mod mdp;
mod regret;
pub mod reinforce;
mod restore;
mod tally;

pub use error::{Error, Result};
pub use regret::Regret;
