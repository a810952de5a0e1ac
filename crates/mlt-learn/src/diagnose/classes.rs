//! How predicted classes miss. A label that equals the number of classes is one that training never saw.

use mlt_core::{Delta, Result, class_of};
use mlt_theory::{clopper_pearson, clopper_pearson_lower};

use super::{Sample, largest};

/// The most classes in a confusion matrix.
const IN_MATRIX: usize = 20;
/// The most classes that get a line each.
pub const LINES: usize = 6;
/// The least move along a ROC curve, across and up together, that makes a new point.
const RESOLUTION: f64 = 0.005;
const BINS: usize = 10;

/// Which classes were taken for which.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Confusion {
    /// Places in [`Model::classes`](crate::Model::classes): all of up to 20, or else the 20 that have a part in the
    /// most mistakes.
    pub classes: Vec<usize>,
    /// For each of them as the actual class, how often each was predicted.
    pub counts: Vec<u64>,
    /// The rows of classes that training never saw. All are wrong, and none is in `counts`.
    pub unseen: usize,
}

/// The trade between finding a class and raising false alarms, as the threshold on its score falls.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Roc {
    /// The class's place.
    pub class: usize,
    /// The shares of the other rows and of its own that score at least some threshold, from `(0, 0)` to `(1, 1)`.
    pub points: Vec<(f64, f64)>,
}

/// The rows whose probabilities lie in one tenth of the range.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Bin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them for which the class came true.
    pub observed: f64,
    /// The exact 90% interval of that share, if the rows are independent.
    pub interval: (f64, f64),
}

impl Confusion {
    pub(super) fn new(labels: &[u32], predicted: &[u32], count: usize) -> Self {
        let pairs = || labels.iter().zip(predicted).map(|(&actual, &predicted)| [actual as usize, predicted as usize]);
        let mut blame = vec![1.0; count + 1];
        pairs().filter(|pair| pair[0] != pair[1]).flatten().for_each(|class| blame[class] += 1.0);
        let mut classes = largest(blame.into_iter().take(count), IN_MATRIX);
        classes.sort_unstable();

        let (mut places, mut counts) = (vec![None; count + 1], vec![0; classes.len().pow(2)]);
        classes.iter().enumerate().for_each(|(place, &class)| places[class] = Some(place));
        for (row, column) in pairs().filter_map(|[actual, predicted]| places[actual].zip(places[predicted])) {
            counts[row * classes.len() + column] += 1;
        }
        Self { classes, counts, unseen: labels.iter().filter(|&&label| label as usize == count).count() }
    }
}

/// Returns the classes that get a line: the later of two, or else the commonest in the sample.
pub fn drawn(sample: &Sample, labels: &[u32], count: usize) -> Vec<usize> {
    let mut sizes = vec![0.0; count + 1];
    sample.iter().for_each(|(at, _)| sizes[labels[at] as usize] += 1.0);
    let mut classes = if count == 2 { vec![1] } else { largest(sizes.into_iter().take(count), LINES) };
    classes.sort_unstable();
    classes
}

pub fn rocs(sample: &Sample, chances: Option<&[f64]>, labels: &[u32], count: usize) -> Vec<Roc> {
    let curve = |class: usize| {
        let ranked = sample.iter().enumerate().map(|(row, (at, scores))| {
            let score = match (scores, chances) {
                (&[score], _) => score,
                (_, Some(chances)) => chances[row * count + class],
                _ => scores[class],
            };
            (score, labels[at] as usize == class)
        });
        Some(Roc { class, points: roc(ranked.collect())? })
    };
    drawn(sample, labels, count).into_iter().filter_map(curve).collect()
}

/// Rows of equal score are passed together. There is no curve unless both kinds of row occur.
fn roc(mut rows: Vec<(f64, bool)>) -> Option<Vec<(f64, f64)>> {
    let own = rows.iter().filter(|row| row.1).count();
    let totals = [rows.len() - own, own];
    (!totals.contains(&0)).then_some(())?;
    rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut points, mut passed, mut last) = (vec![(0.0, 0.0)], [0, 0], (0.0, 0.0));
    for tie in rows.chunk_by(|a, b| a.0 == b.0) {
        tie.iter().for_each(|row| passed[usize::from(row.1)] += 1);
        let point = (f64::from(passed[0]) / totals[0] as f64, f64::from(passed[1]) / totals[1] as f64);
        let is_far = |from: (f64, f64)| point.0 + point.1 - from.0 - from.1 >= RESOLUTION;
        let kept = points[points.len() - 1];
        // A long stride starts from its own corner.
        points.extend((is_far(last) && last != kept).then_some(last));
        points.extend((is_far(kept) || point == (1.0, 1.0)).then_some(point));
        last = point;
    }
    Some(points)
}

pub fn bins(sample: &Sample, chances: &[f64], labels: &[u32], count: usize) -> Result<Vec<Bin>> {
    let mut sums = [(0.0, 0_u64, 0_u64); BINS];
    for ((at, scores), chances) in sample.iter().zip(chances.chunks_exact(count)) {
        let class = if count == 2 { 1 } else { class_of(scores) };
        let chance = chances[class as usize];
        let (total, hits, rows) = &mut sums[((chance * BINS as f64) as usize).min(BINS - 1)];
        (*total, *hits, *rows) = (*total + chance, *hits + u64::from(labels[at] == class), *rows + 1);
    }
    let side = Delta::new(0.05)?;
    let bin = |(total, hits, rows): (f64, u64, u64)| {
        let interval = (clopper_pearson_lower(hits, rows, side)?, clopper_pearson(hits, rows, side)?);
        Ok(Bin { predicted: total / rows as f64, observed: hits as f64 / rows as f64, interval })
    };
    sums.into_iter().filter(|sum| sum.2 > 0).map(bin).collect()
}
