//! Decision trees, forests and boosting, all grown by one histogram grower.
