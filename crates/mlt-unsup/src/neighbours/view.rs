//! A view of the rows in single precision, and their coordinates along a few leading directions.
//!
//! The view of `x` is `z = clamp(w (x/2 − c/2))` on the first columns, for a centre `c`. Clamping, dropping columns and
//! projecting by a matrix of norm at most 1 all shorten distances, so each gives a lower bound. How good the centre and
//! the directions are decides only the speed.

use mlt_core::simd::{axpy, dot, vectorized};
use mlt_core::{Features, Real, Row, Seed};

use super::metric::{LANES, Metric, difference};
use super::tree::Point;
use crate::median::median;

/// The most columns in view. Sums of products of codes then fit in 31 bits.
const MOST_COLUMNS: usize = 1 << 15;
/// The largest value in view. Sums of squares then fit in `f32`.
const LARGEST: f32 = 1e12;
/// More than underflow can move a point in view.
pub(super) const UNDERFLOW: f32 = 1e-15;
/// The rows that give the centre, and the directions.
const SAMPLES: (usize, usize) = (31, 512);
/// The steps of subspace iteration. Empirical.
const STEPS: usize = 4;
/// A sampled row with values above this is shrunk, lest it decide the directions alone.
const OUTLYING: f32 = 8.0;

pub(super) type Lanes = [f32; LANES];

#[derive(Debug)]
pub(super) struct View {
    centre: Vec<f64>,
    weights: Vec<f64>,
    /// The view of a row of zeros.
    zero: Vec<f32>,
    /// For each column, its entry in each direction.
    directions: Vec<Lanes>,
}

impl View {
    pub fn new(x: &Features<'_>, metric: &Metric) -> Self {
        let columns = x.n_columns().min(MOST_COLUMNS);
        let sample = |most: usize| (0..x.n_rows()).step_by(x.n_rows().div_ceil(most));
        let count = sample(SAMPLES.0).len();
        let mut cells = vec![0.0; columns * count];
        for (at, row) in sample(SAMPLES.0).enumerate() {
            x.row(row).for_each(|j, value| cells.get_mut(j * count + at).into_iter().for_each(|cell| *cell = value));
        }
        let centre: Vec<f64> = cells.chunks_exact_mut(count).map(median).collect();
        let weights = metric.weights[..columns].to_vec();
        let zero = centre.iter().zip(&weights).map(|(&centre, &weight)| seen(0.0, centre, weight)).collect();
        let mut view = Self { centre, weights, zero, directions: Vec::new() };

        let width = view.width();
        let mut rows = vec![0.0; sample(SAMPLES.1).len() * width];
        for (row, z) in sample(SAMPLES.1).zip(rows.chunks_exact_mut(width)) {
            view.write(x.row(row), z);
            let shrink = OUTLYING / largest(z).max(OUTLYING);
            z.iter_mut().for_each(|value| *value *= shrink);
        }
        view.directions = leading(&mut rows, width);
        view
    }

    /// Returns the values in the view of a row, padding included.
    pub fn width(&self) -> usize {
        self.centre.len().next_multiple_of(LANES)
    }

    /// Writes the view of a row. Each value is off by at most two roundings.
    pub fn write(&self, row: Row<'_>, z: &mut [f32]) {
        let (z, padding) = z.split_at_mut(self.centre.len());
        padding.fill(0.0);
        match row {
            Row::Dense(values) => self.write_dense(values, z),
            Row::DenseF32(values) => self.write_dense(values, z),
            _ => {
                z.copy_from_slice(&self.zero);
                row.for_each(|j, value| {
                    if let Some(z) = z.get_mut(j) {
                        *z = seen(value, self.centre[j], self.weights[j]);
                    }
                });
            }
        }
    }

    fn write_dense<T: Real>(&self, values: &[T], z: &mut [f32]) {
        vectorized(
            #[inline(always)]
            || {
                for (((z, &value), &centre), &weight) in z.iter_mut().zip(values).zip(&self.centre).zip(&self.weights) {
                    *z = seen(value.into(), centre, weight);
                }
            },
        );
    }

