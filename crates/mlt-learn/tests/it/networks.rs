//! Networks as learners.

use std::ops::ControlFlow;

use mlt_core::{Error, Progress, Seed, Status};
use mlt_learn::conformance::Suite;
use mlt_learn::{Context, Dataset, Examples, Features, Kind, Learner, Neural, Predictor, Recipe, Shape};

use crate::support::saved;

fn wave(rows: usize, unit: f64) -> Dataset<'static> {
    let x: Vec<f64> = (0..rows).map(|at| at as f64 / rows as f64).collect();
    let y: Vec<f64> = x.iter().map(|x| unit * (7.0 * x).sin()).collect();
    Dataset::numbers(Features::dense(Vec::from_iter(x.iter().map(|x| 1e6 + x)), rows, 1).unwrap(), y).unwrap()
}

fn scores(model: &dyn Predictor, data: &Dataset<'_>) -> Vec<f64> {
    let mut scores = vec![0.0; data.n_rows() * model.n_outputs()];
    model.scores(data.features(), &mut scores).unwrap();
    scores
}

#[test]
fn a_network_on_whole_batches_conforms() {
    // Smaller batches would draw doubled rows and weighted ones differently, and so would validation.
    let learner = Neural::mlp().hidden(vec![32]).batch(usize::MAX).epochs(60).rate(0.01).validate(false);
    Suite { many_rows: 3_000 }.both(&learner);
}

#[test]
fn the_defaults_fit_a_wave_in_any_units() {
    let fit = |unit: f64| {
        let data = wave(300, unit);
        let scores = scores(&Neural::mlp().fit(&data, &Context::default()).unwrap().model, &data);
        let squares =
            scores.iter().enumerate().map(|(at, score)| (score / unit - (7.0 * at as f64 / 300.0).sin()).powi(2));
        (squares.sum::<f64>() / 300.0).sqrt()
    };
    for unit in [1e-200, 1.0, 1e200] {
        assert!(fit(unit) < 0.02, "the RMSE is {} of {unit}", fit(unit));
    }
}

#[test]
fn huge_steps_are_blamed_with_their_epoch() {
    let error = Neural::mlp().rate(1e6).fit(&wave(300, 1.0), &Context::default()).unwrap_err();
    assert!(matches!(error, Error::Diverged { epoch: 1..=2, .. }), "{error}");
}

#[test]
fn on_noise_the_weights_that_validated_best_are_kept_also_when_cancelled() {
    let mut rng = Seed::from(3).rng();
    let x: Vec<f64> = (0..400 * 20).map(|_| rng.normal()).collect();
    let noise =
        Dataset::classes(Features::dense(x, 400, 20).unwrap(), Vec::from_iter((0..400).map(|_| rng.below(2) as u32)))
            .unwrap();
    let halfway =
        |progress: Progress| if progress.done < 0.5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let cancelled = Neural::mlp().epochs(100).fit(&noise, &Context::default().watched(&halfway)).unwrap();
    let settings = cancelled.model.settings();
    assert_eq!((cancelled.stop.status, settings.epochs), (Status::Cancelled, 50));
    assert!(settings.kept_epoch < 25, "{settings:?}");

    let stopped = Neural::mlp().fit(&noise, &Context::default()).unwrap();
    assert!(stopped.stop.iterations < 2_000 && stopped.model.settings().kept_epoch < 30, "{:?}", stopped.stop);
}

#[test]
fn a_saved_convolutional_network_tells_bars_apart_and_predicts_a_row_without_allocating() {
    let (shape, mut rng) = (Shape::grey(10, 10), Seed::from(1).rng());
    let y: Vec<f64> = (0..600).map(|at| f64::from(at % 2)).collect();
    let image = |&class: &f64| {
        let bar = 2 + rng.below(6);
        Vec::from_iter(
            (0..100).map(|at| 200.0 * f64::from(bar == [at / 10, at % 10][class as usize]) + 50.0 * rng.uniform()),
        )
    };
    let x: Vec<f64> = y.iter().flat_map(image).collect();
    let recipe = Recipe { model: Kind::Cnn, epochs: Some(4), ..Recipe::default() };
    let model = saved(&recipe, Examples::from_slices(&x, 100, &y).unwrap().shaped(shape).unwrap(), 0);
    assert!(model.certificate().unwrap().upper < 0.05, "{:?}", model.summary());

    let mut predictor = model.row_predictor();
    assert_eq!(predictor.predict(&x[..100]).unwrap().class(), Some("0"));
    let counted =
        allocation_counter::measure(|| assert_eq!(predictor.predict(&x[100..200]).unwrap().class(), Some("1")));
    assert_eq!(counted.count_total, 0);
}

#[test]
fn rows_that_store_few_columns_are_learned_and_score_as_their_dense_form() {
    // Ten of 1,200 columns are stored. The one in each row that is below 100 decides, and column 600 is always there.
    let (rows, columns, mut rng) = (600, 1_200, Seed::from(4).rng());
    let (mut indices, mut values, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rows {
        let first = rng.below(40) as u32;
        labels.push(first % 2);
        indices.push(first);
        indices.extend((1..10).map(|block| 120 * block + if block == 5 { 0 } else { rng.below(120) as u32 }));
        values.extend((0..10).map(|at| if at == 5 { 1e6 + rng.normal() } else { 1.0 }));
    }
    let x = Features::sparse(Vec::from_iter((0..=rows).map(|row| 10 * row)), indices, values, columns).unwrap();
    let mut cells = vec![0.0; rows * columns];
    cells.chunks_mut(columns).enumerate().for_each(|(row, out)| x.row(row).write(out));
    let dense = Dataset::classes(Features::dense(cells, rows, columns).unwrap(), &labels[..]).unwrap();
    let (data, train) = (Dataset::classes(x, &labels[..]).unwrap(), Vec::from_iter(0..500));
    let model = Neural::mlp().epochs(30).fit(&data.select(&train), &Context::default()).unwrap().model;
    let found = scores(&model, &data);
    assert!(found == scores(&model, &dense), "the bits differ");
    let wrong = (500..rows).filter(|&row| (found[row] > 0.0) != (labels[row] == 1)).count();
    assert!(wrong <= 15, "{wrong} of 100 new rows are wrong");
}
