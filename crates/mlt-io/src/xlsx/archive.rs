//! The zip archive around a workbook.

use std::fs::File;
use std::io::{self, BufReader, Read};

use zip::ZipArchive;

use super::damaged;
use crate::{Problem, limits};

/// Checks that an archive, which came from a file of `size` bytes, is a whole workbook within the limit. Tells whether
/// its writer asks for its formulas to be calculated, as those do that cannot calculate.
///
/// Every part is decompressed, since stated sizes may be false and `calamine` would take all that comes.
pub fn check(file: &File, size: u64) -> Result<bool, Problem> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let has = |end: &str| archive.file_names_raw().any(|name| name.to_ascii_lowercase().ends_with(end.as_bytes()));
    let looks_like = match () {
        () if has("workbook.bin") => Some("an xlsb workbook; save it as xlsx or CSV"),
        () if has("content.xml") && has("mimetype") => {
            Some("an OpenDocument file, such as ods; save it as xlsx or CSV")
        }
        () if has(".npy") => Some("NumPy's npz archive; save each array with numpy.save"),
        () if has("word/document.xml") || has("ppt/presentation.xml") => Some("a document of Word or PowerPoint"),
        () if !has(".rels") => Some("a zip archive; unpack it first"),
        () => None,
    };
    if let Some(looks_like) = looks_like {
        return Err(Problem::Foreign { looks_like });
    }

    let (mut left, mut is_stale) = (limits::EXPANDED_BYTES + limits::WORKBOOK_EXPANSION * size, false);
    let too_large = || Problem::Expansion { times: limits::WORKBOOK_EXPANSION, advice: "save the sheet as CSV" };
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        if part.size() > left {
            return Err(too_large());
        }
        let is_workbook = part.name_raw().ends_with(b"workbook.xml");
        let (mut part, mut xml) = (part.take(left + 1), Vec::new());
        let length = if is_workbook { io::copy(&mut part, &mut xml) } else { io::copy(&mut part, &mut io::sink()) };
        left = left.checked_sub(length.map_err(damaged)?).ok_or_else(too_large)?;
        is_stale |= memchr::memmem::find(&xml, b"fullCalcOnLoad=\"1\"").is_some();
    }
    Ok(is_stale)
}
