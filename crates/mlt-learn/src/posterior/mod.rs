//! PAC-Bayes for a network's last layer: fit a posterior on rows that the network never saw, and draw from it once.
//!
//! The trained layer `w` is the mean of four Gaussian priors `N(w, σ²I)`, whose scales are fixed multiples of the root
//! mean square of its weights. A posterior is `N(w + σv, σ²I)`. The scale and `v` are chosen to make a smooth estimate
//! of the bound small; then `ε ~ N(0, I)` is drawn, and the layer becomes `w + σ(v + ε)`. Against the even mixture of
//! the priors, the log ratio of densities there is at most `‖v‖²/2 + v·ε + ln 4`, which is all that
//! [`pac_bayes_one_draw`] needs. Rounding to single precision is part of the classifier that `v + ε` stands for.
//!
//! Invariants: the priors depend on the given layer alone, and `ε` is drawn after every choice is made. The estimate
//! only steers those choices, so no bound rests on it.

mod estimate;

use estimate::{Estimate, Rows};
use mlt_core::simd::{dot, lane};
use mlt_core::{Context, Delta, Result, check};
use mlt_opt::descent::{Problem, QuasiNewton};
use mlt_opt::driver::Driver;
use mlt_theory::sample::{OneDraw, pac_bayes_one_draw};

/// The priors' deviations, over the root mean square of the weights. The least hardly changes a prediction, and the
/// largest lets a poor layer be learned anew. Empirical.
const SCALES: [f64; 4] = [0.031_25, 0.125, 0.375, 1.125];
/// The most steps at each scale. Empirical.
const STEPS: usize = 30;
/// The slope at which to stop, in errors for each deviation of the prior.
const TOLERANCE: f64 = 0.02;

/// A dense layer that gives a classifier's scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LastLayer<'a> {
    /// The number of features that it reads.
    pub inputs: usize,
    /// The number of scores. One stands for two classes, as in [`class_of`](mlt_core::class_of).
    pub outputs: usize,
    /// `inputs × outputs` weights, outputs innermost, and then the biases.
    pub parameters: &'a [f32],
}

impl LastLayer<'_> {
    /// Checks the layer, and returns the root mean square of its weights, or 1 if they are all 0.
    fn size(&self) -> Result<f64> {
        check::enough("a layer", "input", 1, self.inputs)?;
        check::enough("a layer", "output", 1, self.outputs)?;
        check::length("parameters", self.inputs.saturating_add(1).saturating_mul(self.outputs), self.parameters.len())?;
        self.parameters.iter().try_for_each(|&value| check::finite("parameters", value.into()).map(drop))?;
        let weights = &self.parameters[..self.inputs * self.outputs];
        let squares: f64 = weights.iter().map(|&weight| f64::from(weight) * f64::from(weight)).sum();
        Ok(if squares > 0.0 { (squares / weights.len() as f64).sqrt() } else { 1.0 })
    }

    /// Returns the place of a parameter when weights are listed for one output after another, and biases last.
    fn transposed(&self, at: usize) -> usize {
        if at < self.inputs * self.outputs { at % self.outputs * self.inputs + at / self.outputs } else { at }
    }
}

/// The one layer that was drawn.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// Its parameters, laid out as those of the [`LastLayer`].
    pub parameters: Vec<f32>,
    /// The log of the posterior's density over the prior's at the draw, rounded up, with the cost of choosing a scale.
    pub divergence: f64,
    /// The divergence of the posterior from the chosen prior, `‖v‖²/2`.
    pub kl: f64,
    /// The deviation `σ` of each parameter.
    pub deviation: f64,
    /// Whether the search for the posterior was cut short. The bound holds either way.
    pub is_cancelled: bool,
}

impl Draw {
    /// Bounds the true error rate of the network with this layer, which gets `errors` of `n` rows wrong.
    ///
    /// It holds with probability at least `1 − δ` over the rows and the draw, if the rows are i.i.d. and independent of
    /// the rest of the network and of the prior's mean. The posterior may have been fitted on these rows or any others.
    ///
    /// # Errors
    /// If `n` is 0 or below `errors`.
    pub fn bound(&self, errors: u64, n: u64, delta: Delta) -> Result<f64> {
        pac_bayes_one_draw(OneDraw { errors, n, divergence: self.divergence }, delta)
    }
}

/// Fits a posterior around `last` and draws one layer from it.
///
/// `features` holds the layer's inputs, one row after another. A label that the layer has no class for is always wrong.
/// `delta` only steers the fit. Cancelling draws from the best posterior so far.
///
/// The result must be used whatever it is: a second draw, or going back to `last`, needs its own share of δ.
///
/// # Errors
/// If there is no row, the shapes do not match, or a feature or parameter is not finite.
pub fn draw(last: LastLayer<'_>, features: &[f32], labels: &[u32], delta: Delta, cx: &Context<'_>) -> Result<Draw> {
    let (size, rows) = (last.size()?, Rows::new(last, features, labels)?);
    let (ln_scales, share) = (lane::ln(SCALES.len() as f64), 1.0 / SCALES.len() as f64);
    let origin = vec![0.0; last.parameters.len()];
    let (mut least, mut deviation, mut shift) = (f64::INFINITY, size * SCALES[0], origin.clone());
    let mut is_cancelled = false;
    for (at, scale) in SCALES.into_iter().enumerate() {
        let estimate = Estimate { rows: &rows, deviation: size * scale, fixed_cost: ln_scales - delta.ln() };
        // The method starts at the prior and only descends.
        let mut method = QuasiNewton::new(Problem::new(estimate, origin.clone()))?;
        let driver = Driver::new().tolerance(TOLERANCE).budget(STEPS);
        let outcome = driver.progress(at as f64 * share..(at + 1) as f64 * share).run(&mut method, cx)?;
        if let Some(value) = outcome.last.objective.filter(|&value| value < least) {
            (least, deviation, shift) = (value, size * scale, method.point().to_vec());
        }
        is_cancelled = outcome.is_cancelled;
        if is_cancelled {
            break;
        }
    }

    let mut rng = cx.seed().derive("the one draw from the posterior").rng();
    let noise: Vec<f64> = shift.iter().map(|_| rng.normal()).collect();
    let moved = |(at, &mean): (usize, &f32)| {
        let at = last.transposed(at);
        (f64::from(mean) + deviation * (shift[at] + noise[at])) as f32
    };
    let parameters: Vec<f32> = last.parameters.iter().enumerate().map(moved).collect();
    parameters.iter().try_for_each(|&value| check::finite("drawn parameters", value.into()).map(drop))?;
    let kl = dot(&shift, &shift) / 2.0;
    // A sum errs by at most its length times ε times the sum of its terms' sizes, and |v·ε| ≤ (v² + ε²)/2.
    let rounding = (shift.len() + 4) as f64 * f64::EPSILON * (2.0 * kl + dot(&noise, &noise) + ln_scales);
    Ok(Draw { parameters, divergence: kl + dot(&shift, &noise) + ln_scales + rounding, kl, deviation, is_cancelled })
}
