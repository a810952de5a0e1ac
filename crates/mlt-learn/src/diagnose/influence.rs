//! What a model rests on: its coefficients, the gains of its splits, or else what shuffling a column costs it.

use mlt_core::{Predictor, Targets, class_of};

use super::{Probe, Sample, largest};
use crate::model::Estimator;
use crate::{LinearModel, Result};

/// The most weights in a list.
const LISTED: usize = 20;
/// The most rows that spreads are measured on, and the most cells in them.
const SPREADS: (usize, usize) = (2_000, 1 << 20);
/// The rows that columns are shuffled in: fewer tell nothing, and more are not needed.
const SHUFFLED: (usize, usize) = (20, 500);
/// The multiply-adds that all shuffles together may take; about 30 ms. Empirical.
const WORK: usize = 60_000_000;

/// The inputs that weigh most in a model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Influence {
    /// The place of the member of an average that this is about; `None` for the model as a whole.
    pub member: Option<usize>,
    /// What the weights mean.
    pub measure: Measure,
    /// At most 20, the largest in size first; those of 0 are left out.
    pub weights: Vec<Weight>,
}

/// What a weight means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// A feature's coefficient times its standard deviation in the measured rows.
    Effect,
    /// A column's share of the gain of all splits.
    Gain,
    /// The rise of the error rate, or of the mean absolute error, when a column is shuffled among so many measured rows.
    Shuffle(usize),
}

/// How much one input weighs.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Weight {
    /// The feature or column.
    pub name: String,
    /// For a linear model of over two classes, the place of the class whose score this is about.
    pub class: Option<usize>,
    /// The weight.
    pub value: f64,
}

pub(super) fn all(probe: &Probe<'_>, sample: &Sample, truth: Targets<'_>) -> Result<Vec<Influence>> {
    let parts: Vec<(Option<usize>, &Estimator)> = match &probe.model.estimator {
        Estimator::Blend(blend) => (0..).map(Some).zip(blend.members.iter().map(|member| &member.0)).collect(),
        whole => vec![(None, whole)],
    };
    let (mut influences, count) = (Vec::new(), parts.len());
    for (member, estimator) in parts {
        let (measure, weights) = match estimator {
            Estimator::Linear(model) => (Measure::Effect, effects(probe, sample, model)?),
            Estimator::Trees(ensemble) => {
                let gains = probe.model.importances_in(ensemble).into_iter().take(LISTED).filter(|own| own.1 > 0.0);
                (Measure::Gain, gains.map(|(name, value)| Weight { name, class: None, value }).collect())
            }
            _ => continue,
        };
        influences.push(Influence { member, measure, weights });
    }
    if influences.len() < count {
        influences.splice(..0, shuffles(probe, sample, truth)?);
    }
    influences.retain(|influence| !influence.weights.is_empty());
    Ok(influences)
}

fn effects(probe: &Probe<'_>, sample: &Sample, model: &LinearModel) -> Result<Vec<Weight>> {
    let (encoder, width) = (&probe.model.encoder, model.n_features());
    let most = (SPREADS.1 / probe.binding.work(probe.table).max(1)).clamp(SHUFFLED.0, SPREADS.0);
    let rows = probe.rows_at(sample.some(most).map(|row| row.0));
    let x = probe.binding.features(probe.table, &rows, probe.encoded)?;

    // For each column: its entries, the largest in size, and in units of that their mean and their squared deviations.
    let (mut moments, n) = (vec![[0.0; 4]; width], rows.len() as f64);
    let mut pass = |add: &dyn Fn(&mut [f64; 4], f64)| {
        let mut add = |column: usize, value: f64| {
            moments.get_mut(column).into_iter().filter(|_| value.abs() > 0.0).for_each(|own| add(own, value));
        };
        (0..rows.len()).for_each(|row| x.row(row).for_each(&mut add));
    };
    pass(&|[entries, unit, ..], value| (*entries, *unit) = (*entries + 1.0, unit.max(value.abs())));
    pass(&|[_, unit, mean, _], value| *mean += value / *unit / n);
    pass(&|[_, unit, mean, squares], value| *squares += (value / *unit - *mean).powi(2));
    let spread = |[entries, unit, mean, squares]: [f64; 4]| unit * ((squares + (n - entries) * mean * mean) / n).sqrt();
    let spreads: Vec<f64> = moments.into_iter().map(spread).collect();

    let effects = model.coefficients().iter().zip(spreads.iter().cycle()).map(|(weight, spread)| weight * spread);
    // An array may have millions of columns, of which only a few need a name.
    let entries = if encoder.is_plain() { Vec::new() } else { encoder.entries() };
    let weight = |at: usize| {
        let (output, feature) = (at / width, at % width);
        let plain = || encoder.schema.name(encoder.numbers[feature].position);
        let name = entries.get(feature).map_or_else(plain, |entry| entry.1.clone());
        let class = (model.n_outputs() > 1).then_some(output);
        Weight { name, class, value: model.coefficients()[at] * spreads[feature] }
    };
    Ok(largest(effects.map(f64::abs), LISTED).into_iter().map(weight).collect())
}

/// Measures permutation importance (Breiman, 2001), where the budget allows it.
fn shuffles(probe: &Probe<'_>, sample: &Sample, truth: Targets<'_>) -> Result<Option<Influence>> {
    let (model, encoder) = (probe.model, &probe.model.encoder);
    let (width, outputs) = (encoder.n_cells(), model.estimator.n_outputs());
    let affordable = WORK / width.saturating_mul(width + outputs + model.estimator.work(width));
    if width < 2 || affordable < SHUFFLED.0 || !encoder.texts.is_empty() || model.summary.model.image.is_some() {
        return Ok(None);
    }
    let rows: Vec<(usize, &[f64])> = sample.some(affordable.min(SHUFFLED.1)).collect();
    let loss = |at: usize, scores: &[f64]| match truth {
        Targets::Numbers(values) => (values[at] - scores[0]).abs(),
        Targets::Classes { labels, .. } => f64::from(labels[at] != class_of(scores)),
    };
    let (cells, mut order) = (probe.cells(rows.iter().map(|row| row.0))?, Vec::from_iter(0..rows.len()));
    sample.seed().derive("shuffle").rng().shuffle(&mut order);
    let (inputs, positions) = (encoder.inputs(), Vec::from_iter(encoder.positions()));
    let rise = |&input: &usize| {
        let mut mixed = cells.clone();
        for cell in (0..width).filter(|&cell| positions[cell] == input) {
            order.iter().enumerate().for_each(|(to, from)| mixed[to * width + cell] = cells[from * width + cell]);
        }
        let scores = probe.score(&mixed).unwrap_or_default();
        let rises = rows.iter().zip(scores.chunks_exact(outputs)).map(|(&(at, was), is)| loss(at, is) - loss(at, was));
        rises.sum::<f64>() / rows.len() as f64
    };
    let rises: Vec<f64> = inputs.iter().map(rise).collect();
    let weight = |at: usize| Weight { name: encoder.schema.name(inputs[at]), class: None, value: rises[at] };
    let weights = largest(rises.iter().copied(), LISTED).into_iter().map(weight).collect();
    Ok(Some(Influence { member: None, measure: Measure::Shuffle(rows.len()), weights }))
}
