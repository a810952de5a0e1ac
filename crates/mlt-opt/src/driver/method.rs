//! What the driver asks of a method.

use mlt_core::{Result, Trace};

/// Anything that improves a solution step by step. It keeps the solution; the driver sees only measures of it.
///
/// A step is whatever should pass between two looks at the budget and the watcher: one gradient, an epoch of
/// coordinate descent, or a few thousand pair updates.
pub trait Method {
    /// Describes the present solution. It is called before the first step and after each one, so it should be cheap.
    ///
    /// # Errors
    /// Any error ends the run and is passed on.
    fn measure(&mut self) -> Result<Measure>;

    /// Takes one step, or says why it cannot.
    ///
    /// # Errors
    /// Any error ends the run and is passed on.
    fn step(&mut self) -> Result<Step>;

    /// Describes the present solution with a proof, whatever that costs.
    ///
    /// It is called only after a [`Distance::Estimate`]: when that meets the tolerance, and when the run ends. So the
    /// last measure of a run is never an estimate, and no step follows it.
    ///
    /// # Errors
    /// Any error ends the run and is passed on.
    fn certify(&mut self) -> Result<Measure> {
        self.measure()
    }
}

/// What came of a step. All but [`Moved`](Self::Moved) end the run and are not counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// The step was taken.
    Moved,
    /// The solution is right to rounding level.
    Exact,
    /// The method has used up a budget of its own, or a schedule of fixed length.
    Spent,
    /// Rounding hides all further progress.
    Stalled,
    /// No acceptable step lies along a direction that should lead down.
    LineSearchFailed,
    /// The step led to values that are not finite, and was undone.
    Diverged,
    /// The method reported progress within the step, and the watcher broke.
    Cancelled,
}

/// How far a solution is from the optimum.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Distance {
    /// A proved upper bound on `objective − minimum`. The tolerance is relative to the objective.
    Gap(f64),
    /// A cheap guess at the gap. It stops nothing, but decides when [`Method::certify`] is worth calling.
    /// Infinity means "not yet", and 0 means "at once".
    Estimate(f64),
    /// The size of a gradient or step, in the method's own units. It is compared with the tolerance as it is.
    Residual(f64),
    /// Nothing is known, so the run takes its whole budget.
    Unknown,
}

impl Distance {
    pub(super) fn size(self) -> f64 {
        match self {
            Self::Gap(size) | Self::Estimate(size) | Self::Residual(size) if !size.is_nan() => size,
            _ => f64::INFINITY,
        }
    }
}

/// The state of a solution.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    /// Its objective, if known. One that is not finite ends the run as diverged.
    pub objective: Option<f64>,
    /// How far it is from the optimum.
    pub distance: Distance,
    /// Whether the method's own test says that it has converged, whatever the tolerance.
    pub is_settled: bool,
}

impl Measure {
    /// Returns a measure with any kind of distance.
    pub fn new(objective: Option<f64>, distance: Distance) -> Self {
        Self { objective, distance, is_settled: false }
    }

    /// Returns a measure with a [`Distance::Gap`].
    pub fn gap(objective: f64, gap: f64) -> Self {
        Self::new(Some(objective), Distance::Gap(gap))
    }

    /// Returns a measure with a [`Distance::Estimate`]. The objective may be a guess too.
    pub fn estimate(objective: f64, gap: f64) -> Self {
        Self::new(Some(objective), Distance::Estimate(gap))
    }

    /// Returns a measure with a [`Distance::Residual`].
    pub fn residual(objective: f64, residual: f64) -> Self {
        Self::new(Some(objective), Distance::Residual(residual))
    }

    /// Counts as converged if `is_settled`, as when the gap is at the rounding level of an objective of 0.
    #[must_use]
    pub fn settled(self, is_settled: bool) -> Self {
        Self { is_settled, ..self }
    }

    pub(super) fn at(self, step: usize) -> Trace {
        let is_gap = matches!(self.distance, Distance::Gap(_) | Distance::Estimate(_));
        Trace::State { step, loss: self.objective, gap: is_gap.then(|| self.distance.size()) }
    }
}
