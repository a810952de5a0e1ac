//! The matrix of features: one row for each example.
//!
//! Invariant: the shape is checked on construction, so reaching a row cannot fail. The values are not: a learner finds
//! NaN in its first pass, which is free, and asks [`Features::check_finite`] for the place.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Error, Real, Result, Row, Values, check, limits};

/// A row-major matrix: dense, sparse or coded; `f32` or `f64`; borrowed or owned.
///
/// ```
/// use mlt_core::Features;
/// let x = Features::dense(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3)?;
/// assert_eq!(x.row(1).dot(&[1.0, 0.0, 1.0]), 10.0);
/// assert!(Features::dense(&[1.0, 2.0, 3.0], 2, 2).is_err());
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Features<'a> {
    values: Values<'a>,
    layout: Layout<'a>,
    stored_rows: usize,
    columns: usize,
    /// The stored rows that this matrix shows, where that is not all of them in order.
    selection: Option<Cow<'a, [u32]>>,
    /// The entries of the shown rows, if the matrix is sparse.
    entries: usize,
}

#[derive(Debug, Clone)]
enum Layout<'a> {
    Dense { stride: usize },
    Coded { stride: usize, numbers: usize, categories: usize },
    Sparse { starts: Cow<'a, [usize]>, indices: Cow<'a, [u32]>, numbers: usize },
}

impl<'a> Features<'a> {
    fn new(values: Values<'a>, layout: Layout<'a>, rows: usize, columns: usize) -> Result<Self> {
        check::within("rows", rows, limits::ROWS)?;
        Ok(Self { entries: values.len(), values, layout, stored_rows: rows, columns, selection: None })
    }

    /// Takes `rows × columns` values, one row after another.
    ///
    /// # Errors
    /// [`Error::Length`] if the values do not fill the shape.
    pub fn dense(values: impl Into<Values<'a>>, rows: usize, columns: usize) -> Result<Self> {
        let values = values.into();
        check::length("values", rows.saturating_mul(columns), values.len())?;
        Self::new(values, Layout::Dense { stride: columns }, rows, columns)
    }

    /// Takes rows that start `stride` values apart, such as the leading columns of a wider matrix.
    ///
    /// # Errors
    /// [`Error::Parameter`] if rows would overlap; [`Error::Length`] if the values end before the last row does, or
    /// hold a further row.
    pub fn strided(values: impl Into<Values<'a>>, rows: usize, columns: usize, stride: usize) -> Result<Self> {
        let values = values.into();
        check::that(stride >= columns, "stride", stride as f64, "at least the number of columns")?;
        let most = rows.saturating_mul(stride);
        check::length("values", values.len().clamp(most.saturating_sub(stride - columns), most), values.len())?;
        Self::new(values, Layout::Dense { stride }, rows, columns)
    }

    /// Copies `rows × columns` values that are stored one column after another.
    ///
    /// # Errors
    /// [`Error::Length`] if the values do not fill the shape.
    pub fn column_major<T: Real>(values: &[T], rows: usize, columns: usize) -> Result<Self> {
        check::length("values", rows.saturating_mul(columns), values.len())?;
        let mut by_row = Vec::with_capacity(values.len());
        for row in 0..rows {
            by_row.extend(values.iter().skip(row).step_by(rows));
        }
        Self::dense(T::values(by_row.into()), rows, columns)
    }

