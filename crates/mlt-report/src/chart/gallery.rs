//! Small labelled images.

use base64::Engine;
use maud::html;
use mlt_core::Shape;

use crate::draw::{self, Drawing, FONT, LEADING, WIDTH, px};
use crate::text;

const MOST_IMAGES: usize = 40;
/// The longest side of a stored image, in pixels.
const SIDE: usize = 48;
/// The colours of the most negative and the most positive value of a signed image.
const POLES: [[f64; 3]; 2] = [[0.0, 114.0, 178.0], [213.0, 94.0, 0.0]];

/// Images of one shape, of which the first 40 are drawn.
///
/// Three channels are red, green and blue; any other number is averaged to grey. The least value in the gallery is
/// black and the greatest white. Large images are shrunk by averaging.
#[derive(Clone, Debug, PartialEq)]
pub struct Gallery {
    shape: Shape,
    signed: bool,
    images: Vec<(String, Vec<[f64; 3]>)>,
    offered: usize,
}

impl Gallery {
    /// Starts an empty gallery.
    pub fn new(shape: Shape) -> Self {
        Self { shape, signed: false, images: Vec::new(), offered: 0 }
    }

    /// Draws 0 in white, negative values in blue and positive ones in red, each image on its own scale.
    #[must_use]
    pub fn signed(self) -> Self {
        Self { signed: true, ..self }
    }

    /// Adds an image, given row by row with channels innermost. One that does not have the shape is left out.
    #[must_use]
    pub fn image(mut self, label: impl Into<String>, values: &[f64]) -> Self {
        let fits = !values.is_empty() && self.shape.size() == values.len();
        self.offered += 1;
        if fits && self.images.len() < MOST_IMAGES {
            self.images.push((text::name(label), self.shrunk(values)));
        }
        self
    }

    /// Returns the side of the square of pixels that become one, and the width and height that result.
    fn shrinking(&self) -> (usize, usize, usize) {
        let step = self.shape.height.max(self.shape.width).div_ceil(SIDE).max(1);
        (step, self.shape.width.div_ceil(step), self.shape.height.div_ceil(step))
    }

    fn shrunk(&self, values: &[f64]) -> Vec<[f64; 3]> {
        let Shape { width, channels, .. } = self.shape;
        let (step, across, down) = self.shrinking();
        let mut means = vec![[(0.0, 0.0); 3]; across * down];
        for (at, &value) in values.iter().enumerate().filter(|(_, value)| value.is_finite()) {
            let (row, column) = (at / channels / width, at / channels % width);
            let colours = if channels == 3 { at % 3..at % 3 + 1 } else { 0..3 };
            for (mean, count) in &mut means[row / step * across + column / step][colours] {
                *count += 1.0;
                *mean += value / *count - *mean / *count;
            }
        }
        means.into_iter().map(|pixel| pixel.map(|(mean, _)| mean)).collect()
    }

    fn colours(&self, pixels: &[[f64; 3]], (least, most): (f64, f64)) -> Vec<u8> {
        if !self.signed {
            let level = |value: &f64| (255.0 * ((value / 2.0 - least / 2.0) / (most / 2.0 - least / 2.0))).round();
            return pixels.iter().flatten().map(|value| level(value) as u8).collect();
        }
        let greys = pixels.iter().map(|pixel| pixel.iter().map(|value| value / 3.0).sum::<f64>());
        let peak = greys.clone().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
        let tint = |grey: f64| POLES[usize::from(grey > 0.0)].map(|pole| 255.0 + (pole - 255.0) * (grey.abs() / peak));
        greys.flat_map(tint).map(|level| level.round() as u8).collect()
    }

    fn data_uri(&self, colours: &[u8]) -> Result<String, png::EncodingError> {
        let (_, across, down) = self.shrinking();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, across as u32, down as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(colours)?;
        writer.finish()?;
        Ok(format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes)))
    }

    pub(crate) fn draw(&self) -> Drawing {
        let values = self.images.iter().flat_map(|image| image.1.iter().flatten());
        let range = values.fold((f64::MAX, f64::MIN), |(least, most), &value| (least.min(value), most.max(value)));
        let longest = draw::widest(self.images.iter().map(|image| &image.0));
        let columns = if longest > WIDTH / 5.0 - 3.0 || self.images.len() <= 4 { 4 } else { 5 };
        let pitch = WIDTH / columns as f64;
        let (side, room) = (pitch - 8.0, pitch - 3.0);
        let (_, across, down) = self.shrinking();
        let tall = (side * down as f64 / across.max(1) as f64).clamp(8.0, side);
        let lines = self.images.iter().map(|image| text::wrap(&image.0, room / FONT, 3).len()).max().unwrap_or(0);
        let row = tall + lines as f64 * LEADING + 8.0;
        let body = html! {
            @for (k, (label, pixels)) in self.images.iter().enumerate() {
                @let (x, y) = (((k % columns) as f64 + 0.5) * pitch, (k / columns) as f64 * row + 1.0);
                @let [a, b, c, d] = [x - side / 2.0, y, side, tall].map(px);
                image x=(a) y=(b) width=(c) height=(d) href=[self.data_uri(&self.colours(pixels, range)).ok()] {
                    title { (label) }
                }
                rect.grid x=(a) y=(b) width=(c) height=(d) {}
                (draw::lines(label, (x, y + tall + 1.0), room, 3, "middle").0)
            }
        };
        let notes = text::shown(self.images.len(), self.offered, "images").into_iter().collect();
        Drawing { body, height: row * self.images.len().div_ceil(columns).max(1) as f64, notes }
    }
}
