//! A noisy cosine and its polynomial fits, which several experiments share.
//!
//! `x` is uniform on `[0, 1]`, and `y = cos(3πx/2) + σz` for a standard normal `z`. A polynomial is held as its
//! coefficients `c` in the Legendre basis, which is orthonormal for that `x`. If `a` are the cosine's own coefficients,
//! Parseval's identity gives the true risk in closed form: `E(p(x) − y)² = σ² + ‖c − a‖²`.

use std::f64::consts::PI;
use std::sync::LazyLock;

use mlt_approx::Domain;
use mlt_approx::chebyshev::Series;
use mlt_core::simd::dot;
use mlt_core::{Context, Dataset, Features, Result, Seed};
use mlt_opt::linear::{Settings, least_squares};

use super::curve;
use crate::Parameter;

pub const NOISE: Parameter = Parameter::real("noise", "the standard deviation of the noise", 0.2, [0.01, 2.0]);

/// Past this degree the cosine's coefficients are below rounding.
const LAST_DEGREE: usize = 24;

/// The cosine's coefficients, by a quadrature that is exact to rounding.
static TRUTH: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let coefficient = |k: usize| {
        let product = |x| truth(x) * basis(x, k)[k];
        Ok(Series::interpolate(&product, Domain::new(0.0, 1.0)?, 2 * LAST_DEGREE)?.integral())
    };
    (0..=LAST_DEGREE).map(coefficient).collect::<mlt_approx::Result<_>>().expect("the integrands are finite")
});

pub fn truth(x: f64) -> f64 {
    libm::cos(1.5 * PI * x)
}

/// Describes the distribution.
pub fn assumption(noise: f64) -> String {
    format!("x is uniform on [0, 1], and y is cos(3πx/2) plus normal noise of standard deviation {noise}.")
}

/// Returns the orthonormal polynomials up to `degree` at `x`, by Bonnet's recurrence.
fn basis(x: f64, degree: usize) -> Vec<f64> {
    let (t, mut before, mut current) = (2.0 * x - 1.0, 0.0, 1.0);
    let next = |k: f64| {
        let value = current * (2.0 * k + 1.0).sqrt();
        (before, current) = (current, ((2.0 * k + 1.0) * t * current - k * before) / (k + 1.0));
        value
    };
    (0..=degree).map(|k| k as f64).map(next).collect()
}

/// Returns the polynomial of least true risk, for a degree of at most 24.
pub fn best(degree: usize) -> &'static [f64] {
    &TRUTH[..=degree]
}

/// Returns the mean of `(p(x) − q(x))²`, where `p` has at least the degree of `q`.
pub fn squared_distance(p: &[f64], q: &[f64]) -> f64 {
    p.iter().enumerate().map(|(k, c)| (c - q.get(k).unwrap_or(&0.0)).powi(2)).sum()
}

/// Returns a polynomial's true risk less `σ²`, which is the cosine's own.
pub fn excess(polynomial: &[f64]) -> f64 {
    squared_distance(&TRUTH, polynomial)
}

/// Returns points of a polynomial's graph.
pub fn graph(polynomial: &[f64]) -> Vec<(f64, f64)> {
    curve::graph([0.0, 1.0], |x| dot(polynomial, &basis(x, polynomial.len() - 1)))
}

/// Draws inputs.
pub fn inputs(count: usize, seed: Seed) -> Vec<f64> {
    let mut rng = seed.derive("inputs").rng();
    (0..count).map(|_| rng.uniform()).collect()
}

/// Draws a target for each input.
pub fn targets(inputs: &[f64], noise: f64, seed: Seed) -> Vec<f64> {
    let mut rng = seed.derive("targets").rng();
    inputs.iter().map(|&x| truth(x) + noise * rng.normal()).collect()
}

/// The basis polynomials up to one degree, at some inputs.
pub struct Design {
    values: Vec<f64>,
    terms: usize,
}

/// The mean and the spread of a fit, over fresh noise at the same inputs.
pub struct Expected {
    /// The mean polynomial.
    pub mean: Vec<f64>,
    /// The mean squared distance from it.
    pub variance: f64,
}

impl Design {
    pub fn new(inputs: &[f64], degree: usize) -> Self {
        Self { values: inputs.iter().flat_map(|&x| basis(x, degree)).collect(), terms: degree + 1 }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.terms)
    }

    /// Minimises the mean squared error plus `λ‖c‖²`. Of several minimisers it takes the shortest.
    pub fn fit(&self, targets: &[f64], lambda: f64) -> Result<Vec<f64>> {
        let data = Dataset::numbers(Features::dense(&self.values[..], targets.len(), self.terms)?, targets)?;
        let settings = Settings { lambda, intercept: false, standardize: false, tolerance: None };
        Ok(least_squares(&data, &settings, &Context::default())?.model.coefficients)
    }

    /// Returns a polynomial's mean squared error on the rows.
    pub fn training_risk(&self, polynomial: &[f64], targets: &[f64]) -> f64 {
        crate::trials::mean(self.rows().zip(targets).map(|(row, y)| (dot(row, polynomial) - y).powi(2)))
    }

    /// A fit is linear in the targets. So its mean is the fit to the `clean` ones, and each row adds to its variance
    /// `σ²` times the squared length of the fit to a target of 1 in that row alone.
    pub fn expected(&self, clean: &[f64], noise: f64, lambda: f64) -> Result<Expected> {
        let influence = |row: usize| {
            let alone: Vec<f64> = (0..clean.len()).map(|other| f64::from(other == row)).collect();
            self.fit(&alone, lambda).map(|fit| noise * noise * dot(&fit, &fit))
        };
        Ok(Expected { mean: self.fit(clean, lambda)?, variance: (0..clean.len()).map(influence).sum::<Result<_>>()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_of_the_risk_agrees_with_the_midpoint_rule() {
        let grid: Vec<f64> = (0..10_000).map(|i| (f64::from(i) + 0.5) / 1e4).collect();
        let polynomial = [0.3, -1.0, 0.5, 0.0, 0.2];
        let summed = Design::new(&grid, 4).training_risk(&polynomial, &targets(&grid, 0.0, Seed::from(0)));
        // The rule errs by about h²/24 times the change in the integrand's slope.
        assert!((summed - excess(&polynomial)).abs() < 1e-6, "{summed}");
    }
}
