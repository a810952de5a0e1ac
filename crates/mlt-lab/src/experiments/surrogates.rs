//! What each loss asks a score to be.
//!
//! Where `y = 1` has the chance `η`, the expected hinge loss is least at the score `sign(2η − 1)`, the logistic loss at
//! `ln(η/(1 − η))` and the square loss at `2η − 1` (Zhang, 2004). All have the sign that the 0-1 loss asks for.
//!
//! Summed over a sample, the logistic loss is minus the log-likelihood of a coin with the chance `1/(1 + e⁻ˢ)`. Half
//! the square loss is, but for a constant, that of a normal distribution with the mean `s` and the variance 1.

use std::f64::consts::TAU;

use mlt_core::loss::{Hinge, Logistic, Loss, Square, ZeroOne};
use mlt_core::{Result, Targets};
use mlt_report::{Axis, Figure, Plot};

use super::curve::{graph, grid};
use crate::table::row;
use crate::trials::share;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const LABELS: Parameter = Parameter::whole("labels", "labels drawn for each chance", 2000, [100, 100_000]);

const CHANCES: [f64; 6] = [0.1, 0.25, 0.4, 0.6, 0.75, 0.9];

pub const EXPERIMENT: Experiment = Experiment {
    name: "surrogates",
    summary: "what the 0-1, hinge, logistic and square losses minimise, and two of them as likelihoods",
    parameters: &[LABELS],
    run,
};

struct Candidate {
    name: &'static str,
    loss: &'static dyn Loss,
    /// The score of least expected loss, from the chance of `y = 1`.
    ideal: fn(f64) -> f64,
    /// The probability or density of `y` at a score, under the model that the loss stands for.
    density: Option<fn(f64, f64) -> f64>,
}

const CANDIDATES: [Candidate; 4] = [
    Candidate { name: "0-1", loss: &ZeroOne, ideal: |chance| (chance - 0.5).signum(), density: None },
    Candidate { name: "hinge", loss: &Hinge, ideal: |chance| (chance - 0.5).signum(), density: None },
    Candidate {
        name: "logistic",
        loss: &Logistic,
        ideal: |chance| libm::log(chance / (1.0 - chance)),
        density: Some(|y, score| 1.0 / (1.0 + libm::exp(-y * score))),
    },
    Candidate {
        name: "square",
        loss: &Square,
        ideal: |chance| 2.0 * chance - 1.0,
        density: Some(|y, score| libm::exp(-(y - score).powi(2) / 2.0) / TAU.sqrt()),
    },
];

impl Candidate {
    /// Returns the loss of each score when the label is `y = ±1`.
    fn losses(&self, y: f64, scores: &[f64]) -> Result<Vec<f64>> {
        let (numbers, labels) = (vec![y; scores.len()], vec![u32::from(y > 0.0); scores.len()]);
        let classes = Targets::Classes { labels: &labels, count: 2 };
        let mut losses = vec![0.0; scores.len()];
        self.loss.values(
            if self.name == "square" { Targets::Numbers(&numbers) } else { classes },
            scores,
            &mut losses,
        )?;
        Ok(losses)
    }
}

/// The log-likelihood of a sample at each score, or its stand-in.
struct Profile(Vec<(f64, f64)>);

impl Profile {
    fn peak(&self) -> (f64, f64) {
        self.0.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are scores")
    }

