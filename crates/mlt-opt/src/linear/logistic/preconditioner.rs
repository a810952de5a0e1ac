//! Factorised estimates of the Hessian, from its diagonal to the whole of it.
//!
//! The loss's Hessian is `Σ mean p_a p_b (e_a − e_b)(e_a − e_b)ᵀ ⊗ zzᵀ` over the pairs of classes, where `z` is a row
//! with a 1 for the intercept. Each term is a Gram matrix with positive weights, so nothing cancels. The block of class
//! `c` has the weights `p_c(1 − p_c)`.
//!
//! Invariant: adding one vector to every class changes no probability, and at the optimum the classes sum to 0. Softmax
//! directions are projected to keep that sum, without which separate blocks would be a poor estimate.

use std::ops::Range;

use mlt_core::Seed;
use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, dot};
use mlt_linalg::{Cholesky, Moments, Precision};

use super::curvature::Curvature;
use super::problem::Problem;

/// Numbers that factors may take, beyond a third of the data's own.
const SPARE_VALUES: usize = 17 << 18;
/// The least curvature of a parameter in the frame. It keeps steps finite where every probability is 0 or 1.
const LEAST_CURVATURE: f64 = 1e-100;
/// Below this many rows, drawing saves nothing.
const LEAST_DRAWS: usize = 512;
/// The classes whose slopes fill a cache line.
const TOGETHER: usize = 16;

/// How much of the Hessian is kept, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// The diagonal of each output's block, with the columns centred.
    Diagonal,
    /// One block for all outputs.
    Shared,
    /// One block for each output.
    Separate,
    /// All of it.
    Whole,
}

/// What to build.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recipe {
    pub tier: Tier,
    /// Whether to use double precision and, for the whole Hessian, all rows.
    pub exact: bool,
}

impl Recipe {
    /// Returns the numbers of Gram matrices and of factors, and the order of a factor.
    fn shape(self, problem: &Problem<'_>) -> [usize; 3] {
        let (outputs, order) = (problem.outputs, problem.columns.count() + 1);
        match self.tier {
            Tier::Diagonal => [outputs, 0, order],
            Tier::Shared => [1, 1, order],
            Tier::Separate => [outputs, outputs, order],
            Tier::Whole => [(outputs * (outputs - 1) / 2).max(1), 1, outputs * order],
        }
    }

    /// Returns the rows to draw for one Gram matrix, unless all are used: more where many rows make each pass dear.
    fn draws(self, problem: &Problem<'_>) -> Option<usize> {
        let (rows, order) = (problem.data.n_rows(), problem.columns.count() + 1);
        let draws = (rows / 8 / problem.outputs).clamp(4 * order, 128 * order).max(LEAST_DRAWS);
        // Few rows are in doubt about any one class of a softmax, so there drawing pays sooner.
        let least = if problem.outputs == 1 { 2 * draws } else { LEAST_DRAWS };
        let uses_all = self.tier == Tier::Diagonal || self.tier == Tier::Whole && self.exact;
        (!uses_all && rows > least).then_some(draws)
    }

    /// Returns the share that the factors take of the memory that is allowed beside the data.
    pub fn crowding(self, problem: &Problem<'_>) -> f64 {
        let ([_, factors, order], x) = (self.shape(problem), problem.data.features());
        // Several factors are packed, and a Gram matrix under construction takes about as much as a whole block.
        let squares = if factors > 1 { (factors + 1) as f64 / 2.0 } else { factors as f64 };
        let values = squares * (order as f64).powi(2) + factors.min(1) as f64 * (x.n_columns() as f64).powi(2);
        values / (SPARE_VALUES + x.n_rows() * x.entries_per_row() / 3) as f64
    }

