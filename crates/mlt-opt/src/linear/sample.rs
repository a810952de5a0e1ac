//! Drawing the rows that matter most to a weighted Gram matrix.
//!
//! Each row is drawn with a chance in proportion to its weight times its squared length, and reweighted. So confident
//! rows cost nothing, and the few rows that hold a rare column are not missed.

use mlt_core::parallel::Blocks;
use mlt_core::simd::{dot, dot_f32, vectorized};
use mlt_core::{Features, Row, Seed};

use super::logistic::Columns;
use super::rowwise::AHEAD;

/// Rows that are passed over together where none of them is hit.
const RUN: usize = 8;

/// Returns about `count` positions in order, and for each a weight, whose sums stand for those of all the `weights`.
pub(super) fn draw(weights: &[f64], lengths: &[f32], count: usize, seed: Seed) -> (Vec<u32>, Vec<f64>) {
    let rate = count as f64 / dot_f32(lengths, weights).max(f64::MIN_POSITIVE.sqrt());
    let (mut places, mut drawn, mut rng) = (Vec::with_capacity(count), Vec::with_capacity(count), seed.rng());
    // The chances below 1 are laid end to end, and each unit of that line is hit once, at random.
    let (mut end, mut unit, mut hit) = (0.0, 0.0, rng.uniform());
    for ((first, weights), lengths) in (0..).step_by(RUN).zip(weights.chunks(RUN)).zip(lengths.chunks(RUN)) {
        if let (Some(weights), Some(lengths)) = (weights.first_chunk::<RUN>(), lengths.first_chunk::<RUN>()) {
            let chances = rate * (0..RUN).map(|at| weights[at] * f64::from(lengths[at])).sum::<f64>();
            if chances < 1.0 && end + chances <= hit {
                end += chances;
                continue;
            }
        }
        for ((at, &weight), &length) in (first..).zip(weights).zip(lengths) {
            let (chance, mut total) = (rate * weight * f64::from(length), 0.0);
            if chance < 1.0 {
                end += chance;
                while hit < end {
                    (total, unit) = (total + weight / chance, unit + 1.0);
                    hit = unit + rng.uniform();
                }
            } else {
                total = weight;
            }
            if total > 0.0 {
                places.push(at);
                drawn.push(total);
            }
        }
    }
    (places, drawn)
}

/// Returns the squared length of each row, with each column in units of its size and the intercept as a column of ones.
pub(super) fn squared_lengths(columns: &Columns<'_>, x: &Features<'_>) -> Vec<f32> {
    let reciprocals: Vec<f64> =
        columns.sizes.iter().map(|size| if size.is_normal() { size.recip() } else { 0.0 }).collect();
    let frame = &columns.design.frame;
    let measure = |row: Row<'_>, scaled: &mut [f64]| {
        if scaled.len() < reciprocals.len() {
            let mut total = 0.0;
            row.for_each(|j, value| total += ((value - frame.shift_of(j)) * reciprocals[j]).powi(2));
            return total;
        }
        row.write(scaled);
        vectorized(
            #[inline(always)]
            || {
                for ((value, shift), reciprocal) in scaled.iter_mut().zip(&frame.shift).zip(&reciprocals) {
                    *value = (*value - shift) * reciprocal;
                }
            },
        );
        dot(scaled, scaled)
    };
    let mut lengths = vec![0.0; x.n_rows()];
    Blocks::new(x.n_rows(), x.entries_per_row()).for_each_mut(&mut lengths, 1, |rows, lengths| {
        let mut scaled = vec![0.0; frame.shift.len()];
        for (row, length) in rows.zip(lengths) {
            x.row((row + AHEAD).min(x.n_rows() - 1)).prefetch();
            *length = (1.0 + measure(x.row(row), &mut scaled)).min(1e30) as f32;
        }
    });
    lengths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drawn_weights_are_unbiased() {
        let (weights, lengths) = ([0.0, 5.0, 0.1, 0.4, 0.2, 0.3, 0.05], [1.0, 2.0, 3.0, 1.0, 2.0, 1.0, 4.0]);
        let mut means = [0.0; 7];
        for trial in 0..20_000 {
            let (places, drawn) = draw(&weights, &lengths, 12, Seed::from(trial));
            places.iter().zip(drawn).for_each(|(&at, weight)| means[at as usize] += weight / 20_000.0);
        }
        // The least chance is 0.2, so the standard error is at most 1.4%.
        assert!(means.iter().zip(weights).all(|(mean, weight)| (mean - weight).abs() <= 0.06 * weight), "{means:?}");
    }
}
