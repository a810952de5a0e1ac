//! What each column becomes: by judgement, and as the options say.

use serde_json::json;

use crate::support::*;

/// Returns rows of `x,y` with a `low` label for the first `lows` of 40, then a `high` one, in a scrambled order.
fn two_classes([low, high]: [&str; 2], lows: usize, first: usize) -> String {
    table("x,y", 40, |row| {
        let place = (first + 17 * row) % 40;
        format!("{place}.5,{}", if place < lows { low } else { high })
    })
}

#[test]
fn classes_are_sorted_and_spelt_as_in_the_file_whatever_comes_first_or_most() {
    for labels in
        [["ham", "spam"], ["1", "2"], ["-1", "7"], ["9", "10"], ["-1", "+1"], ["0.0", "1.0"], ["FALSE", "TRUE"]]
    {
        for (lows, first) in [(30, 0), (10, 39)] {
            let folder = Folder::with(two_classes(labels, lows, first));
            let model = folder.model("t.csv --target y --lambda 0.01");
            assert_eq!(model["classes"], json!(labels));
            assert_eq!(model["holdout"]["classes"][1]["name"], labels[1]);
            assert!(model["coefficients"].as_array().unwrap().len() == 1 && parameters(&model)[1] > 0.0);

            let predicted = folder.predict("x\n-5\n45\n");
            assert_eq!(predicted.texts("prediction"), labels);
            assert!(predicted.numbers(&format!("p_{}", labels[1]))[1] > 0.5);
        }
    }
}

#[test]
fn at_most_twenty_whole_numbers_are_classes_unless_the_options_say_otherwise() {
    for (distinct, options, task) in [
        (20, "", "classification"),
        (21, "", "regression"),
        (20, "--task regression", "regression"),
        (20, "--model linear", "regression"),
        (21, "--task classification", "classification"),
        (21, "--model logistic", "classification"),
    ] {
        let folder = Folder::with(table("x,y", 210, |row| format!("{},{}", noise(row, 0), row % distinct)));
        assert_eq!(folder.fit(&format!("t.csv --target y --lambda 1 {options}"))["task"], task, "{distinct} {options}");
    }
}

#[test]
fn useless_columns_are_left_out_with_the_reason_and_a_coefficient_of_zero() {
    let line = |row: usize| format!("{},u{row:x}z,7,,the note on row {row},{}", row + 1, noisy_line(row));
    let folder = Folder::with(table("n,code,same,blank,note,x,y", 100, line));
    let fit = folder.fit("t.csv --target y");
    let reasons = [("n", "row number"), ("code", "an id"), ("same", "constant"), ("blank", "empty")];
    for (name, reason) in reasons {
        assert_says(&column(&fit, name)["reason"].to_string(), &[reason]);
    }
    let text = folder.run("fit t.csv --target y");
    assert_says(text.ok(), &["Left out n (a row number)"]);
    assert_says(&text.err, &["`n`, `code`", "--features"]);
    assert_eq!(column(&fit, "note")["role"], "text");

    let model = folder.model("t.csv --target y --drop blank,note");
    assert_eq!(model["features"], json!(["n", "same", "x"]));
    assert_close(&parameters(&model), &[1.0, 0.0, 0.0, 2.0], 0.05);
    assert_eq!(parameters(&model)[1..3], [0.0, 0.0]);
    assert_eq!(folder.predict("x\n0\n").rows.len(), 1);
}

#[test]
fn a_row_number_is_used_if_it_is_named_or_alone() {
    let folder = Folder::with(table("n,x,y", 100, |row| format!("{},{},{}", row + 1, noise(row, 0), 3 * row + 5)));
    for (options, expected) in [("--features n,x", &[2.0, 3.0, 0.0][..]), ("--drop x", &[2.0, 3.0])] {
        assert_close(
            &parameters(&folder.model(&format!("t.csv --target y {options} {LEAST_SQUARES}"))),
            expected,
            1e-12,
        );
    }
}

#[test]
fn columns_go_by_name_in_any_case_or_by_number_and_keep_the_order_of_the_file() {
    // Rows that differ only in dropped columns would count as repeats, and so be split in another way.
    let folder = Folder::new();
    let model = folder.model("penguins.csv --target species --features bill_length_mm,body_mass_g --independent-rows");
    assert_eq!(model["features"], json!(["bill_length_mm", "body_mass_g"]));
    for options in ["--target SPECIES --features Body_Mass_G,3", "--target 1 --drop 2,4,5,sex,year"] {
        assert_eq!(folder.model(&format!("penguins.csv {options} --independent-rows")), model);
    }
}

