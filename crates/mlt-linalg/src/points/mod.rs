//! Rows prepared for a kernel, so that blocks of `K = [k(xᵢ, xⱼ)]` and products with it are fast.
//!
//! Invariant: nothing here holds more of `K` than a tile, or the block that the caller asks for.

mod kept;
mod panel;
mod space;
mod tile;

use std::sync::Arc;

use mlt_core::kernel::Argument;
use mlt_core::{Error, Features, Kernel, Result, StandardKernel, check};

pub use kept::thin_product;
pub use panel::Panel;
use space::{Coordinates, Point, Space};
use tile::{CANCELLED, TILE};

use crate::Frame;

/// The largest kernel value. It leaves room for sums in single precision.
const LARGEST: f64 = 1e30;
/// The most cells that are written out for a kernel without a fast path, beyond those that the input stores: 2 GiB.
const MOST_CELLS: usize = 1 << 28;
/// Up to this `γ‖a‖²`, expanding a squared distance costs a Gaussian kernel only a few roundings.
const HARMLESS: f64 = 8.0;
/// Up to this `γ‖a‖²`, rounding the points to single precision moves a Gaussian kernel by about `1e-6` at most.
const SINGLE_REACH: f64 = 256.0;

/// A copy of some rows, prepared for one kernel. Points are numbered as the rows were shown, from 0.
///
/// ```
/// use std::sync::Arc;
/// use mlt_core::{Features, StandardKernel};
/// use mlt_linalg::{Points, Precision};
///
/// let x = Features::dense(&[1e9, 1e9 + 1.0], 2, 1)?;
/// let points = Points::new(&x, None, Arc::new(StandardKernel::Gaussian { gamma: 1.0 }))?;
/// let mut row = [0.0_f64; 2];
/// points.block(&[0], &points.panel(&[0, 1], Precision::Double), &mut row);
/// assert!(row[0] == 1.0 && (row[1] - (-1.0_f64).exp()).abs() < 1e-15);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Points {
    kernel: Arc<dyn Kernel>,
    argument: Option<Argument>,
    space: Space,
    coordinates: Coordinates,
    diagonal: Vec<f64>,
    /// The relative error of one value in double precision.
    value_rounding: f64,
    /// The squared norm over scattered columns up to which cancellation in a distance does no harm.
    harmless_square: f64,
    single_is_safe: bool,
}

impl Points {
    /// Prepares the rows of `x`, which the kernel sees in `frame` if there is one. The frame may shift any leading
    /// columns; shifting a sparse one fills in its zeros.
    ///
    /// # Errors
    /// If a feature is not finite, the kernel's settings are invalid, the frame does not match, or a row's kernel value
    /// with itself is negative or above `1e30`. [`Error::Limit`] if a kernel without a fast path would need more than
    /// 2 GiB to write out sparse rows.
    pub fn new(x: &Features<'_>, frame: Option<&Frame>, kernel: Arc<dyn Kernel>) -> Result<Self> {
        let (standard, argument) = (kernel.standard().map(StandardKernel::checked).transpose()?, kernel.argument());
        x.check_finite()?;
        frame.map_or(Ok(()), |frame| check::length("scales", x.n_columns(), frame.scale.len()))?;
        if argument.is_none() {
            let filled = x.n_rows().saturating_mul(x.n_columns() - x.n_dense_columns());
            check::within("cells written out for a kernel without a fast path", filled, MOST_CELLS)?;
        }
        let space = Space::new(x, frame, argument);
        let coordinates = Coordinates::new(&space, x, 0..x.n_rows());
        let each = || (0..x.n_rows()).map(|row| coordinates.point(row));
        let squares: Vec<f64> = each().map(|a| mlt_core::simd::dot(a.dense, a.dense) + a.scattered_square()).collect();
        let mut diagonal = match argument {
            None => each().map(|a| kernel.value(a.dense, a.dense)).collect(),
            Some(Argument::Dot) => squares.clone(),
            Some(Argument::SquaredDistance) => vec![0.0; x.n_rows()],
        };
        if argument.is_some() {
            kernel.profile(&mut diagonal);
        }
        if !squares.iter().all(|square| *square < f64::MAX / 8.0)
            || !diagonal.iter().all(|k| (0.0..=LARGEST).contains(k))
        {
            let reason = "a row's value with itself is not from 0 to 1e30; standardise the columns, or lower gamma or the degree";
            return Err(Error::Numerical { what: "evaluating the kernel", reason });
        }

        let reach = squares.iter().fold(0.0_f64, |most, &square| most.max(square));
        let scattered = each().map(|a| a.scattered.len()).max().unwrap_or(0) as f64;
        let terms = space.dense.len() as f64 + 2.0 * scattered + 8.0;
        let (roundings, harmless_square, narrow) = match standard {
            // With `t = γ‖a − b‖²`, a relative error in `t` counts `t e⁻ᵗ < 0.4` times, and one in a point `√(γ‖a‖²)`.
            Some(StandardKernel::Gaussian { gamma }) => {
                let expanded = (scattered + 2.0) * scattered.min(1.0) * (4.0 * HARMLESS + 1.0 / CANCELLED);
                let moved = 4.0 * (gamma * reach).sqrt();
                (0.4 * terms + expanded + moved + 2.0, HARMLESS / gamma, gamma * reach <= SINGLE_REACH && gamma < 1e20)
            }
            Some(StandardKernel::Polynomial { degree, .. }) => (f64::from(degree) * terms, 0.0, true),
            Some(StandardKernel::Linear) => (terms, 0.0, true),
            None => (terms / CANCELLED, 0.0, false),
        };
        let in_range = |size: f64| (1e-20..LARGEST).contains(&size);
        let single_is_safe = narrow && in_range(reach) && diagonal.iter().any(|&value| in_range(value));
        let value_rounding = roundings * f64::EPSILON / 2.0;
        Ok(Self { kernel, argument, space, coordinates, diagonal, value_rounding, harmless_square, single_is_safe })
    }

    /// Returns the number of points.
    pub fn n_rows(&self) -> usize {
        self.diagonal.len()
    }

    /// Returns `k(xᵢ, xᵢ)` for each point.
    pub fn diagonal(&self) -> &[f64] {
        &self.diagonal
    }

    /// Returns about how many vector multiply-adds one kernel value costs.
    pub fn cost(&self) -> usize {
        let entries = self.space.dense.len() + 4 * self.coordinates.n_scattered().div_ceil(self.n_rows().max(1));
        (entries + 16) * if self.kernel.standard().is_some() { 1 } else { 16 }
    }

    /// Returns an `ε` such that a [`product`](Self::product) in double precision errs, for row `i`, by at most
    /// `ε √Kᵢᵢ Σⱼ |αⱼ| √Kⱼⱼ`. For a kernel that is not standard, this takes its own arithmetic on trust.
    pub fn rounding(&self) -> f64 {
        // A tile is summed in at least four chains, and the tiles one after another.
        let chain = if matches!(pulp::Arch::new(), pulp::Arch::Scalar) { TILE / 4 } else { TILE / 8 };
        self.value_rounding + (chain.min(self.n_rows()) + 8 + self.n_rows() / TILE) as f64 * f64::EPSILON / 2.0
    }
}
