//! What exploring costs: the regret of four bandit strategies on coins, beside the bounds on its expectation.

use mlt_core::{Result, Seed};
use mlt_online::bandits::{Bandit, Exp3, KlUcb, Strategy, Thompson, Ucb1};
use mlt_report::{Axis, Figure, Plot};

use crate::table::row;
use crate::trials::{mean, repeat, sizes};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const ARMS: Parameter = Parameter::whole("arms", "coins to choose from", 5, [2, 20]);
const GAP: Parameter = Parameter::real("gap", "how far the best coin's mean is above 0.4", 0.3, [0.01, 0.6]);
const ROUNDS: Parameter = Parameter::whole("rounds", "pulls in a run", 5000, [100, 30_000]);
const TRIALS: Parameter = Parameter::whole("trials", "runs of each strategy", 20, [5, 100]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "bandits",
    summary: "the regret of UCB1, KL-UCB, Thompson sampling and Exp3, against bounds on its expectation",
    parameters: &[ARMS, GAP, ROUNDS, TRIALS],
    run,
};

/// Passes on the complaint of an online learner.
pub(super) fn refused(error: mlt_online::Error) -> mlt_core::Error {
    mlt_core::Error::Learner(error.to_string())
}

/// Returns the mean regret and its bound at each size.
fn course<S: Strategy + Clone + Sync>(strategy: S, setup: &Setup) -> Result<Vec<(f64, Option<f64>)>> {
    let (mut means, rounds) = (vec![0.4; setup.whole(ARMS) - 1], setup.whole(ROUNDS));
    means.push(0.4 + setup.real(GAP));
    let trial = |seed: Seed| {
        let (mut bandit, mut rng) = (Bandit::new(means.len(), strategy.clone(), seed)?, seed.rng());
        let play_until = |size: usize| {
            while bandit.tally().rounds() < size as u64 {
                let arm = bandit.choose();
                bandit.reward(f64::from(rng.uniform() < means[arm]))?;
            }
            bandit.regret(&means)
        };
        sizes(30, rounds).into_iter().map(play_until).collect::<mlt_online::Result<Vec<_>>>()
    };
    let runs = repeat(setup.seed(), setup.whole(TRIALS), 200 * rounds, |seed| trial(seed).map_err(refused))?;
    Ok((0..runs[0].len())
        .map(|at| (mean(runs.iter().map(|run| run[at].this_run)), runs[0][at].bound_on_mean))
        .collect())
}

fn run(setup: &Setup) -> Result<Outcome> {
    let rounds = setup.whole(ROUNDS);
    let (ucb, kl) = (course(Ucb1::new(), setup)?, course(KlUcb, setup)?);
    let (exp3, thompson) = (course(Exp3::new(rounds as u64), setup)?, course(Thompson::new(), setup)?);
    let names = ["rounds", "UCB1", "UCB1 bound", "KL-UCB", "KL-UCB bound", "Exp3", "Exp3 bound", "Thompson"];
    let mut table = Table::new(names.map(Column::whole));
    for (at, size) in sizes(30, rounds).into_iter().enumerate() {
        table.push(row![size, ucb[at].0, ucb[at].1, kl[at].0, kl[at].1, exp3[at].0, exp3[at].1, thompson[at].0]);
    }
    let mut plot = Plot::new(Axis::new("rounds").log(), Axis::new("mean regret").log());
    for pair in names[1..].chunks(2) {
        plot = plot.line(pair[0], table.points("rounds", pair[0]));
        if let Some(&bound) = pair.get(1) {
            plot = plot.dashed_like(bound, table.points("rounds", bound));
        }
    }
    Ok(Outcome {
        claim: "On coins, the expected regret of UCB1 and KL-UCB grows at most as the logarithm of the rounds. \
                Exp3 assumes no distribution, and its bound grows as their square root."
            .into(),
        assumptions: vec![
            "Rewards are independent tosses. The bounds of UCB1 and KL-UCB use the true means.".into(),
            format!(
                "Regrets are means of {} runs. Bounds are on expectations: one run may exceed them.",
                setup.whole(TRIALS)
            ),
            "Exp3 is tuned for the last round. No bound is stated for Thompson sampling.".into(),
        ],
        table,
        figures: vec![Figure::new("What exploring costs", plot).caption("Dashed lines bound the expected regret.")],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, tables};

    #[test]
    fn mean_regrets_are_within_their_bounds() {
        let tables = tables(EXPERIMENT);
        for name in ["UCB1", "KL-UCB", "Exp3"] {
            tables.iter().for_each(|table| assert_at_most(table, name, &format!("{name} bound")));
        }
        insta::assert_snapshot!("bandits", tables[0]);
    }
}
