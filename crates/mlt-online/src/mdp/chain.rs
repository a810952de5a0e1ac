//! The values of one policy, which solve the sparse linear system `V = r + γPV`, by iteration.
//!
//! BiCGSTAB (van der Vorst, 1992) accelerates Gauss–Seidel sweeps in alternating order. The sweeps deal with drift, and
//! the acceleration with diffusion and with traps.

use super::bellman::{Bellman, NO_PAIR, largest, newest_dot, sweep_blocks, there_and_back};
use super::table::Rows;

/// The system `V = rewards + rows · V` of a policy, packed so that a sweep reads it in order.
#[derive(Default)]
pub(super) struct Chain {
    pub rows: Rows,
    pub rewards: Vec<f64>,
    /// One minus the sum of each row, found without cancellation.
    pub leaks: Vec<f64>,
    /// The transitions visited so far.
    pub work: usize,
    vectors: [Vec<f64>; 6],
}

impl Chain {
    /// Packs a policy. Each equation is solved for its own state, which changes no solution.
    pub fn pack(&mut self, bellman: Bellman<'_>, policy: &[u32]) {
        let Bellman { mdp, rewards, discount } = bellman;
        self.rows.reset();
        self.rewards.clear();
        self.leaks.clear();
        for (state, &pair) in policy.iter().enumerate() {
            let (mut reward, mut leak) = (0.0, 1.0);
            if pair != NO_PAIR {
                let (pair, mut scale) = (pair as usize, 1.0);
                let range = mdp.rows.range(pair);
                if mdp.rows.next[range.clone()].contains(&(state as u32)) {
                    let others = || mdp.rows.entries(pair).filter(|entry| entry.0 != state);
                    scale = 1.0 / ((1.0 - discount) + discount * others().map(|entry| entry.1).sum::<f64>());
                    others().for_each(|(next, probability)| self.rows.push(next, scale * discount * probability));
                } else {
                    self.rows.next.extend(mdp.rows.next[range.clone()].iter().copied());
                    self.rows.weights.extend(mdp.rows.weights[range].iter().map(|probability| discount * probability));
                }
                (reward, leak) = (scale * rewards[pair], scale * (1.0 - discount));
            }
            self.rows.end_row();
            self.rewards.push(reward);
            self.leaks.push(leak);
        }
    }

    /// Returns the cost of one pass.
    pub fn size(&self) -> usize {
        self.rows.next.len() + self.rewards.len()
    }

    /// Tries to shrink the residual to a `share` of itself, or to `target`, in `steps`, and tells whether it did.
    pub fn accelerate(&mut self, values: &mut [f64], share: f64, target: f64, steps: usize) -> bool {
        let (rows, size) = (&self.rows, self.size());
        self.vectors.iter_mut().for_each(|vector| vector.resize(values.len(), 0.0));
        let [residual, shadow, direction, image, turned, correction] = &mut self.vectors;
        // The system is `(I − G)·correction = residual`, where `G` is a sweep there and back without rewards.
        let apply = |vector: &[f64], out: &mut [f64]| sweep(rows, vector, out, |_| 0.0, |old, new| old - new);
        let advance = |values: &mut [f64], old: &mut [f64]| {
            old.copy_from_slice(values);
            sweep(rows, old, values, |state| self.rewards[state], |_, new| new);
        };
        advance(values, residual);
        self.work += 2 * size;
        add(residual, -1.0, values, 1.0);
        let scale = largest(residual);
        if scale <= target {
            return true;
        }
        // Scaling keeps squares in range. The correction applies to the values before the sweep.
        residual.iter_mut().for_each(|residual| *residual /= scale);
        correction.iter_mut().zip(&*residual).for_each(|(correction, residual)| *correction = -residual);
        shadow.copy_from_slice(residual);
        direction.copy_from_slice(residual);
        let (goal, mut rho, mut left) = (share.max(target / scale), dot(shadow, residual), 1.0);
        let first = rho;
        for _ in 0..steps {
            self.work += 5 * size;
            apply(direction, image);
            let alpha = rho / dot(shadow, image);
            if !alpha.is_finite() {
                break;
            }
            add(correction, 1.0, direction, alpha);
            add(residual, 1.0, image, -alpha);
            left = largest(residual);
            if left <= goal {
                break;
            }
            apply(residual, turned);
            let omega = dot(turned, residual) / dot(turned, turned);
            if !omega.is_normal() {
                break;
            }
            add(correction, 1.0, residual, omega);
            add(residual, 1.0, turned, -omega);
            left = largest(residual);
            let before = std::mem::replace(&mut rho, dot(shadow, residual));
            if left <= goal || !rho.is_normal() {
                break;
            }
            add(direction, 1.0, image, -omega);
            add(direction, rho / before * (alpha / omega), residual, 1.0);
        }
        if dot(residual, residual) < first && (scale * largest(correction)).is_finite() {
            // Adding the last residual is one more sweep, for nothing.
            add(correction, 1.0, residual, 1.0);
            add(values, 1.0, correction, scale);
            return left <= goal;
        }
        // Plain sweeps always converge.
        (0..steps).for_each(|_| advance(values, residual));
        self.work += 2 * steps * size;
        false
    }
}

/// Sweeps from the `old` values, and writes `finish` of each old and new value.
fn sweep(
    rows: &Rows,
    old: &[f64],
    out: &mut [f64],
    reward: impl Fn(usize) -> f64 + Sync,
    finish: impl Fn(f64, f64) -> f64 + Sync,
) {
    sweep_blocks(old.len()).for_each_mut(out, 1, |states, own| {
        let first = states.start;
        own.copy_from_slice(&old[states.clone()]);
        there_and_back(own.len(), |at| own[at] = reward(first + at) + newest_dot(rows, first + at, first, own, old));
        own.iter_mut().zip(&old[states]).for_each(|(new, &old)| *new = finish(old, *new));
    });
}

/// Sets `out` to `keep·out + weight·other`.
fn add(out: &mut [f64], keep: f64, other: &[f64], weight: f64) {
    out.iter_mut().zip(other).for_each(|(out, other)| *out = keep * *out + weight * other);
}

/// Sums in eight lanes whatever the processor, so that a solution has the same bits everywhere.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let lanes = a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
