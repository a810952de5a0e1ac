use std::fmt::Debug;

use mlt_core::{Delta, Seed};
use serde::{Serialize, de::DeserializeOwned};

use super::*;
use crate::draw::uniform;
use crate::{Error, Result};

const MEANS: [f64; 3] = [0.2, 0.8, 0.5];

/// Plays a round on coins with these `means`.
pub(crate) fn toss<S: Strategy>(bandit: &mut Bandit<S>, means: &[f64], run: u64) -> Result<()> {
    let draw = uniform(Seed::from(run).derive("coins").nth(bandit.tally().rounds()));
    let arm = bandit.choose();
    bandit.reward(f64::from(draw < means[arm]))
}

/// Checks the order of play, the range of rewards, resuming, and that a round allocates nothing.
pub(crate) fn conforms<S>(strategy: S) -> Result<()>
where
    S: Strategy + Clone + Debug + PartialEq + Serialize + DeserializeOwned,
{
    let mut bandit = Bandit::new(3, strategy, Seed::from(1))?;
    assert_eq!(bandit.reward(0.5), Err(Error::NoChoice { round: 1 }));
    for _ in 0..200 {
        bandit.choose();
        let saved = serde_json::to_string(&bandit).unwrap();
        let mut resumed: Bandit<S> = serde_json::from_str(&saved).unwrap();
        assert!([-0.1, 1.1, f64::NAN].iter().all(|&reward| bandit.reward(reward).is_err()));
        assert_eq!(allocation_counter::measure(|| toss(&mut bandit, &MEANS, 0).unwrap()).count_total, 0);
        toss(&mut resumed, &MEANS, 0)?;
        assert_eq!((resumed.choose(), &resumed), (bandit.choose(), &bandit));
        assert!(serde_json::from_str::<Bandit<S>>(&saved.replace("\"pulls\":[", "\"pulls\":[0,")).is_err());
    }
    Ok(())
}

#[test]
fn strategies_conform() -> Result<()> {
    conforms(Ucb1::new())?;
    conforms(KlUcb)?;
    conforms(Thompson::new())?;
    conforms(Exp3::new(100))?;
    conforms(Elimination::new(0.1, Delta::default()))
}

#[test]
fn mean_regret_is_within_each_bound() -> Result<()> {
    fn measure<S: Strategy + Clone>(strategy: S) -> Result<(f64, f64)> {
        let (mut mean, mut bound) = (0.0, None);
        for run in 0..10 {
            let mut bandit = Bandit::new(3, strategy.clone(), Seed::from(run))?;
            (0..5000).try_for_each(|_| toss(&mut bandit, &MEANS, run))?;
            let regret = bandit.regret(&MEANS)?;
            (mean, bound) = (mean + regret.this_run / 10.0, regret.bound_on_mean);
        }
        Ok((mean, bound.unwrap_or(f64::NAN)))
    }
    let [ucb, kl, exp3] = [measure(Ucb1::new())?, measure(KlUcb)?, measure(Exp3::new(5000))?];
    let thompson = measure(Thompson::new())?;
    println!("{ucb:?} {kl:?} {exp3:?} {thompson:?}");
    // Pulling at random would lose 1500.
    assert!([ucb, kl, exp3].iter().all(|(mean, bound)| mean <= bound && *bound < 1500.0));
    assert!(kl.0 < ucb.0 && thompson.0 < ucb.0 && thompson.1.is_nan());
    assert!((exp3.1 - (30_000.0 * 3_f64.ln()).sqrt()).abs() < 1e-9);
    Ok(())
}

#[test]
fn exp3_keeps_its_bound_when_the_best_arm_starts_worst() -> Result<()> {
    let mut mean = 0.0;
    for run in 0..50 {
        let mut bandit = Bandit::new(2, Exp3::new(3000), Seed::from(run))?;
        for round in 0..3000 {
            let arm = bandit.choose();
            bandit.reward(f64::from((arm == 0) == (round < 300)))?;
        }
        mean += bandit.regret_against(2700.0)?.this_run / 50.0;
    }
    assert!(mean <= (12_000.0 * 2_f64.ln()).sqrt(), "{mean}");
    Ok(())
}

#[test]
fn elimination_names_a_good_arm_as_often_as_it_claims() -> Result<()> {
    let (means, mut wrong) = ([0.44, 0.5, 0.5, 0.2], 0);
    for run in 0..100 {
        let mut bandit = Bandit::new(4, Elimination::new(0.05, Delta::new(0.1)?), Seed::from(run))?;
        while bandit.strategy().best().is_none() {
            toss(&mut bandit, &means, run)?;
        }
        wrong += u32::from(means[bandit.choose()] < 0.45);
    }
    assert!(wrong <= 10, "{wrong}");
    Ok(())
}
