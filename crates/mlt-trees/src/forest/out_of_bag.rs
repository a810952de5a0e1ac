//! The out-of-bag error (Breiman, 1996): each row is scored by the trees that have not seen it.

use mlt_core::parallel::Blocks;
use mlt_core::{Dataset, Predictor, Targets, class_of};

use super::Bag;
use crate::grow::Units;
use crate::model::Ensemble;

/// The rows that are scored together: enough to be worth fetching a tree, in memory that does not grow with the data.
const TOGETHER: usize = 4096;

/// Returns the weighted error or RMSE of the rows that some tree has not seen, if there are any.
pub(super) fn error(model: &Ensemble, bags: &[Bag], data: &Dataset<'_>) -> Option<f64> {
    let (outputs, targets, weights) = (model.n_outputs(), data.targets(), data.weights());
    // Errors and weights are summed in units in which they can neither overflow nor vanish.
    let units = if let Targets::Numbers(targets) = targets { Some(Units::new(targets, weights)) } else { None };
    let heaviest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let inward = |value: f64| units.map_or(value, |units| units.inward(value));
    let sum = |rows: std::ops::Range<usize>| {
        let (mut scores, mut sums) = (vec![0.0; rows.len().min(TOGETHER) * outputs], [0.0; 2]);
        for rows in rows.clone().step_by(TOGETHER).map(|first| first..rows.end.min(first + TOGETHER)) {
            let scores = &mut scores[..rows.len() * outputs];
            model.score_among(data.features(), rows.clone(), |tree, row| !bags[tree].contains(row), scores);
            for (row, scores) in rows.zip(scores.chunks(outputs)) {
                let weight = weights.map_or(1.0, |weights| weights[row] / heaviest);
                if weight > 0.0 && !scores[0].is_nan() {
                    sums[0] += weight;
                    sums[1] += weight
                        * match targets {
                            Targets::Numbers(targets) => (inward(scores[0]) - inward(targets[row])).powi(2),
                            Targets::Classes { labels, .. } => (class_of(scores) != labels[row]).into(),
                        };
                }
            }
        }
        sums
    };
    let blocks = Blocks::new(data.n_rows(), model.work()).at_least((data.n_rows() / 4).min(TOGETHER));
    let [weight, loss] = blocks.reduce(sum, |sums, more| *sums = [sums[0] + more[0], sums[1] + more[1]]);
    (weight > 0.0).then(|| units.map_or(loss / weight, |units| (loss / weight).sqrt() * units.spread))
}
