use mlt_core::synthetic::{GaussianClasses, LinearGaussian};
use mlt_learn::certify::HeldOut;
use mlt_learn::{Context, Dataset, Features, Learner, Linear, Polynomial, conformance};

#[test]
fn least_squares_conforms() {
    conformance::regressor(&Linear::least_squares());
}

#[test]
fn ridge_conforms() {
    conformance::regressor(&Linear::ridge().lambda(0.1));
    conformance::regressor(&Linear::ridge().lambda(0.1).standardize(false).intercept(false));
}

#[test]
fn logistic_regression_conforms() {
    conformance::classifier(&Linear::logistic().lambda(0.01));
    conformance::classifier(&Linear::logistic().lambda(0.01).standardize(false).intercept(false));
}

#[test]
fn the_lasso_the_elastic_net_and_sparse_logistic_regression_conform() {
    conformance::regressor(&Linear::lasso().lambda(0.02));
    conformance::regressor(&Linear::lasso().l1_ratio(0.5).lambda(0.02).standardize(false).intercept(false));
    conformance::classifier(&Linear::logistic().l1_ratio(1.0).lambda(0.01));
}

#[test]
fn polynomials_conform() {
    // The basis depends on the range of the rows, so only without a penalty do weights of 0 equal deleted rows.
    conformance::regressor(&Polynomial::new(Linear::least_squares()).degree(2));
}

#[test]
fn the_svm_conforms() {
    // Scores are within about the root of the gap, and the suite compares them to 0.01.
    conformance::classifier(&Linear::svm().lambda(0.05).tolerance(1e-7));
    conformance::classifier(&Linear::svm().lambda(0.05).tolerance(1e-7).standardize(false).intercept(false));
}

#[test]
fn stochastic_descent_conforms() {
    // Scores are within about the root of the gap, and the suite compares them to 0.01.
    conformance::regressor(&Linear::ridge().stochastic().lambda(0.1).tolerance(1e-7));
    conformance::classifier(&Linear::logistic().stochastic().lambda(0.1).tolerance(1e-7));
}

#[test]
fn the_perceptron_conforms() {
    // The default number of epochs depends on the cost of a row, and so on the layout.
    conformance::classifier(&Linear::perceptron().epochs(50));
}

#[test]
fn validation_finds_nearly_the_best_lambda_also_with_copies() {
    // With 80 rows for 60 columns, λ matters: the least of the grid has several times the risk of the best.
    let source = LinearGaussian::new(vec![0.15; 60], 0.0, 1.0).unwrap();
    for copies in [1, 4] {
        let (mut chosen, mut best, mut least) = (0.0, 0.0, 0.0);
        for seed in 0..20 {
            let (x, y) = source.sample(80, seed.into());
            let data = Dataset::numbers(Features::dense(x.repeat(copies), 80 * copies, 60).unwrap(), y.repeat(copies))
                .unwrap();
            let risk = |lambda: Option<f64>| {
                let model = Linear::ridge().lambda(lambda).fit(&data, &Context::default()).unwrap().model;
                source.mean_squared_error(model.coefficients(), model.intercepts()[0])
            };
            best += (-4..4).map(|power| risk(Some(2_f64.powi(power)))).fold(f64::INFINITY, f64::min);
            (chosen, least) = (chosen + risk(None), least + risk(Some(1e-4)));
        }
        // Validation on 80 rows is noisy, so the claim is about the mean over samples.
        assert!(chosen <= 1.1 * best && least > 2.0 * best, "{copies} copies: {chosen} and {least} against {best}");
    }
}

#[test]
fn a_class_that_only_held_out_rows_have_is_an_error_and_does_not_shape_the_model() {
    let (x, mut y) = GaussianClasses::new(2, 20.0, 0.5).unwrap().sample(50, 1.into());
    let fit = |y: &[u32]| {
        let data = Dataset::classes(Features::dense(&x, 50, 2).unwrap(), y).unwrap();
        HeldOut::default().fit(&Linear::logistic().lambda(0.01), &data, &Context::default()).unwrap()
    };
    let before = fit(&y);
    let split = mlt_core::split::hold_out(50, 0.2, &mlt_core::Dependence::Independent, 0.into()).unwrap();
    y[split.holdout.rows()[0] as usize] = 2;
    let after = fit(&y);
    assert_eq!((before.estimates.error, after.estimates.error), (Some(0.0), Some(0.1)));
    assert_eq!(before.fit, after.fit);
}

#[test]
fn columns_that_no_row_uses_change_no_linear_model() {
    let (mut rng, cx) = (mlt_core::Seed::from(3).rng(), Context::default());
    let values: Vec<f64> = (0..180).map(|_| rng.normal()).collect();
    let labels: Vec<u32> = values.chunks(3).map(mlt_core::class_of).collect();
    let spaced = |step: usize, values: &[f64]| {
        let indices = Vec::from_iter((0..180).map(|at| (at % 3 * step) as u32));
        let x = Features::sparse(Vec::from_iter((0..=180).step_by(3)), indices, values.to_vec(), 3 * step);
        Dataset::classes(x.unwrap(), &labels[..]).unwrap()
    };
    for learner in [Linear::logistic(), Linear::svm().lambda(0.1), Linear::perceptron()] {
        let [packed, wide] = [1, 1000].map(|step| learner.fit(&spaced(step, &values), &cx).unwrap());
        let expected = packed.model.coefficients().iter().flat_map(|&w| [w].into_iter().chain([0.0; 999]));
        assert!(expected.eq(wide.model.coefficients().iter().copied()) && packed.stop == wide.stop);
    }
    let error = Linear::logistic().fit(&spaced(1000, &[&values[..179], &[f64::NAN]].concat()), &cx).unwrap_err();
    assert!(matches!(error, mlt_core::Error::NotFinite { row: 60, column: 2001, .. }), "{error}");
}
