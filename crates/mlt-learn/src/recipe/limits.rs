//! Sizes past which a fit is refused before it starts. Each lies well above real use.

use mlt_core::loss::n_outputs;
use mlt_core::{Result, check};

use super::lesson::Lesson;
use super::{Kind, Recipe};

/// The most rounds of boosting, and the most epochs. More would be a slip, and would seem to hang.
const MOST_PASSES: usize = 1_000_000;
const MOST_LAYERS: usize = 1_000;
/// The most pairs of a class and a feature, in a family that keeps a number for each. That is 2 GiB of coefficients.
const MOST_PAIRS: usize = 1 << 28;

impl Recipe {
    /// Refuses settings that are too large for any data.
    pub(super) fn check_counts(&self) -> Result<()> {
        check::within("trees", self.trees.unwrap_or(0), MOST_PASSES)?;
        check::within("epochs", self.epochs.unwrap_or(0), MOST_PASSES)?;
        check::within("layers", self.hidden.iter().chain(&self.channels).flatten().count(), MOST_LAYERS)
    }

    /// Refuses more classes and features than the family can hold together. A network counts its own parameters.
    pub(super) fn check_size(&self, lesson: &Lesson<'_>) -> Result<()> {
        if self.model == Kind::Knn || self.model.has_kernel() || self.grows_kernel() || self.model.is_network() {
            return Ok(());
        }
        let pairs = lesson.encoder.n_features().saturating_mul(n_outputs(lesson.truth.targets()));
        check::within("pairs of a class and a feature", pairs, MOST_PAIRS)
    }
}
