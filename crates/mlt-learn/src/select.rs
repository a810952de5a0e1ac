//! Choosing the strength of a penalty by validation on the training part.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use mlt_core::loss::{Loss, ZeroOne, empirical_risk, n_outputs};
use mlt_core::split::{self, Fold};
use mlt_core::{Context, Dataset, Error, Features, Predictor, Progress, Result, Seed, Targets};

const STAGE: &str = "choosing lambda";
const FOLDS: usize = 5;
/// Further folds are run only until this many rows have been validated on, or [`MOST_SCORES`] computed; more would
/// barely move the choice.
const ENOUGH_ROWS: usize = 2_000;
/// The most scores that one fold computes for one λ.
const MOST_SCORES: usize = 1 << 17;
/// A path ends this many steps past its best λ, if the loss has by then risen by [`CLEARLY_WORSE`]. Empirical.
const PATIENCE: usize = 3;
const CLEARLY_WORSE: f64 = 1.05;
/// On this many rows, a loss that does not count errors is steady enough to wait one step less.
const STEADY_ROWS: usize = 1000;
/// While the best loss is above this share of the first, it has to rise by [`FAR_WORSE`] instead.
const LEARNED: f64 = 0.7;
const FAR_WORSE: f64 = 2.0;
/// A bounded loss, such as a count of errors, is noisy and levels off as λ falls. So the largest λ within this factor of
/// the best is taken, which also fits fastest. Empirical.
const NEARLY_AS_GOOD: f64 = 1.05;
/// The λ for data too small to validate on.
pub const UNVALIDATED: f64 = 0.1;

/// The training part, whose preprocessing can be learned again from a fold.
pub trait Training {
    /// Returns all training rows, preprocessed by what the rows at `learn_from` show; by default all of them.
    fn data(&mut self, learn_from: Option<&[u32]>) -> Result<Dataset<'_>>;

    /// Returns all training rows, with NaN for each missing number.
    fn with_gaps(&mut self) -> Result<Dataset<'_>> {
        self.data(None)
    }

    /// Returns what each number is taken for where it is missing.
    fn fills(&self) -> Vec<f64>;
}

impl Training for &Dataset<'_> {
    fn data(&mut self, _: Option<&[u32]>) -> Result<Dataset<'_>> {
        Ok(self.view())
    }

    fn fills(&self) -> Vec<f64> {
        crate::prepare::impute::rough_means(self.features())
    }
}

/// Receives each λ of a path with its model, from the largest λ down, and may end the path.
pub type Visit<'a> = &'a mut dyn FnMut(f64, &dyn Predictor) -> ControlFlow<()>;

/// Is [`Visit`], and is also given the validation rows in the form that the model takes.
pub type Score<'a> = &'a mut dyn FnMut(f64, &dyn Predictor, &Features<'_>) -> ControlFlow<()>;

/// The outcome of validation.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub lambda: f64,
    /// The mean over folds, in units that depend on the targets alone; infinite where there were no folds.
    pub loss: f64,
}

/// A loss for classifiers without probabilities: the error, plus a ramp on the margin that breaks its ties smoothly.
#[derive(Debug, Clone, Copy)]
pub struct RampedError;

impl Loss for RampedError {
    fn values(&self, y: Targets<'_>, scores: &[f64], out: &mut [f64]) -> Result<()> {
        ZeroOne.values(y, scores, out)?;
        let Targets::Classes { labels, .. } = y else { return Ok(()) };
        for ((scores, &label), out) in scores.chunks_exact(n_outputs(y)).zip(labels).zip(out) {
            let rivals = (0..).zip(scores).filter(|&(class, _)| class != label).map(|(_, &score)| score);
            let margin = match scores {
                [score] => score * (2.0 * f64::from(label) - 1.0),
                _ => (scores[label as usize] - rivals.fold(f64::MIN, f64::max)) / 2.0,
            };
            *out += ((1.0 - margin) / 2.0).clamp(0.0, 1.0);
        }
        Ok(())
    }

    fn range(&self) -> Option<(f64, f64)> {
        Some((0.0, 2.0))
    }
}

