//! Approximate inverses of `SKS + λI`, up to a factor.
//!
//! For landmarks `L`, let `C = S·K[:, L]` and `W = K[L, L]`. The Nyström approximation is `CW⁻¹Cᵀ`, and by Woodbury's
//! identity `λ(CW⁻¹Cᵀ + λI)⁻¹ = I − C(λW + CᵀC)⁻¹Cᵀ` (Frangella, Tropp and Udell, 2023, analyse its use). Only the
//! small matrix in the middle depends on λ.

use mlt_core::parallel::Blocks;
use mlt_core::simd::axpy;
use mlt_core::{Features, Result, Seed};
use mlt_linalg::{Cholesky, Frame, Precision, Shifted, moments, thin_product};

use super::ILL_CONDITIONED;
use super::operator::{by_output, matrix};
use super::system::System;

/// The most entries of `C`: 256 MiB.
const MOST_ENTRIES: usize = 1 << 25;
/// Landmarks for each root of a row. Forming `CᵀC` then costs a few products with `K`. Empirical.
const LANDMARKS: f64 = 5.0;
/// The least λ, relative to the trace, at which the subtraction above keeps some digits.
const LEAST_LAMBDA: f64 = 1e-9;
/// The share of its trace that is added to the middle matrix. It weakens the preconditioner and moves no solution.
const GUARD: f64 = 1e-14;

/// The rows that repay sums of their own.
const LEAST_ROWS: usize = 256;

/// What does not depend on λ.
pub(super) enum Sketch {
    /// All of `SKS`, or nothing once it has been factorised for the last time.
    Whole(Vec<f64>),
    Nystrom {
        columns: Vec<f64>,
        inner: Vec<f64>,
        gram: Vec<f64>,
        rank: usize,
    },
}

impl Sketch {
    pub fn whole(system: &System<'_>) -> Self {
        let mut matrix: Vec<f64> = system.points.square(&system.rows, Precision::Double);
        for (row, own) in matrix.chunks_exact_mut(system.order()).zip(&system.roots) {
            row.iter_mut().zip(&system.roots).for_each(|(value, root)| *value = *value * own * root);
        }
        Self::Whole(matrix)
    }

    /// Draws landmarks without replacement, in proportion to the diagonal of `SKS`.
    pub fn nystrom(system: &System<'_>, seed: Seed) -> Result<Self> {
        let (order, points, mut rng) = (system.order(), system.points, seed.derive("landmarks").rng());
        let wanted = LANDMARKS * (order as f64).sqrt() * (system.outputs() as f64).powf(0.25);
        let rank = (wanted as usize).min(MOST_ENTRIES / order).clamp(1, order);
        let mut arrival = |row: u32, root: f64| -rng.uniform().ln() / (root * root * points.diagonal()[row as usize]);
        let mut race: Vec<(f64, u32)> =
            system.rows.iter().zip(&system.roots).map(|(&row, &root)| (arrival(row, root), row)).collect();
        race.sort_by(|a, b| a.0.total_cmp(&b.0));
        let landmarks: Vec<u32> = race[..rank].iter().map(|&(_, row)| row).collect();

        let (columns, mut inner) = (weighed_block(system, &landmarks), vec![0.0; rank * rank]);
        points.block(&landmarks, &points.panel(&landmarks, Precision::Double), &mut inner);
        let frame = Frame { shift: vec![0.0; rank], scale: vec![1.0; rank] };
        let mut gram =
            moments(&Features::dense(&columns, order, rank)?, &frame, None, None, Some(Precision::Double)).gram;
        gram.iter_mut().for_each(|mean| *mean *= order as f64);
        Ok(Self::Nystrom { columns, inner, gram, rank })
    }

    /// Factorises for one λ. If it `is_last`, a whole matrix is used up.
    pub fn factorise(&mut self, system: &System<'_>, lambda: f64, is_last: bool) -> Result<Cholesky> {
        let (mut matrix, order, added) = match self {
            Self::Whole(matrix) => {
                (if is_last { std::mem::take(matrix) } else { matrix.clone() }, system.order(), lambda)
            }
            Self::Nystrom { inner, gram, rank, .. } => {
                let mut middle = gram.clone();
                axpy(lambda.max(LEAST_LAMBDA * system.trace), inner, &mut middle);
                let trace: f64 = middle.iter().step_by(*rank + 1).sum();
                (middle, *rank, (GUARD * trace).max(f64::MIN_POSITIVE))
            }
        };
        matrix.iter_mut().step_by(order + 1).for_each(|entry| *entry += added);
        Cholesky::new(matrix, order).ok_or(ILL_CONDITIONED)
    }

    /// Applies the inverse to each of the vectors in `v`, which have `order` entries.
    pub fn solve(&self, factor: &Cholesky, v: &[f64], order: usize) -> Vec<f64> {
        let &Self::Nystrom { ref columns, rank, .. } = self else {
            let mut solution = v.to_vec();
            factor.solve(&mut solution);
            return solution;
        };
        let (outputs, columns, zeros) = (v.len() / order, matrix(&columns[..], rank), vec![0.0; rank]);
        let project = |rows: std::ops::Range<usize>| {
            let mut sums = vec![0.0; rank * outputs];
            Shifted::new(&columns, &zeros).sweep(rows, outputs, None, Some(&mut sums), &mut |tile, factors| {
                for (row, factors) in tile.zip(factors.chunks_exact_mut(outputs)) {
                    factors.iter_mut().zip(v[row..].iter().step_by(order)).for_each(|(factor, v)| *factor = *v);
                }
            });
            sums
        };
        let blocks = Blocks::new(order, rank * outputs).at_least(LEAST_ROWS);
        let mut small = blocks.reduce(project, |total, part| axpy(1.0, &part, total));
        factor.solve(&mut small);
        let mut solution = v.to_vec();
        axpy(-1.0, &by_output(&thin_product(&columns, &small), outputs), &mut solution);
        solution
    }
}

/// Returns `S·K[:, columns]`.
fn weighed_block(system: &System<'_>, columns: &[u32]) -> Vec<f64> {
    let mut block = vec![0.0; system.order() * columns.len()];
    system.points.block(&system.rows, &system.points.panel(columns, Precision::Double), &mut block);
    for (row, root) in block.chunks_exact_mut(columns.len()).zip(&system.roots) {
        row.iter_mut().for_each(|value| *value *= root);
    }
    block
}
