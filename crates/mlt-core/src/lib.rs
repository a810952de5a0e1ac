//! The ground that every layer of mlt stands on: data, losses, metrics, splits, seeds and kernels.
//!
//! - [`Features`] and [`Dataset`] hold what a [`Learner`] fits; [`table::Table`] holds a file as it was read.
//! - [`Learner`], [`Predictor`] and [`Context`] join the layers, and let other crates add models.
//! - [`split`] sets rows aside, and [`Seed`] makes every random choice repeatable.
//! - [`simd`] and [`parallel`] give the same bytes on any number of threads.

pub mod check;
mod data;
pub mod date;
pub mod decimal;
mod delta;
mod error;
pub mod kernel;
pub mod kl;
mod learner;
pub mod limits;
pub mod loss;
pub mod metrics;
pub mod number;
mod objective;
pub mod project;
mod run;
pub mod simd;
pub mod spelling;
pub mod split;
pub mod synthetic;

pub use data::dataset::{Dataset, Dependence, Targets};
pub use data::features::Features;
pub use data::real::{Real, Values};
pub use data::row::Row;
pub use data::shape::Shape;
pub use data::table;
pub use delta::Delta;
pub use error::{Error, Result};
pub use kernel::{Kernel, StandardKernel};
pub use learner::{Fit, Learner, Predictor, Status, Stop, class_of};
pub use objective::{FiniteSum, Objective};
pub use run::context::{Context, Progress, Trace};
pub use run::parallel;
pub use run::seed::{Rng, Seed};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
