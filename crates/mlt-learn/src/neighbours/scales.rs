//! The scale of each column in a distance: the reciprocal of its weighted standard deviation.

use mlt_core::{Dataset, Result};
use mlt_linalg::Survey;

/// Returns the scales for rows of which one has weight. An indicator keeps 1. A constant number ranks no rows and has
/// no unit, so it gets 0.
pub(super) fn measure(data: &Dataset<'_>) -> Result<Vec<f64>> {
    let mut scales = Survey::of(data.features(), data.weights())?.spreads;
    scales.iter_mut().filter(|spread| **spread > 0.0).for_each(|spread| *spread = spread.recip().min(f64::MAX));
    scales[data.features().indicator_columns()].fill(1.0);
    Ok(scales)
}
