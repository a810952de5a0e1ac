//! `mlt combine`.

use crate::support::{Csv, Folder, assert_close, assert_says, noise, number, table};

const COMBINE: &str = "combine t.csv --truth y --pred near --pred far --range -2,2";

/// Truths from row `changed` on have the other sign.
fn forecasts(changed: usize) -> String {
    table("y,near,far", 2000, |row| {
        let y = noise(row, 0);
        format!("{},{},{}", if row < changed { y } else { -y }, y + 0.2 * noise(row, 1), noise(row, 2))
    })
}

fn blends(folder: &Folder) -> Vec<f64> {
    folder.run(&format!("{COMBINE} --out -")).csv().numbers("prediction")
}

#[test]
fn the_reported_losses_are_those_of_the_written_blends() {
    let folder = Folder::with(forecasts(2000));
    let result = folder.run(&format!("{COMBINE} --json --out b.csv --report r.html")).json();
    let data = Csv::parse(&forecasts(2000));
    let loss = |own: Vec<f64>| own.iter().zip(data.numbers("y")).map(|(own, y)| (own - y).powi(2) / 16.0).sum::<f64>();
    let own = loss(Csv::parse(&String::from_utf8(folder.read("b.csv")).unwrap()).numbers("prediction"));
    let (best, bound) = (loss(data.numbers("near")), 0.5 * 2_f64.ln());
    let found = ["loss", "best_expert_loss", "regret", "regret_bound"].map(|key| number(&result[key]));
    assert_close(&found, &[own, best, own - best, bound], 1e-9);
    assert!(own - best <= bound && number(&result["weights"][0]) > 0.99);
    assert_says(&String::from_utf8(folder.read("r.html")).unwrap(), &["Regret against its bound", "Weights over time"]);
    assert_says(folder.run(COMBINE).ok(), &["2,000 rows blended", "the best forecast, near,"]);
}

#[test]
fn a_later_truth_never_changes_an_earlier_blend() {
    let [before, after] = [2000, 20].map(|changed| blends(&Folder::with(forecasts(changed))));
    assert!(before[..=20] == after[..=20] && before[21] != after[21]);
}

#[test]
fn missing_values_follow_their_rules() {
    let folder = Folder::with("y,near,far\n1,NA,2\n,-1,1\n1,,\n0,-1,1\n");
    assert_close(&blends(&folder), &[2.0, 0.0, 0.0, 0.0], 1e-15);
    let result = folder.run(&format!("{COMBINE} --json")).json();
    assert!(result["rows"]["scored"] == 3 && result["best_expert_loss"] == 3.0 / 16.0, "{result}");
}

#[test]
fn bad_input_names_its_place_and_leaves_the_output_alone() {
    for (line, parts) in
        [("0,0,2.5", ["row 2", "`far`", "2.5 is outside"]), ("x,0,0", ["row 2", "`y`", "not a number"])]
    {
        let folder = Folder::with(format!("y,near,far\n0,0,0\n{line}\n"));
        folder.write("b.csv", "kept").run(&format!("{COMBINE} --out b.csv")).bad_data(&parts);
        assert_eq!(folder.read("b.csv"), b"kept");
    }
    let folder = Folder::with(forecasts(0));
    folder.run(&format!("{COMBINE} --out t.csv")).bad_data(&["t.csv"]);
    folder.run(&format!("{COMBINE} --pred Y")).bad_usage(&["twice"]);
}
