//! The perceptron's mistakes, against Novikoff's bound (1962).
//!
//! If rows are at most `ρ` long and a unit vector separates them with the margin `γ`, the perceptron makes at most
//! `(ρ/γ)²` mistakes. The bound is attained: `m` orthogonal unit rows have the margin `1/√m`, and each costs a mistake.

use mlt_core::project::norm;
use mlt_core::{Context, Dataset, Features, Result, Seed};
use mlt_opt::linear::{Mistakes, Settings, perceptron};
use mlt_report::{Axis, Figure, Plot};

use crate::table::row;
use crate::trials::{mean, quantile, repeat, share};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const ROWS: Parameter = Parameter::whole("rows", "rows in a sample", 200, [2, 2000]);
const DIMENSION: Parameter = Parameter::whole("dimension", "numbers in a row", 20, [2, 100]);
const TRIALS: Parameter = Parameter::whole("trials", "samples drawn for each margin", 20, [1, 50]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "perceptron",
    summary: "the perceptron's mistakes, against (ρ/γ)²",
    parameters: &[ROWS, DIMENSION, TRIALS],
    run,
};

/// Draws unit rows whose first number is `−margin` and `margin` by turns.
fn draw(rows: usize, dimension: usize, margin: f64, seed: Seed) -> Vec<f64> {
    let mut rng = seed.derive("rows").rng();
    let row = |index: usize| {
        let rest: Vec<f64> = (1..dimension).map(|_| rng.normal()).collect();
        let scale = (1.0 - margin * margin).sqrt() / norm(&rest);
        [[-margin, margin][index % 2]].into_iter().chain(rest.into_iter().map(move |value| scale * value))
    };
    (0..rows).flat_map(row).collect()
}

/// Trains on rows whose classes alternate. Each epoch but the last has a mistake, so `bound + 1` epochs are enough.
fn train(values: Vec<f64>, rows: usize, bound: usize, seed: Seed) -> Result<Mistakes> {
    let (columns, labels) = (values.len() / rows, (0..rows as u32).map(|row| row % 2).collect::<Vec<_>>());
    let data = Dataset::classes(Features::dense(values, rows, columns)?, labels)?;
    let settings = Settings { lambda: 0.0, intercept: false, standardize: false, tolerance: None };
    Ok(perceptron(&data, &settings, Some(bound + 1), &Context::default().seeded(seed))?.1)
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (rows, dimension, trials) = (setup.whole(ROWS), setup.whole(DIMENSION), setup.whole(TRIALS));
    let mut table = Table::new([
        Column::fixed("margin", 4),
        Column::fixed("separated", 2),
        Column::fixed("mean mistakes", 2),
        Column::whole("most mistakes"),
        Column::whole("orthogonal rows"),
        Column::whole("(ρ/γ)²"),
    ]);
    for ratio in [2, 3, 4, 6, 8, 12, 16, 24] {
        let (margin, bound) = (1.0 / ratio as f64, ratio * ratio);
        let trial = |seed| train(draw(rows, dimension, margin, seed), rows, bound, seed);
        let runs = repeat(setup.seed(), trials, 50 * rows * dimension, trial)?;
        let identity = (0..bound * bound).map(|at| f64::from(at % (bound + 1) == 0)).collect();
        let worst = train(identity, bound, bound, setup.seed())?.made as f64;
        let (made, separated) = (runs.iter().map(|run| run.made as f64), runs.iter().map(|run| run.margin.is_some()));
        table.push(row![margin, share(separated), mean(made.clone()), quantile(made, 1.0), worst, bound]);
    }

    let by_margin = |name| table.points("margin", name);
    let plot = Plot::new(Axis::new("margin γ").log(), Axis::new("mistakes").log())
        .line("random rows, mean", by_margin("mean mistakes"))
        .dots("random rows, most", by_margin("most mistakes"))
        .dots("orthogonal rows", by_margin("orthogonal rows"))
        .dashed_like("(ρ/γ)²", by_margin("(ρ/γ)²"));
    let figure = Figure::new("Mistakes by margin", plot)
        .caption("Half the margin allows four times the mistakes. Orthogonal rows cause every one of them.");
    Ok(Outcome {
        claim: "On rows of length at most ρ that a plane separates with the margin γ, the perceptron makes at most \
                (ρ/γ)² mistakes, whatever their number, dimension and order."
            .into(),
        assumptions: vec![
            format!("Each of {trials} samples has {rows} rows of {dimension} numbers, all of length ρ = 1."),
            "Every row lies exactly γ from a plane through the origin, on the side of its class.".into(),
            "Weights start at 0, there is no intercept, and a score of 0 is a mistake.".into(),
            "`separated` is the share of runs that end with every row right.".into(),
            "`orthogonal rows` counts the mistakes on 1/γ² unit vectors at right angles, whose margin is γ too.".into(),
        ],
        table,
        figures: vec![figure],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, tables};

    #[test]
    fn no_run_exceeds_the_bound_and_orthogonal_rows_attain_it() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_at_most(table, "most mistakes", "(ρ/γ)²");
            assert_eq!(table.numbers("orthogonal rows"), table.numbers("(ρ/γ)²"));
            assert!(table.numbers("separated").iter().all(|&share| share == 1.0), "{table}");
        }
        insta::assert_snapshot!("perceptron", tables[0]);
    }
}
