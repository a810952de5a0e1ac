//! Cuts a batch of images into tiles of 2 × 2 pixels, the unit of every kernel.
//!
//! A tile is one window of the pooling. Without pooling, the tiles of an odd side reach one pixel past it; with
//! pooling they stop one pixel short. A tile's four pixels are always in reading order.

use mlt_core::Shape;
use pulp::Simd;

use super::vectors::{self, Arena};
use crate::neural::Plan;
use crate::{Error, Result};

/// What a layer reads and writes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Geometry {
    pub input: Shape,
    /// The channels of the output.
    pub channels: usize,
    pub pooled: bool,
}

/// The place of a tile: its row of the batch, and its first pixel.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tile {
    pub row: usize,
    pub y: usize,
    pub x: usize,
}

impl Tile {
    /// Tells whether the tile is the first of its image.
    #[inline(always)]
    pub fn is_first(self) -> bool {
        self.y == 0 && self.x == 0
    }
}

impl Geometry {
    #[inline(always)]
    pub fn output(self) -> Shape {
        let halvings = u32::from(self.pooled);
        Shape { height: self.input.height >> halvings, width: self.input.width >> halvings, channels: self.channels }
    }

    /// Returns the plan of a layer that only writes this output.
    pub fn plan(self) -> Result<Plan> {
        let output = self.output();
        if self.pooled && self.n_tiles() == 0 {
            return Err(Error::Pooling { shape: self.input });
        }
        Ok(Plan { saved: if self.pooled { output.size() } else { 0 }, ..Plan::new(output) })
    }

    /// Returns the geometry of the convolution that takes slopes back to the input.
    pub fn reversed(self) -> Self {
        Self { input: Shape { channels: self.channels, ..self.input }, channels: self.input.channels, pooled: false }
    }

    /// Returns the number of weights of a convolution, which its biases follow.
    pub fn n_weights(self) -> usize {
        vectors::volume([9, self.input.channels, self.channels])
    }

    /// Returns how many tiles cover a side.
    #[inline(always)]
    fn along(self, side: usize) -> usize {
        if self.pooled { side / 2 } else { side.div_ceil(2) }
    }

    /// Returns the number of tiles in an image.
    #[inline(always)]
    pub fn n_tiles(self) -> usize {
        self.along(self.input.height).saturating_mul(self.along(self.input.width))
    }

    /// Returns the tiles of `rows` images, in reading order.
    #[inline(always)]
    pub fn tiles(self, rows: usize) -> Tiles {
        let (height, width) = (2 * self.along(self.input.height), 2 * self.along(self.input.width));
        Tiles { next: Tile::default(), rows, height, width }
    }

    /// Returns the width of a [`Bordered`] image.
    #[inline(always)]
    pub fn pitch(self) -> usize {
        (self.input.width.saturating_add(3)) & !1
    }

    /// Returns the pixels of a [`Bordered`] image.
    #[inline(always)]
    pub fn area(self) -> usize {
        (self.input.height.saturating_add(3) & !1).saturating_mul(self.pitch())
    }

    /// Returns how far each pixel of a tile lies from the first in a [`Bordered`] image.
    #[inline(always)]
    fn places<S: Simd>(self, simd: S) -> [S::u32s; 4] {
        let pitch = self.pitch() as u32;
        [simd.splat_u32s(0), simd.splat_u32s(1), simd.splat_u32s(pitch), simd.splat_u32s(pitch + 1)]
    }

    /// Returns where a tile's first pixel of output starts.
    #[inline(always)]
    fn start(self, tile: Tile) -> usize {
        let (output, halvings) = (self.output(), u32::from(self.pooled));
        ((tile.row * output.height + (tile.y >> halvings)) * output.width + (tile.x >> halvings)) * self.channels
    }

    /// Returns where the `k`th pixel of a tile starts in an output without pooling, if it is inside the image.
    #[inline(always)]
    fn pixel(self, tile: Tile, k: usize) -> Option<usize> {
        let inside = tile.y + k / 2 < self.input.height && tile.x + k % 2 < self.input.width;
        if inside { Some(self.start(tile) + (k / 2 * self.input.width + k % 2) * self.channels) } else { None }
    }
}

/// An iterator over tiles.
#[derive(Clone)]
pub(super) struct Tiles {
    next: Tile,
    rows: usize,
    height: usize,
    width: usize,
}

impl Iterator for Tiles {
    type Item = Tile;

    #[inline(always)]
    fn next(&mut self) -> Option<Tile> {
        let tile = self.next;
        self.next.x += 2;
        if self.next.x == self.width {
            (self.next.x, self.next.y) = (0, tile.y + 2);
            if self.next.y == self.height {
                (self.next.y, self.next.row) = (0, tile.row + 1);
            }
        }
        if tile.row < self.rows { Some(tile) } else { None }
    }
}

/// One image in a border of zeros, as one plane for each vector of channels.
pub(super) struct Bordered<'a, S: Simd> {
    geometry: Geometry,
    planes: &'a mut [S::f32s],
}

