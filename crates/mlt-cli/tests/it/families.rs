//! The models beyond ridge and logistic regression, sparse files, and bounds on the training rows.

use crate::support::{Folder, assert_close, assert_says, noise, number, overlapping, parameters, table};

/// A row of three features, of which the second is mostly 0, and whether it is of the class `+1`.
fn sparse_row(row: usize) -> ([f64; 3], bool) {
    let x = [noise(row, 0), if row.is_multiple_of(3) { noise(row, 1) } else { 0.0 }, noise(row, 2)];
    (x, x[0] - x[1] + 0.3 * noise(row, 3) > 0.0)
}

fn libsvm(rows: usize, prefix: impl Fn(usize) -> String) -> String {
    let line = |row| {
        let (x, positive) = sparse_row(row);
        let entries: String =
            (1..).zip(x).filter(|entry| entry.1 != 0.0).map(|(index, value)| format!(" {index}:{value}")).collect();
        format!("{}{}{entries}\n", if positive { "+1" } else { "-1" }, prefix(row))
    };
    (0..rows).map(line).collect()
}

#[test]
fn a_libsvm_file_gives_the_model_of_the_same_table_and_predicts_at_any_width() {
    let folder = Folder::with(table("a,b,c,y", 300, |row| {
        let ([a, b, c], positive) = sparse_row(row);
        format!("{a},{b},{c},{}", if positive { "+1" } else { "-1" })
    }));
    folder.write("t.svm", libsvm(300, |_| String::new()));
    for model in ["logistic", "svm", "logistic --l1-ratio 1"] {
        let settings = format!("--model {model} --lambda 0.01 --tol 1e-10");
        let dense = folder.model(&format!("t.csv --target y {settings}"));
        let sparse = folder.model(&format!("t.svm {settings}"));
        assert_eq!(sparse["classes"], serde_json::json!(["-1", "+1"]));
        assert_close(&parameters(&sparse), &parameters(&dense), 1e-3);
    }
    assert_eq!(folder.predict("0 1:0.9\n0 1:-0.9 7:100\n").texts("prediction"), ["+1", "-1"]);
    folder.write("t.svm", "1 0:2 3:1\n-1 1:1\n").run("fit t.svm").bad_data(&["line 1", "--zero-based"]);
    folder.write("t.svm", "-1 0:1\n1 1:1\n").fit("t.svm --zero-based --lambda 0.1 --holdout 0");
    assert_eq!(folder.predict("0 1:1\n").texts("prediction"), ["1"]);
    folder.write("t.svm", "1 60000000:1\n-1 1:1\n").run("fit t.svm").bad_data(&["60000000", "consecutively"]);
}

#[test]
fn the_queries_of_a_ranking_file_are_groups() {
    let folder = Folder::new();
    let fit = folder.write("t.svm", libsvm(300, |row| format!(" qid:{}", row / 10))).fit("t.svm");
    assert!(fit["certificate"]["basis"] == "groups" && fit["certificate"]["n"] == 6);
    assert_eq!(folder.fit("t.svm --independent-rows")["certificate"]["n"], 60);
    folder.run("fit t.svm --bound vc").bad_data(&["groups"]);
}

#[test]
fn the_lasso_soft_thresholds_and_a_large_penalty_leaves_the_mean() {
    // The columns are orthogonal with mean square 1, and y = 4 + 3a + 0.5b.
    let folder = Folder::with("a,b,y\n1,1,7.5\n1,-1,6.5\n-1,1,1.5\n-1,-1,0.5\n");
    let lasso = |settings: &str| {
        parameters(&folder.model(&format!("t.csv --target y --model lasso --holdout 0 --tol 1e-12 {settings}")))
    };
    assert_close(&lasso("--lambda 1"), &[4.0, 2.0, 0.0], 1e-6);
    assert_close(&lasso("--lambda 1 --l1-ratio 0.5"), &[4.0, 2.5 / 1.5, 0.0], 1e-6);
    assert_eq!(lasso("--lambda 10"), [4.0, 0.0, 0.0]);
}

#[test]
fn the_perceptron_stays_within_its_bound_and_ends_on_xor_without_a_margin() {
    let folder = Folder::with(table("a,b,y", 100, |row| {
        let a = noise(row, 0);
        format!("{},{},{}", a + 0.2 * a.signum(), noise(row, 1), a > 0.0)
    }));
    let line = "t.csv --target y --model perceptron --holdout 0";
    let fit = folder.fit(line);
    assert!(
        fit["training"]["error"] == 0.0
            && number(&fit["model"]["novikoff"]["mistakes"]) <= number(&fit["model"]["novikoff"]["bound"])
    );
    let fit = folder.write("t.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n").fit(line);
    assert!(fit["optimisation"]["status"] == "budget" && fit["model"]["novikoff"]["margin"].is_null());
    assert_says(folder.run("inspect m.mlt").ok(), &["no margin is claimed"]);
}

#[test]
fn every_classifier_does_well_on_unscaled_penguins_with_no_settings() {
    let folder = Folder::new();
    for (model, columns) in
        [("svm", 1), ("perceptron", 1), ("sgd", 4), ("lasso", 4), ("poly", 4), ("kernel-svm", 1), ("kernel-ridge", 1)]
    {
        let fit = folder.fit(&format!("penguins.csv --target species --model {model}"));
        assert!(number(&fit["holdout"]["error"]) < 0.06, "{model}: {fit}");
        assert_eq!(folder.run("predict m.mlt penguins.csv").csv().header.len(), columns, "{model}");
    }
}

