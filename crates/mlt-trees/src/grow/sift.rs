//! The kernel of partitions: eight rows are dealt to two lists by two shuffles.

/// Rows that are looked up before any is moved, so that the waits for memory overlap.
const BATCH: usize = 512;
const LANES: usize = 8;

/// For each set of lanes, its members in order.
#[cfg(target_arch = "x86_64")]
static MEMBERS: [[u8; LANES]; 256] = {
    let (mut members, mut set) = ([[0; LANES]; 256], 0);
    while set < 256 {
        let (mut lane, mut count) = (0, 0);
        while lane < LANES {
            if set >> lane & 1 == 1 {
                members[set][count] = lane as u8;
                count += 1;
            }
            lane += 1;
        }
        set += 1;
    }
    members
};

/// Packs the left rows at the front of `rows` and the others at the front of `spare`, and counts the former.
#[inline(never)]
pub(super) fn sift(rows: &mut [u32], spare: &mut [u32], is_left: impl Fn(u32) -> bool) -> usize {
    let (mut left, mut sides) = (0, [0_u8; BATCH]);
    for first in (0..rows.len()).step_by(BATCH) {
        let end = rows.len().min(first + BATCH);
        let (eights, rest) = rows[first..end].as_chunks::<LANES>();
        for (sides, rows) in sides.as_chunks_mut::<LANES>().0.iter_mut().zip(eights) {
            (0..LANES).for_each(|lane| sides[lane] = is_left(rows[lane]).into());
        }
        sides[eights.len() * LANES..].iter_mut().zip(rest).for_each(|(side, &row)| *side = is_left(row).into());
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut, reason = "only vectors advance it"))]
        let mut next = first;
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            let sides = sides[..end - first].as_chunks().0;
            left = simd.vectorize(
                #[inline(always)]
                || deal(simd, sides, rows, spare, (first, left)),
            );
            next += sides.len() * LANES;
        }
        for at in next..end {
            let row = rows[at];
            (rows[left], spare[at - left]) = (row, row);
            left += usize::from(sides[at - first]);
        }
    }
    left
}

/// Deals the rows from `at` on, of which `left` have gone left before, and returns the new count.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn deal(
    simd: pulp::x86::V3,
    sides: &[[u8; LANES]],
    rows: &mut [u32],
    spare: &mut [u32],
    (mut at, mut left): (usize, usize),
) -> usize {
    for &sides in sides {
        // The product gathers the eight bytes' low bits in its top byte.
        let set = (u64::from_le_bytes(sides).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let own: [u32; LANES] = rows[at..at + LANES].try_into().expect("the lengths agree");
        for (set, out) in [(set, &mut rows[left..left + LANES]), (!set, &mut spare[at - left..at - left + LANES])] {
            let order = simd.avx2._mm256_cvtepu8_epi32(bytemuck::cast([MEMBERS[usize::from(set)], [0; LANES]]));
            let packed: [u32; LANES] =
                bytemuck::cast(simd.avx2._mm256_permutevar8x32_epi32(bytemuck::cast(own), order));
            out.copy_from_slice(&packed);
        }
        (at, left) = (at + LANES, left + set.count_ones() as usize);
    }
    left
}
