//! Where the figure in an image lies, and the image redrawn so that it lies in the middle.
//!
//! A pixel's *ink* is its distance from the median of the image's border. The ink's first two moments give a centre, a
//! slant and two spreads. Redrawing undoes the first two fully, and the spreads in part, since size says something too.
//! Sides count as 1, so an oblong image is stretched.

use mlt_core::Shape;

use super::{Plane, SIDE};

/// A longer side is first shortened by averaging runs of pixels, so that redrawing skips none.
const LONGEST: usize = 48;
/// The standard spreads of the ink, down and across.
const SPREADS: (f64, f64) = (0.207, 0.15);
/// The powers to which the height is corrected, and then the ratio of width to height.
const CORRECTIONS: (f64, f64) = (0.8, 0.6);
/// The limits on how much of the image the square covers along a side, and on the slant.
const COVER: (f64, f64) = (0.4, 1.5);
const STEEPEST: f64 = 1.0;

/// One channel, shortened, whose largest possible size is 1. A spare line and column take reads of weight 0.
type Small = [[f32; LONGEST + 1]; LONGEST + 1];

struct Source<'a> {
    shape: Shape,
    image: &'a [f32],
    largest: f32,
    /// The sides once shortened.
    height: usize,
    width: usize,
}

/// An image, with the place in it of each point of the square.
pub(super) struct Pose<'a> {
    source: Source<'a>,
    /// Down and across.
    centre: (f64, f64),
    cover: (f64, f64),
    slant: f64,
}

impl<'a> Pose<'a> {
    /// Measures an image whose `largest` pixel is of finite size above 0.
    #[inline(always)]
    pub fn new(shape: Shape, image: &'a [f32], largest: f32) -> Self {
        let shortened = |side: usize| side.div_ceil(side.div_ceil(LONGEST));
        let source = Source { shape, image, largest, height: shortened(shape.height), width: shortened(shape.width) };
        let [ink, y, x, yy, xy, xx] = source.moments();
        if ink < 1e-4 {
            return Self { source, centre: (0.5, 0.5), cover: (1.0, 1.0), slant: 0.0 };
        }
        // A pixel is a square of ink, not a point, so no spread is 0.
        let own = |side: usize| 1.0 / (12 * side * side) as f64;
        let (y, x) = (y / ink, x / ink);
        let (yy, xx) = (yy / ink - y * y + own(source.height), xx / ink - x * x + own(source.width));
        let xy = xy / ink - x * y;
        let slant = (xy / yy).clamp(-STEEPEST, STEEPEST);
        let upright = (xx - 2.0 * slant * xy + slant * slant * yy).max(0.0);
        let down = libm::pow(yy.max(0.0).sqrt() / SPREADS.0, CORRECTIONS.0).clamp(COVER.0, COVER.1);
        let across = (down * libm::pow(upright.sqrt() / SPREADS.1 / down, CORRECTIONS.1)).clamp(COVER.0, COVER.1);
        Self { source, centre: (y, x), cover: (down, across), slant }
    }

    /// Interpolates one channel on the square and its border. Beyond its edges, the image repeats their pixels.
    #[inline(always)]
    pub fn redraw(&self, channel: usize) -> Plane {
        let (small, mut plane) = (self.source.channel(channel), [[0.0; SIDE + 2]; SIDE + 2]);
        let (height, width) = (self.source.height as f64, self.source.width as f64);
        let offset = |at: usize| (at as f64 - (SIDE + 1) as f64 / 2.0) / SIDE as f64;
        let step = (self.cover.1 * width / SIDE as f64) as f32;
        for (y, out) in plane.iter_mut().enumerate() {
            let down = offset(y) * self.cover.0;
            let (top, share) = split(((self.centre.0 + down) * height - 0.5) as f32, height as f32);
            let mut line = small[top];
            for (value, below) in line.iter_mut().zip(&small[top + 1]) {
                *value += share * (below - *value);
            }
            let start = ((self.centre.1 + self.slant * down + offset(0) * self.cover.1) * width - 0.5) as f32;
            for (x, out) in out.iter_mut().enumerate() {
                let (left, share) = split(start + step * x as f32, width as f32);
                *out = line[left] + share * (line[left + 1] - line[left]);
            }
        }
        plane
    }
}

/// Returns the pixel at or before a `place` on a side, and how far past it the place is.
#[inline(always)]
fn split(place: f32, side: f32) -> (usize, f32) {
    let place = place.max(0.0).min(side - 1.0);
    (place as u8 as usize, place - place.floor())
}

impl Source<'_> {
    #[inline(always)]
    fn channel(&self, channel: usize) -> Small {
        let (Shape { height, width, channels }, mut small) = (self.shape, [[0.0; LONGEST + 1]; LONGEST + 1]);
        let (down, across) = (height.div_ceil(LONGEST), width.div_ceil(LONGEST));
        for (out, lines) in small.iter_mut().zip(self.image.chunks(down * width * channels)) {
            if (down, across, channels) == (1, 1, 1) {
                out.iter_mut().zip(lines).for_each(|(out, pixel)| *out = pixel / self.largest);
                continue;
            }
            for line in lines.chunks_exact(width * channels) {
                for (out, run) in out.iter_mut().zip(line.chunks(across * channels)) {
                    let sum: f32 = run[channel..].iter().step_by(channels).map(|pixel| pixel / self.largest).sum();
                    *out += sum / (run.len() / channels * (lines.len() / line.len())) as f32;
                }
            }
        }
        small
    }

    /// Returns the sums of the ink times `1`, `y`, `x`, `y²`, `xy` and `x²`.
    #[inline(always)]
    fn moments(&self) -> [f64; 6] {
        let middle = |at: usize, side: usize| (at as f64 + 0.5) / side as f64;
        // For each column, the sums of the ink times `1`, `y` and `y²`.
        let mut columns = [[0.0; LONGEST]; 3];
        for channel in 0..self.shape.channels {
            let small = self.channel(channel);
            let background = self.background(&small);
            for (y, line) in small[..self.height].iter().enumerate() {
                let y = middle(y, self.height);
                for x in 0..LONGEST {
                    let ink = f64::from((line[x] - background).abs());
                    columns[0][x] += ink;
                    columns[1][x] += ink * y;
                    columns[2][x] += ink * y * y;
                }
            }
        }
        (0..self.width).fold([0.0; 6], |sums, at| {
            let (x, ink, y, yy) = (middle(at, self.width), columns[0][at], columns[1][at], columns[2][at]);
            let terms = [ink, y, ink * x, yy, y * x, ink * x * x];
            std::array::from_fn(|term| sums[term] + terms[term])
        })
    }

    fn background(&self, small: &Small) -> f32 {
        let lines = &small[..self.height];
        let sides = lines.iter().flat_map(|line| [line[0], line[self.width - 1]]);
        let ends = (0..self.width).flat_map(|x| [lines[0][x], lines[self.height - 1][x]]);
        let (mut border, count) = ([0.0; 4 * LONGEST], 2 * (self.height + self.width));
        border.iter_mut().zip(sides.chain(ends)).for_each(|(slot, value)| *slot = value);
        *border[..count].select_nth_unstable_by(count / 2, f32::total_cmp).1
    }
}
