//! Turning the panics of other people's parsers, which a damaged file can cause, into errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::Problem;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `parse`. If it panics, nothing is printed and the result is what `damaged` makes of a reason. Whatever `parse`
/// changed must then not be used.
///
/// The first call wraps the process's panic hook, which still gets every other panic.
pub fn guarded<T>(
    damaged: fn(&'static str) -> Problem,
    parse: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    static WRAP: Once = Once::new();
    WRAP.call_once(|| {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                hook(info);
            }
        }));
    });
    let before = IS_GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_GUARDED.set(before);
    result.unwrap_or_else(|_| Err(damaged("its parts do not fit together")))
}
