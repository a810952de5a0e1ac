//! Networks that a formula builds, beside networks that training finds.
//!
//! On `[0, 1]`, one layer of `N` ReLUs comes within `max|f″|/(8N²)` of `f`, and one of `N` sigmoids of slope `sN` within
//! `(max|f′|/N)(1 + 1/(e^(s/2) − 1))`. For `x²`, `m` layers of three ReLUs come within `4^(−m−1)` (Yarotsky, 2017).
//! These theorems say that a network exists, and nothing of what training finds.

use std::f64::consts::TAU;

use mlt_approx::network::{self, Constructed};
use mlt_approx::{Domain, Function};
use mlt_core::{Context, Dataset, Features, Learner, Predictor, Result, Row};
use mlt_learn::Neural;
use mlt_report::{Axis, Figure, Plot};

use super::curve::{graph, grid, largest};
use crate::table::row;
use crate::{Cell, Column, Experiment, Outcome, Parameter, Setup, Table};

const WAVES: Parameter = Parameter::real("waves", "periods of the sine on [0, 1]", 1.0, [0.5, 4.0]);
const EPOCHS: Parameter = Parameter::whole("epochs", "passes over the points in training", 300, [1, 2000]);

const RANGE: [f64; 2] = [0.0, 1.0];
const WIDTHS: [usize; 5] = [4, 8, 16, 32, 64];
/// The width of the networks that are drawn, and of the deeper ones that are trained.
const NARROW: usize = 8;
const POINTS: usize = 128;
/// The slope that [`network::sigmoid`] gives a unit, times the width of its cell.
const STEEPNESS: f64 = 5.5;

pub const EXPERIMENT: Experiment = Experiment {
    name: "universal-approximation",
    summary: "constructed and trained networks, by width and depth",
    parameters: &[WAVES, EPOCHS],
    run,
};

/// Trains ReLU layers of the `hidden` widths on exact values of `f`, and returns the function that they compute.
fn train(f: impl Fn(f64) -> f64, hidden: Vec<usize>, setup: &Setup) -> Result<impl Fn(f64) -> f64> {
    let (x, y): (Vec<f64>, Vec<f64>) = grid(RANGE, POINTS as u32 - 1).map(|x| (x, f(x))).unzip();
    let data = Dataset::numbers(Features::dense(x, POINTS, 1)?, y)?;
    let learner = Neural::mlp().hidden(hidden).epochs(setup.whole(EPOCHS)).rate(0.02).decay(0.0).validate(false);
    let model = learner.fit(&data, &Context::default().seeded(setup.seed()))?.model;
    Ok(move |x: f64| {
        let mut score = [0.0];
        model.score_row(Row::Dense(&[x]), &mut score);
        score[0]
    })
}

