//! Turning one chunk of JSON Lines into keyed cells. Nothing here is shared between threads.

use encoding_rs::Encoding;
use foldhash::HashSet;
use mlt_core::limits::CLASSES;
use mlt_core::table::{Cell, Column};
use serde_json::error::Category;

use super::object::{lone_scalar, reason, standardise, unquoted, walk};
use super::{Keys, Selection};
use crate::delimited::dialect::{Dialect, composed, line_ends};
use crate::error::shown;
use crate::text::Syntax;
use crate::text::batch::{Batch, Keyed};
use crate::text::chunks::{Chunk, as_text};
use crate::text::habit::{Decimal, Habit};
use crate::values::interner::Interner;
use crate::values::missing::Missing;
use crate::values::usage::Usage;
use crate::{Delimiter, Problem};
use mlt_core::number::Mark;

/// All that must be settled before lines can be parsed.
pub struct Plan {
    pub encoding: &'static Encoding,
    pub missing: Missing,
    pub day_first: Option<bool>,
    pub selection: Selection,
}

/// What a chunk's parser knows of a key.
struct Key {
    usage: Usage,
    /// The bits of the numbers met, if spellings are wanted.
    met: Option<HashSet<u64>>,
    /// The last reading of a line that had the key.
    reading: usize,
}

impl Syntax for Plan {
    type Scratch = ();

    fn dialect(&self) -> Dialect {
        // A string cannot hold a line end, so every line is a record.
        Dialect { delimiter: Delimiter::Byte(b','), quotes: false }
    }

    fn missing(&self) -> &Missing {
        &self.missing
    }

    fn habit(&self, _: usize, column: &Column) -> Habit {
        // A string is a text, whatever it spells.
        let usage = column.name.as_deref().map(|key| self.selection.usage(key)).filter(|&usage| usage == Usage::Times);
        Habit::new(usage.unwrap_or(Usage::Verbatim), Decimal::Unknown, self.day_first)
    }

    fn is_interpreted(&self, _: usize, column: &Column) -> bool {
        column
            .name
            .as_deref()
            .is_some_and(|key| matches!(self.selection.usage(key), Usage::Values | Usage::Exact | Usage::Times))
    }

    fn admits(&self, key: &str) -> bool {
        self.selection.only.has(key)
    }

    fn awaits(&self, columns: &[Column]) -> bool {
        !Keys::new(&self.selection.awaited, columns).unseen.is_empty()
    }

    fn parse(&self, chunk: &Chunk, (): &mut (), batch: &mut Batch) -> Result<(), Problem> {
        self.parse_text(as_text(chunk.bytes(), self.encoding)?, batch)
    }
}

impl Plan {
    /// Parses whole lines into a cleared batch.
    pub fn parse_text(&self, text: &str, batch: &mut Batch) -> Result<(), Problem> {
        let mut values = batch.keyed.take().unwrap_or_default().values;
        values.clear();
        let keyed = Keyed { values, ..Keyed::default() };
        let mut parser = Parser { plan: self, batch, keyed, keys: Vec::new(), reading: 0, expected: 0 };
        let (mut start, mut next_line, mut path, mut is_python) = (0, usize::MAX, String::new(), false);
        for (index, end) in line_ends(text.as_bytes()).enumerate() {
            let line = text[std::mem::replace(&mut start, end)..end].trim_ascii_end();
            parser.batch.n_lines += 1;
            if line.is_empty() {
                continue;
            }
            // A line is searched for `NaN` only once one has needed it.
            let standard = if is_python { standardise(line) } else { None };
            let mut read = parser.line(line, standard.as_deref().unwrap_or(line), &mut path);
            if read.is_err()
                && let Some(standard) = standardise(line)
            {
                (read, is_python) = (parser.line(line, &standard, &mut path), true);
            }
            read.map_err(|error| Problem::Json { line: index + 1, reason: explain(&error, line) })?;
            if index != next_line {
                parser.batch.lines.push((parser.keyed.n_rows, index));
            }
            next_line = index + 1;
            parser.keyed.n_rows += 1;
        }
        batch.keyed = Some(parser.keyed);
        Ok(())
    }
}

fn explain(error: &serde_json::Error, line: &str) -> String {
    match error.classify() {
        _ if !line.trim_ascii_start().starts_with('{') => format!("`{}` is not a JSON object", shown(line)),
        Category::Eof => "the JSON object does not end; each must be whole and on one line".into(),
        Category::Syntax => {
            let letters = line.char_indices().take_while(|&(at, _)| at < error.column()).count();
            format!("the JSON is not valid at character {letters}: {}", reason(error))
        }
        Category::Data | Category::Io => reason(error),
    }
}

struct Parser<'a> {
    plan: &'a Plan,
    batch: &'a mut Batch,
    keyed: Keyed,
    keys: Vec<Key>,
    /// Counts the attempts at lines.
    reading: usize,
    /// The key that comes next if the line is like the first.
    expected: u32,
}

impl Parser<'_> {
    /// Adds the values of a line, or none of them.
    fn line(&mut self, line: &str, checked: &str, path: &mut String) -> Result<(), serde_json::Error> {
        let before = self.keyed.values.len();
        (self.reading, self.expected) = (self.reading + 1, 0);
        walk(line, checked, path, |key, value| self.value(key, value))
            .inspect_err(|_| self.keyed.values.truncate(before))
    }

    fn value(&mut self, name: &str, value: &str) -> Result<(), String> {
        let is_expected =
            (self.expected as usize) < self.keys.len() && self.keyed.keys.texts().get(self.expected) == name;
        let index = if is_expected { self.expected } else { self.keyed.keys.index(name) };
        self.expected = index + 1;
        let column = index as usize;
        if column == self.keys.len() {
            let met = self.plan.selection.spelled.has(name).then(HashSet::default);
            self.keys.push(Key { usage: self.plan.selection.usage(name), met, reading: 0 });
            if self.batch.texts.len() == column {
                self.batch.texts.push(Interner::default());
            }
        }
        let key = &mut self.keys[column];
        let mut cell = Cell::Missing;
        if key.usage != Usage::Ignored {
            if std::mem::replace(&mut key.reading, self.reading) == self.reading {
                return Err(format!("the key `{}` appears twice", shown(name)));
            }
            let value = lone_scalar(value).unwrap_or(value);
            cell = read_cell(value, key.usage, &self.plan.missing, &mut self.batch.texts[column]);
            // Adding 0 makes one number of 0 and −0.
            if let (Cell::Number(number), Some(met)) = (cell, &mut key.met)
                && met.len() <= CLASSES
                && !number.is_nan()
                && met.insert((number + 0.0).to_bits())
            {
                self.batch.spellings.push((column, number, value.into()));
            }
        }
        self.keyed.values.push((self.keyed.n_rows as u32, index, cell.pack()));
        Ok(())
    }
}

fn read_cell(value: &str, usage: Usage, missing: &Missing, texts: &mut Interner) -> Cell {
    let (text, number) = match value.as_bytes()[0] {
        b'n' => return Cell::Missing,
        b'"' => (composed(unquoted(value)), None),
        _ => (value.into(), Mark::Point.plain(value)),
    };
    match number {
        _ if text.is_empty() || missing.is_added(&text) => Cell::Missing,
        Some(number) if missing.is_number(number) => Cell::Missing,
        Some(number) if !usage.keeps(&text) => Cell::Number(number),
        _ => Cell::Text(texts.index(&text)),
    }
}
