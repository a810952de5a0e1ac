//! Products of the shifted features `Z = X − 1cᵀ` with a few vectors: `S = Z·Wᵀ` and `G = Rᵀ·Z`.
//!
//! Rows are taken a tile at a time, and both products use the tile while it is in cache, so a solver gets its scores,
//! loss and gradient from one pass over memory. The shift is subtracted before multiplying, so a column such as
//! `1e9 + small` loses nothing.

use std::marker::PhantomData;
use std::ops::Range;

use mlt_core::Features;
use pulp::{Simd, WithSimd};

use crate::frame::for_each_scattered;
use crate::kernel::dispatch;
use crate::kernel::lanes::{Ahead, Aligned, Lane, is_single, widen};
use crate::kernel::product::Product;

/// Values in a tile for one output: half of a small first-level cache.
const TILE_VALUES: usize = 2048;
/// Scores in a tile for many outputs. The link's copies of them must fit the second-level cache too.
const TILE_SCORES: usize = 1 << 13;
/// Rows that share each load of the shift and the coefficients.
const GROUP: usize = 4;
/// The vectors in a long row.
const MANY_STRIPS: usize = 1024;

/// Receives a tile's rows and their scores, one row after another, and overwrites the scores with the rows of `R`.
type Link<'a> = &'a mut dyn FnMut(Range<usize>, &mut [f64]);

/// Features whose dense columns are shifted.
#[derive(Debug, Clone, Copy)]
pub struct Shifted<'a> {
    x: &'a Features<'a>,
    shift: &'a [f64],
}

impl<'a> Shifted<'a> {
    /// Subtracts `shift` from the [dense columns](Features::n_dense_columns).
    ///
    /// # Panics
    /// If there is not one shift for each of them.
    pub fn new(x: &'a Features<'a>, shift: &'a [f64]) -> Self {
        assert_eq!(shift.len(), x.n_dense_columns(), "the shift does not match");
        Self { x, shift }
    }

    /// Makes one pass over `rows` on the calling thread. For each tile of at most 256 rows it
    ///
    /// 1. computes `outputs` scores for each row from `w`, or takes 0 without it;
    /// 2. calls `link` with the rows and their scores, one row after another, which it overwrites with `R`;
    /// 3. adds `Rᵀ·Z` to `gradient`, if there is one.
    ///
    /// `w` and `gradient` hold one entry for each column, for one output after another.
    ///
    /// # Panics
    /// If they have another length, `outputs` is 0, or a row does not exist.
    pub fn sweep(
        &self,
        rows: Range<usize>,
        outputs: usize,
        w: Option<&[f64]>,
        gradient: Option<&mut [f64]>,
        link: &mut dyn FnMut(Range<usize>, &mut [f64]),
    ) {
        let fits = |values: Option<&[f64]>| values.is_none_or(|values| values.len() == outputs * self.x.n_columns());
        assert!(outputs > 0 && fits(w) && fits(gradient.as_deref()), "the coefficients do not match");
        let sweep = Sweep { x: self.x, shift: self.shift, rows, outputs, w, gradient, link };
        match (is_single(self.x), outputs) {
            (true, 1) => dispatch(OneOutput::<f32>(sweep, PhantomData)),
            (false, 1) => dispatch(OneOutput::<f64>(sweep, PhantomData)),
            (true, _) => dispatch(ManyOutputs::<f32>(sweep, PhantomData)),
            (false, _) => dispatch(ManyOutputs::<f64>(sweep, PhantomData)),
        }
    }
}

struct Sweep<'a> {
    x: &'a Features<'a>,
    shift: &'a [f64],
    rows: Range<usize>,
    outputs: usize,
    w: Option<&'a [f64]>,
    gradient: Option<&'a mut [f64]>,
    link: Link<'a>,
}

impl Sweep<'_> {
    /// Takes the next tile's rows.
    fn next_tile(&mut self, height: usize) -> Option<Range<usize>> {
        let tile = self.rows.start..self.rows.end.min(self.rows.start + height);
        self.rows.start = tile.end;
        (!tile.is_empty()).then_some(tile)
    }

    /// Calls the link on the scores of the dense columns, and does both products for the other columns.
    fn link(&mut self, tile: Range<usize>, scores: &mut [f64]) {
        let (x, columns) = (self.x, self.x.n_columns());
        let scattered = if self.shift.len() < columns { tile.clone() } else { 0..0 };
        if let Some(w) = self.w {
            for (row, scores) in scattered.clone().zip(scores.chunks_exact_mut(self.outputs)) {
                let row = x.row(row);
                for (score, w) in scores.iter_mut().zip(w.chunks_exact(columns)) {
                    let mut sum = 0.0;
                    for_each_scattered(row, |column, value| sum += value * w[column]);
                    *score += sum;
                }
            }
        }
        (self.link)(tile, scores);
        if let Some(gradient) = &mut self.gradient {
            for (row, factors) in scattered.zip(scores.chunks_exact(self.outputs)) {
                let row = x.row(row);
                for (&factor, gradient) in factors.iter().zip(gradient.chunks_exact_mut(columns)) {
                    for_each_scattered(row, |column, value| gradient[column] += factor * value);
                }
            }
        }
    }
}