impl<'a, S: Simd> Bordered<'a, S> {
    #[inline(always)]
    pub fn new(geometry: Geometry, arena: &mut Arena<'a>) -> Self {
        Self { geometry, planes: arena.zeros::<S>(vectors::count::<S>(geometry.input.channels) * geometry.area()) }
    }

    /// Copies in one row of a batch.
    #[inline(always)]
    pub fn fill(&mut self, simd: S, batch: &[f32], row: usize) {
        for (vector, plane) in self.planes.chunks_exact_mut(self.geometry.area()).enumerate() {
            fill_plane(simd, self.geometry, &batch[row * self.geometry.input.size()..], vector, plane);
        }
    }

    /// Returns the 4 × 4 pixels that a tile's outputs depend on.
    #[inline(always)]
    pub fn patch(&self, tile: Tile, vector: usize) -> [&[S::f32s]; 4] {
        let pitch = self.geometry.pitch();
        let rest = &self.planes[vector * self.geometry.area() + tile.y * pitch + tile.x..];
        [&rest[..4], &rest[pitch..][..4], &rest[2 * pitch..][..4], &rest[3 * pitch..][..4]]
    }
}

/// Copies one vector of each pixel of the image at the start of `images` into the inside of a bordered plane.
#[inline(always)]
pub(super) fn fill_plane<S: Simd>(simd: S, geometry: Geometry, images: &[f32], vector: usize, plane: &mut [S::f32s]) {
    let Shape { height, width, channels } = geometry.input;
    for y in 0..height {
        let from = &images[y * width * channels..][..width * channels];
        let to = &mut plane[(y + 1) * geometry.pitch() + 1..][..width];
        if S::F32_LANES == 1 && channels == 1 {
            to.copy_from_slice(pulp::bytemuck::cast_slice(from));
            continue;
        }
        for (x, to) in to.iter_mut().enumerate() {
            *to = vectors::load(simd, &from[x * channels..][..channels], vector);
        }
    }
}

/// The outputs of a batch, written tile by tile.
pub(super) struct Outputs<'a> {
    pub geometry: Geometry,
    pub values: &'a mut [f32],
    /// For each pooled value, the bits of the place of the pixel that gave it: see [`Geometry::places`].
    pub winners: &'a mut [f32],
}

impl Outputs<'_> {
    /// Writes one vector of channels of a tile. Pooling keeps the first of equal values, and any NaN.
    #[inline(always)]
    pub fn put<S: Simd>(&mut self, simd: S, tile: Tile, vector: usize, pixels: [S::f32s; 4]) {
        let (geometry, channels) = (self.geometry, self.geometry.channels);
        if !geometry.pooled {
            for (k, pixel) in pixels.into_iter().enumerate() {
                if let Some(start) = geometry.pixel(tile, k) {
                    vectors::store(simd, &mut self.values[start..][..channels], vector, pixel);
                }
            }
            return;
        }
        let places = geometry.places(simd);
        let (mut best, mut winner) = (pixels[0], places[0]);
        for k in 1..4 {
            let stays = simd.greater_than_or_equal_f32s(best, pixels[k]);
            let is_number = simd.equal_f32s(best, best);
            let yields = simd.and_m32s(is_number, simd.not_m32s(stays));
            best = simd.select_f32s(yields, pixels[k], best);
            winner = simd.select_u32s(yields, places[k], winner);
        }
        let start = geometry.start(tile);
        vectors::store(simd, &mut self.values[start..][..channels], vector, best);
        vectors::store(simd, &mut self.winners[start..][..channels], vector, simd.transmute_f32s_u32s(winner));
    }
}

/// The derivatives of the loss by the values that were given to [`Outputs`].
#[derive(Clone, Copy)]
pub(super) struct Slopes<'a> {
    pub geometry: Geometry,
    /// One for each output.
    pub values: &'a [f32],
    pub winners: &'a [f32],
}

impl Slopes<'_> {
    /// Returns one vector of channels of a tile, with zeros for pixels that lost the pooling or lie outside.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, tile: Tile, vector: usize) -> [S::f32s; 4] {
        let (geometry, channels) = (self.geometry, self.geometry.channels);
        let mut pixels = [simd.splat_f32s(0.0); 4];
        if geometry.pooled {
            let start = geometry.start(tile);
            let slope = vectors::load(simd, &self.values[start..][..channels], vector);
            let winner = simd.transmute_u32s_f32s(vectors::load(simd, &self.winners[start..][..channels], vector));
            for (pixel, place) in pixels.iter_mut().zip(geometry.places(simd)) {
                *pixel = simd.select_f32s(simd.equal_u32s(winner, place), slope, *pixel);
            }
        } else {
            for (k, pixel) in pixels.iter_mut().enumerate() {
                if let Some(start) = geometry.pixel(tile, k) {
                    *pixel = vectors::load(simd, &self.values[start..][..channels], vector);
                }
            }
        }
        pixels
    }
}
