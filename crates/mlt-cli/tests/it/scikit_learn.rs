//! The conversions of `docs/manual.md`, against what scikit-learn 1.9.1 fits to the penguins.
//!
//! Its side saw the 333 complete rows, three columns, and a `StandardScaler` wherever ours lacks `--no-scale`. It ran to a
//! tolerance of 1e-8 or less. Coefficients are in the input's units, after the intercept, and of the first output.

use crate::support::*;

const N: f64 = 333.0;
/// The sum of the weights, which go 1, 2, 3 in turn.
const W: f64 = 666.0;
const COLUMNS: &str = "--features bill_length_mm,bill_depth_mm,flipper_length_mm";
const MASS: &str = "--target body_mass_g";

fn complete_rows() -> Folder {
    let rows = Vec::from_iter(PENGUINS.lines().filter(|line| !line.contains("NA")));
    Folder::with(table(&format!("{},w", rows[0]), rows.len() - 1, |row| format!("{},{}", rows[row + 1], 1 + row % 3)))
}

fn fit(folder: &Folder, options: &str, lambda: f64) -> serde_json::Value {
    folder.model(&format!("t.csv {COLUMNS} --holdout 0 {options} --lambda {lambda}"))
}

#[test]
fn alpha_of_the_linear_regressors_converts_to_lambda() {
    let folder = complete_rows();
    for (options, lambda, expected) in [
        // Ridge(alpha=100)
        ("linear", 100.0 / N, [-2559.0244, 23.705325, -36.839638, 31.624925]),
        ("linear --no-scale", 100.0 / N, [-6343.1023, 3.6878762, 15.327456, 50.380547]),
        ("linear --weights w", 100.0 / W, [-3801.2281, 16.820088, -23.058854, 38.079554]),
        // Lasso(alpha=50), and ElasticNet(alpha=2, l1_ratio=0.7)
        ("lasso --tol 1e-12", 50.0, [-5154.0819, 0.0, 0.0, 46.580486]),
        ("lasso --tol 1e-12 --no-scale --weights w", 50.0, [-5799.0891, 0.34755811, 0.0, 49.657289]),
        ("lasso --tol 1e-12 --l1-ratio 0.7", 2.0, [-1126.317, 25.717635, -46.114916, 24.847565]),
    ] {
        // A gap of 1e-12 leaves about its root in the coefficients.
        assert_close(&parameters(&fit(&folder, &format!("{MASS} --model {options}"), lambda)), &expected, 1e-5);
    }
}

#[test]
fn c_of_the_linear_classifiers_converts_to_lambda() {
    let (folder, c) = (complete_rows(), 0.1);
    for (options, rows, expected) in [
        // LogisticRegression(C=0.1)
        ("sex --model logistic", N, [-32.098927, 0.098375876, 0.75799939, 0.073832139]),
        ("sex --model logistic --l1-ratio 1", N, [-36.402086, 0.067041376, 0.86976888, 0.092596842]),
        ("sex --model logistic --no-scale --weights w", W, [-59.202377, 0.088648265, 1.4048864, 0.15589591]),
        ("species --model logistic", N, [11.035864, -0.26074905, 0.38787426, -0.029369354]),
        ("species --model logistic --no-scale --balanced", N, [26.602594, -0.58801084, 0.74264479, -0.065559365]),
        // SVC(C=0.1, kernel="linear"), and LinearSVC(C=0.1, loss="hinge", intercept_scaling=100)
        ("sex --model svm", N, [-30.333194, 0.066773743, 0.69732062, 0.07717015]),
        ("species --model svm", N, [7.8493005, -0.28727796, 0.39318603, -0.011618133]),
    ] {
        let found = parameters(&fit(&folder, &format!("--target {options} --tol 1e-10"), 1.0 / (c * rows)));
        // The root of the gap, with room for LinearSVC's slight penalty on the intercept.
        assert_close(&found, &expected, 1e-4);
    }
}

#[test]
fn alpha_of_stochastic_descent_is_lambda() {
    // SGDClassifier("log_loss", alpha=0.1) after 20,000 epochs. Neither side ends at the minimum.
    let model = fit(&complete_rows(), "--target sex --model sgd --tol 1e-6 --epochs 5000", 0.1);
    assert_close(&parameters(&model), &[-19.155677, 0.081013756, 0.44737371, 0.03956868], 5e-3);
}

#[test]
fn the_kernel_machines_convert_likewise_and_share_gamma() {
    let folder = complete_rows();
    // SVC(C=2): its intercept, and its first dual coefficient, which is at the bound C.
    for (kernel, intercept) in [("gaussian", -0.0656278), ("polynomial --degree 2 --offset 1", 0.20068743)] {
        let options = format!("--target sex --model kernel-svm --gamma 0.5 --tol 1e-9 --kernel {kernel}");
        let model = fit(&folder, &options, 1.0 / (2.0 * N));
        let found = [&model["intercept"][0], &model["dual_coefficients"][0][0]].map(number);
        assert_close(&found, &[intercept, 2.0], 1e-4);
    }
    // KernelRidge(alpha=2, kernel="rbf", gamma=0.5): its first predictions.
    fit(&folder, &format!("{MASS} --model kernel-ridge --gamma 0.5 --no-intercept --tol 1e-12"), 2.0 / N);
    let found = folder.run("predict m.mlt t.csv").csv().numbers("prediction");
    assert_close(&found[..3], &[3564.722317, 3566.692288, 3844.941475], 1e-6);
}
