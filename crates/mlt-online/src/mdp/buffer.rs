//! Large buffers. Faulting in their pages one by one would take a fifth of the time for a process that mixes fast.

/// Returns an empty vector with room for `capacity` items, all of which are about to be written.
pub(super) fn with_room<T>(capacity: usize) -> Vec<T> {
    let buffer = Vec::<T>::with_capacity(capacity);
    #[cfg(target_os = "linux")]
    prepare(buffer.as_ptr().addr(), capacity * size_of::<T>());
    buffer
}

pub(super) fn filled<T: Clone>(value: T, length: usize) -> Vec<T> {
    let mut buffer = with_room(length);
    buffer.resize(length, value);
    buffer
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "a system call that the standard library lacks")]
fn prepare(address: usize, bytes: usize) {
    /// A multiple of every usual size of a page.
    const ALIGNMENT: usize = 1 << 16;
    let (start, end) = (address.next_multiple_of(ALIGNMENT), (address + bytes) / ALIGNMENT * ALIGNMENT);
    for advice in [libc::MADV_HUGEPAGE, libc::MADV_POPULATE_WRITE].into_iter().filter(|_| start < end) {
        // SAFETY: the range lies within the buffer, and neither advice changes the content or protection of a page.
        unsafe { libc::madvise(std::ptr::without_provenance_mut(start), end - start, advice) };
    }
}
