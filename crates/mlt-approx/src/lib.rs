//! From a function to a polynomial or a network, a proof of its error, and code.
//!
//! [`Approximation`] does the whole job, for a closure or an [`Expression`]; only an expression can get a proof.
//!
//! | Step | Modules |
//! |---|---|
//! | Build | [`chebyshev`], [`minimax`], [`bernstein`], [`network`] |
//! | Prove | [`proof`], on [`interval`] arithmetic and an [`expression`]'s Taylor coefficients |
//! | Print | [`emit`] |
//! | Look | [`survey`] |
//! | Bound beforehand | [`jackson`] |
//! | Fit to data | [`features`] |

mod approximation;
pub mod bernstein;
pub mod chebyshev;
mod domain;
pub mod emit;
mod error;
pub mod expression;
pub mod features;
mod function;
mod goal;
pub mod image;
pub mod interval;
pub mod jackson;
pub mod minimax;
pub mod network;
pub mod neural;
pub mod proof;
pub mod survey;

pub use approximation::{Approximant, Approximation, Method, Piece, Size, Times};
pub use domain::Domain;
pub use error::{Error, Result};
pub use expression::Expression;
pub use function::Function;
pub use goal::{Enclosure, Parity, Weight};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
