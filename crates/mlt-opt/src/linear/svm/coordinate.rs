//! Dual coordinate ascent on the hinge loss, over the rows that are still in doubt.
//!
//! A row whose multiplier is at a bound, with a margin well on that side of 1, is set aside. Now and then all rows are
//! scored, and those that have come near the margin again return.
//!
//! The slower the sweeps converge, the more each step overshoots (successive over-relaxation). Below twice the exact
//! step, the dual still rises.

use mlt_core::Seed;

use super::gap::{Proof, prove};
use super::problem::{Iterate, Problem};
use super::solver::Guess;
use crate::hinge::Slackness;
use crate::linear::dual::{Ascent, Coordinate, Rates, Slot};

/// A row is in doubt within this many typical violations of the margin. Empirical.
const DOUBT: f64 = 2.0;
/// Visits between two scorings of all rows, in passes and as a share of all visits so far. Empirical.
const REVIEW: (f64, f64) = (2.0, 0.5);
/// Steps are lengthened by this factor times the square of the last sweep's rate, which counts up to this. Empirical.
const OVERSHOOT: (f64, f64) = (0.85, 0.8);
/// How far all multipliers together can move the level in a sweep, at the least. Empirical.
const LEVEL_REACH: f64 = 8.0;

pub(super) struct Coordinates<'a> {
    problem: &'a Problem<'a>,
    ascent: Ascent<'a>,
    /// The root mean square of the margins' distances from 1, over the rows that the last sweep moved.
    violation: f64,
    /// The factor by which that sweep shrank it.
    rate: f64,
    /// The slackness that the last sweep met.
    excess: f64,
    /// `Σ mᵢ`.
    mass: f64,
    /// The work done, in passes over all rows: in all, and when they were last scored.
    work: (f64, f64),
}

impl<'a> Coordinates<'a> {
    /// Starts from multipliers and the plane that they give.
    pub fn new(problem: &'a Problem<'a>, start: Iterate, seed: Seed) -> Self {
        let (rows, Iterate { plane, multipliers }) = (&problem.columns.rows, start);
        let slots = Slot::all(rows, |row| (problem.signs[row], multipliers[row]));
        let ascent = Ascent::new(rows, Rates::new(rows, problem.lambda, LEVEL_REACH), plane, slots, seed);
        let mass = multipliers.iter().sum();
        Self { problem, ascent, violation: f64::INFINITY, rate: 0.0, excess: f64::INFINITY, mass, work: (0.0, 0.0) }
    }

    /// Returns the work done, in passes over all rows.
    pub fn work(&self) -> f64 {
        self.work.0
    }

    pub fn guess(&self) -> Guess {
        let total = self.problem.columns.rows.total;
        let (gap, penalty) =
            (self.excess / total + self.ascent.imbalance(), self.problem.penalty(&self.ascent.plane.w));
        let objective = (self.mass / total - penalty).max(penalty);
        Guess { objective, gap, roughness: self.violation + self.ascent.drift().abs() }
    }

    pub fn step(&mut self) {
        let x = self.problem.columns.design.x;
        if self.work.0 >= self.work.1 + REVIEW.0.max(REVIEW.1 * self.work.1)
            && 2 * self.ascent.active < self.ascent.slots.len()
        {
            self.review();
        }
        // Each sweep is followed by a look at every coefficient.
        let overhead = 16 + x.n_columns() / (4 * x.entries_per_row() + 16);
        self.work.0 += (self.ascent.active + overhead) as f64 / self.ascent.slots.len() as f64;
        let (doubt, mut sums, mut squares, mut moved) = (DOUBT * self.violation, Slackness::default(), 0.0, 0.0_f64);
        let over = 1.0 + OVERSHOOT.0 * self.rate.min(OVERSHOOT.1).powi(2);
        self.ascent.sweep(|Coordinate { multiplier, cap, margin, response }| {
            if is_settled(multiplier, cap, margin, doubt) {
                return None;
            }
            sums.add(cap, multiplier, margin, 0.0);
            let next = (multiplier + (1.0 - margin) * (over / response)).max(0.0).min(cap);
            let counts = f64::from(next != multiplier);
            (squares, moved) = (squares + counts * (1.0 - margin).powi(2), moved + counts);
            self.mass += next - multiplier;
            Some(next)
        });
        let violation = (squares / moved.max(1.0)).sqrt();
        (self.rate, self.violation, self.excess) = (violation / self.violation, violation, sums.excess);
    }

    /// Chooses the active rows anew, and returns all scores at the level 0.
    fn review(&mut self) -> Vec<f64> {
        let (columns, mut scores) = (self.problem.columns, vec![0.0; self.problem.signs.len()]);
        columns.scores(&self.ascent.plane.w, 0.0, &mut scores);
        let (level, doubt) = (self.ascent.plane.level, DOUBT * self.violation);
        self.ascent.activate(|&Slot { row, sign, multiplier, .. }| {
            let margin = f64::from(sign) * (scores[row as usize] + level);
            !is_settled(multiplier, columns.rows.cap(row as usize), margin, doubt)
        });
        self.work = (self.work.0 + 0.5, self.work.0 + 0.5);
        scores
    }

    pub fn prove(&mut self) -> Proof {
        let scores = self.review();
        prove(self.problem, &self.ascent.plane.w, &scores, self.multipliers())
    }

    pub fn iterate(&self) -> Iterate {
        Iterate { plane: self.ascent.plane.clone(), multipliers: self.multipliers() }
    }

    fn multipliers(&self) -> Vec<f64> {
        let mut multipliers = vec![0.0; self.problem.signs.len()];
        self.ascent.slots.iter().for_each(|slot| multipliers[slot.row as usize] = slot.multiplier);
        multipliers
    }
}

#[inline(always)]
fn is_settled(multiplier: f64, cap: f64, margin: f64, doubt: f64) -> bool {
    (multiplier == 0.0) & (margin > 1.0 + doubt) | (multiplier == cap) & (margin < 1.0 - doubt)
}
