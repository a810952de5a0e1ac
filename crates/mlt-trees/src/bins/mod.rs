//! Features as small integers, which is all that the grower sees of them.
//!
//! A column here is one cell of a row: a number or a whole category. [`Bins`] are learned from some rows and can code
//! others. A histogram has one *slot* for each code of each column.
//!
//! Invariant: the bins follow from the weighted values alone, so that layouts agree and a weight of 2 is a doubled row,
//! unless the rows are so many that they are sampled, or the matrix is sparse and wider than [`WIDE`].

mod codes;
mod column;
mod favourites;
mod learn;

use std::ops::Range;
use std::sync::Arc;

use mlt_core::{Dataset, Error, Features, Result, Row, check};

pub(crate) use codes::{Codes, Sparse};
pub(crate) use column::{BYTE_BINS, Column};
use favourites::Favourites;

/// The bytes of codes that stay near the processor by themselves.
pub(crate) const CACHED: usize = 1 << 20;
/// The number of columns above which a sparse matrix gets coarser bins, and is searched by its entries.
pub(crate) const WIDE: usize = 1024;
/// The most rows, and the most cells, of data that is small enough for [`Resolution::exact`].
const SMALL: (usize, usize) = (u16::MAX as usize, 1 << 21);

/// How fine the bins are.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Resolution {
    /// The most bins of a column of numbers, from 2 to 65,535.
    pub(crate) bins: usize,
    /// The least weight of a level with a bin of its own.
    pub(crate) least_level: f64,
    /// In a wide sparse matrix, the least weight of the rows that store a column, if it is to be split at all. Its bins
    /// hold about twice as much.
    pub(crate) least_stored: f64,
}

impl Resolution {
    /// One byte a cell.
    pub(crate) const BYTE: Self = Self { bins: BYTE_BINS, least_level: 0.0, least_stored: 0.0 };

    /// Returns a bin for every value if `x` is small, and otherwise [`BYTE`](Self::BYTE).
    pub(crate) fn exact(x: &Features<'_>) -> Self {
        let is_small = x.n_rows() <= SMALL.0 && x.n_rows().saturating_mul(x.entries_per_row()) <= SMALL.1;
        if is_small { Self { bins: SMALL.0, ..Self::BYTE } } else { Self::BYTE }
    }
}

/// The bins of all columns.
#[derive(Debug)]
pub(crate) struct Bins {
    /// The numbers, then the categories.
    pub(crate) columns: Vec<Column>,
    /// The columns that can be split, in order. The others have no slots.
    pub(crate) live: Vec<u32>,
    /// Each column's first slot, and then the number of slots.
    pub(crate) starts: Vec<usize>,
    /// The number of columns that hold numbers.
    pub(crate) numbers: usize,
    /// The columns of the features, indicators included.
    pub(crate) n_features: usize,
    is_sparse: bool,
}

