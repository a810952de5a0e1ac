//! `mlt bound`.

use crate::support::*;

#[test]
fn a_bound_comes_with_its_statement_and_is_rounded_up() {
    let (folder, line) = (Folder::new(), "bound clopper-pearson --errors 5 --n 1e2");
    assert_says(folder.run(line).ok(), &["Binomial", "Clopper and Pearson", "delta = 0.05", "Value 0.102254"]);
    let answer = folder.run(&format!("{line} --json")).json();
    assert!((0.0..1e-10).contains(&(number(&answer["value"]) - 0.102_253_377_643_274_5)));
    assert_eq!(answer["vacuous"], false);
}

#[test]
fn integers_stay_integers() {
    let answer = Folder::new().run("bound --json conformal-rank --n 99 --coverage 0.07").json();
    assert_eq!(answer["value"].as_u64(), Some(7));
}

#[test]
fn a_vacuous_bound_is_called_vacuous() {
    let folder = Folder::new();
    assert_says(folder.run("bound vc --risk 0 --d 100 --n 50").ok(), &["1, which is vacuous"]);
    assert!(!folder.run("bound vc --risk 0 --d 100 --n 1e6").ok().contains("vacuous"));
    assert_eq!(folder.run("bound tolerance-rank --n 58 --coverage 0.95 --json").json()["vacuous"], true);
}

#[test]
fn at_most_finds_the_rows() {
    let (folder, line) = (Folder::new(), "bound clopper-pearson --errors 0 --at-most 0.01");
    assert_says(folder.run(line).ok(), &["299, the least n"]);
    assert_eq!(folder.run(&format!("{line} --json")).json()["n"], 299);
}

#[test]
fn every_kind_is_listed_and_its_help_names_its_arguments() {
    let folder = Folder::new();
    let list = folder.run("bound");
    for theorem in mlt_theory::catalogue::all() {
        assert_says(list.ok(), &[theorem.name, theorem.summary]);
        let help = folder.run(&format!("bound {} --help", theorem.name));
        theorem.arguments.iter().for_each(|argument| assert_says(help.ok(), &[&format!("--{} ", argument.name)]));
    }
    assert_eq!(folder.run("bound --json").json()["kinds"][0]["kind"], "clopper-pearson");
}

#[test]
fn bad_usage_is_explained() {
    let folder = Folder::new();
    for (line, says) in [
        ("hoefding", "hoeffding"),
        ("kl --risk 0.1", "--n"),
        ("kl --risk 0.1 --n 10 --errors 1", "--errors"),
        ("kl --risk -0.1 --n 10", "from 0 to 1"),
        ("kl --risk 0.1 --n 10.5", "whole number"),
        ("kl --risk 0.1 --n 10 --delta 1", "`delta`"),
        ("kl --risk 0.1 --n 10 --at-most 0.2", "cannot be used with"),
        ("kl --risk 0.3 --at-most 0.2", "10^15 rows"),
        ("vc --risk 0 --n 10 --d 2 --class cubes", "half-spaces"),
    ] {
        folder.run(&format!("bound {line}")).bad_usage(&[says]);
    }
}
