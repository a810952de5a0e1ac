//! `mlt lab`, and the tour that is built on it.

use std::path::Path;
use std::{env, fs};

use serde_json::json;

use crate::support::{Folder, assert_says, number};

const TOUR: &str = include_str!("../../../../docs/tour.md");

#[test]
fn the_list_names_every_experiment_with_its_parameters() {
    let folder = Folder::new();
    let list = folder.run("lab --json").json();
    assert_eq!(list["experiments"], json!(Vec::from_iter(mlt_lab::EXPERIMENTS.iter().map(|each| each.name))));
    assert_eq!(list["details"]["coin"]["parameters"][0]["default"], 100);
    assert_says(folder.run("lab").ok(), &["coin how often a sample mean strays", "tosses=100 bias=0.5", "bounds"]);
}

#[test]
fn a_run_follows_its_parameters_and_its_seed_on_any_number_of_threads() {
    let run = |options: &str| {
        Folder::new().run(&format!("lab coin --set tosses=25 --set trials=9e3 --json {options}")).json()
    };
    let first = run("--seed 1 --threads 1");
    assert_eq!(first, run("--seed 1 --threads 3"));
    assert_ne!(first["rows"], run("--seed 2")["rows"]);
    assert_eq!(first["parameters"], json!({"tosses": 25, "bias": 0.5, "trials": 9000}));
    assert_eq!(first["columns"], json!(["distance", "measured", "exact", "Hoeffding"]));
    // Straying by 0.4 in 25 tosses takes at most 2 heads or tails, which 2(1 + 25 + 300) sequences have.
    assert!((number(&first["rows"][9][2]) * 2_f64.powi(25) - 652.0).abs() < 1e-6);
}

#[test]
fn bad_names_and_values_are_usage_errors_that_say_what_would_do() {
    let folder = Folder::new();
    for (line, message) in [
        ("lab shatering", "the nearest names are `shattering`"),
        ("lab lunch", "the nearest names are `no-free-lunch`"),
        ("lab coin --set trails=5", "no parameter `trails`; it has `trials`"),
        ("lab coin --set tosses=5", "`tosses` must be a whole number from 10 to 2000, but is 5"),
        ("lab coin --set tosses=20.5", "a whole number"),
        ("lab coin --set bias=-1", "a number from 0.01 to 0.99"),
        ("lab coin --set bias=nan", "a finite number"),
        ("lab coin --set bias", "a parameter and its value"),
        ("lab --set bias=0.1", "<NAME>"),
        ("lab --svg out", "<NAME>"),
        ("lab --report out.html", "<NAME>"),
        ("lab srm --svg . --report srm-2.svg", "would overwrite"),
    ] {
        folder.run(line).bad_usage(&[message]);
    }
    folder.run("lab coin --svg penguins.csv").bad_data(&["penguins.csv: cannot make the folder"]);
    folder.run("lab coin --report missing/coin.html").bad_data(&["coin.html"]);
}

#[test]
fn figures_and_a_report_are_written_beside_the_same_table() {
    let folder = Folder::new();
    let drawn = folder.run("lab bounds --set rows=300 --svg out/slides --report out/page.html");
    assert_eq!(drawn.ok(), folder.run("lab bounds --set rows=300").ok());
    let text = |name: &str| String::from_utf8(folder.read(name)).unwrap();
    assert_says(&text("out/slides/bounds.svg"), &["<svg", "Rademacher"]);
    assert_says(&text("out/slides/bounds-2.svg"), &["<svg", "hypergeometric"]);
    assert_says(&text("out/page.html"), &["Each bound falls below", "<svg", "Measurements", "mlt lab bounds"]);
}

/// Runs the command of each stop of the tour. What its text sets in bold must be printed, and its figure must have the
/// title of the one drawn. Coordinates are not compared, since rounding-level errors differ between CPUs;
/// `cargo xtask snapshots` redraws them.
#[test]
fn the_tour_quotes_what_its_commands_print() {
    let (folder, docs) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs"));
    let mut visited = Vec::new();
    for stop in TOUR.split("\n### ").skip(1) {
        let command = stop.lines().find_map(|line| line.strip_prefix("mlt ")).unwrap();
        let run = folder.run(&format!("{command} --svg tour"));
        let printed: Vec<&str> = run.ok().split_whitespace().collect();
        for quoted in stop.split("**").skip(1).step_by(2) {
            assert!(printed.contains(&quoted), "the tour quotes {quoted}, but `mlt {command}` prints\n{}", run.out);
        }
        let figure =
            stop.split("](").find(|link| link.starts_with("tour/")).and_then(|link| link.split(')').next()).unwrap();
        if env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            fs::write(docs.join(figure), folder.read(figure)).unwrap();
        }
        let title = |root: &Path| {
            let svg = fs::read_to_string(root.join(figure)).unwrap();
            svg.split_once("</title>").and_then(|(before, _)| before.rsplit('>').next()).unwrap().to_owned()
        };
        assert_eq!(title(&docs), title(folder.root()), "run `cargo xtask snapshots`");
        visited.extend(command.split_whitespace().nth(1));
    }
    assert_eq!(visited, Vec::from_iter(mlt_lab::EXPERIMENTS.iter().map(|experiment| experiment.name)));
}
