//! A network's PAC-Bayes certificate: its output layer is replaced by one draw from a posterior.
//!
//! The model that comes in is the prior, and nothing of it has seen the counted rows: not its classes, its preprocessing
//! or its validation. The model that goes out is the draw, and its errors are counted by the code that predicts.

use mlt_core::split::Evidence;
use mlt_core::table::Table;
use mlt_core::{Context, Delta, Predictor, Targets};

use super::examples::Target;
use crate::certify::{Certifier, Claim, Method, Part, Sample, Scored};
use crate::model::Estimator;
use crate::posterior::{self, LastLayer};
use crate::prepare::rows::Rows;
use crate::{Certificate, Model, Result};

/// Rows that are encoded at a time.
const ROWS_AT_ONCE: usize = 4_096;

pub fn draw(
    model: &mut Model,
    (table, target, rows): (&Table<'_>, &Target<'_>, &Rows),
    evidence: &Evidence,
    delta: Delta,
    cx: &Context<'_>,
) -> Result<()> {
    let cells = target.cells();
    let truth = model.outcome.read(&target.of(table, &cells), &cells, rows)?;
    let (Estimator::Network(prior), Targets::Classes { labels, .. }) = (&model.estimator, truth.targets()) else {
        unreachable!("only a network of classes takes this route")
    };
    let (binding, mut hidden) = (model.encoder.bind(table)?, Vec::new());
    for rows in Vec::from_iter(rows.iter().map(|row| row as u32)).chunks(ROWS_AT_ONCE) {
        hidden.extend(prior.last_hidden(&binding.features(table, rows, false)?)?);
    }
    let last =
        LastLayer { inputs: hidden.len() / rows.len(), outputs: prior.n_outputs(), parameters: prior.last_layer() };
    let draw = posterior::draw(last, &hidden, labels, delta, cx)?;
    model.estimator = Estimator::Network(prior.with_last_layer(&draw.parameters)?.into());

    let score = |range, out: &mut [f64]| model.score_rows((&binding, false), table, range, &|at| rows.get(at), out);
    let (losses, certifier) =
        (Scored::new(truth.targets(), false, score)?.losses(), Certifier::new(Claim::Error, evidence));
    let part = |Sample { basis, values }| {
        let (errors, n) = (values.iter().sum::<f64>() as u64, values.len() as u64);
        Ok(Part { basis, n, upper: if n == 0 { 1.0 } else { draw.bound(errors, n, delta)? } })
    };
    let parts =
        certifier.samples(losses.len(), |at| losses[at], |_| true).into_iter().map(part).collect::<Result<_>>()?;
    let prior = format!(
        "The prior was trained on {} of the rows, which do not count. The model is one draw from the posterior, and the confidence covers that draw.",
        model.summary.rows.train - rows.len()
    );
    let chosen = "The settings and the seed were chosen before the rows were seen.";
    let assumptions = certifier.independence().into_iter().chain([&prior, chosen]).map(String::from).collect();
    model.summary.optimisation.objective = None;
    model.summary.certificate = Some(Certificate::of_error(Method::PacBayes, parts, delta, assumptions));
    Ok(())
}
