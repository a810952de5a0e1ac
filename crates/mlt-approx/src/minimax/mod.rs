//! The polynomial of least largest error, by the barycentric Remez exchange (Pachón and Trefethen, 2009).
//!
//! A polynomial from a space of dimension `d` is the best exactly when its weighted error reaches its largest size
//! with alternating signs at `d + 1` points. The exchange levels the error on such a *reference*, moves the reference
//! to the peaks of the new error, and repeats. The lowest of those peaks is a lower bound on the best error (de la
//! Vallée Poussin), and it stops when that meets the highest.
//!
//! Everything here rests on sampling, so its errors are estimates. [`Best::alternation`] is what a proof needs.

mod discrete;
mod exchange;
mod peaks;
mod pieces;
mod reference;
mod space;
mod target;
#[cfg(test)]
mod tests;

use mlt_core::check;

use self::exchange::{Outcome, Until, solve};
use self::pieces::{balance, worst};
use self::space::Space;
use self::target::Target;
use crate::chebyshev::Series;
use crate::{Domain, Error, Function, Parity, Result, Weight};

/// The highest degree of a best polynomial.
pub const MOST_DEGREE: usize = 2048;
/// The most pieces.
pub const MOST_PIECES: usize = 4096;
/// The most that the degree times the number of pieces may be. The time grows with that product.
pub const MOST_TOTAL_DEGREE: usize = 1 << 16;
/// The highest degree that [`Minimax::default`] takes to bring the error down to rounding level.
pub const MOST_DEFAULT_DEGREE: usize = 512;
/// The degree that [`Minimax::default`] takes for a function that converges too slowly for that.
pub const FALLBACK_DEGREE: usize = 64;

/// A best polynomial, with the evidence that it is one.
#[derive(Debug, Clone)]
pub struct Best {
    /// The polynomial, with one coefficient more than the degree.
    pub series: Series,
    /// Increasing points at which the error alternates in sign, one more than the dimension of the space. For odd
    /// and even forms all lie on one side of 0. Where the error is at rounding level, the signs mean nothing.
    ///
    /// Where many polynomials are all but the best, as at a jump, the error of this one need not alternate. These are
    /// then the points found on which the least error of any polynomial is highest, which bounds the best error too.
    pub alternation: Vec<f64>,
    /// The largest error found: an estimate.
    pub error: f64,
    /// Whether the least error on the alternation is within 0.02% of `error`, or within rounding of it.
    pub converged: bool,
}

#[derive(Debug, Clone, Copy, Default)]
enum Size {
    Degree(usize),
    Within(f64),
    #[default]
    Rounding,
}

/// The search for a best polynomial.
///
/// The default takes the least degree at which rounding dominates the error. If that is above
/// [`MOST_DEFAULT_DEGREE`], as for `|x|`, it takes [`FALLBACK_DEGREE`].
///
/// ```
/// use mlt_approx::{Domain, minimax::Minimax};
/// let best = Minimax::new(2).approximate(&f64::abs, Domain::UNIT)?;
/// assert!((best.error - 0.125).abs() < 1e-5);
/// assert!(Minimax::within(1e-30).approximate(&f64::exp, Domain::UNIT).is_err());
/// # Ok::<(), mlt_approx::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Minimax<'a> {
    size: Size,
    weight: Weight<'a>,
    parity: Parity,
    hints: &'a [f64],
}

impl<'a> Minimax<'a> {
    /// Seeks the best polynomial of at most this degree.
    pub fn new(degree: usize) -> Self {
        Self { size: Size::Degree(degree), ..Self::default() }
    }

    /// Seeks the best polynomial of the least degree whose estimated error is at most `tolerance`.
    pub fn within(tolerance: f64) -> Self {
        Self { size: Size::Within(tolerance), ..Self::default() }
    }

    /// Sets how the error is weighed. A relative error allows one zero: a simple one at 0, with [`Parity::Odd`].
    #[must_use]
    pub fn weight(self, weight: Weight<'a>) -> Self {
        Self { weight, ..self }
    }

    /// Sets which powers of `x` may appear. Where the domain holds both `x` and `−x`, the function must have that
    /// parity and a weight must be even.
    #[must_use]
    pub fn parity(self, parity: Parity) -> Self {
        Self { parity, ..self }
    }

