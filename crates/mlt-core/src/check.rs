//! Checks of arguments. Each returns the value, or an [`Error`] that names it.

use crate::{Error, Features, Predictor, Result};

/// Passes `value` if `holds`; `expected` completes the sentence "`name` must be …".
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn that(holds: bool, name: &'static str, value: f64, expected: &'static str) -> Result<f64> {
    if holds { Ok(value) } else { Err(Error::Parameter { name, value, expected }) }
}

/// Passes a finite number.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn finite(name: &'static str, value: f64) -> Result<f64> {
    that(value.is_finite(), name, value, "finite")
}

/// Passes a finite number above 0.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn positive(name: &'static str, value: f64) -> Result<f64> {
    that(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}

/// Passes a finite number that is at least 0.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn non_negative(name: &'static str, value: f64) -> Result<f64> {
    that(value.is_finite() && value >= 0.0, name, value, "finite and at least 0")
}

/// Passes a number in `[0, 1]`.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn unit(name: &'static str, value: f64) -> Result<f64> {
    that((0.0..=1.0).contains(&value), name, value, "from 0 to 1")
}

/// Passes a number in `(0, 1)`.
///
/// # Errors
/// [`Error::Parameter`] otherwise.
pub fn open_unit(name: &'static str, value: f64) -> Result<f64> {
    that(value > 0.0 && value < 1.0, name, value, "above 0 and below 1")
}

/// Passes if `found` things of the kind `what` are as many as `expected`.
///
/// # Errors
/// [`Error::Length`] otherwise.
pub fn length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { what, expected, found }) }
}

/// Passes if `purpose` has at least the `needed` things of the kind `what`.
///
/// # Errors
/// [`Error::TooFew`] otherwise.
pub fn enough(purpose: &'static str, what: &'static str, needed: usize, found: usize) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(Error::TooFew { purpose, what, needed, found }) }
}

/// Passes if `found` things of the kind `what` are within `limit`.
///
/// # Errors
/// [`Error::Limit`] otherwise.
pub fn within(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(Error::Limit { what, found, limit }) }
}

/// Passes if every row's value `holds`; `expected` completes the sentence "the `what` must be …".
///
/// # Errors
/// [`Error::Value`] for the first row that does not.
pub fn each(what: &'static str, values: &[f64], expected: &'static str, holds: impl Fn(f64) -> bool) -> Result<()> {
    // The pass without an early exit vectorises; the search runs only on bad input.
    if values.iter().fold(true, |all, &value| all & holds(value)) {
        return Ok(());
    }
    let bad = values.iter().position(|&value| !holds(value));
    bad.map_or(Ok(()), |row| Err(Error::Value { what, row: row + 1, value: values[row], expected }))
}

/// Runs `score` between the checks that [`Predictor::scores`] promises: of the shapes before, and of the scores after.
///
/// # Errors
/// If the shapes do not match, or a score is not finite; where a feature is the cause, the error names it.
pub fn scored<P: Predictor + ?Sized>(
    model: &P,
    x: &Features<'_>,
    out: &mut [f64],
    score: impl FnOnce(&mut [f64]),
) -> Result<()> {
    length("columns", model.n_features(), x.n_columns())?;
    length("scores", x.n_rows() * model.n_outputs(), out.len())?;
    score(out);
    let cause = || if model.takes_gaps() { x.check_no_infinity() } else { x.check_finite() };
    each("score", out, "finite", f64::is_finite).or_else(|overflow| cause().and(Err(overflow)))
}
