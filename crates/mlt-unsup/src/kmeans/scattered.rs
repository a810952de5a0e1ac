//! Distances from rows that store few of many columns, at the cost of their stored entries.
//!
//! `‖x − c‖² = ‖c‖² + Σ xⱼ(xⱼ − 2cⱼ)` over the stored `j`. Where that cancels, the row is written out in full.

use mlt_core::Row;
use mlt_core::simd::{axpy, dot};
use mlt_linalg::unit_scale;

use super::centres::{Centres, Closest, TINY, written};

/// A square below this share of `‖c‖²` has lost six of its digits.
const CANCELLED: f64 = 1e-6;

/// The scaled centres, column by column.
#[derive(Debug, Clone)]
pub(super) struct Table {
    unit: f64,
    columns: Vec<f64>,
    norms: Vec<f64>,
}

impl Table {
    pub fn new(centres: &Centres) -> Self {
        let (k, scales) = (centres.k(), centres.scales());
        let scaled = |index| centres.centre(index).iter().zip(scales).map(|(value, scale)| value * scale);
        let unit = unit_scale((0..k).flat_map(scaled).fold(0.0, |most, value| value.abs().max(most)));
        let (mut columns, mut own) = (vec![0.0; k * scales.len()], Vec::new());
        let mut norms = vec![0.0; k];
        for (index, norm) in norms.iter_mut().enumerate() {
            own.clear();
            own.extend(scaled(index).map(|value| value * unit));
            *norm = dot(&own, &own);
            columns[index..].iter_mut().step_by(k).zip(&own).for_each(|(out, &value)| *out = value);
        }
        Self { unit, columns, norms }
    }

    fn is_accurate(&self, index: usize, square: f64) -> bool {
        (TINY + CANCELLED * self.norms[index]..f64::INFINITY).contains(&square)
    }

    /// Writes the square of the distance to each centre, in the table's unit, cancelled or not.
    fn squares(&self, scales: &[f64], row: Row<'_>, out: &mut Vec<f64>) {
        let (k, mut norm) = (self.norms.len(), 0.0);
        out.clone_from(&self.norms);
        row.for_each(|column, value| {
            let value = value * scales[column] * self.unit;
            norm += value * value;
            axpy(-2.0 * value, &self.columns[column * k..][..k], out);
        });
        out.iter_mut().for_each(|square| *square += norm);
    }

    pub fn closest(&self, centres: &Centres, row: Row<'_>, scratch: &mut Vec<f64>) -> Closest {
        self.squares(centres.scales(), row, scratch);
        let mut found = Closest::NOTHING;
        scratch.iter().enumerate().for_each(|(index, &square)| found.offer(index, square));
        if self.is_accurate(found.centre as usize, found.first) {
            return found.rooted(self.unit);
        }
        // A centre with an accurate square is further than one without, or as far to six digits.
        let doubtful: Vec<_> = (0..scratch.len()).filter(|&index| !self.is_accurate(index, scratch[index])).collect();
        let found = centres.closest_of(written(row, centres.n_columns(), scratch), doubtful.iter().copied());
        Closest { second: found.first, ..found }
    }

    /// Returns the square of `unit` times the distance to one centre, unless it cancels.
    pub fn square_to(&self, centres: &Centres, index: usize, row: Row<'_>, unit: f64) -> Option<f64> {
        let (centre, scales, mut square) = (centres.centre(index), centres.scales(), self.norms[index]);
        row.for_each(|column, value| {
            let scaled = |value: f64| value * scales[column] * self.unit;
            square += scaled(value) * (scaled(value) - 2.0 * scaled(centre[column]));
        });
        self.is_accurate(index, square).then(|| square * (unit / self.unit) * (unit / self.unit))
    }
}
