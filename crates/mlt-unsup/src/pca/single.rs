//! Products of dense rows in single precision. Each row is shifted and scaled in double precision first.

use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, axpy_f32, prefetch, vectorized};
use mlt_core::{Features, Real, Row};
use mlt_linalg::Frame;
use mlt_linalg::single::{Buffer, Multiply, Start, transpose};

use super::scores::{GROUP, LINE, Scores};
use super::vectors::Vectors;

/// Values in a tile of rows, which stays in the second-level cache while it is multiplied.
const TILE_VALUES: usize = 100_000;
/// Rows whose products are summed in single precision.
const ROWS_PER_FLUSH: usize = 4096;
/// Columns of a covariance that are computed together.
const PANEL: usize = 64;

/// Passes tiles of the `rows`, as `frame` shows them, to `visit`, with their products with the row-major `w` (which may be
/// empty) and their height. Returns the columns' sums, and then the sums of their squares.
fn tiles(
    x: &Features<'_>,
    frame: &Frame,
    rows: Range<usize>,
    w: &[f32],
    mut visit: impl FnMut(&[f32], &[f32], usize),
) -> Vec<f64> {
    let (columns, width) = (x.n_columns(), w.len() / x.n_columns());
    let height = (TILE_VALUES / columns / GROUP * GROUP).clamp(48, 126);
    let [mut tile, mut scores, mut own] = [height * columns, height * width, 2 * columns].map(Buffer::zeros);
    let mut sums = vec![0.0; 2 * columns];
    let bytes = |row: usize| match x.row(row.min(rows.end - 1)) {
        Row::DenseF32(values) => bytemuck::cast_slice(values),
        Row::Dense(values) | Row::Coded { numbers: values, .. } => bytemuck::cast_slice(values),
        _ => unreachable!("every column is dense"),
    };
    for first in rows.clone().step_by(height) {
        let depth = height.min(rows.end - first);
        for (top, group) in (0..depth).step_by(GROUP).zip(tile.chunks_exact_mut(GROUP * columns)) {
            for (row, z) in (first + top..rows.end).zip(group.chunks_exact_mut(columns)) {
                match bytes(row) {
                    values if values.len() == size_of_val(z) => {
                        centre::<f32>(bytemuck::cast_slice(values), frame, z, &mut own)
                    }
                    values => centre::<f64>(bytemuck::cast_slice(values), frame, z, &mut own),
                }
            }
            let next = std::array::from_fn(|at| bytes(first + top + GROUP + at));
            match width {
                0 => next.into_iter().for_each(prefetch),
                _ => {
                    pulp::Arch::new().dispatch(Scores { rows: group, w, width, next, out: &mut scores[top * width..] })
                }
            }
        }
        flush(&mut own, &mut sums);
        visit(&tile[..depth * columns], &scores, depth);
    }
    sums
}

/// Writes one row, and adds it and its squares to the running `sums`.
#[inline]
fn centre<T: Real>(values: &[T], frame: &Frame, z: &mut [f32], sums: &mut [f32]) {
    let (firsts, seconds) = sums.split_at_mut(z.len());
    vectorized(
        #[inline(always)]
        || {
            for (((z, &value), shift), scale) in z.iter_mut().zip(values).zip(&frame.shift).zip(&frame.scale) {
                *z = ((value.into() - shift) * scale) as f32;
            }
            for ((first, second), z) in firsts.iter_mut().zip(seconds).zip(&*z) {
                (*first, *second) = (*first + z, *second + z * z);
            }
        },
    );
}

fn flush(part: &mut [f32], sums: &mut [f64]) {
    axpy_f32(1.0, part, sums);
    part.fill(0.0);
}

/// Returns a row-major matrix whose first columns are the `vectors`, and its width, which fills whole cache lines.
fn side_by_side(vectors: &Vectors) -> (Buffer, usize) {
    let narrow: Vec<f32> = vectors.values.iter().map(|&entry| entry as f32).collect();
    let width = vectors.count().next_multiple_of(LINE);
    let mut matrix = Buffer::zeros(vectors.len * width);
    transpose(&narrow, vectors.len, (vectors.count(), vectors.len), &mut matrix, width);
    (matrix, width)
}

