//! Both derivatives of a pooled convolution, from the slopes that are not zero.
//!
//! Only the winner of each window has a slope, and under ReLU only if it is positive: about one pixel in eight. Each
//! output channel lists its winners. A winner adds its patch of input to the derivative by the filter, and the filter
//! to the derivative by the patch, both times its slope. Input channels lie in the vectors, one vector at a time, so
//! that the planes stay in the first cache. Filters are packed as for a direct convolution, with the channels swapped.

use mlt_core::Shape;
use pulp::{Scalar, Simd, bytemuck};

use super::tiles::{Geometry, Slopes, fill_plane};
use super::vectors::{self, Arena, WIDEST};

/// Small images are taken together up to this many bordered pixels, so that each filter is fetched less often.
const GROUP_AREA: usize = 320;

/// Returns how many images are taken together.
fn group(geometry: Geometry) -> usize {
    (GROUP_AREA / geometry.area()).max(1)
}

/// Returns the most scratch values that [`backward`] takes.
pub(super) fn scratch_len(geometry: Geometry) -> usize {
    let planes = vectors::volume([2 * WIDEST, group(geometry), geometry.area()]);
    let lists = vectors::volume([2, group(geometry), geometry.n_tiles(), geometry.channels]);
    vectors::total([super::direct::packed_len(geometry.reversed()), planes, lists, geometry.channels])
}

/// The winners of a group of images, by output channel.
struct Lists<'a> {
    /// Where the winner's patch starts in the planes of the group, and the bits of its slope.
    entries: &'a mut [[u32; 2]],
    /// Where each channel's entries end.
    ends: &'a mut [u32],
    /// The room for each channel.
    capacity: usize,
}

impl Lists<'_> {
    /// Lists the winners of `rows` images from the row `first`.
    #[inline(always)]
    fn fill(&mut self, slopes: Slopes, first: usize, rows: usize) {
        let geometry = slopes.geometry;
        let (channels, start) = (geometry.channels, first * geometry.output().size());
        for (channel, end) in self.ends.iter_mut().enumerate() {
            *end = (channel * self.capacity) as u32;
        }
        // Tiles two apart share no input, so a winner seldom waits for what the one before it has just stored.
        for parities in [(0, 0), (0, 2), (2, 0), (2, 2)] {
            let tiles = geometry.tiles(rows).enumerate();
            for (index, tile) in tiles.filter(|(_, tile)| (tile.y % 4, tile.x % 4) == parities) {
                let corner = (tile.row * geometry.area() + tile.y * geometry.pitch() + tile.x) as u32;
                let pixel = start + index * channels..start + (index + 1) * channels;
                let pairs = slopes.values[pixel.clone()].iter().zip(&slopes.winners[pixel]);
                for (end, (slope, winner)) in self.ends.iter_mut().zip(pairs) {
                    // Always written and only sometimes kept, since a branch would be mispredicted half of the time.
                    self.entries[*end as usize] = [corner + winner.to_bits(), slope.to_bits()];
                    *end += u32::from(slope.to_bits() << 1 != 0);
                }
            }
        }
    }

    #[inline(always)]
    fn of(&self, channel: usize) -> &[[u32; 2]] {
        &self.entries[channel * self.capacity..self.ends[channel] as usize]
    }
}

/// Adds the derivatives by the weights to `gradient`, and writes those by the input to `back` unless it is empty.
#[inline(always)]
pub(super) fn backward<S: Simd>(
    simd: S,
    rows: usize,
    (input, packed): (&[f32], &[S::f32s]),
    slopes: Slopes,
    (gradient, back): (&mut [f32], &mut [f32]),
    mut arena: Arena,
) {
    let geometry = slopes.geometry;
    let (channels, area, pitch, size) = (geometry.channels, geometry.area(), geometry.pitch(), geometry.input.size());
    let (group, width) = (group(geometry), vectors::count::<S>(geometry.input.channels));
    let sums = arena.zeros::<S>(width * channels * 9).as_chunks_mut::<9>().0;
    let (planes, back_planes) = (arena.zeros::<S>(group * area), arena.take::<S>(group * area));
    let capacity = group * geometry.n_tiles();
    let entries = bytemuck::cast_slice_mut(arena.take::<Scalar>(2 * capacity * channels));
    let mut lists = Lists { entries, ends: bytemuck::cast_slice_mut(arena.take::<Scalar>(channels)), capacity };
    for first in (0..rows).step_by(group) {
        let rows = group.min(rows - first);
        lists.fill(slopes, first, rows);
        for vector in 0..width {
            for row in 0..rows {
                fill_plane(simd, geometry, &input[(first + row) * size..], vector, &mut planes[row * area..]);
            }
            let sums = &mut sums[vector * channels..][..channels];
            let filters = &packed.as_chunks::<9>().0[vector * channels..][..channels];
            let mut pass = Pass { simd, lists: &lists, pitch, planes, back_planes, sums, filters };
            if back.is_empty() {
                pass.run::<true, false>();
                continue;
            }
            bytemuck::fill_zeroes(pass.back_planes);
            if const { S::REGISTER_COUNT >= 32 } {
                pass.run::<true, true>();
            } else {
                pass.run::<true, false>();
                pass.run::<false, true>();
            }
            for row in 0..rows {
                empty_plane(simd, geometry, &back_planes[row * area..], vector, &mut back[(first + row) * size..]);
            }
        }
    }
    add_transposed::<S>(geometry, bytemuck::cast_slice(sums.as_flattened()), gradient);
}

