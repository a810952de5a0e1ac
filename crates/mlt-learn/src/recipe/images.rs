//! Whether the rows are taken for images, where a file gives them a shape and the user does not.

use mlt_core::{Context, Dataset, Shape, Targets};

use super::plan::{Side, in_test};
use super::{Examples, Kind, Recipe};
use crate::compression::{GrowingKernel, pick_to_learn};
use crate::prepare::rows::Rows;
use crate::prepare::target::Outcome;
use crate::{Error, Result};

/// An array with a shorter side is more likely a few series side by side than a picture.
const LEAST_SIDE: usize = 8;
/// The rows on which image features are compared with pixels.
const TRIAL_ROWS: usize = 500;

impl Recipe {
    /// Returns the shape of the rows as images. A file's own does not apply where columns are picked, nor to a kernel that
    /// is spelt out, which is one of the pixels themselves.
    pub(super) fn image_of(&self, examples: &Examples<'_>) -> Result<Option<Shape>> {
        if let (Some(shape), Some(tested)) = (examples.shape, examples.test.as_ref().and_then(|test| test.shape))
            && shape != tested
        {
            return Err(in_test(Error::Refused(format!("the images are {tested}, where training's are {shape}"))));
        }
        let picks = [&self.features, &self.drop, &self.category, &self.text].iter().any(|names| !names.is_empty())
            || [&self.target, &self.weights, &self.group, &self.time].iter().any(|name| name.is_some());
        let asking = [(self.model == Kind::Cnn, "--model cnn"), (self.augment == Some(true), "--augment")];
        let asking = asking.into_iter().find_map(|(asks, option)| asks.then_some(option));
        let is_picture = |shape: &Shape| asking.is_some() || shape.height.min(shape.width) >= LEAST_SIDE;
        let own = examples.shape.filter(|_| !picks && self.kernel.is_none() && self.gamma.is_none()).filter(is_picture);
        match (self.image.or(own), asking) {
            (None, Some(option)) => Err(Error::Refused(format!(
                "{option} needs images, and these rows have no shape; give it as in --image 28,28"
            ))),
            (image, _) => Ok(image),
        }
    }

    /// Tells whether a kernel model does better without the fixed image features, which see shapes and are blind to
    /// position and brightness. It does unless they compress a sample of the training `rows` into fewer picks.
    pub(super) fn prefers_pixels(&self, main: Side<'_>, cells: &[f64], rows: &Rows, cx: &Context<'_>) -> bool {
        let trial = || -> Result<bool> {
            let rows = rows.pick(&crate::select::sample(
                Vec::from_iter(0..rows.len() as u32),
                TRIAL_ROWS,
                cx.seed().derive("sample"),
            ));
            let task = self.asked_task(false)?;
            let outcome = Outcome::classes(&main.target, &rows, task, self.model.prefers_numbers())?;
            let truth = outcome.map(|outcome| outcome.read(&main.target, cells, &rows)).transpose()?;
            let Some(Targets::Classes { labels, .. }) = truth.as_ref().map(|truth| truth.targets()) else {
                return Ok(false);
            };
            let (data, cx) =
                (Dataset::classes(rows.of(main.table.cells()), labels)?, Context::default().seeded(cx.seed()));
            let picks = |kernel| pick_to_learn(kernel, &data, TRIAL_ROWS, &cx).map(|picked| picked.picks.len());
            let pixels = GrowingKernel::new(&data, None, None, None)?.standardised_by(data.features())?;
            Ok(picks(GrowingKernel::new(&data, self.image, None, None)?)? < picks(pixels)?)
        };
        // Whatever is wrong with the data, the fit itself will say.
        self.image.is_some() && (self.model.has_kernel() || self.grows_kernel()) && !trial().unwrap_or(false)
    }
}
