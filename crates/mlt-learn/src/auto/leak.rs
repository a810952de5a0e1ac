//! Finding a column that alone predicts the target almost perfectly, and so may be a leak.
//!
//! Each row is predicted by the row nearest to it in that column. Only one of each set of copies or group takes part.

use std::collections::HashSet;

use mlt_core::parallel::Blocks;
use mlt_core::{Dataset, Dependence, Row, Seed, Targets, split};

const ROWS: (usize, usize) = (30, 2_000);
const MOST_COLUMNS: usize = 2_000;
/// A column is suspect if its loss is below this share of that of a random other row: for classes, and for numbers.
const SUSPECT: (f64, f64) = (0.03, 0.01);
/// With fewer rows than this that differ from a random other one, a perfect column may be chance.
const LEAST_DIFFERING: usize = 10;

/// Returns the suspect cells of a row, where there are several: numbers first, and then categories.
pub fn suspects(data: &Dataset<'_>, seed: Seed) -> Vec<usize> {
    let (x, mut rows) = (data.features(), Vec::from_iter(0..data.n_rows()));
    seed.derive("leaks").rng().shuffle(&mut rows);
    if let Dependence::Copies(units) | Dependence::Groups(units) = split::dependence_of(data) {
        let mut seen = HashSet::new();
        rows.retain(|&row| seen.insert(units[row]));
    }
    rows.truncate(ROWS.1);
    let width = if x.is_sparse() { x.indicator_columns().start } else { x.entries_per_row() };
    if rows.len() < ROWS.0 || x.n_columns() < 2 || (!x.is_sparse() && width < 2) || width > MOST_COLUMNS {
        return Vec::new();
    }
    let mut cells = vec![0.0; rows.len() * width];
    for (&row, out) in rows.iter().zip(cells.chunks_exact_mut(width.max(1))) {
        match x.row(row) {
            Row::Coded { numbers, codes } => out.copy_from_slice(&[numbers, codes].concat()),
            row => row.for_each(|column, value| out.get_mut(column).into_iter().for_each(|out| *out = value)),
        }
    }

    let unit = crate::select::unit_of(data.targets());
    let loss = |a: usize, b: usize| match data.targets() {
        Targets::Classes { labels, .. } => f64::from(labels[rows[a]] != labels[rows[b]]),
        Targets::Numbers(values) => (values[rows[a]] / unit - values[rows[b]] / unit).powi(2),
    };
    let by_chance = || (0..rows.len()).map(|at| loss(at, (at + 1) % rows.len()));
    if by_chance().filter(|&loss| loss > 0.0).count() < LEAST_DIFFERING {
        return Vec::new();
    }
    let allowed =
        by_chance().sum::<f64>() * if let Targets::Classes { .. } = data.targets() { SUSPECT.0 } else { SUSPECT.1 };
    let is_suspect = |&column: &usize| {
        // Missing values sort to the end, together.
        let value = |at: usize| Some(cells[at * width + column]).filter(|value| !value.is_nan()).unwrap_or(f64::MAX);
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let nearest = |place: usize| {
            let beside = [place.wrapping_sub(1), place + 1].into_iter().filter_map(|place| order.get(place).copied());
            let distance = |other: &usize| (value(*other) - value(order[place])).abs();
            beside.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("there are other rows")
        };
        (0..order.len()).map(|place| loss(order[place], nearest(place))).sum::<f64>() <= allowed
    };
    Blocks::new(width, 200 * rows.len()).map(|columns| Vec::from_iter(columns.filter(is_suspect))).concat()
}
