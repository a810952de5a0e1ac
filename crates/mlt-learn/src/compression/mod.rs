//! Pick-to-Learn: a certificate from the training rows alone, for any learner that can be refitted.
//!
//! [`pick_to_learn`] starts from a model that has seen no row, shows it the worst row, and repeats until no other row
//! is wrong (Paccagnan, Campi and Garatti, 2023). A [`Refit`] is the learner's side of that, and [`Refitting`] makes
//! one of any learner.
//!
//! # Why the bound holds
//! Call *kept* the picks together with the other rows that the final model gets wrong. Each round takes the first few
//! wrong rows, in an order and a number that the earlier picks decide. So dropping rows that are not kept changes no
//! round, nor the model, nor what is kept. A new row that the model gets wrong either changes the picks or is kept as
//! well. These are the two conditions of [`pick_to_learn_bound`](mlt_theory::sample::pick_to_learn_bound).
//!
//! The argument never asks that margins agree with the final model. That model may be rounded or converted in any way
//! that reads the picks alone, as long as its own errors are the ones counted.

mod kernel;
mod pick;
mod refitting;

pub use kernel::GrowingKernel;
use mlt_core::{Fit, Predictor, Result};
pub use pick::{Picked, pick_to_learn};
pub use refitting::{Refitted, Refitting};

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

    /// How many rows to pick before margins are needed again. It may depend on the rows learned so far, and no others.
    fn round(&self) -> usize {
        1
    }

    /// The model of the rows learned so far.
    ///
    /// # Errors
    /// If the learner fails.
    fn finish(self) -> Result<Fit<Self::Model>>;
}
