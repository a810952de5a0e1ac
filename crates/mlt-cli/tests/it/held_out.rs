//! Which rows train, and that the others have no say in the model.

use serde_json::{Value, json};

use crate::support::*;

/// Returns the rows of `t.csv` that train. Its column `tag` numbers them; only training rows give a category levels.
fn training_rows(folder: &Folder, options: &str) -> Vec<usize> {
    let model = folder.model(&format!("t.csv --target y --features tag --category tag {options}"));
    let tag = |name: &Value| name.as_str().unwrap().strip_prefix("tag=").unwrap().parse().unwrap();
    let rows: Vec<usize> = model["features"].as_array().unwrap().iter().map(tag).collect();
    assert_eq!(model["rows"]["train"], rows.len());
    rows
}

#[test]
fn changing_a_row_changes_the_parameters_only_if_it_trains() {
    const ROWS: usize = 30;
    // The change reaches the scale and mean of `x`, the fill value of `gappy`, the levels, and the target.
    for (usual, changed) in [(noisy_line as fn(usize) -> String, "1e9,new,1e9,1e9"), (overlapping, "1e9,new,1e9,maybe")]
    {
        let line = |row: usize| {
            let gappy = if row.is_multiple_of(4) { String::new() } else { noise(row, 2).to_string() };
            format!("{gappy},{},{}", ["red", "blue", "green"][row % 3], usual(row))
        };
        let folder = Folder::new();
        let fit = |spoilt: usize| {
            let line = |row| format!("{row},{}", if row == spoilt { changed.into() } else { line(row) });
            let model =
                folder.write("t.csv", table("tag,gappy,colour,x,y", ROWS, line)).model("t.csv --target y --drop tag");
            let learned = ["model", "optimisation", "classes", "features", "coefficients", "intercept"];
            let filled = folder.predict("gappy,colour,x\n,red,\n").rows.remove(0);
            (
                learned.map(|field| model[field].clone()),
                filled[..if model["classes"].is_null() { 1 } else { 2 }].to_vec(),
            )
        };
        let original = fit(ROWS);
        let training = training_rows(&folder, "");
        assert_eq!(training.len(), 24);
        for row in 0..ROWS {
            assert_eq!(fit(row) != original, training.contains(&row), "row {row} of `{changed}`");
        }
    }
}

#[test]
fn no_patient_is_on_both_sides() {
    let folder = Folder::with(table("tag,patient,y", 200, |row| format!("{row},p{},{}", row % 10, noise(row, 0))));
    for seed in 0..5 {
        let mut sizes = [0; 10];
        training_rows(&folder, &format!("--group patient --seed {seed}")).iter().for_each(|row| sizes[row % 10] += 1);
        sizes.sort_unstable();
        assert_eq!(sizes, [0, 0, 20, 20, 20, 20, 20, 20, 20, 20]);
    }
}

#[test]
fn training_dates_are_strictly_earlier() {
    let days: Vec<&str> = [("2024-02-01", 7), ("2023-12-31", 3), ("2024-01-15", 50)]
        .iter()
        .flat_map(|&(day, rows)| vec![day; rows])
        .collect();
    let folder = Folder::with(table("tag,day,y", 60, |row| format!("{row},{},{}", days[row], noise(row, 0))));
    assert_eq!(training_rows(&folder, "--time day"), Vec::from_iter(7..60));
}

#[test]
fn the_seed_and_the_share_set_the_split() {
    let folder = Folder::with(table("tag,x,y", 100, |row| format!("{row},{}", noisy_line(row))));
    assert_eq!(training_rows(&folder, ""), training_rows(&folder, "--seed 0 --holdout 0.2"));
    assert_ne!(training_rows(&folder, ""), training_rows(&folder, "--seed 1"));
    assert_eq!(training_rows(&folder, "--holdout 0.35").len(), 65);
}

#[test]
fn the_saved_model_is_the_one_that_was_measured() {
    let rows = table("tag,x,y", 200, |row| format!("{row},{}", noisy_line(row)));
    let folder = Folder::with(&rows);
    let training = training_rows(&folder, "");
    let fit = folder.fit("t.csv --target y");
    let (predicted, truth) = (folder.predict(&rows).numbers("prediction"), Csv::parse(&rows).numbers("y"));
    let squares = (0..200).filter(|row| !training.contains(row)).map(|row| (predicted[row] - truth[row]).powi(2));
    assert_close(&[number(&fit["holdout"]["rmse"])], &[(squares.sum::<f64>() / 40.0).sqrt()], 1e-14);
}

#[test]
fn a_class_of_one_row_is_reported_and_keeps_its_column() {
    let rows = table("x,y", 11, |row| format!("{row}.5,{}", &"aaaaabccccc"[row..=row]));
    let folder = Folder::with(&rows);
    assert_says(
        &folder.fit("t.csv --target y --holdout 0")["notices"].to_string(),
        &["fewer than 5 training rows: `b`"],
    );
    let predicted = folder.predict("x\n-20\n30\n");
    assert_eq!(predicted.header, ["prediction", "p_a", "p_b", "p_c"]);
    assert_eq!(predicted.texts("prediction"), ["a", "c"]);
    assert!(predicted.numbers("p_a")[0] > 0.5 && predicted.numbers("p_c")[1] > 0.5);
}

#[test]
fn a_class_that_training_never_saw_counts_as_wrong() {
    let folder = Folder::with("x,y\n-2,no\n-1,no\n1,yes\n2,yes\n");
    let fit = folder
        .write("test.csv", "x,y\n-3,no\n3,yes\n4,yes\n5,maybe\n")
        .fit("t.csv --target y --lambda 0.1 --test test.csv");
    assert_eq!((&fit["classes"], &fit["holdout"]["error"]), (&json!(["no", "yes"]), &json!(0.25)));
    assert_says(&fit["notices"].to_string(), &["never saw"]);
}

#[test]
fn a_model_is_saved_only_if_its_certificate_meets_the_gate() {
    let (folder, fit) = (Folder::new(), "fit penguins.csv --target species --model logistic --lambda 0.01 --out m.mlt");
    let upper = number(&folder.run(&format!("{fit} --json")).json()["certificate"]["upper"]);
    folder.write("m.mlt", "the model in service");
    for (options, says) in [
        (format!("--max-error {}", upper.next_down()), "the bound for the model is"),
        ("--max-error 0.9 --holdout 0".into(), "the model has no certificate"),
    ] {
        let run = folder.run(&format!("{fit} {options}"));
        assert_eq!((run.status, &folder.read("m.mlt")[..]), (Some(3), &b"the model in service"[..]));
        assert_says(&run.err, &[says]);
        assert!(run.out.contains("Not met") && !run.out.contains("Saved"), "{}", run.out);
    }
    let met = folder.run(&format!("{fit} --max-error {upper} --json")).json();
    assert_eq!(met["gate"], json!({"limit": upper, "met": true}));
    assert_eq!(folder.run("inspect m.mlt --json").json()["certificate"], met["certificate"]);
}
