//! Products with `SKS`, from values that are either kept or computed again each time.

use mlt_core::parallel::Blocks;
use mlt_core::{Features, Real};
use mlt_linalg::{Panel, Precision, thin_product};

use super::system::System;

/// The most bytes of kernel values that are kept.
const MOST_KEPT: usize = 1 << 29;
/// Up to this cost, computing half of the values takes no longer than reading them all from memory. Empirical.
const CHEAP: usize = 56;
/// From this many outputs, it pays to compute all values, a band of so many rows at a time, for a product of matrices.
const MANY_OUTPUTS: usize = 8;
const BAND: usize = 256;

pub(super) enum Operator {
    Kept(Features<'static>),
    Computed(Panel),
}

impl Operator {
    pub fn new(system: &System<'_>, precision: Precision, may_keep: bool) -> Self {
        let (order, cost) = (system.order(), system.points.cost());
        let fits = |bytes: usize| may_keep && order.saturating_mul(order) <= MOST_KEPT / bytes;
        match precision {
            Precision::Single if cost > CHEAP && fits(4) => Self::Kept(keep::<f32>(system, precision)),
            Precision::Double if cost > CHEAP && fits(8) => Self::Kept(keep::<f64>(system, precision)),
            _ => Self::Computed(system.panel(precision)),
        }
    }

    pub fn apply(&self, system: &System<'_>, v: &[f64]) -> Vec<f64> {
        let (alphas, order, outputs) = (system.weigh(v), system.order(), system.outputs());
        system.weigh(&match self {
            Self::Kept(matrix) => by_output(&thin_product(matrix, &alphas), outputs),
            Self::Computed(panel) if outputs < MANY_OUTPUTS => system.points.symmetric_product(panel, &alphas),
            Self::Computed(panel) => {
                let of_band = |band: &[u32]| {
                    let mut values = vec![0.0_f64; band.len() * order];
                    system.points.block(band, panel, &mut values);
                    thin_product(&matrix(values, order), &alphas)
                };
                let blocks = Blocks::new(order, v.len()).at_least(BAND);
                let parts = blocks.map(|rows| Vec::from_iter(system.rows[rows].chunks(BAND).flat_map(of_band)));
                by_output(&parts.concat(), outputs)
            }
        })
    }
}

fn keep<T: Real>(system: &System<'_>, precision: Precision) -> Features<'static> {
    matrix(system.points.square::<T>(&system.rows, precision), system.order())
}

/// Returns `values` as rows of so many `columns`.
pub(super) fn matrix<'a, T: Real>(values: impl Into<std::borrow::Cow<'a, [T]>>, columns: usize) -> Features<'a> {
    let values = values.into();
    let rows = values.len() / columns;
    Features::dense(T::values(values), rows, columns).expect("the values fill their rows")
}

/// Reorders values that hold all outputs of one row, then those of the next.
pub(super) fn by_output(by_row: &[f64], outputs: usize) -> Vec<f64> {
    (0..outputs).flat_map(|output| by_row[output..].iter().step_by(outputs).copied()).collect()
}
