use std::f64::consts::PI;

use mlt_core::{Predictor, Seed};

use super::*;

/// An orthonormal cosine of the given frequency, with mean 0 unless that is 0.
fn wave(frequency: usize, at: usize, len: usize) -> f64 {
    (2.0 / len as f64).sqrt() * (PI * frequency as f64 * (at as f64 + 0.5) / len as f64).cos()
}

/// Rows whose component `c`, from 1, is the cosine of frequency `c` with the singular value `size(c)`.
fn planted(rows: usize, columns: usize, rank: usize, size: impl Fn(usize) -> f64, offset: f64) -> Vec<f64> {
    let waves = |len: usize, size: &dyn Fn(usize) -> f64| Vectors {
        values: (1..=rank)
            .flat_map(|c| (0..len).map(move |at| (c, at)))
            .map(|(c, at)| size(c) * wave(c, at, len))
            .collect(),
        len,
    };
    let product = waves(columns, &|_| 1.0).combined(&waves(rows, &size).transposed());
    product.values.iter().map(|value| value + offset).collect()
}

fn fit(pca: Pca, x: &Features<'_>) -> Fit<Components> {
    pca.fit(x, &Context::default()).unwrap()
}

fn sparse(values: &[f64], columns: usize) -> Features<'static> {
    let (mut starts, mut indices, mut kept) = (vec![0], Vec::new(), Vec::new());
    for row in values.chunks(columns) {
        indices.extend((0..columns as u32).filter(|&at| row[at as usize] != 0.0));
        kept.extend(row.iter().copied().filter(|&value| value != 0.0));
        starts.push(kept.len());
    }
    Features::sparse(starts, indices, kept, columns).unwrap()
}

#[track_caller]
fn assert_planted(model: &Components, rows: usize, size: impl Fn(usize) -> f64, tolerance: f64) {
    let columns = model.n_features();
    for (c, (direction, deviation)) in (1..).zip(model.directions().chunks(columns).zip(model.deviations())) {
        let cosine: f64 = direction.iter().enumerate().map(|(at, entry)| entry * wave(c, at, columns)).sum();
        assert!((1.0 - cosine.abs()).abs() < tolerance, "component {c} has the cosine {cosine}");
        let ratio = deviation * (rows as f64 - 1.0).sqrt() / size(c);
        assert!((ratio - 1.0).abs() < tolerance, "component {c} has {ratio} times its deviation");
    }
}

