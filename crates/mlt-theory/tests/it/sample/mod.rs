//! The bounds that adapt to the sample. Each coverage test has a control: a tempting shortcut that it catches.

mod catalogue;
mod compression;
mod linear;
mod one_draw;
mod pac_bayes;
mod rademacher;
mod shift;
mod stability;

use mlt_theory::{Delta, Result};

use crate::oracle::{Big, big, masses};

const DELTA: f64 = 0.05;

fn delta() -> Delta {
    Delta::new(DELTA).unwrap()
}

fn sqrt(x: Big) -> Big {
    if x == big(0.0) { x } else { (x.ln() / big(2.0)).exp() }
}

fn ln(x: f64) -> Big {
    big(x).ln()
}

#[track_caller]
fn assert_just_above(found: f64, exact: Big) {
    assert!(exact <= big(found) && big(found) <= exact.clone() * big(1.0 + 1e-9), "{found} for {}", exact.nearest());
}

#[track_caller]
fn assert_risk_just_above(found: f64, exact: Big) {
    assert_just_above(found, if exact < big(1.0) { exact } else { big(1.0) });
}

/// Returns the exact probability that `bound(k) < p`, for `k ~ Binomial(n, p)`, in any of `models` independent tries.
fn failure(n: u64, p: f64, models: f64, bound: impl Fn(u64) -> Result<f64>) -> f64 {
    let one: f64 = masses(n, p).iter().zip(0..).filter(|&(_, k)| bound(k).unwrap() < p).map(|(mass, _)| mass).sum();
    -(models * (-one.min(1.0)).ln_1p()).exp_m1()
}

/// Runs seeded trials that each return `[truth, bound, control]`. The bound must cover and say something, and the
/// control must not cover.
#[track_caller]
fn assert_only_bound_covers(trials: u64, trial: impl Fn(mlt_core::Seed) -> Result<[f64; 3]>) {
    let outcomes: Vec<_> = (0..trials).map(|seed| trial(seed.into()).unwrap()).collect();
    let misses = |which: usize| outcomes.iter().filter(|found| found[which] < found[0]).count() as f64 / trials as f64;
    assert!(misses(1) <= DELTA, "the bound misses at a rate of {}", misses(1));
    assert!(misses(2) > 3.0 * DELTA, "the control misses at a rate of only {}", misses(2));
    assert!(outcomes.iter().any(|found| found[1] < 1.0), "the bound is always vacuous");
}
