//! Convolution and max-pooling of images whose channels are innermost.
//!
//! Every activation rises, so the largest activation of a window is the activation of its largest sum. A pooled layer
//! therefore pools first, while the sums are in registers, and never stores the image at its full size.

mod direct;
mod passes;
mod pool;
mod product;
mod sparse;
#[cfg(test)]
mod tests;
mod tiles;
mod vectors;
mod winograd;

use mlt_core::{Seed, Shape};
use pulp::Arch;

use super::{Activation, Backward, Forward, Layer, Plan};
use crate::Result;
use passes::{Convolve, Differentiate, Pack};
pub use pool::MaxPool;
use tiles::{Geometry, Outputs, Slopes};

/// A convolution with filters of 3 × 3 pixels, over an image in a border of zeros, which keeps its height and width.
///
/// The output channel `o` at the pixel `(y, x)` is `φ(b[o] + Σ w[i, j, c, o] · input[y + i − 1, x + j − 1, c])`. The
/// parameters are the weights `w`, with the last index innermost, and then the biases `b`. Weights start as
/// [`Activation::draw_weights`] draws them, and biases at 0.
///
/// # Example
/// ```
/// use mlt_approx::neural::{Activation, Convolution, Layer};
/// use mlt_core::Shape;
/// let layer = Convolution::new(16, Activation::Relu).pooled();
/// let plan = layer.plan(Shape::grey(28, 7))?;
/// assert_eq!((plan.output, plan.parameters), (Shape { height: 14, width: 3, channels: 16 }, 160));
/// assert!(layer.plan(Shape::grey(28, 1)).is_err());
/// # Ok::<(), mlt_approx::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Convolution {
    channels: usize,
    activation: Activation,
    pooled: bool,
}

impl Convolution {
    /// Returns a layer with `channels` output channels, at least 1.
    pub const fn new(channels: usize, activation: Activation) -> Self {
        Self { channels, activation, pooled: false }
    }

    /// Follows the convolution with a [`MaxPool`], in the same pass. The layer is then faster than without pooling.
    #[must_use]
    pub const fn pooled(self) -> Self {
        Self { pooled: true, ..self }
    }

    fn on(self, input: Shape) -> Geometry {
        Geometry { input, channels: self.channels, pooled: self.pooled }
    }
}

impl Layer for Convolution {
    fn plan(&self, input: Shape) -> Result<Plan> {
        if self.channels == 0 {
            return Err(mlt_core::Error::Parameter { name: "channels", value: 0.0, expected: "at least 1" }.into());
        }
        let geometry = self.on(input);
        Ok(Plan {
            parameters: geometry.n_weights().saturating_add(self.channels),
            packed: passes::packed_len(geometry),
            scratch: passes::scratch_len(geometry),
            work: vectors::volume([input.height, input.width, geometry.n_weights()]),
            ..geometry.plan()?
        })
    }

    fn initialize(&self, input: Shape, seed: Seed, parameters: &mut [f32]) {
        self.activation.draw_weights(9 * input.channels, seed, &mut parameters[..self.on(input).n_weights()]);
    }

    fn pack(&self, input: Shape, parameters: &[f32], packed: &mut [f32]) {
        Arch::new().dispatch(Pack { geometry: self.on(input), parameters, packed });
    }

    fn forward(&self, pass: Forward<'_>) {
        let Forward { shape, rows, parameters, packed, input, output, saved, scratch, .. } = pass;
        let geometry = self.on(shape);
        let outputs = Outputs { geometry, values: output, winners: saved };
        let biases = &parameters[geometry.n_weights()..];
        Arch::new().dispatch(Convolve { rows, input, packed, biases, outputs, scratch });
        self.activation.apply_f32(output);
    }

    fn backward(&self, pass: Backward<'_>) {
        let Backward { shape, rows, packed, input, output, saved, scratch, output_gradient, gradient, .. } = pass;
        self.activation.chain_f32(output, output_gradient);
        let slopes = Slopes { geometry: self.on(shape), values: output_gradient, winners: saved };
        let back = pass.input_gradient.unwrap_or_default();
        Arch::new().dispatch(Differentiate { rows, input, packed, slopes, gradient, back, scratch });
    }
}
