use mlt_core::{Context, Delta, Seed};
use serde::{Serialize, de::DeserializeOwned};

use super::*;
use crate::Result;

/// The optimal values of a river of three states at a discount of ½: each state has `0.3/0.8` of the next one's.
const VALUES: [f64; 3] = [0.28125, 0.75, 2.0];

#[test]
fn plans_cover_the_optimal_values() -> Result<()> {
    let (mdp, mut misses) = (river(3)?, 0);
    for seed in 0..100 {
        let plan = plan(&Simulator::new(&mdp)?, 0.5, 2000, Delta::default(), &Context::default().seeded(seed))?;
        assert!((plan.policy_loss - 8.0 * (240_f64.ln() / 4000.0).sqrt()).abs() < 1e-6);
        let is_covered = (0..3).all(|state| (plan.lower[state]..=plan.upper[state]).contains(&VALUES[state]));
        misses += u32::from(!is_covered || plan.policy != [1; 3]);
    }
    assert!(misses <= 5, "{misses}");
    Ok(())
}

#[test]
fn q_learning_finds_the_optimal_values() -> Result<()> {
    let (mdp, seed) = (river(3)?, Seed::from(0));
    let (mut agent, mut walk) = (QLearning::new(3, 2, 0.5, 0.5, seed)?, Walk::new(Simulator::new(&mdp)?, 0, seed));
    let run = || (0..200_000).for_each(|_| assert!(agent.step(&mut walk).is_ok()));
    assert_eq!(allocation_counter::measure(run).count_total, 0);
    assert!((0..3).all(|state| (agent.values()[2 * state + 1] - VALUES[state]).abs() < 0.02));
    Ok(())
}

#[test]
fn r_max_stops_erring() -> Result<()> {
    let mdp = river(8)?;
    let (gaps, mut agent) = (Gaps::new(&mdp, 0.95)?, RMax::new(8, 2, 0.95, 10)?);
    let mut walk = Walk::new(Simulator::new(&mdp)?, 0, Seed::from(0));
    assert!((10..=100).contains(&gaps.count(&mut agent, &mut walk, 2000, 0.01)?));
    assert_eq!(gaps.count(&mut agent, &mut walk, 2000, 0.01)?, 0);
    Ok(())
}

#[test]
fn agents_refuse_bad_steps_and_resume() -> Result<()> {
    fn check<A: Agent + PartialEq + Serialize + DeserializeOwned>(mut agent: A) -> Result<()> {
        let mdp = river(3)?;
        let mut walk = Walk::new(Simulator::new(&mdp)?, 0, Seed::from(0));
        assert!(agent.observe(Step { next: 0, reward: 0.0 }).is_err() && agent.act(3).is_err());
        for _ in 0..50 {
            let step = walk.clone().step(agent.act(walk.state())?);
            let mut resumed: A = serde_json::from_str(&serde_json::to_string(&agent).unwrap()).unwrap();
            assert!(agent.observe(Step { reward: 1.5, ..step }).is_err());
            agent.step(&mut walk)?;
            resumed.observe(step)?;
            assert!(resumed == agent);
        }
        Ok(())
    }
    check(QLearning::new(3, 2, 0.9, 0.5, Seed::from(0))?)?;
    check(RMax::new(3, 2, 0.9, 3)?)
}
