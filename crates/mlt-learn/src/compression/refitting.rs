//! Any learner as a [`Refit`]: it is fitted afresh on the picked rows in each round.
//!
//! Invariant: the learner sees the picked rows and the classes among them, and cannot tell what else the data holds.

use mlt_core::{Context, Dataset, Error, Features, Fit, Learner, Predictor, Result, Row, Seed, Status, Stop, check};

use super::Refit;
use super::pick::classes_of;

/// A round adds one row for every so many picks, so all fits together cost about this many times the last. Empirical.
const PICKS_PER_NEW_ROW: usize = 8;
/// The most values in the picked rows. Empirical: a linear learner then takes about a minute.
const MOST_VALUES: usize = 1 << 23;
/// The range of the most picks, whatever the width.
const MOST_PICKS: (usize, usize) = (1 << 10, 1 << 14);

type FitFn<'a, M> = dyn Fn(&Dataset<'_>, &Context<'_>) -> Result<Fit<M>> + 'a;

/// A learner with fixed settings, ready for [`pick_to_learn`](super::pick_to_learn).
///
/// The learner may scale and validate as it likes, since it is given the picks alone. It must give the same model for
/// the same rows and seed. It is not called until two classes are picked, and while it fails with [`Error::TooFew`],
/// every row counts as wrong.
pub struct Refitting<'a, M> {
    x: Features<'a>,
    labels: &'a [u32],
    fit: Box<FitFn<'a, M>>,
    seed: Seed,
    picks: Vec<u32>,
    current: Fit<Refitted<M>>,
    is_stale: bool,
}

impl<'a, M: Predictor> Refitting<'a, M> {
    /// Refits by calling `fit`, which must know nothing of `data` but what it is passed. It gets a seed from `cx`, but
    /// no watcher: a fit that was cut short would depend on more than the picks.
    ///
    /// # Errors
    /// If the targets are numbers, a feature is not finite, or the rows have weights, groups or times.
    pub fn new(
        data: &'a Dataset<'_>,
        fit: impl Fn(&Dataset<'_>, &Context<'_>) -> Result<Fit<M>> + 'a,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (x, (labels, count)) = (data.features().view(), classes_of(data)?);
        x.check_no_infinity()?;
        let model = Refitted { model: None, classes: Vec::new(), count, columns: x.n_columns() };
        let (current, seed) = (Fit { model, stop: Stop::new(Status::Exact) }, cx.seed().derive("refitting"));
        Ok(Self { x, labels, fit: Box::new(fit), seed, picks: Vec::new(), current, is_stale: false })
    }

    /// Refits `learner`.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn of(learner: &'a impl Learner<Model = M>, data: &'a Dataset<'_>, cx: &Context<'_>) -> Result<Self> {
        Self::new(data, |picks, cx| learner.fit(picks, cx), cx)
    }

    /// Returns a limit on the picks that keeps the run short. It depends on the number of columns alone.
    pub fn most_picks(&self) -> usize {
        (MOST_VALUES / self.x.n_columns().max(1)).clamp(MOST_PICKS.0, MOST_PICKS.1)
    }

    /// Brings the model up to date with the picks.
    fn refresh(&mut self) -> Result<()> {
        if !self.is_stale {
            return Ok(());
        }
        let classes = &self.current.model.classes;
        if classes.len() > 1 {
            let number = |&row: &u32| classes.partition_point(|&class| class < self.labels[row as usize]) as u32;
            let labels: Vec<u32> = self.picks.iter().map(number).collect();
            let picked = Dataset::classes(alone(&self.x, &self.picks)?, labels)?;
            let Fit { model, stop } = (self.fit)(&picked, &Context::default().seeded(self.seed))?;
            check::length("outputs", outputs_for(classes.len()), model.n_outputs())?;
            (self.current.model.model, self.current.stop) = (Some(model), stop);
        }
        self.is_stale = false;
        Ok(())
    }
}

