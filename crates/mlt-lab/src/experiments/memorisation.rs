//! A training error of zero says nothing about new inputs.
//!
//! Each of `N` inputs has a label that a coin fixed once. A learner that memorises is right on the inputs that it has
//! seen and on half of the others, so after `n` uniform draws its expected true error is `½(1 − 1/N)ⁿ`.

use mlt_core::{Dataset, Features, Result, Seed};
use mlt_learn::Neighbours;
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::class::no_free_lunch;

use crate::classify::fit_and_predict;
use crate::table::row;
use crate::trials::{repeat, share, sizes};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const INPUTS: Parameter = Parameter::whole("inputs", "inputs that exist", 1000, [100, 5000]);
const TRIALS: Parameter = Parameter::whole("trials", "labellings drawn", 20, [5, 100]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "memorisation",
    summary: "zero training error, and chance on new inputs",
    parameters: &[INPUTS, TRIALS],
    run,
};

/// What became of one input in one trial.
struct Fate {
    is_seen: bool,
    is_wrong: bool,
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (inputs, trials) = (setup.whole(INPUTS), setup.whole(TRIALS));
    let mut table = Table::new([
        Column::whole("rows"),
        Column::fixed("training error", 3),
        Column::fixed("on new inputs", 3),
        Column::fixed("true error", 3),
        Column::fixed("predicted", 3),
    ]);
    for rows in sizes(10, 3 * inputs) {
        let fates = repeat(setup.seed().nth(rows as u64), trials, 500 * inputs, |seed| memorise(inputs, rows, seed))?;
        let fates = || fates.iter().flatten();
        let among = |is_seen| share(fates().filter(|fate| fate.is_seen == is_seen).map(|fate| fate.is_wrong));
        let overall = share(fates().map(|fate| fate.is_wrong));
        table.push(row![rows, among(true), among(false), overall, no_free_lunch(rows as u64, inputs as u64)?]);
    }

    let plot = Plot::new(Axis::new("training rows").log(), Axis::new("error").percent())
        .line("on new inputs", table.points("rows", "on new inputs"))
        .dots("true error", table.points("rows", "true error"))
        .dashed_like("predicted", table.points("rows", "predicted"))
        .line("training error", table.points("rows", "training error"));
    let figure = Figure::new("Memorising is not learning", plot)
        .caption("The true error falls only as fast as the training rows use up the inputs that exist.");
    Ok(Outcome {
        claim: "A learner that memorises makes no training error, and does no better than a coin on inputs that it has not seen.".into(),
        assumptions: vec![
            format!("Each of {inputs} equally likely inputs has a label that a fair coin fixed once."),
            format!("The learner is the nearest neighbour. Errors are counted over every input, in {trials} trials."),
        ],
        table,
        figures: vec![figure],
    })
}

fn memorise(inputs: usize, rows: usize, seed: Seed) -> Result<Vec<Fate>> {
    let mut rng = seed.rng();
    let classes: Vec<u32> = (0..inputs).map(|_| rng.below(2) as u32).collect();
    let drawn: Vec<u32> = (0..rows).map(|_| rng.below(inputs) as u32).collect();
    let x = Features::dense(Vec::from_iter((0..inputs).map(|input| input as f64)), inputs, 1)?;
    let all = Dataset::classes(x, &classes[..])?;
    let predicted = fit_and_predict(&Neighbours::new().neighbors(1), &all.select(&drawn), all.features())?;
    let mut fates: Vec<_> =
        predicted.iter().zip(&classes).map(|(a, b)| Fate { is_seen: false, is_wrong: a != b }).collect();
    drawn.iter().for_each(|&input| fates[input as usize].is_seen = true);
    Ok(fates)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tables;

    #[test]
    fn a_memoriser_is_perfect_on_its_rows_and_a_coin_elsewhere() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert!(table.numbers("training error").iter().all(|&error| error == 0.0), "{table}");
            // Four standard errors: of about 1,000 new inputs in the last row, and of 20,000 inputs in all.
            assert!(table.numbers("on new inputs").iter().all(|error| (error - 0.5).abs() < 0.064), "{table}");
            assert!(table.points("true error", "predicted").iter().all(|(a, b)| (a - b).abs() < 0.015), "{table}");
        }
        insta::assert_snapshot!("memorisation", tables[0]);
    }
}
