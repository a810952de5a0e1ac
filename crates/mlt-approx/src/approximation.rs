//! The whole job: build an approximation by one of the methods, prove its error, and hold it to a tolerance.
//!
//! Building samples the function and can miss a narrow feature; the proof cannot. So where the proof finds a larger error
//! than building did, the approximation is built again with that knowledge.
//!
//! Invariant: with a tolerance, the result's `upper` is within it, or there is no result.

use std::time::{Duration, Instant};

use mlt_core::check;

use crate::bernstein::Bernstein;
use crate::chebyshev::Series;
use crate::minimax::Minimax;
use crate::network::{self, Constructed};
use crate::{Domain, Enclosure, Error, Function, Parity, Result, Weight, proof};

/// How often an approximation is built again after its proof.
const MOST_ROUNDS: usize = 8;
/// A proved error this many times the one that building found shows a missed feature.
const MISSED: f64 = 1.000_5;
/// The degree or units of the methods that converge too slowly to reach rounding level.
const DEFAULT_SIZE: usize = 32;
/// Searches for a tolerance by a proof at each degree stop here.
const MOST_SEARCHED_DEGREE: usize = 8192;
/// Bare WebAssembly has no clock, and asking for the time panics there.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// A way to build an approximation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    /// The polynomial of least error, by the Remez exchange.
    #[default]
    Minimax,
    /// Interpolation at Chebyshev points: nearly as good, and faster.
    Chebyshev,
    /// The Bernstein polynomial, which keeps the function's shape and converges slowly.
    Bernstein,
    /// One hidden layer of ReLUs.
    Relu,
    /// One hidden layer of sigmoids.
    Sigmoid,
}

/// How large an approximation is to be.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Size {
    /// Large enough for rounding error to dominate, where the method gets there.
    #[default]
    Automatic,
    /// This degree, or for a network this many hidden units.
    Degree(usize),
    /// Large enough for this error.
    Tolerance(f64),
}

/// What to build. Parity and pieces need [`Method::Minimax`], and a weight needs a polynomial.
///
/// ```
/// use mlt_approx::{Approximation, Domain, Expression, Size};
///
/// let f: Expression = "x^4".parse()?;
/// let best = Approximation { size: Size::Degree(3), ..Default::default() }.build(&f, Domain::UNIT)?;
/// assert!(best.error.proved && best.error.lower <= 0.125 && 0.125 <= best.error.upper && best.error.upper < 0.1251);
/// # Ok::<(), mlt_approx::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Approximation<'a> {
    /// How it is built.
    pub method: Method,
    /// How large it is.
    pub size: Size,
    /// Which error counts.
    pub weight: Weight<'a>,
    /// Which powers a polynomial may have.
    pub parity: Parity,
    /// The number of polynomials, each on its own part of the domain.
    pub pieces: usize,
}

impl Default for Approximation<'_> {
    fn default() -> Self {
        Self {
            method: Method::Minimax,
            size: Size::Automatic,
            weight: Weight::Absolute,
            parity: Parity::Any,
            pieces: 1,
        }
    }
}

/// An approximation with its error.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Approximant {
    /// The polynomials, from left to right; none for a network.
    pub pieces: Vec<Piece>,
    /// The network, for the methods that build one.
    pub network: Option<Constructed>,
    /// `upper` bounds the error. For one minimax polynomial, `lower` bounds the error of every polynomial of its degree
    /// and parity, so the two enclose the best possible error; for several, that holds on the same pieces.
    pub error: Enclosure,
    /// The time spent.
    pub times: Times,
}

/// One polynomial.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Piece {
    /// The polynomial, on its part of the domain.
    pub series: Series,
    /// Its error there, as [`Approximant::error`] describes.
    pub error: Enclosure,
    /// For minimax, the points where the error alternates.
    pub alternation: Vec<f64>,
}

/// Where the time went. A network's proof is part of building it. On WebAssembly without a clock, both are 0.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Times {
    /// Building.
    pub fit: Duration,
    /// Proving.
    pub proof: Duration,
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = HAS_CLOCK.then(Instant::now);
    let result = work();
    *total += start.map_or(Duration::ZERO, |start| start.elapsed());
    result
}

