//! Weighted sums, squares and cross products of the columns, in one pass over the rows.
//!
//! The dense columns of a few dozen rows are shifted, scaled and rounded into a tile, and the tile is multiplied by
//! itself while it is in cache. Sparse entries and indicators are scattered one by one.
//!
//! Invariant: only the Gram matrix is ever in single precision, and only over [`ROWS_PER_FLUSH`] rows at a time.

mod sums;

use std::marker::PhantomData;
use std::ops::Range;

use mlt_core::Features;
use mlt_core::parallel::Blocks;
use pulp::{Simd, WithSimd};

use self::sums::{Scattered, Sums};
use crate::frame::{Frame, unit_scale};
use crate::kernel::dispatch;
use crate::kernel::lanes::{Ahead, Aligned, Lane, is_single, narrow, widen};
use crate::kernel::product::Product;

/// Rows that are packed together, so that the running sums are loaded and stored once for all of them.
const GROUP: usize = 8;
/// Rows in a tile that fits the first-level cache.
const SHORT_TILE: usize = 64;
/// Rows in a tile too wide for that, where fewer visits to the matrix matter more.
const TALL_TILE: usize = 128;
/// Rows whose products are summed in the tile's precision.
const ROWS_PER_FLUSH: usize = 2048;

/// The precision of a Gram matrix's products.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// About 7 digits, at twice the speed. Entries of `z` beyond `1e±17` overflow or vanish.
    Single,
    /// About 15 digits.
    Double,
}

impl Precision {
    /// Bounds the rounding error of the mean of `zᵢzⱼ` over `rows` rows, relative to `√(mean zᵢ² · mean zⱼ²)`.
    pub fn error(self, rows: usize) -> f64 {
        // A product passes through one tile's additions, and one more for each tile until the flush.
        let single = if self == Self::Single { TALL_TILE + ROWS_PER_FLUSH / SHORT_TILE + 8 } else { 0 };
        single as f64 * f64::from(f32::EPSILON) / 2.0 + (rows + 16) as f64 * f64::EPSILON
    }
}

/// A further column `t = (value − shift) · scale`, with one value for each row.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "the formula explains the fields")]
pub struct Target<'a> {
    pub values: &'a [f64],
    pub shift: f64,
    pub scale: f64,
}

impl Target<'_> {
    /// Returns `t` for a row.
    #[inline]
    pub fn at(&self, row: usize) -> f64 {
        (self.values[row] - self.shift) * self.scale
    }
}

/// Weighted means over the rows, of the columns `z` as a [`Frame`] shows them.
///
/// A column with a value that is not finite, even in a row of weight 0, has a mean that is not finite.
#[derive(Debug, Clone, PartialEq)]
pub struct Moments {
    /// The mean of each `zⱼ`.
    pub means: Vec<f64>,
    /// The mean of each `zⱼ²`.
    pub squares: Vec<f64>,
    /// The largest `|zⱼ|` in a row of positive weight.
    pub largest: Vec<f64>,
    /// The mean of each `zⱼt`; 0 without a target.
    pub cross: Vec<f64>,
    /// The mean of `t`.
    pub target_mean: f64,
    /// The mean of each `zᵢzⱼ`, both triangles; empty unless asked for.
    pub gram: Vec<f64>,
    /// The sum of the weights. Where it is 0, so is every mean.
    pub weight: f64,
}

/// Returns the moments of `x` in `frame`, with the Gram matrix if its precision is given.
///
/// # Panics
/// If the frame, the weights or the target do not match the shape of `x`.
pub fn moments(
    x: &Features<'_>,
    frame: &Frame,
    weights: Option<&[f64]>,
    target: Option<Target<'_>>,
    gram: Option<Precision>,
) -> Moments {
    let (columns, entries) = (x.n_columns(), x.entries_per_row().max(1));
    assert_eq!((frame.shift.len(), frame.scale.len()), (x.n_dense_columns(), columns), "the frame does not match");
    let unit = weights.map_or(1.0, |weights| unit_scale(weights.iter().fold(0.0, |most, &weight| weight.max(most))));
    let is_scaled = frame.scale[frame.shift.len()..].iter().any(|&scale| scale != 1.0);
    let pass = Pass { x, frame, is_scaled, weights, unit, target, gram: gram.is_some() };
    // A block's sums take at most an eighth of the memory of its rows. Below 128 rows, setting them up would dominate.
    let (work, sums) =
        if pass.gram { (entries + entries * entries / 16, columns * columns) } else { (entries, 3 * columns) };
    let run = |rows| match (is_single(x), gram == Some(Precision::Single)) {
        (true, true) => dispatch(Block::<f32, f32>(&pass, rows, PhantomData)),
        (true, false) => dispatch(Block::<f32, f64>(&pass, rows, PhantomData)),
        (false, true) => dispatch(Block::<f64, f32>(&pass, rows, PhantomData)),
        (false, false) => dispatch(Block::<f64, f64>(&pass, rows, PhantomData)),
    };
    even_blocks(x.n_rows(), work, (8 * sums / entries).max(128)).reduce(run, Sums::merge).averaged(&pass)
}

