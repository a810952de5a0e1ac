//! The rules, the sampling, and runs behind the driver.

use mlt_core::{Context, Error, Real, Result, Seed};

use super::{Bowls, DIM};
use crate::driver::{Driver, Method, Reason};
use crate::stochastic::sampling::Sampler;
use crate::stochastic::{Averaging, Rule, Saga, Sampling, Schedule, Sgd, Svrg, Updater};

const RULES: [Rule; 5] = [Rule::Plain, Rule::MOMENTUM, Rule::ADAGRAD, Rule::ADAM, Rule::adam_w(0.1)];

fn follows_the_formulas<T: Real>(slack: f64) -> Result<()> {
    // An odd length reaches the vector loop and its tail.
    let slope = |t: i32, j: usize| f64::from((f64::from(t) * j as f64).sin() as f32);
    for (index, rule) in RULES.into_iter().enumerate() {
        let (mut updater, mut w) = (Updater::new(rule, 77)?, [T::from_f64(1.0); 77]);
        (1..=9).for_each(|t| updater.update(&mut w, &Vec::from_iter((0..77).map(|j| T::from_f64(slope(t, j)))), 0.1));
        for (j, found) in w.into_iter().enumerate() {
            let (mut w, mut velocity, mut squares, mut m, mut v) = (1.0, 0.0, 0.0, 0.0, 0.0);
            for (t, g) in (1..=9).map(|t| (t, slope(t, j))) {
                (velocity, squares) = (0.9 * velocity + g, squares + g * g);
                (m, v) = (0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g);
                let adam = m / (1.0 - 0.9_f64.powi(t)) / ((v / (1.0 - 0.999_f64.powi(t))).sqrt() + 1e-8);
                w -= 0.1 * [g, velocity, g / (f64::sqrt(squares) + 1e-10), adam, adam + 0.1 * w][index];
            }
            assert!((found.into() - w).abs() <= slack, "{rule:?}, entry {j}: {} is not {w}", found.into());
        }
    }
    Ok(())
}

#[test]
fn fused_rules_follow_their_published_formulas() -> Result<()> {
    // A few roundings for each of nine updates.
    follows_the_formulas::<f64>(1e-13).and(follows_the_formulas::<f32>(1e-5))
}

#[test]
fn every_method_nears_the_minimum_in_single_precision_without_allocating() -> Result<()> {
    let (bowls, start, seed) = (Bowls::new(1), [2.0_f32; DIM], Seed::from(5));
    let drive = |run: &mut dyn Method| {
        let mut reason = None;
        let count = allocation_counter::measure(|| {
            reason = Driver::new().tolerance(1e-5).run(run, &Context::default()).ok().map(|outcome| outcome.reason);
        });
        assert_eq!(count.count_total, 0);
        reason
    };
    for (rule, peak) in RULES.into_iter().zip([0.1, 0.01, 0.5, 0.05, 0.05]) {
        let sgd = Sgd::new(Schedule::Cosine { peak, warmup: 10, updates: 1001 }).rule(rule).batch(5);
        let mut run = sgd.averaging(Averaging::Linear).start(bowls.clone(), &start, seed)?;
        drive(&mut run);
        assert!(run.updates() == 1001 && bowls.misses(run.solution()).1 < 1e-3, "{rule:?}");
    }
    let mut svrg = Svrg::new(0.05, 40).batch(2).start(bowls.clone(), &start, seed)?;
    let mut saga = Saga::new(0.05).start(bowls.clone(), &start, seed)?;
    assert_eq!([drive(&mut svrg), drive(&mut saga)], [Some(Reason::Converged); 2]);
    assert!(bowls.misses(svrg.solution()).1.max(bowls.misses(saga.solution()).1) < 1e-9);
    Ok(())
}

