//! A polynomial as one Rust or C function, with a bound on the error of that very code.
//!
//! For every input `x` of the chosen precision, `|f − code| ≤ |f − p| + |p − q| + |q − code|`, where `p` is the ideal
//! polynomial and `q` is the code, with its rounded constants, in real arithmetic. The first term is given. The
//! second is a polynomial whose coefficients are enclosed in ball arithmetic. The third is a running error bound in
//! half units of the last place. The last two are bounded together on small cells of inputs.
//!
//! Horner's rule in a shifted variable is cheapest, but monomials can cancel, and then Clenshaw's recurrence is far
//! more accurate. Several schemes are bounded, and a later one replaces an earlier one if its bound is clearly less.

mod bound;
mod exact;
mod precision;
mod print;
mod running;
mod scheme;
#[cfg(test)]
mod tests;
mod within;

use mlt_core::check;

use self::bound::{Bound, Results};
use self::exact::Exact;
pub use self::precision::Precision;
use self::scheme::{Scheme, Target};
use crate::chebyshev::Series;
use crate::interval::{Ball, Interval};
use crate::{Domain, Enclosure, Error, Function, Parity, Result, Weight, proof};

/// The factor by which a scheme must lower the bound to replace a simpler one.
const CLEARLY: f64 = 1.125;

/// Below this share of the largest, a coefficient is near the noise of `f64` and cannot show in `f32`.
const NOISE: f64 = 256.0 * f64::EPSILON;

/// The language of emitted code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// `pub fn approx(x: f32) -> f32`, with the shortest decimals that read back exactly.
    Rust,
    /// C99: `float approx(float x)`, with hexadecimal literals.
    C,
}

/// How code is written, and which of its errors is stated.
#[derive(Debug, Clone, Copy)]
pub struct Emit<'a> {
    /// The language.
    pub language: Language,
    /// The type of the argument, the result and all arithmetic.
    pub precision: Precision,
    /// The weight of the stated error. The errors of the pieces must have the same.
    pub weight: Weight<'a>,
    /// An odd or even polynomial is evaluated in `x²`.
    pub parity: Parity,
    /// Whether to call `mul_add` or `fma`. The stated error holds either way.
    pub fused: bool,
}

/// Source text and its error.
#[derive(Debug, Clone, PartialEq)]
pub struct Code {
    /// One function named `approx`, under a comment that states the function, the domain and the error.
    pub text: String,
    /// The weighted error against the function, over every input in the domain, rounded up to three digits.
    pub error: f64,
    /// Whether `error` is a proved bound. Otherwise it is an estimate.
    pub proved: bool,
}

/// The scheme chosen for one piece.
struct Choice {
    scheme: Scheme,
    error: f64,
    /// The error where the result is a normal number.
    normal_error: f64,
    proved: bool,
}

