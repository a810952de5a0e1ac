//! What all commands share: JSON, exit statuses, pipes, safe output and repeatable bytes.

use std::io::{Read, Write};

use serde_json::json;

use crate::support::*;

#[test]
fn the_json_of_a_fit_has_the_documented_fields() {
    let folder = Folder::new();
    let fit = folder.fit(&format!("penguins.csv --target species {LINEAR}"));
    assert_eq!(fit["rows"], json!({"read": 344, "skipped": 0, "train": 275, "holdout": 69}));
    for (field, expected) in [
        ("/task", json!("classification")),
        ("/model/kind", json!("logistic")),
        ("/optimisation/status", json!("converged")),
        ("/certificate/quantity", json!("error")),
        ("/certificate/method", json!("clopper-pearson")),
        ("/certificate/delta", json!(0.05)),
        ("/certificate/n", json!(69)),
    ] {
        assert_eq!(fit.pointer(field), Some(&expected), "{field}");
    }
    assert!(fit["certificate"]["assumptions"][0].is_string());
    assert!((0.0..number(&fit["optimisation"]["objective"])).contains(&number(&fit["optimisation"]["gap"])));
    assert!((number(&fit["holdout"]["error"])..0.12).contains(&number(&fit["certificate"]["upper"])));
    let [read, fitting, score, total] = ["read", "fit", "score", "total"].map(|stage| number(&fit["seconds"][stage]));
    assert!(read.min(fitting).min(score) >= 0.0 && read + fitting + score <= total);

    let fit = folder.fit(&format!("penguins.csv --target body_mass_g {LINEAR}"));
    assert_eq!((&fit["task"], &fit["model"]["kind"]), (&json!("regression"), &json!("linear")));
    assert!(number(&fit["holdout"]["rmse"]) < number(&fit["holdout"]["baseline"]) / 2.0);
}

#[test]
fn arguments_that_are_wrong_for_any_data_are_bad_usage() {
    let folder = Folder::new();
    for (options, part) in [
        ("--colour", "--colour"),
        ("--model oracle", "logistic"),
        ("--lambda -1", "lambda"),
        ("--lambda NaN", "lambda"),
        ("--tol -1", "tol"),
        ("--holdout 1", "holdout"),
        ("--holdout -0.1", "holdout"),
        ("--delta 0", "delta"),
        ("--delta 1", "delta"),
        ("--threads 0", "threads"),
        ("--threads 1000000", "threads"),
        ("--seed -1", "seed"),
        ("--range 2,1", "range"),
        ("--range 0,inf", "range"),
        ("--header --no-header", "--header"),
        ("--labels penguins.csv", "--labels"),
        ("--test-labels penguins.csv", "--test"),
        ("--model linear --task classification", "--task"),
        ("--balanced --range 0,1", "--balanced"),
        ("--independent-rows --group island", "--independent-rows"),
        ("--features species", "target"),
        ("--features year --drop year", "--drop"),
        ("--out -", "--out"),
    ] {
        folder.run(&format!("fit penguins.csv --target species {options}")).bad_usage(&[part]);
    }
    folder.run("").bad_usage(&["Usage"]);
    folder.run("fit penguins.csv").bad_usage(&["--target"]);
    folder.run("predict m.mlt").bad_usage(&["DATA"]);
    folder.pipe(PENGUINS, "fit - --target species --test -").bad_usage(&["standard input"]);
}

