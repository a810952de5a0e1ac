//! `mlt fit --report`.

use crate::reports::without_spans;
use crate::support::{Folder, assert_says, idx, noise, noisy_line, overlapping, table};

fn page(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("fit {arguments} --report r.html")).ok();
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    assert!(page.len() < 2_000_000 && !page.contains("NaN"), "{arguments}");
    without_spans(&page)
}

/// Two features, and a class or a number that follows the first.
fn two_features(is_class: bool) -> Folder {
    let line = |row| format!("{},{}", noise(row, 5), if is_class { overlapping(row) } else { noisy_line(row) });
    Folder::with(table("idle,x,y", 300, line))
}

#[test]
fn every_classifier_has_its_pictures_and_the_claim_that_was_printed() {
    let folder = two_features(true);
    for (options, own) in [
        ("--model logistic", &["The gap in training", "Coefficients", "Calibration", "(intercept)"][..]),
        ("--effort 0.2", &["Leaderboard", "Calibration"]),
        ("--model svm", &["The gap in training", "Coefficients"]),
        ("--model sgd", &["in training", "Coefficients"]),
        ("--model perceptron", &["Coefficients"]),
        ("--model poly --degree 2", &["T2(x)"]),
        ("--model kernel-svm --gamma 1 --lambda 0.01", &["The gap in training", "shuffled"]),
        ("--model knn", &["shuffled"]),
        ("--model tree", &["rules of the tree", "share of the gain"]),
        ("--model forest --trees 20 --bound pac-bayes", &["share of the gain", "fresh labelled rows"]),
        ("--model adaboost --trees 20", &["bound on the training error"]),
        ("--model boost --trees 20", &["log loss, in nats", "share of the gain"]),
        ("--model mlp --hidden 4 --epochs 5", &["log loss, in nats", "shuffled"]),
        ("--model mlp --hidden 4 --epochs 5 --bound pac-bayes", &["log loss, in nats", "a best case"]),
        ("--bound margin", &["a best case"]),
        ("--bound vc", &["a best case"]),
        ("--bound pac-bayes", &["a best case"]),
        ("--model kernel-ridge --bound compression", &["rows picked"]),
    ] {
        let page = page(&folder, &format!("t.csv --target y {options} --out with.mlt"));
        let text = folder.run(&format!("fit t.csv --target y {options} --out without.mlt"));
        let claim = text.ok().lines().find_map(|line| line.strip_prefix("Certificate")).unwrap().trim();
        assert_says(&page, &[claim, "beside the baseline", "Confusion matrix", "ROC curve", "would tighten"]);
        assert_says(&page, own);
        assert!(folder.read("with.mlt") == folder.read("without.mlt"), "{options}");
    }
}

#[test]
fn pictures_of_numbers_name_their_units() {
    let folder = Folder::with(table("mass,rate", 200, |row| {
        format!("{},{}", (4.0 * noise(row, 0)).exp(), (3.0 * noise(row, 0) + 0.1 * noise(row, 1)).exp())
    }));
    let logs = page(&folder, "t.csv --target rate --log rate,mass --model linear");
    assert_says(
        &logs,
        &[" in ln(rate).</p>", "The fitted curve", "certified error", "actual rate", "absolute error, in ln(rate)"],
    );
    let ranged = page(&folder, "t.csv --target rate --range 0,30 --model boost --trees 10");
    assert_says(&ranged, &["The fitted curve", "Error quantiles", "RMSE, in rate", "loss, in rate squared"]);
}

#[test]
fn a_page_without_a_certificate_says_why_and_draws_none() {
    let folder = two_features(false);
    for (options, why) in [
        ("--holdout 0", "Nothing is proved: no rows were held out."),
        ("--time idle", "Nothing is proved: the rows are ordered in time"),
        ("--holdout 0.02", "The bound is vacuous"),
    ] {
        let page = page(&folder, &format!("t.csv --target y --model linear {options}"));
        assert_says(&page, &[why, "Predicted against actual", "It is a forecast"]);
        assert!(!page.contains(">certificate<") && !page.contains("this certificate"), "{options}");
    }
}

#[test]
fn a_certificate_about_groups_is_not_drawn_among_rows() {
    let folder = Folder::with(table("g,x,y", 900, |row| format!("{},{}", row / 3, noisy_line(row))));
    let page = page(&folder, "t.csv --target y --group g --model linear");
    assert_says(&page, &["The fitted curve", "Error quantiles", "this certificate", "one row from each of the"]);
    assert!(!page.contains("certified error") && page.matches(">certificate</text>").count() == 1);
}