/// Cuts `rows` that each cost `work` into blocks of at least `least`. Their number stays a power of two, so that a few
/// large blocks still divide evenly among threads.
pub fn even_blocks(rows: usize, work: usize, least: usize) -> Blocks {
    Blocks::new(rows, work).at_least(rows.div_ceil(1 << (rows / least.max(1)).max(1).ilog2()))
}

struct Pass<'a> {
    x: &'a Features<'a>,
    frame: &'a Frame,
    /// Whether the frame scales any column that is not dense.
    is_scaled: bool,
    weights: Option<&'a [f64]>,
    /// Brings the largest weight near 1.
    unit: f64,
    target: Option<Target<'a>>,
    gram: bool,
}

/// The dense columns of a row, with its weight and its target.
type Weighted<'a, X> = (&'a [X], f64, f64);

/// The sums over some rows that are stored as `X` and multiplied as `T`.
struct Block<'a, X, T>(&'a Pass<'a>, Range<usize>, PhantomData<(X, T)>);

impl<X: Lane, T: Lane> WithSimd for Block<'_, X, T> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Sums {
        let Self(pass, mut rows, _) = self;
        let (columns, dense) = (pass.x.n_columns(), pass.x.n_dense_columns());
        let mut sums = Sums::new(pass);
        // An odd number of lines between rows spreads a column over all sets of the cache.
        let stride = (dense.div_ceil(T::PER_LINE) | 1) * T::PER_LINE;
        let height = if !pass.gram {
            GROUP
        } else if dense <= 128 {
            SHORT_TILE
        } else {
            TALL_TILE
        };
        let mut tile = Aligned::<T>::zeros(if pass.gram { height * stride } else { 0 });
        let mut products = Aligned::<T>::zeros(if pass.gram { dense * stride } else { 0 });
        let mut packer = Packer::new(simd, pass.frame);
        let (mut scattered, mut unflushed) = (Scattered::default(), 0);
        let (mut total, mut target_sum) = (0.0, 0.0);
        while !rows.is_empty() {
            let mut depth = 0;
            while depth < height && !rows.is_empty() {
                let (mut group, mut filled): ([Weighted<'_, X>; GROUP], _) = ([(&[], 0.0, 0.0); GROUP], 0);
                while filled < GROUP
                    && let Some(index) = rows.next()
                {
                    let (row, weight) = (pass.x.row(index), pass.weights.map_or(1.0, |all| all[index] * pass.unit));
                    if weight == 0.0 {
                        row.for_each(|column, value| sums.tallies()[column][0] += 0.0 * value);
                        continue;
                    }
                    let target = pass.target.map_or(0.0, |target| target.at(index));
                    (total, target_sum) = (total + weight, target_sum + weight * target);
                    if dense < columns {
                        sums.add_scattered(pass, row, weight, target);
                        if pass.gram {
                            scattered.add_products(pass, row, weight, &mut sums.gram);
                        }
                    }
                    group[filled] = (X::dense(row), if pass.weights.is_some() { weight.sqrt() } else { 1.0 }, target);
                    filled += 1;
                }
                if filled > 0 {
                    let filler = (group[0].0, 0.0, 0.0);
                    group[filled..].fill(filler);
                    // With a Gram matrix, the product has time to spare for fetching.
                    let next = rows.start + GROUP;
                    let ahead = if pass.gram { Ahead::default() } else { Ahead::rows::<X>(pass.x, next..next + GROUP) };
                    let packed = tile.get_mut(depth * stride..(depth + GROUP) * stride).unwrap_or_default();
                    packer.pack(&group, packed, ahead);
                    depth += GROUP;
                }
            }
            if pass.gram {
                let mut ahead = Ahead::rows::<X>(pass.x, rows.start..rows.start + height);
                let product = Product { a: &tile, a_strides: (1, stride), b: &tile, stride, depth };
                product.add_to(simd, &mut products, dense, |end| end, &mut ahead);
                unflushed += depth;
                if unflushed >= ROWS_PER_FLUSH || rows.is_empty() {
                    for (i, row) in products.chunks_exact_mut(stride).enumerate() {
                        sums.gram[i * columns..][..i].iter_mut().zip(&*row).for_each(|(sum, &v)| *sum += v.into());
                        row.fill(T::from_f64(0.0));
                    }
                    unflushed = 0;
                }
            }
        }
        packer.finish(&mut sums);
        Sums { weight: total, target: target_sum, ..sums }
    }
}

