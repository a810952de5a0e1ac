//! The scale of each column in a distance: the reciprocal of its weighted standard deviation.
//!
//! Moments are taken about the heaviest row, in units of the farthest value, so they neither cancel much nor overflow.

use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;
use mlt_core::{Dataset, Features, Row};
use mlt_linalg::unit_scale;

/// Returns the scales for at least one row, all of positive weight. An indicator keeps 1. A constant number ranks no
/// rows and has no unit, so it gets 0. Values that are not finite are left for the index to report.
pub(super) fn measure(data: &Dataset<'_>) -> Vec<f64> {
    let x = data.features();
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let heaviest = (0..x.n_rows()).fold(0, |best, row| if weight(row) > weight(best) { row } else { best });
    let total: f64 = (0..x.n_rows()).map(|row| weight(row) / weight(heaviest)).sum();
    let mut centre = vec![0.0; x.n_columns()];
    x.row(heaviest).write(&mut centre);

    let halved = |value: f64, centre: f64| 0.5 * value - 0.5 * centre;
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    let sum = |a: f64, b: f64| a + b;
    let reach =
        |[most, count]: [f64; 2], (): (), value, centre| [larger(most, halved(value, centre).abs()), count + 1.0];
    let [mut farthest, counts] = fold(x, &centre, |_| (), reach, [larger, sum]);
    let has_zeros = |j: usize| counts[j] < x.n_rows() as f64;
    (0..x.n_columns()).filter(|&j| has_zeros(j)).for_each(|j| farthest[j] = larger(farthest[j], 0.5 * centre[j].abs()));

    let frames: Vec<(f64, f64)> =
        centre.iter().zip(&farthest).map(|(&centre, &most)| (centre, unit_scale(most))).collect();
    let moments = |[stored, first, second]: [f64; 3], share: f64, value, (centre, unit): (f64, f64)| {
        let z = halved(value, centre) * unit;
        [stored + share, first + share * z, second + share * z * z]
    };
    let [stored, first, second] = fold(x, &frames, |row| weight(row) / weight(heaviest) / total, moments, [sum; 3]);
    let scale = |(j, &(centre, unit)): (usize, &(f64, f64))| {
        let zeros =
            if has_zeros(j) { moments([0.0; 3], (1.0 - stored[j]).max(0.0), 0.0, (centre, unit)) } else { [0.0; 3] };
        let variance = second[j] + zeros[2] - (first[j] + zeros[1]).powi(2);
        match variance > 0.0 {
            _ if x.indicator_columns().contains(&j) => 1.0,
            true => (0.5 * unit / variance.sqrt()).min(f64::MAX),
            false => 0.0,
        }
    };
    frames.iter().enumerate().map(scale).collect()
}

/// Folds the stored values of each column into `N` figures, which start at 0. `add` is also given what is known of the
/// row and of the column.
fn fold<R: Copy, C: Copy + Sync, const N: usize>(
    x: &Features<'_>,
    of_columns: &[C],
    of_row: impl Fn(usize) -> R + Sync,
    add: impl Fn([f64; N], R, f64, C) -> [f64; N] + Sync,
    merge: [fn(f64, f64) -> f64; N],
) -> [Vec<f64>; N] {
    let (columns, entries) = (x.n_columns(), x.entries_per_row().max(1));
    let run = |rows: std::ops::Range<usize>| {
        let mut figures = [(); N].map(|()| vec![0.0; columns]);
        vectorized(
            #[inline(always)]
            || {
                let (mut own, of_columns) =
                    (figures.each_mut().map(|figure| &mut figure[..columns]), &of_columns[..columns]);
                for row in rows {
                    let known = of_row(row);
                    let mut visit = |j: usize, value: f64| {
                        let next = add(std::array::from_fn(|at| own[at][j]), known, value, of_columns[j]);
                        (0..N).for_each(|at| own[at][j] = next[at]);
                    };
                    match x.row(row) {
                        Row::DenseF32(values) => {
                            (0..columns).zip(values).for_each(|(j, &value)| visit(j, value.into()))
                        }
                        Row::Dense(values) => (0..columns).zip(values).for_each(|(j, &value)| visit(j, value)),
                        row => row.for_each(visit),
                    }
                }
            },
        );
        figures
    };
    Blocks::new(x.n_rows(), N * entries).at_least(16 * columns / entries).reduce(run, |total, part| {
        for ((total, part), merge) in total.iter_mut().zip(part).zip(merge) {
            total.iter_mut().zip(part).for_each(|(total, part)| *total = merge(*total, part));
        }
    })
}
