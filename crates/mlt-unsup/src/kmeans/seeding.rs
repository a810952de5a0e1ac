//! Greedy k-means++ (Arthur and Vassilvitskii, 2007): each centre is the best of `2 + ln k` rows, drawn with
//! probability proportional to their cost under the centres so far.
//!
//! Many rows are first cut down to a lightweight coreset (Bachem, Lucic and Krause, 2018), half drawn uniformly and half
//! by squared distance from the middle, so that a small cluster far away is still seen.

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_core::{Context, Rng};

use super::centres::Centres;
use super::space::Space;

/// Rows are measured this many at a time.
pub(crate) const STRIP: usize = 64;
/// The size of the coreset, and its least size for each centre. Empirical.
const SAMPLE: usize = 4096;
const SAMPLE_PER_CENTRE: usize = 32;
/// Offsets are cut off here, so that their squares fit single precision.
const FAR: f32 = 1e14;

/// Chooses `k` rows. `measure(candidates, out)` writes, for each strip of rows and then for each candidate, the costs of
/// the strip's rows. Once cancelled, or out of distinct rows, it repeats the first.
pub(crate) fn greedy(
    weights: &[f32],
    k: usize,
    rng: &mut Rng,
    is_cancelled: impl Fn() -> bool,
    mut measure: impl FnMut(&[usize], &mut [[f32; STRIP]]),
) -> Vec<usize> {
    let mut padded = vec![[0.0; STRIP]; weights.len().div_ceil(STRIP)];
    padded.as_flattened_mut()[..weights.len()].copy_from_slice(weights);
    let (trials, strips) = (2 + (k as f64).ln() as usize, padded.len());
    let (mut costs, mut least) = (vec![[0.0; STRIP]; strips * trials], vec![[f32::MAX; STRIP]; strips]);
    let (mut chosen, mut totals) = (Vec::with_capacity(k), vec![0.0; strips * trials]);
    let mut candidates = vec![rng.below(weights.len())];
    loop {
        let count = candidates.len();
        measure(&candidates, &mut costs[..strips * count]);
        vectorized(
            #[inline(always)]
            || {
                for (strip, (least, weights)) in least.iter().zip(&padded).enumerate() {
                    for trial in 0..count {
                        let total = lower(&mut costs[strip * count + trial], least, weights);
                        let before = if strip == 0 { 0.0 } else { totals[trial * strips + strip - 1] };
                        totals[trial * strips + strip] = before + f64::from(total);
                    }
                }
            },
        );
        let total = |trial: usize| totals[(trial + 1) * strips - 1];
        let best = (0..count).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        chosen.push(candidates[best]);
        if chosen.len() == k || total(best) == 0.0 || is_cancelled() {
            chosen.resize(k, chosen[0]);
            return chosen;
        }
        least.iter_mut().enumerate().for_each(|(strip, least)| *least = costs[strip * count + best]);
        let running = &totals[best * strips..][..strips];
        let draw = |_| {
            let target = rng.uniform() * total(best);
            let strip = running.partition_point(|&sum| sum <= target).min(strips - 1);
            let (mut sum, mut lane) = (strip.checked_sub(1).map_or(0.0, |before| running[before]), 0);
            for (at, &cost) in least[strip].iter().enumerate().filter(|(_, cost)| **cost > 0.0) {
                (sum, lane) = (sum + f64::from(cost), at);
                if sum > target {
                    break;
                }
            }
            (strip * STRIP + lane).min(weights.len() - 1)
        };
        candidates = (0..trials).map(draw).collect();
    }
}

/// Weighs `costs`, caps them by `least`, and returns their sum.
#[inline(always)]
fn lower(costs: &mut [f32; STRIP], least: &[f32; STRIP], weights: &[f32; STRIP]) -> f32 {
    for lane in 0..STRIP {
        let cost = costs[lane] * weights[lane];
        costs[lane] = if cost < least[lane] { cost } else { least[lane] };
    }
    let mut sums = [0.0; 8];
    for costs in costs.as_chunks::<8>().0 {
        (0..8).for_each(|lane| sums[lane] += costs[lane]);
    }
    sums.iter().sum()
}

