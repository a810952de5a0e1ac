//! A tree in the form that prediction reads: 16 bytes a node, and no test for being a leaf.
//!
//! A row is first written as [keys](super::keys). A step then moves on by `jump + (key > bits)` nodes. A leaf has no
//! jump and reads a key that is always 0, so a walk that has arrived stays where it is.
//!
//! Invariant, which [`Packed::new`] establishes and the walk relies on for its safety: there is a root; both children
//! of a split lie within the tree; a leaf has slot 0; and every slot is below [`keys::slots`] of the same cells.

use std::ops::Range;

use mlt_core::{Error, Result};

use super::tree::{Cells, Node, Rule, Tree, widen};
use super::{Combine, keys};

/// Marks the slot of a split on levels.
pub(super) const LEVELS: u32 = 1 << 31;
/// Marks, with [`LEVELS`], a set that is too wide for a mask.
pub(super) const LISTED: u32 = 1 << 30;
/// The bits of a slot that are not marks.
pub(super) const SLOT: u32 = LISTED - 1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Step {
    /// A threshold's key, the mask or the range of the levels that go left, a leaf's number, or its range of entries.
    pub bits: u64,
    pub slot: u32,
    /// How far ahead the left child is.
    pub jump: u32,
}

impl Step {
    /// Reads the bits as a range.
    #[inline(always)]
    pub fn range(&self) -> Range<u32> {
        self.bits as u32..(self.bits >> 32) as u32
    }
}

fn bits_of(range: Range<usize>) -> u64 {
    range.start as u64 | (range.end as u64) << 32
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Packed {
    pub(super) steps: Vec<Step>,
    /// The upper halves of each node's weight and gain.
    notes: Vec<[u32; 2]>,
    /// Each split on levels, by increasing node, with its range of `levels`.
    sets: Vec<(u32, Range<u32>)>,
    pub(super) levels: Vec<u32>,
    pub(super) entries: Vec<(u32, f64)>,
    /// The output of the leaves, or `None` if they are vectors.
    pub(super) output: Option<u32>,
}

/// Passes if `holds`; `fault` completes the sentence "the trees are malformed: …".
#[inline]
pub(super) fn require(holds: bool, fault: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(malformed(fault)) }
}

#[cold]
pub(super) fn malformed(fault: &str) -> Error {
    Error::Learner(format!("the trees are malformed: {fault}"))
}

impl Packed {
    /// Checks and packs `tree`. For a vote, each leaf keeps only its largest class.
    pub(crate) fn new(tree: &Tree, cells: Cells, combine: &Combine) -> Result<Self> {
        let count = tree.nodes.len();
        require((1..=u32::MAX as usize).contains(&count), "a tree has no node")?;
        require(keys::slots(cells) <= SLOT as usize, "there are too many columns")?;
        require((tree.output as usize) < combine.n_outputs(), "a tree adds to an output that does not exist")?;
        let is_vector = matches!(tree.nodes[count - 1].rule, Rule::Vector(_));
        let mut packed = Self {
            steps: Vec::with_capacity(count),
            notes: Vec::with_capacity(count),
            sets: Vec::new(),
            levels: Vec::new(),
            entries: Vec::new(),
            output: (!is_vector).then_some(tree.output),
        };
        let mut has_parent = vec![false; count];
        has_parent[0] = true;
        let mut pure = Vec::new();
        for (index, node) in tree.nodes.iter().enumerate() {
            require(has_parent[index], "a node has no parent")?;
            require(node.weight.is_finite() && node.gain.is_finite(), "a weight or gain is not finite")?;
            let mut jump = 0;
            if let Some(left) = node.rule.left() {
                require(index < left && left < count - 1, "a child is not after its parent and within the tree")?;
                require(!has_parent[left] && !has_parent[left + 1], "a node has two parents")?;
                has_parent[left..left + 2].fill(true);
                jump = (left - index) as u32;
            }
            let (bits, slot) = match &node.rule {
                &Rule::Number(value) => {
                    require(!is_vector, "a tree has leaves of two kinds")?;
                    (combine.number(value)?.to_bits(), 0)
                }
                Rule::Vector(range) => {
                    require(is_vector, "a tree has leaves of two kinds")?;
                    let entries = tree.entries.get(widen(range)).ok_or_else(|| malformed("a leaf is out of range"))?;
                    (packed.push_vector(entries, combine, &mut pure)?, 0)
                }
                &Rule::Threshold { column, threshold, missing_left, .. } => {
                    require((column as usize) < cells.numbers, "a split tests a number that does not exist")?;
                    require(!threshold.is_nan(), "a threshold is NaN")?;
                    (keys::of_number(threshold), keys::slot(column as usize) as u32 + u32::from(!missing_left))
                }
                Rule::Levels { category, levels, .. } => {
                    require((*category as usize) < cells.categories, "a split tests a category that does not exist")?;
                    let levels = tree.levels.get(widen(levels)).ok_or_else(|| malformed("a set is out of range"))?;
                    let slot = keys::slot(cells.numbers + *category as usize) as u32;
                    (packed.push_set(levels, cells)?, slot | LEVELS | LISTED)
                }
            };
            packed.steps.push(Step { bits, slot, jump });
            packed.notes.push([node.weight, node.gain].map(|note| (note.max(0.0).abs().to_bits() >> 32) as u32));
        }
        require(packed.levels.len().max(packed.entries.len()) <= u32::MAX as usize, "a tree is too large")?;
        packed.entries.shrink_to_fit();
        Ok(packed)
    }

