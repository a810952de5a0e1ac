//! What a certificate is to bound, and the map of its values to `[0, 1]` and back.

use mlt_core::{Result, check};

/// What to bound, and so what each row's value must be.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Claim {
    /// The error rate. A value is 0 for a right class and 1 otherwise.
    Error,
    /// The error that a share `coverage` of future errors stay within. A value is an absolute error.
    Quantile { coverage: f64 },
    /// The root mean squared error. A value is an absolute error, which is known never to exceed `worst`.
    Rmse { worst: f64 },
    /// The mean of a loss that is known to lie from `low` to `high`.
    Loss { low: f64, high: f64 },
    /// The mean of a gain that is known to lie from `low` to `high`. It is bounded from below.
    Gain { low: f64, high: f64 },
}

impl Claim {
    /// The default for numbers: 90% of future errors.
    pub const QUANTILE: Self = Self::Quantile { coverage: 0.9 };

    /// Returns the best and the worst value that a row can have.
    pub fn ends(self) -> (f64, f64) {
        match self {
            Self::Error => (0.0, 1.0),
            Self::Quantile { .. } => (0.0, f64::INFINITY),
            Self::Rmse { worst } => (0.0, worst),
            Self::Loss { low, high } => (low, high),
            Self::Gain { low, high } => (high, low),
        }
    }

    /// Maps a value to a loss in `[0, 1]` whose mean is what is bounded. A quantile needs no such map.
    #[inline]
    pub(crate) fn unit(self, value: f64) -> f64 {
        let (best, worst) = self.ends();
        match self {
            Self::Error | Self::Quantile { .. } => value,
            Self::Rmse { .. } => (value / worst).powi(2),
            Self::Loss { .. } | Self::Gain { .. } => ((value - best) / (worst - best)).abs(),
        }
    }

    /// Undoes [`unit`](Self::unit) for a bound on the mean, with room for the rounding of both maps.
    pub(crate) fn value(self, bound: f64) -> f64 {
        let ((best, worst), bound) = (self.ends(), bound * (1.0 + 8.0 * f64::EPSILON));
        match self {
            _ if bound >= 1.0 => worst,
            Self::Rmse { .. } => bound.sqrt() * worst,
            Self::Gain { .. } => (best + bound * (worst - best)).next_down().max(worst),
            _ => (best + bound * (worst - best)).next_up().min(worst),
        }
    }

    /// Undoes [`unit`](Self::unit) for an observed mean.
    pub(super) fn observed(self, mean: f64) -> f64 {
        let (best, worst) = self.ends();
        if matches!(self, Self::Rmse { .. }) { mean.sqrt() * worst } else { best + mean * (worst - best) }
    }

    pub(super) fn check(self, values: &[f64]) -> Result<()> {
        let (best, worst) = self.ends();
        match self {
            Self::Error => return check::each("loss", values, "0 or 1", |loss| (loss == 0.0) | (loss == 1.0)),
            Self::Quantile { coverage } => check::open_unit("coverage", coverage)?,
            Self::Gain { .. } => check::positive("the width of the range", best - worst)?,
            _ => check::positive("the width of the range", worst - best)?,
        };
        let range = best.min(worst)..=best.max(worst);
        check::each("value", values, "within the stated range", |value| range.contains(&value))
    }
}
