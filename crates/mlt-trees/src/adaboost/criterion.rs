//! Gini impurity under the weights of a round, with the size of a leaf measured in the rows' own weights.

use crate::grow::{Criterion, Gini};

/// The first sum is the rows' own weight; those of `round` follow.
pub(super) struct Reweighted<'a> {
    pub own: &'a Gini<'a>,
    pub round: Gini<'a>,
}

impl Reweighted<'_> {
    /// Returns the class of most weight in this round, the earliest on a tie.
    pub fn class(sums: &[i64]) -> u32 {
        let classes = &sums[2..];
        (1..classes.len()).fold(0, |best, class| if classes[class] > classes[best] { class } else { best }) as u32
    }
}

impl Criterion for Reweighted<'_> {
    type Term = (i64, (u32, i64));

    #[inline(always)]
    fn width(&self) -> usize {
        1 + self.round.width()
    }

    #[inline(always)]
    fn term(&self, row: u32) -> Self::Term {
        (self.own.term(row).1, self.round.term(row))
    }

    #[inline(always)]
    fn add((own, round): Self::Term, sums: &mut [i64]) {
        Gini::add(round, &mut sums[1..]);
        sums[0] += own;
    }

    fn least(&self, min_leaf: f64, rows: &[u32], total: &[i64]) -> i64 {
        self.own.least(min_leaf, rows, total)
    }

    fn is_pure(&self, rows: &[u32], total: &[i64]) -> bool {
        self.round.is_pure(rows, &total[1..])
    }

    #[inline(always)]
    fn gain(&self, left: &[i64], total: &[i64], by_category: bool) -> f64 {
        self.round.gain(&left[1..], &total[1..], by_category)
    }

    #[inline(always)]
    fn tally(sums: &[i64]) -> &[i64] {
        &sums[1..]
    }

    #[inline(always)]
    fn vote((_, round): Self::Term) -> (u32, i64) {
        round
    }

    fn orders(&self) -> usize {
        self.round.orders()
    }

    fn rank(&self, order: usize, level: &[i64], total: &[i64]) -> f64 {
        self.round.rank(order, &level[1..], &total[1..])
    }
}
