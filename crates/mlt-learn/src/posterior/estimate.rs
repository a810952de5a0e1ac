//! A smooth estimate of the bound that a draw from a posterior will earn.
//!
//! Under the posterior, the gap between two scores of a row `x` is normal with deviation `σ√(2(‖x‖² + 1))`. With a
//! logistic curve in place of the normal one, the chance that the row comes out right is a softmax of its scaled scores.
//! The mean chance of an error, `r`, then gives `n·kl⁻¹(r, (‖v‖²/2 + fixed cost)/n)`, a number of errors.

use std::f64::consts::SQRT_2;

use mlt_core::parallel::Blocks;
use mlt_core::simd::{self, lane};
use mlt_core::{Features, Objective, Result, check, kl};
use mlt_linalg::Shifted;

use super::LastLayer;

/// The logistic curve of this slope is within 0.01 of the normal distribution function.
const SLOPE: f64 = 1.702;
/// How far rates stay from 0 and 1, where the slopes of `kl⁻¹` are infinite.
const EDGE: f64 = 1e-12;
/// A score this far behind the best is raised to there, which keeps slow subnormal numbers out of the gradient.
const FAR_BEHIND: f64 = -100.0;

/// What every scale needs to know of the rows.
pub(super) struct Rows<'a> {
    x: Features<'a>,
    labels: &'a [u32],
    outputs: usize,
    no_shift: Vec<f64>,
    /// The scores under the prior's mean.
    scores: Vec<f64>,
    /// For each row, the slope over the deviation of a gap at `σ = 1`.
    sharpness: Vec<f64>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(last: LastLayer<'_>, features: &'a [f32], labels: &'a [u32]) -> Result<Self> {
        let LastLayer { inputs, outputs, parameters } = last;
        check::enough("a posterior", "row", 1, labels.len())?;
        let x = Features::dense(features, labels.len(), inputs)?;
        x.check_finite()?;
        let mut mean = vec![0.0; parameters.len()];
        parameters.iter().enumerate().for_each(|(at, &value)| mean[last.transposed(at)] = value.into());
        let (weights, biases) = mean.split_at(inputs * outputs);
        let (no_shift, mut scores) = (vec![0.0; inputs], biases.repeat(labels.len()));
        Blocks::new(labels.len(), weights.len()).for_each_mut(&mut scores, outputs, |rows, scores| {
            let first = rows.start;
            Shifted::new(&x, &no_shift).sweep(rows, outputs, Some(weights), None, &mut |tile, products| {
                simd::axpy(1.0, products, &mut scores[(tile.start - first) * outputs..][..products.len()]);
            });
        });
        let slope = if outputs == 1 { SLOPE } else { SLOPE / SQRT_2 };
        let length = |row: &[f32]| row.iter().fold(1.0, |sum, &value| sum + f64::from(value).powi(2)).sqrt();
        let sharpness = features.chunks_exact(inputs).map(|row| slope / length(row)).collect();
        Ok(Self { x, labels, outputs, no_shift, scores, sharpness })
    }
}

/// The estimate as a function of `v`: weights for one output after another, and then the biases.
pub(super) struct Estimate<'a> {
    pub(super) rows: &'a Rows<'a>,
    pub(super) deviation: f64,
    /// What the bound pays beside the divergence, in nats.
    pub(super) fixed_cost: f64,
}

impl Estimate<'_> {
    /// Returns the expected number of errors, with its gradient.
    fn errors(&self, v: &[f64]) -> (f64, Vec<f64>) {
        let Rows { x, labels, outputs, no_shift, scores, sharpness } = self.rows;
        let (outputs, (weights, biases)) = (*outputs, v.split_at(v.len() - outputs));
        let per_deviation = self.deviation.recip();
        let block = |rows| {
            let (mut errors, mut gradient) = (0.0, vec![0.0; v.len()]);
            let (of_weights, of_biases) = gradient.split_at_mut(weights.len());
            Shifted::new(x, no_shift).sweep(rows, outputs, Some(weights), Some(of_weights), &mut |tile, moves| {
                for (row, own) in tile.clone().zip(moves.chunks_exact_mut(outputs)) {
                    for ((own, bias), score) in own.iter_mut().zip(biases).zip(&scores[row * outputs..]) {
                        *own = (*own + bias + score * per_deviation) * sharpness[row];
                    }
                    to_exponents(own);
                }
                simd::exp(moves);
                for (row, own) in tile.zip(moves.chunks_exact_mut(outputs)) {
                    errors += to_slopes(own, labels[row] as usize, sharpness[row]);
                    of_biases.iter_mut().zip(own).for_each(|(sum, slope)| *sum += *slope);
                }
            });
            (errors, gradient)
        };
        Blocks::new(labels.len(), 2 * v.len()).at_least(256).reduce(block, |sum, part| {
            sum.0 += part.0;
            simd::axpy(1.0, &part.1, &mut sum.1);
        })
    }
}

