//! Trees, forests and AdaBoost, through a saved model.

use serde_json::json;

use crate::support::*;

const ALL_ROWS: &str = "t.csv --target y --task classification --holdout 0";

#[test]
fn neighbouring_tiny_and_huge_values_are_split() {
    for (low, high) in [("1.0000000000000002", "1.0000000000000004"), ("0", "1e-9"), ("1e308", "1.7e308")] {
        let rows = format!("x,y\n{low},a\n{high},b\n");
        let folder = Folder::with(&rows);
        for model in ["tree", "tree --prune none", "adaboost", "boost --trees 5 --min-leaf 1"] {
            folder.fit(&format!("{ALL_ROWS} --features x --model {model}"));
            assert_eq!(folder.predict(&rows).texts("prediction"), ["a", "b"], "{model} on {low} and {high}");
        }
    }
}

#[test]
fn ties_go_to_the_earliest_column_and_class_for_any_seed() {
    let folder = Folder::with("p,q,y\n0.5,0.5,b\n0.5,0.5,a\n1.5,1.5,b\n1.5,1.5,b\n");
    for seed in 0..4 {
        let model = folder.model(&format!("{ALL_ROWS} --model tree --prune none --seed {seed}"));
        assert_eq!(model["importances"], json!([{"column": "p", "share": 1.0}, {"column": "q", "share": 0.0}]));
        assert_eq!(folder.predict("p,q\n0.5,1.5\n1.5,0.5\n").texts("prediction"), ["a", "b"]);
    }
}

#[test]
fn xor_is_fitted_exactly() {
    for copies in [1, 30] {
        let rows = table("p,q,y", 4 * copies, |row| format!("{},{},{}", row & 1, row >> 1 & 1, (row ^ row >> 1) & 1));
        let folder = Folder::with(&rows);
        assert_eq!(folder.fit(&format!("{ALL_ROWS} --model tree"))["model"]["trees"]["leaves"], 4);
        assert_eq!(folder.predict(&rows).texts("prediction"), Csv::parse(&rows).texts("y"));
    }
}

/// Returns ten columns, of which the first two decide the class but for some noise.
fn ten_columns(first: usize, rows: usize) -> String {
    table("a,b,c,d,e,f,g,h,i,j,y", rows, |at| {
        let cell = |column| noise(first + at, column);
        let class = u8::from(cell(0) + cell(1) + 0.3 * cell(10) > 0.0);
        (0..10).map(|column| format!("{},", cell(column))).collect::<String>() + &class.to_string()
    })
}

#[test]
fn the_trees_of_forests_differ_within_and_between_seeds() {
    let folder = Folder::with(ten_columns(0, 200));
    // A forest starts with the trees of any smaller one, so the growth of its total vote shows each tree's own.
    let votes = |seed: u64, trees: u32| -> Vec<f64> {
        folder.fit(&format!("{ALL_ROWS} --model forest --trees {trees} --seed {seed}"));
        let predicted = folder.predict(&ten_columns(200, 200));
        predicted
            .numbers(predicted.header.last().unwrap())
            .iter()
            .map(|share| (share * f64::from(trees)).round())
            .collect()
    };
    let mut members: Vec<Vec<f64>> = Vec::new();
    for (seed, trees) in [1, 2].into_iter().flat_map(|seed| [1, 2, 3, 50].map(|trees| (seed, trees))) {
        let before = if trees == 1 { vec![0.0; 200] } else { votes(seed, trees - 1) };
        let own: Vec<f64> = votes(seed, trees).iter().zip(before).map(|(all, before)| all - before).collect();
        assert!(own.iter().all(|vote| [0.0, 1.0].contains(vote)) && !members.contains(&own), "{seed}, {trees}");
        members.push(own);
    }
}

