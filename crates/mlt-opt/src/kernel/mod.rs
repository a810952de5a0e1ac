//! Kernel machines: `mean loss(f(x) + b) + (λ/2) αᵀKα` with `f = Σ αᵢ k(xᵢ, ·)`, a weighted mean and a free `b`.
//!
//! Every solver has two entries of the same shape:
//!
//! ```text
//! fn svm(problem: &Problem<'_>, settings: &Settings, cx: &Context<'_>) -> Result<Fit<Expansion>>
//! fn svm_path(problem: &Problem<'_>, settings: &Settings, cx: &Context<'_>, visit: Visit<'_>) -> Result<()>
//! ```
//!
//! A path ignores the settings' λ and tolerance, and walks down [`Problem::path`] with warm starts.
//!
//! Invariant: kernel values in single precision only steer a solver. Objectives and gaps come from double precision.

mod growing;
mod ridge;
mod svm;

use std::ops::ControlFlow;

pub use growing::{Centre, Distances, Growing};
use mlt_core::{Error, Result, Targets, check};
pub use mlt_linalg::Points;
pub use ridge::{ridge, ridge_path};
pub use svm::{svm, svm_path};

/// The gap, relative to the objective, at which solvers stop by default.
const DEFAULT_TOLERANCE: f64 = 1e-6;
/// The values of λ on a path: seven decades.
const PATH_STEPS: i32 = 15;

/// The data of a kernel problem.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// The rows, with their kernel and their scaling.
    pub points: &'a Points,
    /// One for each point.
    pub targets: Targets<'a>,
    /// One for each point, or `None` for equal weights.
    pub weights: Option<&'a [f64]>,
}

/// What defines a kernel problem besides its data and loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// The strength λ of the penalty, at least 0.
    pub lambda: f64,
    /// Whether to fit an intercept.
    pub intercept: bool,
    /// The gap at which to stop, relative to the objective. `None` is the solver's own default.
    pub tolerance: Option<f64>,
}

/// The parameters of `Σ αᵢ k(xᵢ, ·) + b`, for each output.
#[derive(Debug, Clone, PartialEq)]
pub struct Expansion {
    /// The points that take part. Solvers give them in increasing order.
    pub rows: Vec<u32>,
    /// One `α` for each of `rows`, for one output after another.
    pub coefficients: Vec<f64>,
    /// One for each output; all 0 without an intercept.
    pub intercepts: Vec<f64>,
}

/// Receives each λ of a path with its solution, from the largest λ down, and may end the path.
pub type Visit<'a> = &'a mut dyn FnMut(f64, &Expansion) -> ControlFlow<()>;

impl Problem<'_> {
    /// Checks the problem and the settings, and returns each row's share of the total weight.
    fn shares(&self, settings: &Settings) -> Result<Vec<f64>> {
        let rows = self.points.n_rows();
        check::non_negative("lambda", settings.lambda)?;
        check::non_negative("tolerance", settings.tolerance.unwrap_or(DEFAULT_TOLERANCE))?;
        check::enough("fitting", "row", 1, rows)?;
        check::length("targets", rows, self.targets.len())?;
        match self.targets {
            Targets::Numbers(values) => check::each("target", values, "finite", f64::is_finite)?,
            Targets::Classes { labels, count } => {
                check::within("classes", labels.iter().max().map_or(0, |&last| last as usize + 1), count)?;
            }
        }
        let Some(weights) = self.weights else { return Ok(vec![1.0 / rows as f64; rows]) };
        check::length("weights", rows, weights.len())?;
        check::each("weight", weights, "finite and at least 0", |weight| weight.is_finite() && weight >= 0.0)?;
        let total: f64 = weights.iter().sum();
        if total == 0.0 {
            return Err(Error::NoWeight);
        }
        check::that(total.is_normal(), "total weight", total, "from 1e-307 to 1e308")?;
        Ok(weights.iter().map(|weight| weight / total).collect())
    }

    /// Returns the values of λ for a path, from about the mean of `k(x, x)` down. Each is a power of `√10`, with the
    /// same bits on every path.
    pub fn path(&self) -> impl ExactSizeIterator<Item = f64> + use<> {
        let size = self.points.diagonal().iter().sum::<f64>() / self.points.n_rows() as f64;
        crate::grid::falling(size, 0, PATH_STEPS)
    }
}
