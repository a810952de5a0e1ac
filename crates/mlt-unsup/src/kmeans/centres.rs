//! The centres of a clustering, and the distance that decides which of them a row belongs to.
//!
//! The squared distance is `Σ (sⱼ(xⱼ − cⱼ))²`, summed from differences in `f64`, so that no offset cancels. Every faster
//! search gives the answer of [`Centres::closest`], or asks it.

use std::sync::OnceLock;

use mlt_core::simd::vectorized;
use mlt_core::{Error, Features, Real, Result, Row, check};

use super::scattered::Table;
use super::search::Search;
use super::space::Space;

/// Up to this many columns, sparse and coded rows are written out in full.
const FEW_COLUMNS: usize = 128;
/// Below this, a sum of squares may have lost terms to underflow.
pub(super) const TINY: f64 = 1e-250;
/// `2⁶⁰⁰`: a length whose square overflows or underflows has one that does not in this unit or its inverse.
const HUGE_UNIT: f64 = f64::from_bits((1023 + 600) << 52);

/// Points that divide space into the regions nearest to each.
///
/// ```
/// use mlt_core::Row;
/// use mlt_unsup::Centres;
/// let centres = Centres::new(vec![0.0, 0.0, 4.0, 4.0], 2, None)?;
/// assert_eq!(centres.nearest(Row::Dense(&[3.0, 2.0]))?, 1);
/// assert_eq!(centres.nearest(Row::Dense(&[2.0, 2.0]))?, 0);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Centres {
    values: Vec<f64>,
    scales: Vec<f64>,
    table: OnceLock<Table>,
}

impl PartialEq for Centres {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values && self.scales == other.scales
    }
}

/// The nearest centre, and the distances to it and to the next.
#[derive(Debug, Clone, Copy)]
pub(super) struct Closest {
    pub centre: u32,
    pub first: f64,
    pub second: f64,
}

impl Closest {
    pub const NOTHING: Self = Self { centre: 0, first: f64::INFINITY, second: f64::INFINITY };

    /// Takes one more centre into account. Neither a tie nor NaN wins.
    #[inline(always)]
    pub fn offer(&mut self, centre: usize, square: f64) {
        if square < self.first {
            *self = Self { centre: centre as u32, first: square, second: self.first };
        } else if square < self.second {
            self.second = square;
        }
    }

    /// Turns squares in `unit` into distances. A square that overflowed still bounds the second from below.
    pub fn rooted(self, unit: f64) -> Self {
        Self { first: self.first.sqrt() / unit, second: self.second.min(f64::MAX).sqrt() / unit, ..self }
    }
}

impl Centres {
    /// Takes centres of `columns` values each, one after another. `scales` multiplies each column inside the distance.
    ///
    /// # Errors
    /// If there is no centre or no column, the lengths do not fit, a value is not finite, or a scale is negative.
    pub fn new(centres: Vec<f64>, columns: usize, scales: Option<Vec<f64>>) -> Result<Self> {
        check::enough("clustering", "column", 1, columns)?;
        check::length("values of centres", (centres.len() / columns).max(1).saturating_mul(columns), centres.len())?;
        check::within("centres", centres.len() / columns, u32::MAX as usize - 1)?;
        centres.iter().try_for_each(|&value| check::finite("centres", value).map(drop))?;
        Ok(Self::unchecked(centres, checked_scales(scales, columns)?))
    }

    pub(super) fn unchecked(values: Vec<f64>, scales: Vec<f64>) -> Self {
        Self { values, scales, table: OnceLock::new() }
    }

    /// Returns the number of centres.
    pub fn k(&self) -> usize {
        self.values.len() / self.n_columns()
    }

    /// Returns the number of columns.
    #[inline]
    pub fn n_columns(&self) -> usize {
        self.scales.len()
    }

    /// Returns the centres, one after another, in the units of the input.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Returns the factor of each column inside the distance.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// Returns the index of the nearest centre, the first among equals.
    ///
    /// # Errors
    /// If the row has other columns than the centres, or a value that is not finite.
    pub fn nearest(&self, row: Row<'_>) -> Result<u32> {
        let mut columns = row.n_entries();
        if !matches!(row, Row::Dense(_) | Row::DenseF32(_)) {
            columns = self.n_columns();
            row.for_each(|column, _| columns = columns.max(column.saturating_add(1)));
        }
        check::length("columns", self.n_columns(), columns)?;
        if let Some((column, value)) = row.first_not_finite() {
            return Err(Error::NotFinite { row: 1, column: column + 1, value });
        }
        let found = self.closest(row, &mut Vec::new());
        if found.first.is_finite() { Ok(found.centre) } else { Err(OVERFLOW) }
    }

