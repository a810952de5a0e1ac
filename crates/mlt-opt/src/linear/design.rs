//! What every linear solver needs to know of its columns: their means, their spreads and their weight in the penalty.
//!
//! Solvers see the columns shifted, `z = x − shift`, and fit `z·w + level`, so that the intercept is
//! `level − shift·w`. Only dense columns are shifted. What is left of each mean is the column's `offset`, which a
//! solver removes algebraically.
//!
//! Invariant: the data is read, never copied. Rows of weight 0 count for nothing, but must be finite too.

use mlt_core::{Dataset, Error, Features, Result, check};
pub(super) use mlt_linalg::OUT_OF_RANGE;
use mlt_linalg::{Frame, Moments, Precision, Shifted, Survey, Target};

use super::Settings;

/// A column that even its frame leaves smaller than this is so small that no coefficient would be in range.
const LEAST_SIZE: f64 = 1e-10;
/// The values of λ on a path: twelve decades.
const PATH_STEPS: i32 = 25;

/// Checked features with their weights and statistics.
#[derive(Debug)]
pub(super) struct Design<'a> {
    pub x: &'a Features<'a>,
    pub weights: Option<&'a [f64]>,
    /// The sum of the weights, or the number of rows. It and its reciprocal are finite.
    pub total_weight: f64,
    pub intercept: bool,
    /// Shifts the dense columns to near their means (not at all without an intercept), and gives every column a size
    /// that is safe in single precision.
    pub frame: Frame,
    /// The mean of each shifted column, in the input's units; 0 without an intercept.
    pub offsets: Vec<f64>,
    /// Each column's deviation, or without an intercept its root mean square. It is exactly 0 for a constant column
    /// (without an intercept, for a column of zeros), whose coefficient must stay 0.
    pub spreads: Vec<f64>,
    /// The `sⱼ` of the penalty, all above 0.
    pub scales: Vec<f64>,
}

impl<'a> Design<'a> {
    /// Checks the settings and the data, and measures the columns, as a rule in one pass. The same pass gives the
    /// moments in [`frame`](Self::frame), with the products with `target` and the Gram matrix if they are asked for.
    pub fn measure(
        data: &'a Dataset<'a>,
        settings: &Settings,
        target: Option<Target<'_>>,
        gram: Option<Precision>,
    ) -> Result<(Self, Moments)> {
        let (x, weights, intercept) = (data.features(), data.weights(), settings.intercept);
        let total_weight = checked_weight(data, settings)?;
        let (Survey { frame, offsets, spreads }, moments) = Survey::with_moments(x, weights, intercept, target, gram)?;
        if moments.largest.iter().any(|&largest| largest > 0.0 && largest < LEAST_SIZE) {
            return Err(OUT_OF_RANGE);
        }
        let scaled = if settings.standardize { x.indicator_columns().start } else { 0 };
        let scale = |(j, &spread): (usize, &f64)| if j < scaled && spread > 0.0 { spread } else { 1.0 };
        let scales = spreads.iter().enumerate().map(scale).collect();
        Ok((Self { x, weights, total_weight, intercept, frame, offsets, spreads, scales }, moments))
    }

    /// Returns a row's weight.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Returns what is subtracted from a column.
    #[inline]
    pub fn shift(&self, column: usize) -> f64 {
        self.frame.shift_of(column)
    }

    /// Returns the shifted columns, for products.
    pub fn shifted(&self) -> Shifted<'_> {
        Shifted::new(self.x, &self.frame.shift)
    }

    /// Returns the values of λ for a path, from the largest down. Each is `10^(k/2)` for an integer `k`, the same bits
    /// on every path. At the first, the penalty curves at least ten times as much as the square loss in any direction.
    pub fn path(&self) -> impl ExactSizeIterator<Item = f64> + use<> {
        // The trace of the covariance bounds its largest eigenvalue.
        let trace: f64 = self.spreads.iter().zip(&self.scales).map(|(spread, scale)| (spread / scale).powi(2)).sum();
        crate::grid::falling(trace, 2, PATH_STEPS)
    }
}

/// Checks the settings and the rows, and returns the total weight.
fn checked_weight(data: &Dataset<'_>, settings: &Settings) -> Result<f64> {
    check::non_negative("lambda", settings.lambda)?;
    settings.tolerance.map(|tolerance| check::non_negative("tolerance", tolerance)).transpose()?;
    check::enough("fitting", "row", 1, data.n_rows())?;
    let total = data.weights().map_or(data.n_rows() as f64, |weights| weights.iter().sum());
    if total == 0.0 {
        return Err(Error::NoWeight);
    }
    check::that(total.is_normal(), "total weight", total, "from 1e-307 to 1e308")
}
