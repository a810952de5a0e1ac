//! How predicted numbers miss.

use super::Sample;

/// More dots than this only hide each other.
pub const DOTS: usize = 1_500;

pub fn pairs(sample: &Sample, truth: &[f64]) -> Vec<(f64, f64)> {
    sample.some(DOTS).map(|(at, scores)| (truth[at], scores[0])).collect()
}

/// Returns the percentiles from the 1st to the 99th. The baseline predicts `mean`.
pub fn quantiles(sample: &Sample, truth: &[f64], mean: f64) -> Vec<(f64, f64, f64)> {
    let (mut own, mut plain): (Vec<f64>, Vec<f64>) =
        sample.iter().map(|(at, scores)| ((truth[at] - scores[0]).abs(), (truth[at] - mean).abs())).unzip();
    own.sort_unstable_by(f64::total_cmp);
    plain.sort_unstable_by(f64::total_cmp);
    let percentile = |percent: usize| {
        let at = (percent * own.len()).div_ceil(100).checked_sub(1)?;
        Some((percent as f64 / 100.0, own[at], plain[at]))
    };
    (1..100).filter_map(percentile).collect()
}
