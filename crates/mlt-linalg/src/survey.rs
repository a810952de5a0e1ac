//! The weighted mean and deviation of each column, without cancellation or overflow, as a rule from one pass.
//!
//! Invariant: the data is read, never copied. Rows of weight 0 count for nothing, but must be finite too.

use mlt_core::{Error, Features, Result};

use crate::{Frame, Moments, Precision, Target, moments, unit_scale};

/// A column whose values all lie this close to their centre, relative to its size, varies by rounding alone.
const CONSTANT: f64 = 2.0 * f64::EPSILON;
/// Sizes from the reciprocal of this up to it can be squared and summed in single precision.
const SAFE_SIZE: f64 = 1e9;
/// Passes in which to find a frame. One is the rule; a column that a sample of rows misjudges takes up to three more.
const MOST_PASSES: usize = 5;

/// The error for data whose sums leave the range of `f64`.
pub const OUT_OF_RANGE: Error = Error::Numerical {
    what: "fitting",
    reason: "the values are so large or so small that their products are out of range; rescale the columns or target",
};

/// Where each column lies, and how widely.
///
/// ```
/// let x = mlt_core::Features::dense(&[1e9 + 1.0, 5.0, 1e9 + 3.0, 5.0], 2, 2)?;
/// let survey = mlt_linalg::Survey::of(&x, None)?;
/// assert_eq!((survey.mean(0), survey.spreads), (1e9 + 2.0, vec![1.0, 0.0]));
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Survey {
    /// Shifts the dense columns to near their means, and gives every column a size that is safe in single precision.
    pub frame: Frame,
    /// The mean of each shifted column, in the input's units.
    pub offsets: Vec<f64>,
    /// Each column's deviation. It is exactly 0 for a column that varies by rounding at most.
    pub spreads: Vec<f64>,
}

impl Survey {
    /// Measures the columns of `x`, some row of which has weight.
    ///
    /// # Errors
    /// [`Error::NotFinite`] for a value that is not finite; [`OUT_OF_RANGE`] if the sums cannot be kept in range.
    pub fn of(x: &Features<'_>, weights: Option<&[f64]>) -> Result<Self> {
        Ok(Self::with_moments(x, weights, true, None, None)?.0)
    }

    /// Also returns the [`moments`] in the frame, from the same pass. Unless it is to `centre`, shifts and offsets are
    /// 0, and spreads are root mean squares.
    ///
    /// # Errors
    /// As [`of`](Self::of).
    pub fn with_moments(
        x: &Features<'_>,
        weights: Option<&[f64]>,
        centre: bool,
        target: Option<Target<'_>>,
        gram: Option<Precision>,
    ) -> Result<(Self, Moments)> {
        let (frame, moments) = settle(x, weights, centre, |frame| moments(x, frame, weights, target, gram))?;
        let (mut offsets, mut spreads) = (vec![0.0; x.n_columns()], vec![0.0; x.n_columns()]);
        let mut cancelled = Vec::new();
        for (j, scale) in frame.scale.iter().enumerate() {
            let mean = if centre { moments.means[j] } else { 0.0 };
            let variance = moments.squares[j] - mean * mean;
            offsets[j] = mean / scale;
            if !is_constant(&frame, &moments, j) {
                spreads[j] = variance.max(0.0).sqrt() / scale;
                if variance < 1e-3 * moments.squares[j] {
                    cancelled.push(j);
                }
            }
        }
        let mut survey = Self { frame, offsets, spreads };
        if !cancelled.is_empty() {
            survey.remeasure(x, weights, &cancelled);
        }
        Ok((survey, moments))
    }

    /// Returns a column's mean.
    pub fn mean(&self, column: usize) -> f64 {
        self.frame.shift_of(column) + self.offsets[column]
    }

    /// Measures again, about their means, the columns that are far from 0 but cannot be shifted.
    #[cold]
    fn remeasure(&mut self, x: &Features<'_>, weights: Option<&[f64]>, columns: &[usize]) {
        let heaviest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let mut sums = vec![[0.0_f64; 3]; columns.len()];
        let (mut values, mut ranges) = (vec![0.0; columns.len()], vec![(f64::MAX, f64::MIN); columns.len()]);
        for row in (0..x.n_rows()).filter(|&row| weight(row) > 0.0) {
            values.fill(0.0);
            x.row(row).for_each(|j, value| columns.binary_search(&j).into_iter().for_each(|at| values[at] = value));
            let share = weight(row) / heaviest;
            for (at, &j) in columns.iter().enumerate() {
                let z = (values[at] - self.frame.shift_of(j) - self.offsets[j]) * self.frame.scale[j];
                sums[at] = [sums[at][0] + share, sums[at][1] + share * z, sums[at][2] + share * z * z];
                ranges[at] = (ranges[at].0.min(values[at]), ranges[at].1.max(values[at]));
            }
        }
        for ((&j, [total, sum, square]), (least, most)) in columns.iter().zip(sums).zip(ranges) {
            let (mean, varies) = (sum / total, most - least > 2.0 * CONSTANT * most.abs());
            self.offsets[j] += mean / self.frame.scale[j];
            let variance = if varies { (square / total - mean * mean).max(0.0) } else { 0.0 };
            self.spreads[j] = variance.sqrt() / self.frame.scale[j];
        }
    }
}

fn is_constant(frame: &Frame, moments: &Moments, column: usize) -> bool {
    moments.largest[column] / frame.scale[column] <= CONSTANT * frame.shift_of(column).abs()
}

/// Guesses a frame, and corrects it until the moments measured in it have neither cancelled nor left their range.
fn settle(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    centre: bool,
    measure: impl Fn(&Frame) -> Moments,
) -> Result<(Frame, Moments)> {
    let mut frame = Frame::guess(x, weights, centre);
    for pass in 1..=MOST_PASSES {
        let moments = measure(&frame);
        if moments.means.iter().any(|mean| !mean.is_finite()) {
            x.check_finite()?;
        }
        let mut settled = true;
        for j in 0..x.n_columns() {
            let (mean, square, largest) = (moments.means[j], moments.squares[j], moments.largest[j]);
            let size = if square.is_normal() { square.sqrt() } else { largest };
            // No scale lifts the least subnormal numbers into range, but their squares are then normal in `f64`.
            let least = if frame.scale[j] < unit_scale(f64::MIN_POSITIVE) { SAFE_SIZE.recip() } else { 0.0 };
            let in_range = largest == 0.0 || (least..SAFE_SIZE).contains(&size);
            // With very uneven weights, no number may lie within a few deviations of the mean.
            let off_centre = centre && j < frame.shift.len() && mean * mean > 0.75 * square && pass < MOST_PASSES;
            if !in_range {
                frame.scale[j] = unit_scale((size.min(f64::MAX) / frame.scale[j]).max(f64::MIN_POSITIVE));
            } else if off_centre && !is_constant(&frame, &moments, j) {
                frame.shift[j] += mean / frame.scale[j];
            } else if mean.is_finite() {
                continue;
            }
            settled = false;
        }
        if settled {
            return Ok((frame, moments));
        }
    }
    Err(OUT_OF_RANGE)
}
