//! Convolution by Winograd's minimal filtering `F(2 × 2, 3 × 3)` (Lavin and Gray, 2016), for inputs of many channels.
//!
//! A tile of output is `Aᵀ[(G g Gᵀ) ∘ (Bᵀ d B)]A`, where `g` is the filter and `d` the 4 × 4 patch of input: 16
//! multiplications in place of 36. Summed over the input channels, each of the 16 is a matrix product, of tiles by
//! channels. The matrices `A`, `B` and `G` hold only 0, ±1 and ±½, so rounding stays near that of the plain sum.
//!
//! Invariant: a tile's arithmetic does not depend on the other tiles of its chunk.

use pulp::{Simd, bytemuck};

use super::product::{Left, Sizes, multiply};
use super::tiles::{Bordered, Geometry, Outputs, Slopes, Tiles};
use super::vectors::{self, Arena, WIDEST};

/// The tiles that are transformed and multiplied together: whole blocks of the product, within the second cache.
const CHUNK: usize = 48;

/// Returns the most values that [`pack`] writes.
pub(super) fn packed_len(geometry: Geometry) -> usize {
    vectors::volume([16, geometry.input.channels, vectors::padded(geometry.channels)])
}

/// Returns the most scratch values that [`forward`] takes; [`weight_gradient`] takes [`packed_len`] more.
pub(super) fn scratch_len(geometry: Geometry) -> usize {
    let (inputs, outputs) = (vectors::padded(geometry.input.channels), vectors::padded(geometry.channels));
    let chunk = vectors::volume([16 * CHUNK, inputs.saturating_add(outputs)]);
    vectors::total([vectors::volume([geometry.area(), inputs]), chunk, 2 * 16 * WIDEST])
}

/// Applies a map of `$from` vectors to `$to` vectors along both sides of a square.
macro_rules! on_both_sides {
    ($map:ident, $simd:expr, $square:expr, $from:literal => $to:literal) => {{
        let (square, zero) = ($square, $simd.splat_f32s(0.0));
        let mut half = [[zero; $from]; $to];
        for j in 0..$from {
            let mut column = [zero; $from];
            for i in 0..$from {
                column[i] = square[i][j];
            }
            let column = $map($simd, column);
            for i in 0..$to {
                half[i][j] = column[i];
            }
        }
        let mut whole = [[zero; $to]; $to];
        for i in 0..$to {
            whole[i] = $map($simd, half[i]);
        }
        whole
    }};
}

/// Returns `Bᵀd`.
#[inline(always)]
fn b_transposed<S: Simd>(simd: S, [a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 4] {
    [simd.sub_f32s(a, c), simd.add_f32s(b, c), simd.sub_f32s(c, b), simd.sub_f32s(d, b)]
}

/// Returns `Gg`.
#[inline(always)]
fn g<S: Simd>(simd: S, [a, b, c]: [S::f32s; 3]) -> [S::f32s; 4] {
    let (ends, half) = (simd.add_f32s(a, c), simd.splat_f32s(0.5));
    [a, simd.mul_f32s(half, simd.add_f32s(ends, b)), simd.mul_f32s(half, simd.sub_f32s(ends, b)), c]
}

/// Returns `Gᵀu`.
#[inline(always)]
fn g_transposed<S: Simd>(simd: S, [a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 3] {
    let half = simd.splat_f32s(0.5);
    let mean = simd.mul_f32s(half, simd.add_f32s(b, c));
    [simd.add_f32s(a, mean), simd.mul_f32s(half, simd.sub_f32s(b, c)), simd.add_f32s(mean, d)]
}

/// Returns `Ay`.
#[inline(always)]
fn a<S: Simd>(simd: S, [a, b]: [S::f32s; 2]) -> [S::f32s; 4] {
    [a, simd.add_f32s(a, b), simd.sub_f32s(a, b), b]
}

/// Returns `Aᵀm`.
#[inline(always)]
fn a_transposed<S: Simd>(simd: S, [a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 2] {
    [simd.add_f32s(a, simd.add_f32s(b, c)), simd.add_f32s(simd.sub_f32s(b, c), d)]
}

/// Sixteen matrices of vectors, one for each entry of a transformed square.
struct Planes<'a, S: Simd> {
    vectors: &'a mut [S::f32s],
    /// The vectors in a row of a matrix.
    width: usize,
    /// The distance between matrices.
    stride: usize,
}

impl<'a, S: Simd> Planes<'a, S> {
    /// Returns room for a chunk of tiles. A gap of one cache line spreads the matrices over the sets of the cache.
    #[inline(always)]
    fn for_chunk(channels: usize, arena: &mut Arena<'a>) -> Self {
        let width = vectors::count::<S>(channels);
        let stride = CHUNK * width + vectors::count::<S>(WIDEST);
        Self { vectors: arena.take::<S>(16 * stride), width, stride }
    }

    /// Views `vectors` as matrices with a row for each input channel.
    #[inline(always)]
    fn of_filters(geometry: Geometry, vectors: &'a mut [S::f32s]) -> Self {
        let width = vectors::count::<S>(geometry.channels);
        Self { vectors, width, stride: geometry.input.channels * width }
    }

    #[inline(always)]
    fn matrix(&mut self, entry: usize) -> &mut [S::f32s] {
        &mut self.vectors[entry * self.stride..][..self.stride]
    }

    #[inline(always)]
    fn get(&self, simd: S, row: usize, vector: usize) -> [[S::f32s; 4]; 4] {
        let mut square = [[simd.splat_f32s(0.0); 4]; 4];
        for entry in 0..16 {
            square[entry / 4][entry % 4] = self.vectors[entry * self.stride + row * self.width + vector];
        }
        square
    }

    #[inline(always)]
    fn set(&mut self, row: usize, vector: usize, square: [[S::f32s; 4]; 4]) {
        for entry in 0..16 {
            self.vectors[entry * self.stride + row * self.width + vector] = square[entry / 4][entry % 4];
        }
    }
}

/// The transformed patches of a batch, a chunk at a time.
struct Patches<'a, S: Simd> {
    input: &'a [f32],
    tiles: Tiles,
    image: Bordered<'a, S>,
    planes: Planes<'a, S>,
}

impl<'a, S: Simd> Patches<'a, S> {
    #[inline(always)]
    fn new<'b: 'a>(geometry: Geometry, rows: usize, input: &'a [f32], arena: &mut Arena<'b>) -> Self {
        let (image, planes) = (Bordered::new(geometry, arena), Planes::for_chunk(geometry.input.channels, arena));
        Self { input, tiles: geometry.tiles(rows), image, planes }
    }

    /// Transforms the next chunk, and returns the number of its tiles.
    #[inline(always)]
    fn advance(&mut self, simd: S) -> usize {
        for index in 0..CHUNK {
            let Some(tile) = self.tiles.next() else { return index };
            if tile.is_first() {
                self.image.fill(simd, self.input, tile.row);
            }
            for vector in 0..self.planes.width {
                let square = on_both_sides!(b_transposed, simd, self.image.patch(tile, vector), 4 => 4);
                self.planes.set(index, vector, square);
            }
        }
        CHUNK
    }

    /// Returns one matrix of tiles by channels.
    #[inline(always)]
    fn matrix(&mut self, entry: usize) -> Left<'_> {
        let down = self.planes.width * S::F32_LANES;
        Left { values: bytemuck::cast_slice(self.planes.matrix(entry)), down, across: 1 }
    }
}

