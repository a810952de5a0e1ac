//! Structural risk minimisation (Vapnik and Chervonenkis, 1974).
//!
//! Class `j` holds the unions of up to `j` intervals, and is bounded at `δ/(j(j + 1))`, so that all the bounds hold
//! together and the least may be chosen. Each class is fitted exactly, and true errors are exact lengths.

use mlt_core::{Delta, Result, Seed};
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::class::{Family, GHOST_RATIO, hypergeometric, minimise_structural_risk, nested_delta};

use crate::table::row;
use crate::trials::{mean, repeat, sizes};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const ROWS: Parameter = Parameter::whole("rows", "training rows", 400, [20, 10_000]);
const PIECES: Parameter = Parameter::whole("pieces", "intervals in the truth", 3, [1, 8]);
const NOISE: Parameter = Parameter::real("noise", "the share of flipped labels", 0.15, [0.0, 0.45]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "srm",
    summary: "the class that the bound picks, against the best class",
    parameters: &[ROWS, PIECES, NOISE],
    run,
};

const CLASSES: usize = 12;
/// Samples behind each point of the second figure.
const TRIALS: usize = 10;

/// The best model of one class.
struct Fitted {
    family: Family,
    errors: u64,
    true_error: f64,
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, pieces, noise, delta) = (setup.whole(ROWS), setup.whole(PIECES), setup.real(NOISE), Delta::default());
    let truth: Vec<f64> = (1..=2 * pieces).map(|cut| cut as f64 / (2 * pieces + 1) as f64).collect();
    let fits = fit_classes(&truth, noise, n, setup.seed());
    let [picked, best] = picked_and_best(&fits, n)?;
    let mut table = Table::new([
        Column::whole("intervals"),
        Column::fixed("training error", 3),
        Column::fixed("true error", 3),
        Column::fixed("bound", 3),
        Column::text("class"),
    ]);
    for (at, fit) in fits.iter().enumerate() {
        let (rows, share) = (n as u64, nested_delta(at as u64 + 1, delta)?);
        let bound = hypergeometric(fit.errors, rows, GHOST_RATIO * rows, |n| fit.family.ln_growth(n), share)?;
        let notes = [(picked, "picked"), (best, "best")].into_iter().filter(|note| note.0 == at).map(|note| note.1);
        table.push(row![at + 1, fit.errors as f64 / n as f64, fit.true_error, bound, Vec::from_iter(notes).join(", ")]);
    }
    let by_class = Plot::new(Axis::new("intervals allowed").whole(), Axis::new("error").percent())
        .line("training error", table.points("intervals", "training error"))
        .line("true error", table.points("intervals", "true error"))
        .dashed("bound", table.points("intervals", "bound"))
        .mark("picked", picked as f64 + 1.0);

    let mut curves = [const { Vec::new() }; 3];
    for rows in sizes(30, 3000) {
        let errors = repeat(setup.seed().nth(rows as u64), TRIALS, 200 * rows, |seed| {
            let fits = fit_classes(&truth, noise, rows, seed);
            picked_and_best(&fits, rows).map(|[picked, best]| [picked, best, CLASSES - 1].map(|at| fits[at].true_error))
        })?;
        for (at, curve) in curves.iter_mut().enumerate() {
            curve.push((rows as f64, mean(errors.iter().map(|errors| errors[at]))));
        }
    }
    let by_rows = Plot::new(Axis::new("training rows").log(), Axis::new("true error").percent()).level("noise", noise);
    let names = ["class picked", "best class", "largest class"];
    let by_rows = names.into_iter().zip(curves).fold(by_rows, |plot, (name, curve)| plot.line(name, curve));

    Ok(Outcome {
        claim: "At least 95% of the time the bounds of all the classes hold at once, so the class with the least bound can be picked on the training rows alone.".into(),
        assumptions: vec![
            format!("Each of {n} rows is uniform on a line. Its label says whether it lies in one of {pieces} intervals, and is flipped with probability {noise}."),
            "Class j holds the unions of up to j intervals, and gets the share 1/(j(j + 1)) of δ. The best class is the one whose fit has the least true error.".into(),
        ],
        table,
        figures: vec![
            Figure::new("The bound picks a class", by_class).caption("Training error can only fall as the class grows; the bound charges for the growth."),
            Figure::new("The pick nears the best class as rows are added", by_rows).caption(format!("Means over {TRIALS} samples. On few rows the bound is cautious, and picks too small a class.")),
        ],
    })
}

