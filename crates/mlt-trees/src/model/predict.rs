//! Scores of one row and of many.
//!
//! Invariant: every path adds a row's leaves in the order of the trees, so a row has the same bits alone and in a batch.

use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Predictor, Result, Row, check};

use super::Ensemble;
use super::keys::{self, Writer};
use super::packed::{Packed, Step};
use super::tree::widen;
use super::walk::{self, LANES};

/// The most keys of a row that are held on the stack; a smaller array, quicker to clear, serves narrow rows.
const STACK_KEYS: [usize; 2] = [128, 2048];
/// The keys of the rows that pass through one tree before the next: within the first cache if the trees are small,
/// and within the second if they are so large that fetching a tree costs more than fetching the keys. Empirical.
const TILE_KEYS: [usize; 2] = [1 << 11, 1 << 16];
/// The leaves up to which all trees stay in the second cache.
const CACHED_LEAVES: usize = 1 << 14;
/// The cells that can be written as keys for the price of one step of a plain walk, with its wrong guesses. Empirical.
const CELLS_PER_STEP: usize = 8;

impl Ensemble {
    fn writer(&self) -> Writer<'_> {
        Writer { cells: self.cells, spans: &self.spans }
    }

    /// Tells whether writing all keys of the row is possible, and quicker than fetching the cells that are tested.
    fn writes_keys(&self, row: Row<'_>) -> bool {
        self.writer().takes(row) && self.cells.count() <= CELLS_PER_STEP * self.steps.max(LANES)
    }

    #[inline(always)]
    fn add(&self, tree: &Packed, leaf: &Step, sums: &mut [f64]) {
        match (tree.output, sums) {
            (Some(output), sums) => sums[output as usize] += self.scale * f64::from_bits(leaf.bits),
            (None, [sum]) => {
                *sum +=
                    tree.entries[widen(&leaf.range())].last().map_or(0.0, |&(class, share)| f64::from(class) * share);
            }
            (None, sums) => {
                tree.entries[widen(&leaf.range())].iter().for_each(|&(class, value)| sums[class as usize] += value);
            }
        }
    }

    #[inline]
    fn finish(&self, is_finite: bool, sums: &mut [f64]) {
        if is_finite { self.combine.finish(self.trees.len(), self.scale, sums) } else { sums.fill(f64::NAN) }
    }

    /// Adds the leaves of all trees for the keys of one row.
    fn add_row<const SETS: bool>(&self, keys: &[u64], sums: &mut [f64]) {
        for trees in self.trees.chunks(LANES) {
            let leaves = walk::leaves::<1, SETS>(|lane| &trees[lane.min(trees.len() - 1)], self.cells, [keys; LANES]);
            trees.iter().zip(leaves).for_each(|(tree, leaf)| self.add(tree, leaf, sums));
        }
    }

    fn add_on_stack<const KEYS: usize>(&self, row: Row<'_>, sums: &mut [f64]) -> bool {
        let mut keys = [0; KEYS];
        let is_finite = self.writer().write::<1>(row, 0, &mut keys);
        if self.has_sets {
            self.add_row::<true>(&keys, sums)
        } else {
            self.add_row::<false>(&keys, sums)
        }
        is_finite
    }

    /// Scores rows a tile at a time, and each tile a tree at a time.
    #[inline(always)]
    fn score_tiles<const SETS: bool>(&self, x: &Features<'_>, rows: Range<usize>, out: &mut [f64]) {
        let (outputs, group) = (self.n_outputs(), LANES * keys::slots(self.cells));
        let groups = (TILE_KEYS[usize::from(self.leaves > CACHED_LEAVES)] / group).clamp(1, rows.len().div_ceil(LANES));
        let (mut keys, mut are_finite) = (vec![0; groups * group], vec![true; groups * LANES]);
        for (first, out) in rows.step_by(groups * LANES).zip(out.chunks_mut(groups * LANES * outputs)) {
            for (index, sums) in out.chunks_exact_mut(outputs).enumerate() {
                let keys = &mut keys[index / LANES * group..][..group];
                are_finite[index] = self.writer().write::<LANES>(x.row(first + index), index % LANES, keys);
                self.combine.start(sums);
            }
            for tree in &self.trees {
                for (keys, out) in keys.chunks(group).zip(out.chunks_mut(LANES * outputs)) {
                    let leaves = walk::leaves::<LANES, SETS>(|_| tree, self.cells, [keys; LANES]);
                    if let (Some(_), 1, Some(sums)) = (tree.output, outputs, out.first_chunk_mut::<LANES>()) {
                        sums.iter_mut()
                            .zip(leaves)
                            .for_each(|(sum, leaf)| *sum += self.scale * f64::from_bits(leaf.bits));
                    } else {
                        out.chunks_mut(outputs).zip(leaves).for_each(|(sums, leaf)| self.add(tree, leaf, sums));
                    }
                }
            }
            out.chunks_exact_mut(outputs).zip(&are_finite).for_each(|(sums, &is_finite)| self.finish(is_finite, sums));
        }
    }

    /// Scores rows that store few of their numbers, by changing only those keys of a row of zeros.
    fn score_scattered(&self, x: &Features<'_>, rows: Range<usize>, out: &mut [f64]) {
        let mut keys = self.writer().zeros();
        for (row, sums) in rows.map(|row| x.row(row)).zip(out.chunks_exact_mut(self.n_outputs())) {
            self.combine.start(sums);
            self.writer().scatter(row, &mut keys, |value| value);
            self.add_row::<false>(&keys, sums);
            self.writer().scatter(row, &mut keys, |_| 0.0);
            self.finish(row.first(f64::is_infinite).is_none(), sums);
        }
    }

    /// Scores each of `rows` by those trees of which `counts(tree, row)` holds, or with NaN if there are none.
    pub(crate) fn score_among(
        &self,
        x: &Features<'_>,
        rows: Range<usize>,
        counts: impl Fn(usize, usize) -> bool,
        out: &mut [f64],
    ) {
        let (outputs, mut voters, mut listed) = (self.n_outputs(), vec![0; rows.len()], vec![0; rows.len()]);
        out.chunks_exact_mut(outputs).for_each(|sums| self.combine.start(sums));
        let slots = keys::slots(self.cells);
        let has_keys = slots <= STACK_KEYS[1] && !rows.is_empty() && self.writes_keys(x.row(rows.start));
        let mut keys = vec![0; if has_keys { rows.len() * slots } else { 0 }];
        for (row, keys) in rows.clone().zip(keys.chunks_exact_mut(slots)) {
            self.writer().write::<1>(x.row(row), 0, keys);
        }
        for (index, tree) in self.trees.iter().enumerate() {
            let mut count = 0;
            for (at, row) in rows.clone().enumerate() {
                listed[count] = at;
                count += usize::from(counts(index, row));
            }
            for group in listed[..count].chunks(LANES) {
                let keys_of = |lane: usize| &keys[group[lane.min(group.len() - 1)] * slots..][..slots];
                let leaves =
                    has_keys.then(|| walk::leaves::<1, true>(|_| tree, self.cells, std::array::from_fn(keys_of)));
                for (lane, &at) in group.iter().enumerate() {
                    let leaf = leaves.map_or_else(|| walk::leaf(tree, x.row(rows.start + at)), |leaves| leaves[lane]);
                    self.add(tree, leaf, &mut out[at * outputs..][..outputs]);
                    voters[at] += 1;
                }
            }
        }
        for (sums, voters) in out.chunks_exact_mut(outputs).zip(voters) {
            if voters > 0 { self.combine.finish(voters, self.scale, sums) } else { sums.fill(f64::NAN) }
        }
    }

    fn score_block(&self, x: &Features<'_>, rows: Range<usize>, out: &mut [f64]) {
        let scatters = self.cells.categories == 0 && self.cells.count() <= CELLS_PER_STEP * self.steps * rows.len();
        if rows.len() >= LANES && self.writes_keys(x.row(rows.start)) {
            match self.has_sets {
                true => self.score_tiles::<true>(x, rows, out),
                false => self.score_tiles::<false>(x, rows, out),
            }
        } else if rows.len() >= LANES && scatters && !self.writer().takes(x.row(rows.start)) {
            self.score_scattered(x, rows, out);
        } else {
            rows.zip(out.chunks_exact_mut(self.n_outputs())).for_each(|(row, out)| self.score_row(x.row(row), out));
        }
    }
}