impl Approximation<'_> {
    /// Checks all that does not depend on the function. [`build`](Self::build) does so too.
    ///
    /// # Errors
    /// If a number is out of range, or the method does not take a setting.
    pub fn check(&self) -> Result<()> {
        if let Size::Tolerance(tolerance) = self.size {
            check::positive("tol", tolerance)?;
        }
        check::positive("pieces", self.pieces as f64)?;
        let refuse = |by, what| Err(mlt_core::Error::Unsupported { by, what }.into());
        match self.method {
            Method::Minimax => Ok(()),
            _ if self.parity != Parity::Any || self.pieces > 1 => {
                refuse("a method other than minimax", "a parity or pieces")
            }
            Method::Relu | Method::Sigmoid if !matches!(self.weight, Weight::Absolute) => {
                refuse("a network", "a relative or weighted error")
            }
            _ => Ok(()),
        }
    }

    /// Builds the approximation. Its error is proved for an [`Expression`](crate::Expression), and estimated for a closure.
    ///
    /// # Errors
    /// If the settings are [wrong](Self::check); if the function has a pole or no value somewhere, or a zero where the
    /// error is relative; or [`Error::Unreachable`], with the best error reached.
    pub fn build(&self, f: &dyn Function, domain: Domain) -> Result<Approximant> {
        self.check()?;
        let mut job = Job { settings: self, f, domain, times: Times::default() };
        let (pieces, network) = match self.method {
            Method::Minimax => (job.minimax()?, None),
            Method::Chebyshev => (vec![job.chebyshev()?], None),
            Method::Bernstein => (vec![job.bernstein()?], None),
            Method::Relu | Method::Sigmoid => (Vec::new(), Some(job.network()?)),
        };
        let worst = |a: Enclosure, b: Enclosure| Enclosure {
            lower: a.lower.max(b.lower),
            upper: a.upper.max(b.upper),
            proved: a.proved && b.proved,
        };
        let errors = pieces.iter().map(|piece| piece.error).chain(network.as_ref().map(|own| own.error));
        let error = errors.reduce(worst).expect("there is a piece or a network");
        match self.size {
            Size::Tolerance(tolerance) if !job.passes(error) => {
                let degree = pieces.iter().map(|piece| piece.series.degree()).max().unwrap_or(0);
                Err(Error::Unreachable { tolerance, best: error.upper, degree })
            }
            _ => Ok(Approximant { pieces, network, error, times: job.times }),
        }
    }
}

struct Job<'a> {
    settings: &'a Approximation<'a>,
    f: &'a dyn Function,
    domain: Domain,
    times: Times,
}

