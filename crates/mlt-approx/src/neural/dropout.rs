//! Dropout (Srivastava et al., 2014), scaled in training so that prediction is the identity.

use mlt_core::simd::vectorized;
use mlt_core::{Seed, Shape, check};

use super::{Backward, Forward, Layer, Plan};
use crate::Result;

/// A layer that in training sets each value to 0 with some probability, and enlarges the others to keep the mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dropout {
    rate: f64,
}

impl Dropout {
    /// Returns a layer that drops values with the probability `rate`, from 0 to below 1.
    pub const fn new(rate: f64) -> Self {
        Self { rate }
    }

    /// Draws the factors of one row, each from a hash of its place (Wellons's `lowbias32`), which is a vector loop.
    #[inline(always)]
    fn draw(&self, seed: Seed, factors: &mut [f32]) {
        let (threshold, kept) = ((self.rate * 2_f64.powi(32)) as u32, (1.0 / (1.0 - self.rate)) as f32);
        let (low, high) = (seed.bits() as u32, (seed.bits() >> 32) as u32);
        for (place, factor) in factors.iter_mut().enumerate() {
            let z = (place as u32).wrapping_mul(0x9E37_79B9).wrapping_add(low);
            let z = (z ^ (z >> 16)).wrapping_mul(0x7FEB_352D) ^ high;
            let z = (z ^ (z >> 15)).wrapping_mul(0x846C_A68B);
            *factor = if z ^ (z >> 16) < threshold { 0.0 } else { kept };
        }
    }
}

impl Layer for Dropout {
    fn plan(&self, input: Shape) -> Result<Plan> {
        check::that((0.0..1.0).contains(&self.rate), "dropout", self.rate, "from 0 to below 1")?;
        Ok(Plan { saved: input.size(), ..Plan::new(input) })
    }

    fn forward(&self, pass: Forward<'_>) {
        let Some(draws) = pass.draws else { return pass.output.copy_from_slice(pass.input) };
        vectorized(
            #[inline(always)]
            || {
                for (factors, &seed) in pass.saved.chunks_exact_mut(pass.shape.size()).zip(draws) {
                    self.draw(seed, factors);
                }
            },
        );
        multiply(pass.input, pass.saved, pass.output);
    }

    fn backward(&self, pass: Backward<'_>) {
        if let Some(input_gradient) = pass.input_gradient {
            multiply(pass.output_gradient, pass.saved, input_gradient);
        }
    }
}

fn multiply(values: &[f32], factors: &[f32], out: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || out.iter_mut().zip(values).zip(factors).for_each(|((out, value), factor)| *out = value * factor),
    );
}
