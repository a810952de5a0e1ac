//! The search for values whose Bellman residual has a small span: value iteration, or modified policy iteration.
//!
//! Policies are evaluated roughly, by the cheapest means that works: plain steps, then accelerated sweeps or
//! elimination. Invariant: every choice depends on counts of work and never on time, so results repeat.

use mlt_core::{Context, Status};

use super::bellman::{Bellman, NO_PAIR, Span, largest};
use super::buffer::filled;
use super::chain::Chain;
use super::eliminate::eliminate;
use super::mixer::Mixer;
use super::solve::Method;

/// A search ends after the work of this many Bellman steps, or of `LEAST_BUDGET` transitions if that is more.
const MOST_PASSES: usize = 50_000;
const LEAST_BUDGET: usize = 1 << 31;
/// What a step costs beyond its transitions, so that tiny processes use up their budget too.
const OVERHEAD: usize = 64;
/// The share of its residual that evaluating a policy leaves. Empirical.
const SHARE: f64 = 0.1;
/// A policy that is greedy at a span within this factor of the target is taken to be final. Empirical.
const SETTLED: f64 = 1e3;
/// The accelerated steps that an evaluation may take at first, and at most. Empirical.
const FIRST_STEPS: usize = 8;
const MOST_STEPS: usize = 4096;
/// Rough evaluations can cycle. After this many steps that do not halve the span, they are made closer. Empirical.
const PATIENCE: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Evaluation {
    Steps,
    Sweeps,
    Elimination,
}

pub(super) struct Search {
    method: Method,
    evaluation: Evaluation,
    mixer: Option<Mixer>,
    chain: Chain,
    /// The accelerated steps that an evaluation may take.
    steps: usize,
    /// The share of its residual that an accelerated evaluation may leave.
    share: f64,
    /// The work that the last elimination was allowed.
    allowance: usize,
    /// The first span, from which progress is measured.
    first_span: Option<f64>,
    pub iterations: usize,
}

impl Search {
    pub fn new(method: Method) -> Self {
        let (evaluation, chain) = (Evaluation::Steps, Chain::default());
        Self {
            method,
            evaluation,
            mixer: None,
            chain,
            steps: FIRST_STEPS,
            share: SHARE,
            allowance: 0,
            first_span: None,
            iterations: 0,
        }
    }

    /// Returns finite values, which have converged if the span of their residual is at `target` or at rounding level.
    pub fn run(&mut self, bellman: Bellman<'_>, target: f64, cx: &Context<'_>) -> (Vec<f64>, Status) {
        let (mdp, states) = (bellman.mdp, bellman.mdp.n_states());
        let (mut values, mut policy, mut residuals) = (filled(0.0, states), vec![NO_PAIR; states], filled(0.0, states));
        let pass = mdp.n_transitions() + states + OVERHEAD;
        let budget = pass.saturating_mul(MOST_PASSES).max(LEAST_BUDGET);
        let widest = (0..mdp.actions.len()).map(|pair| mdp.rows.range(pair).len()).max().unwrap_or(0);
        let rounding = (32 + 2 * widest) as f64 * f64::EPSILON;
        // Twice the most that a policy can earn, and so far from overflow.
        let most = 2.0 * largest(bellman.rewards) / (1.0 - bellman.discount);
        let (is_first_run, mut record, mut idle) = (self.iterations == 0, f64::INFINITY, 0_usize);
        loop {
            let last = bellman.step(&mut values, &mut policy, &mut residuals);
            (self.iterations, self.chain.work) = (self.iterations + 1, self.chain.work + pass);
            let (span, target) = (last.width(), target.max(rounding * largest(&values)));
            let first = *self.first_span.get_or_insert(span);
            (record, idle) = if span < record / 2.0 { (span, 0) } else { (record, idle + 1) };
            if idle % PATIENCE == 0 && (idle / PATIENCE).is_power_of_two() {
                self.share = (self.share * self.share).max(f64::EPSILON);
            }
            // The step just taken has shrunk the span by the discount, at least.
            if bellman.discount * span <= target {
                return (values, Status::Converged);
            } else if cx.report("solving", ((first / span).ln() / (first / target).ln()).clamp(0.0, 1.0)).is_break() {
                return (values, Status::Cancelled);
            } else if self.chain.work > budget {
                return (values, Status::Budget);
            } else if self.method == Method::PolicyIteration {
                if self.evaluation == Evaluation::Steps {
                    let left = self.mix(bellman, &mut values, &policy, &residuals, last, target / 2.0);
                    // The policy has most likely settled. The enclosure is a Bellman step, and will tell.
                    if is_first_run && left <= target && span <= SETTLED * target {
                        return (values, Status::Converged);
                    }
                }
                if self.evaluation != Evaluation::Steps {
                    // Sweeps can end on ties that hide an improvement, so a slow search also tries the greedy policy.
                    if idle % 4 != 3 {
                        bellman.sweep(&mut values, &mut policy);
                    }
                    self.evaluate(bellman, &mut values, &policy, target / 2.0);
                    self.chain.work += 3 * pass;
                }
                values.iter_mut().for_each(|value| *value = value.clamp(-most, most));
            }
        }
    }

    /// Returns the span that is left if the policy stays greedy, or infinity if the chain mixes too slowly.
    fn mix(
        &mut self,
        bellman: Bellman<'_>,
        values: &mut [f64],
        policy: &[u32],
        residuals: &[f64],
        last: Span,
        target: f64,
    ) -> f64 {
        let mixer = self.mixer.get_or_insert_with(|| Mixer::new(bellman));
        mixer.pack(bellman, policy);
        // Policies settle as the span shrinks, and then deserve a closer evaluation.
        let share = (last.width() / self.first_span.unwrap_or(1.0)).min(SHARE);
        let (work, left) = mixer.mix(values, residuals, last, share.max(target / last.width()));
        self.chain.work += work;
        left.unwrap_or_else(|| {
            // Sweeps carry good news far and bad news slowly, so they start from below.
            let fall = last.low.min(0.0) / (1.0 - bellman.discount);
            values.iter_mut().zip(policy).filter(|(_, pair)| **pair != NO_PAIR).for_each(|(value, _)| *value += fall);
            // Where elimination fills in next to nothing, as on a line, it beats the sweeps.
            (self.evaluation, self.mixer) = (Evaluation::Elimination, None);
            self.allowance = bellman.mdp.n_transitions() + values.len();
            f64::INFINITY
        })
    }

    fn evaluate(&mut self, bellman: Bellman<'_>, values: &mut [f64], policy: &[u32], target: f64) {
        self.chain.pack(bellman, policy);
        if self.evaluation == Evaluation::Sweeps {
            if self.chain.accelerate(values, self.share, target / 2.0, self.steps) {
                return;
            }
            // Elimination is allowed about what the sweeps have just wasted.
            let allowance = 2 * self.steps * self.chain.size();
            self.steps = MOST_STEPS.min(2 * self.steps);
            if allowance < self.allowance * 3 / 2 {
                return;
            }
            self.allowance = allowance;
        }
        let work = eliminate(&self.chain, values, self.allowance);
        self.chain.work += 4 * work.unwrap_or(self.allowance);
        self.evaluation = if work.is_some() { Evaluation::Elimination } else { Evaluation::Sweeps };
    }
}
