use mlt_core::Seed;

use super::*;
use crate::Result;
use crate::bandits::tests::{conforms, toss};
use crate::bandits::{Bandit, Strategy};

const MEANS: [f64; 2] = [0.4, 0.6];

/// Returns the share of 1000 runs that end up favouring the worse arm.
fn failures<S: Strategy + Clone>(strategy: &S, probabilities: fn(&S) -> &[f64]) -> Result<f64> {
    (0..1000).try_fold(0.0, |share, run| {
        let mut automaton = Bandit::new(2, strategy.clone(), Seed::from(run))?;
        while probabilities(automaton.strategy()).iter().all(|&p| p > 1e-6) {
            toss(&mut automaton, &MEANS, run)?;
        }
        Ok(share + f64::from(probabilities(automaton.strategy())[0] > 0.5) / 1000.0)
    })
}

#[test]
fn automata_conform() -> Result<()> {
    assert!(Bandit::new(2, RewardInaction::new(1.0), Seed::from(0)).is_err());
    conforms(RewardInaction::new(0.05))?;
    conforms(Pursuit::new(0.05))
}

#[test]
fn reward_inaction_fails_within_its_bound() -> Result<()> {
    for automaton in [0.3, 0.1].map(RewardInaction::new) {
        let (share, bound) = (failures(&automaton, RewardInaction::probabilities)?, automaton.failure_bound(&MEANS)?);
        println!("{share} {bound}");
        // Three standard errors above; below, the bound is nearly attained on two arms.
        assert!(share <= bound + 3.0 * (bound / 1000.0).sqrt() && share >= bound / 3.0, "{share} against {bound}");
    }
    Ok(())
}

#[test]
fn slower_pursuit_fails_less_often() -> Result<()> {
    let [fast, slow] = [0.3, 0.01].map(|rate| failures(&Pursuit::new(rate), Pursuit::probabilities));
    assert!(4.0 * slow? < fast?);
    Ok(())
}
