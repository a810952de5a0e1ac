//! Decision trees, forests and boosting, all grown by one histogram grower.

mod adaboost;
mod bins;
mod boost;
mod cart;
mod forest;
mod grow;
mod model;

pub use adaboost::{AdaBoost, Rounds};
pub use boost::Boost;
pub use cart::{Cart, Sequence, Subtree};
pub use forest::Forest;
pub use model::{Cells, Combine, Ensemble, Node, Rule, Tree};
