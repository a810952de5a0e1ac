//! Hints about fresh memory, whose page faults can cost more than the kernel that fills it.

use std::ops::Range;

/// What the system is asked to do with some pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advice {
    /// Back them with huge pages.
    HugePages,
    /// Fault them in now, all at once.
    Touch,
}

/// Gives `advice` on a range of addresses. It changes no content, and does nothing outside Linux.
#[allow(unsafe_code, reason = "a system call that the standard library lacks")]
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn advise(addresses: Range<usize>, advice: Advice) {
    #[cfg(target_os = "linux")]
    if !addresses.is_empty() {
        let advice = match advice {
            Advice::HugePages => libc::MADV_HUGEPAGE,
            Advice::Touch => libc::MADV_POPULATE_WRITE,
        };
        // SAFETY: `sysconf` has no preconditions. Neither advice changes the content or the protection of any page, so
        // it is harmless even if the buffer has moved since; addresses that are not mapped are refused.
        unsafe {
            let start = addresses.start - addresses.start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(std::ptr::without_provenance_mut(start), addresses.end - start, advice);
        }
    }
}
