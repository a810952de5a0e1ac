//! Why a function could not be approximated.

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] mlt_core::Error),

    /// `at` counts characters from 0.
    #[error("at character {} of the expression: {problem}", at + 1)]
    Syntax { at: usize, problem: String },

    #[error("the function is {value} at x = {x}; choose a domain on which it is finite")]
    NotFinite { x: f64, value: f64 },

    #[error("cannot write {precision} code on [{low:?}, {high:?}]: {reason}")]
    Code { precision: &'static str, low: f64, high: f64, reason: &'static str },

    #[error("the function is unbounded near x = {x}; choose a domain on which it is finite")]
    Pole { x: f64 },

    #[error(
        "the relative error is undefined at x = {x}, where the function is 0; use the absolute error, or for an odd function's zero at 0 the odd form (--odd)"
    )]
    Zero { x: f64 },

    #[error("the weight is {value} at x = {x}, but must be finite and above 0")]
    Weight { x: f64, value: f64 },

    #[error("the {what} is not {parity}, as its values at ±{x} show; allow all powers of x")]
    Asymmetric { what: &'static str, parity: &'static str, x: f64 },

    #[error("the tolerance {tolerance:e} is out of reach; the least error found is {best:.3e}, at degree {degree}")]
    Unreachable { tolerance: f64, best: f64, degree: usize },

    #[error("the tolerance {tolerance:e} is out of reach; the least error found is {best:.3e}, with {units} units")]
    Units { tolerance: f64, best: f64, units: usize },

    #[error(
        "the tolerance {tolerance:e} is out of reach of {precision} code, whose rounding adds to the polynomial's error; \
         the least error found is {best:e}, which --degree {degree} gives in place of --tol"
    )]
    Rounding { tolerance: f64, precision: &'static str, best: f64, degree: usize },

    #[error("cannot pool an image of {shape}, since each side needs at least 2 pixels; use fewer pooling layers")]
    Pooling { shape: mlt_core::Shape },
}

/// Lets a [`Learner`](mlt_core::Learner) pass these errors on.
impl From<Error> for mlt_core::Error {
    fn from(error: Error) -> Self {
        if let Error::Core(error) = error { error } else { Self::Learner(error.to_string()) }
    }
}
