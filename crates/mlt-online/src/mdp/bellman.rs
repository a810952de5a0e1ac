//! The Bellman operator `(TV)(s) = maxₐ r(s, a) + γ Σ p(s′ | s, a) V(s′)`, in plain floating point.
//!
//! Invariant: the value of a terminal state is 0, and stays so.

use mlt_core::parallel::Blocks;
use rayon::prelude::*;

use super::table::{Mdp, Rows};

/// Stands for the pair chosen in a terminal state.
pub(super) const NO_PAIR: u32 = u32::MAX;
/// The cost of one transition, a scattered load, in multiply-adds. Empirical.
const WORK_PER_TRANSITION: usize = 4;
/// Gives blocks of at least 16,384 states.
const WORK_PER_SWEPT_STATE: usize = 16;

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

/// Returns the largest magnitude, or NaN if a value is not finite.
pub(super) fn largest(values: &[f64]) -> f64 {
    // A lane's second number is 0 as long as its values are finite.
    let take = |(most, flaw): (f64, f64), value: f64| {
        (if value.abs() > most { value.abs() } else { most }, flaw + 0.0 * value)
    };
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes =
        chunks.iter().fold([(0.0, 0.0); 8], |lanes, chunk| std::array::from_fn(|at| take(lanes[at], chunk[at])));
    let (most, flaw) = lanes.iter().map(|lane| lane.0 + lane.1).chain(rest.iter().copied()).fold((0.0, 0.0), take);
    most + flaw
}

/// Gives each block its first item and its parts of `a` and `b`, and returns the results in order.
pub(super) fn for_both<A: Send, B: Send, T: Send>(
    blocks: Blocks,
    a: &mut [A],
    b: &mut [B],
    run: impl Fn(usize, &mut [A], &mut [B]) -> T + Sync,
) -> Vec<T> {
    if blocks.count() == 1 {
        return vec![run(0, a, b)];
    }
    let parts = a.par_chunks_mut(blocks.size()).zip(b.par_chunks_mut(blocks.size())).enumerate();
    parts.map(|(block, (a, b))| run(block * blocks.size(), a, b)).collect()
}

/// A process with a discount, and an expected reward for each pair.
#[derive(Clone, Copy)]
pub(super) struct Bellman<'a> {
    pub mdp: &'a Mdp,
    pub rewards: &'a [f64],
    pub discount: f64,
}

impl Bellman<'_> {
    /// Returns the state's updated value, and the first pair that attains it, given the mean next value of each.
    #[inline]
    fn best(&self, state: usize, mean: impl Fn(usize) -> f64) -> (f64, u32) {
        let pairs = self.mdp.pairs(state);
        let start = (if pairs.is_empty() { 0.0 } else { f64::NEG_INFINITY }, NO_PAIR);
        pairs.fold(start, |best, pair| {
            let value = self.rewards[pair] + self.discount * mean(pair);
            let chosen = std::hint::select_unpredictable(value > best.0, pair as u32, best.1);
            (if value > best.0 { value } else { best.0 }, chosen)
        })
    }

    /// Applies the operator to all states at once, notes the greedy pairs and `TV − V`, and returns the span of that.
    pub fn step(&self, values: &mut [f64], policy: &mut [u32], residuals: &mut [f64]) -> Span {
        let (blocks, rows) = (blocks(values.len(), self.mdp.n_transitions()), &self.mdp.rows);
        let is_start = values.iter().all(|&value| value == 0.0);
        let spans = for_both(blocks, residuals, policy, |first, updated, policy| {
            (first..).zip(updated.iter_mut().zip(policy)).fold(Span::EMPTY, |span, (state, (updated, pair))| {
                (*updated, *pair) = self.best(state, |pair| if is_start { 0.0 } else { rows.dot(pair, values) });
                span.with(*updated - values[state])
            })
        });
        values
            .iter_mut()
            .zip(residuals)
            .for_each(|(value, updated)| (*value, *updated) = (*updated, *updated - *value));
        spans.into_iter().fold(Span::EMPTY, Span::join)
    }

    /// Updates the states in place, there and back, so that news can cross a whole block at once.
    pub fn sweep(&self, values: &mut [f64], policy: &mut [u32]) {
        let (old, rows) = (values.to_vec(), &self.mdp.rows);
        for_both(sweep_blocks(old.len()), values, policy, |first, own, policy| {
            there_and_back(own.len(), |at| {
                (own[at], policy[at]) = self.best(first + at, |pair| newest_dot(rows, pair, first, own, &old));
            });
        });
    }
}

/// Cuts states into blocks that are swept at the same time. They are long, since news stops at their ends.
pub(super) fn sweep_blocks(states: usize) -> Blocks {
    Blocks::new(states, WORK_PER_SWEPT_STATE)
}

#[inline]
pub(super) fn there_and_back(states: usize, mut update: impl FnMut(usize)) {
    for step in 0..2 * states {
        update(step.min(2 * states - 1 - step));
    }
}

/// Multiplies a row by the values of the block that starts at `first`, and by the `old` ones elsewhere.
#[inline]
pub(super) fn newest_dot(rows: &Rows, row: usize, first: usize, own: &[f64], old: &[f64]) -> f64 {
    rows.entries(row)
        .map(|(next, weight)| weight * own.get(next.wrapping_sub(first)).unwrap_or_else(|| &old[next]))
        .sum()
}
