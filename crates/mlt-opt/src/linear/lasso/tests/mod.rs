//! Problems, and a plain statement of the objective to hold the solver against.

mod certificate;
mod inputs;
mod path;
mod softmax;

use mlt_core::loss::n_outputs;
use mlt_core::{Context, Dataset, Features, Fit, Seed, Targets, class_of};

use crate::linear::{Settings, Solution, elastic_net};

/// Numbers, two classes and three.
const KINDS: [Option<usize>; 3] = [None, Some(2), Some(3)];

fn settings(lambda: f64) -> Settings {
    Settings { lambda, intercept: true, standardize: false, tolerance: None }
}

fn fit(data: &Dataset<'_>, settings: &Settings, l1_ratio: f64) -> Fit<Solution> {
    elastic_net(data, settings, l1_ratio, &Context::default()).unwrap()
}

/// Returns values that are exact in `f32`. Of every three columns one is full, with mean 1, and two are mostly 0.
fn values(rows: usize, columns: usize) -> Vec<f64> {
    let mut rng = Seed::from(7).rng();
    let mut draw = |column: usize| match column % 3 {
        0 => 1.0 + rng.normal(),
        _ if rng.below(3) == 0 => rng.normal(),
        _ => 0.0,
    };
    (0..rows * columns).map(|at| f64::from(draw(at % columns) as f32)).collect()
}

/// Attaches noisy targets that depend on the first six columns.
fn with_targets(x: Features<'_>, classes: Option<usize>) -> Dataset<'_> {
    let (mut rng, mut row) = (Seed::from(8).rng(), vec![0.0; x.n_columns()]);
    let mut signal = |index| {
        x.row(index).write(&mut row);
        [0, 1, 2].map(|at| row[at] - row[at + 3] + 0.5 * rng.normal())
    };
    let signals: Vec<[f64; 3]> = (0..x.n_rows()).map(&mut signal).collect();
    let labels = |outputs: usize| signals.iter().map(|signal| class_of(&signal[..outputs])).collect::<Vec<_>>();
    match classes {
        None => Dataset::numbers(x, signals.iter().map(|signal| 3.0 + signal[0] + signal[1]).collect::<Vec<_>>()),
        Some(2) => Dataset::classes(x, labels(1)),
        Some(_) => Dataset::classes(x, labels(3)),
    }
    .unwrap()
}

fn problem(rows: usize, columns: usize, classes: Option<usize>) -> Dataset<'static> {
    with_targets(Features::dense(values(rows, columns), rows, columns).unwrap(), classes)
}

/// Returns the mean loss, with its gradient in the shape of a model.
fn plain_loss(data: &Dataset<'_>, model: &Solution) -> (f64, Solution) {
    let (x, outputs) = (data.features(), n_outputs(data.targets()));
    let (width, weight) = (x.n_columns(), |row: usize| data.weights().map_or(1.0, |weights| weights[row]));
    let (mut loss, total) = (0.0, (0..x.n_rows()).map(weight).sum::<f64>());
    let mut gradient =
        Solution { coefficients: vec![0.0; outputs * width], intercepts: vec![0.0; outputs], rank: None };
    for row in 0..x.n_rows() {
        let score = |output: usize| x.row(row).dot(&model.coefficients[output * width..]) + model.intercepts[output];
        let (value, slopes) = match data.targets() {
            Targets::Numbers(y) => ((score(0) - y[row]).powi(2) / 2.0, vec![score(0) - y[row]]),
            Targets::Classes { labels, count } => {
                let scores: Vec<f64> = if outputs == 1 { vec![0.0, score(0)] } else { (0..count).map(score).collect() };
                let (own, norm) = (labels[row] as usize, scores.iter().map(|score| score.exp()).sum::<f64>().ln());
                let slope = |class: usize| (scores[class] - norm).exp() - f64::from(u8::from(class == own));
                (norm - scores[own], (count - outputs..count).map(slope).collect())
            }
        };
        loss += weight(row) / total * value;
        for (output, slope) in slopes.iter().map(|slope| weight(row) / total * slope).enumerate() {
            x.row(row).axpy(slope, &mut gradient.coefficients[output * width..]);
            gradient.intercepts[output] += slope;
        }
    }
    (loss, gradient)
}

/// Returns the objective without standardising.
fn plain_objective(data: &Dataset<'_>, model: &Solution, lambda: f64, l1_ratio: f64) -> f64 {
    let penalty = model.coefficients.iter().map(|w| l1_ratio * w.abs() + (1.0 - l1_ratio) * w * w / 2.0);
    plain_loss(data, model).0 + lambda * penalty.sum::<f64>()
}

/// Returns the largest violation of the conditions of optimality, without standardising, relative to λ.
fn violation(data: &Dataset<'_>, model: &Solution, settings: &Settings, l1_ratio: f64) -> f64 {
    let (gradient, lambda) = (plain_loss(data, model).1, settings.lambda);
    let of_coefficient = |(&w, slope): (&f64, &f64)| match w {
        0.0 => slope.abs() / lambda - l1_ratio,
        _ => (slope / lambda + l1_ratio * w.signum() + (1.0 - l1_ratio) * w).abs(),
    };
    let of_intercepts = gradient.intercepts.iter().filter(|_| settings.intercept).map(|slope| slope.abs() / lambda);
    model.coefficients.iter().zip(&gradient.coefficients).map(of_coefficient).chain(of_intercepts).fold(0.0, f64::max)
}
