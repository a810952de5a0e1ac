//! Cross-validation of any learner.

use mlt_core::loss::{Loss, empirical_risk};
use mlt_core::split::{self, Fold};
use mlt_core::{Context, Dataset, Learner, Predictor, Result, Stop};

/// What the folds showed. It is an estimate to choose by, and no certificate.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Validation {
    /// Each fold's mean loss on the rows that it left out, weighted if the data has weights.
    pub risks: Vec<f64>,
    /// How each fold's fitting ended.
    pub stops: Vec<Stop>,
}

impl Validation {
    /// Returns the mean of the folds' risks.
    pub fn risk(&self) -> f64 {
        self.risks.iter().sum::<f64>() / self.risks.len() as f64
    }
}

/// Fits `learner` once for each of `k` [folds](split::folds), and measures `loss` on the rows that were left out.
///
/// The folds depend only on the data and the seed of `cx`, so learners are compared on the same ones. Copies and groups
/// stay together; rows in time give one fold, of the latest rows.
///
/// # Errors
/// If the rows do not make `k` folds, a feature is unusable, or the learner or the loss fails.
///
/// # Example
/// ```
/// use mlt_core::{loss::Square, synthetic::LinearGaussian};
/// use mlt_learn::{Context, Dataset, Features, Linear, cross_validate};
///
/// // Half the variance of the noise is the least risk under the square loss.
/// let (x, y) = LinearGaussian::new(vec![1.0, -2.0], 0.5, 1.0)?.sample(5000, 1.into());
/// let data = Dataset::numbers(Features::dense(&x, 5000, 2)?, &y)?;
/// let validation = cross_validate(&Linear::least_squares(), &data, &Square, 5, &Context::default())?;
/// assert!(validation.risks.len() == 5 && (validation.risk() - 0.5).abs() < 0.04);
/// # Ok::<(), mlt_core::Error>(())
/// ```
pub fn cross_validate(
    learner: &impl Learner,
    data: &Dataset<'_>,
    loss: &dyn Loss,
    k: usize,
    cx: &Context<'_>,
) -> Result<Validation> {
    // Checked here, so that an error counts rows as the caller does.
    if learner.takes_gaps() { data.features().check_no_infinity() } else { data.features().check_finite() }?;
    let dependence = split::dependence_of(data);
    let mut validation = Validation { risks: Vec::new(), stops: Vec::new() };
    for Fold { train, test } in split::folds(data.n_rows(), k, &dependence, cx.seed())? {
        let fit = learner.fit(&data.select(&train).dependent(dependence.select(&train))?, cx)?;
        let left_out = data.select(&test);
        let mut scores = vec![0.0; test.len() * fit.model.n_outputs()];
        fit.model.scores(left_out.features(), &mut scores)?;
        validation.risks.push(empirical_risk(loss, left_out.targets(), &scores, left_out.weights())?);
        validation.stops.push(fit.stop);
    }
    Ok(validation)
}

#[cfg(test)]
mod tests {
    use mlt_core::loss::ZeroOne;
    use mlt_core::{Error, Features, Seed};

    use super::*;
    use crate::Neighbours;

    #[test]
    fn copies_of_a_row_do_not_vouch_for_each_other() -> Result<()> {
        // Labels are noise, so no learner beats one half; the nearest neighbour would, were it a copy.
        let mut rng = Seed::from(5).rng();
        let (mut x, y): (Vec<f64>, Vec<u32>) = (0..400).flat_map(|_| [(rng.normal(), rng.below(2) as u32); 3]).unzip();
        let validate = |x: &[f64]| {
            let data = Dataset::classes(Features::dense(x, 1200, 1)?, &y)?;
            cross_validate(&Neighbours::new().neighbors(1), &data, &ZeroOne, 4, &Context::default())
        };
        assert!((validate(&x)?.risk() - 0.5).abs() < 0.1);
        x[700] = f64::INFINITY;
        assert!(matches!(validate(&x), Err(Error::NotFinite { row: 701, .. })));
        Ok(())
    }
}
