//! Storage for blocks, each in one cache line.
//!
//! A round reads at once what it has just written. That is slow where the store straddled two lines.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::lanes::{Block, WIDTH};

/// A slice of blocks that starts on a cache line. It is saved as a plain list.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(into = "Vec<Block>", from = "Vec<Block>")]
pub struct Blocks {
    /// The numbers before `start` are unused.
    values: Vec<f64>,
    start: usize,
}

impl Blocks {
    /// Returns `value` for each expert, and `padding` in the rest of the last block.
    pub fn filled(experts: usize, value: f64, padding: f64) -> Self {
        let mut blocks = vec![[padding; WIDTH]; experts.div_ceil(WIDTH)];
        blocks.as_flattened_mut()[..experts].fill(value);
        blocks.into()
    }
}

impl From<Vec<Block>> for Blocks {
    fn from(blocks: Vec<Block>) -> Self {
        let mut values = Vec::<f64>::with_capacity((blocks.len() + 1) * WIDTH);
        let start = values.as_ptr().align_offset(size_of::<Block>()) % WIDTH;
        values.resize(start, 0.0);
        values.extend_from_slice(blocks.as_flattened());
        Self { values, start }
    }
}

impl From<Blocks> for Vec<Block> {
    fn from(blocks: Blocks) -> Self {
        blocks.to_vec()
    }
}

impl Clone for Blocks {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl Deref for Blocks {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        self.values[self.start..].as_chunks().0
    }
}

impl DerefMut for Blocks {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        self.values[self.start..].as_chunks_mut().0
    }
}
