//! The exact minimum over a support with fixed signs, by an active-set method (Osborne, Presnell and Turlach, 2000).
//!
//! With the signs fixed the model is quadratic. A Newton step is cut where a value reaches 0, that value leaves, and the
//! step is repeated. Where the columns are dependent, a tiny ridge makes the step run along their null space until a
//! value leaves, as in the simplex method. This is what converges at tiny λ, where coordinate descent crawls.

use mlt_core::simd::dot;
use mlt_linalg::Cholesky;

use super::Hessian;
use super::descent::Descent;

/// The largest support. Its two matrices take 16 MB.
const MOST_SUPPORT: usize = 1000;
/// Ridges to try, relative to the diagonal. The later ones serve matrices of single precision.
const RIDGES: [f64; 4] = [1e-13, 1e-10, 1e-7, 1e-4];
/// Lengths at which to try a step that sets every value that it takes past 0 to 0.
const PROJECTED: [f64; 3] = [1.0, 0.3, 0.1];

/// Returns the multiply-adds of the matrix and one step, unless the support is too large.
pub(super) fn price(descent: &Descent<'_>, live: &[usize]) -> Option<usize> {
    (live.len() <= MOST_SUPPORT).then(|| matrix_work(descent, live) + step_work(live.len()))
}

fn matrix_work(descent: &Descent<'_>, support: &[usize]) -> usize {
    support.iter().map(|&at| descent.hessian.costs(at)[0]).sum::<usize>() * support.len() / 2
}

/// A factorisation runs several times as fast as the products of a sweep.
fn step_work(order: usize) -> usize {
    order * order * (order / 24 + 8)
}

/// Moves towards the minimum over the `live` coordinates, for about `allowance` multiply-adds beyond the matrix.
pub(super) fn solve(descent: &mut Descent<'_>, live: &[usize], allowance: usize) {
    let coordinates = descent.coordinates;
    let is_free = |at: usize| coordinates[at].penalty.threshold == 0.0;
    let support: Vec<usize> = live.iter().copied().filter(|&at| descent.values[at] != 0.0 || is_free(at)).collect();
    let values: Vec<f64> = support.iter().map(|&at| descent.values[at]).collect();
    let slopes = support.iter().zip(&values).map(|(&at, &x)| descent.slope(at) + coordinates[at].penalty.derivative(x));
    let (slopes, free) = (slopes.collect(), support.iter().map(|&at| is_free(at)).collect());
    let mut face = Face { matrix: matrix(descent, &support), values, slopes, free };
    let limit = descent.work + allowance;
    loop {
        let members: Vec<usize> = (0..support.len()).filter(|&i| face.values[i] != 0.0 || face.free[i]).collect();
        descent.work += step_work(members.len());
        let is_cut = face.newton_step(&members).is_some_and(|step| face.advance(&step));
        if !is_cut || descent.work >= limit {
            return descent.try_values(&support, &face.values);
        }
    }
}

/// Returns the Hessian of the model, ridge included, on the support.
fn matrix(descent: &mut Descent<'_>, support: &[usize]) -> Vec<f64> {
    descent.work += matrix_work(descent, support);
    let mut matrix = descent.hessian.block(support).unwrap_or_else(|| by_products(descent.hessian, support));
    for (entry, &at) in matrix.iter_mut().step_by(support.len() + 1).zip(support) {
        *entry += descent.coordinates[at].penalty.ridge;
    }
    matrix
}

fn by_products(hessian: &mut dyn Hessian, support: &[usize]) -> Vec<f64> {
    let order = support.len();
    let (mut matrix, state) = (vec![0.0; order * order], hessian.state().to_vec());
    for (i, &at) in support.iter().enumerate() {
        hessian.state().fill(0.0);
        hessian.add(at, 1.0);
        for (j, &other) in support[..=i].iter().enumerate() {
            matrix[i * order + j] = hessian.product(other);
            matrix[j * order + i] = matrix[i * order + j];
        }
    }
    hessian.state().copy_from_slice(&state);
    matrix
}

/// The model on one orthant.
struct Face {
    matrix: Vec<f64>,
    values: Vec<f64>,
    /// The gradient, penalty included.
    slopes: Vec<f64>,
    /// Whether each value may change its sign.
    free: Vec<bool>,
}

impl Face {
    /// Returns the Newton step in the `members`, which is 0 elsewhere.
    fn newton_step(&self, members: &[usize]) -> Option<Vec<f64>> {
        let order = self.values.len();
        let factor = RIDGES.iter().find_map(|ridge| {
            let mut part = Vec::with_capacity(members.len() * members.len());
            members.iter().for_each(|&i| part.extend(members.iter().map(|&j| self.matrix[i * order + j])));
            part.iter_mut().step_by(members.len() + 1).for_each(|entry| *entry *= 1.0 + ridge);
            Cholesky::new(part, members.len()).filter(|_| !members.is_empty())
        })?;
        let (mut side, mut step) = (members.iter().map(|&i| -self.slopes[i]).collect::<Vec<_>>(), vec![0.0; order]);
        factor.solve(&mut side);
        members.iter().zip(side).for_each(|(&i, change)| step[i] = change);
        Some(step)
    }

    /// Takes the best of a few lengths of `step`, and tells whether a value reached 0.
    fn advance(&mut self, step: &[f64]) -> bool {
        let order = step.len();
        let reach = |i: usize| {
            if !self.free[i] && self.values[i] * step[i] < 0.0 { -self.values[i] / step[i] } else { f64::INFINITY }
        };
        let first = (0..order).map(reach).fold(1.0, f64::min);
        let trials = PROJECTED.into_iter().filter(|&length| length > first).chain([first]).map(|length| {
            let moves: Vec<f64> =
                (0..order).map(|i| if reach(i) <= length { -self.values[i] } else { length * step[i] }).collect();
            let bends: Vec<f64> = self.matrix.chunks_exact(order).map(|row| dot(row, &moves)).collect();
            (dot(&self.slopes, &moves) + dot(&bends, &moves) / 2.0, moves, bends)
        });
        let Some((_, moves, bends)) = trials.filter(|trial| trial.0 < 0.0).min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return false;
        };
        for i in 0..order {
            (self.values[i], self.slopes[i]) = (self.values[i] + moves[i], self.slopes[i] + bends[i]);
        }
        first < 1.0
    }
}
