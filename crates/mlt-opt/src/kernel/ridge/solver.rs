//! Preconditioned conjugate gradients, for all outputs at once, within the plane `Σα = 0` if there is an intercept
//! (Gould, Hribar and Nocedal, 2001).
//!
//! Each proof restarts them from the true residual, which is iterative refinement: the errors of single precision do
//! not limit the accuracy.

use mlt_core::simd::{axpy, dot};
use mlt_core::{Result, Seed};
use mlt_linalg::{Cholesky, Precision};

use super::operator::Operator;
use super::preconditioner::Sketch;
use super::system::System;
use crate::driver::{Measure, Method, Step};
use crate::kernel::Expansion;

/// The rows up to which factorising is the faster way, for one fit and for a path. Empirical.
const SMALL_FIT: usize = 1_000;
const SMALL_PATH: usize = 250;
/// The most rows that are ever factorised: 512 MiB.
const MOST_FACTORISED: usize = 1 << 13;
/// Below this λ, relative to the trace, errors of single precision could make the system indefinite.
const SINGLE_LAMBDA: f64 = 3e-7;
/// Below this λ, relative to the trace, iterating is slower than factorising whatever fits. Empirical.
const HARD_LAMBDA: f64 = 5e-8;
/// A recurred residual means little once its square has fallen by this factor.
const TRUSTED_FALL: f64 = 1e-14;
/// A proof that does not cut the gap by this factor shows that rounding has stopped all progress.
const PROGRESS: f64 = 0.9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// One λ, with a proof.
    Fit,
    /// Many λ, without.
    Path,
}

/// The preconditioner for one λ.
struct Inverse {
    factor: Cholesky,
    /// Its product with the normal of the plane.
    normal: Vec<f64>,
}

pub(super) struct Solver<'a> {
    system: &'a System<'a>,
    lambda: f64,
    purpose: Purpose,
    seed: Seed,
    // These three are built by the first step that needs them.
    sketch: Option<Sketch>,
    inverse: Option<Inverse>,
    operator: Option<(Precision, Operator)>,
    u: Vec<f64>,
    levels: Vec<f64>,
    residual: Vec<f64>,
    direction: Vec<f64>,
    /// Each output's last product of residual and preconditioned residual; 0 after a restart.
    energies: Vec<f64>,
    /// The estimate of the gap at the last restart.
    restarted_at: f64,
    proved_gap: f64,
    is_stalled: bool,
    is_drowned: bool,
}

impl<'a> Solver<'a> {
    pub fn new(system: &'a System<'a>, lambda: f64, purpose: Purpose, seed: Seed) -> Self {
        let mut residual = system.sides.clone();
        let (levels, zeros) = (system.centre(&mut residual), vec![0.0; residual.len()]);
        Self {
            system,
            lambda,
            purpose,
            seed,
            sketch: None,
            inverse: None,
            operator: None,
            u: zeros.clone(),
            direction: zeros,
            energies: vec![0.0; levels.len()],
            levels,
            restarted_at: dot(&residual, &residual) / 2.0,
            residual,
            proved_gap: f64::INFINITY,
            is_stalled: false,
            is_drowned: false,
        }
    }

    /// Changes λ, and keeps the solution as a start.
    pub fn move_to(&mut self, lambda: f64) {
        axpy(self.lambda - lambda, &self.u, &mut self.residual);
        (self.lambda, self.inverse) = (lambda, None);
        self.energies.fill(0.0);
    }

    pub fn expansion(&self) -> Result<Expansion> {
        self.system.expansion(&self.u, &self.levels)
    }

    /// Tells whether the last proof found that rounding may swamp the fitted values.
    pub fn is_drowned(&self) -> bool {
        self.is_drowned
    }

    fn is_factorised(&self) -> bool {
        let system = self.system;
        let small = if self.purpose == Purpose::Fit { SMALL_FIT } else { SMALL_PATH };
        let is_hard = self.purpose == Purpose::Fit && self.lambda < HARD_LAMBDA * system.trace;
        system.order() <= MOST_FACTORISED && (is_hard || system.order() <= small * system.outputs().isqrt())
    }

