//! Over many samples from a known distribution, the saved model's true risk exceeds its certificate at most δ of the time.
//!
//! Where rows depend on each other, the model is flexible enough to memorise them, and a control that ignores the
//! dependence must fail: otherwise the test could not.

use mlt_core::synthetic::{GaussianClasses, LinearGaussian};
use mlt_core::table::Table;
use mlt_core::{Features, Seed};
use mlt_learn::{Examples, Kind, Model, Recipe};

use crate::support::{DELTA, predicting, saved, share_of_failures};

/// The coefficients of the first `dimension` columns, the intercept, and the bound.
fn parts(model: &Model, dimension: usize) -> (Vec<f64>, f64, f64) {
    let parameters = model.coefficients().unwrap();
    (parameters.coefficients[0][..dimension].to_vec(), parameters.intercept[0], model.certificate().unwrap().upper)
}

fn is_false(source: &GaussianClasses, model: &Model, dimension: usize) -> bool {
    let (w, b, upper) = parts(model, dimension);
    source.error(&w, b) > upper
}

fn with_lambda(lambda: f64) -> Recipe {
    Recipe { lambda: Some(lambda), ..Recipe::default() }
}

/// Returns each row as often as `copies` says for its label, with the labels as numbers.
fn copied(x: &[f64], y: &[u32], copies: impl Fn(u32) -> usize) -> (Vec<f64>, Vec<f64>) {
    let rows = x.chunks(x.len() / y.len()).zip(y).flat_map(|(row, &label)| vec![(row, label); copies(label)]);
    (rows.clone().flat_map(|(row, _)| row).copied().collect(), rows.map(|(_, label)| f64::from(label)).collect())
}

#[test]
fn the_bound_on_independent_rows_holds_and_is_not_needlessly_loose() {
    // Means 1.68 apart give a risk of 0.2, and 10,000 rows leave 2,000 to hold out.
    let source = GaussianClasses::new(2, 1.683, 0.5).unwrap();
    let (low, high) = share_of_failures(1500, |seed| {
        let (x, y) = source.sample(10_000, seed.into());
        let y: Vec<f64> = y.into_iter().map(f64::from).collect();
        let model = saved(&with_lambda(1e-3), Examples::from_slices(&x, 2, &y).unwrap(), seed);
        assert_eq!(model.certificate().unwrap().n, 2000);
        is_false(&source, &model, 2)
    });
    assert!((DELTA / 2.0..=DELTA).contains(&low), "the share of false certificates is from {low} to {high}");
}

#[test]
fn the_bound_holds_when_lambda_is_tuned() {
    let source = GaussianClasses::new(8, 1.5, 0.3).unwrap();
    let (low, _) = share_of_failures(300, |seed| {
        let (x, y) = source.sample(150, seed.into());
        let (x, y) = copied(&x, &y, |_| 1);
        is_false(
            &source,
            &saved(
                &Recipe { model: Kind::Logistic, ..Recipe::default() },
                Examples::from_slices(&x, 8, &y).unwrap(),
                seed,
            ),
            8,
        )
    });
    assert!(low <= DELTA, "at least {low} are false");
}

fn check_copies(source: &GaussianClasses, (rows, dimension): (usize, usize), copies: impl Fn(u32) -> usize + Sync) {
    let failures = |trials, independent_rows| {
        share_of_failures(trials, |seed| {
            let (x, y) = source.sample(rows, seed.into());
            let (x, y) = copied(&x, &y, &copies);
            let recipe = Recipe { independent_rows, ..with_lambda(1e-3) };
            is_false(source, &saved(&recipe, Examples::from_slices(&x, dimension, &y).unwrap(), seed), dimension)
        })
    };
    let (allowed_for, ignored) = (failures(300, false), failures(40, true));
    assert!(allowed_for.0 <= DELTA && ignored.0 > 0.5, "false: {allowed_for:?}, and {ignored:?} if copies are ignored");
}

#[test]
fn the_bound_holds_with_copied_rows() {
    check_copies(&GaussianClasses::new(60, 0.5, 0.5).unwrap(), (120, 60), |_| 3);
}

