//! The whole job, from a table to a certified model: [`Recipe::fit`], then [`Trained::certify`].
//!
//! The order is what keeps the certificate true. `plan` splits the rows before anything is learned; `lesson` and `train`
//! see the training rows alone; `assess` then scores the finished model on the held-out rows, once.

mod assess;
mod bagging;
mod choices;
mod copies;
mod examples;
mod family;
mod images;
mod lesson;
mod limits;
mod options;
mod picking;
mod plan;
mod posterior;
mod prepared;
mod racing;
mod report;
mod settings;
mod times;
mod train;

pub use assess::Trained;
pub(crate) use choices::named;
pub use choices::{Bound, KernelKind, Kind, Prune, Task};
pub use examples::Examples;
pub(crate) use examples::Named;
pub(crate) use lesson::{may_standardise, no_features};
pub use options::Recipe;
pub(crate) use report::WIDE;
pub use report::{ColumnReport, Report};
