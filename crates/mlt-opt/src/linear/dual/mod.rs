//! Dual coordinate ascent for two classes (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008).
//!
//! Each row has a multiplier `mᵢ` from 0 to its weight, and `w = Σ mᵢyᵢxᵢ / (λCs²)` for the total weight `C`. A step
//! improves one multiplier, at the cost of one inner product and one scaled sum. The loss supplies the rule for it.
//!
//! A free intercept adds the constraint `Σ mᵢyᵢ = 0`, which is met by the method of multipliers: the level moves with
//! that sum within a sweep, and once more by all of it between sweeps.
//!
//! `logit` holds the rule of the logistic loss, and `softmax` the ascent for more classes.
//!
//! Invariant: nothing here proves anything. Callers measure what it finds against the data.

mod logit;
mod rows;
mod softmax;

use mlt_core::{Row, Seed};

pub(super) use self::logit::Residuals;
pub(super) use self::rows::{Rows, is_lopsided};
pub(super) use self::softmax::SoftmaxAscent;

/// How many rows ahead memory is asked for. Empirical.
const AHEAD: usize = 4;
/// From this many rows on, they are shuffled in runs, since each jump in memory costs as much as a step. Empirical.
const MANY_ROWS: usize = 1 << 14;
/// The rows in such a run.
const RUN: usize = 16;
/// The level acts as a constant column with this share of a row's mean squared length. Empirical.
const LEVEL_SHARE: f64 = 0.1;

/// How the model moves with the multipliers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rates {
    /// `1 / (λC)`.
    reach: f64,
    /// The rise of the level for each unit of `Σ mᵢyᵢ`.
    stiffness: f64,
}

impl Rates {
    /// However strong the penalty, all multipliers together can move the level by `level_reach` in a sweep.
    pub fn new(rows: &Rows<'_>, lambda: f64, level_reach: f64) -> Self {
        let reach = (lambda * rows.total).recip();
        let stiffness = || (LEVEL_SHARE * reach * rows.mean_length()).max(level_reach / rows.total);
        Self { reach, stiffness: if rows.intercept { stiffness() } else { 0.0 } }
    }

    /// Returns the rise of a row's score for each unit of its multiplier.
    #[inline(always)]
    fn response(self, length: f64) -> f64 {
        self.reach * length + self.stiffness
    }
}

/// A model of the shifted columns.
#[derive(Debug, Clone, Default)]
pub(super) struct Plane {
    pub w: Vec<f64>,
    /// The score where the shifted columns are 0. Without an intercept it stays 0.
    pub level: f64,
}

/// A row's part of the dual.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot {
    pub row: u32,
    /// 1 or −1.
    pub sign: f32,
    pub multiplier: f64,
    /// The row's squared length, or a negative number until its first visit.
    length: f64,
}

impl Slot {
    /// Returns a slot for each row that has weight, with the sign and the multiplier that `start` gives it.
    pub fn all(rows: &Rows<'_>, start: impl Fn(usize) -> (f64, f64)) -> Vec<Self> {
        let slot = |(row, (sign, multiplier))| Self { row: row as u32, sign: sign as f32, multiplier, length: -1.0 };
        let mut slots = Vec::with_capacity(rows.x.n_rows());
        slots.extend((0..rows.x.n_rows()).filter(|&row| rows.cap(row) > 0.0).map(|row| slot((row, start(row)))));
        slots
    }
}

/// What a loss sees of a row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Coordinate {
    pub multiplier: f64,
    /// The row's weight, which is the most that the multiplier may be.
    pub cap: f64,
    pub margin: f64,
    /// The rise of the margin for each unit of the multiplier.
    pub response: f64,
}

/// The state of the ascent.
#[derive(Debug)]
pub(super) struct Ascent<'a> {
    rows: &'a Rows<'a>,
    pub plane: Plane,
    /// The rows that have weight. Sweeps visit the first [`active`](Self::active).
    pub slots: Vec<Slot>,
    pub active: usize,
    /// `Σ mᵢyᵢ`.
    imbalance: f64,
    rates: Rates,
    seed: Seed,
}

impl<'a> Ascent<'a> {
    /// Starts from multipliers and the `plane` that they give at these `rates`.
    pub fn new(rows: &'a Rows<'a>, rates: Rates, plane: Plane, slots: Vec<Slot>, seed: Seed) -> Self {
        let imbalance = slots.iter().map(|slot| f64::from(slot.sign) * slot.multiplier).sum();
        Self { rows, plane, active: slots.len(), slots, imbalance, rates, seed }
    }

    /// Moves to the `rates` of a smaller λ, keeping the model.
    pub fn follow(&mut self, rates: Rates) {
        let ratio = self.rates.reach / rates.reach;
        self.slots.iter_mut().for_each(|slot| slot.multiplier *= ratio);
        (self.imbalance, self.rates) = (self.imbalance * ratio, rates);
    }

    /// Returns how far the constraint of the intercept is from holding, as a share of the total weight.
    pub fn imbalance(&self) -> f64 {
        if self.rows.intercept { self.imbalance.abs() / self.rows.total } else { 0.0 }
    }

    /// Returns how far the next sweep will move the level before it starts.
    pub fn drift(&self) -> f64 {
        self.rates.stiffness * self.imbalance
    }

    /// Visits the active rows in a random order. `rule` returns a row's new multiplier, or `None` to set it aside.
    #[inline(always)]
    pub fn sweep(&mut self, mut rule: impl FnMut(Coordinate) -> Option<f64>) {
        self.shuffle();
        self.plane.level += self.drift();
        let (rows, Plane { w, level }, mut kept) = (self.rows, &mut self.plane, 0);
        let slots = &mut self.slots[..self.active];
        for at in 0..slots.len() {
            let next = slots.get(at + AHEAD).map(|next| rows.x.row(next.row as usize));
            let slot = &mut slots[at];
            let (row, sign) = (rows.x.row(slot.row as usize), f64::from(slot.sign));
            if slot.length < 0.0 {
                slot.length = rows.length(row);
            }
            let multiplier = rule(Coordinate {
                multiplier: slot.multiplier,
                cap: rows.cap(slot.row as usize),
                margin: sign * (rows.dot(row, w) + *level),
                response: self.rates.response(slot.length),
            });
            // Here the hints fill the wait for the rule's result.
            next.iter().for_each(Row::prefetch);
            let Some(multiplier) = multiplier else { continue };
            let change = sign * (multiplier - slot.multiplier);
            // The comparison also passes over a NaN.
            if change.abs() > 0.0 {
                rows.add(self.rates.reach * change, row, w);
                *level += self.rates.stiffness * change;
                self.imbalance += change;
                slot.multiplier = multiplier;
            }
            slots.swap(kept, at);
            kept += 1;
        }
        self.active = kept;
    }

    /// Makes those rows the active ones that are `wanted`.
    pub fn activate(&mut self, wanted: impl Fn(&Slot) -> bool) {
        self.active = 0;
        for at in 0..self.slots.len() {
            if wanted(&self.slots[at]) {
                self.slots.swap(self.active, at);
                self.active += 1;
            }
        }
    }

    fn shuffle(&mut self) {
        self.seed = self.seed.nth(0);
        let (mut rng, slots) = (self.seed.rng(), &mut self.slots[..self.active]);
        if slots.len() < MANY_ROWS { rng.shuffle(slots) } else { rng.shuffle(slots.as_chunks_mut::<RUN>().0) }
    }
}
