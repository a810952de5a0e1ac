//! Large buffers that fail with an error, and that ask for huge pages.
//!
//! Touching fresh memory costs a fault for each page, which is more than parsing the numbers that fill it. Huge pages
//! take one fault for 512, and make every later pass over the cells faster too.

use bytemuck::Pod;
use mlt_core::simd::{Advice, advise};

use crate::Problem;

/// Buffers below this size gain nothing from huge pages.
const LARGE: usize = 4 << 20;
const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

/// Returns `len` zeros. Large buffers come untouched from the system, so nothing is written twice.
pub fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>, Problem> {
    let buffer = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| lacking::<T>(len))?;
    advise_huge_pages(&buffer);
    Ok(buffer)
}

/// Makes room for `more` entries. If that takes growing, the room is for the `expected` final length where possible;
/// room that is never touched costs no memory.
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize, expected: usize) -> Result<(), Problem> {
    let needed = buffer.len() + more;
    if needed > buffer.capacity() {
        let least = needed + buffer.len() / 4;
        // With whole pages, the advice covers the allocator's whole mapping, which can then grow without a copy.
        let mut grow = |len: usize| buffer.try_reserve_exact(len.next_multiple_of(PAGE) - buffer.len());
        grow(expected.clamp(least, usize::MAX / 2)).or_else(|_| grow(least)).map_err(|_| lacking::<T>(needed))?;
        advise_huge_pages(buffer);
    }
    Ok(())
}

/// Appends `entries`, with which a `share` of the file has been read, if that is known. Returns work that speeds up
/// later calls.
pub fn append<T: Copy>(
    buffer: &mut Vec<T>,
    entries: &[T],
    share: Option<f64>,
) -> Result<impl FnOnce() + use<T>, Problem> {
    let total = buffer.len() + entries.len();
    let expected = match share {
        Some(1.0) => total,
        Some(share) => (1.1 * total as f64 / share) as usize,
        None => 2 * total,
    };
    reserve(buffer, entries.len(), expected)?;
    buffer.extend_from_slice(entries);
    Ok(touch_ahead(buffer, entries.len()))
}

/// Returns work that touches the room a little way past the last `added` entries of a growing buffer. Another thread
/// can do it while the buffer is being filled, so that the faults of fresh memory are taken in parallel.
fn touch_ahead<T>(buffer: &Vec<T>, added: usize) -> impl FnOnce() + use<T> {
    let at = |len: usize| buffer.as_ptr().addr() + len * size_of::<T>();
    let ahead = |len: usize| (at(len) + 2 * LARGE).next_multiple_of(HUGE_PAGE).min(at(buffer.capacity()));
    let is_large = size_of_val(&buffer[..]) >= LARGE;
    let room = ahead(buffer.len() - added)..ahead(buffer.len());
    move || advise(if is_large { room } else { 0..0 }, Advice::Touch)
}

fn lacking<T>(len: usize) -> Problem {
    Problem::Memory { bytes: len.saturating_mul(size_of::<T>()) }
}

/// Asks for huge pages, if the buffer is large.
pub fn advise_huge_pages<T>(buffer: &Vec<T>) {
    let (start, bytes) = (buffer.as_ptr().addr(), buffer.capacity() * size_of::<T>());
    if bytes >= LARGE {
        advise(start..start + bytes, Advice::HugePages);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_buffers_keep_their_content_as_they_grow() -> Result<(), Problem> {
        let mut buffer = zeroed::<u64>(LARGE / 8)?;
        buffer[7] = 7;
        reserve(&mut buffer, 1, usize::MAX)?;
        reserve(&mut buffer, 4 * LARGE, 0)?;
        touch_ahead(&buffer, LARGE / 8)();
        assert!(buffer.capacity() > buffer.len());
        assert_eq!((buffer.len(), buffer.iter().sum::<u64>()), (LARGE / 8, 7));
        Ok(())
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(zeroed::<f64>(usize::MAX / 16), Err(Problem::Memory { .. })));
    }
}
