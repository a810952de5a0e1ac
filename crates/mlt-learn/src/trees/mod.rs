//! Trees with what needs other layers: pruning, the bound on a forest's vote, and reading a model in its input's terms.

mod importances;
mod out_of_bag;
mod pruned;
mod rules;

pub(crate) use out_of_bag::{Record, vote_bound};
pub use pruned::Tree;
