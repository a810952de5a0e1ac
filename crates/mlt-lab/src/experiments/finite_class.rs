//! Uniform convergence over a finite class.
//!
//! With probability at least `1 − δ`, every `h ∈ H` has `|R(h) − R̂(h)| ≤ √(ln(2|H|/δ)/(2n))`: Hoeffding's inequality
//! at `δ/|H|` for each. That is nearly tight for classifiers that err independently, and loose for ones that are alike.

use mlt_core::synthetic::NoisyThreshold;
use mlt_core::{Delta, Result, Seed};
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::{Budget, Sides, hoeffding_deviation};

use crate::classify::ThresholdGrid;
use crate::table::row;
use crate::trials::{quantile, repeat, share, sizes};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const ROWS: Parameter = Parameter::whole("rows", "rows in a sample", 200, [20, 2000]);
const CLASSIFIERS: Parameter = Parameter::whole("classifiers", "size of the largest class", 1000, [2, 10_000]);
const TRIALS: Parameter = Parameter::whole("trials", "samples drawn", 1000, [100, 2000]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "finite-class",
    summary: "the largest deviation over a class, against the union bound",
    parameters: &[ROWS, CLASSIFIERS, TRIALS],
    run,
};

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, trials, delta) = (setup.whole(ROWS), setup.whole(TRIALS), Delta::default());
    let world = NoisyThreshold::new(0.5, 0.3)?;
    let mut table = Table::new([
        Column::whole("classifiers"),
        Column::fixed("thresholds", 3),
        Column::fixed("independent", 3),
        Column::fixed("union bound", 3),
        Column::fixed("exceeded", 3),
    ]);
    for size in sizes(1, setup.whole(CLASSIFIERS)) {
        let deviations = repeat(setup.seed().nth(size as u64), trials, 30 * n + size * n / 8, |seed| {
            let (grid, (x, classes)) = (ThresholdGrid(size), world.sample(n, seed.derive("line")));
            let alike =
                grid.errors(&x, &classes).into_iter().zip(0..).map(|(k, at)| (k, world.error(1.0, -grid.at(at))));
            let unlike = (0..size as u64).map(|classifier| (heads(n, seed.nth(classifier)), 0.5));
            Ok((largest_deviation(alike, n), largest_deviation(unlike, n)))
        })?;
        let (alike, unlike): (Vec<f64>, Vec<f64>) = deviations.into_iter().unzip();
        let bound = hoeffding_deviation(n as u64, Sides::Two, Budget::new(delta).split(size)?)?;
        let exceeded = share(unlike.iter().map(|&deviation| deviation > bound));
        let level = 1.0 - delta.get();
        table.push(row![size, quantile(alike, level), quantile(unlike, level), bound, exceeded]);
    }

    let plot = Plot::new(Axis::new("classifiers in the class").log(), Axis::new("largest deviation, 95th percentile"))
        .line("independent", table.points("classifiers", "independent"))
        .line("thresholds", table.points("classifiers", "thresholds"))
        .dashed("union bound", table.points("classifiers", "union bound"));
    let figure = Figure::new("The price of choosing among many classifiers", plot)
        .caption("Thresholds that lie close together err on the same rows, so more of them cost almost nothing.");
    Ok(Outcome {
        claim: "At least 95% of the time, every classifier of a class H has a training error within √(ln(2|H|/0.05)/(2n)) of its true error.".into(),
        assumptions: vec![
            format!("The class is fixed before n = {n} independent rows are drawn."),
            "Thresholds are spread evenly over a line whose labels are 30% noise. Independent classifiers each answer by a coin of their own.".into(),
            format!("Each kind shows the 95th percentile, over {trials} samples, of its largest deviation. `exceeded` is the share in which the independent ones broke the bound."),
        ],
        table,
        figures: vec![figure],
    })
}

/// Takes each classifier's count of errors on `n` rows, with its true error.
fn largest_deviation(class: impl Iterator<Item = (u64, f64)>, n: usize) -> f64 {
    class.map(|(errors, truth)| (errors as f64 / n as f64 - truth).abs()).fold(0.0, f64::max)
}

/// Tosses `n` fair coins, 64 at a time.
fn heads(n: usize, seed: Seed) -> u64 {
    let word = |first: usize| seed.nth(first as u64).bits() >> (first + 64).saturating_sub(n);
    (0..n).step_by(64).map(|first| u64::from(word(first).count_ones())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, tables};

    #[test]
    fn the_union_bound_holds_and_is_nearly_tight_for_independent_classifiers() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_at_most(table, "thresholds", "union bound");
            assert!(table.numbers("exceeded").iter().all(|&share| share <= 0.05), "{table}");
            // The largest of 1,000 standard normal sizes has its 95th percentile at 4.05; the counts step by 0.005.
            let (measured, _) = table.points("independent", "union bound")[6];
            assert!((measured - 4.05 * 0.5 / ROWS.default.sqrt()).abs() < 0.0075, "{table}");
        }
        insta::assert_snapshot!("finite-class", tables[0]);
    }
}
