//! `auto`: a race between families and their main settings, on the training rows alone.
//!
//! [`field`] lists who may start, from the data's shape. [`race`] validates them fold by fold and drops those that fall
//! behind. The best one, or an average of several, is then fitted on all training rows.
//!
//! Invariant: every budget counts rows and arithmetic, never seconds, so that the outcome repeats.

mod blend;
mod field;
mod forecast;
mod leak;
mod race;

use mlt_core::{Context, Fit, Progress, Result, Shape};
use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::model::Estimator;
use crate::select::Training;
pub(crate) use blend::{Blend, Voice};
pub(crate) use leak::suspects;

const STAGE: &str = "fitting the winner";

/// One line of the leaderboard. Its figures chose the model, so they flatter the winner and certify nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// The family; [`Kind::Auto`] for the average of several.
    pub kind: Kind,
    /// The family and its main setting, in a few words.
    pub name: String,
    /// The training rows that it was validated on; fewer than the winner's if it was dropped early.
    pub rows: usize,
    /// For classes, its share of errors on those rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// For classes, the mean squared error of its probabilities, by which the race is decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brier: Option<f64>,
    /// For numbers, its root mean squared error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// Its share in the model; 1 for the average itself.
    pub weight: f64,
}

/// The terms of a race.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terms {
    /// Multiplies every budget.
    pub effort: f64,
    pub scale: bool,
    pub image: Option<Shape>,
}

/// A model that won a share.
pub(crate) struct Winner {
    pub kind: Kind,
    pub fit: Fit<Estimator>,
    pub voice: Voice,
    /// For boosting, its rate.
    pub rate: Option<f64>,
    /// For a forest, whether its trees are extremely randomised.
    pub extra: bool,
}

/// Runs the race and fits the winners. There are none if the rows are too few to validate on.
pub(crate) fn run(training: &mut dyn Training, terms: Terms, cx: &Context<'_>) -> Result<(Vec<Winner>, Vec<Standing>)> {
    let entrants = field::entrants(&training.data(None)?, terms)?;
    let (chosen, leaderboard) = race::run(training, entrants, terms.effort, cx)?;
    let count = chosen.len() as f64;
    let finish = |(done, (entrant, voice)): (usize, (field::Entrant, Voice))| {
        let watcher = |inner: Progress| cx.report(STAGE, (done as f64 + inner.done) / count);
        cx.trace(|| mlt_core::Trace::Member);
        let data = if entrant.takes_gaps() { training.with_gaps()? } else { training.data(None)? };
        Ok(Winner {
            kind: entrant.kind,
            fit: entrant.finish(&data, &cx.watched(&watcher))?,
            voice,
            rate: entrant.rate(),
            extra: entrant.is_extra(),
        })
    };
    Ok((chosen.into_iter().enumerate().map(finish).collect::<Result<_>>()?, leaderboard))
}