    /// Sets points that the search must look at, such as the place of a spike too narrow for sampling. Those outside
    /// the domain are ignored.
    #[must_use]
    pub fn hints(self, hints: &'a [f64]) -> Self {
        Self { hints, ..self }
    }

    /// Returns the best polynomial for `f` on `domain`.
    ///
    /// # Errors
    /// - [`Error::NotFinite`] or [`Error::Pole`] at a point where `f` is undefined or unbounded.
    /// - [`Error::Zero`] if a relative error meets a zero, and [`Error::Weight`] if a weight is not positive.
    /// - [`Error::Asymmetric`] if `f` lacks the parity.
    /// - [`Error::Unreachable`] if rounding or [`MOST_DEGREE`] keeps the error above the tolerance.
    /// - [`Error::Core`] if the degree is above [`MOST_DEGREE`], the tolerance is not positive, or the domain
    ///   holds too few `f64`s for the degree.
    pub fn approximate(&self, f: &dyn Function, domain: Domain) -> Result<Best> {
        Ok(self.pieces(f, domain, 1)?.swap_remove(0))
    }

    /// Returns best polynomials of one degree on `count` adjoining domains, whose breakpoints about equalise the
    /// errors. Neighbours need not agree at their breakpoint.
    ///
    /// # Errors
    /// As [`approximate`](Self::approximate), and if `count` is 0 or past [`MOST_PIECES`] or [`MOST_TOTAL_DEGREE`].
    pub fn pieces(&self, f: &dyn Function, domain: Domain, count: usize) -> Result<Vec<Best>> {
        check::enough("an approximation", "pieces", 1, count)?;
        check::within("pieces", count, MOST_PIECES)?;
        let target = Target { f, weight: self.weight, precise: false };
        target.check(&Space::new(domain, 0, self.parity)?)?;
        let fit = |degree: usize, until: Until| {
            let on = |domain, until| solve(target, Space::new(domain, degree, self.parity)?, self.hints, until);
            match count {
                1 => Ok(vec![on(domain, until)?]),
                _ => balance(domain, count, degree, |domain| on(domain, Until::Best), |pieces| until.is_met(pieces)),
            }
        };
        let degree = match self.size {
            Size::Degree(degree) => {
                check::within("degrees", degree, MOST_DEGREE)?;
                check::within("degrees of all pieces", degree * count, MOST_TOTAL_DEGREE)?;
                degree
            }
            Size::Within(tolerance) => {
                let until = Until::Decided(check::positive("tolerance", tolerance)?);
                let most = (MOST_DEGREE / count).max(FALLBACK_DEGREE);
                least_degree(fit, until, most)?.map_err(|(best, degree)| Error::Unreachable {
                    tolerance,
                    best,
                    degree,
                })?
            }
            Size::Rounding => {
                let most = (MOST_DEFAULT_DEGREE / count).max(FALLBACK_DEGREE);
                least_degree(fit, Until::DecidedRounding, most)?.unwrap_or(FALLBACK_DEGREE)
            }
        };
        Ok(fit(degree, Until::Best)?.into_iter().map(|piece| piece.best).collect())
    }
}

impl Until {
    fn is_met(self, pieces: &[Outcome]) -> bool {
        match self {
            Self::Best => false,
            Self::Decided(tolerance) => worst(pieces) <= tolerance,
            Self::DecidedRounding => pieces.iter().all(|piece| piece.at_rounding()),
        }
    }
}

/// Doubles the degree until the goal is met, then bisects. If it is never met, gives the least error and its degree.
fn least_degree(
    fit: impl Fn(usize, Until) -> Result<Vec<Outcome>>,
    until: Until,
    most: usize,
) -> Result<Result<usize, (f64, usize)>> {
    let (mut low, mut high) = (0, 1);
    let mut closest = (f64::INFINITY, 0);
    loop {
        let pieces = fit(high, until)?;
        if until.is_met(&pieces) {
            break;
        }
        if worst(&pieces) < closest.0 {
            closest = (worst(&pieces), high);
        }
        if high == most || Until::DecidedRounding.is_met(&pieces) {
            return Ok(Err(closest));
        }
        (low, high) = (high + 1, most.min(2 * high));
    }
    while low < high {
        let middle = low.midpoint(high);
        if until.is_met(&fit(middle, until)?) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(Ok(high))
}
