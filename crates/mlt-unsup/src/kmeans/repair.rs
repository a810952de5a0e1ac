//! New members for clusters that have lost all their rows.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

/// Pairs empty clusters with the rows that are furthest from their centres, as `(cluster, row)`.
///
/// `key` hashes a row's values. No two chosen rows are equal, and each cluster keeps its most central row with all its
/// copies. So a repair empties no cluster, and clusters stay empty only for want of distinct rows.
pub(crate) fn donors(
    sizes: &[usize],
    labels: &[u32],
    distances: &[f64],
    key: impl Fn(usize) -> u64,
) -> Vec<(usize, usize)> {
    let mut central = vec![None; sizes.len()];
    for (row, &label) in labels.iter().enumerate() {
        let best = &mut central[label as usize];
        if best.is_none_or(|best| distances[row] < distances[best]) {
            *best = Some(row);
        }
    }
    let mut taken: HashSet<_> = central.into_iter().flatten().map(&key).collect();
    // The bits of numbers above 0 are ordered as the numbers are.
    let apart = distances.iter().enumerate().filter(|(_, distance)| **distance > 0.0);
    let mut heap: BinaryHeap<_> = apart.map(|(row, distance)| (distance.to_bits(), Reverse(row))).collect();
    let rows = std::iter::from_fn(|| heap.pop()).map(|(_, Reverse(row))| row).filter(|&row| taken.insert(key(row)));
    (0..sizes.len()).filter(|&cluster| sizes[cluster] == 0).zip(rows).collect()
}

/// Drops the clusters that have no rows, and renumbers the labels. `centres` holds the same number of values for each.
pub(crate) fn drop_empty<T: Copy>(centres: &[T], sizes: &mut Vec<usize>, labels: &mut [u32]) -> Vec<T> {
    let (mut kept, mut numbers, width) = (Vec::new(), Vec::new(), centres.len() / sizes.len());
    for (centre, &size) in centres.chunks_exact(width).zip(sizes.iter()) {
        numbers.push((kept.len() / width) as u32);
        if size > 0 {
            kept.extend_from_slice(centre);
        }
    }
    if kept.len() < centres.len() {
        labels.iter_mut().for_each(|label| *label = numbers[*label as usize]);
        sizes.retain(|&size| size > 0);
    }
    kept
}
