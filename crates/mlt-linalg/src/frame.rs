//! A shift and a scale for each column, under which sums of squares neither cancel nor leave the range of `f32`.

use mlt_core::{Features, Row};

/// Rows that a guess looks at. Their mean is within about a sixth of a deviation of the column's.
const SAMPLE_ROWS: usize = 32;

/// Shows a column `x` as `z = (x − shift) · scale`.
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// One for each of the [dense columns](Features::n_dense_columns). Shifting the others would fill in their zeros.
    pub shift: Vec<f64>,
    /// One for each column. Powers of two add no rounding.
    pub scale: Vec<f64>,
}

impl Frame {
    /// Guesses from a few rows of positive weight a frame in which the dense columns have a size near 1 and, if
    /// `centre` is set, a mean near 0. A constant column is then shifted to exactly 0.
    pub fn guess(x: &Features<'_>, weights: Option<&[f64]>, centre: bool) -> Self {
        let (dense, step) = (x.n_dense_columns(), x.n_rows().div_ceil(SAMPLE_ROWS).max(1));
        let mut frame = Self { shift: vec![0.0; dense], scale: vec![1.0; x.n_columns()] };
        let counts = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let sample = (0..x.n_rows()).step_by(step).filter_map(|row| (row..x.n_rows().min(row + step)).find(counts));
        let (mut sums, mut count) = (vec![(0.0, 0.0_f64); dense], 0.0);
        for row in sample {
            x.row(row).for_each(|column, value| {
                if let Some((sum, largest)) = sums.get_mut(column) {
                    if centre && count == 0.0 {
                        frame.shift[column] = value;
                    }
                    *sum += value - frame.shift[column];
                    *largest = largest.max((value - frame.shift[column]).abs());
                }
            });
            count += 1.0;
        }
        for ((shift, scale), (sum, largest)) in frame.shift.iter_mut().zip(&mut frame.scale).zip(sums) {
            if centre && largest > 0.0 {
                // Values so far apart that their differences overflow are as well centred as they can be.
                *shift = if sum.is_finite() { *shift + sum / count } else { 0.0 };
            }
            *scale = unit_scale(largest);
        }
        frame
    }

    /// Returns what is subtracted from a column.
    #[inline]
    pub fn shift_of(&self, column: usize) -> f64 {
        self.shift.get(column).copied().unwrap_or(0.0)
    }
}

/// Returns the power of two that brings `size` into `[1, 2)`, or as near as a normal number can; 1 for a size of 0.
#[inline]
pub fn unit_scale(size: f64) -> f64 {
    let exponent = (size.abs().to_bits() >> 52).clamp(1, 2045);
    if size == 0.0 { 1.0 } else { f64::from_bits((2046 - exponent) << 52) }
}

/// Calls `visit` with the column and value of each entry that follows the row's dense columns.
#[inline(always)]
pub(crate) fn for_each_scattered(row: Row<'_>, mut visit: impl FnMut(usize, f64)) {
    // Plain loops, so that `visit` is compiled for the caller's instruction set.
    match row {
        Row::Dense(_) | Row::DenseF32(_) => {}
        Row::Coded { codes, .. } => {
            for &code in codes.iter().filter(|&&code| code >= 0.0) {
                visit(code as u32 as usize, 1.0);
            }
        }
        Row::Sparse { indices, values } => {
            for (&column, &value) in indices.iter().zip(values) {
                visit(column as usize, value);
            }
        }
        Row::SparseF32 { indices, values } => {
            for (&column, &value) in indices.iter().zip(values) {
                visit(column as usize, value.into());
            }
        }
    }
}
