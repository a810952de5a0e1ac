//! Exact products of signed bytes, the codes of queries, with unsigned ones, the codes of a leaf.

use super::tree::LEAF;

/// The columns that are stored side by side for each row.
pub(super) const GROUP: usize = 4;
/// The most queries in one call.
pub(super) const TILE: usize = 6;

/// The products of one query with the rows of a leaf.
pub(super) type Dots = [i32; LEAF];
/// One group of columns of a leaf.
type Slab = [u8; GROUP * LEAF];

/// Instructions for such products. Invariant: this CPU has them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bytes(Set);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Vnni512,
    #[cfg(target_arch = "x86_64")]
    Vnni256,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    Portable,
}

impl Bytes {
    /// Returns those that this CPU has, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            (Set::Vnni512, is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")),
            #[cfg(target_arch = "x86_64")]
            (Set::Vnni256, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("avxvnni")),
            #[cfg(target_arch = "x86_64")]
            (Set::Avx2, is_x86_feature_detected!("avx2")),
            (Set::Portable, true),
        ];
        sets.into_iter().filter_map(|(set, is_there)| is_there.then_some(Self(set)))
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self(Set::Portable))
    }

    /// Returns the largest size of a query's code.
    pub fn levels(self) -> f32 {
        match self.0 {
            // Two products are added in 16 bits.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => 64.0,
            _ => 127.0,
        }
    }

    /// Writes the products of each of the `queries` with the rows of a `leaf`.
    #[allow(unsafe_code, reason = "instructions that are found at run time have no safe form")]
    pub fn dots(self, leaf: &[u8], queries: &[&[i8]], out: &mut [Dots]) {
        let leaf = leaf.as_chunks().0;
        match self.0 {
            // SAFETY: `available` has found the features that the function enables.
            #[cfg(target_arch = "x86_64")]
            Set::Vnni512 => unsafe { x86::vnni512(leaf, queries, out) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Set::Vnni256 => unsafe { x86::vnni256(leaf, queries, out) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { x86::avx2(leaf, queries, out) },
            Set::Portable => queries.iter().zip(out).for_each(|(query, out)| portable(leaf, query, out)),
        }
    }
}

fn portable(leaf: &[Slab], query: &[i8], out: &mut Dots) {
    out.fill(0);
    for (slab, query) in leaf.iter().zip(query.as_chunks::<GROUP>().0) {
        for (sum, row) in out.iter_mut().zip(slab.as_chunks::<GROUP>().0) {
            *sum += (0..GROUP).map(|at| i32::from(i16::from(row[at]) * i16::from(query[at]))).sum::<i32>();
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, pod_read_unaligned};

    use super::{Dots, GROUP, LEAF, Slab};

    /// Defines a kernel whose sums, `$vectors` for each of at most `$most` queries, stay in registers.
    macro_rules! kernel {
        ($name:ident, $features:literal, $vector:ty, $lanes:literal, $vectors:literal, $most:literal, $add:expr) => {
            #[target_feature(enable = $features)]
            pub(super) fn $name(leaf: &[Slab], queries: &[&[i8]], out: &mut [Dots]) {
                #[target_feature(enable = $features)]
                fn tile<const QUERIES: usize>(leaf: &[Slab], queries: &[&[i8]], out: &mut [Dots]) {
                    let mut groups: [&[[i8; GROUP]]; QUERIES] = [&[]; QUERIES];
                    for q in 0..QUERIES {
                        groups[q] = &queries[q].as_chunks().0[..leaf.len()];
                    }
                    for part in 0..LEAF / ($lanes * $vectors) {
                        let first = part * $lanes * $vectors;
                        let mut sums = [[cast::<_, $vector>([0_i32; $lanes]); $vectors]; QUERIES];
                        for at in 0..leaf.len() {
                            let rows: [$vector; $vectors] =
                                pod_read_unaligned(&leaf[at][GROUP * first..][..GROUP * $lanes * $vectors]);
                            for q in 0..QUERIES {
                                let query: $vector = cast([cast::<_, i32>(groups[q][at]); $lanes]);
                                for v in 0..$vectors {
                                    sums[q][v] = $add(sums[q][v], rows[v], query);
                                }
                            }
                        }
                        for q in 0..QUERIES {
                            let sums: [i32; $lanes * $vectors] = cast(sums[q]);
                            out[q][first..][..sums.len()].copy_from_slice(&sums);
                        }
                    }
                }
                for (queries, out) in queries.chunks($most).zip(out.chunks_mut($most)) {
                    match queries.len() {
                        1 => tile::<1>(leaf, queries, out),
                        2 => tile::<2>(leaf, queries, out),
                        3 => tile::<3>(leaf, queries, out),
                        4 => tile::<4>(leaf, queries, out),
                        5 => tile::<5>(leaf, queries, out),
                        _ => tile::<6>(leaf, queries, out),
                    }
                }
            }
        };
    }

    kernel!(vnni512, "avx512f,avx512vnni", __m512i, 16, 4, 6, _mm512_dpbusd_epi32);
    kernel!(vnni256, "avx2,avxvnni", __m256i, 8, 2, 6, _mm256_dpbusd_avx_epi32);
    kernel!(avx2, "avx2", __m256i, 8, 2, 3, add_products);

    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_products(sums: __m256i, unsigned: __m256i, signed: __m256i) -> __m256i {
        _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(unsigned, signed), _mm256_set1_epi16(1)))
    }
}
