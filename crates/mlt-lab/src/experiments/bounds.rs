//! Ten bounds on the error of one classifier: the lowest threshold of a grid that has the fewest training errors.
//!
//! The class is finite and has VC dimension 1. Unless the threshold is the first, a row of class 0 lies in the cell just
//! below it, and that one row rebuilds it. A posterior with all its mass on it has `KL = ln|H|` from the uniform prior,
//! and its Gibbs risk is the classifier's own. Bounds for margins, convex losses or noise-free labels do not apply.

use mlt_core::synthetic::NoisyThreshold;
use mlt_core::{Delta, Result, Seed};
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::class::{self, Family, GHOST_RATIO};
use mlt_theory::clopper_pearson;
use mlt_theory::sample::{Compression, Posterior, Rademacher, compression_bound, pac_bayes_kl, rademacher_bound};

use crate::classify::ThresholdGrid;
use crate::trials::sizes;
use crate::{Cell, Column, Experiment, Outcome, Parameter, Setup, Table};

const ROWS: Parameter = Parameter::whole("rows", "rows in the largest sample", 100_000, [100, 1_000_000]);
const NOISE: Parameter = Parameter::real("noise", "the share of flipped labels", 0.1, [0.0, 0.45]);
const THRESHOLDS: Parameter = Parameter::whole("thresholds", "classifiers in the class", 1000, [2, 1_000_000]);
const DELTA: Parameter = Parameter::real("delta", "the chance that a bound fails", 0.05, [0.000_001, 0.5]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "bounds",
    summary: "every applicable bound beside the true risk, as n grows",
    parameters: &[ROWS, NOISE, THRESHOLDS, DELTA],
    run,
};

/// Each figure's title and caption, and the bounds that it draws.
const FIGURES: [(&str, &str, [&str; 5]); 2] = [
    (
        "Five theorems on one classifier",
        "All close in on the true error. The held-out bound pays nothing for the class, but needs as many rows again.",
        ["VC", "Rademacher", "PAC-Bayes", "compression", "held out"],
    ),
    (
        "Sharper forms of the same ideas",
        "Bounds that use the exact tail, or the smallness of the error, need far fewer rows than the classical VC bound.",
        ["Vapnik", "relative VC", "finite, Hoeffding", "hypergeometric", "finite, exact"],
    ),
];

fn run(setup: &Setup) -> Result<Outcome> {
    let (noise, grid) = (setup.real(NOISE), ThresholdGrid(setup.whole(THRESHOLDS)));
    let (world, delta) = (NoisyThreshold::new(0.4, noise)?, Delta::new(setup.real(DELTA))?);
    let sizes = sizes(30, setup.whole(ROWS));
    let at_size = |&n: &usize| measure(&world, grid, n as u64, delta, setup.seed().nth(n as u64));
    let measured: Vec<_> = sizes.iter().map(at_size).collect::<Result<_>>()?;

    let mut table =
        Table::new([Column::text("rows")].into_iter().chain(sizes.iter().map(|n| Column::fixed(n.to_string(), 3))));
    for (at, &(name, _)) in measured[0].iter().enumerate() {
        table.push([Cell::from(name)].into_iter().chain(measured.iter().map(|values| values[at].1.into())).collect());
    }
    let curve = |name: &str| {
        let points = sizes.iter().zip(&measured).flat_map(|(&n, values)| values.map(|(own, value)| (own, n, value)));
        Vec::from_iter(points.filter(|point| point.0 == name).map(|(_, n, value)| (n as f64, value)))
    };
    let figure = |(title, caption, bounds): (&str, &str, [&str; 5])| {
        let plot = Plot::new(Axis::new("training rows").log(), Axis::new("error").percent().range(0.0, 1.0));
        let plot = plot.line("true error", curve("true error"));
        Figure::new(title, bounds.into_iter().fold(plot, |plot, name| plot.dashed(name, curve(name)))).caption(caption)
    };
    Ok(Outcome {
        claim: format!("Each bound falls below the true error with probability at most {}, and all of them approach it as rows are added.", delta.get()),
        assumptions: vec![
            format!("Rows are independent and uniform on a line. The label is 1 above 0.4, and is flipped with probability {noise}."),
            format!("The classifier has the fewest training errors among {} thresholds fixed in advance. Each column is one sample.", grid.0),
            "The held-out bound tests it on as many rows again; the others use the training rows alone. A bound of 1 says nothing.".into(),
            "Every entry has its own chance of failing. The held-out bound is nearly exact, so expect it to miss now and then.".into(),
        ],
        table,
        figures: FIGURES.map(figure).into(),
    })
}

