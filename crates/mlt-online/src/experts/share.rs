//! Fixed share: tracking a best expert that changes (Herbster and Warmuth, 1998).
//!
//! After each step of Hedge, a share `α` of the weight is spread evenly. That is Hedge over all sequences of experts,
//! under the prior that stays with probability `s = 1 − α + α/N` and moves to each other expert with `α/N`. The best
//! sequence in hindsight is followed by Viterbi's recursion.

use mlt_core::check;
use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::lanes::{self, WIDTH, each, lesser};
use super::round::{Play, Stakes};
use super::{Allocator, Round, check_experts, check_rate, ln_count, tuned_rate};
use crate::restore::{Restore, require, require_rounds, restored};
use crate::tally::{Tally, allowance, raised};
use crate::{Regret, Result};

const LEAST_SHARE: f64 = 1e-18;

/// Exponential weights that compete with sequences of experts.
///
/// # Theorem
/// Let the rival follow any sequence of experts, and pay [`switch_price`](Self::switch_price) `= ln(sN/α) / η` for each
/// switch, where `s = 1 − α + α/N`. For any losses in `[0, 1]`, the regret after `T` rounds is at most
/// `(ln N − (T − 1) ln s) / η + ηT / 8`. [`Regret::best_loss`] is that of the best such rival, with what it paid. So
/// against any sequence with `m` switches that pays nothing, the regret is at most the bound plus `m` prices.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FixedShare(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "Saved", from = "Saved")]
struct State {
    saved: Saved,
    price: f64,
    /// 1 for an expert and 0 for padding.
    present: Blocks,
    stakes: Stakes,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Saved {
    experts: usize,
    rate: f64,
    share: f64,
    rounds: u64,
    loss: Tally,
    best_loss: Tally,
    /// How far the best sequence that goes on with each expert is behind the best of all.
    lags: Blocks,
    /// Empty while the stakes hold them.
    weights: Blocks,
}

impl From<State> for Saved {
    fn from(state: State) -> Self {
        Self { weights: state.stakes.weights, ..state.saved }
    }
}

impl From<Saved> for State {
    fn from(saved: Saved) -> Self {
        Self { saved, price: 0.0, present: Blocks::default(), stakes: Stakes::default() }
    }
}

impl FixedShare {
    /// Starts with equal weights.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts, the rate is from `1e-12` to 100, and the share from `1e-18` to 1.
    pub fn new(experts: usize, rate: f64, share: f64) -> Result<Self> {
        check_experts(experts)?;
        let (zero, lags, weights) =
            (Tally::default(), Blocks::filled(experts, 0.0, 0.0), Stakes::even(experts).weights);
        let mut state =
            State::from(Saved { experts, rate, share, rounds: 0, loss: zero, best_loss: zero, lags, weights });
        state.restore()?;
        Ok(Self(state))
    }

    /// Takes the share `switches / horizon`, and the rate that is then best against so many switches.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts, and fewer switches than rounds.
    pub fn for_horizon(experts: usize, horizon: u64, switches: u64) -> Result<Self> {
        check_experts(experts)?;
        check::that(switches < horizon, "switches", switches as f64, "below the horizon")?;
        let share = (switches as f64 / horizon as f64).max(LEAST_SHARE);
        let cost = cost_of_staying(experts, share, horizon) + switches as f64 * cost_of_switching(experts, share);
        Self::new(experts, tuned_rate(cost, horizon)?, share)
    }

    /// Returns what the rival pays for a switch.
    pub fn switch_price(&self) -> f64 {
        self.0.price
    }
}

fn ln_stay(experts: usize, share: f64) -> f64 {
    libm::log1p(-share * ((experts - 1) as f64 / experts as f64))
}

/// Returns minus the logarithm of the prior of a sequence that never switches.
fn cost_of_staying(experts: usize, share: f64, rounds: u64) -> f64 {
    ln_count(experts) - rounds.saturating_sub(1) as f64 * ln_stay(experts, share)
}

/// Returns what each switch adds to that.
fn cost_of_switching(experts: usize, share: f64) -> f64 {
    libm::log1p(experts as f64 * (1.0 - share) / share)
}

impl Allocator for FixedShare {
    #[inline]
    fn predict(&mut self) -> Round<'_> {
        Round(&mut self.0)
    }

