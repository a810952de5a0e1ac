//! Minimises `slopes·d + dᵀHd/2 + Σ gⱼ(xⱼ + dⱼ)` over the step `d`.
//!
//! - `descent` sweeps the coordinates, and extrapolates from the sweeps.
//! - `support` solves exactly on the support, once the sweeps have cost as much as that does.
//! - `gram` holds `H` as a matrix; `columns` applies it through the columns that `gather` has copied.
//! - `blocks` estimates the `H` of a softmax by one matrix for each class, which `secants` corrects.
//!
//! Invariant: a move is kept only if it lowers the model.

mod blocks;
mod columns;
mod descent;
mod gather;
mod gram;
mod secants;
mod support;

pub(super) use blocks::ClassBlocks;
pub(super) use descent::minimise;
pub(super) use gather::Gathered;
pub(super) use gram::Gram;

use super::penalty::Penalty;
use super::problem::Point;

/// One variable of the model.
#[derive(Debug, Clone, Copy)]
pub(super) struct Coordinate {
    /// Its value at `d = 0`.
    pub value: f64,
    /// The slope of the loss there.
    pub slope: f64,
    pub penalty: Penalty,
}

/// The work allowed: that of so many sweeps over all coordinates, but at least so many multiply-adds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    pub sweeps: usize,
    pub least_work: usize,
}

/// The matrix `H`, with its product with a step that starts at 0. The working set comes first, then the levels.
///
/// A coefficient's column is shifted, less its [`centre`](Self::centre), and times the unit scale of its spread.
pub(super) trait Hessian {
    /// Returns what is subtracted from the shifted column of a coefficient.
    fn centre(&self, at: usize) -> f64;

    /// Returns an entry of the diagonal.
    fn diagonal(&self, at: usize) -> f64;

    /// Returns an entry of `Hd`.
    fn product(&self, at: usize) -> f64;

    /// Adds `change` to an entry of `d`.
    fn add(&mut self, at: usize, change: f64);

    /// Returns about how many multiply-adds a [`product`](Self::product) and an [`add`](Self::add) take.
    fn costs(&self, at: usize) -> [usize; 2];

    /// Returns `H` in some coordinates, if there is a faster way to it than their products.
    fn block(&self, _coordinates: &[usize]) -> Option<Vec<f64>> {
        None
    }

    /// Returns the numbers that stand for `d`. They are all 0 where `d` is.
    fn state(&mut self) -> &mut [f64];
}

/// Returns the least curvature, or probability, granted to a row. It keeps steps finite where the classes are separated.
fn least_curvature(point: &Point) -> f64 {
    1e-6 * point.loss.min(1.0) + 1e-30
}

/// Returns the second derivative of the logistic loss of a row.
fn logistic_curvature(point: &Point, row: usize) -> f64 {
    let wrong = f64::from(point.slopes[row].abs());
    (wrong * (1.0 - wrong)).max(least_curvature(point))
}
