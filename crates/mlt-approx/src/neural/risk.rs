//! The mean loss of a network over rows, as a function of its parameters.

use std::fmt;

use mlt_core::{Error, FiniteSum, Objective, Seed, check};
use mlt_linalg::single::Buffer;

use super::block::{Batch, VisitInput};
use super::crew::Crew;
use super::{Head, Inputs, Net};
use crate::Result;

/// The weighted mean of the rows' losses. A term is a row's loss times its weight over the mean weight.
///
/// Each use of a row in a batch gets a fresh seed, for its inputs and for dropout. In the whole objective each row has
/// one fixed seed, so that is a function of the parameters alone. No evaluation allocates. A network that has diverged
/// gives a value that is not finite.
pub struct Risk<'a> {
    net: Net,
    inputs: &'a dyn Inputs,
    head: Head<'a>,
    weights: Option<Vec<f64>>,
    seed: Seed,
    /// The terms of all batches so far.
    uses: u64,
    packed: Vec<Buffer>,
    crew: Crew,
}

impl<'a> Risk<'a> {
    /// Returns the risk of `net` on `inputs`.
    ///
    /// # Errors
    /// If there is no row, the head or the weights do not match the rows and outputs, a label is no class, a target is
    /// not finite, or a weight is negative or not finite, or all are 0.
    pub fn new(net: &Net, inputs: &'a dyn Inputs, head: Head<'a>, weights: Option<&[f64]>, seed: Seed) -> Result<Self> {
        let rows = inputs.n_rows();
        check::enough("a network", "rows", 1, rows)?;
        head.check(rows, net.n_outputs())?;
        let weights = weights.map(|weights| relative(weights, rows)).transpose()?;
        let (packed, crew) = (net.buffers(|plan| plan.packed), Crew::new(net, rows));
        Ok(Self { net: net.clone(), inputs, head, weights, seed, uses: 0, packed, crew })
    }

    /// Returns how far backpropagation at `w` is from central differences, as a test of a new layer.
    ///
    /// It is the largest error in a slope, relative to the largest slope of the same layer; each slope is compared at
    /// the step that suits it best, since rounding spoils short steps and kinks spoil long ones. Sound layers give about
    /// `1e-3` or less. A layer's gradient in its input is tested only if an earlier layer has parameters. The cost is up
    /// to ten passes over all rows for each parameter.
    pub fn gradient_error(&mut self, w: &[f32]) -> f64 {
        let (mut w, mut slopes, mut unused) = (w.to_vec(), vec![0.0; w.len()], vec![0.0; w.len()]);
        if !self.value_gradient(&w, &mut slopes).is_finite() {
            return f64::INFINITY;
        }
        let mut worst = 0.0_f64;
        for layer in 0..self.net.n_layers() {
            let own = self.net.parameters_of(layer);
            let largest = f64::from(slopes[own.clone()].iter().fold(1e-6, |largest, slope| slope.abs().max(largest)));
            for index in own {
                let (centre, mut least) = (w[index], f64::INFINITY);
                for step in [7, 9, 5, 11, 13].map(|halvings| 0.5_f32.powi(halvings)) {
                    let [above, below] = [step, -step].map(|step| {
                        w[index] = centre + step;
                        self.value_gradient(&w, &mut unused)
                    });
                    let difference = (above - below) / f64::from((centre + step) - (centre - step));
                    least = least.min((difference - f64::from(slopes[index])).abs() / largest);
                    if least <= worst {
                        break;
                    }
                }
                (w[index], worst) = (centre, worst.max(least));
            }
        }
        worst
    }

    /// Is [`batch_gradient`](FiniteSum::batch_gradient), and also calls `visit` with each term's input and the gradient of
    /// the mean in that input, in the order of the terms. Whatever writes the inputs can then be trained too.
    pub fn batch_gradient_with_inputs(
        &mut self,
        w: &[f32],
        terms: &[u32],
        grad: &mut [f32],
        visit: &mut dyn FnMut(&[f32], &[f32]),
    ) -> f64 {
        self.batch(w, terms, grad, Some(visit))
    }

    fn batch(&mut self, w: &[f32], terms: &[u32], grad: &mut [f32], visit: Option<VisitInput<'_>>) -> f64 {
        let (seed, earlier) = (self.seed.derive("uses"), self.uses);
        self.uses += terms.len() as u64;
        self.mean(w, terms.len(), |place| (terms[place] as usize, seed.nth(earlier + place as u64)), grad, visit)
    }

    fn mean(
        &mut self,
        w: &[f32],
        count: usize,
        term: impl Fn(usize) -> (usize, Seed),
        gradient: &mut [f32],
        visit: Option<VisitInput<'_>>,
    ) -> f64 {
        assert!(w.len() == self.dim() && gradient.len() == self.dim(), "the lengths differ");
        self.net.pack(w, &mut self.packed);
        let batch = Batch {
            net: &self.net,
            parameters: w,
            packed: &self.packed,
            inputs: self.inputs,
            head: self.head,
            weights: self.weights.as_deref(),
            share: 1.0 / count as f64,
            reaches_inputs: visit.is_some(),
        };
        self.crew.run(&batch, count, term, gradient, visit)
    }
}

/// Returns `weights` over their mean.
fn relative(weights: &[f64], rows: usize) -> mlt_core::Result<Vec<f64>> {
    check::length("weights", rows, weights.len())?;
    check::each("weight", weights, "finite and at least 0", |weight| weight >= 0.0 && weight.is_finite())?;
    let largest = weights.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        return Err(Error::NoWeight);
    }
    let mean = weights.iter().map(|weight| weight / largest).sum::<f64>() / rows as f64;
    Ok(weights.iter().map(|weight| weight / largest / mean).collect())
}

impl Objective<f32> for Risk<'_> {
    fn dim(&self) -> usize {
        self.net.n_parameters()
    }

    fn value_gradient(&mut self, w: &[f32], grad: &mut [f32]) -> f64 {
        let seed = self.seed.derive("rows");
        self.mean(w, self.n_terms(), |row| (row, seed.nth(row as u64)), grad, None)
    }
}

impl FiniteSum<f32> for Risk<'_> {
    fn n_terms(&self) -> usize {
        self.inputs.n_rows()
    }

    fn batch_gradient(&mut self, w: &[f32], terms: &[u32], grad: &mut [f32]) -> f64 {
        self.batch(w, terms, grad, None)
    }
}

impl fmt::Debug for Risk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Risk").field("net", &self.net).field("rows", &self.n_terms()).finish_non_exhaustive()
    }
}
