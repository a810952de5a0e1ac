//! Centres in single precision, with what it takes to bound a distance from one inner product.
//!
//! Let `a` and `b` be a row and a centre, offset from the origin, and `N = ‖a‖² + ‖b‖²`. Rounding them to `f32` moves
//! the squared distance by at most `10uN`, where `u = 2⁻²⁴`. If no term of a sum meets more than `m` roundings,
//! `N − 2a·b` is computed to within `(3m + 6)uN` (Higham, 2002, chapter 3). So for `e = (3m + 24)u` the true square lies
//! between the *floor* `(1 − e)N − 2a·b`, as computed, and the floor plus `2eN`.

use mlt_core::Row;
use mlt_core::simd::vectorized;
use mlt_linalg::single::Buffer;

use super::{DOWN, UNDERFLOW, UP, is_wide};
use crate::kmeans::centres::Centres;
use crate::kmeans::space::{Space, keep_lanes};

/// Centres are taken this many at a time.
pub(super) const TILE: usize = 4;
/// Rows are padded to a multiple of the widest vector.
pub(super) const LANES: usize = 16;
/// A row whose squared norm is not below this is left to double precision.
pub(super) const LARGE: f32 = 1e28;

/// The centres by *slot*: in the order of their groups, and padded to whole tiles.
pub(super) struct Screen<'a> {
    pub order: &'a [u32],
    /// The slot of each centre.
    pub slots: Vec<u32>,
    /// `−2b` of each slot.
    pub values: Buffer,
    pub stride: usize,
    /// `(1 − e)‖b‖²` of each slot.
    pub norms: Vec<f32>,
    /// `2e‖b‖²` of each slot.
    pub slacks: Vec<f32>,
    error: f32,
}

impl<'a> Screen<'a> {
    pub fn new(space: &Space<'_>, centres: &Centres, order: &'a [u32]) -> Self {
        let (stride, count) = (space.n_columns().next_multiple_of(LANES), order.len().next_multiple_of(TILE));
        let lanes = pulp::Arch::new().dispatch(Lanes);
        let roundings = if is_wide(space) { stride / lanes + lanes } else { space.n_columns() };
        let error = (3 * roundings + 24) as f32 * f32::EPSILON / 2.0;
        let (mut values, mut slots) = (Buffer::zeros(count * stride), vec![0; order.len()]);
        // Every row below `LARGE` is further than this from a centre above `100 · LARGE`.
        let (mut norms, mut slacks) = (vec![10.0 * LARGE; count], vec![f32::INFINITY; count]);
        vectorized(
            #[inline(always)]
            || {
                for (slot, (&centre, out)) in order.iter().zip(values.chunks_exact_mut(stride)).enumerate() {
                    slots[centre as usize] = slot as u32;
                    space.write::<1>(Row::Dense(centres.centre(centre as usize)), out, &mut Vec::new());
                    let mut sums = [0.0; LANES];
                    for values in out.as_chunks_mut::<LANES>().0 {
                        for (sum, value) in sums.iter_mut().zip(values) {
                            *sum += f64::from(*value).powi(2);
                            *value *= -2.0;
                        }
                        keep_lanes();
                    }
                    match sums.iter().sum::<f64>() as f32 {
                        norm if norm < 100.0 * LARGE => {
                            (norms[slot], slacks[slot]) = (norm - error * norm, 2.0 * error * norm)
                        }
                        _ => out.fill(0.0),
                    }
                }
            },
        );
        Self { order, slots, values, stride, norms, slacks, error }
    }

    /// Bounds a distance from below, given the row's `norm = ‖a‖²` and `score = (1 − e)‖b‖² − 2a·b`.
    #[inline(always)]
    pub fn lower(&self, norm: f32, score: f32) -> f32 {
        (score + (1.0 - self.error) * norm - UNDERFLOW).max(0.0).sqrt() * DOWN
    }

    /// Bounds it from above, given also the centre's slack.
    #[inline(always)]
    pub fn upper(&self, norm: f32, score: f32, slack: f32) -> f32 {
        (score + (1.0 + self.error) * norm + slack + UNDERFLOW).sqrt() * UP
    }
}

/// Asks for the lanes of a vector.
struct Lanes;

impl pulp::WithSimd for Lanes {
    type Output = usize;

    fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
        S::F32_LANES
    }
}
