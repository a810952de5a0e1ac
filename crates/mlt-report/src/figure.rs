//! A chart with its title, for a page or on its own.

use maud::{Markup, PreEscaped, html};

use crate::draw::{self, MARGIN, WIDTH, px};
use crate::{Chart, text};

pub(crate) const CHART_STYLE: &str = include_str!("style/chart.css");

/// A chart with a title and a caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    title: String,
    caption: String,
    chart: Chart,
}

impl Figure {
    /// Gives a chart its title.
    pub fn new(title: impl Into<String>, chart: impl Into<Chart>) -> Self {
        Self { title: text::name(title), caption: String::new(), chart: chart.into() }
    }

    /// Sets the text that says how to read the chart.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: text::clean(caption, text::PROSE), ..self }
    }

    /// Returns the title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Returns an SVG file of the title and the chart, on white. The caption becomes its description.
    pub fn svg(&self) -> String {
        let chart = self.chart.draw();
        // Bold letters are wider.
        let (heading, top) = draw::lines(&self.title, (0.0, 0.0), WIDTH / 1.15, 3, "start bold");
        let (notes, end) = draw::lines(&chart.notes.join(" "), (0.0, chart.height), WIDTH, 3, "start faint");
        let (width, height) = (WIDTH + 2.0 * MARGIN, px(top + 4.0 + end + 2.0 * MARGIN));
        let file = html! {
            svg.chart xmlns="http://www.w3.org/2000/svg" role="img" aria-label=(self.title)
                width=(2.0 * width) height=(2.0 * height) viewBox={ "0 0 " (width) " " (height) } {
                title { (self.title) }
                desc { (self.caption) }
                style { (PreEscaped(CHART_STYLE)) }
                rect width=(width) height=(height) fill="#fff" {}
                g transform={ "translate(" (MARGIN) " " (MARGIN) ")" } {
                    (heading)
                    g transform={ "translate(0 " (px(top + 4.0)) ")" } { (chart.body) (notes) }
                }
            }
        };
        file.into_string() + "\n"
    }

    pub(crate) fn markup(&self) -> Markup {
        let chart = self.chart.draw();
        html! {
            figure {
                h3 { (self.title) }
                svg.chart role="img" aria-label=(self.title) viewBox={ "0 0 " (WIDTH) " " (px(chart.height)) } {
                    title { (self.title) }
                    (chart.body)
                }
                @if !self.caption.is_empty() || !chart.notes.is_empty() {
                    figcaption { (self.caption) @for note in &chart.notes { " " (note) } }
                }
            }
        }
    }
}
