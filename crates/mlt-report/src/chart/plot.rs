//! Lines, dots and bands on two axes.

use maud::{Markup, html};

use crate::draw::{self, Drawing, FONT, LEADING, Marker, Pen, Point, RIGHT, Scale, px, thin};
use crate::{Axis, text};

const TOP: f64 = 8.0;
const BOTTOM: f64 = 212.0;
const MOST_SERIES: usize = 100;
/// The points that all the lines of a plot share, and the most that one gets.
const LINE_POINTS: (usize, usize) = (12_000, 1300);
/// The dots that all the series of a plot share.
const DOTS: usize = 3000;
/// More dots than this are drawn small and translucent.
const CROWD: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Line,
    Dashed,
    Guide,
    Steps,
    Dots,
    Rings,
    /// Its points are the low and the high end at each x in turn.
    Band,
    Level,
    Mark,
}

#[derive(Clone, Debug, PartialEq)]
struct Series {
    name: String,
    kind: Kind,
    colour: Option<usize>,
    points: Vec<Point>,
}

/// Series on two axes.
///
/// Each named series has a colour and a place in the legend. Series without a name share one colour, which is grey
/// for dashed lines. Points that an axis cannot show are left out, and long series are thinned, keeping their extremes.
#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

impl Plot {
    /// Starts an empty plot.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, series: Vec::new() }
    }

    /// Adds a solid line, for what was measured.
    #[must_use]
    pub fn line(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Line, points)
    }

    /// Adds a dashed line, for theory and bounds.
    #[must_use]
    pub fn dashed(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Dashed, points)
    }

    /// Adds a dashed line in the colour of the series before it.
    #[must_use]
    pub fn dashed_like(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let colour = self.series.last().and_then(|series| series.colour);
        let mut plot = self.dashed(name, points);
        plot.series.last_mut().into_iter().for_each(|series| series.colour = colour);
        plot
    }

    /// Adds a grey dashed line to compare with, such as a diagonal.
    #[must_use]
    pub fn guide(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Guide, points)
    }

    /// Adds a line that holds each value until the next point.
    #[must_use]
    pub fn steps(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Steps, points)
    }

    /// Adds points that are not joined.
    #[must_use]
    pub fn dots(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Dots, points)
    }

    /// Circles a few points, so that they stand out from everything else.
    #[must_use]
    pub fn rings(self, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Rings, points)
    }

    /// Shades the area given by `(x, low, high)`. An end that is infinite, or 0 on a log axis, reaches the edge.
    #[must_use]
    pub fn band(self, name: impl Into<String>, spans: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let spans = spans.into_iter().filter(|(_, low, high)| !low.is_nan() && !high.is_nan());
        self.with(name, Kind::Band, spans.flat_map(|(x, low, high)| [(x, low), (x, high)]))
    }

    /// Adds a horizontal reference line.
    #[must_use]
    pub fn level(self, name: impl Into<String>, y: f64) -> Self {
        self.with(name, Kind::Level, [(f64::NAN, y)])
    }

    /// Adds a vertical reference line.
    #[must_use]
    pub fn mark(self, name: impl Into<String>, x: f64) -> Self {
        self.with(name, Kind::Mark, [(x, f64::NAN)])
    }

    fn with(mut self, name: impl Into<String>, kind: Kind, points: impl IntoIterator<Item = Point>) -> Self {
        let name = text::name(name);
        let drawn = |&(x, y): &Point| {
            (kind == Kind::Level || self.x.takes(x)) && (matches!(kind, Kind::Mark | Kind::Band) || self.y.takes(y))
        };
        let points = points.into_iter().filter(drawn).collect();
        let earlier = || self.series.iter().take(MOST_SERIES);
        let colour = match kind {
            Kind::Guide | Kind::Rings | Kind::Level | Kind::Mark => None,
            Kind::Dashed if name.is_empty() => None,
            _ => {
                let namesakes = earlier().filter(|series| series.name == name && series.kind != Kind::Dashed);
                let fresh = earlier().filter_map(|series| series.colour).max().map_or(0, |last| last + 1);
                namesakes.filter_map(|series| series.colour).next().or(Some(fresh))
            }
        };
        self.series.push(Series { name, kind, colour, points });
        self
    }

    pub(crate) fn draw(&self) -> Drawing {
        let all: Vec<&Series> = self.series.iter().filter(|series| !series.points.is_empty()).collect();
        let series = &all[..all.len().min(MOST_SERIES)];
        let points = || series.iter().flat_map(|series| &series.points);
        let y = Scale::new(&self.y, points().map(|point| point.1), (BOTTOM, TOP));
        let (side, left) = vertical_axis(&y);
        let x = Scale::new(&self.x, points().map(|point| point.0), (left, RIGHT));
        let (foot, end) = draw::horizontal_axis(&x, TOP, BOTTOM);
        let dots: usize = series.iter().filter(|s| s.kind == Kind::Dots).map(|series| series.points.len()).sum();
        let pens = pens(series, dots > CROWD);
        let (legend, height) = draw::legend(series.iter().map(|series| series.name.as_str()).zip(pens.clone()), end);

        let mut layers: Vec<(&Series, Pen)> = series.iter().copied().zip(pens).collect();
        // Bands go under crowds of dots, those under lines, and lines under single dots.
        layers.sort_by_key(|(series, _)| match series.kind {
            Kind::Band => 0,
            Kind::Dots if dots > CROWD => 1,
            Kind::Dots | Kind::Rings => 3,
            _ => 2,
        });
        let most = |one: &Series| match one.kind {
            Kind::Dots => (DOTS * one.points.len() / dots).max(50),
            _ => (LINE_POINTS.0 / series.len()).min(LINE_POINTS.1),
        };
        // An inner `svg` cuts off what lies beyond the axes, and needs no identifier as a clip path would.
        let [a, b, c, d] = [left - 4.0, TOP - 4.0, RIGHT - left + 8.0, BOTTOM - TOP + 8.0].map(px);
        let body = html! {
            (side) (foot)
            svg x=(a) y=(b) width=(c) height=(d) viewBox={ (a) " " (b) " " (c) " " (d) } {
                @for (series, pen) in layers { (series.draw(pen, &x, &y, most(series))) }
            }
            @if series.is_empty() {
                (draw::label("nothing to draw", ((left + RIGHT) / 2.0, BOTTOM / 2.0), RIGHT, "middle faint halo"))
            }
            (legend)
        };
        let notes = [
            text::shown(series.len(), all.len(), "series"),
            (dots > DOTS).then(|| format!("Showing a sample of the {} points.", text::exact(dots as f64, true))),
        ];
        Drawing { body, height, notes: notes.into_iter().flatten().collect() }
    }
}

