//! The running sums of a block of rows, and the terms that sparse entries and indicators add to them.

use mlt_core::Row;
use mlt_core::simd::axpy;

use super::{Moments, Pass};
use crate::frame::{Frame, for_each_scattered};
use crate::kernel::lanes::{Aligned, Lane};

/// A column's weighted sums of `z`, `z²` and `zt`, and its largest `|z|`. Side by side, an entry finds them all on one
/// cache line.
type Tally = [f64; 4];

/// What becomes [`Moments`] once it is divided by the weight.
pub(super) struct Sums {
    pub tallies: Aligned<f64>,
    /// The part below the diagonal.
    pub gram: Vec<f64>,
    pub target: f64,
    pub weight: f64,
}

impl Sums {
    pub fn new(pass: &Pass<'_>) -> Self {
        let columns = pass.x.n_columns();
        let gram = vec![0.0; if pass.gram { columns * columns } else { 0 }];
        Self { tallies: Aligned::zeros(4 * columns), gram, target: 0.0, weight: 0.0 }
    }

    #[inline(always)]
    pub fn tallies(&mut self) -> &mut [Tally] {
        self.tallies.as_chunks_mut().0
    }

    /// Tallies the entries that follow a row's dense columns.
    #[inline(always)]
    pub fn add_scattered(&mut self, pass: &Pass<'_>, row: Row<'_>, weight: f64, target: f64) {
        let (tallies, scale, is_scaled) = (self.tallies(), &pass.frame.scale[..], pass.is_scaled);
        for_each_scattered(
            row,
            #[inline(always)]
            |column, value| {
                let z = if is_scaled { value * scale[column] } else { value };
                combine(&mut tallies[column], [weight * z, weight * z * z, weight * z * target, z.abs()]);
            },
        );
    }

    pub fn merge(&mut self, mut other: Self) {
        self.tallies().iter_mut().zip(other.tallies()).for_each(|(own, other)| combine(own, *other));
        axpy(1.0, &other.gram, &mut self.gram);
        self.target += other.target;
        self.weight += other.weight;
    }

    pub fn averaged(mut self, pass: &Pass<'_>) -> Moments {
        let (columns, share) = (pass.x.n_columns(), if self.weight > 0.0 { self.weight.recip() } else { 0.0 });
        let mut part = |at: usize, factor: f64| Vec::from_iter(self.tallies().iter().map(|tally| tally[at] * factor));
        let (means, squares, largest) = (part(0, share), part(1, share), part(3, 1.0));
        // Zeros that are never written take no memory.
        let cross = if pass.target.is_some() { part(2, share) } else { vec![0.0; columns] };
        let mut gram = self.gram;
        for i in 0..gram.len() / columns.max(1) {
            for j in 0..i {
                gram[i * columns + j] *= share;
                gram[j * columns + i] = gram[i * columns + j];
            }
            gram[i * columns + i] = squares[i];
        }
        let (target_mean, weight) = (self.target * share, self.weight / pass.unit);
        Moments { means, squares, largest, cross, target_mean, gram, weight }
    }
}

#[inline(always)]
fn combine(tally: &mut Tally, [sum, square, cross, size]: Tally) {
    *tally = [tally[0] + sum, tally[1] + square, tally[2] + cross, if size > tally[3] { size } else { tally[3] }];
}

/// One row in the frame: its dense columns, and the other entries seen so far.
#[derive(Default)]
pub(super) struct Scattered {
    dense: Vec<f64>,
    entries: Vec<(usize, f64)>,
}

impl Scattered {
    /// Adds to `gram` every product that involves a sparse entry or an indicator of the row.
    pub fn add_products(&mut self, pass: &Pass<'_>, row: Row<'_>, weight: f64, gram: &mut [f64]) {
        let Frame { shift, scale } = pass.frame;
        self.entries.clear();
        self.dense.clear();
        self.dense.extend(f64::dense(row).iter().zip(shift).zip(scale).map(|((x, c), s)| (x - c) * s));
        for_each_scattered(row, |column, value| {
            let (z, products) = (value * scale[column], &mut gram[column * scale.len()..][..column]);
            products.iter_mut().zip(&self.dense).for_each(|(sum, other)| *sum += weight * z * other);
            self.entries.iter().for_each(|&(earlier, other)| products[earlier] += weight * z * other);
            self.entries.push((column, z));
        });
    }
}
