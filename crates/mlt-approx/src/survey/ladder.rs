//! The error against the degree, by building again at other sizes, smallest first, while an allowance of work lasts.

use super::{cost, grid};
use crate::bernstein::Bernstein;
use crate::chebyshev::Series;
use crate::minimax::Minimax;
use crate::network::{self, Activation};
use crate::{Approximant, Approximation, Domain, Function, Method, Parity, Result, proof};

/// The most sizes that are tried.
const RUNGS: usize = 24;
/// The most pieces that are fitted again.
const MOST_PIECES: usize = 6;
/// The work that a ladder may take, in units of about a microsecond. Empirical, as are the costs below.
const ALLOWANCE: usize = 30_000;
/// An exchange that stalls goes on to linear programmes, which take about this many times as long.
const STALLED: usize = 8;

/// Estimates `(size, largest error)`, by increasing size. Sizes that would take long, or that fail, are left out.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Ladder {
    /// For the same method. Pieces keep their breakpoints, and a network's units are equally spaced.
    pub errors: Vec<(usize, f64)>,
    /// For Chebyshev interpolation, where minimax stopped short of the approximant's degree. Its absolute error is
    /// within a factor `2 + (2/π) ln(n + 1)` of the best.
    pub interpolated: Vec<(usize, f64)>,
    /// The number of pieces that were fitted again: the worst, and others evenly spread.
    pub pieces: usize,
}

impl Approximant {
    /// Returns the highest degree of the pieces, or a network's hidden units.
    pub fn size(&self) -> usize {
        let degrees = self.pieces.iter().map(|piece| piece.series.degree());
        degrees.chain(self.network.as_ref().map(|own| own.units)).max().unwrap_or(0)
    }

    fn sampled_domains(&self) -> Vec<Domain> {
        let error = |at: &usize| self.pieces[*at].error.upper;
        let worst = (0..self.pieces.len()).max_by(|a, b| error(a).total_cmp(&error(b)));
        let last = self.pieces.len().saturating_sub(1);
        let spread = (0..MOST_PIECES - 1).map(|step| step * last / (MOST_PIECES - 2));
        let chosen = std::collections::BTreeSet::from_iter(spread.chain(worst));
        chosen.into_iter().filter_map(|at| Some(self.pieces.get(at)?.series.domain())).collect()
    }
}

impl Approximation<'_> {
    /// Estimates the error of these settings at sizes up to a little beyond that of the `approximant` that they built.
    pub fn ladder(&self, f: &dyn Function, domain: Domain, approximant: &Approximant) -> Ladder {
        let (size, domains, price) = (approximant.size(), approximant.sampled_domains(), cost(f));
        let sampling = |degree: usize| price * (40 + degree / 2) + degree * degree / 400;
        let interpolate = |degree| worst(&domains, |on| Ok(self.sampled(f, &Series::interpolate(f, on, degree)?)));
        let errors = match self.method {
            Method::Minimax => climb(
                self.degrees(size),
                |degree| domains.len() * (price * (150 + 30 * degree) + degree * degree / 4),
                |degree| {
                    let search = Minimax::new(degree).weight(self.weight).parity(self.parity);
                    worst(&domains, |on| search.approximate(f, on).map(|best| (best.error, best.converged)))
                },
            ),
            Method::Chebyshev => climb(sizes(0, size), sampling, interpolate),
            Method::Bernstein => climb(sizes(1, size), sampling, |degree| {
                Ok(self.sampled(f, &Bernstein::new(f, domain, degree)?.series()?))
            }),
            Method::Relu | Method::Sigmoid => {
                let is_relu = self.method == Method::Relu;
                let (activation, per_microsecond) =
                    if is_relu { (Activation::Relu, 1000) } else { (Activation::Sigmoid, 250) };
                // Every cell is sampled at its ends, its middle and between.
                let gaps = |units: usize| units * (4 * (128 / units).max(1));
                let error = |units: usize| {
                    let at = |step: usize| domain.from_unit(2.0 * step as f64 / gaps(units) as f64 - 1.0);
                    let network = network::unmeasured(f, domain, units, activation)?;
                    Ok(self.largest(f, &network, &Vec::from_iter((0..=gaps(units)).map(at))))
                };
                climb(sizes(1, size), |units| price * gaps(units) / 8 + gaps(units) * units / per_microsecond, error)
            }
        };
        let is_short = self.method == Method::Minimax && errors.last().is_none_or(|last| last.0 < size);
        let rungs = if is_short { sizes(1, size) } else { Vec::new() };
        let interpolated = climb(rungs, |degree| 2 * domains.len() * sampling(degree), interpolate);
        Ladder { errors, interpolated, pieces: domains.len() }
    }

    /// Returns the degrees to try, which have the parity.
    fn degrees(&self, size: usize) -> Vec<usize> {
        let mut degrees = sizes(0, size);
        match self.parity {
            Parity::Any => {}
            Parity::Odd => degrees.iter_mut().for_each(|degree| *degree |= 1),
            Parity::Even => degrees.iter_mut().for_each(|degree| *degree &= !1),
        }
        degrees.dedup();
        degrees
    }

    fn sampled(&self, f: &dyn Function, p: &Series) -> Rung {
        self.largest(f, p, &grid(p.domain(), 4 * p.degree() + 250))
    }

    fn largest(&self, f: &dyn Function, p: &dyn Function, xs: &[f64]) -> Rung {
        let finite = proof::sampled_errors(f, p, self.weight, xs).into_iter().filter(|error| error.is_finite());
        (finite.fold(0.0, |most, error| error.abs().max(most)), true)
    }
}

/// An error, and whether the search for it converged.
type Rung = (f64, bool);

fn worst(domains: &[Domain], error: impl Fn(Domain) -> Result<Rung>) -> Result<Rung> {
    domains.iter().try_fold((0.0, true), |(most, settled), &on| {
        error(on).map(|(error, converged)| (error.max(most), settled && converged))
    })
}

/// Returns sizes from `first` to a little beyond `size`: all of them if they are few, and else in a geometric series.
fn sizes(first: usize, size: usize) -> Vec<usize> {
    let last = size + (size / 4).max(3);
    let mut sizes = vec![first];
    for left in (1..RUNGS).rev() {
        let here = sizes[sizes.len() - 1];
        let next = here as f64 * libm::pow(last as f64 / here.max(1) as f64, 1.0 / left as f64);
        sizes.extend((here < last).then(|| (next.round() as usize).clamp(here + 1, last)));
    }
    sizes
}

fn climb(sizes: Vec<usize>, cost: impl Fn(usize) -> usize, rung: impl Fn(usize) -> Result<Rung>) -> Vec<(usize, f64)> {
    let (mut spent, mut errors) = (0, Vec::new());
    for size in sizes {
        spent += cost(size);
        if spent > ALLOWANCE {
            break;
        }
        if let Ok((error, converged)) = rung(size) {
            spent += if converged { 0 } else { STALLED * cost(size) };
            errors.push((size, error));
        }
    }
    errors
}
