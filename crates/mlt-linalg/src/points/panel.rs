//! Blocks of a kernel matrix, and products with it that hold one tile at a time.

use std::fmt;
use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Real, Row};

use super::Points;
use super::space::{Coordinates, Stored};
use super::tile::{Entry, Line, TILE, Tile};
use crate::Precision;

/// Rows that share each load of a strip.
const BAND: usize = 4;
/// New rows whose coordinates exist at one time on a thread.
const BATCH: usize = 256;

/// Some rows' values against a tile, and the number of its points.
type Band<'a, T> = (&'a [Line<T>], usize);

/// A list of [`Points`], packed to serve as the columns of blocks. Use it only with the points that made it.
pub struct Panel {
    len: usize,
    tiles: Tiles,
}

enum Tiles {
    Single(Vec<Tile<f32>>),
    Double(Vec<Tile<f64>>),
}

/// Runs the same code on the tiles of either precision.
macro_rules! with_tiles {
    ($panel:expr, $tiles:ident => $body:expr) => {
        match &$panel.tiles {
            Tiles::Single($tiles) => $body,
            Tiles::Double($tiles) => $body,
        }
    };
}

impl Panel {
    /// Returns the number of columns.
    pub fn n_columns(&self) -> usize {
        self.len
    }
}

impl fmt::Debug for Panel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Panel").field("len", &self.len).finish_non_exhaustive()
    }
}

impl Points {
    /// Packs the points at `columns`, at the cost of a few rows of a block.
    ///
    /// In single precision, values are right to about `1e-6 · √(k(a, a) k(b, b))`. Where the kernel or the spread of the
    /// points would spoil that, double precision is used regardless.
    pub fn panel(&self, columns: &[u32], precision: Precision) -> Panel {
        let members = columns.chunks(TILE);
        let tiles = if matches!(precision, Precision::Single) && self.single_is_safe {
            Tiles::Single(members.map(|members| Tile::new(self, members)).collect())
        } else {
            Tiles::Double(members.map(|members| Tile::new(self, members)).collect())
        };
        Panel { len: columns.len(), tiles }
    }

    /// Writes `K[rows, columns]`, one row after another. A large block is cut by rows among the threads; a small one
    /// allocates nothing.
    pub fn block<T: Real>(&self, rows: &[u32], columns: &Panel, out: &mut [T]) {
        assert_eq!(out.len(), rows.len() * columns.len, "the output does not match the block");
        if out.is_empty() {
            return;
        }
        self.blocks(rows.len(), columns).for_each_mut(out, columns.len, |own, out| {
            let point = |at: usize| self.coordinates.point(rows[own.start + at] as usize);
            self.write_block(own.len(), point, columns, out);
        });
    }

    /// Returns the [`block`](Self::block) of new rows, which are given in the input's units and must be finite.
    pub fn block_of(&self, x: &Features<'_>, columns: &Panel) -> Vec<f64> {
        let (mut block, width) = (vec![0.0; x.n_rows() * columns.len], columns.len);
        if !block.is_empty() {
            self.blocks(x.n_rows(), columns).for_each_mut(&mut block, width, |own, out| {
                let batch = Coordinates::new(&self.space, x, own.clone());
                self.write_block(own.len(), |at| batch.point(at), columns, out);
            });
        }
        block
    }