    /// Writes the [`nearest`](Self::nearest) centre of each row.
    ///
    /// # Errors
    /// If the shapes do not match, or a value is not finite.
    pub fn assign(&self, x: &Features<'_>, out: &mut [u32]) -> Result<()> {
        check::length("columns", self.n_columns(), x.n_columns())?;
        check::length("labels", x.n_rows(), out.len())?;
        if out.is_empty() {
            return Ok(());
        }
        let space = Space::new(x, &self.scales);
        let mut search = Search::new(&space, self);
        search.assign(self)?;
        out.copy_from_slice(&search.labels);
        Ok(())
    }

    #[inline]
    pub(super) fn centre(&self, index: usize) -> &[f64] {
        &self.values[index * self.n_columns()..][..self.n_columns()]
    }

    pub(super) fn centre_mut(&mut self, index: usize) -> &mut [f64] {
        self.table.take();
        &mut self.values[index * self.scales.len()..][..self.scales.len()]
    }

    pub(super) fn table(&self) -> &Table {
        self.table.get_or_init(|| Table::new(self))
    }

    /// Searches all centres. The distance is not finite if the row is not.
    pub(super) fn closest(&self, row: Row<'_>, scratch: &mut Vec<f64>) -> Closest {
        match row {
            Row::Dense(values) => self.closest_of(values, 0..self.k()),
            Row::DenseF32(values) => self.closest_of(values, 0..self.k()),
            _ if is_scattered(row, self.n_columns()) => self.table().closest(self, row, scratch),
            _ => self.closest_of(written(row, self.n_columns(), scratch), 0..self.k()),
        }
    }

    /// Searches the `candidates`, in a unit in which the least square is an ordinary number.
    pub(super) fn closest_of<T: Real>(&self, row: &[T], candidates: impl Iterator<Item = usize> + Clone) -> Closest {
        let mut unit = 1.0;
        loop {
            let found = vectorized(
                #[inline(always)]
                || {
                    let mut found = Closest::NOTHING;
                    for index in candidates.clone() {
                        found.offer(index, square(row, self.centre(index), &self.scales, unit));
                    }
                    found
                },
            );
            if unit != 1.0 || (TINY..f64::INFINITY).contains(&found.first) {
                return found.rooted(unit);
            }
            unit = if found.first < TINY { HUGE_UNIT } else { 1.0 / HUGE_UNIT };
        }
    }

    /// Returns the square of `unit` times the distance to one centre.
    #[inline(always)]
    pub(super) fn square_to(&self, index: usize, row: Row<'_>, unit: f64, scratch: &mut Vec<f64>) -> f64 {
        let centre = self.centre(index);
        match row {
            Row::Dense(values) => square(values, centre, &self.scales, unit),
            Row::DenseF32(values) => square(values, centre, &self.scales, unit),
            _ => match is_scattered(row, centre.len()).then(|| self.table().square_to(self, index, row, unit)) {
                Some(Some(square)) => square,
                _ => square(written(row, centre.len(), scratch), centre, &self.scales, unit),
            },
        }
    }
}

/// The error of finite values that are too far apart.
pub(super) const OVERFLOW: Error =
    Error::Numerical { what: "clustering", reason: "the differences between rows overflow; scale the columns down" };

pub(super) fn checked_scales(scales: Option<Vec<f64>>, columns: usize) -> Result<Vec<f64>> {
    let scales = scales.unwrap_or_else(|| vec![1.0; columns]);
    check::length("scales", columns, scales.len())?;
    scales.iter().try_for_each(|&scale| check::non_negative("scales", scale).map(drop))?;
    Ok(scales)
}

/// Tells whether only the stored entries of such a row are visited.
#[inline]
pub(super) fn is_scattered(row: Row<'_>, columns: usize) -> bool {
    columns > FEW_COLUMNS && !matches!(row, Row::Dense(_) | Row::DenseF32(_))
}

/// Returns the row in full.
pub(super) fn written<'a>(row: Row<'_>, columns: usize, scratch: &'a mut Vec<f64>) -> &'a [f64] {
    scratch.resize(columns, 0.0);
    row.write(scratch);
    scratch
}

/// Returns `Σ (unit · sⱼ(xⱼ − cⱼ))²`, with the same bits on every CPU.
#[inline(always)]
pub(super) fn square<T: Real>(row: &[T], centre: &[f64], scales: &[f64], unit: f64) -> f64 {
    const LANES: usize = 8;
    let term = |x: T, c: f64, s: f64| ((x.into() - c) * s * unit).powi(2);
    let (x, c, s) = (row.as_chunks::<LANES>(), centre.as_chunks::<LANES>(), scales.as_chunks::<LANES>());
    let mut total = 0.0;
    if !x.0.is_empty() {
        let mut sums = [0.0; LANES];
        for ((x, c), s) in x.0.iter().zip(c.0).zip(s.0) {
            for lane in 0..LANES {
                sums[lane] += term(x[lane], c[lane], s[lane]);
            }
        }
        total = sums.iter().sum();
    }
    for ((&x, &c), &s) in x.1.iter().zip(c.1).zip(s.1) {
        total += term(x, c, s);
    }
    total
}
