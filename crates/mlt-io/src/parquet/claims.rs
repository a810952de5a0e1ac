//! Checking the counts for which the `parquet` crate would take memory or stack without a question.
//!
//! The footer and the pages' headers are in Thrift's compact protocol. Each function gives `None` for bytes that are
//! cut short or claim too much.

use mlt_core::limits::COLUMNS;

use crate::limits;

const I32: u8 = 5;
const BINARY: u8 = 8;
const STRUCT: u8 = 12;

/// Bytes that are read from the front.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// Reads a signed integer that must not be negative.
    fn count(&mut self) -> Option<u64> {
        self.varint().filter(|&zigzag| zigzag % 2 == 0 && zigzag <= u32::MAX.into()).map(|zigzag| zigzag / 2)
    }

    /// Reads a struct. `field` gets the number and type of each field, and must pass over its value.
    fn fields(&mut self, mut field: impl FnMut(&mut Self, u64, u8) -> Option<()>) -> Option<()> {
        let mut number = 0;
        loop {
            match self.byte()? {
                0 => return Some(()),
                head => {
                    number = if head >> 4 == 0 { self.count()? } else { number + u64::from(head >> 4) };
                    field(self, number, head & 15)?;
                }
            }
        }
    }

    /// Reads the start of a list: its length, and the type of its elements.
    fn list(&mut self) -> Option<(u64, u8)> {
        let head = self.byte()?;
        let length = if head >> 4 == 15 { self.varint()? } else { u64::from(head >> 4) };
        (length <= 2 * COLUMNS as u64).then_some((length, head & 15))
    }

    /// Passes over a field's value, in which others may lie `depth` deep.
    fn skip(&mut self, kind: u8, depth: u8) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        match kind {
            // A boolean field has its value in its type.
            1 | 2 => Some(()),
            3 => self.take(1).map(drop),
            4..=6 => self.varint().map(drop),
            7 => self.take(8).map(drop),
            BINARY => self.varint().and_then(|length| self.take(length)).map(drop),
            9 | 10 => match self.list()? {
                (length, 1 | 2) => self.take(length).map(drop),
                (length, kind) => (0..length).try_for_each(|_| self.skip(kind, depth)),
            },
            STRUCT => self.fields(|cursor, _, kind| cursor.skip(kind, depth)),
            _ => None,
        }
    }

    /// Passes over the schema: a tree, listed with each group before its children.
    fn schema(&mut self) -> Option<()> {
        // For each open group, the children still to come and the bytes of its path.
        let (mut groups, mut path_bytes) = (Vec::<(u64, u64)>::new(), 0);
        for _ in 0..self.list()?.0 {
            let (mut children, mut path) = (0, groups.last().map_or(0, |group| group.1) + size_of::<String>() as u64);
            self.fields(|cursor, number, kind| match (number, kind) {
                (4, BINARY) => {
                    cursor.varint().and_then(|length| cursor.take(length)).map(|name| path += name.len() as u64)
                }
                (5, I32) => cursor.count().map(|count| children = count),
                (4 | 5, _) => None,
                _ => cursor.skip(kind, 8),
            })?;
            groups.iter_mut().last().into_iter().for_each(|group| group.0 -= 1);
            groups.push((children, path));
            path_bytes += path;
            if groups.len() > limits::PARQUET_DEPTH + 2 || path_bytes > limits::EXPANDED_BYTES {
                return None;
            }
            while groups.pop_if(|group| group.0 == 0).is_some() {}
        }
        Some(())
    }

    /// Passes over integers in the encoding `DELTA_BINARY_PACKED`, of which there may be at `most` so many.
    fn deltas(&mut self, most: u32) -> Option<()> {
        let (block, miniblocks, count, _first) = (self.varint()?, self.varint()?, self.varint()?, self.varint()?);
        let miniblock = block.checked_div(miniblocks).filter(|&length| length > 0 && count <= most.into())?;
        let mut left = count.saturating_sub(1);
        while left > 0 {
            self.varint()?;
            for &bits in self.take(miniblocks)? {
                if left > 0 {
                    self.take((miniblock.checked_mul(bits.into())? / 8).min(self.0.len() as u64))?;
                    left = left.saturating_sub(miniblock);
                }
            }
        }
        Some(())
    }
}

/// Checks that each list in a footer holds what it claims, and that the schema is not too deep.
pub fn check_footer(footer: &[u8]) -> Option<()> {
    Cursor(footer).fields(|cursor, number, kind| if number == 2 { cursor.schema() } else { cursor.skip(kind, 16) })
}

/// Returns the decompressed size of the page whose header starts with `head`. It is the second field.
pub fn page_size(head: &[u8]) -> Option<usize> {
    let mut cursor = Cursor(head);
    let mut field = || cursor.byte().filter(|&head| head == 1 << 4 | I32).and_then(|_| cursor.count());
    field().and(field()).map(|size| size as usize)
}

/// Checks that none of the `lists` of lengths that start a page of texts is longer than the page's count of values.
pub fn check_lengths(values: &[u8], lists: usize, count: u32) -> Option<()> {
    let mut cursor = Cursor(values);
    (0..lists).try_for_each(|_| if cursor.0.is_empty() { Some(()) } else { cursor.deltas(count) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A footer whose schema is one column within `depth` structs.
    fn nested(depth: u8) -> Vec<u8> {
        let group = [0x48, 1, b'g', 0x15, 2, 0];
        [&[0x29, 0xFC, depth + 2][..], &group.repeat(usize::from(depth) + 1), &[0x48, 1, b'x', 0, 0]].concat()
    }

    #[test]
    fn structs_may_lie_as_deep_as_the_limit() {
        let limit = limits::PARQUET_DEPTH as u8;
        assert_eq!([check_footer(&nested(limit)), check_footer(&nested(limit + 1))], [Some(()), None]);
    }

    #[test]
    fn a_list_of_lengths_may_not_outnumber_its_page() {
        // Blocks of 128 in 4 parts, 3 values from 0, and one block of no differences.
        let list = [0x80, 1, 4, 3, 0, 0, 0, 0, 0, 0];
        assert_eq!([check_lengths(&list, 1, 3), check_lengths(&list, 1, 2)], [Some(()), None]);
        let then_huge = [&list[..], &[0x80, 1, 4, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F, 0]].concat();
        assert_eq!(check_lengths(&then_huge, 2, 3), None);
    }
}
