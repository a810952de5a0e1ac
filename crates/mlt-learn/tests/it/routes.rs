//! The certificates of one posterior draw and of compression, on the saved model.

use mlt_core::Seed;
use mlt_learn::{Bound, Examples, Kind, Model, Recipe};

use crate::support::{DELTA, predicting, saved, share_of_failures, table};

fn recipes() -> [Recipe; 4] {
    let compression = Recipe { bound: Bound::Compression, ..Recipe::default() };
    let network =
        Recipe { model: Kind::Mlp, hidden: Some(vec![8]), epochs: Some(20), rate: Some(0.03), ..Recipe::default() };
    [
        Recipe { bound: Bound::PacBayes, ..network },
        Recipe { scale: false, gamma: Some(10.0), ..compression.clone() },
        Recipe { model: Kind::Logistic, lambda: Some(1e-4), ..compression.clone() },
        compression,
    ]
}

/// `x` is uniform on `[0, 1]`, and the label says whether it is above ½, but for a share `noise` of the rows.
fn fitted(recipe: &Recipe, (rows, copies): (usize, usize), noise: f64, seed: u64) -> Model {
    let mut rng = Seed::from(seed).derive("rows").rng();
    let x: Vec<f64> = (0..rows).map(|_| rng.uniform()).collect();
    let y: Vec<f64> = x.iter().map(|&x| f64::from((x > 0.5) ^ (rng.uniform() < noise))).collect();
    saved(recipe, Examples::from_slices(x.repeat(copies), 1, &y.repeat(copies)).unwrap(), seed)
}

fn true_error(model: &Model, noise: f64) -> f64 {
    let mut predictor = model.row_predictor();
    let grid = (0..2000).map(|at| (f64::from(at) + 0.5) / 2000.0);
    let astray = grid.filter(|&x| (predictor.predict(&[x]).unwrap().class() == Some("1")) != (x > 0.5)).count();
    noise + (1.0 - 2.0 * noise) * astray as f64 / 2000.0
}

fn upper(model: &Model) -> f64 {
    model.certificate().unwrap().upper
}

#[test]
fn each_route_covers_the_true_error_and_says_something_on_an_easy_problem() {
    for (recipe, noise) in recipes().iter().flat_map(|recipe| [(recipe, 0.0), (recipe, 0.02)]) {
        let (low, _) = share_of_failures(30, |seed| {
            let model = fitted(recipe, (300, 1), noise, seed);
            assert!(noise > 0.0 || upper(&model) < 0.25, "{}: {}", recipe.model, upper(&model));
            true_error(&model, noise) > upper(&model)
        });
        assert!(low <= DELTA, "{}: at least {low} are false", recipe.model);
    }
}

#[test]
fn random_labels_are_certified_no_better_than_chance_however_often_they_are_copied() {
    for (recipe, copies) in recipes().iter().flat_map(|recipe| [(recipe, 1), (recipe, 6)]) {
        let (low, _) = share_of_failures(12, |seed| upper(&fitted(recipe, (80, copies), 0.5, seed)) < 0.5);
        assert!(low <= DELTA, "{}, {copies} copies: at least {low} are false", recipe.model);
    }
}

#[test]
fn copies_of_a_picked_row_that_is_still_wrong_are_paid_for() {
    // Three rows in five have x = 0 and a label from a coin, so every classifier errs at least 30% of the time.
    let mut rng = Seed::from(1).rng();
    let x: Vec<f64> = (0..3000).map(|_| if rng.below(5) < 3 { 0.0 } else { rng.normal() }).collect();
    let y: Vec<f64> = x.iter().map(|&x| f64::from(if x == 0.0 { rng.below(2) == 1 } else { x > 0.0 })).collect();
    for recipe in recipes() {
        let model = saved(&recipe, Examples::from_slices(&x, 1, &y).unwrap(), 0);
        assert!(upper(&model) >= 0.29, "{}: {}", recipe.model, upper(&model));
    }
}

#[test]
fn each_route_runs_on_a_table_with_gaps_categories_and_a_class_of_one_row() {
    let row = |at: usize| {
        let (x, colour) = ((at * 37 % 401) as f64 / 401.0, ["red", "blue"][at % 2]);
        let class = if at == 7 { "rare" } else { ["low", "high"][usize::from(x > 0.5)] };
        format!("{},{colour},{},{class}", x, if at.is_multiple_of(9) { String::new() } else { (at % 5).to_string() })
    };
    for (recipe, seed) in recipes().iter().flat_map(|recipe| [0, 1, 2].map(|seed| (recipe, seed))) {
        let recipe = Recipe { target: predicting("y").target, scale: true, gamma: None, ..recipe.clone() };
        let model = saved(&recipe, Examples::new(table("x,colour,gap,y", (0..400).map(row))), seed);
        assert_eq!(model.summary().rows.train, 400);
        assert!(upper(&model) < 0.45, "{}: {}", recipe.model, upper(&model));
    }
}