#[test]
fn the_bound_holds_with_an_oversampled_rare_class() {
    check_copies(&GaussianClasses::new(60, 0.5, 0.2).unwrap(), (120, 60), |label| if label == 1 { 8 } else { 1 });
}

#[test]
fn the_bound_holds_with_groups_of_near_copies() {
    // A group is one draw, seen from one to six times. A further column of its own noise makes each row distinct.
    let (source, dimension) = (GaussianClasses::new(60, 0.5, 0.5).unwrap(), 60);
    let failures = |trials, group: Option<&str>| {
        share_of_failures(trials, |seed| {
            let ((x, y), mut rng, mut cells) =
                (source.sample(120, seed.into()), Seed::from(seed).derive("sizes").rng(), Vec::new());
            for (group, (row, &label)) in x.chunks(dimension).zip(&y).enumerate() {
                for _ in 0..=rng.below(6) {
                    cells.extend(row.iter().copied().chain([rng.normal(), group as f64, label.into()]));
                }
            }
            let table = Table::array(Features::dense(&cells, cells.len() / 63, 63).unwrap());
            let features = (1..=dimension).map(|column| column.to_string()).collect();
            let recipe = Recipe { group: group.map(String::from), features, lambda: Some(1e-3), ..predicting("63") };
            is_false(&source, &saved(&recipe, Examples::new(table), seed), dimension)
        })
    };
    let (grouped, ignored) = (failures(300, Some("62")), failures(40, None));
    assert!(grouped.0 <= DELTA && ignored.0 > 0.5, "false: {grouped:?}, and {ignored:?} if groups are ignored");
}

#[test]
fn nine_tenths_of_future_errors_stay_within_the_bound_for_numbers() {
    let source = LinearGaussian::new(vec![0.3; 20], 1.0, 1.0).unwrap();
    let failures = |trials, rows, copies: usize, independent_rows| {
        share_of_failures(trials, |seed| {
            let (x, y) = source.sample(rows, seed.into());
            let (x, y) = (x.repeat(copies), y.repeat(copies));
            let recipe = Recipe { independent_rows, ..with_lambda(1e-3) };
            let (w, b, upper) = parts(&saved(&recipe, Examples::from_slices(&x, 20, &y).unwrap(), seed), 20);
            upper.is_finite() && source.coverage(&w, b, upper) < 0.9
        })
    };
    // With 1,000 held-out rows the rank is fine-grained, so the share is also not far below δ.
    let (low, high) = failures(1000, 5000, 1, false);
    assert!(low <= DELTA && high >= DELTA / 2.0, "the share of false certificates is from {low} to {high}");
    let (allowed_for, ignored) = (failures(400, 400, 10, false), failures(100, 400, 10, true));
    assert!(
        allowed_for.0 <= DELTA && ignored.0 > DELTA,
        "false: {allowed_for:?}, and {ignored:?} if copies are ignored"
    );
}

#[test]
fn a_stated_range_gives_a_true_bound_on_the_rmse() {
    // The target is 1 with probability 0.05 whatever the feature, so a prediction p has a squared error of
    // 0.05 (1 − p)² + 0.95 p². The feature is 0 or 1, equally often.
    let (low, _) = share_of_failures(1000, |seed| {
        let mut rng = Seed::from(seed).rng();
        let (x, y): (Vec<f64>, Vec<f64>) =
            (0..300).map(|_| (rng.below(2) as f64, f64::from(rng.uniform() < 0.05))).unzip();
        let recipe = Recipe { range: Some((0.0, 1.0)), independent_rows: true, ..with_lambda(0.1) };
        let model = saved(&recipe, Examples::from_slices(&x, 1, &y).unwrap(), seed);
        let predicted = [0.0, 1.0].map(|x: f64| model.row_predictor().predict(&[x]).unwrap().value().unwrap());
        let risk: f64 = predicted.iter().map(|p| (0.05 * (1.0 - p).powi(2) + 0.95 * p * p) / 2.0).sum();
        risk.sqrt() > model.certificate().unwrap().upper
    });
    assert!(low <= DELTA, "at least {low} are false");
}
