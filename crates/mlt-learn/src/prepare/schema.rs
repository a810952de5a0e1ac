//! The columns that a model was trained on, and where they are in another table.

use std::collections::HashMap;

use mlt_core::table::Table;

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schema {
    /// Every column's name, which is blank where the header gave none; empty if the table had no header.
    pub names: Vec<String>,
    pub width: usize,
    pub target: Option<usize>,
    /// Whether the table is known to have had no header. Older files also lack names if it had an unnamed index.
    pub headerless: bool,
}

impl Schema {
    pub fn of(table: &Table<'_>, target: Option<usize>) -> Self {
        let names: Vec<String> = names_of(table).into_iter().map(str::to_owned).collect();
        Self { headerless: names.is_empty(), names, width: table.n_columns(), target }
    }

    /// Returns a column's name, or else its number.
    pub fn name(&self, position: usize) -> String {
        self.names.get(position).filter(|name| !name.is_empty()).cloned().unwrap_or_else(|| (position + 1).to_string())
    }

    /// Prepares to find columns in `table`: by name where both have names. Otherwise by position, in a table as wide as
    /// the original, as wide without its target, or as wide as the increasing list of `features`.
    pub fn locate<'a>(&'a self, table: &'a Table<'_>, features: &'a [usize]) -> Result<Located<'a>> {
        let (found, names) = (table.n_columns(), if self.names.is_empty() { Vec::new() } else { names_of(table) });
        let rule = match self.target {
            _ if !names.is_empty() && names != self.names => {
                let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
                names.iter().zip(0..).for_each(|(name, at)| by_name.entry(name.to_lowercase()).or_default().push(at));
                Rule::Names(by_name, names)
            }
            _ if found == self.width => Rule::Same,
            Some(target) if found + 1 == self.width => Rule::Without(target),
            _ if found == features.len() => Rule::Only(features),
            target => {
                let mut widths = vec![self.width, self.width - usize::from(target.is_some()), features.len()];
                widths.dedup();
                let expected = widths.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
                return Err(Error::Width { found, expected });
            }
        };
        Ok(Located { schema: self, rule, has_stray_index: self.headerless && has_index(table) })
    }

    /// Finds the unnamed column at `position` among other `names`: at its place in a run of as many unnamed columns,
    /// after the same name. The target does not count, since it may be absent.
    fn find_unnamed(&self, position: usize, names: &[&str]) -> Option<usize> {
        let target = self.target.map(|target| self.names[target].to_lowercase()).filter(|name| !name.is_empty());
        let runs = |names: &mut dyn Iterator<Item = &str>| {
            let mut runs = vec![(String::new(), Vec::new())];
            for (at, name) in names.map(str::to_lowercase).enumerate() {
                match runs.last_mut() {
                    Some(run) if name.is_empty() => run.1.push(at),
                    _ if Some(&name) == target.as_ref() => {}
                    _ => runs.push((name, Vec::new())),
                }
            }
            runs.into_iter()
        };
        let (after, own) = runs(&mut self.names.iter().map(String::as_str)).find(|run| run.1.contains(&position))?;
        let (_, theirs) = runs(&mut names.iter().copied()).find(|run| run.0 == after && run.1.len() == own.len())?;
        Some(theirs[own.binary_search(&position).ok()?])
    }
}

/// Returns each column's name, or a blank for none; nothing if the table has no header.
fn names_of<'a>(table: &'a Table<'_>) -> Vec<&'a str> {
    let columns = table.columns().filter(|columns| columns.iter().any(|column| column.name.is_some()));
    columns.into_iter().flatten().map(|column| column.name.as_deref().unwrap_or_default()).collect()
}

/// Tells whether a table has a header that leaves the first column unnamed, as pandas and R do with their index.
pub fn has_index(table: &Table<'_>) -> bool {
    names_of(table).first() == Some(&"")
}

pub struct Located<'a> {
    schema: &'a Schema,
    rule: Rule<'a>,
    /// Whether the table starts with an index, of which the schema knows nothing.
    has_stray_index: bool,
}

enum Rule<'a> {
    Same,
    Without(usize),
    Only(&'a [usize]),
    Names(HashMap<String, Vec<usize>>, Vec<&'a str>),
}

impl Located<'_> {
    /// Returns where the schema's column at `position` is in the table.
    pub fn find(&self, position: usize) -> Result<usize> {
        let found = match &self.rule {
            Rule::Same => Some(position),
            Rule::Without(target) => (position != *target).then(|| position - usize::from(position > *target)),
            Rule::Only(features) => features.binary_search(&position).ok(),
            Rule::Names(_, names) if self.schema.names[position].is_empty() => {
                let column = format!("an unnamed column like column {} of the training data", position + 1);
                return self.schema.find_unnamed(position, names).ok_or(Error::MissingColumn { column });
            }
            Rule::Names(by_name, names) => {
                let name = &self.schema.names[position];
                let twice = |first: usize, second: usize| mlt_core::Error::AmbiguousColumn {
                    wanted: name.clone(),
                    first: first + 1,
                    second: second + 1,
                };
                // Where names differ only in case, on either side, only the exact spelling will do.
                let alike = by_name.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
                let exact: Vec<usize> = alike.iter().copied().filter(|&at| names[at] == name).collect();
                match (&exact[..], alike) {
                    (&[only], _) => Some(only),
                    (&[], &[only]) => Some(only).filter(|&at| !self.schema.names.iter().any(|own| names[at] == own)),
                    (_, &[first, second, ..]) => return Err(twice(first, second).into()),
                    _ => None,
                }
            }
        };
        if self.has_stray_index && found == Some(0) {
            return Err(Error::Refused(
                "column 1 has no name, like an index, but the training data had no header, so columns go by position; \
                 write the data without its index, or name the column"
                    .into(),
            ));
        }
        found.ok_or_else(|| Error::MissingColumn { column: format!("column `{}`", self.schema.name(position)) })
    }
}
