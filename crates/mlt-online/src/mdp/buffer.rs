//! Large buffers. Faulting in their pages one by one would take a fifth of the time for a process that mixes fast.

use mlt_core::simd::{Advice, advise};

/// A multiple of every usual size of a page.
const ALIGNMENT: usize = 1 << 16;

/// Returns an empty vector with room for `capacity` items, all of which are about to be written.
pub(super) fn with_room<T>(capacity: usize) -> Vec<T> {
    let buffer = Vec::<T>::with_capacity(capacity);
    let (address, bytes) = (buffer.as_ptr().addr(), capacity * size_of::<T>());
    for advice in [Advice::HugePages, Advice::Touch] {
        advise(address.next_multiple_of(ALIGNMENT)..(address + bytes) / ALIGNMENT * ALIGNMENT, advice);
    }
    buffer
}

pub(super) fn filled<T: Clone>(value: T, length: usize) -> Vec<T> {
    let mut buffer = with_room(length);
    buffer.resize(length, value);
    buffer
}
