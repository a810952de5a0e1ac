//! Networks in `f32` that are trained by gradients.

mod layer;

pub use crate::network::Activation;
pub use layer::{Backward, Forward, Gather, Layer, Plan};