fn picked_and_best(fits: &[Fitted], n: usize) -> Result<[usize; 2]> {
    let classes: Vec<_> = fits.iter().map(|fit| (fit.family, fit.errors)).collect();
    let (picked, _) = minimise_structural_risk(&classes, n as u64, Delta::default())?;
    Ok([
        picked,
        (0..fits.len()).fold(0, |best, at| if fits[at].true_error < fits[best].true_error { at } else { best }),
    ])
}

/// Draws `n` rows and fits every class. A classifier is its cuts: the label starts at 0 and changes at each.
fn fit_classes(truth: &[f64], noise: f64, n: usize, seed: Seed) -> Vec<Fitted> {
    let mut rng = seed.rng();
    let mut x: Vec<f64> = (0..n).map(|_| rng.uniform()).collect();
    x.sort_unstable_by(f64::total_cmp);
    let label = |&x: &f64| (truth.partition_point(|&cut| cut < x) + usize::from(rng.uniform() < noise)) % 2;

    // `least[i][c]` is the fewest errors on the first `i` rows with `c` cuts before the last of them.
    let mut least = vec![[0_u64; 2 * CLASSES + 1]; n + 1];
    for (i, label) in x.iter().map(label).enumerate() {
        let mut before = u64::MAX;
        least[i + 1] = std::array::from_fn(|cuts| {
            before = before.min(least[i][cuts]);
            before + u64::from(cuts % 2 != label)
        });
    }
    let best_within = |i: usize, most: usize| (0..=most).min_by_key(|&cuts| least[i][cuts]).unwrap_or(0);
    let fit = |pieces: usize| {
        let mut left = best_within(n, 2 * pieces);
        let errors = least[n][left];
        // The fit and the truth differ between alternate cuts of the two together.
        let mut cuts = truth.to_vec();
        for i in (0..n).rev() {
            let earlier = best_within(i, left);
            cuts.extend(std::iter::repeat_n(if i == 0 { 0.0 } else { x[i].midpoint(x[i - 1]) }, left - earlier));
            left = earlier;
        }
        cuts.sort_unstable_by(f64::total_cmp);
        let apart: f64 = cuts.chunks(2).map(|ends| ends.get(1).unwrap_or(&1.0) - ends[0]).sum();
        Fitted {
            family: Family::Intervals { pieces: pieces as u64 },
            errors,
            true_error: noise + (1.0 - 2.0 * noise) * apart,
        }
    };
    (1..=CLASSES).map(fit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, table, tables};

    #[test]
    fn every_bound_holds_and_the_least_belongs_to_the_true_class() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_at_most(table, "true error", "bound");
            assert!(table.numbers("training error").is_sorted_by(|a, b| a >= b), "{table}");
            assert!(table.rounded()[2][4].contains("picked"), "{table}");
        }
        insta::assert_snapshot!("srm", tables[0]);
    }

    #[test]
    fn each_missing_interval_costs_a_seventh_of_the_line() {
        let table = table(EXPERIMENT, 0, &[("noise", 0.0), ("rows", 5000.0)]);
        for ((training, truth), missing) in
            table.points("training error", "true error").into_iter().zip([2.0, 1.0, 0.0])
        {
            // Four standard errors for the sample; each cut is off by about one row in 5,000.
            assert!((training - missing / 7.0).abs() < 0.026 && (truth - missing / 7.0).abs() < 0.003, "{table}");
        }
    }
}
