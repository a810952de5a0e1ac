//! Coordinate descent with Anderson extrapolation (Bertrand and Massias, 2021).
//!
//! A sweep over all coordinates finds the support, and further sweeps keep to it until it is solved. The order is
//! shuffled after each extrapolation, since a fixed one crawls where columns share a factor (Lee and Wright, 2019). The
//! shuffles have a fixed seed.

use mlt_core::Seed;
use mlt_core::simd::{axpy, dot};
use mlt_linalg::Cholesky;

use super::{Budget, Coordinate, Hessian, support};

/// Sweeps between extrapolations. Empirical.
const MEMORY: usize = 5;
/// Extrapolations between sweeps over all coordinates. Empirical.
const CYCLES: usize = 3;
/// The multiply-adds, a few seconds' worth, after which a caller should get the chance to cancel.
const MOST_WORK: usize = (1_usize << 31).saturating_mul(4);
/// What visiting a coordinate costs beside its products, in multiply-adds.
const OVERHEAD: usize = 32;
/// How often, and by what factor, the sweeps are held to a stricter target when they have understated the violations.
const STRICTER: (usize, f64) = (3, 0.3);
/// No violation shrinks by more than this factor before rounding takes over.
const LEAST_FORCING: f64 = 1e-14;

/// The model, and the values reached.
pub(super) struct Descent<'a> {
    pub coordinates: &'a [Coordinate],
    pub hessian: &'a mut dyn Hessian,
    pub values: Vec<f64>,
    /// Multiply-adds so far.
    pub work: usize,
    diagonal: Vec<f64>,
    /// Each coordinate's [`Hessian::costs`].
    costs: Vec<[usize; 2]>,
    /// Turns a violation into a share of the coordinate's threshold, which is how the duality gap feels it.
    urgency: Vec<f64>,
}

/// Returns values at which the largest violation of optimality has shrunk by `forcing`, or the best within the budget.
pub(in crate::linear::lasso) fn minimise(
    coordinates: &[Coordinate],
    hessian: &mut dyn Hessian,
    forcing: f64,
    budget: Budget,
) -> Vec<f64> {
    let mut all: Vec<usize> = (0..coordinates.len()).collect();
    let sweep_work: usize = all.iter().map(|&at| hessian.costs(at).iter().sum::<usize>() + OVERHEAD).sum();
    let limit = (budget.sweeps * sweep_work).clamp(budget.least_work, MOST_WORK.max(4 * MEMORY * sweep_work));
    let mut descent = Descent::new(coordinates, hessian);
    let violations = coordinates.iter().map(|c| c.penalty.violation(c.value, c.slope));
    let first = violations.zip(&descent.urgency).map(|(violation, urgency)| violation * urgency).fold(0.0, f64::max);
    let (target, mut solved_at) = (first * forcing.max(LEAST_FORCING), 0);
    let (mut rng, mut aim, mut misses) = (Seed::default().rng(), target, 0);
    while descent.work < limit {
        rng.shuffle(&mut all);
        if descent.sweep(&all) <= aim {
            if misses == STRICTER.0 || descent.violation() <= target {
                break;
            }
            (aim, misses) = (aim * STRICTER.1, misses + 1);
        }
        let is_live = |&at: &usize| descent.values[at] != 0.0 || coordinates[at].penalty.threshold == 0.0;
        let mut live: Vec<usize> = all.iter().copied().filter(is_live).collect();
        let price = support::price(&descent, &live);
        for _ in 0..CYCLES {
            let spent = descent.work - solved_at;
            if price.is_some_and(|price| price <= spent) {
                support::solve(&mut descent, &live, spent.max(budget.least_work / 16));
                solved_at = descent.work;
                break;
            }
            rng.shuffle(&mut live);
            if descent.cycle(&live, aim) || descent.work >= limit {
                break;
            }
        }
    }
    descent.values
}

impl<'a> Descent<'a> {
    fn new(coordinates: &'a [Coordinate], hessian: &'a mut dyn Hessian) -> Self {
        let diagonal = (0..coordinates.len()).map(|at| hessian.diagonal(at)).collect();
        let thresholds = coordinates.iter().map(|coordinate| coordinate.penalty.threshold);
        // A level's slope blurs that of every column, so it is held to the least threshold.
        let least = thresholds.clone().filter(|&threshold| threshold > 0.0).reduce(f64::min).unwrap_or(1.0);
        let urgency = thresholds.map(|threshold| least / threshold.max(least)).collect();
        let values = coordinates.iter().map(|coordinate| coordinate.value).collect();
        let costs = (0..coordinates.len()).map(|at| hessian.costs(at)).collect();
        Self { coordinates, hessian, values, work: 0, diagonal, costs, urgency }
    }