#[test]
fn every_method_finds_planted_components_beside_a_large_offset() {
    let size = |c: usize| 1e3 / c as f64;
    for (rows, columns) in [(1500, 40), (40, 300)] {
        let values = planted(rows, columns, 35, size, 1e9);
        for x in [Features::dense(&values, rows, columns).unwrap(), sparse(&values, columns)] {
            // Values near 1e9 are rounded by 1e-7; iteration stops on its tolerance.
            for (exact, status, tolerance) in [(true, Status::Exact, 1e-7), (false, Status::Converged, 1e-4)] {
                let Fit { model, stop } = fit(Pca::new(4).exact(exact), &x);
                assert_planted(&model, rows, size, tolerance);
                assert_eq!(stop.status, status);
                let share = size(1).powi(2) / (1..=35).map(|c| size(c).powi(2)).sum::<f64>();
                assert!((model.shares()[0] - share).abs() < tolerance && (model.means()[7] - 1e9).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn units_of_any_size_change_only_the_deviations() {
    for (unit, exact) in [(1e-300, true), (1e300, true), (1e-300, false), (1e300, false)] {
        let size = |c: usize| unit / c as f64;
        let values = planted(400, 40, 30, size, 0.0);
        assert_planted(
            &fit(Pca::new(2).exact(exact), &Features::dense(&values, 400, 40).unwrap()).model,
            400,
            size,
            1e-4,
        );
    }
}

#[test]
fn layouts_agree_on_components_and_scores() {
    let mut rng = Seed::from(1).rng();
    let cells: Vec<f64> = (0..200).flat_map(|_| [rng.normal() + 5.0, 1.0 + rng.below(3) as f64]).collect();
    let coded = Features::dense(&cells, 200, 2).unwrap().coded((1, 1), 4).unwrap();
    let mut values = vec![0.0; 800];
    values.chunks_mut(4).enumerate().for_each(|(row, out)| coded.row(row).write(out));
    let scores = |x: &Features<'_>| {
        let (model, mut out) = (fit(Pca::new(3).units(vec![2.0, 1.0, 1.0, 1.0]), x).model, vec![0.0; 600]);
        model.scores(x, &mut out).unwrap();
        let deviation = (out.iter().step_by(3).map(|score| score * score).sum::<f64>() / 199.0).sqrt();
        assert!((deviation - model.deviations()[0]).abs() < 1e-12);
        out
    };
    let dense = scores(&Features::dense(&values, 200, 4).unwrap());
    for other in [scores(&coded), scores(&sparse(&values, 4))] {
        assert!(dense.iter().zip(other).all(|(a, b)| (a - b).abs() < 1e-10));
    }
}

#[test]
fn components_beyond_the_rank_are_orthonormal_and_explain_nothing() {
    for (rows, columns, exact) in [(6, 50, true), (6, 50, false), (300, 50, true), (300, 50, false)] {
        let values = planted(rows, columns, 2, |c| 3.0 - c as f64, 1.0);
        let model = fit(Pca::new(6).exact(exact), &Features::dense(&values, rows, columns).unwrap()).model;
        let directions = Vectors { values: model.directions().to_vec(), len: columns };
        let products = directions.inner(&directions).values;
        assert!(products.iter().enumerate().all(|(at, product)| (product - f64::from(at % 7 == 0)).abs() < 1e-12));
        assert!((model.shares()[0] - 0.8).abs() < 1e-12 && model.shares()[2] < 1e-12);
    }
}

#[test]
fn sampling_keeps_its_tolerance_on_flat_spectra_and_rare_columns_on_any_threads() {
    let (rows, columns) = (6000, 48);
    for decay in [0.0, 0.5, 1.0] {
        let mut rng = Seed::from(2).rng();
        let mut values: Vec<f32> =
            (0..rows * columns).map(|at| (rng.normal() / (1.0 + (at % columns) as f64).powf(decay)) as f32).collect();
        // The last column lives in two rows that are otherwise equal, so no other column is correlated with it.
        values.chunks_mut(columns).for_each(|row| row[columns - 1] = 0.0);
        values.copy_within(..columns, columns);
        (values[columns - 1], values[2 * columns - 1]) = (200.0, -200.0);
        let x = Features::dense(&values, rows, columns).unwrap();
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| [true, false].map(|exact| fit(Pca::new(5).exact(exact), &x)))
        };
        let fits = on(1);
        let [best, found] = [0, 1].map(|at| fits[at].stop.objective.unwrap());
        assert!((found / best - 1.0).abs() < 1e-4, "{found} is not {best}");
        assert!(fits == on(2) && fits == on(5));
    }
}

#[test]
fn a_corrected_sample_is_kept_only_within_the_tolerance() {
    let (rows, columns, mut rng) = (3001, 150, Seed::from(3).rng());
    let values: Vec<f64> = (0..rows * columns).map(|at| 7.0 + rng.normal() / (1.0 + (at % columns) as f64)).collect();
    let x = Features::dense(&values, rows, columns).unwrap();
    let best = fit(Pca::new(4).exact(true), &x);
    let passes = [1e-4, 1e-10].map(|tolerance| {
        let Fit { model, stop } = fit(Pca::new(4).exact(false).tolerance(tolerance), &x);
        let mut scores = vec![0.0; rows * 4];
        model.scores(&x, &mut scores).unwrap();
        let kept = scores.iter().map(|score| score * score).sum::<f64>() / (rows - 1) as f64;
        let most: f64 = best.model.deviations().iter().map(|deviation| deviation * deviation).sum();
        assert!((1.0 - kept / most).abs() < tolerance, "{kept} is not {most}");
        assert_eq!(stop.status, Status::Converged);
        stop.iterations
    });
    assert!(passes[0] == 2 && passes[1] > 2, "{passes:?}");
}

#[test]
fn the_first_of_the_largest_entries_is_positive() {
    let model = fit(Pca::new(2), &Features::dense(&[2.0, -2.0, -2.0, 2.0, 1.0, 1.0, -1.0, -1.0], 4, 2).unwrap()).model;
    assert!(model.directions().iter().zip([1.0, -1.0, 1.0, 1.0]).all(|(a, b)| (a - b * 0.5_f64.sqrt()).abs() < 1e-14));
}

#[test]
fn bad_input_is_refused() {
    let refusal = |pca: Pca, values: &[f64], columns: usize| {
        let x = Features::dense(values, values.len() / columns, columns).unwrap();
        pca.fit(&x, &Context::default()).unwrap_err().to_string()
    };
    assert!(refusal(Pca::new(0), &[1.0, 2.0], 1).contains("at least 1"));
    assert!(refusal(Pca::new(2), &[1.0, 2.0], 1).contains("2 features"));
    assert!(refusal(Pca::new(1), &[1.0, 2.0], 2).contains("2 rows"));
    assert!(refusal(Pca::new(1), &[0.1; 9], 1).contains("every row is the same"));
    assert!(refusal(Pca::new(1).units(vec![0.0]), &[1.0, 2.0], 1).contains("unit"));
    let mut values = planted(2000, 40, 30, |c| 1.0 / c as f64, 0.0);
    values[1234 * 40 + 6] = f64::NAN;
    for exact in [true, false] {
        assert!(refusal(Pca::new(1).exact(exact), &values, 40).contains("row 1235, column 7"));
    }
}
