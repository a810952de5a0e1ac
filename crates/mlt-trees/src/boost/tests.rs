use mlt_core::loss::{CrossEntropy, Loss, Square, empirical_risk};
use mlt_core::{Context, Dataset, Error, Features, Learner, Predictor, Result, Seed, class_of};

use super::Boost;
use crate::Ensemble;

fn normals(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = Seed::from(seed).rng();
    (0..count).map(|_| rng.normal()).collect()
}

/// Four columns, of which a tenth of the first is missing, and a noisy target: numbers if `classes` is 0.
fn problem(rows: usize, classes: usize, seed: u64) -> Result<Dataset<'static>> {
    let (mut values, noise) = (normals(4 * rows, seed), normals(rows, seed + 100));
    let signal: Vec<f64> = values.chunks(4).zip(noise).map(|(x, noise)| x[0] + x[1] * x[2] + 0.3 * noise).collect();
    values.iter_mut().step_by(40).for_each(|value| *value = f64::NAN);
    let x = Features::dense(values, rows, 4)?;
    let class = |y: &f64| ((y + classes as f64 / 2.0) as u32).min(classes as u32 - 1);
    if classes == 0 {
        Dataset::numbers(x, signal)
    } else {
        Dataset::classes(x, signal.iter().map(class).collect::<Vec<_>>())
    }
}

fn fit(boost: Boost, data: &Dataset<'_>) -> Result<Ensemble> {
    Ok(boost.fit(data, &Context::default())?.model)
}

fn scores(model: &Ensemble, x: &Features<'_>) -> Result<Vec<f64>> {
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores)?;
    Ok(scores)
}

fn risk(model: &Ensemble, data: &Dataset<'_>, classes: usize) -> Result<f64> {
    let loss: &dyn Loss = if classes == 0 { &Square } else { &CrossEntropy };
    empirical_risk(loss, data.targets(), &scores(model, data.features())?, data.weights())
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn one_full_step_is_newtons() -> Result<()> {
    // From even odds, g = ∓1/2 and h = 1/4, so two rows step by 1 / (1/2 + λ).
    let data = Dataset::classes(Features::dense(&[1.0, 2.0, 3.0, 4.0], 4, 1)?, &[0, 0, 1, 1])?;
    let model = fit(Boost::new().trees(1).min_leaf(1).rate(1.0).l2(1.5), &data)?;
    assert_eq!(scores(&model, data.features())?, [-0.5, -0.5, 0.5, 0.5]);
    Ok(())
}

#[test]
fn the_objective_is_the_loss_of_the_model() -> Result<()> {
    for classes in [0, 2, 5] {
        let weights: Vec<f64> = normals(900, 3).iter().map(|weight| 1e-9 * weight.max(0.0)).collect();
        let (plain, valid) = (problem(900, classes, 1)?, problem(200, classes, 2)?);
        for data in [plain.view(), plain.view().weighted(weights)?] {
            let (boost, cx) = (Boost::new().trees(60).rate(0.4).min_leaf(5).rows(0.8), Context::default());
            for fit in [boost.fit(&data, &cx)?, boost.fit_validated(&data, &valid, &cx)?] {
                let (told, found) = (fit.stop.objective.unwrap_or(f64::NAN), risk(&fit.model, &data, classes)?);
                assert!(fit.stop.iterations > 0 && (told - found).abs() < 1e-12, "{classes}: {told} but {found}");
            }
        }
    }
    Ok(())
}

#[test]
fn validation_keeps_the_rounds_of_least_loss() -> Result<()> {
    let (train, valid, boost) = (problem(300, 3, 1)?, problem(300, 3, 2)?, Boost::new().rate(0.5));
    let stopped = boost.trees(15).fit_validated(&train, &valid, &Context::default())?;
    let losses =
        (1..=15).map(|trees| risk(&fit(boost.trees(trees), &train)?, &valid, 3)).collect::<Result<Vec<_>>>()?;
    assert!(losses.iter().all(|&loss| loss >= losses[stopped.stop.iterations - 1]));
    assert_eq!(stopped.model, fit(boost.trees(stopped.stop.iterations), &train)?);
    Ok(())
}

#[test]
fn copies_of_noise_do_not_fool_early_stopping() -> Result<()> {
    let labels: Vec<u32> = normals(300, 2).iter().map(|&y| u32::from(y > 0.0)).collect();
    let (data, twice) =
        (Dataset::classes(Features::dense(normals(1500, 1), 300, 5)?, labels)?, (0..600).map(|row| row / 2));
    let model = fit(Boost::new(), &data.select(&twice.collect::<Vec<_>>()))?;
    // Learning the noise by heart would take the training loss from ln 2 to near 0.
    assert!(risk(&model, &data, 2)? > 0.5);
    Ok(())
}

#[test]
fn scores_stay_finite_on_separable_and_on_noisy_labels() -> Result<()> {
    let separable = Dataset::classes(Features::dense(&[1.0, 2.0, 3.0, 4.0], 4, 1)?, &[0, 0, 1, 1])?;
    for data in [separable, problem(60, 2, 1)?, problem(60, 4, 1)?] {
        let model = fit(Boost::new().trees(5000).rate(1.0).min_leaf(1), &data)?;
        let found: Vec<u32> = scores(&model, data.features())?.chunks(model.n_outputs()).map(class_of).collect();
        assert!(matches!(data.targets(), mlt_core::Targets::Classes { labels, .. } if labels == found));
    }
    Ok(())
}

#[test]
fn the_units_of_target_and_columns_change_nothing() -> Result<()> {
    let values = normals(600, 1);
    let in_units = |unit: f64| -> Result<Vec<f64>> {
        let x = Features::dense(values.iter().map(|value| value / unit).collect::<Vec<_>>(), 300, 2)?;
        let data = Dataset::numbers(x, values.chunks(2).map(|x| unit * (x[0] + x[1].sin())).collect::<Vec<_>>())?;
        Ok(scores(&fit(Boost::new().trees(20), &data)?, data.features())?.iter().map(|score| score / unit).collect())
    };
    for unit in [1e-300, 3.0, 1e300] {
        // Gradients pass through single precision.
        assert!(distance(&in_units(unit)?, &in_units(1.0)?) < 1e-6);
    }
    Ok(())
}

#[test]
fn a_weight_of_two_is_a_doubled_row() -> Result<()> {
    for classes in [0, 2, 3] {
        let (data, boost) = (problem(400, classes, 1)?, Boost::new().trees(60).rate(0.3));
        let weights: Vec<f64> = (0..400).map(|row| [2.0, 0.0, 1.0, 3.0][row % 4]).collect();
        let repeated: Vec<u32> = (0..400).flat_map(|row| vec![row as u32; weights[row] as usize]).collect();
        let models = [fit(boost, &data.view().weighted(weights)?)?, fit(boost, &data.select(&repeated))?];
        assert!(distance(&scores(&models[0], data.features())?, &scores(&models[1], data.features())?) < 1e-6);
    }
    Ok(())
}

#[test]
fn a_stump_separates_any_set_of_levels_and_takes_unknown_ones() -> Result<()> {
    let is_high = |level: usize| level % 3 == 1;
    let coded = |codes: Vec<f64>, rows| Features::dense(codes, rows, 1)?.coded((0, 1), 13);
    let targets: Vec<f64> = (0..600).map(|row| is_high(row % 12).into()).collect();
    let data = Dataset::numbers(coded((0..600).map(|row| f64::from(row % 12)).collect(), 600)?, targets.clone())?;
    let model = fit(Boost::new().trees(1).leaves(2).rate(1.0), &data)?;
    assert!(distance(&scores(&model, data.features())?, &targets) < 1e-5);
    assert!(distance(&scores(&model, &coded(vec![-1.0, 12.0], 2)?)?, &[0.0; 2]) < 1e-5, "the larger side takes them");
    Ok(())
}

#[test]
fn threads_do_not_change_the_model() -> Result<()> {
    for classes in [2, 3] {
        let data = problem(70_000, classes, 1)?;
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
            pool.install(|| fit(Boost::new().trees(3), &data))
        };
        assert_eq!(on(1)?, on(3)?);
    }
    Ok(())
}

