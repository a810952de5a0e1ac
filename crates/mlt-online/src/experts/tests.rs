use std::fmt::Debug;

use mlt_core::{Rng, Seed};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::*;
use crate::{Error, Regret};

const SIZES: [usize; 6] = [1, 2, 3, 8, 10, 17];

/// Draws numbers in `[0, 1]`: smooth, extreme, tiny, or with a leader that changes.
fn draw(rng: &mut Rng, style: u64, round: u64, out: &mut [f64]) {
    let leader = round as usize / 70 % out.len();
    for (expert, value) in out.iter_mut().enumerate() {
        *value = match style % 4 {
            0 => rng.uniform(),
            1 => rng.uniform().round(),
            2 => 1e-12 * rng.uniform(),
            _ => f64::from(expert != leader),
        };
    }
}

#[track_caller]
fn within_bound(regret: Regret) -> Regret {
    assert!(regret.value() <= regret.bound, "{regret:?}");
    regret
}

/// Plays the losses that `choose` makes from the round and the weights, and checks the account in every round.
fn play(learner: &mut dyn Allocator, rounds: u64, mut choose: impl FnMut(u64, &[f64], &mut [f64])) -> Vec<Vec<f64>> {
    let (mut history, mut total) = (Vec::new(), 0.0);
    for t in 0..rounds {
        let round = learner.predict();
        let mut losses = vec![0.0; round.weights().len()];
        choose(t, round.weights(), &mut losses);
        assert!((round.weights().iter().sum::<f64>() - 1.0).abs() < 1e-14);
        total += round.weights().iter().zip(&losses).map(|(weight, loss)| weight * loss).sum::<f64>();
        round.update(&losses).unwrap();
        assert!((within_bound(learner.regret()).loss - total).abs() <= 1e-11 * total);
        history.push(losses);
    }
    history
}

/// Charges 1 to the heaviest experts, until they hold half of the weight.
fn punish(_: u64, weights: &[f64], losses: &mut [f64]) {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let mut held = 0.0;
    for expert in order {
        losses[expert] = f64::from(held < 0.5 - 1e-9);
        held += weights[expert];
    }
}

#[test]
fn hedge_and_adahedge_keep_their_bounds_on_every_sequence() {
    for (seed, experts) in (0..20).flat_map(|seed| SIZES.map(|experts| (seed, experts))) {
        let (mut rng, budget) = (Seed::from(seed).rng(), 500.0 * (experts as f64).ln());
        let learners: [(&mut dyn Allocator, f64); 3] = [
            (&mut Hedge::for_horizon(experts, 500).unwrap(), (budget / 2.0).sqrt() + 1e-9),
            (&mut Hedge::new(experts, 100.0).unwrap(), 6251.0),
            (&mut AdaHedge::new(experts).unwrap(), budget.sqrt() + 33.0),
        ];
        for (learner, textbook) in learners {
            let history = match seed {
                0 => play(learner, 500, punish),
                _ => play(learner, 500, |t, _, losses| draw(&mut rng, seed, t, losses)),
            };
            let total = |expert: usize| history.iter().map(|losses| losses[expert]).sum::<f64>();
            let (best, regret) = ((0..experts).map(total).fold(f64::INFINITY, f64::min), learner.regret());
            assert!((regret.best_loss - best).abs() <= 1e-12 * best && regret.bound <= textbook, "{regret:?}");
        }
    }
}

#[test]
fn an_adversary_nearly_attains_the_bound_of_hedge() {
    // Even splits cost η/8 a round more than the mix loss, and a late winner then collects ln N / η.
    let mut hedge = Hedge::for_horizon(2, 40_000).unwrap();
    play(&mut hedge, 39_400, punish);
    (0..600).for_each(|_| _ = hedge.predict().update(&[0.0, 1.0]).unwrap());
    let regret = within_bound(hedge.regret());
    assert!(regret.value() > 0.98 * regret.bound, "{regret:?}");
}

#[test]
fn adahedge_nears_its_bound_on_hard_data_and_stops_paying_on_easy_data() {
    let mut hard = AdaHedge::new(2).unwrap();
    play(&mut hard, 10_000, punish);
    (0..1000).for_each(|_| _ = hard.predict().update(&[0.0, 1.0]).unwrap());
    assert!(within_bound(hard.regret()).value() > 0.7 * hard.regret().bound, "{:?}", hard.regret());

    let (mut easy, mut rng) = (AdaHedge::new(3).unwrap(), Seed::default().rng());
    play(&mut easy, 20_000, |_, _, losses| {
        losses.copy_from_slice(&[0.2, 0.5, 0.6].map(|chance| f64::from(rng.uniform() < chance)));
    });
    assert!(easy.regret().bound < 15.0, "{:?}", easy.regret());
}

