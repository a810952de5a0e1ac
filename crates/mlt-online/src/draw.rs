//! Single draws straight from a seed, which cost a few nanoseconds where starting a stream costs a hundred.

use mlt_core::Seed;

/// Returns a uniform number in `[0, 1)`. The seed must come from [`Seed::nth`], which mixes its bits.
#[inline]
pub(crate) fn uniform(draw: Seed) -> f64 {
    (draw.bits() >> 11) as f64 / (1_u64 << 53) as f64
}

/// Returns the place of the weight that covers `point` when the weights are laid end to end.
///
/// A weight of 0 is never picked, even if rounding puts `point` past the end.
#[inline]
pub(crate) fn covering(weights: impl IntoIterator<Item = f64>, point: f64) -> usize {
    let (mut start, mut picked) = (0.0, 0);
    for (place, weight) in weights.into_iter().enumerate() {
        picked = std::hint::select_unpredictable((weight > 0.0) & (start <= point), place, picked);
        start += weight;
    }
    picked
}

/// Returns the place of the first of the greatest values, or 0 if there are none.
#[inline]
pub(crate) fn greatest(values: impl IntoIterator<Item = f64>) -> usize {
    let keep = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().fold((0, f64::NEG_INFINITY), keep).0
}
