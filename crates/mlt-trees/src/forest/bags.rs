//! The rows that each tree of a forest is grown on.
//!
//! A bag is drawn with replacement from *units*: a group, a row with all its copies, or a row. So a row that is out of
//! a bag has no twin in it, and a weight of 2 draws just as a doubled row does.

use std::collections::HashMap;

use mlt_core::split::dependence_of;
use mlt_core::{Dataset, Dependence, Seed};

/// The mean number of copies above which rows are drawn one by one. So many copies come from coarse columns, and a
/// tree that lacked all of a common row would be a poor one. Empirical.
const MOST_COPIES: usize = 8;

/// The bootstrap (Efron, 1979) over the units of a data set.
#[derive(Debug)]
pub(super) struct Bootstrap {
    /// The rows that have weight, each with its unit. Units are numbered in order of first appearance.
    units: Vec<(u32, u32)>,
    count: usize,
    /// Whether a row out of a bag is as new to the tree as a future row.
    pub is_honest: bool,
}

impl Bootstrap {
    pub fn new(data: &Dataset<'_>) -> Self {
        let rows = data.weighty_rows();
        let singly = |is_honest| Self { units: rows.iter().copied().zip(0..).collect(), count: rows.len(), is_honest };
        let together = |names: &[u32]| {
            let mut numbers = HashMap::new();
            let unit = |&row: &u32| {
                let next = numbers.len() as u32;
                (row, *numbers.entry(names[row as usize]).or_insert(next))
            };
            Self { units: rows.iter().map(unit).collect(), count: numbers.len(), is_honest: true }
        };
        match dependence_of(data) {
            Dependence::Groups(groups) => together(&groups),
            Dependence::Copies(copies) => match together(&copies) {
                bootstrap if rows.len() > MOST_COPIES * bootstrap.count => singly(false),
                bootstrap => bootstrap,
            },
            Dependence::Times(_) => singly(false),
            Dependence::Independent | Dependence::Unknown => singly(true),
        }
    }

    /// Writes how often each row is drawn, where `counts` starts as zeros.
    pub fn draw(&self, seed: Seed, counts: &mut [f64]) {
        let (mut drawn, mut rng) = (vec![0_u32; self.count], seed.rng());
        (0..self.count).for_each(|_| drawn[rng.below(self.count)] += 1);
        self.units.iter().for_each(|&(row, unit)| counts[row as usize] = drawn[unit as usize].into());
    }
}

/// The rows that a tree has seen, one bit each.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Bag(Vec<u64>);

impl Bag {
    /// Marks the rows that have weight.
    pub(super) fn new(weights: &[f64]) -> Self {
        let word = |weights: &[f64]| weights.iter().rev().fold(0, |word, &weight| word << 1 | u64::from(weight > 0.0));
        Self(weights.chunks(64).map(word).collect())
    }

    /// Tells whether the tree has seen `row`.
    #[inline]
    pub(crate) fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }
}
