//! Decision trees, forests and boosting, all grown by one histogram grower.

mod model;

pub use model::{Cells, Combine, Ensemble, Node, Rule, Tree};