/// Turns one row's scaled scores into the logarithms of the classes' odds. A single score stands against 0.
fn to_exponents(scores: &mut [f64]) {
    let best = if scores.len() == 1 { 0.0 } else { scores.iter().fold(f64::MIN, |best, &score| best.max(score)) };
    scores.iter_mut().for_each(|score| *score = (*score - best).clamp(FAR_BEHIND, -FAR_BEHIND));
}

/// Returns the chance that a row is wrong, and turns its `odds` into the slopes of that chance in the unscaled scores.
fn to_slopes(odds: &mut [f64], label: usize, sharpness: f64) -> f64 {
    match odds {
        [odds] if label < 2 => {
            let chances = [1.0 / (1.0 + *odds), *odds / (1.0 + *odds)];
            *odds = [sharpness, -sharpness][label] * chances[0] * chances[1];
            chances[1 - label]
        }
        _ if label < odds.len() => {
            let own = std::mem::take(&mut odds[label]);
            let others: f64 = odds.iter().sum();
            let factor = sharpness * own / (own + others).powi(2);
            odds[label] = -others;
            odds.iter_mut().for_each(|odds| *odds *= factor);
            others / (own + others)
        }
        _ => {
            odds.fill(0.0);
            1.0
        }
    }
}

impl Objective for Estimate<'_> {
    fn dim(&self) -> usize {
        (self.rows.x.n_columns() + 1) * self.rows.outputs
    }

    fn value_gradient(&mut self, v: &[f64], grad: &mut [f64]) -> f64 {
        let (n, (errors, slopes)) = (self.rows.labels.len() as f64, self.errors(v));
        let (rate, cost) = ((errors / n).clamp(EDGE, 1.0 - 2.0 * EDGE), simd::dot(v, v) / 2.0 + self.fixed_cost);
        let bound = kl::upper_inverse(rate, cost / n).map_or(f64::NAN, |bound| bound.min(1.0 - EDGE));
        // From differentiating kl(rate‖bound) = cost/n.
        let by_cost = bound * (1.0 - bound) / (bound - rate);
        let by_errors = by_cost * lane::ln(bound * (1.0 - rate) / (rate * (1.0 - bound)));
        grad.iter_mut().zip(v).zip(slopes).for_each(|((grad, v), slope)| *grad = by_cost * v + by_errors * slope);
        n * bound
    }
}

#[cfg(test)]
mod tests {
    use mlt_core::Seed;

    use super::*;

    #[test]
    fn the_gradient_matches_differences() -> Result<()> {
        for outputs in [1, 2, 3] {
            let mut rng = Seed::from(outputs as u64).rng();
            let mut normals = |count: usize| (0..count).map(|_| rng.normal() as f32).collect::<Vec<_>>();
            let (parameters, features) = (normals(3 * outputs), normals(400));
            let labels: Vec<u32> = (0..200).map(|row| row % 4).collect();
            let rows = Rows::new(LastLayer { inputs: 2, outputs, parameters: &parameters }, &features, &labels)?;
            let mut estimate = Estimate { rows: &rows, deviation: 0.7, fixed_cost: 3.0 };
            let v: Vec<f64> = normals(3 * outputs).into_iter().map(f64::from).collect();
            let (mut gradient, mut unused) = (v.clone(), v.clone());
            estimate.value_gradient(&v, &mut gradient);
            for (at, slope) in gradient.into_iter().enumerate() {
                let [before, after] = [-1e-4, 1e-4].map(|step| {
                    let mut moved = v.clone();
                    moved[at] += step;
                    estimate.value_gradient(&moved, &mut unused)
                });
                // The inverse of kl is found to about twelve digits.
                assert!(((after - before) / 2e-4 - slope).abs() < 1e-4, "{outputs} outputs, entry {at}");
            }
        }
        Ok(())
    }
}