/// Returns a table's points of `units` and `column`, in the rows of one kind of `network`.
fn series(table: &Table, network: &str, column: &str) -> Vec<(f64, f64)> {
    let rows = table.rows().iter().zip(table.points("units", column));
    rows.filter(|(row, _)| row[0] == Cell::from(network)).map(|(_, point)| point).collect()
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (waves, domain) = (setup.real(WAVES), Domain::new(RANGE[0], RANGE[1])?);
    let (sine, square, slope) = (|x: f64| libm::sin(TAU * waves * x), |x: f64| x * x, TAU * waves);
    let mut table = Table::new([
        Column::text("network"),
        Column::text("target"),
        Column::whole("depth"),
        Column::whole("units"),
        Column::scientific("error", 2),
        Column::scientific("bound", 2),
    ]);
    let mut record = |name: &str, target: &str, f: &dyn Function, depth: usize, built: Constructed, bound: f64| {
        let error = largest(RANGE, |x| built.network.value(x) - f.value(x));
        table.push(row![name, target, depth, built.units, error, bound]);
    };
    for units in WIDTHS {
        record("ReLU", "sine", &sine, 1, network::relu(&sine, domain, units)?, (slope / units as f64).powi(2) / 8.0);
    }
    for units in WIDTHS {
        let bound = slope / units as f64 * (1.0 + libm::expm1(STEEPNESS / 2.0).recip());
        record("sigmoid", "sine", &sine, 1, network::sigmoid(&sine, domain, units)?, bound);
    }
    for units in [6, 12, 18, 24] {
        record("wide", "x²", &square, 1, network::relu(&square, domain, units)?, 0.25 / (units * units) as f64);
    }
    for depth in [2, 4, 6, 8] {
        record("deep", "x²", &square, depth, network::squaring(depth)?, 0.25_f64.powi(depth as i32 + 1));
    }

    let built = network::relu(&sine, domain, NARROW)?.network;
    let mut curves = Plot::new(Axis::new("x"), Axis::new("y")).line("constructed", graph(RANGE, |x| built.value(x)));
    let wider = WIDTHS.map(|width| ("trained", 1, width));
    for (name, depth, width) in wider.into_iter().chain([2, 3, 4].map(|depth| ("trained deep", depth, NARROW))) {
        let trained = train(sine, vec![width; depth], setup)?;
        table.push(row![name, "sine", depth, depth * width, largest(RANGE, |x| trained(x) - sine(x)), None::<f64>]);
        if (depth, width) == (1, NARROW) {
            curves = curves.line("trained", graph(RANGE, trained));
        }
    }

    let errors = |units: Axis, networks: [&str; 2]| {
        networks.into_iter().fold(Plot::new(units, Axis::new("largest error").log()), |plot, name| {
            plot.dots(name, series(&table, name, "error")).dashed_like("", series(&table, name, "bound"))
        })
    };
    let by_width = errors(Axis::new("hidden units").log(), ["ReLU", "sigmoid"])
        .line("trained, one layer", series(&table, "trained", "error"))
        .line(format!("trained, layers of {NARROW}"), series(&table, "trained deep", "error"));
    let figures = vec![
        Figure::new("Approximating a sine", by_width)
            .caption("Constructed networks (dots) keep to their bounds (dashes). Trained ones have no such promise."),
        Figure::new("Width against depth, for x²", errors(Axis::new("hidden units").whole(), ["wide", "deep"]))
            .caption("To quarter the error, one wide layer must double. A deep network needs three more units."),
        Figure::new(format!("One layer of {NARROW} ReLUs"), curves.dashed("sine", graph(RANGE, sine)))
            .caption("Each unit adds one kink. The construction spaces them equally; training moves them."),
    ];
    Ok(Outcome {
        claim:
            "One wide enough hidden layer comes as close as you like to any continuous function on an interval, and \
                depth can need far fewer units, but training is not promised to find either network."
                .into(),
        assumptions: vec![
            format!("The targets are sin(2π·{waves}x) and x², on [0, 1]. Output layers are affine."),
            "Each error is the largest at 4,097 equally spaced points.".into(),
            format!(
                "Trained networks are ReLUs, fitted by Adam in {} passes over {POINTS} exact values. They work in single \
                 precision, so their errors differ between kinds of processor.",
                setup.whole(EPOCHS)
            ),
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
    fn constructions_keep_their_bounds_and_training_gains_from_width() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            let bounded = table.points("error", "bound").into_iter().filter(|(_, bound)| !bound.is_nan());
            // Both networks for x² attain their bounds, so rounding needs room.
            assert_eq!(bounded.filter(|(error, bound)| *error <= bound + 1e-14).count(), 18, "{table}");
            assert_eq!(series(table, "deep", "error"), series(table, "deep", "bound"));
            let trained = series(table, "trained", "error");
            assert!(trained[4].1 < trained[0].1.min(0.2), "{table}");
        }
        // Training in single precision differs between processors.
        let text = tables[0].to_string();
        let constructed: Vec<&str> = text.lines().filter(|line| !line.starts_with("trained")).collect();
        insta::assert_snapshot!("universal-approximation", constructed.join("\n"));
    }
}
