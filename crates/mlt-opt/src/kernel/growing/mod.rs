//! Gaussian kernel ridge on one-hot targets, grown a few centres at a time with every row's scores kept current.
//!
//! The kernel is `k(x, z) = 1 + exp(−γ‖x − z‖²)`, whose constant is a penalised intercept, and centre `i` has a ridge
//! `λᵢ` of its own. For the first centres, the *basis*, the fit is `α = (K + diag λ)⁻¹ Y`. With `K + diag λ = LLᵀ`, each
//! row keeps `v(x) = L⁻¹ k(basis, x)`, so that a new centre `z` with target `y` moves the scores by
//!
//! ```text
//! c(x) (y − f(z)) / (c(z) + λ),   where c(x) = k(x, z) − v(x)·v(z),
//! ```
//!
//! which is how a Gaussian process is conditioned on one more noisy value. Later centres take the same step but do not
//! extend `v`, so time for a centre and memory for a row stay bounded. Their fit is no longer the ridge solution.
//!
//! Invariant: a row's scores are one chain of operations on that row and the centres, in their order. They do not depend
//! on its place, on the other rows, on how the centres were cut into calls, or on the instruction set.

mod distances;
#[cfg(test)]
mod tests;

pub use distances::Distances;
use mlt_core::parallel::Blocks;
use mlt_core::simd::{lane, vectorized};
use mlt_core::{Result, check};

/// Rows that are updated together, one in each vector lane.
const TILE: usize = 64;
/// The most scores that are kept: 4 GiB.
const MOST_SCORES: usize = 1 << 30;
/// The least ridge. It is well above the rounding of `c(z)` in single precision.
const LEAST_RIDGE: f64 = 1e-4;
/// Smaller kernel values count as this, which keeps products clear of slow subnormal numbers.
const LEAST_EXPONENT: f64 = -40.0;

/// One value for each row of a tile.
type Line = [f32; TILE];

/// A row to be fitted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Centre {
    /// Its number, from 0.
    pub row: usize,
    /// The output whose target is 1; the others have 0.
    pub class: usize,
    /// What is added to its diagonal entry of the kernel matrix. Less than `1e-4` counts as that.
    pub ridge: f64,
}

/// What one centre does to any row.
struct Step {
    row: usize,
    /// `v(z)`.
    factor: Vec<f32>,
    /// `√(c(z) + λ)`.
    root: f32,
    /// `(y − f(z)) / root`, for each output.
    gains: Vec<f32>,
}

/// A kernel ridge fit that grows. It takes `4 (outputs + basis)` bytes a row.
pub struct Growing {
    rows: usize,
    outputs: usize,
    basis: usize,
    gamma: f64,
    /// For each tile, a [`Line`] for each output's score and then one for each entry of `v`.
    state: Vec<f32>,
    /// The rows of `L`.
    lower: Vec<Vec<f32>>,
    /// For each centre and output: the coefficient of its entry of `v` if it is in the basis, and else of its kernel.
    weights: Vec<f64>,
}

impl Growing {
    /// Starts with no centre, and so with scores of 0. The first `basis` centres will be fitted exactly.
    ///
    /// # Errors
    /// If there is no output, `gamma` is not positive, or there would be more than 2³⁰ scores.
    pub fn new(rows: usize, outputs: usize, gamma: f64, basis: usize) -> Result<Self> {
        check::enough("a kernel model", "output", 1, outputs)?;
        check::positive("gamma", gamma)?;
        check::within("scores of rows for classes", rows.saturating_mul(outputs), MOST_SCORES)?;
        let basis = basis.min(rows);
        let state = vec![0.0; rows.next_multiple_of(TILE) * (outputs + basis)];
        Ok(Self { rows, outputs, basis, gamma, state, lower: Vec::new(), weights: Vec::new() })
    }

    /// Fits further centres, none of which has been added before. Several at once share a pass over memory.
    ///
    /// # Panics
    /// If a centre's row or class is out of range, or `distances` has too few rows.
    pub fn add(&mut self, centres: &[Centre], distances: Distances<'_>) {
        let (rows, outputs, gamma, size) = (self.rows, self.outputs, self.gamma, self.tile_size());
        for centres in centres.chunks(TILE) {
            let steps = self.plan(centres, distances);
            let work = TILE * steps.len() * (distances.work() + outputs + self.lower.len());
            Blocks::new(rows.div_ceil(TILE), work / 4).for_each_mut(&mut self.state, size, |tiles, state| {
                let mut squares = [0.0; TILE];
                for (first, tile) in tiles.map(|tile| tile * TILE).zip(state.chunks_exact_mut(size)) {
                    for step in &steps {
                        distances.write(step.row, first, &mut squares[..TILE.min(rows - first)]);
                        step.apply(gamma, &squares, tile.as_chunks_mut().0);
                    }
                }
            });
        }
    }

