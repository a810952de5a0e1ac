//! Small affine changes of an image: shifts, rotations, zooms and shears.
//!
//! A point `p` of the image, measured from its centre, moves to `zoom · R(angle) · S(shear) · p + shift`. Each pixel of
//! the result is the bilinear interpolation of the image at the point that moves onto it.
//!
//! Invariant: no operation is fused or reordered, so the result has the same bits on every CPU.

use mlt_core::Shape;
use mlt_core::simd::vectorized;

/// Pixels whose sources are worked out together. Empirical: their working values stay in the first cache.
const TILE: usize = 112;
/// The longest side whose coordinates single precision holds, with their halves.
const LONGEST_SIDE: usize = 1 << 22;

/// An affine change of an image about its centre.
///
/// # Example
/// ```
/// use mlt_approx::image::Warp;
/// use mlt_core::Shape;
/// let mut moved = [0.0; 4];
/// Warp::new(0.0, 1.0, 0.0, (1.5, 0.0)).apply(Shape::grey(1, 4), &[2.0, 4.0, 8.0, 0.0], &mut moved);
/// assert_eq!(moved, [2.0, 2.0, 3.0, 6.0]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Warp {
    /// The inverse of the linear part, by rows.
    inverse: [[f32; 2]; 2],
    shift: [f32; 2],
}

impl Warp {
    /// Leaves an image as it is.
    pub const IDENTITY: Self = Self { inverse: [[1.0, 0.0], [0.0, 1.0]], shift: [0.0; 2] };

    /// Moves each line right by `shear` times its distance below the centre, turns the image clockwise by `angle`
    /// radians, enlarges it by the factor `zoom`, and then moves it by pixels.
    pub fn new(angle: f64, zoom: f64, shear: f64, (right, down): (f64, f64)) -> Self {
        let (sin, cos) = libm::sincos(angle);
        let inverse = [[cos + shear * sin, sin - shear * cos], [-sin, cos]];
        Self { inverse: inverse.map(|row| row.map(|entry| (entry / zoom) as f32)), shift: [right as f32, down as f32] }
    }

    /// Writes the changed `image` to `out`, without allocating. Beyond its edges, the image repeats their pixels.
    ///
    /// # Panics
    /// If either slice is not of the shape's size, a side is longer than 2²², or there are 2³² pixels or more.
    pub fn apply(&self, shape: Shape, image: &[f32], out: &mut [f32]) {
        assert!(image.len() == shape.size() && out.len() == shape.size(), "the image is not {shape}");
        if *self == Self::IDENTITY || image.is_empty() {
            return out.copy_from_slice(image);
        }
        let is_small = u32::try_from(shape.height * shape.width).is_ok();
        assert!(is_small && shape.height.max(shape.width) <= LONGEST_SIDE, "{shape} is too large to warp");
        vectorized(
            #[inline(always)]
            || {
                let mut sources = Sources { corner: [0; TILE], right: [0.0; TILE], down: [0.0; TILE] };
                let mut squares = [[[0.0; 2]; TILE]; 2];
                for (tile, out) in out.chunks_mut(TILE * shape.channels).enumerate() {
                    self.locate(shape, tile * TILE, &mut sources);
                    if shape.channels == 1 && shape.width > 1 && shape.height > 1 {
                        sources.blend_grey(shape.width, image, &mut squares, out);
                    } else {
                        sources.blend(shape, image, out);
                    }
                }
            },
        );
    }

    /// Finds the sources of the pixels from `first` on.
    #[inline(always)]
    fn locate(&self, shape: Shape, first: usize, sources: &mut Sources) {
        let (width, height) = (shape.width as f32, shape.height as f32);
        let centre = [(width - 1.0) / 2.0, (height - 1.0) / 2.0];
        let (first_x, first_y) = ((first % shape.width) as f32, (first / shape.width) as f32);
        let [across, along] = self.inverse;
        for at in 0..TILE {
            let run = first_x + at as i32 as f32;
            let lines = ((run + 0.5) / width).floor();
            let x = run - lines * width - centre[0] - self.shift[0];
            let y = first_y + lines - centre[1] - self.shift[1];
            let (column, right) = cell(across[0] * x + across[1] * y + centre[0], width);
            let (line, down) = cell(along[0] * x + along[1] * y + centre[1], height);
            // Nothing wraps, but a check for it would keep the loop scalar.
            sources.corner[at] = line.wrapping_mul(shape.width as u32).wrapping_add(column);
            sources.right[at] = right;
            sources.down[at] = down;
        }
    }
}

/// For each pixel of a tile, the top left one of the four pixels around its source, and how far past that it lies.
struct Sources {
    corner: [u32; TILE],
    right: [f32; TILE],
    down: [f32; TILE],
}

