//! Scoring the finished model, once, on the rows that were held out for it.

use std::ops::Range;

use mlt_core::split::{Evidence, Holdout};
use mlt_core::table::Table;
use mlt_core::{Predictor, Shape, Targets};

use super::examples::Target;
use super::report::{Findings, Report};
use super::{Bound, Recipe, Task};
use crate::certify::{Baseline, Certifier, Claim, Scored, UNWEIGHTED};
use crate::diagnose::{Course, Diagnostics, Probe, Question, Sample};
use crate::prepare::rows::Rows;
use crate::{Model, Result};

/// A model that is fixed, with the rows that it has not seen.
#[derive(Debug)]
#[must_use = "`certify` returns the model"]
pub struct Trained<'a> {
    pub(super) model: Model,
    /// The table, target and rows to score: the held-out ones or, without a `holdout`, those trained on.
    pub(super) table: Table<'a>,
    pub(super) target: Target<'a>,
    pub(super) rows: Rows,
    /// Whether those rows have been encoded in place.
    pub(super) encoded: bool,
    pub(super) holdout: Option<Holdout>,
    pub(super) baseline: Baseline,
    pub(super) findings: Findings,
    pub(super) recipe: Recipe,
    /// If diagnostics are wanted: the course of training, and a row's shape as an image, even if the model ignores it.
    pub(super) diagnosis: Option<(Vec<Course>, Option<Shape>)>,
}

impl Trained<'_> {
    /// Scores the held-out rows as [`Model::predict`] would, and returns the model with its certificate, and a report of
    /// what was found in the data. Where no row was held out, it measures the training rows instead.
    ///
    /// # Errors
    /// If a prediction overflows.
    pub fn certify(self) -> Result<(Model, Report)> {
        let Self { mut model, table, target, rows, encoded, holdout, baseline, findings, recipe, diagnosis } = self;
        let cells = target.cells();
        let truth = model.outcome.read(&target.of(&table, &cells), &cells, &rows)?;
        let (binding, probabilistic) = (model.encoder.bind(&table)?, model.has_probabilities());
        let outputs = model.estimator.n_outputs();
        let mut sample = diagnosis.as_ref().map(|_| Sample::new(rows.len(), outputs, model.summary.seed.into()));
        let score = |range: Range<usize>, out: &mut [f64]| {
            let scored = model.score_rows((&binding, encoded), &table, range.clone(), &|at| rows.get(at), out);
            sample.iter_mut().for_each(|sample| sample.offer(range.clone(), out));
            scored
        };
        let scored = Scored::new(truth.targets(), probabilistic && holdout.is_some(), score)?;
        let estimates = Some(scored.estimates(baseline, model.classes(), probabilistic)?);
        *if holdout.is_some() { &mut model.summary.holdout } else { &mut model.summary.training } = estimates;

        let claim = match (model.summary.task, recipe.range) {
            (Task::Classification, _) => Claim::Error,
            (Task::Regression, Some((low, high))) => Claim::Rmse { worst: (high - low).next_up() },
            (Task::Regression, None) => Claim::QUANTILE,
        };
        let evidence = holdout.filter(|_| recipe.bound == Bound::HeldOut).map(Holdout::into_evidence);
        if let Some(evidence) = &evidence {
            let certifier = Certifier::new(claim, evidence).delta(recipe.delta).seed(model.summary.seed.into());
            model.summary.certificate = scored.certify(&certifier, model.classes())?;
        }
        let diagnose = |(sample, (courses, image))| {
            let probe = Probe { model: &model, binding: &binding, table: &table, rows: &rows, encoded, image };
            let evidence = evidence.as_ref().unwrap_or(&Evidence::Rows);
            let question = Question { claim, evidence, delta: recipe.delta };
            Diagnostics::new(&probe, (&scored, &sample), baseline, &question, courses)
        };
        let diagnostics = sample.zip(diagnosis).map(diagnose).transpose()?;

        if let Some(evidence) = evidence.filter(|_| probabilistic || model.summary.task == Task::Regression) {
            let scores = scored.conformal_scores();
            let samples = Certifier::new(Claim::QUANTILE, &evidence).samples(scores.len(), |at| scores[at], |_| true);
            model.calibration = samples.into_iter().map(|sample| sample.values).collect();
            // Sorted, the scores say nothing about any particular row.
            model.calibration.iter_mut().for_each(|scores| scores.sort_unstable_by(f64::total_cmp));
        }
        if let Some(certificate) = &mut model.summary.certificate {
            let asserted = "Rows that repeat are separate observations, as --independent-rows says.";
            let stated =
                [(recipe.independent_rows, asserted), (recipe.weights.is_some() || recipe.balanced, UNWEIGHTED)];
            certificate
                .assumptions
                .extend(stated.iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_string()));
        }
        let unseen = match truth.targets() {
            Targets::Classes { labels, count } => labels.iter().filter(|&&label| label as usize == count).count(),
            Targets::Numbers(_) => 0,
        };
        let report = Report { diagnostics, ..findings.report(&model, unseen) };
        Ok((model, report))
    }
}
