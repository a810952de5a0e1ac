//! The aggregating algorithm for squared loss (Vovk, 1990 and 2001).
//!
//! On `[0, 1]` squared loss is mixable at the rate 2. With weights `wᵢ = exp(−2Lᵢ)` and forecasts `fᵢ`, the blend is
//! `½ + ¼ ln(Σ wᵢ exp(−2(1 − fᵢ)²) / Σ wᵢ exp(−2fᵢ²))`, which lies among the forecasts. Their weighted mean would need
//! the rate ½, and have four times the bound.
//!
//! An absent expert is taken to forecast the blend of the others. That leaves the blend mixable, so the bound stands.

use std::ops::RangeInclusive;

use mlt_core::check;
use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::elementary::ln_ratio;
use super::lanes::{self, Block, WIDTH, each, greater, lesser};
use super::ledger::Ledger;
use super::ln_count;
use crate::restore::{Restore, restored};
use crate::tally::Tally;
use crate::{Error, Regret, Result};

const RATE: f64 = 2.0;

/// Blends forecasts of a number. A loss is the squared error, divided by the square of the range's width.
///
/// # Theorem
/// For any forecasts and truths in the range, the regret against the best of `N` experts is at most `ln N / 2`, however
/// many rounds are played. An expert is charged the blend's loss where it is absent, so the bound also holds against
/// each expert over just the rounds in which it spoke.
///
/// # Example
/// ```
/// let mut aggregator = mlt_online::experts::Aggregator::new(2, 0.0..=10.0)?;
/// for _ in 0..1000 {
///     aggregator.predict(&[3.0, 8.0])?.update(3.0)?;
/// }
/// assert!((aggregator.predict(&[4.0, 9.0])?.value() - 4.0).abs() < 1e-9);
/// assert!(aggregator.regret().value() <= 0.35);
/// # Ok::<(), mlt_online::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Aggregator(#[serde(deserialize_with = "restored")] State);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    low: f64,
    high: f64,
    ledger: Ledger,
    /// This round's forecasts, with NaN for padding.
    #[serde(skip)]
    forecasts: Blocks,
}

impl Aggregator {
    /// Starts with equal weights. Every forecast and truth must lie in `range`, and a narrow one learns faster.
    ///
    /// # Errors
    /// Unless there are from 1 to a million experts, and the range's width is finite and at least `1e-300`.
    pub fn new(experts: usize, range: RangeInclusive<f64>) -> Result<Self> {
        let (low, high) = range.into_inner();
        let mut state = State { low, high, ledger: Ledger::new(experts)?, forecasts: Blocks::default() };
        state.restore()?;
        Ok(Self(state))
    }

    /// Blends one forecast of each expert, where NaN is an absent one. If all are, it gives the middle of the range.
    ///
    /// # Errors
    /// If there is not one forecast for each expert, or [`Error::ExpertOutOfRange`].
    #[inline]
    pub fn predict(&mut self, forecasts: &[f64]) -> Result<Blend<'_>> {
        let state = &mut self.0;
        let (low, high) = (state.low, state.high);
        check::length("forecasts", state.ledger.experts, forecasts.len())?;
        match state.blend(forecasts) {
            Some(value) => Ok(Blend { state, value }),
            None => {
                let at = forecasts.iter().take_while(|&&value| !(value < low || value > high)).count();
                let (expert, round, value) = (at + 1, state.ledger.rounds + 1, forecasts[at]);
                Err(Error::ExpertOutOfRange { what: "forecast", expert, round, value, low, high })
            }
        }
    }

    /// Returns the account of the rounds so far.
    pub fn regret(&self) -> Regret {
        let State { low, high, ledger, .. } = &self.0;
        // A blend is rounded in the caller's units, which is coarse where a narrow range lies far from 0.
        ledger.regret(ln_count(ledger.experts) / RATE, 1.0 + low.abs().max(high.abs()) / (high - low))
    }

    /// Returns each expert's weight. They sum to 1.
    pub fn weights(&self) -> Vec<f64> {
        let ledger = &self.0.ledger;
        let mut weights = Blocks::filled(ledger.experts, 0.0, 0.0);
        ledger.weigh(RATE, &mut weights);
        weights.as_flattened()[..ledger.experts].to_vec()
    }

    /// Returns each expert's total loss, with the blend's loss for each round in which it was absent.
    pub fn losses(&self) -> Vec<f64> {
        self.0.ledger.tallies().map(Tally::get).collect()
    }
}

