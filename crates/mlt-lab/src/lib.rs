//! Experiments that show each theorem at work.
//!
//! Each [`Experiment`] runs the library's own code on a distribution whose truth is known, and returns an [`Outcome`]:
//! the theorem's claim, a [`Table`] of what was measured, and figures that set one against the other.
//!
//! ```
//! let coin = mlt_lab::find("coin")?;
//! let outcome = coin.setup(7).set("tosses", 400.0)?.run()?;
//! assert!(outcome.table.points("exact", "Hoeffding").iter().all(|(exact, bound)| exact <= bound));
//! assert!(mlt_lab::find("coins").is_err());
//! # Ok::<(), mlt_lab::Error>(())
//! ```
//!
//! Invariant: an outcome depends on the seed and the parameters alone, never on the number of threads.

mod classify;
mod error;
mod experiment;
mod experiments;
mod parameter;
mod table;
#[cfg(test)]
mod testing;
mod trials;

pub use error::Error;
pub use experiment::{Experiment, Outcome, Setup};
pub use experiments::{EXPERIMENTS, find};
pub use parameter::Parameter;
pub use table::{Cell, Column, Table};