#[test]
fn standard_input_is_read_as_a_file_is() {
    let folder = Folder::new();
    folder.fit("penguins.csv --target species");
    assert_says(folder.pipe(PENGUINS, "fit - --target species --out piped.mlt").ok(), &["standard input"]);
    assert_eq!(folder.read("piped.mlt"), folder.read("m.mlt"));
    assert_eq!(folder.predict(PENGUINS), folder.run("predict m.mlt penguins.csv").csv());
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    folder.fit("penguins.csv --target species");
    for line in ["fit - --target species", "fit - --target species --json", "predict m.mlt -", "predict m.mlt - --json"]
    {
        // Nothing is written before the input ends, so the reader is sure to have gone.
        let mut child = start(&folder, line);
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(PENGUINS.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_gives_status_130_and_no_model() {
    let folder = Folder::new();
    let mut child = start(&folder, "fit - --target y --out m.mlt");
    // This is more than a pipe holds, so the command is under way once it is written.
    let mut input = child.stdin.take().unwrap();
    input.write_all(table("x,y", 50_000, noisy_line).as_bytes()).unwrap();
    interrupt(&child);
    assert_eq!(child.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap(), 0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!folder.path("m.mlt").exists());
}

#[test]
fn an_output_never_overwrites_an_input() {
    let folder = Folder::with(PENGUINS);
    folder.fit("penguins.csv --target species");
    let model = folder.read("m.mlt");
    std::fs::hard_link(folder.path("t.csv"), folder.path("link.csv")).unwrap();
    for line in [
        "fit t.csv --target species --out t.csv",
        "fit t.csv --target species --out ./link.csv",
        "fit penguins.csv --target species --test t.csv --out t.csv",
        "fit penguins.csv --labels t.csv --out t.csv",
        "predict m.mlt t.csv --out ./t.csv",
        "predict m.mlt t.csv --out m.mlt",
    ] {
        folder.run(line).bad_data(&["input"]);
    }
    assert_eq!((folder.read("t.csv"), folder.read("m.mlt")), (PENGUINS.into(), model));
}

#[test]
fn control_characters_from_a_file_never_reach_the_terminal() {
    let line = |row| overlapping(row).replace("yes", "\x1b[2Jyes\x07") + &format!(",a \u{9b}1m note {row}");
    let folder = Folder::with(table("x\x1b[31m,y,no\x08te", 40, line));
    folder.write("bad.csv", table("x,y", 200, noisy_line) + "1\x1b[2J,1\n");
    let fitted = folder.run("fit t.csv --target y --out m.mlt");
    assert_says(fitted.ok(), &["x\\u{1b}[31m"]);
    let lines = ["inspect m.mlt", "fit t.csv --target z", "fit bad.csv --target y", "predict m.mlt bad.csv"];
    for run in lines.map(|line| folder.run(line)).into_iter().chain([fitted]) {
        let text = run.out + &run.err;
        assert!(
            text.contains("\\u{1b}") && !text.contains(|letter: char| letter.is_control() && letter != '\n'),
            "{text:?}"
        );
    }
    assert_eq!(folder.run("inspect m.mlt --json").json()["classes"][0], "\x1b[2Jyes\x07");
}

#[test]
fn wide_arrays_give_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::new();
    let signal = |row| noise(row, 0) + noise(row, 1) + noise(row, 400);
    folder.write("x.npy", npy(5000, Some(400), noise)).write("numbers.npy", npy(5000, None, |row, _| signal(row)));
    folder.write("classes.npy", npy(5000, None, |row, _| signal(row).signum()));
    assert_repeatable(&folder, "x.npy", "--labels numbers.npy --model linear");
    assert_repeatable(&folder, "x.npy", "--labels classes.npy --model logistic");
}

#[test]
fn tables_with_categories_gaps_and_copies_give_the_same_bytes_on_any_number_of_threads() {
    let line = |row: usize| {
        let (town, gappy) = (
            (30.0 * noise(row, 2)).round(),
            if row.is_multiple_of(7) { "NA".into() } else { noise(row, 3).to_string() },
        );
        format!("t{town},{gappy},{},{}", (noise(row, 0) + noise(row, 4)).round() + 0.0, noisy_line(row))
    };
    let folder = Folder::with(table("town,gappy,grade,x,y", 30_000, |row| line(row % 29_000)));
    assert_repeatable(&folder, "t.csv", "--target y --model linear");
    assert_repeatable(&folder, "t.csv", "--target grade --lambda 0.001");

    folder.write("t.csv", table("town,gappy,grade,x,y", 1_200, |row| line(row % 1_100)));
    assert_repeatable(&folder, "t.csv", "--target y --effort 0.1");
    assert_repeatable(&folder, "t.csv", "--target grade --effort 0.1");
}
