//! A few long vectors, and the products between such sets.

use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, dot};
use mlt_core::{Features, Seed};
use mlt_linalg::{Eigen, Shifted, unit_scale};

/// A vector that keeps less than this share of its length, once the others are taken out, is only rounding.
const DEPENDENT: f64 = 1e-10;

/// Vectors of one length, one after another.
#[derive(Debug, Clone)]
pub struct Vectors {
    pub values: Vec<f64>,
    pub len: usize,
}

impl Vectors {
    pub fn zeros(count: usize, len: usize) -> Self {
        Self { values: vec![0.0; count * len], len }
    }

    pub fn random(count: usize, len: usize, seed: Seed) -> Self {
        let mut rng = seed.rng();
        Self { values: (0..count * len).map(|_| rng.uniform() - 0.5).collect(), len }
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(self.len)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.values.chunks_exact_mut(self.len)
    }

    /// Copies the first `count`, or all if there are fewer.
    pub fn first(&self, count: usize) -> Self {
        Self { values: self.values[..self.count().min(count) * self.len].to_vec(), len: self.len }
    }

    pub fn transposed(&self) -> Self {
        let mut out = Self::zeros(self.len, self.count());
        for (at, entries) in out.iter_mut().enumerate() {
            entries.iter_mut().zip(self.iter()).for_each(|(entry, vector)| *entry = vector[at]);
        }
        out
    }

    fn matrix(&self) -> Features<'_> {
        Features::dense(&self.values, self.count(), self.len).expect("the vectors are whole")
    }

    /// Returns, for each of these vectors, its inner products with the `others`.
    pub fn inner(&self, others: &Self) -> Self {
        let (x, zeros) = (others.matrix(), vec![0.0; self.len]);
        let mut out = Self::zeros(self.count(), others.count());
        let blocks = Blocks::new(self.count(), others.values.len() / 4).at_least(share(self.count()));
        blocks.for_each_mut(&mut out.values, others.count(), |own, out| {
            let (count, w) = (own.len(), &self.values[own.start * self.len..own.end * self.len]);
            Shifted::new(&x, &zeros).sweep(0..others.count(), count, Some(w), None, &mut |tile, scores| {
                for (other, scores) in tile.zip(scores.chunks_exact(count)) {
                    out[other..].iter_mut().step_by(others.count()).zip(scores).for_each(|(out, score)| *out = *score);
                }
            });
        });
        out
    }

    /// Returns one combination of these vectors for each vector of `weights`.
    pub fn combined(&self, weights: &Self) -> Self {
        let (x, zeros, mut out) = (self.matrix(), vec![0.0; self.len], Self::zeros(weights.count(), self.len));
        let blocks = Blocks::new(weights.count(), self.values.len() / 4).at_least(share(weights.count()));
        blocks.for_each_mut(&mut out.values, self.len, |own, out| {
            let (count, values) = (own.len(), weights.values[own.start * weights.len..own.end * weights.len].to_vec());
            let weights = Self { values, len: weights.len }.transposed();
            Shifted::new(&x, &zeros).sweep(0..self.count(), count, None, Some(out), &mut |tile, factors| {
                factors.copy_from_slice(&weights.values[tile.start * count..tile.end * count]);
            });
        });
        out
    }

    /// Takes out the parts along the orthonormal `basis`.
    pub fn project_out(&mut self, basis: &Self) {
        if basis.count() > 0 && self.count() > 0 {
            axpy(-1.0, &basis.combined(&self.inner(basis)).values, &mut self.values);
        }
    }

    /// Returns orthonormal vectors that, with the orthonormal `basis`, span these too; perhaps fewer. Gram–Schmidt is repeated
    /// where a vector loses much of its length, and twice is enough (Giraud, Langou and Rozložník, 2005).
    pub fn orthonormal(mut self, basis: &Self) -> Self {
        for vector in self.iter_mut() {
            let scale = unit_scale(vector.iter().fold(0.0, |largest, entry| entry.abs().max(largest)));
            vector.iter_mut().for_each(|entry| *entry *= scale);
        }
        for _ in 0..2 {
            let before: Vec<f64> = self.iter().map(length).collect();
            self.project_out(basis);
            let (mut kept, mut least) = (Self::zeros(0, self.len), 1.0_f64);
            for (vector, before) in self.iter_mut().zip(before) {
                kept.iter().for_each(|earlier| axpy(-dot(earlier, vector), earlier, vector));
                let after = length(vector);
                if after > DEPENDENT * before {
                    let shrink = after.recip();
                    kept.values.extend(vector.iter().map(|entry| entry * shrink));
                    least = least.min(after / before);
                }
            }
            self = kept;
            if least > 0.1 {
                break;
            }
        }
        self
    }

    /// Takes these for a nearly symmetric matrix, and returns its `count` largest eigenvalues with their vectors.
    pub fn leading(mut self, count: usize) -> Option<(Vec<f64>, Self)> {
        let order = self.len;
        for (i, j) in (0..order).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let mean = self.values[i * order + j].midpoint(self.values[j * order + i]);
            (self.values[i * order + j], self.values[j * order + i]) = (mean, mean);
        }
        let Eigen { values, vectors } = Eigen::new(&self.values, order)?;
        let vectors = vectors.rchunks_exact(order).take(count).flatten().copied().collect();
        Some((values.into_iter().rev().take(count).collect(), Self { values: vectors, len: order }))
    }
}

/// Returns how many of `count` vectors one thread takes: a half, within what the kernels are fast on.
fn share(count: usize) -> usize {
    count.div_ceil(2).clamp(16, 128)
}

pub fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}