#[test]
fn a_model_that_grows_beside_its_validation_is_that_of_its_rounds() -> Result<()> {
    let (data, boost) = (problem(8_000, 2, 3)?, Boost::new().rate(0.3).min_leaf(10).columns(0.5));
    let validated = fit(boost, &data)?;
    assert_eq!(validated, fit(boost.trees(validated.n_trees()), &data)?);
    Ok(())
}

#[test]
fn bad_settings_and_rows_are_named() -> Result<()> {
    let (data, new) = (problem(50, 2, 1)?, Boost::new());
    let bad = [
        new.trees(0),
        new.leaves(1),
        new.min_leaf(0),
        new.rate(0.0),
        new.l2(-1.0),
        new.columns(2.0),
        new.rows(f64::NAN),
    ];
    for (boost, wanted) in bad.into_iter().zip(["trees", "leaves", "min_leaf", "rate", "l2", "columns", "rows"]) {
        assert!(matches!(fit(boost, &data), Err(Error::Parameter { name, .. }) if name == wanted));
    }
    let infinite = Dataset::numbers(Features::dense(&[0.0, f64::INFINITY], 2, 1)?, &[0.0, 1.0])?;
    assert!(matches!(fit(new, &infinite), Err(Error::NotFinite { row: 2, column: 1, .. })));
    assert!(new.fit_validated(&data, &problem(50, 3, 2)?, &Context::default()).is_err());
    Ok(())
}

#[test]
fn one_row_one_class_or_no_column_gives_a_constant() -> Result<()> {
    let none = Features::dense(Vec::<f64>::new(), 50, 0)?;
    let cases = [
        Dataset::numbers(Features::dense(&[1.0], 1, 1)?, &[7.0])?,
        Dataset::classes(Features::dense(normals(50, 1), 50, 1)?, vec![0; 50])?,
        Dataset::numbers(none, normals(50, 1))?,
    ];
    for data in cases {
        let model = fit(Boost::new(), &data)?;
        assert_eq!(model.n_trees(), 0);
        scores(&model, data.features())?;
    }
    Ok(())
}
