//! Delimited text.
//!
//! [`sniff`] learns the layout from the first lines, and [`parser`] turns each chunk into rows for [`text`] to join.

pub mod dialect;
mod kernel;
mod marks;
mod parser;
mod recent;
pub mod sniff;
pub mod tail;

use encoding_rs::UTF_8;
use mlt_core::Context;

use self::parser::Plan;
use self::sniff::Layout;
use crate::read::Delivery;
use crate::text::chunks::Chunks;
use crate::text::{self, Start};
use crate::values::missing::Missing;
use crate::values::usage::{Usage, used};
use crate::{Delimiter, Problem, ReadOptions, Source};
use mlt_core::number::Mark;

/// Reads the table that follows `skipped` lines.
pub fn read(
    mut chunks: Chunks,
    skipped: usize,
    options: &ReadOptions,
    cx: &Context<'_>,
    delivery: Delivery<'_>,
) -> Result<Source, Problem> {
    let (encoding, missing) = (chunks.encoding, Missing::new(&options.missing));
    let layout = Layout::take(&mut chunks, skipped, options, &missing)?;
    let Layout { dialect, decimal, unshown, header, columns, filled_width, lines_before, notices } = layout;

    let width = columns.len();
    chunks.width = width;
    let (usages, spelled) = Usage::of_columns(&columns, options);
    let (day_first, used) = (options.day_first, used(&columns, options));
    let plan = Plan { dialect, encoding, decimal, unshown, day_first, missing, width, usages, used, spelled };

    let if_empty = if header { Problem::HeaderAlone } else { Problem::Empty };
    let start = Start { columns, filled_width, lines_before, notices, total_row: &options.total_row, if_empty };
    let notices = text::read(chunks, &plan, start, cx, delivery)?;

    let mut description = vec![
        match dialect.delimiter {
            _ if width == 1 && options.delimiter.is_none() => "one column".into(),
            Delimiter::Spaces => "space-separated".into(),
            delimiter => format!("{delimiter}-separated"),
        },
        if header { "with a header" } else { "without a header" }.into(),
    ];
    description.extend((decimal.mark() == Mark::Comma).then(|| "decimal commas".into()));
    description.extend((!dialect.quotes).then(|| "quotes as ordinary text".into()));
    description.extend((encoding != UTF_8).then(|| encoding.name().into()));
    Ok(Source { description: description.join(", "), notices })
}
