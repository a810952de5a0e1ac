//! Running out of memory, as an error like any other.
//!
//! The limits refuse what no machine could hold. A job within them may still be too large for this one, and Rust would
//! then abort. An output has no name until it is whole, so leaving at once harms no file.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::Once;

#[global_allocator]
static ALLOCATOR: Exiting = Exiting;

/// The system's allocator, except that a refusal which nobody handles ends the command with a message and status 1.
struct Exiting;

#[allow(unsafe_code, reason = "stable Rust has no other hook for a failed allocation")]
// SAFETY: each method passes its arguments to the system's and returns that one's result, or does not return. None unwinds.
unsafe impl GlobalAlloc for Exiting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract, and every block comes from the system.
        granted(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and every block comes from the system.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() {
        refused(bytes);
    }
    block
}

/// Allocates nothing. If several threads come here, one speaks.
#[cold]
fn refused(bytes: usize) {
    static LEAVING: Once = Once::new();
    if !mlt_io::is_asking_for_memory() {
        LEAVING.call_once(|| {
            let _ = writeln!(
                io::stderr(),
                "error: there is not enough memory: the system refused a further {} MiB; \
                 use fewer rows, columns or classes, or a smaller model",
                bytes.div_ceil(1 << 20)
            );
            signal_hook::low_level::exit(1);
        });
    }
}
