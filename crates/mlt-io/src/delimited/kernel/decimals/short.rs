//! Decimals of up to 16 characters, four at a time.
//!
//! The digits form a whole number below 2⁵², and the mark a power of ten of at most 10¹⁵. Both are exact in an `f64`,
//! so their quotient is correctly rounded (Clinger, "How to read floating point numbers accurately", 1990).

use std::arch::x86_64::{__m128i, __m256d, __m256i};

use bytemuck::cast;
use pulp::x86::V3;

/// For each count, a mask of that many last bytes.
static LAST: [[u8; 16]; 17] = {
    let (mut masks, mut at) = ([[0; 16]; 17], 0);
    while at < 17 * 16 {
        masks[at / 16][at % 16] = if at / 16 + at % 16 >= 16 { 0xFF } else { 0 };
        at += 1;
    }
    masks
};

/// For each place of the mark (16 for none), a shuffle that moves the digits before it up by one.
static CLOSE_UP: [[u8; 16]; 17] = {
    let (mut shuffles, mut at) = ([[0; 16]; 17], 0);
    while at < 17 * 16 {
        let (place, byte) = (at / 16, at % 16);
        shuffles[place][byte] = (byte as u8).wrapping_sub((place < 16 && byte <= place) as u8);
        at += 1;
    }
    shuffles
};

/// The place of a mark without a digit after it. Such a field may have no digit at all, so it is declined.
const DECLINED: usize = 15;

/// For each sign and place of the mark, what to divide the digits by.
static DIVISORS: [[f64; 17]; 2] = {
    let (mut divisors, mut place, mut power) = ([[1.0; 17], [-1.0; 17]], DECLINED, 1.0);
    (divisors[0][DECLINED], divisors[1][DECLINED]) = (f64::NAN, f64::NAN);
    while place > 0 {
        (place, power) = (place - 1, power * 10.0);
        (divisors[0][place], divisors[1][place]) = (power, -power);
    }
    divisors
};

/// Returns a field's digits, aligned right and without the mark, and what to divide them by.
#[inline(always)]
fn digits(simd: V3, text: &[u8], start: u32, next: u32, mark: __m128i) -> (__m128i, f64) {
    let V3 { sse2, ssse3, .. } = simd;
    let (start, end) = (start as usize, next as usize - 1);
    let (Some(window), Some(&first)) = (text.get(..end).and_then(<[u8]>::last_chunk::<16>), text.get(start)) else {
        return (sse2._mm_setzero_si128(), f64::NAN);
    };
    let negative = usize::from(first == b'-');
    // An empty field before the delimiter `-` wraps around, and so is declined.
    let length = (end - start).wrapping_sub(negative);
    let digits = sse2._mm_xor_si128(cast(*window), sse2._mm_set1_epi8(b'0' as i8));
    let digits = sse2._mm_and_si128(digits, cast(LAST[length.min(16)]));
    let place = (sse2._mm_movemask_epi8(sse2._mm_cmpeq_epi8(digits, mark)) as u16).trailing_zeros() as usize;
    let place = std::hint::select_unpredictable((1..=16).contains(&length), place, DECLINED);
    (ssse3._mm_shuffle_epi8(digits, cast(CLOSE_UP[place])), DIVISORS[negative][place])
}

/// Reads the four fields between five `starts`. One that is declined is NaN.
#[inline(always)]
pub fn four(simd: V3, text: &[u8], starts: &[u32], mark: u8) -> __m256d {
    let V3 { sse2, avx, avx2, .. } = simd;
    let mark = sse2._mm_set1_epi8((mark ^ b'0') as i8);
    let a = digits(simd, text, starts[0], starts[1], mark);
    let b = digits(simd, text, starts[1], starts[2], mark);
    let c = digits(simd, text, starts[2], starts[3], mark);
    let d = digits(simd, text, starts[3], starts[4], mark);
    let (even, odd): (__m256i, __m256i) = (cast([a.0, c.0]), cast([b.0, d.0]));

    let eights = eights(simd, even, odd);
    let high = avx2._mm256_mul_epu32(eights, avx._mm256_set1_epi64x(100_000_000));
    let whole = avx2._mm256_add_epi64(high, avx2._mm256_srli_epi64::<32>(eights));

    // A byte above 9 was no digit.
    let largest = avx2._mm256_max_epu8(avx2._mm256_unpacklo_epi64(even, odd), avx2._mm256_unpackhi_epi64(even, odd));
    let faults = avx2._mm256_subs_epu8(largest, avx._mm256_set1_epi8(9));
    let faults = avx2._mm256_or_si256(faults, avx2._mm256_srli_epi64::<52>(whole));
    let sound = avx2._mm256_cmpeq_epi64(faults, avx._mm256_setzero_si256());

    // Below 2⁵², a whole number is the mantissa of its sum with 2⁵².
    let shift = avx._mm256_set1_pd((1_u64 << 52) as f64);
    let whole = avx._mm256_sub_pd(avx._mm256_or_pd(cast(whole), shift), shift);
    let values = avx._mm256_div_pd(whole, cast([a.1, b.1, c.1, d.1]));
    avx._mm256_blendv_pd(avx._mm256_set1_pd(f64::NAN), values, cast(sound))
}

/// Merges neighbouring digits into numbers of eight. Each half holds two from that half of `a`, then two from `b`.
#[inline(always)]
pub fn eights(simd: V3, a: __m256i, b: __m256i) -> __m256i {
    let V3 { avx, avx2, .. } = simd;
    let (tens, hundreds) = (avx._mm256_set1_epi16(0x010A), avx._mm256_set1_epi32(0x0001_0064));
    let fours = avx2._mm256_packus_epi32(
        avx2._mm256_madd_epi16(avx2._mm256_maddubs_epi16(a, tens), hundreds),
        avx2._mm256_madd_epi16(avx2._mm256_maddubs_epi16(b, tens), hundreds),
    );
    avx2._mm256_madd_epi16(fours, avx._mm256_set1_epi32(0x0001_2710))
}
