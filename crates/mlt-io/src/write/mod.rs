//! Writing files, and the cells of CSV.

pub mod cell;
mod destination;
mod draft;
pub mod file;
