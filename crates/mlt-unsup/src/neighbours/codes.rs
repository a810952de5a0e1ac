//! Rows of many columns: one byte a value, with a bound on what that loses.
//!
//! A view `z` is rounded to `ẑ = step · codes`, with `‖z − ẑ‖ ≤ e`. By the triangle inequality a row `x` lies farther
//! than `r` from a query `q` if `‖q̂ − x̂‖ − e_x > r + e_q`, and `q̂·x̂` is a sum of integers, which is exact.

use mlt_core::Features;
use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_linalg::single::Buffer;

use super::bytes::{Bytes, Dots, GROUP};
use super::metric::{LANES, Metric};
use super::narrow::at_most;
use super::tree::{Cloud, LEAF, Tree};
use super::view::{UNDERFLOW, View, largest};

/// The largest code of a stored row, and what is added to make it unsigned.
const LEVELS: (f32, u8) = (127.0, 128);
/// The least step, whose square is still a normal number.
const LEAST_STEP: f32 = 1e-14;
/// Adding this rounds a small `f32` to an integer, which is left in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// What is known of a view beside its codes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Rounded {
    step: f32,
    /// `‖ẑ‖²`, lowered by more than expanding a squared distance can lose: about eight roundings of it.
    square: f32,
    /// `e`, raised by more than computing and using it can lose.
    pub error: f32,
    sum: i32,
}

impl Rounded {
    /// Rounds a view to `codes` of at most `levels` in size.
    fn new(z: &[f32], levels: f32, codes: &mut [i8]) -> Self {
        let (step, sum, square, errors) = vectorized(
            #[inline(always)]
            || {
                let step = (largest(z) / levels).max(LEAST_STEP);
                let (inverse, mut sum, mut square, mut errors) = (step.recip(), 0, 0, [0.0; LANES]);
                for (code, z) in codes.iter_mut().zip(z) {
                    *code = (z * inverse + ROUNDER).to_bits() as i8;
                    sum = i32::from(*code).wrapping_add(sum);
                    square = (i32::from(*code) * i32::from(*code)).wrapping_add(square);
                }
                for z in z.as_chunks::<LANES>().0 {
                    for lane in 0..LANES {
                        let error = z[lane] - step * ((z[lane] * inverse + ROUNDER) - ROUNDER);
                        errors[lane] += error * error;
                    }
                }
                (step, sum, square, errors)
            },
        );
        let square = step * step * square as f32;
        let error = 1.001 * errors.iter().sum::<f32>().sqrt() + 4.0 * f32::EPSILON * square.sqrt() + UNDERFLOW;
        Self { step, square: square * (1.0 - 16.0 * f32::EPSILON), error, sum }
    }
}

/// The [`Rounded`] of a leaf's rows, field by field.
#[derive(Debug, Clone)]
#[repr(align(64))]
struct Leaf {
    steps: [f32; LEAF],
    squares: [f32; LEAF],
    errors: [f32; LEAF],
}

#[derive(Debug)]
pub(super) struct Codes {
    pub view: View,
    pub bytes: Bytes,
    /// For each leaf and each group of columns, the codes of each row. Four make one value of the buffer.
    codes: Buffer,
    groups: usize,
    leaves: Vec<Leaf>,
}

