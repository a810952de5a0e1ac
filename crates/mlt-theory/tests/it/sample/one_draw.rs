use mlt_theory::sample::{OneDraw, Posterior, pac_bayes_kl, pac_bayes_one_draw};
use mlt_theory::{Result, clopper_pearson};

use super::{DELTA, assert_just_above, delta};
use crate::oracle::{big, masses};

fn bound(errors: u64, n: u64, divergence: f64) -> Result<f64> {
    pac_bayes_one_draw(OneDraw { errors, n, divergence }, delta())
}

#[test]
fn without_errors_it_has_a_closed_form() -> Result<()> {
    for y in [0.0, 0.5, 4.0, 30.0, 2000.0] {
        let divergence = (big(y) - (big((y + 4.0) * (y + 4.0)) / big(4.0)).ln()).nearest();
        let exact = big(1.0) - ((big(DELTA).ln() - big(y)) / big(5000.0)).exp();
        assert_just_above(bound(0, 5000, divergence)?, exact);
    }
    Ok(())
}

#[test]
fn it_lies_between_the_held_out_bound_and_the_kl_form() -> Result<()> {
    let held_out = clopper_pearson(100, 20_000, delta())?;
    assert!((1.0..1.0 + 1e-9).contains(&(bound(100, 20_000, -50.0)? / held_out)));
    for kl in [0.0, 3.0, 30.0] {
        let found = bound(100, 20_000, kl)?;
        assert!(held_out < found && found < pac_bayes_kl(Posterior { risk: 0.005, kl, n: 20_000 }, delta())?);
    }
    Ok(())
}

/// Returns the exact chance of failure against the worst posterior, among countless classifiers of risk `p` that err
/// independently. Those with `k` errors have their binomial mass under the prior, and the posterior gives them the
/// largest density at which their bound is still false.
fn worst_failure(n: u64, p: f64, bound: impl Fn(u64, f64) -> Result<f64>) -> f64 {
    let density = |k| {
        let (mut fails, mut holds) = (-40.0, 200.0);
        for _ in 0..24 {
            let middle = f64::midpoint(fails, holds);
            *(if bound(k, middle).unwrap() < p { &mut fails } else { &mut holds }) = middle;
        }
        holds.exp()
    };
    masses(n, p)
        .into_iter()
        .zip(0..)
        .filter(|&(_, k)| k as f64 <= p * n as f64)
        .map(|(mass, k)| mass * density(k))
        .sum()
}

#[test]
fn the_worst_posterior_fails_at_most_delta_of_the_time() {
    for (n, p) in [(5, 0.6), (30, 0.2), (60, 0.5), (400, 0.05)] {
        let failure = worst_failure(n, p, |k, divergence| bound(k, n, divergence));
        assert!(DELTA / 20.0 < failure && failure <= DELTA, "{failure} at {n} rows");
    }
    // The control charges the divergence alone, as Occam's razor does for a posterior on one model.
    let razor = |k, divergence: f64| mlt_theory::clopper_pearson_ln(k, 60, DELTA.ln() - divergence.max(0.0));
    assert!(worst_failure(60, 0.5, razor) > 3.0 * DELTA);
}

#[test]
fn bad_arguments_are_refused_and_a_huge_divergence_is_vacuous() -> Result<()> {
    assert!(bound(1, 0, 0.0).is_err() && bound(3, 2, 0.0).is_err() && bound(0, 9, f64::NAN).is_err());
    assert_eq!([bound(0, 9, f64::MAX)?, bound(9, 9, -5.0)?], [1.0; 2]);
    Ok(())
}
