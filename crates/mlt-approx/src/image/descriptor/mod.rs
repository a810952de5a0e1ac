//! Fixed features of an image, on which a Gaussian kernel tells shapes apart far better than on pixels.
//!
//! The image is first redrawn on a square, centred, upright and partly brought to a standard size. With `g` its gradient
//! and `κ` the curvature of its level lines, three kinds of map are then summed under 7 × 7 Gaussian windows:
//!
//! - *edges*: `|g|`, shared among 8 directions by the direction of `g`;
//! - *bends*: the positive and the negative part of `κ|g|`, shared in the same way;
//! - *tones*: the pixels themselves.
//!
//! Each sum is replaced by its square root, each kind is scaled to a fixed length, and the whole to length 1. Channels
//! add up in the edges and the bends. Every constant is empirical, and was chosen on handwritten digits.
//!
//! Invariants: nothing is learned from data. No operation is fused or reordered, so every CPU gives the same bits. Model
//! files name this descriptor and do not store its values, so any change to them needs a new name.

mod pose;
#[cfg(test)]
mod tests;

use std::array::from_fn;
use std::f32::consts::FRAC_1_SQRT_2 as DIAGONAL;

use mlt_core::simd::vectorized;
use mlt_core::{Result, Shape, check, limits};
use pose::Pose;

/// The side of the square on which an image is redrawn.
const SIDE: usize = 32;
/// Windows along each side.
const CELLS: usize = 7;
/// A window's deviation, and the distance between neighbours, in pixels of the square.
const DEVIATION: f64 = 2.3;
const SPACING: f64 = 3.6;
/// A window's least weight, which keeps sums clear of slow subnormal numbers.
const LEAST_WEIGHT: f64 = 1e-7;

const DIRECTIONS: usize = 8;
const COSINES: [f32; DIRECTIONS] = [1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL, 0.0, DIAGONAL];
const SINES: [f32; DIRECTIONS] = [0.0, DIAGONAL, 1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL];
/// A direction's share of a gradient is the amount by which their cosine exceeds this.
const LEAST_COSINE: f32 = 0.7;
/// A smaller squared gradient is rounding, where the largest pixel is 1.
const FLAT: f32 = 1e-10;
/// Curvature fades where the squared gradient is below this share of its mean.
const FAINT: f32 = 0.1;

/// For each direction: the edges, the bends of one sign, and those of the other.
const MAPS: usize = 3 * DIRECTIONS;
const EDGES: usize = CELLS * CELLS * DIRECTIONS;
/// More channels than this share their tones with their neighbours.
const MOST_TONES: usize = 4;
/// The lengths of the bends and of the tones, where the edges have length 1.
const BEND_LENGTH: f32 = 0.7;
const TONE_LENGTH: f32 = 0.3;

/// The square, with a border of one pixel. That of a derivative is 0.
type Plane = [[f32; SIDE + 2]; SIDE + 2];
type Sums = [[[f32; MAPS]; CELLS]; CELLS];

/// Turns images of one shape into features of length 1, which a positive factor on all pixels does not change.
///
/// # Example
/// ```
/// use mlt_approx::image::Descriptor;
/// use mlt_core::Shape;
/// let descriptor = Descriptor::new(Shape::grey(3, 3))?;
/// let mut features = vec![0.0; descriptor.len()];
/// descriptor.describe(&[0.0, 255.0, 0.0, 0.0, 255.0, 0.0, 0.0, 255.0, 0.0], &mut features);
/// assert!((features.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Descriptor {
    shape: Shape,
    /// For each place along a side, its weight in each window.
    windows: [[f32; CELLS]; SIDE],
}

impl Descriptor {
    /// Prepares to describe images of this shape.
    ///
    /// # Errors
    /// If the shape has no values, or more than a row may have.
    pub fn new(shape: Shape) -> Result<Self> {
        check::enough("an image", "value", 1, shape.size())?;
        check::within("values in an image", shape.size(), limits::COLUMNS)?;
        let weight = |place: usize, cell: usize| {
            let offset = place as f64 - (SIDE - 1) as f64 / 2.0 - SPACING * (cell as f64 - (CELLS - 1) as f64 / 2.0);
            libm::exp(-offset * offset / (2.0 * DEVIATION * DEVIATION)).max(LEAST_WEIGHT) as f32
        };
        Ok(Self { shape, windows: from_fn(|place| from_fn(|cell| weight(place, cell))) })
    }

