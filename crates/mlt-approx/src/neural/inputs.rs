//! Where a network's rows come from.

use mlt_core::{Features, Row, Seed};

/// Rows that are written on demand, and so may be scaled or distorted on the way.
pub trait Inputs: Sync {
    /// Returns the number of rows.
    fn n_rows(&self) -> usize;

    /// Overwrites all of `out` with a row. `draw` is fresh for each use of the row.
    fn write(&self, row: usize, draw: Seed, out: &mut [f32]);

    /// Hints that a row will soon be written.
    fn prefetch(&self, _row: usize) {}
}

/// The rows as they are. They must have as many columns as the network has inputs.
impl Inputs for Features<'_> {
    fn n_rows(&self) -> usize {
        Features::n_rows(self)
    }

    fn write(&self, row: usize, _: Seed, out: &mut [f32]) {
        write_row(self.row(row), out);
    }

    fn prefetch(&self, row: usize) {
        self.row(row).prefetch();
    }
}

/// Overwrites `out` with a row of any layout, rounded to `f32`.
///
/// # Panics
/// If the row does not fit `out`.
pub fn write_row(row: Row<'_>, out: &mut [f32]) {
    match row {
        Row::DenseF32(values) => out.copy_from_slice(values),
        Row::Dense(values) => out[..values.len()].iter_mut().zip(values).for_each(|(out, &value)| *out = value as f32),
        _ => {
            out.fill(0.0);
            row.for_each(|column, value| out[column] = value as f32);
        }
    }
}
