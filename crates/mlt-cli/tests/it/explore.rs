//! `mlt cluster` and `mlt pca`, with `predict` and `inspect` on what they save.

use mlt_learn::Model;
use mlt_learn::explore::Structure;
use serde_json::{Value, json};

use crate::support::*;

/// Runs a command that saves `m.mlt`, and returns its JSON and that of `inspect`.
#[track_caller]
fn explore(folder: &Folder, line: &str) -> (Value, Value) {
    (folder.run(&format!("{line} --json --out m.mlt")).json(), folder.run("inspect m.mlt --json").json())
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(|| vec![number(value)], |entries| entries.iter().flat_map(numbers).collect())
}

#[test]
fn a_large_offset_does_not_blur_clusters() {
    let folder = Folder::with("x\n1000000000\n1000000001\n1000000010\n1000000011\n");
    let (report, model) = explore(&folder, "cluster t.csv -k 2 --no-scale --features x");
    let mut centres = numbers(&model["centres"]);
    assert_eq!((number(&report["cost"]), &report["sizes"]), (1.0, &json!([2, 2])));
    let nearest = folder.predict("x\n1000000005\n1000000006\n").numbers("prediction");
    assert_eq!([centres[nearest[0] as usize], centres[nearest[1] as usize]], [1e9 + 0.5, 1e9 + 10.5]);
    // The variance is 25.25.
    let (report, model) = explore(&folder, "cluster t.csv -k 2 --features x");
    centres = numbers(&model["centres"]);
    centres.sort_by(f64::total_cmp);
    assert_close(&[number(&report["cost"]), centres[0] - 1e9, centres[1] - 1e9], &[1.0 / 25.25, 0.5, 10.5], 1e-9);
}

#[test]
fn too_few_distinct_rows_give_fewer_clusters_and_a_notice() {
    let folder = Folder::with("x\n1\n1\n1\n6\n6\n");
    for metric in ["euclidean", "hamming"] {
        let run = folder.run(&format!("cluster t.csv -k 3 --metric {metric} --json"));
        assert_eq!((&run.json()["model"]["k"], number(&run.json()["cost"])), (&json!(2), 0.0));
        assert_says(&run.err, &["Found 2 clusters, not 3"]);
    }
    folder.run("cluster t.csv -k 0").bad_usage(&["at least 1"]);
    folder.run("cluster t.csv -k 6").bad_data(&["number of rows"]);
}

#[test]
fn an_iteration_assigns_and_then_moves_from_the_given_centres() {
    let folder = Folder::with("id,x,same\n1,0,7\n2,2,7\n3,4,7\n4,12,7\n");
    folder.write("init.csv", "x\n0\n2\n");
    let (report, model) = explore(&folder, "cluster t.csv -k 2 --init init.csv --max-iter 1 --no-scale");
    assert_eq!(
        (&model["features"], numbers(&model["centres"])),
        (&json!(["id", "x", "same"]), vec![0.0, 0.0, 0.0, 0.0, 6.0, 0.0])
    );
    assert_eq!(number(&report["cost"]), 4.0 + 4.0 + 36.0);
    folder.run("cluster t.csv -k 3 --init init.csv").bad_data(&["init.csv", "3 rows"]);
}

#[test]
fn gaps_take_the_mean_and_levels_their_share() {
    let folder = Folder::with("x,colour\n1,red\n,red\n5,red\n6,blue\n");
    assert_close(&numbers(&explore(&folder, "cluster t.csv -k 1").1["centres"]), &[4.0, 0.25, 0.75], 1e-12);
    assert_says(&folder.pipe("x,colour\n1,green\n", "predict m.mlt -").err, &["`colour`", "never saw"]);
    folder.write("x.npy", npy(3, Some(2), |row, column| [[1.0, 0.0], [f64::NAN, 3.0], [5.0, 6.0]][row][column]));
    assert_close(&numbers(&explore(&folder, "cluster x.npy -k 1").1["centres"]), &[3.0, 3.0], 1e-12);
    assert_close(&numbers(&explore(&folder, "pca x.npy -k 1").1["means"]), &[3.0, 3.0], 1e-12);
}

#[test]
fn strings_of_one_length_cluster_by_position() {
    let folder = Folder::with("name,dna\nab1,AAAA\ncd2,AAAC\nef3,ACAA\ngh4,GGTT\nij5,GGTA\nkl6,CGTT\n");
    for options in ["", "--metric hamming", "--features dna"] {
        let (report, model) = explore(&folder, &format!("cluster t.csv -k 2 {options}"));
        let nearest = folder.predict("dna\nAANA\nGGGT\n").numbers("prediction");
        let centres = Vec::from_iter(nearest.iter().map(|&at| &model["centres"][at as usize][0]));
        assert_eq!((number(&report["cost"]), json!(centres)), (4.0, json!(["AAAA", "GGTT"])), "{options}");
    }
    assert_says(folder.run("inspect m.mlt").ok(), &["k-modes", ": AAAA"]);
    folder.pipe("dna\nAAAA\nAAA\n", "predict m.mlt -").bad_data(&["line 3", "`AAA`"]);
    assert_eq!(
        explore(&folder, "cluster t.csv -k 2 --metric hamming --features dna --category dna").0["model"]["features"],
        1
    );
    folder.write("bits.csv", "0000\n0001\n0000\n");
    assert_eq!(explore(&folder, "cluster bits.csv -k 1 --metric hamming --features 1").1["centres"], json!([["0000"]]));
    assert_eq!(folder.predict("0011\n").numbers("prediction"), [0.0]);
}

