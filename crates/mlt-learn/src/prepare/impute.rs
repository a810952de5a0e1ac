//! Filling missing numbers with the weighted mean of their column.
//!
//! The places of the gaps are kept, so that each fold of validation can fill them again from its own rows alone.

use mlt_core::Features;
use mlt_core::parallel::Blocks;
use mlt_core::table::Table;

use super::rows::Rows;

/// Where the encoded training rows lack a number.
#[derive(Debug, Default)]
pub struct Gaps {
    /// The numbers that are missing somewhere.
    slots: Vec<usize>,
    /// For each training row, for each of `slots`, whether it is missing there.
    missing: Vec<bool>,
}

impl Gaps {
    /// Finds the NaNs among the first `numbers` cells of the encoded `rows`, and returns them with every number's mean.
    pub fn find(table: &Table<'_>, rows: &Rows, numbers: usize, weights: Option<&[f64]>) -> (Self, Vec<f64>) {
        let x = rows.of(table.cells());
        let sums = Sums::over(&x, numbers, rows.len(), |position| (position, weights.map_or(1.0, |w| w[position])));
        let slots: Vec<usize> = (0..numbers).filter(|&slot| sums.gapped[slot]).collect();
        let mut missing = vec![false; rows.len() * slots.len()];
        if !slots.is_empty() {
            Blocks::new(rows.len(), numbers).for_each_mut(&mut missing, slots.len(), |positions, missing| {
                let mut cells = vec![0.0; x.n_columns()];
                for (position, missing) in positions.zip(missing.chunks_exact_mut(slots.len())) {
                    x.row(position).write(&mut cells);
                    missing.iter_mut().zip(&slots).for_each(|(missing, &slot)| *missing = cells[slot].is_nan());
                }
            });
        }
        (Self { slots, missing }, sums.means())
    }

    /// Returns the count of the numbers up to the last that has a gap, if any has.
    pub fn reach(&self) -> Option<usize> {
        self.slots.last().map(|last| last + 1)
    }

    /// Writes each number's entry of `fills` into its gaps, of which there are some, among `cells` in rows of `width`.
    pub fn fill(&self, cells: &mut [f64], width: usize, rows: &Rows, fills: &[f64]) {
        for (row, missing) in rows.iter().zip(self.missing.chunks_exact(self.slots.len())) {
            for (&slot, _) in self.slots.iter().zip(missing).filter(|(_, missing)| **missing) {
                cells[row * width + slot] = fills[slot];
            }
        }
    }
}

/// Returns the means of the first `numbers` cells of the encoded `rows` at the given `positions`, NaNs aside.
pub fn means(table: &Table<'_>, rows: &Rows, numbers: usize, positions: &[u32], weights: Option<&[f64]>) -> Vec<f64> {
    let weighted = |at: usize| (positions[at] as usize, weights.map_or(1.0, |weights| weights[positions[at] as usize]));
    Sums::over(&rows.of(table.cells()), numbers, positions.len(), weighted).means()
}

/// Returns the columns' means over a few evenly spaced rows. They fill gaps in new data where training had none, and
/// spare an array a pass of its own.
pub fn rough_means(x: &Features<'_>) -> Vec<f64> {
    let rows = x.n_rows();
    let taken = rows.min((rows / 16).clamp(64, 4096));
    Sums::over(x, x.n_columns(), taken, |at| (at * rows / taken, 1.0)).means()
}

/// Weighted sums of the numbers that are present, scaled so that they cannot overflow.
struct Sums {
    values: Vec<f64>,
    /// The weight of the rows that lack each number, and of all rows.
    lacking: Vec<f64>,
    total: f64,
    gapped: Vec<bool>,
}

impl Sums {
    /// Sums the first `numbers` columns of the `count` rows that `weighted` lists with their weights.
    fn over(x: &Features<'_>, numbers: usize, count: usize, weighted: impl Fn(usize) -> (usize, f64) + Sync) -> Self {
        let largest = (0..count).map(|at| weighted(at).1).fold(f64::MIN_POSITIVE, f64::max);
        let block = |block: std::ops::Range<usize>| {
            let zeros = || vec![0.0; numbers];
            let mut sums = Self { values: zeros(), lacking: zeros(), total: 0.0, gapped: vec![false; numbers] };
            for (row, weight) in block.map(&weighted) {
                let weight = weight / largest / count as f64;
                sums.total += weight;
                x.row(row).for_each(|slot, value| match sums.values.get_mut(slot) {
                    Some(_) if value.is_nan() => {
                        (sums.lacking[slot], sums.gapped[slot]) = (sums.lacking[slot] + weight, true)
                    }
                    Some(sum) => *sum += weight * value,
                    None => {}
                });
            }
            sums
        };
        Blocks::new(count, 2 * x.entries_per_row()).reduce(block, |all, part| {
            all.total += part.total;
            for slot in 0..numbers {
                all.values[slot] += part.values[slot];
                all.lacking[slot] += part.lacking[slot];
                all.gapped[slot] |= part.gapped[slot];
            }
        })
    }

    /// A number that no row has is filled with 0, which makes it constant.
    fn means(&self) -> Vec<f64> {
        let mean = |(sum, lacking): (&f64, &f64)| Some(sum / (self.total - lacking)).filter(|mean| mean.is_finite());
        self.values.iter().zip(&self.lacking).map(|parts| mean(parts).unwrap_or(0.0)).collect()
    }
}
