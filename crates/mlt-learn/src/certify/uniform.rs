//! Certificates from the training rows themselves, for a linear classifier of two classes.
//!
//! Each theorem holds for every linear function of a fixed feature map at once. So the solver, λ and the scales inside
//! the penalty cost nothing, whatever rows they saw; only the map must not have seen the rows that count.
//! [`Counted`] sees to that.

use mlt_core::{Dataset, Delta, Error, Features, Predictor, Result, Targets, class_of};
use mlt_theory::class::{Family, GHOST_RATIO, hypergeometric, nested_delta};
use mlt_theory::sample::{MarginGrid, Margins, NormalisedMargins, gaussian_linear_bound, margin_bound};

use super::{Certificate, Counted, Method};
use crate::{Bound, LinearModel};

/// Ratios of norm to margin that suit rows of length up to about 64.
const GRID: MarginGrid = MarginGrid { first: 1.0 / 64.0, factor: 1.3 };
/// Covers the rounding of a norm of up to a million terms.
const ROUNDING: f64 = 1.0 + 1e-9;

/// How to certify on training rows.
#[derive(Debug, Clone, Copy)]
pub struct Uniform<'a> {
    pub counted: Counted<'a>,
    pub bound: Bound,
    /// Whether the map standardises the numbers, if it is learned.
    pub scale: bool,
    pub intercept: bool,
}

impl Uniform<'_> {
    pub fn certify(&self, model: &LinearModel, data: &Dataset<'_>) -> Result<Certificate> {
        let method = match self.bound {
            Bound::Margin => Method::Margin,
            Bound::PacBayes => Method::PacBayes,
            _ => Method::Vc,
        };
        let claim = (method, "New rows are of these two classes.");
        self.counted.certify(data.n_rows(), claim, |rows, delta| self.bound_on(model, data, rows, delta))
    }

    fn bound_on(&self, model: &LinearModel, data: &Dataset<'_>, rows: &[u32], delta: Delta) -> Result<f64> {
        let counted = data.select(rows);
        let (x, Targets::Classes { labels, count: 2 }) = (counted.features(), counted.targets()) else {
            return Err(Error::Unsupported { by: "a bound on the training rows", what: "anything but two classes" });
        };
        let (n, mut scores) = (labels.len() as u64, vec![0.0; labels.len()]);
        model.scores(x, &mut scores)?;

        let map = match self.counted.parts {
            Some((fixing, _)) if self.scale => Map::standardising(&data.features().select(fixing), self.intercept),
            _ => Map { centres: Vec::new(), scales: Vec::new(), intercept: self.intercept },
        };
        let (norm, squares) = (map.norm_of(model), || (0..x.n_rows()).map(|row| map.squared_length(x, row)));
        let margins: Vec<f64> =
            scores.iter().zip(labels).map(|(score, &label)| score * (2.0 * f64::from(label) - 1.0)).collect();
        Ok(match self.bound {
            Bound::Margin => {
                margin_bound(Margins { margins: &margins, weight_norm: norm, trace: squares().sum() }, GRID, delta)?
                    .bound
            }
            Bound::PacBayes => {
                let cosine = |(&margin, square): (&f64, f64)| {
                    let cosine = margin / (norm * square.sqrt());
                    // The norms were rounded up, which must not shrink a negative cosine.
                    Some(if margin < 0.0 { (cosine * ROUNDING.powi(4)).max(-1.0) } else { cosine.min(1.0) })
                        .filter(|_| cosine.is_finite())
                };
                let cosines = NormalisedMargins::new(margins.iter().zip(squares()).map(cosine))?;
                gaussian_linear_bound(&cosines, delta)?.bound
            }
            _ => {
                let errors =
                    scores.iter().zip(labels).filter(|&(&score, &label)| class_of(&[score]) != label).count() as u64;
                let features = x.n_columns() as u64;
                let class = if self.intercept {
                    Family::HalfSpaces { features }
                } else {
                    Family::HalfSpacesThroughOrigin { features }
                };
                // A sparse file's width is its largest index, which the rows decide.
                let delta = if x.is_sparse() { nested_delta(features, delta)? } else { delta };
                hypergeometric(errors, n, GHOST_RATIO * n, |n| class.ln_growth(n), delta)?
            }
        })
    }
}

/// `x ↦ ((x − centre)/scale, 1)`. Columns without an entry stay as they are, and the 1 is the intercept's.
struct Map {
    centres: Vec<f64>,
    scales: Vec<f64>,
    intercept: bool,
}

impl Map {
    fn standardising(x: &Features<'_>, intercept: bool) -> Self {
        let mean = |columns: usize, term: &dyn Fn(usize, f64) -> f64| {
            let mut means = vec![0.0; columns];
            let mut add = |column: usize, value| {
                means.get_mut(column).into_iter().for_each(|mean| *mean += term(column, value) / x.n_rows() as f64)
            };
            (0..x.n_rows()).for_each(|row| x.row(row).for_each(&mut add));
            means
        };
        let centres = mean(if intercept { x.n_dense_columns() } else { 0 }, &|_, value| value);
        let variances =
            mean(x.indicator_columns().start, &|column, value| (value - centres.get(column).unwrap_or(&0.0)).powi(2));
        let scales =
            variances.iter().map(|variance| if variance.is_normal() { variance.sqrt() } else { 1.0 }).collect();
        Self { centres, scales, intercept }
    }

    fn scale(&self, column: usize) -> f64 {
        self.scales.get(column).copied().unwrap_or(1.0)
    }

    fn squared_length(&self, x: &Features<'_>, row: usize) -> f64 {
        let mut sum = f64::from(self.intercept);
        x.row(row).for_each(|column, value| {
            sum += ((value - self.centres.get(column).unwrap_or(&0.0)) / self.scale(column)).powi(2)
        });
        sum * ROUNDING
    }

    /// Returns the norm of the weights that give the model's scores on mapped rows.
    fn norm_of(&self, model: &LinearModel) -> f64 {
        let (w, b) = (model.coefficients(), model.intercepts()[0]);
        let level = b + self.centres.iter().zip(w).map(|(centre, w)| centre * w).sum::<f64>();
        (w.iter().enumerate().map(|(column, w)| (w * self.scale(column)).powi(2)).sum::<f64>() + level * level).sqrt()
            * ROUNDING
    }
}
