//! Bounds on the optimal values that hold in spite of rounding.
//!
//! For any `V`, the process with the rewards `d(s, a) = r(s, a) + γ Σ p(s′ | s, a) V(s′) − V(s)` has the values
//! `V^π − V` under every policy `π`. With `d(s) = maxₐ d(s, a)`, which is 0 in a terminal state, and `π` attaining it,
//! MacQueen's bounds are `V + d + γ·min d/(1−γ) ≤ V^π ≤ V* ≤ V + d + γ·max d/(1−γ)`.
//!
//! `d` is computed as `r + γ Σ p·(V(s′) − V(s)) − (1−γ)V(s)`, whose terms are commonly of the size of a reward and not of
//! a value. Solving the process with the rewards `d` then refines `V` beyond the precision of one `f64`.
//!
//! Invariant: each exact `d(s, a)` is within `errors` of `rewards`, for the exact sum `V` of all that was absorbed. That
//! holds for the numbers as given, and also for decimals that round to them (the shortest, for the discount).

use mlt_core::{Result, check};

use super::bellman::{Bellman, Span, blocks, for_both, largest};
use super::buffer::filled;
use super::table::Mdp;

/// The most that a value may be, so that no sum of a few overflows.
const LARGEST_VALUE: f64 = 1e300;

/// The values found so far, and the process that remains to be solved.
pub(super) struct Remainder<'a> {
    mdp: &'a Mdp,
    discount: f64,
    /// A bound on the distance from the discount to its decimal.
    doubt: f64,
    rewards: Vec<f64>,
    errors: Vec<f64>,
    /// The sum of what was absorbed, from below and from above.
    found: Vec<Span>,
}

/// MacQueen's bounds, with the policy that earns the lower ones.
pub(super) struct Enclosure {
    pub policy: Vec<Option<u32>>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    /// At least the widest `upper − lower`.
    pub width: f64,
    /// The largest error in the `d` of a chosen action, which no search can remove.
    pub noise: f64,
}

/// Bounds the error of a sum over a pair's `rows` transitions, relative to the sum of its terms' magnitudes. In units of
/// `ε/2`, a probability brings `rows + 2`, the sum `rows`, and the other operations and decimals at most 7. The rest
/// covers terms of second order, and the rounding of the bound itself.
#[inline]
fn relative_error(rows: usize) -> f64 {
    (rows + 6) as f64 * (1.001 * f64::EPSILON)
}

/// Bounds the distance from a discount to the shortest decimal that rounds to it.
fn doubt(discount: f64) -> f64 {
    let half_step = (discount.next_up() - discount) / 2.0;
    let mut powers = (0..=15).map(|digits| 10_u64.pow(digits) as f64);
    let power = powers.find(|power| (discount * power).round() / power == discount);
    let distance = |power: f64| libm::fma(discount, power, -(discount * power).round()).abs() / power;
    power.map_or(half_step, |power| (1.001 * distance(power)).min(half_step))
}

impl<'a> Remainder<'a> {
    pub fn new(mdp: &'a Mdp, discount: f64) -> Result<Self> {
        let expected = "small enough for the values to stay below 1e300";
        let limit = LARGEST_VALUE * (1.0 - discount);
        let (mut rewards, mut errors) = (filled(0.0, mdp.actions.len()), filled(0.0, mdp.actions.len()));
        let blocks = blocks(rewards.len(), mdp.n_transitions());
        let most = for_both(blocks, &mut rewards, &mut errors, |first, rewards, errors| {
            let mut most = 0.0_f64;
            for (pair, (reward, error)) in (first..).zip(rewards.iter_mut().zip(errors)) {
                let rows = mdp.rows.range(pair);
                for (probability, paid) in mdp.rows.weights[rows.clone()].iter().zip(&mdp.rewards[rows.clone()]) {
                    *reward += probability * paid;
                    *error += probability * paid.abs();
                    most = if paid.abs() > most { paid.abs() } else { most };
                }
                *error = *error * relative_error(rows.len()) + f64::MIN_POSITIVE * (1.0 + most);
            }
            most
        });
        let most = largest(&most);
        check::that(most <= limit, "reward", most, expected)?;
        let found = filled(Span { low: 0.0, high: 0.0 }, mdp.n_states());
        Ok(Self { mdp, discount, doubt: doubt(discount), rewards, errors, found })
    }

