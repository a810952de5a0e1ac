//! Learning a conjunction by elimination (Valiant, 1984).
//!
//! Start with all `2d` literals, and drop those that a positive row makes false. That takes `O(nd)` steps and leaves a
//! consistent member of a class of `3ᵈ + 1`, so with probability at least `1 − δ` its error is at most
//! `1 − (δ/|H|)^(1/n)`. It accepts only what the target accepts, so its true error is a difference of two products.

use mlt_core::{Delta, Result};
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::class::{finite_realisable, realisable_sample_size};

use crate::table::row;
use crate::trials::{mean, quantile, repeat, share, sizes};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const VARIABLES: Parameter = Parameter::whole("variables", "Boolean variables in a row", 20, [6, 64]);
const LITERALS: Parameter = Parameter::whole("literals", "literals in the target", 2, [1, 5]);
const TRIALS: Parameter = Parameter::whole("trials", "samples drawn", 200, [20, 1000]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "conjunctions",
    summary: "an efficient consistent learner, against its PAC bound",
    parameters: &[VARIABLES, LITERALS, TRIALS],
    run,
};

const MOST_ROWS: usize = 3000;

/// The variables that must be true, and those that must be false, as bits.
#[derive(Clone, Copy)]
struct Conjunction {
    plain: u64,
    negated: u64,
}

impl Conjunction {
    fn accepts(self, row: u64) -> bool {
        row & self.plain == self.plain && row & self.negated == 0
    }

    /// Returns the chance of accepting a row whose variables are independent, and true with these `chances`.
    fn mass(self, chances: &[f64]) -> f64 {
        let allowed = |bits: u64, at: usize| f64::from(bits >> at & 1 == 0);
        let factor =
            |(at, chance): (usize, &f64)| chance * allowed(self.negated, at) + (1.0 - chance) * allowed(self.plain, at);
        chances.iter().enumerate().map(factor).product()
    }
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (d, literals, trials, delta) =
        (setup.whole(VARIABLES), setup.whole(LITERALS), setup.whole(TRIALS), Delta::default());
    let target = Conjunction { plain: (1 << literals) - 1, negated: 0 };
    // Rare variables are the hard case: their negations survive many rows.
    let rarity = |at: usize| (at + 1).saturating_sub(literals) as f64 / (d - literals) as f64;
    let chances: Vec<f64> = (0..d).map(|at| 0.5 * libm::pow(0.001, rarity(at))).collect();
    let sizes = sizes(10, MOST_ROWS);
    let errors = repeat(setup.seed(), trials, 10 * d * MOST_ROWS, |seed| {
        let (mut rng, every) = (seed.rng(), u64::MAX >> (64 - d));
        let (mut learned, mut drawn) = (Conjunction { plain: every, negated: every }, 0);
        let error_after = |&n: &usize| {
            for _ in std::mem::replace(&mut drawn, n)..n {
                let row = chances.iter().rev().fold(0, |row, &chance| row << 1 | u64::from(rng.uniform() < chance));
                if target.accepts(row) {
                    learned = Conjunction { plain: learned.plain & row, negated: learned.negated & !row };
                }
            }
            target.mass(&chances) - learned.mass(&chances)
        };
        Ok(Vec::from_iter(sizes.iter().map(error_after)))
    })?;

    let ln_size = libm::log1p(libm::pow(3.0, d as f64));
    let rates = ["mean error", "95th percentile", "bound", "exceeded"].map(|name| Column::fixed(name, 4));
    let mut table = Table::new([Column::whole("rows")].into_iter().chain(rates));
    for (at, &n) in sizes.iter().enumerate() {
        let (errors, bound) = (|| errors.iter().map(|errors| errors[at]), finite_realisable(n as u64, ln_size, delta)?);
        table.push(row![
            n,
            mean(errors()),
            quantile(errors(), 0.95),
            bound,
            share(errors().map(|error| error > bound))
        ]);
    }

    let plot = Plot::new(Axis::new("training rows").log(), Axis::new("true error").log())
        .line("mean", table.points("rows", "mean error"))
        .line("95th percentile", table.points("rows", "95th percentile"))
        .dashed("PAC bound", table.points("rows", "bound"));
    let figure = Figure::new("A consistent learner and its PAC bound", plot)
        .caption("Without noise, error and bound both fall about as 1/n. The bound holds for every distribution.");
    let enough = realisable_sample_size(0.05, ln_size, delta)?;
    Ok(Outcome {
        claim: format!(
            "Whatever the distribution, {enough} rows are enough to learn a conjunction of {d} variables to an error of 0.05, at least 95% of the time."
        ),
        assumptions: vec![
            format!(
                "Rows are independent, and labelled without noise by the conjunction of their first {literals} variables."
            ),
            "Those variables are fair coins; the others are ever rarer, down to 1 in 2,000.".into(),
            format!("True errors are exact. `exceeded` is the share of {trials} samples in which the bound failed."),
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
    fn elimination_stays_within_its_pac_bound() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_at_most(table, "95th percentile", "bound");
            assert!(table.numbers("mean error").is_sorted_by(|a, b| a > b && *b > 0.0), "{table}");
        }
        insta::assert_snapshot!("conjunctions", tables[0]);
    }

    #[test]
    fn a_conjunctions_mass_is_that_of_the_rows_it_accepts() {
        let chances = [0.5, 0.25, 0.125];
        let mass = |row: u64| {
            (0..3).map(|at| if row >> at & 1 == 1 { chances[at] } else { 1.0 - chances[at] }).product::<f64>()
        };
        for conjunction in (0..64).map(|bits| Conjunction { plain: bits % 8, negated: bits / 8 }) {
            assert_eq!(
                conjunction.mass(&chances),
                (0..8).filter(|&row| conjunction.accepts(row)).map(mass).sum::<f64>()
            );
        }
    }
}
