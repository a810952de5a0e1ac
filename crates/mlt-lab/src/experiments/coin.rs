//! How often a sample mean strays.
//!
//! The share of heads in `n` tosses is `ε` or more from the bias with probability at most `2 exp(−2nε²)` (Hoeffding,
//! 1963). The exact probability is a sum of binomial terms.

use mlt_core::{Delta, Result};
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::{Sides, hoeffding_deviation, ln_choose};

use crate::table::row;
use crate::trials::{repeat, share};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const TOSSES: Parameter = Parameter::whole("tosses", "tosses in a sample", 100, [10, 2000]);
const BIAS: Parameter = Parameter::real("bias", "the chance of heads", 0.5, [0.01, 0.99]);
const TRIALS: Parameter = Parameter::whole("trials", "samples drawn", 20_000, [100, 100_000]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "coin",
    summary: "how often a sample mean strays, against Hoeffding and the exact tail",
    parameters: &[TOSSES, BIAS, TRIALS],
    run,
};

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, bias, trials) = (setup.whole(TOSSES), setup.real(BIAS), setup.whole(TRIALS));
    let heads = repeat(setup.seed(), trials, 10 * n, |seed| {
        let mut rng = seed.rng();
        Ok((0..n).filter(|_| rng.uniform() < bias).count())
    })?;
    let mass = |k: usize| {
        let ln_sequence = k as f64 * libm::log(bias) + (n - k) as f64 * libm::log1p(-bias);
        Ok(libm::exp(ln_choose(n as u64, k as u64)? + ln_sequence))
    };
    let masses: Vec<f64> = (0..=n).map(mass).collect::<Result<_>>()?;

    let mut table = Table::new([
        Column::fixed("distance", 3),
        Column::fixed("measured", 4),
        Column::fixed("exact", 4),
        Column::fixed("Hoeffding", 4),
    ]);
    for step in 1..=10 {
        let distance = f64::from(step) / (5.0 * (n as f64).sqrt());
        // The slack keeps a count that lies at the very distance from being lost to rounding.
        let strays = |k: usize| (k as f64 / n as f64 - bias).abs() >= distance - 1e-12;
        let exact = (0..=n).filter(|&k| strays(k)).fold(0.0, |sum, k| sum + masses[k]);
        let bound = 2.0 * libm::exp(-2.0 * n as f64 * distance * distance);
        table.push(row![distance, share(heads.iter().map(|&k| strays(k))), exact.min(1.0), bound.min(1.0)]);
    }

    let plot = Plot::new(Axis::new("distance from the bias"), Axis::new("chance of straying that far").log())
        .dots("measured", table.points("distance", "measured"))
        .line("exact", table.points("distance", "exact"))
        .dashed("Hoeffding", table.points("distance", "Hoeffding"));
    let figure = Figure::new("How often a sample mean strays", plot)
        .caption("Hoeffding's bound knows nothing of the coin, so it lies above the exact tail.");
    let width = mlt_core::decimal::round_up(hoeffding_deviation(n as u64, Sides::Two, Delta::default())?, 3);
    Ok(Outcome {
        claim: format!(
            "Whatever the coin, the share of heads in {n} tosses is within {width} of its bias at least 95% of the time."
        ),
        assumptions: vec![
            format!("Tosses are independent, and each is heads with probability {bias}."),
            format!("`measured` is the share of {trials} samples whose mean is at least `distance` from the bias."),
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
    fn means_stray_as_the_binomial_says_and_less_than_hoeffding_allows() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_at_most(table, "exact", "Hoeffding");
            for (measured, exact) in table.points("measured", "exact") {
                // Four standard errors, and one sample for the far tail.
                let slack = 4.0 * (exact * (1.0 - exact) / TRIALS.default).sqrt() + 1.0 / TRIALS.default;
                assert!((measured - exact).abs() <= slack, "{table}");
            }
        }
        insta::assert_snapshot!("coin", tables[0]);
    }
}
