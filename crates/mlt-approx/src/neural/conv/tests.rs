use std::sync::Arc;

use mlt_core::{Features, Objective, Seed, Shape};
use pulp::{Arch, WithSimd};

use super::passes::{Convolve, Differentiate, Pack};
use super::tiles::{Geometry, Outputs, Slopes};
use super::{Convolution, MaxPool};
use crate::neural::{Activation, Dense, Frozen, Head, Layer, Net, Risk};

/// Heights, widths, input channels and output channels: odd and thin images, partial vectors, and several chunks.
const CASES: [[usize; 4]; 12] = [
    [1, 1, 1, 1],
    [1, 9, 9, 2],
    [2, 2, 3, 5],
    [28, 28, 1, 16],
    [7, 4, 5, 24],
    [5, 3, 1, 200],
    [14, 14, 16, 32],
    [7, 7, 24, 5],
    [3, 6, 200, 17],
    [6, 5, 8, 113],
    [19, 18, 17, 3],
    [4, 4, 64, 64],
];

fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets
}

fn normals(seed: Seed, len: usize) -> Vec<f32> {
    let mut rng = seed.rng();
    (0..len).map(|_| rng.normal() as f32).collect()
}

/// Returns NaNs that start on a cache line.
fn aligned(store: &mut Vec<f32>, len: usize) -> &mut [f32] {
    store.resize(len + 16, f32::NAN);
    let start = store.as_ptr().align_offset(64);
    &mut store[start..][..len]
}

#[derive(Debug)]
struct Results<T> {
    output: Vec<T>,
    gradient: Vec<T>,
    back: Vec<T>,
}

/// A convolution without activation, and random values for it. Half of the slopes are zero.
struct Problem {
    geometry: Geometry,
    rows: usize,
    parameters: Vec<f32>,
    input: Vec<f32>,
    slopes: Vec<f32>,
}

impl Problem {
    fn all() -> impl Iterator<Item = Self> {
        let pairs = CASES.into_iter().flat_map(|case| [(case, false), (case, true)]);
        pairs.filter(|&([height, ..], pooled)| height > 1 || !pooled).map(|(case, pooled)| Self::new(case, pooled))
    }

    fn new([height, width, inputs, channels]: [usize; 4], pooled: bool) -> Self {
        let geometry = Geometry { input: Shape { height, width, channels: inputs }, channels, pooled };
        let (seed, rows) = (Seed::from(7), 5);
        let slopes = normals(seed.nth(0), rows * geometry.output().size());
        Self {
            geometry,
            rows,
            parameters: normals(seed.nth(1), geometry.n_weights() + channels),
            input: normals(seed.nth(2), rows * geometry.input.size()),
            slopes: slopes.into_iter().map(|slope| if slope.abs() < 0.67 { 0.0 } else { slope }).collect(),
        }
    }

    /// Runs the kernels on the rows from `first`, in buffers of exactly the planned sizes.
    fn by_kernels(&self, arch: Arch, first: usize, wants_back: bool) -> Results<f32> {
        fn run(arch: Arch, kernel: impl WithSimd) {
            arch.dispatch(kernel);
        }
        let Self { geometry, ref parameters, .. } = *self;
        let layer =
            Convolution { channels: geometry.channels, activation: Activation::Identity, pooled: geometry.pooled };
        let (plan, rows) = (layer.plan(geometry.input).unwrap(), self.rows - first);
        let (input, values) =
            (&self.input[first * geometry.input.size()..], &self.slopes[first * plan.output.size()..]);
        let (mut first_store, mut second_store) = (Vec::new(), Vec::new());
        let (packed, scratch) = (aligned(&mut first_store, plan.packed), aligned(&mut second_store, plan.scratch));
        let (mut output, mut winners) = (vec![f32::NAN; values.len()], vec![f32::NAN; rows * plan.saved]);
        let (mut gradient, mut back) =
            (vec![0.0; plan.parameters], vec![f32::NAN; input.len() * usize::from(wants_back)]);
        run(arch, Pack { geometry, parameters, packed });
        let outputs = Outputs { geometry, values: &mut output, winners: &mut winners };
        run(arch, Convolve { rows, input, packed, biases: &parameters[geometry.n_weights()..], outputs, scratch });
        scratch.fill(f32::NAN);
        let slopes = Slopes { geometry, values, winners: &winners };
        run(arch, Differentiate { rows, input, packed, slopes, gradient: &mut gradient, back: &mut back, scratch });
        Results { output, gradient, back }
    }

