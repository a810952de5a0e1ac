//! The search for rows of many columns: each group of centres meets only the rows whose bounds do not exclude it.

#![allow(clippy::needless_range_loop, reason = "only loops of a constant length keep their arrays in registers")]

use mlt_core::Row;
use mlt_core::simd::prefetch;
use mlt_linalg::single::Buffer;
use pulp::{Simd, WithSimd};

use super::screen::{LARGE, Screen, TILE};
use super::{NONE, Part};
use crate::kmeans::centres::{Centres, square};
use crate::kmeans::space::Space;

/// The most groups: one bit each in a mask.
const GROUPS: usize = 32;
/// Columns for each group, which keeps the bounds small beside the rows.
const COLUMNS_PER_GROUP: usize = 16;
/// The values in a batch of rows, which stays in the second cache.
const BATCH_VALUES: usize = 1 << 16;
/// Reading a row costs more than scoring a group, so a row that is read also renews the bounds that would fail within
/// this many moves, and that lie within this share of its distance. Both are empirical.
const MOVES_AHEAD: f32 = 3.0;
const MARGIN: f32 = 0.04;

/// Orders the centres so that each run of the returned length lies close together.
pub(super) fn groups(space: &Space<'_>, centres: &Centres) -> (Vec<u32>, usize) {
    let count = GROUPS.min(space.n_columns() / COLUMNS_PER_GROUP);
    let size = centres.k().div_ceil(count).next_multiple_of(TILE);
    let mut order: Vec<_> = (0..centres.k() as u32).map(|centre| (0.0, centre)).collect();
    let measure = |order: &mut [(f64, u32)], from: &[f64]| {
        mlt_core::simd::vectorized(
            #[inline(always)]
            || {
                for (key, centre) in order.iter_mut() {
                    *key = square(from, centres.centre(*centre as usize), space.scales, space.unit);
                }
            },
        );
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
    };
    measure(&mut order, &space.origin);
    // The centre furthest from the last group starts the next, so that no stragglers are left for the end.
    for start in (0..centres.k()).step_by(size) {
        let furthest = order[order.len() - 1].1;
        measure(&mut order[start..], centres.centre(furthest as usize));
    }
    (order.into_iter().map(|(_, centre)| centre).collect(), size)
}

/// Decides the `open` rows.
pub(super) fn search(
    part: &mut Part<'_>,
    screen: &Screen<'_>,
    group_size: usize,
    (drifts, falls): (&[f32], &[f32]),
    open: &[u32],
) {
    pulp::Arch::new().dispatch(Job { part, screen, group_size, drifts, falls, open });
}

struct Job<'a, 'b> {
    part: &'a mut Part<'b>,
    screen: &'a Screen<'a>,
    group_size: usize,
    /// The last move of each centre, and the largest in each group.
    drifts: &'a [f32],
    falls: &'a [f32],
    open: &'a [u32],
}

/// A row that waits for the scores of the groups in `mask`.
#[derive(Clone, Copy)]
struct Waiting {
    at: usize,
    norm: f32,
    /// The slot and the score of its centre so far.
    own: Option<(usize, f32)>,
    mask: u32,
}

/// Returns the positions of the ones of `mask`.
#[inline(always)]
fn ones(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl WithSimd for Job<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (screen, open) = (self.screen, self.open);
        let (stride, slots) = (screen.stride, screen.norms.len());
        let batch = (BATCH_VALUES / stride.max(slots)).max(8).min(open.len());
        let (mut rows, mut scores) = (Buffer::zeros(batch * stride), vec![0.0; batch * slots]);
        let (mut waiting, mut members) = (Vec::with_capacity(batch), vec![Vec::new(); self.part.width - 1]);
        let (x, first, mut fetched) = (self.part.space.x, self.part.first, 0);
        for (number, &at) in open.iter().enumerate() {
            // Each product fetches one of the rows that come next.
            fetched = fetched.max(number);
            let mut ahead = || {
                fetched += usize::from(fetched < number + batch);
                match open.get(fetched).map(|&at| x.row(first + at as usize)) {
                    Some(Row::Dense(values)) => bytemuck::cast_slice(values),
                    Some(Row::DenseF32(values)) => values,
                    _ => &[],
                }
            };
            if let Some(row) = self.admit(simd, at as usize, &mut rows[waiting.len() * stride..][..stride], ahead()) {
                ones(row.mask).for_each(|group| members[group].push(waiting.len()));
                waiting.push(row);
            }
            if waiting.len() < batch && number + 1 < open.len() {
                continue;
            }
            for (group, members) in members.iter_mut().enumerate() {
                for slot in (group * self.group_size..slots.min((group + 1) * self.group_size)).step_by(TILE) {
                    let mut left = &members[..];
                    while !left.is_empty() {
                        let operands = (&rows[..], left, ahead());
                        let done = match left.len() {
                            4.. if S::REGISTER_COUNT >= 32 => score::<S, 4>(simd, screen, slot, operands, &mut scores),
                            3.. => score::<S, 3>(simd, screen, slot, operands, &mut scores),
                            2 => score::<S, 2>(simd, screen, slot, operands, &mut scores),
                            _ => score::<S, 1>(simd, screen, slot, operands, &mut scores),
                        };
                        left = &left[done..];
                    }
                }
                members.clear();
            }
            for (row, scores) in waiting.drain(..).zip(scores.chunks_exact(slots)) {
                self.decide(row, scores);
            }
        }
    }
}