/// The frame and the running sums of one vector of dense columns.
#[derive(Clone, Copy)]
struct Strip<V> {
    shift: V,
    scale: V,
    sum: V,
    square: V,
    largest: V,
    cross: V,
}

/// Writes `√weight · z` into tiles, and sums the dense columns on the way.
struct Packer<S: Simd> {
    simd: S,
    dense: usize,
    strips: Vec<Strip<S::f64s>>,
}

impl<S: Simd> Packer<S> {
    #[inline(always)]
    fn new(simd: S, frame: &Frame) -> Self {
        let (dense, zero) = (frame.shift.len(), simd.splat_f64s(0.0));
        let mut strips = Vec::with_capacity(dense.div_ceil(S::F64_LANES));
        for (shift, scale) in frame.shift.chunks(S::F64_LANES).zip(frame.scale[..dense].chunks(S::F64_LANES)) {
            let (shift, scale) = (widen(simd, shift), widen(simd, scale));
            strips.push(Strip { shift, scale, sum: zero, square: zero, largest: zero, cross: zero });
        }
        Self { simd, dense, strips }
    }

    /// Takes rows with the square roots of their weights. An empty `out` is left alone.
    #[inline(always)]
    fn pack<X: Lane, T: Lane>(&mut self, group: &[Weighted<'_, X>; GROUP], out: &mut [T], mut ahead: Ahead) {
        let whole = self.dense / S::F64_LANES;
        for strip in 0..whole {
            (0..=GROUP).for_each(|_| ahead.step());
            self.pack_strip(strip, S::F64_LANES, group, out);
        }
        if whole < self.strips.len() {
            self.pack_strip(whole, self.dense % S::F64_LANES, group, out);
        }
    }

    #[inline(always)]
    fn pack_strip<X: Lane, T: Lane>(
        &mut self,
        at: usize,
        width: usize,
        group: &[Weighted<'_, X>; GROUP],
        out: &mut [T],
    ) {
        let (simd, mut strip, column, stride) = (self.simd, self.strips[at], at * S::F64_LANES, out.len() / GROUP);
        for (i, &(values, root, target)) in group.iter().enumerate() {
            let z = simd.mul_f64s(simd.sub_f64s(widen(simd, &values[column..][..width]), strip.shift), strip.scale);
            let weighted = simd.mul_f64s(z, simd.splat_f64s(root));
            strip.largest = simd.max_f64s(strip.largest, simd.abs_f64s(z));
            strip.sum = simd.mul_add_e_f64s(weighted, simd.splat_f64s(root), strip.sum);
            strip.square = simd.mul_add_e_f64s(weighted, weighted, strip.square);
            strip.cross = simd.mul_add_e_f64s(weighted, simd.splat_f64s(root * target), strip.cross);
            if stride > 0 {
                narrow::<S, T>(weighted, &mut out[i * stride + column..]);
            }
        }
        self.strips[at] = strip;
    }

    #[inline(always)]
    fn finish(self, sums: &mut Sums) {
        for (column, tally) in sums.tallies()[..self.dense].iter_mut().enumerate() {
            let strip = &self.strips[column / S::F64_LANES];
            let lane = |vector| bytemuck::cast_slice::<S::f64s, f64>(&[vector])[column % S::F64_LANES];
            *tally = [tally[0] + lane(strip.sum), lane(strip.square), lane(strip.cross), lane(strip.largest)];
        }
    }
}
