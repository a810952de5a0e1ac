//! Why a table could not be fitted, or a model not used.

use mlt_core::table::Place;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do. Options are named as the command spells them, which is also how
/// [`Recipe`](crate::Recipe) names its fields.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] mlt_core::Error),

    /// The settings contradict each other, whatever the data.
    #[error("{0}")]
    Settings(String),

    #[error("{place}, {column}: `{cell}` {problem}")]
    Cell { place: Place, column: String, cell: String, problem: &'static str },

    #[error("{place}: the values are so large that the prediction overflows")]
    Overflow { place: Place },

    #[error("the target, {column}, {problem}")]
    Target { column: String, problem: String },

    #[error("no column is left to predict from{left_out}")]
    NoFeatures { left_out: String },

    #[error("the model needs {column}, which the data lacks")]
    MissingColumn { column: String },

    #[error("the data has {found} columns and no names to match them by, where the model expects {expected}")]
    Width { found: usize, expected: String },

    #[error("no label of the test rows occurs in training: they have {test}, where training has {train}")]
    DisjointLabels { train: String, test: String },

    #[error("in the test data, {0}")]
    Test(Box<Error>),

    #[error("in the starting centres, {0}")]
    Init(Box<Error>),

    /// The rows of an audit cannot be judged as they are.
    #[error("{0}")]
    Audit(String),

    #[error(
        "the model has no held-out certificate, or no probabilities for its classes, so it cannot promise a coverage"
    )]
    Uncalibrated,

    /// What was asked cannot be done with this data.
    #[error("{0}")]
    Refused(String),

    #[error("not a whole mlt model: {0}")]
    Damaged(String),

    #[error("the model has format {found}, but this mlt reads formats up to {supported}; upgrade mlt")]
    NewerFormat { found: u64, supported: u64 },
}
