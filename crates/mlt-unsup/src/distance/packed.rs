//! Scores `‖p‖²/2 − x·p` of `f32` rows `x` against points `p`. The squared distance is `‖x‖²` plus twice the score.
//!
//! The expansion cancels, so callers centre and scale both sides first, and settle near ties by differences.
//!
//! Invariant: a score is one chain of multiply-adds in column order, so its bits do not depend on the other rows.

#![allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]

use mlt_linalg::single::Buffer;
use pulp::{Simd, WithSimd};

/// The rows in a tile.
const ROWS: usize = 6;

/// Points in panels of a few vectors each. A panel holds the half squared norms, then each column, negated.
#[derive(Debug)]
pub(crate) struct Packed {
    values: Buffer,
    columns: usize,
    /// The points and the padding that fills the last vector.
    padded: usize,
}

/// Returns the vectors in the panel that starts `left` vectors from the end.
#[inline(always)]
fn panel_vectors<S: Simd>(left: usize) -> usize {
    left.min(if S::REGISTER_COUNT >= 32 { 4 } else { 2 })
}

impl Packed {
    /// Packs row-major `points` of `columns` values each, at least 1.
    pub fn new(points: &[f32], columns: usize) -> Self {
        pulp::Arch::new().dispatch(Pack { points, columns })
    }

    /// Calls `visit(row, first, scores)` with the scores of a row against the points from `first` on, until all pairs
    /// are done; each row meets the points in order. `scores` fills whole vectors, padded with infinity. Mark the closure
    /// `#[inline(always)]`, so that it is compiled for the same vectors.
    #[inline(always)]
    pub fn visit<'a>(&self, rows: usize, row: impl Fn(usize) -> &'a [f32], visit: impl FnMut(usize, usize, &[f32])) {
        pulp::Arch::new().dispatch(Visit { packed: self, rows, row, visit });
    }
}

struct Pack<'a> {
    points: &'a [f32],
    columns: usize,
}

impl WithSimd for Pack<'_> {
    type Output = Packed;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Packed {
        let Self { points, columns } = self;
        let padded = (points.len() / columns).next_multiple_of(S::F32_LANES);
        let (mut values, mut first) = (Buffer::zeros(padded * (columns + 1)), 0);
        while first < padded {
            let width = panel_vectors::<S>((padded - first) / S::F32_LANES) * S::F32_LANES;
            let panel = &mut values[first * (columns + 1)..][..width * (columns + 1)];
            panel[..width].fill(f32::INFINITY);
            for (lane, point) in points[first * columns..].chunks_exact(columns).take(width).enumerate() {
                panel[lane] = (point.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>() / 2.0) as f32;
                point.iter().enumerate().for_each(|(column, value)| panel[(column + 1) * width + lane] = -value);
            }
            first += width;
        }
        Packed { values, columns, padded }
    }
}

struct Visit<'a, R, V> {
    packed: &'a Packed,
    rows: usize,
    row: R,
    visit: V,
}

impl<'a, R: Fn(usize) -> &'a [f32], V: FnMut(usize, usize, &[f32])> WithSimd for Visit<'_, R, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for top in (0..self.rows).step_by(ROWS) {
            let mut rows: [&[f32]; ROWS] = [&[]; ROWS];
            for i in 0..ROWS {
                rows[i] = (self.row)((top + i).min(self.rows - 1));
            }
            let mut first = 0;
            while first < self.packed.padded {
                first += match panel_vectors::<S>((self.packed.padded - first) / S::F32_LANES) {
                    4 => self.tile::<S, 4>(simd, rows, top, first),
                    3 => self.tile::<S, 3>(simd, rows, top, first),
                    2 => self.tile::<S, 2>(simd, rows, top, first),
                    _ => self.tile::<S, 1>(simd, rows, top, first),
                };
            }
        }
    }
}

impl<R, V: FnMut(usize, usize, &[f32])> Visit<'_, R, V> {
    /// Passes `rows` over the panel that starts with the point `first`, and returns its width.
    #[inline(always)]
    fn tile<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        mut rows: [&[f32]; ROWS],
        top: usize,
        first: usize,
    ) -> usize {
        let (columns, width) = (self.packed.columns, VECTORS * S::F32_LANES);
        let panel = &self.packed.values[first * (columns + 1)..][..width * (columns + 1)];
        let (panel, _) = bytemuck::cast_slice::<_, S::f32s>(panel).as_chunks::<VECTORS>();
        let (mut sums, panel) = ([panel[0]; ROWS], &panel[1..][..columns]);
        for i in 0..ROWS {
            rows[i] = &rows[i][..columns];
        }
        for column in 0..columns {
            let points = panel[column];
            for i in 0..ROWS {
                let value = simd.splat_f32s(rows[i][column]);
                for v in 0..VECTORS {
                    sums[i][v] = simd.mul_add_e_f32s(value, points[v], sums[i][v]);
                }
            }
        }
        // A copy, so that indexing by a variable does not force the running sums out of their registers.
        let scores = sums;
        for i in 0..ROWS.min(self.rows - top) {
            (self.visit)(top + i, first, bytemuck::cast_slice(&scores[i]));
        }
        width
    }
}
