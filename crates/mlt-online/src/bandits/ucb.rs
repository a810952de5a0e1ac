//! Optimism: pull each arm once, and then the arm whose mean has the highest upper confidence limit.
//!
//! Both bounds are on expectations, and need each arm's rewards to be independent, in `[0, 1]`, with a fixed mean.
//! An arm's gap `Δ` is the best mean `μ*` less its own mean `μ`.

use std::f64::consts::PI;

use mlt_core::{Seed, kl};
use serde::{Deserialize, Serialize};

use super::{Strategy, Tally, best_mean};
use crate::Result;
use crate::draw::greatest;

/// UCB1 (Auer, Cesa-Bianchi and Fischer, 2002): after `t` rounds, the limit of an arm with `n` pulls is its mean plus
/// `√(2 ln t / n)`.
///
/// # Theorem
/// The expected regret after `T` rounds is at most `Σ 8 ln T / Δ + (1 + π²/3) ΣΔ`, over the gaps above 0.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ucb1 {
    /// Each arm's mean and `√(2/n)`, so that a round takes two square roots however many arms there are.
    #[serde(skip)]
    arms: Vec<(f64, f64)>,
}

impl Ucb1 {
    /// Returns the strategy, which has no parameters.
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    fn summary(tally: &Tally, arm: usize) -> (f64, f64) {
        (tally.mean(arm), (2.0 / tally.pulls()[arm] as f64).sqrt())
    }
}

impl Strategy for Ucb1 {
    fn prepare(&mut self, tally: &Tally) -> Result<()> {
        self.arms = (0..tally.n_arms()).map(|arm| Self::summary(tally, arm)).collect();
        Ok(())
    }

    #[inline]
    fn choose(&self, tally: &Tally, _: Seed) -> usize {
        tally.opening(1).unwrap_or_else(|| {
            let scale = libm::log(tally.rounds() as f64).sqrt();
            greatest(self.arms.iter().map(|(mean, width)| mean + scale * width))
        })
    }

    #[inline]
    fn learn(&mut self, tally: &Tally, arm: usize, _: f64, _: Seed) {
        self.arms[arm] = Self::summary(tally, arm);
    }

    fn expected_regret_bound(&self, rounds: u64, means: &[f64]) -> Result<Option<f64>> {
        let ln_rounds = libm::log(rounds.max(1) as f64);
        over_worse_arms(means, |_, gap| Ok(8.0 * ln_rounds / gap + (1.0 + PI * PI / 3.0) * gap))
    }
}

/// KL-UCB (Garivier and Cappé, 2011): in round `t`, the limit of an arm with `n` pulls is the greatest `p` with
/// `n kl(mean‖p) ≤ ln f(t)`, where `f(t) = 1 + t ln² t`.
///
/// # Theorem
/// The expected regret after `T` rounds is at most `Σ Δ (ln f(T) / kl(μ + a‖μ* − b) + 1/(2a²) + 2/b²)` over the gaps
/// above 0, for any `a, b > 0` with `a + b < Δ` (Lattimore and Szepesvári, 2020). The proof uses only Chernoff's
/// bound, so it covers all rewards in `[0, 1]`. The bound reported is the least over a grid of `a` and `b`. Its
/// constant terms can make it looser than UCB1's over short runs, although the regret itself is smaller.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KlUcb;

/// `a` and `b` are multiples of the gap divided by this.
const GRID: u32 = 32;

fn ln_f(round: u64) -> f64 {
    let ln_round = libm::log(round.max(1) as f64);
    libm::log1p(round as f64 * ln_round * ln_round)
}

impl Strategy for KlUcb {
    fn prepare(&mut self, _: &Tally) -> Result<()> {
        Ok(())
    }

    fn choose(&self, tally: &Tally, _: Seed) -> usize {
        tally.opening(1).unwrap_or_else(|| {
            const IN_RANGE: &str = "means and limits lie in [0, 1]";
            let level = ln_f(tally.rounds() + 1);
            let budget = |arm: usize| level / tally.pulls()[arm] as f64;
            let limit = |arm| kl::upper_inverse(tally.mean(arm), budget(arm)).expect(IN_RANGE);
            // One divergence tells whether an arm's limit passes the best so far, and an inverse costs sixty. So start
            // from the arm most likely to win.
            let favourite = greatest(tally.pulls().iter().map(|&pulls| pulls as f64));
            let (mut best, mut highest) = (favourite, limit(favourite));
            for arm in (0..tally.n_arms()).filter(|&arm| arm != favourite) {
                let mean = tally.mean(arm);
                if mean > highest || (highest < 1.0 && kl::divergence(mean, highest).expect(IN_RANGE) < budget(arm)) {
                    (best, highest) = (arm, limit(arm));
                }
            }
            best
        })
    }

    fn learn(&mut self, _: &Tally, _: usize, _: f64, _: Seed) {}

    fn expected_regret_bound(&self, rounds: u64, means: &[f64]) -> Result<Option<f64>> {
        let level = ln_f(rounds);
        over_worse_arms(means, |mean, gap| {
            let mut pulls = f64::INFINITY;
            for (i, j) in (1..GRID).flat_map(|i| (1..GRID - i).map(move |j| (i, j))) {
                let [a, b] = [i, j].map(|steps| gap * f64::from(steps) / f64::from(GRID));
                let divergence = kl::divergence(mean + a, (mean + (gap - b)).min(1.0))?;
                pulls = pulls.min(level / divergence + 0.5 / (a * a) + 2.0 / (b * b));
            }
            Ok(gap * pulls)
        })
    }
}

/// Sums `term(mean, gap)` over the arms that are not best.
fn over_worse_arms(means: &[f64], term: impl Fn(f64, f64) -> Result<f64>) -> Result<Option<f64>> {
    let best = best_mean(means)?;
    let mut worse = means.iter().filter(|&&mean| mean < best);
    worse.try_fold(0.0, |sum, &mean| Ok(sum + term(mean, best - mean)?)).map(Some)
}
