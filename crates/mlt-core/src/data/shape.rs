//! The shape of an image that is stored as one row.

use std::fmt;

/// Says how a row's values form an image: line by line from the top, with each pixel's channels side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// The number of lines.
    pub height: usize,
    /// The pixels in a line.
    pub width: usize,
    /// The values in a pixel.
    pub channels: usize,
}

impl Shape {
    /// Returns the shape of an image of one channel.
    pub const fn grey(height: usize, width: usize) -> Self {
        Self { height, width, channels: 1 }
    }

    /// Returns the shape of values that are no image: one pixel.
    pub const fn flat(values: usize) -> Self {
        Self { height: 1, width: 1, channels: values }
    }

    /// Returns the number of values, or `usize::MAX` if there are more.
    pub const fn size(self) -> usize {
        self.height.saturating_mul(self.width).saturating_mul(self.channels)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", self.height, self.width)?;
        if self.channels == 1 { Ok(()) } else { write!(f, " x {}", self.channels) }
    }
}