/// Transforms and packs the filters, given as `weight(tap, input channel, vector of output channels)`.
#[inline(always)]
pub(super) fn pack<S: Simd>(
    simd: S,
    geometry: Geometry,
    weight: impl Fn(usize, usize, usize) -> S::f32s,
    packed: &mut [S::f32s],
) {
    let mut planes = Planes::<S>::of_filters(geometry, packed);
    for input in 0..geometry.input.channels {
        for vector in 0..planes.width {
            let mut filter = [[simd.splat_f32s(0.0); 3]; 3];
            for tap in 0..9 {
                filter[tap / 3][tap % 3] = weight(tap, input, vector);
            }
            planes.set(input, vector, on_both_sides!(g, simd, filter, 3 => 4));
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
    let mut patches = Patches::new(geometry, rows, input, &mut arena);
    let mut products = Planes::<S>::for_chunk(geometry.channels, &mut arena);
    let (depth, width) = (geometry.input.channels, products.width);
    let mut tiles = geometry.tiles(rows);
    while let rows @ 1.. = patches.advance(simd) {
        for entry in 0..16 {
            let (sizes, filters) = (Sizes { rows, depth, width }, &packed[entry * depth * width..]);
            multiply::<S, false>(simd, sizes, patches.matrix(entry), filters, products.matrix(entry));
        }
        for index in 0..rows {
            let Some(tile) = tiles.next() else { break };
            for vector in 0..width {
                let mut square = products.get(simd, index, vector);
                // This entry reaches each of the four outputs with the factor 1.
                square[1][1] = simd.add_f32s(square[1][1], vectors::load(simd, biases, vector));
                let [[p, q], [r, s]] = on_both_sides!(a_transposed, simd, square, 4 => 2);
                outputs.put(simd, tile, vector, [p, q, r, s]);
            }
        }
    }
}

/// Adds the derivatives by the weights to `gradient`: `Gᵀ[Σ (Bᵀ d B) ∘ (A s Aᵀ)]G` over the tiles of slopes `s`.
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
    let mut patches = Patches::new(geometry, rows, input, &mut arena);
    let mut spread = Planes::<S>::for_chunk(channels, &mut arena);
    let width = spread.width;
    let mut sums = Planes::<S>::of_filters(geometry, arena.zeros::<S>(16 * inputs * width));
    let mut tiles = geometry.tiles(rows);
    while let depth @ 1.. = patches.advance(simd) {
        for index in 0..depth {
            let Some(tile) = tiles.next() else { break };
            for vector in 0..width {
                let [p, q, r, s] = slopes.get(simd, tile, vector);
                spread.set(index, vector, on_both_sides!(a, simd, [[p, q], [r, s]], 2 => 4));
            }
        }
        for entry in 0..16 {
            let Left { values, down, across } = patches.matrix(entry);
            let (sizes, left) = (Sizes { rows: inputs, depth, width }, Left { values, down: across, across: down });
            multiply::<S, true>(simd, sizes, left, spread.matrix(entry), sums.matrix(entry));
        }
    }
    for input in 0..inputs {
        for vector in 0..width {
            let filter = on_both_sides!(g_transposed, simd, sums.get(simd, input, vector), 4 => 3);
            for tap in 0..9 {
                let weights = &mut gradient[(tap * inputs + input) * channels..][..channels];
                vectors::add(simd, weights, vector, filter[tap / 3][tap % 3]);
            }
        }
    }
}
