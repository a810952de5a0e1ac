//! Saved models open whole, in this release and in every later one; damaged ones do not open.
//!
//! The files in `format-*/` were written by releases, from the penguins. They stand for users' files, so they are never
//! rewritten: a new format gets a folder of its own. Beside each model lies the output of `inspect --json`, and that of
//! `predict` for the rows that its test names.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::*;

/// A plain row, one with every value missing, and one with a level that no model knows.
const NEW_ROWS: &str = "species,island,bill_length_mm,flipper_length_mm,sex
Gentoo,Biscoe,47.5,215,female
NA,NA,-1,NA,NA
Emperor,Ross,44,199,male
";

/// The same, with all four measurements.
const WHOLE_ROWS: &str = "species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex
Gentoo,Biscoe,47.5,14.2,215,4900,female
NA,NA,NA,NA,NA,NA,NA
Emperor,Ross,44,18,199,3900,male
";

/// The same, with made-up dates, sequences, truths and notes.
const RICH_ROWS: &str =
    "species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,seen,gene,tagged,note
Gentoo,Biscoe,47.5,14.2,215,4900,female,2008-11-22 09:30,ACGTTGCAACGT,yes,large bird on the nest
NA,NA,NA,NA,NA,NA,NA,NA,NA,NA,NA
Emperor,Ross,44,18,199,3900,male,2012-02-29 23:00,NNGTTGCAACGA,maybe,swimming
";

/// Checks that `found` has everything that `pinned` has. It may have more fields.
fn assert_holds(found: &Value, pinned: &Value, place: &str) {
    match pinned {
        Value::Object(fields) => fields.iter().for_each(|(name, pinned)| assert_holds(&found[name], pinned, name)),
        Value::Array(items) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{place}");
            items.iter().enumerate().for_each(|(at, pinned)| assert_holds(&found[at], pinned, place));
        }
        _ => assert_eq!(found, pinned, "{place}"),
    }
}

/// Checks every model in a folder of pinned ones, which must hold `count`, and returns their kinds. Another CPU may sum
/// in another order, by which predictions differ within the `tolerance`.
fn assert_pinned(folder: &str, count: usize, rows: &str, tolerance: f64) -> Vec<Value> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it").join(folder)).unwrap();
    let models: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("mlt".as_ref())).collect();
    assert_eq!(models.len(), count);
    let mut kinds = Vec::new();
    for model in models {
        let (read, folder) = (|extension| fs::read(model.with_extension(extension)).unwrap(), Folder::new());
        let found = folder.write("m.mlt", read("mlt")).run("inspect m.mlt --json").json();
        assert_holds(&found, &serde_json::from_slice(&read("json")).unwrap(), &model.display().to_string());
        kinds.push(found["model"]["kind"].clone());

        let is_classes = found["task"] == "classification";
        let (found, expected) = (folder.predict(rows), Csv::parse(str::from_utf8(&read("csv")).unwrap()));
        assert_eq!(found.header, expected.header);
        for column in &expected.header {
            match is_classes && column == "prediction" {
                true => assert_eq!(found.texts(column), expected.texts(column)),
                false => assert_close(&found.numbers(column), &expected.numbers(column), tolerance),
            }
        }
    }
    kinds
}

#[test]
fn models_of_the_first_format_open_whole_and_predict_as_they_did() {
    assert_pinned("format-1", 5, NEW_ROWS, 1e-12);
}

#[test]
fn models_of_the_second_format_open_whole_and_predict_as_they_did() {
    // Networks and image features are computed in `f32`.
    assert_pinned("format-2", 13, WHOLE_ROWS, 1e-4);
}

#[test]
fn a_model_of_every_kind_in_the_third_format_opens_whole_and_predicts_as_it_did() {
    let kinds = assert_pinned("format-3", 22, RICH_ROWS, 1e-4);
    for kind in mlt_learn::Kind::NAMES.iter().chain(&["kmeans", "kmodes", "pca"]) {
        assert!(kinds.iter().any(|pinned| pinned == kind), "no model of the kind {kind} is pinned");
    }
}

#[test]
fn a_saved_model_says_what_the_fit_said_without_the_training_data() {
    for options in [
        "--target species",
        "--target species --model kernel-svm --kernel polynomial",
        "--target body_mass_g --model kernel-ridge --gamma 0.1",
        "--target body_mass_g --model poly --no-intercept",
        "--target sex --model perceptron --bound margin",
        "--target species --model lasso --text island",
        "--target sex --group year --balanced",
        "--target body_mass_g --log body_mass_g,bill_depth_mm",
        "--target body_mass_g --holdout 0.02",
        "--target body_mass_g --range 2000,7000",
        "--target body_mass_g --lambda 0 --time year",
        "--target species --features island",
    ] {
        let folder = Folder::new();
        let mut fit = folder.fit(&format!("penguins.csv {options}"));
        fit.as_object_mut().unwrap().retain(|name, _| !["columns", "notices", "seconds"].contains(&name.as_str()));
        fs::remove_file(folder.path("penguins.csv")).unwrap();
        assert_holds(&folder.run("inspect m.mlt --json").json(), &fit, options);
        assert_eq!(folder.predict(PENGUINS).rows.len(), 344);
    }
}

#[test]
fn damaged_files_are_refused() {
    let folder = Folder::new();
    folder.fit("penguins.csv --target species");
    let whole = folder.read("m.mlt");
    let with = |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let find = |text: &[u8]| whole.windows(text.len()).position(|window| window == text).unwrap();
    let in_the_numbers = whole.len() - 20;
    for damaged in [
        Vec::new(),
        whole[..whole.len() / 2].to_vec(),
        whole[..whole.len() - 1].to_vec(),
        with(0, &(1_u64 << 60).to_le_bytes()),
        with(in_the_numbers, &[whole[in_the_numbers] ^ 1]),
        with(find(b"Adelie"), b"E"),
        PENGUINS.into(),
    ] {
        folder.write("bad.mlt", damaged).run("inspect bad.mlt").bad_data(&["bad.mlt", "not a whole mlt model"]);
        folder.run("predict bad.mlt penguins.csv").bad_data(&["bad.mlt", "not a whole mlt model"]);
    }
    folder.write("newer.mlt", with(find(br#"format\":3"#), br#"format\":9"#));
    folder.run("inspect newer.mlt").bad_data(&["format 9", "upgrade"]);
}

#[cfg(unix)]
#[test]
fn a_failed_save_leaves_the_old_file_whole_and_nothing_else() {
    let folder = Folder::new();
    folder.fit("penguins.csv --target species");
    let old = folder.read("m.mlt");
    // A limit on the size of files acts as a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" fit penguins.csv --target sex --out m.mlt"#;
    let output =
        std::process::Command::new("sh").args(["-c", script, MLT]).current_dir(folder.root()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&output.stderr), &["m.mlt", "cannot be written"]);
    assert_eq!((folder.read("m.mlt"), fs::read_dir(folder.root()).unwrap().count()), (old, 2));
}
