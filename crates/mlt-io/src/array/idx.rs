//! The header of an IDX file, the format of MNIST: two zeros, a byte for the type, a byte for the number of dimensions,
//! and each dimension's length in four bytes. All numbers are big-endian, and the last index varies fastest.

use std::io::Read;

use super::header::{self, Header};
use crate::Problem;

pub fn header(stream: &mut dyn Read) -> Result<Header, Problem> {
    let [0, 0, code, dimensions] = header::next(stream, 4, invalid)?[..] else {
        return Err(invalid("the file does not start as IDX files do"));
    };
    let (kind, size) = match code {
        0x08 => ('u', 1),
        0x09 => ('i', 1),
        0x0B => ('i', 2),
        0x0C => ('i', 4),
        0x0D => ('f', 4),
        0x0E => ('f', 8),
        _ => return Err(invalid("its third byte is not the code of a type")),
    };
    let lengths = header::next(stream, 4 * usize::from(dimensions), invalid)?;
    let shape: Vec<usize> = lengths.as_chunks().0.iter().map(|&bytes| u32::from_be_bytes(bytes) as usize).collect();
    header::check_shape(&shape, size).map_err(invalid)?;
    let (descr, offset) = (format!(">{kind}{size}"), 4 + lengths.len() as u64);
    Ok(Header { descr, kind, size, big_endian: true, fortran: false, shape, offset })
}

fn invalid(reason: &'static str) -> Problem {
    Problem::IdxHeader { reason }
}
