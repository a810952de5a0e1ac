//! Rows of any layout, seen through a [`Descriptor`].

use std::cell::Cell;

use mlt_approx::image::Descriptor;
use mlt_core::parallel::Blocks;
use mlt_core::{Features, Real, Result, Row, check};
use mlt_linalg::unit_scale;

/// About the multiply-adds of one description, besides those that read the image.
const WORK: usize = 100_000;

#[derive(Default)]
struct Scratch {
    wide: Vec<f64>,
    pixels: Vec<f32>,
    features: Vec<f32>,
}

/// Returns the descriptions of all rows, one after another.
pub(super) fn describe_all<T: Real>(descriptor: &Descriptor, x: &Features<'_>) -> Result<Vec<T>> {
    check::length("values in an image", descriptor.shape().size(), x.n_columns())?;
    x.check_finite()?;
    let (len, mut all) = (descriptor.len(), vec![T::from_f64(0.0); x.n_rows() * descriptor.len()]);
    Blocks::new(x.n_rows(), WORK + x.n_columns()).for_each_mut(&mut all, len, |rows, all| {
        rows.zip(all.chunks_exact_mut(len)).for_each(|(row, out)| describe(descriptor, x.row(row), out));
    });
    Ok(all)
}

/// Describes one row. Once a thread has done so, it allocates nothing.
pub(super) fn describe<T: Real>(descriptor: &Descriptor, row: Row<'_>, out: &mut [T]) {
    thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());
    let mut scratch = SCRATCH.take();
    let Scratch { wide, pixels, features } = &mut scratch;
    wide.resize(descriptor.shape().size(), 0.0);
    row.write(wide);
    // The descriptor ignores a power of two, which brings any pixels into the range of single precision.
    let scale = unit_scale(f64::from_bits(wide.iter().fold(0, |most, pixel| pixel.abs().to_bits().max(most))));
    pixels.clear();
    pixels.extend(wide.iter().map(|pixel| (pixel * scale) as f32));
    features.resize(descriptor.len(), 0.0);
    descriptor.describe(pixels, features);
    out.iter_mut().zip(&*features).for_each(|(out, &feature)| *out = T::from_f64(feature.into()));
    SCRATCH.set(scratch);
}
