//! The rows `z = (x − mean) · factor`, which are never stored, and their products in double precision.
//!
//! Dense columns have their mean subtracted before anything is multiplied. The means of the others, which would fill in
//! their zeros, are taken out of the products.

use std::ops::Range;

use mlt_core::Features;
use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, dot, vectorized};
use mlt_linalg::{Frame, Shifted, unit_scale};

use super::Spread;
use super::subspace::Covariance;
use super::vectors::Vectors;

#[derive(Debug)]
pub struct Centred<'a> {
    pub x: &'a Features<'a>,
    pub means: Vec<f64>,
    /// For each column, `zoom` over its unit.
    pub factors: Vec<f64>,
    /// The variance of each column of `z`.
    pub variances: Vec<f64>,
    /// The power of two that brings the largest deviation near 1.
    pub zoom: f64,
}

impl<'a> Centred<'a> {
    pub fn new(x: &'a Features<'a>, Spread { means, deviations }: Spread, units: &[f64]) -> Self {
        let sizes = || deviations.iter().zip(units).map(|(deviation, unit)| deviation / unit);
        let zoom = unit_scale(sizes().fold(0.0, f64::max));
        let variances = sizes().map(|size| (size * zoom).powi(2)).collect();
        Self { x, means, factors: units.iter().map(|unit| zoom / unit).collect(), variances, zoom }
    }

    pub fn total(&self) -> f64 {
        self.variances.iter().sum()
    }

    pub fn frame(&self) -> Frame {
        Frame { shift: self.means[..self.x.n_dense_columns()].to_vec(), scale: self.factors.clone() }
    }

    /// Returns some rows of `Z`.
    pub fn rows(&self, rows: Range<usize>) -> Vectors {
        let mut out = Vectors::zeros(rows.len(), self.means.len());
        for (row, z) in rows.zip(out.iter_mut()) {
            self.x.row(row).write(z);
            axpy(-1.0, &self.means, z);
        }
        self.scaled(out)
    }

    fn scaled(&self, mut vectors: Vectors) -> Vectors {
        vectors
            .iter_mut()
            .for_each(|own| own.iter_mut().zip(&self.factors).for_each(|(entry, factor)| *entry *= factor));
        vectors
    }

    /// Returns `ZᵀR`, where `link` turns some rows' products with `directions` (or zeros) into those rows of `R`.
    pub fn sweep(
        &self,
        count: usize,
        directions: Option<&Vectors>,
        link: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Vectors {
        let (x, dense, columns) = (self.x, self.x.n_dense_columns(), self.means.len());
        let mut w = directions.map(|directions| self.scaled(directions.clone()));
        let mut offsets = vec![0.0; count];
        for (offset, w) in offsets.iter_mut().zip(w.iter().flat_map(Vectors::iter)) {
            *offset = dot(&w[dense..], &self.means[dense..]);
        }
        // With a column's entries side by side, a sparse value touches few cache lines.
        w = w.map(|w| if x.is_sparse() { w.transposed() } else { w });
        let block = |rows: Range<usize>| {
            let (mut sums, mut totals) = (vec![0.0; count * columns], vec![0.0; count]);
            let mut link = |tile: Range<usize>, scores: &mut [f64]| {
                scores.chunks_exact_mut(count).for_each(|own| own.iter_mut().zip(&offsets).for_each(|(a, b)| *a -= b));
                link(tile, scores);
                scores.chunks_exact(count).for_each(|own| totals.iter_mut().zip(own).for_each(|(a, b)| *a += b));
            };
            let w = w.as_ref().map(|w| &w.values[..]);
            if x.is_sparse() {
                sweep_sparse(x, rows, count, w, &mut sums, &mut link);
            } else {
                Shifted::new(x, &self.means[..dense]).sweep(rows, count, w, Some(&mut sums), &mut link);
            }
            [sums, totals]
        };
        // Setting up a block's sums must cost far less than its rows.
        let least = (8 * columns / x.entries_per_row().max(1)).max(256).min(x.n_rows().div_ceil(2));
        let [values, totals] = Blocks::new(x.n_rows(), 2 * count * x.entries_per_row())
            .at_least(least)
            .reduce(block, |all, part| all.iter_mut().zip(part).for_each(|(all, part)| axpy(1.0, &part, all)));
        let mut sums =
            if x.is_sparse() { Vectors { values, len: count }.transposed() } else { Vectors { values, len: columns } };
        sums.iter_mut().zip(totals).for_each(|(sums, total)| axpy(-total, &self.means[dense..], &mut sums[dense..]));
        self.scaled(sums)
    }
}

/// Is [`Shifted::sweep`] for sparse rows, with `count` entries for one column after another in `w` and `sums`.
fn sweep_sparse(
    x: &Features<'_>,
    rows: Range<usize>,
    count: usize,
    w: Option<&[f64]>,
    sums: &mut [f64],
    link: &mut dyn FnMut(Range<usize>, &mut [f64]),
) {
    let (mut scores, mut entries) = (vec![0.0; count], Vec::new());
    vectorized(
        #[inline(always)]
        || {
            for row in rows {
                entries.clear();
                x.row(row).for_each(|column, value| entries.push((column * count, value)));
                scores.fill(0.0);
                if let Some(w) = w {
                    for &(start, value) in &entries {
                        scores.iter_mut().zip(&w[start..]).for_each(|(score, w)| *score += value * w);
                    }
                }
                link(row..row + 1, &mut scores);
                for &(start, value) in &entries {
                    sums[start..].iter_mut().zip(&scores).for_each(|(sum, score)| *sum += value * score);
                }
            }
        },
    );
}

impl Covariance for &Centred<'_> {
    const ROUNDING: f64 = 1e-12;

    fn times(&mut self, directions: &Vectors) -> Vectors {
        let share = (self.x.n_rows() as f64).recip();
        self.sweep(directions.count(), Some(directions), |_, scores| {
            scores.iter_mut().for_each(|score| *score *= share)
        })
    }

    fn diagonal(&self) -> &[f64] {
        &self.variances
    }
}
