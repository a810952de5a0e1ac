//! What an encoder's columns and features are called.

use super::dates::spell_days;
use super::encoder::{Category, Encoder};
use super::levels::{MISSING, number};
use super::parts::Part;
use crate::Term;

/// A feature: its column's position, its name and its kind.
pub type Entry = (usize, String, Term);

impl Encoder {
    /// Returns each column that is used by its name, or else its number.
    pub fn input_names(&self) -> Vec<String> {
        self.inputs().into_iter().map(|position| self.schema.name(position)).collect()
    }

    /// Returns the columns that a reader should keep as they are spelt: by name, and where the spelling matters, by every
    /// number that they could have. It always matters for the categories at the positions `spelt`.
    pub fn verbatim(&self, spelt: &[usize]) -> Vec<String> {
        let (names, inputs, mut columns) = (&self.schema.names, self.inputs(), Vec::new());
        for &Category { position, part, ref levels } in &self.categories {
            let depends = match part {
                None => levels.depend_on_spelling(),
                Some(Part::Letter(0)) => levels.names().iter().any(|letter| number(letter).is_some()),
                Some(_) => continue,
            };
            columns.extend(names.get(position).cloned());
            let places = [position, position.saturating_sub(1), inputs.partition_point(|&input| input < position)];
            let matters = depends || spelt.contains(&position);
            columns.extend(places.iter().filter(|_| matters).map(|place| (place + 1).to_string()));
        }
        columns.extend(self.texts.iter().filter_map(|text| names.get(text.position).cloned()));
        columns.retain(|name| !name.is_empty());
        columns
    }

    /// Returns the name of a cell of an encoded row that is a number or a category, before any logarithm.
    pub fn cell_name(&self, cell: usize) -> String {
        let category = || &self.categories[cell - self.numbers.len()];
        let (position, part) = self
            .numbers
            .get(cell)
            .map_or_else(|| (category().position, category().part), |own| (own.position, own.part));
        let column = self.schema.name(position);
        part.map(|part| part.name(&column)).unwrap_or(column)
    }

    /// Returns the cell of the category that has the indicator `feature`.
    pub fn cell_of_level(&self, feature: usize) -> Option<usize> {
        let mut end = self.numbers.len();
        let holds = |category: &Category| {
            end += category.levels.len();
            feature < end
        };
        Some(self.numbers.len() + self.categories.iter().position(holds)?).filter(|_| feature >= self.numbers.len())
    }

    /// Returns the name of the column and the `values` as dates, if `feature` is the trend of a date.
    pub fn as_dates(&self, feature: usize, values: [f64; 2]) -> Option<(String, [String; 2])> {
        let number = self.numbers.get(feature).filter(|number| number.part == Some(Part::Days))?;
        Some((self.schema.name(number.position), values.map(spell_days)))
    }

    /// Returns the features in their encoded order, and then the numeric columns that are unused.
    pub fn entries(&self) -> Vec<Entry> {
        let (name, mut entries) = (|position| self.schema.name(position), Vec::new());
        for (cell, number) in self.numbers.iter().enumerate() {
            let label = if number.log { format!("ln({})", name(number.position)) } else { self.cell_name(cell) };
            entries.push((number.position, label, Term::Number));
        }
        for (category, cell) in self.categories.iter().zip(self.numbers.len()..) {
            let (column, levels) = (self.cell_name(cell), category.levels.names().iter());
            let label = |level: &str| match category.part {
                _ if level == MISSING => format!("{column}=(missing)"),
                Some(part) => format!("{column}={}", part.spell(level)),
                None => format!("{column}={level}"),
            };
            entries.extend(levels.map(|level| (category.position, label(level), Term::Level)));
        }
        for text in &self.texts {
            let (column, words) = (name(text.position), text.vocabulary.words().iter());
            entries.extend(words.map(|word| (text.position, format!("{column}:{word}"), Term::Word(column.len() + 1))));
        }
        entries.extend(self.unused.iter().map(|&position| (position, name(position), Term::Number)));
        entries
    }
}

/// Puts the names, the kinds and each of the `rows` in the order of the input's columns. Entries past a row's end are 0.
pub fn by_column<'a>(
    entries: Vec<Entry>,
    rows: impl Iterator<Item = &'a [f64]>,
) -> (Vec<String>, Vec<Term>, Vec<Vec<f64>>) {
    let mut entries: Vec<_> = entries.into_iter().enumerate().collect();
    entries.sort_by_key(|(_, entry)| entry.0);
    let rows =
        rows.map(|row| entries.iter().map(|(index, _)| row.get(*index).copied().unwrap_or(0.0)).collect()).collect();
    let (names, terms) = entries.into_iter().map(|(_, (_, name, term))| (name, term)).unzip();
    (names, terms, rows)
}
