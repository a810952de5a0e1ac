//! Four ways to a polynomial near Runge's function `f(x) = 1/(1 + a²x²)` on `[−1, 1]`, for which `|f″| ≤ 2a²`.
//!
//! At an even degree `n = 2m`, two of the errors have closed forms. In `u = 2x² − 1` the function is `(2/a²)/(u + c)`
//! with `c = 1 + 2/a²`, whose least error is `(2/a²)(c − √(c² − 1))ᵐ/(c² − 1)` (Chebyshev). And if `p` interpolates at
//! 0 and `±x₁, …, ±xₘ`, then `1 − p/f` is an even polynomial that vanishes at the nodes and is 1 at the poles `±i/a`, so
//! `|f − p| = f(x) a²x² Π |x² − xⱼ²|/(a⁻² + xⱼ²)`. For equally spaced nodes that diverges (Runge, 1901).

use mlt_approx::bernstein::{self, Bernstein};
use mlt_approx::chebyshev::Series;
use mlt_approx::minimax::Minimax;
use mlt_approx::{Domain, jackson};
use mlt_core::Result;
use mlt_report::{Axis, Figure, Plot};

use super::curve::{graph, grid, largest};
use crate::table::row;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const SHARPNESS: Parameter = Parameter::real("sharpness", "a, in the function 1/(1 + a²x²)", 5.0, [2.0, 20.0]);
const DEGREE: Parameter = Parameter::whole("degree", "the degree of the polynomials drawn", 12, [1, 40]);

const RANGE: [f64; 2] = [-1.0, 1.0];
/// Each measured column, with the column that the theory gives it.
const METHODS: [(&str, &str); 4] =
    [("Bernstein", "its bound"), ("Chebyshev", "near best"), ("minimax", "least"), ("equal steps", "Runge")];

pub const EXPERIMENT: Experiment = Experiment {
    name: "weierstrass",
    summary: "Bernstein, Chebyshev and minimax errors by degree, and Runge's failure",
    parameters: &[SHARPNESS, DEGREE],
    run,
};

/// Returns the polynomial of each of the [`METHODS`].
fn polynomials(f: impl Fn(f64) -> f64 + Sync, degree: usize) -> mlt_approx::Result<[Series; 4]> {
    let nodes: Vec<f64> = grid(RANGE, degree as u32).collect();
    let lagrange = |x: f64| {
        let cardinal = |node: f64| nodes.iter().filter(|&&z| z != node).map(|z| (x - z) / (node - z)).product::<f64>();
        nodes.iter().map(|&node| f(node) * cardinal(node)).sum::<f64>()
    };
    Ok([
        Bernstein::new(&f, Domain::UNIT, degree)?.series()?,
        Series::interpolate(&f, Domain::UNIT, degree)?,
        Minimax::new(degree).approximate(&f, Domain::UNIT)?.series,
        Series::interpolate(&lagrange, Domain::UNIT, degree)?,
    ])
}

/// Returns what the theory says of each of the [`METHODS`] at an even degree.
fn predictions(a: f64, degree: usize) -> mlt_approx::Result<[f64; 4]> {
    let (square, half) = (a * a, degree / 2);
    let c = 1.0 + 2.0 / square;
    let least = 2.0 / square * libm::pow(c - (c * c - 1.0).sqrt(), half as f64) / (c * c - 1.0);
    let runge = largest(RANGE, |x| {
        let factors = grid([0.0, 1.0], half as u32).skip(1).map(|z| (x * x - z * z) / (square.recip() + z * z));
        factors.product::<f64>() * square * x * x / (1.0 + square * x * x)
    });
    let by_slope = bernstein::lipschitz_bound(Domain::UNIT, degree, a * 27_f64.sqrt() / 8.0)?;
    let by_curvature = bernstein::curvature_bound(Domain::UNIT, degree, 2.0 * square)?;
    Ok([by_slope.min(by_curvature), jackson::near_best_bound(degree, least)?, least, runge])
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (a, drawn) = (setup.real(SHARPNESS), setup.whole(DEGREE));
    let f = |x: f64| 1.0 / (1.0 + a * a * x * x);
    let columns = METHODS.into_iter().flat_map(<[&str; 2]>::from).map(|name| Column::scientific(name, 2));
    let mut table = Table::new([Column::whole("degree")].into_iter().chain(columns));
    for degree in (4..=40).step_by(4) {
        let errors = polynomials(f, degree)?.map(|p| largest(RANGE, |x| p.value(x) - f(x)));
        let pairs = errors.into_iter().zip(predictions(a, degree)?);
        table.push(row![degree].into_iter().chain(pairs.flat_map(|(error, theory)| row![error, theory])).collect());
    }

    let mut errors = Plot::new(Axis::new("degree").whole(), Axis::new("largest error").log());
    let mut curves = Plot::new(Axis::new("x"), Axis::new("y").range(-0.5, 1.5));
    for ((name, theory), p) in METHODS.into_iter().zip(polynomials(f, drawn)?) {
        errors = errors.dots(name, table.points("degree", name)).dashed_like("", table.points("degree", theory));
        curves = curves.line(name, graph(RANGE, |x| p.value(x)));
    }
    let figures = vec![
        Figure::new("Error by degree", errors)
            .caption("Dashes are upper bounds for Bernstein and Chebyshev, and exact values for the other two."),
        Figure::new(format!("The polynomials of degree {drawn}"), curves.dashed("the function", graph(RANGE, f)))
            .caption("Interpolation at equal steps swings near the ends, where Chebyshev's points crowd together."),
    ];
    Ok(Outcome {
        claim: "Polynomials come as close as you like to any continuous function on an interval, but those that \
                interpolate it at equal steps need not."
            .into(),
        assumptions: vec![
            format!("The function is 1/(1 + ({a}x)²) on [−1, 1]. Nothing is random, so the seed plays no part."),
            "Each measured error is the largest at 4,097 equally spaced points.".into(),
            "`least` is the exact error of the best polynomial, and `near best` is 2 + (2/π) ln(degree + 1) times that."
                .into(),
            "`Runge` is the closed form of the error of interpolation at equal steps.".into(),
        ],
        table,
        figures,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, table};

    #[test]
    fn three_methods_converge_as_predicted_and_equal_steps_diverge() {
        let tables = [5.0, 3.0].map(|a| table(EXPERIMENT, 0, &[("sharpness", a)]));
        for table in &tables {
            assert_at_most(table, "Bernstein", "its bound");
            assert_at_most(table, "Chebyshev", "near best");
            assert_at_most(table, "minimax", "Chebyshev");
            // The exchange stops within 0.02% of the least error.
            for (measured, exact) in &METHODS[2..] {
                assert!(table.points(measured, exact).iter().all(|(a, b)| (a / b - 1.0).abs() < 3e-4), "{table}");
            }
            assert!(table.numbers("Bernstein").is_sorted_by(|a, b| a > b), "{table}");
            assert!(table.numbers("equal steps")[1..].is_sorted_by(|a, b| a < b), "{table}");
        }
        insta::assert_snapshot!("weierstrass", tables[0]);
    }
}
