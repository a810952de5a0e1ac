//! The Bellman operator `(TV)(s) = maxₐ r(s, a) + γ Σ p(s′ | s, a) V(s′)`, in plain floating point.
//!
//! Invariant: the value of a terminal state is 0, and stays so.

use mlt_core::parallel::Blocks;

use super::table::Mdp;

/// Stands for the pair chosen in a terminal state.
pub(super) const NO_PAIR: u32 = u32::MAX;
/// The cost of one transition, a scattered load, in multiply-adds. Empirical.
const WORK_PER_TRANSITION: usize = 4;

/// Cuts `items` that share `transitions` among them.
pub(super) fn blocks(items: usize, transitions: usize) -> Blocks {
    Blocks::new(items, WORK_PER_TRANSITION * transitions.div_ceil(items.max(1)))
}

/// The least and the greatest of some numbers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline]
    pub fn with(self, value: f64) -> Self {
        self.join(Self { low: value, high: value })
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
        }
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }
}

/// Returns the largest magnitude, or NaN if there is one.
pub(super) fn largest(values: &[f64]) -> f64 {
    f64::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
}

/// Sets `out` to `update` of each state, in parallel, and returns the span of the changes from `values`.
pub(super) fn step_all(blocks: Blocks, values: &[f64], out: &mut [f64], update: impl Fn(usize) -> f64 + Sync) -> Span {
    let spans = blocks.map_mut(out, 1, |states, out| {
        states.zip(out).fold(Span::EMPTY, |span, (state, out)| {
            *out = update(state);
            span.with(*out - values[state])
        })
    });
    spans.into_iter().fold(Span::EMPTY, Span::join)
}

/// A process with a discount, and an expected reward for each pair.
#[derive(Clone, Copy)]
pub(super) struct Bellman<'a> {
    pub mdp: &'a Mdp,
    pub rewards: &'a [f64],
    pub discount: f64,
}

impl Bellman<'_> {
    /// Returns the state's updated value, and the first pair that attains it.
    #[inline]
    fn best(&self, state: usize, values: &[f64]) -> (f64, u32) {
        let pairs = self.mdp.pairs(state);
        let start = (if pairs.is_empty() { 0.0 } else { f64::NEG_INFINITY }, NO_PAIR);
        pairs.fold(start, |best, pair| {
            let value = self.rewards[pair] + self.discount * self.mdp.rows.dot(pair, values);
            let chosen = std::hint::select_unpredictable(value > best.0, pair as u32, best.1);
            (if value > best.0 { value } else { best.0 }, chosen)
        })
    }

    /// Applies the operator to all states at once, notes the greedy pairs, and returns the span of `TV − V`.
    pub fn step(&self, values: &mut [f64], policy: &mut [u32], scratch: &mut [(f64, u32)]) -> Span {
        blocks(values.len(), self.mdp.n_transitions()).for_each_mut(scratch, 1, |states, out| {
            states.zip(out).for_each(|(state, out)| *out = self.best(state, values));
        });
        let mut span = Span::EMPTY;
        for ((value, pair), best) in values.iter_mut().zip(policy).zip(scratch) {
            span = span.with(best.0 - *value);
            (*value, *pair) = *best;
        }
        span
    }

    /// Updates `states` one after another, so that news can cross the whole process in one sweep.
    pub fn sweep(&self, states: impl Iterator<Item = usize>, values: &mut [f64], policy: &mut [u32]) {
        states.for_each(|state| (values[state], policy[state]) = self.best(state, values));
    }
}
