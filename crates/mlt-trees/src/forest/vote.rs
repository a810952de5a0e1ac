//! A hard majority vote of trees whose bags the caller draws, for a bound on the rows out of them.

use mlt_core::{Context, Dataset, Fit, Result, check};

use super::Forest;
use crate::Ensemble;
use crate::bins::{Binned, Resolution};

impl Forest {
    /// Grows each tree on the rows for which `is_in_bag(tree, row)` holds, and combines classes by a hard majority.
    ///
    /// The bins are learned from the rows `fixing` alone. So a tree follows from those rows, its bag and the seed, and
    /// from the other rows knows only their number and the number of classes.
    ///
    /// # Errors
    /// If a setting is out of range, a feature is infinite, or `fixing` or a bag has no row with weight.
    ///
    /// # Panics
    /// If one of the rows `fixing` does not exist.
    pub fn fit_vote(
        &self,
        data: &Dataset<'_>,
        fixing: &[u32],
        is_in_bag: &(dyn Fn(usize, usize) -> bool + Sync),
        cx: &Context<'_>,
    ) -> Result<Fit<Ensemble>> {
        data.features().check_no_infinity()?;
        check::enough("a vote", "row to learn bins from", 1, fixing.len())?;
        let x = Binned::new(&data.select(fixing), Resolution::BYTE)?.apply(data.features())?;
        let draw = |tree: usize, counts: &mut [f64]| {
            counts.iter_mut().enumerate().for_each(|(row, count)| *count = is_in_bag(tree, row).into());
        };
        Ok(self.grow_bags(&x, data, &draw, true, cx)?.0)
    }
}
