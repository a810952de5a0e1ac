//! Recognising a file and handing it to its format's reader.

use std::path::Path;

use mlt_core::table::Table;
use mlt_core::{Context, Shape};

use crate::source::Opened;
use crate::text::chunks::Chunks;
use crate::{Error, Format, Problem, ReadOptions, array, delimited, json, libsvm};

/// A file as it was read.
#[derive(Debug, Clone)]
pub struct Input {
    /// The cells.
    pub table: Table<'static>,
    /// The shape of the image in each row of an array of three or four dimensions, unless its colours come first.
    pub shape: Option<Shape>,
    /// The labels of a LIBSVM file: one column without a name, with its spellings and lines.
    pub labels: Option<Table<'static>>,
    /// The `qid:` of each row of a LIBSVM file that has them.
    pub groups: Option<Vec<u64>>,
    /// What the file turned out to be, such as `comma-separated, with a header, gzip`.
    pub description: String,
    /// What was skipped or assumed, and why.
    pub notices: Vec<String>,
}

/// What was learnt of a file that was read in batches.
#[derive(Debug, Clone)]
pub struct Source {
    /// What the file turned out to be, such as `comma-separated, with a header, gzip`.
    pub description: String,
    /// What was skipped or assumed, and why.
    pub notices: Vec<String>,
}

/// Some rows of a file, with what the file holds beside them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Part {
    /// The cells.
    pub table: Table<'static>,
    /// As [`Input::shape`]. It is the same in every part.
    pub shape: Option<Shape>,
    /// As [`Input::labels`], for these rows.
    pub labels: Option<Table<'static>>,
    /// As [`Input::groups`], for these rows.
    pub groups: Option<Vec<u64>>,
}

impl Part {
    pub(crate) fn of(table: Table<'static>) -> Self {
        Self { table, shape: None, labels: None, groups: None }
    }
}

/// The cells in a batch of a file that is not text: 4 MiB.
pub(crate) const BATCH_CELLS: usize = 1 << 19;

/// Where a reader's tables go.
pub(crate) struct Delivery<'a, T = Table<'static>> {
    /// Whether the file must come as one table.
    pub whole: bool,
    pub visit: &'a mut dyn FnMut(T) -> Result<(), Problem>,
}

/// Reads a file of any [`Format`], plain or gzipped. The path `-` is standard input.
///
/// The result does not depend on the number of threads. Progress is reported as the stage `"reading"`.
///
/// # Errors
/// If the file cannot be opened, is of another kind, is malformed or ambiguous, has no rows or is past a
/// [limit](crate::limits), or if the watcher cancels. Of several malformed lines, the first is named.
pub fn read(path: &Path, options: &ReadOptions, cx: &Context<'_>) -> Result<Input, Error> {
    let mut whole = None;
    let mut visit = |part| {
        whole = Some(part);
        Ok(())
    };
    let read = deliver(path, options, cx, Delivery { whole: true, visit: &mut visit });
    let Source { description, notices } = read.map_err(|problem| problem.of(path))?;
    let Part { table, shape, labels, groups } = whole.expect("a file without rows is an error");
    Ok(Input { table, shape, labels, groups, description, notices })
}

