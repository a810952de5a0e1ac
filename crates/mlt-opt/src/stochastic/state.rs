//! What every stochastic run keeps: its sum, its last sound solution, and the test of divergence.

use mlt_core::simd::vectorized;
use mlt_core::{FiniteSum, Real, Result, check, limits};

use super::lane::zeros;
use crate::driver::{Measure, Step};

/// A value this many times the size of the first, or of 1, counts as divergence long before it overflows.
const BLOW_UP: f64 = 1e10;

#[derive(Debug)]
pub(super) struct State<T, F> {
    pub sum: F,
    pub solution: Vec<T>,
    /// The whole gradient at the solution, once that has been measured.
    pub gradient: Vec<T>,
    measured: Option<Measure>,
    ceiling: Option<f64>,
}

impl<T: Real, F: FiniteSum<T>> State<T, F> {
    /// Checks the sum and measures it at `start`.
    pub fn new(sum: F, start: &[T]) -> Result<Self> {
        let mut state = Self { gradient: zeros(start.len()), ..Self::unmeasured(sum, start)? };
        let first = check::finite("objective at the start", state.measure().objective.unwrap_or(f64::NAN))?;
        state.begin_at(first);
        Ok(state)
    }

    /// Checks the sum without evaluating it. Such a state cannot be measured.
    pub fn unmeasured(sum: F, start: &[T]) -> Result<Self> {
        check::length("starting values", sum.dim(), start.len())?;
        check::enough("a stochastic method", "variable", 1, start.len())?;
        check::enough("a stochastic method", "term", 1, sum.n_terms())?;
        check::within("terms", sum.n_terms(), limits::ROWS)?;
        start.iter().try_for_each(|&value| check::finite("start", value.into()).map(drop))?;
        Ok(Self { sum, solution: start.to_vec(), gradient: Vec::new(), measured: None, ceiling: None })
    }

    /// Takes `value` as the first, against which divergence is judged, unless there has been one.
    pub fn begin_at(&mut self, value: f64) {
        self.ceiling.get_or_insert(BLOW_UP * value.abs().max(1.0));
    }

    /// Returns the objective and the length of the gradient at the solution, from one pass over all terms at most.
    pub fn measure(&mut self) -> Measure {
        *self.measured.get_or_insert_with(|| {
            let objective = self.sum.value_gradient(&self.solution, &mut self.gradient);
            Measure::residual(objective, self.gradient.iter().map(|&slope| slope.into().powi(2)).sum::<f64>().sqrt())
        })
    }

    /// Ends a step whose batches had the `mean` value: takes `next` as the solution, unless the step has diverged.
    pub fn advance<U: Real>(&mut self, mean: f64, next: &[U]) -> Step {
        let rounded = next.iter().map(|&value| T::from_f64(value.into()));
        // Without an early exit the test becomes a vector loop.
        let is_finite = vectorized(
            #[inline(always)]
            || rounded.clone().fold(true, |all, value| all & value.into().is_finite()),
        );
        if !(is_finite && mean.is_finite() && self.ceiling.is_none_or(|ceiling| mean <= ceiling)) {
            return Step::Diverged;
        }
        self.solution.iter_mut().zip(rounded).for_each(|(kept, value)| *kept = value);
        self.measured = None;
        Step::Moved
    }
}

/// Moves a running `mean` a `share` of the way to `w`. It is in `f64`, since `f32` would lose small shares.
pub(super) fn blend<T: Real>(mean: &mut [f64], w: &[T], share: f64) {
    vectorized(
        #[inline(always)]
        || {
            for (mean, &w) in mean.iter_mut().zip(w) {
                *mean += share * (w.into() - *mean);
            }
        },
    );
}
