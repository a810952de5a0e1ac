//! Fitted principal components.

use mlt_core::parallel::Blocks;
use mlt_core::simd::dot;
use mlt_core::{Predictor, Result, Row, check};

/// Dense values that are centred at a time, on the stack.
const CHUNK: usize = 256;

/// Principal components, by falling variance. A row's score along the direction `v` is `Σ vⱼ(xⱼ − meanⱼ)/unitⱼ`.
#[derive(Debug, Clone, PartialEq)]
pub struct Components {
    means: Vec<f64>,
    units: Vec<f64>,
    directions: Vec<f64>,
    deviations: Vec<f64>,
    shares: Vec<f64>,
    /// The directions over the units.
    weights: Vec<f64>,
    /// For each direction and each column, the score that zeros from that column on contribute; then 0.
    tails: Vec<f64>,
}

impl Components {
    /// Takes the parts that the methods of the same names return.
    ///
    /// # Errors
    /// If their lengths disagree or are 0, or a value is outside its range.
    pub fn new(
        means: Vec<f64>,
        units: Vec<f64>,
        directions: Vec<f64>,
        deviations: Vec<f64>,
        shares: Vec<f64>,
    ) -> Result<Self> {
        let (columns, k) = (means.len(), shares.len());
        check::enough("a projection", "component and column", 1, k.min(columns))?;
        check::length("units", columns, units.len())?;
        check::length("deviations", k, deviations.len())?;
        check::length("values in the components", k.saturating_mul(columns), directions.len())?;
        check::each("unit", &units, "finite and positive", |unit| unit > 0.0 && unit.is_finite())?;
        check::each("deviation", &deviations, "finite and at least 0", |size| (0.0..f64::INFINITY).contains(&size))?;
        check::each("share", &shares, "from 0 to 1", |share| (0.0..=1.0).contains(&share))?;
        check::each("mean", &means, "finite", f64::is_finite)?;
        let weights: Vec<f64> = directions.iter().zip(units.iter().cycle()).map(|(entry, unit)| entry / unit).collect();
        check::each("weight", &weights, "finite", f64::is_finite)?;
        let mut tails = vec![0.0; k * (columns + 1)];
        Blocks::new(k, columns).for_each_mut(&mut tails, columns + 1, |outputs, tails| {
            for (tails, weights) in
                tails.chunks_exact_mut(columns + 1).zip(weights.chunks_exact(columns).skip(outputs.start))
            {
                (0..columns).rev().for_each(|at| tails[at] = tails[at + 1] - weights[at] * means[at]);
            }
        });
        Ok(Self { means, units, directions, deviations, shares, weights, tails })
    }

    /// Returns each column's mean.
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    /// Returns what each column is divided by.
    pub fn units(&self) -> &[f64] {
        &self.units
    }

    /// Returns the orthonormal directions, one after another. The largest entry of each is positive.
    pub fn directions(&self) -> &[f64] {
        &self.directions
    }

    /// Returns the standard deviation of the training rows' scores along each direction, with the divisor `n − 1`.
    pub fn deviations(&self) -> &[f64] {
        &self.deviations
    }

    /// Returns each direction's share of the total variance.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    /// Adds the scores of a row's leading `values`, which are centred before they are multiplied.
    fn add_dense<T: Copy + Into<f64>>(&self, values: &[T], out: &mut [f64]) {
        let mut centred = [0.0; CHUNK];
        for (values, first) in values.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let centred = &mut centred[..values.len()];
            centred.iter_mut().zip(values).zip(&self.means[first..]).for_each(|((z, &x), mean)| *z = x.into() - mean);
            for (score, weights) in out.iter_mut().zip(self.weights.chunks_exact(self.means.len())) {
                *score += dot(centred, &weights[first..][..values.len()]);
            }
        }
    }
}

impl Predictor for Components {
    fn n_features(&self) -> usize {
        self.means.len()
    }

    fn n_outputs(&self) -> usize {
        self.shares.len()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        out.fill(0.0);
        let (dense, rest) = match row {
            Row::Dense(values) => return self.add_dense(values, out),
            Row::DenseF32(values) => return self.add_dense(values, out),
            Row::Coded { numbers, codes } => (numbers, Row::Coded { numbers: &[], codes }),
            sparse => (&[][..], sparse),
        };
        self.add_dense(dense, out);
        let columns = self.means.len();
        for ((score, weights), tails) in
            out.iter_mut().zip(self.weights.chunks_exact(columns)).zip(self.tails.chunks_exact(columns + 1))
        {
            *score += rest.dot(weights) + tails[dense.len()];
        }
    }
}
