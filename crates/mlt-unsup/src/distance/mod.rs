//! Squared Euclidean distances, in blocks that are used up as they are made.

mod packed;

pub(crate) use packed::Packed;
