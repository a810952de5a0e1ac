//! Long sums, and the room that a regret bound leaves for rounding.

use serde::{Deserialize, Serialize};

/// A compensated sum (Kahan, 1965): each term adds an error near `ε` times the term, however large the total is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub sum: f64,
    /// What `sum` has too much.
    pub excess: f64,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, term: f64) {
        let term = term - self.excess;
        let sum = self.sum + term;
        *self = Self { sum, excess: (sum - self.sum) - term };
    }

    #[inline(always)]
    pub fn get(self) -> f64 {
        self.sum - self.excess
    }

    pub fn is_finite(self) -> bool {
        self.get().is_finite()
    }

    /// Tells whether this could be the sum of so many terms in `[0, 1]`.
    pub fn fits(self, rounds: u64) -> bool {
        let most = rounds as f64;
        (-1e-9..=most * (1.0 + 1e-9)).contains(&self.sum) && self.excess.abs() <= 2.0 * f64::EPSILON * most
    }
}

/// Returns the most that rounding adds over `rounds` rounds to a quantity of size 1 that is made from `width` numbers.
///
/// A round has a few sums of `width` terms, each off by at most `width · ε/2`, and a few dozen other operations,
/// exponentials and logarithms among them, each off by at most `ε`. Since totals are compensated, rounds only add up.
pub(crate) fn allowance(rounds: u64, width: usize) -> f64 {
    rounds as f64 * (width as f64 + 32.0) * 8.0 * f64::EPSILON
}

/// Returns a number above the exact value of a positive `bound` that a few operations gave.
pub(crate) fn raised(bound: f64) -> f64 {
    bound * (1.0 + 16.0 * f64::EPSILON)
}
