//! Squared distances from one row to many.
//!
//! Invariant: a distance is worked out from its two rows alone. [`Points`](mlt_linalg::Points) does not serve for that: it
//! centres and sorts the columns by what all rows hold, which shows in the rounding.

use mlt_core::simd::vectorized;
use mlt_core::{Features, Real, Row};

/// Partial sums in single precision: enough to keep the widest vectors busy.
const LANES: usize = 32;

/// The finite rows of a [`Growing`](super::Growing) fit, with the way to measure between them.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Distances<'a> {
    /// The rows of `x` in double precision, each column times its entry of `scales` if there are any.
    Rows { x: &'a Features<'a>, scales: Option<&'a [f64]> },
    /// Rows of so many `columns`, whose `values` are of a size that suits single precision.
    Single { values: &'a [f32], columns: usize },
}

impl Distances<'_> {
    /// Writes the squared distances from row `centre` to the rows from `first` on.
    pub(super) fn write(self, centre: usize, first: usize, out: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                for (out, row) in out.iter_mut().zip(first..) {
                    *out = match self {
                        Self::Rows { x, scales } => row_distance(x.row(centre), x.row(row), scales),
                        Self::Single { values, columns } => {
                            single_distance(&values[centre * columns..][..columns], &values[row * columns..][..columns])
                                .into()
                        }
                    };
                }
            },
        );
    }

    /// Returns about how many multiply-adds one distance costs.
    pub(super) fn work(self) -> usize {
        match self {
            Self::Rows { x, .. } => 4 * x.entries_per_row() + 64,
            Self::Single { columns, .. } => columns,
        }
    }
}

#[inline(always)]
fn single_distance(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>(), [0.0; LANES]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]);
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
}

/// Returns the squared distance between two rows of one matrix.
#[inline(always)]
fn row_distance(a: Row<'_>, b: Row<'_>, scales: Option<&[f64]>) -> f64 {
    let square = |column: usize, difference: f64| {
        let scaled = difference * scales.map_or(1.0, |scales| scales[column]);
        scaled * scaled
    };
    match (a, b) {
        (Row::Dense(a), Row::Dense(b)) => dense_distance(a, b, scales),
        (Row::DenseF32(a), Row::DenseF32(b)) => dense_distance(a, b, scales),
        (Row::Coded { numbers: a, codes: own }, Row::Coded { numbers: b, codes: theirs }) => {
            let level = |code: f64| if code >= 0.0 { square(code as usize, 1.0) } else { 0.0 };
            let differing = own.iter().zip(theirs).filter(|(own, theirs)| own != theirs);
            differing.fold(dense_distance(a, b, scales), |sum, (&own, &theirs)| sum + level(own) + level(theirs))
        }
        (Row::Sparse { indices: own, values: a }, Row::Sparse { indices: theirs, values: b }) => {
            sparse_distance((own, a), (theirs, b), square)
        }
        (Row::SparseF32 { indices: own, values: a }, Row::SparseF32 { indices: theirs, values: b }) => {
            sparse_distance((own, a), (theirs, b), square)
        }
        _ => unreachable!("the rows of a matrix share a layout"),
    }
}

#[inline(always)]
fn dense_distance<T: Real>(a: &[T], b: &[T], scales: Option<&[f64]>) -> f64 {
    const WIDE: usize = 8;
    let square = |a: T, b: T, scale: f64| ((a.into() - b.into()) * scale) * ((a.into() - b.into()) * scale);
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<WIDE>(), b.as_chunks::<WIDE>(), [0.0; WIDE]);
    for (at, (a, b)) in a.iter().zip(b).enumerate() {
        let scales = scales.map_or(&[1.0; WIDE], |scales| &scales.as_chunks().0[at]);
        for lane in 0..WIDE {
            sums[lane] += square(a[lane], b[lane], scales[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).zip(a.len() * WIDE..);
    rest.fold(sums.iter().sum(), |sum, ((&a, &b), column)| sum + square(a, b, scales.map_or(1.0, |all| all[column])))
}

#[inline(always)]
fn sparse_distance<T: Real>(a: (&[u32], &[T]), b: (&[u32], &[T]), square: impl Fn(usize, f64) -> f64) -> f64 {
    let entry = |(columns, values): (&[u32], &[T]), at: usize| {
        columns.get(at).map_or((usize::MAX, 0.0), |&column| (column as usize, values[at].into()))
    };
    let (mut sum, mut i, mut j) = (0.0, 0, 0);
    while i < a.0.len() || j < b.0.len() {
        let ((own, x), (theirs, y)) = (entry(a, i), entry(b, j));
        sum += square(own.min(theirs), if own <= theirs { x } else { 0.0 } - if theirs <= own { y } else { 0.0 });
        (i, j) = (i + usize::from(own <= theirs), j + usize::from(theirs <= own));
    }
    sum
}
