//! Lloyd's iteration from one start: assign the rows, then move each centre to the mean of its rows.
//!
//! Each cluster keeps `Σ (x − c)` over its rows, which holds no large offset and changes only for rows that move.

use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, vectorized};
use mlt_core::{Real, Result, Row, Seed, Status};

use super::centres::{Centres, square, written};
use super::repair::donors;
use super::search::{Move, NONE, Search};
use super::space::{Space, spaced};

/// The rows that estimate the cost for the tolerance.
const PROBES: usize = 512;
/// The most rounds of repair after the last iteration. Each lowers the cost, and one is nearly always enough.
pub(crate) const LAST_REPAIRS: usize = 32;
/// How many moves ahead a row is fetched. Empirical.
const AHEAD: usize = 8;

pub(super) struct Lloyd<'a> {
    space: &'a Space<'a>,
    pub centres: Centres,
    pub search: Search<'a>,
    pub sizes: Vec<usize>,
    residuals: Vec<f64>,
    pub iterations: usize,
}

impl<'a> Lloyd<'a> {
    pub fn new(space: &'a Space<'a>, centres: Centres) -> Self {
        let (sizes, residuals) = (vec![0; centres.k()], vec![0.0; centres.values().len()]);
        Self { space, search: Search::new(space, &centres), centres, sizes, residuals, iterations: 0 }
    }

    /// Iterates, and leaves every row with its nearest centre. `is_cancelled` is told the iterations done.
    pub fn run(&mut self, max_iter: usize, tolerance: f64, is_cancelled: impl Fn(usize) -> bool) -> Result<Status> {
        let mut status = Status::Budget;
        while self.iterations < max_iter && status == Status::Budget {
            if is_cancelled(self.iterations) {
                status = Status::Cancelled;
                break;
            }
            let moves = self.assign()?;
            self.transfer(&moves);
            let repaired = self.repair();
            let is_still = moves.is_empty() && !repaired;
            if is_still {
                self.recount();
            }
            let gain = self.move_centres()?;
            self.iterations += 1;
            if is_still || (!repaired && tolerance > 0.0 && gain < tolerance * self.estimated_cost()) {
                status = Status::Converged;
            }
        }
        self.assign()?;
        for _ in 0..LAST_REPAIRS {
            if !self.repair() {
                break;
            }
            self.assign()?;
        }
        Ok(status)
    }

    fn assign(&mut self) -> Result<Vec<Move>> {
        let moves = self.search.assign(&self.centres)?;
        moves.iter().for_each(|&change| self.resize(change));
        Ok(moves)
    }

    fn resize(&mut self, Move { row, from }: Move) {
        self.sizes[self.search.labels[row as usize] as usize] += 1;
        if from != NONE {
            self.sizes[from as usize] -= 1;
        }
    }

    /// Sums the residuals afresh, which removes the rounding that passing rows have left behind.
    fn recount(&mut self) {
        self.residuals.fill(0.0);
        self.transfer(&(0..self.space.n_rows() as u32).map(|row| Move { row, from: NONE }).collect::<Vec<_>>());
    }

    /// Takes moved rows out of the residuals of their old clusters, and adds them to those of the new.
    fn transfer(&mut self, moves: &[Move]) {
        let (space, centres, labels) = (self.space, &self.centres, &self.search.labels);
        let (columns, size, work) = (space.n_columns(), self.residuals.len(), space.row_work().max(1));
        let add = |moves: &[Move], sums: &mut [f64]| {
            let (mut scratch, mut counts) = (Vec::new(), vec![0.0; centres.k()]);
            vectorized(
                #[inline(always)]
                || {
                    for (at, &Move { row, from }) in moves.iter().enumerate() {
                        if let Some(later) = moves.get(at + AHEAD) {
                            space.x.row(later.row as usize).prefetch();
                        }
                        let ends = [(labels[row as usize] as usize, 1.0), (from as usize, -1.0)];
                        for &(cluster, sign) in &ends[..1 + usize::from(from != NONE)] {
                            let (centre, sums) = (centres.centre(cluster), &mut sums[cluster * columns..][..columns]);
                            match space.x.row(row as usize) {
                                Row::Dense(values) => add_offset(sign, values, centre, sums),
                                Row::DenseF32(values) => add_offset(sign, values, centre, sums),
                                row if space.scattered => {
                                    row.axpy(sign, sums);
                                    counts[cluster] += sign;
                                }
                                row => add_offset(sign, written(row, columns, &mut scratch), centre, sums),
                            }
                        }
                    }
                },
            );
            for (cluster, &count) in counts.iter().enumerate().filter(|(_, count)| **count != 0.0) {
                axpy(-count, centres.centre(cluster), &mut sums[cluster * columns..][..columns]);
            }
        };
        // Each block has sums of its own, so it needs enough rows to pay for them.
        let blocks = Blocks::new(moves.len(), work + 8).at_least(8 * size / work);
        if blocks.count() == 1 {
            return add(moves, &mut self.residuals);
        }
        let part = |range| {
            let mut sums = vec![0.0; size];
            add(&moves[range], &mut sums);
            sums
        };
        axpy(1.0, &blocks.reduce(part, |total, part| axpy(1.0, &part, total)), &mut self.residuals);
    }

