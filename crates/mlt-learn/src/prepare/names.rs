//! What an encoder's columns and features are called.

use super::encoder::{Category, Encoder};
use super::levels::MISSING;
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
        for &Category { position, ref levels } in &self.categories {
            columns.extend(names.get(position).cloned());
            let places = [position, position.saturating_sub(1), inputs.partition_point(|&input| input < position)];
            let matters = levels.depend_on_spelling() || spelt.contains(&position);
            columns.extend(places.iter().filter(|_| matters).map(|place| (place + 1).to_string()));
        }
        columns.extend(self.texts.iter().filter_map(|text| names.get(text.position).cloned()));
        columns
    }

    /// Returns the features in their encoded order, and then the numeric columns that are unused.
    pub fn entries(&self) -> Vec<Entry> {
        let (name, mut entries) = (|position| self.schema.name(position), Vec::new());
        for number in &self.numbers {
            let label = if number.log { format!("ln({})", name(number.position)) } else { name(number.position) };
            entries.push((number.position, label, Term::Number));
        }
        for category in &self.categories {
            let (column, levels) = (name(category.position), category.levels.names().iter());
            let label = |level: &str| format!("{column}={}", if level == MISSING { "(missing)" } else { level });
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
