//! The search for rows of few columns: each lane of a vector is a row, so the two least scores need no shuffles.

#![allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]

use mlt_linalg::single::{Buffer, transpose};
use pulp::{Simd, WithSimd};

use super::Part;
use super::screen::{LANES, LARGE, Screen, TILE};

/// The rows that are turned on their side together.
const BATCH: usize = 64;

/// Decides the `open` rows.
pub(super) fn search(part: &mut Part<'_>, screen: &Screen<'_>, open: &[u32]) {
    pulp::Arch::new().dispatch(Job { part, screen, open });
}

struct Job<'a, 'b> {
    part: &'a mut Part<'b>,
    screen: &'a Screen<'a>,
    open: &'a [u32],
}

/// For each row of a batch its squared norm, its two least scores, and the slot of the least.
#[repr(align(64))]
struct Found {
    norm: [f32; BATCH],
    first: [f32; BATCH],
    second: [f32; BATCH],
    slot: [u32; BATCH],
}

impl WithSimd for Job<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { part, screen, open } = self;
        let (space, first, stride) = (part.space, part.first, screen.stride);
        let (columns, row) = (space.n_columns(), |at: u32| space.x.row(first + at as usize));
        let (mut by_row, mut by_column) = (Buffer::zeros(BATCH * stride), Buffer::zeros(BATCH * stride));
        let mut found = Found { norm: [0.0; BATCH], first: [0.0; BATCH], second: [0.0; BATCH], slot: [0; BATCH] };
        let share = BATCH.div_ceil(screen.norms.len() / TILE);
        for (number, batch) in open.chunks(BATCH).enumerate() {
            // The next batch is fetched while this one is scored.
            let next = open.chunks(BATCH).nth(number + 1).filter(|_| columns >= LANES).unwrap_or_default();
            let mut shares = next.chunks(share);
            let fetch = || shares.next().unwrap_or_default().iter().for_each(|&at| row(at).prefetch());
            for (lane, &at) in batch.iter().enumerate() {
                if columns < LANES {
                    space.write::<BATCH>(row(at), &mut by_column[lane..], &mut part.scratch);
                } else {
                    space.write::<1>(row(at), &mut by_row[lane * stride..], &mut part.scratch);
                }
            }
            if columns >= LANES {
                transpose(&by_row, stride, (BATCH, columns.next_multiple_of(4)), &mut by_column, BATCH);
            }
            if S::REGISTER_COUNT >= 32 {
                scan::<S, 4>(simd, screen, &by_column[..columns * BATCH], &mut found, fetch);
            } else {
                scan::<S, 2>(simd, screen, &by_column[..columns * BATCH], &mut found, fetch);
            }
            let (mut uppers, mut lowers) = ([0.0; BATCH], [0.0; BATCH]);
            for lane in 0..BATCH {
                uppers[lane] = screen.slacks[found.slot[lane] as usize];
            }
            for lane in 0..BATCH {
                uppers[lane] = screen.upper(found.norm[lane], found.first[lane], uppers[lane]);
                lowers[lane] = screen.lower(found.norm[lane], found.second[lane]);
            }
            for (lane, &at) in batch.iter().enumerate() {
                if found.norm[lane] < LARGE && uppers[lane] < lowers[lane] {
                    part.bounds.as_chunks_mut().0[at as usize] = [uppers[lane], lowers[lane]];
                    part.relabel(at as usize, found.slot[lane]);
                } else {
                    part.settle(at as usize);
                }
            }
        }
    }
}

/// Scores a batch against every centre, `VECTORS` vectors of rows at a time.
#[inline(always)]
fn scan<S: Simd, const VECTORS: usize>(
    simd: S,
    screen: &Screen<'_>,
    by_column: &[f32],
    found: &mut Found,
    mut fetch: impl FnMut(),
) {
    let (columns, across) = (by_column.len() / BATCH, BATCH / S::F32_LANES / VECTORS);
    let (vectors, _) = bytemuck::cast_slice::<_, S::f32s>(by_column).as_chunks::<VECTORS>();
    for strip in 0..across {
        let mut norm = [simd.splat_f32s(0.0); VECTORS];
        for rows in vectors.chunks_exact(across) {
            for v in 0..VECTORS {
                norm[v] = simd.mul_add_e_f32s(rows[strip][v], rows[strip][v], norm[v]);
            }
        }
        bytemuck::cast_slice_mut(&mut found.norm).as_chunks_mut().0[strip] = norm;
        let first: &mut [S::f32s; VECTORS] = &mut bytemuck::cast_slice_mut(&mut found.first).as_chunks_mut().0[strip];
        let second: &mut [S::f32s; VECTORS] = &mut bytemuck::cast_slice_mut(&mut found.second).as_chunks_mut().0[strip];
        let slot: &mut [S::u32s; VECTORS] = &mut bytemuck::cast_slice_mut(&mut found.slot).as_chunks_mut().0[strip];
        *first = [simd.splat_f32s(f32::MAX); VECTORS];
        *second = *first;
        for (tile, norms) in screen.norms.as_chunks::<TILE>().0.iter().enumerate() {
            fetch();
            // The least scores wait in memory, which leaves the registers to the sums.
            std::hint::black_box((&mut *first, &mut *second, &mut *slot));
            let (mut sums, mut centres) = ([norm; TILE], [&by_column[..columns]; TILE]);
            for c in 0..TILE {
                sums[c] = [simd.splat_f32s(norms[c]); VECTORS];
                centres[c] = &screen.values[(tile * TILE + c) * screen.stride..][..columns];
            }
            for (column, rows) in (0..columns).zip(vectors.chunks_exact(across)) {
                for c in 0..TILE {
                    let value = simd.splat_f32s(centres[c][column]);
                    for v in 0..VECTORS {
                        sums[c][v] = simd.mul_add_e_f32s(value, rows[strip][v], sums[c][v]);
                    }
                }
            }
            for c in 0..TILE {
                let own = simd.splat_u32s((tile * TILE + c) as u32);
                for v in 0..VECTORS {
                    slot[v] = simd.select_u32s(simd.less_than_f32s(sums[c][v], first[v]), own, slot[v]);
                    second[v] = simd.min_f32s(second[v], simd.max_f32s(first[v], sums[c][v]));
                    first[v] = simd.min_f32s(first[v], sums[c][v]);
                }
            }
        }
    }
}
