//! Wide sparse rows: for each column, the rows that have it. A query touches only its own columns' lists.
//!
//! The lower bound is `(‖q‖² + ‖x‖²)(1 − slack) − 2 q·x`, where the slack is more than the roundings of these sums and of
//! the exact distance. Values are clamped first, which only shortens distances.

use mlt_core::simd::{axpy, vectorized};
use mlt_core::{Features, Row};

use super::metric::{Metric, difference};
use super::search::Task;
use super::{Neighbour, best};

/// The largest value, whose square can be summed without overflow.
const LARGEST: f64 = 1e100;
/// More than underflow can change a squared distance.
const UNDERFLOW: f64 = 1e-300;
/// The bounds that are passed over together.
const RUN: usize = 64;
/// A column that one row in this many has is kept whole, since vectors add it faster than its list. Empirical.
const COMMON: usize = 6;

#[derive(Debug)]
pub(super) struct Postings {
    /// Where each column's list starts.
    starts: Vec<usize>,
    rows: Vec<u32>,
    /// The values of the lists; for a common column, one for every row.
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
        for j in 0..x.n_columns() {
            starts[j + 1] = starts[j] + if COMMON * starts[j + 1] >= x.n_rows() { x.n_rows() } else { starts[j + 1] };
        }
        let (mut next, entries) = (starts.clone(), starts[x.n_columns()]);
        let (mut rows, mut values) = (vec![0; entries], vec![0.0; entries]);
        for (row, index) in all().zip(0..) {
            weighted(row, metric, |j, value| {
                let at = if starts[j + 1] - starts[j] == x.n_rows() { starts[j] + index as usize } else { next[j] };
                (rows[at], values[at]) = (index, value);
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
            if list.len() == dots.len() {
                return axpy(value, &self.values[list], dots);
            }
            for (&row, other) in self.rows[list.clone()].iter().zip(&self.values[list]) {
                dots[row as usize] += value * other;
            }
        });
        let keep = 1.0 - 4.0 * (own.n_entries() + self.longest + 16) as f64 * f64::EPSILON;
        vectorized(
            #[inline(always)]
            || {
                dots.iter_mut()
                    .zip(&self.squares)
                    .for_each(|(dot, other)| *dot = (square + other) * keep - 2.0 * *dot - UNDERFLOW)
            },
        );
        let (bounds, admits) = (&mut dots[..], |row: u32| (task.admits)(query, row));

        // Measuring is dear, so the rows of the least bounds go first, and rule out nearly all others.
        scan(bounds, heap, |heap, row, distance| {
            if admits(row) {
                best::offer(heap, Neighbour { row, distance });
            }
        });
        for first in heap.iter_mut().filter(|first| first.row != Neighbour::NONE.row) {
            (bounds[first.row as usize], *first) = (f64::INFINITY, task.measure(own, first.row));
        }
        // Sorted from the farthest, they are a heap again.
        heap.sort_unstable_by(|a, b| b.distance.total_cmp(&a.distance).then(b.row.cmp(&a.row)));
        scan(bounds, heap, |heap, row, _| {
            let may_win = heap[0].distance > 0.0 || row < heap[0].row;
            if may_win && admits(row) {
                best::offer(heap, task.measure(own, row));
            }
        });
    }
}

/// Visits each row whose bound is below the top of the `heap`, with that bound.
fn scan(bounds: &[f64], heap: &mut [Neighbour], mut visit: impl FnMut(&mut [Neighbour], u32, f64)) {
    vectorized(
        #[inline(always)]
        || {
            for (first, bounds) in (0..).step_by(RUN).zip(bounds.chunks(RUN)) {
                if bounds.iter().fold(false, |any, &bound| any | (bound < heap[0].distance)) {
                    for (row, &bound) in (first..).zip(bounds) {
                        if bound < heap[0].distance {
                            visit(heap, row, bound);
                        }
                    }
                }
            }
        },
    );
}
