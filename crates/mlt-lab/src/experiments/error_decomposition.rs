//! The three parts of a learner's excess risk (Bottou and Bousquet, 2008).
//!
//! Let `h*` be the best of a class, `ĥ` the best on the sample, and `h` what an optimiser returns. Then
//! `R(h) − R* = (R(h*) − R*) + (R(ĥ) − R(h*)) + (R(h) − R(ĥ))`: approximation, estimation and optimisation error.
//!
//! With `p` orthonormal features, the expected estimation error is at least `σ² E tr (XᵀX)⁻¹ ≥ σ²p/n`, by Jensen's
//! inequality. On an endless sample, `k` gradient steps of `1/p` from 0 leave the error `(1 − 1/p)²ᵏ‖h*‖²`.

use mlt_core::simd::{axpy, dot};
use mlt_core::{Result, Seed};
use mlt_opt::descent::{GradientDescent, Problem, StepSize, from_fn};
use mlt_opt::driver::Method;
use mlt_report::{Axis, Figure, Plot};

use super::cosine::{self, Design, NOISE, excess};
use crate::table::row;
use crate::trials::{mean, repeat};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const POINTS: Parameter = Parameter::whole("points", "points in a sample while the degree grows", 200, [50, 500]);
const DEGREE: Parameter = Parameter::whole("degree", "the degree while the sample grows", 4, [1, 8]);
const STEPS: Parameter = Parameter::whole("steps", "steps of gradient descent", 20, [1, 100]);
const TRIALS: Parameter = Parameter::whole("trials", "samples drawn for each row", 60, [10, 100]);

const DEGREES: usize = 8;
const SIZES: [usize; 6] = [50, 100, 200, 400, 800, 1600];

pub const EXPERIMENT: Experiment = Experiment {
    name: "error-decomposition",
    summary: "approximation, estimation and optimisation error, as the class and the sample grow",
    parameters: &[POINTS, DEGREE, STEPS, NOISE, TRIALS],
    run,
};

/// Takes gradient steps on half the training risk, from 0. The trace of its Hessian bounds its smoothness.
fn descend(design: &Design, targets: &[f64], terms: usize, steps: usize) -> Result<Vec<f64>> {
    let risk = from_fn(terms, |polynomial, gradient| {
        gradient.fill(0.0);
        mean(design.rows().zip(targets).map(|(row, y)| {
            let miss = dot(row, polynomial) - y;
            axpy(miss / targets.len() as f64, row, gradient);
            miss * miss / 2.0
        }))
    });
    let smoothness = mean(design.rows().map(|row| dot(row, row)));
    let mut method = GradientDescent::new(Problem::new(risk, vec![0.0; terms]), StepSize::Fixed(smoothness.recip()))?;
    for _ in 0..steps {
        method.step()?;
    }
    Ok(method.point().to_vec())
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (steps, noise, trials) = (setup.whole(STEPS), setup.real(NOISE), setup.whole(TRIALS));
    let mut table = Table::new([
        Column::whole("degree"),
        Column::whole("points"),
        Column::scientific("approximation", 2),
        Column::scientific("estimation", 2),
        Column::scientific("σ²p/n", 2),
        Column::scientific("optimisation", 2),
        Column::scientific("at n = ∞", 2),
        Column::scientific("total", 2),
    ]);
    let classes = (1..=DEGREES).map(|degree| (degree, setup.whole(POINTS)));
    for (degree, n) in classes.chain(SIZES.map(|n| (setup.whole(DEGREE), n))) {
        let (best, p) = (cosine::best(degree), degree as f64 + 1.0);
        let trial = |seed: Seed| {
            let x = cosine::inputs(n, seed);
            let (design, y) = (Design::new(&x, degree), cosine::targets(&x, noise, seed));
            Ok([excess(&design.fit(&y, 0.0)?), excess(&descend(&design, &y, best.len(), steps)?)])
        };
        let found = repeat(setup.seed(), trials, 50 * n * steps, trial)?;
        let [fitted, total] = [0, 1].map(|part| mean(found.iter().map(|pair| pair[part])));
        let unfinished = libm::pow(1.0 - 1.0 / p, 2.0 * steps as f64) * dot(best, best);
        let (approximation, least) = (excess(best), noise * noise * p / n as f64);
        table.push(row![degree, n, approximation, fitted - approximation, least, total - fitted, unfinished, total]);
    }

    let parts = |axis: Axis, by: &str, rows: std::ops::Range<usize>| {
        let part = |name| table.points(by, name)[rows.clone()].to_vec();
        Plot::new(axis, Axis::new("excess risk").log().range(1e-5 * noise * noise, 1.0 + noise * noise))
            .line("total", part("total"))
            .line("approximation", part("approximation"))
            .dots("estimation", part("estimation"))
            .dashed_like("σ²p/n", part("σ²p/n"))
            .dots("optimisation", part("optimisation"))
            .dashed_like("optimisation at n = ∞", part("at n = ∞"))
    };
    let figures = vec![
        Figure::new("As the class grows", parts(Axis::new("degree").whole(), "degree", 0..DEGREES))
            .caption("A larger class holds a better model, but that model is harder both to identify and to reach."),
        Figure::new("As the sample grows", parts(Axis::new("points").log(), "points", DEGREES..table.rows().len()))
            .caption("More points take the estimation error towards 0. The other two parts set a floor."),
    ];
    Ok(Outcome {
        claim: "Excess risk is the sum of three errors: approximation, which a larger class lowers; estimation, which \
                more points lower; and optimisation, which more steps remove."
            .into(),
        assumptions: vec![
            cosine::assumption(noise),
            format!("Each row is a mean over {trials} samples of exact true risks, less the noise σ²."),
            "With p coefficients and n points, σ²p/n is a lower bound on the expected estimation error.".into(),
            format!(
                "Optimisation error is the true risk after {steps} gradient steps less that of the exact fit. Where \
                 stopping early helps it is negative, and is not drawn."
            ),
        ],
        table,
        figures,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{table, tables};

    #[test]
    fn each_error_falls_with_its_own_remedy() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert!(table.numbers("approximation")[..DEGREES].is_sorted_by(|a, b| a > b), "{table}");
            assert!(table.numbers("estimation")[DEGREES..].is_sorted_by(|a, b| a > b), "{table}");
            // From degree 3 the class all but holds the cosine. A mean of 60 errs by up to a tenth.
            for (measured, least) in &table.points("estimation", "σ²p/n")[2..] {
                assert!((0.7..2.0).contains(&(measured / least)), "{table}");
            }
        }
        let patient = table(EXPERIMENT, 0, &[("steps", 100.0), ("trials", 10.0)]);
        let [few, many] = [&tables[0], &patient].map(|table| table.numbers("optimisation")[DEGREES - 1]);
        assert!(many.abs() < few / 100.0, "{patient}");
        insta::assert_snapshot!("error-decomposition", tables[0]);
    }
}
