//! The error that the mathematical crates share.

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request could not be met. Rows and columns count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("`{name}` must be {expected}, but is {value}")]
    Parameter { name: &'static str, value: f64, expected: &'static str },

    #[error("expected {expected} {what}, but got {found}")]
    Length { what: &'static str, expected: usize, found: usize },

    #[error("row {row}, column {column} is {value}; drop the row or replace the value")]
    NotFinite { row: usize, column: usize, value: f64 },

    #[error("the {what} of row {row} must be {expected}, but is {value}")]
    Value { what: &'static str, row: usize, value: f64, expected: &'static str },

    #[error("there is no column `{wanted}`; {found}")]
    NoColumn { wanted: String, found: String },

    #[error("columns {first} and {second} are both named `{wanted}`; choose one by its number")]
    AmbiguousColumn { wanted: String, first: usize, second: usize },

    #[error("test row {test_row} is of the same group as training row {train_row}; keep each group on one side")]
    SharedGroup { train_row: usize, test_row: usize },

    #[error("every weight is 0, so there is nothing to fit")]
    NoWeight,

    #[error("{purpose} needs at least {needed} {what}, but has {found}")]
    TooFew { purpose: &'static str, what: &'static str, needed: usize, found: usize },

    #[error("{found} {what} are more than the limit of {limit}")]
    Limit { what: &'static str, found: usize, limit: usize },

    #[error("{by} does not take {what}")]
    Unsupported { by: &'static str, what: &'static str },

    #[error(
        "a hyperplane separates some of the classes, so without a penalty no finite minimiser exists; \
         set lambda above 0, or leave it to validation"
    )]
    Separable,

    #[error(
        "training diverged at epoch {epoch}: its steps are too large; try a rate below {rate}, or scale the columns"
    )]
    Diverged { epoch: usize, rate: f64 },

    #[error("{what} failed: {reason}")]
    Numerical { what: &'static str, reason: &'static str },

    /// A cause that only one learner has, in that learner's words.
    #[error("{0}")]
    Learner(String),
}
