//! Standardising numbers. Indicators and words are left as they are.

use mlt_core::Features;
use mlt_unsup::Spread;

use super::Explore;
use crate::Result;
use crate::recipe::may_standardise;

impl Explore {
    /// Returns what each column is divided by; `None` if the columns are to be used as they are.
    pub(super) fn units(&self, x: &Features<'_>) -> Result<Option<Vec<f64>>> {
        let numbers = x.indicator_columns().start;
        if !self.scale || numbers == 0 || (numbers == x.n_columns() && !may_standardise(x)) {
            return Ok(None);
        }
        let mut units = Spread::of(x)?.deviations;
        if self.image.is_some() {
            let shared = units[..numbers].iter().fold(0.0, |sum: f64, &unit| sum.hypot(unit / (numbers as f64).sqrt()));
            units.fill(shared);
        }
        units[numbers..].fill(1.0);
        units.iter_mut().filter(|unit| !unit.is_normal()).for_each(|unit| *unit = 1.0);
        Ok(Some(units))
    }
}
