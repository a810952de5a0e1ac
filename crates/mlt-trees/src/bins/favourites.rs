//! Copies of a few columns, each in one piece.
//!
//! A partition reads one column, but from codes that are stored by rows it pulls all of them through the cache. Boosting
//! splits its large nodes on the same few columns again and again, so copies of those repay their bytes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::CACHED;

/// The most copies, which is also their bytes a row.
const MOST: usize = 16;
/// A node earns its column a copy if it has one in this many of all rows. Empirical.
const LARGE: usize = 6;

/// The copies. Which columns have one changes no result.
#[derive(Debug)]
pub(crate) struct Favourites {
    columns: Vec<OnceLock<Vec<u8>>>,
    count: AtomicUsize,
}

impl Favourites {
    pub(super) fn new(columns: usize) -> Self {
        Self { columns: vec![OnceLock::new(); columns], count: AtomicUsize::new(0) }
    }

    /// Returns a column of the row-major `codes` and the distance between its cells, for a node of so many `rows`.
    pub(crate) fn column<'a>(&'a self, codes: &'a [u8], column: usize, rows: usize) -> (&'a [u8], usize) {
        let (stride, own) = (self.columns.len(), &self.columns[column]);
        if codes.len() > CACHED && rows * LARGE * stride >= codes.len() && self.count.load(Ordering::Relaxed) < MOST {
            own.get_or_init(|| {
                self.count.fetch_add(1, Ordering::Relaxed);
                codes.chunks_exact(stride).map(|row| row[column]).collect()
            });
        }
        own.get().map_or((&codes[column..], stride), |copy| (copy, 1))
    }
}