#[test]
fn an_expert_whose_weight_vanished_comes_back() {
    let mut hedge = Hedge::new(2, 1.0).unwrap();
    play(&mut hedge, 4000, |t, _, losses| losses[usize::from(t >= 2000)] = 1.0);
    assert_eq!(hedge.predict().weights(), [0.5, 0.5]);
}

#[test]
fn fixed_share_keeps_its_bound_against_the_best_of_all_sequences() {
    for (seed, experts) in (0..8).flat_map(|seed| SIZES.map(|experts| (seed, experts))) {
        let (mut rng, mut learner) = (Seed::from(seed).rng(), FixedShare::for_horizon(experts, 300, seed).unwrap());
        let history = play(&mut learner, 300, |t, _, losses| draw(&mut rng, seed, t, losses));
        let (price, mut totals) = (learner.switch_price(), vec![0.0; experts]);
        let least = |totals: &[f64]| totals.iter().copied().fold(f64::INFINITY, f64::min);
        for losses in history {
            let switched = least(&totals) + price;
            totals.iter_mut().zip(losses).for_each(|(total, loss)| *total = total.min(switched) + loss);
        }
        assert!((learner.regret().best_loss - least(&totals)).abs() < 1e-10);
        play(&mut FixedShare::new(experts, 100.0, 1.0 / (1.0 + seed as f64)).unwrap(), 100, punish);
    }
}

#[test]
fn fixed_share_follows_a_leader_that_changes_and_can_be_driven_near_its_bound() {
    let mut learner = FixedShare::for_horizon(5, 700, 9).unwrap();
    play(&mut learner, 700, |t, _, losses| draw(&mut Seed::default().rng(), 3, t, losses));
    // Each single expert loses 560.
    assert!(learner.regret().loss < 100.0, "{:?}", learner.regret());

    let mut learner = FixedShare::new(2, 0.02, 1e-7).unwrap();
    play(&mut learner, 10_000, punish);
    (0..300).for_each(|_| _ = learner.predict().update(&[0.0, 1.0]).unwrap());
    assert!(within_bound(learner.regret()).value() > 0.95 * learner.regret().bound, "{:?}", learner.regret());
}

#[test]
fn blends_keep_the_bound_against_each_expert_on_the_rounds_it_spoke() {
    let ranges = [(0.0, 1.0), (-3e300, 5e300), (1e9, 1e9 + 1.0), (0.0, 1e-290), (-40.0, -8.0)];
    for (seed, experts) in (0..40).flat_map(|seed| SIZES.map(|experts| (seed, experts))) {
        let (mut rng, (low, high)) = (Seed::from(seed).rng(), ranges[seed as usize % 5]);
        let mut aggregator = Aggregator::new(experts, low..=high).unwrap();
        let (mut forecasts, mut regrets) = (vec![0.0; experts], vec![0.0; experts]);
        for t in 0..300 {
            draw(&mut rng, seed, t, &mut forecasts);
            for value in &mut forecasts {
                let is_absent = seed % 3 == 0 && rng.uniform() < 0.4;
                *value = if is_absent { f64::NAN } else { (low + *value * (high - low)).min(high) };
            }
            let blend = aggregator.predict(&forecasts).unwrap();
            let value = blend.value();
            let truth = if value - low < high - value { high } else { low };
            let loss = |forecast: f64| ((forecast - truth) / (high - low)).powi(2);
            assert!((blend.update(truth).unwrap() - loss(value)).abs() < 1e-14);
            let bound = within_bound(aggregator.regret()).bound;
            for (regret, &forecast) in regrets.iter_mut().zip(&forecasts).filter(|(_, own)| !own.is_nan()) {
                *regret += loss(value) - loss(forecast);
                assert!(*regret <= bound, "{regret} against {bound}");
            }
        }
    }
}

#[test]
fn an_adversary_attains_the_bound_of_the_aggregator() {
    // With forecasts on either side of ½ and truths at an end, the blend's loss is all but the mix loss.
    let mut aggregator = Aggregator::new(2, 0.0..=1.0).unwrap();
    (0..2000).for_each(|_| _ = aggregator.predict(&[0.49, 0.51]).unwrap().update(1.0).unwrap());
    let regret = within_bound(aggregator.regret());
    assert!(regret.value() > 0.999 * regret.bound && regret.bound < 0.5 * 2_f64.ln() + 1e-9, "{regret:?}");
    // The loser's weight is e⁻⁸⁰ of the winner's, yet alone it is followed.
    assert_eq!(aggregator.predict(&[0.3, f64::NAN]).unwrap().value(), 0.3);
    assert_eq!(aggregator.predict(&[f64::NAN; 2]).unwrap().value(), 0.5);
}