    /// Returns the preconditioned residual, within the plane, and the part of each output's that is left to its level.
    fn precondition(&mut self) -> Result<(Vec<f64>, Vec<f64>)> {
        let (system, order) = (self.system, self.system.order());
        let sketch = match self.sketch.take() {
            Some(sketch) => sketch,
            None if self.is_factorised() => Sketch::whole(system),
            None => Sketch::nystrom(system, self.seed)?,
        };
        let sketch = self.sketch.insert(sketch);
        let inverse = match &mut self.inverse {
            Some(inverse) => inverse,
            none => {
                let factor = sketch.factorise(system, self.lambda, self.purpose == Purpose::Fit)?;
                none.insert(Inverse { normal: sketch.solve(&factor, &system.roots, order), factor })
            }
        };
        let mut z = sketch.solve(&inverse.factor, &self.residual, order);
        let mut rises = vec![0.0; self.levels.len()];
        if system.intercept {
            let length = dot(&inverse.normal, &system.roots);
            for (z, rise) in z.chunks_exact_mut(order).zip(&mut rises) {
                *rise = dot(z, &system.roots) / length;
                axpy(-*rise, &inverse.normal, z);
            }
            system.centre(&mut z);
        }
        Ok((z, rises))
    }

    /// Returns `(SKS + λI)·direction`.
    fn image(&mut self) -> Vec<f64> {
        let is_single = self.lambda >= SINGLE_LAMBDA * self.system.trace && !self.is_factorised();
        let precision = if is_single { Precision::Single } else { Precision::Double };
        self.operator.take_if(|(built, _)| *built != precision);
        let may_keep = !self.is_factorised();
        let build = || (precision, Operator::new(self.system, precision, may_keep));
        let mut image = self.operator.get_or_insert_with(build).1.apply(self.system, &self.direction);
        axpy(self.lambda, &self.direction, &mut image);
        image
    }
}

impl Method for Solver<'_> {
    fn measure(&mut self) -> Result<Measure> {
        // The weighted errors are `residual + λu`, and what they leave of the sides is `SKSu`.
        let (u, residual) = (&self.u, &self.residual);
        let gap = dot(residual, residual) / 2.0;
        let objective = (gap + self.lambda * (dot(u, residual) + dot(u, &self.system.sides)) / 2.0).max(gap);
        Ok(match self.purpose {
            Purpose::Path => Measure::residual(objective, gap / objective.max(f64::MIN_POSITIVE)),
            Purpose::Fit => {
                Measure::estimate(objective, if gap < TRUSTED_FALL * self.restarted_at { 0.0 } else { gap })
            }
        })
    }

    fn step(&mut self) -> Result<Step> {
        if self.is_stalled {
            return Ok(Step::Stalled);
        }
        let (order, (z, rises)) = (self.system.order(), self.precondition()?);
        // A whole factorisation leaves only rounding, which a path has no need to measure.
        if self.purpose == Purpose::Path && self.is_factorised() {
            axpy(1.0, &z, &mut self.u);
            axpy(1.0, &rises, &mut self.levels);
            self.residual.fill(0.0);
            return Ok(Step::Moved);
        }
        for (output, last) in self.energies.iter_mut().enumerate() {
            let own = output * order..(output + 1) * order;
            let energy = dot(&self.residual[own.clone()], &z[own.clone()]);
            let carried = if *last > 0.0 { energy / *last } else { 0.0 };
            self.direction[own.clone()].iter_mut().zip(&z[own]).for_each(|(d, z)| *d = z + carried * *d);
            *last = energy;
        }
        let (mut image, mut step) = (self.image(), Step::Stalled);
        let explained = self.system.centre(&mut image);
        for (output, energy) in self.energies.iter_mut().enumerate() {
            let own = output * order..(output + 1) * order;
            let (direction, image) = (&self.direction[own.clone()], &image[own.clone()]);
            let length = *energy / dot(direction, image);
            if *energy > 0.0 && length > 0.0 && length.is_finite() {
                axpy(length, direction, &mut self.u[own.clone()]);
                axpy(-length, image, &mut self.residual[own]);
                self.levels[output] -= length * explained[output];
                step = Step::Moved;
            } else {
                *energy = 0.0;
            }
        }
        Ok(step)
    }

    fn certify(&mut self) -> Result<Measure> {
        self.system.centre(&mut self.u);
        let proof = self.system.prove(&self.u, self.lambda);
        (self.levels, self.residual, self.is_drowned) = (proof.levels, proof.residual, proof.is_drowned);
        self.system.centre(&mut self.residual);
        self.energies.fill(0.0);
        self.restarted_at = dot(&self.residual, &self.residual) / 2.0;
        self.is_stalled = proof.gap >= PROGRESS * self.proved_gap;
        self.proved_gap = proof.gap;
        Ok(Measure::gap(proof.objective, proof.gap).settled(proof.is_zero))
    }
}
