//! Moves values between plain slices and vector registers.

use pulp::{Simd, bytemuck};

/// The values in the widest vector. Buffers are sized for it, which is enough for any narrower one.
pub(super) const WIDEST: usize = 16;

/// Returns how many vectors hold `channels` values.
#[inline(always)]
pub(super) fn count<S: Simd>(channels: usize) -> usize {
    channels.div_ceil(S::F32_LANES)
}

/// Returns `channels`, rounded up to whole vectors of any width.
pub(super) fn padded(channels: usize) -> usize {
    channels.div_ceil(WIDEST).saturating_mul(WIDEST)
}

/// Returns the product of `factors`, or `usize::MAX` if it is more.
pub(super) fn volume<const N: usize>(factors: [usize; N]) -> usize {
    factors.into_iter().fold(1, usize::saturating_mul)
}

/// Returns the sum of `terms`, or `usize::MAX` if it is more.
pub(super) fn total<const N: usize>(terms: [usize; N]) -> usize {
    terms.into_iter().fold(0, usize::saturating_add)
}

/// Returns the `vector`th vector of a pixel's channels, with zeros past the last channel.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, pixel: &[f32], vector: usize) -> S::f32s {
    let rest = &pixel[vector * S::F32_LANES..];
    match rest.get(..S::F32_LANES) {
        Some(whole) => bytemuck::pod_read_unaligned(bytemuck::cast_slice(whole)),
        None => simd.partial_load_f32s(rest),
    }
}

/// Writes the `vector`th vector of a pixel's channels, as far as the last channel.
#[inline(always)]
pub(super) fn store<S: Simd>(simd: S, pixel: &mut [f32], vector: usize, values: S::f32s) {
    let rest = &mut pixel[vector * S::F32_LANES..];
    match rest.get_mut(..S::F32_LANES) {
        Some(whole) => whole.copy_from_slice(bytemuck::cast_slice(&[values])),
        None => simd.partial_store_f32s(rest, values),
    }
}

/// Adds to the `vector`th vector of a pixel's channels.
#[inline(always)]
pub(super) fn add<S: Simd>(simd: S, pixel: &mut [f32], vector: usize, values: S::f32s) {
    let sum = simd.add_f32s(load(simd, pixel, vector), values);
    store(simd, pixel, vector, sum);
}

/// Hands out pieces of a scratch buffer. It skips fewer than [`WIDEST`] values to align a piece.
pub(super) struct Arena<'a>(pub &'a mut [f32]);

impl<'a> Arena<'a> {
    /// Returns `len` vectors that hold anything.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, len: usize) -> &'a mut [S::f32s] {
        let rest = std::mem::take(&mut self.0);
        let skipped = rest.as_ptr().addr().wrapping_neg() % size_of::<S::f32s>() / size_of::<f32>();
        let (piece, rest) = rest[skipped..].split_at_mut(len * S::F32_LANES);
        self.0 = rest;
        bytemuck::cast_slice_mut(piece)
    }

    /// Returns `len` vectors of zeros.
    #[inline(always)]
    pub fn zeros<S: Simd>(&mut self, len: usize) -> &'a mut [S::f32s] {
        let piece = self.take::<S>(len);
        bytemuck::fill_zeroes(piece);
        piece
    }
}
