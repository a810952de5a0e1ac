//! Model files that are whole by their checksum, but whose parts do not agree.
//!
//! An input names a pinned file on its first line, and each further line edits it. The file is seen as one JSON
//! document with a `header` and `tensors`. An edit is a JSON pointer, an operation and a value:
//!
//! ```text
//! format-2/boost.mlt
//! /header/columns/width set 0
//! /tensors/trees.jumps fill "NaN"
//! /header/classes resize 1
//! ```

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use mlt_core::table::Table;
use mlt_core::{Context, Delta, Features};
use mlt_learn::explore::{Placed, Saved, Structure};
use mlt_learn::{Model, Prediction};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Map, Value, json};

use super::{Case, Dice, Target};
use crate::support::{Folder, MLT};

pub const TARGET: Target = Target { name: "model", cases: 300, generate, check };

const NUMBERS: &str = r#"0 1 -1 2 3 7 64 255 256 65536 1000000 2147483648 4294967295 4294967296 9007199254740992
    18446744073709551615 0.5 -0.0 5e-324 1e-200 1e30 1e200 1.7e308 -1.7e308 "NaN" "inf" "-inf" null"#;

/// Every pinned file, by its name.
static PINNED: LazyLock<Vec<(String, Value)>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it");
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries(&root).filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("format-"));
    let mut paths = Vec::from_iter(folders.flat_map(|folder| entries(&folder)));
    paths.retain(|path| path.extension() == Some("mlt".as_ref()));
    paths.sort();
    let name = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
    paths.iter().map(|path| (name(path), unpack(&fs::read(path).unwrap()))).collect()
});

/// The rows that the pinned models were fitted to, with their gaps.
static PENGUINS: LazyLock<Table<'static>> = LazyLock::new(|| {
    mlt_io::read(&Folder::new().path("penguins.csv"), &Default::default(), &Context::default()).unwrap().table
});

fn unpack(bytes: &[u8]) -> Value {
    let metadata = SafeTensors::read_metadata(bytes).unwrap().1;
    let header: Value = serde_json::from_str(&metadata.metadata().as_ref().unwrap()["mlt"]).unwrap();
    let mut tensors = BTreeMap::new();
    for (name, view) in SafeTensors::deserialize(bytes).unwrap().iter() {
        let values: Vec<f64> = match view.dtype() {
            Dtype::F64 => view.data().as_chunks().0.iter().map(|&own| f64::from_le_bytes(own)).collect(),
            Dtype::F32 => view.data().as_chunks().0.iter().map(|&own| f32::from_le_bytes(own).into()).collect(),
            Dtype::U16 => view.data().as_chunks().0.iter().map(|&own| u16::from_le_bytes(own).into()).collect(),
            Dtype::U8 => view.data().iter().map(|&own| own.into()).collect(),
            _ if name == "checksum" => continue,
            other => panic!("`{name}` is of the type {other}, which the fuzzer has yet to learn"),
        };
        let spelt = |value: f64| if value.is_finite() { json!(value) } else { json!(value.to_string()) };
        tensors.insert(name.to_owned(), Vec::from_iter(values.into_iter().map(spelt)));
    }
    let document = json!({"header": header, "tensors": tensors});
    // Otherwise every edit of it would be refused, and nothing tested.
    Saved::from_bytes(&pack(&document)).unwrap();
    document
}

/// Writes a file as `docs/model-files.md` describes it.
fn pack(document: &Value) -> Vec<u8> {
    let (header, mut crc) = (document["header"].to_string(), flate2::Crc::new());
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(f64::NAN);
    let bytes = |values: &Value| {
        Vec::from_iter(values.as_array().into_iter().flatten().flat_map(|own| number(own).to_le_bytes()))
    };
    let tensors = BTreeMap::from_iter(
        document["tensors"].as_object().into_iter().flatten().map(|(name, own)| (&**name, bytes(own))),
    );
    crc.update(header.as_bytes());
    tensors.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]).for_each(|bytes| crc.update(bytes));
    let checksum = crc.sum().to_le_bytes();
    let views =
        tensors.iter().map(|(&name, bytes)| (name, TensorView::new(Dtype::F64, vec![bytes.len() / 8], bytes).unwrap()));
    let views = views.chain([("checksum", TensorView::new(Dtype::U32, vec![1], &checksum).unwrap())]);
    safetensors::serialize(views, Some(HashMap::from([("mlt".into(), header)]))).unwrap()
}

fn generate(dice: &mut Dice) -> Case {
    let (name, document) = &PINNED[dice.below(PINNED.len())];
    let edits = dice.some(3, |dice| {
        // What another model has in the same place is plausible there.
        let (is_graft, other) = (dice.one_in(5), &PINNED[dice.below(PINNED.len())].1);
        let (pointer, old) = place(dice, if is_graft { other } else { document });
        let number = dice.pick(&Vec::from_iter(NUMBERS.split_whitespace()));
        let edit = match old {
            _ if is_graft => format!("set {old}"),
            _ if dice.one_in(12) => "remove null".into(),
            Value::Array(_) if dice.one_in(3) => format!("fill {number}"),
            Value::Array(items) => {
                format!("resize {}", dice.pick(&[0, 1, items.len().max(1) - 1, items.len() + 1, 2 * items.len()]))
            }
            Value::Bool(old) => format!("set {}", !old),
            Value::String(_) => format!("set {}", json!(dice.pick(&["", "Gentoo", "1", "\u{1B}é", "sex"]))),
            Value::Number(old) if dice.one_in(3) => {
                format!("set {}", old.as_f64().unwrap() + dice.pick(&[1.0, -1.0, 2.0]))
            }
            _ => format!("set {number}"),
        };
        format!("{pointer} {edit}\n")
    });
    Case { input: format!("{name}\n{}", edits.concat()).into(), expected: None }
}

