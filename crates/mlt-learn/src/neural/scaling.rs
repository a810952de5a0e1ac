//! Bringing features and targets to about unit size, in `f64`, before they are rounded to `f32`.

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_core::{Dataset, Features, Result, Row};

use crate::kernel::Columns;

/// No training value ends up further from 0 than this. Dividing by the deviation alone would magnify a column that is
/// nearly always the same, such as a pixel near the edge. Empirical.
const FARTHEST: f64 = 10.0;

/// `x ↦ (x − shift) · scale`. There are no scales, or one for each column; shifts are for the leading columns.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scaling {
    pub shifts: Vec<f64>,
    pub scales: Vec<f64>,
}

impl Scaling {
    /// Standardises each number.
    pub fn of_columns(data: &Dataset<'_>) -> Result<Self> {
        let (frame, x) = (Columns::measure(data, None, true, true)?.frame, data.features());
        let (shifts, mut scales) = (frame.shift, frame.scale);
        for (scale, farthest) in scales.iter_mut().zip(farthest(x, &shifts)) {
            *scale = scale.min(FARTHEST / farthest);
        }
        Ok(Self { shifts, scales })
    }

    /// Divides all pixels by the largest, which keeps an image's zeros and its contrasts.
    pub fn of_pixels(x: &Features<'_>) -> Self {
        let scale = farthest(x, &[]).into_iter().fold(0.0, f64::max).recip();
        Self { shifts: Vec::new(), scales: vec![if scale.is_normal() { scale } else { 1.0 }; x.n_columns()] }
    }

    /// Writes the scaled row, and tells whether it is finite.
    pub fn write(&self, row: Row<'_>, out: &mut [f32]) -> bool {
        vectorized(
            #[inline(always)]
            || {
                match row {
                    Row::Dense(values) => self.write_dense(values, out),
                    Row::DenseF32(values) => self.write_dense(values, out),
                    _ => {
                        out.fill(0.0);
                        let zeros = self.shifts.iter().zip(&self.scales).map(|(shift, scale)| -shift * scale);
                        out.iter_mut().zip(zeros).for_each(|(out, zero)| *out = zero as f32);
                        row.for_each(|at, value| {
                            let shifted = value - self.shifts.get(at).unwrap_or(&0.0);
                            out[at] = (shifted * self.scales.get(at).unwrap_or(&1.0)) as f32;
                        });
                    }
                }
                out.iter().fold(true, |all, value| all & value.is_finite())
            },
        )
    }

    #[inline(always)]
    fn write_dense<T: Copy + Into<f64>>(&self, values: &[T], out: &mut [f32]) {
        if self.scales.is_empty() {
            return out.iter_mut().zip(values).for_each(|(out, &value)| *out = value.into() as f32);
        }
        let (shifted, rest) = out.split_at_mut(self.shifts.len());
        for (((out, &value), shift), scale) in shifted.iter_mut().zip(values).zip(&self.shifts).zip(&self.scales) {
            *out = ((value.into() - shift) * scale) as f32;
        }
        for ((out, &value), scale) in rest.iter_mut().zip(&values[shifted.len()..]).zip(&self.scales[shifted.len()..]) {
            *out = (value.into() * scale) as f32;
        }
    }
}

/// Returns how far each column's stored values get from its shift.
fn farthest(x: &Features<'_>, shifts: &[f64]) -> Vec<f64> {
    let block = |rows: std::ops::Range<usize>| {
        let mut farthest = vec![0.0_f64; x.n_columns()];
        for row in rows {
            x.row(row).for_each(|at, value| {
                farthest[at] = farthest[at].max((value - shifts.get(at).unwrap_or(&0.0)).abs());
            });
        }
        farthest
    };
    Blocks::new(x.n_rows(), x.entries_per_row())
        .reduce(block, |all, part| all.iter_mut().zip(part).for_each(|(all, part)| *all = all.max(part)))
}

/// `output ↦ centre + unit · output`: how a network's output becomes a score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Units {
    pub centre: f64,
    pub unit: f64,
}

impl Units {
    pub const PLAIN: Self = Self { centre: 0.0, unit: 1.0 };

    /// Returns the weighted mean and deviation of `targets`, without overflow. The unit of equal targets is 0.
    pub fn of(targets: &[f64], weights: Option<&[f64]>) -> Self {
        let largest = targets.iter().fold(f64::MIN_POSITIVE, |all, y| y.abs().max(all));
        let total = weights.map_or(targets.len() as f64, |weights| weights.iter().sum());
        let shares =
            || (0..targets.len()).map(|at| (weights.map_or(1.0, |own| own[at]) / total, targets[at] / largest));
        let mean: f64 = shares().map(|(share, y)| share * y).sum();
        let variance: f64 = shares().map(|(share, y)| share * (y - mean).powi(2)).sum();
        Self { centre: mean * largest, unit: variance.sqrt() * largest }
    }

    /// Returns the output that stands for `target`.
    pub fn output(self, target: f64) -> f64 {
        if self.unit > 0.0 { (target / 2.0 - self.centre / 2.0) / self.unit * 2.0 } else { 0.0 }
    }
}
