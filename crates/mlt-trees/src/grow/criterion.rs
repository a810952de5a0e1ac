//! What a tree is grown to fit.
//!
//! A node is described by a few integer sums over its rows. Integers add in any order to the same result, and a
//! sibling's sums follow from the parent's exactly.
//!
//! Both criteria here gain `w_l w_r / w · ‖m_l − m_r‖²` by a split into sides of weights `w_l, w_r` and means
//! `m_l, m_r`. That is the fall in squared error and, for indicators of classes, in weighted Gini impurity (Breiman,
//! Friedman, Olshen and Stone, 1984). Written so, it does not cancel.

/// Classes whose squares are summed side by side.
const LANES: usize = 8;

/// The sums of a node, and the worth of a split.
pub(crate) trait Criterion: Sync {
    /// What one row adds to the sums.
    type Term: Copy;

    /// Returns the number of sums. The first is 0 only where there is no row.
    fn width(&self) -> usize;

    /// Returns a row's term.
    fn term(&self, row: u32) -> Self::Term;

    /// Adds a term to the sums that `sums` starts with.
    fn add(term: Self::Term, sums: &mut [i64]);

    /// Returns the size of a side, in the units of [`least`](Self::least).
    #[inline(always)]
    fn size(sums: &[i64]) -> i64 {
        sums[0]
    }

    /// Returns the least size, 1 or more, of a side of the node with these rows and sums.
    fn least(&self, min_leaf: f64, rows: &[u32], total: &[i64]) -> i64;

    /// Tells whether no split can help.
    fn is_pure(&self, rows: &[u32], total: &[i64]) -> bool;

    /// Returns the gain of sending `left` out of `total` to one side. Minus infinity forbids the split.
    fn gain(&self, left: &[i64], total: &[i64], by_category: bool) -> f64;

    /// Returns a bound on the gain of any split that has a part of the rows with these `sums` on one side.
    #[inline(always)]
    fn most_gain(sums: &[i64]) -> f64 {
        // Shares of classes are at most √2 apart. The excess covers rounding.
        Self::tally(sums).first().map_or(f64::INFINITY, |&weight| 2.001 * weight as f64)
    }

    /// Returns, if the gain is Gini's, the sums that it reads: a weight, and then each class's part of it.
    #[inline(always)]
    fn tally(_sums: &[i64]) -> &[i64] {
        &[]
    }

    /// Returns the class in the [`tally`](Self::tally) that a term adds to, and how much.
    #[inline(always)]
    fn vote(_term: Self::Term) -> (u32, i64) {
        (0, 0)
    }

    /// Returns the number of orders in which a category's levels can be tried. If there are several, each is a class's.
    fn orders(&self) -> usize {
        1
    }

    /// Returns the key by which a level with the given sums is sorted in one of the orders.
    fn rank(&self, order: usize, level: &[i64], total: &[i64]) -> f64;

    /// Returns the size below which a level is pooled with the unknown ones, where a side needs `least`.
    fn least_level(&self, _least: i64) -> i64 {
        1
    }

    /// Returns the terms as [`Newton`](super::Newton) packs them, with its penalty, if the faster kernels apply.
    fn packed(&self) -> Option<(&[i64], f64)> {
        None
    }
}

/// Returns the largest power of two that is at most `value`, kept within the normal numbers.
pub(crate) fn power_of_two(value: f64) -> f64 {
    f64::from_bits(value.clamp(f64::MIN_POSITIVE, f64::MAX).to_bits() & (0x7FF << 52))
}

/// Returns the weight that stands for one row: 1, or the mean of the positive weights if that is less.
pub(crate) fn row_weight(weights: Option<&[f64]>) -> f64 {
    let Some(weights) = weights else { return 1.0 };
    let positive = weights.iter().filter(|&&weight| weight > 0.0).count();
    (weights.iter().sum::<f64>() / positive as f64).min(1.0)
}

/// Weights as integers that sum to about 2⁵², so that whole weights and all sums are exact in `f64`.
#[derive(Debug, Clone)]
struct Weights {
    /// A weight is `weight / top * scale`, in two steps so that neither overflows.
    top: f64,
    scale: f64,
}

