//! Which training rows a bound on training rows counts, and what it then assumes.
//!
//! The feature map must not have seen the rows that count. Either it is the columns as they are, or all of it (roles,
//! levels, words, fill values, centres and scales) comes from a random fifth of the rows, which then do not count. The
//! data decides which, so each way gets half of δ.

use mlt_core::{Delta, Result, check};
use mlt_theory::Budget;

use super::{Basis, Certificate, Method, Part};

#[derive(Debug, Clone, Copy)]
pub struct Counted<'a> {
    /// The rows that the feature map was learned from, and the others; `None` if it learned nothing.
    pub parts: Option<(&'a [u32], &'a [u32])>,
    /// Where copies were left out of training, how often each row occurred; otherwise empty.
    pub occurrences: &'a [u32],
    pub basis: Basis,
    pub delta: Delta,
}

impl Counted<'_> {
    /// Returns those of the `rows` training rows that count.
    pub fn rows(&self, rows: usize) -> Vec<u32> {
        self.parts.map_or_else(|| Vec::from_iter(0..rows as u32), |parts| parts.1.to_vec())
    }

    /// Certifies by a `bound` on a list of rows. Repeats may be copies or observations of their own, so where there are
    /// any, it is also given the list with every copy appended, and the larger result is taken.
    pub fn certify(
        &self,
        rows: usize,
        (method, classes): (Method, &str),
        bound: impl Fn(&[u32], Delta) -> Result<f64>,
    ) -> Result<Certificate> {
        let (mut counted, delta) = (self.rows(rows), Budget::new(self.delta).split(2)?);
        check::enough("a bound on the training rows", "row to count", 1, counted.len())?;
        let part = |rows: &[u32], basis| bound(rows, delta).map(|upper| Part { basis, n: rows.len() as u64, upper });
        let mut parts = vec![part(&counted, self.basis)?];
        if !self.occurrences.is_empty() {
            counted.extend(
                (0..).zip(self.occurrences).flat_map(|(row, &times)| std::iter::repeat_n(row, times as usize - 1)),
            );
            parts.insert(0, part(&counted, Basis::Rows)?);
        }
        let rows = match self.basis {
            Basis::DistinctRows => {
                "One copy of each row is trained on. Either the rows or the distinct rows are independent, and new data comes from the same source."
            }
            _ => super::bound::INDEPENDENT_ROWS,
        };
        let map = match self.parts {
            Some(_) if self.occurrences.is_empty() => {
                "The preprocessing was learned from a fifth of the rows, which do not count."
            }
            Some(_) => {
                "The preprocessing was learned from one copy of a fifth of the distinct rows, which does not count."
            }
            None => "New rows lack no value, as these lack none.",
        };
        let chosen = "This bound and its columns were chosen before the rows were seen.";
        Ok(Certificate::of_error(method, parts, self.delta, [rows, classes, map, chosen].map(String::from).to_vec()))
    }
}
