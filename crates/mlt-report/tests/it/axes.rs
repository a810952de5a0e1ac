use mlt_report::{Axis, Plot};

use crate::{lines, svg, ticks};

fn spanning(axis: Axis, low: f64, high: f64) -> String {
    svg(Plot::new(axis, Axis::new("y")).line("", [(low, 0.0), (high, 1.0)]))
}

fn labels(axis: Axis, low: f64, high: f64) -> String {
    ticks(&spanning(axis, low, high)).into_iter().map(|tick| tick.0).collect::<Vec<_>>().join(" ")
}

#[test]
fn ticks_are_round() {
    let x = || Axis::new("x");
    assert_eq!(labels(x(), 0.1, 0.7), "0.1 0.2 0.3 0.4 0.5 0.6 0.7");
    assert_eq!(labels(x(), -20_000.0, 20_000.0), "−20,000 −10,000 0 10,000 20,000");
    assert_eq!(labels(x().percent(), 0.0, 0.07), "0% 1% 2% 3% 4% 5% 6% 7%");
    assert_eq!(labels(x().whole(), 1.0, 3.0), "1 2 3");
    assert_eq!(labels(x().log(), 1.0, 1e4), "1 10 100 1000 10,000");
    assert_eq!(labels(x().log(), 10.0, 200.0), "10 20 50 100 200");
    assert_eq!(labels(x().log(), 1e-15, 1.0), "1e−15 1e−12 1e−9 1e−6 1e−3 1");
}

#[test]
fn labels_tell_the_truth_about_data_of_any_size() {
    let sizes = [1e-300, 3e-17, 0.004, 0.3, 1.0, 1.000_001, 7.0, 11.0, 365.0, 1e9, 1e9 + 5.0, 1e300, f64::MAX];
    let values: Vec<f64> = sizes.iter().flat_map(|&size| [size, -size]).chain([0.0]).collect();
    for (low, high) in values.iter().flat_map(|&low| values.iter().map(move |&high| (low, high))) {
        for log in [false, true].into_iter().filter(|&log| low <= high && (!log || low > 0.0)) {
            let chart = spanning(if log { Axis::new("x").log() } else { Axis::new("x") }, low, high);
            let ticks = ticks(&chart);
            assert!((2..=11).contains(&ticks.len()), "{low:e} to {high:e}, log {log}: {ticks:?}");
            let along = |value: f64| if log { value.ln() } else { value / 4.0 };
            let read = |tick: &(String, f64)| along(tick.0.replace('−', "-").replace(',', "").parse().unwrap());
            let (first, last) = (&ticks[0], &ticks[ticks.len() - 1]);
            for (value, drawn) in [low, high].into_iter().zip(&lines(&chart)[0]) {
                let expected = first.1 + (along(value) - read(first)) / (read(last) - read(first)) * (last.1 - first.1);
                // Coordinates are rounded to 0.1, which grows when two near ticks are extended to an end.
                assert!((expected - drawn.0).abs() < 0.6, "{value:e} is at {drawn:?} among {ticks:?}");
            }
        }
    }
}

#[test]
fn values_without_a_place_are_left_out() {
    let points = [(1.0, 1.0), (0.0, 1.0), (2.0, f64::NAN), (f64::INFINITY, 1.0), (-1.0, 1.0), (3.0, 2.0)];
    assert_eq!(lines(&svg(Plot::new(Axis::new("x").log(), Axis::new("y")).line("", points)))[0].len(), 2);
}

#[test]
fn impossible_ranges_are_ignored() {
    for (low, high) in [(5.0, 1.0), (2.0, 2.0), (f64::NAN, 1.0), (0.0, 10.0), (1.0, f64::INFINITY)] {
        assert_eq!(labels(Axis::new("x").log().range(low, high), 1.0, 1e3), labels(Axis::new("x").log(), 1.0, 1e3));
    }
}
