//! The rows as a network trains on them: scaled, and if they are images, slightly moved each time.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

use mlt_approx::image::Warp;
use mlt_approx::neural::Inputs;
use mlt_core::{Features, Seed, Shape};

use super::scaling::Scaling;

/// The largest turn in radians, change of size, shear, and shift as a share of the side. Empirical.
const TURN: f64 = 0.2;
const ZOOM: f64 = 0.1;
const SHEAR: f64 = 0.15;
const SHIFT: f64 = 0.07;

thread_local! {
    /// The image before it is moved. It is kept, so that only a thread's first row allocates.
    static UNMOVED: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

pub struct Feed<'a> {
    x: &'a Features<'a>,
    scaling: &'a Scaling,
    /// The shape of images that are to be moved.
    moved: Option<Shape>,
    is_spoilt: AtomicBool,
}

impl<'a> Feed<'a> {
    pub fn new(x: &'a Features<'a>, scaling: &'a Scaling, moved: Option<Shape>) -> Self {
        Self { x, scaling, moved, is_spoilt: AtomicBool::new(false) }
    }

    /// Tells whether a row so far had a value that is not finite in `f32`. Noting that here spares a pass over the data.
    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt.load(Ordering::Relaxed)
    }

    fn scale(&self, row: usize, out: &mut [f32]) {
        if !self.scaling.write(self.x.row(row), out) {
            self.is_spoilt.store(true, Ordering::Relaxed);
        }
    }
}

impl Inputs for Feed<'_> {
    fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    fn prefetch(&self, row: usize) {
        self.x.row(row).prefetch();
    }

    fn write(&self, row: usize, draw: Seed, out: &mut [f32]) {
        let Some(shape) = self.moved else { return self.scale(row, out) };
        // Uniform on [−1, 1).
        let [turn, zoom, shear, right, down] =
            [0, 1, 2, 3, 4].map(|at| (draw.nth(at).bits() >> 40) as f64 / (1 << 23) as f64 - 1.0);
        let shift = (right * SHIFT * shape.width as f64, down * SHIFT * shape.height as f64);
        UNMOVED.with_borrow_mut(|image| {
            image.resize(out.len(), 0.0);
            self.scale(row, image);
            Warp::new(turn * TURN, 1.0 + zoom * ZOOM, shear * SHEAR, shift).apply(shape, image, out);
        });
    }
}