    /// Moves each centre to its mean, and returns by how much that lowers the cost.
    fn move_centres(&mut self) -> Result<f64> {
        let (mut gain, mut mean) = (0.0, vec![0.0; self.space.n_columns()]);
        for cluster in 0..self.sizes.len() {
            let (size, residuals) = (self.sizes[cluster] as f64, &mut self.residuals[cluster * mean.len()..]);
            if size == 0.0 {
                continue;
            }
            for ((mean, old), residual) in mean.iter_mut().zip(self.centres.centre(cluster)).zip(residuals) {
                *mean = old + *residual / size;
                *residual -= (*mean - old) * size;
            }
            if !mean.iter().fold(true, |finite, value| finite & value.is_finite()) {
                return Err(self.space.fault());
            }
            gain += size * self.place(cluster, &mean);
        }
        Ok(gain)
    }

    /// Puts a centre at `point`, and returns the square of its move.
    fn place(&mut self, cluster: usize, point: &[f64]) -> f64 {
        let square = square(point, self.centres.centre(cluster), self.space.scales, self.space.unit);
        self.search.drift(cluster, square.sqrt());
        self.centres.centre_mut(cluster).copy_from_slice(point);
        square
    }

    /// Restarts empty clusters at distant rows, and tells whether it did.
    fn repair(&mut self) -> bool {
        if !self.sizes.contains(&0) {
            return false;
        }
        let (space, columns) = (self.space, self.space.n_columns());
        let key = |row| {
            let mut key = Seed::default();
            space.x.row(row).for_each(|column, value| {
                if value != 0.0 && space.scales[column] != 0.0 {
                    key = key.nth(column as u64).nth(value.to_bits());
                }
            });
            key.bits()
        };
        let (mut moves, mut point) = (Vec::new(), Vec::new());
        for (cluster, row) in donors(&self.sizes, &self.search.labels, &self.squares(space.unit), key) {
            self.place(cluster, written(space.x.row(row), columns, &mut point));
            self.residuals[cluster * columns..][..columns].fill(0.0);
            let change = self.search.force(row, cluster as u32);
            self.resize(change);
            moves.push(change);
        }
        self.transfer(&moves);
        !moves.is_empty()
    }

    fn squares(&self, unit: f64) -> Vec<f64> {
        self.space.squares(&self.centres, unit, |row| self.search.labels[row])
    }

    /// Returns the cost, with lengths multiplied by `unit`.
    pub fn cost(&self, unit: f64) -> f64 {
        self.squares(unit).chunks(1024).map(|squares| squares.iter().sum::<f64>()).sum()
    }

    fn estimated_cost(&self) -> f64 {
        let (space, mut scratch) = (self.space, Vec::new());
        let rows = spaced(space.n_rows(), PROBES.min(16 + space.n_rows() / 16));
        let share = rows.len() as f64 / space.n_rows() as f64;
        let square = |row: usize| {
            self.centres.square_to(self.search.labels[row] as usize, space.x.row(row), space.unit, &mut scratch)
        };
        rows.map(square).sum::<f64>() / share
    }
}

#[inline(always)]
fn add_offset<T: Real>(sign: f64, row: &[T], centre: &[f64], sums: &mut [f64]) {
    for ((sum, &value), centre) in sums.iter_mut().zip(row).zip(centre) {
        *sum += sign * (value.into() - centre);
    }
}
