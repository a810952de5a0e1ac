//! Convolution by its definition, for inputs of few channels.
//!
//! Output channels lie in the vectors, and each input value is broadcast. The filters are packed as 9 vectors for each
//! vector of output channels and each input channel.

use pulp::{Scalar, Simd};

use super::tiles::{Bordered, Geometry, Outputs, Slopes};
use super::vectors::{self, Arena};

/// Returns the most values that [`pack`] writes.
pub(super) fn packed_len(geometry: Geometry) -> usize {
    vectors::volume([9, geometry.input.channels, vectors::padded(geometry.channels)])
}

/// Returns the most scratch values that either pass takes.
pub(super) fn scratch_len(geometry: Geometry) -> usize {
    vectors::volume([geometry.area(), geometry.input.channels])
}

/// Packs the filters, given as `weight(tap, input channel, vector of output channels)`.
#[inline(always)]
pub(super) fn pack<S: Simd>(
    geometry: Geometry,
    weight: impl Fn(usize, usize, usize) -> S::f32s,
    packed: &mut [S::f32s],
) {
    let inputs = geometry.input.channels;
    for vector in 0..vectors::count::<S>(geometry.channels) {
        for input in 0..inputs {
            for tap in 0..9 {
                packed[(vector * inputs + input) * 9 + tap] = weight(tap, input, vector);
            }
        }
    }
}

/// Convolves `rows` images.
#[inline(always)]
pub(super) fn forward<S: Simd>(
    simd: S,
    rows: usize,
    input: &[f32],
    (packed, biases): (&[S::f32s], &[f32]),
    outputs: &mut Outputs,
    mut arena: Arena,
) {
    let geometry = outputs.geometry;
    let inputs = geometry.input.channels;
    let mut image = Bordered::new(geometry, &mut arena);
    for row in 0..rows {
        image.fill(Scalar, input, row);
        for vector in 0..vectors::count::<S>(geometry.channels) {
            let filters = packed[vector * inputs * 9..][..inputs * 9].as_chunks::<9>().0;
            let bias = vectors::load(simd, biases, vector);
            // A copy of the first filter stays in registers, and a grey image has no other.
            let first = filters[0];
            for mut tile in geometry.tiles(1) {
                tile.row = row;
                let mut sums = [bias; 4];
                accumulate(simd, &first, image.patch(tile, 0), &mut sums);
                for (channel, filter) in filters.iter().enumerate().skip(1) {
                    accumulate(simd, filter, image.patch(tile, channel), &mut sums);
                }
                outputs.put(simd, tile, vector, sums);
            }
        }
    }
}

/// Adds one input channel's part to the sums of a tile.
#[inline(always)]
fn accumulate<S: Simd>(simd: S, filter: &[S::f32s; 9], patch: [&[f32]; 4], sums: &mut [S::f32s; 4]) {
    for (tap, &weight) in filter.iter().enumerate() {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = simd.mul_add_e_f32s(simd.splat_f32s(patch[tap / 3 + k / 2][tap % 3 + k % 2]), weight, *sum);
        }
    }
}

/// Adds the derivatives by the weights to `gradient`.
#[inline(always)]
pub(super) fn weight_gradient<S: Simd>(
    simd: S,
    rows: usize,
    input: &[f32],
    slopes: Slopes,
    gradient: &mut [f32],
    mut arena: Arena,
) {
    let geometry = slopes.geometry;
    let (inputs, channels) = (geometry.input.channels, geometry.channels);
    let mut image = Bordered::new(geometry, &mut arena);
    for row in 0..rows {
        image.fill(Scalar, input, row);
        for vector in 0..vectors::count::<S>(channels) {
            for channel in 0..inputs {
                let mut sums = [simd.splat_f32s(0.0); 9];
                for mut tile in geometry.tiles(1) {
                    tile.row = row;
                    let patch = image.patch(tile, channel);
                    for (k, slope) in slopes.get(simd, tile, vector).into_iter().enumerate() {
                        for (tap, sum) in sums.iter_mut().enumerate() {
                            let value = simd.splat_f32s(patch[tap / 3 + k / 2][tap % 3 + k % 2]);
                            *sum = simd.mul_add_e_f32s(value, slope, *sum);
                        }
                    }
                }
                for (tap, sum) in sums.into_iter().enumerate() {
                    vectors::add(simd, &mut gradient[(tap * inputs + channel) * channels..][..channels], vector, sum);
                }
            }
        }
    }
}