impl Sources {
    /// Fetches neighbours in pairs, which is quicker than the gather instructions, and mixes them as vectors.
    #[inline(always)]
    fn blend_grey(&self, width: usize, image: &[f32], [tops, bottoms]: &mut [[[f32; 2]; TILE]; 2], out: &mut [f32]) {
        let (upper, lower) = (&image[..image.len() - width], &image[width..]);
        for ((&corner, top), bottom) in self.corner.iter().zip(&mut *tops).zip(&mut *bottoms) {
            let pair = corner as usize..corner as usize + 2;
            top.copy_from_slice(&upper[pair.clone()]);
            bottom.copy_from_slice(&lower[pair]);
        }
        let mut tile = [0.0; TILE];
        for at in 0..TILE {
            tile[at] = mix([mix(tops[at], self.right[at]), mix(bottoms[at], self.right[at])], self.down[at]);
        }
        out.copy_from_slice(&tile[..out.len()]);
    }

    #[inline(always)]
    fn blend(&self, Shape { height, width, channels }: Shape, image: &[f32], out: &mut [f32]) {
        let (beside, below) = (usize::from(width > 1) * channels, usize::from(height > 1) * width * channels);
        for (at, pixel) in out.chunks_exact_mut(channels).enumerate() {
            let line = |first: usize| mix([image[first], image[first + beside]], self.right[at]);
            for (out, first) in pixel.iter_mut().zip(self.corner[at] as usize * channels..) {
                *out = mix([line(first), line(first + below)], self.down[at]);
            }
        }
    }
}

/// Returns the first of the two pixels around a `place` on a side, and the share of the second. NaN counts as 0.
#[inline(always)]
fn cell(place: f32, side: f32) -> (u32, f32) {
    /// Added to a smaller whole number, this leaves that number in the low bits; a cast would not be vectorised.
    const SHIFTER: f32 = (1 << 23) as f32;
    let least = |a: f32, b: f32| if a < b { a } else { b };
    let place = least(if place > 0.0 { place } else { 0.0 }, side - 1.0);
    let first = least(place.floor(), (side - 2.0).max(0.0));
    ((first + SHIFTER).to_bits() ^ SHIFTER.to_bits(), place - first)
}

#[inline(always)]
fn mix([first, second]: [f32; 2], share: f32) -> f32 {
    (1.0 - share) * first + share * second
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warped(warp: Warp, shape: Shape, image: &[f32]) -> Vec<f32> {
        let mut out = vec![f32::NAN; image.len()];
        warp.apply(shape, image, &mut out);
        out
    }

    #[test]
    fn a_quarter_turn_is_clockwise_and_a_shift_repeats_the_edge() {
        let (shape, image) = (Shape::grey(3, 3), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
        let turned = warped(Warp::new(std::f64::consts::FRAC_PI_2, 1.0, 0.0, (0.0, 0.0)), shape, &image);
        assert_eq!(turned, [7.0, 4.0, 1.0, 8.0, 5.0, 2.0, 9.0, 6.0, 3.0]);
        let moved = warped(Warp::new(0.0, 1.0, 0.0, (-1.0, 1.0)), shape, &image);
        assert_eq!(moved, [2.0, 3.0, 3.0, 2.0, 3.0, 3.0, 5.0, 6.0, 6.0]);
        assert_eq!(warped(Warp::IDENTITY, shape, &image), image);
    }

    #[test]
    fn a_bilinear_image_is_moved_exactly() {
        let (angle, zoom, shear, shift) = (0.3_f64, 1.1, -0.2, (1.25, -0.75));
        for (height, width, channels) in [(28, 28, 1), (9, 300, 1), (13, 17, 3), (1, 9, 1), (9, 1, 2), (1, 1, 4)] {
            let shape = Shape { height, width, channels };
            let (last_x, last_y) = (width as f64 - 1.0, height as f64 - 1.0);
            let value = |x: f64, y: f64, channel: usize| 0.1 * x - 0.3 * y + 0.01 * x * y + channel as f64;
            let place = |at: usize| ((at / channels % width) as f64, (at / channels / width) as f64, at % channels);
            let image: Vec<f32> = (0..shape.size()).map(place).map(|(x, y, c)| value(x, y, c) as f32).collect();
            for (at, found) in warped(Warp::new(angle, zoom, shear, shift), shape, &image).into_iter().enumerate() {
                // The steps are undone one at a time.
                let (x, y, channel) = place(at);
                let (x, y) = ((x - last_x / 2.0 - shift.0) / zoom, (y - last_y / 2.0 - shift.1) / zoom);
                let (x, y) = (x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin());
                let (x, y) = (x - shear * y + last_x / 2.0, y + last_y / 2.0);
                let expected = value(x.clamp(0.0, last_x), y.clamp(0.0, last_y), channel);
                // Coordinates up to 300 are rounded by 3e-5, and the slopes are below 3.
                assert!((f64::from(found) - expected).abs() < 2e-4, "{shape}, value {at}: {found}, not {expected}");
            }
        }
    }

    #[test]
    fn absurd_warps_stay_inside_the_image() {
        for warp in [Warp::new(0.0, 0.0, 0.0, (0.0, 0.0)), Warp::new(f64::NAN, 1.0, 1e30, (1e300, -1e9))] {
            assert_eq!(warped(warp, Shape::grey(5, 4), &[1.0; 20]), [1.0; 20]);
        }
    }
}