impl<M: Predictor> Refit for Refitting<'_, M> {
    type Model = Refitted<M>;

    fn learn(&mut self, row: usize) -> Result<()> {
        check::that(row < self.labels.len(), "row", row as f64, "below the number of rows")?;
        let classes = &mut self.current.model.classes;
        if let Err(at) = classes.binary_search(&self.labels[row]) {
            classes.insert(at, self.labels[row]);
        }
        self.picks.push(row as u32);
        self.is_stale = true;
        Ok(())
    }

    fn margins(&mut self, out: &mut [f64]) -> Result<()> {
        check::length("margins", self.labels.len(), out.len())?;
        match self.refresh() {
            Err(Error::TooFew { .. }) => {
                out.fill(0.0);
                return Ok(());
            }
            other => other?,
        }
        let Refitted { model, classes, .. } = &self.current.model;
        let outputs = model.as_ref().map_or(0, M::n_outputs);
        let mut scores = vec![0.0; out.len() * outputs];
        if let Some(model) = model {
            model.scores(&self.x, &mut scores)?;
        }
        for (row, (margin, label)) in out.iter_mut().zip(self.labels).enumerate() {
            let scores = &scores[row * outputs..][..outputs];
            *margin = classes.binary_search(label).map_or(f64::NEG_INFINITY, |own| lead_of(own, scores));
        }
        Ok(())
    }

    fn round(&self) -> usize {
        (self.picks.len() / PICKS_PER_NEW_ROW).max(1)
    }

    fn finish(mut self) -> Result<Fit<Refitted<M>>> {
        self.refresh()?;
        Ok(self.current)
    }
}

impl<M> std::fmt::Debug for Refitting<'_, M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Refitting").field("picks", &self.picks).finish_non_exhaustive()
    }
}

/// Returns how far class `own` is ahead of the best other one.
fn lead_of(own: usize, scores: &[f64]) -> f64 {
    match *scores {
        [] => f64::INFINITY,
        [score] => [-score, score][own],
        _ => {
            let others = scores[..own].iter().chain(&scores[own + 1..]);
            scores[own] - others.fold(f64::NEG_INFINITY, |best, &score| best.max(score))
        }
    }
}

fn outputs_for(classes: usize) -> usize {
    if classes > 2 { classes } else { 1 }
}

/// Returns the given rows. Sparse ones are copied: a selection knows the density of the whole, which steers solvers.
fn alone<'a>(x: &'a Features<'_>, rows: &'a [u32]) -> Result<Features<'a>> {
    if !x.is_sparse() {
        return Ok(x.select(rows));
    }
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for &row in rows {
        x.row(row as usize).for_each(|column, value| {
            indices.push(column as u32);
            values.push(value);
        });
        starts.push(indices.len());
    }
    Ok(Features::sparse(starts, indices, values, x.n_columns())?.indicators_from(x.indicator_columns().start))
}

/// A model of the classes that were picked. As a [`Predictor`] it uses the data's own class numbers, and never predicts
/// a class that was not picked.
#[derive(Debug, Clone, PartialEq)]
pub struct Refitted<M> {
    /// The learner's model, or none if fewer than two classes were picked.
    pub model: Option<M>,
    /// The picked classes in increasing order: the model's class `i` is the data's class `classes[i]`.
    pub classes: Vec<u32>,
    count: usize,
    columns: usize,
}

impl<M: Predictor> Predictor for Refitted<M> {
    fn n_features(&self) -> usize {
        self.columns
    }

    fn n_outputs(&self) -> usize {
        outputs_for(self.count)
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        match &self.model {
            Some(model) if self.classes.len() == self.count => return model.score_row(row, out),
            Some(model) if self.classes.len() == 2 => {
                model.score_row(row, &mut out[1..2]);
                out[0] = 0.0;
            }
            Some(model) => model.score_row(row, &mut out[..self.classes.len()]),
            None if row.first_not_finite().is_some() => return out.fill(f64::NAN),
            None if self.count <= 2 => return out.fill(if self.classes == [1] { 1.0 } else { -1.0 }),
            None => out[0] = 0.0,
        }
        // From the back, so that no score is overwritten before it has moved.
        for class in (0..self.count).rev() {
            out[class] = self.classes.binary_search(&(class as u32)).map_or(f64::MIN, |own| out[own]);
        }
    }
}