    /// Takes compressed sparse rows: row `i` owns the `indices` and `values` in `starts[i]..starts[i + 1]`.
    ///
    /// # Errors
    /// [`Error::Length`] if the three arrays disagree; [`Error::Value`] if a row ends before it starts, or its indices
    /// do not increase from 0 to below `columns`.
    pub fn sparse(
        starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Values<'a>>,
        columns: usize,
    ) -> Result<Self> {
        let (starts, indices, values) = (starts.into(), indices.into(), values.into());
        check::enough("a sparse matrix", "row start", 1, starts.len())?;
        let rows = starts.len() - 1;
        check::length("values", indices.len(), values.len())?;
        check::length("indices", starts[rows].saturating_sub(starts[0]), indices.len())?;
        for (row, ends) in starts.windows(2).enumerate() {
            let fault =
                |what, value: usize, expected| Error::Value { what, row: row + 1, value: value as f64, expected };
            let own =
                indices.get(ends[0]..ends[1]).ok_or_else(|| fault("end", ends[1], "after its start, in range"))?;
            if let Some(pair) = own.windows(2).find(|pair| pair[0] >= pair[1]) {
                return Err(fault("index", pair[1] as usize, "larger than the one before it"));
            }
            if let Some(&last) = own.last().filter(|&&last| last as usize >= columns) {
                return Err(fault("index", last as usize, "below the number of columns"));
            }
        }
        Self::new(values, Layout::Sparse { starts, indices, numbers: columns }, rows, columns)
    }

    /// Marks the columns of a sparse matrix from `first` on as [indicators](Self::indicator_columns). Other layouts know
    /// their own.
    #[must_use]
    pub fn indicators_from(mut self, first: usize) -> Self {
        if let Layout::Sparse { numbers, .. } = &mut self.layout {
            *numbers = first.min(self.columns);
        }
        self
    }