    /// Writes `read(row, scores)` for every row.
    ///
    /// # Panics
    /// If `out` has another length than the rows.
    pub fn map_scores(&self, out: &mut [f64], read: impl Fn(usize, &[f32]) -> f64 + Sync) {
        Blocks::new(self.rows, 4 * self.outputs).for_each_mut(out, 1, |rows, out| {
            let mut scores = vec![0.0; self.outputs];
            for (row, out) in rows.zip(out) {
                scores.iter_mut().zip(self.state_of(row)).for_each(|(score, value)| *score = value);
                *out = read(row, &scores);
            }
        });
    }

    /// Returns one output's `α` for each centre. Its score is `Σ αᵢ exp(−γ‖xᵢ − x‖²) + Σ αᵢ`.
    pub fn coefficients(&self, output: usize) -> Vec<f64> {
        let mut alphas: Vec<f64> = self.weights.iter().skip(output).step_by(self.outputs).copied().collect();
        for (at, row) in self.lower.iter().enumerate().rev() {
            let alpha = alphas[at] / f64::from(row[at]);
            alphas.iter_mut().zip(row).for_each(|(earlier, &entry)| *earlier -= alpha * f64::from(entry));
            alphas[at] = alpha;
        }
        alphas
    }

    fn tile_size(&self) -> usize {
        TILE * (self.outputs + self.basis)
    }

    /// Returns a row's scores, and then its `v`.
    #[inline]
    fn state_of(&self, row: usize) -> impl Iterator<Item = f32> {
        let lines = self.state[row / TILE * self.tile_size()..].as_chunks::<TILE>().0;
        lines[..self.outputs + self.lower.len()].iter().map(move |line| line[row % TILE])
    }

    /// Works out and records the steps of a tile of centres, by taking them on a copy of the centres' own state.
    fn plan(&mut self, centres: &[Centre], distances: Distances<'_>) -> Vec<Step> {
        let (mut tile, mut squares) = (vec![[0.0; TILE]; self.outputs + self.basis], [0.0; TILE]);
        for (place, centre) in centres.iter().enumerate() {
            assert!(centre.row < self.rows && centre.class < self.outputs, "{centre:?} is out of range");
            tile.iter_mut().zip(self.state_of(centre.row)).for_each(|(line, value)| line[place] = value);
        }
        let mut steps = Vec::with_capacity(centres.len());
        for (place, &Centre { row, class, ridge }) in centres.iter().enumerate() {
            let (scores, factor) = tile.split_at(self.outputs);
            let factor: Vec<f32> = factor[..self.lower.len()].iter().map(|line| line[place]).collect();
            let explained: f64 = factor.iter().map(|&entry| f64::from(entry) * f64::from(entry)).sum();
            let root = ((2.0 - explained).max(0.0) + ridge.clamp(LEAST_RIDGE, 1.0 / f64::EPSILON)).sqrt() as f32;
            let gain = |output: usize| (f32::from(output == class) - scores[output][place]) / root;
            let step = Step { row, factor, root, gains: (0..self.outputs).map(gain).collect() };
            for (other, square) in centres.iter().zip(&mut squares).skip(place + 1) {
                distances.write(row, other.row, std::slice::from_mut(square));
            }
            step.apply(self.gamma, &squares, &mut tile);
            self.record(&step);
            steps.push(step);
        }
        steps
    }

    fn record(&mut self, Step { factor, root, gains, .. }: &Step) {
        if self.lower.len() < self.basis {
            self.lower.push([factor, &[*root][..]].concat());
            return self.weights.extend(gains.iter().copied().map(f64::from));
        }
        let alphas = gains.iter().map(|&gain| f64::from(gain) / f64::from(*root));
        for (weights, &entry) in self.weights.chunks_exact_mut(self.outputs).zip(factor) {
            weights.iter_mut().zip(alphas.clone()).for_each(|(weight, alpha)| *weight -= alpha * f64::from(entry));
        }
        self.weights.extend(alphas);
    }
}

impl Step {
    /// Updates a tile whose rows are at the distances `√squares` from the centre.
    fn apply(&self, gamma: f64, squares: &[f64; TILE], tile: &mut [Line]) {
        let (scores, factor) = tile.split_at_mut(self.gains.len());
        vectorized(
            #[inline(always)]
            || {
                let mut column: Line = [0.0; TILE];
                for at in 0..TILE {
                    column[at] = (1.0 + lane::exp((-gamma * squares[at]).max(LEAST_EXPONENT))) as f32;
                }
                for (line, &entry) in factor.iter().zip(&self.factor) {
                    for at in 0..TILE {
                        column[at] -= entry * line[at];
                    }
                }
                for value in &mut column {
                    *value /= self.root;
                }
                for (line, &gain) in scores.iter_mut().zip(&self.gains) {
                    for at in 0..TILE {
                        line[at] += gain * column[at];
                    }
                }
                if let Some(line) = factor.get_mut(self.factor.len()) {
                    *line = column;
                }
            },
        );
    }
}
