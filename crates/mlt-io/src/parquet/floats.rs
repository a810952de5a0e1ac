//! Widening short floats to the numbers that they are written as.
//!
//! The `f32` nearest to 0.1 is 0.100000001490…, and a CSV file spells it `0.1`. So that the two files give one table, a
//! short float is read as the shortest decimal that rounds to it.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use mlt_core::simd::vectorized;

use crate::array;

/// The powers of ten that an `f64` holds exactly.
pub const TENS: [f64; 23] = {
    let (mut tens, mut index) = ([1.0; 23], 1);
    while index < tens.len() {
        tens[index] = 10.0 * tens[index - 1];
        index += 1;
    }
    tens
};

/// Returns the `f64` nearest to the shortest decimal that rounds to `value`.
#[inline]
pub fn single(value: f32) -> f64 {
    let found = shortest(value, power(value));
    if found.is_nan() && value.is_finite() {
        spelled(value)
    } else if found.is_nan() {
        value.into()
    } else {
        found
    }
}

/// Is [`single`] for many values in vectors, but gives NaN for the unusual ones.
pub fn usual_singles(values: &[f32], out: &mut [f64]) {
    vectorized(
        #[inline(always)]
        || {
            // The look-up has its own loop, since it would keep the arithmetic out of vectors.
            for (out, &value) in out.iter_mut().zip(values) {
                *out = power(value);
            }
            for (out, &value) in out.iter_mut().zip(values) {
                *out = shortest(value, *out);
            }
        },
    );
}

/// Returns the greatest power of ten whose decimals lie further apart than the floats around `value`. It is NaN for the
/// very large and the very small.
#[inline(always)]
fn power(value: f32) -> f64 {
    // The gap between floats is 2 to the power of −`fraction`, and 1233 / 4096 is about log₁₀ 2.
    match 150_u32.wrapping_sub((value.to_bits() >> 23) & 0xFF) {
        _ if value == 0.0 => 1.0,
        fraction @ 1..=72 => TENS[((fraction * 1233) >> 12) as usize],
        _ => f64::NAN,
    }
}

/// Is [`single`] without a branch, given the value's [`power`], but may give NaN.
///
/// At most one multiple of `1 / power` rounds to the value, and with one more place some decimal does.
#[inline(always)]
fn shortest(value: f32, power: f64) -> f64 {
    /// Adding and subtracting this rounds to a whole number, with ties to even.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    let rounded = |power: f64| (f64::from(value) * power + ROUNDER - ROUNDER) / power;
    let (short, long) = (rounded(power), rounded(10.0 * power));
    let found = select_unpredictable(short as f32 == value, short, long);
    // Below a power of two the gap is narrower, so the nearest decimal may miss.
    select_unpredictable(found as f32 == value, found.copysign(value.into()), f64::NAN)
}

#[cold]
fn spelled(value: f32) -> f64 {
    fast_float2::parse(zmij::Buffer::new().format(value)).expect("a float's spelling is a number")
}

/// Is [`single`] for the bits of a half-precision float.
pub fn half(bits: u16) -> f64 {
    const INFINITY: u16 = 0x7C00;
    static POSITIVE: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let shortest = |bits: u16| {
            let [below, value, above] = [bits - 1, bits, bits + 1].map(|bits| f64::from(array::half(bits)));
            let (low, high) = ((below + value) / 2.0, (value + above.min(65_536.0)) / 2.0);
            let rounds_here =
                |near: &f64| low < *near && *near < high || bits.is_multiple_of(2) && [low, high].contains(near);
            (0..5).filter_map(|digits| format!("{value:.digits$e}").parse().ok()).find(rounds_here).unwrap_or(value)
        };
        std::iter::once(0.0).chain((1..INFINITY).map(shortest)).collect()
    });
    let exact = f64::from(array::half(bits));
    POSITIVE.get(usize::from(bits & 0x7FFF)).map_or(exact, |shortest| shortest.copysign(exact))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_is_the_number_that_it_prints_as() {
        let spread = (0..u32::MAX).step_by(16_411);
        let round = (0..1 << 14).map(|high| high << 18);
        let typed = (0..100_000).map(|count| (count as f32 / 1000.0).to_bits());
        for value in spread.chain(round).chain(typed).map(f32::from_bits).filter(|value| value.is_finite()) {
            let mut many = [0.0; 16];
            usual_singles(&[value; 16], &mut many);
            assert_eq!(single(value).to_bits(), spelled(value).to_bits(), "{value:e}");
            assert!(many[0].is_nan() || many[0].to_bits() == single(value).to_bits(), "{value:e}");
        }
    }

    #[test]
    fn a_half_is_the_number_that_numpy_prints() {
        let found = [0x2E66, 0xC4B3, 0x0001, 0x7BFF, 0xFC00].map(half);
        assert_eq!(found, [0.1, -4.7, 6e-8, 65_500.0, f64::NEG_INFINITY]);
    }
}
