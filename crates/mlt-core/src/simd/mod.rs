//! Vector kernels. The instruction set (AVX-512, AVX2, NEON or none) is chosen at run time.

mod elementary;
mod pages;
mod prefetch;
#[cfg(test)]
mod tests;
mod vector;

pub use elementary::{exp, lane, ln};
pub use pages::{Advice, advise};
pub use prefetch::prefetch;
pub use vector::{axpy, axpy_f32, dot, dot_f32};

/// Runs `work` compiled for the widest instruction set of this CPU, so that its plain loops become vector loops.
///
/// Only code that is inlined gains: mark the closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
