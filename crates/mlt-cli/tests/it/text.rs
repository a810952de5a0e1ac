//! Snapshots of what people read.
//!
//! Invariant: no snapshot depends on the CPU or on a solver's path. The penalty is given and the tolerance is tight,
//! the figures of training are masked, and parameters are rounded.

use insta::assert_snapshot;

use crate::support::*;

const LABEL: usize = 13;

/// Masks the ending and the numbers under `Training`, joins its lines, and rounds the parameters.
fn steady(page: &str) -> String {
    let (mut text, mut entry) = (String::new(), "");
    for line in page.lines() {
        let (label, body) = line.split_at(LABEL.min(line.len()));
        let continues = !line.is_empty() && label.trim().is_empty();
        entry = if continues { entry } else { label.trim() };
        let words = body.split_whitespace();
        text += &match entry {
            "Training" if continues => words.map(|word| format!(" {}", masked(word))).collect(),
            "Training" => format!("\n{label}{}", words.map(masked).collect::<Vec<_>>().join(" ")),
            "Parameters" => format!("\n{label}{}", words.map(rounded).collect::<Vec<_>>().join("  ")),
            _ => format!("\n{line}"),
        };
    }
    let endings = ["Solved exactly", "Converged in # steps", "Converged in # step"];
    endings.iter().fold(text.trim_start().into(), |text: String, ending| text.replace(ending, "[Solved or converged]"))
}

fn masked(word: &str) -> String {
    let figure = word.trim_end_matches(['.', ',']);
    if figure.parse::<f64>().is_ok() { format!("#{}", &word[figure.len()..]) } else { word.into() }
}

fn rounded(word: &str) -> String {
    word.parse::<f64>().map_or(word.into(), |value| format!("{value:.1e}"))
}

#[test]
fn fit_and_inspect_of_classes_and_of_numbers() {
    for (name, target) in [("classes", "species"), ("numbers", "body_mass_g")] {
        let folder = Folder::new();
        let fit = folder.run(&format!("fit penguins.csv --target {target} --lambda 0.01 --tol 1e-12 --out m.mlt"));
        assert_snapshot!(format!("fit_{name}"), steady(fit.ok()));
        assert_snapshot!(format!("inspect_{name}"), steady(folder.run("inspect m.mlt").ok()));
        assert_eq!(fit.err, "");
    }
}

#[test]
fn fit_of_a_power_law_by_least_squares() {
    let columns = "--target body_mass_g --features flipper_length_mm --log body_mass_g,flipper_length_mm";
    let fit = Folder::new().run(&format!("fit penguins.csv {columns} --lambda 0"));
    assert_snapshot!("fit_power_law", steady(fit.ok()));
}

#[test]
fn a_penalty_that_was_not_given_is_said_to_be_chosen() {
    assert_says(Folder::new().run("fit penguins.csv --target species").ok(), &["chosen by validation"]);
}

#[test]
fn every_help_ends_with_examples() {
    let folder = Folder::new();
    for name in ["mlt", "fit", "predict", "inspect", "cluster", "pca", "certify", "plan", "approx"] {
        let help = folder.run(&format!("{} --help", name.replace("mlt", "")));
        assert!(help.ok().rsplit("\n\n").next().unwrap().starts_with("Examples:\n  mlt "), "{}", help.out);
        assert_snapshot!(format!("help_{name}"), help.out);
    }
}
