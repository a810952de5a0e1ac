//! What holds for every kind of model.

use mlt_learn::Kind;

use crate::support::*;

/// Returns settings for a quick fit, and whether the kind fits classes and numbers.
fn settings(kind: &str) -> (&'static str, [bool; 2]) {
    match kind {
        "auto" => ("--effort 0.05 --holdout 0.97", [true, true]),
        "linear" => ("", [false, true]),
        "logistic" => ("", [true, false]),
        "svm" => ("--lambda 0.001", [true, false]),
        "lasso" | "sgd" => ("--lambda 0.001", [true, true]),
        "perceptron" => ("--epochs 5", [true, false]),
        "poly" => ("--degree 2 --lambda 0.01", [true, true]),
        "kernel-ridge" => ("--lambda 0.01 --gamma 0.1 --holdout 0.7", [true, true]),
        "kernel-svm" => ("--lambda 0.001 --gamma 0.1 --holdout 0.7", [true, false]),
        "knn" => ("--holdout 0.5", [true, true]),
        "tree" => ("--leaves 64", [true, true]),
        "forest" | "boost" => ("--trees 6", [true, true]),
        "adaboost" => ("--trees 6", [true, false]),
        "mlp" => ("--hidden 64,32 --epochs 1 --batch 256", [true, true]),
        "cnn" => ("--drop town --image 4,4 --channels 16 --epochs 1 --batch 256", [true, true]),
        _ => panic!("give {kind} its settings here"),
    }
}

#[test]
fn each_gives_the_same_bytes_on_any_number_of_threads() {
    // Enough rows for several blocks of work.
    let line = |row: usize| {
        let signal = noise(row, 0) + noise(row, 1) * noise(row, 2) + 0.3 * noise(row, 20);
        let numbers = Vec::from_iter((0..16).map(|column| format!("{:.4}", noise(row, column)))).join(",");
        format!("{numbers},t{},{signal:.4},c{}", row % 11, signal.round().clamp(-1.0, 1.0) + 1.0)
    };
    let names = Vec::from_iter((0..16).map(|column| format!("x{column}"))).join(",");
    let folder = Folder::with(table(&format!("{names},town,number,class"), 8_000, line));
    for kind in Kind::NAMES {
        let (options, tasks) = settings(kind);
        let targets = ["--target class --drop number", "--target number --drop class"];
        for (target, _) in targets.iter().zip(tasks).filter(|(_, fits)| *fits) {
            assert_repeatable(&folder, "t.csv", &format!("{target} --model {kind} {options}"));
        }
    }
}
