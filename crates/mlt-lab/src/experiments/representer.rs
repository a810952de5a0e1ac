//! One ridge problem, solved with a kernel and with explicit features.
//!
//! The part of `w` at right angles to every `φ(xᵢ)` changes no fitted value and adds to a strictly increasing penalty
//! on `‖w‖`. So the minimiser is `Σ αᵢφ(xᵢ)` (Kimeldorf and Wahba, 1971), which needs only `k(s, t) = φ(s)·φ(t)`.
//!
//! Here `k(s, t) = (1 + γst)ᵈ` on `[−1, 1]`, and by the binomial theorem `φⱼ(t) = √(C(d, j)γʲ) tʲ`.

use std::sync::Arc;

use mlt_core::project::norm;
use mlt_core::simd::{axpy, dot};
use mlt_core::{Context, Dataset, Features, Kernel, Result, StandardKernel};
use mlt_opt::{kernel, linear};
use mlt_report::{Axis, Figure, Plot};

use super::cosine::{self, NOISE};
use super::curve::{graph, grid};
use crate::table::row;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const POINTS: Parameter = Parameter::whole("points", "points in the sample", 10, [2, 300]);
const DEGREE: Parameter = Parameter::whole("degree", "the degree of the polynomial kernel", 15, [1, 60]);

/// `γd`. It keeps the kernel below `e⁴` at every degree.
const REACH: f64 = 4.0;
const LAMBDAS: [f64; 6] = [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5];
const DRAWN_LAMBDA: f64 = LAMBDAS[2];

pub const EXPERIMENT: Experiment = Experiment {
    name: "representer",
    summary: "the kernel solution and the explicit-feature solution coincide",
    parameters: &[POINTS, DEGREE, NOISE],
    run,
};

/// Returns `φ(t)`.
fn features(t: f64, degree: usize) -> Vec<f64> {
    let gamma = REACH / degree as f64;
    let next = |feature: &mut f64, j: usize| {
        Some(std::mem::replace(feature, *feature * t * (gamma * (degree - j) as f64 / (j + 1) as f64).sqrt()))
    };
    (0..=degree).scan(1.0, next).collect()
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, degree, noise) = (setup.whole(POINTS), setup.whole(DEGREE), setup.real(NOISE));
    let (x, centred, cx) = (cosine::inputs(n, setup.seed()), |x: f64| 2.0 * x - 1.0, Context::default());
    let (t, y) = (x.iter().map(|&x| centred(x)).collect::<Vec<_>>(), cosine::targets(&x, noise, setup.seed()));
    let mapped: Vec<f64> = t.iter().flat_map(|&t| features(t, degree)).collect();
    let data = Dataset::numbers(Features::dense(mapped, n, degree + 1)?, &y[..])?;
    let k = StandardKernel::Polynomial { gamma: REACH / degree as f64, offset: 1.0, degree: degree as u32 };
    let points = kernel::Points::new(&Features::dense(&t[..], n, 1)?, None, Arc::new(k))?;
    let problem = kernel::Problem { points: &points, targets: data.targets(), weights: None };

    let measures = ["‖w‖", "√(αᵀKα)", "explicit at ½", "kernel at ½"].map(|name| Column::fixed(name, 4));
    let columns = [Column::scientific("λ", 0)].into_iter().chain(measures);
    let mut table = Table::new(columns.chain([Column::scientific("‖w − Σαφ‖", 0)]));
    let mut fits = Plot::new(Axis::new("x"), Axis::new("y")).dots("sample", x.iter().copied().zip(y.iter().copied()));
    let mut weights = Plot::new(Axis::new("feature: the power j").whole(), Axis::new("weight"));
    for lambda in LAMBDAS {
        let settings = linear::Settings { lambda, intercept: false, standardize: false, tolerance: None };
        let w = linear::least_squares(&data, &settings, &cx)?.model.coefficients;
        let dual =
            kernel::ridge(&problem, &kernel::Settings { lambda, intercept: false, tolerance: Some(1e-12) }, &cx)?;
        let terms =
            || dual.model.rows.iter().zip(&dual.model.coefficients).map(|(&row, &alpha)| (t[row as usize], alpha));
        let explicit = |at: f64| dot(&w, &features(at, degree));
        let expansion = |at: f64| terms().map(|(t, alpha)| alpha * k.value(&[t], &[at])).sum::<f64>();

        let mut spanned = vec![0.0; w.len()];
        terms().for_each(|(t, alpha)| axpy(alpha, &features(t, degree), &mut spanned));
        let length = terms().map(|(t, alpha)| alpha * expansion(t)).sum::<f64>().sqrt();
        let apart = cosine::squared_distance(&w, &spanned).sqrt();
        table.push(row![lambda, norm(&w), length, explicit(0.0), expansion(0.0), apart]);
        if lambda == DRAWN_LAMBDA {
            fits = fits
                .line("explicit features", graph([0.0, 1.0], |x| explicit(centred(x))))
                .dots("kernel", grid([0.0, 1.0], 40).map(|x| (x, expansion(centred(x)))));
            let powers = || (0..).map(f64::from);
            weights = weights.dots("w, fitted", powers().zip(w.clone())).dashed("Σ αᵢφ(xᵢ)", powers().zip(spanned));
        }
    }

    let figures = vec![
        Figure::new("Two solvers, one function", fits).caption(format!(
            "At λ = {DRAWN_LAMBDA}, one solver finds {} weights and the other {n} values of α.",
            degree + 1
        )),
        Figure::new("The weights lie in the span of the data", weights)
            .caption("The explicit solver may choose any weights, and chooses a combination of the points' features."),
    ];
    Ok(Outcome {
        claim: "The best penalised weights are a combination of the training points' features, so a kernel finds the \
                same model without ever writing the features out."
            .into(),
        assumptions: vec![
            cosine::assumption(noise),
            format!("On [−1, 1], the kernel is (1 + {REACH}st/{degree})^{degree}, which has {} features.", degree + 1),
            format!("Both solvers minimise the mean squared error on {n} points plus λ‖w‖², with no intercept."),
            "The last column is 0 in exact arithmetic. What it shows is rounding, which differs between processors."
                .into(),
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
    fn the_kernel_and_the_features_give_one_model() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            // Rounding grows with 1/λ, to about 10⁶ times that of one operation.
            assert!(table.points("‖w − Σαφ‖", "‖w‖").iter().all(|(apart, length)| apart / length < 1e-8), "{table}");
            for (explicit, kernel) in [("‖w‖", "√(αᵀKα)"), ("explicit at ½", "kernel at ½")] {
                assert!(table.points(explicit, kernel).iter().all(|(a, b)| (a - b).abs() < 1e-6), "{table}");
            }
        }
        // The last column is rounding, which differs between processors.
        let text = tables[0].to_string();
        let kept: Vec<&str> = text.lines().filter_map(|line| Some(line.rsplit_once("  ")?.0.trim_end())).collect();
        insta::assert_snapshot!("representer", kept.join("\n"));
    }
}