/// Draws the vertical axis with its grid lines, and returns where the area for data begins.
fn vertical_axis(y: &Scale) -> (Markup, f64) {
    let ticks = y.ticks(|_| 25.0);
    let name = text::wrap(&draw::axis_name(y), BOTTOM / FONT, 2);
    let left = name.len() as f64 * LEADING + draw::widest(ticks.iter().map(|tick| &tick.label)) + 9.0;
    let body = html! {
        @for (k, line) in name.iter().enumerate() {
            (draw::upright(line, ((k as f64 + 0.5) * LEADING, (TOP + BOTTOM) / 2.0), BOTTOM, "middle"))
        }
        @for tick in &ticks {
            @let at = y.place(tick.value);
            (draw::rule((left - 3.0, at), (RIGHT, at), "grid"))
            (draw::label(&tick.label, (left - 5.0, at), left, "end faint"))
        }
        (draw::rule((left, TOP), (left, BOTTOM), "axis"))
    };
    (body, left)
}

/// Chooses pens. Solid lines carry markers if there are several, and each named dashed line has its own pattern.
fn pens(all: &[&Series], is_crowded: bool) -> Vec<Pen> {
    let solid = |series: &Series| matches!(series.kind, Kind::Line | Kind::Steps) && !series.name.is_empty();
    let several = all.iter().filter(|series| solid(series)).count() > 1;
    let mut dashed: Vec<&str> = Vec::new();
    let mut pens = Vec::new();
    for series in all {
        let plain = Pen { colour: series.colour, ..Pen::default() };
        let lone = series.points.len() == 1;
        let small = |wanted: bool| wanted.then_some(Marker::Small);
        pens.push(match series.kind {
            Kind::Line | Kind::Steps => Pen { line: true, marker: small(lone || (several && solid(series))), ..plain },
            Kind::Dots => Pen { marker: Some(if is_crowded { Marker::Faint } else { Marker::Large }), ..plain },
            Kind::Rings => Pen { marker: Some(Marker::Ring), ..plain },
            Kind::Band => Pen { area: true, ..plain },
            Kind::Dashed | Kind::Guide | Kind::Level | Kind::Mark => {
                let dash = dashed.iter().position(|name| *name == series.name).unwrap_or_else(|| {
                    dashed.push(&series.name);
                    dashed.len() - 1
                });
                Pen { colour: series.colour, marker: small(lone && series.kind == Kind::Dashed), ..Pen::guide(dash) }
            }
        });
    }
    pens
}

impl Series {
    fn draw(&self, pen: Pen, x: &Scale, y: &Scale, most: usize) -> Markup {
        let place = |point: &Point| (x.place(point.0), y.place(point.1));
        let first = self.points[0];
        match self.kind {
            Kind::Level => pen.draw(&[x.ends.0, x.ends.1].map(|end| (end, y.place(first.1))), &[]),
            Kind::Mark => pen.draw(&[y.ends.0, y.ends.1].map(|end| (x.place(first.0), end)), &[]),
            Kind::Dots | Kind::Rings => {
                let shown = self.points.iter().filter(|point| x.shows(point.0) && y.shows(point.1));
                pen.draw(&[], &thin::cloud(shown.map(place).collect(), most))
            }
            Kind::Band => {
                let edge = |end: usize| {
                    let points = self.points.iter().skip(end).step_by(2);
                    thin::line(points.map(|point| (x.place(point.0), y.place_within(point.1))).collect(), most)
                };
                pen.draw(&edge(0).into_iter().chain(edge(1).into_iter().rev()).collect::<Vec<_>>(), &[])
            }
            Kind::Line | Kind::Dashed | Kind::Guide | Kind::Steps => {
                let mut path = thin::line(self.points.iter().map(place).collect(), most);
                let marked = spaced(&path, self.colour.unwrap_or(0));
                if self.kind == Kind::Steps {
                    let corners = path.windows(2).flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]);
                    path = [path[0]].into_iter().chain(corners).collect();
                }
                pen.draw(&path, &marked)
            }
        }
    }
}

/// Picks the points of a line that carry markers: all of a few, else some far apart, staggered between colours.
fn spaced(path: &[Point], colour: usize) -> Vec<Point> {
    if path.len() <= 20 {
        return path.to_vec();
    }
    let mut next = 8.0 + (colour % 4) as f64 * 11.0;
    let far = |point: &Point| {
        let distance = (point.0 - path[0].0).abs();
        let due = distance >= next;
        if due {
            next = distance + 44.0;
        }
        due
    };
    path.iter().copied().filter(far).collect()
}
