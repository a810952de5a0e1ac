//! Wide sparse rows: for each column, the rows that have it. A query touches only its own columns' lists.
//!
//! The lower bound is `(‖q‖² + ‖x‖²)(1 − slack) − 2 q·x`, where the slack is more than the roundings of these sums and of
//! the exact distance. Values are clamped first, which only shortens distances.

use mlt_core::{Features, Row};

use super::metric::{Metric, difference};
use super::search::Task;
use super::{Neighbour, best};

/// The largest value, whose square can be summed without overflow.
const LARGEST: f64 = 1e100;
/// More than underflow can change a squared distance.
const UNDERFLOW: f64 = 1e-300;

#[derive(Debug)]
pub(super) struct Postings {
    /// Where each column's list starts.
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
    squares: Vec<f64>,
    /// The most entries in a row.
    longest: usize,
}

/// Calls `visit` with the column and weighted value of each non-zero, and returns the squared norm.
fn weighted(row: Row<'_>, metric: &Metric, mut visit: impl FnMut(usize, f64)) -> f64 {
    let mut square = 0.0;
    row.for_each(|j, value| {
        if value != 0.0 {
            let value = difference(value, 0.0, metric.weights[j]).clamp(-LARGEST, LARGEST);
            square += value * value;
            visit(j, value);
        }
    });
    square
}

impl Postings {
    pub fn new(x: &Features<'_>, metric: &Metric) -> Self {
        let (mut starts, all) = (vec![0; x.n_columns() + 1], || (0..x.n_rows()).map(|row| x.row(row)));
        let squares = all().map(|row| weighted(row, metric, |j, _| starts[j + 1] += 1)).collect();
        (0..x.n_columns()).for_each(|j| starts[j + 1] += starts[j]);
        let (mut next, entries) = (starts.clone(), starts[x.n_columns()]);
        let (mut rows, mut values) = (vec![0; entries], vec![0.0; entries]);
        for (row, index) in all().zip(0..) {
            weighted(row, metric, |j, value| {
                (rows[next[j]], values[next[j]]) = (index, value);
                next[j] += 1;
            });
        }
        Self { starts, rows, values, squares, longest: all().map(|row| row.n_entries()).max().unwrap_or(0) }
    }

    /// Offers to `heap` every row that may belong in it.
    pub fn search(&self, task: &Task<'_>, query: usize, heap: &mut [Neighbour], dots: &mut Vec<f64>) {
        let own = (task.row)(query);
        dots.clear();
        dots.resize(self.squares.len(), 0.0);
        let square = weighted(own, task.metric, |j, value| {
            let list = self.starts[j]..self.starts[j + 1];
            for (&row, other) in self.rows[list.clone()].iter().zip(&self.values[list]) {
                dots[row as usize] += value * other;
            }
        });
        let keep = 1.0 - 4.0 * (own.n_entries() + self.longest + 16) as f64 * f64::EPSILON;
        for ((dot, other), row) in dots.iter().zip(&self.squares).zip(0..) {
            if (square + other) * keep - 2.0 * dot - UNDERFLOW < heap[0].distance && (task.admits)(query, row) {
                best::offer(heap, task.measure(own, row));
                // Rows come in order, so the rest could only tie and lose.
                if heap[0].distance == 0.0 {
                    return;
                }
            }
        }
    }
}
