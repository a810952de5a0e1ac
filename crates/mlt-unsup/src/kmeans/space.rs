//! The rows to be clustered, with an origin and a unit in which typical rows fit single precision.
//!
//! Both come from medians of a few rows, so outliers move neither. A poor choice costs time and never changes a label.

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_core::{Error, Features, Row};
use mlt_linalg::single::Buffer;
use mlt_linalg::unit_scale;

use super::centres::{Centres, OVERFLOW, is_scattered, written};
use crate::median::median;

/// The rows that decide the origin and the unit.
const PROBES: usize = 31;

/// At least one row.
pub(super) struct Space<'a> {
    pub x: &'a Features<'a>,
    pub scales: &'a [f64],
    pub origin: Vec<f64>,
    /// The power of two that multiplies every length.
    pub unit: f64,
    /// Whether rows are never written out in full.
    pub scattered: bool,
    factors: Vec<f64>,
    /// The origin and the factors for rows in single precision, if they fit it.
    single: Option<(Buffer, Buffer)>,
}

/// Returns at most `most` evenly spaced indices below `n`.
pub(super) fn spaced(n: usize, most: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    (0..n).step_by(n.div_ceil(most))
}

/// Stops the compiler from vectorising, with gathers, a loop whose body is already one vector.
#[inline(always)]
pub(super) fn keep_lanes() {
    std::hint::black_box(());
}

impl<'a> Space<'a> {
    pub fn new(x: &'a Features<'a>, scales: &'a [f64]) -> Self {
        let (columns, probes) = (x.n_columns(), spaced(x.n_rows(), PROBES));
        let (scattered, count) = (is_scattered(x.row(0), columns), probes.len());
        let mut origin = vec![0.0; columns];
        if !scattered {
            let mut values = vec![0.0; columns * count];
            for (at, row) in probes.clone().enumerate() {
                x.row(row).for_each(|column, value| values[column * count + at] = value);
            }
            origin = values.chunks_exact_mut(count).map(median).collect();
        }
        let size = |row, origin: &[f64]| {
            let mut most = 0.0_f64;
            x.row(row).for_each(|column, value| most = most.max((value - origin[column]).abs() * scales[column]));
            most
        };
        let mut sizes: Vec<_> = probes.map(|row| size(row, &origin)).filter(|&size| size > 0.0).collect();
        if sizes.is_empty() {
            sizes.extend((0..x.n_rows()).map(|row| size(row, &origin)).find(|&size| size > 0.0));
        }
        let unit = unit_scale(median(&mut sizes));
        let factors: Vec<_> = scales.iter().map(|scale| scale * unit).collect();
        let rounded = |values: &[f64]| {
            let mut out = Buffer::zeros(columns);
            out.iter_mut().zip(values).for_each(|(out, &value)| *out = value as f32);
            out
        };
        // The origin is made of the rows' own values, so it is exact in their precision.
        let fits = matches!(x.row(0), Row::DenseF32(_)) && factors.iter().all(|&f| f == 0.0 || (f as f32).is_normal());
        let single = fits.then(|| (rounded(&origin), rounded(&factors)));
        Self { x, scales, origin, unit, scattered, factors, single }
    }

    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    pub fn n_columns(&self) -> usize {
        self.scales.len()
    }

    /// Returns the values that a distance reads.
    pub fn row_work(&self) -> usize {
        if self.scattered { self.x.entries_per_row() } else { self.n_columns() }
    }

    /// Explains a distance that is not finite.
    pub fn fault(&self) -> Error {
        self.x.check_finite().err().unwrap_or(OVERFLOW)
    }

    /// Writes a row's scaled offset from the origin to every `STEP`-th place of `out`.
    #[inline(always)]
    pub fn write<const STEP: usize>(&self, row: Row<'_>, out: &mut [f32], scratch: &mut Vec<f64>) {
        let (frame, offset) =
            ((&self.origin[..], &self.factors[..]), |x: f64, origin: f64, factor: f64| ((x - origin) * factor) as f32);
        match (row, &self.single) {
            (Row::DenseF32(values), Some((origin, factors))) => {
                offsets::<_, _, STEP>(values, (origin, factors), out, |x, origin, factor| (x - origin) * factor)
            }
            (Row::Dense(values), _) => offsets::<_, _, STEP>(values, frame, out, offset),
            _ => offsets::<_, _, STEP>(written(row, self.n_columns(), scratch), frame, out, offset),
        }
    }

    /// Returns the square of `unit` times each row's distance to the centre that `label` gives it.
    pub fn squares(&self, centres: &Centres, unit: f64, label: impl Fn(usize) -> u32 + Sync) -> Vec<f64> {
        let mut squares = vec![0.0; self.n_rows()];
        Blocks::new(self.n_rows(), self.row_work()).for_each_mut(&mut squares, 1, |rows, out| {
            let mut scratch = Vec::new();
            vectorized(
                #[inline(always)]
                || {
                    for (row, out) in rows.zip(out) {
                        *out = centres.square_to(label(row) as usize, self.x.row(row), unit, &mut scratch);
                    }
                },
            );
        });
        squares
    }

    /// Returns the given rows as centres.
    pub fn centres_at(&self, rows: &[usize]) -> Centres {
        let mut values = vec![0.0; rows.len() * self.n_columns()];
        values.chunks_exact_mut(self.n_columns()).zip(rows).for_each(|(out, &row)| self.x.row(row).write(out));
        Centres::unchecked(values, self.scales.to_vec())
    }
}

/// Writes `offset(value, origin, factor)` of each column to every `STEP`-th place of `out`.
#[inline(always)]
fn offsets<T: Copy, F: Copy, const STEP: usize>(
    values: &[T],
    (origin, factors): (&[F], &[F]),
    out: &mut [f32],
    offset: impl Fn(T, F, F) -> f32,
) {
    const LANES: usize = 16;
    let n = values.len();
    let (origin, factors, out) = (&origin[..n], &factors[..n], &mut out[..(n - 1) * STEP + 1]);
    let mut done = 0;
    if STEP == 1 {
        let inputs = values.as_chunks::<LANES>().0.iter().zip(origin.as_chunks::<LANES>().0);
        let outputs = factors.as_chunks::<LANES>().0.iter().zip(out.as_chunks_mut::<LANES>().0);
        for ((x, origin), (factors, out)) in inputs.zip(outputs) {
            let mut lanes = [0.0; LANES];
            for lane in 0..LANES {
                lanes[lane] = offset(x[lane], origin[lane], factors[lane]);
            }
            *out = lanes;
            keep_lanes();
        }
        done = n - n % LANES;
    }
    for column in done..n {
        out[column * STEP] = offset(values[column], origin[column], factors[column]);
    }
}
