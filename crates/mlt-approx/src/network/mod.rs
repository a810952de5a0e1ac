//! Neural networks, and networks built by construction with a proved error.
//!
//! [`relu`] and [`sigmoid`] make the universal approximation theorem concrete for one hidden layer. [`squaring`] and
//! [`product`] show what depth gains: an error that falls exponentially in the number of units.
//!
//! # Example
//! ```
//! use mlt_approx::{Domain, Expression, Function, network};
//! let root: Expression = "sqrt(x)".parse()?;
//! let built = network::relu_within(&root, Domain::new(0.0, 1.0)?, 1e-3)?;
//! assert!(built.error.proved && built.error.upper <= 1e-3 && built.units < 30);
//! assert!((built.network.value(0.25) - 0.5).abs() <= built.error.upper);
//! # Ok::<(), mlt_approx::Error>(())
//! ```

mod construct;
mod dense;
mod model;

pub(crate) use construct::unmeasured;
pub use construct::{
    Constructed, MOST_LAYERS, MOST_UNITS, product, relu, relu_within, sigmoid, sigmoid_within, squaring,
};
pub use dense::{Activation, Layer};
pub use model::Network;