/// Returns the λ of least validation `loss`, the larger on a tie. `path` fits along a grid that all folds share.
pub fn lambda(
    training: &mut dyn Training,
    loss: &dyn Loss,
    path: impl Fn(&Dataset<'_>, &Context<'_>, Visit<'_>) -> Result<()>,
    cx: &Context<'_>,
) -> Result<Choice> {
    let path = |train: &Dataset<'_>, valid: &Features<'_>, cx: &Context<'_>, score: Score<'_>| {
        path(train, cx, &mut |lambda, model| score(lambda, model, valid))
    };
    search(training, loss, usize::MAX, &path, cx)
}

/// Fits a fold's training rows along the grid, given its validation rows.
type Path<'a> = &'a dyn Fn(&Dataset<'_>, &Features<'_>, &Context<'_>, Score<'_>) -> Result<()>;

/// Is [`lambda`] with a `path` that may rewrite the validation rows, on at most `most_rows` of each part of a fold.
pub fn search(
    training: &mut dyn Training,
    loss: &dyn Loss,
    most_rows: usize,
    path: Path<'_>,
    cx: &Context<'_>,
) -> Result<Choice> {
    let (folds, unit) = training.data(None).map(|data| (folds(&data, cx), unit_of(data.targets())))?;
    // Positive floats are ordered as their bits are. Each λ has its number of folds and its total loss.
    let mut totals: BTreeMap<u64, (usize, f64)> = BTreeMap::new();
    let count = folds.len() as f64;
    for (index, Fold { train, test }) in folds.into_iter().enumerate() {
        let [train, test] = [train, test].map(|rows| sample(rows, most_rows, cx.seed().derive("tuning rows")));
        let fold = &Fold { train, test };
        let watcher = |inner: Progress| cx.report(STAGE, (index as f64 + inner.done) / count);
        if cx.report(STAGE, index as f64 / count).is_break() {
            break;
        }
        let data = training.data(Some(&fold.train))?;
        let rows = informative_rows(&data, fold);
        if rows.is_empty() {
            continue;
        }
        let (train, valid) = (data.select(&fold.train), data.select(&rows));
        let numbers: Vec<f64>;
        let targets = match valid.targets() {
            Targets::Numbers(values) => {
                numbers = values.iter().map(|value| value / unit).collect();
                Targets::Numbers(&numbers)
            }
            classes => classes,
        };
        let (mut scores, mut first, mut best, mut since_best) = (Vec::new(), None, f64::INFINITY, 0);
        // Only a λ that every fold has reached can be chosen.
        let most_folds = totals.values().map(|total| total.0).max();
        let last = totals.iter().find(|(_, total)| Some(total.0) == most_folds).map_or(0, |(&bits, _)| bits);
        let patience = if rows.len() >= STEADY_ROWS && loss.range().is_none() { PATIENCE - 1 } else { PATIENCE };
        let mut visit = |lambda: f64, model: &dyn Predictor, x: &Features<'_>| {
            scores.resize(valid.n_rows() * model.n_outputs(), 0.0);
            let scored = model.scores(x, &mut scores);
            scores.iter_mut().for_each(|score| *score /= unit);
            let risk = scored.and_then(|()| empirical_risk(loss, targets, &scores, valid.weights()));
            let risk = risk.unwrap_or(f64::INFINITY);
            let total = totals.entry(lambda.to_bits()).or_default();
            *total = (total.0 + 1, total.1 + risk);
            (best, since_best) = if risk < best { (risk, 0) } else { (best, since_best + 1) };
            // Until the model has learned something, a rise may be noise, with the real fall still to come.
            let has_learned = best < LEARNED * *first.get_or_insert(risk);
            let is_past = since_best >= patience && risk > best * if has_learned { CLEARLY_WORSE } else { FAR_WORSE };
            if is_past || lambda.to_bits() <= last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        match path(&train, valid.features(), &cx.untraced().watched(&watcher), &mut visit) {
            // A fold may be left with one class or no weight, though the whole is not.
            Ok(()) | Err(Error::TooFew { .. } | Error::NoWeight) => {}
            Err(error) => return Err(error),
        }
    }
    let best = totals.iter().rev().min_by(|(_, a), (_, b)| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
    let slack = if loss.range().is_some() { NEARLY_AS_GOOD } else { 1.0 };
    let best =
        best.and_then(|(_, best)| totals.iter().rev().find(|(_, own)| own.0 == best.0 && own.1 <= slack * best.1));
    let choice = |(&bits, &(folds, total)): (&u64, &(usize, f64))| Choice {
        lambda: f64::from_bits(bits),
        loss: total / folds as f64,
    };
    Ok(best.map_or(Choice { lambda: UNVALIDATED, loss: f64::INFINITY }, choice))
}

/// Returns the size of numeric targets. Errors are measured in it, so that their squares stay in range.
pub fn unit_of(targets: Targets<'_>) -> f64 {
    match targets {
        Targets::Numbers(values) => values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs())),
        Targets::Classes { .. } => 1.0,
    }
}

/// Returns the mean of paired `differences` in units of its standard error; 0 if they are all 0.
pub fn standard_errors(differences: &[f64]) -> f64 {
    let (total, n) = (differences.iter().sum::<f64>(), differences.len() as f64);
    let squares: f64 = differences.iter().map(|difference| (difference - total / n).powi(2)).sum();
    if total == 0.0 || total.is_infinite() { total } else { total / squares.sqrt() }
}

/// Returns as many folds as are needed and the data allows.
fn folds(data: &Dataset<'_>, cx: &Context<'_>) -> Vec<Fold> {
    let (rows, dependence) = (data.n_rows(), split::dependence_of(data));
    let possible = (2..=FOLDS).rev().find_map(|k| split::folds(rows, k, &dependence, cx.seed()).ok());
    let enough = ENOUGH_ROWS.min(MOST_SCORES / n_outputs(data.targets()));
    possible.into_iter().flatten().take((enough * FOLDS).div_ceil(rows.max(1))).collect()
}

/// Returns enough of the fold's validation rows, leaving out those that say nothing about λ: rows without weight, and
/// rows of a class that the fold's training rows lack.
fn informative_rows(data: &Dataset<'_>, fold: &Fold) -> Vec<u32> {
    let has_weight = |row: &u32| data.weights().is_none_or(|weights| weights[*row as usize] > 0.0);
    let mut rows: Vec<u32> = fold.test.iter().copied().filter(has_weight).collect();
    if let Targets::Classes { labels, count } = data.targets() {
        let mut trained = vec![false; count];
        fold.train.iter().filter(|row| has_weight(row)).for_each(|&row| trained[labels[row as usize] as usize] = true);
        rows.retain(|&row| trained[labels[row as usize] as usize]);
    }
    let most = (MOST_SCORES / n_outputs(data.targets())).max(ENOUGH_ROWS);
    let step = rows.len().div_ceil(most).max(1);
    rows.into_iter().step_by(step).collect()
}

/// Returns at most `most` of the rows, at random and in order.
pub fn sample(mut rows: Vec<u32>, most: usize, seed: Seed) -> Vec<u32> {
    if rows.len() > most {
        seed.rng().shuffle(&mut rows);
        rows.truncate(most);
        rows.sort_unstable();
    }
    rows
}
