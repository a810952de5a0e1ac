//! Lists of numbers as the tensors of a file, each in the narrowest type that loses nothing.
//!
//! Invariant: a tensor becomes bytes only as it is written, and without passing through a wider type.

use std::borrow::Cow;

use mlt_core::simd::vectorized;
use mlt_core::{Features, Real, Row};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, View};

/// A shorter list stays in double precision.
const LONG: usize = 256;
/// Adding this rounds to a whole number and leaves it in the low bits, which vectorises where a cast does not.
const ROUNDER: f64 = (1_u64 << 52) as f64;

/// The numbers of one tensor.
pub enum Tensor<'a> {
    List(Cow<'a, [f64]>),
    /// The stored values of each row in turn.
    Rows(&'a Features<'a>),
}

impl<'a> From<&'a [f64]> for Tensor<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self::List(values.into())
    }
}

impl From<Vec<f64>> for Tensor<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self::List(values.into())
    }
}

impl Tensor<'_> {
    fn for_each_run(&self, mut visit: impl FnMut(Row<'_>)) {
        match self {
            Self::List(values) => visit(Row::Dense(values)),
            Self::Rows(x) => (0..x.n_rows()).for_each(|row| visit(x.row(row))),
        }
    }

    /// Tells whether every value comes back from `round` with the same bits.
    fn survives(&self, round: impl Fn(f64) -> f64) -> bool {
        let mut holds = true;
        self.for_each_run(|run| {
            holds = holds && run.first(|value| value.is_nan() | (round(value).to_bits() != value.to_bits())).is_none();
        });
        holds
    }

    fn bytes<const N: usize>(&self, len: usize, encode: impl Fn(f64) -> [u8; N] + Copy) -> Vec<u8> {
        fn extend<T: Real, const N: usize>(out: &mut Vec<[u8; N]>, values: &[T], encode: impl Fn(f64) -> [u8; N]) {
            vectorized(
                #[inline(always)]
                || out.extend(values.iter().map(|&value| encode(value.into()))),
            );
        }
        let mut out = Vec::with_capacity(len);
        self.for_each_run(|run| match run {
            Row::Dense(values) | Row::Sparse { values, .. } => extend(&mut out, values, encode),
            Row::DenseF32(values) | Row::SparseF32 { values, .. } => extend(&mut out, values, encode),
            Row::Coded { .. } => run.for_each(|_, value| out.push(encode(value))),
        });
        out.into_flattened()
    }
}

/// A tensor, with the type that it is written in.
pub struct Stored<'a> {
    tensor: Tensor<'a>,
    dtype: Dtype,
    shape: [usize; 1],
}

impl<'a> Stored<'a> {
    pub fn new(tensor: Tensor<'a>) -> Self {
        let mut len = 0;
        tensor.for_each_run(|run| len += run.n_entries());
        let whole = |most: f64| move |value: f64| (value.abs().min(most) + ROUNDER) - ROUNDER;
        let dtype = match len {
            ..LONG => Dtype::F64,
            _ if tensor.survives(whole(u8::MAX.into())) => Dtype::U8,
            _ if tensor.survives(whole(u16::MAX.into())) => Dtype::U16,
            _ if tensor.survives(|value| (value as f32).into()) => Dtype::F32,
            _ => Dtype::F64,
        };
        Self { tensor, dtype, shape: [len] }
    }

    /// Returns one 32-bit word of zeros.
    pub fn blank_word() -> Self {
        Self { tensor: vec![0.0].into(), dtype: Dtype::U32, shape: [1] }
    }
}

impl View for Stored<'_> {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        let (tensor, [len], whole) = (&self.tensor, self.shape, |value: f64| (value + ROUNDER).to_bits());
        Cow::Owned(match self.dtype {
            Dtype::U8 => tensor.bytes(len, |value| [whole(value) as u8]),
            Dtype::U16 => tensor.bytes(len, |value| (whole(value) as u16).to_le_bytes()),
            Dtype::U32 => tensor.bytes(len, |value| (whole(value) as u32).to_le_bytes()),
            Dtype::F32 => tensor.bytes(len, |value| (value as f32).to_le_bytes()),
            _ => tensor.bytes(len, f64::to_le_bytes),
        })
    }

    fn data_len(&self) -> usize {
        self.shape[0] * self.dtype.bitsize() / 8
    }
}

/// Returns a tensor's numbers in the precision `T`, unless it has a type that is never written for them.
pub fn read<T: Real>(view: &TensorView<'_>) -> Option<Vec<T>> {
    fn each<T: Real, const N: usize>(data: &[u8], decode: impl Fn([u8; N]) -> f64) -> Vec<T> {
        data.as_chunks().0.iter().map(|&bytes| T::from_f64(decode(bytes))).collect()
    }
    Some(match view.dtype() {
        Dtype::U8 => each(view.data(), |[byte]| byte.into()),
        Dtype::U16 => each(view.data(), |bytes| u16::from_le_bytes(bytes).into()),
        Dtype::F32 => each(view.data(), |bytes| f32::from_le_bytes(bytes).into()),
        Dtype::F64 => each(view.data(), f64::from_le_bytes),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_narrowest_type_that_keeps_every_bit_is_taken() {
        use Dtype::{F32, F64, U8, U16};
        let narrow =
            [(255.0, U8), (256.0, U16), (65_535.0, U16), (65_536.0, F32), (-1.0, F32), (-0.0, F32), (0.5, F32)];
        for (odd, dtype) in narrow.into_iter().chain([(f64::INFINITY, F32), (0.1, F64), (1e300, F64), (f64::NAN, F64)])
        {
            let values = Vec::from_iter((0..300).map(|at| if at == 277 { odd } else { f64::from(at % 7) }));
            let x = Features::dense(&values, 30, 10).unwrap();
            for stored in [Tensor::from(&values[..]), Tensor::Rows(&x)].map(Stored::new) {
                let (data, bits) = (stored.data(), |own: &[f64]| Vec::from_iter(own.iter().map(|v| v.to_bits())));
                let view = TensorView::new(stored.dtype, vec![300], &data).unwrap();
                assert_eq!((stored.dtype, bits(&read(&view).unwrap())), (dtype, bits(&values)), "{odd}");
            }
        }
    }
}
