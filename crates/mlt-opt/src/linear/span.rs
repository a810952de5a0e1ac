//! Few rows among many columns, rewritten in a basis of the space that they span.
//!
//! The penalty `Σ (sⱼwⱼ)²` sees the scaled rows only through their inner products. The rows of the Cholesky factor of
//! those have the same ones, so a model fitted to them gives the same scores, at a fraction of the cost.

use mlt_core::{Dataset, Features, Result, Row};
use mlt_linalg::{Cholesky, Precision};

use super::Settings;
use super::design::Design;
use super::outer::outer_products;

/// The most rows, whose matrices take 8 MB each.
const MOST_ROWS: usize = 1000;
/// The columns for each row from which rewriting pays. Empirical.
const LEAST_WIDTH: usize = 4;
/// The share of the diagonal that is added, since centred rows are dependent.
const DAMPING: f64 = 1e-11;

/// Rewrites the rows of `data`, and some `others` that are to be scored, if they are dense and far fewer than the
/// columns.
///
/// A path of ridge, logistic regression or the SVM on the first matrix, without standardising, gives the second nearly
/// the scores that the same path on `data` with these `settings` gives the `others`. That serves to choose λ.
///
/// # Errors
/// As [`least_squares`](super::least_squares()), for the features and the weights.
///
/// # Panics
/// If the `others` have another layout or other columns.
pub fn in_own_span(
    data: &Dataset<'_>,
    others: &Features<'_>,
    settings: &Settings,
) -> Result<Option<[Features<'static>; 2]>> {
    let (x, own, order) = (data.features(), data.n_rows(), data.n_rows() + others.n_rows());
    if order > MOST_ROWS || x.n_dense_columns() < x.n_columns().max(LEAST_WIDTH * order) {
        return Ok(None);
    }
    let design = Design::measure(data, settings, None, None)?.0;
    let unit = |j: usize| if design.spreads[j] > 0.0 { design.scales[j].recip() } else { 0.0 };
    let frames: Vec<[f64; 3]> = (0..x.n_columns()).map(|j| [design.shift(j), design.offsets[j], unit(j)]).collect();
    let rows: Vec<Row<'_>> =
        (0..own).map(|row| x.row(row)).chain((0..others.n_rows()).map(|row| others.row(row))).collect();
    let mut products = outer_products((x.n_columns(), order), Precision::Double, |columns, out| {
        for (at, row) in rows.iter().enumerate() {
            let places = out[at..].iter_mut().step_by(order).zip(&frames[columns.clone()]);
            let show = |(out, [shift, offset, unit]): (&mut f64, &[f64; 3]), x: f64| *out = (x - shift - offset) * unit;
            match *row {
                Row::DenseF32(values) => places.zip(&values[columns.clone()]).for_each(|(to, &x)| show(to, x.into())),
                Row::Dense(values) | Row::Coded { numbers: values, .. } => {
                    places.zip(&values[columns.clone()]).for_each(|(to, &x)| show(to, x));
                }
                Row::Sparse { .. } | Row::SparseF32 { .. } => panic!("the rows differ in layout"),
            }
        }
    });
    products.iter_mut().step_by(order + 1).for_each(|entry| *entry *= 1.0 + DAMPING);
    let Some(factor) = Cholesky::new(products, order) else { return Ok(None) };
    // The later columns are 0 in all of the data's rows, so their coefficients would be.
    let matrix = |rows: std::ops::Range<usize>| {
        let padded = |row| factor.row(row).iter().copied().chain(std::iter::repeat(0.0)).take(own);
        Features::dense(rows.clone().flat_map(padded).collect::<Vec<f64>>(), rows.len(), own)
    };
    Ok(Some([matrix(0..own)?, matrix(own..order)?]))
}

#[cfg(test)]
mod tests {
    use mlt_core::{Context, Seed};

    use super::*;
    use crate::linear::least_squares;

    #[test]
    fn ridge_in_the_span_scores_other_rows_alike() {
        let (mut rng, columns) = (Seed::from(1).rng(), 4000);
        let values: Vec<f64> = (0..25 * columns).map(|at| 50.0 + (1 + at % 5) as f64 * rng.normal()).collect();
        let (x, y) = (Features::dense(values, 25, columns).unwrap(), Vec::from_iter((0..20).map(|_| rng.normal())));
        let (data, others) = (Dataset::numbers(x.slice(0..20), y).unwrap(), x.slice(20..25));
        for (intercept, standardize) in [(true, true), (false, false)] {
            let settings = Settings { lambda: 30.0, intercept, standardize, tolerance: None };
            let scores = |data: &Dataset<'_>, x: &Features<'_>, standardize| {
                let model =
                    least_squares(data, &Settings { standardize, ..settings }, &Context::default()).unwrap().model;
                Vec::from_iter((0..5).map(|row| x.row(row).dot(&model.coefficients) + model.intercepts[0]))
            };
            let [own, rewritten] = in_own_span(&data, &others, &settings).unwrap().unwrap();
            let found = scores(&data.with_features(own).unwrap(), &rewritten, false);
            let expected = scores(&data, &others, standardize);
            assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?} for {expected:?}");
        }
    }
}
