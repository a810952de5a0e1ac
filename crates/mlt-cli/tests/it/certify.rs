//! `mlt certify`. Exact bounds are SciPy's `beta.ppf`, or closed forms.

use serde_json::Value;

use crate::support::{Folder, assert_close, assert_says, noise, number, table};

const CLASSES: &str = "certify t.csv --truth y --pred a";

fn upper(findings: &Value, column: usize) -> f64 {
    number(&findings["results"][column]["certificate"]["upper"])
}

/// Returns a row's true class, or the other one.
fn answer(row: usize, right: bool) -> &'static str {
    if (noise(row, 0) > 0.0) == right { "spam" } else { "ham" }
}

/// 200 rows on which `a` alone is wrong 9 times, `b` alone once, and both 5 times.
fn two_models() -> String {
    table("id,y,a,b", 200, |row| {
        format!("q{row},{},{},{}", answer(row, true), answer(row, row >= 14), answer(row, !(9..15).contains(&row)))
    })
}

#[test]
fn no_errors_in_fifty_gives_the_exact_one_sided_bound() {
    let folder = Folder::with(table("y,a", 50, |row| format!("{0},{0}", answer(row, true))));
    let findings = folder.run(&format!("{CLASSES} --json")).json();
    assert_close(&[upper(&findings, 0)], &[1.0 - 0.05_f64.powf(0.02)], 1e-9);
    for class in findings["results"][0]["certificate"]["classes"].as_array().unwrap() {
        assert_close(&[number(&class["upper"])], &[1.0 - 0.025_f64.powf(1.0 / number(&class["n"]))], 1e-9);
    }
    ["0", "1", "1.5"].iter().for_each(|delta| folder.run(&format!("{CLASSES} --delta {delta}")).bad_usage(&["delta"]));
    folder.write("t.csv", "y,a\n,spam\n").run(CLASSES).bad_data(&["at least 1 row"]);
}

#[test]
fn files_in_other_orders_and_formats_are_joined_by_id_and_compared_in_pairs() {
    let folder = Folder::with(two_models());
    let rows: Vec<Vec<String>> =
        two_models().lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect();
    folder.write("a.csv", table("ID,y,guess", 200, |row| rows[row][..3].join(",")));
    folder.write(
        "b.jsonl",
        rows.iter()
            .rev()
            .map(|row| format!("{{\"guess\": {:?}, \"id\": {:?}}}\n", row[3].to_uppercase(), row[0]))
            .collect::<String>(),
    );
    let (apart, together) =
        ("certify a.csv b.jsonl --id id --truth y --pred guess --json", format!("{CLASSES} --pred b --json"));
    for (line, names) in [(apart, ["a.csv:guess", "b.jsonl:guess"]), (&together, ["a", "b"])] {
        let findings = folder.run(line).json();
        let comparison = &findings["comparisons"][0];
        assert_eq!([&comparison["a"], &comparison["b"], &comparison["verdict"]], [names[0], names[1], "b"]);
        assert_close(
            &[number(&comparison["p_value"]), number(&comparison["difference"])],
            &[22.0 / 1024.0, 0.04],
            1e-9,
        );
        assert!(number(&comparison["lower"]) < 0.04 && 0.04 < number(&comparison["upper"]));
        // The two columns share δ.
        assert_close(&[upper(&findings, 0), upper(&findings, 1)], &[0.114_659_734, 0.064_150_627], 1e-8);
    }
    let itself = &folder.run(&format!("{CLASSES} --pred a --json")).json()["comparisons"][0];
    assert!(itself["p_value"] == 1.0 && itself["verdict"] == "undecided");
    folder.run("certify a.csv b.jsonl --truth y --pred guess").bad_usage(&["--id"]);
}

#[test]
fn a_missing_prediction_or_id_is_wrong_and_counted_and_a_repeated_id_is_refused() {
    let folder =
        Folder::with(table("id,y", 100, |row| format!("{row},{}", if row < 10 { "" } else { answer(row, true) })));
    let guess = |row: usize| if row == 20 { "" } else { answer(row, true) };
    folder.write("a.csv", table("id,a", 97, |row| format!("{row}.0,{}", guess(row))));
    let line = "certify t.csv a.csv --id id --truth y --pred a";
    let run = folder.run(&format!("{line} --json"));
    let findings = run.json();
    assert!(findings["rows"] == 90 && findings["skipped"] == 10 && findings["results"][0]["missing"] == 4);
    assert_close(&[number(&findings["results"][0]["estimate"])], &[4.0 / 90.0], 1e-12);
    assert_says(&run.err, &["a.csv lacks 3 ids"]);
    folder.write("a.csv", "id,a\n1,ham\n2,ham\n1,spam\n").run(line).bad_data(&["a.csv", "line 4", "repeated id"]);
    folder.write("a.csv", "id,a\nq1,ham\n").run(line).bad_data(&["share no id", "`0`", "`q1`"]);
    folder
        .write("a.csv", "id,y,a\n50,eggs,ham\n")
        .run(line)
        .bad_data(&["line 2", "not the truth that an earlier file gives"]);
}

