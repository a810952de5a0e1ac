//! Boosting on one set of rows, a round at a time.

use std::sync::Mutex;

use mlt_core::parallel::Blocks;
use mlt_core::{Context, Dataset, Error, Result, Seed, Trace};

use super::Settings;
use super::sheet::{Goal, Sheet};
use crate::bins::{Binned, Resolution};
use crate::grow::{Grower, Grown, Growth, Newton};
use crate::model::{Cells, Combine, Ensemble, Packed, Rule};

/// The largest Newton step on a logit. Beyond it the quadratic model means nothing, as for a rare class. Empirical.
const MOST_STEP: f64 = 10.0;
/// A row whose gradient is below this share of the mean size is left out of a tree. Empirical.
const NEGLIGIBLE: f64 = 0.05;
/// The rows for which a column gets one bin, on average, where they are few.
const ROWS_PER_BIN: f64 = 3.0;
/// The least weight of a level with a bin of its own.
const LEAST_LEVEL: f64 = 2.0;

/// Coded rows, with their targets.
#[derive(Debug)]
struct Part<'a> {
    x: Binned,
    sheet: Sheet<'a>,
    /// The rows that have weight, unless that is all.
    weighty: Option<Vec<u32>>,
}

impl<'a> Part<'a> {
    fn new(x: Binned, sheet: Sheet<'a>, data: &Dataset<'_>) -> Self {
        Self { x, sheet, weighty: data.weights().map(|_| data.weighty_rows()) }
    }

    fn list(&self, rows: &mut Vec<u32>) {
        rows.clear();
        match &self.weighty {
            Some(weighty) => rows.extend(weighty),
            None => rows.extend(0..self.x.n_rows as u32),
        }
    }
}

/// The memory in which one thread grows trees.
#[derive(Debug, Default)]
struct Bench {
    grower: Grower,
    terms: Vec<i64>,
    rows: Vec<u32>,
    /// The rows that a tree is not grown on.
    others: Vec<u32>,
}

/// What all trees of a round read.
#[derive(Debug)]
struct Shared<'a> {
    settings: Settings,
    train: Part<'a>,
    valid: Option<Part<'a>>,
    cells: Cells,
    combine: Combine,
    benches: Mutex<Vec<Bench>>,
}

/// A model in the making, with its scores on training rows and perhaps on validation rows.
#[derive(Debug)]
pub(super) struct Run<'a> {
    shared: Shared<'a>,
    scores: [Vec<f64>; 2],
    trees: Vec<Packed>,
    /// After each number of rounds: the number of trees.
    ends: Vec<usize>,
}

impl<'a> Run<'a> {
    pub(super) fn new(settings: Settings, data: &'a Dataset<'_>, valid: Option<&'a Dataset<'_>>) -> Result<Self> {
        let goal = Goal::of(data);
        let mut sheet = Sheet::new(goal, data);
        let bins = ((sheet.total / ROWS_PER_BIN) as usize).clamp(32, Resolution::BYTE.bins);
        let one_row = data.weights().map_or(1.0, |weights| weights.iter().sum::<f64>() / sheet.total);
        let weight_of = |rows: f64| rows * one_row.min(1.0) * (1.0 - 1e-9);
        let least_stored = weight_of(settings.min_leaf as f64);
        let x = Binned::new(
            data,
            Resolution { bins, least_level: weight_of(LEAST_LEVEL).min(least_stored), least_stored },
        )?;
        let mut base = goal.base(sheet.counts.as_deref());
        let mut scores = [sheet.start(&base), Vec::new()];
        let valid = valid.map(|valid| {
            let unsuited = Error::Unsupported { by: "validation", what: "targets that the training rows cannot have" };
            let mut sheet = Sheet::new(goal.on(valid.targets()).ok_or(unsuited)?, valid);
            scores[1] = sheet.start(&base);
            x.apply(valid.features()).map(|x| Part::new(x, sheet, valid))
        });
        if let Goal::Squared(_, units) = goal {
            base[0] = units.outward(base[0]);
        }
        let (valid, cells, combine) = (valid.transpose()?, Cells::of(data.features()), Combine::Sum { base });
        let shared =
            Shared { settings, train: Part::new(x, sheet, data), valid, cells, combine, benches: <_>::default() };
        Ok(Self { shared, scores, trees: Vec::new(), ends: vec![0] })
    }

    /// Returns the number of rounds so far.
    pub(super) fn rounds(&self) -> usize {
        self.ends.len() - 1
    }

