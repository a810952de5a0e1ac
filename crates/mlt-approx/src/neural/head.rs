//! The loss of a row's outputs `z`, and its gradient.

use mlt_core::simd::{lane, vectorized};
use mlt_core::{Error, check};

use super::activation::flushed;
use crate::Result;

/// Smaller exponents are raised to this, which changes no sum and keeps clear of subnormal numbers.
const LEAST_EXPONENT: f32 = -60.0;

/// What the outputs are compared with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Head<'a> {
    /// The cross-entropy `ln Σ exp zⱼ − Σ qⱼzⱼ`. One output stands for the two `(0, z)`, which is the logistic loss.
    Softmax {
        /// The class of each row.
        labels: &'a [u32],
        /// The share of `q` that is spread evenly over the classes, from 0 to below 1. The rest is on the label.
        smoothing: f32,
    },
    /// `‖z − y‖²/2`.
    Squared {
        /// The `y` of each row, one after another.
        targets: &'a [f32],
    },
}

impl Head<'_> {
    /// Checks that it suits `rows` rows of `outputs` outputs.
    pub(super) fn check(&self, rows: usize, outputs: usize) -> Result<()> {
        let bad = match *self {
            Self::Softmax { labels, smoothing } => {
                check::length("labels", rows, labels.len())?;
                check::that((0.0..1.0).contains(&smoothing), "smoothing", smoothing.into(), "from 0 to below 1")?;
                let row = labels.iter().position(|&label| label as usize >= outputs.max(2));
                row.map(|row| ("label", row, labels[row].into(), "below the number of classes"))
            }
            Self::Squared { targets } => {
                check::length("targets", rows.saturating_mul(outputs), targets.len())?;
                let entry = targets.iter().position(|target| !target.is_finite());
                entry.map(|entry| ("target", entry / outputs, targets[entry].into(), "finite"))
            }
        };
        bad.map_or(Ok(()), |(what, row, value, expected)| {
            Err(Error::Value { what, row: row + 1, value, expected }.into())
        })
    }

    /// Returns the loss of `row`, and writes its gradient times `scale`.
    pub(super) fn loss(&self, row: usize, z: &[f32], scale: f32, gradient: &mut [f32]) -> f64 {
        let loss = match *self {
            Self::Softmax { labels, smoothing } if z.len() == 1 => {
                let mut both = [0.0; 2];
                let loss = cross_entropy(&[0.0, z[0]], labels[row] as usize, smoothing, &mut both);
                gradient[0] = both[1];
                loss
            }
            Self::Softmax { labels, smoothing } => cross_entropy(z, labels[row] as usize, smoothing, gradient),
            Self::Squared { targets } => {
                gradient.iter_mut().zip(z).zip(&targets[row * z.len()..]).for_each(|((miss, z), y)| *miss = z - y);
                gradient.iter().map(|&miss| f64::from(miss).powi(2)).sum::<f64>() / 2.0
            }
        };
        gradient.iter_mut().for_each(|slope| *slope = flushed(*slope * scale));
        loss
    }
}

fn cross_entropy(z: &[f32], label: usize, smoothing: f32, gradient: &mut [f32]) -> f64 {
    let top = z.iter().fold(f32::NEG_INFINITY, |top, &z| if z > top { z } else { top });
    vectorized(
        #[inline(always)]
        || {
            for (power, &z) in gradient.iter_mut().zip(z) {
                *power = lane::exp(f64::from((z - top).clamp(LEAST_EXPONENT, 0.0))) as f32;
            }
        },
    );
    let total: f64 = gradient.iter().map(|&power| f64::from(power)).sum();
    let (share, even) = ((1.0 / total) as f32, smoothing / z.len() as f32);
    gradient.iter_mut().for_each(|power| *power = *power * share - even);
    gradient[label] -= 1.0 - smoothing;
    let below = |z: f32| f64::from(top) - f64::from(z);
    let all: f64 = z.iter().map(|&z| below(z)).sum();
    lane::ln(total) + f64::from(1.0 - smoothing) * below(z[label]) + f64::from(even) * all
}
