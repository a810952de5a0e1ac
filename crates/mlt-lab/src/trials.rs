//! Independent repetitions of a random trial, and their summaries.
//!
//! Invariant: each trial has a seed of its own and results keep their order, so threads change nothing.

use mlt_core::parallel::Blocks;
use mlt_core::{Result, Seed};

/// Runs `count` trials that each cost about `work` multiply-adds, and returns their results or the first error.
pub(crate) fn repeat<T: Send>(
    seed: Seed,
    count: usize,
    work: usize,
    trial: impl Fn(Seed) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let run = |trials: std::ops::Range<usize>| trials.map(|index| trial(seed.nth(index as u64))).collect::<Vec<_>>();
    Blocks::new(count, work).map(run).into_iter().flatten().collect()
}

/// Returns the mean of at least one value.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Returns the share of at least one event that happened.
pub(crate) fn share(events: impl IntoIterator<Item = bool>) -> f64 {
    mean(events.into_iter().map(f64::from))
}

/// Returns the least of the values that a share `level` of them do not exceed. There must be at least one.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, level: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = ((level * values.len() as f64).ceil() as usize).clamp(1, values.len());
    *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1
}

/// Returns the sizes 1, 3, 10, 30 and so on that lie from `least` to below `most`, and then `most`.
pub(crate) fn sizes(least: usize, most: usize) -> Vec<usize> {
    let ladder = (0..).flat_map(|power| [1, 3].map(|digit| digit * 10_usize.pow(power)));
    ladder.skip_while(|&size| size < least).take_while(|&size| size < most).chain([most]).collect()
}
