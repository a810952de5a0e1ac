//! The rates of gradient descent, of Nesterov's method and of averaged stochastic gradient descent.
//!
//! Term `i` of the objective is `½ Σⱼ 2⁻ʲwⱼ² + zᵢ·w`, where the tilts `zᵢ` sum to 0 and have the mean square `σ²`. So
//! `L = 1` and the minimum is 0, at 0. With a curvature at every scale, some direction is always about as hard as the
//! worst case, and each method shows its worst-case rate.
//!
//! From a start of length 1, steps `η ≤ 1` keep `E‖∇f‖² ≤ 1 + ησ²`, so `G² = 1 + 2σ²` needs no projection.

use mlt_core::simd::{axpy, dot};
use mlt_core::{FiniteSum, Objective, Result, Seed};
use mlt_opt::descent::{Accelerated, Constants, GradientDescent, Momentum, Problem, Rate, StepSize};
use mlt_opt::driver::Method;
use mlt_opt::stochastic::rates::ConvexSgd;
use mlt_opt::stochastic::{Averaging, Sampling, Schedule, Sgd};
use mlt_report::{Axis, Figure, Plot};

use crate::table::row;
use crate::trials::{mean, repeat};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const TERMS: Parameter = Parameter::whole("terms", "terms in the objective", 4000, [2, 100_000]);
const NOISE: Parameter = Parameter::real("noise", "the typical error of one term's gradient", 0.5, [0.0, 10.0]);
const TRIALS: Parameter = Parameter::whole("trials", "runs of SGD for each row", 20, [2, 100]);

const DIM: usize = 32;
const STEPS: [usize; 8] = [1, 4, 16, 64, 256, 1024, 4096, 16_384];

pub const EXPERIMENT: Experiment = Experiment {
    name: "gd-vs-sgd",
    summary: "the rates 1/t, 1/t² and 1/√t with their bounds, by step and by work",
    parameters: &[TERMS, NOISE, TRIALS],
    run,
};

/// The objective, given by its tilts.
#[derive(Clone, Copy)]
struct Bowl<'a>(&'a [[f64; DIM]]);

impl Bowl<'_> {
    fn excess(mut self, w: &[f64]) -> f64 {
        self.value_gradient(w, &mut [0.0; DIM])
    }
}

impl Objective for Bowl<'_> {
    fn dim(&self) -> usize {
        DIM
    }

    fn value_gradient(&mut self, w: &[f64], gradient: &mut [f64]) -> f64 {
        let mut curvature = 1.0;
        for (slope, w) in gradient.iter_mut().zip(w) {
            (*slope, curvature) = (curvature * w, curvature / 2.0);
        }
        dot(gradient, w) / 2.0
    }
}

impl FiniteSum for Bowl<'_> {
    fn n_terms(&self) -> usize {
        self.0.len()
    }

    fn batch_gradient(&mut self, w: &[f64], terms: &[u32], gradient: &mut [f64]) -> f64 {
        let (value, share) = (self.value_gradient(w, gradient), 1.0 / terms.len() as f64);
        terms.iter().map(|&term| &self.0[term as usize]).fold(value, |value, tilt| {
            axpy(share, tilt, gradient);
            value + share * dot(tilt, w)
        })
    }
}

