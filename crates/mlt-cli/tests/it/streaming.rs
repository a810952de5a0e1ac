//! `mlt predict` on files of several batches.

use std::io::{BufRead, BufReader, Write};

use mlt_learn::explore::{Placed, Saved};

use crate::support::*;

const ROWS: usize = 3000;

/// Returns rows of `town,x,y`, each after `padding` bytes that no model uses. Every hundredth town is `new`.
fn towns(padding: usize, new: &str) -> String {
    let town = |row: usize| if row.is_multiple_of(100) { new } else { ["ayr", "ely", "rye"][row % 3] };
    table("pad,town,x,y", ROWS, |row| format!("p{},{},{}", "p".repeat(padding), town(row), overlapping(row)))
}

/// Has `t.csv` to fit, and the same new rows as `short.csv`, of one batch, and `long.csv`, of three.
fn short_and_long() -> Folder {
    let folder = Folder::with(towns(0, "ayr").lines().take(300).collect::<Vec<_>>().join("\n"));
    folder.write("short.csv", towns(0, "wem")).write("long.csv", towns(3000, "wem"));
    folder
}

#[test]
fn batches_give_the_bytes_and_the_notices_of_one() {
    let folder = short_and_long();
    for (command, options) in [
        ("fit --target y --model logistic", "--coverage 0.8 --keep y,x"),
        ("fit --target y --model logistic", "--json --keep town --threads 5"),
        ("fit --target x --model knn --neighbors 3", "--threads 1"),
        ("fit --target y --model kernel-svm --lambda 0.01 --gamma 1", ""),
        ("fit --target y --model boost --trees 5", "--threads 2"),
        ("fit --target x --model mlp --hidden 4 --epochs 1", ""),
        ("cluster -k 3", "--json"),
        ("cluster -k 2 --metric hamming", ""),
        ("pca -k 2", ""),
    ] {
        let features = if command.contains("--target x") || command.contains("hamming") { "town,y" } else { "town,x" };
        folder.run(&format!("{command} t.csv --features {features} --out m.mlt")).ok();
        let [short, long] = ["short", "long"].map(|name| folder.run(&format!("predict m.mlt {name}.csv {options}")));
        assert!(short.ok() == long.ok() && short.out.lines().count() > ROWS, "{command}");
        assert_eq!(long.err, short.err);
        assert!(command.contains("hamming") || long.err.matches("never saw: 30 rows").count() == 1, "{}", long.err);
    }
}

#[test]
fn a_late_fault_names_its_line_and_leaves_the_old_file() {
    let folder = short_and_long();
    folder.fit("t.csv --target y --features town,x --model logistic");
    folder.write("long.csv", towns(3000, "ayr") + "p,ayr,oops,no\n").write("p.csv", "old");
    folder.run("predict m.mlt long.csv --out p.csv").bad_data(&["line 3002", "oops"]);
    assert_eq!(folder.read("p.csv"), b"old");
}

#[test]
fn predictions_come_before_the_input_ends() {
    let folder = short_and_long();
    folder.fit("t.csv --target y --features town,x --model logistic");
    let (mut child, rows) = (start(&folder, "predict m.mlt -"), folder.read("long.csv"));
    let mut input = child.stdin.take().unwrap();
    let writer = std::thread::spawn(move || input.write_all(&rows).map(|()| input));
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let early = Vec::from_iter(lines.by_ref().take(100));
    let rest = std::thread::spawn(move || Vec::from_iter(lines));
    drop(writer.join().unwrap().unwrap());
    let all = [early, rest.join().unwrap()].concat().join("\n") + "\n";
    assert!(child.wait().unwrap().success() && all == folder.run("predict m.mlt short.csv").ok());
}

#[test]
fn a_long_file_without_a_header_is_matched_as_a_short_one_is() {
    let folder = Folder::with("y,age,pay\n1,0,0\n3,1,0\n4,0,1\n6,1,1\n");
    folder.fit(&format!("t.csv --target y {LEAST_SQUARES}"));
    // The last comma must not make the rows as wide as those that were fitted.
    let predicted = folder.predict(&format!("10,{}100,\n", " ".repeat(3000)).repeat(2000)).numbers("prediction");
    assert_close(&predicted, &[321.0; 2000], 1e-12);
}

#[test]
fn parts_of_a_table_get_the_answers_of_the_whole() {
    let folder = Folder::new();
    let table = mlt_io::read(&folder.path("penguins.csv"), &Default::default(), &Default::default()).unwrap().table;
    for command in ["fit --target species --model logistic", "pca -k 3", "cluster -k 3 --metric hamming"] {
        folder.run(&format!("{command} penguins.csv --out m.mlt")).ok();
        match Saved::from_bytes(&folder.read("m.mlt")).unwrap() {
            Saved::Model(model) => {
                let shares = |rows| {
                    let parts = Vec::from_iter(model.predict_in_parts(&table, rows).unwrap().map(Result::unwrap));
                    let rows = parts.iter().flat_map(|part| part.iter());
                    Vec::from_iter(rows.map(|row| row.probabilities(&mut [0.0; 3]).unwrap().to_vec()))
                };
                assert!(shares(100) == shares(344) && shares(100).len() == 344);
            }
            Saved::Structure(structure) => {
                let values = |placed| match placed {
                    Placed::Clusters(labels) => labels.into_iter().map(f64::from).collect(),
                    Placed::Scores(scores) => scores,
                };
                let parts = structure.place_in_parts(&table, 100).unwrap().map(Result::unwrap);
                assert_eq!(Vec::from_iter(parts.flat_map(values)), values(structure.place(&table).unwrap()));
            }
        }
    }
}

#[test]
fn a_key_that_first_occurs_late_is_missing_in_the_rows_before() {
    let folder = short_and_long();
    folder.fit("t.csv --target y --model logistic");
    let town = |row| if row > ROWS - 10 { "ely" } else { "" };
    let object = |row| match town(row) {
        "" => format!("{{\"pad\":\"{}\",\"x\":{}}}\n", "p".repeat(3000), noise(row, 0)),
        town => format!("{{\"x\":{},\"Town\":\"{town}\"}}\n", noise(row, 0)),
    };
    let expected = folder.predict(&table("town,x", ROWS, |row| format!("{},{}", town(row), noise(row, 0))));
    assert_eq!(folder.predict(&String::from_iter((0..ROWS).map(object))), expected);
    folder.pipe(String::from_iter((0..ROWS - 10).map(object)), "predict m.mlt -").bad_data(&["town"]);
}
