//! Linear models: `mean loss(x·w + b) + (λ/2) Σ (sⱼwⱼ)²`, where the mean is weighted and the intercept `b` is free.
//!
//! `sⱼ` is 1, or with [`Settings::standardize`] the column's scale. So standardising changes the penalty, the data is
//! never copied or altered, and coefficients are always in the input's units.

mod design;
mod dual;
mod judge;
mod lasso;
mod least_squares;
mod logistic;
mod outer;
mod perceptron;
mod rowwise;
mod sample;
mod sgd;
mod span;
mod svm;

use std::ops::ControlFlow;

pub use lasso::{elastic_net, elastic_net_path};
pub use logistic::{logistic, logistic_path};
pub use perceptron::{Mistakes, perceptron};
pub use sgd::{Passes, sgd};
pub use span::in_own_span;
pub use svm::{svm, svm_path};

pub use least_squares::{least_squares, least_squares_path};

/// What defines a linear problem besides its data and loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// The strength λ of the penalty, at least 0.
    pub lambda: f64,
    /// Whether to fit an intercept.
    pub intercept: bool,
    /// Whether to penalise as if every column but the indicators had scale 1: its weighted standard deviation, or
    /// without an intercept its root mean square.
    pub standardize: bool,
    /// The gap at which to stop, relative to the objective. `None` is the solver's own default.
    pub tolerance: Option<f64>,
}

/// The parameters of a linear model.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// One coefficient for each column, for one output after another.
    pub coefficients: Vec<f64>,
    /// One for each output; all 0 without an intercept.
    pub intercepts: Vec<f64>,
    /// The rank of the features (after centring, if there is an intercept), where the solver determined it.
    pub rank: Option<usize>,
}

/// Receives each λ of a path with its solution, from the largest λ down, and may end the path.
pub type Visit<'a> = &'a mut dyn FnMut(f64, &Solution) -> ControlFlow<()>;
