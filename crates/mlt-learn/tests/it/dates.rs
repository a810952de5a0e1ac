//! Dates and sequences, which give several features each.

use mlt_core::date::{DAY, Moment};
use mlt_learn::{Examples, Kind, Recipe};

use crate::support::*;

#[test]
fn a_row_with_a_date_and_a_sequence_is_predicted_as_in_a_table_and_without_allocating() {
    let row = |day: usize| {
        // Day 2 is 3 January 1970, a Saturday.
        let letters: String = (0..8).map(|at| ['A', 'C', 'G', 'T'][(day * 7919) >> (2 * at) & 3]).collect();
        let y = 5 * usize::from(day % 7 == 2) + usize::from(letters.starts_with('G'));
        format!("{},{letters},{y}", Moment { clock: day as f64 * DAY, offset: 0 })
    };
    let recipe = Recipe { model: Kind::Linear, lambda: Some(1e-6), ..predicting("y") };
    let model = saved(&recipe, Examples::new(table("day,dna,y", (0..200).map(row))), 0);
    assert_eq!(model.inputs(), ["day", "dna"]);

    let rows = [["1970-02-07", "GAAAAAAA"], ["07/02/1970", "gaaaaaaa"], ["8 Feb 1970", "TAAAAAAA"], ["-", "TAAAAAAA"]];
    let mut new = rows.map(|row| row.join(","));
    new[1] = new[0].clone();
    let batch = model.predict(&table("day,dna", new)).unwrap();
    let (mut predictor, mut values) = (model.row_predictor().day_first(true), [0.0; 4]);
    let allocations = allocation_counter::measure(|| {
        values = rows.map(|row| predictor.predict(&row).unwrap().value().unwrap());
    });
    assert_eq!(allocations.count_total, 0);
    assert!(batch.iter().map(|prediction| prediction.value().unwrap()).eq(values));
    assert!((values[0] - 6.0).abs() < 0.01 && values[2].abs() < 0.01, "{values:?}");

    let error = model.row_predictor().predict(&rows[1]).unwrap_err().to_string();
    assert!(error.contains("column `day`: `07/02/1970` may start with the day or the month"), "{error}");
    assert!(predictor.predict(&["1970-02-07", "GA"]).is_err());
}
