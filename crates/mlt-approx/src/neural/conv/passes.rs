//! Chooses the kernels of a convolution, and lays out their buffers.
//!
//! | | Few input channels | Many |
//! |---|---|---|
//! | Forward | `direct` | `winograd` |
//! | Backward, pooled | `sparse`, or `direct` for the weights alone | `sparse` |
//! | Backward, by the weights | `direct` | `winograd` |
//!
//! Without pooling, the derivative by the input is a convolution of the slopes with the filters turned half a circle.
//! The choice depends on the shapes alone. The packed buffer holds the forward filters, then the backward ones.

use pulp::{Simd, WithSimd, bytemuck};

use super::tiles::{Geometry, Outputs, Slopes};
use super::vectors::{self, Arena, WIDEST};
use super::{direct, sparse, winograd};

/// Tells whether the input has too few channels to repay Winograd's transforms. Empirical.
fn is_direct(geometry: Geometry) -> bool {
    geometry.input.channels < 8
}

/// Returns the room for the filters of one forward convolution.
fn filters_len(geometry: Geometry) -> usize {
    if is_direct(geometry) { direct::packed_len(geometry) } else { winograd::packed_len(geometry) }
}

/// Returns the length of the packed buffer.
pub(super) fn packed_len(geometry: Geometry) -> usize {
    let backward = if geometry.pooled { direct::packed_len } else { filters_len };
    filters_len(geometry).saturating_add(backward(geometry.reversed()))
}

/// Returns the length of the scratch buffer.
pub(super) fn scratch_len(geometry: Geometry) -> usize {
    let forward = |of| if is_direct(of) { direct::scratch_len(of) } else { winograd::scratch_len(of) };
    let most = if geometry.pooled {
        forward(geometry).max(sparse::scratch_len(geometry))
    } else {
        let by_input = forward(geometry.reversed()).saturating_add(vectors::padded(geometry.input.channels));
        forward(geometry).saturating_add(filters_len(geometry)).max(by_input)
    };
    most.saturating_add(WIDEST)
}

/// Packs the weights.
pub(super) struct Pack<'a> {
    pub geometry: Geometry,
    pub parameters: &'a [f32],
    pub packed: &'a mut [f32],
}

impl WithSimd for Pack<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { geometry, parameters, packed } = self;
        let (inputs, channels) = (geometry.input.channels, geometry.channels);
        let (forward, backward) = packed.split_at_mut(filters_len(geometry));
        pack(
            simd,
            geometry,
            is_direct(geometry),
            #[inline(always)]
            |tap, input, vector| {
                vectors::load(simd, &parameters[(tap * inputs + input) * channels..][..channels], vector)
            },
            forward,
        );
        pack(
            simd,
            geometry.reversed(),
            geometry.pooled || is_direct(geometry.reversed()),
            #[inline(always)]
            |tap, channel, vector| {
                let tap = if geometry.pooled { tap } else { 8 - tap };
                let mut lanes = [0.0; WIDEST];
                for (lane, input) in lanes[..S::F32_LANES].iter_mut().zip(vector * S::F32_LANES..inputs) {
                    *lane = parameters[(tap * inputs + input) * channels + channel];
                }
                vectors::load(simd, &lanes, 0)
            },
            backward,
        );
    }
}

#[inline(always)]
fn pack<S: Simd>(
    simd: S,
    geometry: Geometry,
    is_direct: bool,
    weight: impl Fn(usize, usize, usize) -> S::f32s,
    packed: &mut [f32],
) {
    let packed = bytemuck::cast_slice_mut(packed);
    if is_direct { direct::pack::<S>(geometry, weight, packed) } else { winograd::pack(simd, geometry, weight, packed) }
}

/// Convolves and pools.
pub(super) struct Convolve<'a> {
    pub rows: usize,
    pub input: &'a [f32],
    pub packed: &'a [f32],
    pub biases: &'a [f32],
    pub outputs: Outputs<'a>,
    pub scratch: &'a mut [f32],
}

impl WithSimd for Convolve<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, input, packed, biases, mut outputs, scratch } = self;
        let filters = (bytemuck::cast_slice(packed), biases);
        if is_direct(outputs.geometry) {
            direct::forward(simd, rows, input, filters, &mut outputs, Arena(scratch));
        } else {
            winograd::forward(simd, rows, input, filters, &mut outputs, Arena(scratch));
        }
    }
}

/// Adds to the derivatives by the parameters, and writes those by the input to `back` unless it is empty.
pub(super) struct Differentiate<'a> {
    pub rows: usize,
    pub input: &'a [f32],
    pub packed: &'a [f32],
    pub slopes: Slopes<'a>,
    pub gradient: &'a mut [f32],
    pub back: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

impl WithSimd for Differentiate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, input, packed, slopes, gradient, back, scratch } = self;
        let geometry = slopes.geometry;
        let packed = &packed[filters_len(geometry)..];
        let (weights, biases) = gradient.split_at_mut(geometry.n_weights());
        add_pixels(simd, slopes.values, biases);
        if is_direct(geometry) && (back.is_empty() || !geometry.pooled) {
            direct::weight_gradient(simd, rows, input, slopes, weights, Arena(scratch));
        } else if geometry.pooled {
            sparse::backward(
                simd,
                rows,
                (input, bytemuck::cast_slice(packed)),
                slopes,
                (weights, back),
                Arena(scratch),
            );
        } else {
            winograd::weight_gradient(simd, rows, input, slopes, weights, Arena(scratch));
        }
        if !geometry.pooled && !back.is_empty() {
            let (biases, scratch) = scratch.split_at_mut(geometry.input.channels);
            biases.fill(0.0);
            let outputs = Outputs { geometry: geometry.reversed(), values: back, winners: &mut [] };
            simd.vectorize(Convolve { rows, input: slopes.values, packed, biases, outputs, scratch });
        }
    }
}

/// Adds every pixel of `values` to `sums`.
#[inline(always)]
fn add_pixels<S: Simd>(simd: S, values: &[f32], sums: &mut [f32]) {
    /// The pixels that are summed in a register: few enough to stay in the first cache for the next vector.
    const RUN: usize = 64;
    let channels = sums.len();
    for run in values.chunks(RUN * channels) {
        for vector in 0..vectors::count::<S>(channels) {
            let mut sum = simd.splat_f32s(0.0);
            for pixel in run.chunks_exact(channels) {
                sum = simd.add_f32s(sum, vectors::load(simd, pixel, vector));
            }
            vectors::add(simd, sums, vector, sum);
        }
    }
}
