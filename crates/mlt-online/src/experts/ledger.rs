//! The total losses of the experts and of the learner, and the exponential weights that follow from them.
//!
//! Invariant: weights are made afresh from the totals, so an expert whose weight fell to 0 can still come back.

use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::check_experts;
use super::lanes::{self, Block, WIDTH, each};
use crate::restore::{require, require_rounds};
use crate::tally::{Tally, allowance, raised};
use crate::{Regret, Result};

/// The total of a lane that holds no expert. It never leads, and its weight is 0.
const FAR_BEHIND: f64 = 1e200;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ledger {
    pub experts: usize,
    pub rounds: u64,
    pub loss: Tally,
    /// The two halves of each expert's [`Tally`].
    pub sums: Blocks,
    pub excesses: Blocks,
}

/// `Σ exp(−ηLᵢ)`, as `mass · exp(−η · shift)`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Potential {
    pub shift: f64,
    pub mass: f64,
}

impl Ledger {
    pub fn new(experts: usize) -> Result<Self> {
        check_experts(experts)?;
        let (sums, excesses) = (Blocks::filled(experts, 0.0, FAR_BEHIND), Blocks::filled(experts, 0.0, 0.0));
        Ok(Self { experts, rounds: 0, loss: Tally::default(), sums, excesses })
    }

    /// Ends a round in which the learner lost `own`. `losses` gives those of each block of experts.
    #[inline(always)]
    pub fn charge(&mut self, own: f64, losses: impl ExactSizeIterator<Item = Block>) {
        let blocks = losses.len();
        for ((sums, excesses), losses) in self.sums[..blocks].iter_mut().zip(&mut self.excesses[..blocks]).zip(losses) {
            let (mut new_sums, mut new_excesses) = (*sums, *excesses);
            for k in 0..WIDTH {
                let mut tally = Tally { sum: new_sums[k], excess: new_excesses[k] };
                tally.add(losses[k]);
                (new_sums[k], new_excesses[k]) = (tally.sum, tally.excess);
            }
            (*sums, *excesses) = (new_sums, new_excesses);
            lanes::keep_apart(blocks);
        }
        self.loss.add(own);
        self.rounds += 1;
    }

    /// Sets `weights` in proportion to `exp(−rate · Lᵢ)`, with sum 1.
    #[inline(always)]
    pub fn weigh(&self, rate: f64, weights: &mut [Block]) -> Potential {
        let blocks = weights.len();
        let (shift, mut masses) = (lanes::least(&self.sums[..blocks]), lanes::EMPTY_SUMS);
        for ((weights, sums), excesses) in weights.iter_mut().zip(&self.sums[..blocks]).zip(&self.excesses[..blocks]) {
            let block = lanes::exp(each(|k| rate * (shift - sums[k] + excesses[k])));
            (*weights, masses) = (block, each(|k| masses[k] + block[k]));
        }
        let mass = lanes::sum(masses);
        let scale = 1.0 / mass;
        for weights in weights {
            *weights = each(|k| weights[k] * scale);
            lanes::keep_apart(blocks);
        }
        Potential { shift, mass }
    }

    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        let halves = self.sums.as_flattened().iter().zip(self.excesses.as_flattened());
        halves.take(self.experts).map(|(&sum, &excess)| Tally { sum, excess })
    }

    /// Returns the account, given the bound of exact arithmetic and the size of the numbers that were rounded.
    pub fn regret(&self, exact_bound: f64, scale: f64) -> Regret {
        Regret {
            rounds: self.rounds,
            loss: self.loss.get(),
            best_loss: self.tallies().map(Tally::get).fold(f64::INFINITY, f64::min),
            bound: raised(exact_bound + scale * allowance(self.rounds, self.experts)),
        }
    }

    /// Checks a ledger that was read, and keeps its padding far behind.
    pub fn restore(&mut self) -> Result<()> {
        check_experts(self.experts)?;
        require_rounds(self.rounds)?;
        let blocks = self.experts.div_ceil(WIDTH);
        require(self.sums.len() == blocks && self.excesses.len() == blocks, "it needs one total for each expert")?;
        self.sums.as_flattened_mut()[self.experts..].fill(FAR_BEHIND);
        self.excesses.as_flattened_mut()[self.experts..].iter_mut().for_each(|idle| *idle = idle.clamp(-1e100, 0.0));
        let fits = self.tallies().chain([self.loss]).all(|tally| tally.fits(self.rounds));
        require(fits, "a total loss does not fit the number of rounds")
    }
}
