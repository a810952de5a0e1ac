//! Times a saved classifier as a service would call it: `serve MODEL ROWS` prints one JSON object, with the seconds for
//! all the rows of an array at once, the seconds for one row, and the classes. `peers/predict.py` runs it.

mod timing;

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mlt_core::Row;
use mlt_learn::Model;
use serde_json::json;

use self::timing::fastest;

/// The time for one row is the mean over this many different ones.
const SINGLE_ROWS: usize = 500;

fn main() -> Result<()> {
    let [model, rows] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else { bail!("usage: serve MODEL ROWS") };
    let model = Model::from_bytes(&std::fs::read(model)?)?;
    let table = mlt_io::read(Path::new(rows), &Default::default(), &Default::default())?.table;

    let (batch, classes) = fastest(|| {
        let classes: Option<Vec<usize>> =
            model.predict(black_box(&table))?.iter().map(|own| own.class_index()).collect();
        classes.context("the model does not predict classes")
    })?;

    let (mut predictor, singles) = (model.row_predictor(), table.n_rows().min(SINGLE_ROWS));
    let (all_singles, ()) = fastest(|| {
        for (row, &class) in classes[..singles].iter().enumerate() {
            let prediction = match black_box(table.row(row)) {
                Row::DenseF32(values) => predictor.predict(values),
                Row::Dense(values) => predictor.predict(values),
                _ => bail!("the rows must be a dense array"),
            };
            ensure!(prediction?.class_index() == Some(class), "row {} has another class alone", row + 1);
        }
        Ok(())
    })?;

    let classes: Vec<&str> = classes.iter().map(|&class| &*model.classes()[class]).collect();
    println!("{}", json!({"batch": batch, "row": all_singles / singles as f64, "classes": classes}));
    Ok(())
}
