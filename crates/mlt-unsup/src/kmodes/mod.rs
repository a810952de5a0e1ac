//! k-modes (Huang, 1998): centres that locally minimise the sum of Hamming distances from each row to its nearest.
//!
//! A row is `width` codes, each the number of a level of its column, counted from 0. `u32::MAX` matches nothing, not
//! even itself. Starts and the repair of empty clusters are those of [k-means](crate::kmeans).

mod descent;
mod strips;
#[cfg(test)]
mod tests;

use mlt_core::{Context, Fit, Result, Status, Stop, check, limits};

use self::descent::Rows;
use self::strips::Strips;
use crate::kmeans::{check_shape, count_starts};

/// The code of a missing or unknown level.
const MISSING: u32 = u32::MAX;

/// The settings of k-modes.
///
/// ```
/// use mlt_core::Context;
/// use mlt_unsup::KModes;
/// let codes = [[0, 0, 0], [0, 0, 0], [0, 0, 1], [2, 2, 2], [2, 2, 2]];
/// let modes = KModes::new(2).fit(codes.as_flattened(), 3, &Context::default())?.model;
/// assert_eq!(modes.cost(), 1.0);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KModes {
    k: usize,
    init: Option<Vec<u32>>,
    max_iter: usize,
    starts: Option<usize>,
}

impl KModes {
    /// Asks for `k` clusters. Fewer distinct rows than that give fewer clusters.
    pub fn new(k: usize) -> Self {
        Self { k, init: None, max_iter: 300, starts: None }
    }

    /// Starts once, from these `k` rows of codes.
    #[must_use]
    pub fn init(self, init: Option<Vec<u32>>) -> Self {
        Self { init, ..self }
    }

    /// Sets the most iterations of a start. The default is 300.
    #[must_use]
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// Sets the number of random starts, of which the best is kept. By default it is 10, or fewer on large data.
    #[must_use]
    pub fn starts(self, starts: impl Into<Option<usize>>) -> Self {
        Self { starts: starts.into(), ..self }
    }

    /// Clusters rows of `width` codes, which number the levels of each column from 0; `u32::MAX` matches nothing. If
    /// cancelled, it returns the best centres so far.
    ///
    /// # Errors
    /// If `k` is 0 or above the number of rows, a length does not fit, or `k` times the number of levels is absurd.
    pub fn fit(&self, codes: &[u32], width: usize, cx: &Context<'_>) -> Result<Fit<Modes>> {
        check_shape(self.k, count_rows(codes, width)?, width, self.init.as_ref().map(Vec::len))?;
        let starts = count_starts(self.starts, self.init.is_some(), codes.len().saturating_mul(self.k + 8) / 16)?;
        let (rows, mut best) = (Rows::new(codes, width, self.k)?, None::<Fit<Modes>>);
        for start in 0..starts {
            let is_cancelled = |_| cx.report("clustering", start as f64 / starts as f64).is_break();
            let mut rng = cx.seed().derive("k-modes").nth(start as u64).rng();
            let centres = self.init.clone().unwrap_or_else(|| rows.start(self.k, &mut rng, || is_cancelled(0)));
            let (model, status, iterations) = rows.descend(centres, self.max_iter, is_cancelled);
            let stop = Stop { iterations, objective: Some(model.cost), ..Stop::new(status) };
            let kept = best.take().filter(|best| best.model.cost <= model.cost).unwrap_or(Fit { model, stop });
            if status == Status::Cancelled {
                return Ok(Fit { stop: Stop { status, ..kept.stop }, ..kept });
            }
            best = Some(kept);
        }
        Ok(best.unwrap_or_else(|| unreachable!("there is at least one start")))
    }
}

fn count_rows(codes: &[u32], width: usize) -> Result<usize> {
    check::enough("clustering", "column", 1, width)?;
    check::length("codes", codes.len() / width * width, codes.len())?;
    check::within("rows", codes.len() / width, limits::ROWS)?;
    Ok(codes.len() / width)
}

/// The centres of k-modes, and what fitting found about them. No fitted cluster is empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Modes {
    centres: Vec<u32>,
    width: usize,
    sizes: Vec<usize>,
    cost: f64,
    labels: Vec<u32>,
}

impl Modes {
    /// Takes centres of `width` codes each, to assign rows to. They have no rows of their own, and so no cost.
    ///
    /// # Errors
    /// If the codes do not fill at least one centre of at least one column.
    pub fn new(centres: Vec<u32>, width: usize) -> Result<Self> {
        let k = count_rows(&centres, width)?;
        check::enough("clustering", "centre", 1, k)?;
        Ok(Self { centres, width, sizes: vec![0; k], cost: 0.0, labels: Vec::new() })
    }

    /// Returns the centres, one after another.
    pub fn centres(&self) -> &[u32] {
        &self.centres
    }

    /// Returns the number of codes in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Returns how many rows each cluster has.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Returns the sum of the Hamming distances of all rows to their nearest centres.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// Returns the cluster of each row.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// Writes the nearest centre of each row of `codes`, the first among equals.
    ///
    /// # Errors
    /// If `codes` does not hold one row for each entry of `out`.
    pub fn assign(&self, codes: &[u32], out: &mut [u32]) -> Result<()> {
        check::length("codes", out.len().saturating_mul(self.width), codes.len())?;
        out.copy_from_slice(&Strips::new(codes, self.width).nearest(&self.centres, out.len()).0);
        Ok(())
    }
}
