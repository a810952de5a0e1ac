//! Networks in `f32` that are trained by gradients.
//!
//! A [`Net`] is a sequence of [`Layer`]s, and its parameters are one slice. [`Risk`] makes it a
//! [`FiniteSum`](mlt_core::FiniteSum) over [`Inputs`] and a [`Head`], for any stochastic method; [`Frozen`] predicts.
//!
//! Invariants: no evaluation allocates; results have the same bytes on any number of threads; small networks never touch
//! the thread pool.
//!
//! # Example
//! A layer of one's own, checked against finite differences and trained by plain gradient steps.
//!
//! ```
//! use std::sync::Arc;
//!
//! use mlt_approx::neural::{Activation, Backward, Dense, Forward, Frozen, Head, Layer, Net, Plan, Risk};
//! use mlt_core::{Features, Objective, Seed, Shape};
//!
//! /// `y = x + ax²`, with one parameter `a`.
//! #[derive(Debug)]
//! struct Bend;
//!
//! impl Layer for Bend {
//!     fn plan(&self, input: Shape) -> mlt_approx::Result<Plan> {
//!         Ok(Plan { parameters: 1, ..Plan::new(input) })
//!     }
//!     fn forward(&self, pass: Forward<'_>) {
//!         pass.output.iter_mut().zip(pass.input).for_each(|(y, x)| *y = x + pass.parameters[0] * x * x);
//!     }
//!     fn backward(&self, pass: Backward<'_>) {
//!         let pairs = pass.input.iter().zip(&*pass.output_gradient);
//!         pass.gradient[0] += pairs.clone().map(|(x, slope)| slope * x * x).sum::<f32>();
//!         for (out, (x, slope)) in pass.input_gradient.into_iter().flatten().zip(pairs) {
//!             *out = slope * (1.0 + 2.0 * pass.parameters[0] * x);
//!         }
//!     }
//! }
//!
//! let net = Net::new(Shape::flat(1), vec![Arc::new(Dense::new(1, Activation::Identity)), Arc::new(Bend)])?;
//! let x = Features::dense(vec![-1.0_f32, 0.0, 1.0], 3, 1)?;
//! let mut risk = Risk::new(&net, &x, Head::Squared { targets: &[-0.5, 0.0, 1.5] }, None, Seed::from(1))?;
//! let (mut w, mut gradient) = (vec![0.5, 0.1, 0.2], [0.0; 3]);
//! assert!(risk.gradient_error(&w) < 1e-3);
//! for _ in 0..1000 {
//!     risk.value_gradient(&w, &mut gradient);
//!     w.iter_mut().zip(gradient).for_each(|(w, slope)| *w -= 0.2 * slope);
//! }
//! let mut y = [0.0];
//! Frozen::new(&net, w)?.run(1, &|_, row| row[0] = 2.0, &mut y);
//! assert!((y[0] - 4.0).abs() < 1e-3);
//! # Ok::<(), mlt_approx::Error>(())
//! ```

mod activation;
mod block;
mod conv;
mod crew;
mod dense;
mod dropout;
mod frozen;
mod head;
mod inputs;
mod layer;
mod net;
mod risk;
#[cfg(test)]
mod tests;

pub use crate::network::Activation;
pub use conv::{Convolution, MaxPool};
pub use dense::Dense;
pub use dropout::Dropout;
pub use frozen::Frozen;
pub use head::Head;
pub use inputs::{Inputs, write_row};
pub use layer::{Backward, Forward, Gather, Layer, Plan};
pub use net::Net;
pub use risk::Risk;
