//! Finding the best split of a node, one column after another.
//!
//! Numbers are cut between two occupied bins, with the missing ones on either side, or apart from all others. Levels are
//! sorted by the criterion's key and cut likewise, which is optimal for one output (Fisher, 1958).

use mlt_core::Seed;

use super::newton::best_cut;
use super::{CodeSet, Criterion, Rule, Split};
use crate::bins::{Bins, Column};

/// The most classes by which the levels of a category are sorted at one node. Empirical.
const MOST_ORDERS: usize = 12;

/// A split before its threshold is placed.
#[derive(Debug, Clone, Copy)]
enum Cut {
    /// The last occupied bin on the left, and the first on the right.
    Between(usize, usize),
    Among(CodeSet),
}

/// Room for a [`Scan`].
#[derive(Debug)]
pub(super) struct Room {
    /// The sums of the best split's left side.
    pub(super) best_left: Vec<i64>,
    left: Vec<i64>,
    pooled: Vec<i64>,
    ranked: Vec<(f64, usize)>,
    running: Box<[i64; 256]>,
}

impl Default for Room {
    fn default() -> Self {
        let (best_left, left, pooled, ranked) = Default::default();
        Self { best_left, left, pooled, ranked, running: Box::new([0; 256]) }
    }
}

/// The search at one node.
pub(super) struct Scan<'a, C> {
    pub(super) criterion: &'a C,
    /// The node's sums.
    pub(super) total: &'a [i64],
    least: i64,
    /// The source of random cuts, if they replace the best ones.
    random: Option<Seed>,
    /// What decides between columns of equal gain, if not their order.
    ties: Option<Seed>,
    room: &'a mut Room,
    gain: f64,
    /// The best split's column, its cut, and whether the gap goes left.
    best: Option<(usize, Cut, bool)>,
}

impl<'a, C: Criterion> Scan<'a, C> {
    pub(super) fn new(
        criterion: &'a C,
        total: &'a [i64],
        least: i64,
        (random, ties): (Option<Seed>, Option<Seed>),
        room: &'a mut Room,
    ) -> Self {
        for sums in [&mut room.best_left, &mut room.left, &mut room.pooled] {
            sums.resize(total.len(), 0);
        }
        Self { criterion, total, least, random, ties, room, gain: f64::NEG_INFINITY, best: None }
    }

    /// Tells whether any split is allowed so far.
    pub(super) fn has_split(&self) -> bool {
        self.best.is_some()
    }

    /// Returns the sums of the best split's left side, if there is one.
    #[inline(always)]
    pub(super) fn best_left(&self) -> Option<&[i64]> {
        self.has_split().then_some(&self.room.best_left)
    }

    /// Tells whether the rows outside a bin with these sums are enough for a side.
    #[inline(always)]
    pub(super) fn may_leave(&self, bin: &[i64]) -> bool {
        C::size(self.total) - C::size(bin) >= self.least
    }

    /// Returns the least and the greatest size of a left side.
    #[inline(always)]
    pub(super) fn sizes(&self) -> (i64, i64) {
        (self.least, C::size(self.total) - self.least)
    }

    /// Returns the last bin left of a column's random cut, if cuts are random, given its outermost occupied bins.
    #[inline(always)]
    pub(super) fn random_cut(&self, at: usize, (first, last): (usize, usize), has_gap: bool) -> Option<usize> {
        let cuts = (last - first + usize::from(has_gap)).max(1);
        self.random.map(|seed| first + seed.nth(at as u64).bits() as usize % cuts)
    }

    /// Tells whether a split of this column and gain beats the best so far.
    #[inline(always)]
    pub(super) fn may_win(&self, column: usize, gain: f64) -> bool {
        let place = |column: usize| self.ties.map_or(column as u64, |seed| seed.nth(column as u64).bits());
        gain > self.gain || (gain == self.gain && self.best.is_some_and(|best| place(column) < place(best.0)))
    }

    /// Tries the cut between two bins of numbers, whose left side has these sums, at a node that misses none.
    #[inline(always)]
    pub(super) fn offer(&mut self, at: usize, (low, high): (usize, usize), left: &[i64]) {
        self.room.left[..left.len()].copy_from_slice(left);
        if self.is_best(at, false) {
            self.best = Some((at, Cut::Between(low, high), self.gap_side(0, false)));
        }
    }

    /// Returns the best split.
    pub(super) fn finish(self, bins: &Bins) -> Option<Split> {
        let (column, cut, gap_left) = self.best?;
        let rule = match cut {
            Cut::Among(codes) => Rule::Among(codes),
            Cut::Between(low, high) => {
                let (threshold, bin) = bins.columns[column].between(low, high);
                Rule::UpTo { threshold, bin }
            }
        };
        Some(Split { column, rule, gap_left, gain: self.gain })
    }

    /// Tries a column, given the `sums` of all its slots and, in increasing order, its occupied bins without the gap.
    #[inline(always)]
    pub(super) fn column(
        &mut self,
        at: usize,
        column: &Column,
        sums: &[i64],
        bins: impl Iterator<Item = usize> + Clone,
    ) {
        if column.is_category() {
            return self.levels(at, sums, bins);
        }
        let (width, gap) = (self.criterion.width(), column.gap());
        let missing = &sums[gap * width..][..width];
        let wanted = self
            .random
            .and_then(|_| self.random_cut(at, (bins.clone().next()?, bins.clone().last()?), missing[0] != 0));
        for gap_left in [false, true].into_iter().take(1 + usize::from(missing[0] != 0)) {
            self.room.left.iter_mut().zip(missing).for_each(|(sum, &missing)| *sum = missing * i64::from(gap_left));
            let mut bins = bins.clone();
            let Some(mut low) = bins.next() else { return };
            for high in bins.chain([gap]) {
                add(&mut self.room.left[..width], &sums[low * width..][..width]);
                if wanted.is_none_or(|wanted| (low..high).contains(&wanted)) && self.is_best(at, false) {
                    let (low, high) = wanted.filter(|_| high < gap).map_or((low, high), |cut| (cut, cut + 1));
                    self.best = Some((at, Cut::Between(low, high), self.gap_side(missing[0], gap_left)));
                }
                low = high;
            }
        }
    }

