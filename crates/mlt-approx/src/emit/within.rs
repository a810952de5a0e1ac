//! Code whose own error, rounding included, is within a tolerance.
//!
//! The polynomial gets what rounding leaves of the tolerance. Rounding is known only once there is code, and changes
//! with the degree, so the two are found in turns.

use super::{Code, Emit};
use crate::{Approximant, Approximation, Domain, Error, Function, Result, Size, Times};

/// The most polynomials that are tried.
const MOST_ROUNDS: usize = 12;
/// A polynomial's error below this share of the code's does not show in three digits.
const NEGLIGIBLE: f64 = 1.0 / 512.0;
/// The next polynomial's error is between these shares of the last one's: the degree rises, but not by a leap.
const STEP: (f64, f64) = (0.25, 0.99);

impl Emit<'_> {
    /// Builds the polynomials of `settings`, and writes their [code](Self::code). The weight and the parity are those of
    /// `settings`. With [`Size::Tolerance`], the degree rises until the error of the code is within it.
    ///
    /// A relative error through a zero of `f` is held to the tolerance where the result is a normal number, since a
    /// subnormal one has too few digits for any code. Only then can [`Code::error`] be above the tolerance.
    ///
    /// # Errors
    /// As [`Approximation::build`] and [`code`](Self::code), or [`Error::Rounding`] with the least error reached.
    ///
    /// # Example
    /// ```
    /// use mlt_approx::emit::{Emit, Language, Precision};
    /// use mlt_approx::{Approximation, Domain, Expression, Parity, Size, Weight};
    /// let (f, weight) = ("exp(x)".parse::<Expression>()?, Weight::Absolute);
    /// let emit = Emit { language: Language::C, precision: Precision::F32, weight, parity: Parity::Any, fused: false };
    /// let within = |tolerance| Approximation { size: Size::Tolerance(tolerance), ..Default::default() };
    /// assert!(emit.build(&within(1e-6), &f, Domain::UNIT)?.1.error <= 1e-6);
    /// assert!(emit.build(&within(1e-8), &f, Domain::UNIT).is_err());
    /// # Ok::<(), mlt_approx::Error>(())
    /// ```
    pub fn build(&self, settings: &Approximation<'_>, f: &dyn Function, domain: Domain) -> Result<(Approximant, Code)> {
        let emit = Emit { weight: settings.weight, parity: settings.parity, ..*self };
        let attempt = |size| {
            let built = Approximation { size, ..*settings }.build(f, domain)?;
            let pieces: Vec<_> = built.pieces.iter().map(|piece| (piece.series.clone(), piece.error)).collect();
            emit.write(f, &pieces).map(|(code, error)| (built, code, error))
        };
        let Size::Tolerance(tolerance) = settings.size else {
            return attempt(settings.size).map(|(built, code, _)| (built, code));
        };
        let (mut size, mut least, mut spent) = (settings.size, (f64::INFINITY, 0), Times::default());
        for round in 0..MOST_ROUNDS {
            let (mut built, code, error) = match attempt(size) {
                // The code of the best polynomial is the last to try, unless rounding is plainly not the obstacle.
                Err(Error::Unreachable { best, degree, .. }) if round > 0 || best <= f32::EPSILON.into() => {
                    size = Size::Degree(degree);
                    attempt(size)?
                }
                other => other?,
            };
            (spent.fit, spent.proof) = (spent.fit + built.times.fit, spent.proof + built.times.proof);
            if error <= tolerance {
                built.times = spent;
                return Ok((built, code));
            }
            if error < least.0 {
                least = (error, built.pieces.iter().map(|piece| piece.series.degree()).max().unwrap_or(0));
            }
            let ideal = built.error.upper;
            if matches!(size, Size::Degree(_)) || ideal <= NEGLIGIBLE * error {
                break;
            }
            size = Size::Tolerance((tolerance - (error - ideal)).clamp(STEP.0 * ideal, STEP.1 * ideal));
        }
        Err(Error::Rounding { tolerance, precision: self.precision.name(), best: least.0, degree: least.1 })
    }
}