/// The work on one vector of input channels of one group.
struct Pass<'a, S: Simd> {
    simd: S,
    lists: &'a Lists<'a>,
    pitch: usize,
    planes: &'a [S::f32s],
    back_planes: &'a mut [S::f32s],
    sums: &'a mut [[S::f32s; 9]],
    filters: &'a [[S::f32s; 9]],
}

impl<S: Simd> Pass<'_, S> {
    /// Adds to the derivatives by the weights, by the input, or both, which takes 20 registers.
    #[inline(always)]
    #[allow(unsafe_code, reason = "one bounds check serves a whole patch")]
    fn run<const WEIGHTS: bool, const INPUT: bool>(&mut self) {
        let (simd, pitch, planes) = (self.simd, self.pitch, self.planes);
        let back_planes = &mut self.back_planes[..planes.len()];
        let corners = planes.len().saturating_sub(2 * pitch + 2);
        for (channel, (total, &filter)) in self.sums.iter_mut().zip(self.filters).enumerate() {
            let mut sums = *total;
            for &[corner, slope] in self.lists.of(channel) {
                let (corner, slope) = (corner as usize, simd.splat_f32s(f32::from_bits(slope)));
                assert!(corner < corners, "a winner lies inside its image");
                for tap in 0..9 {
                    let at = corner + tap / 3 * pitch + tap % 3;
                    if WEIGHTS {
                        // SAFETY: `at ≤ corner + 2 pitch + 2`, which is below the length, as asserted.
                        sums[tap] = simd.mul_add_e_f32s(slope, unsafe { *planes.get_unchecked(at) }, sums[tap]);
                    }
                    if INPUT {
                        // SAFETY: as above, for `back_planes` was cut to the same length.
                        let sum = unsafe { back_planes.get_unchecked_mut(at) };
                        *sum = simd.mul_add_e_f32s(slope, filter[tap], *sum);
                    }
                }
            }
            if WEIGHTS {
                *total = sums;
            }
        }
    }
}

/// Copies the inside of a bordered plane to one vector of each pixel of the image at the start of `images`.
#[inline(always)]
fn empty_plane<S: Simd>(simd: S, geometry: Geometry, plane: &[S::f32s], vector: usize, images: &mut [f32]) {
    let Shape { height, width, channels } = geometry.input;
    for y in 0..height {
        let to = &mut images[y * width * channels..][..width * channels];
        for (x, &from) in plane[(y + 1) * geometry.pitch() + 1..][..width].iter().enumerate() {
            vectors::store(simd, &mut to[x * channels..][..channels], vector, from);
        }
    }
}

/// Adds `sums`, which are laid out as the packed filters, to `gradient`, which is laid out as the parameters.
#[inline(always)]
fn add_transposed<S: Simd>(geometry: Geometry, sums: &[f32], gradient: &mut [f32]) {
    let (inputs, channels, lanes) = (geometry.input.channels, geometry.channels, S::F32_LANES);
    for tap in 0..9 {
        for input in 0..inputs {
            let sums = sums[input / lanes * channels * 9 * lanes..].chunks_exact(9 * lanes);
            for (weight, filter) in gradient[(tap * inputs + input) * channels..][..channels].iter_mut().zip(sums) {
                *weight += filter[tap * lanes + input % lanes];
            }
        }
    }
}
