use std::ops::ControlFlow;

use astro_float::{BigFloat, Consts, Radix, RoundingMode};
use mlt_core::{Context, Error, Seed, Status};

use super::*;

const BITS: usize = 256;
const NEAREST: RoundingMode = RoundingMode::ToEven;

fn row(state: usize, action: usize, next: usize, probability: f64, reward: f64) -> Transition {
    Transition { state: state as u32, action: action as u32, next: next as u32, probability, reward }
}

/// Shuffled rows with repeats, whose probabilities have six decimals. They lead to `0..states + terminal`.
fn random(seed: u64, states: usize, terminal: usize, outcomes: usize, scale: f64) -> Vec<Transition> {
    let (mut rng, mut rows) = (Seed::from(seed).rng(), Vec::new());
    for (state, action) in (0..states).flat_map(|state| (0..3).map(move |action| (state, 5 * action))) {
        let shares = Vec::from_iter((0..1 + rng.below(outcomes)).map(|_| rng.uniform()));
        for share in &shares {
            let probability = (1e6 * share / shares.iter().sum::<f64>()).round() / 1e6;
            rows.push(row(state, action, rng.below(states + terminal), probability, scale * rng.normal()));
        }
    }
    rng.shuffle(&mut rows);
    rows
}

/// A walk around a ring, with a drift either way.
fn ring(states: usize) -> Vec<Transition> {
    let moves = [(0, 1, 0.6), (0, states - 1, 0.4), (1, 1, 0.4), (1, states - 1, 0.6)];
    let paid = |state: usize| (state * state % 101) as f64 / 101.0;
    (0..states).flat_map(|at| moves.map(|(action, by, p)| row(at, action, (at + by) % states, p, paid(at)))).collect()
}

/// The values of a policy, by Gauss–Jordan elimination in 256 bits, with each row's gain over them.
fn exact(rows: &[Transition], policy: &[Option<u32>], discount: &BigFloat) -> (Vec<BigFloat>, Vec<BigFloat>) {
    let (n, big) = (policy.len(), |value: f64| BigFloat::from_f64(value, BITS));
    let plus = |sum: &BigFloat, a: &BigFloat, b: &BigFloat| sum.add(&a.mul(b, BITS, NEAREST), BITS, NEAREST);
    // Each equation is multiplied by the sum of its probabilities.
    let mut system = vec![vec![big(0.0); n + 1]; n];
    (0..n).filter(|&state| policy[state].is_none()).for_each(|state| system[state][state] = big(1.0));
    for row in rows.iter().filter(|row| policy[row.state as usize] == Some(row.action)) {
        for (column, factor) in [(row.state, big(1.0)), (row.next, discount.neg()), (n as u32, big(row.reward))] {
            let cell = &mut system[row.state as usize][column as usize];
            *cell = plus(cell, &big(row.probability), &factor);
        }
    }
    for (pivot, other) in (0..n).flat_map(|pivot| (0..n).map(move |other| (pivot, other))).filter(|(a, b)| a != b) {
        let factor = system[other][pivot].div(&system[pivot][pivot], BITS, NEAREST).neg();
        system[other] = system[other].iter().zip(&system[pivot]).map(|(own, by)| plus(own, &factor, by)).collect();
    }
    let values = Vec::from_iter((0..n).map(|state| system[state][n].div(&system[state][state], BITS, NEAREST)));
    let gain = |row: &Transition| {
        let worth = plus(&big(row.reward), discount, &values[row.next as usize]);
        worth.sub(&values[row.state as usize], BITS, NEAREST).mul(&big(row.probability), BITS, NEAREST)
    };
    let gains = rows.iter().map(gain).collect();
    (values, gains)
}

/// Checks the bounds at every policy that exact policy iteration visits, from the solution's to an optimal one.
fn assert_holds(rows: &[Transition], solution: &Solution, discount: f64) {
    let decimal = BigFloat::parse(&discount.to_string(), Radix::Dec, BITS, NEAREST, &mut Consts::new().unwrap());
    let big = |value: f64| BigFloat::from_f64(value, BITS);
    let noise = big(1e-45 * rows.iter().fold(0.0, |most, row| row.reward.abs().max(most)));
    for discount in [big(discount), decimal] {
        let mut policy = solution.policy.clone();
        loop {
            let (values, gains) = exact(rows, &policy, &discount);
            for (state, value) in values.iter().enumerate() {
                let (lower, upper) = (solution.lower[state], solution.upper[state]);
                assert!(big(lower) <= *value && *value <= big(upper), "{value} is outside [{lower}, {upper}]");
                assert!(upper - lower <= solution.width);
            }
            let improves = |of: &&Transition| {
                let own = rows.iter().zip(&gains).filter(|(row, _)| (row.state, row.action) == (of.state, of.action));
                own.fold(big(0.0), |sum, (_, gain)| sum.add(gain, BITS, NEAREST)) > noise
            };
            let Some(better) = rows.iter().find(improves) else { break };
            policy[better.state as usize] = Some(better.action);
        }
    }
}

