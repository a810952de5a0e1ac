//! The index's own copy of the rows: dense ones in their precision, the others as sparse ones.

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Real, Result, Row};

/// Copies at least one row.
pub(super) fn copy(x: &Features<'_>) -> Result<Features<'static>> {
    match x.row(0) {
        Row::DenseF32(_) => dense::<f32>(x),
        Row::Dense(_) => dense::<f64>(x),
        Row::SparseF32 { .. } => sparse::<f32>(x),
        Row::Sparse { .. } | Row::Coded { .. } => sparse::<f64>(x),
    }
}

fn dense<T: Real>(x: &Features<'_>) -> Result<Features<'static>> {
    let (rows, columns) = (x.n_rows(), x.n_columns());
    let mut values: Vec<T> = vec![T::from_f64(0.0); rows * columns];
    if columns > 0 {
        Blocks::new(rows, columns).for_each_mut(&mut values, columns, |rows, out| {
            for (row, out) in rows.zip(out.chunks_exact_mut(columns)) {
                out.copy_from_slice(match x.row(row) {
                    Row::DenseF32(values) => bytemuck::cast_slice(values),
                    Row::Dense(values) => bytemuck::cast_slice(values),
                    _ => unreachable!("all rows have one layout"),
                });
            }
        });
    }
    Features::dense(values, rows, columns)
}

fn sparse<T: Real>(x: &Features<'_>) -> Result<Features<'static>> {
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in 0..x.n_rows() {
        x.row(row).for_each(|column, value| {
            if value != 0.0 {
                indices.push(column as u32);
                values.push(T::from_f64(value));
            }
        });
        starts.push(indices.len());
    }
    Features::sparse(starts, indices, values, x.n_columns())
}

/// Is [`Features::check_finite`] on all threads.
pub(super) fn check_finite(x: &Features<'_>) -> Result<()> {
    Blocks::new(x.n_rows(), x.entries_per_row()).map(|rows| x.slice(rows).check_finite()).into_iter().collect()
}
