//! The options that say how to read data, and the files that commands read.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use clap::Args;
use mlt_core::Context;
use mlt_core::table::Table;
use mlt_io::{Delimiter, Format, Input, ReadOptions, TotalRow};
use mlt_learn::explore::Saved;

use crate::failure::Failure;
use crate::terminal;

/// The largest model that is opened, since it is read whole before it can be checked.
const MOST_MODEL_BYTES: u64 = 1 << 31;

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading data (all recognised from the content by default)")]
pub struct ReadArgs {
    /// The kind of file: table, jsonl, libsvm, npy, idx, parquet or xlsx
    #[arg(long)]
    format: Option<Format>,

    /// The sheet of a workbook: its name, or its number from 1
    #[arg(long, value_name = "NAME|N")]
    sheet: Option<String>,

    /// What separates fields: a character, tab or spaces
    #[arg(long)]
    delimiter: Option<Delimiter>,

    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first row is data
    #[arg(long)]
    no_header: bool,

    /// Pass over the first N lines
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip: usize,

    /// What to do with a last row that starts with Total or Sum
    #[arg(long, value_name = "ACTION", ignore_case = true, value_parser = ["skip", "keep"])]
    total_row: Option<String>,

    /// The text's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long)]
    encoding: Option<String>,

    /// A further spelling of a missing value; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// The decimal mark, for numbers such as 1,234
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    decimal: Option<String>,

    /// The indices of a LIBSVM file start at 0, not 1
    #[arg(long)]
    zero_based: bool,

    /// 01/02/2020 is in February
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,

    /// 01/02/2020 is in January
    #[arg(long)]
    month_first: bool,
}

impl ReadArgs {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            format: self.format,
            sheet: self.sheet.clone(),
            delimiter: self.delimiter,
            header: (self.header || self.no_header).then_some(self.header),
            skip: self.skip,
            total_row: match &self.total_row {
                Some(action) if action.eq_ignore_ascii_case("skip") => TotalRow::Skip,
                Some(_) => TotalRow::Keep,
                None => TotalRow::Likely,
            },
            zero_based: self.zero_based,
            encoding: self.encoding.clone(),
            missing: self.missing.clone(),
            decimal: self.decimal.as_ref().and_then(|mark| mark.chars().next()),
            day_first: (self.day_first || self.month_first).then_some(self.day_first),
            ..ReadOptions::default()
        }
    }
}

/// Lets no row that a certificate counts be dropped on a guess. A row without a value in `needed` is skipped anyway.
pub fn prove_totals(options: &mut ReadOptions, needed: Option<&String>) {
    if options.total_row == TotalRow::Likely {
        options.total_row = TotalRow::Proved { needed: needed.cloned() };
    }
}

/// Tells whether a path stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn check_streams(inputs: &[impl AsRef<Path>]) -> Result<(), Failure> {
    match inputs.iter().filter(|path| is_stream(path.as_ref())).count() {
        0 | 1 => Ok(()),
        _ => Err(Failure::usage("standard input can be read only once; give the other data as a file")),
    }
}

/// Names a file in a message.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "standard input".into() } else { path.display().to_string() }
}

/// Reads the labels of the rows of `data`. One column of words may or may not start with a header; the count settles it.
pub fn labels(path: &Path, data: &Table<'_>, like: &ReadOptions, cx: &Context<'_>) -> Result<Table<'static>, Failure> {
    let (encoding, missing) = (like.encoding.clone(), like.missing.clone());
    let options = ReadOptions {
        encoding,
        prefer_utf8: like.prefer_utf8,
        missing,
        decimal: like.decimal,
        spelled: vec!["1".into()],
        ..Default::default()
    };
    let (Input { table, shape, .. }, rows) = (mlt_io::read(path, &options, cx)?, data.n_rows());
    if let Some(shape) = shape.filter(|shape| shape.size() > 1) {
        let advice = if data.n_columns() == 1 { "; the two files seem to be swapped" } else { "" };
        return Err(Failure::data(format_args!("{}: this holds images of {shape}, not labels{advice}", name(path))));
    }
    let has_header = table.name(0).is_some();
    let miscounted = if has_header { table.n_rows() + 1 == rows } else { table.n_rows() == rows + 1 };
    if miscounted && path.is_file() && table.columns().is_some_and(|columns| !columns[0].texts.is_empty()) {
        return Ok(mlt_io::read(path, &ReadOptions { header: Some(!has_header), ..options }, cx)?.table);
    }
    Ok(table)
}

pub fn model(path: &Path) -> Result<Saved, Failure> {
    let bytes = model_bytes(path).map_err(|error| Failure::data(format_args!("{}: {error}", path.display())))?;
    Saved::from_bytes(&bytes).map_err(|error| Failure::in_file(path, error))
}

/// Reads a model's file, or just the start of a device or a data file that was given by mistake.
fn model_bytes(path: &Path) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    // A model starts with a length of eight bytes, and then a JSON object.
    file.by_ref().take(9).read_to_end(&mut bytes)?;
    if bytes.last() == Some(&b'{') {
        let size = file.metadata()?.len() as usize;
        mlt_core::check::within("bytes of a model", size, MOST_MODEL_BYTES as usize)?;
        bytes.reserve(size);
        file.take(MOST_MODEL_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub fn notify(notices: &[String]) {
    notices.iter().for_each(|notice| terminal::complain("note", notice));
}