#[test]
fn a_long_step_is_reported_as_divergence_and_undone() -> Result<()> {
    let (bowls, start, seed) = (Bowls::new(1), [2.0_f64; DIM], Seed::default());
    for rate in [3.0, 1e200] {
        let mut sgd = Sgd::new(Schedule::Constant(rate)).start(bowls.clone(), &start, seed)?;
        let mut svrg = Svrg::new(rate, 20).start(bowls.clone(), &start, seed)?;
        let mut saga = Saga::new(rate).start(bowls.clone(), &start, seed)?;
        for run in [&mut sgd as &mut dyn Method, &mut svrg, &mut saga] {
            let outcome = Driver::new().budget(8).run(run, &Context::default())?;
            assert!(outcome.reason == Reason::Diverged && outcome.last.objective.is_some_and(f64::is_finite));
        }
        assert!([sgd.solution(), svrg.solution(), saga.solution()].concat().iter().all(|w| w.is_finite()));
    }
    Ok(())
}

#[test]
fn a_reshuffled_epoch_holds_each_term_once() -> Result<()> {
    let mut sampler = Sampler::new(Sampling::Reshuffled, 10, 4, Seed::default())?;
    let mut epochs = [(); 2].map(|()| (0..3).flat_map(|_| sampler.draw().to_vec()).collect::<Vec<_>>());
    assert_ne!(epochs[0], epochs[1]);
    epochs.iter_mut().for_each(|epoch| epoch.sort_unstable());
    assert!(epochs.iter().all(|epoch| epoch.iter().copied().eq(0..10)));
    Ok(())
}

#[test]
fn bad_settings_are_refused_before_the_first_step() {
    let (good, seed) = (Sgd::new(Schedule::InverseRoot(0.1)), Seed::default());
    let bad = [good.batch(0), good.updates_per_step(0), good.rule(Rule::Momentum { beta: 1.0 })];
    for sgd in bad.into_iter().chain([Sgd::new(Schedule::Constant(f64::NAN))]) {
        assert!(matches!(sgd.start(Bowls::new(0), &[0.0; DIM], seed), Err(Error::Parameter { .. })), "{sgd:?}");
    }
    assert!(
        good.start(Bowls::new(0), &[0.0], seed).is_err() && good.start(Bowls::new(0), &[1e300; DIM], seed).is_err()
    );
    assert!(matches!(Saga::new(0.1).memory(100).start(Bowls::new(0), &[0.0; DIM], seed), Err(Error::Limit { .. })));
}

#[test]
fn a_shared_update_moves_each_variable_as_if_it_were_alone() {
    use crate::stochastic::{Rule, Updater};
    let gradient: Vec<f32> = (0..350_003).map(|index| (index % 7) as f32 - 3.0).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    for rule in [Rule::Plain, Rule::MOMENTUM, Rule::ADAGRAD, Rule::adam_w(0.1)] {
        let run = |dim: usize| {
            let (mut updater, mut w) = (Updater::new(rule, dim).unwrap(), vec![1.0; dim]);
            (0..2).for_each(|_| updater.update(&mut w, &gradient[..dim], 0.1));
            w
        };
        assert!(pool.install(|| run(gradient.len())).iter().zip(run(7).iter().cycle()).all(|(a, b)| a == b));
    }
}

#[test]
fn an_unmeasured_run_never_passes_over_all_terms() {
    use crate::driver::Driver;
    use crate::stochastic::{Schedule, Sgd};

    /// `w²/2`, which can be had from batches only.
    struct Batches;
    impl mlt_core::Objective for Batches {
        fn dim(&self) -> usize {
            1
        }
        fn value_gradient(&mut self, _: &[f64], _: &mut [f64]) -> f64 {
            panic!("a pass over all terms")
        }
    }
    impl mlt_core::FiniteSum for Batches {
        fn n_terms(&self) -> usize {
            4
        }
        fn batch_gradient(&mut self, w: &[f64], _: &[u32], gradient: &mut [f64]) -> f64 {
            gradient[0] = w[0];
            w[0] * w[0] / 2.0
        }
    }
    let end = |peak| {
        let sgd = Sgd::new(Schedule::warm_cosine(peak, 100, 40)).unmeasured();
        let mut run = sgd.start(Batches, &[1.0], 1.into()).unwrap();
        Driver::new().run(&mut run, &mlt_core::Context::default()).unwrap();
        (run.updates(), run.solution()[0])
    };
    assert_eq!((end(1.0), end(1e6)), ((40, 0.0), (4, 1.0)));
}