impl Weights {
    fn new(rows: usize, weights: Option<&[f64]>) -> Self {
        let top = weights.map_or(1.0, |weights| power_of_two(weights.iter().copied().fold(0.0, f64::max)));
        let total = weights.map_or(rows as f64, |weights| weights.iter().map(|weight| weight / top).sum());
        Self { top, scale: power_of_two((1_u64 << 52) as f64 / total) }
    }

    fn integer(&self, weight: f64) -> i64 {
        ((weight / self.top * self.scale) as i64).max(1)
    }

    fn real(&self, integer: f64) -> f64 {
        integer / self.scale * self.top
    }

    /// Allows for the rounding of fractional weights.
    fn least(&self, min_leaf: f64) -> i64 {
        self.integer(min_leaf * (1.0 - 1e-6))
    }
}

/// Weighted Gini impurity. The sums are the weight, and then that of each class.
#[derive(Debug, Clone)]
pub(crate) struct Gini<'a> {
    labels: &'a [u32],
    classes: usize,
    terms: Vec<i64>,
    weights: Weights,
}

impl<'a> Gini<'a> {
    /// Takes a label and a weight for every row of the data. Rows without weight must not be grown on.
    pub(crate) fn new(labels: &'a [u32], classes: usize, own: Option<&[f64]>) -> Self {
        let weights = Weights::new(labels.len(), own);
        let terms = (0..labels.len()).map(|row| weights.integer(own.map_or(1.0, |own| own[row]))).collect();
        Self { labels, classes, terms, weights }
    }

    /// Returns the weight that a sum, or a gain, stands for.
    pub(crate) fn weight(&self, sum: f64) -> f64 {
        self.weights.real(sum)
    }
}

impl Criterion for Gini<'_> {
    type Term = (u32, i64);

    #[inline(always)]
    fn width(&self) -> usize {
        1 + self.classes
    }

    #[inline(always)]
    fn term(&self, row: u32) -> Self::Term {
        (self.labels[row as usize], self.terms[row as usize])
    }

    #[inline(always)]
    fn add((label, weight): Self::Term, sums: &mut [i64]) {
        sums[1 + label as usize] += weight;
        sums[0] += weight;
    }

    fn least(&self, min_leaf: f64, _: &[u32], _: &[i64]) -> i64 {
        self.weights.least(min_leaf)
    }

    fn is_pure(&self, _: &[u32], total: &[i64]) -> bool {
        total[1..].contains(&total[0])
    }

    #[inline(always)]
    fn gain(&self, left: &[i64], total: &[i64], _: bool) -> f64 {
        let (part, whole) = (left[0] as f64, total[0] as f64);
        let square = |(&left, &total): (&i64, &i64)| (left as f64 * whole - total as f64 * part).powi(2);
        let (mut left, mut total, mut sum) = (&left[1..], &total[1..], 0.0);
        if left.len() >= 2 * LANES {
            let (own, all, mut sums) = (left.as_chunks::<LANES>(), total.as_chunks::<LANES>(), [0.0; LANES]);
            for (own, all) in own.0.iter().zip(all.0) {
                (0..LANES).for_each(|lane| sums[lane] += square((&own[lane], &all[lane])));
            }
            (left, total, sum) = (own.1, all.1, sums.iter().sum());
        }
        (left.iter().zip(total).map(square).sum::<f64>() + sum) / (part * (whole - part) * whole)
    }

    #[inline(always)]
    fn tally(sums: &[i64]) -> &[i64] {
        sums
    }

    #[inline(always)]
    fn vote(term: Self::Term) -> (u32, i64) {
        term
    }

    fn orders(&self) -> usize {
        if self.classes > 2 { self.classes } else { 1 }
    }

    fn rank(&self, order: usize, level: &[i64], _: &[i64]) -> f64 {
        level[1 + order] as f64 / level[0] as f64
    }
}

/// The map of targets onto `[−1, 1]`, which frees a fit from their units.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Units {
    centre: f64,
    /// What 1 stands for.
    pub(crate) spread: f64,
}