    /// Returns the indices of the weight and the input in each product of one sum.
    fn terms(&self, row: usize, (y, x): (usize, usize), channel: usize) -> impl Iterator<Item = (usize, usize)> {
        let Geometry { input: Shape { height, width, channels: inputs }, channels, .. } = self.geometry;
        let taps = (0..9).map(move |tap| (tap, (y + tap / 3).wrapping_sub(1), (x + tap % 3).wrapping_sub(1)));
        taps.filter(move |&(_, y, x)| y < height && x < width).flat_map(move |(tap, y, x)| {
            let pixel = (row * height + y) * width + x;
            (0..inputs).map(move |input| ((tap * inputs + input) * channels + channel, pixel * inputs + input))
        })
    }

    fn by_definition(&self) -> Results<f64> {
        let Shape { height, width, channels } = self.geometry.output();
        let side = if self.geometry.pooled { 2 } else { 1 };
        let (mut gradient, mut back) = (vec![0.0; self.parameters.len()], vec![0.0; self.input.len()]);
        let mut output = Vec::new();
        for (index, &slope) in self.slopes.iter().enumerate() {
            let (pixel, channel) = (index / channels, index % channels);
            let (row, y, x) = (pixel / width / height, pixel / width % height, pixel % width);
            let product =
                |(weight, input): (usize, usize)| f64::from(self.parameters[weight]) * f64::from(self.input[input]);
            let window = (0..side * side).map(|k| (side * y + k / side, side * x + k % side));
            let sums = window.map(|place| (self.terms(row, place, channel).map(product).sum::<f64>(), place));
            let (sum, winner) = sums.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            let bias = self.geometry.n_weights() + channel;
            output.push(sum + f64::from(self.parameters[bias]));
            gradient[bias] += f64::from(slope);
            for (weight, input) in self.terms(row, winner, channel) {
                gradient[weight] += f64::from(slope) * f64::from(self.input[input]);
                back[input] += f64::from(slope) * f64::from(self.parameters[weight]);
            }
        }
        Results { output, gradient, back }
    }
}

/// Allows 64 roundings of the largest value, for sums of up to 4,000 terms of either sign.
#[track_caller]
fn assert_close(found: &[f32], exact: &[f64], geometry: Geometry) {
    let tolerance = 64.0 * f64::from(f32::EPSILON) * exact.iter().fold(1.0, |most, value| value.abs().max(most));
    assert_eq!(found.len(), exact.len());
    for (index, (&found, exact)) in found.iter().zip(exact).enumerate() {
        assert!((f64::from(found) - exact).abs() <= tolerance, "{geometry:?}, at {index}: {found} is not {exact}");
    }
}

#[test]
fn kernels_match_the_definition_on_every_instruction_set() {
    for problem in Problem::all() {
        let exact = problem.by_definition();
        for arch in instruction_sets() {
            let found = problem.by_kernels(arch, 0, true);
            assert_close(&found.output, &exact.output, problem.geometry);
            assert_close(&found.gradient, &exact.gradient, problem.geometry);
            assert_close(&found.back, &exact.back, problem.geometry);
            assert_close(&problem.by_kernels(arch, 0, false).gradient, &exact.gradient, problem.geometry);
        }
    }
}

#[test]
fn a_row_has_the_same_bits_alone_as_in_a_batch() {
    for problem in Problem::all() {
        for arch in instruction_sets() {
            let (batch, alone) = (problem.by_kernels(arch, 0, true), problem.by_kernels(arch, problem.rows - 1, true));
            assert!(batch.output.ends_with(&alone.output), "{:?}", problem.geometry);
            assert!(batch.back.ends_with(&alone.back), "{:?}", problem.geometry);
        }
    }
}

#[test]
fn pooling_keeps_nan_from_any_pixel_and_the_first_of_equals() {
    let geometry = Geometry { input: Shape::grey(2, 2), channels: 1, pooled: true };
    let pool = |pixels| {
        let (mut values, mut winners) = ([0.0], [0.0]);
        let tile = geometry.tiles(1).next().unwrap();
        Outputs { geometry, values: &mut values, winners: &mut winners }.put(pulp::Scalar, tile, 0, pixels);
        (values[0], Slopes { geometry, values: &[1.0], winners: &winners }.get(pulp::Scalar, tile, 0))
    };
    assert_eq!(pool([-3.0, -1.0, -2.0, -1.0]), (-1.0, [0.0, 1.0, 0.0, 0.0]));
    for place in 0..4 {
        let mut pixels = [1.0, 2.0, 3.0, 4.0];
        pixels[place] = f32::NAN;
        assert!(pool(pixels).0.is_nan());
    }
}

