//! Speed against accuracy: how often a learning automaton settles on the worse of two coins, and how soon it settles.

use mlt_core::{Result, Seed};
use mlt_online::automata::{Pursuit, RewardInaction};
use mlt_online::bandits::{Bandit, Strategy};
use mlt_report::{Axis, Figure, Plot};

use super::bandits::refused;
use crate::table::row;
use crate::trials::{mean, repeat, share};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const GAP: Parameter = Parameter::real("gap", "how far the better coin's mean is above 0.4", 0.2, [0.05, 0.6]);
const TRIALS: Parameter = Parameter::whole("trials", "runs at each rate", 1000, [100, 10_000]);
/// An automaton has settled once an arm's probability is below this.
const SETTLED: f64 = 1e-4;

pub const EXPERIMENT: Experiment = Experiment {
    name: "automata",
    summary: "how often reward-inaction and pursuit automata settle on the wrong arm, and how soon",
    parameters: &[GAP, TRIALS],
    run,
};

/// Returns the share of runs that settle on the first arm, and the mean number of rounds.
fn settle<S: Strategy + Clone + Sync>(
    strategy: S,
    of: fn(&S) -> &[f64],
    means: [f64; 2],
    setup: &Setup,
) -> Result<(f64, f64)> {
    let trial = |seed: Seed| -> mlt_online::Result<_> {
        let (mut automaton, mut rng) = (Bandit::new(2, strategy.clone(), seed)?, seed.rng());
        while of(automaton.strategy()).iter().all(|&probability| probability >= SETTLED) {
            let arm = automaton.choose();
            automaton.reward(f64::from(rng.uniform() < means[arm]))?;
        }
        Ok((of(automaton.strategy())[0] > 0.5, automaton.tally().rounds() as f64))
    };
    let runs = repeat(setup.seed(), setup.whole(TRIALS), 20_000, |seed| trial(seed).map_err(refused))?;
    Ok((share(runs.iter().map(|run| run.0)), mean(runs.iter().map(|run| run.1))))
}

fn run(setup: &Setup) -> Result<Outcome> {
    let means = [0.4, 0.4 + setup.real(GAP)];
    let shares = ["rate", "inaction wrong", "bound", "pursuit wrong"].map(|name| Column::fixed(name, 3));
    let [rate, inaction, bound, pursuit] = shares;
    let mut table =
        Table::new([rate, inaction, bound, Column::whole("inaction rounds"), pursuit, Column::whole("pursuit rounds")]);
    for rate in [0.03, 0.05, 0.1, 0.2, 0.3, 0.5] {
        let bound = RewardInaction::new(rate).failure_bound(&means).map_err(refused)?;
        let inaction = settle(RewardInaction::new(rate), RewardInaction::probabilities, means, setup)?;
        let pursuit = settle(Pursuit::new(rate), Pursuit::probabilities, means, setup)?;
        table.push(row![rate, inaction.0, bound, inaction.1, pursuit.0, pursuit.1]);
    }
    let errors = Plot::new(Axis::new("rate").log(), Axis::new("runs that settle on the worse coin").percent())
        .line("reward-inaction", table.points("rate", "inaction wrong"))
        .dashed_like("bound", table.points("rate", "bound"))
        .line("pursuit", table.points("rate", "pursuit wrong"));
    let times = Plot::new(Axis::new("rate").log(), Axis::new("mean rounds to settle").log())
        .line("reward-inaction", table.points("rate", "inaction rounds"))
        .line("pursuit", table.points("rate", "pursuit rounds"));
    Ok(Outcome {
        claim: "A smaller rate makes an automaton less likely to settle on the worse coin, and slower to settle."
            .into(),
        assumptions: vec![
            format!("Rewards are independent tosses. A run ends when a coin's probability is below {SETTLED}."),
            "`bound` is on the probability that reward-inaction goes wrong; a measured share may exceed it by chance."
                .into(),
        ],
        table,
        figures: vec![
            Figure::new("How often automata go wrong", errors).caption("No bound is stated for pursuit."),
            Figure::new("How soon automata settle", times).caption("Pursuit starts with 10 pulls of each coin."),
        ],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reward_inaction_goes_wrong_no_more_than_its_bound_allows() {
        let tables = crate::testing::tables(EXPERIMENT);
        for (wrong, bound) in tables.iter().flat_map(|table| table.points("inaction wrong", "bound")) {
            // Four standard errors, and one run for the far tail.
            assert!(wrong <= bound + 4.0 * (bound / TRIALS.default).sqrt() + 1.0 / TRIALS.default, "{wrong} {bound}");
        }
        insta::assert_snapshot!("automata", tables[0]);
    }
}