    /// Returns the shape of the images.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Returns the number of features: 1,225 for one channel, and at most 1,372.
    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        3 * EDGES + CELLS * CELLS * self.shape.channels.min(MOST_TONES)
    }

    /// Writes the features of `image`, without allocating. They are all 0 if its pixels are, and NaN if one of its pixels
    /// is not finite.
    ///
    /// # Panics
    /// If `image` is not of the shape's size, or `out` not of the [length](Self::len).
    pub fn describe(&self, image: &[f32], out: &mut [f32]) {
        assert!(image.len() == self.shape.size() && out.len() == self.len(), "the lengths do not fit {}", self.shape);
        vectorized(
            #[inline(always)]
            || {
                // Sizes order as their bits do, with infinity and NaN last.
                let largest = f32::from_bits(image.iter().fold(0, |most, pixel| pixel.abs().to_bits().max(most)));
                out.fill(if largest.is_finite() { 0.0 } else { f32::NAN });
                if largest.is_finite() && largest > 0.0 {
                    self.describe_visible(image, largest, out);
                }
            },
        );
    }

    #[inline(always)]
    fn describe_visible(&self, image: &[f32], largest: f32, out: &mut [f32]) {
        let (pose, channels) = (Pose::new(self.shape, image, largest), self.shape.channels);
        let (edges, rest) = out.split_at_mut(EDGES);
        let (bends, tones) = rest.split_at_mut(2 * EDGES);
        let mut sums: Sums = [[[0.0; MAPS]; CELLS]; CELLS];
        for channel in 0..channels {
            let plane = pose.redraw(channel);
            self.add_edges_and_bends(&plane, &mut sums);
            self.add_tones(&plane, &mut tones[channel * channels.min(MOST_TONES) / channels * CELLS * CELLS..]);
        }
        for (cell, sums) in sums.as_flattened().iter().enumerate() {
            edges[cell * DIRECTIONS..][..DIRECTIONS].copy_from_slice(&sums[..DIRECTIONS]);
            bends[cell * 2 * DIRECTIONS..][..2 * DIRECTIONS].copy_from_slice(&sums[DIRECTIONS..]);
        }
        let mut parts = [(edges, 1.0), (bends, BEND_LENGTH), (tones, TONE_LENGTH)].map(|(values, length)| {
            let total = sum_of_sizes(values);
            (values, total, if total > 0.0 { length * length } else { 0.0 })
        });
        let whole: f32 = parts.iter().map(|part| part.2).sum();
        for (values, total, square) in parts.iter_mut().filter(|part| part.2 > 0.0) {
            for value in values.iter_mut() {
                *value = (value.abs() / *total * (*square / whole)).sqrt().copysign(*value);
            }
        }
    }

    #[inline(always)]
    fn add_edges_and_bends(&self, plane: &Plane, sums: &mut Sums) {
        let [across, down] = &gradient(plane);
        let ([xx, xy], [_, yy]) = (&gradient(across), &gradient(down));
        let mut squares = [[0.0; SIDE]; SIDE];
        for y in 0..SIDE {
            for x in 0..SIDE {
                let (gx, gy) = (across[y + 1][x + 1], down[y + 1][x + 1]);
                squares[y][x] = gx * gx + gy * gy;
            }
        }
        let faint = FAINT * sum_of_sizes(squares.as_flattened()) / (SIDE * SIDE) as f32 + FLAT;
        for (y, squares) in squares.iter().enumerate() {
            let [mut sizes, mut cosines, mut sines, mut bends] = [[0.0; SIDE]; 4];
            for x in 0..SIDE {
                let (gx, gy) = (across[y + 1][x + 1], down[y + 1][x + 1]);
                let along = xx[y + 1][x + 1] * gy * gy - 2.0 * xy[y + 1][x + 1] * gx * gy + yy[y + 1][x + 1] * gx * gx;
                sizes[x] = squares[x].sqrt();
                (cosines[x], sines[x], bends[x]) = (gx / sizes[x], gy / sizes[x], along / (squares[x] + faint));
            }
            let mut line = [[0.0; MAPS]; CELLS];
            for x in 0..SIDE {
                if squares[x] > FLAT {
                    let mut maps = [0.0; MAPS];
                    for at in 0..DIRECTIONS {
                        let share = positive(cosines[x] * COSINES[at] + sines[x] * SINES[at] - LEAST_COSINE);
                        maps[at] = share * sizes[x];
                        maps[DIRECTIONS + at] = share * positive(bends[x]);
                        maps[2 * DIRECTIONS + at] = share * positive(-bends[x]);
                    }
                    spread(&self.windows[x], &maps, line.as_flattened_mut());
                }
            }
            spread(&self.windows[y], line.as_flattened(), sums.as_flattened_mut().as_flattened_mut());
        }
    }

    #[inline(always)]
    fn add_tones(&self, plane: &Plane, tones: &mut [f32]) {
        let mut bands = [[0.0; SIDE]; CELLS];
        for (line, weights) in plane[1..].iter().zip(&self.windows) {
            spread(weights, &line[1..=SIDE], bands.as_flattened_mut());
        }
        for (x, weights) in self.windows.iter().enumerate() {
            spread(weights, &bands.map(|band| band[x]), tones);
        }
    }
}

/// Adds each weight times `values` to one run of `sums` after another.
#[inline(always)]
fn spread(weights: &[f32; CELLS], values: &[f32], sums: &mut [f32]) {
    for (cell, weight) in weights.iter().enumerate() {
        for (sum, value) in sums[cell * values.len()..][..values.len()].iter_mut().zip(values) {
            *sum += weight * value;
        }
    }
}

#[inline(always)]
fn positive(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

#[inline(always)]
fn sum_of_sizes(values: &[f32]) -> f32 {
    let ((chunks, rest), mut sums) = (values.as_chunks::<16>(), [0.0; 16]);
    for chunk in chunks {
        for lane in 0..16 {
            sums[lane] += chunk[lane].abs();
        }
    }
    sums.iter().chain(rest).map(|value| value.abs()).sum()
}

/// Returns Sobel's derivatives across and down.
#[inline(always)]
fn gradient(plane: &Plane) -> [Plane; 2] {
    let mut slopes = [[[0.0; SIDE + 2]; SIDE + 2]; 2];
    for y in 0..SIDE {
        let (above, level, below) = (&plane[y], &plane[y + 1], &plane[y + 2]);
        for x in 0..SIDE {
            let (falling, rising) = (below[x + 2] - above[x], above[x + 2] - below[x]);
            slopes[0][y + 1][x + 1] = falling + rising + 2.0 * (level[x + 2] - level[x]);
            slopes[1][y + 1][x + 1] = falling - rising + 2.0 * (below[x + 1] - above[x + 1]);
        }
    }
    slopes
}
