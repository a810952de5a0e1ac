//! `mlt predict`: how new columns are matched and encoded, and what is written.

use serde_json::json;

use crate::support::*;

/// Fits `y = 1 + 2·age + 3·pay`.
fn age_and_pay() -> Folder {
    let folder = Folder::with("age,pay,y\n0,0,1\n1,0,3\n0,1,4\n1,1,6\n");
    folder.fit(&format!("t.csv --target y {LEAST_SQUARES}"));
    folder
}

#[test]
fn columns_are_matched_by_name() {
    let folder = age_and_pay();
    let expected = folder.predict("age,pay\n10,100\n");
    assert_close(&expected.numbers("prediction"), &[321.0], 1e-12);
    for rows in ["pay,note,age\n100,hello,10\n", "PAY;Age;y\n100;10;oops\n"] {
        assert_eq!(folder.predict(rows), expected);
    }
    folder.pipe("age\n10\n", "predict m.mlt -").bad_data(&["`pay`"]);
}

#[test]
fn columns_without_names_are_matched_by_position_with_or_without_the_target() {
    let folder = age_and_pay();
    for rows in ["10,100\n", "10,100,0\n"] {
        assert_close(&folder.predict(rows).numbers("prediction"), &[321.0], 1e-12);
    }
    folder.pipe("1,2,3,4\n", "predict m.mlt -").bad_data(&["4 columns"]);
}

#[test]
fn a_level_keeps_its_code_and_unknown_ones_set_no_indicator() {
    let folder = Folder::with("colour,y\nblue,1.5\nred,10.5\nblue,2.5\nred,11.5\n");
    let model = folder.model("t.csv --target y --lambda 0.1 --holdout 0");
    assert_eq!(model["features"], json!(["colour=blue", "colour=red"]));
    let [intercept, blue, red] = parameters(&model)[..] else { panic!("{model}") };
    assert!(blue < red);
    let predicted = folder.predict("n,colour\n1,red\n2,teal\n3,\n").numbers("prediction");
    assert_close(&predicted, &[intercept + red, intercept, intercept], 1e-14);
}

#[test]
fn probabilities_are_the_softmax_of_the_coefficients_that_inspect_shows() {
    let folder = Folder::new();
    let model = folder.model("penguins.csv --target species --features bill_length_mm,flipper_length_mm");
    let weight = |class: usize| {
        let slope = |at: usize| number(&model["coefficients"][class][at]);
        (number(&model["intercept"][class]) + 44.0 * slope(0) + 203.0 * slope(1)).exp()
    };
    let predicted = folder.predict("bill_length_mm,flipper_length_mm\n44,203\n");
    assert_eq!(predicted.header, ["prediction", "p_Adelie", "p_Chinstrap", "p_Gentoo"]);
    let found: Vec<f64> = predicted.header[1..].iter().map(|name| predicted.numbers(name)[0]).collect();
    assert_close(&found, &[0, 1, 2].map(|class| weight(class) / (0..3).map(weight).sum::<f64>()), 1e-12);
}

#[test]
fn csv_json_and_a_file_hold_the_same_numbers_to_the_last_bit() {
    let folder = Folder::new();
    folder.fit("penguins.csv --target body_mass_g");
    let (run, json) =
        (folder.run("predict m.mlt penguins.csv"), folder.run("predict m.mlt penguins.csv --json").json());
    assert_eq!(json["columns"], json!(["prediction", "lower", "upper"]));
    let from_json: Vec<f64> = json["rows"].as_array().unwrap().iter().map(|row| number(&row[0])).collect();
    assert_eq!((from_json.len(), from_json), (344, run.csv().numbers("prediction")));
    assert_eq!(folder.run("predict m.mlt penguins.csv --out p.csv").ok(), "");
    assert_eq!(folder.read("p.csv"), run.out.as_bytes());
}

#[test]
fn kept_columns_keep_their_spelling_and_missing_values_are_blank() {
    let rows = "id,age,pay,prediction\n007,1.50,1,a\n12345678901234567890,2,NA,1e3\nNA,3,3,\n";
    let folder = age_and_pay();
    let kept = folder.pipe(rows, "predict m.mlt - --keep ID,4 --keep age").csv();
    assert_eq!(kept.header, ["prediction", "id", "input_prediction", "age"]);
    assert_eq!(kept.texts("id"), ["007", "12345678901234567890", ""]);
    assert_eq!(kept.texts("input_prediction"), ["a", "1e3", ""]);
    assert_eq!(kept.numbers("age"), [1.5, 2.0, 3.0]);
    folder.pipe(rows, "predict m.mlt - --keep name").bad_data(&["`name`"]);
}

#[test]
fn a_blank_line_in_a_file_of_one_column_is_pointed_out() {
    let folder = Folder::with(table("x,y", 50, noisy_line));
    folder.fit("t.csv --target y --model linear");
    for (rows, is_noted) in [("x\n1\n\n3\n", true), ("x\n1\n3\n\n", false), ("x,y\n1,1\n\n3,1\n", false)] {
        assert_eq!(folder.pipe(rows, "predict m.mlt -").err.contains("blank line"), is_noted, "{rows}");
    }
}

#[test]
fn keeping_an_input_does_not_change_the_predictions() {
    let folder = Folder::new();
    folder.fit("penguins.csv --target body_mass_g");
    let predict = |options| folder.run(&format!("predict m.mlt penguins.csv {options}")).csv().numbers("prediction");
    for keep in ["--keep bill_length_mm,sex", "--keep 3,7"] {
        assert_eq!(predict(keep), predict(""));
    }
}

#[test]
fn formulas_are_defused_in_csv_unless_raw_is_asked_for() {
    let folder = Folder::with("x,y,=note\n-2,=1+1,@SUM(A1)\n-1,=1+1,-2+3\n1,ok,-4\n2,ok,+cmd\n");
    folder.fit("t.csv --target y --features x --lambda 0.1 --holdout 0");
    let safe = folder.run("predict m.mlt t.csv --keep =note").csv();
    assert_eq!(safe.texts("prediction"), ["'=1+1", "'=1+1", "ok", "ok"]);
    assert_eq!(safe.texts("'=note"), ["'@SUM(A1)", "'-2+3", "-4", "'+cmd"]);
    let raw = folder.run("predict m.mlt t.csv --keep =note --raw").csv();
    assert_eq!((raw.texts("prediction")[0], raw.texts("=note")[0]), ("=1+1", "@SUM(A1)"));
}