    /// Returns the likelihood as a share of its peak, wherever that is large enough to see.
    fn relative(&self) -> Vec<(f64, f64)> {
        let top = self.peak().1;
        self.0.iter().filter(|point| point.1 > top - 7.0).map(|&(score, ln)| (score, libm::exp(ln - top))).collect()
    }
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, mut rng) = (setup.whole(LABELS), setup.seed().rng());
    let shares = CHANCES.map(|chance| share((0..n).map(|_| rng.uniform() < chance)));
    let scores: Vec<f64> = grid([-5.0, 5.0], 10_000).collect();

    let numbers = ["minimiser", "predicted", "most likely"].map(|name| Column::fixed(name, 3));
    let mut table = Table::new([Column::text("loss"), Column::fixed("chance", 2)].into_iter().chain(numbers));
    let mut shapes = Plot::new(Axis::new("margin: label times score"), Axis::new("loss"));
    let mut minimisers = Plot::new(Axis::new("chance of y = 1"), Axis::new("score of least loss"));
    let mut likelihoods = Plot::new(Axis::new("score"), Axis::new("likelihood, as a share of its peak"));
    for candidate in &CANDIDATES {
        let (name, up, down) = (candidate.name, candidate.losses(1.0, &scores)?, candidate.losses(-1.0, &scores)?);
        let mut found = Vec::new();
        for (chance, share) in CHANCES.into_iter().zip(shares) {
            let total = |up: f64, down: f64| n as f64 * (share * up + (1.0 - share) * down);
            let gain = Profile(scores.iter().enumerate().map(|(i, &s)| (s, -total(up[i], down[i]))).collect());
            let likelihood = candidate.density.map(|density| {
                let ln = |y, score| libm::log(density(y, score));
                Profile(scores.iter().map(|&s| (s, total(ln(1.0, s), ln(-1.0, s)))).collect())
            });
            // The 0-1 loss sees only whether a score is above 0.
            let best = if name == "0-1" { 2.0 * f64::from(gain.peak().0 > 0.0) - 1.0 } else { gain.peak().0 };
            table.push(row![name, chance, best, (candidate.ideal)(chance), likelihood.as_ref().map(|l| l.peak().0)]);
            found.push((chance, best));
            if let Some(likelihood) = likelihood.filter(|_| chance == CHANCES[4]) {
                let dots = gain.relative();
                likelihoods = likelihoods
                    .dots(format!("exp(−total {name} loss)"), dots.iter().copied().step_by(dots.len().div_ceil(25)))
                    .dashed_like(if name == "square" { "normal model" } else { "coin model" }, likelihood.relative());
            }
        }
        shapes = shapes.line(name, scores.iter().copied().zip(up).filter(|point| (-1.5..=2.5).contains(&point.0)));
        if name != "0-1" {
            minimisers = minimisers.dots(name, found).dashed_like("", graph([0.05, 0.95], candidate.ideal));
        }
    }

    let figures = vec![
        Figure::new("What each loss asks of a score", minimisers)
            .caption("Dots are measured and dashes predicted. All cross 0 at ½; the hinge forgets the chance itself."),
        Figure::new("Four losses", shapes)
            .caption("The 0-1 loss has no slope to follow. The others are convex; the square loss is (1 − margin)²/2."),
        Figure::new("Least loss is greatest likelihood", likelihoods)
            .caption(format!("For the labels drawn with the chance {}, each loss retraces its model.", CHANCES[4])),
    ];
    Ok(Outcome {
        claim: "The hinge, logistic and square losses are all least at a score whose sign is the likelier label, and \
                minimising either of the last two is maximising a likelihood."
            .into(),
        assumptions: vec![
            format!("For each chance, {n} labels are drawn independently: 1 with that chance, and otherwise −1."),
            "`minimiser` is the score of least loss on them, in steps of 0.001; for the 0-1 loss, its sign.".into(),
            "`predicted` is the score of least expected loss.".into(),
            "`most likely` maximises the likelihood of a coin whose log-odds are the score (logistic), or of a normal \
             distribution whose mean is the score (square)."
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
    fn each_loss_is_least_where_predicted_and_where_its_likelihood_peaks() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            let found = table.points("minimiser", "predicted");
            let (signs, smooth) = found.split_at(2 * CHANCES.len());
            assert!(signs.iter().all(|(found, predicted)| found == predicted), "{table}");
            // The log-odds are the least certain: four standard errors of them at the chance 0.1 are 0.3.
            assert!(smooth.iter().all(|(a, b)| (a - b).abs() < 0.3 && a * b > 0.0), "{table}");
            assert!(table.points("minimiser", "most likely")[signs.len()..].iter().all(|(a, b)| a == b), "{table}");
        }
        insta::assert_snapshot!("surrogates", tables[0]);
    }
}
