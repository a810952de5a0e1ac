//! Products of `f32` matrices on the calling thread, for callers that share out the work themselves.
//!
//! Invariant: each entry of a product is one chain of multiply-adds, in the order of the inner index. So its bits
//! depend neither on the other rows and columns, nor on where the inner index is cut between calls.

mod product;
mod sparse;
#[cfg(test)]
mod tests;
mod tile;
mod transpose;

use std::fmt;
use std::ops::{Deref, DerefMut};

pub use product::{Multiply, Start};
pub use transpose::transpose;

use crate::kernel::lanes::Aligned;

/// Values that start on a cache line, so that no vector straddles two.
pub struct Buffer(Aligned<f32>);

impl Buffer {
    /// Returns `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self(Aligned::zeros(len))
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.0
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer of {} values", self.len())
    }
}
