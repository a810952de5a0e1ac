//! Polynomials of rising degree through a few noisy points.
//!
//! The classes are nested, so the least training risk never rises with the degree, and with a coefficient for each
//! point it is 0. Over the noise, `p ≤ n` coefficients leave a mean training risk of `σ²(n − p)/n` plus that of the fit
//! to clean targets, while the true risk gains the fit's variance.

use mlt_core::Result;
use mlt_report::{Axis, Figure, Plot};

use super::cosine::{self, Design, NOISE};
use super::curve::graph;
use crate::table::row;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const POINTS: Parameter = Parameter::whole("points", "points in the sample", 15, [5, 300]);
const DRAWN_DEGREES: [usize; 3] = [1, 5, 15];

pub const EXPERIMENT: Experiment = Experiment {
    name: "overfitting",
    summary: "noisy points of a cosine at degrees 1, 5 and 15; training and true risk by degree",
    parameters: &[POINTS, NOISE],
    run,
};

fn run(setup: &Setup) -> Result<Outcome> {
    let (n, noise) = (setup.whole(POINTS), setup.real(NOISE));
    let x = cosine::inputs(n, setup.seed());
    let [y, clean] = [noise, 0.0].map(|noise| cosine::targets(&x, noise, setup.seed()));
    let floor = noise * noise;

    let mut table = Table::new([
        Column::whole("degree"),
        Column::fixed("training risk", 4),
        Column::fixed("expected training", 4),
        Column::scientific("true risk", 2),
        Column::scientific("expected true", 2),
        Column::fixed("best in class", 4),
    ]);
    let mut fits = Plot::new(Axis::new("x"), Axis::new("y").range(-1.8 - 2.0 * noise, 1.8 + 2.0 * noise))
        .dots("sample", x.iter().copied().zip(y.iter().copied()))
        .dashed("cosine", graph([0.0, 1.0], cosine::truth));
    for degree in 0..=DRAWN_DEGREES[2] {
        let design = Design::new(&x, degree);
        let (fit, expected) = (design.fit(&y, 0.0)?, design.expected(&clean, noise, 0.0)?);
        let unfitted_noise = floor * n.saturating_sub(degree + 1) as f64 / n as f64;
        table.push(row![
            degree,
            design.training_risk(&fit, &y),
            design.training_risk(&expected.mean, &clean) + unfitted_noise,
            floor + cosine::excess(&fit),
            floor + cosine::excess(&expected.mean) + expected.variance,
            floor + cosine::excess(cosine::best(degree)),
        ]);
        if DRAWN_DEGREES.contains(&degree) {
            fits = fits.line(format!("degree {degree}"), cosine::graph(&fit));
        }
    }

    let by_degree = |name| table.points("degree", name);
    let risk = Axis::new("mean squared error").log().range(floor / 100.0, 100.0 * (1.0 + floor));
    let risks = Plot::new(Axis::new("degree").whole(), risk)
        .line("training risk", by_degree("training risk"))
        .dashed_like("expected training risk", by_degree("expected training"))
        .line("true risk", by_degree("true risk"))
        .dashed_like("expected true risk", by_degree("expected true"))
        .level("noise", floor);
    let figures = vec![
        Figure::new("Three fits to one sample", fits).caption(
            "A line cannot follow the cosine. Degree 15 follows the noise too, most wildly where points are few.",
        ),
        Figure::new("Training and true risk by degree", risks)
            .caption("No model's true risk is below the noise. A training risk that is below it has fitted the noise."),
    ];
    Ok(Outcome {
        claim: "A higher degree never fits the sample worse, but past some degree it predicts new points worse.".into(),
        assumptions: vec![
            cosine::assumption(noise),
            format!("Each polynomial is the least-squares fit to the same {n} points; of several, the smallest."),
            "True risks are exact. Expected risks are exact means over fresh noise at the same inputs.".into(),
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
    fn training_risk_falls_to_zero_while_true_risk_turns_up() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            let (training, truth) = (table.numbers("training risk"), table.numbers("true risk"));
            // The slack is for the last degrees, whose training risk is rounding alone.
            assert!(training.is_sorted_by(|a, b| *b <= a + 1e-12) && training[15] < 1e-12, "{table}");
            let least = truth.iter().copied().fold(f64::INFINITY, f64::min);
            assert!(truth[1] > 2.0 * least && truth[15] > 100.0 * least, "{table}");
            assert_at_most(table, "best in class", "true risk");
        }
        insta::assert_snapshot!("overfitting", tables[0]);
    }
}
