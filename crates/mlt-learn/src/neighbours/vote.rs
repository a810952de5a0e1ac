//! From a list of neighbours to scores.

use mlt_core::{Dataset, Result, Targets, check};
use mlt_unsup::Neighbour;

/// The share of a class that has no vote, so that its logit is finite.
const LEAST_SHARE: f64 = 1e-6;

/// What the stored rows say, and how loudly.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Voters {
    /// A number or a class for each row.
    pub targets: Vec<f64>,
    /// The number of classes, at least 2; 0 for numbers.
    pub classes: usize,
    /// A positive weight for each row, or none at all.
    pub weights: Vec<f64>,
    /// Whether a row takes as many places as its weight.
    are_counts: bool,
}

impl Voters {
    pub fn new(targets: Vec<f64>, classes: usize, weights: Vec<f64>) -> Self {
        let are_counts = weights.contains(&1.0) && weights.iter().all(|weight| weight.fract() == 0.0);
        Self { targets, classes, weights, are_counts }
    }

    pub fn of(data: &Dataset<'_>) -> Self {
        let weights = data.weights().unwrap_or_default().to_vec();
        match data.targets() {
            Targets::Numbers(values) => Self::new(values.to_vec(), 0, weights),
            Targets::Classes { labels, count } => {
                Self::new(labels.iter().map(|&label| label.into()).collect(), count.max(2), weights)
            }
        }
    }

    pub fn n_outputs(&self) -> usize {
        if self.classes > 2 { self.classes } else { 1 }
    }

    pub fn weight(&self, row: u32) -> f64 {
        self.weights.get(row as usize).copied().unwrap_or(1.0)
    }

    /// Checks that the rows can fill `k` places.
    pub fn check_count(&self, k: usize) -> Result<()> {
        check::that(k > 0, "neighbors", 0.0, "at least 1")?;
        let places = if self.are_counts { self.weights.iter().sum::<f64>() as usize } else { self.targets.len() };
        check::enough("that number of neighbours", "training rows", k, places)
    }

    /// Returns the target and the votes of each of the `nearest` rows that has one of the `k` places.
    fn ballots(&self, nearest: &[Neighbour], k: usize) -> impl Iterator<Item = (f64, f64)> {
        let rows = nearest.iter().map(|neighbour| neighbour.row).take_while(|&row| row != Neighbour::NONE.row);
        rows.scan(k as f64, |left, row| {
            let (weight, is_open) = (self.weight(row), *left > 0.0);
            let (votes, places) = if self.are_counts { (weight.min(*left), weight) } else { (weight, 1.0) };
            *left -= places;
            is_open.then_some((self.targets[row as usize], votes))
        })
    }

    /// Writes the mean target of at least one row, or the logits of the classes' shares of the vote.
    pub fn score(&self, nearest: &[Neighbour], k: usize, out: &mut [f64]) {
        // A power of two keeps sums of votes in range, and equal sums equal.
        let unit = mlt_linalg::unit_scale(self.ballots(nearest, k).fold(0.0, |most, (_, votes)| votes.max(most)));
        let ballots = || self.ballots(nearest, k).map(|(target, votes)| (target, votes * unit));
        let total: f64 = ballots().map(|(_, votes)| votes).sum();
        if self.classes == 0 {
            let (mut mean, mut low, mut high) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
            for (target, votes) in ballots() {
                (mean, low, high) = (mean + votes / total * target, low.min(target), high.max(target));
            }
            out[0] = mean.max(low).min(high);
            return;
        }
        let logits = |out: &mut [f64]| {
            out.fill(0.0);
            ballots().for_each(|(class, votes)| out[class as usize] += votes);
            out.iter_mut().for_each(|votes| *votes = (*votes / total).max(LEAST_SHARE).ln());
        };
        if self.classes == 2 {
            let mut both = [0.0; 2];
            logits(&mut both);
            out[0] = both[1] - both[0];
        } else {
            logits(out);
        }
    }
}