impl Job<'_> {
    fn passes(&self, error: Enclosure) -> bool {
        if let Size::Tolerance(tolerance) = self.settings.size { error.upper <= tolerance } else { true }
    }

    /// Builds a polynomial and proves its error.
    fn piece(&mut self, build: impl FnOnce(&dyn Function, Domain) -> Result<Series>) -> Result<Piece> {
        let series = timed(&mut self.times.fit, || build(self.f, self.domain))?;
        let error = timed(&mut self.times.proof, || proof::error(self.f, &series, self.domain, self.settings.weight))?;
        Ok(Piece { series, error, alternation: Vec::new() })
    }

    fn minimax(&mut self) -> Result<Vec<Piece>> {
        let (&Approximation { mut size, weight, parity, pieces: count, .. }, f) = (self.settings, self.f);
        let (mut hints, mut pieces) = (Vec::new(), Vec::new());
        for _ in 0..MOST_ROUNDS {
            let search = match size {
                Size::Automatic => Minimax::default(),
                Size::Degree(degree) => Minimax::new(degree),
                Size::Tolerance(tolerance) => Minimax::within(tolerance),
            };
            let search = search.weight(weight).parity(parity).hints(&hints);
            let found = timed(&mut self.times.fit, || match count {
                1 => search.approximate(f, self.domain).map(|best| vec![best]),
                _ => search.pieces(f, self.domain, count),
            })?;
            let mut missed = Vec::new();
            pieces.clear();
            for best in found {
                let (series, alternation, proving) = (best.series, best.alternation, &mut self.times.proof);
                let (error, place) = timed(proving, || proof::error_with_place(f, &series, series.domain(), weight))?;
                missed.extend((error.lower > MISSED * best.error + rounding(&series, weight)).then_some(place));
                let lower = timed(proving, || proof::least_error(f, &series, weight, parity, &alternation));
                pieces.push(Piece { series, error: Enclosure { lower, ..error }, alternation });
            }
            match &mut size {
                _ if !missed.is_empty() => hints.extend(missed),
                // The error was just within the tolerance, and its bound is just outside.
                Size::Tolerance(tolerance) if !pieces.iter().all(|piece| self.passes(piece.error)) => {
                    *tolerance *= 0.99
                }
                _ => break,
            }
        }
        Ok(pieces)
    }

    fn chebyshev(&mut self) -> Result<Piece> {
        let adaptive = |tolerance| move |f: &dyn Function, domain| Ok(Series::adaptive(f, domain, tolerance)?.series);
        let tolerance = match self.settings.size {
            Size::Automatic => return self.piece(adaptive(None)),
            Size::Degree(degree) => return self.piece(|f, domain| Series::interpolate(f, domain, degree)),
            Size::Tolerance(tolerance) => tolerance,
        };
        let first = self.piece(adaptive(Some(tolerance)))?;
        self.grow(first, |f, domain, degree| Series::interpolate(f, domain, degree))
    }

    fn bernstein(&mut self) -> Result<Piece> {
        let build = |f: &dyn Function, domain, degree| Bernstein::new(f, domain, degree)?.series();
        let degree = match self.settings.size {
            Size::Automatic => DEFAULT_SIZE,
            Size::Degree(degree) => degree,
            Size::Tolerance(_) => 1,
        };
        let first = self.piece(|f, domain| build(f, domain, degree))?;
        self.grow(first, build)
    }

    /// Raises the degree until the tolerance is met, by doubling and then bisection; or returns the best that was tried.
    fn grow(
        &mut self,
        mut best: Piece,
        build: impl Fn(&dyn Function, Domain, usize) -> Result<Series>,
    ) -> Result<Piece> {
        let (mut failing, mut degree) = (best.series.degree(), best.series.degree());
        while !self.passes(best.error)
            && degree < MOST_SEARCHED_DEGREE
            && best.error.upper > rounding(&best.series, self.settings.weight)
        {
            (failing, degree) = (degree, (2 * degree + 1).min(MOST_SEARCHED_DEGREE));
            let next = self.piece(|f, domain| build(f, domain, degree))?;
            best = if next.error.upper < best.error.upper { next } else { best };
        }
        while self.passes(best.error) && degree - failing > 1 + degree / 100 {
            let middle = failing.midpoint(degree);
            match self.piece(|f, domain| build(f, domain, middle))? {
                next if self.passes(next.error) => (best, degree) = (next, middle),
                _ => failing = middle,
            }
        }
        Ok(best)
    }

    fn network(&mut self) -> Result<Constructed> {
        let (f, domain, is_relu) = (self.f, self.domain, self.settings.method == Method::Relu);
        timed(&mut self.times.fit, || match self.settings.size {
            Size::Tolerance(tolerance) if is_relu => network::relu_within(f, domain, tolerance),
            Size::Tolerance(tolerance) => network::sigmoid_within(f, domain, tolerance),
            size => {
                let units = if let Size::Degree(units) = size { units } else { DEFAULT_SIZE };
                if is_relu { network::relu(f, domain, units) } else { network::sigmoid(f, domain, units) }
            }
        })
    }
}

/// Returns the error that the rounding of a series' coefficients may explain.
fn rounding(series: &Series, weight: Weight<'_>) -> f64 {
    let size = if let Weight::Relative = weight { 1.0 } else { series.coefficients().iter().map(|c| c.abs()).sum() };
    16.0 * f64::EPSILON * size
}
