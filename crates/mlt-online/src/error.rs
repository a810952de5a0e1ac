//! Why an online learner refused a request.

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request could not be met. Rounds and experts count from 1. A learner that refuses a round is unchanged.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    /// A parameter or a length is wrong.
    #[error(transparent)]
    Core(#[from] mlt_core::Error),

    #[error("the {what} of round {round} must lie between {low} and {high}, but is {value}")]
    OutOfRange { what: &'static str, round: u64, value: f64, low: f64, high: f64 },

    #[error("the {what} of expert {expert} in round {round} must lie between {low} and {high}, but is {value}")]
    ExpertOutOfRange { what: &'static str, expert: usize, round: u64, value: f64, low: f64, high: f64 },

    #[error("every expert has erred by round {round}, but halving needs a perfect one; use Hedge")]
    NoPerfectExpert { round: u64 },

    #[error("the reward of round {round} came before an arm or an action was chosen")]
    NoChoice { round: u64 },

    #[error("the saved state is damaged: {0}")]
    Damaged(&'static str),
}
