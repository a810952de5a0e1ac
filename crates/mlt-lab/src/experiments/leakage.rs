//! Copies that fall on both sides of a split make a model look better than it is.
//!
//! Labels are coins, so every classifier errs on half of new messages. A nearest neighbour is right on each held-out
//! row that has a copy in training. With `c` copies and `h` of `n` rows held out at random, a row has none with
//! probability `∏_{0<j<c} (h − j)/(n − j)`, and the expected held-out error is half of that.

use mlt_core::split::{Evidence, hold_out};
use mlt_core::{Dataset, Delta, Dependence, Features, Result, Seed};
use mlt_learn::Neighbours;
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::clopper_pearson;

use crate::classify::fit_and_predict;
use crate::table::row;
use crate::trials::{mean, repeat, share};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const MESSAGES: Parameter = Parameter::whole("messages", "distinct messages", 200, [50, 500]);
const COPIES: Parameter = Parameter::whole("copies", "most copies of each", 5, [2, 8]);
const TRIALS: Parameter = Parameter::whole("trials", "inboxes drawn", 60, [10, 200]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "leakage",
    summary: "copied messages flatter a random split, but not a split by group or time",
    parameters: &[MESSAGES, COPIES, TRIALS],
    run,
};

const FEATURES: usize = 2;
const HELD_OUT: f64 = 0.2;
const TRUE_ERROR: f64 = 0.5;

/// What one split says of the model.
struct Verdict {
    held_out: usize,
    error: f64,
    certificate: f64,
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (messages, trials) = (setup.whole(MESSAGES), setup.whole(TRIALS));
    let rates = ["random split", "predicted", "by group", "by time", "false at random", "false by group"];
    let mut table = Table::new([Column::whole("copies")].into_iter().chain(rates.map(|name| Column::fixed(name, 3))));
    for copies in 1..=setup.whole(COPIES) {
        let rows = messages * copies;
        let verdicts =
            repeat(setup.seed().nth(copies as u64), trials, 1000 * rows, |seed| trial(messages, copies, seed))?;
        let error = |split: usize| mean(verdicts.iter().map(|verdicts| verdicts[split].error));
        let fails = |split: usize| share(verdicts.iter().map(|verdicts| verdicts[split].certificate < TRUE_ERROR));
        let alone: f64 = (1..copies).map(|j| (verdicts[0][0].held_out - j) as f64 / (rows - j) as f64).product();
        table.push(row![copies, error(0), TRUE_ERROR * alone, error(1), error(2), fails(0), fails(1)]);
    }

    let plot = Plot::new(Axis::new("copies of each message").whole(), Axis::new("held-out error").percent())
        .dots("random split", table.points("copies", "random split"))
        .dashed_like("predicted", table.points("copies", "predicted"))
        .line("split by group", table.points("copies", "by group"))
        .line("split by time", table.points("copies", "by time"))
        .level("true error", TRUE_ERROR);
    let figure = Figure::new("Copies flatter a random split", plot)
        .caption("There is nothing to learn, yet a random split reports almost no error once messages repeat.");
    Ok(Outcome {
        claim: "When messages are copied, a random split reports far less than the true error of 0.5, and a split by group or by time does not.".into(),
        assumptions: vec![
            format!("Each of {messages} messages has random features and a coin for a label. Its copies arrive in a burst."),
            format!("A nearest neighbour is tested on a fifth of the rows. Errors are means over {trials} trials."),
            "The `false` columns give the share of 95% certificates that lie below the true error.".into(),
        ],
        table,
        figures: vec![figure],
    })
}

/// Draws an inbox, and splits it at random, by group and by time.
fn trial(messages: usize, copies: usize, seed: Seed) -> Result<Vec<Verdict>> {
    let mut rng = seed.rng();
    let x: Vec<f64> = (0..messages * FEATURES).map(|_| rng.uniform()).collect();
    let classes: Vec<u32> = (0..messages).map(|_| rng.below(2) as u32).collect();
    let originals = Dataset::classes(Features::dense(x, messages, FEATURES)?, &classes[..])?;
    let groups: Vec<u32> = (0..messages * copies).map(|row| (row / copies) as u32).collect();
    // Each burst overlaps the next, so a cut in time may still part the copies of a message or two.
    let times: Vec<f64> = groups.iter().map(|&group| f64::from(group) + 1.5 * rng.uniform()).collect();

    let judge = |dependence: &Dependence<'_>| {
        let split = hold_out(groups.len(), HELD_OUT, dependence, seed)?;
        let [train, test] = [&split.train[..], split.holdout.rows()]
            .map(|rows| Vec::from_iter(rows.iter().map(|&row| groups[row as usize])));
        let learner = Neighbours::new().neighbors(1);
        let predicted = fit_and_predict(&learner, &originals.select(&train), &originals.features().select(&test))?;
        let is_wrong = |at: usize| predicted[at] != classes[test[at] as usize];
        let evidence: Vec<usize> = match split.holdout.into_evidence() {
            Evidence::Groups { representatives, .. } => representatives.iter().map(|&at| at as usize).collect(),
            _ => (0..test.len()).collect(),
        };
        let errors = evidence.iter().filter(|&&at| is_wrong(at)).count();
        let certificate = clopper_pearson(errors as u64, evidence.len() as u64, Delta::default())?;
        Ok(Verdict { held_out: test.len(), error: share((0..test.len()).map(is_wrong)), certificate })
    };
    [Dependence::Independent, Dependence::Groups((&groups).into()), Dependence::Times(times.into())]
        .iter()
        .map(judge)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tables;

    #[test]
    fn only_the_random_split_is_flattered_by_copies() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            // Four standard errors of 60 trials with 40 held-out messages each.
            let near = |a: f64, b: f64| (a - b).abs() < 0.041;
            assert!(table.points("random split", "predicted").iter().all(|&(a, b)| near(a, b)), "{table}");
            assert!(table.points("by group", "by time").iter().all(|&(a, b)| near(a, 0.5) && near(b, 0.5)), "{table}");
            assert_eq!(table.numbers("false at random")[1..], [1.0; 4]);
            // δ, and three standard errors of 300 certificates.
            assert!(mean(table.numbers("false by group")) < 0.05 + 0.038, "{table}");
        }
        insta::assert_snapshot!("leakage", tables[0]);
    }
}
