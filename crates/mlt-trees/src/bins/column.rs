//! The bins of one column.
//!
//! Invariant: a threshold `t` between values `a < b` has `a ≤ t < b`, however close or large they are, and a value goes
//! left if it is at most `t`.

/// The most bins whose codes, with that of a gap, fit one byte.
pub(crate) const BYTE_BINS: usize = 255;

/// A distinct value, and the weight of the rows that have it.
pub(super) type Run = (f64, f64);

/// How a column's values map to codes. The code after the last bin, [`gap`](Self::gap), stands for a missing number, or
/// for a level that is rare or unknown.
#[derive(Debug, Clone, Default)]
pub(crate) struct Column {
    /// The increasing thresholds between the bins of numbers.
    edges: Vec<f64>,
    /// Each bin's only value, or nothing if bins hold several. A category's values are its indicator columns.
    values: Vec<f64>,
    is_category: bool,
    is_unused: bool,
}

impl Column {
    /// Gives each value a bin if there are at most `most`, and otherwise cuts them into bins of about equal weight.
    pub(super) fn of_numbers(runs: &[Run], most: usize) -> Self {
        let edge = |at: usize| midpoint(runs[at].0, runs[at + 1].0);
        if runs.len() <= most {
            let edges = (0..runs.len().saturating_sub(1)).map(edge).collect();
            return Self { edges, values: runs.iter().map(|run| run.0).collect(), ..Self::default() };
        }
        // A value that fills a bin by itself gets one, and the others share the rest.
        let full = runs.iter().map(|run| run.1).sum::<f64>() / most as f64;
        let mut weight_left: f64 = runs.iter().map(|run| run.1).filter(|&weight| weight < full).sum();
        let mut bins_left = most.saturating_sub(runs.iter().filter(|run| run.1 >= full).count());
        let (mut edges, mut held) = (Vec::with_capacity(most), 0.0);
        for (at, pair) in runs.windows(2).enumerate() {
            if pair[0].1 < full {
                held += pair[0].1;
                if pair[1].1 < full && (held + 0.5 * pair[1].1) * (bins_left as f64) < weight_left {
                    continue;
                }
                (weight_left, bins_left, held) = (weight_left - held, bins_left.saturating_sub(1), 0.0);
            }
            if edges.len() + 1 < most {
                edges.push(edge(at));
            }
        }
        Self { edges, ..Self::default() }
    }

    /// Gives a bin to the heaviest levels that weigh at least `least`, the earlier of two equal ones first.
    pub(super) fn of_levels(mut runs: Vec<Run>, least: f64) -> Self {
        runs.retain(|&(level, weight)| level >= 0.0 && weight >= least);
        runs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut values: Vec<f64> = runs.iter().take(BYTE_BINS).map(|run| run.0).collect();
        values.sort_unstable_by(f64::total_cmp);
        Self { values, is_category: true, ..Self::default() }
    }

    /// Returns a sparse column that is never split, and whose cells are not stored.
    pub(super) fn unused() -> Self {
        Self { is_unused: true, ..Self::default() }
    }

    /// Returns the number of its codes in a histogram.
    pub(super) fn n_slots(&self) -> usize {
        if self.is_unused { 0 } else { self.gap() + 1 }
    }

    /// Tells whether the bins are levels, which have no order.
    pub(crate) fn is_category(&self) -> bool {
        self.is_category
    }

    /// Returns the code of a missing value, which is also the number of bins.
    #[inline]
    pub(crate) fn gap(&self) -> usize {
        if self.is_category { self.values.len() } else { self.edges.len() + 1 }
    }

    /// Returns the indicator column of a category's bin.
    pub(crate) fn level(&self, bin: usize) -> u32 {
        self.values[bin] as u32
    }

    /// Returns the code of a number, or of a category's indicator column.
    #[inline]
    pub(crate) fn code(&self, value: f64) -> usize {
        if self.is_category {
            self.values.binary_search_by(|level| level.total_cmp(&(value + 0.0))).unwrap_or(self.values.len())
        } else if value.is_nan() {
            self.gap()
        } else {
            self.edges.partition_point(|&edge| edge < value)
        }
    }

    /// Returns a threshold midway between the bins `low < high` of numbers, and the last bin that is left of it. If
    /// `high` is the gap, every number is left of it.
    pub(crate) fn between(&self, low: usize, high: usize) -> (f64, usize) {
        if high == self.gap() {
            (f64::MAX, high - 1)
        } else if self.values.is_empty() {
            let middle = (low + high - 1) / 2;
            (self.edges[middle], middle)
        } else {
            let threshold = midpoint(self.values[low], self.values[high]);
            (threshold, low + self.values[low + 1..high].partition_point(|&value| value <= threshold))
        }
    }
}

fn midpoint(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}

/// Returns the distinct `values` other than NaN in increasing order, each with the sum of its rows' weights.
pub(super) fn runs(values: &[f64], weights: Option<&[f64]>) -> Vec<Run> {
    // Integers sort faster. This map keeps the order and is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    let key = |value: f64| (!value.is_nan()).then(|| flip((value + 0.0).to_bits() as i64));
    let value = |key: i64| f64::from_bits(flip(key) as u64);
    let Some(weights) = weights else {
        let mut keys: Vec<i64> = values.iter().filter_map(|&value| key(value)).collect();
        keys.sort_unstable();
        return keys.chunk_by(|a, b| a == b).map(|run| (value(run[0]), run.len() as f64)).collect();
    };
    let mut pairs: Vec<(i64, f64)> = values.iter().zip(weights).filter_map(|(&v, &w)| Some((key(v)?, w))).collect();
    pairs.sort_unstable_by_key(|pair| pair.0);
    pairs.chunk_by(|a, b| a.0 == b.0).map(|run| (value(run[0].0), run.iter().map(|pair| pair.1).sum())).collect()
}
