//! Telling dates from other texts. [`mlt_core::date`] reads them.

use mlt_core::date::Written;

/// Tells whether `text` is a date, with the day or with the month first.
pub fn is_date(text: &str) -> bool {
    Written::parse(text).is_some()
}
