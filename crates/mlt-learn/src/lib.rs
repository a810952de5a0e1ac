//! From data to a certified model.
//!
//! A [`Recipe`] does the whole job: it holds rows out, prepares the columns, chooses the settings, fits, and certifies.
//! Its [`Model`] predicts from raw values and can be saved.
//!
//! ```
//! use mlt_learn::{Context, Examples, Recipe};
//!
//! let x: Vec<f64> = (0..2000).map(|i| f64::from(i * i % 1009) / 1009.0).collect(); // 1,000 rows of 2 columns
//! let y: Vec<f64> = x.chunks(2).map(|row| f64::from(row[0] > row[1])).collect();
//!
//! let examples = Examples::from_slices(&x, 2, &y)?;
//! let (model, _report) = Recipe::default().fit(examples, &Context::default())?.certify()?;
//!
//! assert!(model.certificate().is_some_and(|certificate| certificate.upper < 0.1));
//! assert_eq!(model.row_predictor().predict(&[0.9, 0.1])?.class(), Some("1"));
//! # Ok::<(), mlt_learn::Error>(())
//! ```
//!
//! One level down, [`Linear`], [`Polynomial`], [`KernelMachine`] and [`Neural`] are [`Learner`]s on a [`Dataset`], and
//! [`cross_validate`] compares and [`certify::HeldOut`] certifies any learner, including your own. [`audit`] certifies
//! predictions that something else made.
//! [`explore`] finds clusters and principal components. [`conformance`] holds the checks that every learner passes.

pub mod audit;
mod auto;
pub mod certify;
pub mod compression;
pub mod conformance;
pub mod diagnose;
mod error;
pub mod explore;
mod kernel;
mod linear;
mod model;
mod neighbours;
mod neural;
mod polynomial;
pub mod posterior;
mod prepare;
mod recipe;
mod select;
mod trees;
mod validate;

pub use auto::Standing;
pub use certify::{Certificate, Estimates};
pub use error::{Error, Result};
pub use kernel::{KernelMachine, KernelModel};
pub use linear::{Linear, LinearModel, Novikoff};
pub use mlt_core::{Context, Dataset, Delta, Features, Fit, Learner, Predictor, Shape};
pub use model::{Coefficients, Coverage, Model, Optimisation, Prediction, Predictions, RowCounts, RowPredictor};
pub use model::{KernelSettings, Member, NamedPredictor, Settings, Summary, Support, Term, TreeSettings, Value};
pub use neighbours::{NeighbourModel, Neighbours};
pub use neural::{NetworkSettings, Neural, NeuralModel};
pub use polynomial::{Polynomial, PolynomialModel};
pub use prepare::roles::{LeftOut, Role};
pub use recipe::{Bound, ColumnReport, Examples, KernelKind, Kind, Prune, Recipe, Report, Task, Trained};
pub use trees::Tree;
pub use validate::{Validation, cross_validate};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/manual.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/extending.md")]
struct ExtendingExamples;
