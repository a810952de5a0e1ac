//! A sample of the rows on a plane, to look at.
//!
//! Components give their own plane. For clusters it is that of the sample's two leading components, in the space where
//! distances were measured. Symbols become indicators there, so that a squared distance is twice the Hamming distance. A
//! wide space is first folded by signed hashing (Weinberger and others, 2009), which keeps distances on average.
//!
//! Invariant: the work is bounded whatever the number of rows.

use mlt_core::{Context, Features, Predictor, Seed};
use mlt_unsup::{Components, Pca};

const MOST_ROWS: usize = 2000;
/// The most stored values in the sample, unless that would leave fewer than [`LEAST_ROWS`].
const MOST_VALUES: usize = 1 << 20;
const LEAST_ROWS: usize = 20;
/// The most dimensions that are searched for the plane.
const MOST_DIMENSIONS: usize = 192;

/// Some rows on a plane.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Map {
    /// Where each sampled row lies. With a single component, the second coordinate is the row's number, from 1.
    pub points: Vec<(f64, f64)>,
    /// Each sampled row's cluster; empty for components.
    pub labels: Vec<u32>,
    /// Each axis's share of the variance: of all rows for components, and of the sample for clusters.
    pub shares: Vec<f64>,
    /// Whether the features were too many, and were folded at random into fewer.
    pub folded: bool,
}

impl Map {
    pub(super) fn of_components(model: &Components, x: &Features<'_>, seed: Seed) -> Option<Self> {
        let k = model.n_outputs();
        let rows = sample(x.n_rows(), x.entries_per_row() * k.div_ceil(32), seed);
        let mut scores = vec![0.0; rows.len() * k];
        model.scores(&x.select(&rows), &mut scores).ok()?;
        let point = |(own, &row): (&[f64], &u32)| (own[0], own.get(1).copied().unwrap_or(f64::from(row) + 1.0));
        let (points, shares) = (scores.chunks(k).zip(&rows).map(point).collect(), model.shares()[..k.min(2)].to_vec());
        Some(Self { points, shares, ..Self::default() })
    }

    /// `scales` has each column's factor inside the distance.
    pub(super) fn of_numbers(x: &Features<'_>, scales: &[f64], labels: &[u32], seed: Seed) -> Option<Self> {
        let (rows, mut space) = (sample(x.n_rows(), x.entries_per_row(), seed), Space::new(x.n_columns(), seed));
        for &row in &rows {
            space.start_point();
            x.row(row as usize).for_each(|column, value| space.add(column, value * scales[column]));
        }
        space.flatten(&rows, labels)
    }

    /// `levels` has the number of symbols that each position can take.
    pub(super) fn of_symbols(symbols: &[u32], levels: &[usize], labels: &[u32], seed: Seed) -> Option<Self> {
        let (width, mut space) = (levels.len(), Space::new(levels.iter().sum(), seed));
        let rows = sample(labels.len(), width, seed);
        for point in rows.iter().map(|&row| &symbols[row as usize * width..][..width]) {
            space.start_point();
            let mut first = 0;
            for (&symbol, &count) in point.iter().zip(levels) {
                if (symbol as usize) < count {
                    space.add(first + symbol as usize, 1.0);
                }
                first += count;
            }
        }
        space.flatten(&rows, labels)
    }
}

/// Draws one row from each of some equal stretches of the rows.
fn sample(rows: usize, values_per_row: usize, seed: Seed) -> Vec<u32> {
    let count = (MOST_VALUES / values_per_row.max(1)).clamp(LEAST_ROWS, MOST_ROWS).min(rows);
    let (mut rng, start) = (seed.derive("map").rng(), |stretch: usize| stretch * rows / count);
    (0..count).map(|stretch| (start(stretch) + rng.below(start(stretch + 1) - start(stretch))) as u32).collect()
}

/// Points in few dimensions, one after another.
struct Space {
    values: Vec<f64>,
    dimensions: usize,
    folding: Option<Seed>,
}

impl Space {
    fn new(columns: usize, seed: Seed) -> Self {
        let folding = (columns > MOST_DIMENSIONS).then(|| seed.derive("folding"));
        Self { values: Vec::new(), dimensions: columns.clamp(2, MOST_DIMENSIONS), folding }
    }

    fn start_point(&mut self) {
        self.values.resize(self.values.len() + self.dimensions, 0.0);
    }

    #[inline]
    fn add(&mut self, column: usize, value: f64) {
        let (dimension, sign) = self.folding.map_or((column, 1.0), |seed| {
            let hash = seed.nth(column as u64).bits();
            ((hash >> 1) as usize % MOST_DIMENSIONS, 1.0 - 2.0 * (hash & 1) as f64)
        });
        let first = self.values.len() - self.dimensions;
        self.values[first + dimension] += sign * value;
    }

    /// Projects the points, which are those of the `rows`. Rows that are all equal have no plane.
    fn flatten(self, rows: &[u32], labels: &[u32]) -> Option<Map> {
        let x = Features::dense(&self.values[..], rows.len(), self.dimensions).ok()?;
        let plane = Pca::new(2).exact(true).fit(&x, &Context::default()).ok()?.model;
        let mut scores = vec![0.0; 2 * rows.len()];
        plane.scores(&x, &mut scores).ok()?;
        let points = scores.chunks(2).map(|own| (own[0], own[1])).collect();
        let labels = rows.iter().map(|&row| labels[row as usize]).collect();
        Some(Map { points, labels, shares: plane.shares().to_vec(), folded: self.folding.is_some() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distance(a: (f64, f64), b: (f64, f64)) -> f64 {
        (a.0 - b.0).hypot(a.1 - b.1)
    }

    #[test]
    fn three_rows_keep_their_scaled_distances() -> mlt_core::Result<()> {
        let x = Features::dense(&[0.0, 0.0, 7.0, 3.0, 0.0, 7.0, 0.0, 40.0, 7.0], 3, 3)?;
        let points = Map::of_numbers(&x, &[1.0, 0.1, 1.0], &[0, 0, 1], Seed::default()).unwrap().points;
        assert!((distance(points[1], points[2]) - 5.0).abs() < 1e-9);
        assert!((distance(points[0], points[1]) - 3.0).abs() < 1e-9);
        Ok(())
    }

    #[test]
    fn a_squared_distance_on_the_map_is_twice_the_hamming_distance() {
        let symbols = [0, 0, 0, 0, 1, 0, 1, 1, 2];
        let map = Map::of_symbols(&symbols, &[2, 2, 3], &[0; 3], Seed::default()).unwrap();
        assert!((distance(map.points[0], map.points[2]).powi(2) - 6.0).abs() < 1e-9);
        assert!((distance(map.points[0], map.points[1]).powi(2) - 2.0).abs() < 1e-9);
    }
}
