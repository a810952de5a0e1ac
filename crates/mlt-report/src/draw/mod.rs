//! The parts that charts share: labels, axes and legends.
//!
//! Every chart is [`WIDTH`] units wide, about a phone's width in pixels, so that its text stays legible there.

mod pen;
mod scale;
pub(crate) mod thin;

use maud::{Markup, html};

use crate::text;
pub(crate) use pen::{Marker, Pen};
pub(crate) use scale::Scale;
pub(crate) use thin::Point;

pub(crate) const WIDTH: f64 = 360.0;
/// The free space around a chart.
pub(crate) const MARGIN: f64 = 10.0;
/// The size of text, as in the style sheet.
pub(crate) const FONT: f64 = 11.5;
/// The distance between lines of text.
pub(crate) const LEADING: f64 = 15.0;
/// The right edge of the area for data, which leaves room for half a tick label.
pub(crate) const RIGHT: f64 = WIDTH - 12.0;
const MOST_KEYS: usize = 20;

/// A chart in SVG, with notes on what it leaves out.
pub(crate) struct Drawing {
    pub body: Markup,
    pub height: f64,
    pub notes: Vec<String>,
}

/// Rounds a coordinate to what an eye can see.
pub(crate) fn px(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

/// Estimates the width of a label.
pub(crate) fn width(label: &str) -> f64 {
    text::ems(label) * FONT
}

/// Returns the width of the widest label.
pub(crate) fn widest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    labels.into_iter().map(|label| width(label)).fold(0.0, f64::max)
}

/// Writes a label, centred vertically on a point. One wider than `room` is shortened, and whole in its tooltip.
pub(crate) fn label(full: &str, (x, y): Point, room: f64, class: &str) -> Markup {
    let short = text::shorten(full, room / FONT + 1e-9);
    html! { text class=(class) x=(px(x)) y=(px(y + 0.35 * FONT)) { (short) @if short != full { title { (full) } } } }
}

/// Writes a label that reads upwards.
pub(crate) fn upright(full: &str, (x, y): Point, room: f64, class: &str) -> Markup {
    html! { g transform={ "translate(" (px(x)) " " (px(y)) ") rotate(-90)" } { (label(full, (0.0, 0.0), room, class)) } }
}

/// Writes lines of text from `top` down, and returns where they end.
pub(crate) fn lines(full: &str, (x, top): Point, room: f64, most: usize, class: &str) -> (Markup, f64) {
    let lines = text::wrap(full, room / FONT, most);
    let at = |line: usize| (x, top + (line as f64 + 0.5) * LEADING);
    let body = html! { @for (k, line) in lines.iter().enumerate() { (label(line, at(k), room, class)) } };
    (body, top + lines.len() as f64 * LEADING)
}

/// Draws a straight line.
pub(crate) fn rule(from: Point, to: Point, class: &str) -> Markup {
    html! { line class=(class) x1=(px(from.0)) y1=(px(from.1)) x2=(px(to.0)) y2=(px(to.1)) {} }
}

/// Returns the name of an axis as it is drawn.
pub(crate) fn axis_name(scale: &Scale) -> String {
    let name = &scale.axis.name;
    if scale.axis.log && !name.contains("log scale") { format!("{name} (log\u{a0}scale)") } else { name.clone() }
}

/// Draws a horizontal axis at `bottom` with grid lines up to `top`, and returns where it ends.
pub(crate) fn horizontal_axis(x: &Scale, top: f64, bottom: f64) -> (Markup, f64) {
    let middle = (x.ends.0 + x.ends.1) / 2.0;
    let full = axis_name(x);
    let (name, end) = lines(&full, (centred(&full, middle), bottom + 20.0), WIDTH - 4.0, 2, "middle");
    let body = html! {
        @for tick in x.ticks(|label| (width(label) + 16.0).max(34.0)) {
            @let at = x.place(tick.value);
            (rule((at, top), (at, bottom + 3.0), "grid"))
            (label(&tick.label, (centred(&tick.label, at), bottom + 11.0), WIDTH, "middle faint"))
        }
        (rule((x.ends.0, bottom), (x.ends.1, bottom), "axis"))
        (name)
    };
    (body, end + 3.0)
}

/// Returns the centre nearest to `x` at which a label stays inside the chart and its margin.
fn centred(label: &str, x: f64) -> f64 {
    let half = width(label).min(WIDTH) / 2.0 - MARGIN / 2.0;
    x.clamp(half, WIDTH - half)
}

/// Draws the named pens in wrapped rows from `top` down, and returns where they end.
pub(crate) fn legend<'a>(keys: impl Iterator<Item = (&'a str, Pen)>, top: f64) -> (Markup, f64) {
    let mut named: Vec<(&str, Pen)> = Vec::new();
    for key in keys.filter(|key| !key.0.is_empty()) {
        if !named.contains(&key) {
            named.push(key);
        }
    }
    let more = format!("and {} more", named.len().saturating_sub(MOST_KEYS));
    if named.len() > MOST_KEYS {
        named.truncate(MOST_KEYS);
        named.push((&more, Pen::default()));
    }
    let (mut x, mut row, mut end) = (0.0, top + 3.0, top);
    let mut parts = Vec::new();
    for (name, pen) in named {
        let indent = pen.sample_width() + 5.0;
        if x > 0.0 && x + indent + width(name) > WIDTH {
            (x, row) = (0.0, end + 1.0);
        }
        let (words, below) = lines(name, (x + indent, row), WIDTH - indent, 2, "start");
        parts.extend([pen.sample((x + 1.0, row + LEADING / 2.0)), words]);
        (x, end) = (x + indent + 14.0 + width(name), below);
    }
    (html! { @for part in parts { (part) } }, end + 2.0)
}
