//! Charts with one labelled row for each item, over a horizontal axis.

use maud::{Markup, html};

use crate::draw::{self, Drawing, LEADING, Pen, RIGHT, Scale, WIDTH, px};
use crate::{Axis, text};

const MOST_ROWS: usize = 40;
const MOST_MARKS: usize = 8;
/// The widest labels that stand beside their rows. Wider ones stand above.
const BESIDE: f64 = 140.0;
const ROW: f64 = 19.0;

/// Horizontal bars from 0, in the order given. The first 40 are drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Bars {
    axis: Axis,
    bars: Vec<(String, f64)>,
}

impl Bars {
    /// Starts a chart without bars.
    pub fn new(axis: Axis) -> Self {
        Self { axis, bars: Vec::new() }
    }

    /// Adds a bar, unless the axis cannot show its value. It may be negative.
    #[must_use]
    pub fn bar(mut self, label: impl Into<String>, value: f64) -> Self {
        if self.axis.takes(value) {
            self.bars.push((text::name(label), value));
        }
        self
    }

    pub(crate) fn draw(&self) -> Drawing {
        let bars = &self.bars[..self.bars.len().min(MOST_ROWS)];
        let values = || bars.iter().map(|bar| bar.1);
        // On a log axis, bars start below the least value.
        let base = if self.axis.log { values().fold(f64::INFINITY, f64::min) / 3.0 } else { 0.0 };
        let labels: Vec<[String; 2]> = bars.iter().map(|bar| [bar.0.clone(), self.axis.label(bar.1)]).collect();
        let layout = Layout::new(&labels);
        let x = Scale::new(&self.axis, values().chain([base]), layout.ends);
        let zero = x.place_within(0.0);
        let shapes = html! {
            @for (row, value) in values().enumerate() {
                @let end = x.place_within(value);
                rect class=(if value < 0.0 { "bar c1" } else { "bar c0" })
                    x=(px(zero.min(end))) y=(px(layout.middle(row) - 6.0)) width=(px((end - zero).abs())) height="12" {}
            }
            (draw::rule((zero, 0.0), (zero, layout.bottom()), "axis"))
        };
        layout.draw(&x, &shapes, &[], text::shown(bars.len(), self.bars.len(), "bars"))
    }
}

/// Intervals side by side, each with an estimate, in the order given. The first 40 are drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervals {
    axis: Axis,
    intervals: Vec<(String, [f64; 3])>,
    marks: Vec<(String, f64)>,
}

impl Intervals {
    /// Starts a chart without intervals.
    pub fn new(axis: Axis) -> Self {
        Self { axis, intervals: Vec::new(), marks: Vec::new() }
    }

    /// Adds an interval. An end beyond the axis is drawn open, and one that is NaN is left out.
    ///
    /// Only the estimate is written as a number, since a rounded end could claim more than was proved.
    #[must_use]
    pub fn interval(mut self, label: impl Into<String>, low: f64, estimate: f64, high: f64) -> Self {
        self.intervals.push((text::name(label), [low, estimate, high]));
        self
    }

    /// Adds a vertical reference line. The first 8 are drawn.
    #[must_use]
    pub fn mark(mut self, name: impl Into<String>, x: f64) -> Self {
        if self.axis.takes(x) && self.marks.len() < MOST_MARKS {
            self.marks.push((text::name(name), x));
        }
        self
    }

