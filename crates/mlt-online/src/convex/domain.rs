//! The convex sets that descent stays in.

use mlt_core::{check, limits, project};
use serde::{Deserialize, Serialize};

use crate::Result;

/// A closed, bounded convex set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each set's formula explains its fields")]
pub enum Domain {
    /// `‖x‖₂ ≤ radius`.
    Ball { dimension: usize, radius: f64 },
    /// `‖x‖₁ ≤ radius`.
    L1Ball { dimension: usize, radius: f64 },
    /// `x ≥ 0` and `Σxᵢ = 1`.
    Simplex { dimension: usize },
    /// `lower ≤ x ≤ upper`.
    Box { lower: Vec<f64>, upper: Vec<f64> },
}

/// Passes a size whose products with a few others cannot overflow or underflow.
pub(super) fn check_size(name: &'static str, size: f64) -> Result<f64> {
    Ok(check::that((1e-50..=1e50).contains(&size), name, size, "from 1e-50 to 1e50")?)
}

impl Domain {
    pub(super) fn check(&self) -> Result<()> {
        check::enough("descent", "coordinate", 1, self.dimension())?;
        check::within("coordinates", self.dimension(), limits::COLUMNS)?;
        if let Self::Box { lower, upper } = self {
            check::length("upper limits", lower.len(), upper.len())?;
            for (&lower, &upper) in lower.iter().zip(upper) {
                check::that(lower <= upper, "upper", upper, "at least its lower limit")?;
            }
        }
        check_size("diameter", self.diameter())?;
        check_size("reach", self.reach()).map(drop)
    }

    pub(super) fn dimension(&self) -> usize {
        match self {
            Self::Ball { dimension, .. } | Self::L1Ball { dimension, .. } | Self::Simplex { dimension } => *dimension,
            Self::Box { lower, .. } => lower.len(),
        }
    }

    /// Returns the most that two points can be apart.
    pub(super) fn diameter(&self) -> f64 {
        match self {
            Self::Ball { radius, .. } | Self::L1Ball { radius, .. } => 2.0 * radius,
            Self::Simplex { .. } => std::f64::consts::SQRT_2,
            Self::Box { lower, upper } => lower.iter().zip(upper).map(|(l, u)| (u - l).powi(2)).sum::<f64>().sqrt(),
        }
    }

    /// Returns an upper bound on the length of a point.
    pub(super) fn reach(&self) -> f64 {
        match self {
            Self::Ball { radius, .. } | Self::L1Ball { radius, .. } => *radius,
            Self::Simplex { .. } => 1.0,
            Self::Box { lower, .. } => project::norm(lower) + self.diameter(),
        }
    }

    pub(super) fn project(&self, x: &mut [f64]) {
        match self {
            Self::Ball { radius, .. } => project::onto_ball(x, *radius),
            Self::L1Ball { radius, .. } => project::onto_l1_ball(x, *radius),
            Self::Simplex { .. } => project::onto_simplex(x, 1.0),
            Self::Box { lower, upper } => project::onto_box(x, lower, upper),
        }
    }

    /// Returns the least value of `slope · x` on the set.
    pub(super) fn least_along(&self, slope: &[f64]) -> f64 {
        match self {
            Self::Ball { radius, .. } => -radius * project::norm(slope),
            Self::L1Ball { radius, .. } => -radius * slope.iter().fold(0.0, |most, entry| entry.abs().max(most)),
            Self::Simplex { .. } => slope.iter().copied().fold(f64::INFINITY, f64::min),
            Self::Box { lower, upper } => {
                slope.iter().zip(lower).zip(upper).map(|((slope, l), u)| (slope * l).min(slope * u)).sum()
            }
        }
    }
}