    fn regret(&self) -> Regret {
        let Saved { experts, rate, share, rounds, loss, best_loss, .. } = self.0.saved;
        let exact = cost_of_staying(experts, share, rounds) / rate + rate * rounds as f64 / 8.0;
        // A weight's relative error costs 1/η times as much in loss, and lags are as large as the price.
        let rounding = (1.0 + 1.0 / rate + self.0.price) * allowance(rounds, experts);
        Regret { rounds, loss: loss.get(), best_loss: best_loss.get(), bound: raised(exact + rounding) }
    }
}

impl Play for State {
    fn stakes(&self) -> &Stakes {
        &self.stakes
    }

    fn rounds(&self) -> u64 {
        self.saved.rounds
    }

    fn settle(&mut self, losses: &[f64]) -> f64 {
        let Self { saved, price, present, stakes } = self;
        let (rate, share, price) = (saved.rate, saved.share, *price);
        lanes::unrolled(
            saved.experts,
            #[inline(always)]
            |blocks| {
                let (loss, mut masses) = (stakes.take(losses, blocks), lanes::EMPTY_SUMS);
                let (weights, losses) = (&mut stakes.weights[..blocks], &stakes.losses[..blocks]);
                let (lags, present) = (&mut saved.lags[..blocks], &present[..blocks]);
                for (weights, losses) in weights.iter_mut().zip(losses) {
                    let factors = lanes::exp(each(|k| -rate * losses[k]));
                    let block = each(|k| weights[k] * factors[k]);
                    (*weights, masses) = (block, each(|k| masses[k] + block[k]));
                }
                let (kept, spread) = ((1.0 - share) / lanes::sum(masses), share / saved.experts as f64);
                for (weights, present) in weights.iter_mut().zip(present) {
                    *weights = each(|k| weights[k] * kept + present[k] * spread);
                    lanes::keep_apart(blocks);
                }
                // Padding loses 1 a round, so it never gets ahead of an expert.
                for ((lags, losses), present) in lags.iter_mut().zip(losses).zip(present) {
                    *lags = each(|k| lags[k] + (losses[k] + (1.0 - present[k])));
                    lanes::keep_apart(blocks);
                }
                let least = lanes::least(lags);
                for lags in lags {
                    *lags = each(|k| lesser(price, lags[k] - least));
                    lanes::keep_apart(blocks);
                }
                saved.best_loss.add(least);
                saved.loss.add(loss);
                saved.rounds += 1;
                loss
            },
        )
    }
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        let Saved { experts, rate, share, rounds, loss, best_loss, .. } = self.saved;
        check_experts(experts)?;
        check::that((LEAST_SHARE..=1.0).contains(&share), "share", share, "from 1e-18 to 1")?;
        self.price = cost_of_switching(experts, share) / check_rate(rate)?;
        require_rounds(rounds)?;
        require(loss.fits(rounds) && best_loss.fits(rounds), "a total loss does not fit the number of rounds")?;
        self.present = Blocks::filled(experts, 1.0, 0.0);
        self.stakes = Stakes { weights: std::mem::take(&mut self.saved.weights), ..Stakes::even(experts) };
        let (weights, lags) = (self.stakes.weights.as_flattened(), self.saved.lags.as_flattened());
        let lanes = self.present.len() * WIDTH;
        require(weights.len() == lanes && lags.len() == lanes, "it needs one weight and one lag for each expert")?;
        let (own, padding) = weights.split_at(experts);
        let is_spread = own.iter().all(|&weight| weight >= 0.5 * share / experts as f64);
        let is_whole = (own.iter().sum::<f64>() - 1.0).abs() <= allowance(1, experts);
        require(is_spread && is_whole && padding.iter().all(|&weight| weight == 0.0), "its weights are impossible")?;
        let is_lag = |lag: &f64| (0.0..=self.price).contains(lag);
        require(lags.iter().all(is_lag) && lags[..experts].contains(&0.0), "its lags are impossible")
    }
}
