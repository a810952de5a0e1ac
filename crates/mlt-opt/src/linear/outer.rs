//! Gram matrices of vectors that are not rows of the features, and so are written out a chunk at a time.

use std::ops::Range;

use mlt_core::Features;
use mlt_core::simd::axpy;
use mlt_linalg::{Frame, Precision, moments};

/// Values in a chunk that stays in the second cache.
const CHUNK_VALUES: usize = 1 << 16;

/// Returns `Σ vvᵀ` over `count` vectors of `width` entries each, at least one. `write` is asked for a range of them,
/// and must overwrite every entry, one vector after another.
pub(super) fn outer_products(
    (count, width): (usize, usize),
    precision: Precision,
    mut write: impl FnMut(Range<usize>, &mut [f64]),
) -> Vec<f64> {
    // A chunk must outweigh the matrices that are set up for it.
    let height = (CHUNK_VALUES / width).max(2 * width).min(count).max(1);
    let frame = Frame { shift: vec![0.0; width], scale: vec![1.0; width] };
    let (mut chunk, mut total) = (vec![0.0; height * width], Vec::new());
    for vectors in (0..count).step_by(height).map(|first| first..count.min(first + height)) {
        let (rows, chunk) = (vectors.len(), &mut chunk[..vectors.len() * width]);
        write(vectors, chunk);
        let x = Features::dense(&*chunk, rows, width).expect("the chunk fills the shape");
        let mut means = moments(&x, &frame, None, None, Some(precision)).gram;
        if total.is_empty() {
            means.iter_mut().for_each(|mean| *mean *= rows as f64);
            total = means;
        } else {
            axpy(rows as f64, &means, &mut total);
        }
    }
    total.resize(width * width, 0.0);
    total
}
