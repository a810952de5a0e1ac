//! Decision trees, forests and boosting, all grown by one histogram grower.

mod bins;
mod grow;
mod model;

pub use model::{Cells, Combine, Ensemble, Node, Rule, Tree};
