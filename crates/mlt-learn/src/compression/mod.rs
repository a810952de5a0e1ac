//! Pick-to-Learn: a certificate from the training rows alone, for any learner that can be refitted.

use mlt_core::{Fit, Predictor, Result};

/// A learner that is shown the rows of one [`Dataset`](mlt_core::Dataset) one at a time.
///
/// A row's margin may depend on the rows learned so far, on their order, and on that row's own features and label.
/// Anything else voids the bound: the number of rows, a row's position or neighbours, or a scale, a setting or a list
/// of classes that was taken from the whole data. The same holds for the finished model.
pub trait Refit {
    /// What is learned.
    type Model: Predictor;

    /// Adds a row to those that the model is fitted on.
    ///
    /// # Errors
    /// If the learner fails.
    fn learn(&mut self, row: usize) -> Result<()>;

    /// Writes every row's margin under the current model. At most 0 means wrong, and the least is picked next.
    ///
    /// # Errors
    /// If the learner fails.
    fn margins(&mut self, out: &mut [f64]) -> Result<()>;

    /// The model of the rows learned so far.
    ///
    /// # Errors
    /// If the learner fails.
    fn finish(self) -> Result<Fit<Self::Model>>;
}