impl Bins {
    /// Returns the slots of a column. The last is that of its gap.
    #[inline]
    pub(crate) fn slots(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    /// Returns the number of slots of a histogram.
    pub(crate) fn n_slots(&self) -> usize {
        self.starts[self.columns.len()]
    }

    /// Tells whether the rows are sparse, and have too many columns to visit each at every node.
    pub(crate) fn is_wide_and_sparse(&self) -> bool {
        self.is_sparse && self.columns.len() > WIDE
    }
}

/// Rows, coded by some bins.
#[derive(Debug)]
pub(crate) struct Binned {
    pub(crate) bins: Arc<Bins>,
    pub(crate) codes: Codes,
    pub(crate) favourites: Favourites,
    pub(crate) n_rows: usize,
    /// The mean number of stored cells in a row that the bins were learned from. It steers the draws of columns, so
    /// other rows must have no say in it: a forest may be certified on them.
    pub(crate) entries_per_row: usize,
}

impl Binned {
    /// Learns bins from the rows of `data` that have weight, and codes all of its rows.
    ///
    /// # Errors
    /// If there is no row or no weight, or a feature is infinite.
    pub(crate) fn new(data: &Dataset<'_>, resolution: Resolution) -> Result<Self> {
        check::enough("a tree", "row", 1, data.n_rows())?;
        let (x, rows) = (data.features(), data.weighty_rows());
        if rows.is_empty() {
            return Err(Error::NoWeight);
        }
        let learn = if x.is_sparse() { learn::sparse } else { learn::dense };
        let columns = learn(x, &rows, data.weights(), resolution);
        let mut starts = vec![0];
        columns.iter().for_each(|column| starts.push(starts[starts.len() - 1] + column.n_slots()));
        let live = (0..).zip(&columns).filter(|(_, column)| column.n_slots() > 0).map(|(at, _)| at).collect();
        check::within("bins", starts[columns.len()], u32::MAX as usize)?;
        let numbers = columns.iter().filter(|column| !column.is_category()).count();
        let (n_features, is_sparse) = (x.n_columns(), x.is_sparse());
        let mut own = Self::coded(Arc::new(Bins { columns, live, starts, numbers, n_features, is_sparse }), x)?;
        if let Codes::Sparse(sparse) = &own.codes {
            own.entries_per_row =
                rows.iter().map(|&row| sparse.slots_of(row).len()).sum::<usize>().div_ceil(rows.len());
        }
        Ok(own)
    }

    /// Codes other rows by the same bins.
    ///
    /// # Errors
    /// If they have other columns or another layout, or a feature is infinite.
    pub(crate) fn apply(&self, x: &Features<'_>) -> Result<Self> {
        let bins = &self.bins;
        check::length("columns", bins.n_features, x.n_columns())?;
        let is_alike =
            x.is_sparse() || (x.n_dense_columns(), x.entries_per_row()) == (bins.numbers, bins.columns.len());
        if x.is_sparse() != bins.is_sparse || !is_alike {
            return Err(Error::Unsupported { by: "validation", what: "rows of another layout than the training rows" });
        }
        Ok(Self { entries_per_row: self.entries_per_row, ..Self::coded(Arc::clone(bins), x)? })
    }

    fn coded(bins: Arc<Bins>, x: &Features<'_>) -> Result<Self> {
        let (codes, favourites) =
            (Codes::new(&bins, x)?, Favourites::new(if x.is_sparse() { 0 } else { bins.columns.len() }));
        Ok(Self { codes, favourites, bins, n_rows: x.n_rows(), entries_per_row: x.entries_per_row() })
    }

    /// Returns the number of columns: numbers and categories.
    #[inline]
    pub(crate) fn n_columns(&self) -> usize {
        self.bins.columns.len()
    }

    /// Returns the code of one cell.
    #[inline]
    pub(crate) fn code(&self, row: u32, column: usize) -> usize {
        let at = row as usize * self.n_columns() + column;
        match &self.codes {
            Codes::Narrow(codes) => codes[at].into(),
            Codes::Wide(codes) => codes[at].into(),
            Codes::Sparse(sparse) => {
                let (own, wanted) = (sparse.slots_of(row), self.bins.slots(column));
                let next = own.get(own.partition_point(|&slot| (slot as usize) < wanted.start));
                let stored = next.map(|&slot| slot as usize).filter(|slot| wanted.contains(slot));
                stored.map_or(sparse.zeros[column].into(), |slot| slot - wanted.start)
            }
        }
    }
}

/// Returns one cell of a dense or coded row.
#[inline(always)]
fn cell(row: Row<'_>, column: usize) -> f64 {
    match row {
        Row::Dense(values) => values[column],
        Row::DenseF32(values) => values[column].into(),
        Row::Coded { numbers, codes } => numbers.get(column).copied().unwrap_or_else(|| codes[column - numbers.len()]),
        Row::Sparse { .. } | Row::SparseF32 { .. } => unreachable!("sparse rows are read by their entries"),
    }
}