impl Emit<'_> {
    /// Writes the code for adjoining polynomial `pieces` of `f`, each given with its error.
    ///
    /// # Theorem
    /// If [`Code::proved`], then for every `x` of the precision in the domain, the weighted difference between
    /// `f(x)` and the result of the code is at most [`Code::error`]. This assumes IEEE 754 arithmetic in that
    /// precision, rounding to nearest and keeping subnormal numbers. Any product may be fused with the sum after it.
    ///
    /// # Errors
    /// [`Error::Core`] if there is no piece, or the pieces do not adjoin in increasing order. [`Error::Code`] if
    /// the domain, a coefficient or a value does not fit the precision, or if the error has no finite bound.
    ///
    /// # Example
    /// ```
    /// use mlt_approx::emit::{Emit, Language, Precision};
    /// use mlt_approx::{Domain, Expression, Parity, Weight, chebyshev::Series, proof};
    /// let (f, weight) = ("exp(x)".parse::<Expression>()?, Weight::Absolute);
    /// let p = Series::interpolate(&f, Domain::UNIT, 12)?;
    /// let ideal = proof::error(&f, &p, Domain::UNIT, weight)?;
    /// let emit = Emit { language: Language::C, precision: Precision::F32, weight, parity: Parity::Any, fused: false };
    /// let code = emit.code(&f, &[(p, ideal)])?;
    /// assert!(code.text.contains("float approx(float x)"));
    /// assert!(code.proved && ideal.upper < 1e-12 && code.error > 1e-7);
    /// # Ok::<(), mlt_approx::Error>(())
    /// ```
    pub fn code(&self, f: &dyn Function, pieces: &[(Series, Enclosure)]) -> Result<Code> {
        self.write(f, pieces).map(|(code, _)| code)
    }

    /// Returns the code, and its error where the result is a normal number.
    fn write(&self, f: &dyn Function, pieces: &[(Series, Enclosure)]) -> Result<(Code, f64)> {
        let domain = self.domain(pieces)?;
        let mut choices = Vec::new();
        for (series, ideal) in pieces.iter().filter(|(series, _)| self.has_inputs(series.domain())) {
            choices.push((self.precision.floor(series.domain().high()), self.piece(f, series, *ideal)?));
        }
        let largest = |of: fn(&Choice) -> f64| rounded_up(choices.iter().map(|(_, c)| of(c)).fold(0.0, f64::max));
        let (error, normal_error) = (largest(|c| c.error), largest(|c| c.normal_error));
        let proved = choices.iter().all(|(_, choice)| choice.proved);
        let branches: Vec<_> = choices.iter().map(|(last, choice)| (*last, &choice.scheme)).collect();
        let header = self.header(f, domain, error, normal_error, proved).into_iter().map(|line| format!("// {line}"));
        let text = header.chain(self.function(&branches)).map(|line| line + "\n").collect();
        // The header tells the two errors apart only where they clearly differ.
        Ok((Code { text, error, proved }, if CLEARLY * normal_error < error { normal_error } else { error }))
    }

    /// Checks the pieces, and returns their union.
    fn domain(&self, pieces: &[(Series, Enclosure)]) -> Result<Domain> {
        check::that(!pieces.is_empty(), "the number of pieces", 0.0, "at least 1")?;
        let mut domain = pieces[0].0.domain();
        for (series, _) in &pieces[1..] {
            let next = series.domain();
            check::that(next.low() == domain.high(), "the start of a piece", next.low(), "the end of the one before")?;
            domain = Domain::new(domain.low(), next.high())?;
        }
        if [domain.low(), domain.high()].iter().any(|&end| self.precision.nearest(end).is_infinite()) {
            return Err(self.refusal(domain, "an end of the domain is too large for that type"));
        }
        if !self.has_inputs(domain) {
            return Err(self.refusal(domain, "the domain holds no number of that type"));
        }
        Ok(domain)
    }

    fn has_inputs(&self, domain: Domain) -> bool {
        self.precision.ceil(domain.low()) <= domain.high()
    }

    fn refusal(&self, on: Domain, reason: &'static str) -> Error {
        Error::Code { precision: self.precision.name(), low: on.low(), high: on.high(), reason }
    }

    fn piece(&self, f: &dyn Function, series: &Series, ideal: Enclosure) -> Result<Choice> {
        let on = series.domain();
        check::that(ideal.upper >= 0.0, "the error of a piece", ideal.upper, "at least 0")?;
        let choice = self.choose(f, series, on, ideal)?;
        if self.parity == Parity::Any || is_centred(on) || !holds_zero(on) {
            return Ok(choice);
        }
        // A series on a lopsided domain has its parity only up to rounding. Its mirror image has it exactly, which
        // Clenshaw's recurrence in x² needs, and so does a proof of relative error through 0.
        let lost_parity = !choice.scheme.squared;
        if !lost_parity && (choice.proved || f.expression().is_none() || !self.pins(f, on)) {
            return Ok(choice);
        }
        let mirrored = mirrored(series, self.parity)?;
        let second = proof::error(f, &mirrored, on, self.weight).and_then(|ideal| self.choose(f, &mirrored, on, ideal));
        Ok(second.ok().filter(|second| second.proved || (lost_parity && !choice.proved)).unwrap_or(choice))
    }

    /// Returns whether a relative error passes through a zero of `f` at 0.
    fn pins(&self, f: &dyn Function, on: Domain) -> bool {
        matches!(self.weight, Weight::Relative) && self.parity != Parity::Even && holds_zero(on) && f.value(0.0) == 0.0
    }

    /// Returns the best scheme for `series` on `on`.
    fn choose(&self, f: &dyn Function, series: &Series, on: Domain, ideal: Enclosure) -> Result<Choice> {
        let (pinned, polynomial) = (self.pins(f, on), Exact::new(series));
        let (at_zero, polynomial) =
            if pinned { polynomial.divided(Ball::point(0.0)) } else { (Ball::point(0.0), polynomial) };
        let negligible = match (self.precision, self.weight) {
            (Precision::F32, Weight::Absolute) => {
                series.coefficients().iter().fold(0.0, |most, c| (NOISE * c.abs()).max(most))
            }
            _ => 0.0,
        };
        let target = Target { polynomial, pinned, on, parity: self.parity, precision: self.precision, negligible };
        let horner = target.shifts().into_iter().filter_map(|shift| target.horner(shift));
        let clenshaw = || target.clenshaw(self.parity != Parity::Any && is_centred(series.domain()));
        let bound = |scheme: &Scheme, results, rival| {
            Bound::new(f, self.weight, &target, ideal.upper, scheme).largest(results, rival)
        };
        let (mut best, mut error) = (None, f64::INFINITY);
        let mut reason = "a coefficient is too large for that type";
        for scheme in horner.chain(std::iter::once_with(clenshaw).flatten()) {
            // Giving up the parity that was asked for takes more than a small gain.
            let keeps_form = scheme.squared || self.parity == Parity::Any;
            let rival = error / if keeps_form { CLEARLY } else { 4.0 };
            let found = bound(&scheme, Results::Normal, rival);
            if found < rival {
                (best, error) = (Some(scheme), found);
            }
            if error <= CLEARLY * ideal.upper {
                break;
            }
            reason = match self.weight {
                Weight::Relative => "a value overflows, or the function comes too near 0 for a relative error",
                _ => "a value overflows, or the error has no finite bound",
            };
        }
        let scheme = best.ok_or_else(|| self.refusal(on, reason))?;
        let normal_error = error;
        if pinned {
            error = error.max(bound(&scheme, Results::All, f64::INFINITY));
        }
        // If f(0) is exactly 0, a finite relative error proves that p(0) is too, so pinning changed nothing.
        let vanishes = |zero: Interval| zero.is_bounded() && zero.mag() == 0.0 && at_zero.interval().contains(0.0);
        let proved = ideal.proved
            && match self.weight {
                Weight::Absolute => true,
                Weight::Relative => {
                    f.expression().is_some_and(|f| !pinned || vanishes(f.enclose(Interval::point(0.0))))
                }
                Weight::By(weight) => weight.expression().is_some(),
            };
        Ok(Choice { scheme, error, normal_error, proved })
    }

    fn header(&self, f: &dyn Function, domain: Domain, error: f64, normal_error: f64, proved: bool) -> Vec<String> {
        let named = |f: &dyn Function, otherwise: &str| f.expression().map_or(otherwise.into(), ToString::to_string);
        let kind = match self.weight {
            Weight::Absolute => "absolute error".into(),
            Weight::Relative => "relative error".into(),
            Weight::By(weight) => format!("error, weighted by {},", named(weight, "a given function")),
        };
        let (float, name) = (self.float(), named(f, "a given function"));
        let about = if proved { "at most" } else { "about" };
        let mut lines = vec![
            format!("Approximates {name} for x in [{:?}, {:?}].", domain.low(), domain.high()),
            format!("The {kind} of this code is {about} {error:e} for every {float} in that domain."),
        ];
        if CLEARLY * normal_error < error {
            lines.push(format!("It is {about} {normal_error:e} where |result| exceeds the least normal {float}."));
        }
        let status = if proved { "That is proved" } else { "That is an estimate, not a bound" };
        lines.push(format!("{status}. It covers all rounding, with or without fused multiply-add."));
        lines
            .push("It needs IEEE 754 rounding to nearest: fast-math, flush-to-zero and x87 arithmetic void it.".into());
        lines
    }
}

fn holds_zero(domain: Domain) -> bool {
    domain.low() <= 0.0 && 0.0 <= domain.high()
}

fn is_centred(domain: Domain) -> bool {
    domain.low() == -domain.high()
}

/// Extends the longer side of a series across 0, as a series with exactly the given parity.
fn mirrored(series: &Series, parity: Parity) -> Result<Series> {
    let (low, high, odd) = (series.domain().low(), series.domain().high(), parity == Parity::Odd);
    let side = if high >= -low { high } else { low };
    let extended = |x: f64| series.value(x.copysign(side)) * if odd { (x * side).signum() } else { 1.0 };
    let whole = Series::interpolate(&extended, Domain::new(-side.abs(), side.abs())?, series.degree())?;
    let kept = whole.coefficients().iter().enumerate().map(|(k, &c)| if (k % 2 == 1) == odd { c } else { 0.0 });
    Series::new(whole.domain(), kept.collect())
}

/// Returns a number of three decimal digits that, both as an `f64` and as printed, is at least `error`.
fn rounded_up(error: f64) -> f64 {
    if error == 0.0 { 0.0 } else { mlt_core::decimal::round_up(error.next_up(), 3) }
}
