//! JSON Lines: one object a line, whose keys name the columns.
//!
//! [`object`] walks one line, and [`parser`] turns each chunk into rows for [`text`] to join.

mod object;
mod parser;

use encoding_rs::UTF_8;
use mlt_core::Context;
use mlt_core::table::{Column, find_column};

use self::parser::Plan;
use crate::delimited::dialect::line_ends;
use crate::read::Delivery;
use crate::text::batch::Batch;
use crate::text::chunks::{Chunks, as_text};
use crate::text::{self, Start};
use crate::values::missing::Missing;
use crate::values::usage::Usage;
use crate::{Problem, ReadOptions, Source};

/// Tells whether a text that starts with `head` is JSON: an object, or an array of them. Comments and a Markdown fence
/// above it are looked past, so that they are reported and the rest is not split at its commas.
pub fn is_json(mut head: &[u8]) -> bool {
    while [&b"#"[..], b"//", b"```"].iter().any(|mark| opens(head, mark)) {
        head = head.trim_ascii_start();
        head = &head[line_ends(head).next().unwrap_or(head.len())..];
    }
    opens(head, b"{\"") || opens(head, b"{}") || opens(head, b"[{\"")
}

fn opens(head: &[u8], signs: &[u8]) -> bool {
    head.iter().filter(|byte| !byte.is_ascii_whitespace()).take(signs.len()).eq(signs)
}

/// Reads the objects that follow `skipped` lines.
pub fn read(
    mut chunks: Chunks,
    skipped: usize,
    options: &ReadOptions,
    cx: &Context<'_>,
    delivery: Delivery<'_>,
) -> Result<Source, Problem> {
    let (encoding, missing) = (chunks.encoding, Missing::new(&options.missing));
    let head = chunks.head()?.0;
    if opens(head, b"[") {
        return Err(Problem::JsonArray);
    }

    // The first lines show which key a name or a number means. A fault in them is met again, and reported, below.
    let (mut plan, mut first) =
        (Plan { encoding, missing, day_first: options.day_first, selection: Selection::default() }, Batch::default());
    _ = as_text(head, encoding).and_then(|head| plan.parse_text(head, &mut first));
    let named = |key: &str| Column { name: Some(key.into()), ..Column::default() };
    let columns: Vec<Column> = first.keyed.unwrap_or_default().keys.texts().iter().map(named).collect();
    plan.selection = Selection::new(options, &columns);

    let (columns, notices) = (Vec::new(), Vec::new());
    let (total_row, if_empty) = (&options.total_row, Problem::NoKeys);
    let start = Start { columns, filled_width: usize::MAX, lines_before: skipped, notices, total_row, if_empty };
    let notices = text::read(chunks, &plan, start, cx, delivery)?;
    let description = if encoding == UTF_8 { "JSON Lines".into() } else { format!("JSON Lines, {}", encoding.name()) };
    Ok(Source { description, notices })
}

/// The keys that the options name.
#[derive(Default)]
struct Selection {
    /// Whether keys outside `only` are read too.
    all: bool,
    only: Keys,
    times: Keys,
    verbatim: Keys,
    numeric: Keys,
    spelled: Keys,
    /// The awaited names that the first lines lack.
    awaited: Vec<String>,
}

impl Selection {
    /// Resolves the options, given the `columns` of the first lines.
    fn new(options: &ReadOptions, columns: &[Column]) -> Self {
        let [only, times, verbatim, numeric, spelled] =
            [&options.only, &options.times, &options.verbatim, &options.numeric, &options.spelled]
                .map(|names| Keys::new(names, columns));
        // A column's number beyond the first lines' could come to mean any key.
        let all = options.only.is_empty() || only.unseen.iter().any(|name| name.parse::<usize>().is_ok());
        Self { all, only, times, verbatim, numeric, spelled, awaited: Keys::new(&options.awaited, columns).unseen }
    }

    fn usage(&self, key: &str) -> Usage {
        Usage::new(self.all || self.only.has(key), self.times.has(key), self.verbatim.has(key), self.numeric.has(key))
    }
}

/// The keys that one option names.
#[derive(Default)]
struct Keys {
    seen: Vec<String>,
    /// Names that the first lines do not settle, in lower case.
    unseen: Vec<String>,
}

impl Keys {
    fn new(names: &[String], columns: &[Column]) -> Self {
        let mut keys = Self::default();
        for name in names {
            let found = find_column(columns, columns.len(), name).ok().and_then(|index| columns[index].name.clone());
            // A later key that is spelled exactly so takes the name over.
            keys.seen.push(name.trim().into());
            match found {
                Some(key) => keys.seen.push(key),
                None => keys.unseen.push(name.trim().to_lowercase()),
            }
        }
        keys
    }

    fn has(&self, key: &str) -> bool {
        self.seen.iter().any(|seen| seen == key) || !self.unseen.is_empty() && self.unseen.contains(&key.to_lowercase())
    }
}
