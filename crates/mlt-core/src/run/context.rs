//! What a caller passes down to long work: a seed, and a way to watch and cancel.

use std::ops::ControlFlow;

use crate::Seed;

/// How far a piece of work has come. It never holds a result on held-out rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// What is being done, such as `"fitting"`.
    pub stage: &'static str,
    /// An estimate of the share of this stage that is done, from 0 to 1.
    pub done: f64,
}

/// What a learner tells a [tracer](Context::traced) of its training. Unlike [`Progress`], it is the same on any number
/// of threads.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Trace {
    /// The next member of an average is about to be fitted.
    Member,
    /// The state after some steps. A `step` no later than the one before starts another run.
    State {
        /// The steps of this run so far.
        step: usize,
        /// The loss or objective on the training rows.
        loss: Option<f64>,
        /// A bound on, or an estimate of, how far the objective is above its minimum.
        gap: Option<f64>,
    },
}

impl Trace {
    /// Returns the state of a learner that knows only its loss.
    pub fn loss(step: usize, loss: f64) -> Self {
        Self::State { step, loss: Some(loss), gap: None }
    }
}

type Watcher<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// The seed of all random choices, and an optional watcher of progress.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    seed: Seed,
    watcher: Option<Watcher<'a>>,
    tracker: Option<&'a (dyn Fn(f64) + Sync)>,
    tracer: Option<&'a (dyn Fn(Trace) + Sync)>,
}

impl<'a> Context<'a> {
    /// Sets the seed. The default is 0.
    #[must_use]
    pub fn seeded(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Calls `watcher` as work proceeds. If it breaks, fitting returns the model it has, marked as cancelled.
    #[must_use]
    pub fn watched(self, watcher: Watcher<'a>) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    /// Calls `tracker` with the recent loss on training rows, if the learner follows one.
    #[must_use]
    pub fn tracked(self, tracker: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { tracker: Some(tracker), ..self }
    }

    /// Reports the recent loss on training rows.
    pub fn track(&self, loss: f64) {
        self.tracker.inspect(|tracker| tracker(loss));
    }

    /// Calls `tracer` with the course of the final fit. That changes no result, but may cost a few passes over the rows.
    #[must_use]
    pub fn traced(self, tracer: &'a (dyn Fn(Trace) + Sync)) -> Self {
        Self { tracer: Some(tracer), ..self }
    }

    /// Drops the tracer, for work that is not the final fit, such as validation.
    #[must_use]
    pub fn untraced(self) -> Self {
        Self { tracer: None, ..self }
    }

    /// Tells the tracer what `trace` returns, which is not called if there is none.
    pub fn trace(&self, trace: impl FnOnce() -> Trace) {
        self.tracer.inspect(|tracer| tracer(trace()));
    }

    /// Returns the seed.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Tells whether anybody watches, so that a tight loop can skip working out its progress.
    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Reports progress, and tells whether to go on.
    pub fn report(&self, stage: &'static str, done: f64) -> ControlFlow<()> {
        self.watcher.map_or(ControlFlow::Continue(()), |watcher| watcher(Progress { stage, done }))
    }
}

impl std::fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").field("seed", &self.seed).finish_non_exhaustive()
    }
}