    /// Returns about what a round costs, in multiply-adds.
    pub(super) fn work(&self) -> usize {
        let (x, leaves) = (&self.shared.train.x, self.shared.settings.leaves);
        let leaves = leaves.min(x.n_rows / self.shared.settings.min_leaf);
        (16 * x.n_rows * (x.entries_per_row + 8) + 16 * leaves * x.bins.n_slots()) * self.shared.combine.n_outputs()
    }

    /// Adds a tree for each output that has a split worth making, and tells whether a further round could add any.
    pub(super) fn round(&mut self, seed: Seed) -> Result<bool> {
        let (shared, seed) = (&self.shared, seed.nth(self.rounds() as u64));
        let (outputs, work) = (shared.combine.n_outputs(), self.work());
        let [train, valid] = &mut self.scores;
        let mut valid = valid.chunks_mut(shared.valid.as_ref().map_or(1, |valid| valid.x.n_rows));
        let mut own: Vec<_> = train.chunks_mut(shared.train.x.n_rows).map(|train| (train, valid.next())).collect();
        let grown = Blocks::new(outputs, work / outputs).map_mut(&mut own, 1, |outputs, own| {
            let benches = || shared.benches.lock().expect("no holder of the lock panics");
            let mut bench = benches().pop().unwrap_or_default();
            let grow = |(output, (train, valid)): (usize, &mut (&mut [f64], Option<&mut [f64]>))| {
                shared.tree(&mut bench, output, (train, valid.as_deref_mut()), seed.nth(output as u64))
            };
            let trees: Vec<_> = outputs.zip(own).filter_map(grow).collect();
            benches().push(bench);
            trees
        });
        let before = self.trees.len();
        for tree in grown.into_iter().flatten() {
            self.trees.push(tree?);
        }
        if self.trees.len() == before && self.shared.settings.rows == 1.0 {
            return Ok(false);
        }
        self.ends.push(self.trees.len());
        self.shared.train.sheet.normalise(&self.scores[0]);
        self.shared.valid.iter_mut().for_each(|valid| valid.sheet.normalise(&self.scores[1]));
        Ok(true)
    }

    /// Returns the mean loss on the training rows, in the targets' units.
    pub(super) fn training_loss(&self) -> f64 {
        let sheet = &self.shared.train.sheet;
        sheet.loss(&self.scores[0]) / sheet.total * self.shared.unit() * self.shared.unit()
    }

    /// Traces the training loss. That costs a pass over the rows, so it is done after 0, 1, 2, 3, 4, 6, 8, 12, … rounds.
    pub(super) fn trace(&self, cx: &Context<'_>) {
        let rounds = self.rounds();
        if rounds == 0 || rounds >> rounds.trailing_zeros() <= 3 {
            cx.trace(|| Trace::loss(rounds, self.training_loss()));
        }
    }

    /// Returns the mean loss on the validation rows, in a unit that stays the same; 0 if they have no weight.
    pub(super) fn validation_loss(&self) -> f64 {
        let weighty = self.shared.valid.as_ref().filter(|valid| valid.sheet.total > 0.0);
        weighty.map_or(0.0, |valid| valid.sheet.loss(&self.scores[1]) / valid.sheet.total)
    }

    /// Returns the model of the first `rounds`.
    pub(super) fn finish(mut self, rounds: usize) -> Result<Ensemble> {
        self.trees.truncate(self.ends[rounds]);
        Ensemble::of_packed(self.trees, self.shared.cells, self.shared.combine)
    }
}

