//! One number for each expert, in blocks that fill a vector register.
//!
//! Invariant: sums are taken in one fixed order, so every instruction set gives the same bits.

use mlt_core::simd::vectorized;

use super::elementary;

pub const WIDTH: usize = 8;
pub type Block = [f64; WIDTH];

/// Adding to −0 changes no number, so the first addition is compiled away.
pub const EMPTY_SUMS: Block = [-0.0; WIDTH];

/// Runs `work` on the number of blocks, with the widest vectors. It is compiled apart for one block and for two, so
/// loops over slices cut to that length unroll, and their blocks stay in registers.
#[inline(always)]
pub fn unrolled<T>(experts: usize, work: impl FnOnce(usize) -> T) -> T {
    match experts.div_ceil(WIDTH) {
        1 => vectorized(
            #[inline(always)]
            || work(1),
        ),
        2 => vectorized(
            #[inline(always)]
            || work(2),
        ),
        blocks => vectorized(
            #[inline(always)]
            || work(blocks),
        ),
    }
}

/// Ends a step of a loop over so many blocks. Without it, a long loop is vectorised across its blocks, with gathers.
#[inline(always)]
pub fn keep_apart(blocks: usize) {
    if blocks > 2 {
        std::hint::black_box(());
    }
}

/// Copies `values` into as many `blocks` as they need. Each block is written whole, since a load that spans several
/// stores must wait until all that came before them is done.
#[inline(always)]
pub fn load(values: &[f64], padding: f64, blocks: &mut [Block]) {
    let Some((last, whole)) = blocks.split_last_mut() else { return };
    let (head, tail) = values.split_at(whole.len() * WIDTH);
    whole.as_flattened_mut().copy_from_slice(head);
    let Some(end) = tail.len().checked_sub(1) else { return };
    // Masks, since branches would be compiled to one store for each lane.
    let masks = &[[u64::MAX; WIDTH], [0; WIDTH]].as_flattened()[WIDTH - tail.len()..][..WIDTH];
    *last = each(|k| f64::from_bits(tail[k.min(end)].to_bits() & masks[k] | padding.to_bits() & !masks[k]));
}

/// Returns the block whose lane `k` is `value(k)`.
#[inline(always)]
pub fn each(value: impl Fn(usize) -> f64) -> Block {
    let mut block = [0.0; WIDTH];
    for (k, entry) in block.iter_mut().enumerate() {
        *entry = value(k);
    }
    block
}

/// Returns the lesser number, or `kept` if `other` is NaN.
#[inline(always)]
pub fn lesser(kept: f64, other: f64) -> f64 {
    if other < kept { other } else { kept }
}

/// Returns the greater number, or `kept` if `other` is NaN.
#[inline(always)]
pub fn greater(kept: f64, other: f64) -> f64 {
    if other > kept { other } else { kept }
}

/// Returns the block by way of memory. Without it, a fold makes the compiler split the work before it into lanes.
#[inline(always)]
fn whole(block: Block) -> Block {
    #[repr(align(64))]
    struct Line(Block);
    let mut line = Line(block);
    std::hint::black_box(&mut line);
    line.0
}

#[inline(always)]
pub fn fold(block: Block, join: impl Fn(f64, f64) -> f64) -> f64 {
    let [a, b, c, d, e, f, g, h] = block;
    join(join(join(a, e), join(c, g)), join(join(b, f), join(d, h)))
}

#[inline(always)]
pub fn sum(block: Block) -> f64 {
    fold(block, |a, b| a + b)
}

#[inline(always)]
pub fn least(blocks: &[Block]) -> f64 {
    let mut least = [f64::INFINITY; WIDTH];
    for block in blocks {
        least = each(|k| lesser(least[k], block[k]));
    }
    fold(least, lesser)
}

#[inline(always)]
pub fn dot(a: &[Block], b: &[Block]) -> f64 {
    let mut sums = EMPTY_SUMS;
    for (a, b) in a.iter().zip(b) {
        sums = each(|k| sums[k] + a[k] * b[k]);
    }
    sum(whole(sums))
}

/// Returns the exponentials of exponents below 700, and 0 for NaN.
#[inline(always)]
pub fn exp(mut block: Block) -> Block {
    for entry in &mut block {
        *entry = elementary::exp(*entry);
    }
    block
}
