//! A sequence of layers whose shapes are known to fit.

use std::ops::Range;
use std::sync::Arc;

use mlt_core::{Seed, Shape, check};
use mlt_linalg::single::Buffer;

use super::{Layer, Plan};
use crate::Result;

/// The most parameters, or values of working space: a gibibyte.
const MOST_VALUES: usize = 1 << 28;
/// The most values that the layers write for one row.
const MOST_SIGNALS: usize = 1 << 26;
/// The least multiply-adds of a forward pass that repay sharing it among threads. Empirical.
const LEAST_SHARED_WORK: usize = 1 << 20;

/// A layer in its place.
#[derive(Debug, Clone)]
pub(super) struct Stage {
    pub layer: Arc<dyn Layer>,
    pub input: Shape,
    pub plan: Plan,
    pub parameters: Range<usize>,
}

/// The structure of a network, without its parameters. Those lie in one slice, layer after layer.
#[derive(Debug, Clone)]
pub struct Net {
    stages: Arc<[Stage]>,
}

impl Net {
    /// Joins `layers`, the first of which reads rows of the shape `input`.
    ///
    /// # Errors
    /// If there is no layer, a shape is empty, a layer refuses its input, or a size is past its limit.
    pub fn new(input: Shape, layers: Vec<Arc<dyn Layer>>) -> Result<Self> {
        check::enough("a network", "inputs", 1, input.size())?;
        check::enough("a network", "layers", 1, layers.len())?;
        check::within("inputs", input.size(), MOST_SIGNALS)?;
        let (mut stages, mut input, mut start, mut signals) = (Vec::new(), input, 0_usize, input.size());
        for layer in layers {
            let plan = layer.plan(input)?;
            let end = start.saturating_add(plan.parameters);
            signals = signals.saturating_add(plan.output.size()).saturating_add(plan.saved);
            check::enough("a layer", "outputs", 1, plan.output.size())?;
            check::within("parameters", end, MOST_VALUES)?;
            check::within("values in the layers for one row", signals, MOST_SIGNALS)?;
            check::within("values of working space", plan.packed.max(plan.scratch), MOST_VALUES)?;
            stages.push(Stage { layer, input, plan, parameters: start..end });
            (input, start) = (plan.output, end);
        }
        Ok(Self { stages: stages.into() })
    }

    /// Returns the shape of a row of input.
    pub fn input(&self) -> Shape {
        self.stages[0].input
    }

    /// Returns the number of layers.
    pub fn n_layers(&self) -> usize {
        self.stages.len()
    }

    /// Returns the number of parameters.
    pub fn n_parameters(&self) -> usize {
        self.stages[self.stages.len() - 1].parameters.end
    }

    /// Returns the number of outputs for each row.
    pub fn n_outputs(&self) -> usize {
        self.stages[self.stages.len() - 1].plan.output.size()
    }

    /// Returns the multiply-adds of predicting one row. Training on it takes about three times as many.
    pub fn work(&self) -> usize {
        self.plans().map(|plan| plan.work).fold(0, usize::saturating_add)
    }

    /// Returns where the parameters of a layer lie.
    ///
    /// # Panics
    /// If there is no such layer. They count from 0.
    pub fn parameters_of(&self, layer: usize) -> Range<usize> {
        self.stages[layer].parameters.clone()
    }

    /// Draws parameters to start training from.
    pub fn initial(&self, seed: Seed) -> Vec<f32> {
        let mut parameters = vec![0.0; self.n_parameters()];
        for (index, stage) in (0..).zip(self.stages()) {
            let own = &mut parameters[stage.parameters.clone()];
            stage.layer.initialize(stage.input, seed.derive("weights").nth(index), own);
        }
        parameters
    }

    /// Runs `steps`, which train on batches of `batch` rows, on a thread of the pool if such batches are shared.
    ///
    /// The results are the same without it, but each batch then has to wake the pool and put the caller to sleep.
    pub fn on_threads<T: Send>(&self, batch: usize, steps: impl FnOnce() -> T + Send) -> T {
        if self.is_shared(batch) { rayon::scope(|_| steps()) } else { steps() }
    }

    /// Tells whether a batch of `rows` goes to the thread pool.
    pub(super) fn is_shared(&self, rows: usize) -> bool {
        self.work().saturating_mul(rows) >= LEAST_SHARED_WORK
    }

    pub(super) fn stages(&self) -> &[Stage] {
        &self.stages
    }

    pub(super) fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.stages.iter().map(|stage| &stage.plan)
    }

    /// Returns the largest of a size among the layers.
    pub(super) fn most(&self, size: impl Fn(&Plan) -> usize) -> usize {
        self.plans().map(size).max().unwrap_or(0)
    }

    /// Returns a buffer of some size for each layer.
    pub(super) fn buffers(&self, size: impl Fn(&Plan) -> usize) -> Vec<Buffer> {
        self.plans().map(|plan| Buffer::zeros(size(plan))).collect()
    }

    /// Lets each layer pack its parameters.
    pub(super) fn pack(&self, parameters: &[f32], packed: &mut [Buffer]) {
        for (stage, packed) in self.stages.iter().zip(packed) {
            stage.layer.pack(stage.input, &parameters[stage.parameters.clone()], packed);
        }
    }
}