    pub(crate) fn draw(&self) -> Drawing {
        let intervals = &self.intervals[..self.intervals.len().min(MOST_ROWS)];
        let written = |estimate: f64| if estimate.is_finite() { self.axis.label(estimate) } else { String::new() };
        let labels: Vec<[String; 2]> = intervals.iter().map(|(name, at)| [name.clone(), written(at[1])]).collect();
        let layout = Layout::new(&labels);
        let values = intervals.iter().flat_map(|interval| interval.1).chain(self.marks.iter().map(|mark| mark.1));
        let x = Scale::new(&self.axis, values, layout.ends);
        let shapes = html! {
            @for (row, &(_, [low, estimate, high])) in intervals.iter().enumerate() {
                @let y = layout.middle(row);
                @let known = [low, estimate, high].into_iter().filter(|value| !value.is_nan());
                @let path: Vec<_> = known.map(|value| (x.place_within(value), y)).collect();
                g.c0 {
                    (Pen { colour: Some(0), line: true, ..Pen::default() }.draw(&path, &[]))
                    @for end in [low, high].into_iter().filter(|&end| x.shows(end)) {
                        (draw::rule((x.place(end), y - 5.0), (x.place(end), y + 5.0), "line"))
                    }
                    @if x.shows(estimate) { circle.dots cx=(px(x.place(estimate))) cy=(px(y)) r="3.8" {} }
                }
            }
        };
        let note = text::shown(intervals.len(), self.intervals.len(), "intervals");
        let Drawing { body, height, notes } = layout.draw(&x, &shapes, &self.marks, note);
        // Without a heading, the numbers could be taken for the bounds.
        let body = html! {
            (draw::label("estimate", (WIDTH - 1.0, LEADING / 2.0), WIDTH, "end faint"))
            g transform={ "translate(0 " (LEADING) ")" } { (body) }
        };
        Drawing { body, height: height + LEADING, notes }
    }
}

/// Where rows go, each with a name on the left and a value on the right.
struct Layout<'a> {
    labels: &'a [[String; 2]],
    above: bool,
    ends: (f64, f64),
}

impl<'a> Layout<'a> {
    fn new(labels: &'a [[String; 2]]) -> Self {
        let [names, values] = [0, 1].map(|side| draw::widest(labels.iter().map(|pair| &pair[side])).min(WIDTH / 2.0));
        // Many rows stay compact, at the price of shortened names.
        let above = names > BESIDE && labels.len() <= 24;
        let left = if above { 4.0 } else { names.min(BESIDE) + 8.0 };
        Self { labels, above, ends: (left, RIGHT.min(WIDTH - values.min(80.0) - 8.0)) }
    }

    fn middle(&self, row: usize) -> f64 {
        let pitch = if self.above {
            ROW + LEADING - 2.0
        } else if self.labels.len() <= 6 {
            ROW + 6.0
        } else {
            ROW
        };
        (row + 1) as f64 * pitch - ROW / 2.0 + 2.0
    }

    fn bottom(&self) -> f64 {
        self.middle(self.labels.len().max(1) - 1) + ROW / 2.0 + 2.0
    }

    fn draw(&self, x: &Scale, shapes: &Markup, marks: &[(String, f64)], note: Option<String>) -> Drawing {
        let (axis, end) = draw::horizontal_axis(x, 0.0, self.bottom());
        let keys = marks.iter().enumerate().map(|(k, mark)| (mark.0.as_str(), Pen::guide(k)));
        let (legend, height) = draw::legend(keys, end);
        let left = self.ends.0;
        let body = html! {
            (axis)
            @for (k, mark) in marks.iter().enumerate().filter(|(_, mark)| x.shows(mark.1)) {
                (Pen::guide(k).draw(&[0.0, self.bottom()].map(|y| (x.place(mark.1), y)), &[]))
            }
            (shapes)
            @for (row, [name, value]) in self.labels.iter().enumerate() {
                @let y = self.middle(row);
                @if self.above {
                    (draw::rule((left, y + ROW / 2.0), (WIDTH, y + ROW / 2.0), "grid"))
                    (draw::label(name, (left + 3.0, y - LEADING + 1.0), WIDTH - left - 3.0, "start halo"))
                } @else {
                    (draw::label(name, (left - 7.0, y), left - 8.0, "end"))
                }
                (draw::label(value, (WIDTH - 1.0, y), 80.0, "end faint"))
            }
            (legend)
        };
        Drawing { body, height, notes: note.into_iter().collect() }
    }
}