#[test]
fn hamming_takes_numbers_for_categories() {
    let folder = Folder::with("a,b\n1,yes\n1,yes\n1000,yes\n2,no\n");
    let (report, model) = explore(&folder, "cluster t.csv -k 1 --metric hamming");
    assert_eq!((number(&report["cost"]), &model["centres"]), (3.0, &json!([["1", "yes"]])));
    folder.run("cluster t.csv -k 1 --metric hamming --log a").bad_usage(&["--log"]);
}

#[test]
fn components_and_scores_are_those_of_a_rotated_rectangle() {
    // The corners ±10(0.6, 0.8) ± 5(0.8, −0.6), moved by 1e9.
    let corners = [(10, 5), (2, 11), (-2, -11), (-10, -5)];
    let folder = Folder::with(table("x,tag,y", 4, |row| {
        format!("{}.5,t,{}.5", 1_000_000_000 + corners[row].0, 1_000_000_000 + corners[row].1)
    }));
    let (report, model) = explore(&folder, "pca t.csv -k 2 --no-scale");
    assert_close(&numbers(&model["components"]), &[0.6, 0.8, 0.8, -0.6], 1e-12);
    assert_close(&numbers(&report["explained_variance"]), &[400.0 / 3.0, 100.0 / 3.0], 1e-12);
    assert_close(&numbers(&report["explained_variance_ratio"]), &[0.8, 0.2], 1e-12);
    assert!(number(&report["seconds"]["fit"]) <= number(&report["seconds"]["total"]));
    let scores = folder.run("predict m.mlt t.csv --keep tag").csv();
    assert_eq!(scores.header, ["pc1", "pc2", "tag"]);
    assert_close(
        &[scores.numbers("pc1"), scores.numbers("pc2")].concat(),
        &[10.0, 10.0, -10.0, -10.0, 5.0, -5.0, 5.0, -5.0],
        1e-12,
    );
    assert_close(&numbers(&folder.run("predict m.mlt t.csv --json").json()["rows"][1]), &[10.0, -5.0], 1e-12);
    // Two standardised columns of correlation r have the shares (1 ± r)/2.
    let r = 36.0 / (52.0_f64 * 73.0).sqrt();
    assert_close(
        &numbers(&explore(&folder, "pca t.csv -k 1").0["explained_variance_ratio"]),
        &[(1.0 + r) / 2.0],
        1e-12,
    );
    folder.run("pca t.csv -k 3").bad_data(&["3 features"]);
    folder.run("predict m.mlt t.csv --coverage 0.9").bad_data(&["coverage"]);
}

#[test]
fn pixels_share_one_scale() {
    let folder = Folder::new();
    folder.write("x.idx", idx(&[2, 2, 2], |at| [0, 0, 0, 0, 6, 8, 0, 0][at]));
    let (_, model) = explore(&folder, "pca x.idx -k 1");
    assert_close(
        &[numbers(&model["components"]), numbers(&model["scales"])].concat(),
        &[0.6, 0.8, 0.0, 0.0, 2.5, 2.5, 2.5, 2.5],
        1e-12,
    );
    assert_eq!(model["model"]["image"], json!([2, 2, 1]));
}

#[test]
fn threads_change_no_byte() {
    let words =
        |row: usize| (0..5).map(|at| format!("w{}", (30.0 * noise(row, at)) as i32)).collect::<Vec<_>>().join(" ");
    let line = |row: usize| format!("{},{},k{},{}", noise(row, 7), noise(row, 8), row % 7, words(row));
    let folder = Folder::with(table("a,b,kind,note", 6000, line));
    for command in [
        "cluster t.csv -k 5 --drop note",
        "cluster t.csv -k 3 --max-iter 5",
        "cluster t.csv -k 4 --metric hamming --features a,kind",
        "pca t.csv -k 3",
    ] {
        let outputs = [1, 2, 5].map(|threads| {
            let report = folder.run(&format!("{command} --threads {threads} --out m.mlt")).ok().to_owned();
            (
                report,
                folder.read("m.mlt"),
                folder.run(&format!("predict m.mlt t.csv --threads {threads}")).ok().to_owned(),
            )
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{command}");
    }
}

#[test]
fn a_file_opens_whole_and_only_as_its_own_kind() {
    let folder = Folder::new();
    for command in ["cluster penguins.csv -k 3", "cluster penguins.csv -k 3 --metric hamming", "pca penguins.csv -k 2"]
    {
        explore(&folder, command);
        let mut bytes = folder.read("m.mlt");
        assert_eq!(Structure::from_bytes(&bytes).unwrap().to_bytes().unwrap(), bytes);
        assert_says(&Model::from_bytes(&bytes).unwrap_err().to_string(), &["clusters or components"]);
        *bytes.last_mut().unwrap() ^= 1;
        folder.write("m.mlt", bytes).run("inspect m.mlt").bad_data(&["altered"]);
    }
    folder.fit("penguins.csv --target species --model logistic --lambda 1");
    assert_says(&Structure::from_bytes(&folder.read("m.mlt")).unwrap_err().to_string(), &["model of a target"]);
}

#[test]
fn the_cost_of_splice_sequences_is_their_distance_from_the_centres() {
    let Some(folder) = crate::real_data::folder_with("splice.data") else { return };
    for options in ["--metric hamming", ""] {
        let (report, model) = explore(&folder, &format!("cluster t.csv -k 3 --features 3 {options}"));
        let placed = folder.run("predict m.mlt t.csv --keep 3").csv();
        let distance = |row: &Vec<String>| {
            let centre = model["centres"][row[0].parse::<usize>().unwrap()][0].as_str().unwrap();
            centre.chars().zip(row[1].chars()).filter(|(a, b)| a != b).count()
        };
        assert_eq!((placed.rows.len(), &report["model"]["features"]), (3190, &json!(60)));
        assert_eq!(placed.rows.iter().map(distance).sum::<usize>() as f64, number(&report["cost"]));
    }
}
