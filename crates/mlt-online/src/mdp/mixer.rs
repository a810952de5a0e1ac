//! The rough evaluation of a policy whose chain mixes fast: `V^π − V = d + γPd + (γP)²d + …` for the residual `d`.
//!
//! The terms soon become constant over the states, and constants do not widen an enclosure, so a few are enough. Being
//! a correction, their sum needs only `f32`, which halves the memory that a step reads.
//!
//! Invariant: states lie side by side in groups, with room for the longest row of any of their actions. So a step is
//! vector arithmetic without branches, and only the states whose action changes are packed again.

use std::array::from_fn;

use rayon::prelude::*;

use super::bellman::{Bellman, NO_PAIR, Span, blocks, for_both};
use super::buffer::filled;

const LANES: usize = 8;
/// The least share of the span that one evaluation may aim to leave, given the precision of `f32`.
const LEAST_SHARE: f64 = 1e-5;
/// Steps are given up when they leave more than this share of the span each, on average. Empirical.
const SLOW_MIXING: f32 = 0.93;
/// The steps in which the span may shrink slowly, as it does while rows still have few descendants. Empirical.
const STEPS_OF_GRACE: usize = 12;
/// Smaller weights and terms count as 0, so that no product is subnormal and slow.
const NEGLIGIBLE: f32 = 1e-15;

/// One transition of each state of a group.
#[derive(Clone, Copy, Default)]
struct Slot {
    next: [u32; LANES],
    weights: [f32; LANES],
}

pub(super) struct Mixer {
    /// Where each group's slots start.
    starts: Vec<usize>,
    slots: Vec<Slot>,
    /// The pair that each state's lane holds.
    packed: Vec<u32>,
    term: Vec<[f32; LANES]>,
    next_term: Vec<[f32; LANES]>,
    sum: Vec<[f32; LANES]>,
}

impl Mixer {
    pub fn new(Bellman { mdp, .. }: Bellman<'_>) -> Self {
        let (states, mut starts) = (mdp.n_states(), vec![0]);
        for (group, first) in (0..states).step_by(LANES).enumerate() {
            let pairs = mdp.pairs(first).start..mdp.pairs((first + LANES).min(states) - 1).end;
            starts.push(starts[group] + pairs.map(|pair| mdp.rows.range(pair).len()).max().unwrap_or(0));
        }
        let groups = starts.len() - 1;
        // A power of two lets a mask stand in for the check of an index.
        let [term, next_term, sum] =
            [groups.next_power_of_two(), groups.next_power_of_two(), groups].map(|length| vec![[0.0; LANES]; length]);
        let (slots, packed) = (filled(Slot::default(), starts[groups]), vec![NO_PAIR; groups * LANES]);
        Self { starts, slots, packed, term, next_term, sum }
    }

    /// Packs a policy. The lanes beyond the last state copy it, so that they widen no span.
    pub fn pack(&mut self, Bellman { mdp, discount, .. }: Bellman<'_>, policy: &[u32]) {
        let (starts, blocks) = (&self.starts, blocks(self.sum.len(), LANES * self.slots.len()));
        let pack = |first: usize, packed: &mut [u32], slots: &mut [Slot]| {
            for (state, packed) in (first * LANES..).zip(packed) {
                let pair = policy[state.min(policy.len() - 1)];
                if std::mem::replace(packed, pair) != pair {
                    let (group, lane, mut entries) = (state / LANES, state % LANES, mdp.rows.entries(pair as usize));
                    for slot in &mut slots[starts[group] - starts[first]..starts[group + 1] - starts[first]] {
                        let (next, probability) = entries.next().unwrap_or((0, 0.0));
                        (slot.next[lane], slot.weights[lane]) = (next as u32, flush((discount * probability) as f32));
                    }
                }
            }
        };
        let (mut rest, mut parts) = (&mut self.slots[..], Vec::new());
        for (first, packed) in (0..).step_by(blocks.size()).zip(self.packed.chunks_mut(LANES * blocks.size())) {
            let slots;
            (slots, rest) = rest.split_at_mut(starts[first + packed.len() / LANES] - starts[first]);
            parts.push((first, packed, slots));
        }
        match &mut parts[..] {
            [(first, packed, slots)] => pack(*first, packed, slots),
            parts => parts.par_iter_mut().for_each(|(first, packed, slots)| pack(*first, packed, slots)),
        }
    }

    /// Adds terms to `values`, which a Bellman step has just changed by `residuals` of the given `span`, until theirs is
    /// a `share` of it. Returns the work, and the last term's span if that went fast enough to finish.
    pub fn mix(&mut self, values: &mut [f64], residuals: &[f64], span: Span, share: f64) -> (usize, Option<f64>) {
        // A terminal state's terms are 0. Without one, any constant may be dropped.
        let centre = if self.packed.contains(&NO_PAIR) { 0.0 } else { span.low.midpoint(span.high) };
        let (term, scale) = (self.term.as_flattened_mut(), span.width());
        term.iter_mut().zip(residuals).for_each(|(term, own)| *term = flush(((own - centre) / scale) as f32));
        let last = term[values.len() - 1];
        term[values.len()..self.packed.len()].fill(last);
        self.sum.fill([0.0; LANES]);

        let (goal, mut left, mut steps) = (share.max(LEAST_SHARE) as f32, 1.0, 0);
        let mut allowed = 1.0;
        while left > goal && (left <= allowed || steps < STEPS_OF_GRACE) {
            (left, steps, allowed) = (self.step(), steps + 1, allowed * SLOW_MIXING);
        }
        values.iter_mut().zip(self.sum.as_flattened()).for_each(|(value, &sum)| *value += scale * f64::from(sum));
        (steps * LANES * (self.slots.len() + self.sum.len()), (left <= goal).then(|| scale * f64::from(left)))
    }

    /// Moves on to the next term, adds it to the sum, and returns its span.
    fn step(&mut self) -> f32 {
        let (starts, slots, term) = (&self.starts, &self.slots, self.term.as_flattened());
        let blocks = blocks(self.sum.len(), LANES * slots.len());
        let spans = for_both(blocks, &mut self.next_term[..self.sum.len()], &mut self.sum, |first, next_term, sum| {
            let mask = term.len().checked_sub(1).expect("there is a state");
            let (mut low, mut high) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
            for ((out, sum), ends) in next_term.iter_mut().zip(sum).zip(starts[first..].windows(2)) {
                let mut total = [0.0; LANES];
                for slot in &slots[ends[0]..ends[1]] {
                    let terms: [f32; LANES] = from_fn(|lane| term[slot.next[lane] as usize & mask]);
                    total = from_fn(|lane| total[lane] + slot.weights[lane] * terms[lane]);
                }
                *out = from_fn(|lane| flush(total[lane]));
                *sum = from_fn(|lane| sum[lane] + total[lane]);
                low = from_fn(|lane| if total[lane] < low[lane] { total[lane] } else { low[lane] });
                high = from_fn(|lane| if total[lane] > high[lane] { total[lane] } else { high[lane] });
            }
            low.iter().chain(&high).fold(Span::EMPTY, |span, &end| span.with(end.into()))
        });
        std::mem::swap(&mut self.term, &mut self.next_term);
        spans.into_iter().fold(Span::EMPTY, Span::join).width() as f32
    }
}

#[inline]
fn flush(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
