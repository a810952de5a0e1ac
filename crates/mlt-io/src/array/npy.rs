//! The header of an NPY file: a version, a length, and a Python dictionary with three fixed keys.

use std::io::Read;

use super::header::{self, Header};
use crate::error::shown;
use crate::{Problem, limits};

pub const MAGIC: &[u8] = b"\x93NUMPY";

pub fn header(stream: &mut dyn Read) -> Result<Header, Problem> {
    let mut next = |count| header::next(stream, count, invalid);
    let length_bytes = match next(8)?.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some(_) => return Err(invalid("its version is not 1, 2 or 3")),
        None => return Err(invalid("the file does not start as NPY files do")),
    };
    let length = next(length_bytes)?.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > limits::NPY_HEADER_BYTES {
        return Err(invalid("it is too long"));
    }
    parse(&String::from_utf8_lossy(&next(length)?).replace('"', "'"), (8 + length_bytes + length) as u64)
}

fn parse(dictionary: &str, offset: u64) -> Result<Header, Problem> {
    let value = |key: &str| Some(dictionary.split_once(key)?.1.trim_start().strip_prefix(':')?.trim_start());
    let between = |key, open, close| Some(value(key)?.strip_prefix(open)?.split_once(close)?.0);

    if value("'descr'").is_some_and(|descr| descr.starts_with('[')) {
        return Err(Problem::NpyType { descr: "structured".into() });
    }
    let descr = between("'descr'", '\'', '\'').ok_or(invalid("it names no type"))?;
    let mut letters = descr.trim_start_matches(['<', '>', '|', '=']).chars();
    let (Some(kind), Ok(count @ 1..)) = (letters.next(), letters.as_str().parse::<u16>()) else {
        return Err(Problem::NpyType { descr: shown(descr) });
    };
    let size = usize::from(count) * if kind == 'U' { 4 } else { 1 };

    let fortran = match value("'fortran_order'") {
        Some(order) if order.starts_with("True") => true,
        Some(order) if order.starts_with("False") => false,
        _ => return Err(invalid("it names no order")),
    };
    let shape: Vec<usize> = between("'shape'", '(', ')')
        .and_then(|shape| {
            let lengths = shape.trim().split_terminator(',');
            lengths.map(|length| length.trim().trim_end_matches('L').parse().ok()).collect()
        })
        .ok_or(invalid("its shape is not a list of lengths"))?;
    header::check_shape(&shape, size).map_err(invalid)?;
    Ok(Header { descr: shown(descr), kind, size, big_endian: descr.starts_with('>'), fortran, shape, offset })
}

fn invalid(reason: &'static str) -> Problem {
    Problem::NpyHeader { reason }
}
