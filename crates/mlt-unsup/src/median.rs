//! The typical value from which searches take their origin and their unit, since outliers do not move it.

/// Returns the lower median, or 0 if there is no value.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    values.len().checked_sub(1).map_or(0.0, |last| *values.select_nth_unstable_by(last / 2, f64::total_cmp).1)
}
