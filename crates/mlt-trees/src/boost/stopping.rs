//! Choosing the number of rounds by the loss on rows that the trees do not see.

use mlt_core::loss::n_outputs;
use mlt_core::parallel::Blocks;
use mlt_core::split::{Fold, dependence_of, folds};
use mlt_core::{Context, Dataset, Dependence, Error, Result, Status};

use super::run::Run;
use super::{POOL_WORK, Settings};

/// Rounds times the rate: how long to wait for a better loss, and the most to run. Empirical.
const PATIENCE: f64 = 2.0;
const LONGEST: f64 = 100.0;
/// The most rounds at any rate.
const MOST_ROUNDS: f64 = 10_000.0;
/// The share of the first loss by which a loss must be better, to be worth waiting on. Empirical.
const TOLERANCE: f64 = 1e-4;
/// The number of validation rows after which further folds add little. Empirical.
const ENOUGH_ROWS: usize = 2000;
const FOLDS: usize = 5;
/// Each fold costs a tree for every class, so with many classes fewer rows are enough: those with this many scores.
const ENOUGH_SCORES: usize = 40_000;
/// From this many rows, the model is not fitted again for the sake of the few that validated it: one in so many.
const PLENTY: (usize, usize) = (160_000, 32);
/// Rounds times the rate, where the rows are too few to validate on.
const UNVALIDATED: f64 = 10.0;

/// Advances all `runs` together until their summed validation loss stops falling. Returns the
/// rounds of the least loss. `after` is called with the runs after each round.
///
/// The `whole` run, on all rows, advances beside them while it is short of the best rounds so far, which it is sure to
/// need. Two runs use two threads better than one run after the other.
pub(super) fn best_rounds(
    runs: &mut [Run<'_>],
    mut whole: Option<&mut Run<'_>>,
    settings: &Settings,
    cx: &Context<'_>,
    mut after: impl FnMut(&[Run<'_>]),
) -> Result<(usize, Status)> {
    let most = settings.trees.unwrap_or((LONGEST / settings.rate).min(MOST_ROUNDS) as usize);
    let patience = (PATIENCE / settings.rate).max(10.0) as usize;
    let first: Vec<f64> = runs.iter().map(|run| run.validation_loss()).collect();
    let start: f64 = first.iter().sum();
    let (mut best, mut milestone) = ((0, start), (0, start));
    let (blocks, seed) = (Blocks::new(runs.len(), runs[0].work()), cx.seed().derive("boost"));
    for round in 1..=most {
        if cx.report("choosing the number of trees", round as f64 / (round + patience).min(most) as f64).is_break() {
            return Ok((best.0, Status::Cancelled));
        }
        let advance = |run: &mut Run<'_>| Ok((run.round(seed)?, run.validation_loss()));
        let is_heavy = runs[0].work() >= POOL_WORK;
        let mut validate = || blocks.map_mut(runs, 1, |_, runs| runs.iter_mut().map(advance).collect::<Vec<_>>());
        let parts = match whole.as_deref_mut().filter(|whole| is_heavy && whole.rounds() < best.0) {
            Some(whole) => {
                whole.trace(cx);
                let (parts, grown) = rayon::join(validate, || whole.round(seed));
                grown.map(|_| parts)?
            }
            None => validate(),
        };
        let outcomes: Vec<(bool, f64)> = parts.into_iter().flatten().collect::<Result<_>>()?;
        if outcomes.iter().all(|outcome| !outcome.0) {
            return Ok((best.0, Status::Converged));
        }
        after(runs);
        let loss: f64 = outcomes.iter().map(|outcome| outcome.1).sum();
        if loss < best.1 {
            best = (round, loss);
        }
        if loss < milestone.1 - TOLERANCE * start {
            milestone = (round, loss);
        } else if round - milestone.0 >= patience.max(milestone.0 / 8) {
            return Ok((best.0, Status::Converged));
        }
    }
    Ok((best.0, Status::Budget))
}

/// Returns rows to grow on and rows to validate on, if the latter are too small a part to be missed. The latest rows
/// in time always are missed.
pub(super) fn spare_rows(data: &Dataset<'_>, cx: &Context<'_>) -> Option<Fold> {
    let weighty = Some(data.weighty_rows()).filter(|weighty| weighty.len() >= PLENTY.0)?;
    let own = data.select(&weighty);
    let dependence = Some(dependence_of(&own)).filter(|own| !matches!(own, Dependence::Times(_)))?;
    let fold = folds(weighty.len(), PLENTY.1, &dependence, cx.seed().derive("stopping")).ok()?.next()?;
    let weight =
        |rows: &[u32]| own.weights().map_or(rows.len() as f64, |own| rows.iter().map(|&at| own[at as usize]).sum());
    let is_fair = fold.test.len() >= ENOUGH_ROWS && weight(&fold.test) <= 2.0 / PLENTY.1 as f64 * weight(&fold.train);
    let [train, test] = [fold.train, fold.test].map(|rows| rows.iter().map(|&at| weighty[at as usize]).collect());
    is_fair.then_some(Fold { train, test })
}

/// Returns the rounds for all of `data`, found on folds of it that keep copies and groups together. The run
/// on the `whole` of it may then have some of those rounds.
pub(super) fn cross_validate(
    data: &Dataset<'_>,
    whole: &mut Run<'_>,
    settings: &Settings,
    cx: &Context<'_>,
) -> Result<(usize, Status)> {
    let weighty = data.weighty_rows();
    let data = if weighty.len() < data.n_rows() { data.select(&weighty) } else { data.view() };
    let (rows, dependence) = (data.n_rows(), dependence_of(&data));
    let count = if rows >= 10 * ENOUGH_ROWS && !matches!(dependence, Dependence::Groups(_)) { 10 } else { FOLDS };
    let enough = ENOUGH_ROWS.min(ENOUGH_SCORES.div_ceil(n_outputs(data.targets())));
    let folds: Vec<Fold> = match folds(rows, count, &dependence, cx.seed().derive("stopping")) {
        Ok(folds) => folds.take((enough * count).div_ceil(rows)).collect(),
        Err(Error::TooFew { .. }) => {
            return Ok(((UNVALIDATED / settings.rate).min(MOST_ROUNDS) as usize, Status::Budget));
        }
        Err(other) => return Err(other),
    };
    let parts: Vec<_> = folds.iter().map(|fold| (data.select(&fold.train), data.select(&fold.test))).collect();
    let runs = parts.iter().map(|(train, valid)| Run::new(*settings, train, Some(valid)));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    let (rounds, status) = best_rounds(&mut runs, Some(whole), settings, cx, |_| {})?;
    // More rows bear more rounds.
    Ok(((rounds as f64 * rows as f64 / folds[0].train.len() as f64).min(MOST_ROUNDS) as usize, status))
}
