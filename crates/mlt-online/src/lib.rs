//! Learning from a stream and from rewards, with bounds on regret and on values.

mod error;
mod regret;

pub use error::{Error, Result};
pub use regret::Regret;