fn draw_tilts(terms: usize, noise: f64, seed: Seed) -> Vec<[f64; DIM]> {
    let mut rng = seed.rng();
    let drawn: Vec<[f64; DIM]> = (0..terms).map(|_| std::array::from_fn(|_| rng.normal())).collect();
    let centre: [f64; DIM] = std::array::from_fn(|j| mean(drawn.iter().map(|tilt| tilt[j])));
    let scale = noise / (mean(drawn.iter().map(|tilt| dot(tilt, tilt))) - dot(&centre, &centre)).sqrt();
    drawn.iter().map(|tilt| std::array::from_fn(|j| scale * (tilt[j] - centre[j]))).collect()
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, noise, trials) = (setup.whole(TERMS), setup.real(NOISE), setup.whole(TRIALS));
    let tilts = draw_tilts(n, noise, setup.seed().derive("tilts"));
    let (bowl, start) = (Bowl(&tilts), [(DIM as f64).sqrt().recip(); DIM]);
    let known = Constants { smoothness: 1.0, strong_convexity: 0.0, distance: 1.0 };
    let sgd_rate = ConvexSgd { gradient: (1.0 + 2.0 * noise * noise).sqrt(), distance: 1.0 };
    let mut plain = GradientDescent::new(Problem::new(bowl, start), StepSize::Fixed(1.0))?;
    let mut fast = Accelerated::new(Problem::new(bowl, start), StepSize::Fixed(1.0), Momentum::Growing)?;

    let measures = ["GD", "GD bound", "Nesterov", "Nesterov bound", "mean SGD", "bound on mean"];
    let mut table = Table::new([Column::whole("steps")].into_iter().chain(measures.map(|m| Column::scientific(m, 2))));
    let mut taken = 0;
    for steps in STEPS {
        for _ in std::mem::replace(&mut taken, steps)..steps {
            plain.step()?;
            fast.step()?;
        }
        let (t, rate) = (steps as u64, sgd_rate.best_rate(steps as u64)?);
        let sgd = Sgd::new(Schedule::Constant(rate)).sampling(Sampling::Independent).averaging(Averaging::Uniform);
        let runs = repeat(setup.seed().nth(t), trials, 20 * DIM * steps, |seed| {
            let mut run = sgd.updates_per_step(steps).start(bowl, &start, seed)?;
            run.step()?;
            Ok(bowl.excess(run.solution()))
        })?;
        table.push(row![
            steps,
            bowl.excess(plain.point()),
            Rate::gradient_descent(known, 1.0)?.after(t),
            bowl.excess(fast.point()),
            Rate::accelerated(known)?.after(t),
            mean(runs),
            sgd_rate.expected_excess(rate, t)?,
        ]);
    }

    let rates = |axis: &str, full: f64| {
        let scaled = |name, cost: f64| table.points("steps", name).into_iter().map(move |(t, gap)| (t * cost, gap));
        Plot::new(Axis::new(axis).log(), Axis::new("excess objective").log())
            .line("gradient descent", scaled("GD", full))
            .dashed_like("1/t bound", scaled("GD bound", full))
            .line("Nesterov", scaled("Nesterov", full))
            .dashed_like("1/t² bound", scaled("Nesterov bound", full))
            .line("SGD, mean of runs", scaled("mean SGD", 1.0))
            .dashed_like("1/√t bound on the mean", scaled("bound on mean", 1.0))
    };
    let figures = vec![
        Figure::new("Progress by step", rates("steps", 1.0))
            .caption("On logarithmic axes a rate is a slope. Each method runs parallel to its bound."),
        Figure::new("Progress by work", rates("gradients of single terms", n as f64))
            .caption(format!("A full gradient costs {n} of SGD's steps. SGD starts sooner, and gains more slowly.")),
    ];
    Ok(Outcome {
        claim: "After t steps gradient descent is within order 1/t of the minimum, Nesterov's method within 1/t², and \
                SGD, whose steps are far cheaper, within 1/√t in expectation."
            .into(),
        assumptions: vec![
            format!("The objective is a mean of {n} convex quadratics in {DIM} variables, with smoothness L = 1."),
            "Every run starts at the distance D = 1 from the minimiser. Full gradient steps have the size 1/L.".into(),
            "SGD draws terms independently, takes the step D/(G√t) planned for its row, and averages its iterates."
                .into(),
            format!("SGD's bound holds in expectation, not for each run, so it stands beside a mean of {trials} runs."),
        ],
        table,
        figures,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, tables};

    #[test]
    fn each_method_stays_under_its_bound_and_falls_at_its_rate() {
        let tables = tables(EXPERIMENT);
        let methods =
            [("GD", "GD bound", 1.0), ("Nesterov", "Nesterov bound", 2.0), ("mean SGD", "bound on mean", 0.5)];
        for table in &tables {
            for (method, bound, power) in methods {
                assert_at_most(table, method, bound);
                let points = table.points("steps", method);
                let (early, late) = (points[3], points[7]);
                let slope = (early.1 / late.1).ln() / (late.0 / early.0).ln();
                assert!((slope - power).abs() < 0.1, "{method} has the slope {slope}:\n{table}");
            }
        }
        insta::assert_snapshot!("gd-vs-sgd", tables[0]);
    }
}
