//! A small tree as one rule for each leaf, in the terms of the input.
//!
//! Invariant: every row meets exactly one rule. The tests on the way to a leaf are merged into one for each column.

use mlt_trees::{Combine, Rule, Tree};

use crate::certify::words::{near, percent};
use crate::model::Estimator;
use crate::prepare::names::Entry;
use crate::{Model, Term};

/// A larger tree is not read, and has no rules.
const MOST_RULES: usize = 64;
/// The digits of a threshold: all that a decimal keeps through `f64`.
const DIGITS: usize = 15;

/// What a leaf asks of one column.
#[derive(Debug, Clone)]
enum Test<'a> {
    /// The encoded `column` is above `low` and at most `high`, or else is missing and that is allowed.
    Between { column: usize, low: f64, high: f64, or_missing: bool },
    /// The level of the category in the encoded `cell` is, or is not, one of `levels`.
    Among { cell: usize, levels: Vec<&'a str>, is_in: bool },
}

impl Test<'_> {
    /// Adds what `other` asks, if that is of the same column.
    fn absorb(&mut self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Between { column, low, high, or_missing },
                &Self::Between { column: same, low: above, high: up_to, or_missing: allowed },
            ) if *column == same => {
                (*low, *high, *or_missing) = (low.max(above), high.min(up_to), *or_missing && allowed)
            }
            (Self::Among { cell, levels, is_in }, Self::Among { cell: same, levels: others, is_in: wanted })
                if cell == same =>
            {
                match (*is_in, *wanted) {
                    (true, _) => levels.retain(|level| others.contains(level) == *wanted),
                    (false, true) => *levels = others.iter().copied().filter(|own| !levels.contains(own)).collect(),
                    (false, false) => levels.extend(Vec::from_iter(others.iter().filter(|own| !levels.contains(own)))),
                }
                *is_in |= wanted;
            }
            _ => return false,
        }
        true
    }
}

struct Reader<'a> {
    model: &'a Model,
    features: &'a [Entry],
    tree: Tree,
}

impl<'a> Reader<'a> {
    /// Adds the rules of the leaves below `node`, which rows reach by passing the `tests`.
    fn read(&self, node: usize, tests: &[Test<'a>], rules: &mut Vec<String>) -> Option<()> {
        let rule = &self.tree.nodes[node].rule;
        let Some(left) = rule.left() else {
            let (tests, outcome) = (Vec::from_iter(tests.iter().map(|test| self.spell(test))), self.outcome(node)?);
            rules.push(match tests.is_empty() {
                true => format!("always {outcome}"),
                false => format!("if {} then {outcome}", tests.join(" and ")),
            });
            return Some(());
        };
        [left, left + 1].into_iter().try_for_each(|child| {
            let (test, mut tests) = (self.test(rule, child == left)?, tests.to_vec());
            if !tests.iter_mut().any(|earlier| earlier.absorb(&test)) {
                tests.push(test);
            }
            self.read(child, &tests, rules)
        })
    }

    /// Returns what the rows on one side of a split have in common; `None` if it does not suit the encoder.
    fn test(&self, split: &Rule, is_left: bool) -> Option<Test<'a>> {
        let among = |columns: &[u32], is_in| {
            let cell = self.model.encoder.cell_of_level(*columns.first()? as usize)?;
            // An indicator is named `column=level`.
            let start = self.model.encoder.cell_name(cell).len() + 1;
            let level = |&column: &u32| self.features.get(column as usize)?.1.get(start..);
            Some(Test::Among { cell, levels: columns.iter().map(level).collect::<Option<_>>()?, is_in })
        };
        match *split {
            Rule::Levels { ref levels, .. } => among(self.tree.levels_in(levels), is_left),
            Rule::Threshold { column, threshold, missing_left, .. } => {
                let or_missing = match self.features.get(column as usize)?.2 {
                    Term::Level => return among(&[column], !is_left),
                    Term::Word(_) => false,
                    Term::Number => missing_left == is_left,
                };
                let (low, high) = if is_left { (f64::NEG_INFINITY, threshold) } else { (threshold, f64::INFINITY) };
                Some(Test::Between { column: column as usize, low, high, or_missing })
            }
            Rule::Number(_) | Rule::Vector(_) => None,
        }
    }

    fn spell(&self, test: &Test<'_>) -> String {
        match *test {
            Test::Among { cell, ref levels, is_in } => {
                let (name, not) = (self.model.encoder.cell_name(cell), if is_in { "" } else { "not " });
                match levels[..] {
                    [level] => format!("{name} is {not}{level}"),
                    _ => format!("{name} is {not}in {{{}}}", levels.join(", ")),
                }
            }
            Test::Between { column, low, high, or_missing } => {
                let as_numbers = || (self.features[column].1.clone(), [low, high].map(|end| near(end, DIGITS)));
                let (name, [from, to]) = self.model.encoder.as_dates(column, [low, high]).unwrap_or_else(as_numbers);
                let range = match (low > f64::NEG_INFINITY, high < f64::MAX) {
                    _ if low >= high.min(f64::MAX) => return format!("{name} is missing"),
                    (false, false) => return format!("{name} is not missing"),
                    (true, true) => format!("{from} < {name} <= {to}"),
                    (true, false) => format!("{name} > {from}"),
                    (false, true) => format!("{name} <= {to}"),
                };
                if or_missing { format!("{range} (or missing)") } else { range }
            }
        }
    }

    /// Spells what a leaf predicts, and how much of the training data stands behind it.
    fn outcome(&self, leaf: usize) -> Option<String> {
        let (node, summary) = (&self.tree.nodes[leaf], &self.model.summary);
        let reach = format!("{} of the rows", percent(node.weight / self.tree.nodes[0].weight));
        let shares = match node.rule {
            Rule::Number(value) if self.model.classes().is_empty() => {
                return Some(format!("{} [{reach}]", near(if summary.log_target { value.exp() } else { value }, 6)));
            }
            Rule::Number(share) => &[(0, 1.0 - share), (1, share)],
            Rule::Vector(ref entries) => self.tree.entries_in(entries),
            _ => return None,
        };
        let (class, share) = shares.iter().fold((0, 0.0), |best, &own| if own.1 > best.1 { own } else { best });
        Some(format!("{} [{reach}, {} right]", self.model.classes().get(class as usize)?, percent(share)))
    }
}

impl Model {
    /// Returns one rule for each leaf, if the model is a single tree of at most 64 leaves, such as
    /// `if age <= 37.5 (or missing) and town is not in {Leeds, York} then yes [12% of the rows, 96% right]`.
    ///
    /// The figures are of the training rows, by weight. Thresholds have up to 15 digits. A level that training never
    /// saw passes every test with a `not`.
    pub fn rules(&self) -> Option<Vec<String>> {
        let Estimator::Trees(ensemble) = &self.estimator else { return None };
        let is_plain = matches!(ensemble.combine(), Combine::Mean | Combine::Shares { .. });
        if !is_plain || ensemble.n_trees() != 1 || ensemble.n_leaves() > MOST_RULES {
            return None;
        }
        let (reader, mut rules) =
            (Reader { model: self, features: &self.encoder.entries(), tree: ensemble.tree(0) }, Vec::new());
        reader.read(0, &[], &mut rules).map(|()| rules)
    }
}