#[test]
fn a_file_of_results_cannot_gain_by_leaving_rows_out() {
    let folder = Folder::with(table("id,y,a", 80, |row| format!("{row},{0},{0}", answer(row, true))));
    folder.write("b.csv", table("id,b", 100, |row| format!("{row},{}", answer(row, true))));
    let findings = folder.run("certify t.csv b.csv --id id --truth y --pred a --pred b --json").json();
    assert!(findings["results"][0]["missing"] == 20 && findings["results"][0]["estimate"] == 0.2);
}

#[test]
fn repeats_of_a_question_are_one_unit() {
    let folder = Folder::with(table("question,y,a,right", 1000, |row| {
        let (question, right) = (row % 20, row % 20 < 14);
        format!("Q{question},{},{},{right}", answer(question, true), answer(question, right))
    }));
    // The Chernoff bound for 6 of 20 solves kl(0.3‖p) = ln(20)/20.
    let kl = |p: f64| 0.3 * (0.3 / p).ln() + 0.7 * (0.7 / (1.0 - p)).ln();
    let errors = folder.run(&format!("{CLASSES} --group question --json")).json();
    let gain = &folder.run("certify t.csv --gain right --range 0,1 --group question --json").json()["results"][0]["certificate"];
    assert_close(&[kl(upper(&errors, 0)), kl(1.0 - number(&gain["lower"]))], &[20_f64.ln() / 20.0; 2], 1e-9);
    assert!(upper(&errors, 0) > 0.54 && gain["n"] == 20);
}

#[test]
fn a_range_is_stated_and_checked_never_read_off_the_sample() {
    let folder = Folder::with("loss\n0.2\n0.9\n3.5\n");
    folder.run("certify t.csv --loss loss --range 0,1").bad_data(&["row 3", "3.5", "outside --range"]);
    folder.run("certify t.csv --loss loss").bad_usage(&["--range"]);
    folder.run("certify t.csv --loss cost --range 0,5").bad_data(&["no column `cost`", "`loss`"]);
}

#[test]
fn a_gain_mirrors_a_loss_in_any_units_and_gates_exit_with_three() {
    let folder = Folder::with(table("loss,gain", 500, |row| {
        format!("{},{}", noise(row, 0).powi(4), 6.0 - 10.0 * noise(row, 0).powi(4))
    }));
    let (loss, gain) = ("certify t.csv --loss loss --range 0,1", "certify t.csv --gain gain --range -4,6");
    let bound = upper(&folder.run(&format!("{loss} --json")).json(), 0);
    let lower = number(&folder.run(&format!("{gain} --json")).json()["results"][0]["certificate"]["lower"]);
    assert!((0.2..0.26).contains(&bound), "the true mean is 0.2, and the standard error 0.012: {bound}");
    assert_close(&[lower], &[6.0 - 10.0 * bound], 1e-8);
    let gates = [(loss, "max-error", bound, 1.0), (gain, "min-gain", lower, -1.0)];
    for (line, gate, bound, side) in gates {
        let status = |limit: f64| folder.run(&format!("{line} --{gate} {limit}")).status;
        assert_eq!([status(bound + side * 1e-6), status(bound - side * 1e-6)], [Some(0), Some(3)]);
    }
}

#[test]
fn numbers_get_the_tolerance_bound_and_too_few_get_none() {
    let folder = Folder::with(table("y,a,b", 1000, |row| format!("0.5,{},{}", row as f64 + 1.5, row as f64 + 2.5)));
    // The rank for 1,000 rows, 90% and δ = 0.05 is 916.
    assert_close(&[upper(&folder.run(&format!("{CLASSES} --json")).json(), 0)], &[916.0], 1e-12);
    assert_eq!(folder.run(&format!("{CLASSES} --pred b --json")).json()["comparisons"][0]["verdict"], "a");
    folder.write("t.csv", table("y,a", 8, |row| format!("{row}.5,{row}")));
    assert_eq!(folder.run(&format!("{CLASSES} --json")).json()["results"][0]["certificate"]["upper"], Value::Null);
    assert_eq!(folder.run(&format!("{CLASSES} --max-error 100")).status, Some(3));
}

