//! The weights of the rows, kept as logarithms so that no number of rounds can underflow them.
//!
//! A row's *lead* is `Σ αₜ/2` over the trees that are right on it, less the same sum over the others. Its weight in a
//! round is its own weight times `exp(−lead)`, and the weighted mean of `exp(−lead)` is the product of all normalisers.

use mlt_core::{Dataset, simd};

use crate::grow::power_of_two;

/// The grower sees `exp(−lead)` in whole steps of this share of the largest, so that a weight of 2 is exactly two rows.
const GRAIN: f64 = 1.0 / (1_u64 << 30) as f64;
/// Covers the rounding of the sums behind the bound, and of those that give a row's scores.
const ROUNDING: f64 = 1e-6;

pub(super) struct Weights {
    /// The rows' own weights, the largest being from 1 to 2.
    pub own: Vec<f64>,
    /// Infinite for a row without weight.
    leads: Vec<f64>,
    least_lead: f64,
    /// `exp(least_lead − lead)`.
    factors: Vec<f64>,
}

impl Weights {
    pub fn new(data: &Dataset<'_>) -> Self {
        let mut own = data.weights().map_or_else(|| vec![1.0; data.n_rows()], <[f64]>::to_vec);
        let leads = own.iter().map(|&weight| if weight > 0.0 { 0.0 } else { f64::INFINITY }).collect();
        let top = power_of_two(own.iter().copied().fold(0.0, f64::max));
        own.iter_mut().for_each(|weight| *weight /= top);
        Self { factors: vec![1.0; own.len()], own, leads, least_lead: 0.0 }
    }

    /// Returns this round's weights for the grower.
    pub fn rounded(&self) -> Vec<f64> {
        // Adding and taking away this number rounds to whole grains.
        const SHIFT: f64 = GRAIN / f64::EPSILON;
        self.own.iter().zip(&self.factors).map(|(own, factor)| own * (factor + SHIFT - SHIFT).max(GRAIN)).collect()
    }

    /// Returns the share of this round's weight that is on `wrong` rows.
    pub fn error(&self, wrong: &[bool]) -> f64 {
        let on_wrong = self.weights().zip(wrong).map(|(weight, &wrong)| weight * f64::from(wrong));
        on_wrong.sum::<f64>() / self.weights().sum::<f64>()
    }

    /// Takes account of a tree with the vote `alpha`.
    pub fn update(&mut self, wrong: &[bool], alpha: f64) {
        self.leads.iter_mut().zip(wrong).for_each(|(lead, &wrong)| *lead += alpha * (0.5 - f64::from(wrong)));
        self.least_lead = self.leads.iter().copied().fold(f64::INFINITY, f64::min);
        self.factors.iter_mut().zip(&self.leads).for_each(|(factor, lead)| *factor = self.least_lead - lead);
        simd::exp(&mut self.factors);
    }

    /// Returns the product of the normalisers, rounded up, or 1 if that is less.
    pub fn bound(&self) -> f64 {
        let mean = self.weights().sum::<f64>() / self.own.iter().sum::<f64>();
        (mean.max(f64::MIN_POSITIVE).ln() - self.least_lead + ROUNDING).exp().clamp(f64::MIN_POSITIVE, 1.0)
    }

    fn weights(&self) -> impl Iterator<Item = f64> {
        self.own.iter().zip(&self.factors).map(|(own, factor)| own * factor)
    }
}
