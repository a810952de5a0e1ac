//! Blocks of a kernel matrix that the caller keeps, where a value costs more to compute than to read or serves many
//! outputs, and products with them.

use mlt_core::parallel::Blocks;
use mlt_core::simd::axpy;
use mlt_core::{Features, Real};

use super::Points;
use super::tile::TILE;
use crate::{Precision, Shifted};

/// The rows of a square that are computed together, up to the diagonal. Empirical.
const BAND: usize = TILE / 2;
/// The rows that repay arranging the vectors of a product, where there are several.
const LEAST_ROWS: usize = 128;
/// The side of a patch that is mirrored within the first cache.
const PATCH: usize = 32;

impl Points {
    /// Returns `K[rows, rows]`, at little over half the cost of its [`block`](Self::block).
    pub fn square<T: Real>(&self, rows: &[u32], precision: Precision) -> Vec<T> {
        let (order, zero) = (rows.len(), T::from_f64(0.0));
        let (mut square, mut strip) = (vec![zero; order * order], Vec::new());
        for (first, columns) in (0..).step_by(BAND).zip(rows.chunks(BAND)) {
            let width = columns.len();
            strip.resize((order - first) * width, zero);
            self.block(&rows[first..], &self.panel(columns, precision), &mut strip);
            for (top, patch) in (first..).step_by(PATCH).zip(strip.chunks(PATCH * width)) {
                for (row, values) in (top..).zip(patch.chunks_exact(width)) {
                    square[row * order + first..][..width].copy_from_slice(values);
                }
                for column in (0..width).filter(|_| top >= first + width) {
                    let mirrored = square[(first + column) * order + top..].iter_mut();
                    mirrored.zip(patch[column..].iter().step_by(width)).for_each(|(out, &value)| *out = value);
                }
            }
        }
        square
    }

    /// Returns `K[:, columns]·coefficients`, given the [`square`](Self::square) of all points in double precision. It
    /// errs by no more than [`rounding`](Self::rounding) allows.
    pub fn product_from(&self, square: &[f64], columns: &[u32], coefficients: &[f64]) -> Vec<f64> {
        let (order, chain) = (self.n_rows(), TILE / 8);
        let mut out = vec![0.0; order];
        Blocks::new(order, columns.len() / 2).at_least(TILE).for_each_mut(&mut out, 1, |rows, out| {
            // The sums are grouped as those of a product are: in chains, then by tile, then over the tiles.
            let (mut of_tile, mut of_chain) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
            for (columns, coefficients) in columns.chunks(TILE).zip(coefficients.chunks(TILE)) {
                of_tile.fill(0.0);
                for (columns, coefficients) in columns.chunks(chain).zip(coefficients.chunks(chain)) {
                    of_chain.fill(0.0);
                    for (&column, &coefficient) in columns.iter().zip(coefficients) {
                        axpy(coefficient, &square[column as usize * order..][rows.clone()], &mut of_chain);
                    }
                    axpy(1.0, &of_chain, &mut of_tile);
                }
                axpy(1.0, &of_tile, out);
            }
        });
        out
    }
}

/// Returns the products of the dense `x` with the vectors in `w`: all those of one row, then those of the next.
///
/// # Panics
/// If `x` has no column, or `w` is not one or more vectors of its width.
pub fn thin_product(x: &Features<'_>, w: &[f64]) -> Vec<f64> {
    let (outputs, zeros) = (w.len() / x.n_columns(), vec![0.0; x.n_dense_columns()]);
    let mut out = vec![0.0; x.n_rows() * outputs];
    let blocks = Blocks::new(x.n_rows(), w.len() / 2).at_least(if outputs > 1 { LEAST_ROWS } else { 1 });
    blocks.for_each_mut(&mut out, outputs, |rows, out| {
        Shifted::new(x, &zeros).sweep(rows.clone(), outputs, Some(w), None, &mut |tile, scores| {
            out[(tile.start - rows.start) * outputs..][..scores.len()].copy_from_slice(scores);
        });
    });
    out
}
