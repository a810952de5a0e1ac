//! Backpropagation (Rumelhart, Hinton and Williams, 1986) through one block of rows, on one thread.

use std::ops::Range;

use mlt_core::Seed;
use mlt_linalg::single::Buffer;

use super::dense::add;
use super::{Backward, Forward, Gather, Head, Inputs, Net};

/// Receives a row as the network saw it, and the gradient in that row.
pub(super) type VisitInput<'a> = &'a mut dyn FnMut(&[f32], &[f32]);

/// What the blocks of a batch have in common.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub net: &'a Net,
    pub parameters: &'a [f32],
    pub packed: &'a [Buffer],
    pub inputs: &'a dyn Inputs,
    pub head: Head<'a>,
    /// The weight of each row, with mean 1.
    pub weights: Option<&'a [f64]>,
    /// One over the number of terms.
    pub share: f64,
    /// Whether the gradient in the rows themselves is wanted.
    pub reaches_inputs: bool,
}

/// The buffers of a block. Those that come in lists have one for each layer.
#[derive(Debug)]
pub(super) struct Block {
    /// The rows, each with the seed of this use of it.
    pub terms: Vec<(usize, Seed)>,
    /// The weighted loss of each.
    pub losses: Vec<f64>,
    draws: Vec<Seed>,
    input: Buffer,
    /// Empty until it is wanted.
    input_gradient: Buffer,
    outputs: Vec<Buffer>,
    saved: Vec<Buffer>,
    output_gradients: Vec<Buffer>,
    gradients: Vec<Buffer>,
}

impl Block {
    /// Makes room for `rows` rows.
    pub fn new(net: &Net, rows: usize) -> Self {
        Self {
            terms: Vec::with_capacity(rows),
            losses: Vec::with_capacity(rows),
            draws: Vec::with_capacity(rows),
            input: Buffer::zeros(rows * net.input().size()),
            input_gradient: Buffer::zeros(0),
            outputs: net.buffers(|plan| rows * plan.output.size()),
            saved: net.buffers(|plan| rows * plan.saved),
            output_gradients: net.buffers(|plan| rows * plan.output.size()),
            gradients: net.buffers(|plan| if plan.gathered == 0 { plan.parameters } else { 0 }),
        }
    }

    /// Passes the terms forward and backward.
    pub fn run(&mut self, batch: &Batch<'_>, scratch: &mut [f32]) {
        for (place, out) in self.input.chunks_exact_mut(batch.net.input().size()).take(self.terms.len()).enumerate() {
            if let Some(&(next, _)) = self.terms.get(place + 1) {
                batch.inputs.prefetch(next);
            }
            batch.inputs.write(self.terms[place].0, self.terms[place].1, out);
        }
        self.forward(batch, scratch);
        let (last, width) = (self.outputs.len() - 1, batch.net.n_outputs());
        let rows = self.outputs[last].chunks_exact(width).zip(self.output_gradients[last].chunks_exact_mut(width));
        self.losses.clear();
        self.losses.extend(self.terms.iter().zip(rows).map(|(&(row, _), (z, gradient))| {
            let weight = batch.weights.map_or(1.0, |weights| weights[row]);
            weight * batch.head.loss(row, z, (weight * batch.share) as f32, gradient)
        }));
        self.backward(batch, scratch);
    }

    fn forward(&mut self, batch: &Batch<'_>, scratch: &mut [f32]) {
        let rows = self.terms.len();
        for (index, stage) in batch.net.stages().iter().enumerate() {
            self.draws.clear();
            // Counting down keeps clear of the seeds that the inputs may derive.
            self.draws.extend(self.terms.iter().map(|(_, seed)| seed.nth(!index as u64)));
            let (earlier, later) = self.outputs.split_at_mut(index);
            stage.layer.forward(Forward {
                shape: stage.input,
                rows,
                parameters: &batch.parameters[stage.parameters.clone()],
                packed: &batch.packed[index],
                input: &earlier.last().unwrap_or(&self.input)[..rows * stage.input.size()],
                output: &mut later[0][..rows * stage.plan.output.size()],
                saved: &mut self.saved[index][..rows * stage.plan.saved],
                scratch: &mut scratch[..stage.plan.scratch],
                draws: Some(&self.draws),
            });
        }
    }

    fn backward(&mut self, batch: &Batch<'_>, scratch: &mut [f32]) {
        let rows = self.terms.len();
        if batch.reaches_inputs && self.input_gradient.is_empty() {
            self.input_gradient = Buffer::zeros(self.input.len());
        }
        for (index, stage) in batch.net.stages().iter().enumerate().rev() {
            if stage.parameters.end == 0 && !batch.reaches_inputs {
                break;
            }
            let (inputs, outputs) = (rows * stage.input.size(), rows * stage.plan.output.size());
            let (earlier, later) = self.output_gradients.split_at_mut(index);
            self.gradients[index].fill(0.0);
            let is_wanted = stage.parameters.start > 0 || batch.reaches_inputs;
            stage.layer.backward(Backward {
                shape: stage.input,
                rows,
                parameters: &batch.parameters[stage.parameters.clone()],
                packed: &batch.packed[index],
                input: &self.outputs[..index].last().unwrap_or(&self.input)[..inputs],
                output: &self.outputs[index][..outputs],
                saved: &self.saved[index][..rows * stage.plan.saved],
                scratch: &mut scratch[..stage.plan.scratch],
                output_gradient: &mut later[0][..outputs],
                input_gradient: is_wanted
                    .then(|| &mut earlier.last_mut().unwrap_or(&mut self.input_gradient)[..inputs]),
                gradient: &mut self.gradients[index],
            });
        }
    }

    /// Visits each row with the gradient in it, after a pass that [`reaches_inputs`](Batch::reaches_inputs).
    pub fn show_inputs(&self, width: usize, visit: VisitInput<'_>) {
        let rows = self.input.chunks_exact(width).zip(self.input_gradient.chunks_exact(width));
        rows.take(self.terms.len()).for_each(|(input, gradient)| visit(input, gradient));
    }

    /// Adds its share to a `part` of the gradient of the layer at `index`, or overwrites that if it `is_first`.
    pub fn contribute(
        &self,
        net: &Net,
        (index, part): (usize, Range<usize>),
        is_first: bool,
        gradient: &mut [f32],
        scratch: &mut [f32],
    ) {
        let (stage, rows) = (&net.stages()[index], self.terms.len());
        match stage.plan.gathered {
            0 if is_first => gradient.copy_from_slice(&self.gradients[index][part]),
            0 => add(&self.gradients[index][part], gradient),
            _ => stage.layer.gather(Gather {
                shape: stage.input,
                rows,
                input: &self.outputs[..index].last().unwrap_or(&self.input)[..rows * stage.input.size()],
                output_gradient: &self.output_gradients[index][..rows * stage.plan.output.size()],
                scratch: &mut scratch[..stage.plan.scratch],
                part,
                gradient,
                is_first,
            }),
        }
    }
}
