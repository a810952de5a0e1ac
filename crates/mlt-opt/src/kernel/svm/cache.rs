//! Products with a few columns of `K`, from a bounded store of rows that all classes and all values of λ share.
//!
//! Rows are kept in the order in which they are first needed, until the store is full; the others are computed a tile
//! at a time and forgotten. Evicting would not help, since a sweep over more rows than fit would then find none.

use mlt_core::parallel::Blocks;
use mlt_core::simd::axpy_f32;
use mlt_linalg::{Panel, Points, Precision};

/// The most kernel values that are kept: 256 MiB of them.
const MOST_VALUES: usize = 1 << 26;
/// Reading a kept value takes about as long as this many of the units of [`Points::cost`]. Empirical.
const READING: usize = 32;
/// Likewise for writing one to fresh memory. A value that is cheaper than this is never kept.
pub(super) const WRITING: usize = 128;

pub(super) struct Cache<'a> {
    points: &'a Points,
    /// All points, once a row is kept.
    panel: Option<Panel>,
    /// For each point whose row is kept, its batch and where it starts there.
    places: Vec<Option<(u32, u32)>>,
    batches: Vec<Vec<f32>>,
    /// How many more rows fit.
    room: usize,
}

impl<'a> Cache<'a> {
    pub fn new(points: &'a Points) -> Self {
        Self::holding(points, if points.cost() < WRITING { 0 } else { MOST_VALUES })
    }

    pub fn holding(points: &'a Points, values: usize) -> Self {
        let rows = points.n_rows();
        Self { points, panel: None, places: vec![None; rows], batches: Vec::new(), room: values / rows }
    }

    /// Returns `K[rows, columns]·coefficients`. Only products in single precision use the store.
    pub fn product(&mut self, rows: &[u32], columns: &[u32], coefficients: &[f64], precision: Precision) -> Vec<f64> {
        let (points, all) = (self.points, self.points.n_rows());
        let is_read = matches!(precision, Precision::Single) && rows.len() * points.cost() >= all * READING;
        if is_read && 2 * rows.len() >= all {
            self.keep(columns);
        }
        let (mut kept, mut others, mut their_coefficients) = (Vec::new(), Vec::new(), Vec::new());
        for (&column, &coefficient) in columns.iter().zip(coefficients) {
            if let Some((batch, start)) = self.places[column as usize].filter(|_| is_read) {
                kept.push((coefficient, &self.batches[batch as usize][start as usize..][..all]));
            } else {
                others.push(column);
                their_coefficients.push(coefficient);
            }
        }
        let mut out = vec![0.0; rows.len()];
        points.product(rows, &points.panel(&others, precision), &their_coefficients, &mut out);
        if !kept.is_empty() {
            let mut sums = vec![0.0; all];
            Blocks::new(all, kept.len()).at_least(1024).for_each_mut(&mut sums, 1, |own, sums| {
                kept.iter().for_each(|(coefficient, row)| axpy_f32(*coefficient, &row[own.clone()], sums));
            });
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out += sums[row as usize]);
        }
        out
    }

    #[cfg(test)]
    pub fn n_values(&self) -> usize {
        self.batches.iter().map(Vec::len).sum()
    }

    fn keep(&mut self, wanted: &[u32]) {
        let (points, all) = (self.points, self.points.n_rows());
        let missing = wanted.iter().copied().filter(|&row| self.places[row as usize].is_none());
        let rows: Vec<u32> = missing.take(self.room).collect();
        if rows.is_empty() {
            return;
        }
        let every = || points.panel(&(0..all as u32).collect::<Vec<_>>(), Precision::Single);
        let mut batch = vec![0.0; rows.len() * all];
        points.block(&rows, self.panel.get_or_insert_with(every), &mut batch);
        for (at, &row) in rows.iter().enumerate() {
            self.places[row as usize] = Some((self.batches.len() as u32, (at * all) as u32));
        }
        self.room -= rows.len();
        self.batches.push(batch);
    }
}