impl Units {
    /// Looks at the targets that have weight.
    pub(crate) fn new(targets: &[f64], weights: Option<&[f64]>) -> Self {
        let weighty = targets.iter().enumerate().filter(|&(row, _)| weights.is_none_or(|own| own[row] > 0.0));
        let (low, high) = weighty.fold((f64::MAX, f64::MIN), |(low, high), (_, &y)| (low.min(y), high.max(y)));
        let centre = low.midpoint(high);
        Self { centre, spread: if low < high { (high - centre).max(centre - low) } else { 1.0 } }
    }

    /// Maps a target to the unit range.
    #[inline(always)]
    pub(crate) fn inward(&self, target: f64) -> f64 {
        (target - self.centre) / self.spread
    }

    /// Maps a value back.
    pub(crate) fn outward(&self, value: f64) -> f64 {
        (self.centre + value * self.spread).clamp(f64::MIN, f64::MAX)
    }
}

/// Weighted squared error. The sums are the weight, and the weighted target in its [`Units`].
#[derive(Debug, Clone)]
pub(crate) struct Squared<'a> {
    targets: &'a [f64],
    terms: Vec<[i64; 2]>,
    weights: Weights,
    /// The units of the second sum; a gain is in their square.
    pub(crate) units: Units,
}

impl<'a> Squared<'a> {
    /// Takes a target and a weight for every row of the data. Rows without weight must not be grown on.
    pub(crate) fn new(targets: &'a [f64], own: Option<&[f64]>) -> Self {
        let (weights, units) = (Weights::new(targets.len(), own), Units::new(targets, own));
        // A target is rounded before it is weighted, so that a weight of 2 is exactly two rows.
        let one = weights.scale / weights.top.clamp(1.0, 1024.0);
        let term = |(row, &target): (usize, &f64)| {
            let weight = weights.integer(own.map_or(1.0, |own| own[row]));
            [weight, ((units.inward(target) * one) as i64 as f64 * (weight as f64 / one)) as i64]
        };
        Self { targets, terms: targets.iter().enumerate().map(term).collect(), weights, units }
    }

    /// Returns the weight that a first sum, or a gain, stands for.
    pub(crate) fn weight(&self, sum: f64) -> f64 {
        self.weights.real(sum)
    }

    /// Returns the weighted mean of some rows' targets, free of the sums' rounding. Equal targets give that value.
    pub(crate) fn mean(&self, rows: &[u32]) -> f64 {
        let first = self.targets[rows[0] as usize];
        let weight = |row: u32| self.terms[row as usize][0] as f64;
        let total: f64 = rows.iter().map(|&row| weight(row)).sum();
        let half = |&row: &u32| weight(row) / total * (0.5 * self.targets[row as usize] - 0.5 * first);
        let half_shift: f64 = rows.iter().map(half).sum();
        first + half_shift + half_shift
    }
}

impl Criterion for Squared<'_> {
    type Term = [i64; 2];

    #[inline(always)]
    fn width(&self) -> usize {
        2
    }

    #[inline(always)]
    fn term(&self, row: u32) -> Self::Term {
        self.terms[row as usize]
    }

    #[inline(always)]
    fn add(term: Self::Term, sums: &mut [i64]) {
        sums[1] += term[1];
        sums[0] += term[0];
    }

    fn least(&self, min_leaf: f64, _: &[u32], _: &[i64]) -> i64 {
        self.weights.least(min_leaf)
    }

    fn is_pure(&self, rows: &[u32], _: &[i64]) -> bool {
        rows.iter().all(|&row| self.targets[row as usize] == self.targets[rows[0] as usize])
    }

    #[inline(always)]
    fn gain(&self, left: &[i64], total: &[i64], _: bool) -> f64 {
        let (part, whole) = (left[0] as f64, total[0] as f64);
        (left[1] as f64 * whole - total[1] as f64 * part).powi(2) / (part * (whole - part) * whole)
    }

    #[inline(always)]
    fn most_gain(sums: &[i64]) -> f64 {
        // Means are at most 2 apart.
        4.001 * sums[0] as f64
    }

    fn rank(&self, _: usize, level: &[i64], _: &[i64]) -> f64 {
        level[1] as f64 / level[0] as f64
    }
}