    /// Is [`column`](Self::column) for at most 255 bins of numbers with packed sums. Empty bins may be left out
    /// of the `sums`, which end with the gap's; `bin_at` gives the bin at each place.
    #[inline(always)]
    pub(super) fn packed_column(&mut self, at: usize, sums: &[i64], l2: f64, bin_at: impl Fn(usize) -> usize) {
        let Some((&missing, bins)) = sums.split_last() else { return };
        for gap_left in [false, true].into_iter().take(1 + usize::from(missing != 0)) {
            let ends = (missing * i64::from(gap_left), self.total[0]);
            let Some((low, left)) = best_cut(bins, ends, (self.least, l2), &mut self.room.running) else { continue };
            self.room.left[0] = left;
            if self.is_best(at, false) {
                let high = (low + 1..bins.len()).find(|&bin| bins[bin] != 0).unwrap_or(bins.len());
                self.best = Some((at, Cut::Between(bin_at(low), bin_at(high)), self.gap_side(missing, gap_left)));
            }
        }
    }

    fn levels(&mut self, at: usize, sums: &[i64], bins: impl Iterator<Item = usize>) {
        let (width, least_level) = (self.criterion.width(), self.criterion.least_level(self.least));
        let gap = sums.len() / width - 1;
        let (mut pooled, mut ranked) = (std::mem::take(&mut self.room.pooled), std::mem::take(&mut self.room.ranked));
        let own = |bin: usize| &sums[bin * width..][..width];
        pooled.copy_from_slice(own(gap));
        ranked.clear();
        for bin in bins {
            if C::size(own(bin)) < least_level { add(&mut pooled, own(bin)) } else { ranked.push((0.0, bin)) }
        }
        ranked.extend((pooled[0] != 0).then_some((0.0, gap)));
        let level = |bin: usize| if bin == gap { &pooled[..] } else { own(bin) };
        let random = self.random.map(|seed| seed.nth(at as u64));
        let orders = if random.is_some() || ranked.len() <= 2 { 1 } else { self.criterion.orders() };
        for order in self.heaviest(orders) {
            for (key, bin) in &mut ranked {
                let draw = random.map(|seed| seed.nth(*bin as u64).bits() as f64);
                *key = draw.unwrap_or_else(|| self.criterion.rank(order, level(*bin), self.total));
            }
            ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let wanted = random.map(|seed| 1 + seed.bits() as usize % (ranked.len().max(2) - 1));
            let mut found = None;
            self.room.left.fill(0);
            for count in 1..ranked.len() {
                add(&mut self.room.left, level(ranked[count - 1].1));
                if wanted.is_none_or(|wanted| wanted == count) && self.is_best(at, true) {
                    found = Some(ranked.split_at(count));
                }
            }
            if let Some((left, right)) = found {
                // Levels that the node has not ranked go with the gap.
                let gap_left = self.gap_side(pooled[0], left.iter().any(|level| level.1 == gap));
                let (mut apart, mut codes) = (CodeSet::default(), CodeSet::default());
                (if gap_left { right } else { left }).iter().for_each(|level| apart.insert(level.1));
                (0..=gap).filter(|&code| apart.contains(code) != gap_left).for_each(|code| codes.insert(code));
                self.best = Some((at, Cut::Among(codes), gap_left));
            }
        }
        (self.room.pooled, self.room.ranked) = (pooled, ranked);
    }

    /// Returns the orders to try, in increasing order: all, or those of the node's [`MOST_ORDERS`] heaviest classes.
    fn heaviest(&self, orders: usize) -> impl Iterator<Item = usize> + use<C> {
        let mut classes = Vec::new();
        if orders > MOST_ORDERS {
            let weights = &C::tally(self.total)[1..];
            classes.extend((0..orders).filter(|&class| weights[class] > 0));
            classes.sort_by_key(|&class| std::cmp::Reverse(weights[class]));
            classes.truncate(MOST_ORDERS);
            classes.sort_unstable();
        }
        (0..if classes.is_empty() { orders } else { 0 }).chain(classes)
    }

    /// Tells whether the gap goes left in the best split: as `tried`, or to the larger side if it is empty.
    fn gap_side(&self, first_sum: i64, tried: bool) -> bool {
        if first_sum == 0 { 2 * C::size(&self.room.best_left) >= C::size(self.total) } else { tried }
    }

    /// Judges the current left side, and keeps its gain and sums if it is the best so far.
    #[inline(always)]
    fn is_best(&mut self, column: usize, by_category: bool) -> bool {
        let (left, size) = (&self.room.left, C::size(&self.room.left));
        if size < self.least || C::size(self.total) - size < self.least {
            return false;
        }
        let gain = self.criterion.gain(left, self.total, by_category);
        let wins = self.may_win(column, gain);
        if wins {
            self.gain = gain;
            self.room.best_left.copy_from_slice(left);
        }
        wins
    }
}

#[inline(always)]
fn add(sums: &mut [i64], more: &[i64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}
