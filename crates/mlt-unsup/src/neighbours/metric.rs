//! The squared distance `Σ (wⱼ (aⱼ/2 − bⱼ/2))²` by which rows are ranked. Halving keeps a difference from overflowing.
//!
//! Invariant: column `j` is added to lane `j mod 16` without fusing, and the lanes along one fixed tree. So a distance
//! has the same bits in every layout and on every CPU, and it cannot fall when a difference grows.

use mlt_core::simd::vectorized;
use mlt_core::{Features, Real, Row};
use mlt_linalg::unit_scale;

use crate::median::median;

pub(super) const LANES: usize = 16;
/// The pairs of rows from which a typical distance is judged.
const SAMPLE: usize = 64;

#[inline(always)]
pub(super) fn difference(a: f64, b: f64, weight: f64) -> f64 {
    (0.5 * a - 0.5 * b) * weight
}

#[inline(always)]
pub(super) fn term(a: f64, b: f64, weight: f64) -> f64 {
    let difference = difference(a, b, weight);
    difference * difference
}

/// Adds eight lanes as [`total`] does when the others are 0.
#[inline(always)]
pub(super) fn total_of_eight(t: [f64; 8]) -> f64 {
    ((t[0] + t[4]) + (t[2] + t[6])) + ((t[1] + t[5]) + (t[3] + t[7]))
}

#[inline(always)]
pub(super) fn total(lanes: [f64; LANES]) -> f64 {
    let mut half = [0.0; 8];
    for lane in 0..8 {
        half[lane] = lanes[lane] + lanes[lane + 8];
    }
    total_of_eight(half)
}

/// The columns' scales in a unit that makes a typical distance about 1, so that its square is far from overflow.
#[derive(Debug)]
pub(super) struct Metric {
    pub weights: Vec<f64>,
    unit: f64,
}

impl Metric {
    pub fn new(x: &Features<'_>, scales: &[f64]) -> Self {
        let sizes = |step: usize| -> Vec<f64> {
            let size = |row: usize| {
                let mut size = 0.0_f64;
                pairs(x.row(row), x.row(row - step), |j, a, b| size = size.max(difference(a, b, scales[j]).abs()));
                size
            };
            (step..x.n_rows()).step_by(step).map(size).filter(|&size| size > 0.0).collect()
        };
        let sampled = sizes(x.n_rows().div_ceil(SAMPLE));
        let mut sizes = if sampled.is_empty() { sizes(1) } else { sampled };
        let unit = if sizes.is_empty() { 1.0 } else { unit_scale(median(&mut sizes)) };
        Self { weights: scales.iter().map(|scale| (scale * unit).min(f64::MAX)).collect(), unit }
    }

    /// Returns the distance, in the caller's units, that a result of [`square`](Self::square) stands for.
    pub fn distance(&self, square: f64) -> f64 {
        square.sqrt() / self.unit * 2.0
    }

    pub fn square(&self, a: Row<'_>, b: Row<'_>) -> f64 {
        match (a, b) {
            (Row::Dense(a), Row::Dense(b)) => dense(a, b, &self.weights),
            (Row::DenseF32(a), Row::DenseF32(b)) => dense(a, b, &self.weights),
            (Row::Dense(a), Row::DenseF32(b)) | (Row::DenseF32(b), Row::Dense(a)) => dense(a, b, &self.weights),
            _ => {
                let mut lanes = [0.0; LANES];
                pairs(a, b, |j, a, b| lanes[j % LANES] += term(a, b, self.weights[j]));
                total(lanes)
            }
        }
    }
}

fn dense<A: Real, B: Real>(a: &[A], b: &[B], weights: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let (weights, rest) = weights.as_chunks::<LANES>();
    let mut lanes = vectorized(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for ((a, b), weights) in a.iter().zip(b).zip(weights) {
                for lane in 0..LANES {
                    lanes[lane] += term(a[lane].into(), b[lane].into(), weights[lane]);
                }
            }
            lanes
        },
    );
    for (((lane, &a), &b), &weight) in lanes.iter_mut().zip(a_rest).zip(b_rest).zip(rest) {
        *lane += term(a.into(), b.into(), weight);
    }
    total(lanes)
}

/// Calls `visit` with each column that either row stores, from left to right, and with both values.
fn pairs(a: Row<'_>, b: Row<'_>, mut visit: impl FnMut(usize, f64, f64)) {
    let mut at = 0;
    let mut next = entry(b, &mut at);
    let mut up_to = |column: usize, value: Option<f64>| {
        let mut other = 0.0;
        while let Some((j, found)) = next.filter(|&(j, _)| j <= column) {
            if j == column {
                other = found;
            } else {
                visit(j, 0.0, found);
            }
            next = entry(b, &mut at);
        }
        if let Some(value) = value {
            visit(column, value, other);
        }
    };
    a.for_each(|column, value| up_to(column, Some(value)));
    up_to(usize::MAX, None);
}

/// Returns the first stored entry from the place `at` on, and moves past it.
#[inline(always)]
fn entry(row: Row<'_>, at: &mut usize) -> Option<(usize, f64)> {
    let place = *at;
    *at += 1;
    match row {
        Row::Dense(values) => values.get(place).map(|&value| (place, value)),
        Row::DenseF32(values) => values.get(place).map(|&value| (place, value.into())),
        Row::Sparse { indices, values } => indices.get(place).map(|&j| (j as usize, values[place])),
        Row::SparseF32 { indices, values } => indices.get(place).map(|&j| (j as usize, values[place].into())),
        Row::Coded { numbers, .. } if place < numbers.len() => Some((place, numbers[place])),
        Row::Coded { numbers, codes } => {
            let codes = codes.get(place - numbers.len()..)?;
            let unknown = codes.iter().position(|&code| code >= 0.0)?;
            *at += unknown;
            Some((codes[unknown] as usize, 1.0))
        }
    }
}
