//! The best arm at a stated confidence, by successive elimination (Even-Dar, Mannor and Mansour, 2006).
//!
//! The surviving arms are pulled in turn. After `n` sweeps each mean is within `r = √(ln(2Kn(n + 1)/δ) / (2n))` of the
//! truth, for all `K` arms and all `n` at once, with probability at least `1 − δ`: Hoeffding's inequality gives each
//! pair `δ/(Kn(n + 1))`, and these sum to `δ`. An arm more than `2r` behind the leader is then not the best, and a
//! leader at least `2r − ε` ahead of all others is within `ε` of the best.

use mlt_core::{Delta, Seed, check};
use serde::{Deserialize, Serialize};

use super::{Strategy, Tally};
use crate::draw::greatest;
use crate::{Error, Result};

/// A search for the best arm. Play until [`best`](Self::best) names one; from then on that arm is pulled.
///
/// # Theorem
/// Let each arm's rewards be independent, with a fixed mean. With probability at least `1 − δ`, no arm is ever named
/// whose mean is more than `tolerance` below the best. The search ends at the latest when `2r ≤ tolerance`; with a
/// tolerance of 0 and two best arms it need never end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Elimination {
    tolerance: f64,
    delta: f64,
    survivors: Vec<usize>,
    /// The place among the survivors of the next arm of this sweep.
    turn: usize,
}

impl Elimination {
    /// Seeks an arm within `tolerance`, from 0 to 1, of the best.
    pub fn new(tolerance: f64, delta: Delta) -> Self {
        Self { tolerance, delta: delta.get(), survivors: Vec::new(), turn: 0 }
    }

    /// Returns the arm found, once the search has ended.
    pub fn best(&self) -> Option<usize> {
        (self.survivors.len() == 1).then(|| self.survivors[0])
    }

    /// Returns the arms that may still be named.
    pub fn survivors(&self) -> &[usize] {
        &self.survivors
    }

    fn eliminate(&mut self, tally: &Tally) {
        let leader = self.survivors[greatest(self.survivors.iter().map(|&arm| tally.mean(arm)))];
        let (n, highest) = (tally.pulls()[leader] as f64, tally.mean(leader));
        let ln_events = libm::log(2.0 * tally.n_arms() as f64 * n * (n + 1.0));
        let width = (2.0 * (ln_events - libm::log(self.delta)) / n).sqrt();
        let lag = |arm: usize| highest - tally.mean(arm);
        // The tolerance is spent once, at the end. Dropping arms by it one at a time could lose it again and again.
        let is_over = self.survivors.iter().all(|&arm| arm == leader || lag(arm) >= width - self.tolerance);
        self.survivors.retain(|&arm| if is_over { arm == leader } else { lag(arm) <= width });
    }
}

impl Strategy for Elimination {
    fn prepare(&mut self, tally: &Tally) -> Result<()> {
        check::unit("tolerance", self.tolerance)?;
        Delta::new(self.delta)?;
        if tally.rounds() == 0 {
            (self.survivors, self.turn) = ((0..tally.n_arms()).collect(), 0);
        }
        let sweeps = |place: usize| tally.pulls()[self.survivors[place]].checked_sub((place < self.turn).into());
        let is_sound = self.turn < self.survivors.len()
            && self.survivors.is_sorted_by(|a, b| a < b)
            && self.survivors.iter().all(|&arm| arm < tally.n_arms())
            && (0..self.survivors.len()).all(|place| sweeps(place) == sweeps(self.turn));
        is_sound.then_some(()).ok_or(Error::Damaged("the surviving arms do not fit the pulls"))
    }

    #[inline]
    fn choose(&self, _: &Tally, _: Seed) -> usize {
        self.survivors[self.turn]
    }

    #[inline]
    fn learn(&mut self, tally: &Tally, _: usize, _: f64, _: Seed) {
        if self.turn + 1 < self.survivors.len() {
            self.turn += 1;
        } else if self.best().is_none() {
            self.turn = 0;
            self.eliminate(tally);
        }
    }
}
