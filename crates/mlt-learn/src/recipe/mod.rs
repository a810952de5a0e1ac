//! The whole job, from a table to a certified model: [`Recipe::fit`], then [`Trained::certify`].
//!
//! The order is what keeps the certificate true. `plan` splits the rows before anything is learned; `lesson` and `train`
//! see the training rows alone; `assess` then scores the finished model on the held-out rows, once.

mod assess;
mod choices;
mod examples;
mod family;
mod lesson;
mod options;
mod picking;
mod plan;
mod posterior;
mod prepared;
mod report;
mod train;

pub use assess::Trained;
pub use choices::{Bound, KernelKind, Kind, Task};
pub use examples::Examples;
pub use options::Recipe;
pub use report::{ColumnReport, Report};
