//! The problem in the units that the solvers use, and the pass that measures a model on the data.
//!
//! Targets are multiplied by a power of two that gives them a size near 1, and so are models. The intercept is
//! eliminated by centring. Linear systems are *equilibrated*: they leave out constant columns and measure each other
//! coefficient in its `unit`, which gives the Hessian a diagonal of ones.

use mlt_core::simd::axpy;
use mlt_core::{Dataset, Error, Features, Result, Targets};
use mlt_linalg::{Frame, Precision, Residuals, Target, Twofold, unit_scale};

use super::gram::Gram;
use crate::linear::design::Design;
use crate::linear::{Settings, Solution};

/// Coefficients and intercept, for the scaled targets.
#[derive(Debug, Clone)]
pub(super) struct Model {
    pub w: Vec<f64>,
    pub b: f64,
    /// Further digits of each coefficient and then of the intercept, or nothing. Only a twofold pass reads them.
    pub trailing: Vec<f64>,
}

impl Model {
    /// Returns a coefficient, or after the last of them the intercept.
    fn precise(&self, at: usize) -> Twofold {
        Twofold::from(*self.w.get(at).unwrap_or(&self.b)) + Twofold::from(self.trailing.get(at).copied().unwrap_or(0.0))
    }

    fn set(&mut self, at: usize, value: Twofold) {
        let [leading, trailing] = value.split();
        *self.w.get_mut(at).unwrap_or(&mut self.b) = leading;
        if let Some(kept) = self.trailing.get_mut(at) {
            *kept = trailing;
        }
    }
}

/// How a pass computes residuals and gradient.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Plain,
    Twofold,
}

/// A model with what a pass over the data found.
#[derive(Debug, Clone)]
pub(super) struct Point {
    pub model: Model,
    pub arithmetic: Arithmetic,
    pub objective: f64,
    /// The root mean square of the residuals.
    pub misfit: f64,
    /// The mean of the residuals; 0 without an intercept.
    pub bias: f64,
    /// The gradient in the coefficients, were the intercept at its best.
    pub gradient: Vec<f64>,
}

pub(super) struct Problem<'a> {
    pub design: Design<'a>,
    pub target: Target<'a>,
    pub lambda: f64,
    pub tolerance: Option<f64>,
    /// The columns that are not constant.
    pub active: Vec<usize>,
    /// For each active column, one over the root of the Hessian's diagonal.
    pub units: Vec<f64>,
    /// The gradient at the constant model.
    pub first_gradient: Vec<f64>,
    target_mean: f64,
    /// Brings the total weight near 1.
    weight_unit: f64,
}

impl<'a> Problem<'a> {
    /// Checks and measures the data, with a Gram matrix if its precision is given.
    pub fn new(data: &'a Dataset<'a>, settings: &Settings, gram: Option<Precision>) -> Result<(Self, Option<Gram>)> {
        let Targets::Numbers(values) = data.targets() else {
            return Err(Error::Unsupported { by: "least squares", what: "classes as targets" });
        };
        let frame = Frame::guess(&Features::dense(values, values.len(), 1)?, data.weights(), settings.intercept);
        let target = Target { values, shift: frame.shift[0], scale: frame.scale[0] };
        let (design, moments) = Design::measure(data, settings, Some(target), gram)?;
        let target_mean = if design.intercept { moments.target_mean } else { 0.0 };
        let slope = |j: usize| design.offsets[j] * target_mean - moments.cross[j] / design.frame.scale[j];
        let mut problem = Self {
            target,
            lambda: 0.0,
            tolerance: settings.tolerance,
            active: (0..design.spreads.len()).filter(|&j| design.spreads[j] > 0.0).collect(),
            units: Vec::new(),
            first_gradient: (0..design.spreads.len()).map(slope).collect(),
            target_mean,
            weight_unit: unit_scale(design.total_weight),
            design,
        };
        problem.set_lambda(settings.lambda);
        Ok((problem, gram.map(|precision| Gram::new(moments, precision))))
    }

    pub fn set_lambda(&mut self, lambda: f64) {
        self.lambda = lambda;
        self.units = self.active.iter().map(|&j| hypot(self.design.spreads[j], self.stiffness(j)).recip()).collect();
    }

    /// Returns `√λ·sⱼ`.
    pub fn stiffness(&self, column: usize) -> f64 {
        self.lambda.sqrt() * self.design.scales[column]
    }

    /// Returns the active columns with their units.
    pub fn columns(&self) -> impl Iterator<Item = (usize, f64)> {
        self.active.iter().copied().zip(self.units.iter().copied())
    }

