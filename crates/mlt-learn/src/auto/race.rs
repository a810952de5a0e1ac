//! Validating the entrants on shared folds, which keep copies and groups together and respect time.

use mlt_core::loss::n_outputs;
use mlt_core::split::{self, Fold};
use mlt_core::{Context, Dataset, Error, Predictor, Result};
use rayon::prelude::*;

use super::field::Entrant;
use super::forecast::{self, Answers, Misses};
use super::{Standing, Voice};
use crate::Kind;
use crate::select::{Training, sample};

const STAGE: &str = "comparing models";
const FOLDS: usize = 5;
/// Fewer rows than this cannot tell the families apart.
const LEAST_ROWS: usize = 20;
/// At an effort of 1: further folds run until so many rows are validated; and a fold is fitted on at most so many rows,
/// and so many cells times outputs. Empirical.
const ENOUGH_ROWS: f64 = 6_000.0;
const FOLD_ROWS: f64 = 40_000.0;
const FOLD_CELLS: f64 = 1e7;
/// The most scores that an entrant keeps for one fold.
const MOST_SCORES: usize = 1 << 19;
/// An entrant that adds nothing to the best average is dropped once it lags the leader by so many standard errors.
const HOPELESS: f64 = 2.5;
/// Beyond this many rows, at an effort of 1, the final fits cost more than the race. Members are then left out while the
/// loss rises by less than this share; by more if the race saw a sample, since all rows narrow an average's lead.
const LARGE_ROWS: f64 = 30_000.0;
const SLACK: (f64, f64) = (0.003, 0.008);

/// The entrants that have a share in the best model.
type Chosen = Vec<(Entrant, Voice)>;

struct Runner {
    entrant: Entrant,
    scores: Vec<f64>,
    failure: Option<Error>,
}

/// Returns the winners and the leaderboard.
pub fn run(
    training: &mut dyn Training,
    entrants: Vec<Entrant>,
    effort: f64,
    cx: &Context<'_>,
) -> Result<(Chosen, Vec<Standing>)> {
    let ((folds, is_sampled), mut answers) =
        training.data(None).map(|data| (folds(&data, effort, cx), Answers::new(data.targets())))?;
    let mut runners =
        Vec::from_iter(entrants.into_iter().map(|entrant| Runner { entrant, scores: Vec::new(), failure: None }));
    let (mut dropped, mut misses) = (Vec::new(), Vec::new());
    for (index, fold) in folds.iter().enumerate() {
        if cx.report(STAGE, index as f64 / folds.len() as f64).is_break() {
            break;
        }
        let shares = if misses.is_empty() { Vec::new() } else { forecast::weights(&misses) };
        let leader = forecast::leader(&misses);
        for at in (0..misses.len()).rev().filter(|&at| shares[at] == 0.0 && misses[at].lag(&misses[leader]) > HOPELESS)
        {
            dropped.push(standing(&runners.remove(at).entrant, &misses[at], &answers, 0.0));
        }
        for takes_gaps in [false, true] {
            let data = if takes_gaps { training.with_gaps()? } else { training.data(Some(&fold.train))? };
            let (train, valid) = (data.select(&fold.train), data.select(&fold.test));
            let quiet = Context::default().seeded(cx.seed().derive("race").nth(index as u64));
            let own = runners.par_iter_mut().with_max_len(1).filter(|runner| runner.entrant.takes_gaps() == takes_gaps);
            own.for_each(|runner| runner.failure = runner.run(&train, &valid, &quiet).err());
            if takes_gaps {
                answers.push(&valid);
            }
            // A gap in an array is the caller's to fill. Any other failure is the entrant's own.
            if let Some(error @ Error::NotFinite { .. }) = runners.iter().find_map(|runner| runner.failure.clone()) {
                return Err(error);
            }
            runners.retain(|runner| runner.failure.is_none());
        }
        let judge = |runner: &Runner| {
            answers.judge(&runner.scores, !matches!(runner.entrant.kind, Kind::Logistic | Kind::Boost))
        };
        misses = runners.par_iter().map(judge).collect();
        (runners, misses) = runners.into_iter().zip(misses).filter(|(_, misses)| misses.loss().is_finite()).unzip();
    }
    if misses.is_empty() {
        return Ok((Vec::new(), Vec::new()));
    }

    let slack = if is_sampled { SLACK.1 } else { SLACK.0 };
    let is_large = training.data(None)?.n_rows() as f64 > effort * LARGE_ROWS;
    let shares = forecast::weights(&misses);
    let shares = if is_large { forecast::fewer(&misses, shares, slack) } else { shares };
    let mut leaderboard: Vec<Standing> =
        (0..runners.len()).map(|at| standing(&runners[at].entrant, &misses[at], &answers, shares[at])).collect();
    if !shares.contains(&1.0) {
        let own = standing(&runners[0].entrant, &Misses::average(&misses, &shares), &answers, 1.0);
        leaderboard.push(Standing { kind: Kind::Auto, name: "average".into(), ..own });
    }
    leaderboard.extend(dropped);
    let loss = |own: &Standing| own.brier.or(own.rmse).unwrap_or(f64::INFINITY);
    leaderboard.sort_by(|a, b| b.rows.cmp(&a.rows).then(loss(a).total_cmp(&loss(b))));

    let chosen = runners.into_iter().zip(misses).zip(shares).filter(|&(_, weight)| weight > 0.0);
    let chosen = chosen.map(|((Runner { mut entrant, .. }, misses), weight)| {
        if is_sampled {
            entrant.unsettle();
        }
        let sharpness = misses.sharpness * entrant.unit;
        (entrant, Voice { weight, sharpness })
    });
    Ok((chosen.collect(), leaderboard))
}