/// With one output each value is used only twice, so rows are read where they lie.
struct OneOutput<'a, X>(Sweep<'a>, PhantomData<X>);

impl<X: Lane> WithSimd for OneOutput<'_, X> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut sweep = self.0;
        let (x, dense, zero) = (sweep.x, sweep.shift.len(), simd.splat_f64s(0.0));
        let height = (TILE_VALUES / dense.max(1)).clamp(1, 256).next_multiple_of(GROUP);
        let (whole, rest) = (dense / S::F64_LANES, dense % S::F64_LANES);
        // For each vector of columns: the shift, the coefficients and the gradient.
        let mut strips = vec![[zero; 3]; dense.div_ceil(S::F64_LANES)];
        for (at, strip) in strips.iter_mut().enumerate() {
            let columns = at * S::F64_LANES..dense.min((at + 1) * S::F64_LANES);
            strip[0] = widen(simd, &sweep.shift[columns.clone()]);
            strip[1] = widen(simd, sweep.w.map_or(&[][..], |w| &w[columns]));
        }
        let (mut scores, mut groups) = (vec![[0.0; GROUP]; height / GROUP], Vec::with_capacity(height / GROUP));
        // Coefficients that are nearly all 0, as a lasso's are, leave most vectors out of the scores.
        let is_used = |at: &usize| bytemuck::cast_slice::<_, f64>(&strips[*at][1..2]).iter().any(|&w| w != 0.0);
        let is_few = whole >= MANY_STRIPS && 3 * (0..whole).filter(is_used).count() < whole;
        let used: Option<Vec<usize>> = is_few.then(|| (0..whole).filter(is_used).collect());
        while let Some(tile) = sweep.next_tile(height) {
            // Three tiles of long rows would push each other out of cache.
            let next = tile.end + if whole < MANY_STRIPS { height } else { 0 };
            let mut ahead = Ahead::rows::<X>(x, next..next + height);
            groups.clear();
            for first in tile.clone().step_by(GROUP).filter(|_| dense > 0) {
                let mut group: [&[X]; GROUP] = [&[]; GROUP];
                for (i, row) in group.iter_mut().enumerate() {
                    *row = X::dense(x.row((first + i).min(tile.end - 1)));
                }
                groups.push(group);
            }
            scores.fill([0.0; GROUP]);
            for (group, scores) in groups.iter().zip(&mut scores).filter(|_| sweep.w.is_some()) {
                let mut sums = [zero; GROUP];
                if let Some(used) = &used {
                    for &at in used {
                        let [shift, w, _] = strips[at];
                        add_scores(simd, shifted(simd, group, at, S::F64_LANES, shift), w, &mut sums);
                    }
                } else {
                    for (at, strip) in strips[..whole].iter().enumerate() {
                        ahead.step();
                        ahead.step();
                        add_scores(simd, shifted(simd, group, at, S::F64_LANES, strip[0]), strip[1], &mut sums);
                    }
                }
                if let Some(strip) = strips.get(whole) {
                    add_scores(simd, shifted(simd, group, whole, rest, strip[0]), strip[1], &mut sums);
                }
                for i in 0..GROUP {
                    scores[i] = simd.reduce_sum_f64s(sums[i]);
                }
            }
            let (used, padding) = scores.as_flattened_mut().split_at_mut(tile.len());
            padding.fill(0.0);
            sweep.link(tile, used);
            for (group, factors) in groups.iter().zip(&scores).filter(|_| sweep.gradient.is_some()) {
                for (at, strip) in strips[..whole].iter_mut().enumerate() {
                    ahead.step();
                    ahead.step();
                    if is_few {
                        ahead.step();
                        ahead.step();
                    }
                    add_gradient(simd, shifted(simd, group, at, S::F64_LANES, strip[0]), *factors, &mut strip[2]);
                }
                if let Some(strip) = strips.get_mut(whole) {
                    ahead.step();
                    ahead.step();
                    add_gradient(simd, shifted(simd, group, whole, rest, strip[0]), *factors, &mut strip[2]);
                }
            }
        }
        if let Some(gradient) = sweep.gradient {
            for (gradient, strip) in gradient[..dense].chunks_mut(S::F64_LANES).zip(&strips) {
                gradient.iter_mut().zip(bytemuck::cast_slice::<_, f64>(&strip[2..])).for_each(|(sum, v)| *sum += v);
            }
        }
    }
}

