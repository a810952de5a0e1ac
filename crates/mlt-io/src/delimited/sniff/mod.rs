//! Learning a table's layout from its first lines.
//!
//! Invariant: a line that is not blank is a row, the header, or named in a notice.

mod header;
mod sample;
mod units;

use mlt_core::table::Column;

pub use self::header::{Judge, Verdict};
pub use self::sample::Row;
use self::sample::{Sample, choose_delimiter};
use super::dialect::{Dialect, is_line_end, line_ends};
use crate::error::shown;
use crate::text::chunks::{Chunks, as_text};
use crate::text::habit::Decimal;
use crate::values::missing::Missing;
use crate::{Delimiter, Problem, ReadOptions};
use mlt_core::number::{Mark, is_numeral, undressed, unit_of};

pub struct Layout {
    pub dialect: Dialect,
    pub decimal: Decimal,
    /// For each column, whether the mark is unknown and no number with a point in its first rows is taken on trust.
    pub unshown: Vec<bool>,
    pub header: bool,
    pub columns: Vec<Column>,
    /// The columns after these have no name, and no value in the first rows.
    pub filled_width: usize,
    /// The lines above the first row of data.
    pub lines_before: usize,
    pub notices: Vec<String>,
}

impl Layout {
    /// Learns the layout of what follows `skipped` lines, and leaves `chunks` at the first row of data.
    pub fn take(
        chunks: &mut Chunks,
        mut skipped: usize,
        options: &ReadOptions,
        missing: &Missing,
    ) -> Result<Self, Problem> {
        if options.delimiter.is_some_and(|delimiter| !delimiter.is_valid()) {
            return Err(mlt_core::Error::Unsupported { by: "a table", what: "that delimiter" }.into());
        }
        let (mut delimiter, encoding) = (options.delimiter, chunks.encoding);
        if let Some(declared) = declared_delimiter(chunks.head()?.0) {
            delimiter.get_or_insert(declared);
            skipped += chunks.skip(1)?;
        }
        let mut blank_bytes = 0;
        loop {
            let (head, complete) = chunks.head()?;
            if let Some(looks_like) = foreign(head).filter(|_| options.format.is_none() && delimiter.is_none()) {
                return Err(Problem::Foreign { looks_like });
            }
            if head.last().is_some_and(|last| !is_line_end(last)) {
                return Err(Problem::LongRow { line: skipped + 1 });
            }
            let text = as_text(head, encoding).map_err(|problem| problem.after(skipped))?;
            let judge = Judge { options, missing };
            let sample = match delimiter {
                Some(delimiter) => Sample::at(text, delimiter, complete)?,
                None => recognise(text, complete, &judge)?,
            };
            if !sample.rows.is_empty() {
                let mut layout = Self::of(sample, &judge, skipped)?;
                layout.lines_before = skipped + chunks.skip(layout.lines_before)?;
                return Ok(layout);
            }
            if complete {
                return Err(if options.skip > 0 {
                    Problem::AllSkipped { lines: options.skip }
                } else {
                    Problem::Empty
                });
            }
            blank_bytes += head.len();
            mlt_core::check::within("bytes of empty rows above the table", blank_bytes, crate::limits::BLANK_BYTES)?;
            let blank_lines = line_ends(head).count();
            skipped += chunks.skip(blank_lines)?;
        }
    }

