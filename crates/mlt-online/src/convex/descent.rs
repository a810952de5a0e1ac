//! Projected online gradient descent (Zinkevich, 2003; Hazan, Agarwal and Kale, 2007).
//!
//! `xₜ₊₁ = Π(xₜ − ηₜgₜ)`. On a set of diameter `Ω`, with steps that never grow, the regret is at most
//! `Ω² / (2η_T) + Σ ηₜ‖gₜ‖² / 2`. For `μ`-strongly convex losses and `ηₜ = 1/(μt)` the first term falls away.
//!
//! The proof sees a loss only through its minorant `fₜ(xₜ) + gₜ·(u − xₜ) + μ‖u − xₜ‖²/2`. Running sums give the least
//! total of the minorants exactly, and the regret is reported against that.

use mlt_core::check;
use mlt_core::simd::dot;
use serde::{Deserialize, Serialize};

use super::domain::{Domain, check_size};
use crate::restore::{Restore, require, require_rounds, restored};
use crate::tally::{Tally, allowance, raised};
use crate::{Error, Regret, Result};

/// A loss may be this large, so that no total overflows.
const LARGEST_LOSS: f64 = 1e150;
/// Lets a gradient pass that was scaled to the limit and rounded. The bound uses its true length.
const LENIENCE: f64 = 1.0 + 1e-9;

/// How long the steps are, for gradients no longer than `G` on a set of diameter `Ω`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Steps {
    /// `Ω / (G√T)` for this many rounds `T`: regret at most `GΩ√T`.
    Horizon(u64),
    /// `Ω / (G√t)`: regret at most `1.5 GΩ√T`, for every `T`.
    Anytime,
    /// `1 / (μt)`, for losses that are strongly convex with this modulus `μ`: regret at most `G²(1 + ln T) / (2μ)`.
    StronglyConvex(f64),
}

/// Plays a point of a convex set, and learns a convex loss's value and gradient there.
///
/// The losses must be convex, and strongly so if [`Steps`] says it; that cannot be checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Descent(#[serde(deserialize_with = "restored")] pub(super) State);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub domain: Domain,
    pub longest_gradient: f64,
    steps: Steps,
    pub rounds: u64,
    point: Vec<f64>,
    pub loss: Tally,
    /// The least and the greatest loss so far.
    pub extremes: Option<(f64, f64)>,
    /// `Σxₜ` and `Σgₜ`.
    pub points: Vec<Tally>,
    gradients: Vec<Tally>,
    /// `Σ (gₜ·xₜ − μ‖xₜ‖²/2)`.
    offset: Tally,
    /// `Σ ηₜ‖gₜ‖² / 2`.
    movement: Tally,
    #[serde(skip)]
    diameter: f64,
}

impl Descent {
    /// Starts at the point of `domain` nearest to 0. No gradient may be longer than `longest_gradient`.
    ///
    /// # Errors
    /// If the domain is empty or has over a million coordinates, the horizon is 0, or the domain's size,
    /// `longest_gradient` or the modulus is not from `1e-50` to `1e50`.
    pub fn new(domain: Domain, longest_gradient: f64, steps: Steps) -> Result<Self> {
        domain.check()?;
        let (zero, mut point) = (Tally::default(), vec![0.0; domain.dimension()]);
        domain.project(&mut point);
        let mut state = State {
            domain,
            longest_gradient,
            steps,
            rounds: 0,
            loss: zero,
            extremes: None,
            points: vec![zero; point.len()],
            gradients: vec![zero; point.len()],
            point,
            offset: zero,
            movement: zero,
            diameter: 0.0,
        };
        state.restore()?;
        Ok(Self(state))
    }

    /// Starts a round.
    pub fn predict(&mut self) -> Step<'_> {
        Step(&mut self.0)
    }

    /// Returns the account of the rounds so far.
    ///
    /// [`Regret::best_loss`] is a lower bound on the total loss of any one point, and exact for linear losses. The
    /// bound uses the gradients' true lengths, so rounding aside it is at most what [`Steps`] states.
    pub fn regret(&self) -> Regret {
        let state = &self.0;
        let (rounds, modulus, dimension) = (state.rounds, state.modulus(), state.point.len());
        // The minorants sum to loss − offset + slope·u + curvature·‖u‖²/2.
        let curvature = modulus * rounds as f64;
        let slope: Vec<f64> =
            state.gradients.iter().zip(&state.points).map(|(g, x)| g.get() - modulus * x.get()).collect();
        let last_step = state.step(rounds.max(1));
        let (least, start) = if curvature > 0.0 {
            let mut best: Vec<f64> = slope.iter().map(|slope| -slope / curvature).collect();
            state.domain.project(&mut best);
            (dot(&slope, &best) + 0.5 * curvature * dot(&best, &best), 0.0)
        } else {
            (state.domain.least_along(&slope), state.diameter.powi(2) / (2.0 * last_step))
        };
        // A point that is off by δ adds about Ωδ/η to the regret, and a projection may be off in every coordinate.
        let (size, exact) = (state.domain.reach() + state.diameter, start + state.movement.get());
        let moved = (dimension as f64).sqrt() * size * (size / last_step + state.longest_gradient);
        let largest_loss = state.extremes.map_or(0.0, |(least, most)| most.max(-least));
        let rounding = (moved + largest_loss) * allowance(rounds, dimension) + exact * allowance(1, dimension);
        let loss = state.loss.get();
        Regret { rounds, loss, best_loss: loss - (state.offset.get() - least), bound: raised(exact + rounding) }
    }
}