/// Returns `width` columns from vector `at` of each row, less their `shift`.
#[inline(always)]
fn shifted<S: Simd, X: Lane>(
    simd: S,
    group: &[&[X]; GROUP],
    at: usize,
    width: usize,
    shift: S::f64s,
) -> [S::f64s; GROUP] {
    let mut z = [shift; GROUP];
    for i in 0..GROUP {
        z[i] = simd.sub_f64s(widen(simd, &group[i][at * S::F64_LANES..][..width]), shift);
    }
    z
}

#[inline(always)]
fn add_scores<S: Simd>(simd: S, z: [S::f64s; GROUP], w: S::f64s, sums: &mut [S::f64s; GROUP]) {
    for i in 0..GROUP {
        sums[i] = simd.mul_add_e_f64s(z[i], w, sums[i]);
    }
}

#[inline(always)]
fn add_gradient<S: Simd>(simd: S, z: [S::f64s; GROUP], factors: [f64; GROUP], sum: &mut S::f64s) {
    for i in 0..GROUP {
        *sum = simd.mul_add_e_f64s(z[i], simd.splat_f64s(factors[i]), *sum);
    }
}

/// With several outputs the tile is shifted once, into a buffer that serves two matrix products.
struct ManyOutputs<'a, X>(Sweep<'a>, PhantomData<X>);

impl<X: Lane> WithSimd for ManyOutputs<'_, X> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut sweep = self.0;
        let (x, outputs, dense, columns) = (sweep.x, sweep.outputs, sweep.shift.len(), sweep.x.n_columns());
        let (stride, wide) =
            ((dense.div_ceil(f64::PER_LINE) | 1) * f64::PER_LINE, outputs.next_multiple_of(f64::PER_LINE));
        let height = (TILE_VALUES / stride).clamp(32, 256).min((TILE_SCORES / wide).max(16)).next_multiple_of(8);
        let mut transposed = Aligned::<f64>::zeros(dense * wide);
        for (output, w) in sweep.w.unwrap_or_default().chunks_exact(columns.max(1)).enumerate() {
            w[..dense].iter().enumerate().for_each(|(column, &w)| transposed[column * wide + output] = w);
        }
        let (mut z, mut sums) = (Aligned::<f64>::zeros(height * stride), Aligned::<f64>::zeros(outputs * stride));
        let (mut padded, mut scores) = (Aligned::<f64>::zeros(height * wide), vec![0.0; height * outputs]);
        while let Some(tile) = sweep.next_tile(height) {
            let (depth, mut ahead) = (tile.len(), Ahead::rows::<X>(x, tile.end..tile.end + height));
            for (row, z) in tile.clone().zip(z.chunks_exact_mut(stride)) {
                for ((z, &value), shift) in z.iter_mut().zip(X::dense(x.row(row))).zip(sweep.shift) {
                    *z = value.into() - shift;
                }
            }
            padded.fill(0.0);
            if sweep.w.is_some() {
                let product = Product { a: &z, a_strides: (stride, 1), b: &transposed, stride: wide, depth: dense };
                product.add_to(simd, &mut padded, depth, |_| outputs, &mut ahead);
            }
            for (scores, padded) in scores.chunks_exact_mut(outputs).zip(padded.chunks_exact(wide)) {
                scores.copy_from_slice(&padded[..outputs]);
            }
            sweep.link(tile, &mut scores[..depth * outputs]);
            if sweep.gradient.is_some() {
                let product = Product { a: &scores, a_strides: (1, outputs), b: &z, stride, depth };
                product.add_to(simd, &mut sums, outputs, |_| dense, &mut ahead);
            }
        }
        for (gradient, sums) in
            sweep.gradient.unwrap_or_default().chunks_exact_mut(columns.max(1)).zip(sums.chunks(stride))
        {
            gradient.iter_mut().zip(&sums[..dense]).for_each(|(total, sum)| *total += sum);
        }
    }
}
