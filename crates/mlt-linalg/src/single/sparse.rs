//! Loops that skip the zeros of `A`, such as dark pixels and the outputs of ReLU.
//!
//! A row of `C` stays in registers while the set bits of a mask pick rows of `B`, in order. That takes a load for each
//! multiply-add, so it keeps pace with a dense tile only on a wide panel in the first cache.

#![allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]

use pulp::Simd;

use super::Multiply;
use super::tile::{Panel, load, store};
use crate::kernel::lanes::Ahead;

/// The most rows of `B` in a panel: the bits of a mask.
pub(super) const DEPTH: usize = 64;
/// The vectors across a panel, enough to hide the latency of a multiply-add.
pub(super) const VECTORS: usize = 8;
/// The rows of `A` whose masks are found together: a cache line of each column, if `A` is transposed.
const BAND: usize = 16;
/// The entries of `A` that are looked at to choose a loop.
const SAMPLE: usize = 128;
/// The share of zeros from which skipping them pays. Empirical on x86-64, and cautious elsewhere.
const LEAST_ZEROS: f32 = if cfg!(target_arch = "x86_64") { 0.4 } else { 0.7 };

/// Tells whether skipping is likely to be faster. The answer changes no finite result.
#[inline(always)]
pub(super) fn pays(product: &Multiply<'_>) -> bool {
    let &Multiply { a, a_strides: (down, across), rows, depth, .. } = product;
    if rows * depth < 32 * SAMPLE || (down != 1 && across != 1) {
        return false;
    }
    // Steps of the golden ratio, in 32 bits, fall in with no period of the columns.
    let column = |i: usize| ((u64::from((i as u32).wrapping_mul(0x9e37_79b9)) * depth as u64) >> 32) as usize;
    let zeros = (0..SAMPLE).filter(|&i| a[i * rows / SAMPLE * down + column(i) * across] == 0.0).count();
    zeros as f32 >= LEAST_ZEROS * SAMPLE as f32
}

/// Returns a bit for each of at most 64 `values` that is not 0. A branch on each would often be mispredicted.
#[inline(always)]
fn nonzero<S: Simd>(simd: S, values: &[f32]) -> u64 {
    let (vectors, rest) = S::as_simd_f32s(values);
    let mut bits = 0;
    for (v, &vector) in vectors.iter().enumerate() {
        bits |= nonzero_lanes::<S>(vector) << (v * S::F32_LANES);
    }
    if !rest.is_empty() {
        bits |= nonzero_lanes::<S>(simd.partial_load_f32s(rest)) << (vectors.len() * S::F32_LANES);
    }
    bits
}

/// Returns a bit for each lane that is not 0. NaN is not 0.
#[inline(always)]
fn nonzero_lanes<S: Simd>(vector: S::f32s) -> u64 {
    #[cfg(target_arch = "x86_64")]
    {
        use pulp::x86::{V3, V4};
        if S::F32_LANES == 16
            && let Some(simd) = V4::try_new()
        {
            return (!simd.cmp_eq_f32x16(bytemuck::cast(vector), simd.splat_f32x16(0.0)).0).into();
        }
        if S::F32_LANES == 8
            && let Some(simd) = V3::try_new()
        {
            let zeros = simd.cmp_eq_f32x8(bytemuck::cast(vector), simd.splat_f32x8(0.0));
            return (!simd.avx._mm256_movemask_ps(bytemuck::cast(zeros)) as u8).into();
        }
    }
    bytemuck::cast_slice::<_, f32>(&[vector]).iter().rfold(0, |bits, &lane| bits << 1 | u64::from(lane != 0.0))
}

/// Returns the places of the set bits, from the lowest.
#[inline(always)]
fn places(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(place as usize)
    })
}

/// Tells whether two rows are faster together: they share their loads, but skip only the zeros of both. Empirical.
#[inline(always)]
fn are_alike(one: u64, two: u64) -> bool {
    8 * (one | two).count_ones() < 5 * (one.count_ones() + two.count_ones() + 6)
}

/// Adds `a` times a row of `B` to `sums`.
#[inline(always)]
fn add_row<S: Simd, const WIDE: usize>(simd: S, a: f32, b: &[S::f32s; WIDE], sums: &mut [S::f32s; WIDE]) {
    for v in 0..WIDE {
        sums[v] = simd.mul_add_e_f32s(simd.splat_f32s(a), b[v], sums[v]);
    }
}

/// Adds `a·B` to the start of `c`, and returns the columns done. It is bound by reading `B`, so skipping always pays.
#[inline(always)]
pub(super) fn one_row<S: Simd, const WIDE: usize>(
    simd: S,
    a: &[f32],
    b: &[f32],
    stride: usize,
    c: &mut [f32],
) -> usize {
    let width = if WIDE == 1 { c.len().min(S::F32_LANES) } else { WIDE * S::F32_LANES };
    let mut sums = load::<S, WIDE>(simd, &c[..width]);
    for (chunk, a) in a.chunks(DEPTH).enumerate() {
        for k in places(nonzero(simd, a)) {
            add_row(simd, a[k], &load::<S, WIDE>(simd, &b[(chunk * DEPTH + k) * stride..][..width]), &mut sums);
        }
    }
    store(simd, sums, &mut c[..width]);
    width
}

