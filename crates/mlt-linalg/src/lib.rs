//! Products, Gram matrices and factorisations that give the same bytes on any number of threads.
//!
//! - [`moments`] reads features once for their sums, their squares and their Gram matrix, as seen in a [`Frame`].
//! - [`Survey`] finds that frame, with the mean and the deviation of each column.
//! - [`Shifted`] multiplies features by a few vectors and back, in one pass over memory.
//! - [`Residuals`] does the same for one vector in twice the precision.
//! - [`single`] multiplies `f32` matrices on one thread, for networks.
//! - [`Cholesky`], [`TallQr`], [`Svd`] and [`Eigen`] factorise what is left, which is small.
//!
//! Matrices are row-major slices. A slice of the wrong length is a bug in the caller, and panics.

mod compensated;
mod factor;
mod frame;
mod kernel;
mod moments;
mod points;
pub mod single;
mod survey;
mod thin;

pub use compensated::{Residuals, Twofold};
pub use factor::cholesky::Cholesky;
pub use factor::qr::TallQr;
pub use factor::spectral::{Eigen, Svd};
pub use frame::{Frame, unit_scale};
pub use moments::{Moments, Precision, Target, even_blocks, moments};
pub use points::{Panel, Points, thin_product};
pub use survey::{OUT_OF_RANGE, Survey};
pub use thin::Shifted;