#[test]
fn halving_errs_once_for_each_bit_and_no_more() {
    let mut halving = Halving::new(64).unwrap();
    for bit in (0..6).cycle().take(12) {
        let advice: Vec<bool> = (0..64).map(|expert| expert >> bit & 1 == 1).collect();
        halving.predict(&advice).unwrap().update(false).unwrap();
    }
    assert_eq!(halving.regret(), Regret { rounds: 12, loss: 6.0, best_loss: 0.0, bound: 6.0 });
    assert_eq!(halving.predict(&[true; 64]).unwrap().update(false), Err(Error::NoPerfectExpert { round: 13 }));
    for seed in 0..200 {
        let (mut rng, mut halving) = (Seed::from(seed).rng(), Halving::new(1 + seed as usize).unwrap());
        for _ in 0..20 {
            let advice: Vec<bool> = (0..=seed).map(|_| rng.uniform() < 0.5).collect();
            halving.predict(&advice).unwrap().update(advice[0]).unwrap();
        }
        assert!(within_bound(halving.regret()).rounds == 20 && halving.unbeaten()[0]);
    }
}

/// Checks that a learner saved at any round goes on alike without allocating, and that damage to it is found.
fn assert_resumes<L: Serialize + DeserializeOwned>(mut learner: L, step: impl Fn(&mut L, &[f64; 10]) -> f64) {
    let (mut rng, mut values) = (Seed::default().rng(), [0.0; 10]);
    for t in 0..300 {
        let mut resumed: L = serde_json::from_str(&serde_json::to_string(&learner).unwrap()).unwrap();
        draw(&mut rng, 0, t, &mut values);
        let loss = step(&mut learner, &values);
        assert_eq!(allocation_counter::measure(|| assert_eq!(step(&mut resumed, &values), loss)).count_total, 0);
        assert_eq!(serde_json::to_string(&resumed).unwrap(), serde_json::to_string(&learner).unwrap());
    }
    let saved = serde_json::to_string(&learner).unwrap();
    for (sound, damaged) in [(":10,", ":17,"), (":300,", ":18446744073709551615,"), ("\"sum\":", "\"sum\":-")] {
        assert!(!saved.contains(sound) || serde_json::from_str::<L>(&saved.replace(sound, damaged)).is_err());
    }
}

#[test]
fn every_learner_resumes_exactly_and_never_allocates() {
    fn step(learner: &mut impl Allocator, losses: &[f64; 10]) -> f64 {
        learner.predict().update(losses).unwrap()
    }
    assert_resumes(Hedge::new(10, 0.3).unwrap(), step);
    assert_resumes(AdaHedge::new(10).unwrap(), step);
    assert_resumes(FixedShare::new(10, 0.3, 0.01).unwrap(), step);
    assert_resumes(Aggregator::new(10, 0.0..=1.0).unwrap(), |own, row| own.predict(row).unwrap().update(0.4).unwrap());
    assert_resumes(Halving::new(10).unwrap(), |own, row| {
        own.predict(&row.map(|value| value < 0.9)).unwrap().update(row[3] < 0.9).unwrap().into()
    });
}

#[test]
fn a_refused_round_names_its_cause_and_changes_nothing() {
    fn refused<T: Debug>(result: crate::Result<T>) -> String {
        result.unwrap_err().to_string()
    }
    let (mut hedge, mut aggregator) = (Hedge::new(2, 1.0).unwrap(), Aggregator::new(2, 0.0..=5.0).unwrap());
    assert!(refused(hedge.predict().update(&[0.0, f64::NAN])).starts_with("the loss of expert 2 in round 1"));
    assert_eq!(refused(hedge.predict().update(&[0.0])), "expected 2 losses, but got 1");
    assert!(refused(aggregator.predict(&[f64::NAN, 6.0])).starts_with("the forecast of expert 2 in round 1"));
    assert!(refused(aggregator.predict(&[1.0, 2.0]).unwrap().update(-1.0)).starts_with("the truth of round 1"));
    assert_eq!((hedge.regret().rounds, aggregator.losses()), (0, vec![0.0; 2]));
    assert!(Hedge::new(0, 1.0).is_err() && Hedge::new(2, 0.0).is_err() && FixedShare::new(2, 1.0, 0.0).is_err());
    assert!(Aggregator::new(2, 1.0..=1.0).is_err() && AdaHedge::new(usize::MAX).is_err());
}
