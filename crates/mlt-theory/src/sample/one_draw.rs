//! A PAC-Bayes bound on one model, drawn once from the posterior and then kept, so that nothing is left to estimate.
//!
//! It is Occam's hammer (Blanchard and Fleuret, 2007) on the exact binomial tail. That spares it both the `ln(2√n)` of
//! the kl form and the trade-off that Catoni's form must fix in advance.
//!
//! Let `ρ = (dQ/dP)(h)`, and let `g(y) = eʸ·a/(y + a)²`, which grows for `y ≥ 0` since `a ≥ 2`. For a fixed `h`, the
//! tail `U = P(Binomial(n, R(h)) ≤ errors)` is at most `u` with probability at most `u`. The bound fails only if
//! `U ≤ δ` and `ρ ≤ g(ln(δ/U))`. A probability under `Q` is a mean of `ρ` under `P`, which is independent of the rows,
//! so that has a probability of at most `∫₀^δ g(ln(δ/u)) du = δ ∫₀^∞ a/(y + a)² dy = δ`.

use mlt_core::{Delta, Result, check};

use super::up;
use crate::clopper_pearson_ln;

/// `a`: half of δ serves surcharges below this many nats. Any value from 2 on is sound; this one suits a posterior
/// within a few nats of its prior, and costs little beyond.
const MEDIAN: f64 = 4.0;

/// What is known of the one model that was drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OneDraw {
    /// How many of the rows it gets wrong.
    pub errors: u64,
    /// The number of rows, none of which the prior saw.
    pub n: u64,
    /// `ln (dQ/dP)(h)` at the drawn model, in nats. Its mean over draws is `KL(Q‖P)`, but it may be negative. A choice
    /// among `m` priors adds `ln m`.
    pub divergence: f64,
}

/// Bounds the error of a single classifier that was drawn from a posterior.
///
/// # Theorem
/// Let the prior `P` be independent of the `n` i.i.d. rows. Choose `Q` in any way, and then draw `h` from it once. With
/// probability at least `1 − δ` over the rows and the draw, the error of `h` is at most the Clopper–Pearson bound at
/// `δ·e⁻ʸ`, where `y` is the least number from 0 on with `y − ln((y + 4)²/4) ≥ ln (dQ/dP)(h)`.
///
/// Drawing again, or changing `Q` after seeing the draw, is another try and needs its own share of δ.
///
/// # Errors
/// If `n` is 0, above [`MOST_TRIALS`](crate::MOST_TRIALS) or below `errors`, or the divergence is not finite.
///
/// # Example
/// ```
/// use mlt_theory::{Delta, sample::{OneDraw, pac_bayes_one_draw}};
/// let bound = pac_bayes_one_draw(OneDraw { errors: 100, n: 20_000, divergence: 3.0 }, Delta::new(0.035)?)?;
/// assert!(0.005 < bound && bound < 0.0075);
/// # Ok::<(), mlt_theory::Error>(())
/// ```
pub fn pac_bayes_one_draw(OneDraw { errors, n, divergence }: OneDraw, delta: Delta) -> Result<f64> {
    let cost = up(surcharge(check::finite("divergence", divergence)?) - delta.ln());
    clopper_pearson_ln(errors, n, -cost.min(f64::MAX))
}

/// Returns `y`, from above.
fn surcharge(divergence: f64) -> f64 {
    // The map grows with a slope of at most ½, so from above its fixed point it halves the distance and stays above.
    let next = |y: f64| (divergence + 2.0 * libm::log(y + MEDIAN) - libm::log(MEDIAN)).max(0.0);
    // No logarithm of a float reaches 1,000. The last term covers rounding where the sum cancels.
    (0..64).fold(divergence.max(0.0) + 2000.0, |y, _| next(y)) + 1e-13
}