    /// Tells whether the matrix stores only some entries of each row, by their indices.
    pub fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse { .. })
    }

    /// Reads a dense `f64` matrix as numbers beside categories, which stands for the numbers beside one indicator
    /// column for each level: `columns` in all.
    ///
    /// Each row starts with its `numbers`, then has one code for each of its `categories`, as [`Row::Coded`] describes;
    /// further cells are ignored. A table is encoded this way in place, however many levels it has.
    ///
    /// # Errors
    /// If the matrix is of another kind or too narrow; [`Error::Value`] if a row's codes do not increase from `numbers`
    /// to below `columns`.
    pub fn coded(self, (numbers, categories): (usize, usize), columns: usize) -> Result<Self> {
        let (&Layout::Dense { stride }, Values::F64(_)) = (&self.layout, &self.values) else {
            return Err(Error::Unsupported { by: "a coded matrix", what: "cells that are sparse or of f32" });
        };
        check::enough("a coded matrix", "cells a row", numbers.saturating_add(categories), self.columns)?;
        check::enough("a coded matrix", "columns", numbers, columns)?;
        if categories == 0 && numbers == columns {
            return Ok(Self { columns, ..self });
        }
        let coded = Self { layout: Layout::Coded { stride, numbers, categories }, columns, ..self };
        for row in 0..coded.n_rows() {
            let Row::Coded { codes, .. } = coded.row(row) else { unreachable!("the layout was just set") };
            let mut least = numbers as f64;
            for &code in codes.iter().filter(|code| !(..0.0).contains(*code)) {
                if !(least..columns as f64).contains(&code) {
                    let expected = "an indicator column after the one before it";
                    return Err(Error::Value { what: "code", row: row + 1, value: code, expected });
                }
                least = code + 1.0;
            }
        }
        Ok(coded)
    }

    /// Returns the number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.selection.as_ref().map_or(self.stored_rows, |rows| rows.len())
    }

    /// Returns the number of columns, indicators included.
    #[inline]
    pub fn n_columns(&self) -> usize {
        self.columns
    }

    /// Returns how many leading columns every row stores: all if dense, none if sparse, the numbers if coded.
    pub fn n_dense_columns(&self) -> usize {
        match self.layout {
            Layout::Dense { .. } => self.columns,
            Layout::Coded { numbers, .. } => numbers,
            Layout::Sparse { .. } => 0,
        }
    }

    /// Returns the trailing columns that stand for a category's level or a word. Scaling leaves them alone.
    pub fn indicator_columns(&self) -> Range<usize> {
        match self.layout {
            Layout::Coded { numbers, .. } | Layout::Sparse { numbers, .. } => numbers..self.columns,
            Layout::Dense { .. } => self.columns..self.columns,
        }
    }

    /// Returns the mean number of stored entries in a row, rounded up: the cost of one [`Row::dot`]. Rows outside a
    /// selection do not count, so held-out rows cannot sway a learner that goes by this.
    pub fn entries_per_row(&self) -> usize {
        match &self.layout {
            Layout::Dense { .. } => self.columns,
            Layout::Coded { numbers, categories, .. } => numbers + categories,
            Layout::Sparse { .. } => self.entries.div_ceil(self.n_rows().max(1)),
        }
    }

    /// Returns the row at `index`, counted from 0.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        let row = self.stored_row(index);
        match (&self.layout, &self.values) {
            (Layout::Dense { stride }, Values::F64(values)) => Row::Dense(&values[row * stride..][..self.columns]),
            (Layout::Dense { stride }, Values::F32(values)) => Row::DenseF32(&values[row * stride..][..self.columns]),
            (Layout::Sparse { starts, indices, .. }, values) => {
                let (indices, own) = (&indices[starts[row]..starts[row + 1]], starts[row]..starts[row + 1]);
                match values {
                    Values::F64(values) => Row::Sparse { indices, values: &values[own] },
                    Values::F32(values) => Row::SparseF32 { indices, values: &values[own] },
                }
            }
            (&Layout::Coded { stride, numbers, categories }, Values::F64(cells)) => {
                let (numbers, codes) = cells[row * stride..][..numbers + categories].split_at(numbers);
                Row::Coded { numbers, codes }
            }
            (Layout::Coded { .. }, Values::F32(_)) => unreachable!("coded cells are f64"),
        }
    }

    /// Returns where the row at `index` stands in the matrix that was first built, before any selection.
    #[inline]
    pub fn stored_row(&self, index: usize) -> usize {
        self.selection.as_ref().map_or(index, |rows| rows[index] as usize)
    }

    /// Borrows the matrix.
    pub fn view(&self) -> Features<'_> {
        let layout = match &self.layout {
            Layout::Sparse { starts, indices, numbers } => {
                Layout::Sparse { starts: starts[..].into(), indices: indices[..].into(), numbers: *numbers }
            }
            borrowing_nothing => borrowing_nothing.clone(),
        };
        let selection = self.selection.as_deref().map(Cow::Borrowed);
        Features { values: self.values.view(), layout, selection, ..*self }
    }

    /// Shows the given rows in the given order, without copying their values.
    ///
    /// # Panics
    /// If one of them does not exist.
    pub fn select<'b>(&'b self, rows: &'b [u32]) -> Features<'b> {
        self.view().into_selection(rows)
    }

    /// Is [`select`](Self::select) for a matrix that is given up.
    ///
    /// # Panics
    /// If one of the rows does not exist.
    #[must_use]
    pub fn into_selection(self, rows: &'a [u32]) -> Self {
        assert!(rows.iter().all(|&row| (row as usize) < self.n_rows()), "a selected row does not exist");
        let selection = match &self.selection {
            None => rows.into(),
            Some(shown) => rows.iter().map(|&row| shown[row as usize]).collect(),
        };
        self.with_selection(selection)
    }

    fn with_selection(self, stored: Cow<'a, [u32]>) -> Self {
        let entries = match &self.layout {
            Layout::Sparse { starts, .. } => {
                stored.iter().map(|&row| starts[row as usize + 1] - starts[row as usize]).sum()
            }
            _ => 0,
        };
        Self { selection: Some(stored), entries, ..self }
    }

    /// Shows a range of rows, without copying their values.
    ///
    /// # Panics
    /// If one of them does not exist.
    pub fn slice(&self, rows: Range<usize>) -> Features<'_> {
        assert!(rows.end <= self.n_rows(), "the range ends after the last row");
        self.view().with_selection(match &self.selection {
            None => (rows.start as u32..rows.end as u32).collect(),
            Some(shown) => shown[rows].into(),
        })
    }

    /// Returns the columns of a sparse matrix in which some row has an entry, and the matrix of those columns alone,
    /// which copies the indices and borrows the values. Returns `None` for other layouts, and unless at least
    /// `least_idle` columns are dropped.
    ///
    /// ```
    /// let x = mlt_core::Features::sparse(vec![0, 1, 3], vec![7, 2, 7], &[1.0, 2.0, 3.0], 9)?;
    /// let (columns, used) = x.used_columns(1).unwrap();
    /// assert_eq!((columns, used.row(1).dot(&[1.0, 10.0])), (vec![2, 7], 32.0));
    /// assert!(x.used_columns(8).is_none());
    /// # Ok::<(), mlt_core::Error>(())
    /// ```
    pub fn used_columns(&self, least_idle: usize) -> Option<(Vec<u32>, Features<'_>)> {
        let Layout::Sparse { starts, indices, numbers } = &self.layout else { return None };
        let mut places = (least_idle <= self.columns).then(|| vec![0_u32; self.columns])?;
        (0..self.n_rows()).for_each(|row| self.row(row).for_each(|column, _| places[column] = 1));
        let used: Vec<u32> = (0..self.columns).filter(|&column| places[column] > 0).map(|used| used as u32).collect();
        if self.columns - used.len() < least_idle {
            return None;
        }
        used.iter().zip(0..).for_each(|(&column, place)| places[column as usize] = place);
        // Rows outside the selection get meaningless indices, but nothing can reach them.
        let layout = Layout::Sparse {
            starts: starts[..].into(),
            indices: indices.iter().map(|&column| places[column as usize]).collect(),
            numbers: used.partition_point(|&column| (column as usize) < *numbers),
        };
        let narrow = Features { layout, columns: used.len(), ..self.view() };
        Some((used, narrow))
    }

    /// Returns all values, one row after another, if they are stored just so as `f64`.
    pub(crate) fn contiguous(&self) -> Option<&[f64]> {
        match (&self.layout, &self.selection, &self.values) {
            (&Layout::Dense { stride }, None, Values::F64(values)) if stride == self.columns => Some(values),
            _ => None,
        }
    }

    /// Returns all values, one row after another, after copying them into that form unless they are owned in it.
    pub(crate) fn contiguous_mut(&mut self) -> &mut [f64] {
        if self.contiguous().is_none() {
            let (rows, columns) = (self.n_rows(), self.columns);
            let mut values = vec![0.0; rows * columns];
            values.chunks_exact_mut(columns.max(1)).enumerate().for_each(|(row, out)| self.row(row).write(out));
            let layout = Layout::Dense { stride: columns };
            *self = Self { values: values.into(), layout, stored_rows: rows, columns, selection: None, entries: 0 };
        }
        let Values::F64(values) = &mut self.values else { unreachable!("contiguous values are f64") };
        values.to_mut()
    }

    /// Looks for an infinity or NaN.
    ///
    /// # Errors
    /// [`Error::NotFinite`] for the first one, with its row in the matrix that was first built.
    pub fn check_finite(&self) -> Result<()> {
        self.refuse(|value| !value.is_finite())
    }

    /// Looks for an infinity, where NaN is a missing value.
    ///
    /// # Errors
    /// As [`check_finite`](Self::check_finite).
    pub fn check_no_infinity(&self) -> Result<()> {
        self.refuse(f64::is_infinite)
    }

    fn refuse(&self, is_bad: impl Fn(f64) -> bool + Copy) -> Result<()> {
        (0..self.n_rows()).try_for_each(|index| match self.row(index).first(is_bad) {
            Some((column, value)) => {
                Err(Error::NotFinite { row: self.stored_row(index) + 1, column: column + 1, value })
            }
            None => Ok(()),
        })
    }
}