#[test]
fn adaboost_stops_at_a_perfect_stump_and_stays_finite_on_noise() {
    let noisy = table("x,y", 60, |row| format!("{},{}", noise(row, 0), u8::from(noise(row, 1) > 0.0)));
    for (rows, rounds, kept) in [("x,y\n1,0\n2,0\n3,1\n4,1\n", 100, 1), (&noisy, 5000, 5000)] {
        let folder = Folder::with(rows);
        let fit = folder.fit(&format!("{ALL_ROWS} --features x --model adaboost --trees {rounds}"));
        let (trees, predicted) = (&fit["model"]["trees"], folder.predict(rows));
        assert!(trees["trees"] == kept && number(&trees["training_bound"]) < 0.01, "{trees}");
        assert_eq!(predicted.texts("prediction"), Csv::parse(rows).texts("y"));
        assert!(predicted.numbers(predicted.header.last().unwrap()).iter().all(|share| (0.0..=1.0).contains(share)));
        assert_says(folder.run("inspect m.mlt").ok(), &["AdaBoost on 1 feature", "training error", "least margin"]);
    }
}

#[test]
fn rules_name_columns_levels_logarithms_and_gaps() {
    let folder = Folder::with(table("town,pay,y", 120, |row| {
        let (town, pay) = (["Bath", "Hull", "York"][row % 3], ["1", "1", "100", "100", ""][row % 5]);
        format!(
            "{town},{pay},{}",
            if town == "Hull" {
                "no"
            } else if pay == "1" {
                "low"
            } else {
                "high"
            }
        )
    }));
    let model = folder.model(&format!("{ALL_ROWS} --model tree --log pay"));
    let mut rules: Vec<&str> = model["rules"].as_array().unwrap().iter().map(|rule| rule.as_str().unwrap()).collect();
    rules.sort_unstable();
    let expected = [
        "if town is Hull then no [33.3% of the rows, 100% right]",
        "if town is not Hull and ln(pay) <= 2.30258509299405 then low [26.7% of the rows, 100% right]",
        "if town is not Hull and ln(pay) > 2.30258509299405 (or missing) then high [40% of the rows, 100% right]",
    ];
    assert_eq!(rules, expected);
    assert_eq!(folder.predict("town,pay\nRye,\nRye,9\nHull,\n").texts("prediction"), ["high", "low", "no"]);
    let page = folder.run("inspect m.mlt");
    assert_says(page.ok(), &[&["classification tree on 4 features; 3 leaves", "Importances"], &expected[..]].concat());
}

#[test]
fn the_words_of_a_text_count_towards_their_column() {
    let folder = Folder::with(table("x,note,y", 200, |row| {
        let word = ["free", "prize", "lunch", "meeting"][row % 4];
        format!("{},about the {word} today,{}", noise(row, 0), if row % 4 < 2 { "spam" } else { "ham" })
    }));
    let model = folder.model(&format!("{ALL_ROWS} --model tree --text note"));
    assert_eq!(model["importances"], json!([{"column": "note", "share": 1.0}, {"column": "x", "share": 0.0}]));
    assert_says(&model["rules"].to_string(), &["note:free >", "then spam"]);
}

#[test]
fn the_bound_of_a_forest_is_on_the_hard_vote_that_predicts() {
    let folder = Folder::with(ten_columns(0, 3000));
    let options = "--target y --model forest --trees 25 --bound pac-bayes";
    let (fit, new) = (folder.fit(&format!("t.csv {options}")), ten_columns(3000, 2000));
    let (predicted, truth) = (folder.predict(&new), Csv::parse(&new));
    let wrong = predicted.texts("prediction").into_iter().zip(truth.texts("y")).filter(|(ours, y)| ours != y).count();
    let upper = number(&fit["certificate"]["upper"]);
    assert!((wrong as f64) < 2000.0 * upper && upper < 0.45, "{wrong} against {upper}");
    assert_eq!((&fit["certificate"]["method"], &fit["rows"]["train"]), (&json!("pac-bayes"), &json!(3000)));
    assert_says(folder.run("inspect m.mlt").ok(), &["majority vote", "25 trees", "out of bag"]);
    assert_repeatable(&folder, "t.csv", options);
    folder.run(&format!("fit t.csv {options} --balanced")).bad_usage(&["cannot go with --balanced"]);
    folder.write("few.csv", ten_columns(0, 5)).run(&format!("fit few.csv {options}")).bad_data(&["just 1 of the rows"]);
}
