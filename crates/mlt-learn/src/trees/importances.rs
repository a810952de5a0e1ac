//! How much each input column matters to a model of trees.

use mlt_trees::Ensemble;

use crate::Model;
use crate::model::Estimator;

impl Model {
    /// Returns each of the [`inputs`](Self::inputs) with its share of the gain of all splits, the largest first, if
    /// the model is made of trees. The shares add up to 1, unless no split gained anything.
    ///
    /// Gains are measured on the training rows, which flatters columns that have many distinct values.
    pub fn importances(&self) -> Option<Vec<(String, f64)>> {
        if let Estimator::Trees(ensemble) = &self.estimator { Some(self.importances_in(ensemble)) } else { None }
    }

    /// Returns the importances in an `ensemble` that is this model, or a member of it.
    pub(crate) fn importances_in(&self, ensemble: &Ensemble) -> Vec<(String, f64)> {
        let encoder = &self.encoder;
        let positions: Vec<usize> = match ensemble.cells().categories {
            0 => encoder.entries().into_iter().map(|entry| entry.0).collect(),
            _ => encoder.positions().collect(),
        };
        let mut shares = vec![0.0; encoder.schema.width];
        positions.into_iter().zip(ensemble.importances()).for_each(|(position, share)| shares[position] += share);
        let mut inputs = encoder.inputs();
        inputs.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        inputs.into_iter().map(|position| (encoder.schema.name(position), shares[position])).collect()
    }
}
