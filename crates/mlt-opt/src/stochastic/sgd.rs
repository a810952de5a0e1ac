//! Stochastic gradient descent: draw a batch, take its gradient, apply a rule, and perhaps project and average.

use mlt_core::{FiniteSum, Real, Result, Seed, check};

use super::lane::zeros;
use super::sampling::Sampler;
use super::state::{State, blend};
use super::{Rule, Sampling, Schedule, Updater};
use crate::driver::{Distance, Measure, Method, Step};

/// Which point is the solution. A mean is over the points at which gradients were taken, so it includes the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Averaging {
    /// The last iterate.
    #[default]
    Last,
    /// The plain mean.
    Uniform,
    /// The mean with weight `t` on the point of update `t`.
    Linear,
}

/// When a run passes over all terms to measure its solution.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Passes {
    Never,
    AtTheEnds,
    EveryStep,
}

/// The settings of stochastic gradient descent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sgd {
    schedule: Schedule,
    rule: Rule,
    batch: usize,
    sampling: Sampling,
    averaging: Averaging,
    updates_per_step: Option<usize>,
    passes: Passes,
}

impl Sgd {
    /// Returns plain steps on one reshuffled term at a time, without averaging.
    pub const fn new(schedule: Schedule) -> Self {
        let (rule, sampling, averaging) = (Rule::Plain, Sampling::Reshuffled, Averaging::Last);
        Self { schedule, rule, batch: 1, sampling, averaging, updates_per_step: None, passes: Passes::AtTheEnds }
    }

    /// Sets how a gradient moves the variables.
    #[must_use]
    pub const fn rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// Sets the terms in a batch. More than there are means as many as there are.
    #[must_use]
    pub const fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Sets how batches are drawn.
    #[must_use]
    pub const fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Sets which point is the solution.
    #[must_use]
    pub const fn averaging(self, averaging: Averaging) -> Self {
        Self { averaging, ..self }
    }

    /// Sets the updates in one step of the driver. The default is an epoch.
    #[must_use]
    pub const fn updates_per_step(self, updates: usize) -> Self {
        Self { updates_per_step: Some(updates), ..self }
    }

    /// Passes over all terms after every step, so that the run can stop on the length of the gradient. Otherwise only
    /// the start and the end are measured, and the trace between holds each step's mean of its batches' values.
    #[must_use]
    pub const fn measured(self) -> Self {
        Self { passes: Passes::EveryStep, ..self }
    }

    /// Never passes over all terms, not even at the start or the end. The only measure is then the mean of the last
    /// step's batches (unknown before the first), and divergence is judged against the first batch.
    #[must_use]
    pub const fn unmeasured(self) -> Self {
        Self { passes: Passes::Never, ..self }
    }

    /// Starts a run on `sum` from `start`.
    ///
    /// # Errors
    /// If a setting is out of its range, `sum` has no term, or `start` has the wrong length or no finite objective.
    pub fn start<T: Real, F: FiniteSum<T>>(&self, sum: F, start: &[T], seed: Seed) -> Result<SgdRun<T, F>> {
        self.start_projected(sum, start, seed, |_| {})
    }

    /// Starts a run that applies `project` after every update. `start` should lie in the set that it projects on.
    ///
    /// # Errors
    /// As [`start`](Self::start).
    pub fn start_projected<T: Real, F: FiniteSum<T>, P: FnMut(&mut [T])>(
        &self,
        sum: F,
        start: &[T],
        seed: Seed,
        project: P,
    ) -> Result<SgdRun<T, F, P>> {
        self.schedule.check()?;
        check::positive("updates_per_step", self.updates_per_step.unwrap_or(1) as f64)?;
        let updater = Updater::new(self.rule, start.len())?;
        let state = if self.passes == Passes::Never { State::unmeasured(sum, start) } else { State::new(sum, start) }?;
        Ok(SgdRun {
            sampler: Sampler::new(self.sampling, state.sum.n_terms(), self.batch, seed)?,
            mean: zeros(if self.averaging == Averaging::Last { 0 } else { start.len() }),
            w: start.to_vec(),
            gradient: zeros(start.len()),
            settings: *self,
            updates: 0,
            recent: None,
            state,
            updater,
            project,
        })
    }
}

/// A run of [`Sgd`].
#[derive(Debug)]
pub struct SgdRun<T: Real, F, P = fn(&mut [T])> {
    settings: Sgd,
    state: State<T, F>,
    sampler: Sampler,
    updater: Updater<T>,
    project: P,
    w: Vec<T>,
    gradient: Vec<T>,
    mean: Vec<f64>,
    updates: u64,
    /// The mean value of the batches of the last step.
    recent: Option<f64>,
}

impl<T: Real, F, P> SgdRun<T, F, P> {
    /// Returns the solution after the last step that did not diverge.
    pub fn solution(&self) -> &[T] {
        &self.state.solution
    }

    /// Returns the number of updates so far.
    pub fn updates(&self) -> u64 {
        self.updates
    }
}

impl<T: Real, F: FiniteSum<T>, P: FnMut(&mut [T])> Method for SgdRun<T, F, P> {
    fn measure(&mut self) -> Result<Measure> {
        match self.recent.filter(|_| self.settings.passes != Passes::EveryStep) {
            Some(recent) => Ok(Measure::estimate(recent, f64::INFINITY)),
            None => self.certify(),
        }
    }

    fn step(&mut self) -> Result<Step> {
        let Sgd { schedule, averaging, updates_per_step, .. } = self.settings;
        let (before, mut total) = (self.updates, 0.0);
        for _ in 0..updates_per_step.unwrap_or(self.sampler.batches_per_epoch()) {
            let Some(rate) = schedule.rate(self.updates + 1) else { break };
            total += self.state.sum.batch_gradient(&self.w, self.sampler.draw(), &mut self.gradient);
            if !total.is_finite() {
                return Ok(Step::Diverged);
            }
            self.state.begin_at(total);
            self.updates += 1;
            match averaging {
                Averaging::Last => {}
                Averaging::Uniform => blend(&mut self.mean, &self.w, 1.0 / self.updates as f64),
                Averaging::Linear => blend(&mut self.mean, &self.w, 2.0 / (self.updates + 1) as f64),
            }
            self.updater.update(&mut self.w, &self.gradient, rate);
            (self.project)(&mut self.w);
        }
        if self.updates == before {
            return Ok(Step::Spent);
        }
        let recent = *self.recent.insert(total / (self.updates - before) as f64);
        Ok(match averaging {
            Averaging::Last => self.state.advance(recent, &self.w),
            _ => self.state.advance(recent, &self.mean),
        })
    }

    fn certify(&mut self) -> Result<Measure> {
        Ok(match self.settings.passes {
            Passes::Never => Measure::new(self.recent, Distance::Estimate(f64::INFINITY)),
            _ => self.state.measure(),
        })
    }
}
