//! Networks and their certificates on tables.

use serde_json::json;

use crate::support::*;

const SMALL_MLP: &str = "--model mlp --hidden 16 --epochs 30 --rate 0.02";

fn is_inside(row: usize) -> bool {
    noise(row, 0).hypot(noise(row, 1)) < 0.8
}

/// Returns rows whose classes no line separates, with a category that tells nothing.
fn disc(first: usize, rows: usize) -> String {
    table("a,b,side,y", rows, |at| {
        let (row, side) = (first + at, if noise(first + at, 2) < 0.0 { "left" } else { "right" });
        format!("{},{},{side},{}", noise(row, 0), noise(row, 1), if is_inside(row) { "in" } else { "out" })
    })
}

#[test]
fn each_route_certifies_the_model_that_predicts_a_table() {
    let folder = Folder::with(disc(0, 1500));
    folder.write("new.csv", disc(1500, 1000));
    for (options, method) in [
        (SMALL_MLP.into(), "clopper-pearson"),
        (format!("{SMALL_MLP} --bound pac-bayes"), "pac-bayes"),
        ("--bound compression".into(), "compression"),
    ] {
        let fit = folder.fit(&format!("t.csv --target y --test new.csv {options}"));
        let predicted = folder.run("predict m.mlt new.csv").csv();
        let classes = predicted.texts("prediction");
        let error = (0..1000).filter(|&at| (classes[at] == "in") != is_inside(1500 + at)).count() as f64 / 1000.0;
        assert_eq!((&fit["certificate"]["method"], &fit["holdout"]["error"]), (&json!(method), &json!(error)));
        // The best line is wrong on about a third of the rows.
        let upper = number(&fit["certificate"]["upper"]);
        assert!(error < upper && upper < 0.25, "{options}: {error} against {upper}");
    }
}

#[test]
fn a_network_predicts_numbers_with_the_error_that_it_reports() {
    let target = |row| 500.0 + 100.0 * noise(row, 0) * noise(row, 1);
    let rows = |first| {
        table("a,b,y", 500, |at| format!("{},{},{}", noise(first + at, 0), noise(first + at, 1), target(first + at)))
    };
    let folder = Folder::with(rows(0));
    let fit = folder.write("new.csv", rows(500)).fit(&format!("t.csv --target y --test new.csv {SMALL_MLP}"));
    let predicted = folder.run("predict m.mlt new.csv").csv().numbers("prediction");
    let rmse = ((0..500).map(|at| (predicted[at] - target(500 + at)).powi(2)).sum::<f64>() / 500.0).sqrt();
    assert_close(&[number(&fit["holdout"]["rmse"])], &[rmse], 1e-12);
    // No linear model does better than the mean, which is off by 100/3.
    assert!(rmse < 10.0, "{rmse}");
}

#[test]
fn a_network_is_described_by_its_layers_and_epochs() {
    let folder = Folder::with(disc(0, 300));
    let fit = folder.run("fit t.csv --target y --model mlp --hidden 8,4 --epochs 3 --lambda 0.01 --out m.mlt");
    for page in [fit.ok(), folder.run("inspect m.mlt").ok()] {
        assert_says(page, &["dense network on 4 features; 81 parameters; weight decay 0.01", "Layers", "Ran 3 epochs"]);
        assert!(["lambda", "gap", "tolerance"].iter().all(|word| !page.contains(word)), "{page}");
    }
}

#[test]
fn divergence_names_the_epoch_and_saves_nothing() {
    let folder = Folder::with(table("x,y", 400, noisy_line));
    for options in ["", "--lambda 0", "--hidden 16,16 --epochs 50", "--epochs 1"] {
        let run = folder.run(&format!("fit t.csv --target y --model mlp --rate 1e6 {options} --out m.mlt"));
        run.bad_data(&["diverged at epoch", "try a rate below"]);
        assert!(!folder.path("m.mlt").exists());
    }
}