#[test]
fn impossible_layers_are_refused_and_huge_sizes_saturate() {
    let layer = Convolution::new(4, Activation::Relu);
    let message = layer.pooled().plan(Shape::grey(1, 9)).unwrap_err().to_string();
    assert!(message.contains("1 x 9"), "{message}");
    assert!(MaxPool.plan(Shape::grey(9, 1)).is_err());
    assert!(Convolution::new(0, Activation::Relu).plan(Shape::grey(4, 4)).is_err());
    let (huge, layer) = (usize::MAX, Convolution::new(usize::MAX, Activation::Relu));
    for layer in [layer, layer.pooled()] {
        let plan = layer.plan(Shape { height: huge, width: huge, channels: huge }).unwrap();
        assert_eq!([plan.parameters, plan.packed, plan.scratch, plan.work], [huge; 4]);
    }
}

#[test]
fn starting_weights_have_the_variance_of_he() {
    let (layer, shape) = (Convolution::new(64, Activation::Relu), Shape { height: 4, width: 4, channels: 32 });
    let mut parameters = vec![0.0; layer.plan(shape).unwrap().parameters];
    layer.initialize(shape, Seed::from(1), &mut parameters);
    let (weights, biases) = parameters.split_at(9 * 32 * 64);
    let variance = weights.iter().map(|weight| weight * weight).sum::<f32>() / weights.len() as f32;
    // The relative standard error is √(2 / 18,432), or 1%.
    assert!((variance * 9.0 * 32.0 / 2.0 - 1.0).abs() < 0.04, "{variance}");
    assert_eq!(biases, [0.0; 64]);
}

fn images(shape: Shape, rows: usize) -> Features<'static> {
    Features::dense(normals(Seed::from(2), rows * shape.size()), rows, shape.size()).unwrap()
}

/// Returns a network that takes every path through the kernels, on an image of at least 8 × 8 pixels.
fn every_path(shape: Shape, activation: Activation) -> Net {
    // One activation only: sigmoids in a row shrink the first slopes too far for differences in `f32`.
    let plain = |channels| Convolution::new(channels, Activation::Identity);
    let layers: Vec<Arc<dyn Layer>> = vec![
        Arc::new(plain(2)),
        Arc::new(MaxPool),
        Arc::new(Convolution::new(8, activation).pooled()),
        Arc::new(plain(8)),
        Arc::new(plain(3).pooled()),
        Arc::new(Dense::new(2, Activation::Identity)),
    ];
    Net::new(shape, layers).unwrap()
}

#[test]
fn backpropagation_matches_finite_differences() {
    let shape = Shape { height: 9, width: 10, channels: 2 };
    let (images, head) = (images(shape, 2), Head::Squared { targets: &[1.0, -1.0, 0.5, 2.0] });
    for activation in [Activation::Identity, Activation::Relu, Activation::Sigmoid, Activation::Tanh] {
        let net = every_path(shape, activation);
        // Biases other than 0 keep the units off the kink.
        let start = Vec::from_iter(net.initial(Seed::from(1)).into_iter().map(|w| if w == 0.0 { 0.1 } else { w }));
        let error = Risk::new(&net, &images, head, None, Seed::from(3)).unwrap().gradient_error(&start);
        // Rounding of about 1e-7 in the loss, over steps of 1/128 or less, and slopes of 1e-2.
        assert!(error < 5e-3, "{activation:?}: {error}");
    }
}

#[test]
fn pooling_apart_equals_pooling_in_the_same_pass() {
    let (shape, layer) = (Shape { height: 7, width: 9, channels: 11 }, Convolution::new(21, Activation::Relu));
    let image = normals(Seed::from(4), shape.size());
    let outputs = |layers: Vec<Arc<dyn Layer>>| {
        let net = Net::new(shape, layers).unwrap();
        let (frozen, mut out) = (Frozen::new(&net, net.initial(Seed::from(1))).unwrap(), vec![0.0; 3 * 4 * 21]);
        frozen.run(1, &|_, row| row.copy_from_slice(&image), &mut out);
        out
    };
    assert_eq!(outputs(vec![Arc::new(layer), Arc::new(MaxPool)]), outputs(vec![Arc::new(layer.pooled())]));
}

#[test]
fn threads_change_no_bit_and_a_step_allocates_nothing() {
    let shape = Shape::grey(20, 21);
    let (net, images) = (every_path(shape, Activation::Relu), images(shape, 70));
    let (start, head) = (net.initial(Seed::from(1)), Head::Softmax { labels: &[1; 70], smoothing: 0.0 });
    let step = || {
        let (mut risk, mut gradient) = (Risk::new(&net, &images, head, None, Seed::from(3)).unwrap(), start.clone());
        let counts = allocation_counter::measure(|| assert!(risk.value_gradient(&start, &mut gradient).is_finite()));
        (gradient, counts.count_total)
    };
    let [alone, shared] =
        [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(step));
    assert_eq!(alone, (shared.0, 0));
}