/// Returns `Σ z(zᵀv)` over the rows for each of the `directions`, with the sums that [`tiles`] returns.
pub fn pass(x: &Features<'_>, frame: &Frame, directions: &Vectors) -> (Vectors, Vec<f64>) {
    let (columns, (w, width)) = (directions.len, side_by_side(directions));
    let block = |rows: Range<usize>| {
        let [mut part, mut scratch] = [columns * width, Multiply::SCRATCH].map(Buffer::zeros);
        let (mut products, mut unflushed) = (vec![0.0; columns * width], 0);
        let sums = tiles(x, frame, rows, &w, |a, scores, height| {
            let back = Multiply { a, a_strides: (1, columns), b: scores, rows: columns, depth: height, columns: width };
            back.write(Start::Kept, &mut part, &mut scratch);
            unflushed += height;
            if unflushed >= ROWS_PER_FLUSH {
                flush(&mut part, &mut products);
                unflushed = 0;
            }
        });
        flush(&mut part, &mut products);
        [products, sums]
    };
    let [values, sums] = Blocks::new(x.n_rows(), 2 * columns * width)
        .at_least(x.n_rows().div_ceil(16))
        .reduce(block, |all, part| all.iter_mut().zip(part).for_each(|(all, part)| axpy(1.0, &part, all)));
    (Vectors { values, len: width }.transposed().first(directions.count()), sums)
}

/// The covariance of some thousands of rows.
pub struct Sample {
    matrix: Buffer,
    /// The columns' means in the frame.
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Sample {
    pub fn new(x: &Features<'_>, frame: &Frame) -> Self {
        let (rows, columns) = (x.n_rows(), x.n_columns());
        let panels = || (0..columns).step_by(PANEL).map(|first| first..columns.min(first + PANEL));
        // Each panel of columns meets those up to its own end: half of the matrix.
        let block = |rows: Range<usize>| {
            let mut parts: Vec<Buffer> = panels().map(|panel| Buffer::zeros(panel.end * panel.len())).collect();
            let [mut b, mut scratch] = [128 * PANEL, Multiply::SCRATCH].map(Buffer::zeros);
            let sums = tiles(x, frame, rows, &[], |a, _, depth| {
                for (panel, part) in panels().zip(&mut parts) {
                    let copies = b.chunks_exact_mut(panel.len()).zip(a.chunks_exact(columns));
                    copies.for_each(|(b, z)| b.copy_from_slice(&z[panel.clone()]));
                    let product =
                        Multiply { a, a_strides: (1, columns), b: &b, rows: panel.end, depth, columns: panel.len() };
                    product.write(Start::Kept, part, &mut scratch);
                }
            });
            (parts, sums)
        };
        // A block's sums are as large as a few thousand of its rows.
        let size = rows.div_ceil((rows / ROWS_PER_FLUSH / 2).max(1) * 2);
        let (parts, sums) = Blocks::new(rows, columns * columns).at_least(size).reduce(block, |all, (parts, sums)| {
            all.0.iter_mut().zip(parts).for_each(|(all, part)| all.iter_mut().zip(&*part).for_each(|(a, b)| *a += b));
            axpy(1.0, &sums, &mut all.1);
        });
        let means: Vec<f64> = sums[..columns].iter().map(|sum| sum / rows as f64).collect();
        let variances = sums[columns..].iter().zip(&means).map(|(sum, mean)| sum / rows as f64 - mean * mean).collect();
        let (mut matrix, share) = (Buffer::zeros(columns * columns), (rows as f64).recip());
        for (panel, mut part) in panels().zip(parts) {
            for (row, entries) in part.chunks_exact_mut(panel.len()).enumerate() {
                let centred = entries.iter_mut().zip(&means[panel.clone()]);
                centred.for_each(|(entry, mean)| *entry = (f64::from(*entry) * share - mean * means[row]) as f32);
                matrix[row * columns..][panel.clone()].copy_from_slice(entries);
            }
            transpose(&part, panel.len(), (panel.start, panel.len()), &mut matrix[panel.start * columns..], columns);
        }
        Self { matrix, means, variances }
    }

    pub fn times(&self, directions: &Vectors) -> Vectors {
        let (count, columns) = (directions.count(), directions.len);
        let (b, width) = side_by_side(directions);
        let mut images = Buffer::zeros(columns * width);
        // The matrix is the operand that is read in place.
        let blocks = Blocks::new(columns, columns * width / 8).at_least(columns.div_ceil(4));
        blocks.for_each_mut(&mut images, width, |own, out| {
            let a = &self.matrix[own.start * columns..];
            let product =
                Multiply { a, a_strides: (columns, 1), b: &b, rows: own.len(), depth: columns, columns: width };
            product.write(Start::Zero, out, &mut Buffer::zeros(Multiply::SCRATCH));
        });
        let mut turned = b;
        transpose(&images, width, (columns, count), &mut turned, columns);
        Vectors { values: turned[..count * columns].iter().map(|&entry| entry.into()).collect(), len: columns }
    }
}
