//! The race of `auto`.

use mlt_core::Seed;
use mlt_learn::{Context, Examples, Kind, Model, Recipe, Value};

use crate::support::{DELTA, predicting, saved, share_of_failures, table};

/// Rows of three uniform columns, with a target made of them and of a normal draw.
fn rows(count: usize, seed: u64, target: impl Fn(&[f64], f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let mut rng = Seed::from(seed).derive("rows").rng();
    let x: Vec<f64> = (0..3 * count).map(|_| 2.0 * rng.uniform() - 1.0).collect();
    let y = x.chunks(3).map(|row| target(row, rng.normal())).collect();
    (x, y)
}

fn raced((x, y): &(Vec<f64>, Vec<f64>)) -> Model {
    saved(&Recipe::default(), Examples::from_slices(x, 3, y).unwrap(), 0)
}

#[test]
fn a_plane_gets_the_linear_model_and_a_chessboard_does_not() {
    let plane = raced(&rows(300, 1, |row, _| 2.0 * row[0] - row[1]));
    assert_eq!(plane.summary().model.kind, Kind::Linear);
    assert!((plane.coefficients().unwrap().coefficients[0][0] - 2.0).abs() < 1e-4);

    let board = raced(&rows(600, 2, |row, _| f64::from(row[0] * row[1] > 0.0)));
    assert!(board.has_probabilities() && board.certificate().unwrap().upper < 0.12, "{:?}", board.summary());
    let linear = board.summary().leaderboard.last().unwrap();
    assert_eq!((linear.kind, linear.weight), (Kind::Logistic, 0.0));
    assert!(linear.rows < board.summary().leaderboard[0].rows, "a hopeless model is dropped early");
}

#[test]
fn the_outcome_does_not_depend_on_the_units_of_the_target() {
    let in_units = |unit: f64| {
        let model = raced(&rows(200, 3, |row, noise| unit * ((3.0 * row[0]).sin() + row[1].abs() + 0.1 * noise)));
        model.summary().holdout.as_ref().unwrap().rmse.unwrap() / unit
    };
    let plain = in_units(1.0);
    assert!(plain < 0.2, "{plain}");
    for unit in [2_f64.powi(-990), 2_f64.powi(-100), 2_f64.powi(100), 2_f64.powi(990)] {
        assert!((in_units(unit) / plain - 1.0).abs() < 1e-3, "{} against {plain} at {unit:e}", in_units(unit));
    }
}

#[test]
fn an_average_predicts_a_row_with_gaps_as_it_does_a_table() {
    let (x, y) = rows(400, 4, |row, noise| (3.0 * row[0]).sin() + f64::from(row[1] > 0.0) + 0.1 * noise);
    let line = |at: usize| {
        let gap = if at.is_multiple_of(7) { String::new() } else { x[3 * at + 1].to_string() };
        format!("{},{gap},{},{}", x[3 * at], ["red", "blue"][at % 2], y[at])
    };
    let data = table("a,b,colour,y", (0..400).map(line));
    let model = saved(&predicting("y"), Examples::new(data.clone()), 0);
    assert!(model.summary().model.members.len() > 1, "{:?}", model.summary().leaderboard);
    let (all, mut predictor) = (model.predict(&data).unwrap(), model.row_predictor());
    for at in 0..30 {
        let gap = if at % 7 == 0 { Value::Missing } else { x[3 * at + 1].into() };
        let row = [x[3 * at].into(), gap, ["red", "blue"][at % 2].into()];
        assert_eq!(predictor.predict(&row).unwrap().value(), all.get(at).value());
    }
    let row = [0.5.into(), Value::Missing, "red".into()];
    assert_eq!(allocation_counter::measure(|| _ = predictor.predict(&row).unwrap()).count_total, 0);
}

#[test]
fn copies_of_noise_do_not_fool_the_leaderboard() {
    let (x, y) = rows(300, 5, |_, noise| f64::from(noise > 0.0));
    for own in &raced(&(x.repeat(2), y.repeat(2))).summary().leaderboard {
        assert!(own.error.unwrap() > 0.35, "{own:?}");
    }
}

#[test]
fn a_table_of_few_patterns_is_learned_and_not_taken_for_copies() {
    // The class is the parity of three bits, but for a tenth of the rows.
    let (x, y) = rows(1600, 7, |row, noise| f64::from((row[0] * row[1] * row[2] > 0.0) != (noise > 1.2816)));
    let bits: Vec<f64> = x.iter().map(|value| value.signum()).collect();
    for model in [Kind::Auto, Kind::Boost, Kind::Tree] {
        let recipe = Recipe { model, holdout: Some(0.0), ..Recipe::default() };
        let fitted = saved(&recipe, Examples::from_slices(&bits, 3, &y).unwrap(), 0);
        assert!(fitted.summary().training.as_ref().unwrap().error.unwrap() < 0.13, "{:?}", fitted.summary());
    }
}

#[test]
fn no_family_certifies_copied_noise_or_a_copied_rare_class_falsely() {
    let families = [Kind::Auto, Kind::Knn, Kind::Tree, Kind::Forest, Kind::Adaboost, Kind::Boost];
    // Labels are independent of the columns, so no model errs less often than the rarer class occurs.
    for (model, (threshold, least_error, copies)) in
        families.into_iter().flat_map(|model| [(model, (0.0, 0.5, [2, 2])), (model, (1.2206, 0.111, [1, 8]))])
    {
        let (low, _) = share_of_failures(if model == Kind::Auto { 6 } else { 16 }, |seed| {
            let (x, y) = rows(200, seed, |_, noise| f64::from(noise > threshold));
            let copied = x.chunks(3).zip(&y).flat_map(|(row, &class)| vec![(row, class); copies[class as usize]]);
            let (x, y): (Vec<&[f64]>, Vec<f64>) = copied.unzip();
            let fitted =
                saved(&Recipe { model, ..Recipe::default() }, Examples::from_slices(x.concat(), 3, &y).unwrap(), seed);
            fitted.certificate().unwrap().upper < least_error
        });
        assert!(low <= DELTA, "{model}: at least {low} are false");
    }
}

#[test]
fn a_column_that_gives_the_target_away_is_named() {
    let notices = |leak: &dyn Fn(usize, f64) -> String| {
        let (x, y) = rows(120, 6, |row, noise| f64::from(row[0] + noise > 0.0));
        let data = table("a,b,y", (0..120).map(|at| format!("{},{},{}", x[3 * at], leak(at, y[at]), y[at])));
        predicting("y").fit(Examples::new(data), &Context::default()).unwrap().certify().unwrap().1.notices.concat()
    };
    assert!(notices(&|at, y| (y + at as f64 / 500.0).to_string()).contains("leak: `b`"));
    assert!(notices(&|at, y| format!("code{}", at % 3 + 3 * y as usize)).contains("leak: `b`"));
    assert!(!notices(&|at, _| (at % 11).to_string()).contains("leak"));
}
