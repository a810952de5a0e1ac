//! Class probabilities `p_c = exp(s_c) / Σ exp(s)`, and the cross-entropy `−ln p_y`.
//!
//! Invariant: the largest score of a row is subtracted first, so nothing overflows; and `1 − p_y` is summed from the
//! other classes, so a tiny loss and its derivatives keep their relative accuracy.

use super::formula::Formula;
use super::{Logistic, Loss, Surrogate, classes, n_outputs};
use crate::simd::{self, lane, vectorized};
use crate::{Result, Targets, check};

/// Rows that are worked on together, so that each vector loop is long even with few classes.
const TILE: usize = 64;
/// Running results in a fold over many classes.
const LANES: usize = 8;

/// Writes the class probabilities of one row. One score gives two probabilities. It allocates nothing.
///
/// # Panics
/// If `out` does not have one place for each class.
///
/// # Example
/// ```
/// let mut p = [0.0; 3];
/// mlt_core::loss::probabilities(&[800.0, 0.0, -800.0], &mut p);
/// assert_eq!(p, [1.0, 0.0, 0.0]);
/// ```
#[inline]
pub fn probabilities(scores: &[f64], out: &mut [f64]) {
    if let [score] = *scores {
        // The slope of a row's loss is, up to its sign, the probability of the other class.
        return out.copy_from_slice(&[-Logistic::at(1, score)[1], Logistic::at(0, score)[1]]);
    }
    assert_eq!(scores.len(), out.len(), "there must be one probability for each score");
    subtract_largest(scores, out);
    simd::exp(out);
    let total: f64 = out.iter().sum();
    out.iter_mut().for_each(|p| *p /= total);
}

/// Combines the values, a vector at a time where they are many. `neutral` must change nothing.
#[inline(always)]
fn fold(values: &[f64], neutral: f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    if values.len() < 3 * LANES {
        return values.iter().copied().fold(neutral, combine);
    }
    let ((vectors, rest), mut lanes) = (values.as_chunks::<LANES>(), [neutral; LANES]);
    for vector in vectors {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], vector[lane]);
        }
    }
    lanes.iter().chain(rest).copied().fold(neutral, combine)
}

#[inline(always)]
fn subtract_largest(scores: &[f64], out: &mut [f64]) {
    let largest = fold(scores, f64::NEG_INFINITY, |largest, score| if score > largest { score } else { largest });
    // The comparison keeps an infinite score from giving ∞ − ∞.
    out.iter_mut().zip(scores).for_each(|(out, &score)| *out = if score == largest { 0.0 } else { score - largest });
}

/// Minus the logarithm of the true class's [probability](probabilities). For two classes it is [`Logistic`].
///
/// Its second derivatives are the diagonal `p_c(1 − p_c)` of the Hessian `diag(p) − ppᵀ`.
#[derive(Debug, Clone, Copy, Default)]
pub struct CrossEntropy;

/// Writes the losses and first derivatives of at most [`TILE`] rows.
#[inline(always)]
fn tile(labels: &[u32], count: usize, scores: &[f64], values: &mut [f64], first: &mut [f64]) {
    let mut beyond_one = [0.0; TILE];
    for (row, (scores, shifted)) in scores.chunks_exact(count).zip(first.chunks_exact_mut(count)).enumerate() {
        subtract_largest(scores, shifted);
        values[row] = -shifted[labels[row] as usize];
    }
    simd::exp(first);
    for ((odds, &label), beyond_one) in first.chunks_exact_mut(count).zip(labels).zip(&mut beyond_one) {
        let own = std::mem::take(&mut odds[label as usize]);
        let others = fold(odds, 0.0, |sum, odds| sum + odds);
        let share = 1.0 / (own + others);
        odds.iter_mut().for_each(|odds| *odds *= share);
        odds[label as usize] = -others * share;
        *beyond_one = others + (own - 1.0);
    }
    for (value, &beyond_one) in values.iter_mut().zip(&beyond_one) {
        *value += lane::ln_1p(beyond_one);
    }
}

/// Runs over all rows. An output that is `None` goes to scratch space.
fn evaluate(
    y: Targets<'_>,
    scores: &[f64],
    mut values: Option<&mut [f64]>,
    mut first: Option<&mut [f64]>,
) -> Result<()> {
    let (labels, count) = classes("the cross-entropy", y, scores)?;
    values.as_ref().map_or(Ok(()), |values| check::length("outputs", labels.len(), values.len()))?;
    first.as_ref().map_or(Ok(()), |first| check::length("derivatives", scores.len(), first.len()))?;
    let mut spare_values = [0.0; TILE];
    let mut spare_first = vec![0.0; if first.is_some() { 0 } else { scores.len().min(TILE * count) }];
    for (labels, start) in labels.chunks(TILE).zip((0..).step_by(TILE)) {
        let scores = &scores[start * count..][..labels.len() * count];
        let values = values.as_mut().map_or(&mut spare_values[..], |values| &mut values[start..]);
        let first = first.as_mut().map_or(&mut spare_first[..], |first| &mut first[start * count..]);
        vectorized(
            #[inline(always)]
            || tile(labels, count, scores, &mut values[..labels.len()], &mut first[..scores.len()]),
        );
    }
    Ok(())
}

fn is_binary(y: Targets<'_>) -> bool {
    matches!(y, Targets::Classes { .. }) && n_outputs(y) == 1
}

impl Loss for CrossEntropy {
    fn values(&self, y: Targets<'_>, scores: &[f64], out: &mut [f64]) -> Result<()> {
        if is_binary(y) { Logistic.values(y, scores, out) } else { evaluate(y, scores, Some(out), None) }
    }
}

impl Surrogate for CrossEntropy {
    fn derivatives(&self, y: Targets<'_>, scores: &[f64], first: &mut [f64], second: Option<&mut [f64]>) -> Result<()> {
        if is_binary(y) {
            return Logistic.derivatives(y, scores, first, second);
        }
        evaluate(y, scores, None, Some(first))?;
        if let Some(second) = second {
            check::length("derivatives", scores.len(), second.len())?;
            // A first derivative is p or p − 1, and p(1 − p) is the same function of the size of either.
            second.iter_mut().zip(first).for_each(|(second, first)| *second = first.abs() * (1.0 - first.abs()));
        }
        Ok(())
    }

    fn values_and_slopes(&self, y: Targets<'_>, scores: &[f64], values: &mut [f64], first: &mut [f64]) -> Result<()> {
        if is_binary(y) {
            return Logistic.values_and_slopes(y, scores, values, first);
        }
        evaluate(y, scores, Some(values), Some(first))
    }

    fn smoothness(&self) -> Option<f64> {
        Some(0.5)
    }
}
