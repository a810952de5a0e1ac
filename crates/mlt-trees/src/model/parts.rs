//! An ensemble as lists of numbers, for model files.
//!
//! Small integers, weights and gains have lists of their own, so that a file can hold them in single precision.
//! Loading builds plain trees and checks them like any others; its time and memory are bounded by the lists' lengths.

use mlt_core::{Result, limits};

use super::packed::{Packed, malformed, require};
use super::{Cells, Combine, Ensemble, Node, Rule, Tree};

/// Declares the lists once, with their names in a file.
macro_rules! lists {
    ($($(#[$doc:meta])* $list:ident),*) => {
        #[derive(Default)]
        struct Lists<T> { $($(#[$doc])* $list: T),* }

        impl<T> Lists<T> {
            fn named(self) -> Vec<(&'static str, T)> {
                vec![$((concat!("trees.", stringify!($list)), self.$list)),*]
            }

            fn fetch(get: impl Fn(&'static str) -> T) -> Self {
                Self { $($list: get(concat!("trees.", stringify!($list)))),* }
            }
        }
    };
}

lists! {
    /// The combination (sum 0, mean 1, shares 2, vote 3), its outputs or classes, the numbers, and the categories.
    shape,
    /// The base of a sum.
    base,
    /// For each tree: its nodes, and its output plus 1, or 0 if its leaves are vectors.
    sizes,
    /// For each node: how far ahead its left child is, or 0 for a leaf.
    jumps,
    /// For each node.
    weights,
    /// For each split: twice its cell, plus 1 if a missing number goes right.
    tests,
    /// For each split.
    gains,
    /// For each split on a number.
    thresholds,
    /// For each split on a category: the size of its set, then the set.
    levels,
    /// For each vector: its length, then its classes; or just `−1 − class` if that class has the whole share.
    classes,
    /// The leaves' numbers, and the values of vectors that have a length.
    values
}

impl Lists<Vec<f64>> {
    fn write(&mut self, tree: &Tree, cells: Cells, has_shares: bool) {
        let is_vector = tree.nodes.last().is_some_and(|node| matches!(node.rule, Rule::Vector(_)));
        self.sizes.extend([tree.nodes.len() as f64, if is_vector { 0.0 } else { f64::from(tree.output + 1) }]);
        for (index, node) in tree.nodes.iter().enumerate() {
            self.jumps.push(node.rule.left().map_or(0, |left| left - index) as f64);
            self.weights.push(node.weight);
            self.gains.extend(node.rule.left().map(|_| node.gain));
            match &node.rule {
                Rule::Number(value) => self.values.push(*value),
                Rule::Vector(range) => match tree.entries_in(range) {
                    [(class, 1.0)] if has_shares => self.classes.push(-1.0 - f64::from(*class)),
                    entries => {
                        self.classes.push(entries.len() as f64);
                        self.classes.extend(entries.iter().map(|entry| f64::from(entry.0)));
                        self.values.extend(entries.iter().map(|entry| entry.1));
                    }
                },
                &Rule::Threshold { column, threshold, missing_left, .. } => {
                    self.tests.push((2 * column + u32::from(!missing_left)).into());
                    self.thresholds.push(threshold);
                }
                Rule::Levels { category, levels, .. } => {
                    self.tests.push((2 * (cells.numbers + *category as usize)) as f64);
                    self.levels.push(levels.len() as f64);
                    self.levels.extend(tree.levels_in(levels).iter().map(|&level| f64::from(level)));
                }
            }
        }
    }
}

/// What is left of one list.
struct Reader {
    name: &'static str,
    rest: std::vec::IntoIter<f64>,
}

impl Reader {
    #[inline]
    fn number(&mut self) -> Result<f64> {
        self.rest.next().ok_or_else(|| malformed(&format!("`{}` is missing or too short", self.name)))
    }

    #[inline]
    fn as_count(&self, value: f64) -> Result<u32> {
        let count = Some(value as u32).filter(|&count| f64::from(count) == value);
        count.ok_or_else(|| malformed(&format!("`{}` holds {value} in place of a count", self.name)))
    }

    #[inline]
    fn count(&mut self) -> Result<u32> {
        let value = self.number()?;
        self.as_count(value)
    }
}

impl Lists<Reader> {
    fn read_shape(&mut self, columns: usize) -> Result<(Cells, Combine)> {
        let mut next = || self.shape.count().map(|count| count as usize);
        let (kind, classes, numbers, categories) = (next()?, next()?, next()?, next()?);
        require(classes <= limits::CLASSES, "there are too many classes")?;
        let combine = match kind {
            0 => Combine::Sum { base: (0..classes).map(|_| self.base.number()).collect::<Result<_>>()? },
            1 => Combine::Mean,
            2 => Combine::Shares { classes },
            3 => Combine::Vote { classes },
            _ => return Err(malformed("their combination is unknown")),
        };
        Ok((Cells { columns, numbers, categories }, combine))
    }

    fn read_vector(&mut self, entries: &mut Vec<(u32, f64)>) -> Result<Rule> {
        let (start, first) = (entries.len() as u32, self.classes.number()?);
        if first < 0.0 {
            entries.push((self.classes.as_count(-1.0 - first)?, 1.0));
        } else {
            for _ in 0..self.classes.as_count(first)? {
                entries.push((self.classes.count()?, self.values.number()?));
            }
        }
        Ok(Rule::Vector(start..entries.len() as u32))
    }

    fn read_split(&mut self, left: u32, cells: Cells, levels: &mut Vec<u32>) -> Result<Rule> {
        let test = self.tests.count()?;
        let Some(category) = (test / 2).checked_sub(cells.numbers as u32) else {
            let threshold = self.thresholds.number()?;
            return Ok(Rule::Threshold { column: test / 2, threshold, missing_left: test % 2 == 0, left });
        };
        let start = levels.len() as u32;
        for _ in 0..self.levels.count()? {
            levels.push(self.levels.count()?);
        }
        Ok(Rule::Levels { category, levels: start..levels.len() as u32, left })
    }

    /// Reads the next tree into `tree`, whose memory is reused.
    fn read_tree(&mut self, cells: Cells, tree: &mut Tree) -> Result<()> {
        let (nodes, output) = (self.sizes.count()?, self.sizes.count()?.checked_sub(1));
        tree.output = output.unwrap_or(0);
        tree.nodes.clear();
        tree.levels.clear();
        tree.entries.clear();
        for index in 0..nodes {
            let (rule, gain) = match (self.jumps.count()?, output) {
                (0, Some(_)) => (Rule::Number(self.values.number()?), 0.0),
                (0, None) => (self.read_vector(&mut tree.entries)?, 0.0),
                (jump, _) => {
                    (self.read_split(index.saturating_add(jump), cells, &mut tree.levels)?, self.gains.number()?)
                }
            };
            tree.nodes.push(Node { rule, weight: self.weights.number()?, gain });
        }
        Ok(())
    }
}

impl Ensemble {
    /// Returns the named lists from which [`from_parts`](Self::from_parts) rebuilds the ensemble. None is empty.
    pub fn parts(&self) -> Vec<(&'static str, Vec<f64>)> {
        let mut lists = Lists::<Vec<f64>>::default();
        let (kind, width) = match self.combine {
            Combine::Sum { ref base } => {
                lists.base.clone_from(base);
                (0, base.len())
            }
            Combine::Mean => (1, 1),
            Combine::Shares { classes } => (2, classes),
            Combine::Vote { classes } => (3, classes),
        };
        lists.shape.extend([kind, width, self.cells.numbers, self.cells.categories].map(|count| count as f64));
        self.trees().for_each(|tree| lists.write(&tree, self.cells, self.combine.classes().is_some()));
        lists.named().into_iter().filter(|(_, list)| !list.is_empty()).collect()
    }

    /// Rebuilds an ensemble for rows of `n_features` columns from the lists that `get` finds by name.
    ///
    /// # Errors
    /// If a list is too short or too long, or the trees are not as [`new`](Self::new) needs them.
    pub fn from_parts(get: &dyn Fn(&str) -> Option<Vec<f64>>, n_features: usize) -> Result<Self> {
        let mut lists = Lists::fetch(|name| Reader { name, rest: get(name).unwrap_or_default().into_iter() });
        let (cells, combine) = lists.read_shape(n_features)?;
        let (mut tree, mut trees) = (Tree::default(), Vec::new());
        while lists.sizes.rest.len() > 0 {
            lists.read_tree(cells, &mut tree)?;
            trees.push(Packed::new(&tree, cells, &combine)?);
        }
        match lists.named().iter().find(|(_, list)| list.rest.len() > 0) {
            Some((name, _)) => Err(malformed(&format!("`{name}` is too long"))),
            None => Self::of_packed(trees, cells, combine),
        }
    }
}
