//! How a batch is shared among threads.
//!
//! A batch goes through in rounds, which bound the memory. In a round the threads first take blocks of rows forward and
//! backward, and then take parts of the gradient, to each of which the blocks contribute in order.
//!
//! Invariant: the result does not depend on the threads. Where a layer sums its gradient within a block, blocks are cut
//! by the shape of the network alone; a gathered gradient is the same for any cut.

use mlt_core::Seed;
use mlt_linalg::single::Buffer;

use super::Net;
use super::block::{Batch, Block, VisitInput};

/// The most rows in a round, and the most values that the layers may write in one.
const ROUND: (usize, usize) = (256, 1 << 24);
/// The rows in a block, from enough to fill a vector to enough to repay reading the weights.
const BLOCK: (usize, usize) = (16, 64);
/// The values that the layers may write in a block of fixed size, so that they stay in the second cache.
const CACHED_SIGNALS: usize = 1 << 19;
/// A part of the gradient of this length stays in the second cache while the blocks contribute.
const CACHED_PART: usize = 1 << 16;

/// The buffers of a round.
#[derive(Debug)]
pub(super) struct Crew {
    blocks: Vec<Block>,
    /// The working space of each block, and later of each run of parts.
    scratch: Vec<Buffer>,
    /// The rows that a block can hold.
    capacity: usize,
    is_cut_fixed: bool,
}

impl Crew {
    /// Makes room for batches from `rows` rows.
    pub fn new(net: &Net, rows: usize) -> Self {
        let signals = net.input().size() + net.plans().map(|plan| plan.output.size() + plan.saved).sum::<usize>();
        let round = (ROUND.1 / signals).clamp(1, ROUND.0).min(rows);
        let is_cut_fixed = net.plans().any(|plan| plan.parameters > 0 && plan.gathered == 0);
        let capacity = if is_cut_fixed {
            if BLOCK.0 * signals <= CACHED_SIGNALS { BLOCK.0 } else { BLOCK.0 / 2 }
        } else {
            (round / 2 / threads(net, round)).clamp(BLOCK.0, BLOCK.1)
        };
        let (capacity, scratch) = (capacity.min(round), net.most(|plan| plan.scratch));
        let count = round.div_ceil(capacity).min(ROUND.0 / BLOCK.0);
        Self {
            blocks: (0..count).map(|_| Block::new(net, capacity)).collect(),
            scratch: (0..count).map(|_| Buffer::zeros(scratch)).collect(),
            capacity,
            is_cut_fixed,
        }
    }

    /// Returns the mean loss of `count` terms, each a row and a seed, and overwrites `gradient`.
    pub fn run(
        &mut self,
        batch: &Batch<'_>,
        count: usize,
        term: impl Fn(usize) -> (usize, Seed),
        gradient: &mut [f32],
        mut visit: Option<VisitInput<'_>>,
    ) -> f64 {
        let (round, mut total) = (self.capacity * self.blocks.len(), 0.0);
        for first in (0..count).step_by(round) {
            let rows = round.min(count - first);
            let threads = threads(batch.net, rows).min(self.blocks.len());
            let even = rows.div_ceil(rows.div_ceil(self.capacity).next_multiple_of(threads).min(self.blocks.len()));
            let size = if self.is_cut_fixed { self.capacity } else { even };
            let blocks = &mut self.blocks[..rows.div_ceil(size)];
            for (block, start) in blocks.iter_mut().zip((0..rows).step_by(size)) {
                block.terms.clear();
                block.terms.extend((start..rows.min(start + size)).map(|place| term(first + place)));
            }
            pass(batch, blocks, &mut self.scratch, threads > 1);
            total = blocks.iter().flat_map(|block| &block.losses).fold(total, |total, loss| total + loss);
            if let Some(visit) = &mut visit {
                blocks.iter().for_each(|block| block.show_inputs(batch.net.input().size(), *visit));
            }
            let sum = Sum { net: batch.net, blocks, is_first: first == 0 };
            sum.share(0, gradient, &mut self.scratch[..threads]);
        }
        total * batch.share
    }
}

/// Returns the threads for a round of `rows`, without touching the pool if that is 1 for lack of work.
fn threads(net: &Net, rows: usize) -> usize {
    if net.is_shared(rows) { rayon::current_num_threads() } else { 1 }
}

/// Runs the blocks, each with its own scratch if they are shared.
fn pass(batch: &Batch<'_>, blocks: &mut [Block], scratch: &mut [Buffer], is_shared: bool) {
    if !is_shared || blocks.len() == 1 {
        return blocks.iter_mut().for_each(|block| block.run(batch, &mut scratch[0]));
    }
    let middle = blocks.len() / 2;
    let (blocks, scratch) = (blocks.split_at_mut(middle), scratch.split_at_mut(middle));
    rayon::join(|| pass(batch, blocks.0, scratch.0, true), || pass(batch, blocks.1, scratch.1, true));
}

/// The sum of the blocks' gradients.
struct Sum<'a> {
    net: &'a Net,
    blocks: &'a [Block],
    /// Whether this is the first round.
    is_first: bool,
}

impl Sum<'_> {
    /// Finds the `gradient` of the parameters from `start` on, with as many threads as there are buffers.
    fn share(&self, start: usize, gradient: &mut [f32], scratch: &mut [Buffer]) {
        if let [scratch] = scratch {
            return self.find(start, gradient, scratch);
        }
        let threads = scratch.len() / 2;
        let cut = self.cut(start + gradient.len() / scratch.len() * threads);
        let (gradient, scratch) = (gradient.split_at_mut(cut - start), scratch.split_at_mut(threads));
        rayon::join(|| self.share(start, gradient.0, scratch.0), || self.share(cut, gradient.1, scratch.1));
    }

    /// Returns the last place up to `place` where the parameters may be cut.
    fn cut(&self, place: usize) -> usize {
        let stage = self.net.stages().iter().find(|stage| stage.parameters.contains(&place));
        stage.map_or(place, |stage| place - (place - stage.parameters.start) % stage.plan.gathered.max(1))
    }

    fn find(&self, start: usize, gradient: &mut [f32], scratch: &mut [f32]) {
        for (index, stage) in self.net.stages().iter().enumerate() {
            let offset = stage.parameters.start;
            let own = start.max(offset)..stage.parameters.end.min(start + gradient.len());
            let even = own.len().div_ceil(own.len().div_ceil(CACHED_PART).max(1));
            let size = even.max(1).next_multiple_of(stage.plan.gathered.max(1));
            for first in own.clone().step_by(size) {
                let end = own.end.min(first + size);
                for (place, block) in self.blocks.iter().enumerate() {
                    let (part, out) = (first - offset..end - offset, &mut gradient[first - start..end - start]);
                    block.contribute(self.net, (index, part), self.is_first && place == 0, out, scratch);
                }
            }
        }
    }
}
