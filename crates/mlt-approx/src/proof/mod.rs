//! Proved bounds on the error of a polynomial: from above over a whole interval, and from below for all its rivals.
//!
//! A proof of `sup |w·(f − p)|` has two stages. `singular` shows that the error is bounded, or finds where it is not.
//! `search` then bisects until the bound on every `cell` is within a hair of the largest error met anywhere. Where
//! either stage runs out of work, or `f` is a closure, `estimate` samples instead and the result says so.
//!
//! Invariant: `p` is the exact real polynomial that its stored coefficients denote. Every number that reaches a proved
//! bound comes from interval arithmetic, or from floating point with its rounding error bounded beside it.

mod alternation;
mod cell;
mod estimate;
mod interpolant;
mod polynomial;
mod residual;
mod search;
mod signed;
mod singular;
#[cfg(test)]
mod tests;

use mlt_core::check;

pub use alternation::least_error;
use residual::Residual;
pub(crate) use signed::{precise_errors, sampled_errors};

use crate::chebyshev::Series;
use crate::{Domain, Enclosure, Function, Result, Weight};

/// The unit roundoff of `f64`.
const UNIT: f64 = f64::EPSILON / 2.0;

/// Turns a size computed from non-negative terms, in under a million roundings, into an upper bound on the exact one.
/// NaN becomes infinity.
fn above(size: f64) -> f64 {
    if size.is_nan() { f64::INFINITY } else { size * (1.0 + 1e-9) + f64::MIN_POSITIVE }
}

/// A size that the error reaches, and where.
#[derive(Debug, Clone, Copy)]
struct Peak {
    size: f64,
    x: f64,
}

impl Peak {
    /// Returns the larger, or the first of two equals.
    fn max(self, other: Self) -> Self {
        if other.size > self.size { other } else { self }
    }
}

/// Encloses the largest weighted error of `p` as an approximation to `f` over `on`.
///
/// The result is proved if `f` and any weight are expressions and a proof is found within a fixed amount of work. Then
/// `upper ≤ 1.0003 · lower`, unless the error is near the level of rounding or leaps between neighbouring `f64`s.
///
/// Otherwise both ends are the largest error that sampling found. The result does not depend on the number of threads.
///
/// Relative error is proved across a simple zero of `f` at `x = 0` if `p` is odd, and there means its limit.
///
/// # Errors
/// - [`Error::Core`](crate::Error::Core) if `on` reaches outside the domain of `p`.
/// - [`Error::NotFinite`](crate::Error::NotFinite) if `f` has no finite value on some part of `on`.
/// - [`Error::Pole`](crate::Error::Pole) or [`Error::Weight`](crate::Error::Weight) at a pole of `f` or the weight.
/// - [`Error::Zero`](crate::Error::Zero), for relative error, at a zero of `f` that `p` lacks.
///
/// # Example
/// ```
/// use mlt_approx::{Domain, Weight, chebyshev::Series, expression::Expression, proof};
/// let f: Expression = "abs(x)".parse()?;
/// let p = Series::new(Domain::UNIT, vec![0.625, 0.0, 0.5])?; // x² + 1/8
/// let error = proof::error(&f, &p, Domain::UNIT, Weight::Absolute)?;
/// assert!(error.proved && error.lower <= 0.125 && (0.125..0.1251).contains(&error.upper));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn error(f: &dyn Function, p: &Series, on: Domain, weight: Weight<'_>) -> Result<Enclosure> {
    Ok(error_with_place(f, p, on, weight)?.0)
}

/// Is [`error`], together with a place where the error is about `lower`.
///
/// # Errors
/// Those of [`error`].
pub fn error_with_place(f: &dyn Function, p: &Series, on: Domain, weight: Weight<'_>) -> Result<(Enclosure, f64)> {
    for end in [on.low(), on.high()] {
        let inside = (p.domain().low()..=p.domain().high()).contains(&end);
        check::that(inside, "an end of the interval", end, "within the domain of the polynomial")?;
    }
    let residual = Residual::new(f, p, weight);
    let sampler = estimate::Sampler::new(f, p, on, weight, residual.as_ref());
    let mut peak = Peak { size: 0.0, x: on.low() };
    if let Some(residual) = &residual
        && singular::is_bounded(residual, &sampler, on)?
    {
        let upper;
        (peak, upper) = search::run(residual, on);
        if upper.is_finite() {
            return Ok((Enclosure { lower: peak.size, upper, proved: true }, peak.x));
        }
    }
    let Peak { size, x } = peak.max(sampler.largest()?);
    Ok((Enclosure { lower: size, upper: size, proved: false }, x))
}
