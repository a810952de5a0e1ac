//! Optimism against dithering: the poor steps of R-max and of Q-learning on a river whose reward lies far upstream.

use mlt_core::{Result, Seed};
use mlt_online::reinforce::{Agent, Gaps, QLearning, RMax, Simulator, Walk, river};
use mlt_report::{Axis, Figure, Plot};

use super::bandits::refused;
use crate::table::row;
use crate::trials::{mean, repeat, sizes};
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const STATES: Parameter = Parameter::whole("states", "the length of the river", 8, [3, 30]);
const SAMPLES: Parameter = Parameter::whole("samples", "tries after which R-max trusts an action", 10, [1, 200]);
const STEPS: Parameter = Parameter::whole("steps", "steps in a run", 10_000, [100, 300_000]);
const TRIALS: usize = 20;
const DISCOUNT: f64 = 0.95;
/// A step is poor if its action loses more than this.
const TOLERANCE: f64 = 0.01;

pub const EXPERIMENT: Experiment = Experiment {
    name: "exploration",
    summary: "the non-optimal steps of R-max and of Q-learning where reward is hard to find",
    parameters: &[STATES, SAMPLES, STEPS],
    run,
};

fn run(setup: &Setup) -> Result<Outcome> {
    let (states, steps) = (setup.whole(STATES) as u16, setup.whole(STEPS));
    let (mdp, sizes) = (river(states).map_err(refused)?, sizes(10, steps));
    let gaps = Gaps::new(&mdp, DISCOUNT).map_err(refused)?;
    let course = |agent: &mut dyn Agent, seed: Seed| -> mlt_online::Result<Vec<f64>> {
        let (mut walk, mut done, mut poor) = (Walk::new(Simulator::new(&mdp)?, 0, seed), 0, 0);
        let until = |&size: &usize| {
            poor += gaps.count(agent, &mut walk, size - std::mem::replace(&mut done, size), TOLERANCE)?;
            Ok(poor as f64)
        };
        sizes.iter().map(until).collect()
    };
    let trial = |seed| -> mlt_online::Result<_> {
        let r_max = course(&mut RMax::new(states.into(), 2, DISCOUNT, setup.whole(SAMPLES))?, seed)?;
        Ok([r_max, course(&mut QLearning::new(states.into(), 2, DISCOUNT, 0.1, seed)?, seed)?])
    };
    let runs = repeat(setup.seed(), TRIALS, 200 * steps, |seed| trial(seed).map_err(refused))?;
    let mut table = Table::new(["steps", "R-max", "Q-learning"].map(Column::whole));
    for (at, &size) in sizes.iter().enumerate() {
        let [r_max, q_learning] = [0, 1].map(|agent| mean(runs.iter().map(|run| run[agent][at])));
        table.push(row![size, r_max, q_learning]);
    }
    let plot = Plot::new(Axis::new("steps").log(), Axis::new("non-optimal steps so far").log())
        .line("R-max", table.points("steps", "R-max"))
        .line("Q-learning", table.points("steps", "Q-learning"));
    Ok(Outcome {
        claim: "With enough samples of each action, R-max stops making non-optimal steps. \
                Q-learning with random exploration goes on making them."
            .into(),
        assumptions: vec![
            format!(
                "The river has {states} states, and the discount is {DISCOUNT}. Counts are means of {TRIALS} runs."
            ),
            format!("A step is non-optimal if its action loses more than {TOLERANCE} against the optimal values."),
            "Q-learning starts from values of 0, and acts at random in a tenth of its steps.".into(),
        ],
        table,
        figures: vec![Figure::new("Finding a distant reward", plot).caption("A level line makes no more mistakes.")],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn r_max_stops_erring_and_q_learning_does_not() {
        let tables = crate::testing::tables(EXPERIMENT);
        for table in &tables {
            let [.., before, last] = table.points("R-max", "Q-learning")[..] else { panic!("{table}") };
            assert!(last.0 == before.0 && last.1 > 2.0 * before.1, "{table}");
        }
        insta::assert_snapshot!("exploration", tables[0]);
    }
}
