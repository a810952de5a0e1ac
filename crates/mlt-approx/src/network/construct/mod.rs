//! Networks whose parameters come from a formula instead of training.
//!
//! Invariant: an error is that of the parameters as they are stored, rounded to `f64`, with the network run in real
//! arithmetic.

mod deep;
mod distance;
mod knots;
mod ramps;
mod steps;
#[cfg(test)]
mod tests;

use mlt_core::check;

use super::{Activation, Network};
use crate::{Domain, Enclosure, Error, Function, Result};
pub use deep::{MOST_LAYERS, product, squaring};
use ramps::Ramps;
use steps::Steps;

/// The most units in a single hidden layer.
pub const MOST_UNITS: usize = 1 << 16;

/// How often the knots are placed anew when the network on them misses the tolerance.
const ROUNDS: usize = 12;

/// A network, and how far it lies from what it approximates.
#[derive(Debug, Clone, PartialEq)]
pub struct Constructed {
    /// The network.
    pub network: Network,
    /// Its largest absolute error in real arithmetic: proved for an expression, and estimated for a closure. Running
    /// the network in `f64` adds rounding, of the order of 2⁻⁵³ times the sizes of the terms that its output sums.
    pub error: Enclosure,
    /// The number of hidden units.
    pub units: usize,
}

impl Constructed {
    fn new(network: Network, error: Enclosure) -> Self {
        Self { units: network.hidden_units(), network, error }
    }
}

/// Returns the network of `units` ReLUs that interpolates `f` linearly between equally spaced knots.
///
/// # Theorem
/// With knots `h` apart, the error is at most `Lh/2` if `f` is `L`-Lipschitz, and at most `h² max|f″|/8`. The error
/// that is returned is bounded directly, and needs neither constant.
///
/// # Errors
/// If `units` is 0 or above [`MOST_UNITS`], `f` is not finite or cannot be bounded somewhere, or a weight overflows.
pub fn relu(f: &dyn Function, domain: Domain, units: usize) -> Result<Constructed> {
    build::<Ramps>(f, knots::uniform(domain, units)?)
}

/// Returns a network of `units` sigmoids, each of which climbs by the rise of `f` across one of as many equal cells.
///
/// # Theorem
/// With cells of width `h` and sigmoids `σ(s(x − m))` at their middles, the error is at most `Lh(1 + 1/(e^(sh/2) − 1))`
/// if `f` is `L`-Lipschitz. Here `sh = 5.5`. The error that is returned is bounded directly, and needs no `L`; for a
/// smooth `f` it is near `Lh/16`.
///
/// # Errors
/// As for [`relu`].
pub fn sigmoid(f: &dyn Function, domain: Domain, units: usize) -> Result<Constructed> {
    build::<Steps>(f, knots::uniform(domain, units)?)
}

/// Returns a network of few ReLUs with an error of at most `tolerance`. Its knots crowd where `f` bends.
///
/// # Errors
/// [`Error::Units`], with the least error found, if `f` jumps or the tolerance needs over [`MOST_UNITS`] units or more
/// digits than `f64` has. Also if `tolerance` is not above 0, or `f` is not finite or cannot be bounded somewhere.
pub fn relu_within(f: &dyn Function, domain: Domain, tolerance: f64) -> Result<Constructed> {
    within::<Ramps>(f, domain, tolerance)
}

/// Returns a network of few sigmoids with an error of at most `tolerance`. They crowd where `f` is steep.
///
/// # Errors
/// As for [`relu_within`]. To be prompt, a refusal gives the least error found with a few thousand units; more may do
/// better.
pub fn sigmoid_within(f: &dyn Function, domain: Domain, tolerance: f64) -> Result<Constructed> {
    within::<Steps>(f, domain, tolerance)
}

/// A hidden layer with one unit for each cell between neighbouring knots.
trait Hidden: distance::Piecewise + Sized {
    const ACTIVATION: Activation;

    /// The part of a cell's rise that the units add to the error of its chord. It only guides the choice of knots.
    const RIPPLE: f64;

    /// The most units tried once a tolerance has proved out of reach: few enough for the refusal to be prompt.
    const FALLBACK: usize;

    /// Chooses units that follow `values` at `knots`.
    fn new(knots: &[f64], values: &[f64]) -> Self;

    /// Returns the weight, the bias and the output weight of each unit.
    fn units(&self) -> &[[f64; 3]];
}

/// Returns the network of [`relu`] or of [`sigmoid`] alone, without the work of bounding its error.
pub(crate) fn unmeasured(f: &dyn Function, domain: Domain, units: usize, activation: Activation) -> Result<Network> {
    let knots = knots::uniform(domain, units)?;
    Ok(if activation == Ramps::ACTIVATION { assemble::<Ramps>(f, &knots)?.1 } else { assemble::<Steps>(f, &knots)?.1 })
}

fn assemble<H: Hidden>(f: &dyn Function, knots: &[f64]) -> Result<(H, Network)> {
    let values = knots.iter().map(|&x| distance::finite(f, x)).collect::<Result<Vec<_>>>()?;
    let hidden = H::new(knots, &values);
    let units = hidden.units();
    let parameters = (0..3).flat_map(|part| units.iter().map(move |unit| unit[part])).chain([values[0]]).collect();
    let network = Network::new(1, &[(units.len(), H::ACTIVATION), (1, Activation::Identity)], parameters)?;
    Ok((hidden, network))
}

fn build<H: Hidden>(f: &dyn Function, knots: Vec<f64>) -> Result<Constructed> {
    let (hidden, network) = assemble::<H>(f, &knots)?;
    Ok(Constructed::new(network, distance::largest(f, &hidden, &knots, distance::THOROUGH)?))
}

fn within<H: Hidden>(f: &dyn Function, domain: Domain, tolerance: f64) -> Result<Constructed> {
    check::positive("tolerance", tolerance)?;
    let mut best = (f64::INFINITY, 0);
    let mut attempt = |knots| -> Result<Constructed> {
        let built = build::<H>(f, knots)?;
        best = if built.error.upper < best.0 { (built.error.upper, built.units) } else { best };
        Ok(built)
    };
    let mut target = tolerance * (1.0 - 2.0 * distance::SLACK);
    for _ in 0..ROUNDS {
        let placed = knots::adapted(f, domain, H::RIPPLE, target)?;
        let last = placed.is_none();
        let built = attempt(placed.map_or_else(|| knots::finest(f, domain, H::RIPPLE, target, H::FALLBACK), Ok)?)?;
        if built.error.upper <= tolerance {
            return Ok(built);
        } else if last {
            break;
        }
        target *= (0.97 * tolerance / built.error.upper).max(0.25);
    }
    Err(Error::Units { tolerance, best: best.0, units: best.1 })
}