#[test]
fn classes_spelt_in_another_way_are_an_error_that_shows_both() {
    let folder = Folder::with(table("y,a", 30, |row| format!("{},{}", answer(row, true), row % 2)));
    folder.run(CLASSES).bad_data(&["`0`, `1`", "`ham`, `spam`"]);
}

#[test]
fn an_anytime_bound_is_wider_and_refuses_a_sorted_file() {
    let line = |row: usize| format!("{},{}", answer(row, true), answer(row, noise(row, 1) > -0.6));
    let (folder, anytime) = (Folder::with(table("y,a", 1000, line)), format!("{CLASSES} --anytime --json"));
    assert!(upper(&folder.run(&anytime).json(), 0) > upper(&folder.run(&format!("{CLASSES} --json")).json(), 0));
    let mut lines: Vec<String> = (0..1000).map(line).collect();
    lines.sort_by_key(|line| line.starts_with("ham"));
    folder
        .write("t.csv", table("y,a", 1000, |row| lines[row].clone()))
        .run(&anytime)
        .bad_data(&["not in random order", "the truth"]);
    folder.write("t.csv", table("loss", 200, |row| (row as f64 / 200.0).to_string()));
    folder.run("certify t.csv --loss loss --range 0,1 --anytime").bad_data(&["not in random order", "`loss`"]);
}

#[test]
fn a_blank_line_in_a_file_of_one_column_is_a_missing_score() {
    let folder = Folder::with(table("score", 201, |row| if row % 2 == 0 { "1" } else { "" }.into()) + "\n\n");
    let findings = folder.run("certify t.csv --gain score --range 0,1 --json").json();
    assert!(findings["rows"] == 201 && findings["results"][0]["missing"] == 100, "{findings}");
}

#[test]
fn times_of_day_match_in_any_spelling_and_a_lone_letter_matches_no_number() {
    let folder = Folder::with(table("y,a", 40, |row| {
        ["14:00,2:00 PM", "09:00,9:00:00", "09:00,9:00 PM", "0:00,00:00"][row % 4].into()
    }));
    assert_eq!(folder.run(&format!("{CLASSES} --json")).json()["results"][0]["estimate"], 0.25);
    Folder::with(table("y,a", 40, |row| format!("F,{}", row % 2))).run(CLASSES).bad_data(&["`0`, `1`", "`F`"]);
}

#[test]
fn fractions_among_predicted_classes_do_not_change_what_is_bounded() {
    let folder = Folder::with(table("y,a,p", 100, |row| {
        format!("{},{},0.01", u8::from(row < 6), if row == 50 { 0.5 } else { 0.0 })
    }));
    assert_eq!(folder.run(&format!("{CLASSES} --json")).json()["results"][0]["estimate"], 0.07);
    folder.run("certify t.csv --truth y --pred p --max-error 0.02").bad_data(&["fractions", "--task regression"]);
}

#[test]
fn a_comparison_reads_well() {
    insta::assert_snapshot!(Folder::with(two_models()).run(&format!("{CLASSES} --pred b --max-error 0.2")).ok());
}

#[test]
fn a_last_row_is_dropped_only_if_it_is_proved_a_total() {
    let run = |count: usize, last: &str, options: &str| {
        let rows = table("task,y,a,cost", count, |row| format!("q{row},{},{0},{}", row % 2, u8::from(row < 10)));
        Folder::with(format!("{rows}{last}\n")).run(&format!("certify t.csv {options} --json"))
    };
    let (classes, costs) = ("--truth y --pred a", "--loss cost --range 0,20");
    for (last, options, rows) in [
        ("Total,20,20,10", classes, 40.0),
        ("Total,20,20,10", costs, 40.0),
        ("Total,,,10", classes, 40.0),
        ("sum,1,0,1", classes, 41.0),
        ("sum,1,0,1", costs, 41.0),
        ("sum,1,0,1", "--truth y --pred a --total-row skip", 40.0),
        ("sum,20,20,10", "--loss cost --range 0,20 --total-row keep", 41.0),
    ] {
        assert_eq!(number(&run(40, last, options).json()["results"][0]["certificate"]["n"]), rows, "{last} {options}");
    }
    for (count, last, options) in [
        (40, "sum,1,1,", costs),
        (40, "sum,1,1,17", costs),
        (40, "Total,0.5,0.5,0.25", classes),
        (40, "sum,20,1,0", classes),
        (40, ",sum,1,0", classes),
        (40, ",sum,,", classes),
        (3, "sum,1,1,3", costs),
    ] {
        run(count, last, options).bad_data(&[&format!("line {}", count + 2), "--total-row keep"]);
    }
}