impl Job<'_, '_> {
    /// Reads a row into `out` and tightens its upper bound. Returns it unless that decides it.
    #[inline(always)]
    fn admit<S: Simd>(&mut self, simd: S, at: usize, out: &mut [f32], ahead: &[f32]) -> Option<Waiting> {
        let (part, screen) = (&mut *self.part, self.screen);
        part.space.write::<1>(part.space.x.row(part.first + at), out, &mut part.scratch);
        let slot = (part.labels[at] != NONE).then(|| screen.slots[part.labels[at] as usize] as usize);
        let centre = &screen.values[slot.unwrap_or(0) * screen.stride..][..screen.stride];
        let [[norm, product]] = products(simd, [out], [out, centre], ahead);
        if !(..LARGE).contains(&norm) {
            part.settle(at);
            return None;
        }
        let own = slot.map(|slot| (slot, screen.norms[slot] + product));
        let upper = own.map_or(f32::INFINITY, |(slot, score)| screen.upper(norm, score, screen.slacks[slot]));
        let (bounds, mut mask) = (&mut part.bounds[at * part.width..][..part.width], 0);
        bounds[0] = upper;
        let drift = self.drifts.get(part.labels[at] as usize).unwrap_or(&0.0);
        for (group, (&lower, fall)) in bounds[1..].iter().zip(self.falls).enumerate() {
            let (ahead, most) = (MOVES_AHEAD * (drift + fall), MARGIN * upper);
            mask |= u32::from(lower <= upper + if ahead < most { ahead } else { most }).wrapping_shl(group as u32);
        }
        (mask != 0).then_some(Waiting { at, norm, own, mask })
    }

    /// Takes the best of the scored centres, and renews the bounds of their groups.
    #[inline(always)]
    fn decide(&mut self, Waiting { at, norm, own, mask }: Waiting, scores: &[f32]) {
        let (part, screen, size) = (&mut *self.part, self.screen, self.group_size);
        let slots = |group: usize| group * size..scores.len().min((group + 1) * size);
        let (mut best, mut least) = own.unwrap_or((0, f32::MAX));
        for slot in ones(mask).flat_map(slots) {
            if scores[slot] < least {
                (best, least) = (slot, scores[slot]);
            }
        }
        let bounds = &mut part.bounds[at * part.width..][..part.width];
        for group in ones(mask) {
            let others = slots(group).map(|slot| if slot == best { f32::MAX } else { scores[slot] });
            bounds[1 + group] = screen.lower(norm, others.fold(LARGE * 10.0, |a, b| if b < a { b } else { a }));
        }
        if let Some((slot, score)) = own.filter(|&(slot, _)| slot != best) {
            bounds[1 + slot / size] = bounds[1 + slot / size].min(screen.lower(norm, score));
        }
        let upper = screen.upper(norm, least, screen.slacks[best]);
        bounds[0] = upper;
        if bounds[1..].iter().fold(true, |clear, &lower| clear & (upper < lower)) {
            part.relabel(at, screen.order[best]);
        } else {
            part.settle(at);
        }
    }
}

/// Scores the first `ROWS` of `members` against the tile that starts at `slot`, and returns `ROWS`.
#[inline(always)]
fn score<S: Simd, const ROWS: usize>(
    simd: S,
    screen: &Screen<'_>,
    slot: usize,
    (rows, members, ahead): (&[f32], &[usize], &[f32]),
    scores: &mut [f32],
) -> usize {
    let (stride, mut a, mut b) = (screen.stride, [rows; ROWS], [rows; TILE]);
    for r in 0..ROWS {
        a[r] = &rows[members[r] * stride..][..stride];
    }
    for c in 0..TILE {
        b[c] = &screen.values[(slot + c) * stride..][..stride];
    }
    let (sums, norms) = (products(simd, a, b, ahead), &screen.norms[slot..][..TILE]);
    for r in 0..ROWS {
        let out = &mut scores[members[r] * screen.norms.len() + slot..][..TILE];
        for c in 0..TILE {
            out[c] = norms[c] + sums[r][c];
        }
    }
    ROWS
}

/// Returns the inner product of each of `a` with each of `b`, all of the same whole number of vectors.
/// Meanwhile it fetches as much of `ahead`.
#[inline(always)]
fn products<S: Simd, const A: usize, const B: usize>(
    simd: S,
    a: [&[f32]; A],
    b: [&[f32]; B],
    ahead: &[f32],
) -> [[f32; B]; A] {
    let length = a[0].len() / S::F32_LANES;
    let mut left: [&[S::f32s]; A] = [&[]; A];
    let mut right: [&[S::f32s]; B] = [&[]; B];
    for i in 0..A {
        left[i] = &S::as_simd_f32s(a[i]).0[..length];
    }
    for j in 0..B {
        right[j] = &S::as_simd_f32s(b[j]).0[..length];
    }
    let mut sums = [[simd.splat_f32s(0.0); B]; A];
    for at in 0..length {
        if let Some(value) = ahead.get(at * S::F32_LANES) {
            prefetch(&bytemuck::bytes_of(value)[..1]);
        }
        for j in 0..B {
            for i in 0..A {
                sums[i][j] = simd.mul_add_e_f32s(left[i][at], right[j][at], sums[i][j]);
            }
        }
    }
    let mut out = [[0.0; B]; A];
    for i in 0..A {
        for j in 0..B {
            out[i][j] = simd.reduce_sum_f32s(sums[i][j]);
        }
    }
    out
}