    /// Returns the cost of building, and of applying it in one step, in the units of [`Problem::row_work`]. Empirical.
    pub fn work(self, problem: &Problem<'_>) -> (f64, f64) {
        let [grams, factors, order] = self.shape(problem).map(|count| count as f64);
        let (x, draws) = (problem.data.features(), self.draws(problem).unwrap_or(usize::MAX));
        let draws = draws.min(x.n_rows()) as f64;
        let (rows, entries) = (x.n_rows() as f64, x.entries_per_row() as f64);
        let scattered = entries - x.n_dense_columns() as f64;
        let products = factors.min(1.0) * entries * (entries / if self.exact { 4.0 } else { 8.0 } + 4.0 * scattered);
        let gram = 48.0 * rows + draws * (2.0 * entries + products + 96.0);
        let solves = if self.tier == Tier::Whole { 1.0 } else { factors.min(1.0) * problem.outputs as f64 };
        // Many small factors are bound by setting them up, and by chains of short inner products.
        let overhead = if factors > 1.0 { 400.0 * order * order.min(128.0) } else { 0.0 };
        (grams * gram + factors * (order.powi(3) / 4.0 + overhead), 4.0 * solves * order * order)
    }
}

/// An estimate of the inverse Hessian.
#[derive(Debug)]
pub(super) struct Preconditioner {
    /// Takes each column's coefficient from the design's frame to the input's units; 0 where it must stay 0.
    units: Vec<f64>,
    intercept: bool,
    outputs: usize,
    /// Each serves as many outputs as every other.
    parts: Vec<Part>,
}

impl Preconditioner {
    pub fn build(problem: &Problem<'_>, lambda: f64, curvature: &Curvature, recipe: Recipe, seed: Seed) -> Self {
        let (design, outputs) = (&problem.columns.design, problem.outputs);
        let (mut units, mut penalties) = (design.frame.scale.clone(), vec![1.0; design.scales.len()]);
        for (j, (unit, penalty)) in units.iter_mut().zip(&mut penalties).enumerate() {
            let stiffness = (lambda.sqrt() * design.scales[j] * *unit).powi(2);
            if design.spreads[j] > 0.0 && stiffness.is_finite() {
                *penalty = stiffness;
            } else {
                *unit = 0.0;
            }
        }
        let draws = recipe.draws(problem).map(|draws| (draws, seed));
        if draws.is_some() {
            // Measured here, they are not measured again by every block that is built in parallel.
            curvature.lengths(problem);
        }
        let builder = Builder { problem, curvature, draws, recipe, units: &units, penalties };
        let whole = (recipe.tier == Tier::Whole && outputs > 1).then(|| builder.whole()).flatten();
        let parts = whole.map_or_else(|| builder.blocks(), |whole| vec![whole]);
        Self { units, intercept: design.intercept, outputs, parts }
    }

    /// Multiplies a gradient by the estimate. `scratch` is any vector.
    pub fn apply(&self, vector: &mut [f64], scratch: &mut Vec<f64>) {
        let (width, outputs) = (self.units.len(), self.outputs);
        let (coefficients, levels) = vector.split_at_mut(outputs * width);
        scratch.clear();
        for (output, &level) in levels.iter().enumerate() {
            scratch.extend(coefficients[output * width..].iter().zip(&self.units).map(|(slope, unit)| slope * unit));
            scratch.push(level);
        }
        let each = scratch.len() / self.parts.len();
        Blocks::new(self.parts.len(), self.parts[0].work()).for_each_mut(scratch, each, |parts, sides| {
            self.parts[parts].iter().zip(sides.chunks_exact_mut(each)).for_each(|(part, sides)| part.solve(sides));
        });
        scratch.resize((outputs + 1) * (width + 1), 0.0);
        let (sides, mean) = scratch.split_at_mut(outputs * (width + 1));
        if outputs > 1 {
            sides.chunks_exact(width + 1).for_each(|side| axpy(1.0 / outputs as f64, side, mean));
        }
        for (output, (side, level)) in sides.chunks_exact(width + 1).zip(levels).enumerate() {
            let steps = side.iter().zip(&*mean).zip(&self.units).map(|((step, mean), unit)| (step - mean) * unit);
            coefficients[output * width..].iter_mut().zip(steps).for_each(|(out, step)| *out = step);
            *level = if self.intercept { side[width] - mean[width] } else { 0.0 };
        }
    }
}

