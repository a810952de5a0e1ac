//! The decomposition of the expected squared error (Geman, Bienenstock and Doursat, 1992).
//!
//! If `h̄` is the mean of the fits `h` over samples, `E R(h) = ‖h̄ − f‖² + E‖h − h̄‖² + σ²`. At fixed inputs a ridge fit
//! is linear in the targets, which gives both parts exactly, without drawing any noise.

use mlt_core::Result;
use mlt_report::{Axis, Figure, Plot};

use super::cosine::{self, Design, NOISE, excess, squared_distance};
use super::curve::grid;
use crate::table::row;
use crate::trials::{mean, repeat};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const POINTS: Parameter = Parameter::whole("points", "points in a sample", 20, [15, 200]);
const TRIALS: Parameter = Parameter::whole("trials", "samples drawn", 200, [20, 1000]);

const LAST_DEGREE: usize = 12;
const LAMBDAS: [f64; 9] = [1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 3.0, 10.0];

pub const EXPERIMENT: Experiment = Experiment {
    name: "bias-variance",
    summary: "risk as squared bias plus variance plus noise, by degree and by λ",
    parameters: &[POINTS, NOISE, TRIALS],
    run,
};

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, noise, trials) = (setup.whole(POINTS), setup.real(NOISE), setup.whole(TRIALS));
    let x: Vec<f64> = grid([0.0, 1.0], n as u32 - 1).collect();
    let (clean, floor) = (cosine::targets(&x, 0.0, setup.seed()), noise * noise);

    let mut table = Table::new([
        Column::whole("degree"),
        Column::fixed("λ", 3),
        Column::fixed("bias²", 4),
        Column::fixed("exact bias²", 4),
        Column::fixed("variance", 4),
        Column::fixed("exact variance", 4),
        Column::fixed("risk", 4),
        Column::fixed("exact sum", 4),
    ]);
    let degrees = (0..=LAST_DEGREE).map(|degree| (degree, 0.0));
    for (degree, lambda) in degrees.chain(LAMBDAS.map(|lambda| (LAST_DEGREE, lambda))) {
        let design = Design::new(&x, degree);
        let fits =
            repeat(setup.seed(), trials, 2000 * n, |seed| design.fit(&cosine::targets(&x, noise, seed), lambda))?;
        let centre: Vec<f64> = (0..=degree).map(|k| mean(fits.iter().map(|fit| fit[k]))).collect();
        let variance = mean(fits.iter().map(|fit| squared_distance(fit, &centre)));
        let risk = floor + mean(fits.iter().map(|fit| excess(fit)));
        let exact = design.expected(&clean, noise, lambda)?;
        let (bias, spread) = (excess(&exact.mean), exact.variance);
        table.push(row![degree, lambda, excess(&centre), bias, variance, spread, risk, bias + spread + floor]);
    }

    let parts = |axis: Axis, by: &str, rows: std::ops::Range<usize>| {
        let plot = Plot::new(axis, Axis::new("mean squared error").log().range(floor / 1000.0, 1.0 + 10.0 * floor));
        let pairs = [("risk", "exact sum"), ("bias²", "exact bias²"), ("variance", "exact variance")];
        pairs.into_iter().fold(plot.level("noise", floor), |plot, (measured, exact)| {
            let [dots, line] = [measured, exact].map(|name| table.points(by, name)[rows.clone()].to_vec());
            plot.dots(measured, dots).dashed_like("", line)
        })
    };
    let (first_penalised, end) = (LAST_DEGREE + 1, table.rows().len());
    let figures = vec![
        Figure::new("Bias and variance by degree", parts(Axis::new("degree").whole(), "degree", 0..first_penalised))
            .caption("Dots are measured and dashes exact. A measured bias² keeps a share 1/trials of the variance."),
        Figure::new("Bias and variance by penalty", parts(Axis::new("λ").log(), "λ", first_penalised..end))
            .caption(format!("At degree {LAST_DEGREE}, a penalty buys less variance with more bias.")),
    ];
    Ok(Outcome {
        claim:
            "Expected risk is squared bias plus variance plus noise; a higher degree or a weaker penalty trades the \
                first for the second."
                .into(),
        assumptions: vec![
            cosine::assumption(noise),
            format!("All {trials} samples have the same {n} equally spaced inputs, with fresh noise."),
            "A fit minimises the mean squared error plus λ times the polynomial's mean square on [0, 1].".into(),
            "The exact columns are expectations, which the means over samples beside them estimate.".into(),
        ],
        table,
        figures,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tables;

    #[test]
    fn mean_risk_is_bias_plus_variance_plus_noise_and_a_penalty_trades_them() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            // A mean of 200 squared normals has a relative standard error of at most a tenth.
            for (measured, exact, slack) in [("variance", "exact variance", 0.4), ("risk", "exact sum", 0.1)] {
                assert!(table.points(measured, exact).iter().all(|(a, b)| (a / b - 1.0).abs() < slack), "{table}");
            }
            let parts = table.points("exact bias²", "exact variance");
            assert!(parts[..=LAST_DEGREE].is_sorted_by(|a, b| a.1 < b.1), "{table}");
            assert!(parts[LAST_DEGREE..].is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1), "{table}");
        }
        insta::assert_snapshot!("bias-variance", tables[0]);
    }
}
