//! The one loop around every method: it owns stopping, budgets, cancelling, progress and the trace.
//!
//! Anything that implements [`Method`] can run behind it. Here is gradient descent on `1 + x²`, whose gap is `x²`:
//!
//! ```
//! use mlt_core::{Context, Result};
//! use mlt_opt::driver::{Driver, Measure, Method, Reason, Step};
//!
//! struct Halve(f64);
//! impl Method for Halve {
//!     fn measure(&mut self) -> Result<Measure> { Ok(Measure::gap(1.0 + self.0 * self.0, self.0 * self.0)) }
//!     fn step(&mut self) -> Result<Step> { self.0 /= 2.0; Ok(Step::Moved) }
//! }
//! let outcome = Driver::new().tolerance(1e-6).budget(100).run(&mut Halve(1.0), &Context::default())?;
//! assert_eq!((outcome.reason, outcome.steps), (Reason::Converged, 10));
//! # Ok::<(), mlt_core::Error>(())
//! ```
//!
//! A method whose gap is dear returns [`Measure::estimate`] from `measure`, and the gap from [`Method::certify`].
//! [`Outcome::stop`] gives the account that goes with a fitted model.
//!
//! Invariants: an estimate never ends a run; the last measure is that of the final solution; a run whose last measure
//! meets the tolerance has converged, whatever else happened; without a trace, nothing here allocates.

mod method;
mod outcome;
#[cfg(test)]
mod tests;

use std::ops::Range;

use mlt_core::{Context, Result, check};

pub use method::{Distance, Measure, Method, Step};
pub use outcome::{Outcome, Reason};

/// A relative fall of the objective that counts as progress.
const LOWER: f64 = 1e-13;
/// A factor on the distance that counts as progress.
const NEARER: f64 = 0.9;
/// After a proof falls short, the estimate must shrink by the factor that was missing, kept within these. Empirical.
const RETRY: (f64, f64) = (0.1, 0.7);

/// The rules by which a run stops.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Driver {
    tolerance: f64,
    absolute: f64,
    budget: usize,
    patience: usize,
    is_traced: bool,
    share: (f64, f64),
}

impl Default for Driver {
    fn default() -> Self {
        Self::new()
    }
}

impl Driver {
    /// Returns the default rules.
    pub const fn new() -> Self {
        Self {
            tolerance: 1e-6,
            absolute: 0.0,
            budget: 10_000,
            patience: usize::MAX,
            is_traced: false,
            share: (0.0, 1.0),
        }
    }

    /// Sets the gap at which to stop, relative to the objective, or without a gap the residual. The default is `1e-6`.
    #[must_use]
    pub const fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Also stops at a gap this small, as is needed where the minimum is 0. The default is 0.
    #[must_use]
    pub const fn absolute(self, absolute: f64) -> Self {
        Self { absolute, ..self }
    }

    /// Sets the most steps to take. The default is 10,000.
    #[must_use]
    pub const fn budget(self, steps: usize) -> Self {
        Self { budget: steps, ..self }
    }

    /// Stops as stalled after this many steps that lower neither the objective nor the distance. The default is never.
    #[must_use]
    pub const fn patience(self, steps: usize) -> Self {
        Self { patience: steps, ..self }
    }

    /// Keeps every measure in [`Outcome::trace`].
    #[must_use]
    pub const fn traced(self) -> Self {
        Self { is_traced: true, ..self }
    }

    /// Reports progress within `share` of the whole, for a run that is one of several. The default is `0.0..1.0`.
    #[must_use]
    pub const fn progress(self, share: Range<f64>) -> Self {
        Self { share: (share.start, share.end), ..self }
    }

