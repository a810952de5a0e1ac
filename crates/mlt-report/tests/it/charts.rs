use base64::prelude::{BASE64_STANDARD, Engine};
use mlt_core::Shape;
use mlt_report::{Axis, Bars, Chart, Figure, Gallery, Grid, Intervals, Plot};

use crate::{each, lines, number, svg, texts, ticks};

fn plot() -> Plot {
    Plot::new(Axis::new("x"), Axis::new("y"))
}

/// Returns a chart of each kind, with `name` as every text and `values` as the data.
pub fn every_kind(name: &str, values: &[f64], axis: fn(Axis) -> Axis) -> Vec<Chart> {
    let axis = || axis(Axis::new(name));
    let points = || values.iter().map(|&value| (value, value));
    let plot = Plot::new(axis(), axis()).line(name, points()).dashed_like(name, points()).steps(name, points());
    let plot = plot
        .dots(name, points())
        .rings(name, points())
        .guide(name, points())
        .band(name, points().map(|(x, y)| (x, -y, y)));
    let labels = || values.iter().map(|_| name);
    vec![
        values.iter().fold(plot, |plot, &value| plot.level(name, value).mark(name, value)).into(),
        values.iter().fold(Bars::new(axis()), |bars, &value| bars.bar(name, value)).into(),
        values.iter().fold(Intervals::new(axis()), |all, &x| all.interval(name, -x, x, 2.0 * x).mark(name, x)).into(),
        Grid::new(name, name, labels(), labels(), values.iter().copied().cycle().take(400)).into(),
        values.iter().fold(Gallery::new(Shape::grey(1, 2)), |all, &value| all.image(name, &[value, 0.0])).into(),
    ]
}

#[test]
fn hostile_text_stays_text() {
    let name = "</text><script>\"&\u{0}\u{1b}\u{ffff}\u{202e}]]>";
    for chart in every_kind(name, &[1.0, 2.0], |axis| axis) {
        let file = Figure::new(name, chart).caption(name).svg();
        assert!(each(&file, "script", |_| Some(())).is_empty());
        assert!(texts(&file).contains(&"</text><script>\"&]]>".to_owned()));
    }
}

#[test]
fn odd_data_give_finite_coordinates() {
    let odd = [0.0, 5e-324, -5e-324, 1e-310, 1.0, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];
    let sets = odd.iter().flat_map(|&a| odd.iter().map(move |&b| vec![a, b])).chain([vec![]]);
    for values in sets {
        for axis in [|axis| axis, Axis::log, Axis::percent, Axis::whole] {
            for file in every_kind("name", &values, axis).into_iter().map(svg) {
                let drawn = file.split("base64").next().unwrap();
                assert!(!drawn.contains("NaN") && !drawn.contains("inf"), "{values:?}: {file}");
            }
        }
    }
}

#[test]
fn a_thinned_line_keeps_its_spikes() {
    let height = |k| [(123_457, 1.0), (150_001, -1.0)].iter().find(|spike| spike.0 == k).map_or(0.0, |spike| spike.1);
    let thinned = lines(&svg(plot().line("", (0..200_000).map(|k| (f64::from(k), height(k)))))).remove(0);
    let exact =
        lines(&svg(plot().line("", [0, 123_457, 150_001, 199_999].map(|k| (f64::from(k), height(k)))))).remove(0);
    assert!(thinned.len() < 1500 && exact.iter().all(|point| thinned.contains(point)));
}

#[test]
fn bars_run_from_zero_to_their_values() {
    let file = svg(Bars::new(Axis::new("x")).bar("up", 4.0).bar("down", -2.0));
    let at = |label: &str| ticks(&file).into_iter().find(|tick| tick.0 == label).unwrap().1;
    let bars = each(&file, "rect", |bar| Some([number(bar, "x")?, number(bar, "x")? + number(bar, "width")?]));
    assert_eq!(bars.len(), 2);
    for (drawn, label) in bars.concat().into_iter().zip(["0", "4", "−2", "0"]) {
        assert!((drawn - at(label)).abs() < 0.2, "{label} is at {drawn}");
    }
}

#[test]
fn a_long_label_is_whole_in_its_tooltip() {
    let name = "long ".repeat(40) + "end";
    let file = svg(Bars::new(Axis::new("x")).bar(&name, 1.0));
    assert!(texts(&file).iter().any(|text| text.starts_with("long") && text.contains('…') && text.ends_with("end")));
    assert!(each(&file, "title", |title| title.text().map(String::from)).contains(&name));
}

#[test]
fn a_large_grid_keeps_its_largest_classes_on_the_diagonal() {
    let labels = || (0..50).map(|class| format!("c{class}"));
    let counts = (0..2500).map(|at| if at / 50 == at % 50 { f64::from(at / 50) } else { 0.0 });
    let file = svg(Grid::new("truth", "guess", labels(), labels(), counts));
    let cells = each(&file, "title", |title| title.text().filter(|text| !text.ends_with(": 0")).map(String::from));
    assert_eq!(cells[1..], (30..50).map(|class| format!("c{class} → c{class}: {class}")).collect::<Vec<_>>());
    assert!(texts(&file).concat().contains("Showing 20 of 50 rows"));
}

fn decoded(gallery: Gallery) -> (u32, Vec<u8>) {
    let uri = each(&svg(gallery), "image", |image| image.attribute("href").map(String::from)).remove(0);
    let bytes = BASE64_STANDARD.decode(uri.strip_prefix("data:image/png;base64,").unwrap()).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut pixels).unwrap().width, pixels)
}

#[test]
fn images_keep_their_pixels() {
    let colour = Gallery::new(Shape { height: 1, width: 2, channels: 3 }).image("", &[1.0, 0.0, 0.2, 0.0, 0.4, 0.0]);
    assert_eq!(decoded(colour), (2, vec![255, 0, 51, 0, 102, 0]));
    let signed = Gallery::new(Shape::grey(3, 1)).signed().image("", &[-7.0, 0.0, 7.0]);
    assert_eq!(decoded(signed), (1, vec![0, 114, 178, 255, 255, 255, 213, 94, 0]));
    let ramp: Vec<f64> = (0..96).map(f64::from).collect();
    let (width, shrunk) = decoded(Gallery::new(Shape::grey(1, 96)).image("", &ramp));
    assert_eq!((width, shrunk[0], shrunk[3], shrunk[143]), (48, 0, 5, 255));
}
