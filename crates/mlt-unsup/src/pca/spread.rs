//! The mean and the deviation of each column, without cancellation or overflow.

use mlt_core::{Features, Result};
use mlt_linalg::Survey;

/// Where each column lies, and how widely.
#[derive(Debug, Clone, PartialEq)]
pub struct Spread {
    /// The mean of each column.
    pub means: Vec<f64>,
    /// The root of each column's mean squared distance from its mean; exactly 0 for one that varies by rounding at most.
    pub deviations: Vec<f64>,
}

impl Spread {
    /// Measures the columns of `x`.
    ///
    /// # Errors
    /// If a value is not finite, or two differ by more than the largest number.
    pub fn of(x: &Features<'_>) -> Result<Self> {
        let survey = Survey::of(x, None)?;
        let means = (0..x.n_columns()).map(|column| survey.mean(column)).collect();
        Ok(Self { means, deviations: survey.spreads })
    }
}

/// Copies a sparse matrix with its first row subtracted from the columns that every row stores, and returns what was
/// subtracted; `None` if there is no such column. Only they can have a mean so far above their deviation that squares cancel.
pub(super) fn lower_full_columns(x: &Features<'_>) -> Result<Option<(Features<'static>, Vec<f64>)>> {
    if !x.is_sparse() || x.n_rows() == 0 {
        return Ok(None);
    }
    let (mut counts, mut shifts) = (vec![0_u32; x.n_columns()], vec![0.0; x.n_columns()]);
    (0..x.n_rows()).for_each(|row| x.row(row).for_each(|column, _| counts[column] += 1));
    x.row(0).for_each(|column, value| shifts[column] = if counts[column] as usize == x.n_rows() { value } else { 0.0 });
    if shifts.iter().all(|&shift| shift == 0.0) {
        return Ok(None);
    }
    x.check_finite()?;
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in 0..x.n_rows() {
        x.row(row).for_each(|column, value| {
            indices.push(column as u32);
            values.push(value - shifts[column]);
        });
        starts.push(indices.len());
    }
    Ok(Some((Features::sparse(starts, indices, values, x.n_columns())?, shifts)))
}