fn solved(states: usize, rows: &[Transition], discount: f64, tolerance: f64) -> Solution {
    solve(&Mdp::new(states, rows.iter().copied()).unwrap(), discount, tolerance, &Context::default()).unwrap()
}

#[test]
fn enclosures_hold_the_exact_values_and_meet_the_tolerance() {
    for seed in 0..120 {
        let (discount, terminal) = ([0.0, 0.5, 0.9, 0.99, 0.9999][seed % 5], seed % 2);
        let scale = [1.0, 1e280, 1e-200][seed % 3];
        let rows = random(seed as u64, 7, terminal, 1 + seed / 30, scale);
        let solution = solved(7 + terminal, &rows, discount, 1e-6 * scale);
        assert!(solution.status == Status::Converged && solution.width <= 1e-6 * scale, "{seed}: {solution:?}");
        assert_holds(&rows, &solution, discount);
    }
}

#[test]
fn a_tolerance_out_of_reach_is_a_status_and_the_enclosure_still_holds() {
    for seed in 0..84 {
        let discount = [0.0, 0.3, 0.5, 0.99, 0.9999, 1.0 - 1e-11, 1_f64.next_down()][seed % 7];
        let rows = random(seed as u64, 6, seed % 2, 1 + seed % 3, 1e15);
        let solution = solved(6 + seed % 2, &rows, discount, 1e-6);
        assert!(solution.status == Status::Budget && solution.iterations < 500, "{seed}: {solution:?}");
        assert_holds(&rows, &solution, discount);
    }
}

#[test]
fn value_iteration_and_a_cancelled_search_enclose_the_values_too() {
    let rows = random(1, 8, 1, 3, 1.0);
    let (mdp, stop) = (Mdp::new(9, rows.clone()).unwrap(), |_| ControlFlow::Break(()));
    for (cx, status) in
        [(Context::default(), Status::Converged), (Context::default().watched(&stop), Status::Cancelled)]
    {
        let solution = solve_by(Method::ValueIteration, &mdp, 0.99, 1e-9, &cx).unwrap();
        assert_eq!(solution.status, status);
        assert_holds(&rows, &solution, 0.99);
    }
}

#[test]
fn a_long_scrambled_cycle_is_solved_at_a_discount_near_one() {
    let (states, discount) = (5003, 1.0 - 2_f64.powi(-20));
    let place = |step: usize| step * step % states * step % states;
    let rows = Vec::from_iter((0..states).map(|step| row(place(step), 0, place(step + 1), 1.0, f64::from(step == 0))));
    let solution = solved(states, &rows, discount, 1e-6);
    let value = 1.0 / (1.0 - libm::pow(discount, states as f64));
    assert!(solution.status == Status::Converged && (solution.lower[0] - value).abs() <= 1e-6);
}

#[test]
fn a_given_policy_is_enclosed_and_checked() {
    let (rows, cx) = (random(2, 4, 1, 3, 1.0), Context::default());
    let (mdp, policy) = (Mdp::new(5, rows.clone()).unwrap(), [Some(5), Some(5), Some(5), Some(5), None]);
    let solution = evaluate(&mdp, &policy, 0.95, 1e-9, &cx).unwrap();
    assert!(solution.policy == policy && solution.width <= 1e-9);
    assert_holds(&Vec::from_iter(rows.into_iter().filter(|row| row.action == 5)), &solution, 0.95);
    for bad in [&policy[1..], &[Some(5); 5], &[None; 5]] {
        assert!(evaluate(&mdp, bad, 0.95, 1e-9, &cx).is_err());
    }
}

#[test]
fn large_processes_get_the_same_bytes_on_any_number_of_threads() {
    for (states, rows) in [(30_001, random(3, 30_001, 0, 8, 1.0)), (70_001, ring(70_001))] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| solved(states, &rows, 0.99, 1e-6))
        });
        assert!(one == three && one.status == Status::Converged && one.iterations < 40, "{}", one.iterations);
    }
}

#[test]
fn bad_rows_and_parameters_are_named() {
    let good = row(0, 0, 1, 1.0, 0.0);
    let bad = [(0, 0.9, 0.0), (0, -1.0, 0.0), (0, f64::NAN, 0.0), (0, 1.0, f64::INFINITY), (2, 1.0, 0.0)];
    for (next, probability, reward) in bad {
        let built = Mdp::new(2, [row(1, 0, 0, 1.0, 0.0), row(0, 0, next, probability, reward)]);
        assert!(matches!(built, Err(Error::Value { row: 2, .. })), "{built:?}");
    }
    let (mdp, cx) = (Mdp::new(2, [good]).unwrap(), Context::default());
    for (discount, tolerance) in [(1.0, 1.0), (-0.1, 1.0), (f64::NAN, 1.0), (0.5, 0.0)] {
        assert!(matches!(solve(&mdp, discount, tolerance, &cx), Err(Error::Parameter { .. })));
    }
    assert_eq!(solved(2, &[], 0.5, 1e-6).upper, [0.0; 2]);
}