/// Fits `n` rows, and returns the bounds and errors by name.
fn measure(
    world: &NoisyThreshold,
    grid: ThresholdGrid,
    n: u64,
    delta: Delta,
    seed: Seed,
) -> Result<[(&'static str, f64); 12]> {
    let [training, held_out] = ["training", "held out"].map(|purpose| {
        let (x, classes) = world.sample(n as usize, seed.derive(purpose));
        grid.errors(&x, &classes)
    });
    let chosen = (0..grid.0).min_by_key(|&at| training[at]).unwrap_or(0);
    let (errors, ln_size) = (training[chosen], libm::log(grid.0 as f64));
    let (risk, ln_growth) = (errors as f64 / n as f64, |n| Family::Thresholds.ln_growth(n));
    let complexity = Rademacher::massart(ln_growth(n)?.min(ln_size), (n as f64).sqrt(), n)?.zero_one_loss();
    let compression = Compression { n, kept: (chosen > 0).into(), errors, message_bits: 0.0, ordered: false };
    Ok([
        ("VC", class::vc(risk, n, ln_growth, delta)?),
        ("Rademacher", rademacher_bound(risk, complexity, delta)?),
        ("Vapnik", class::vapnik(risk, n, ln_growth, delta)?),
        ("relative VC", class::vc_relative(risk, n, ln_growth, delta)?),
        ("finite, Hoeffding", class::finite_agnostic(risk, n, ln_size, delta)?),
        ("PAC-Bayes", pac_bayes_kl(Posterior { risk, kl: ln_size, n }, delta)?),
        ("compression", compression_bound(compression, delta)?),
        ("hypergeometric", class::hypergeometric(errors, n, GHOST_RATIO * n, ln_growth, delta)?),
        ("finite, exact", class::finite_exact(errors, n, ln_size, delta)?),
        ("held out", clopper_pearson(held_out[chosen], n, delta)?),
        ("true error", world.error(1.0, -grid.at(chosen))),
        ("training error", risk),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{table, tables};
    use crate::trials::share;

    const HELD_OUT: usize = 9;
    const TRUTH: usize = 10;

    #[test]
    fn bounds_from_the_training_rows_lie_above_the_true_error_and_close_in_on_it() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            for values in table.header()[1..].iter().map(|n| table.numbers(n)) {
                assert!(values[..HELD_OUT].iter().all(|&bound| bound >= values[TRUTH]), "{table}");
            }
            let last = table.numbers("100000");
            assert!(last.iter().all(|value| value - last[TRUTH] < 0.04), "{table}");
        }
        insta::assert_snapshot!("bounds", tables[0]);
    }

    #[test]
    fn the_held_out_bound_fails_about_as_often_as_delta_allows() {
        let runs = (0..200).map(|seed| table(EXPERIMENT, seed, &[("rows", 100.0), ("delta", 0.3)]).numbers("100"));
        let failed = share(runs.map(|values| values[HELD_OUT] < values[TRUTH]));
        // Three standard errors above δ. Counts are whole, so the rate may lie up to 0.12 below it.
        assert!((0.09..0.4).contains(&failed), "{failed}");
    }
}
