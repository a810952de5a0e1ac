//! The stored rows, and scoring by them.

use std::cell::RefCell;
use std::sync::Arc;

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Predictor, Result, Row, check};
use mlt_unsup::{Index, Neighbour};

use super::vote::Voters;

/// The most rows in a batch. The more walk the index together, the less of it each has to fetch from memory.
const BATCH: usize = 1 << 14;
/// The most neighbours, and the most cells, that a batch holds.
const HELD: (usize, usize) = (1 << 21, 1 << 23);

thread_local! {
    static NEAREST: RefCell<Vec<Neighbour>> = const { RefCell::new(Vec::new()) };
}

/// Training rows that predict by the vote or the mean of the nearest. Clones share the rows.
///
/// A class's score is the logit of its share of the vote, where a share is at least `1e-6`. Tied votes give equal
/// scores, so the earliest class wins.
#[derive(Debug, Clone)]
pub struct NeighbourModel {
    pub(super) index: Arc<Index>,
    pub(super) voters: Voters,
    neighbors: usize,
}

impl NeighbourModel {
    pub(super) fn new(index: Index, voters: Voters, neighbors: usize) -> Self {
        Self { index: Arc::new(index), voters, neighbors }
    }

    /// Returns `k`.
    pub fn neighbors(&self) -> usize {
        self.neighbors
    }

    /// Returns the index of the training rows of positive weight.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Returns about how long scoring a row takes, in multiply-adds.
    pub fn work(&self) -> usize {
        self.index.work() + self.fetched() * (64 + self.index.rows().entries_per_row())
    }

    /// Returns how many rows are best scored in one call.
    pub fn batch(&self) -> usize {
        BATCH.min(HELD.0 / self.fetched()).min(HELD.1 / self.index.rows().entries_per_row().max(1)).max(1)
    }

    /// Returns how many rows are sure to fill the `k` places.
    fn fetched(&self) -> usize {
        self.neighbors.min(self.index.rows().n_rows())
    }
}

impl PartialEq for NeighbourModel {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.index.rows(), other.index.rows());
        let entries = |row: Row<'_>| {
            let mut entries = Vec::new();
            row.for_each(|column, value| entries.extend((value != 0.0).then_some((column, value))));
            entries
        };
        (self.neighbors, &self.voters, self.index.scales()) == (other.neighbors, &other.voters, other.index.scales())
            && (0..ours.n_rows()).all(|row| entries(ours.row(row)) == entries(theirs.row(row)))
    }
}

impl Predictor for NeighbourModel {
    fn n_features(&self) -> usize {
        self.index.rows().n_columns()
    }

    fn n_outputs(&self) -> usize {
        self.voters.n_outputs()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        NEAREST.with_borrow_mut(|nearest| {
            nearest.resize(self.fetched(), Neighbour::NONE);
            match self.index.nearest(row, nearest) {
                Ok(()) => self.voters.score(nearest, self.neighbors, out),
                Err(_) => out.fill(f64::NAN),
            }
        });
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let (outputs, fetched, batch) = (self.n_outputs(), self.fetched(), self.batch());
        check::scored(self, x, out, |out| {
            for (first, out) in (0..).step_by(batch).zip(out.chunks_mut(batch * outputs)) {
                let rows = x.slice(first..first + out.len() / outputs);
                // The cause of a NaN is looked up afterwards.
                let Ok(nearest) = self.index.nearest_to_each(&rows, fetched) else { return out.fill(f64::NAN) };
                Blocks::new(rows.n_rows(), 32 * (fetched + outputs)).for_each_mut(out, outputs, |rows, out| {
                    for (row, out) in rows.zip(out.chunks_exact_mut(outputs)) {
                        self.voters.score(&nearest[row * fetched..][..fetched], self.neighbors, out);
                    }
                });
            }
        })
    }
}