    /// Returns the slope of the smooth part.
    pub fn slope(&mut self, at: usize) -> f64 {
        self.work += self.costs[at][0] + OVERHEAD;
        self.coordinates[at].slope + self.hessian.product(at)
    }

    fn set(&mut self, at: usize, value: f64) {
        if value != self.values[at] {
            self.work += self.costs[at][1];
            self.hessian.add(at, value - self.values[at]);
            self.values[at] = value;
        }
    }

    /// Returns the largest violation of optimality. A sweep sees each only after the moves before it.
    fn violation(&mut self) -> f64 {
        let count = self.values.len();
        let of_one = |at: usize| {
            let slope = self.slope(at);
            self.coordinates[at].penalty.violation(self.values[at], slope) * self.urgency[at]
        };
        (0..count).map(of_one).fold(0.0, f64::max)
    }

    /// Minimises in each coordinate in turn, and returns the largest violation that it met.
    fn sweep(&mut self, order: &[usize]) -> f64 {
        let mut worst = 0.0_f64;
        for &at in order {
            let (from, penalty, curvature) = (self.values[at], self.coordinates[at].penalty, self.diagonal[at]);
            let to = penalty.minimiser(from, self.slope(at), curvature);
            if to.is_finite() {
                self.set(at, to);
                let beyond_rounding = (to - from).abs() - 2.0 * f64::EPSILON * from.abs();
                worst = worst.max(beyond_rounding * (curvature + penalty.ridge) * self.urgency[at]);
            }
        }
        worst
    }

    /// Sweeps a few times and extrapolates, unless it meets the target first, which it tells.
    fn cycle(&mut self, live: &[usize], target: f64) -> bool {
        let read = |values: &[f64]| live.iter().map(|&at| values[at]).collect::<Vec<f64>>();
        let mut moves = Vec::with_capacity(MEMORY);
        for _ in 0..MEMORY {
            let mut back = read(&self.values);
            if self.sweep(live) <= target {
                return true;
            }
            back.iter_mut().zip(live).for_each(|(back, &at)| *back -= self.values[at]);
            moves.push(back);
        }
        if let Some(weights) = anderson_weights(&moves) {
            // The weighted mean of the iterates, as the last one and the moves that lead back from it.
            let (mut values, mut earlier) = (read(&self.values), 0.0);
            for (back, weight) in moves.iter().zip(weights) {
                axpy(earlier, back, &mut values);
                earlier += weight;
            }
            for (value, &at) in values.iter_mut().zip(live) {
                if *value * self.values[at] <= 0.0 && self.coordinates[at].penalty.threshold > 0.0 {
                    *value = 0.0;
                }
            }
            self.try_values(live, &values);
        }
        false
    }

    /// Gives the coordinates in `order` new values, if that lowers the model.
    pub fn try_values(&mut self, order: &[usize], values: &[f64]) {
        if !values.iter().all(|value| value.is_finite()) {
            return;
        }
        let (before, state, mut change) = (self.values.clone(), self.hessian.state().to_vec(), 0.0);
        for (&at, &to) in order.iter().zip(values).filter(|&(&at, &to)| before[at] != to) {
            let (step, penalty) = (to - before[at], self.coordinates[at].penalty);
            change += step * (self.slope(at) + self.diagonal[at] * step / 2.0) + penalty.change(before[at], to);
            self.set(at, to);
        }
        if change.is_nan() || change > 0.0 {
            self.values = before;
            self.hessian.state().copy_from_slice(&state);
        }
    }
}

/// Returns the weights of sum 1 that make the combination of the `moves` shortest.
fn anderson_weights(moves: &[Vec<f64>]) -> Option<[f64; MEMORY]> {
    let mut products: Vec<f64> = moves.iter().flat_map(|a| moves.iter().map(|b| dot(a, b))).collect();
    products.iter_mut().step_by(MEMORY + 1).for_each(|entry| *entry *= 1.0 + 1e-12);
    let mut weights = [1.0; MEMORY];
    Cholesky::new(products, MEMORY)?.solve(&mut weights);
    let total: f64 = weights.iter().sum();
    Some(weights.map(|weight| weight / total))
}