    /// Returns the coordinates of a view, and how far each may be from that of the view without rounding.
    pub fn project(&self, z: &[f32]) -> (Point, f64) {
        // A sum of `n` products with a unit vector errs by at most about `n ε ‖z‖ / 2`, and here `n` is below `width`.
        let margin = (z.len() + 4) as f32 * f32::EPSILON * squared_norm(z).sqrt() + UNDERFLOW;
        (coordinates(z, &self.directions).map(f64::from), margin.into())
    }
}

#[inline(always)]
fn seen(value: f64, centre: f64, weight: f64) -> f32 {
    (difference(value, centre, weight) as f32).clamp(-LARGEST, LARGEST)
}

/// Returns the largest size among values that are not NaN.
#[inline(always)]
pub(super) fn largest(z: &[f32]) -> f32 {
    // Sizes are ordered as their bits are, and a maximum of integers vectorises.
    f32::from_bits(z.iter().fold(0, |most, value| most.max(value.abs().to_bits())))
}

fn squared_norm(z: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for z in z.as_chunks::<LANES>().0 {
        (0..LANES).for_each(|lane| sums[lane] += z[lane] * z[lane]);
    }
    sums.iter().sum()
}

fn coordinates(z: &[f32], directions: &[Lanes]) -> Lanes {
    struct Project<'a>(&'a [f32], &'a [Lanes]);
    impl pulp::WithSimd for Project<'_> {
        type Output = Lanes;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, simd: S) -> Lanes {
            let mut out = Lanes::default();
            for (part, out) in S::as_mut_simd_f32s(&mut out).0.iter_mut().enumerate() {
                // Eight running sums, so that the additions need not wait for each other.
                let mut sums = [simd.splat_f32s(0.0); 8];
                for (z, directions) in self.0.as_chunks::<8>().0.iter().zip(self.1.as_chunks::<8>().0) {
                    for at in 0..8 {
                        let entries = S::as_simd_f32s(&directions[at]).0[part];
                        sums[at] = simd.mul_add_e_f32s(simd.splat_f32s(z[at]), entries, sums[at]);
                    }
                }
                for sum in sums {
                    *out = simd.add_f32s(*out, sum);
                }
            }
            out
        }
    }
    pulp::Arch::new().dispatch(Project(z, directions))
}

/// Returns directions along which `rows` vary much, by subspace iteration. The rows are centred in place.
fn leading(rows: &mut [f32], width: usize) -> Vec<Lanes> {
    let (mut mean, share) = (vec![0.0; width], width as f32 / rows.len() as f32);
    rows.chunks_exact(width).for_each(|z| mean.iter_mut().zip(z).for_each(|(mean, z)| *mean += share * z));
    rows.chunks_exact_mut(width).for_each(|z| z.iter_mut().zip(&mean).for_each(|(z, mean)| *z -= mean));
    let mut rng = Seed::default().derive("directions").rng();
    let mut directions: Vec<Lanes> = (0..width).map(|_| [(); LANES].map(|()| rng.uniform() as f32 - 0.5)).collect();
    for _ in 0..STEPS {
        let mut next = vec![Lanes::default(); width];
        for z in rows.chunks_exact(width) {
            let along = coordinates(z, &directions);
            for (next, z) in next.iter_mut().zip(z) {
                (0..LANES).for_each(|axis| next[axis] += z * along[axis]);
            }
        }
        directions = contraction(&next);
    }
    directions
}

/// Makes directions nearly orthonormal, or 0, and then shrinks them until the matrix has a norm of at most 1.
fn contraction(directions: &[Lanes]) -> Vec<Lanes> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for axis in 0..LANES {
        let mut own: Vec<f64> = directions.iter().map(|entries| entries[axis].into()).collect();
        let before = dot(&own, &own);
        basis.iter().chain(&basis).for_each(|earlier| axpy(-dot(earlier, &own), earlier, &mut own));
        let after = dot(&own, &own);
        let scale = if after > 1e-20 * before { after.sqrt().recip() } else { 0.0 };
        basis.push(own.iter().map(|entry| entry * scale).collect());
    }
    // Gershgorin's theorem bounds the squared norm. The spare covers rounding, to `f32` too.
    let square = basis.iter().map(|a| basis.iter().map(|b| dot(a, b).abs()).sum()).fold(1.0, f64::max);
    let scale = (1.0 - 1e-6) / square.sqrt();
    (0..directions.len()).map(|j| std::array::from_fn(|axis| (basis[axis][j] * scale) as f32)).collect()
}
