//! Loading a saved learner, which trusts nothing.

use serde::{Deserialize, Deserializer, de};

use crate::{Error, Result};

/// A state that checks its invariants, and rebuilds its scratch space, once it has been read.
pub(crate) trait Restore {
    fn restore(&mut self) -> Result<()>;
}

/// For serde's `deserialize_with`.
pub(crate) fn restored<'de, D: Deserializer<'de>, T: Deserialize<'de> + Restore>(from: D) -> Result<T, D::Error> {
    let mut state = T::deserialize(from)?;
    state.restore().map_err(de::Error::custom)?;
    Ok(state)
}

/// Passes if an invariant `holds`; `otherwise` says what is wrong.
pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Damaged(otherwise)) }
}

/// Passes a count of rounds that a stream could reach, and that an `f64` holds exactly.
pub(crate) fn require_rounds(rounds: u64) -> Result<()> {
    require(rounds < 1 << 50, "it has too many rounds")
}
