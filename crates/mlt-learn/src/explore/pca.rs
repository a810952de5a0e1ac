//! The principal components of a table.

use mlt_core::Context;
use mlt_core::table::Table;
use mlt_unsup::Pca;

use super::prepared::{Outcome, Prepared, set_fills};
use super::structure::{Found, project};
use super::{Explore, Explored, Map};
use crate::Result;

impl Explore {
    /// Finds the `k` principal components of the table's features.
    ///
    /// # Errors
    /// If a named column is lacking, or a cell is unusable; if `k` is 0 or above the number of rows or of features; if
    /// all rows are equal.
    pub fn pca(&self, table: Table<'_>, k: usize, cx: &Context<'_>) -> Result<Explored> {
        let mut prepared = Prepared::new(self, table, false)?;
        let (outcome, encoder) = prepared.fit(|x, encoder| {
            let fit = Pca::new(k).units(self.units(x)?).fit(x, cx)?;
            set_fills(encoder, fit.model.means());
            let rows = self.place.then(|| project(&fit.model, x)).transpose()?;
            let map = self.map.then(|| Map::of_components(&fit.model, x, cx.seed())).flatten();
            Ok(Outcome { found: Found::Components(fit.model), stop: fit.stop, sizes: Vec::new(), rows, map })
        })?;
        Ok(prepared.finish(self, encoder, outcome))
    }
}