    /// Stores the next node's set, and returns its bits.
    fn push_set(&mut self, levels: &[u32], cells: Cells) -> Result<u64> {
        let exist = levels.iter().all(|&level| (cells.numbers..cells.columns).contains(&(level as usize)));
        require(exist && levels.is_sorted_by(|a, b| a < b), "levels do not exist, or do not increase")?;
        let range = self.levels.len()..self.levels.len() + levels.len();
        self.levels.extend_from_slice(levels);
        self.sets.push((self.steps.len() as u32, range.start as u32..range.end as u32));
        Ok(bits_of(range))
    }

    /// Stores a leaf's entries, and returns its bits. Leaves of one class share theirs, which `pure` remembers.
    #[inline]
    fn push_vector(&mut self, entries: &[(u32, f64)], combine: &Combine, pure: &mut Vec<u64>) -> Result<u64> {
        combine.check_vector(entries)?;
        let only = match entries {
            [(class, 1.0)] => Some(*class),
            _ if matches!(combine, Combine::Vote { .. }) => {
                Some(entries.iter().fold((0, 0.0), |best, &entry| if entry.1 > best.1 { entry } else { best }).0)
            }
            _ => None,
        };
        let mut push = |entries: &[(u32, f64)]| {
            self.entries.extend_from_slice(entries);
            bits_of(self.entries.len() - entries.len()..self.entries.len())
        };
        let Some(class) = only else { return Ok(push(entries)) };
        if pure.len() <= class as usize {
            pure.resize(class as usize + 1, 0);
        }
        if pure[class as usize] == 0 {
            pure[class as usize] = push(&[(class, 1.0)]);
        }
        Ok(pure[class as usize])
    }

    /// Returns the cell and the levels of each split on levels.
    pub(super) fn sets(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let cell = |node: u32| keys::cell((self.steps[node as usize].slot & SLOT) as usize);
        self.sets.iter().map(move |(node, range)| (cell(*node), &self.levels[widen(range)]))
    }

    /// Returns the levels of the split on levels at `node`.
    fn set_of(&self, node: usize) -> Range<u32> {
        self.sets[self.sets.partition_point(|set| (set.0 as usize) < node)].1.clone()
    }

    /// Returns the levels of the split on levels at `node`.
    pub(super) fn levels_of(&self, node: usize) -> &[u32] {
        &self.levels[widen(&self.set_of(node))]
    }

    /// Turns the sets of narrow categories into masks. `spans` holds the levels that each category's sets cover.
    pub(super) fn mask_sets(&mut self, cells: Cells, spans: &[Range<u32>]) {
        for (node, range) in &self.sets {
            let step = &mut self.steps[*node as usize];
            let span = &spans[keys::cell((step.slot & SLOT) as usize) - cells.numbers];
            if keys::is_narrow(span) {
                step.bits = self.levels[widen(range)].iter().fold(0, |mask, &level| mask | keys::of_level(level, span));
                step.slot &= !LISTED;
            }
        }
    }

    /// Returns the weight and the gain of a node.
    pub(super) fn notes(&self, node: usize) -> [f64; 2] {
        self.notes[node].map(|note| f64::from_bits(u64::from(note) << 32))
    }

    pub(super) fn unpack(&self, cells: Cells) -> Tree {
        let node = |(index, step): (usize, &Step)| {
            let (left, slot) = (index as u32 + step.jump, (step.slot & SLOT) as usize);
            let rule = match (step.jump, self.output) {
                (0, Some(_)) => Rule::Number(f64::from_bits(step.bits)),
                (0, None) => Rule::Vector(step.range()),
                _ if step.slot & LEVELS != 0 => Rule::Levels {
                    category: (keys::cell(slot) - cells.numbers) as u32,
                    levels: self.set_of(index),
                    left,
                },
                _ => {
                    let (column, threshold) = (keys::cell(slot), keys::number_of(step.bits));
                    Rule::Threshold { column: column as u32, threshold, missing_left: slot == keys::slot(column), left }
                }
            };
            let [weight, gain] = self.notes(index);
            Node { rule, weight, gain }
        };
        Tree {
            nodes: self.steps.iter().enumerate().map(node).collect(),
            levels: self.levels.clone(),
            entries: self.entries.clone(),
            output: self.output.unwrap_or(0),
        }
    }
}
