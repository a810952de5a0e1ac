//! Bringing features and targets to about unit size, in `f64`, before they are rounded to `f32`.

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_core::{Dataset, Features, Result, Row};

use super::layout::WIDE_ROW;
use crate::kernel::Columns;

/// No training value ends up further from 0 than this. Dividing by the deviation alone would magnify a column that is
/// nearly always the same, such as a pixel near the edge. Empirical.
const FARTHEST: f64 = 10.0;
/// In a wide row, a column that starts at 0 is not centred if its mean is within so many deviations of that. Its zeros then
/// stay zeros, which a dense layer skips.
const NEAR_ZERO: f64 = 2.0;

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
        let (mut shifts, mut scales) = (frame.shift, frame.scale);
        for (at, (least, most)) in ends_of(x).into_iter().enumerate().filter(|(_, ends)| *ends != NO_ENDS) {
            if least == 0.0
                && x.n_columns() >= WIDE_ROW
                && shifts.get(at).is_some_and(|mean| mean * scales[at] <= NEAR_ZERO)
            {
                shifts[at] = 0.0;
            }
            let shift = shifts.get(at).unwrap_or(&0.0);
            scales[at] = scales[at].min(FARTHEST / (most - shift).abs().max((least - shift).abs()));
        }
        Ok(Self { shifts, scales })
    }

    /// Takes each of an image's `channels` to the range from 0 to 1, which keeps its contrasts and a background of zeros.
    pub fn of_pixels(x: &Features<'_>, channels: usize) -> Self {
        let (mut ends, columns) = (vec![NO_ENDS; channels], x.n_columns());
        for (column, own) in ends_of(x).into_iter().enumerate() {
            ends[column % channels] =
                wider(ends[column % channels], if x.is_sparse() { wider(own, (0.0, 0.0)) } else { own });
        }
        let scale =
            |(least, most): &(f64, f64)| Some((most - least).recip()).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let shifted = if ends.iter().all(|ends| ends.0 == 0.0) { 0 } else { columns };
        Self {
            shifts: ends.iter().map(|ends| ends.0).cycle().take(shifted).collect(),
            scales: ends.iter().map(scale).cycle().take(columns).collect(),
        }
    }

    /// Returns the scaled `value` of one column.
    #[inline(always)]
    pub fn apply(&self, column: usize, value: f64) -> f32 {
        ((value - self.shifts.get(column).unwrap_or(&0.0)) * self.scales.get(column).unwrap_or(&1.0)) as f32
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
                        row.for_each(|at, value| out[at] = self.apply(at, value));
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

const NO_ENDS: (f64, f64) = (f64::MAX, f64::MIN);

fn wider(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0.min(b.0), a.1.max(b.1))
}

/// Returns the least and the largest of each column's stored finite values.
fn ends_of(x: &Features<'_>) -> Vec<(f64, f64)> {
    let block = |rows: std::ops::Range<usize>| {
        let mut ends = vec![NO_ENDS; x.n_columns()];
        for row in rows {
            x.row(row).for_each(|at, value| {
                ends[at] = wider(ends[at], if value.is_finite() { (value, value) } else { NO_ENDS })
            });
        }
        ends
    };
    Blocks::new(x.n_rows(), x.entries_per_row())
        .reduce(block, |all, part| all.iter_mut().zip(part).for_each(|(all, part)| *all = wider(*all, part)))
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
