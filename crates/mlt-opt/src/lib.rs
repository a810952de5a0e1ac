//! Solvers that prove how far they are from the optimum.
//!
//! - [`driver`] is the loop around every method: it stops on a proved gap where there is one, and says why it stopped.
//! - [`descent`] minimises any [`Objective`], and gives each method's rate with its constants.
//! - [`linear`] and [`kernel`] fit models to a [`Dataset`], and report a duality gap.
//! - [`LinearRisk`] makes an objective from a loss of your own.
//!
//! Everything takes and returns slices, so no array crate stands between an objective and its optimiser.

pub mod descent;
pub mod driver;
mod grid;
mod hinge;
pub mod kernel;
pub mod linear;
mod risk;
pub mod stochastic;

pub use mlt_core::{Context, Dataset, Error, Features, FiniteSum, Fit, Kernel, Objective, Result, Seed};
pub use mlt_core::{StandardKernel, Status, Stop, Targets, loss};
pub use risk::LinearRisk;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/optimisers.md")]
struct ManualExamples;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
