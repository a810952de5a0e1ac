//! What the experiments on classifiers share: predicting classes, and counting the errors of thresholds.

use mlt_core::{Context, Dataset, Features, Learner, Predictor, Result, class_of};

/// Fits `learner` to `train`, and returns the class that it predicts for each row of `x`.
pub(crate) fn fit_and_predict(learner: &impl Learner, train: &Dataset<'_>, x: &Features<'_>) -> Result<Vec<u32>> {
    let model = learner.fit(train, &Context::default())?.model;
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores)?;
    Ok(scores.chunks_exact(model.n_outputs()).map(class_of).collect())
}

/// This many classifiers `x ≥ t` of the unit interval, with `t` at the middles of equal parts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ThresholdGrid(pub usize);

impl ThresholdGrid {
    /// Returns threshold number `index`, from 0.
    pub fn at(self, index: usize) -> f64 {
        (index as f64 + 0.5) / self.0 as f64
    }

    /// Returns the errors of each classifier on points of `[0, 1)` with classes 0 and 1, in one pass over each.
    pub fn errors(self, x: &[f64], classes: &[u32]) -> Vec<u64> {
        let mut changes = vec![0_i64; self.0 + 1];
        for (x, &class) in x.iter().zip(classes) {
            let first_to_reject = (x * self.0 as f64 + 0.5) as usize;
            changes[0] += i64::from(class == 0);
            changes[first_to_reject] += if class == 0 { -1 } else { 1 };
        }
        let accumulate = |errors: &mut i64, change: &i64| {
            *errors += change;
            Some(*errors as u64)
        };
        changes[..self.0].iter().scan(0, accumulate).collect()
    }
}

#[cfg(test)]
mod tests {
    use mlt_core::synthetic::NoisyThreshold;

    use super::*;

    #[test]
    fn one_pass_counts_the_errors_of_each_threshold() -> Result<()> {
        let (x, classes) = NoisyThreshold::new(0.3, 0.2)?.sample(200, 1.into());
        for grid in [1, 2, 37].map(ThresholdGrid) {
            let wrong =
                |at| x.iter().zip(&classes).filter(|&(&x, &class)| u32::from(x >= grid.at(at)) != class).count();
            assert_eq!(grid.errors(&x, &classes), Vec::from_iter((0..grid.0).map(|at| wrong(at) as u64)));
        }
        Ok(())
    }
}