    /// Judges a sample that follows `skipped` lines. The layout's `lines_before` leaves those out.
    fn of(mut sample: Sample<'_>, judge: &Judge<'_>, skipped: usize) -> Result<Self, Problem> {
        let (options, usual, mut notices) = (judge.options, sample.usual_length(), Vec::new());
        let width = sample.rows.iter().filter(|row| row.cells.len() == usual).map(Row::reach).max().unwrap_or(0).max(1);

        let short_header =
            |at: usize| options.header != Some(false) && judge.lacks_first_name(&sample.rows[at..], width);
        let titles = if short_header(0) { 0 } else { judge.titles(&sample.rows, width) };
        let short_header = short_header(titles);
        let line = |row: &Row<'_>| skipped + row.lines.start + 1;
        match &sample.rows[..titles] {
            [] => {}
            [title] => {
                notices.push(format!("skipped line {} above the table: `{}`", line(title), shown(title.text.trim())))
            }
            [first, .., last] => notices.push(format!(
                "skipped lines {} to {} above the table, from `{}`",
                line(first),
                line(last),
                shown(first.text.trim())
            )),
        }
        let rows = &mut sample.rows[titles..];
        if short_header {
            rows[0].cells.insert(0, "".into());
            notices.push("the header has one field fewer than the rows, so column 1 is read as row names".into());
        }
        let header = short_header || options.header.unwrap_or_else(|| judge.verdict(rows) != Verdict::Data);

        // The first row sets the width, so that a later row is the one to be blamed.
        let (first, length) = (&rows[0], rows[0].cells.len());
        let filled_width = width.clamp(first.reach().max(1), length);
        let width = if rows.iter().all(|row| row.cells.len() == length) { length } else { filled_width };
        let mut names: Vec<&str> = first.cells[..width].iter().map(|name| &**name).collect();
        // NumPy writes its header as a comment.
        names[0] = names[0].strip_prefix("# ").unwrap_or(names[0]);
        let column =
            |name: &str| Column { name: (header && !name.is_empty()).then(|| name.into()), ..Column::default() };
        let columns = names.into_iter().map(column).collect();

        let units = (header && judge.gives_units(rows)).then(|| &rows[1]);
        notices
            .extend(units.map(|row| format!("skipped line {}, which gives units: `{}`", line(row), shown(row.text))));
        let body = &rows[usize::from(header) + usize::from(units.is_some())..];
        let decimal = Decimal::stated(options.decimal)?.unwrap_or_else(|| decimal(body));
        let has_point = |cell: &str| cell.contains('.') && is_numeral(cell);
        let is_shown = |column: usize| body.iter().any(|row| row.cells.get(column).is_some_and(|cell| has_point(cell)));
        let unshown = (0..width)
            .map(|column| decimal == Decimal::Unknown && (sample.dialect.doubts_points() || !is_shown(column)))
            .collect();
        let lines_before = if header { units.unwrap_or(first).lines.end } else { first.lines.start };
        Ok(Self { dialect: sample.dialect, decimal, unshown, header, columns, filled_width, lines_before, notices })
    }
}

/// Splits `text` at the delimiter that suits it.
fn recognise<'a>(text: &'a str, complete: bool, judge: &Judge<'_>) -> mlt_core::Result<Sample<'a>> {
    let sample = Sample::at(text, choose_delimiter(text, complete)?.unwrap_or(Delimiter::Byte(b',')), complete)?;
    // One column of decimal commas, or of texts with spaces, looks like several. The caller's words tell them apart.
    if let [first, body @ ..] = &sample.rows[..]
        && sample.usual_length() > 1
    {
        let whole = Row { cells: vec![first.text.trim().into()], lines: 0..1, text: first.text };
        let numbers = body.iter().all(|row| Mark::Comma.plain(row.text.trim()).is_some());
        let named = judge.is_expected(&whole);
        let is_single = match sample.dialect.delimiter {
            Delimiter::Byte(b',') => numbers && !body.is_empty() && (named || judge.options.decimal == Some(',')),
            Delimiter::Spaces => named && !first.text.starts_with('"'),
            Delimiter::Byte(_) => false,
        };
        if is_single {
            return Sample::at(text, Delimiter::Byte(b'\t'), complete);
        }
    }
    Ok(sample)
}

/// Reads a first line such as `sep=;`, which spreadsheets obey.
fn declared_delimiter(head: &[u8]) -> Option<Delimiter> {
    let line = &head[..head.iter().position(is_line_end)?];
    let line = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
    let (key, [byte, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let declares = key.eq_ignore_ascii_case(b"sep=") && rest.iter().all(|other| other == byte);
    Some(Delimiter::Byte(*byte)).filter(|delimiter| declares && delimiter.is_valid())
}

/// Returns the decimal mark that most of the numbers which can have only one show.
fn decimal(rows: &[Row<'_>]) -> Decimal {
    let shows = |cell: &str, mark: Mark| {
        cell.contains(char::from(mark.byte())) && mark.grouped(cell).is_some() && mark.other().grouped(cell).is_none()
    };
    let amounts = rows.iter().flat_map(Row::filled).map(|cell| undressed(cell, unit_of(cell)));
    let votes = amounts.map(|cell| (shows(&cell, Mark::Point), shows(&cell, Mark::Comma)));
    let votes = votes.filter(|(point, comma)| point != comma).take(100);
    match votes.fold((0, 0), |sums, vote| (sums.0 + u32::from(vote.0), sums.1 + u32::from(vote.1))) {
        (0, 0) => Decimal::Unknown,
        (points, commas) => Decimal::Seen(if commas > points { Mark::Comma } else { Mark::Point }),
    }
}

/// Names what `head` is the start of, if that is plainly not a table.
fn foreign(head: &[u8]) -> Option<&'static str> {
    let start = &head[..head.len().min(4096)];
    let controls = start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count();
    if controls > 2 + start.len() / 25 {
        return Some("binary data (text in UTF-16 without a byte-order mark needs --encoding)");
    }
    let text = String::from_utf8_lossy(start);
    let opening: String = text.chars().filter(|letter| !letter.is_whitespace()).take(9).collect();
    ["<!doctype", "<html", "<?xml"].iter().any(|tag| opening.to_lowercase().starts_with(tag)).then_some("HTML or XML")
}
