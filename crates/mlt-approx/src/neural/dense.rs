//! The dense layer, `y = φ(xW + b)`.
//!
//! With `δ` the gradient in `xW + b`, that in `W` is `xᵀδ` and that in `x` is `(Wδᵀ)ᵀ`. Written so, no product needs `W`
//! transposed, and the layer reads its parameters where they lie.

use mlt_core::simd::vectorized;
use mlt_core::{Seed, Shape, check};
use mlt_linalg::single::{Multiply, Start, transpose};

use super::{Activation, Backward, Forward, Gather, Layer, Plan};
use crate::Result;

/// The rows and the inputs whose gradient is found at a time, transposed, so that it stays in the first cache.
const PATCH: (usize, usize) = (64, 96);

/// A layer whose every unit reads every input. Its parameters are `inputs × units` weights, with the units innermost,
/// and then the biases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dense {
    units: usize,
    activation: Activation,
}

impl Dense {
    /// Returns a layer of `units` outputs.
    pub const fn new(units: usize, activation: Activation) -> Self {
        Self { units, activation }
    }
}

impl Layer for Dense {
    fn plan(&self, input: Shape) -> Result<Plan> {
        check::enough("a dense layer", "units", 1, self.units)?;
        let work = input.size().saturating_mul(self.units);
        Ok(Plan {
            parameters: work.saturating_add(self.units),
            scratch: self.units.saturating_add(PATCH.1).saturating_mul(PATCH.0).saturating_add(Multiply::SCRATCH),
            work,
            gathered: self.units,
            ..Plan::new(Shape::flat(self.units))
        })
    }

    fn initialize(&self, input: Shape, seed: Seed, parameters: &mut [f32]) {
        self.activation.draw_weights(input.size(), seed, &mut parameters[..input.size() * self.units]);
    }

    fn forward(&self, pass: Forward<'_>) {
        let (depth, columns) = (pass.shape.size(), self.units);
        let (b, biases) = pass.parameters.split_at(depth * columns);
        let product = Multiply { a: pass.input, a_strides: (depth, 1), b, rows: pass.rows, depth, columns };
        product.write(Start::Row(biases), pass.output, pass.scratch);
        self.activation.apply_f32(pass.output);
    }

    fn backward(&self, pass: Backward<'_>) {
        self.activation.chain_f32(pass.output, pass.output_gradient);
        let Some(input_gradient) = pass.input_gradient else { return };
        let (inputs, units) = (pass.shape.size(), self.units);
        let (scratch, rest) = pass.scratch.split_at_mut(Multiply::SCRATCH);
        let (patch, b) = rest.split_at_mut(PATCH.0 * PATCH.1);
        let bands = pass.output_gradient.chunks(PATCH.0 * units).zip(input_gradient.chunks_mut(PATCH.0 * inputs));
        for (delta, out) in bands {
            let columns = delta.len() / units;
            transpose(delta, units, (columns, units), b, columns);
            for first in (0..inputs).step_by(PATCH.1) {
                let (a, rows) = (&pass.parameters[first * units..], PATCH.1.min(inputs - first));
                Multiply { a, a_strides: (units, 1), b, rows, depth: units, columns }.write(
                    Start::Zero,
                    patch,
                    scratch,
                );
                transpose(patch, columns, (rows, columns), &mut out[first..], inputs);
            }
        }
    }

    fn gather(&self, pass: Gather<'_>) {
        let (inputs, columns, b) = (pass.shape.size(), self.units, pass.output_gradient);
        let first = pass.part.start / columns;
        let rows = inputs.min(pass.part.end / columns) - first;
        let (weights, biases) = pass.gradient.split_at_mut(rows * columns);
        let product = Multiply { a: &pass.input[first..], a_strides: (1, inputs), b, rows, depth: pass.rows, columns };
        product.write(if pass.is_first { Start::Zero } else { Start::Kept }, weights, pass.scratch);
        if pass.is_first {
            biases.fill(0.0);
        }
        b.chunks_exact(columns).for_each(|delta| add(delta, biases));
    }
}

/// Adds `values` to `sums`, as far as both reach.
pub(super) fn add(values: &[f32], sums: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
    );
}
