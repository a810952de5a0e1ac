//! Finding the few columns behind which copies hide, such as a time of loading or a batch, whatever their names.
//!
//! *Twins* are rows that agree in all the other columns. Honest twins are as likely to differ in the target as rows that
//! are merely the nearest to each other. Copies are not, and that edge is just what a model gains by remembering them.
//!
//! No test can tell copies from draws of a source with few possible rows, so the thresholds are judgements. A false
//! alarm only makes a certificate more cautious.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mlt_core::Seed;
use mlt_core::parallel::Blocks;

/// The sample's size over the root of the rows. If each row has one copy, it holds about half the square of this in pairs.
const SAMPLE: f64 = 48.0;
/// The most columns that are ignored together, and the most such sets that are tried.
const MOST_IGNORED: usize = 5;
const MOST_TRIED: usize = 6;
/// A wider set takes the place of one that hides copies if it is this share as common.
const WIDER: f64 = 0.1;
/// More twins than this are readings of one subject, if they differ in something measured. No record is loaded so often.
const CROWD: f64 = 20.0;
/// The largest share of the rows that may be twins by their texts alone. More share a stock phrase, or a blank.
const STOCK: f64 = 0.02;
/// The most orders of the columns in which twins are looked for, and in which their neighbours are.
const ORDERS: (usize, usize) = (8, 24);
/// The ranges into which targets are cut for comparing neighbours, whose numbers would seldom be equal.
const GRADES: usize = 4;
/// The standard errors by which a count must stand out.
const SURE: f64 = 3.5;
/// A column is *fine* if two rows agree in it less often than this.
const FINE: f64 = 0.05;
/// How many times as many twins as independent columns would give are too many, and are beyond doubt.
const EXCESS: (f64, f64) = (1.25, 20.0);
/// Twins beyond doubt are copies if so many should differ in the target, and so many more for each that does.
const ALIKE: (f64, f64) = (4.0, 20.0);
/// The target is a smooth function if neighbours differ in it less than this share as often as random rows do.
const SMOOTH: f64 = 0.1;
/// The cost of sorting, for each row, in multiply-adds.
const SORT_WORK: usize = 256;

/// What a column's kind says about rows that agree in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Date,
    Sequence,
    Text,
    Fraction,
    /// Whole numbers and categories, by which a target may be looked up.
    Code,
}

impl Nature {
    /// Tells whether it often only marks a row.
    fn is_stamp(self) -> bool {
        matches!(self, Self::Date | Self::Sequence)
    }
}

/// Returns the columns, of those with these `natures`, in which alone many copies differ; none if there are no such
/// copies. `prints` are the fingerprints of whole rows, and `cell` gives the bits of a row's column, with the target first.
pub fn disguises(prints: &[u64], natures: &[Nature], cell: impl Fn(usize, usize) -> u64 + Sync) -> Vec<usize> {
    // Drawn by content, the sample does not depend on the rows' order, and exact copies have no say.
    let rate = (SAMPLE / (prints.len() as f64).sqrt()).min(1.0);
    let keys = prints.iter().map(|&print| Seed::from(print).nth(0).bits());
    let mut drawn = Vec::from_iter(keys.zip(0..).filter(|&(key, _)| key <= (rate * u64::MAX as f64) as u64));
    drawn.sort_unstable();
    drawn.dedup_by_key(|row| row.0);
    let sample = Sample {
        targets: drawn.iter().map(|&(_, row)| cell(row, 0)).collect(),
        cell: |row: usize, column: usize| cell(drawn[row].1, column + 1),
        natures,
        rate,
    };
    let those = |holds: fn(Nature) -> bool| {
        let columns = Vec::from_iter((0..natures.len()).filter(|&column| holds(natures[column])));
        Some(columns).filter(|columns| (1..natures.len()).contains(&columns.len()))
    };
    let suspects = sample.suspects();
    let mut tried = those(Nature::is_stamp).into_iter().chain(suspects.iter().map(|own| own.0.clone()));
    let Some(mut found) = tried.find(|ignored| sample.has_copies(ignored)) else {
        // A text that recurs word for word is a copy, however many columns differ.
        let others = those(|nature| !matches!(nature, Nature::Text | Nature::Sequence));
        return others.filter(|ignored| sample.has_copies(ignored)).unwrap_or_default();
    };
    // Some copies agree by chance in one of their marks, such as the year.
    for (set, _) in suspects.iter().filter(|own| own.1 as f64 >= WIDER * suspects[0].1 as f64) {
        if set.len() > found.len() && found.iter().all(|column| set.contains(column)) && sample.has_copies(set) {
            found.clone_from(set);
        }
    }
    found
}

