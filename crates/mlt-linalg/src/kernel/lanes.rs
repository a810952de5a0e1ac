//! What lets one kernel serve both precisions: vectors, conversions, aligned buffers and prefetching.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mlt_core::simd::{Advice, advise};
use mlt_core::{Features, Real, Row};
use pulp::Simd;

/// Bytes in a cache line, and in the widest vector.
const LINE: usize = 64;

/// A precision with its vector operations.
pub(crate) trait Lane: Real {
    /// Values in a cache line. Padding to a multiple of this suits every instruction set.
    const PER_LINE: usize = LINE / size_of::<Self>();

    type Vector<S: Simd>: Pod;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn add_lanes<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn mul_add_lanes<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>, c: Self::Vector<S>) -> Self::Vector<S>;
    fn partial_load<S: Simd>(simd: S, values: &[Self]) -> Self::Vector<S>;

    /// Returns the row's dense columns if they are stored in this precision, and else nothing.
    fn dense(row: Row<'_>) -> &[Self];
}

macro_rules! lane {
    ($real:ty, $vector:ident, $splat:ident, $add:ident, $mul_add:ident, $load:ident, $values:ident in $rows:pat) => {
        impl Lane for $real {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn add_lanes<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn mul_add_lanes<S: Simd>(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn partial_load<S: Simd>(simd: S, values: &[Self]) -> S::$vector {
                simd.$load(values)
            }

            #[inline(always)]
            fn dense(row: Row<'_>) -> &[Self] {
                if let $rows = row { $values } else { &[] }
            }
        }
    };
}

lane!(f32, f32s, splat_f32s, add_f32s, mul_add_e_f32s, partial_load_f32s, values in Row::DenseF32(values));
lane!(f64, f64s, splat_f64s, add_f64s, mul_add_e_f64s, partial_load_f64s,
    values in Row::Dense(values) | Row::Coded { numbers: values, .. });

/// Tells whether the dense columns are stored as `f32`.
pub(crate) fn is_single(x: &Features<'_>) -> bool {
    x.n_rows() > 0 && matches!(x.row(0), Row::DenseF32(_))
}

/// Loads at most one vector of `values` as `f64`; missing lanes are 0.
#[inline(always)]
pub(crate) fn widen<S: Simd, T: Lane>(simd: S, values: &[T]) -> S::f64s {
    let mut wide = [simd.splat_f64s(0.0)];
    let lanes: &mut [f64] = cast_slice_mut(&mut wide);
    if values.len() == S::F64_LANES {
        lanes.iter_mut().zip(values).for_each(|(lane, &value)| *lane = value.into());
    } else {
        let padded = [T::partial_load(simd, values)];
        lanes.iter_mut().zip(cast_slice::<_, T>(&padded)).for_each(|(lane, &value)| *lane = value.into());
    }
    wide[0]
}

/// Rounds a vector into the start of `out`.
#[inline(always)]
pub(crate) fn narrow<S: Simd, T: Lane>(vector: S::f64s, out: &mut [T]) {
    let lanes = [vector];
    out[..S::F64_LANES].iter_mut().zip(cast_slice(&lanes)).for_each(|(out, &lane)| *out = T::from_f64(lane));
}

/// Zeros that start on a cache line, so that no vector straddles two.
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    used: Range<usize>,
}

/// From this many bytes, one call that faults in all pages costs less than their faults. Empirical.
const MANY_PAGES: usize = 1 << 15;

impl<T: Lane> Aligned<T> {
    pub(crate) fn zeros(len: usize) -> Self {
        let values = vec![T::from_f64(0.0); len + T::PER_LINE];
        // A fresh page that is first read and then added to faults twice, and the second time stops every thread.
        if size_of_val(&values[..]) >= MANY_PAGES {
            advise(values.as_ptr().addr()..values.as_ptr_range().end.addr(), Advice::Touch);
        }
        let start = values.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        Self { values, used: start..start + len }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values[self.used.clone()]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.used.clone()]
    }
}

/// Addresses that will be read next. A kernel that is busy with arithmetic fetches them meanwhile, a line at a time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ahead {
    next: usize,
    end: usize,
}

impl Ahead {
    /// Covers `values`.
    #[inline(always)]
    pub(crate) fn over<T>(values: &[T]) -> Self {
        Self { next: values.as_ptr().addr(), end: values.as_ptr_range().end.addr() }
    }

    /// Covers the dense columns of those `rows` that exist, if they lie close together in memory.
    #[inline(always)]
    pub(crate) fn rows<T: Lane>(x: &Features<'_>, rows: Range<usize>) -> Self {
        let rows = rows.start..rows.end.min(x.n_rows());
        if rows.is_empty() {
            return Self::default();
        }
        let (first, last) = (T::dense(x.row(rows.start)), T::dense(x.row(rows.end - 1)));
        let (next, end) = (first.as_ptr().addr(), last.as_ptr_range().end.addr());
        if end.wrapping_sub(next) <= 2 * rows.len() * size_of_val(first) { Self { next, end } } else { Self::default() }
    }

    /// Asks for one more line.
    #[inline(always)]
    #[allow(unsafe_code, reason = "prefetching has no safe form")]
    pub(crate) fn step(&mut self) {
        if self.next < self.end {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a prefetch is a hint that cannot fault on any address, and every x86-64 processor has it.
            unsafe {
                use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(self.next));
            }
            self.next += LINE;
        }
    }
}