#[test]
fn a_band_on_repeated_rows_says_how_they_count() {
    let with_copies = |copies: usize| {
        let folder = Folder::with(table("x,y", 1000 * copies, |row| noisy_line(row / copies)));
        page(&folder, "t.csv --target y --model linear").matches("share is of distinct rows").count()
    };
    assert_eq!([1, 3].map(with_copies), [0, 2]);
}

#[test]
fn bars_of_groups_are_named_as_means_over_groups() {
    let folder = Folder::with(table("g,x,y", 600, |row| format!("{},{}", row / 3, overlapping(row))));
    let line = "t.csv --target y --group g --model logistic";
    let mean = format!("mean over the {} held-out groups", folder.fit(line)["certificate"]["n"]);
    let page = page(&folder, line);
    assert_says(&page, &[&format!("error rate, {mean}"), &format!("from a {mean}"), "<dt>Theorem</dt>"]);
    assert!(!page.contains('`'));
}

#[test]
fn the_confusion_matrix_owns_up_to_classes_that_training_never_saw() {
    let folder = Folder::with(table("x,y", 200, overlapping));
    folder.write(
        "test.csv",
        table("x,y", 50, |row| if row < 20 { format!("{row},new") } else { overlapping(row + 200) }),
    );
    let page = page(&folder, "t.csv --target y --test test.csv --model logistic");
    assert_says(&page, &["Not shown, and wrong: 20 rows whose class training never saw."]);
}

#[test]
fn a_very_long_class_name_is_shortened_in_tables() {
    let folder = Folder::with(table("x,y", 30, |row| overlapping(row).replace("yes", &"y".repeat(70_000))));
    let run = folder.run("fit t.csv --target y --model logistic --holdout 0 --report r.html");
    assert_says(run.ok(), &["recall", "y…y"]);
}

#[test]
fn rounding_does_not_count_as_beating_the_baseline() {
    let folder = Folder::with(table("x,y", 300, |row| format!("{},2.5", noise(row, 0))));
    assert!(!page(&folder, "t.csv --target y --model linear").contains("Even the bound"));
    assert_says(&page(&two_features(false), "t.csv --target y --model linear"), &["Even the bound"]);
}

#[test]
fn the_gallery_lists_exactly_the_images_that_are_predicted_wrongly() {
    // The class is the brightness, except in three rows.
    let folder = Folder::new();
    folder.write("x.idx", idx(&[120, 4, 4], |at| (at / 16 % 2 * 200) as u8 + (20.0 + 20.0 * noise(at, 0)) as u8));
    folder.write("y.idx", idx(&[120], |row| (row % 2) as u8 ^ u8::from([6, 49, 100].contains(&row))));
    let page = page(&folder, "x.idx --labels y.idx --model logistic --lambda 1 --holdout 0");
    assert_says(&page, &["Their rows in the file: 7, 50, 101.", "1 → 0", "0 → 1"]);
}

#[test]
fn many_classes_are_cut_down_and_names_stay_text() {
    let line = |row: usize| format!("{},<i>{}</i>", (row % 150) as f64 + noise(row, 0), row % 150);
    let folder = Folder::with(table("<script>x</script>,</svg><u>y", 1500, line));
    let page = page(&folder, "t.csv --target 2 --model knn --neighbors 3");
    assert_says(&page, &["Of the 150 classes, these 20", "6 commonest classes", "&lt;script", "&lt;i"]);
    assert!(["<script", "<i>", "<u>"].iter().all(|markup| !page.contains(markup)));
}

#[test]
fn a_page_is_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    for options in ["--effort 0.2", "--model svm"] {
        let pages = [1, 3].map(|threads| {
            let page = page(&folder, &format!("penguins.csv --target species {options} --threads {threads}"));
            page.replace(&format!("--threads {threads}"), "")
        });
        assert!(pages[0] == pages[1], "{options}");
    }
}

#[test]
fn a_path_that_cannot_work_is_refused_before_the_data_is_read() {
    let folder = Folder::new();
    let run = folder.run("fit penguins.csv --target absent --report nowhere/r.html");
    run.bad_data(&["nowhere"]);
    folder.run("fit penguins.csv --target absent --report m.mlt --out m.mlt").bad_usage(&["would overwrite"]);
}
