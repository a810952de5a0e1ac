//! How a model and the trivial baseline do on some rows. These are estimates, not bounds, and are unweighted.

use std::ops::Range;

use mlt_core::loss::{CrossEntropy, Loss, n_outputs, probabilities};
use mlt_core::metrics::{self, Confusion};
use mlt_core::{Targets, class_of};
use serde::{Deserialize, Serialize};

use super::{CLASSES_TO_LIST, Certificate, Certifier};

/// Scores held at once, so that many classes need no `rows × classes` matrix.
const SCORES_AT_ONCE: usize = 1 << 19;

/// Figures measured on some rows. Those of the other task, and those that are undefined, are `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Estimates {
    /// The share of wrong classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// The root mean squared error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The error or RMSE of always predicting the training rows' commonest class or their mean.
    pub baseline: Option<f64>,
    /// The share of the variance that is explained.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r_squared: Option<f64>,
    /// The mean of minus the logarithm of the true class's probability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_loss: Option<f64>,
    /// For two classes, the area under the ROC curve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    /// Each class's figures, in the order of the classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<ClassEstimates>,
}

/// How the rows of one class were predicted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassEstimates {
    /// The class.
    pub name: String,
    /// Its row of the confusion matrix: how often each class was predicted.
    pub predicted: Vec<u64>,
    /// The share of its rows that were found.
    pub recall: Option<f64>,
    /// The share of its predictions that were right.
    pub precision: Option<f64>,
}

/// The best prediction that looks at no feature.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Baseline {
    Class(u32),
    Mean(f64),
}

impl Baseline {
    pub fn of(training: Targets<'_>) -> Self {
        match training {
            Targets::Numbers(values) => Self::Mean(values.iter().map(|value| value / values.len() as f64).sum()),
            Targets::Classes { labels, count } => {
                let mut counts = vec![0_usize; count];
                labels.iter().for_each(|&label| counts[label as usize] += 1);
                Self::Class((0..count).rev().max_by_key(|&class| counts[class]).unwrap_or(0) as u32)
            }
        }
    }
}

/// A model's predictions for some rows. A true label may equal the number of classes: a class that training never saw.
#[derive(Debug)]
pub struct Scored<'a> {
    truth: Targets<'a>,
    /// Each row's first score, which is the prediction itself for numbers.
    first: Vec<f64>,
    classes: Vec<u32>,
    log_loss: f64,
    /// Where asked for: minus the probability of each row's true class, or infinity for a class that has none.
    doubts: Vec<f64>,
}

impl<'a> Scored<'a> {
    /// Collects the scores that `score` writes for each range of rows. `calibrates` prepares for
    /// [`conformal_scores`](Self::conformal_scores).
    pub fn new<E: From<mlt_core::Error>>(
        truth: Targets<'a>,
        calibrates: bool,
        mut score: impl FnMut(Range<usize>, &mut [f64]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let (rows, outputs) = (truth.len(), n_outputs(truth));
        let mut scored = Self { truth, first: Vec::new(), classes: Vec::new(), log_loss: 0.0, doubts: Vec::new() };
        let (step, mut scores) = ((SCORES_AT_ONCE / outputs).max(1), Vec::new());
        for range in (0..rows).step_by(step).map(|start| start..rows.min(start + step)) {
            scores.resize(range.len() * outputs, 0.0);
            score(range.clone(), &mut scores)?;
            scored.first.extend(scores.iter().step_by(outputs));
            if let Targets::Classes { labels, count } = truth.slice(range) {
                scored.classes.extend(scores.chunks_exact(outputs).map(class_of));
                let mut losses = vec![f64::INFINITY; labels.len()];
                if labels.iter().all(|&label| (label as usize) < count) {
                    CrossEntropy.values(Targets::Classes { labels, count }, &scores, &mut losses)?;
                }
                scored.log_loss += losses.iter().sum::<f64>() / rows as f64;
                let mut chances = vec![0.0; count];
                scored.doubts.extend(scores.chunks_exact(outputs).zip(labels).filter(|_| calibrates).map(
                    |(scores, &label)| {
                        probabilities(scores, &mut chances);
                        chances.get(label as usize).map_or(f64::INFINITY, |chance| -chance)
                    },
                ));
            }
        }
        Ok(scored)
    }

    /// Certifies the predictions, and those of each class in `names`.
    pub fn certify(&self, certifier: &Certifier<'_>, names: &[String]) -> mlt_core::Result<Option<Certificate>> {
        match self.truth {
            Targets::Classes { labels, .. } => certifier.certify_classes(&self.losses(), labels, names),
            Targets::Numbers(_) => certifier.certify(&self.losses()),
        }
    }

    /// Returns the truth, and for classes the predicted ones.
    pub fn outcomes(&self) -> (Targets<'a>, &[u32]) {
        (self.truth, &self.classes)
    }

    /// Returns a row's first score, which is the prediction itself for numbers.
    pub fn first_score(&self, row: usize) -> f64 {
        self.first[row]
    }

    /// Returns how badly each row was predicted.
    pub fn conformal_scores(self) -> Vec<f64> {
        if matches!(self.truth, Targets::Numbers(_)) { self.losses() } else { self.doubts }
    }

    /// Returns each row's 0-1 loss or absolute error.
    pub fn losses(&self) -> Vec<f64> {
        match self.truth {
            Targets::Numbers(truth) => truth.iter().zip(&self.first).map(|(a, b)| (a - b).abs()).collect(),
            Targets::Classes { labels, .. } => {
                labels.iter().zip(&self.classes).map(|(a, b)| f64::from(a != b)).collect()
            }
        }
    }

    /// Measures the predictions. `names` are the classes'; `probabilistic` says that the scores are logits.
    pub fn estimates(&self, baseline: Baseline, names: &[String], probabilistic: bool) -> mlt_core::Result<Estimates> {
        let (rows, none) = (self.truth.len(), Estimates::default());
        match (self.truth, baseline) {
            (Targets::Numbers(truth), Baseline::Mean(mean)) => Ok(Estimates {
                rmse: Some(metrics::rmse(truth, &self.first)?),
                baseline: Some(metrics::rmse(truth, &vec![mean; rows])?),
                r_squared: metrics::r_squared(truth, &self.first)?,
                ..none
            }),
            (Targets::Classes { labels, count }, Baseline::Class(class)) => {
                let binary = count == 2 && labels.iter().all(|&label| label < 2);
                Ok(Estimates {
                    error: Some(metrics::error_rate(labels, &self.classes)?),
                    baseline: Some(metrics::error_rate(labels, &vec![class; rows])?),
                    log_loss: Some(self.log_loss).filter(|loss| probabilistic && loss.is_finite()),
                    auc: if binary { metrics::auc(labels, &self.first)? } else { None },
                    classes: self.by_class(labels, names)?,
                    ..none
                })
            }
            _ => unreachable!("the baseline comes from targets of the same kind"),
        }
    }

    fn by_class(&self, labels: &[u32], names: &[String]) -> mlt_core::Result<Vec<ClassEstimates>> {
        if names.len() > CLASSES_TO_LIST {
            return Ok(Vec::new());
        }
        let confusion = Confusion::new(labels, &self.classes, names.len() + 1)?;
        let of_class = |(class, name): (usize, &String)| ClassEstimates {
            name: name.clone(),
            predicted: (0..names.len()).map(|predicted| confusion.count(class, predicted)).collect(),
            recall: confusion.recall(class),
            precision: confusion.precision(class),
        };
        Ok(names.iter().enumerate().map(of_class).collect())
    }
}
