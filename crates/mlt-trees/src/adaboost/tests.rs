use mlt_core::{Context, Dataset, Features, Learner, Predictor, Result, Seed, class_of};

use super::AdaBoost;
use crate::Ensemble;

/// Returns rows of two columns, whose class is a band of their sum, or else with probability `noise` is random.
fn bands(rows: usize, classes: u32, noise: f64) -> (Features<'static>, Vec<u32>) {
    let mut rng = Seed::from(u64::from(classes)).rng();
    let x: Vec<f64> = (0..2 * rows).map(|_| rng.uniform()).collect();
    let label = |row: &[f64]| {
        let place = if rng.uniform() < noise { rng.uniform() } else { row[0].midpoint(row[1]) };
        (place * f64::from(classes)) as u32
    };
    let labels = x.chunks(2).map(label).collect();
    (Features::dense(x, rows, 2).unwrap(), labels)
}

fn scores(model: &Ensemble, x: &Features<'_>) -> Result<Vec<f64>> {
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores).map(|()| scores)
}

#[test]
fn two_rounds_match_the_closed_form() -> Result<()> {
    // The first stump errs on the last row, so ε = 1/6. That row then has half of the weight, and the stump that sets
    // it apart has 2/5 of the rest against it on the other side, so ε = 1/5.
    let x = Features::dense(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 6, 1)?;
    let data = Dataset::classes(x.view(), &[0, 0, 1, 1, 1, 0])?;
    let (fit, rounds) = AdaBoost::new().trees(2).fit_rounds(&data, &Context::default())?;
    let (agreed, disputed) = (20_f64.ln(), 1.25_f64.ln());
    let expected = [-disputed, -disputed, agreed, agreed, agreed, disputed];
    assert!(scores(&fit.model, &x)?.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12));
    let product = [1.0 / 6.0, 0.2].map(|error: f64| 2.0 * (error * (1.0 - error)).sqrt()).iter().product::<f64>();
    assert!(product <= rounds.bound && rounds.bound < product * (1.0 + 2e-6), "{} for {product}", rounds.bound);
    let margins = [-disputed / agreed, -disputed / agreed, disputed / agreed, disputed / agreed, 1.0];
    assert!(rounds.margins.iter().zip(margins).all(|(found, expected)| (found - expected).abs() < 1e-12));
    Ok(())
}

#[test]
fn the_bound_holds_for_any_rate_weights_and_number_of_classes() -> Result<()> {
    for (classes, rate, trees) in [(2, 1.0, 300), (2, 0.1, 40), (2, 1.8, 60), (3, 1.0, 5), (3, 0.5, 80), (5, 0.5, 80)] {
        let (x, labels) = bands(150, classes, 0.0);
        let weights: Vec<f64> = (0..150).map(|row| f64::from(row % 4)).collect();
        let data = Dataset::classes(x.view(), &labels)?.weighted(&weights)?;
        let learner = AdaBoost::new().trees(trees).leaves((classes > 2).then_some(4 * classes as usize - 4)).rate(rate);
        let (fit, rounds) = learner.fit_rounds(&data, &Context::default())?;
        let predicted: Vec<u32> = scores(&fit.model, &x)?.chunks(fit.model.n_outputs()).map(class_of).collect();
        let wrong: f64 = (0..150).filter(|&row| predicted[row] != labels[row]).map(|row| weights[row]).sum();
        let error = wrong / weights.iter().sum::<f64>();
        assert!(error <= rounds.bound && rounds.bound < 0.8, "{classes} classes at {rate}: {error}, {rounds:?}");
        assert_eq!(rounds.margins[0] > 0.0, error == 0.0);
    }
    Ok(())
}

#[test]
fn thousands_of_rounds_on_noise_stay_finite() -> Result<()> {
    for (classes, leaves) in [(2, 2), (2, 8), (3, 8)] {
        let (x, labels) = bands(80, classes, 0.5);
        let learner = AdaBoost::new().trees(5000).leaves(leaves);
        let (fit, rounds) = learner.fit_rounds(&Dataset::classes(x.view(), labels)?, &Context::default())?;
        assert!(scores(&fit.model, &x)?.iter().all(|score| score.is_finite()));
        assert!(fit.model.n_trees() == 5000 && rounds.bound < 1e-3 && rounds.margins[0] > 0.0, "{rounds:?}");
    }
    Ok(())
}

#[test]
fn stumps_that_are_no_better_than_chance_are_left_out() -> Result<()> {
    let xor = Dataset::classes(Features::dense(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 4, 2)?, &[0, 1, 1, 0])?;
    let (fit, rounds) = AdaBoost::new().fit_rounds(&xor, &Context::default())?;
    assert_eq!((fit.model.n_trees(), rounds.bound, rounds.margins[0]), (0, 1.0, 0.0));
    assert_eq!(scores(&fit.model, xor.features())?, [0.0; 4]);
    Ok(())
}

#[test]
fn the_least_leaf_counts_rows_in_every_round() -> Result<()> {
    let (x, labels) = bands(200, 3, 0.2);
    let model =
        AdaBoost::new().trees(30).leaves(8).min_leaf(15).fit(&Dataset::classes(x, labels)?, &Context::default())?.model;
    assert!(model.n_leaves() > 120 && model.trees().all(|tree| tree.nodes.iter().all(|node| node.weight >= 15.0)));
    Ok(())
}
