//! The exponential and the logarithm for a round that waits on them.
//!
//! Those of `mlt_core::simd` take any number, and suit long slices. A round has few numbers, so its time is the
//! length of its chain of dependent operations. These cover only the range that it needs, and sum their series as trees
//! (Estrin's scheme). They use no fused multiply-add, so every instruction set gives the same bits.

use std::f64::consts::{LN_2, LOG2_E};

/// Exponentials below `e⁻⁶⁰⁰` count as 0, which keeps slow subnormal numbers out.
const LEAST_EXPONENT: f64 = -600.0;
/// ln 2 in two parts. The first is short enough for its multiples to be exact.
const LN_2_PARTS: [f64; 2] = [f64::from_bits(0x3FE6_2E42_FEE0_0000), f64::from_bits(0x3DEA_39EF_3579_3C76)];
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// A sum with this is whole, and ends in the bits of a biased exponent.
const BIASED_ROUNDER: f64 = ((3_u64 << 51) + 1023) as f64;

const FACTORIALS_FROM_2: [f64; 12] = [
    2.0,
    6.0,
    24.0,
    120.0,
    720.0,
    5040.0,
    40_320.0,
    362_880.0,
    3_628_800.0,
    39_916_800.0,
    479_001_600.0,
    6_227_020_800.0,
];
const ODD_NUMBERS: [f64; 12] = [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 13.0, 15.0, 17.0, 19.0, 21.0, 23.0];

/// Returns `Σ xᵏ / divisors[k]`.
#[inline(always)]
fn series(divisors: &[f64; 12], x: f64) -> f64 {
    let (square, fourth) = (x * x, (x * x) * (x * x));
    let two = |k: usize| 1.0 / divisors[k] + 1.0 / divisors[k + 1] * x;
    (two(0) + two(2) * square) + (two(4) + two(6) * square) * fourth + (two(8) + two(10) * square) * (fourth * fourth)
}

/// Returns `eˣ` for `x` below 700, within `ε` of its size, and 0 for NaN.
///
/// It is `2ᵏeʳ` with `|r| ≤ ln 2 / 2`, where the terms left out of the series are below 5e-18.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let counts = x > LEAST_EXPONENT;
    let x = if counts { x } else { LEAST_EXPONENT };
    let biased = x * LOG2_E + BIASED_ROUNDER;
    let k = biased - BIASED_ROUNDER;
    let r = x - k * LN_2_PARTS[0] - k * LN_2_PARTS[1];
    let power = if counts { f64::from_bits(biased.to_bits() << FRACTION_BITS) } else { 0.0 };
    (1.0 + (r + r * r * series(&FACTORIALS_FROM_2, r))) * power
}

/// Returns `ln(a / b)` for numbers from `1e-300` to `1e300`, within `2ε(1 + |ln(a / b)|)`.
///
/// A number's bits, read as a fixed-point number, give its `log₂` to within 0.087. So the rounded difference `k`
/// leaves `s = (a − 2ᵏb) / (a + 2ᵏb)` below 0.201 in size. The result is `k ln 2 + 2 artanh s`, less terms below 1e-18.
#[inline(always)]
pub fn ln_ratio(a: f64, b: f64) -> f64 {
    let (a_bits, b_bits) = (a.to_bits() as i64, b.to_bits() as i64);
    let k = (a_bits - b_bits + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS;
    let near = f64::from_bits((b_bits + (k << FRACTION_BITS)) as u64);
    let s = (a - near) / (a + near);
    k as f64 * LN_2 + (s + s) * series(&ODD_NUMBERS, s * s)
}

#[cfg(test)]
mod tests {
    use astro_float::{BigFloat, Consts, RoundingMode::ToEven};

    use super::*;

    const BITS: usize = 128;

    fn big(value: f64) -> BigFloat {
        BigFloat::from_f64(value, BITS)
    }

    fn is_near(value: f64, exact: &BigFloat, epsilons: f64) -> bool {
        big(value).sub(exact, BITS, ToEven).abs() <= big(epsilons * f64::EPSILON)
    }

    #[test]
    fn each_function_is_as_accurate_as_it_states() {
        let (mut rng, mut consts) = (mlt_core::Seed::default().rng(), Consts::new().unwrap());
        for round in 0..3000 {
            let unit = if round < 6 { f64::from(round / 3 * 2 - 1) } else { 2.0 * rng.uniform() - 1.0 };
            let wide = unit * [0.5, 20.0, 599.0][round as usize % 3];
            assert!(is_near(exp(wide), &big(wide).exp(BITS, ToEven, &mut consts), exp(wide)), "{wide}");
            let (a, b) = (exp(wide), 0.1 + rng.uniform());
            let (value, exact) = (ln_ratio(a, b), big(a).div(&big(b), BITS, ToEven).ln(BITS, ToEven, &mut consts));
            assert!(is_near(value, &exact, 2.0 * (1.0 + value.abs())), "{a} / {b}");
        }
        assert_eq!([0.0, -600.0, -1e212, f64::NEG_INFINITY, f64::NAN].map(exp), [1.0, 0.0, 0.0, 0.0, 0.0]);
    }
}
