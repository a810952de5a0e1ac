//! What the text of one cell means, whatever format it came from.

pub mod date;
pub mod interner;
pub mod missing;
pub mod usage;