impl Runner {
    fn run(&mut self, train: &Dataset<'_>, valid: &Dataset<'_>, cx: &Context<'_>) -> Result<()> {
        let (model, known) = (self.entrant.try_out(train, valid, cx)?, self.scores.len());
        self.scores.resize(known + valid.n_rows() * model.n_outputs(), 0.0);
        model.scores(valid.features(), &mut self.scores[known..])?;
        self.scores[known..].iter_mut().for_each(|score| *score *= self.entrant.unit);
        Ok(())
    }
}

/// Returns as many folds as the effort calls for, and whether they hold only a sample of the rows.
fn folds(data: &Dataset<'_>, effort: f64, cx: &Context<'_>) -> (Vec<Fold>, bool) {
    let (rows, outputs, dependence) = (data.n_rows(), n_outputs(data.targets()), split::dependence_of(data));
    let cost = (data.features().entries_per_row() * outputs).max(1) as f64;
    let most = (effort * FOLD_ROWS.min(FOLD_CELLS / cost).max(2_000.0)).max(200.0) as usize;
    let validated = (MOST_SCORES / outputs).min(most / 2).max(100);
    let wanted = (effort * ENOUGH_ROWS / (rows / FOLDS).clamp(1, validated) as f64).ceil().min(FOLDS as f64) as usize;
    let all = split::folds(rows, FOLDS, &dependence, cx.seed().derive("race")).ok().filter(|_| rows >= LEAST_ROWS);
    let trim = |Fold { train, test }| Fold {
        train: sample(train, most, cx.seed().derive("sample")),
        test: sample(test, validated, cx.seed().derive("sample")),
    };
    (
        all.into_iter().flatten().take(if most < rows / 2 { 1 } else { wanted.max(1) }).map(trim).collect(),
        most < rows / 2,
    )
}

fn standing(entrant: &Entrant, misses: &Misses, answers: &Answers, weight: f64) -> Standing {
    let (error, loss) = (answers.error(misses), misses.loss());
    let rmse = Some((loss.sqrt() * answers.unit).min(f64::MAX)).filter(|_| error.is_none());
    let (kind, name, brier) = (entrant.kind, entrant.name.clone(), error.map(|_| loss));
    Standing { kind, name, rows: answers.len(), error, brier, rmse, weight }
}