#[test]
fn a_kernel_model_is_the_expansion_that_inspect_lists_over_rows_of_the_file() {
    let x = |row: usize| 3.0 * noise(row, 0);
    let folder =
        Folder::with(table(
            "x,y",
            200,
            |row| if row == 3 { "1,".into() } else { format!("{},{}", x(row), x(row).sin()) },
        ));
    let model = folder.model("t.csv --target y --model kernel-ridge --gamma 0.5 --lambda 1e-5 --no-scale");
    let terms = model["support_rows"].as_array().unwrap().iter().zip(model["dual_coefficients"][0].as_array().unwrap());
    let sum: f64 =
        terms.map(|(row, alpha)| number(alpha) * (-0.5 * (x(number(row) as usize - 1) - 0.7).powi(2)).exp()).sum();
    let predicted = folder.predict("x\n0.7\n").numbers("prediction");
    assert_close(&predicted, &[sum + number(&model["intercept"][0])], 1e-9);
    assert_close(&predicted, &[0.7_f64.sin()], 1e-2);
}

#[test]
fn a_polynomial_finds_its_degree_and_lists_its_powers() {
    let cubic = |x: f64| 1.0 - 2.0 * x + 0.5 * x.powi(3);
    let line = |row: usize, scatter: f64| {
        format!("{},{}", 2.0 + 3.0 * noise(row, 0), cubic(2.0 + 3.0 * noise(row, 0)) + scatter * noise(row, 1))
    };
    let folder = Folder::with(table("x,y", 400, |row| line(row, 0.0)));
    let model = folder.model("t.csv --target y --model poly --lambda 0");
    assert_eq!(model["features"], serde_json::json!(["x", "x^2", "x^3"]));
    assert_close(&parameters(&model), &[1.0, -2.0, 0.0, 0.5], 1e-10);
    assert_eq!(
        folder.write("t.csv", table("x,y", 400, |row| line(row, 0.5))).fit("t.csv --target y --model poly")["model"]["degree"],
        3
    );
    assert_close(&folder.predict("x\n3\n").numbers("prediction"), &[cubic(3.0)], 0.02);
}

#[test]
fn validation_does_not_stop_before_the_one_word_that_matters_is_found() {
    let folder = Folder::with(table("t,w,y", 300, |row| {
        let filler: String = (2..10)
            .map(|at| {
                format!(" {}", char::from(b'n' + (12.0 * noise(row, at)) as i8 as u8 % 12).to_string().repeat(at))
            })
            .collect();
        format!(
            "{}{filler},{},{}",
            if noise(row, 0) > 0.0 { "good" } else { "bad" },
            1.0 + noise(row, 1),
            noise(row, 0) > 0.0
        )
    }));
    for seed in 0..10 {
        let error =
            number(&folder.fit(&format!("t.csv --target y --weights w --model svm --seed {seed}"))["holdout"]["error"]);
        assert!(error < 0.1, "seed {seed}: {error}");
    }
}

#[test]
fn a_setting_that_the_model_would_ignore_is_refused() {
    let folder = Folder::with(table("x,y", 100, overlapping));
    for settings in [
        "--model svm --l1-ratio 1",
        "--model logistic --epochs 3",
        "--model perceptron --lambda 1",
        "--model kernel-svm --degree 2",
    ] {
        folder.run(&format!("fit t.csv --target y {settings}")).bad_usage(&["is not a setting of"]);
    }
    folder.fit("t.csv --target y --model svm");
    folder.run("predict m.mlt t.csv --coverage 0.9").bad_data(&["no probabilities"]);
}

#[test]
fn bounds_on_the_training_rows_hold_nothing_out_and_refuse_what_they_cannot_pay_for() {
    let folder = Folder::with(table("x,y", 2000, overlapping));
    for bound in ["vc", "margin", "pac-bayes"] {
        let fit = folder.fit(&format!("t.csv --target y --bound {bound} --no-scale"));
        assert!(
            fit["rows"]["train"] == 2000 && fit["certificate"]["n"] == 2000 && fit["certificate"]["method"] == bound
        );
        // The least possible error is 1/8.
        assert!((0.125..0.7).contains(&number(&fit["certificate"]["upper"])), "{fit}");
        folder.run(&format!("fit t.csv --target y --bound {bound} --group x")).bad_usage(&["--group"]);
        folder.run(&format!("fit penguins.csv --target species --bound {bound}")).bad_data(&["two classes"]);
    }
    // Levels and fill values come from a fifth of the 333 rows with a target.
    assert_eq!(folder.fit("penguins.csv --target sex --bound vc")["certificate"]["n"], 266);
}

#[test]
fn inspect_shows_the_words_that_weigh_most() {
    let message = |row: usize| {
        format!("{} you at {row} o'clock", if row.is_multiple_of(2) { "spam\tWIN £5," } else { "ham\tsee" })
    };
    let folder = Folder::with((0..80).map(|row| message(row) + "\n").collect::<String>());
    assert_eq!(folder.fit("t.csv --target 1 --model logistic")["holdout"]["error"], 0.0);
    assert_says(folder.run("inspect m.mlt").ok(), &["ham: see (", "win (", "£ ("]);
    assert_eq!(
        folder.pipe("you win\nsee you\n", "predict m.mlt - --no-header --delimiter tab").csv().texts("prediction"),
        ["spam", "ham"]
    );
}
