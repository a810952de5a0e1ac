//! Online convex learning: projected gradient descent, and the certificate that one pass over a sample earns.
//!
//! ```
//! use mlt_core::Delta;
//! use mlt_online::convex::{Descent, Domain, Steps};
//! // Finds a median: the loss is |x − y|, whose slope is at most 1.
//! let mut descent = Descent::new(Domain::Ball { dimension: 1, radius: 1.0 }, 1.0, Steps::Anytime)?;
//! let mut rng = mlt_core::Seed::default().rng();
//! for _ in 0..10_000 {
//!     let step = descent.predict();
//!     let error = step.point()[0] - rng.uniform();
//!     step.update(error.abs(), &[error.signum()])?;
//! }
//! let certificate = descent.certify(0.0..=2.0, Delta::default())?;
//! assert!((certificate.average[0] - 0.5).abs() < 0.05 && certificate.risk_bound < 0.3);
//! # Ok::<(), mlt_online::Error>(())
//! ```

mod batch;
mod descent;
mod domain;
#[cfg(test)]
mod tests;

pub use batch::BatchCertificate;
pub use descent::{Descent, Step, Steps};
pub use domain::Domain;
