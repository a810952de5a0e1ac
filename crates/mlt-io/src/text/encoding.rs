//! Which encoding a file is decoded from.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::chunks::{Chunk, Chunks, as_text};
use crate::delimited::dialect::Dialect;
use crate::source::Opened;
use crate::{Delimiter, Problem, ReadOptions};

/// Returns the encoding that the options give to the file at `path`, unless it has a byte-order mark.
pub fn of(path: &Path, options: &ReadOptions) -> Result<&'static Encoding, Problem> {
    let Some(label) = &options.encoding else { return Ok(UTF_8) };
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    let named = known(label).or_else(|| known(&label.replace(['-', '_'], "")));
    let named = named.ok_or_else(|| Problem::UnknownEncoding { label: label.clone() })?;
    let may_yield = options.prefer_utf8 && named.is_ascii_compatible() && path != Path::new("-") && path.is_file();
    Ok(if may_yield && check_utf8(path).is_ok() { UTF_8 } else { named })
}

fn check_utf8(path: &Path) -> Result<(), Problem> {
    let (mut chunks, mut chunk) = (Chunks::new(Opened::open(path).map_err(Problem::Read)?, UTF_8), Chunk::default());
    while chunks.next(Dialect { delimiter: Delimiter::Spaces, quotes: false }, &mut chunk)? {
        as_text(chunk.bytes(), UTF_8)?;
    }
    Ok(())
}
