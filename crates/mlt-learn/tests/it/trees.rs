//! Pruned trees, AdaBoost, and the out-of-bag bound of a forest.

use mlt_core::{Seed, class_of};
use mlt_learn::conformance::Suite;
use mlt_learn::{Bound, Context, Dataset, Examples, Features, Kind, Learner, Model, Predictor, Prune, Recipe, Tree};
use mlt_trees::{AdaBoost, Boost, Forest};

use crate::support::{DELTA, predicting, saved, share_of_failures, table};

#[test]
fn trees_and_adaboost_conform() {
    let suite = Suite { many_rows: 25_000 };
    suite.both(&Tree::new().leaves(16).min_leaf(3));
    suite.classifier(&AdaBoost::new().trees(15));
}

#[test]
fn forests_and_boosting_conform() {
    let suite = Suite { many_rows: 3_000 };
    suite.both(&Forest::new().trees(20));
    suite.both(&Forest::new().trees(20).extra(true));
    Suite { many_rows: 25_000 }.both(&Boost::new().trees(15).leaves(4).rate(0.3));
}

/// Returns rows of three columns, each `copies` times, and whether the first two are both above 0.4; a share `flipped`
/// of the classes is wrong.
fn corner(rows: usize, flipped: f64, copies: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let (mut rng, mut x, mut y) = (Seed::from(seed).derive("corner").rng(), Vec::new(), Vec::new());
    for _ in 0..rows {
        let row = [(); 3].map(|()| rng.uniform());
        x.extend(row.repeat(copies));
        y.extend([f64::from((row[0].min(row[1]) > 0.4) != (rng.uniform() < flipped))].repeat(copies));
    }
    (x, y)
}

#[test]
fn pruning_finds_the_three_leaves_of_a_noisy_corner_despite_copies() -> mlt_core::Result<()> {
    for (copies, prune) in [(1, Prune::Validation), (2, Prune::Validation), (1, Prune::Occam), (3, Prune::Occam)] {
        let (x, y) = corner(1000, 0.1, copies, 1);
        let (x, labels) = (Features::dense(x, y.len(), 3)?, Vec::from_iter(y.iter().map(|&y| y as u32)));
        for data in [Dataset::classes(x.view(), labels)?, Dataset::numbers(x.view(), y)?] {
            let leaves = |tree: Tree| tree.fit(&data, &Context::default()).map(|fit| fit.model.n_leaves());
            let (pruned, whole) = (leaves(Tree::new().prune(prune))?, leaves(Tree::new().min_leaf(1))?);
            assert!((3..=5).contains(&pruned) && whole > 100, "{prune} with {copies} copies: {pruned} of {whole}");
        }
    }
    Ok(())
}

#[test]
fn a_table_of_few_noisy_cells_gets_each_cells_majority() -> mlt_core::Result<()> {
    let cell = |row: usize| [row % 6, row / 6 % 6].map(|level| level as f64);
    let class = |row: usize| u32::from(cell(row)[0] > 2.0 && cell(row)[1] > 1.0);
    let x = Features::dense(Vec::from_iter((0..720).flat_map(cell)), 720, 2)?;
    let labels = Vec::from_iter((0..720).map(|row| class(row) ^ u32::from(row < 144)));
    let (model, mut scores) =
        (Tree::new().fit(&Dataset::classes(x.view(), labels)?, &Context::default())?.model, [0.0; 720]);
    model.scores(&x, &mut scores)?;
    assert!((0..720).all(|row| class_of(&scores[row..=row]) == class(row)) && model.n_leaves() == 3);
    Ok(())
}

fn voting(recipe: Recipe) -> Recipe {
    Recipe { model: Kind::Forest, bound: Bound::PacBayes, trees: Some(7), ..recipe }
}

fn vote(recipe: &Recipe, (x, y): &(Vec<f64>, Vec<f64>), seed: u64) -> Model {
    saved(recipe, Examples::from_slices(x, 3, y).unwrap(), seed)
}

/// Tells whether the model's error on the new rows is above its certificate.
fn is_false(model: &Model, (x, y): &(Vec<f64>, Vec<f64>)) -> bool {
    let mut predictor = model.row_predictor();
    let is_wrong = |(row, y): &(&[f64], &f64)| predictor.predict(row).unwrap().class() != Some(&y.to_string());
    x.chunks(3).zip(y).filter(is_wrong).count() as f64 / y.len() as f64 > model.certificate().unwrap().upper
}

#[test]
fn the_bound_on_a_vote_covers_its_error_and_is_not_vacuous() {
    let (recipe, new) = (voting(Recipe::default()), corner(2000, 0.02, 1, u64::MAX));
    let fails = |seed| {
        let model = vote(&recipe, &corner(600, 0.02, 1, seed), seed);
        assert!(model.certificate().unwrap().upper < 0.4, "{:?}", model.certificate());
        is_false(&model, &new)
    };
    assert!(share_of_failures(40, fails).0 <= DELTA);
}

#[test]
fn copies_of_noise_fool_the_bound_on_a_vote_only_if_they_are_declared_independent() {
    for (copies, independent_rows) in [(2, false), (8, false), (8, true)] {
        let recipe = voting(Recipe { independent_rows, ..Recipe::default() });
        // On random classes every model errs half of the time.
        let fails = |seed| vote(&recipe, &corner(250, 0.5, copies, seed), seed).certificate().unwrap().upper < 0.5;
        let least = share_of_failures(20, fails).0;
        assert!(if independent_rows { least > 0.5 } else { least <= DELTA }, "{copies} copies: {least}");
    }
}

#[test]
fn a_rare_class_copied_eight_times_does_not_fool_the_bound_on_a_vote() {
    // The class does not depend on the columns, so no model errs on less than a fifth of the distinct rows.
    let fails = |seed| {
        let mut rng = Seed::from(seed).rng();
        let rows = (0..1000).flat_map(|_| {
            let (row, is_rare) = (format!("{},{}", rng.uniform(), rng.uniform()), rng.below(5) == 0);
            vec![format!("{row},{is_rare}"); if is_rare { 8 } else { 1 }]
        });
        let model = saved(&voting(predicting("y")), Examples::new(table("a,b,y", rows)), seed);
        let parts = &model.certificate().unwrap().parts;
        assert!(parts.len() == 2 && parts[1].n < 400, "{parts:?}");
        parts[1].upper < 0.2
    };
    assert!(share_of_failures(20, fails).0 <= DELTA);
}

#[test]
fn classes_that_the_first_rows_lack_count_as_wrong() {
    // A fifth of the rows have a class of their own, and the others are easy.
    let class = |row: usize| if row.is_multiple_of(5) { format!("own{row}") } else { (row >= 1000).to_string() };
    let rows = (0..2000).map(|row| format!("{}.5,{}", row, class(row)));
    let recipe =
        voting(Recipe { task: Some(mlt_learn::Task::Classification), features: vec!["x".into()], ..predicting("y") });
    let model = saved(&Recipe { min_leaf: Some(20), ..recipe }, Examples::new(table("x,y", rows)), 1);
    let upper = model.certificate().unwrap().upper;
    assert!(model.classes().len() < 120 && (0.4..0.6).contains(&upper), "{upper}");
}
