//! Subspace iteration with the Rayleigh–Ritz step, in the block form of Davidson (1975).
//!
//! Each pass multiplies a block of new directions by the covariance `C`, and picks the best pairs `(θ, v)` in the span of
//! all directions kept. The next block comes from the residuals `r = Cv − θv`. To second order, a pair can still gain the
//! variance `rᵀ(θ − C)⁻¹r`, where `C` acts outside the span. The search stops on an estimate of that sum, which is no
//! proof: a direction that is orthogonal to everything tried leaves no residual.

use mlt_core::simd::{axpy, dot};
use mlt_core::{Context, Status};

use super::vectors::{Vectors, length};

/// A covariance matrix that is known by its action.
pub trait Covariance {
    /// A residual of this size, relative to the largest eigenvalue, is rounding.
    const ROUNDING: f64;

    /// Multiplies, in one pass over the rows.
    fn times(&mut self, directions: &Vectors) -> Vectors;

    /// Returns the columns' variances.
    fn diagonal(&self) -> &[f64];

    /// Approximates `(θ − C)⁻¹r` for each pair, of which the first `k` are wanted. By default, `C` is taken at its worst
    /// outside the span: as large as the last of the `values`.
    fn correct(&self, mut residuals: Vectors, values: &[f64], _vectors: &Vectors, _k: usize) -> Vectors {
        for (residual, value) in residuals.iter_mut().zip(values) {
            let gap = (value - values[values.len() - 1]).max(length(residual)).max(f64::MIN_POSITIVE);
            residual.iter_mut().for_each(|entry| *entry /= gap);
        }
        residuals
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Search<'a> {
    pub k: usize,
    pub tolerance: f64,
    /// The most passes.
    pub passes: usize,
    pub cx: &'a Context<'a>,
}

#[derive(Debug)]
pub struct Solution {
    pub vectors: Vectors,
    pub values: Vec<f64>,
    pub residual: f64,
    pub passes: usize,
    pub status: Status,
}

impl Search<'_> {
    /// Improves the `start`, whose size is that of every block. Returns `None` if a product is not finite.
    pub fn run<C: Covariance>(&self, start: Vectors, covariance: &mut C) -> Option<Solution> {
        let (k, block, columns) = (self.k, start.count(), start.len);
        let none = Vectors::zeros(0, columns);
        let mut fresh = start.orthonormal(&none);
        let mut pairs = Pairs { values: Vec::new(), vectors: none.clone(), images: none };
        let filler =
            Vectors::random(block - fresh.count(), columns, self.cx.seed().derive("filler")).orthonormal(&fresh);
        fresh.values.extend(filler.values);
        (fresh.count() >= k).then_some(())?;
        let mut passes = 0;
        loop {
            passes += 1;
            pairs.images.values.extend(covariance.times(&fresh).values);
            pairs.vectors.values.append(&mut fresh.values);
            pairs = Pairs::among(&pairs.vectors, &pairs.images, 2 * block)?;

            let (values, residuals) = (&pairs.values, pairs.residuals(block));
            let residual = residuals.iter().take(k).map(length).fold(0.0, f64::max) / values[0].max(f64::MIN_POSITIVE);
            let corrections =
                covariance.correct(residuals.clone(), &values[..residuals.count()], &pairs.vectors.first(block), k);
            let gain: f64 = residuals.iter().zip(corrections.iter()).take(k).map(|(r, t)| dot(r, t).abs()).sum();
            let allowed = self.allowed(&values[..k], covariance.diagonal());
            let missed = pairs.missed_column(k, covariance.diagonal(), C::ROUNDING);

            let status = if missed.is_none() && (gain <= allowed || residual <= C::ROUNDING) {
                Status::Converged
            } else if self.cx.report("fitting", (allowed / gain).clamp(0.0, 1.0).powf(0.25)).is_break() {
                Status::Cancelled
            } else {
                fresh = corrections;
                if let (Some(column), Some(last)) = (missed, fresh.iter_mut().last()) {
                    last.fill(0.0);
                    last[column] = 1.0;
                }
                fresh = fresh.orthonormal(&pairs.vectors).first(columns - pairs.vectors.count());
                if fresh.count() > 0 && passes < self.passes {
                    continue;
                }
                Status::Budget
            };
            return Some(pairs.into_solution(k, residual, passes, status));
        }
    }

    /// Returns the gain that may be left beside components of these `values`.
    pub fn allowed(&self, values: &[f64], variances: &[f64]) -> f64 {
        let explained: f64 = values.iter().sum();
        self.tolerance * explained.min(variances.iter().sum::<f64>() - explained)
    }
}

/// Ritz pairs by falling value, with the images `Cv`.
#[derive(Debug)]
pub struct Pairs {
    pub values: Vec<f64>,
    pub vectors: Vectors,
    pub images: Vectors,
}

impl Pairs {
    /// Finds the best `count` in the span of an orthonormal `basis`.
    pub fn among(basis: &Vectors, images: &Vectors, count: usize) -> Option<Self> {
        let (values, rotation) = basis.inner(images).leading(count)?;
        Some(Self { values, vectors: basis.combined(&rotation), images: images.combined(&rotation) })
    }

    pub fn residuals(&self, count: usize) -> Vectors {
        let mut residuals = self.images.first(count);
        residuals.iter_mut().zip(self.vectors.iter()).zip(&self.values).for_each(|((r, v), value)| axpy(-value, v, r));
        residuals
    }

    /// Returns a column that the first `k` pairs leave with clearly more variance than the last of them has, which shows that
    /// a better one exists.
    pub fn missed_column(&self, k: usize, variances: &[f64], rounding: f64) -> Option<usize> {
        let mut left = variances.to_vec();
        for (vector, value) in self.vectors.iter().zip(&self.values[..k]) {
            left.iter_mut().zip(vector).for_each(|(left, entry)| *left -= value * entry * entry);
        }
        left.iter().position(|&left| left > 1.01 * self.values[k - 1] + 100.0 * rounding * self.values[0])
    }

    pub fn into_solution(self, k: usize, residual: f64, passes: usize, status: Status) -> Solution {
        Solution { vectors: self.vectors.first(k), values: self.values[..k].to_vec(), residual, passes, status }
    }
}
