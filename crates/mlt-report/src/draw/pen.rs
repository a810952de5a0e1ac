//! How a series looks. No series differs from another by colour alone: each has a marker or a dash pattern too.

use maud::{Markup, html};

use super::{Point, px};

const COLOURS: usize = 7;
/// Outlines about the origin: circle, triangle, square, diamond, cross and upturned triangle.
const MARKERS: [&str; 6] = [
    "m-2.4 0a2.4 2.4 0 1 0 4.8 0a2.4 2.4 0 1 0-4.8 0",
    "m0-3.2 3 5.2h-6z",
    "m-2.1-2.1h4.2v4.2h-4.2z",
    "m0-3.1 3.1 3.1-3.1 3.1-3.1-3.1z",
    "m-1-3h2v2h2v2h-2v2h-2v-2h-2v-2h2z",
    "m0 3.2-3-5.2h6z",
];
const DASHES: [&str; 5] = ["6 3", "2 2.5", "8 2.5 2 2.5", "12 4", "6 2 1.5 2 1.5 2"];

const RING: &str = "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0";

/// How much the marked points stand out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Marker {
    Faint,
    Small,
    Large,
    Ring,
}

/// A colour, with any of a line, markers and an area.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pen {
    /// The colour's number, or none for grey.
    pub colour: Option<usize>,
    pub line: bool,
    pub dash: Option<usize>,
    pub marker: Option<Marker>,
    pub area: bool,
}

impl Pen {
    /// Returns the pen of a reference line.
    pub fn guide(dash: usize) -> Self {
        Self { line: true, dash: Some(dash), ..Self::default() }
    }

    /// Draws a line or an area along `path`, and markers at `marked`.
    pub fn draw(self, path: &[Point], marked: &[Point]) -> Markup {
        let pair = |&(x, y): &Point| format!("{} {}", px(x), px(y));
        let shape = MARKERS[self.colour.unwrap_or(0) % MARKERS.len()];
        let outline = if self.marker == Some(Marker::Ring) { RING } else { shape };
        let points = path.iter().map(pair).collect::<Vec<_>>().join(" ");
        let markers: String = marked.iter().map(|point| format!("M{}{outline}", pair(point))).collect();
        html! {
            g class=(self.colour.map_or("grey".into(), |colour| format!("c{}", colour % COLOURS))) {
                @if self.area { polygon.area points=(points) {} }
                @if self.line {
                    polyline.line points=(points) stroke-dasharray=[self.dash.map(|k| DASHES[k % DASHES.len()])] {}
                }
                @match self.marker {
                    Some(Marker::Faint) => path.dots.crowd d=(markers) {},
                    Some(Marker::Small) => path.dots d=(markers) {},
                    Some(Marker::Large) => path.dots.large d=(markers) {},
                    Some(Marker::Ring) => path.ring d=(markers) {},
                    None => {},
                }
            }
        }
    }

    /// Returns the width of the legend's sample of the pen.
    pub fn sample_width(self) -> f64 {
        if self.line || self.area { 22.0 } else { 10.0 }
    }

    /// Draws the legend's sample of the pen, to the right of a point.
    pub fn sample(self, (left, y): Point) -> Markup {
        let right = left + self.sample_width();
        let patch = [(left, y - 5.0), (right, y - 5.0), (right, y + 5.0), (left, y + 5.0)];
        let stroke = [(left, y), (right, y)];
        self.draw(if self.area { &patch } else { &stroke }, &[(left.midpoint(right), y)])
    }
}
