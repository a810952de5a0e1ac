//! A network with fixed parameters, for prediction.
//!
//! Invariant: a row's outputs have the same bits alone and in any batch, so what is certified is what predicts.

use std::cell::Cell;
use std::sync::Arc;

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_core::{Features, Predictor, Row, check};
use mlt_linalg::single::Buffer;

use super::{Forward, Net, write_row};
use crate::Result;

/// The most rows in a block, enough to repay reading the weights.
const MOST_ROWS: usize = 96;
/// The values that a layer may read or write in a block, so that they stay in the second cache.
const CACHED_SIGNALS: usize = 1 << 17;
/// The rows that a block has even so, unless they are a hundred times too large.
const LEAST_ROWS: usize = 8;
/// The values in a cache line.
const LINE: usize = 16;

thread_local! {
    /// The working space. It is kept, so that only a thread's first call allocates.
    static SPACE: Cell<Option<Buffer>> = const { Cell::new(None) };
}

/// A network and its parameters. Dropout does nothing here, and clones share the parameters.
#[derive(Debug, Clone)]
pub struct Frozen {
    net: Net,
    parameters: Arc<Buffer>,
    packed: Arc<[Buffer]>,
    /// The most values of a row between two layers.
    widest: usize,
}

impl Frozen {
    /// Fixes the `parameters` of `net`.
    ///
    /// # Errors
    /// If they are too few, too many or not finite.
    pub fn new(net: &Net, parameters: Vec<f32>) -> Result<Self> {
        check::length("parameters", net.n_parameters(), parameters.len())?;
        if let Some(&value) = parameters.iter().find(|value| !value.is_finite()) {
            check::finite("parameter", value.into())?;
        }
        let (mut aligned, mut packed) = (Buffer::zeros(parameters.len()), net.buffers(|plan| plan.packed));
        aligned.copy_from_slice(&parameters);
        net.pack(&aligned, &mut packed);
        let widest = net.most(|plan| plan.output.size()).max(net.input().size());
        Ok(Self { net: net.clone(), parameters: Arc::new(aligned), packed: packed.into(), widest })
    }

    /// Returns the structure.
    pub fn net(&self) -> &Net {
        &self.net
    }

    /// Returns the parameters.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// Writes the outputs of `rows` rows, on the calling thread; `write` overwrites a slice with the row of a number.
    /// A row with a value that is not finite gives NaN. Nothing is allocated once the thread has made such a call.
    ///
    /// # Panics
    /// If `out` does not have room for exactly the outputs.
    pub fn run(&self, rows: usize, write: &dyn Fn(usize, &mut [f32]), out: &mut [f32]) {
        self.run_into(rows, write, out);
    }

    fn run_into<T: From<f32>>(&self, rows: usize, write: &dyn Fn(usize, &mut [f32]), out: &mut [T]) {
        let (inputs, outputs) = (self.net.input().size(), self.net.n_outputs());
        assert_eq!(out.len(), rows * outputs, "the output does not match the rows");
        let least = (100 * CACHED_SIGNALS / self.widest).clamp(1, LEAST_ROWS);
        let size = (CACHED_SIGNALS / self.widest).clamp(least, MOST_ROWS).min(rows.max(1));
        let [signal, saved] =
            [self.widest, self.net.most(|plan| plan.saved)].map(|n| (size * n).next_multiple_of(LINE));
        let needed = 2 * signal + saved + self.net.most(|plan| plan.scratch);
        let mut space = SPACE.take().filter(|space| space.len() >= needed).unwrap_or_else(|| Buffer::zeros(needed));
        let (mut input, rest) = space.split_at_mut(signal);
        let (mut output, rest) = rest.split_at_mut(signal);
        let (saved, scratch) = rest.split_at_mut(saved);
        for (block, out) in out.chunks_mut(size * outputs).enumerate() {
            // A saturated or dead unit would hide an infinite input.
            let (rows, mut is_sound) = (out.len() / outputs, [true; MOST_ROWS]);
            for (place, row) in input.chunks_exact_mut(inputs).take(rows).enumerate() {
                write(block * size + place, row);
                is_sound[place] = is_finite(row);
            }
            for (stage, packed) in self.net.stages().iter().zip(&*self.packed) {
                stage.layer.forward(Forward {
                    shape: stage.input,
                    rows,
                    parameters: &self.parameters[stage.parameters.clone()],
                    packed,
                    input: &input[..rows * stage.input.size()],
                    output: &mut output[..rows * stage.plan.output.size()],
                    saved: &mut saved[..rows * stage.plan.saved],
                    scratch: &mut scratch[..stage.plan.scratch],
                    draws: None,
                });
                std::mem::swap(&mut input, &mut output);
            }
            for ((out, found), is_sound) in out.chunks_exact_mut(outputs).zip(input.chunks(outputs)).zip(is_sound) {
                out.iter_mut().zip(found).for_each(|(out, &z)| *out = if is_sound { z } else { f32::NAN }.into());
            }
        }
        SPACE.set(Some(space));
    }
}

fn is_finite(values: &[f32]) -> bool {
    vectorized(
        #[inline(always)]
        || values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())) < f32::INFINITY.to_bits(),
    )
}

impl Predictor for Frozen {
    fn n_features(&self) -> usize {
        self.net.input().size()
    }

    fn n_outputs(&self) -> usize {
        self.net.n_outputs()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        self.run_into(1, &|_, input| write_row(row, input), out);
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> mlt_core::Result<()> {
        check::length("columns", self.n_features(), x.n_columns())?;
        check::length("scores", x.n_rows() * self.n_outputs(), out.len())?;
        // Blocks count scalar work, and a vector unit does this many times faster.
        let blocks = Blocks::new(x.n_rows(), self.net.work() / LINE).at_least(MOST_ROWS / 2);
        blocks.for_each_mut(out, self.n_outputs(), |rows, out| {
            self.run_into(rows.len(), &|place, input| write_row(x.row(rows.start + place), input), out);
        });
        check::each("score", out, "finite", f64::is_finite).or_else(|overflow| x.check_finite().and(Err(overflow)))
    }
}
