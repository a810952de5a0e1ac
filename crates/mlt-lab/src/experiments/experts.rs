//! The regret of exponential weights.
//!
//! Hedge's regret is at most `√(T ln N / 2)` on every sequence (Freund and Schapire, 1997). AdaHedge needs no horizon,
//! and its bound follows the data (de Rooij, van Erven, Grünwald and Koolen, 2014).

use mlt_core::{Error, Result};
use mlt_online::Regret;
use mlt_online::experts::{AdaHedge, Allocator, Hedge};
use mlt_report::{Axis, Figure, Plot};

use crate::table::row;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const EXPERTS: Parameter = Parameter::whole("experts", "the number of experts", 10, [2, 100]);
const ROUNDS: Parameter = Parameter::whole("rounds", "rounds played", 10_000, [100, 200_000]);
const EDGE: Parameter = Parameter::real("edge", "how much less often the first expert errs", 0.05, [0.0, 0.5]);
const CHECKPOINTS: usize = 20;

pub const EXPERIMENT: Experiment = Experiment {
    name: "experts",
    summary: "the regret of Hedge and AdaHedge, against their bounds",
    parameters: &[EXPERTS, ROUNDS, EDGE],
    run,
};

/// Returns the account at each checkpoint. Every learner meets the same losses.
fn play(mut learner: impl Allocator, setup: &Setup) -> mlt_online::Result<Vec<Regret>> {
    let (mut rng, mut losses) = (setup.seed().rng(), vec![0.0; setup.whole(EXPERTS)]);
    let (rounds, edge, mut accounts) = (setup.whole(ROUNDS), setup.real(EDGE), Vec::new());
    for round in 1..=rounds {
        for (expert, loss) in losses.iter_mut().enumerate() {
            *loss = f64::from(rng.uniform() < if expert == 0 { 0.5 - edge } else { 0.5 });
        }
        learner.predict().update(&losses)?;
        if round == rounds * (accounts.len() + 1) / CHECKPOINTS {
            accounts.push(learner.regret());
        }
    }
    Ok(accounts)
}

fn run(setup: &Setup) -> Result<Outcome> {
    let (experts, rounds) = (setup.whole(EXPERTS), setup.whole(ROUNDS));
    let refused = |error: mlt_online::Error| Error::Learner(error.to_string());
    let fixed = Hedge::for_horizon(experts, rounds as u64).and_then(|own| play(own, setup)).map_err(refused)?;
    let adaptive = AdaHedge::new(experts).and_then(|own| play(own, setup)).map_err(refused)?;

    let regrets = ["Hedge", "Hedge bound", "AdaHedge", "AdaHedge bound"].map(|name| Column::fixed(name, 1));
    let mut table = Table::new([Column::whole("round")].into_iter().chain(regrets));
    for (fixed, adaptive) in fixed.iter().zip(&adaptive) {
        table.push(row![fixed.rounds as f64, fixed.value(), fixed.bound, adaptive.value(), adaptive.bound]);
    }
    let mut plot = Plot::new(Axis::new("round").whole(), Axis::new("regret"));
    for (name, bound) in [("Hedge", "Hedge bound"), ("AdaHedge", "AdaHedge bound")] {
        plot = plot.line(name, table.points("round", name)).dashed_like(bound, table.points("round", bound));
    }
    let figure = Figure::new("Regret against the best expert", plot)
        .caption("Once one expert is clearly ahead, AdaHedge's bound stops growing along with its regret.");
    let bound = mlt_core::decimal::round_up(fixed[CHECKPOINTS - 1].bound, 3);
    Ok(Outcome {
        claim: format!(
            "Whatever the losses, in {rounds} rounds Hedge loses at most {bound} more than the best of {experts} experts."
        ),
        assumptions: vec![
            "Losses lie between 0 and 1, and a learner's loss is the weighted mean of the experts'.".into(),
            format!("Here each expert errs half of the time, but the first one less by {}.", setup.real(EDGE)),
        ],
        table,
        figures: vec![figure],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, tables};

    #[test]
    fn regrets_stay_below_their_bounds() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_at_most(table, "Hedge", "Hedge bound");
            assert_at_most(table, "AdaHedge", "AdaHedge bound");
        }
        insta::assert_snapshot!("experts", tables[0]);
    }
}