#[test]
fn logarithms_recover_a_power_law_and_predict_in_the_targets_units() {
    let folder = Folder::with(table("mass,rate", 10, |row| format!("{},{}", (row + 1).pow(4), 3 * (row + 1).pow(3))));
    let model = folder.model("t.csv --target rate --log mass,rate --lambda 0 --holdout 0");
    assert_close(&parameters(&model), &[3_f64.ln(), 0.75], 1e-12);
    assert_close(&folder.predict("mass\n160000\n").numbers("prediction"), &[24_000.0], 1e-12);
    folder.pipe("mass\n1\n0\n", "predict m.mlt -").bad_data(&["row 2", "`mass`", "logarithm"]);
    for name in ["mass", "rate"] {
        let run =
            folder.pipe("mass,rate\n1,2.5\n-1,0\n3,4\n", &format!("fit - --target rate --holdout 0 --log {name}"));
        run.bad_data(&["row 2", name, "logarithm"]);
    }
}

#[test]
fn numbers_can_be_read_as_categories() {
    let model = Folder::new().model("penguins.csv --target body_mass_g --features year --category year");
    assert_eq!(model["features"], json!(["year=2007", "year=2008", "year=2009"]));
}

#[test]
fn a_missing_value_takes_the_training_mean_and_its_spelling_is_saved() {
    let folder = Folder::with("x,y\n1,2.5\n2,4.5\n-999.00,6.5\n6,12.5\n4,-999\n");
    let model = folder.model(&format!("t.csv --target y --missing -999 {LEAST_SQUARES}"));
    assert_eq!(model["rows"]["skipped"], 1);
    assert_close(&parameters(&model), &[0.5, 2.0], 1e-12);
    assert_close(&folder.predict("x\n-999\nNA\n100\n").numbers("prediction"), &[6.5, 6.5, 200.5], 1e-12);
}

#[test]
fn every_layout_of_a_table_gives_the_same_model() {
    let folder = Folder::new();
    let expected = folder.model("penguins.csv --target 1")["coefficients"].clone();
    let body = PENGUINS.split_once('\n').unwrap().1;
    for (contents, options) in [
        (PENGUINS.replace(',', ";").replace('.', ","), ""),
        (PENGUINS.replace(',', "\t").replace('\n', "\r\n"), ""),
        (PENGUINS.replace(',', " \t "), ""),
        (PENGUINS.replace(',', ":"), "--delimiter : --header --format table"),
        (body.into(), ""),
        (format!("Palmer,Station\n\n{body}"), "--skip 2 --no-header"),
    ] {
        let model = folder.write("t.csv", &contents).model(&format!("t.csv --target 1 {options}"));
        assert_eq!(model["coefficients"], expected, "{}", &contents[..150]);
    }
}

/// Returns rows of `y = age + 10 pay`, as `line` writes each from its number, age, pay and y.
fn wages(header: &str, line: impl Fn(usize, [f64; 3]) -> String) -> String {
    table(header, 24, |row| {
        let (age, pay) = (40.0 + 9.0 * noise(row, 0), 4.0 + noise(row, 1));
        line(row, [age, pay, age + 10.0 * pay])
    })
}

#[test]
fn an_unnamed_index_changes_neither_the_model_nor_how_columns_are_found() {
    let folder = Folder::with(wages("age,pay,y", |_, [age, pay, y]| format!("{age},{pay},{y}")));
    folder.write("test.csv", wages(",pay,age,y", |row, [age, pay, y]| format!("{row},{pay},{age},{y}")));
    folder.fit(&format!("t.csv --target y --test test.csv {LEAST_SQUARES}"));
    let plain = folder.run("predict m.mlt t.csv");
    let indices: [fn(usize) -> String; 4] =
        [|row| row.to_string(), |row| (row * 37 % 101).to_string(), |row| (row % 8).to_string(), |_| String::new()];
    for index in indices {
        folder.write("i.csv", wages(",age,pay,y", |row, [age, pay, y]| format!("{},{age},{pay},{y}", index(row))));
        folder.fit(&format!("i.csv --target y --test test.csv {LEAST_SQUARES}"));
        assert_eq!(folder.run("predict m.mlt t.csv").ok(), plain.ok());
        for new in ["pay,age\n5,30\n", ",pay,age\n0,5,30\n", "\"age\",\"pay\"\n\"1\",30,5\n", "pay,,age\n5,,30\n"] {
            assert_close(&folder.predict(new).numbers("prediction"), &[80.0], 1e-9);
        }
    }
}

#[test]
fn an_unnamed_feature_is_found_beside_its_neighbour_and_an_index_is_not_taken_for_it() {
    let folder = Folder::with(wages("age,,y", |_, [age, pay, y]| format!("{age},{pay},{y}")));
    folder.model(&format!("t.csv --target y {LEAST_SQUARES}"));
    for new in ["age,\n30,5\n", ",age,,z\n0,30,5,1\n", "30,5\n"] {
        assert_close(&folder.predict(new).numbers("prediction"), &[80.0], 1e-9);
    }
    folder.pipe(",age\n0,30\n", "predict m.mlt -").bad_data(&["unnamed column", "column 2"]);

    folder.model(&format!("t.csv --skip 1 --target 3 {LEAST_SQUARES}"));
    folder.pipe(",age,pay\n0,30,5\n", "predict m.mlt -").bad_data(&["column 1 has no name", "index"]);
}