    fn write_block<'a, T: Real>(
        &self,
        rows: usize,
        point: impl Fn(usize) -> Stored<'a>,
        columns: &Panel,
        out: &mut [T],
    ) {
        with_tiles!(columns, tiles => self.sweep(tiles, rows, point, |first, start, (lines, count)| {
            for (line, out) in lines.iter().zip(out[first * columns.len + start..].chunks_mut(columns.len)) {
                mlt_core::simd::vectorized(
                    #[inline(always)]
                    || out.iter_mut().zip(&line.0[..count]).for_each(|(out, value)| *out = convert(*value)),
                );
            }
        }));
    }

    /// Writes `K[rows, columns]·α` for each `α` in `coefficients`, where they lie one after another. `out` gets all
    /// outputs of one row, then those of the next. Sums are in double precision.
    pub fn product(&self, rows: &[u32], columns: &Panel, coefficients: &[f64], out: &mut [f64]) {
        self.for_each_product(rows.len(), columns, coefficients, out, |own, outputs, out| {
            let point = |at: usize| self.coordinates.point(rows[own.start + at] as usize);
            self.add_products(own.len(), point, columns, (coefficients, outputs), out);
        });
    }

    /// Is [`product`](Self::product) for new rows, which are given in the input's units and must be finite.
    pub fn product_of(&self, x: &Features<'_>, columns: &Panel, coefficients: &[f64], out: &mut [f64]) {
        self.for_each_product(x.n_rows(), columns, coefficients, out, |own, outputs, out| {
            for (first, out) in own.step_by(BATCH).zip(out.chunks_mut(BATCH * outputs)) {
                let count = out.len() / outputs;
                let batch = Coordinates::new(&self.space, x, first..first + count);
                self.add_products(count, |at| batch.point(at), columns, (coefficients, outputs), out);
            }
        });
    }

    /// Is [`product_of`](Self::product_of) for one row, bit for bit. It wakes no thread and allocates nothing, but for
    /// one buffer on each thread if a kernel without a fast path meets more than 512 columns.
    pub fn product_of_row(&self, row: Row<'_>, columns: &Panel, coefficients: &[f64], out: &mut [f64]) {
        assert_eq!(coefficients.len(), out.len() * columns.len, "the coefficients do not match the columns");
        out.fill(0.0);
        with_tiles!(columns, tiles => for (index, tile) in tiles.iter().enumerate() {
            let mut line = [Line([0.0; TILE])];
            tile.evaluate(self, [(&self.space, row)], &mut line);
            add_dots((&line, tile.members.len()), &coefficients[index * TILE..], columns.len, out);
        });
    }

    /// Returns `K[columns, columns]·α` for each `α` in `coefficients`, one after another as they are. It computes only
    /// half of the values, and its sums round somewhat more than those of [`product`](Self::product).
    pub fn symmetric_product(&self, columns: &Panel, coefficients: &[f64]) -> Vec<f64> {
        with_tiles!(columns, tiles => self.halved_product(tiles, columns.len, coefficients))
    }

    fn halved_product<T: Entry>(&self, tiles: &[Tile<T>], len: usize, coefficients: &[f64]) -> Vec<f64> {
        // Each tile meets itself and the half of the others that follows it in a ring, so all have equal work.
        let count = tiles.len();
        let part = |own: Range<usize>| {
            let mut sums = vec![0.0; coefficients.len()];
            for (index, step) in own.flat_map(|index| (0..=count / 2).map(move |step| (index, step))) {
                let (other, members) = ((index + step) % count, &tiles[index].members);
                if 2 * step == count && other < index {
                    continue;
                }
                let point = |at: usize| self.coordinates.point(members[at] as usize);
                self.sweep(&tiles[other..=other], members.len(), point, |first, _, (lines, count)| {
                    let across = other * TILE..other * TILE + count;
                    for (sums, alpha) in sums.chunks_exact_mut(len).zip(coefficients.chunks_exact(len)) {
                        for (row, line) in (index * TILE + first..).zip(lines) {
                            sums[row] += T::dot(&line.0[..count], &alpha[across.clone()]);
                            if step > 0 {
                                T::axpy(alpha[row], &line.0[..count], &mut sums[across.clone()]);
                            }
                        }
                    }
                });
            }
            sums
        };
        Blocks::new(count, len * TILE).reduce(part, |total, part| mlt_core::simd::axpy(1.0, &part, total))
    }

    fn blocks(&self, rows: usize, columns: &Panel) -> Blocks {
        // Vector multiply-adds on operands in cache cost a fraction of those that `Blocks` reckons with.
        Blocks::new(rows, columns.len * self.cost().div_ceil(8)).at_least(BAND)
    }

    fn for_each_product(
        &self,
        rows: usize,
        columns: &Panel,
        coefficients: &[f64],
        out: &mut [f64],
        add: impl Fn(Range<usize>, usize, &mut [f64]) + Sync,
    ) {
        out.fill(0.0);
        if !out.is_empty() {
            let outputs = out.len() / rows;
            assert_eq!(coefficients.len(), outputs * columns.len, "the coefficients do not match the columns");
            self.blocks(rows, columns).for_each_mut(out, outputs, |own, out| add(own, outputs, out));
        }
    }

    fn add_products<'a>(
        &self,
        rows: usize,
        point: impl Fn(usize) -> Stored<'a>,
        columns: &Panel,
        (coefficients, outputs): (&[f64], usize),
        out: &mut [f64],
    ) {
        with_tiles!(columns, tiles => self.sweep(tiles, rows, point, |first, start, band| {
            add_dots(band, &coefficients[start..], columns.len, &mut out[first * outputs..][..band.0.len() * outputs]);
        }));
    }

    /// Visits the values of each band of rows against each tile, with the band's first row and the tile's first column.
    fn sweep<'a, T: Entry>(
        &self,
        tiles: &[Tile<T>],
        rows: usize,
        point: impl Fn(usize) -> Stored<'a>,
        mut visit: impl FnMut(usize, usize, Band<'_, T>),
    ) {
        let mut lines = [Line([T::from_f64(0.0); TILE]); BAND];
        for (index, tile) in tiles.iter().enumerate() {
            for first in (0..rows).step_by(BAND) {
                let band = BAND.min(rows - first);
                if band == BAND {
                    tile.evaluate(self, std::array::from_fn(|at| point(first + at)), &mut lines);
                } else {
                    for (at, line) in lines[..band].iter_mut().enumerate() {
                        tile.evaluate(self, [point(first + at)], std::array::from_mut(line));
                    }
                }
                visit(first, index * TILE, (&lines[..band], tile.members.len()));
            }
        }
    }
}

#[inline(always)]
fn convert<A: Real, B: Real>(value: A) -> B {
    B::from_f64(value.into())
}

/// Adds to each output of each row the product of its values with the output's coefficients, which start `stride` apart.
fn add_dots<T: Entry>((lines, count): Band<'_, T>, coefficients: &[f64], stride: usize, out: &mut [f64]) {
    let outputs = out.len() / lines.len();
    for output in 0..outputs {
        let own = &coefficients[output * stride..][..count];
        (0..).zip(lines).for_each(|(row, line)| out[row * outputs + output] += T::dot(&line.0[..count], own));
    }
}
