//! Small generated images of three classes.

use crate::support::{Folder, idx, noise};

/// The height and width of the images of [`Folder::of_images`], and their numbers for training and for testing.
pub const SIDE: usize = 12;
pub const IMAGES: usize = 600;
pub const TEST_IMAGES: usize = 300;
pub const WITH_TEST_IMAGES: &str = "x.idx --labels y.idx --test tx.idx --test-labels ty.idx";

/// Returns the class of a generated image: its stroke is level, upright or slanted.
pub fn stroke(image: usize) -> u8 {
    (1.5 * (noise(image, 1000) + 1.0)) as u8
}

/// Returns a pixel of a generated image: one bright stroke near the centre, on noise.
pub fn pixel(image: usize, at: usize) -> u8 {
    let [x, y] = [at % SIDE, at / SIDE].map(|place| place as f64 - (SIDE - 1) as f64 / 2.0);
    let distance = [y, x, (x - y) / 2_f64.sqrt()][usize::from(stroke(image))] - 2.0 * noise(image, 1001);
    (180.0 * (-distance * distance).exp() + 35.0 * (1.0 + noise(image, at))) as u8
}

impl Folder {
    /// Starts with images as `x.idx`, their classes as `y.idx`, and others as `tx.idx` and `ty.idx`.
    pub fn of_images() -> Self {
        let folder = Self::new();
        for (prefix, first, count) in [("", 0, IMAGES), ("t", IMAGES, TEST_IMAGES)] {
            let images = idx(&[count, SIDE, SIDE], |at| pixel(first + at / (SIDE * SIDE), at % (SIDE * SIDE)));
            folder.write(&format!("{prefix}x.idx"), images);
            folder.write(&format!("{prefix}y.idx"), idx(&[count], |image| stroke(first + image)));
        }
        folder
    }

    /// Returns the share of the test images that a model gets wrong.
    #[track_caller]
    pub fn error_on_test_images(&self, model: &str) -> f64 {
        let predicted = self.run(&format!("predict {model} tx.idx")).csv().numbers("prediction");
        let is_wrong = |&image: &usize| predicted[image] != f64::from(stroke(IMAGES + image));
        (0..TEST_IMAGES).filter(is_wrong).count() as f64 / TEST_IMAGES as f64
    }
}
