//! Choosing γ and λ by validation.
//!
//! γ starts at the reciprocal of the rows' mean squared size, and moves by factors of 4 while the loss falls; each value
//! gets a path of λ. Folds are fitted on a bounded sample of their rows, and what carries over to all `n` rows is `nλ`:
//! the weight of the penalty against the *sum* of the losses, which is a prior's and does not depend on `n`.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use mlt_core::loss::{Loss, Square};
use mlt_core::{Context, Dataset, Error, Progress, Result, Targets, check};
use mlt_opt::kernel::{self, Expansion, Points, Settings};

use super::scorer::Step;
use super::{Family, KernelKind, KernelMachine, problem};
use crate::select::{self, Choice, RampedError, Training, Visit};

/// The most rows that a fold is fitted on.
const SAMPLE_ROWS: usize = 2_000;
const GAMMA_STEP: f64 = 4.0;
/// The most steps of γ downward, and upward for the Gaussian and the polynomial kernel.
const STEPS_DOWN: i32 = 3;
const STEPS_UP: (i32, i32) = (6, 2);
/// A step of γ must cut the loss by this factor to count as a gain. Empirical.
const GAIN: f64 = 0.995;
/// In so few columns, fine detail may show only after [`FINE_PATIENCE`] steps upward without a gain. Empirical.
const FEW_COLUMNS: usize = 4;
const FINE_PATIENCE: i32 = 3;
/// The relative gap of a fit that is only validated.
const LOOSE: f64 = 1e-3;
/// Carrying λ over to more rows never takes it below this, where fits grow slow.
const LEAST_CARRIED: f64 = 1e-6;
/// The values of γ that progress reports expect.
const USUAL_TRIES: f64 = 4.0;

impl KernelMachine {
    /// Returns γ and λ, as given or as chosen. Where the kernel has no γ, its value means nothing.
    pub(super) fn tune(&self, training: &mut dyn Training, cx: &Context<'_>) -> Result<(f64, f64)> {
        self.lambda.map(|lambda| check::non_negative("lambda", lambda)).transpose()?;
        let given = self.gamma.or((self.custom.is_some() || self.kind == KernelKind::Linear).then_some(1.0));
        if let (Some(gamma), Some(lambda)) = (given, self.lambda) {
            return Ok((gamma, lambda));
        }
        let data = training.data(None)?;
        let start = Some(self.columns(&data)?.square.recip()).filter(|gamma| gamma.is_normal()).unwrap_or(1.0);
        let loss: &dyn Loss = if matches!(data.targets(), Targets::Numbers(_)) { &Square } else { &RampedError };
        let sampled = (SAMPLE_ROWS as f64 / data.weighty_rows().len() as f64).min(1.0);
        let is_gaussian = self.kind == KernelKind::Gaussian;
        let is_fine = is_gaussian && data.features().entries_per_row() <= FEW_COLUMNS;
        drop(data);

        let (start, mut tries) = (given.unwrap_or(start), 0.0);
        let mut validate = |gamma: f64| {
            // Each try takes a smaller share of what is left, so that progress never falls.
            let done = move |inner: f64| {
                if given.is_some() { inner } else { 1.0 - (-2.0 * (tries + inner) / USUAL_TRIES).exp() }
            };
            let watcher = |inner: Progress| cx.report(inner.stage, done(inner.done));
            tries += 1.0;
            let path = |data: &Dataset<'_>, cx: &Context<'_>, visit: Visit<'_>| match self.path(
                data,
                (gamma, sampled),
                cx,
                visit,
            ) {
                // This γ has no score. If no other has one, the final fit reports the cause.
                Err(Error::Numerical { .. }) => Ok(()),
                result => result,
            };
            select::lambda(training, loss, path, &cx.watched(&watcher))
        };
        let mut best: (f64, Choice) = (start, validate(start)?);
        let up = (if is_gaussian { STEPS_UP.0 } else { STEPS_UP.1 }, if is_fine { FINE_PATIENCE } else { 1 });
        for (direction, (steps, patience)) in [(1, up), (-1, (STEPS_DOWN, 1))] {
            if given.is_some() || best.0 != start {
                break;
            }
            let mut gained_at = 0;
            for step in 1..=steps {
                let gamma = start * GAMMA_STEP.powi(direction * step);
                if step - gained_at > patience || !gamma.is_normal() {
                    break;
                }
                let choice = validate(gamma)?;
                if choice.loss < GAIN * best.1.loss {
                    (best, gained_at) = ((gamma, choice), step);
                }
            }
        }
        let (gamma, Choice { lambda, .. }) = best;
        Ok((gamma, self.lambda.unwrap_or((lambda * sampled).max(LEAST_CARRIED).min(lambda))))
    }

    /// Fits a sample of `data` along the path, or at the given λ if there is one. The sample is the share `sampled` of
    /// all training rows.
    fn path(&self, data: &Dataset<'_>, (gamma, sampled): (f64, f64), cx: &Context<'_>, visit: Visit<'_>) -> Result<()> {
        let rows = select::sample(data.weighty_rows(), SAMPLE_ROWS, cx.seed().derive("kernel sample"));
        // All rows give the frame, so that a rare value has the scale that it will have in the end.
        let (frame, data) = (self.frame(data)?, data.select(&rows));
        let points = Points::new(data.features(), frame.as_ref(), self.kernel_at(gamma))?;
        let (problem, features) = (problem(&points, &data), data.features().n_columns());
        let kept = &OnceLock::new();
        let mut visit = |lambda: f64, expansion: &Expansion| -> ControlFlow<()> {
            visit(lambda, &Step { points: &points, expansion, features, kept })
        };
        match (self.lambda, self.family) {
            (None, Family::Ridge) => kernel::ridge_path(&problem, &self.settings(1.0), cx, &mut visit),
            (None, Family::Svm) => kernel::svm_path(&problem, &self.settings(1.0), cx, &mut visit),
            (Some(lambda), _) => {
                let settings = Settings { tolerance: Some(LOOSE), ..self.settings((lambda / sampled).min(f64::MAX)) };
                let _ = visit(lambda, &self.solve(&problem, &settings, cx)?.model);
                Ok(())
            }
        }
    }
}