/// Draws the starting centres. Values that are not finite give poor ones, and are found by the first assignment.
pub(super) fn start(space: &Space<'_>, k: usize, rng: &mut Rng, cx: &Context<'_>, done: f64) -> Centres {
    let (rows, weights) = coreset(space, SAMPLE.max(SAMPLE_PER_CENTRE.saturating_mul(k)), rng);
    let (columns, strips) = (space.n_columns(), rows.len().div_ceil(STRIP));
    let is_cancelled = || cx.report("clustering", done).is_break();
    let in_data = |chosen: &[usize]| chosen.iter().map(|&at| rows[at]).collect::<Vec<_>>();
    let chosen = if space.scattered {
        greedy(&weights, k, rng, is_cancelled, |candidates, out| {
            let (centres, count) = (space.centres_at(&in_data(candidates)), candidates.len());
            Blocks::new(strips, STRIP * count * space.row_work()).for_each_mut(out, count, |strips, out| {
                let mut scratch = Vec::new();
                for (strip, out) in strips.zip(out.chunks_exact_mut(count)) {
                    for (lane, &row) in rows[strip * STRIP..].iter().take(STRIP).enumerate() {
                        for (centre, out) in out.iter_mut().enumerate() {
                            let square = centres.square_to(centre, space.x.row(row), space.unit, &mut scratch);
                            out[lane] = (square as f32).min(FAR * FAR);
                        }
                    }
                }
            });
        })
    } else {
        let (mut sample, mut scratch) = (vec![[0.0; STRIP]; strips * columns], Vec::new());
        for (at, &row) in rows.iter().enumerate() {
            let out = &mut sample[at / STRIP * columns..].as_flattened_mut()[at % STRIP..];
            space.write::<STRIP>(space.x.row(row), out, &mut scratch);
        }
        sample.as_flattened_mut().iter_mut().for_each(|value| *value = value.clamp(-FAR, FAR));
        greedy(&weights, k, rng, is_cancelled, |candidates, out| measure_dense(&sample, columns, candidates, out))
    };
    space.centres_at(&in_data(&chosen))
}

/// Measures a `sample` that holds, for each strip, one column after another.
fn measure_dense(sample: &[[f32; STRIP]], columns: usize, candidates: &[usize], out: &mut [[f32; STRIP]]) {
    let point = |&at: &usize| sample[at / STRIP * columns..][..columns].iter().map(move |column| column[at % STRIP]);
    let (points, count): (Vec<_>, _) = (candidates.iter().flat_map(point).collect(), candidates.len());
    Blocks::new(sample.len() / columns, STRIP / 8 * count * columns).for_each_mut(out, count, |strips, out| {
        vectorized(
            #[inline(always)]
            || {
                for (strip, out) in strips.zip(out.chunks_exact_mut(count)) {
                    for (point, out) in points.chunks_exact(columns).zip(out) {
                        let mut sums = [0.0; STRIP];
                        for (value, column) in point.iter().zip(&sample[strip * columns..]) {
                            for lane in 0..STRIP {
                                sums[lane] += (column[lane] - value) * (column[lane] - value);
                            }
                        }
                        *out = sums;
                    }
                }
            },
        );
    });
}

/// Returns at most about `size` rows, with weights that make their cost estimate that of all rows.
fn coreset(space: &Space<'_>, size: usize, rng: &mut Rng) -> (Vec<usize>, Vec<f32>) {
    let n = space.n_rows();
    if n <= size.saturating_mul(2) {
        return ((0..n).collect(), vec![1.0; n]);
    }
    let middle = Centres::unchecked(space.origin.clone(), space.scales.to_vec());
    let mut squares = space.squares(&middle, space.unit, |_| 0);
    squares.iter_mut().for_each(|square| *square = square.min(f64::from(FAR * FAR)) + f64::MIN_POSITIVE.sqrt());
    let (each, per_square) = (0.5 * size as f64 / n as f64, 0.5 * size as f64 / squares.iter().sum::<f64>());
    // One draw from each unit of the running sum of chances, so that no period of the rows can hide a cluster.
    let (mut sum, mut stratum, mut next) = (0.0, 0.0, rng.uniform());
    let (mut rows, mut weights) = (Vec::new(), Vec::new());
    for (row, square) in squares.iter().enumerate() {
        let chance = (each + per_square * square).min(1.0);
        sum += chance;
        while next < sum {
            stratum += 1.0;
            next = stratum + rng.uniform();
            rows.push(row);
            weights.push((each / chance) as f32);
        }
    }
    (rows, weights)
}
