//! One start of k-modes: assign the rows, then give each centre the commonest level of each column.
//!
//! A centre keeps its level unless another is strictly commoner, so every change lowers the cost and the run ends.

use mlt_core::{Result, Rng, Seed, Status, check};

use super::strips::Strips;
use super::{MISSING, Modes};
use crate::kmeans::repair::{donors, drop_empty};
use crate::kmeans::seeding::greedy;
use crate::kmeans::{LAST_REPAIRS, MOST_VALUES};

/// The rows, prepared once for all starts.
pub(super) struct Rows<'a> {
    codes: &'a [u32],
    width: usize,
    strips: Strips,
    /// Where the levels of each column start among those of all columns, and where the last end.
    starts: Vec<usize>,
    /// The missing cells of each row: the part of its distance that no centre can remove.
    gaps: Vec<u32>,
}

impl<'a> Rows<'a> {
    pub fn new(codes: &'a [u32], width: usize, k: usize) -> Result<Self> {
        let (mut levels, mut gaps) = (vec![0; width], Vec::with_capacity(codes.len() / width));
        for row in codes.chunks_exact(width) {
            levels.iter_mut().zip(row).for_each(|(levels, code)| *levels = code.wrapping_add(1).max(*levels));
            gaps.push(row.iter().map(|&code| u32::from(code == MISSING)).sum());
        }
        let mut starts = vec![0_usize];
        (0..width).for_each(|column| starts.push(starts[column].saturating_add(levels[column] as usize)));
        check::within("pairs of a cluster and a level", starts[width].saturating_mul(k), MOST_VALUES)?;
        Ok(Self { codes, width, strips: Strips::new(codes, width), starts, gaps })
    }

    fn row(&self, row: usize) -> &[u32] {
        &self.codes[row * self.width..][..self.width]
    }

    fn copies(&self, rows: &[usize]) -> Vec<u32> {
        rows.iter().flat_map(|&row| self.row(row)).copied().collect()
    }

    /// Draws `k` rows as greedy k-means++ does.
    pub fn start(&self, k: usize, rng: &mut Rng, is_cancelled: impl Fn() -> bool) -> Vec<u32> {
        self.copies(&greedy(&vec![1.0; self.gaps.len()], k, rng, is_cancelled, |candidates, out| {
            self.strips.measure(&self.copies(candidates), out, candidates.len(), |index, distances, out| {
                out[index] = distances.map(|distance| distance as f32);
            });
        }))
    }

    /// Iterates from `centres`, and returns the result, why it stopped and the iterations done.
    pub fn descend(
        &self,
        mut centres: Vec<u32>,
        max_iter: usize,
        is_cancelled: impl Fn(usize) -> bool,
    ) -> (Modes, Status, usize) {
        let (width, levels) = (self.width, self.starts[self.width]);
        let mut counts = vec![0; centres.len() / width * levels];
        let mut counted = vec![MISSING; self.gaps.len()];
        let (mut iterations, mut status) = (0, Status::Budget);
        let mut modes = self.assign(centres);
        while iterations < max_iter {
            if is_cancelled(iterations) {
                status = Status::Cancelled;
                break;
            }
            iterations += 1;
            for (row, (&label, old)) in modes.labels.iter().zip(&mut counted).enumerate().filter(|(_, (a, b))| *a != *b)
            {
                if *old != MISSING {
                    self.count(row, -1, &mut counts[*old as usize * levels..]);
                }
                self.count(row, 1, &mut counts[label as usize * levels..]);
                *old = label;
            }
            centres = modes.centres.clone();
            for (cluster, centre) in centres.chunks_exact_mut(width).enumerate() {
                for (code, ends) in centre.iter_mut().zip(self.starts.windows(2)) {
                    let counts = &counts[cluster * levels..][ends[0]..ends[1]];
                    let mut most = counts.get(*code as usize).copied().unwrap_or(0);
                    for (level, &count) in counts.iter().enumerate() {
                        if count > most {
                            (*code, most) = (level as u32, count);
                        }
                    }
                }
            }
            if centres == modes.centres {
                status = Status::Converged;
                break;
            }
            modes = self.assign(centres);
        }
        modes.centres = drop_empty(&modes.centres, &mut modes.sizes, &mut modes.labels);
        (modes, status, iterations)
    }

    fn count(&self, row: usize, change: i32, counts: &mut [u32]) {
        for (&code, start) in self.row(row).iter().zip(&self.starts).filter(|(code, _)| **code != MISSING) {
            let count = &mut counts[start + code as usize];
            *count = count.wrapping_add_signed(change);
        }
    }

    /// Gives each row its nearest centre, and restarts empty clusters at distant rows.
    fn assign(&self, mut centres: Vec<u32>) -> Modes {
        let (width, mut repairs) = (self.width, 0);
        loop {
            let (labels, distances) = self.strips.nearest(&centres, self.gaps.len());
            let mut sizes = vec![0; centres.len() / width];
            labels.iter().for_each(|&label| sizes[label as usize] += 1);
            let mut pairs = Vec::new();
            if sizes.contains(&0) && repairs < LAST_REPAIRS {
                let excess: Vec<_> =
                    distances.iter().zip(&self.gaps).map(|(all, gaps)| f64::from(all - gaps)).collect();
                let key = |row| self.row(row).iter().fold(Seed::default(), |key, &code| key.nth(code.into())).bits();
                pairs = donors(&sizes, &labels, &excess, key);
            }
            if pairs.is_empty() {
                let cost = distances.iter().map(|&distance| u64::from(distance)).sum::<u64>() as f64;
                return Modes { centres, width, sizes, cost, labels };
            }
            for (cluster, row) in pairs {
                centres[cluster * width..][..width].copy_from_slice(self.row(row));
            }
            repairs += 1;
        }
    }
}
