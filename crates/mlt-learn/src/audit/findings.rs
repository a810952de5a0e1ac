//! What an audit finds. The serialised form is the JSON of `mlt certify`.

use serde::Serialize;

use crate::Certificate;
use crate::certify::{Comparison, Reading};

/// The certificates of all judged columns, which hold together with probability `1 − delta`, and their comparisons.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// The rows that were judged.
    pub rows: usize,
    /// The rows that were skipped for lack of a truth.
    pub skipped: usize,
    /// The probability that any of the `results` is wrong; likewise any verdict, any interval, or any class's bound.
    pub delta: f64,
    /// Whether the columns are gains.
    pub higher_is_better: bool,
    /// One for each judged column.
    pub results: Vec<Judged>,
    /// One for each pair of them.
    pub comparisons: Vec<Compared>,
    /// What else the user should know, in sentences.
    pub notices: Vec<String>,
}

/// One column of predictions, losses or gains.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Judged {
    /// The column's name; after its file's, where several files have it.
    pub name: String,
    /// What was observed of the certificate's quantity: the error rate, the mean, the RMSE, or the absolute error that
    /// 90% stay within. With groups, each counts the same.
    pub estimate: f64,
    /// For numbers, the RMSE over all rows; `None` if a prediction is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The rows that have no usable value here, and so count as wrong or as the worst value.
    pub missing: usize,
    /// The bound.
    pub certificate: Certificate,
    /// The confidence sequence, if [`Ledger::certify_traced`](super::Ledger::certify_traced) was asked for it.
    #[serde(skip)]
    pub sequence: Vec<Reading>,
}

/// A comparison of two named columns.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compared {
    /// The first column.
    pub a: String,
    /// The second.
    pub b: String,
    /// The result.
    #[serde(flatten)]
    pub comparison: Comparison,
}

impl Findings {
    /// Returns the columns whose certificate does not reach `limit`: an upper bound at most that, or for gains a lower
    /// bound at least that.
    pub fn failing(&self, limit: f64) -> impl Iterator<Item = &Judged> {
        let passes = move |own: &Certificate| own.lower.map_or(own.upper <= limit, |lower| lower >= limit);
        self.results.iter().filter(move |result| !passes(&result.certificate))
    }
}