    pub fn bellman(&self) -> Bellman<'_> {
        Bellman { mdp: self.mdp, rewards: &self.rewards, discount: self.discount }
    }

    /// Moves `values`, which are 0 in terminal states, from the remaining process to what was found.
    pub fn absorb(&mut self, values: &[f64]) {
        let Self { mdp, discount, doubt, .. } = *self;
        let underflow = f64::MIN_POSITIVE * (1.0 + largest(values));
        let blocks = blocks(self.rewards.len(), mdp.n_transitions());
        for_both(blocks, &mut self.rewards, &mut self.errors, |first, rewards, errors| {
            let mut state = mdp.state_of(first);
            for (pair, (reward, error)) in (first..).zip(rewards.iter_mut().zip(errors)) {
                while mdp.pairs(state).end <= pair {
                    state += 1;
                }
                let (own, entries) = (values[state], mdp.rows.entries(pair));
                let (relative, leak) = (relative_error(entries.len()), (1.0 - discount) * own);
                let (gain, size) = entries.fold((0.0, 0.0), |(gain, size), (next, probability)| {
                    let term = probability * (values[next] - own);
                    (gain + term, size + term.abs())
                });
                let rounding = relative * size + 2.5 * f64::EPSILON * (reward.abs() + leak.abs());
                *error = (*error + rounding + doubt * own.abs() + underflow) * (1.0 + 4.0 * f64::EPSILON);
                *reward = *reward + discount * gain - leak;
            }
        });
        for (found, &value) in self.found.iter_mut().zip(values) {
            *found = Span { low: add_down(found.low, value), high: add_up(found.high, value) };
        }
    }

    pub fn enclose(&self) -> Enclosure {
        let (mdp, states) = (self.mdp, self.mdp.n_states());
        let (mut lower, mut upper, mut policy) = (filled(0.0, states), filled(0.0, states), filled(None, states));
        let (mut residuals, mut noise) = (Span::EMPTY, 0.0_f64);
        for state in 0..states {
            let (mut best, mut low, mut high) = (None, f64::NEG_INFINITY, f64::NEG_INFINITY);
            for pair in mdp.pairs(state) {
                let least = self.rewards[pair] - self.errors[pair];
                best = std::hint::select_unpredictable(least > low, Some(pair), best);
                (low, high) = (low.max(least), high.max(self.rewards[pair] + self.errors[pair]));
            }
            if let Some(pair) = best {
                (lower[state], upper[state]) = (low.next_down(), high.next_up());
                (policy[state], noise) = (Some(mdp.actions[pair]), noise.max(self.errors[pair]));
            }
            residuals = residuals.with(lower[state]).with(upper[state]);
        }

        let horizon = |doubt: f64| (self.discount + doubt) / ((1.0 - self.discount) - doubt);
        // Each horizon has four roundings, and its product with a residual one more.
        let short = horizon(-self.doubt) * (1.0 - 4.0 * f64::EPSILON);
        let long = horizon(self.doubt) * (1.0 + 4.0 * f64::EPSILON);
        let below = (short * residuals.low).min(long * residuals.low).next_down();
        let above = (short * residuals.high).max(long * residuals.high).next_up();
        let mut width = 0.0_f64;
        for state in (0..states).filter(|&state| policy[state].is_some()) {
            lower[state] = add_down(self.found[state].low, add_down(lower[state], below));
            upper[state] = add_up(self.found[state].high, add_up(upper[state], above));
            width = width.max(add_up(upper[state], -lower[state]));
        }
        Enclosure { policy, lower, upper, width, noise }
    }
}

/// Returns the least `f64` that is at least `a + b`, by Knuth's error-free sum.
#[inline]
fn add_up(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part = sum - a;
    let lost = (a - (sum - part)) + (b - part);
    std::hint::select_unpredictable(lost > 0.0, sum.next_up(), sum)
}

#[inline]
fn add_down(a: f64, b: f64) -> f64 {
    -add_up(-a, -b)
}