impl State {
    fn modulus(&self) -> f64 {
        if let Steps::StronglyConvex(modulus) = self.steps { modulus } else { 0.0 }
    }

    fn step(&self, round: u64) -> f64 {
        match self.steps {
            Steps::Horizon(horizon) => self.diameter / (self.longest_gradient * (horizon as f64).sqrt()),
            Steps::Anytime => self.diameter / (self.longest_gradient * (round as f64).sqrt()),
            Steps::StronglyConvex(modulus) => 1.0 / (modulus * round as f64),
        }
    }
}

impl Restore for State {
    fn restore(&mut self) -> Result<()> {
        self.domain.check()?;
        self.diameter = self.domain.diameter();
        check_size("longest_gradient", self.longest_gradient)?;
        match self.steps {
            Steps::Horizon(horizon) => _ = check::positive("horizon", horizon as f64)?,
            Steps::StronglyConvex(modulus) => _ = check_size("modulus", modulus)?,
            Steps::Anytime => {}
        }
        require_rounds(self.rounds)?;
        let lengths = [self.point.len(), self.points.len(), self.gradients.len()];
        require(lengths == [self.domain.dimension(); 3], "its vectors do not fit its domain")?;
        let mut tallies = self.points.iter().chain(&self.gradients).chain([&self.loss, &self.offset, &self.movement]);
        require(tallies.all(|tally| tally.is_finite()) && self.movement.get() >= 0.0, "a total is impossible")?;
        let (rounds, mean) = (self.rounds, self.loss.get() / self.rounds as f64);
        let holds_mean = |(least, most): (f64, f64)| {
            let slack = 1e-9 * most.max(-least) + f64::MIN_POSITIVE;
            (least - slack..=most + slack).contains(&mean)
        };
        require(self.extremes.map_or(rounds == 0, holds_mean), "its total loss does not fit its rounds")?;
        let mut inside = self.point.clone();
        self.domain.project(&mut inside);
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * self.diameter + 1e-9 * a.abs();
        require(inside.iter().zip(&self.point).all(is_near), "its point is outside its domain")
    }
}

/// A point that waits for its loss.
#[derive(Debug)]
#[must_use = "a step that is dropped teaches nothing"]
pub struct Step<'a>(&'a mut State);

impl Step<'_> {
    /// Returns the point that is played.
    pub fn point(&self) -> &[f64] {
        &self.0.point
    }

    /// Takes the loss and a subgradient at the point, and moves.
    ///
    /// # Errors
    /// If the gradient has the wrong dimension; [`Error::OutOfRange`] if it is too long, or the loss is not within
    /// `±1e150`.
    pub fn update(self, loss: f64, gradient: &[f64]) -> Result<()> {
        let (round, state) = (self.0.rounds + 1, self.0);
        check::length("gradient entries", state.point.len(), gradient.len())?;
        let (square, high) = (dot(gradient, gradient), state.longest_gradient);
        if !(0.0..=high * high * LENIENCE).contains(&square) {
            let value = mlt_core::project::norm(gradient);
            return Err(Error::OutOfRange { what: "gradient's length", round, value, low: 0.0, high });
        } else if !(-LARGEST_LOSS..=LARGEST_LOSS).contains(&loss) {
            return Err(Error::OutOfRange { what: "loss", round, value: loss, low: -LARGEST_LOSS, high: LARGEST_LOSS });
        }
        let (step, half_modulus, mut offset) = (state.step(round), 0.5 * state.modulus(), 0.0);
        let sums = state.points.iter_mut().zip(&mut state.gradients);
        for ((x, &g), (points, gradients)) in state.point.iter_mut().zip(gradient).zip(sums) {
            points.add(*x);
            gradients.add(g);
            offset += (g - half_modulus * *x) * *x;
            *x -= step * g;
        }
        state.domain.project(&mut state.point);
        state.offset.add(offset);
        state.movement.add(0.5 * step * square);
        state.loss.add(loss);
        state.extremes = Some(state.extremes.map_or((loss, loss), |(least, most)| (least.min(loss), most.max(loss))));
        state.rounds = round;
        Ok(())
    }
}
