//! A learner's loss beside that of its best rival, and the most that the two can differ.

use serde::{Deserialize, Serialize};

/// The account of a learner whose bound holds on every sequence, not only in expectation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Regret {
    /// The rounds played.
    pub rounds: u64,
    /// The learner's total loss.
    pub loss: f64,
    /// The total loss of the rival, chosen in hindsight.
    pub best_loss: f64,
    /// The most that [`Regret::value`] can be, rounding included.
    pub bound: f64,
}

impl Regret {
    /// Returns the regret: the learner's loss less the rival's. It is negative when the learner did better.
    pub fn value(&self) -> f64 {
        self.loss - self.best_loss
    }
}
