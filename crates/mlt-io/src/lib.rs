//! File formats: tables, JSON Lines, LIBSVM, arrays, Parquet, xlsx and safe writing.
//!
//! [`read`] recognises a file from its content and fills a [`Table`](mlt_core::table::Table). It does not decide what a
//! column is for: each cell is a number, a text or missing. [`read_batches`] does the same a part at a time, in
//! constant memory. [`write_atomically`] and [`check_output`] keep a failed or mistyped command from harming a file,
//! and [`push_text`] and [`push_number`] write CSV cells.
//!
//! Parquet and xlsx are read only with the cargo features `parquet` and `xlsx`, which are off by default.
//!
//! ```
//! use mlt_core::{Context, table::Cell};
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("prices.csv");
//! mlt_io::write_atomically(&path, |out| out.write_all(b"item;price\ntea;2,50\ncake;NA\n"))?;
//! let input = mlt_io::read(&path, &Default::default(), &Context::default())?;
//! assert_eq!(input.description, "semicolon-separated, with a header, decimal commas");
//! assert_eq!([input.table.cell(0, 1), input.table.cell(1, 1)], [Cell::Number(2.5), Cell::Missing]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod delimited;
mod error;
mod json;
mod libsvm;
pub mod limits;
mod memory;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod read;
mod source;
mod text;
#[cfg(any(feature = "parquet", feature = "xlsx"))]
mod typed;
mod values;
mod write;
#[cfg(feature = "xlsx")]
mod xlsx;

pub use error::{Error, Problem};
pub use options::{Delimiter, Format, ReadOptions, TotalRow};
pub use read::{Input, Part, Source, read, read_batches, read_parts};
pub use write::cell::{formula, push_number, push_text};
pub use write::file::{Output, check_output, is_same_output, write_atomically, write_without_replacing};