impl Predictor for Ensemble {
    fn n_features(&self) -> usize {
        self.cells.columns
    }

    fn n_outputs(&self) -> usize {
        self.combine.n_outputs()
    }

    fn takes_gaps(&self) -> bool {
        true
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        self.combine.start(out);
        let slots = if self.trees.len() > 1 && self.writes_keys(row) { keys::slots(self.cells) } else { usize::MAX };
        let is_finite = if slots <= STACK_KEYS[0] {
            self.add_on_stack::<{ STACK_KEYS[0] }>(row, out)
        } else if slots <= STACK_KEYS[1] {
            self.add_on_stack::<{ STACK_KEYS[1] }>(row, out)
        } else {
            self.trees.iter().for_each(|tree| self.add(tree, walk::leaf(tree, row), out));
            row.first(f64::is_infinite).is_none()
        };
        self.finish(is_finite, out);
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        check::scored(self, x, out, |out| {
            // A large tree is fetched once for each block, so blocks must not be small.
            let least = if self.leaves > CACHED_LEAVES { (x.n_rows() / 8).clamp(LANES, 1024) } else { LANES };
            let blocks = Blocks::new(x.n_rows(), self.work() + x.entries_per_row()).at_least(least);
            blocks.for_each_mut(out, self.n_outputs(), |rows, out| self.score_block(x, rows, out));
        })
    }
}