/// Solves for outputs that each hold their coefficients and then their level.
#[derive(Debug)]
enum Part {
    Whole(Cholesky),
    /// Centring the columns at their `means` parts the level, of curvature `weight`, from the coefficients.
    Block {
        means: Vec<f64>,
        weight: f64,
        centred: Centred,
    },
}

#[derive(Debug)]
enum Centred {
    Factor(Cholesky),
    Diagonal(Vec<f64>),
}

impl Part {
    /// Returns about the cost of a solve, for cutting work into blocks.
    fn work(&self) -> usize {
        match self {
            Self::Block { means, centred: Centred::Factor(_), .. } => means.len() * means.len(),
            _ => 1,
        }
    }

    fn solve(&self, sides: &mut [f64]) {
        let (means, weight, factor) = match self {
            Self::Whole(factor) => return factor.solve(sides),
            Self::Block { means, weight, centred: Centred::Factor(factor) } => (means, weight, factor),
            Self::Block { means, weight, centred: Centred::Diagonal(diagonal) } => {
                for side in sides.chunks_exact_mut(means.len() + 1) {
                    let (side, level) = side.split_at_mut(means.len());
                    for ((side, mean), entry) in side.iter_mut().zip(means).zip(diagonal) {
                        *side = (*side - level[0] * mean) / entry;
                    }
                    level[0] = level[0] / weight - dot(means, side);
                }
                return;
            }
        };
        let width = means.len();
        let mut steps = Vec::with_capacity(sides.len());
        for side in sides.chunks_exact(width + 1) {
            steps.extend(side.iter().zip(means).map(|(slope, mean)| slope - side[width] * mean));
        }
        factor.solve(&mut steps);
        for (side, step) in sides.chunks_exact_mut(width + 1).zip(steps.chunks_exact(width)) {
            side[..width].copy_from_slice(step);
            side[width] = side[width] / weight - dot(means, step);
        }
    }
}

struct Builder<'a> {
    problem: &'a Problem<'a>,
    curvature: &'a Curvature,
    draws: Option<(usize, Seed)>,
    recipe: Recipe,
    units: &'a [f64],
    /// The penalty's curvature for each column in the frame; 1 for a column that takes no part.
    penalties: Vec<f64>,
}

