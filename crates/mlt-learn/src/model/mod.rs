//! A fitted model with its preprocessing, its names and its certificate.

pub(crate) mod columns;
pub(crate) mod container;
mod coverage;
mod estimator;
mod file;
mod named;
mod parameters;
mod predict;
mod row;
mod summary;
mod tensor;

pub use coverage::Coverage;
pub(crate) use estimator::Estimator;
pub use named::NamedPredictor;
pub use parameters::{Coefficients, Support, Term};
pub use predict::{Prediction, Predictions};
pub use row::{RowPredictor, Value};
pub use summary::{KernelSettings, Member, Optimisation, RowCounts, Settings, Summary, TreeSettings};

use crate::Certificate;
use crate::prepare::encoder::Encoder;
use crate::prepare::target::Outcome;

/// Everything needed to predict from raw values. It is owned, `Send + Sync`, and needs no training data.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub(crate) encoder: Encoder,
    pub(crate) estimator: Estimator,
    pub(crate) outcome: Outcome,
    pub(crate) summary: Summary,
    pub(crate) missing: Vec<String>,
    pub(crate) zero_based: bool,
    /// The conformal scores of each sample of held-out rows.
    pub(crate) calibration: Vec<Vec<f64>>,
}

impl Model {
    /// Returns how the model was fitted and how well it did.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Returns the bound on the error on new data, if there is one.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.summary.certificate.as_ref()
    }

    /// Returns the classes in the order of their probabilities, or nothing for numbers.
    pub fn classes(&self) -> &[String] {
        match &self.outcome {
            Outcome::Classes(levels) => levels.names(),
            Outcome::Number { .. } => &[],
        }
    }

    /// Returns the columns that a row must have, in the order that [`RowPredictor`] takes them: each by its name, or by
    /// its number in the training data if that had no header.
    pub fn inputs(&self) -> Vec<String> {
        self.encoder.input_names()
    }

    /// Returns the names of all columns of the training data; nothing if it had no header.
    pub fn header(&self) -> &[String] {
        &self.encoder.schema.names
    }

    /// Returns the columns of new data that a reader should keep as they are spelt: the texts and categories by name, and by every
    /// number that they could have in a file without a header, where levels depend on it.
    pub fn verbatim(&self) -> Vec<String> {
        self.encoder.verbatim(&[])
    }

    /// Tells whether predictions have [`probabilities`](Prediction::probabilities).
    pub fn has_probabilities(&self) -> bool {
        !self.classes().is_empty() && self.summary.model.kind.is_probabilistic()
    }

    /// Tells whether the training data was a sparse file whose indices start at 0.
    pub fn is_zero_based(&self) -> bool {
        self.zero_based
    }

    /// Returns the further spellings of a missing value that the training data was read with.
    pub fn missing(&self) -> &[String] {
        &self.missing
    }
}
