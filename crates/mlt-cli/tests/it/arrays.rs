//! NPY features, with their labels in a file beside them.

use serde_json::json;

use crate::support::*;

const ROWS: usize = 200;

fn class(row: usize) -> f64 {
    if noise(row, 0) + 0.5 * noise(row, 9) > 0.0 { 7.0 } else { -1.0 }
}

/// Writes `x.npy` with three columns, and the classes as `y.npy`.
fn arrays(feature: impl Fn(usize, usize) -> f64) -> Folder {
    let folder = Folder::new();
    folder.write("x.npy", npy(ROWS, Some(3), feature)).write("y.npy", npy(ROWS, None, |row, _| class(row)));
    folder
}

#[test]
fn arrays_fit_as_the_same_table_does_with_or_without_nan() {
    for gaps in [false, true] {
        let feature = |row: usize, column| if gaps && row % 9 == column { f64::NAN } else { noise(row, column) };
        let folder = arrays(feature);
        let line = |row| format!("{},{},{},{}", feature(row, 0), feature(row, 1), feature(row, 2), class(row));
        folder.write("t.csv", table("a,b,c,y", ROWS, line).replace("NaN", ""));
        let [from_table, from_arrays] =
            [("t.csv --target y", "t.csv"), ("x.npy --labels y.npy", "x.npy")].map(|(source, data)| {
                let model = folder.model(&format!("{source} --lambda 0.01 --tol 1e-13"));
                (model, folder.run(&format!("predict m.mlt {data}")).csv().numbers("p_7"))
            });
        assert_eq!(from_arrays.0["classes"], json!(["-1", "7"]));
        assert_eq!(from_arrays.0["certificate"], from_table.0["certificate"]);
        // A gap of 1e-13 leaves about its square root in the parameters.
        assert_close(&parameters(&from_arrays.0), &parameters(&from_table.0), 1e-5);
        assert_close(&from_arrays.1, &from_table.1, 1e-5);
    }
}

#[test]
fn no_column_of_an_array_is_left_out() {
    let folder = arrays(|row, column| [row as f64, 1.0, noise(row, 0)][column]);
    assert_eq!(folder.fit("x.npy --labels y.npy")["model"]["features"], 3);
    assert_eq!(folder.fit("x.npy --labels y.npy --drop 1")["model"]["features"], 2);
    assert_eq!(folder.run("predict m.mlt x.npy").csv().rows.len(), ROWS);
}

#[test]
fn labels_may_be_words_with_or_without_a_header_from_a_file_or_a_pipe() {
    let folder = arrays(noise);
    let expected = folder.model("x.npy --labels y.npy");
    let words = table("kind", ROWS, |row| if class(row) < 0.0 { "cat" } else { "dog" }.into());
    for labels in [&words, &words["kind\n".len()..]] {
        let model = folder.write("y.txt", labels).model("x.npy --labels y.txt");
        assert_eq!((&model["classes"], &model["coefficients"]), (&json!(["cat", "dog"]), &expected["coefficients"]));
        assert_eq!(
            folder.pipe(labels, &format!("fit x.npy --labels - --json {LINEAR}")).json()["holdout"],
            model["holdout"]
        );
    }
}

#[test]
fn test_arrays_bring_labels_of_their_own() {
    let folder = arrays(noise);
    folder.write("tx.npy", npy(50, Some(3), |row, column| noise(ROWS + row, column)));
    folder.write("ty.npy", npy(50, None, |row, _| class(ROWS + row)));
    let fit = folder.fit("x.npy --labels y.npy --test tx.npy --test-labels ty.npy");
    assert_eq!((&fit["rows"]["train"], &fit["certificate"]["n"]), (&json!(ROWS), &json!(50)));
    let predicted = folder.run("predict m.mlt tx.npy").csv().numbers("prediction");
    assert_eq!(
        fit["holdout"]["error"],
        (0..50).filter(|&row| predicted[row] != class(ROWS + row)).count() as f64 / 50.0
    );
    folder.run("fit x.npy --labels y.npy --test tx.npy").bad_usage(&["--test-labels"]);
}

#[test]
fn arrays_that_do_not_match_or_are_not_finite_are_refused() {
    let folder = arrays(noise);
    folder.fit("x.npy --labels y.npy");
    folder.write("short.npy", npy(ROWS - 1, None, |row, _| class(row)));
    folder.run("fit x.npy --labels short.npy").bad_data(&["short.npy", "199", "200"]);
    folder.write("wide.npy", npy(5, Some(5), noise)).run("predict m.mlt wide.npy").bad_data(&["5 columns", "3"]);
    folder.write("cut.npy", &folder.read("x.npy")[..1000]).run("fit cut.npy --labels y.npy").bad_data(&["cut.npy"]);

    folder.write("nan.npy", npy(ROWS, None, |row, _| if row == 4 { f64::NAN } else { class(row) }));
    folder.run("fit x.npy --labels nan.npy").bad_data(&["row 5", "NaN"]);
    folder.write(
        "inf.npy",
        npy(ROWS, Some(3), |row, at| if (row, at) == (4, 1) { f64::INFINITY } else { noise(row, at) }),
    );
    for line in
        ["fit inf.npy --labels y.npy --holdout 0", "fit inf.npy --labels y.npy --holdout 0.9", "predict m.mlt inf.npy"]
    {
        folder.run(line).bad_data(&["inf.npy", "row 5", "column 2"]);
    }
}
