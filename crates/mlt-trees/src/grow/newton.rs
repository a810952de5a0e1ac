//! The criterion of gradient boosting, with both of its sums in one integer.
//!
//! With sums `G` of gradients and `H` of second derivatives, a leaf's best value is `−G / (H + λ)` and lowers the loss by
//! `G² / (2(H + λ))` to second order (Chen and Guestrin, 2016). Each row's pair is rounded to integers and packed, so a
//! histogram takes one addition a cell (after Shi, Ke, Chen, Zheng and Liu, 2022).
//!
//! Invariant: over all rows, the integers `|g|` and `h` each sum to less than 2³¹, and every `h` is at least 1.

use super::Criterion;

/// The least sum of second derivatives in a leaf, as in LightGBM.
const LEAST_CURVATURE: f64 = 1e-3;
/// The rows' worth of prior, at gradient 0, with which a level is ranked and its split is judged. Empirical.
const LEVEL_PRIOR: f64 = 10.0;

/// Packed gradients, and what their integers stand for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Newton<'a> {
    /// Each row's [`pack`](Self::pack)ed pair.
    pub(crate) terms: &'a [i64],
    /// The number of rows that each row counts for.
    pub(crate) counts: Option<&'a [f64]>,
    /// The integers that a gradient of 1 and a second derivative of 1 become.
    pub(crate) scales: (f64, f64),
    /// The penalty `λ`.
    pub(crate) l2: f64,
}

impl Newton<'_> {
    /// Packs a rounded gradient and second derivative.
    #[inline(always)]
    pub(crate) fn pack(gradient: i32, curvature: i32) -> i64 {
        (i64::from(gradient) << 32) + i64::from(curvature)
    }

    /// Undoes [`pack`](Self::pack), also for a sum.
    #[inline(always)]
    pub(crate) fn unpack(sum: i64) -> (i32, i32) {
        ((sum >> 32) as i32, sum as i32)
    }

    /// Returns the best value of a leaf.
    pub(crate) fn step(&self, sums: &[i64]) -> f64 {
        let (g, h) = Self::unpack(sums[0]);
        -f64::from(g) / self.scales.0 / (f64::from(h) / self.scales.1 + self.l2).max(LEAST_CURVATURE)
    }
}

impl Criterion for Newton<'_> {
    type Term = i64;

    #[inline(always)]
    fn width(&self) -> usize {
        1
    }

    #[inline(always)]
    fn term(&self, row: u32) -> i64 {
        self.terms[row as usize]
    }

    #[inline(always)]
    fn add(term: i64, sums: &mut [i64]) {
        sums[0] += term;
    }

    #[inline(always)]
    fn size(sums: &[i64]) -> i64 {
        Self::unpack(sums[0]).1.into()
    }

    /// Like LightGBM, takes a side's share of the node's rows to be its share of the second derivatives.
    fn least(&self, min_leaf: f64, rows: &[u32], total: &[i64]) -> i64 {
        let count = self.counts.map_or(rows.len() as f64, |own| rows.iter().map(|&row| own[row as usize]).sum());
        let by_rows = (min_leaf - 0.5) / count * Self::size(total) as f64;
        by_rows.max(LEAST_CURVATURE * self.scales.1).clamp(1.0, i32::MAX.into()) as i64
    }

    fn is_pure(&self, _: &[u32], _: &[i64]) -> bool {
        false
    }

    #[inline(always)]
    fn gain(&self, left: &[i64], total: &[i64], by_category: bool) -> f64 {
        let l2 = self.l2 * self.scales.1;
        let worth = |sum: i64, l2: f64| {
            let (g, h) = Self::unpack(sum);
            f64::from(g).powi(2) / (f64::from(h) + l2)
        };
        let own = if by_category { l2 + LEVEL_PRIOR * self.scales.1 } else { l2 };
        let (sides, whole) = (worth(left[0], own) + worth(total[0] - left[0], own), worth(total[0], l2));
        if sides > whole * (1.0 + 1e-9) {
            (sides - whole) * (self.scales.1 / (self.scales.0 * self.scales.0))
        } else {
            f64::NEG_INFINITY
        }
    }

    fn rank(&self, _: usize, level: &[i64], _: &[i64]) -> f64 {
        let (g, h) = Self::unpack(level[0]);
        f64::from(g) / (f64::from(h) + LEVEL_PRIOR * self.scales.1)
    }

    fn least_level(&self, least: i64) -> i64 {
        (least / 2).max(1)
    }

    fn packed(&self) -> Option<(&[i64], f64)> {
        Some((self.terms, self.l2 * self.scales.1))
    }
}

/// Returns the last bin on the left of the best cut of at most 256 `bins`, with the left side's sum, which starts from
/// `base`. Of cuts whose gains agree to 15 bits, the first wins.
///
/// With `a, b` the sides' shares of `H + 2λ`, the gain grows with `(G_l b − G_r a)² / (ab)`. Its bits and the bin share
/// an integer, so the search is one vector maximum.
#[inline(always)]
pub(super) fn best_cut(
    bins: &[i64],
    (base, total): (i64, i64),
    (least, l2): (i64, f64),
    sums: &mut [i64; 256],
) -> Option<(usize, i64)> {
    const LANES: usize = 16;
    let mut sum = base;
    for (out, bin) in sums.iter_mut().zip(bins) {
        sum += bin;
        *out = sum;
    }
    let (g, h) = Newton::unpack(total);
    let (least, count) = (least as i32, bins.len() as i32);
    let (share, l2) = ((1.0 / (f64::from(h) + 2.0 * l2)) as f32, l2 as f32);
    let mut best = [0; LANES];
    for (first, sums) in (0..count).step_by(LANES).zip(sums.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            let (bin, (g_left, h_left)) = (first + lane as i32, Newton::unpack(sums[lane]));
            let (g_right, h_right) = (g.wrapping_sub(g_left), h.wrapping_sub(h_left));
            let (a, b) = ((h_left as f32 + l2) * share, (h_right as f32 + l2) * share);
            let lean = g_left as f32 * b - g_right as f32 * a;
            let key = (lean * lean / (a * b)).to_bits() as i32 & !255 | 255_i32.wrapping_sub(bin);
            let is_allowed = (h_left >= least) & (h_right >= least) & (bin < count);
            best[lane] = best[lane].max(if is_allowed { key } else { 0 });
        }
    }
    let best = best.into_iter().fold(0, i32::max);
    let bin = (!best & 255) as usize;
    (best > 255).then(|| (bin, sums[bin]))
}