/// Distinct rows in random order.
struct Sample<'a, F> {
    targets: Vec<u64>,
    cell: F,
    natures: &'a [Nature],
    /// The share of the table's distinct rows that it holds.
    rate: f64,
}

/// A row in a sorted list, and the number of leading columns that it shares with the row before.
#[derive(Debug, Clone, Copy)]
struct Place {
    row: usize,
    shared: usize,
}

/// Counts over the sets of twins, each of which is represented by one row.
#[derive(Debug, Default)]
struct Tally {
    /// How many of those rows differ in the target from a twin, from their neighbour and, on average, from a random row.
    twin: f64,
    neighbour: f64,
    random: f64,
}

impl<F: Fn(usize, usize) -> u64 + Sync> Sample<'_, F> {
    /// Returns the small sets of columns in which alone rows of one target differ, with how often, the commonest first.
    fn suspects(&self) -> Vec<(Vec<usize>, usize)> {
        let all = Vec::from_iter(0..self.natures.len());
        let (most, orders) = (MOST_IGNORED.min(all.len() / 2), Vec::from_iter(rotations(&all, ORDERS.0)));
        let differences = |order: &Vec<usize>| {
            let sorted = self.sort(order);
            let pairs = sorted.windows(2).filter(|pair| pair[1].shared > 0).map(|pair| (pair[0].row, pair[1].row));
            let differing = |(a, b): (usize, usize)| {
                let columns = all.iter().copied().filter(|&column| (self.cell)(a, column) != (self.cell)(b, column));
                Vec::from_iter(columns.take(most + 1))
            };
            let sets = pairs.filter(|&(a, b)| self.targets[a] == self.targets[b]).map(differing);
            Vec::from_iter(sets.filter(|set| (1..=most).contains(&set.len())))
        };
        let blocks = Blocks::new(orders.len(), SORT_WORK * self.targets.len());
        let mut counts = BTreeMap::<_, usize>::new();
        for set in blocks.map(|block| Vec::from_iter(orders[block].iter().flat_map(differences))).into_iter().flatten()
        {
            *counts.entry(set).or_default() += 1;
        }
        let mut sets = Vec::from_iter(counts);
        sets.sort_by_key(|&(_, count)| Reverse(count));
        sets.truncate(MOST_TRIED);
        sets
    }

    /// Tells whether the twins that differ in the `ignored` columns alone look like copies.
    fn has_copies(&self, ignored: &[usize]) -> bool {
        let kept = Vec::from_iter((0..self.natures.len()).filter(|column| !ignored.contains(column)));
        let mut sizes = Vec::from_iter(self.sizes(&kept).into_iter().filter(|&size| size > 1));
        sizes.sort_unstable();
        let Some(&largest) = sizes.last() else { return false };
        // A set is seen only once two of its rows are drawn.
        let usual = 2.0 + (sizes[sizes.len() / 2] - 2) as f64 / self.rate;
        let is_reading = |&at: &usize| !self.natures[at].is_stamp() && 2.0 * usual * self.chance_of_agreeing(at) < 1.0;
        let is_by_texts = ignored.len() > kept.len() && !ignored.iter().all(|&at| self.natures[at].is_stamp());
        if usual > CROWD && ignored.iter().any(is_reading)
            || is_by_texts && largest as f64 > CROWD.max(STOCK * self.targets.len() as f64)
        {
            return false;
        }

        let pairs_of_twins: f64 = sizes.into_iter().map(pairs).sum();
        let chances = Vec::from_iter(kept.iter().map(|&column| self.chance_of_agreeing(column)));
        let by_chance = pairs(self.targets.len()) * chances.iter().product::<f64>();
        let mut fine = kept.iter().zip(chances).filter(|&(_, chance)| chance < FINE).map(|(&at, _)| self.natures[at]);
        let is_measured = fine.clone().any(|nature| nature != Nature::Code);
        let is_stamped = fine.next().is_some() && ignored.iter().all(|&at| self.natures[at].is_stamp());

        // The last column of an order is the one in which neighbours differ. A single order without an edge acquits.
        let grades = grades(&self.targets);
        rotations(&kept, ORDERS.1).all(|order| {
            let Tally { twin, neighbour, random } = self.tally(&order, &grades);
            let are_alike = neighbour >= ALIKE.0 + ALIKE.1 * twin;
            let is_plain_to_see = is_measured && pairs_of_twins >= EXCESS.1 * by_chance && are_alike;
            let has_edge = neighbour > 2.0 * twin && neighbour - twin >= SURE * (neighbour + twin).sqrt();
            // Without an excess, the target may simply be looked up by a few codes.
            let is_excess = pairs_of_twins >= (EXCESS.0 * by_chance).max(by_chance + SURE * by_chance.sqrt());
            is_plain_to_see || (has_edge && neighbour >= SMOOTH * random && (is_excess || is_measured || is_stamped))
        })
    }

    /// Compares twins with their neighbours in this `order` of columns.
    fn tally(&self, order: &[usize], (grades, shares): &(Vec<usize>, [f64; GRADES])) -> Tally {
        let sorted = self.sort(order);
        let sets = Vec::from_iter(sorted.chunk_by(|_, next| next.shared == order.len()));
        let mut tally = Tally::default();
        for (at, set) in sets.iter().enumerate().filter(|(_, set)| set.len() > 1 && sets.len() > 1) {
            let is_next_nearer = at == 0 || sets.get(at + 1).is_some_and(|next| next[0].shared >= set[0].shared);
            let (own, neighbour) = (set[0].row, sets[if is_next_nearer { at + 1 } else { at - 1 }][0].row);
            tally.twin += f64::from(self.targets[own] != self.targets[set[1].row]);
            tally.neighbour += f64::from(grades[own] != grades[neighbour]);
            tally.random += 1.0 - shares[grades[own]];
        }
        tally
    }

    /// Sorts the rows by the first of the `columns`, then by the second, and so on. Twins stay in random order.
    fn sort(&self, columns: &[usize]) -> Vec<Place> {
        let mut keyed = Vec::from_iter((0..self.targets.len()).map(|row| (0, row)));
        let (mut shared, mut pending) = (vec![0; keyed.len()], vec![(0..keyed.len(), 0)]);
        while let Some((run, depth)) = pending.pop() {
            let (mut start, own) = (run.start, &mut keyed[run]);
            own.iter_mut().for_each(|(key, row)| *key = (self.cell)(*row, columns[depth]));
            own.sort_by_key(|&(key, _)| key);
            for same in own.chunk_by(|a, b| a.0 == b.0) {
                let run = start..start + same.len();
                shared[run.start + 1..run.end].fill(depth + 1);
                start = run.end;
                pending.extend((same.len() > 1 && depth + 1 < columns.len()).then_some((run, depth + 1)));
            }
        }
        keyed.into_iter().zip(shared).map(|((_, row), shared)| Place { row, shared }).collect()
    }

    /// Returns the sizes of the sets of rows that agree in the `columns`.
    fn sizes(&self, columns: &[usize]) -> Vec<usize> {
        self.sort(columns).chunk_by(|_, next| next.shared == columns.len()).map(<[Place]>::len).collect()
    }

    fn chance_of_agreeing(&self, column: usize) -> f64 {
        self.sizes(&[column]).into_iter().map(pairs).sum::<f64>() / pairs(self.targets.len())
    }
}

fn pairs(rows: usize) -> f64 {
    rows as f64 * (rows as f64 - 1.0) / 2.0
}

/// Returns at most `most` evenly spaced rotations of the `columns`.
fn rotations(columns: &[usize], most: usize) -> impl Iterator<Item = Vec<usize>> {
    let count = most.min(columns.len());
    (0..count).map(move |at| at * columns.len() / count).map(|first| [&columns[first..], &columns[..first]].concat())
}

/// Returns each target's grade, and each grade's share of them.
fn grades(targets: &[u64]) -> (Vec<usize>, [f64; GRADES]) {
    let mut distinct = targets.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let grade = |target: &u64| distinct.partition_point(|other| other < target) * GRADES / distinct.len();
    let (grades, mut shares) = (Vec::from_iter(targets.iter().map(grade)), [0.0; GRADES]);
    grades.iter().for_each(|&grade| shares[grade] += 1.0 / targets.len() as f64);
    (grades, shares)
}
