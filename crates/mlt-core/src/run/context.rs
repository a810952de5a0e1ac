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

type Watcher<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// The seed of all random choices, and an optional watcher of progress.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    seed: Seed,
    watcher: Option<Watcher<'a>>,
    tracker: Option<&'a (dyn Fn(f64) + Sync)>,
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