impl State {
    /// Keeps the forecasts and returns their blend, unless one is out of range.
    #[inline]
    fn blend(&mut self, given: &[f64]) -> Option<f64> {
        let Self { low, high, ref ledger, ref mut forecasts } = *self;
        let (scale, middle) = (1.0 / (high - low), low + 0.5 * (high - low));
        lanes::unrolled(
            ledger.experts,
            #[inline(always)]
            |blocks| {
                lanes::load(given, f64::NAN, &mut forecasts[..blocks]);
                let (forecasts, sums, excesses) =
                    (&forecasts[..blocks], &ledger.sums[..blocks], &ledger.excesses[..blocks]);
                let ([mut least, mut shift], mut most) = ([[f64::INFINITY; WIDTH]; 2], [f64::NEG_INFINITY; WIDTH]);
                for (forecasts, sums) in forecasts.iter().zip(sums) {
                    least = each(|k| lesser(least[k], forecasts[k]));
                    most = each(|k| greater(most[k], forecasts[k]));
                    // Weights are measured from the best expert that is not NaN, so that they cannot all be 0.
                    shift = each(|k| lesser(shift[k], sums[k] + 0.0 * forecasts[k]));
                }
                let (least, most) = (lanes::fold(least, lesser), lanes::fold(most, greater));
                if least < low || most > high {
                    return None;
                } else if least > most {
                    return Some(middle);
                }
                let (shift, mut if_low, mut if_high) =
                    (lanes::fold(shift, lesser), lanes::EMPTY_SUMS, lanes::EMPTY_SUMS);
                for ((forecasts, sums), excesses) in forecasts.iter().zip(sums).zip(excesses) {
                    let leads = each(|k| shift - sums[k] + excesses[k]);
                    let at_low = weights_after(leads, each(|k| (forecasts[k] - low) * scale));
                    let at_high = weights_after(leads, each(|k| (forecasts[k] - high) * scale));
                    (if_low, if_high) = (each(|k| if_low[k] + at_low[k]), each(|k| if_high[k] + at_high[k]));
                }
                let offset = ln_ratio(lanes::sum(if_high), lanes::sum(if_low)) * ((high - low) / (2.0 * RATE));
                Some(lesser(most, greater(least, middle + offset)))
            },
        )
    }

    #[inline]
    fn learn(&mut self, blend: f64, truth: f64) -> f64 {
        let scale = 1.0 / (self.high - self.low);
        let loss = |forecast: f64| ((forecast - truth) * scale).powi(2);
        let own = loss(blend);
        let forecasts = &self.forecasts;
        let has_gap = forecasts.as_flattened()[..self.ledger.experts].iter().fold(false, |any, own| any | own.is_nan());
        lanes::unrolled(
            self.ledger.experts,
            #[inline(always)]
            |blocks| {
                let forecasts = &forecasts[..blocks];
                if has_gap {
                    let losses = |block: &Block| each(|k| if block[k].is_nan() { own } else { loss(block[k]) });
                    self.ledger.charge(own, forecasts.iter().map(losses));
                } else {
                    // These totals do not wait for the blend, so the next round can start. Padding loses 2.
                    self.ledger.charge(own, forecasts.iter().map(|block| each(|k| lesser(2.0, loss(block[k])))));
                }
            },
        );
        own
    }
}

/// Returns the weights that these errors would leave, and 0 for an absent expert.
#[inline(always)]
fn weights_after(leads: Block, errors: Block) -> Block {
    lanes::exp(each(|k| RATE * (leads[k] - errors[k] * errors[k])))
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        let width = self.high - self.low;
        check::that((1e-300..f64::INFINITY).contains(&width), "range", width, "of a finite width, at least 1e-300")?;
        self.ledger.restore()?;
        self.forecasts = Blocks::filled(self.ledger.experts, f64::NAN, f64::NAN);
        Ok(())
    }
}

/// A blend that waits for its truth. If the truth is unknown, drop it: the round then counts for nothing.
#[derive(Debug)]
#[must_use = "a blend that is dropped teaches nothing"]
pub struct Blend<'a> {
    state: &'a mut State,
    value: f64,
}

impl Blend<'_> {
    /// Returns the blended forecast.
    #[inline]
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Takes the truth, and returns the blend's loss.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] if the truth is not in the range.
    #[inline]
    pub fn update(self, truth: f64) -> Result<f64> {
        let State { low, high, .. } = *self.state;
        if !(low..=high).contains(&truth) {
            let round = self.state.ledger.rounds + 1;
            return Err(Error::OutOfRange { what: "truth", round, value: truth, low, high });
        }
        Ok(self.state.learn(self.value, truth))
    }
}
