//! Data in memory, from a file's cells to a learner's input.

pub mod dataset;
pub mod features;
pub mod real;
pub mod row;
pub mod shape;
pub mod table;
