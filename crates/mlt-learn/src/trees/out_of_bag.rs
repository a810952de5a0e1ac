//! The error of an equal vote of trees, bounded by each tree's errors on the rows out of its bag (Masegosa, Lorenzen,
//! Igel and Seldin, 2020).
//!
//! A tree's error rate is measured on the rows that it never saw, and the rate at which two both err on the rows that
//! neither saw. Each is then a binomial mean of at least `n` rows, `n` being the fewest, which is all that the proof of
//! the PAC-Bayes bound asks of it. Equal votes make the divergence 0.

use mlt_core::parallel::Blocks;
use mlt_core::{Delta, Result};
use mlt_theory::Budget;
use mlt_theory::sample::{Posterior, Tandem, first_order_vote_bound, second_order_vote_bound};

/// One tree's record on a sample of independent rows, a bit for each.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    unseen: Vec<u64>,
    wrong: Vec<u64>,
}

impl Record {
    /// Takes for each row whether the tree is wrong on it, or `None` if it may have seen it.
    pub fn new(rows: impl ExactSizeIterator<Item = Option<bool>>) -> Self {
        let words = vec![0; rows.len().div_ceil(64)];
        let mut record = Self { unseen: words.clone(), wrong: words };
        for (row, is_wrong) in rows.enumerate() {
            record.unseen[row / 64] |= u64::from(is_wrong.is_some()) << (row % 64);
            record.wrong[row / 64] |= u64::from(is_wrong == Some(true)) << (row % 64);
        }
        record
    }

    /// Measures the rate at which both trees err.
    fn tandem(&self, other: &Self) -> Rates {
        let both = |a: &[u64], b: &[u64]| a.iter().zip(b).map(|(a, b)| u64::from((a & b).count_ones())).sum::<u64>();
        let fewest = both(&self.unseen, &other.unseen);
        Rates { sum: both(&self.wrong, &other.wrong) as f64 / fewest.max(1) as f64, fewest }
    }
}

/// The sum of some rates, and the fewest rows behind any.
#[derive(Debug, Clone, Copy)]
struct Rates {
    sum: f64,
    fewest: u64,
}

impl Rates {
    fn of(rates: impl Iterator<Item = Self>) -> Self {
        let join = |all: Self, own: Self| Self { sum: all.sum + own.sum, fewest: all.fewest.min(own.fewest) };
        rates.fold(Self { sum: 0.0, fewest: u64::MAX }, join)
    }
}

/// Returns the smaller of the bounds of first and second order, at `delta / 2` each, with its `n`.
pub(crate) fn vote_bound(records: &[Record], delta: Delta) -> Result<(f64, u64)> {
    let (trees, delta) = (records.len() as f64, Budget::new(delta).split(2)?);
    let singles = Rates::of(records.iter().map(|own| own.tandem(own)));
    let with_earlier = |tree: usize| Rates::of(records[..tree].iter().map(|other| records[tree].tandem(other)));
    let blocks = Blocks::new(records.len(), records.iter().map(|own| own.unseen.len()).sum());
    let pairs = blocks.map(|trees| mlt_core::simd::vectorized(|| Rates::of(trees.map(with_earlier))));
    let pairs = Rates::of(pairs.into_iter());
    // No rate has passed through more than `3 trees + 8` roundings.
    let up = |mean: f64| (mean * (1.0 + (3.0 * trees + 8.0) * f64::EPSILON)).min(1.0);

    let (risk, tandem_risk) = (up(singles.sum / trees), up((singles.sum + 2.0 * pairs.sum) / (trees * trees)));
    let first = match singles.fewest {
        0 => (1.0, 0),
        n => (first_order_vote_bound(Posterior { risk, kl: 0.0, n }, delta)?, n),
    };
    let second = match singles.fewest.min(pairs.fewest) {
        0 => (1.0, 0),
        n => (second_order_vote_bound(Tandem { tandem_risk, kl: 0.0, n }, delta)?, n),
    };
    Ok(if second.0 < first.0 { second } else { first })
}

#[cfg(test)]
mod tests {
    use mlt_core::kl::divergence;

    use super::*;

    /// Tells whether `bound` is `factor · kl⁻¹(rate, ln(2√n / 0.025) / n)`.
    fn solves((bound, n): (f64, u64), factor: f64, rate: f64) -> bool {
        let budget = (2.0 * (n as f64).sqrt() / 0.025).ln() / n as f64;
        bound / factor > rate && (divergence(rate, bound / factor).unwrap() / budget - 1.0).abs() < 1e-6
    }

    #[test]
    fn trees_that_err_apart_get_the_second_order_on_their_smallest_overlap() -> Result<()> {
        // Tree t has seen the rows of block t, and of the others errs on those that are t modulo 10.
        let record = |tree| Record::new((0..10_000).map(|row| (row / 1000 != tree).then_some(row % 10 == tree)));
        let bound = vote_bound(&Vec::from_iter((0..10).map(record)), Delta::default())?;
        assert!(bound.1 == 8000 && solves(bound, 4.0, 0.01), "{bound:?}");
        Ok(())
    }

    #[test]
    fn trees_without_common_rows_get_the_first_order() -> Result<()> {
        let record = |tree| Record::new((0..1000).map(|row| ((row < 400) == (tree == 0)).then_some(row % 10 == 0)));
        let bound = vote_bound(&[record(0), record(1)], Delta::default())?;
        assert!(bound.1 == 400 && solves(bound, 2.0, 0.1), "{bound:?}");
        assert_eq!(vote_bound(&[record(0), Record::new([None; 1000].into_iter())], Delta::default())?, (1.0, 0));
        Ok(())
    }
}
