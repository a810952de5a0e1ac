//! What a user can say about a file, where its content is not enough.

use std::fmt;
use std::str::FromStr;

/// A kind of file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Delimited text.
    Table,
    /// One JSON object a line.
    JsonLines,
    /// A label and then `index:value` pairs on each line, also called SVMlight.
    Libsvm,
    /// A NumPy array.
    Npy,
    /// An array in the format of MNIST.
    Idx,
    /// Apache Parquet. Reading it takes the cargo feature `parquet`.
    Parquet,
    /// A workbook of Excel. Reading it takes the cargo feature `xlsx`.
    Xlsx,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_lowercase().as_str() {
            "table" | "csv" | "tsv" => Ok(Self::Table),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "libsvm" | "svmlight" => Ok(Self::Libsvm),
            "npy" => Ok(Self::Npy),
            "idx" => Ok(Self::Idx),
            "parquet" => Ok(Self::Parquet),
            "xlsx" | "xlsm" => Ok(Self::Xlsx),
            _ => Err("expected `table`, `jsonl`, `libsvm`, `npy`, `idx`, `parquet` or `xlsx`".into()),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Table => "table",
            Self::JsonLines => "jsonl",
            Self::Libsvm => "libsvm",
            Self::Npy => "npy",
            Self::Idx => "idx",
            Self::Parquet => "parquet",
            Self::Xlsx => "xlsx",
        })
    }
}

/// What separates the fields of a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    /// One ASCII character, other than a quote or a line end.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

const NAMED: [(&str, u8); 4] = [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("pipe", b'|')];

impl Delimiter {
    pub(crate) fn is_valid(self) -> bool {
        !matches!(self, Self::Byte(0 | b'"' | b'\n' | b'\r' | 0x80..))
    }
}

impl FromStr for Delimiter {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let named = NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim_end_matches('s')));
        match (named, name.as_bytes()) {
            (Some(&(_, byte)), _) => Ok(Self::Byte(byte)),
            (_, b"\\t") => Ok(Self::Byte(b'\t')),
            (_, b" " | b"space" | b"spaces" | b"whitespace") => Ok(Self::Spaces),
            (_, &[byte]) if Self::Byte(byte).is_valid() => Ok(Self::Byte(byte)),
            _ => Err("expected `comma`, `semicolon`, `tab`, `spaces` or one ASCII character other than a quote".into()),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Byte(byte) = *self else { return f.write_str("spaces") };
        match NAMED.iter().find(|named| named.1 == byte) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "{}", byte.escape_ascii()),
        }
    }
}

/// What becomes of a last row that starts with a label such as `Total` or `Sum`. Parquet and arrays have no such row.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum TotalRow {
    /// It is skipped if it is likely to be the total of the others, and is otherwise data.
    #[default]
    Likely,
    /// It is skipped if its numbers prove it a total, and kept if its cells are like any row's. Anything else is an
    /// error. This is for rows that a certificate counts.
    Proved {
        /// A column without whose value the caller would skip the row anyway. A label alone, elsewhere, is then skipped.
        needed: Option<String>,
    },
    /// It is skipped.
    Skip,
    /// It is data, and so is a last row of sums that has no label.
    Keep,
}

/// How to read a file. Whatever is `None` is recognised from the content.
///
/// Columns are named as for [`find_column`](mlt_core::table::find_column). One that is not found is ignored.
#[derive(Debug, Default, Clone)]
pub struct ReadOptions {
    /// The kind of file.
    pub format: Option<Format>,
    /// The sheet of a workbook: its name, or its number from 1.
    pub sheet: Option<String>,
    /// What separates fields.
    pub delimiter: Option<Delimiter>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// Lines, or rows of a sheet, to pass over before anything is recognised.
    pub skip: usize,
    /// What becomes of a last row that is labelled as a total.
    pub total_row: TotalRow,
    /// A WHATWG label such as `windows-1252`. The default is UTF-8, or what a byte-order mark says.
    pub encoding: Option<String>,
    /// Whether a file that is valid UTF-8 throughout is read so, whatever [`encoding`](Self::encoding) says, as when one
    /// option serves several files. Standard input, and an encoding that does not extend ASCII, are not affected.
    pub prefer_utf8: bool,
    /// More spellings of a missing value. A number matches by value.
    pub missing: Vec<String>,
    /// The decimal mark, `.` or `,`. The other one separates thousands.
    pub decimal: Option<char>,
    /// Whether `01/02/2020` is in February.
    pub day_first: Option<bool>,
    /// The columns to read, or none for all. The others keep their names and places, but their cells are missing and
    /// are not parsed. An array is always read whole.
    pub only: Vec<String>,
    /// The columns that the caller will use, or none for all. The others are still read, but what cannot be, such as a
    /// list in Parquet or an uncalculated formula, is missing there and not an error. They also pick a workbook's sheet.
    pub used: Vec<String>,
    /// Columns that the caller will not use, whatever [`used`](Self::used) says.
    pub unused: Vec<String>,
    /// Columns whose cells are all kept as texts, unless missing.
    pub verbatim: Vec<String>,
    /// Columns that are read as numbers even if they are [`verbatim`](Self::verbatim). There a whole number that would
    /// lose digits, such as `007` or one of over 15, stays a text.
    pub numeric: Vec<String>,
    /// Columns whose [`spellings`](mlt_core::table::Column::spellings) are wanted.
    pub spelled: Vec<String>,
    /// Columns whose texts are dates or date-times, to be read as seconds since 1970.
    pub times: Vec<String>,
    /// Names that the caller will look for. A first row that holds one is a header. Unless `used` or `only` names
    /// columns, they pick the sheet of a workbook that has several.
    pub expected: Vec<String>,
    /// Keys of JSON Lines that every batch must have. The first batch goes on until they have all occurred.
    pub awaited: Vec<String>,
    /// Whether the first column of a LIBSVM file has index 0, not 1.
    pub zero_based: bool,
    /// The columns that a model knows. A narrower LIBSVM file is widened, and entries beyond are dropped with a notice.
    pub width: Option<usize>,
}
