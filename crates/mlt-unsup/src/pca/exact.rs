//! The leading directions from a whole decomposition: of the covariance `ZᵀZ`, or for wide data of `ZZᵀ`, whose
//! eigenvector `u` gives the direction `Zᵀu`.

use std::sync::Mutex;

use mlt_core::Features;
use mlt_core::simd::axpy;
use mlt_linalg::{Precision, moments};

use super::centred::Centred;
use super::vectors::Vectors;

/// The most values in the rows of wide data that are written out at a time.
const VALUES_AT_ONCE: usize = 1 << 21;

/// Returns the order of the matrix that is decomposed.
pub fn order(x: &Features<'_>) -> usize {
    x.n_rows().min(x.n_columns())
}

/// Returns `k` directions. For wide data of a lower rank, some are zero or dependent.
pub fn leading(centred: &Centred<'_>, k: usize) -> Option<Vectors> {
    let (rows, columns) = (centred.x.n_rows(), centred.x.n_columns());
    if rows >= columns {
        return Some(covariance(centred).leading(k)?.1);
    }
    let (gram, step) = (Mutex::new(Vectors::zeros(rows, rows)), (VALUES_AT_ONCE / columns).clamp(1, 128));
    for first in (0..rows).step_by(step) {
        let some = centred.rows(first..rows.min(first + step));
        let count = some.count();
        centred.sweep(count, Some(&some), |tile, scores| {
            let mut gram = gram.lock().expect("no holder of the lock panics");
            for (row, scores) in tile.zip(scores.chunks_exact(count)) {
                gram.values[row * rows + first..][..count].copy_from_slice(scores);
            }
        });
    }
    let left = gram.into_inner().ok()?.leading(k)?.1.transposed();
    Some(centred.sweep(k, None, |tile, factors| factors.copy_from_slice(&left.values[tile.start * k..tile.end * k])))
}

fn covariance(centred: &Centred<'_>) -> Vectors {
    let sums = moments(centred.x, &centred.frame(), None, None, Some(Precision::Double));
    let mut matrix = Vectors { values: sums.gram, len: centred.x.n_columns() };
    matrix.iter_mut().zip(&sums.means).for_each(|(row, mean)| axpy(-mean, &sums.means, row));
    matrix
}
