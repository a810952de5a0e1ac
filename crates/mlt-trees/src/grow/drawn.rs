//! Searching a small node under packed sums, one drawn column at a time.
//!
//! A full histogram costs its slots however few rows fill them. Here a column is summed into one list that stays in the
//! first cache, and only its occupied bins are scanned.
//!
//! Invariant: the split is the one that a full histogram gives. Between columns, all sums are 0.

use mlt_core::simd;

use super::Criterion;
use super::scan::Scan;
use crate::bins::Binned;

/// Room for searches.
#[derive(Debug)]
pub(super) struct Drawn {
    /// Where each of the node's rows starts among the codes, and its term.
    rows: Vec<(usize, i64)>,
    sums: Box<[i64; 256]>,
}

impl Default for Drawn {
    fn default() -> Self {
        Self { rows: Vec::new(), sums: Box::new([0; 256]) }
    }
}

impl Drawn {
    /// Tries the given columns, where `codes` are those of `x`, for a criterion with these packed `terms` and penalty.
    pub(super) fn search<C: Criterion>(
        &mut self,
        (x, codes): (&Binned, &[u8]),
        (terms, l2): (&[i64], f64),
        (rows, columns): (&[u32], &[u32]),
        scan: &mut Scan<'_, C>,
    ) {
        self.rows.clear();
        self.rows.extend(rows.iter().map(|&row| (row as usize * x.n_columns(), terms[row as usize])));
        let (rows, sums) = (&self.rows[..], &mut *self.sums);
        simd::vectorized(
            #[inline(always)]
            || {
                let (mut bins, mut occupied) = ([0_u8; 256], [0; 256]);
                for at in columns.iter().map(|&at| at as usize) {
                    let (column, codes) = (&x.bins.columns[at], &codes[at..]);
                    let gap = column.gap();
                    if column.is_category() || 2 * rows.len() > gap {
                        rows.iter().for_each(|&(start, term)| sums[usize::from(codes[start])] += term);
                        let sums = &mut sums[..=gap];
                        match column.is_category() {
                            true => scan.column(at, column, sums, (0..gap).filter(|&bin| sums[bin] != 0)),
                            false => scan.packed_column(at, sums, l2, |bin| bin),
                        }
                        sums.fill(0);
                        continue;
                    }
                    let mut marks = [0_u64; 4];
                    for &(start, term) in rows {
                        let code = usize::from(codes[start]);
                        sums[code] += term;
                        marks[code / 64] |= 1 << (code % 64);
                    }
                    marks[gap / 64] |= 1 << (gap % 64);
                    let mut count = 0;
                    for (first, mut marks) in (0..).step_by(64).zip(marks) {
                        while marks != 0 {
                            let bin = (first + marks.trailing_zeros()) as u8;
                            (bins[count % 256], occupied[count % 256]) =
                                (bin, std::mem::take(&mut sums[usize::from(bin)]));
                            (count, marks) = (count + 1, marks & (marks - 1));
                        }
                    }
                    scan.packed_column(at, &occupied[..count], l2, |place| bins[place].into());
                }
            },
        );
    }
}
