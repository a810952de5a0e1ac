//! The scores of a random few of the measured rows, kept as they pass by.

use std::ops::Range;

use mlt_core::Seed;
use mlt_core::loss::probabilities;

/// With this many rows, a share is known to within the width of a line.
const ROWS: usize = 20_000;
/// The most scores to keep, which leaves fewer rows where there are many classes.
const SCORES: usize = 1 << 20;

#[derive(Debug)]
pub struct Sample {
    /// Increasing positions among the measured rows.
    positions: Vec<usize>,
    outputs: usize,
    scores: Vec<f64>,
    seed: Seed,
}

impl Sample {
    pub fn new(rows: usize, outputs: usize, seed: Seed) -> Self {
        let seed = seed.derive("diagnosis");
        Self { positions: spread(rows, ROWS.min(SCORES / outputs), seed).collect(), outputs, scores: Vec::new(), seed }
    }

    /// Takes its own from the `scores` of the next `range` of rows.
    pub fn offer(&mut self, range: Range<usize>, scores: &[f64]) {
        let due = self.positions[self.scores.len() / self.outputs..].iter().take_while(|&&at| at < range.end);
        self.scores.extend(due.flat_map(|at| &scores[(at - range.start) * self.outputs..][..self.outputs]));
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Returns each row's position and scores.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.positions.iter().copied().zip(self.scores.chunks_exact(self.outputs))
    }

    /// Returns at `most` so many of the rows.
    pub fn some(&self, most: usize) -> impl Iterator<Item = (usize, &[f64])> {
        let row = |at: usize| (self.positions[at], &self.scores[at * self.outputs..][..self.outputs]);
        spread(self.len(), most, self.seed.derive("fewer")).map(row)
    }

    /// Returns each row's probabilities of the `classes`, one row after another.
    pub fn chances(&self, classes: usize) -> Vec<f64> {
        let mut chances = vec![0.0; self.len() * classes];
        self.iter().zip(chances.chunks_exact_mut(classes)).for_each(|((_, scores), out)| probabilities(scores, out));
        chances
    }
}

/// Draws one of `count` places from each of at `most` so many equal stretches, so that no period in the rows can matter.
pub fn spread(count: usize, most: usize, seed: Seed) -> impl Iterator<Item = usize> {
    let stretches = most.min(count) as u64;
    (0..stretches).map(move |at| {
        let [start, end] = [at, at + 1].map(|at| at * count as u64 / stretches);
        (start + seed.nth(at).bits() % (end - start)) as usize
    })
}
