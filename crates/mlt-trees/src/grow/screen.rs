//! Passing over the sparse columns that cannot hold a node's best split, under packed sums.
//!
//! Most columns of a wide sparse table have one or two stored bins, and setting up a full scan costs ten times as much as
//! trying their few cuts. Here each cut is only compared with the best so far, without a division or the bin of 0.
//!
//! Invariant: a column is passed over only if its scan would change nothing.

use super::Newton;

/// The most slots of a column for which the screen is quicker than the vector scan. Empirical.
const MOST_SLOTS: usize = 24;
/// The share by which a cut may fall short through rounding, and still be looked at.
const ROUNDING: f64 = 1e-12;

/// What a cut must reach at one node.
#[derive(Debug)]
pub(super) struct Screen {
    total: i64,
    least: i32,
    l2: f64,
    /// Just below the sum of `G² / (H + λ)` over the two sides of the best cut so far.
    bar: f64,
}

impl Screen {
    /// Starts at a node with the packed sum `total`, the `least` size of a side, and the penalty `l2`.
    pub(super) fn new(total: i64, least: i64, l2: f64) -> Self {
        Self { total, least: least as i32, l2, bar: 0.0 }
    }

    /// Notes that the best cut so far has a side with this sum.
    pub(super) fn raise(&mut self, side: i64) {
        let (worth, scale) = self.fraction(side);
        self.bar = worth / scale * (1.0 - ROUNDING);
    }

    /// Tells whether a column with these `sums`, which end with the gap's, is worth a scan. Its bin `zero` is not read.
    #[inline(always)]
    pub(super) fn passes(&self, sums: &[i64], zero: usize) -> bool {
        let [bins @ .., 0] = sums else { return true };
        if sums.len() > MOST_SLOTS {
            return true;
        }
        // The side of a cut that lacks the zeros is a run of bins from one end.
        self.any_reaches(bins[zero + 1..].iter().rev()) | self.any_reaches(bins[..zero].iter())
    }

    #[inline(always)]
    fn any_reaches<'a>(&self, bins: impl Iterator<Item = &'a i64>) -> bool {
        let (mut side, mut any) = (0, false);
        for bin in bins {
            side += bin;
            let (worth, scale) = self.fraction(side);
            any |= (worth >= self.bar * scale) & (Newton::unpack(side).1 >= self.least);
        }
        any
    }

    /// Returns the worth of both sides of a cut, as a numerator and a denominator.
    #[inline(always)]
    fn fraction(&self, side: i64) -> (f64, f64) {
        let [(own, a), (other, b)] = [side, self.total - side].map(|sum| {
            let (g, h) = Newton::unpack(sum);
            (f64::from(g).powi(2), f64::from(h) + self.l2)
        });
        (own * b + other * a, a * b)
    }
}
