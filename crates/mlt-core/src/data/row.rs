//! One row of features, in whichever layout holds it.

use crate::{Real, simd};

/// A borrowed row. Code written with [`dot`](Self::dot), [`axpy`](Self::axpy) and [`for_each`](Self::for_each) serves
/// every layout. Each of them panics if the slice it is given is shorter than the row.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Row<'a> {
    /// Every column's value.
    Dense(&'a [f64]),
    /// Every column's value, in single precision.
    DenseF32(&'a [f32]),
    /// The `values` of the columns at the increasing `indices`; the others are 0.
    Sparse { indices: &'a [u32], values: &'a [f64] },
    /// A sparse row in single precision.
    SparseF32 { indices: &'a [u32], values: &'a [f32] },
    /// The leading columns' `numbers`, then categories: each of `codes` is the index of a column that is 1, or is
    /// negative where the row has no level of that category. All other columns are 0.
    Coded { numbers: &'a [f64], codes: &'a [f64] },
}

impl Row<'_> {
    /// Returns the inner product with `w`.
    #[inline]
    pub fn dot(&self, w: &[f64]) -> f64 {
        match *self {
            Self::Dense(values) => simd::dot(values, &w[..values.len()]),
            Self::DenseF32(values) => simd::dot_f32(values, &w[..values.len()]),
            Self::Sparse { indices, values } => gathered_dot(indices, values, w),
            Self::SparseF32 { indices, values } => gathered_dot(indices, values, w),
            Self::Coded { numbers, codes } => {
                simd::dot(numbers, &w[..numbers.len()]) + ones(codes).map(|column| w[column]).sum::<f64>()
            }
        }
    }

    /// Adds `a` times the row to `y`.
    #[inline]
    pub fn axpy(&self, a: f64, y: &mut [f64]) {
        match *self {
            Self::Dense(values) => simd::axpy(a, values, &mut y[..values.len()]),
            Self::DenseF32(values) => simd::axpy_f32(a, values, &mut y[..values.len()]),
            _ => self.for_each(|column, value| y[column] += a * value),
        }
    }

    /// Calls `visit` with the column and value of every stored entry, from left to right.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize, f64)) {
        match *self {
            Self::Dense(values) => values.iter().enumerate().for_each(|(j, &v)| visit(j, v)),
            Self::DenseF32(values) => values.iter().enumerate().for_each(|(j, &v)| visit(j, v.into())),
            Self::Sparse { indices, values } => indices.iter().zip(values).for_each(|(&j, &v)| visit(j as usize, v)),
            Self::SparseF32 { indices, values } => {
                indices.iter().zip(values).for_each(|(&j, &v)| visit(j as usize, v.into()));
            }
            Self::Coded { numbers, codes } => {
                numbers.iter().enumerate().for_each(|(j, &v)| visit(j, v));
                ones(codes).for_each(|j| visit(j, 1.0));
            }
        }
    }

    /// Hints that the row will soon be read, which hides the wait for memory when rows are visited out of order.
    #[inline(always)]
    pub fn prefetch(&self) {
        if let Self::Sparse { indices, .. } | Self::SparseF32 { indices, .. } = self {
            simd::prefetch(indices);
        }
        match *self {
            Self::Dense(values) | Self::Sparse { values, .. } => simd::prefetch(values),
            Self::DenseF32(values) | Self::SparseF32 { values, .. } => simd::prefetch(values),
            Self::Coded { numbers, codes } => [numbers, codes].into_iter().for_each(simd::prefetch),
        }
    }

    /// Returns the number of stored entries.
    #[inline]
    pub fn n_entries(&self) -> usize {
        match *self {
            Self::Dense(values) | Self::Sparse { values, .. } => values.len(),
            Self::DenseF32(values) | Self::SparseF32 { values, .. } => values.len(),
            Self::Coded { numbers, codes } => numbers.len() + ones(codes).count(),
        }
    }

    /// Writes the row out in full, zeros included.
    #[inline]
    pub fn write(&self, out: &mut [f64]) {
        if !matches!(self, Self::Dense(_) | Self::DenseF32(_)) {
            out.fill(0.0);
        }
        match *self {
            Self::Dense(values) => out.copy_from_slice(values),
            _ => self.for_each(|column, value| out[column] = value),
        }
    }

    /// Returns the first column that holds an infinity or NaN, with that value.
    pub fn first_not_finite(&self) -> Option<(usize, f64)> {
        self.first(|value| !value.is_finite())
    }

    /// Returns the first stored entry that `is_wanted`, which is expected to be rare.
    pub fn first(&self, is_wanted: impl Fn(f64) -> bool) -> Option<(usize, f64)> {
        // The pass without an early exit vectorises; the search runs only if it finds something.
        let mut any = false;
        self.for_each(|_, value| any |= is_wanted(value));
        any.then_some(())?;
        let mut first = None;
        self.for_each(|column, value| {
            if is_wanted(value) {
                first.get_or_insert((column, value));
            }
        });
        first
    }
}

#[inline]
fn ones(codes: &[f64]) -> impl Iterator<Item = usize> {
    codes.iter().filter(|&&code| code >= 0.0).map(|&code| code as u32 as usize)
}

/// Four running sums, so that the additions need not wait for each other.
#[inline]
fn gathered_dot<T: Real>(indices: &[u32], values: &[T], w: &[f64]) -> f64 {
    let ((index_fours, index_rest), (value_fours, value_rest)) = (indices.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (indices, values) in index_fours.iter().zip(value_fours) {
        for lane in 0..4 {
            sums[lane] += values[lane].into() * w[indices[lane] as usize];
        }
    }
    let rest: f64 = index_rest.iter().zip(value_rest).map(|(&j, &v)| v.into() * w[j as usize]).sum();
    (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest
}
