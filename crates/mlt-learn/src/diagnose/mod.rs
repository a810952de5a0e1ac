//! What pictures of a fit are drawn from, as plain series. [`Recipe::fit_diagnosed`](crate::Recipe::fit_diagnosed) asks
//! for them.
//!
//! They describe the rows that the model was measured on: the held-out ones or, where there are none, its training rows.
//! All are estimates, and none is a bound. Where the target is logarithmic, so are errors and predictions.
//!
//! Invariants: nothing here changes the model or enters its file; every series has a bounded length; beyond a few passes
//! over the rows' predictions, the work is bounded too.

mod classes;
mod course;
mod influence;
mod numbers;
mod outlook;
mod probe;
mod sample;
#[cfg(test)]
mod tests;

pub use classes::{Bin, Confusion, Roc};
pub(crate) use course::Recorder;
pub use course::{Course, State};
pub use influence::{Influence, Measure, Weight};
use mlt_core::{Shape, Targets};
pub(crate) use outlook::Question;
pub use outlook::{Levels, Outlook};
pub(crate) use probe::Probe;
pub use probe::{Curve, Mistake};
pub(crate) use sample::Sample;

use crate::Result;
use crate::certify::{Baseline, Scored};

/// The series behind the pictures of one fit. Those that do not apply are empty.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The number of rows that the model was measured on.
    pub rows: usize,
    /// How many of them, drawn at random, are behind `roc`, `calibration`, `pairs` and `quantiles`.
    pub sampled: usize,
    /// The model and the baseline, in the quantity that a certificate bounds.
    pub levels: Levels,
    /// The bound with more labels.
    pub outlook: Outlook,
    /// For classes, which were taken for which.
    pub confusion: Option<Confusion>,
    /// The later of two classes against the earlier, or each of the commonest against the rest.
    pub roc: Vec<Roc>,
    /// Probabilities against frequencies: of the later of two classes, or else of the predicted class.
    pub calibration: Vec<Bin>,
    /// For numbers, some rows' actual and predicted values.
    pub pairs: Vec<(f64, f64)>,
    /// For numbers: a share of the rows, and the absolute errors of the model and of the baseline that it stays within.
    pub quantiles: Vec<(f64, f64, f64)>,
    /// The training of the model, or of each member of an average.
    pub courses: Vec<Course>,
    /// What the model, or each member of an average, rests on.
    pub influences: Vec<Influence>,
    /// The fitted function, if it has one number as its only input.
    pub curve: Option<Curve>,
    /// The shape of a row, if it is an image.
    pub image: Option<Shape>,
    /// For images, some that were predicted badly.
    pub mistakes: Vec<Mistake>,
}

impl Diagnostics {
    pub(crate) fn new(
        probe: &Probe<'_>,
        (scored, sample): (&Scored<'_>, &Sample),
        baseline: Baseline,
        question: &Question<'_>,
        courses: Vec<Course>,
    ) -> Result<Self> {
        let ((truth, classes), losses) = (scored.outcomes(), scored.losses());
        let mut own = Self {
            rows: truth.len(),
            sampled: sample.len(),
            levels: question.levels(truth, &losses, baseline),
            outlook: question.outlook(probe.model.certificate(), &losses)?,
            courses,
            influences: influence::all(probe, sample, truth)?,
            curve: probe.curve(sample, truth)?,
            image: probe.image,
            mistakes: probe.mistakes(scored, &losses)?,
            ..Self::default()
        };
        match (truth, baseline) {
            (Targets::Numbers(values), Baseline::Mean(mean)) => {
                (own.pairs, own.quantiles) = (numbers::pairs(sample, values), numbers::quantiles(sample, values, mean));
            }
            (Targets::Classes { labels, count }, _) => {
                let is_probabilistic = probe.model.has_probabilities();
                let chances = is_probabilistic.then(|| sample.chances(count));
                own.confusion = Some(Confusion::new(labels, classes, count));
                own.roc = classes::rocs(sample, chances.as_deref(), labels, count);
                own.calibration = chances.map_or(Ok(Vec::new()), |own| classes::bins(sample, &own, labels, count))?;
            }
            _ => unreachable!("the baseline comes from targets of the same kind"),
        }
        Ok(own)
    }
}

/// Returns the places of the `most` largest `sizes`, the largest first and the earlier on a tie.
fn largest(sizes: impl Iterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut kept: Vec<(usize, f64)> = Vec::with_capacity(most + 1);
    for (at, size) in sizes.enumerate().filter(|own| own.1 > 0.0) {
        if kept.len() < most || kept.last().is_some_and(|least| size > least.1) {
            kept.insert(kept.partition_point(|own| own.1 >= size), (at, size));
            kept.truncate(most);
        }
    }
    kept.into_iter().map(|own| own.0).collect()
}