/// Reads a file as [`read`] does, but in constant memory: `visit` gets the rows in order, a few megabytes at a time.
///
/// Each batch has at least one row, all the columns and its own texts, and its [`place`](Table::place) counts in the
/// whole file. The batches do not depend on the number of threads. A spelling that only a column can settle, such as
/// `1,234` or `None`, is settled by the first batch in which it matters and keeps that reading.
///
/// A batch of a LIBSVM file has [`ReadOptions::width`] columns, or else as many as the file has shown so far. Parquet
/// also holds a page of each column in memory, and xlsx the workbook's distinct texts.
///
/// In JSON Lines, the columns are the keys of the first batch. A later key is ignored unless it is named in
/// [`ReadOptions::only`]; then it is a further column from the batch in which it appears.
///
/// # Errors
/// As [`read`], or the first error of `visit`. Batches before a malformed line may have been visited.
pub fn read_batches<E: From<Error>>(
    path: &Path,
    options: &ReadOptions,
    cx: &Context<'_>,
    mut visit: impl FnMut(&Table<'_>) -> Result<(), E>,
) -> Result<Source, E> {
    read_parts(path, options, cx, |part| visit(&part.table))
}

/// Is [`read_batches`], but gives each batch away, with its images' shape and its labels and groups.
///
/// # Errors
/// As [`read_batches`].
pub fn read_parts<E: From<Error>>(
    path: &Path,
    options: &ReadOptions,
    cx: &Context<'_>,
    mut visit: impl FnMut(Part) -> Result<(), E>,
) -> Result<Source, E> {
    let mut refusal = None;
    let mut visit = |part| {
        refusal = visit(part).err();
        if refusal.is_some() { Err(Problem::Cancelled) } else { Ok(()) }
    };
    let source = deliver(path, options, cx, Delivery { whole: false, visit: &mut visit });
    source.map_err(|problem| refusal.unwrap_or_else(|| problem.of(path).into()))
}

fn deliver(path: &Path, options: &ReadOptions, cx: &Context<'_>, parts: Delivery<'_, Part>) -> Result<Source, Problem> {
    if path != Path::new("-") && path.is_dir() {
        return Err(Problem::Folder);
    }
    let opened = Opened::open(path).map_err(Problem::Read)?;
    let (gzipped, format) = (opened.gzipped, options.format.map_or_else(|| recognise(&opened.magic), Ok)?);
    let tables = Delivery { whole: parts.whole, visit: &mut |table| (parts.visit)(Part::of(table)) };
    let mut source = match format {
        Format::Npy | Format::Idx => array::read(opened, format, options, cx, parts)?,
        #[cfg(feature = "parquet")]
        Format::Parquet => crate::parquet::read(opened, options, cx, tables)?,
        #[cfg(feature = "xlsx")]
        Format::Xlsx => crate::xlsx::read(opened, options, cx, tables)?,
        #[cfg(not(all(feature = "parquet", feature = "xlsx")))]
        #[allow(unreachable_patterns, reason = "one of the two may be built")]
        Format::Parquet | Format::Xlsx => return Err(Problem::Feature { format }),
        Format::Table | Format::JsonLines | Format::Libsvm => {
            let mut chunks = Chunks::new(opened, crate::text::encoding::of(path, options)?);
            let skipped = chunks.skip(options.skip)?;
            let is_open = options.format.is_none() && options.delimiter.is_none();
            if format == Format::JsonLines || is_open && json::is_json(chunks.head()?.0) {
                json::read(chunks, skipped, options, cx, tables)?
            } else if format == Format::Libsvm || is_open && libsvm::is_libsvm(chunks.head()?.0) {
                libsvm::read(chunks, skipped, options, cx, parts)?
            } else {
                delimited::read(chunks, skipped, options, cx, tables)?
            }
        }
    };
    if gzipped {
        source.description.push_str(", gzip");
    }
    Ok(source)
}

fn recognise(magic: &[u8]) -> Result<Format, Problem> {
    let looks_like = match magic {
        _ if magic.starts_with(array::NPY_MAGIC) => return Ok(Format::Npy),
        [0, 0, 0x08..=0x0E, ..] => return Ok(Format::Idx),
        [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok(Format::Parquet),
        [b'P', b'K', 3, 4, ..] => return Ok(Format::Xlsx),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0] => "Arrow or Feather; save it as Parquet",
        [0xD0, 0xCF, 0x11, 0xE0, ..] => "an xls workbook, or one with a password; save it as plain xlsx or CSV",
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0xFD, b'7', b'z', b'X', b'Z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', ..] => {
            "a file compressed with something other than gzip"
        }
        _ => return Ok(Format::Table),
    };
    Err(Problem::Foreign { looks_like })
}

/// Reports that a `share` of the file has been read.
pub(crate) fn report(cx: &Context<'_>, share: f64) -> Result<(), Problem> {
    if cx.report("reading", share).is_break() { Err(Problem::Cancelled) } else { Ok(()) }
}