/// Walks down from one of the parts that prediction rests on, and returns where it stops.
fn place<'a>(dice: &mut Dice, document: &'a Value) -> (String, &'a Value) {
    let starts = ["/tensors", "/tensors", "/header", "/header/estimator", "/header/columns", "/header/summary/model"];
    let mut pointer =
        Some(dice.pick(&starts)).filter(|own| document.pointer(own).is_some()).unwrap_or("/header").to_owned();
    loop {
        let here = document.pointer(&pointer).unwrap();
        pointer += &match here {
            Value::Object(fields) if !fields.is_empty() && !dice.one_in(8) => {
                format!("/{}", dice.pick(&Vec::from_iter(fields.keys())))
            }
            Value::Array(items) if !items.is_empty() && !dice.one_in(3) => format!("/{}", dice.below(items.len())),
            _ => return (pointer, here),
        };
    }
}

/// Makes one edit, unless an earlier one took its place away.
fn edit(document: &mut Value, line: &str) -> Option<()> {
    let (pointer, rest) = line.split_once(' ')?;
    let ((operation, value), (parent, key)) = (rest.split_once(' ')?, pointer.rsplit_once('/')?);
    let value: Value = serde_json::from_str(value).ok()?;
    match (operation, document.pointer_mut(parent)?) {
        ("set", Value::Object(fields)) => _ = fields.insert(key.into(), value),
        ("remove", Value::Object(fields)) => _ = Map::remove(fields, key),
        ("remove", Value::Array(items)) => _ = items.remove(key.parse().ok().filter(|&at| at < items.len())?),
        ("set", _) => *document.pointer_mut(pointer)? = value,
        ("fill", _) => document.pointer_mut(pointer)?.as_array_mut()?.fill(value),
        ("resize", _) => {
            let items = document.pointer_mut(pointer)?.as_array_mut()?;
            *items = items
                .iter()
                .chain(items.is_empty().then_some(&json!(0)))
                .cycle()
                .take(value.as_u64()? as usize)
                .cloned()
                .collect();
        }
        _ => {}
    }
    Some(())
}

fn check(case: &Case, _: &Path) {
    let input = String::from_utf8_lossy(&case.input);
    let Some((_, pinned)) = PINNED.iter().find(|own| input.lines().next() == Some(&own.0)) else { return };
    let mut document = pinned.clone();
    input.lines().for_each(|line| _ = edit(&mut document, line));
    let bytes = pack(&document);
    let saved = match Saved::from_bytes(&bytes) {
        Ok(saved) => saved,
        Err(error) => return assert!(!error.to_string().contains("checksum"), "{error}"),
    };

    let save = |saved: &Saved| match saved {
        Saved::Model(model) => model.to_bytes().unwrap(),
        Saved::Structure(structure) => structure.to_bytes().unwrap(),
    };
    let again = save(&saved);
    assert!(save(&Saved::from_bytes(&again).unwrap()) == again, "saving changes it");
    let width = saved.reading().inputs.len();
    let numbers = Table::array(Features::dense(vec![1.5; 2 * width], 2, width).unwrap());
    for table in [&*PENGUINS, &numbers] {
        match &saved {
            Saved::Model(model) => predict(model, table),
            Saved::Structure(structure) => place_rows(structure, table),
        }
    }
    // The command's text holds every parameter that the library gives.
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.mlt"), bytes).unwrap();
    let output = Command::new(MLT).args(["inspect", "m.mlt"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A model may refuse rows, but what it says of them must make sense.
fn predict(model: &Model, table: &Table<'_>) {
    let coverage = model.coverage(0.5, Delta::default()).ok();
    let check = |prediction: Prediction<'_>| {
        let mut buffer = vec![0.0; model.classes().len()];
        assert!(prediction.class().is_some() != prediction.value().is_some_and(f64::is_finite));
        let probabilities = prediction.probabilities(&mut buffer);
        assert!(probabilities.is_none_or(|own| (own.iter().sum::<f64>() - 1.0).abs() < 1e-6), "{probabilities:?}");
        for (low, high) in prediction.interval().into_iter().chain(coverage.and_then(|own| prediction.interval_at(own)))
        {
            assert!(low <= high, "the interval is from {low} to {high}");
        }
    };
    model.predict(table).iter().for_each(|predictions| predictions.iter().for_each(check));
    let mut predictor = model.row_predictor();
    for value in [mlt_learn::Value::Missing, 0.0.into(), 40.0.into(), "1e300".into()] {
        predictor.predict(&vec![value; model.inputs().len()]).into_iter().for_each(check);
    }
    _ = model.rules();
}

fn place_rows(structure: &Structure, table: &Table<'_>) {
    match structure.place(table) {
        Ok(Placed::Clusters(labels)) => assert!(labels.iter().all(|&label| (label as usize) < structure.summary().k)),
        Ok(Placed::Scores(scores)) => assert!(scores.iter().all(|score| score.is_finite())),
        Err(_) => {}
    }
}
