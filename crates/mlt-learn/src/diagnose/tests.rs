//! The series against closed forms, and against the figures that the fit itself reports.

use mlt_core::{Context, Seed, Trace};

use super::{Diagnostics, Measure, Recorder};
use crate::{Examples, Kind, Model, Recipe};

/// Fits rows of two standard normal numbers, the second times 100. `target` gets them unscaled, and a third for noise.
fn fit(recipe: &Recipe, rows: usize, target: impl Fn([f64; 3]) -> f64) -> (Model, Diagnostics) {
    let mut rng = Seed::from(7).rng();
    let draws: Vec<[f64; 3]> = (0..rows).map(|_| [(); 3].map(|()| rng.normal())).collect();
    let x: Vec<f64> = draws.iter().flat_map(|row| [row[0], 100.0 * row[1]]).collect();
    let y: Vec<f64> = draws.into_iter().map(target).collect();
    let (examples, cx) = (Examples::from_slices(&x, 2, &y).unwrap(), Context::default());
    let (plain, none) = recipe.fit(examples.clone(), &cx).unwrap().certify().unwrap();
    let (model, report) = recipe.fit_diagnosed(examples, &cx).unwrap().certify().unwrap();
    assert!(none.diagnostics.is_none() && plain.to_bytes().unwrap() == model.to_bytes().unwrap());
    (model, report.diagnostics.unwrap())
}

fn of(model: Kind) -> Recipe {
    Recipe { model, ..Recipe::default() }
}

#[test]
fn series_of_two_classes_agree_with_the_estimates_and_the_certificate() {
    let (model, own) = fit(&of(Kind::Logistic), 10_000, |[a, _, noise]| f64::from(a + noise > 0.0));
    let (estimates, certificate) = (model.summary().holdout.clone().unwrap(), model.certificate().unwrap());
    let counts: Vec<u64> = estimates.classes.iter().flat_map(|class| class.predicted.clone()).collect();
    assert_eq!(own.confusion.unwrap().counts, counts);
    assert_eq!((Some(own.levels.estimate), Some(own.levels.baseline)), (estimates.error, estimates.baseline));

    // Thinning moves the curve by less than its resolution.
    let area: f64 = own.roc[0].points.windows(2).map(|own| (own[1].0 - own[0].0) * (own[0].1 + own[1].1) / 2.0).sum();
    assert!((area - estimates.auc.unwrap()).abs() < 1e-3, "{area}");
    // A bin has about 200 rows, and so a standard error of at most 0.035.
    assert!(
        own.calibration.len() == 10 && own.calibration.iter().all(|bin| (bin.observed - bin.predicted).abs() < 0.11)
    );

    assert_eq!(own.outlook.points[0], (certificate.n, certificate.upper));
    let excess = |at: usize| own.outlook.points[at].1 - own.levels.estimate;
    assert!((9.0..11.0).contains(&(excess(0) / excess(11))), "a hundred times the rows leave a tenth of the excess");
    let gaps: Vec<f64> = own.courses[0].states.iter().filter_map(|state| state.gap).collect();
    assert!(gaps.len() > 2 && gaps[gaps.len() - 1] < 1e-6 && gaps[0] > 1e-2, "{gaps:?}");
}

#[test]
fn series_of_numbers_follow_the_normal_law_and_ignore_units() {
    let (model, own) = fit(&of(Kind::Linear), 150_000, |[a, b, noise]| a - 3.0 * b + noise);
    assert_eq!((own.rows, own.sampled, own.pairs.len()), (30_000, 20_000, 1_500));
    // Nine in ten standard normal errors are within 1.645, and the baseline's are √11 times as large.
    let (share, error, plain) = own.quantiles[89];
    assert!(share == 0.9 && (error - 1.645).abs() < 0.04 && (plain / 11_f64.sqrt() - 1.645).abs() < 0.04);
    let bounds: Vec<f64> = own.outlook.points.iter().map(|point| point.1).collect();
    assert!((bounds[0] / model.certificate().unwrap().upper - 1.0).abs() < 1e-12);
    assert!(bounds.is_sorted_by(|a, b| a >= b) && bounds[11] >= own.levels.estimate && bounds[11] < bounds[0]);

    let [first, second] = &own.influences[0].weights[..] else { panic!("{:?}", own.influences) };
    assert!(first.name == "2" && (first.value + 3.0).abs() < 0.15 && (second.value - 1.0).abs() < 0.05);
}

#[test]
fn shuffling_finds_the_column_that_a_model_without_coefficients_uses() {
    let (_, own) = fit(&of(Kind::Knn), 1_000, |[_, b, _]| f64::from(b > 0.0));
    let (influence, first) = (&own.influences[0], &own.influences[0].weights[0]);
    // Without its column, the model guesses.
    assert!(influence.measure == Measure::Shuffle(200) && first.name == "2" && (first.value - 0.5).abs() < 0.12);
}

#[test]
fn the_loss_of_boosting_falls_to_the_reported_one() {
    let (model, own) = fit(&Recipe { trees: Some(30), ..of(Kind::Boost) }, 1_000, |[a, b, _]| a * b);
    let losses: Vec<f64> = own.courses[0].states.iter().filter_map(|state| state.loss).collect();
    assert!(losses.len() > 5 && losses.is_sorted_by(|a, b| a > b));
    assert_eq!(losses.last().copied(), model.summary().optimisation.objective);
}

#[test]
fn each_member_keeps_its_longest_run_thinned_between_its_ends() {
    let recorder = Recorder::default();
    for runs in [&[5, 100_000, 7][..], &[], &[3]] {
        recorder.note(Trace::Member);
        runs.iter().flat_map(|&steps| 0..=steps).for_each(|step| recorder.note(Trace::loss(step, 1.0)));
    }
    let steps = |course: super::Course| Vec::from_iter(course.states.iter().map(|state| state.step));
    let courses: Vec<Vec<usize>> = recorder.finish().into_iter().map(steps).collect();
    assert_eq!(courses[0], Vec::from_iter((0..100_000).step_by(256).chain([100_000])));
    assert_eq!(courses[1..], [vec![], vec![0, 1, 2, 3]]);
}