impl Builder<'_> {
    /// Returns the precisions to try, each with the share of the diagonal that is added to outweigh its rounding.
    fn attempts(&self) -> impl Iterator<Item = (Precision, f64)> {
        let all = [
            (Precision::Single, 2e-6),
            (Precision::Double, 1e-14),
            (Precision::Double, 1e-11),
            (Precision::Double, 1e-7),
        ];
        // With few columns, single precision saves nothing.
        all.into_iter().skip((self.recipe.exact || self.units.len() < 32).into())
    }

    /// Returns the moments with the columns that take no part set to 0.
    fn moments(&self, gram: Option<Precision>, weights: &[f64]) -> Moments {
        let (mut found, width) = (self.curvature.moments(self.problem, weights, self.draws, gram), self.units.len());
        for j in (0..width).filter(|&j| self.units[j] == 0.0) {
            (found.means[j], found.squares[j]) = (0.0, 0.0);
            found.gram.iter_mut().skip(j).step_by(width).for_each(|entry| *entry = 0.0);
            found.gram.iter_mut().skip(j * width).take(width).for_each(|entry| *entry = 0.0);
        }
        if !self.problem.columns.design.intercept {
            found.means.fill(0.0);
        }
        found
    }

    fn blocks(&self) -> Vec<Part> {
        let outputs = self.problem.outputs;
        if outputs > 1 && self.recipe.tier == Tier::Shared {
            return vec![self.block(&self.curvature.mean_weights(self.problem))];
        }
        let work = self.recipe.work(self.problem).0 as usize / outputs / 4;
        // Every thread's allocator keeps what it once held, so large blocks are built on two threads at most.
        let is_large = self.recipe.crowding(self.problem) > 0.25;
        // The copy of a group's slopes takes at most an eighth of the memory of all.
        let together = (outputs / 8).clamp(1, TOGETHER);
        let blocks = Blocks::new(outputs, work).at_least(if is_large { outputs.div_ceil(2) } else { together });
        let build = |classes: Range<usize>| {
            let groups = classes.clone().step_by(together).map(|first| first..classes.end.min(first + together));
            let weights = groups.flat_map(|group| self.curvature.own_weights(self.problem, group));
            Vec::from_iter(weights.map(|weights| self.block(&weights)))
        };
        blocks.map(build).into_iter().flatten().collect()
    }

    fn block(&self, weights: &[f64]) -> Part {
        let width = self.units.len();
        let diagonal = |found: &Moments, j: usize, damping: f64| {
            let variance = (found.squares[j] - found.means[j].powi(2)).max(0.0);
            found.weight * (variance + damping * found.squares[j]) + self.penalties[j] + LEAST_CURVATURE
        };
        let part = |found: Moments, centred| Part::Block {
            means: found.means,
            weight: found.weight + LEAST_CURVATURE,
            centred,
        };
        for (precision, damping) in self.attempts().filter(|_| self.recipe.tier > Tier::Diagonal && width > 0) {
            let mut found = self.moments(Some(precision), weights);
            let mut matrix = std::mem::take(&mut found.gram);
            for (i, row) in matrix.chunks_exact_mut(width).enumerate() {
                let mean = found.means[i];
                row[..i]
                    .iter_mut()
                    .zip(&found.means)
                    .for_each(|(entry, other)| *entry = found.weight * (*entry - mean * other));
                row[i] = diagonal(&found, i, damping);
            }
            if let Some(factor) = Cholesky::new(matrix, width) {
                let is_one_of_many = self.recipe.shape(self.problem)[1] > 1;
                return part(found, Centred::Factor(if is_one_of_many { factor.packed() } else { factor }));
            }
        }
        let found = self.moments(None, weights);
        let entries = (0..width).map(|j| diagonal(&found, j, 1e-12)).collect();
        part(found, Centred::Diagonal(entries))
    }

    /// Factorises the whole Hessian of a softmax.
    fn whole(&self) -> Option<Part> {
        let (outputs, width) = (self.problem.outputs, self.units.len());
        let (side, order) = (width + 1, outputs * (width + 1));
        self.attempts().find_map(|(precision, damping)| {
            let (mut matrix, mut line) = (vec![0.0; order * order], Vec::with_capacity(side));
            for (a, b) in (0..outputs).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let found = self.moments(Some(precision), &self.curvature.pair_weights(self.problem, [a, b]));
                for i in 0..side {
                    line.clear();
                    line.extend(if i < width { &found.gram[i * width..][..width] } else { &found.means });
                    line.push(found.means.get(i).copied().unwrap_or(1.0));
                    for (down, across, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0)] {
                        axpy(
                            sign * found.weight,
                            &line,
                            &mut matrix[(down * side + i) * order + across * side..][..side],
                        );
                    }
                }
            }
            // Moving all classes alike has no curvature. No gradient points that way, so damping may supply it.
            for (at, entry) in matrix.iter_mut().step_by(order + 1).enumerate() {
                *entry += damping * *entry + self.penalties.get(at % side).unwrap_or(&0.0) + LEAST_CURVATURE;
            }
            Cholesky::new(matrix, order).map(Part::Whole)
        })
    }
}