impl Codes {
    pub fn new(x: &Features<'_>, metric: &Metric, bytes: Bytes) -> (Tree, Self) {
        let view = View::new(x, metric);
        let (width, mut coordinates) = (view.width(), vec![0.0; x.n_rows() * LANES]);
        let margins = Blocks::new(x.n_rows(), 4 * width).map_mut(&mut coordinates, LANES, |rows, out| {
            let mut z = vec![0.0; width];
            let place = |(row, out): (usize, &mut [f64])| {
                view.write(x.row(row), &mut z);
                let (point, margin) = view.project(&z);
                out.copy_from_slice(&point);
                margin
            };
            rows.zip(out.chunks_exact_mut(LANES)).map(place).collect::<Vec<_>>()
        });
        // A weight of 2 undoes the halving in a distance.
        let tree = Tree::new(&Cloud {
            coordinates: &coordinates,
            axes: LANES,
            weights: [2.0; LANES],
            margins: &margins.concat(),
        });

        let (groups, count) = (x.n_columns().min(width).div_ceil(GROUP), tree.root().leaves);
        let mut codes = Buffer::zeros(count * groups * LEAF);
        let out: &mut [[u8; GROUP]] = bytemuck::cast_slice_mut(&mut codes);
        let leaves = Blocks::new(count, 4 * LEAF * width).map_mut(out, groups * LEAF, |leaves, out| {
            let (mut z, mut own) = (vec![0.0; width], vec![0; width]);
            let pack = |(leaf, out): (usize, &mut [[u8; GROUP]])| {
                let (rows, mut leaf) =
                    (tree.rows_of(leaf), Leaf { steps: [0.0; LEAF], squares: [0.0; LEAF], errors: [0.0; LEAF] });
                for (lane, &row) in rows.iter().enumerate() {
                    rows.get(lane + 1).into_iter().for_each(|&next| x.row(next as usize).prefetch());
                    view.write(x.row(row as usize), &mut z);
                    let Rounded { step, square, error, .. } = Rounded::new(&z, LEVELS.0, &mut own);
                    (leaf.steps[lane], leaf.squares[lane], leaf.errors[lane]) = (step, square, error);
                    for (out, &group) in out.as_chunks_mut::<LEAF>().0.iter_mut().zip(own.as_chunks::<GROUP>().0) {
                        out[lane] =
                            (bytemuck::cast::<_, u32>(group) ^ u32::from_ne_bytes([LEVELS.1; GROUP])).to_ne_bytes();
                    }
                }
                leaf
            };
            leaves.zip(out.chunks_exact_mut(groups * LEAF)).map(pack).collect::<Vec<_>>()
        });
        (tree, Self { view, bytes, codes, groups, leaves: leaves.concat() })
    }

    /// Rounds the view of a query.
    pub fn round(&self, z: &[f32], codes: &mut [i8]) -> Rounded {
        Rounded::new(z, self.bytes.levels(), codes)
    }

    /// Writes the products of the codes of a few queries with those of a leaf's rows.
    pub fn dots(&self, leaf: usize, queries: &[&[i8]], out: &mut [Dots]) {
        let codes = &self.codes[leaf * self.groups * LEAF..][..self.groups * LEAF];
        self.bytes.dots(bytemuck::cast_slice(codes), queries, out);
    }

    /// Writes `‖q̂ − x̂‖²`, or a little less, for a leaf's rows, and returns a bit for each that may lie within `reach`,
    /// which is `r + e_q`.
    pub fn within(&self, leaf: usize, query: &Rounded, dots: &Dots, reach: f32, squares: &mut [f32; LEAF]) -> u64 {
        let (leaf, lift, twice) = (&self.leaves[leaf], i32::from(LEVELS.1) * query.sum, 2.0 * query.step);
        vectorized(
            #[inline(always)]
            || {
                let (mut excess, mut any) = ([0.0; LEAF], false);
                for lane in 0..LEAF {
                    let product = twice * leaf.steps[lane] * dots[lane].wrapping_sub(lift) as f32;
                    squares[lane] = query.square + leaf.squares[lane] - product;
                    excess[lane] = self::excess(squares[lane], leaf.errors[lane], reach);
                    any |= excess[lane] <= 0.0;
                }
                if any { at_most(&excess, 0.0) } else { 0 }
            },
        )
    }

    /// Repeats the test of [`within`](Self::within) for one row, with a `reach` that may have shrunk.
    pub fn is_within(&self, (leaf, lane): (usize, usize), square: f32, reach: f32) -> bool {
        excess(square, self.leaves[leaf].errors[lane], reach) <= 0.0
    }
}

#[inline(always)]
fn excess(square: f32, error: f32, reach: f32) -> f32 {
    square - (reach + error) * (reach + error)
}
