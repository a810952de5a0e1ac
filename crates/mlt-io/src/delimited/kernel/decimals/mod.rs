//! Plain decimals such as `-12.375`, correctly rounded. Whatever else a field holds is left to a general parser.

#[cfg(target_arch = "x86_64")]
mod long;
#[cfg(target_arch = "x86_64")]
mod short;

use mlt_core::number::Mark;

/// Sets `out[i]` to the value of `text[starts[i]..starts[i + 1] - 1]`, or to NaN if it declines that field. Returns an
/// index from which there is no NaN. `quotes` says whether a number may be quoted.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "every field is declined"))]
pub fn convert(text: &[u8], starts: &[u32], mark: Mark, quotes: bool, out: &mut [f64]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return super::with_avx2(
            simd,
            #[inline(always)]
            || convert_avx2(simd, text, starts, mark.byte(), quotes, out),
        );
    }
    out.fill(f64::NAN);
    out.len()
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn convert_avx2(simd: pulp::x86::V3, text: &[u8], starts: &[u32], mark: u8, quotes: bool, out: &mut [f64]) -> usize {
    /// Fields that get the short way, and then the long way, at a time.
    const RUN: usize = 64;
    let (mut read_from, mut short_failed) = (0, false);
    for (run, out) in out.chunks_mut(RUN).enumerate() {
        let starts = &starts[run * RUN..][..=out.len()];
        let mut declined = u64::MAX >> (RUN - out.len());
        // Where the short way read nothing, it is tried again only now and then.
        if !short_failed || run % 16 == 0 {
            for (index, (out, starts)) in
                out.as_chunks_mut::<4>().0.iter_mut().zip(starts.windows(5).step_by(4)).enumerate()
            {
                let values = short::four(simd, text, starts, mark);
                *out = bytemuck::cast(values);
                let read = simd.avx._mm256_cmp_pd::<{ std::arch::x86_64::_CMP_ORD_Q }>(values, values);
                declined ^= (simd.avx._mm256_movemask_pd(read) as u64) << (4 * index);
            }
            short_failed = declined == u64::MAX;
        }
        while declined != 0 {
            let index = declined.trailing_zeros() as usize;
            declined &= declined - 1;
            let value = long::one(simd, text, starts[index] as usize..starts[index + 1] as usize - 1, mark, quotes);
            out[index] = value.unwrap_or(f64::NAN);
            if value.is_none() {
                read_from = run * RUN + index + 1;
            }
        }
    }
    read_from
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    /// Checks each value against the standard library's, and returns the share of numbers that were declined.
    fn declined(fields: Vec<String>) -> f64 {
        let text = fields.join(",") + ",";
        let starts: Vec<u32> = [0].into_iter().chain(text.match_indices(',').map(|(at, _)| at as u32 + 1)).collect();
        let mut values = vec![0.0; fields.len()];
        let read_from = convert(text.as_bytes(), &starts, Mark::Point, true, &mut values);
        assert!(!values[read_from..].iter().any(|value| value.is_nan()));
        for (field, value) in fields.iter().zip(&values).filter(|(_, value)| !value.is_nan()) {
            let bare = field.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field.trim());
            assert_eq!(bare.parse().map(f64::to_bits), Ok(value.to_bits()), "{field}");
        }
        let share = values.iter().filter(|value| value.is_nan()).count() as f64 / values.len() as f64;
        if pulp::x86::V3::is_available() { share } else { 0.0 }
    }

    #[test]
    fn a_jumble_is_read_as_the_standard_library_reads_it_or_is_declined() {
        let mut rng = mlt_core::Seed::from(2).rng();
        let letters = b"01234567890123456789012345678901234567890123456789...--+e /:\x1E\r\"";
        let field = |_| (0..rng.below(28)).map(|_| char::from(letters[rng.below(letters.len())])).collect();
        // About one in six is a plain decimal.
        assert!(declined((0..300_000).map(field).collect()) < 0.9);
    }

    #[test]
    fn numbers_as_programs_write_them_are_read() {
        let mut rng = mlt_core::Seed::from(3).rng();
        let field = |index| match (rng.normal() * 1e3, rng.below(17)) {
            (value, _) if index % 3 == 0 => format!("{value}"),
            (value, decimals) if index % 3 == 1 => format!("{value:.decimals$}"),
            (value, decimals) => format!(" \"{value:.decimals$}\"\r"),
        };
        assert!(declined((0..200_000).map(field).collect()) < 1e-3);
    }

    #[test]
    fn numbers_at_and_beside_a_tie_are_rounded_correctly() {
        let mut rng = mlt_core::Seed::from(4).rng();
        let field = |_| {
            // An odd number of 54 bits, times any power of two, lies halfway between two neighbours.
            let (odd, decimals) = ((1 << 53 | rng.below(1 << 53) | 1) as u128, rng.below(7));
            let digits = ((odd * 5_u128.pow(decimals as u32)) << rng.below(4)) + rng.below(3) as u128 - 1;
            let mut text = digits.to_string();
            text.insert(text.len() - decimals, '.');
            text.trim_end_matches('.').into()
        };
        assert!(declined((0..100_000).map(field).collect()) < 0.5);
    }
}