impl Shared<'_> {
    /// Returns what a score of 1 stands for.
    fn unit(&self) -> f64 {
        if let Goal::Squared(_, units) = self.train.sheet.goal { units.spread } else { 1.0 }
    }

    /// Grows one output's tree, and adds it to that output's training and validation scores.
    fn tree(
        &self,
        bench: &mut Bench,
        output: usize,
        (scores, valid_scores): (&mut [f64], Option<&mut [f64]>),
        seed: Seed,
    ) -> Option<Result<Packed>> {
        let (Part { x, sheet, .. }, settings) = (&self.train, &self.settings);
        bench.terms.resize(x.n_rows, 0);
        let (scales, mean) = sheet.derive(output, scores, &mut bench.terms);
        let share = self.choose_rows(bench, mean, seed.derive("rows"));
        if bench.rows.is_empty() {
            return None;
        }
        let counts = sheet.counts.as_deref();
        let newton = Newton { terms: &bench.terms, counts, scales, l2: settings.l2 };
        let growth = Growth {
            leaves: settings.leaves,
            min_leaf: 0.5 + (settings.min_leaf as f64 - 0.5) * share,
            columns: (settings.columns * x.bins.live.len() as f64).ceil() as usize,
            parallel: self.combine.n_outputs() == 1 || x.n_rows >= 1 << 16,
            ..Growth::default()
        };
        let grown = bench.grower.grow(x, &newton, std::mem::take(&mut bench.rows), &growth, seed);
        let tree = (grown.nodes.len() > 1).then(|| {
            let most = if matches!(sheet.goal, Goal::Squared(..)) { f64::MAX } else { MOST_STEP };
            let step = |node: usize| settings.rate * newton.step(grown.sums(node)).clamp(-most, most);
            let steps: Vec<f64> = (0..grown.nodes.len()).map(step).collect();
            add_leaves(&grown, &steps, scores);
            let mut follow = |x: &Binned, rows: &mut [u32], scores: &mut [f64]| {
                bench.grower.partitioner.route(&grown, x, rows, |leaf, rows| add(steps[leaf], rows, 0, scores));
            };
            follow(x, &mut bench.others, scores);
            if let (Some(valid), Some(scores)) = (&self.valid, valid_scores) {
                valid.list(&mut bench.others);
                follow(&valid.x, &mut bench.others, scores);
            }
            self.pack(&grown, &steps, output)
        });
        bench.rows = grown.rows;
        tree
    }

    /// Lists the rows to grow on, and the others. Returns the share of the weight that was not dropped as negligible.
    ///
    /// Rows that a classifier has learned well add next to nothing to either sum, since `h ≤ 2|g|` (Friedman, Hastie and
    /// Tibshirani, 2000, section 9). They are left out once they are half of all.
    fn choose_rows(&self, bench: &mut Bench, mean_gradient: f64, seed: Seed) -> f64 {
        let (Bench { terms, rows, others, .. }, sheet) = (bench, &self.train.sheet);
        self.train.list(rows);
        others.clear();
        let mut share = 1.0;
        if !matches!(sheet.goal, Goal::Squared(..)) {
            let least = (NEGLIGIBLE * mean_gradient) as u32;
            let size = |term: i64| Newton::unpack(term).0.unsigned_abs();
            let count = |row: u32| sheet.counts.as_ref().map_or(1.0, |counts| counts[row as usize]);
            let matters = |row: u32| f64::from(size(terms[row as usize])) >= f64::from(least) * count(row);
            let kept: f64 = match sheet.counts {
                Some(_) => rows.iter().filter(|&&row| matters(row)).map(|&row| count(row)).sum(),
                None => mlt_core::simd::vectorized(
                    #[inline(always)]
                    || terms.iter().map(|&term| u32::from(size(term) >= least)).sum::<u32>().into(),
                ),
            };
            if kept < 0.5 * sheet.total {
                share = kept / sheet.total;
                crate::grow::set_aside(rows, others, matters);
            }
        }
        if self.settings.rows < 1.0 {
            let limit = (self.settings.rows * u64::MAX as f64) as u64;
            crate::grow::set_aside(rows, others, |row| seed.nth(row.into()).bits() < limit);
        }
        share
    }

    fn pack(&self, grown: &Grown, steps: &[f64], output: usize) -> Result<Packed> {
        let counts = self.train.sheet.counts.as_deref();
        let mut weights = vec![0.0; grown.nodes.len()];
        for (at, node) in grown.nodes.iter().enumerate().rev() {
            weights[at] = match (node.split, counts) {
                (Some((_, left)), _) => weights[left] + weights[left + 1],
                (None, Some(counts)) => grown.rows_of(at).iter().map(|&row| counts[row as usize]).sum(),
                (None, None) => node.rows.len() as f64,
            };
        }
        let value = |node: usize| Rule::Number((steps[node] * self.unit()).clamp(f64::MIN, f64::MAX));
        let leaf = |node: usize, _: &mut _| grown.nodes[node].split.is_none().then(|| value(node));
        let mut tree = grown.plain(&self.train.x.bins, |node| weights[node], |gain| gain, leaf);
        tree.output = output as u32;
        Packed::new(&tree, self.cells, &self.combine)
    }
}

/// Adds each leaf's step to the scores of the rows that it was grown on, a block of scores at a time.
fn add_leaves(grown: &Grown, steps: &[f64], scores: &mut [f64]) {
    Blocks::new(scores.len(), 8).for_each_mut(scores, 1, |block, scores| {
        for leaf in grown.leaves() {
            let rows = grown.rows_of(leaf);
            let [first, end] = [block.start, block.end].map(|end| rows.partition_point(|&row| (row as usize) < end));
            add(steps[leaf], &rows[first..end], block.start, scores);
        }
    });
}

/// Adds `step` to the scores of `rows`, where `scores` begin at row `first`.
fn add(step: f64, rows: &[u32], first: usize, scores: &mut [f64]) {
    rows.iter().for_each(|&row| scores[row as usize - first] += step);
}