    /// Returns a row's weight, as a share of the total up to a factor of 2.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.design.weight(row) * self.weight_unit
    }

    /// Returns a column's mean; 0 without an intercept.
    pub fn mean(&self, column: usize) -> f64 {
        self.design.shift(column) + self.design.offsets[column]
    }

    /// Returns the root mean square of a shifted column.
    pub fn size(&self, column: usize) -> f64 {
        hypot(self.design.spreads[column], self.design.offsets[column])
    }

    /// Returns the factor by which centring algebraically magnifies the rounding errors of a Gram matrix.
    pub fn cancellation(&self) -> f64 {
        self.columns().map(|(j, unit)| (self.size(j) * unit).powi(2)).fold(1.0, f64::max)
    }

    /// Returns the size of the terms of a centred residual, against which rounding is measured.
    pub fn terms(&self, point: &Point) -> f64 {
        point.misfit + point.model.w.iter().zip(&self.design.spreads).map(|(w, spread)| w.abs() * spread).sum::<f64>()
    }

    /// Equilibrates a gradient.
    pub fn gather(&self, gradient: &[f64]) -> Vec<f64> {
        self.columns().map(|(j, unit)| gradient[j] * unit).collect()
    }

    /// Turns equilibrated coefficients into one for each column.
    pub fn scatter(&self, equilibrated: &[f64]) -> Vec<f64> {
        let mut w = vec![0.0; self.design.spreads.len()];
        self.columns().zip(equilibrated).for_each(|((j, unit), value)| w[j] = value * unit);
        w
    }

    /// Returns the best model whose coefficients are 0.
    pub fn constant(&self) -> Model {
        Model {
            w: vec![0.0; self.design.spreads.len()],
            b: self.target.shift * self.target.scale + self.target_mean,
            trailing: Vec::new(),
        }
    }

    /// Subtracts an equilibrated step from a model whose mean residual is `bias`, and moves the intercept to suit.
    pub fn stepped(&self, model: &Model, bias: f64, step: &[f64]) -> Model {
        let (mut next, mut b) = (model.clone(), model.precise(model.w.len()) + Twofold::from(-bias));
        for ((j, unit), step) in self.columns().zip(step) {
            next.set(j, model.precise(j) + Twofold::from(-step * unit));
            b = b
                + Twofold::from(self.design.shift(j)) * (step * unit)
                + Twofold::from(self.design.offsets[j]) * (step * unit);
        }
        next.set(model.w.len(), b);
        next
    }

    /// Returns the model in the target's units, unless it is out of range.
    pub fn solution(&self, model: &Model, rank: Option<usize>) -> Option<Solution> {
        let restore = |value: &f64| Some(value / self.target.scale).filter(|value| value.is_finite());
        let coefficients = model.w.iter().map(restore).collect::<Option<_>>()?;
        Some(Solution { coefficients, intercepts: vec![restore(&model.b)?], rank })
    }

    /// Measures a model in one pass.
    pub fn evaluate(&self, model: Model, arithmetic: Arithmetic) -> Point {
        let (square, bias, mut gradient) = match arithmetic {
            Arithmetic::Plain => {
                let start = Twofold::from(model.b) + Twofold::from(-self.target.shift) * self.target.scale;
                let shifts = self.design.frame.shift.iter().zip(&model.w);
                let level = shifts.fold(start, |level, (&shift, &w)| level + Twofold::from(shift) * w).value();
                self.plain_pass(&model.w, |row| level - self.target.at(row))
            }
            Arithmetic::Twofold => self.twofold_pass(&model),
        };
        let mut penalty = 0.0;
        for &j in &self.active {
            let pull = self.stiffness(j) * model.w[j];
            gradient[j] += self.stiffness(j) * pull;
            penalty += pull * pull;
        }
        Point { model, arithmetic, objective: (square + penalty) / 2.0, misfit: square.sqrt(), bias, gradient }
    }

    /// Multiplies an equilibrated vector by the Hessian, in one pass.
    pub fn curve(&self, direction: &[f64]) -> Vec<f64> {
        let w = self.scatter(direction);
        let level = -mlt_core::simd::dot(&w, &self.design.offsets);
        let (_, _, mut product) = self.plain_pass(&w, |_| level);
        for (at, (j, unit)) in self.columns().enumerate() {
            product[at] = product[j] * unit + self.stiffness(j) * unit * (self.stiffness(j) * w[j]);
        }
        product.truncate(self.active.len());
        product
    }

    /// Returns the means of `r²`, of `r`, and of `r` times each centred column, where `r = z·w + rest(row)`.
    fn plain_pass(&self, w: &[f64], rest: impl Fn(usize) -> f64 + Sync) -> (f64, f64, Vec<f64>) {
        let run = |rows| {
            let (mut sums, mut products) = ([0.0; 3], vec![0.0; w.len()]);
            self.design.shifted().sweep(rows, 1, Some(w), Some(&mut products), &mut |rows, scores| {
                let [mut total, mut sum, mut square] = sums;
                for (row, score) in rows.zip(scores) {
                    let weight = self.weight(row);
                    let r = if weight > 0.0 { *score + rest(row) } else { 0.0 };
                    *score = weight * r;
                    (total, sum, square) = (total + weight, sum + *score, square + *score * r);
                }
                sums = [total, sum, square];
            });
            (sums, products)
        };
        let ([total, sum, square], mut products) = Residuals::blocks(self.design.x).reduce(run, |all, part| {
            axpy(1.0, &part.0, &mut all.0);
            axpy(1.0, &part.1, &mut all.1);
        });
        let bias = if self.design.intercept { sum / total } else { 0.0 };
        products
            .iter_mut()
            .zip(&self.design.offsets)
            .for_each(|(product, offset)| *product = *product / total - offset * bias);
        (square / total, bias, products)
    }

    fn twofold_pass(&self, model: &Model) -> (f64, f64, Vec<f64>) {
        let row = |row| (self.target.values[row] * self.target.scale, self.weight(row));
        let w: Vec<Twofold> = (0..model.w.len()).map(|j| model.precise(j)).collect();
        let Residuals { weight, squares, sum, products } =
            Residuals::new(self.design.x, &w, model.precise(w.len()), &row);
        let centred = |(j, product): (usize, Twofold)| {
            (product + sum * -self.design.shift(j) + sum * -self.design.offsets[j]).value() / weight
        };
        let bias = if self.design.intercept { sum.value() / weight } else { 0.0 };
        drop(w);
        (squares / weight, bias, products.iter().copied().enumerate().map(centred).collect())
    }
}

/// Returns `√(a² + b²)` without squaring either.
fn hypot(a: f64, b: f64) -> f64 {
    let scale = unit_scale(a.abs().max(b.abs()));
    ((a * scale).powi(2) + (b * scale).powi(2)).sqrt() / scale
}
