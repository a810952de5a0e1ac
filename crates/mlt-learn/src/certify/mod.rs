//! Certificates from held-out rows, and the estimates that go beside them.

mod bound;
mod certificate;
mod claim;
mod compare;
mod counted;
mod estimates;
mod held_out;
mod sequence;
mod uniform;
pub mod words;

pub use bound::Certifier;
pub(crate) use bound::{CLASSES_TO_LIST, Sample, quantile_bound};
pub use certificate::{Basis, Certificate, ClassBound, Method, Part, Quantity};
pub use claim::Claim;
pub use compare::{Comparison, Measure, Verdict};
pub(crate) use counted::Counted;
pub(crate) use estimates::{Baseline, Scored};
pub use estimates::{ClassEstimates, Estimates};
pub(crate) use held_out::UNWEIGHTED;
pub use held_out::{Certified, HeldOut};
pub use sequence::Reading;
pub(crate) use uniform::Uniform;
