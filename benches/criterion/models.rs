//! Fitting, predicting, saving and loading linear models through the library.

use std::hint::black_box;

use criterion::Criterion;
use mlt_core::synthetic::{GaussianClasses, LinearGaussian};
use mlt_core::table::Table;
use mlt_learn::{Context, Examples, Features, Kind, Model, Recipe};

const COLUMNS: usize = 20;

pub fn run(criterion: &mut Criterion) {
    for rows in [1_000, 100_000] {
        let (x, y) = LinearGaussian::new(vec![1.0; COLUMNS], 0.0, 1.0).unwrap().sample(rows, 1.into());
        model(criterion, &format!("ridge/{rows}"), &x, &y);
        let (x, y) = GaussianClasses::new(COLUMNS, 2.0, 0.5).unwrap().sample(rows, 1.into());
        model(criterion, &format!("logistic/{rows}"), &x, &y.into_iter().map(f64::from).collect::<Vec<_>>());
    }
}

fn model(criterion: &mut Criterion, name: &str, x: &[f64], y: &[f64]) {
    let certified = |recipe: &Recipe| {
        let examples = Examples::from_slices(x, COLUMNS, y).unwrap();
        recipe.fit(examples, &Context::default()).unwrap().certify().unwrap().0
    };
    let (tuned, fixed) =
        (Recipe { model: Kind::Logistic, ..Recipe::default() }, Recipe { lambda: Some(1e-3), ..Recipe::default() });
    let (model, table) = (certified(&fixed), Table::array(Features::dense(x, y.len(), COLUMNS).unwrap()));
    let (bytes, mut predictor) = (model.to_bytes().unwrap(), model.row_predictor());

    let mut group = criterion.benchmark_group(name);
    group.sample_size(10);
    group.bench_function("tune, fit and certify", |bencher| bencher.iter(|| certified(&tuned)));
    group.bench_function("fit and certify", |bencher| bencher.iter(|| certified(&fixed)));
    group.bench_function("predict all rows", |bencher| bencher.iter(|| model.predict(&table).unwrap()));
    group.bench_function("predict one row", |bencher| {
        bencher
            .iter(|| predictor.predict(black_box(&x[..COLUMNS])).map(|own| (own.value(), own.class_index())).unwrap());
    });
    group.bench_function("save", |bencher| bencher.iter(|| model.to_bytes().unwrap()));
    group.bench_function("load", |bencher| bencher.iter(|| Model::from_bytes(black_box(&bytes)).unwrap()));
    group.finish();
}
