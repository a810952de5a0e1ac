//! What a network asks of a layer.
//!
//! A layer holds settings only. The network owns every buffer, and lends them for one block of rows at a time. Rows lie
//! one after another without gaps, and an image's channels are innermost. The buffers `packed`, `saved`, `scratch`,
//! `input` and `output` start on a cache line; `parameters` may not.

use std::fmt::Debug;
use std::ops::Range;

use mlt_core::{Seed, Shape};

use crate::Result;

/// The sizes of a layer on one shape of input, counted in `f32` values. Sizes that overflow should saturate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Plan {
    /// The shape of a row of output.
    pub output: Shape,
    /// The number of parameters.
    pub parameters: usize,
    /// The length of what [`Layer::pack`] writes.
    pub packed: usize,
    /// What the forward pass keeps of each row for the backward pass. Bytes can be stored by casting the slice.
    pub saved: usize,
    /// The working space of one call, whatever the number of rows.
    pub scratch: usize,
    /// The multiply-adds of the forward pass for one row.
    pub work: usize,
    /// If not 0, [`Layer::gather`] finds the gradient of the parameters, in parts cut at multiples of this number.
    pub gathered: usize,
}

impl Plan {
    /// Returns the plan of a layer that has no parameters and needs no space.
    pub const fn new(output: Shape) -> Self {
        Self { output, parameters: 0, packed: 0, saved: 0, scratch: 0, work: output.size(), gathered: 0 }
    }
}

/// The buffers of a forward pass over a block of rows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Forward<'a> {
    /// The shape of a row of input.
    pub shape: Shape,
    /// The number of rows, at least 1.
    pub rows: usize,
    /// The layer's own parameters.
    pub parameters: &'a [f32],
    /// What [`Layer::pack`] made of them.
    pub packed: &'a [f32],
    /// The rows of input.
    pub input: &'a [f32],
    /// The rows of output, to be overwritten.
    pub output: &'a mut [f32],
    /// [`Plan::saved`] values for each row, in training and prediction alike.
    pub saved: &'a mut [f32],
    /// [`Plan::scratch`] values, which hold anything: other layers use them too.
    pub scratch: &'a mut [f32],
    /// In training, a seed for each row, fresh for each layer and each use of the row. In prediction, `None`.
    pub draws: Option<&'a [Seed]>,
}

/// The buffers of a backward pass over the block of a [`Forward`] pass.
#[derive(Debug)]
#[non_exhaustive]
pub struct Backward<'a> {
    /// The shape of a row of input.
    pub shape: Shape,
    /// The number of rows, at least 1.
    pub rows: usize,
    /// The layer's own parameters.
    pub parameters: &'a [f32],
    /// What [`Layer::pack`] made of them.
    pub packed: &'a [f32],
    /// The rows of input.
    pub input: &'a [f32],
    /// The rows of output.
    pub output: &'a [f32],
    /// What the forward pass saved.
    pub saved: &'a [f32],
    /// [`Plan::scratch`] values, which hold anything.
    pub scratch: &'a mut [f32],
    /// The gradient of the loss in the output. The layer may change it.
    pub output_gradient: &'a mut [f32],
    /// The gradient in the input, to be overwritten; `None` if no earlier layer has parameters.
    pub input_gradient: Option<&'a mut [f32]>,
    /// Zeros, to which the layer adds the gradient in its parameters, summed over the rows. The network cuts such
    /// blocks by the shape of the work alone and sums them in order. It is empty if the gradient is gathered.
    pub gradient: &'a mut [f32],
}

/// One block's share in one part of the gradient of the parameters.
#[derive(Debug)]
#[non_exhaustive]
pub struct Gather<'a> {
    /// The shape of a row of input.
    pub shape: Shape,
    /// The number of rows, at least 1.
    pub rows: usize,
    /// The rows of input.
    pub input: &'a [f32],
    /// What [`Layer::backward`] left in [`Backward::output_gradient`].
    pub output_gradient: &'a [f32],
    /// [`Plan::scratch`] values, which hold anything.
    pub scratch: &'a mut [f32],
    /// Which of the layer's parameters are wanted.
    pub part: Range<usize>,
    /// Their gradient over the earlier blocks, to be added to; in the first block, to be overwritten.
    pub gradient: &'a mut [f32],
    /// Whether this is the first block.
    pub is_first: bool,
}

/// A differentiable map from rows to rows.
///
/// No method but [`plan`](Self::plan) and [`initialize`](Self::initialize) may allocate or use threads. A row's output
/// must have the same bits in any block, and NaN should not turn into a number.
pub trait Layer: Debug + Send + Sync {
    /// Returns the sizes for rows of the shape `input`, which is not empty.
    ///
    /// # Errors
    /// If a setting is out of range, or the layer cannot take this shape.
    fn plan(&self, input: Shape) -> Result<Plan>;

    /// Draws the starting `parameters`, which arrive as zeros.
    fn initialize(&self, _input: Shape, _seed: Seed, _parameters: &mut [f32]) {}

    /// Rearranges the parameters for the passes: once for each batch in training, and once for all in prediction.
    /// `packed` holds zeros at first, and later what the last call left.
    fn pack(&self, _input: Shape, _parameters: &[f32], _packed: &mut [f32]) {}

    /// Writes the output.
    fn forward(&self, pass: Forward<'_>);

    /// Turns the gradient in the output into those in the input and the parameters.
    fn backward(&self, pass: Backward<'_>);

    /// Finds a part of the gradient in the parameters, if [`Plan::gathered`] asks for it. Threads then share the
    /// parameters and not the rows, which suits a layer with many. The cuts into blocks and parts depend on the number
    /// of threads, so each sum must take its rows one at a time, in order.
    fn gather(&self, _pass: Gather<'_>) {}
}