    /// Steps `method` until a rule stops it. Progress is reported to `cx` before each step.
    ///
    /// # Errors
    /// [`Error::Parameter`](mlt_core::Error::Parameter) if a tolerance is negative or not finite, and any error of
    /// the method.
    pub fn run<M: Method + ?Sized>(&self, method: &mut M, cx: &Context<'_>) -> Result<Outcome> {
        check::non_negative("tolerance", self.tolerance)?;
        check::non_negative("absolute", self.absolute)?;
        let (mut history, mut trace, mut steps) = (History::new(), Vec::new(), 0);
        let (mut reason, mut last) = loop {
            let cheap = method.measure()?;
            let mut measure = cheap;
            if history.is_proof_due(&cheap, self.target(&cheap), steps) {
                measure = method.certify()?;
                history.postpone_proof(&cheap, self.target(&measure) / measure.distance.size(), steps);
            }
            if self.is_traced {
                trace.push(measure);
            }
            cx.trace(|| measure.at(steps));
            history.record(&cheap);
            if let Some(reason) = self.verdict(&measure, &mut history, steps, cx) {
                break (reason, measure);
            }
            let reason = match method.step()? {
                Step::Moved => {
                    steps += 1;
                    continue;
                }
                Step::Exact => Reason::Exact,
                Step::Spent => Reason::Budget,
                Step::Stalled => Reason::Stalled,
                Step::LineSearchFailed => Reason::LineSearchFailed,
                Step::Diverged => Reason::Diverged,
                Step::Cancelled => Reason::Cancelled,
            };
            break (reason, method.measure()?);
        };
        if matches!(last.distance, Distance::Estimate(_)) {
            last = method.certify()?;
        }
        let is_cancelled = reason == Reason::Cancelled;
        if reason != Reason::Exact && self.is_met(&last) {
            reason = Reason::Converged;
        }
        if let Some(entry) = trace.last_mut() {
            *entry = last;
        }
        Ok(Outcome { reason, steps, last, is_cancelled, trace })
    }

    /// Returns the distance that meets the tolerance.
    fn target(&self, measure: &Measure) -> f64 {
        match measure.distance {
            Distance::Residual(_) => self.tolerance,
            _ => (self.tolerance * measure.objective.unwrap_or(0.0).abs()).max(self.absolute),
        }
    }

    fn is_met(&self, measure: &Measure) -> bool {
        !matches!(measure.distance, Distance::Estimate(_))
            && measure.objective.is_none_or(f64::is_finite)
            && (measure.is_settled || measure.distance.size() <= self.target(measure))
    }

    fn verdict(&self, measure: &Measure, history: &mut History, steps: usize, cx: &Context<'_>) -> Option<Reason> {
        if self.is_met(measure) {
            return Some(Reason::Converged);
        }
        if measure.objective.is_some_and(|objective| !objective.is_finite()) {
            return Some(Reason::Diverged);
        }
        if cx.is_watched() {
            let done = history.done(measure.distance.size() / self.target(measure), steps as f64 / self.budget as f64);
            if cx.report("fitting", self.share.0 + done * (self.share.1 - self.share.0)).is_break() {
                return Some(Reason::Cancelled);
            }
        }
        if steps >= self.budget {
            Some(Reason::Budget)
        } else {
            (history.idle >= self.patience).then_some(Reason::Stalled)
        }
    }
}

/// What the driver remembers of a run.
struct History {
    least_objective: f64,
    least_distance: f64,
    /// Steps since either fell.
    idle: usize,
    /// The logarithm of the first finite ratio of distance to target.
    first_digits: Option<f64>,
    done: f64,
    /// The next proof waits for an estimate this small, or for this step.
    retry: (f64, usize),
}

impl History {
    fn new() -> Self {
        let never = f64::INFINITY;
        Self {
            least_objective: never,
            least_distance: never,
            idle: 0,
            first_digits: None,
            done: 0.0,
            retry: (never, 0),
        }
    }

    fn record(&mut self, measure: &Measure) {
        let (objective, distance) = (measure.objective.unwrap_or(f64::INFINITY), measure.distance.size());
        self.idle += 1;
        if objective + LOWER * objective.abs() < self.least_objective || distance < NEARER * self.least_distance {
            self.least_objective = self.least_objective.min(objective);
            self.least_distance = self.least_distance.min(distance);
            self.idle = 0;
        }
    }

    fn is_proof_due(&self, measure: &Measure, target: f64, steps: usize) -> bool {
        let Distance::Estimate(estimate) = measure.distance else { return false };
        measure.is_settled || estimate <= target && (estimate <= self.retry.0 || steps >= self.retry.1)
    }

    /// The step limit keeps an estimate that has stopped falling from putting off the proof for ever.
    fn postpone_proof(&mut self, cheap: &Measure, missing: f64, steps: usize) {
        let factor = if missing.is_nan() { RETRY.0 } else { missing.clamp(RETRY.0, RETRY.1) };
        self.retry = (factor * cheap.distance.size(), steps + steps / 2 + 1);
    }

    /// Returns the share of the digits won or of the budget `spent`, whichever is more. It never falls.
    fn done(&mut self, ratio: f64, spent: f64) -> f64 {
        let digits = ratio.ln();
        let is_usable = digits.is_finite() && digits > 0.0;
        let won = if is_usable { 1.0 - digits / *self.first_digits.get_or_insert(digits) } else { 0.0 };
        self.done = self.done.max(won).max(spent).min(1.0);
        self.done
    }
}
