//! Activations in `f32`, and their derivatives from their outputs.
//!
//! Invariant: what is too small to matter becomes 0, since some processors are many times slower on subnormal numbers.

use mlt_core::simd::{lane, vectorized};

use super::Activation;

/// Rounds to 0 a value whose square would be nearly subnormal. NaN stays NaN.
#[inline(always)]
pub(super) fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-18 { 0.0 } else { value }
}

impl Activation {
    /// Replaces each value by its activation. NaN stays NaN.
    pub fn apply_f32(self, values: &mut [f32]) {
        vectorized(
            #[inline(always)]
            || match self {
                Self::Identity => {}
                Self::Relu => {
                    for z in values {
                        *z = if *z < 0.0 { 0.0 } else { *z };
                    }
                }
                Self::Sigmoid => {
                    for z in values {
                        *z = flushed(1.0 / (1.0 + lane::exp(-f64::from(z.clamp(-50.0, 50.0))) as f32));
                    }
                }
                Self::Tanh => {
                    for z in values {
                        let grown = lane::exp(2.0 * f64::from(z.clamp(-20.0, 20.0)));
                        *z = (grown - 1.0) as f32 / (grown + 1.0) as f32;
                    }
                }
            },
        );
    }

    /// Turns a `gradient` in the activation's `output` into the gradient in its argument.
    pub fn chain_f32(self, output: &[f32], gradient: &mut [f32]) {
        vectorized(
            #[inline(always)]
            || {
                let pairs = gradient.iter_mut().zip(output);
                match self {
                    Self::Identity => {}
                    Self::Relu => pairs.for_each(|(g, &y)| *g = if y <= 0.0 { 0.0 } else { flushed(*g) }),
                    Self::Sigmoid => pairs.for_each(|(g, &y)| *g = flushed(*g * (y * (1.0 - y)))),
                    Self::Tanh => pairs.for_each(|(g, &y)| *g = flushed(*g * (1.0 - y * y))),
                }
            },
        );
    }

    /// Draws `weights` for units that each read `inputs` values, uniformly and with the variance that keeps the size of
    /// a signal: `2/inputs` before ReLU (He et al., 2015), and else `1/inputs`.
    pub fn draw_weights(self, inputs: usize, seed: mlt_core::Seed, weights: &mut [f32]) {
        let gain = if self == Self::Relu { 2.0 } else { 1.0 };
        let (reach, mut rng) = ((3.0 * gain / inputs as f64).sqrt(), seed.rng());
        weights.fill_with(|| (reach * (2.0 * rng.uniform() - 1.0)) as f32);
    }
}
