//! Charts and pages, read back with an XML parser.

mod axes;
mod charts;
mod pages;

use mlt_report::{Chart, Figure};
use roxmltree::{Document, Node};

fn svg(chart: impl Into<Chart>) -> String {
    Figure::new("Title", chart).svg()
}

/// Reads something from each element of a tag.
fn each<T>(svg: &str, tag: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
    let document = Document::parse(svg).expect("the SVG is well-formed");
    document.descendants().filter(|node| node.has_tag_name(tag)).filter_map(read).collect()
}

fn number(node: Node, attribute: &str) -> Option<f64> {
    node.attribute(attribute)?.parse().ok()
}

fn texts(svg: &str) -> Vec<String> {
    each(svg, "text", |node| node.text().map(String::from))
}

/// Returns the points of each line.
fn lines(svg: &str) -> Vec<Vec<(f64, f64)>> {
    each(svg, "polyline", |node| {
        let numbers: Vec<f64> = node.attribute("points")?.split(' ').map(|word| word.parse().unwrap()).collect();
        Some(numbers.chunks(2).map(|pair| (pair[0], pair[1])).collect())
    })
}

/// Returns the label and the place of each tick on the horizontal axis.
fn ticks(svg: &str) -> Vec<(String, f64)> {
    each(svg, "line", |line| {
        let is_tick = line.attribute("class") == Some("grid") && line.attribute("x1") == line.attribute("x2");
        is_tick.then_some((line.next_sibling()?.text()?.to_owned(), number(line, "x1")?))
    })
}
