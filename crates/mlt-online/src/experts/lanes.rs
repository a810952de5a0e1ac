//! One number for each expert, in blocks that fill a vector register.
//!
//! Invariant: sums are taken in one fixed order, so every instruction set gives the same bits.

use mlt_core::simd::lane;

pub const WIDTH: usize = 8;
pub type Block = [f64; WIDTH];

/// Exponentials below `e⁻⁶⁰⁰` count as 0, which keeps slow subnormal numbers out.
const LEAST_EXPONENT: f64 = -600.0;

/// Returns `value` for each expert, and `padding` in the rest of the last block.
pub fn filled(experts: usize, value: f64, padding: f64) -> Vec<Block> {
    let mut blocks = vec![[padding; WIDTH]; experts.div_ceil(WIDTH)];
    blocks.as_flattened_mut()[..experts].fill(value);
    blocks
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
    let mut sums = [0.0; WIDTH];
    for (a, b) in a.iter().zip(b) {
        sums = each(|k| sums[k] + a[k] * b[k]);
    }
    sum(sums)
}

/// Returns the exponentials of exponents below 700, and 0 for NaN.
#[inline(always)]
pub fn exp(mut block: Block) -> Block {
    for entry in &mut block {
        let counts = *entry > LEAST_EXPONENT;
        let power = lane::exp(if counts { *entry } else { 0.0 });
        *entry = if counts { power } else { 0.0 };
    }
    block
}