/// A copy of the entries of [`BAND`] rows that meet a panel. In place, they may all compete for one set of the cache.
#[repr(align(64))]
struct Band {
    /// Row by row, or column by column if `A` is transposed.
    values: [f32; BAND * DEPTH],
    masks: [u64; BAND],
}

impl Band {
    /// Takes the first `rows` rows of `a`, which are `down` apart.
    #[inline(always)]
    fn take_rows<S: Simd>(&mut self, simd: S, a: &[f32], down: usize, (rows, depth): (usize, usize)) {
        for (i, row) in self.values.as_chunks_mut::<DEPTH>().0.iter_mut().enumerate().take(rows) {
            fill(simd, &a[i * down..][..depth], row);
            self.masks[i] = nonzero(simd, row);
        }
    }

    /// Takes the first `rows` rows of `a`, whose columns are `across` apart.
    #[inline(always)]
    fn take_columns<S: Simd>(&mut self, simd: S, a: &[f32], across: usize, (rows, depth): (usize, usize)) {
        let mut masks = [0; BAND];
        for (k, column) in self.values.as_chunks_mut::<BAND>().0.iter_mut().enumerate().take(depth) {
            fill(simd, &a[k * across..][..rows], column);
            for i in 0..BAND {
                masks[i] |= if column[i] == 0.0 { 0 } else { 1 << k };
            }
        }
        self.masks = masks;
    }
}

/// Overwrites `out` with `values` and then zeros.
#[inline(always)]
fn fill<S: Simd, const N: usize>(simd: S, values: &[f32], out: &mut [f32; N]) {
    if let Ok(whole) = values.try_into() {
        return *out = whole;
    }
    for (v, vector) in S::as_mut_simd_f32s(out).0.iter_mut().enumerate() {
        *vector = simd.partial_load_f32s(&values[values.len().min(v * S::F32_LANES)..]);
    }
}

impl Panel<'_> {
    /// Does `rows` rows of `a` and `c`. The panel is [`VECTORS`] wide and at most [`DEPTH`] deep; a stride is 1.
    #[inline(always)]
    pub(super) fn skipping<S: Simd>(&self, simd: S, rows: usize, a: &[f32], c: &mut [f32], ahead: &mut Ahead) {
        let ((down, across), mut band) = (self.a_strides, Band { values: [0.0; BAND * DEPTH], masks: [0; BAND] });
        for first in (0..rows).step_by(BAND) {
            let (a, c, rows) = (&a[first * down..], &mut c[first * self.stride..], BAND.min(rows - first));
            if across == 1 {
                band.take_rows(simd, a, down, (rows, self.depth));
                self.band::<S, DEPTH, 1>(simd, &band, rows, c, ahead);
            } else {
                band.take_columns(simd, a, across, (rows, self.depth));
                self.band::<S, 1, BAND>(simd, &band, rows, c, ahead);
            }
        }
    }

    /// Does the rows of a band with these strides, two at a time where they have enough zeros in common.
    #[inline(always)]
    fn band<S: Simd, const DOWN: usize, const ACROSS: usize>(
        &self,
        simd: S,
        band: &Band,
        rows: usize,
        c: &mut [f32],
        ahead: &mut Ahead,
    ) {
        let mut i = 0;
        while i < rows {
            let (a, c, masks) = (&band.values[i * DOWN..], &mut c[i * self.stride..], &band.masks[i..rows]);
            i += match *masks {
                [one, two, ..] if S::REGISTER_COUNT >= 32 && are_alike(one, two) => {
                    self.picked::<S, 2, DOWN, ACROSS>(simd, one | two, a, c, ahead)
                }
                _ => self.picked::<S, 1, DOWN, ACROSS>(simd, masks[0], a, c, ahead),
            };
        }
    }

    /// Does the first `ROWS` rows of `a` and `c` with the rows of `B` that `mask` picks, and returns `ROWS`.
    #[inline(always)]
    fn picked<S: Simd, const ROWS: usize, const DOWN: usize, const ACROSS: usize>(
        &self,
        simd: S,
        mask: u64,
        a: &[f32],
        c: &mut [f32],
        ahead: &mut Ahead,
    ) -> usize {
        let a = &a[..=(ROWS - 1) * DOWN + (DEPTH - 1) * ACROSS];
        let packed = &bytemuck::cast_slice::<_, S::f32s>(self.packed).as_chunks::<VECTORS>().0[..DEPTH];
        let (mut sums, mut fetching) = (self.begin::<S, ROWS, VECTORS>(simd, c), *ahead);
        for k in places(mask) {
            fetching.step();
            for i in 0..ROWS {
                add_row(simd, a[i * DOWN + k * ACROSS], &packed[k], &mut sums[i]);
            }
        }
        *ahead = fetching;
        self.finish(simd, sums, c);
        ROWS
    }
}
