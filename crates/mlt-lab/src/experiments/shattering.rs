//! Growth functions, by counting.
//!
//! A class of VC dimension `d` gives `n` points at most `Σ_{i≤d} C(n, i)` labellings (Sauer, 1972; Shelah, 1972): all
//! `2ⁿ` up to `n = d`, and polynomially many after. Each count is exact for the best `n` points of a pool, and so is at
//! most the growth function on the whole line or plane.

use mlt_core::Result;
use mlt_report::{Axis, Figure, Plot};
use mlt_theory::class::ln_sauer;
use mlt_theory::class::shatter::{Boxes, HalfSpaces, Intervals, Thresholds, growth};

use crate::table::row;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const POINTS: Parameter = Parameter::whole("points", "points in the pool", 12, [5, 15]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "shattering",
    summary: "counted growth functions, against Sauer–Shelah",
    parameters: &[POINTS],
    run,
};

/// The classes, whose VC dimensions are 1, 2, 3 and 4, each with the column of its bound.
const CLASSES: [[&str; 2]; 4] =
    [["thresholds", "d = 1"], ["intervals", "d = 2"], ["half-planes", "d = 3"], ["boxes", "d = 4"]];

fn run(setup: &Setup) -> Result<Outcome> {
    let points = setup.whole(POINTS);
    let line: Vec<i32> = (0..points as i32).collect();
    // No three points of a parabola lie on a line, and boxes shatter the corners of a diamond.
    let parabola: Vec<[i32; 2]> = line.iter().map(|&x| [x, x * x]).collect();
    let mut rng = setup.seed().rng();
    let scattered = std::iter::repeat_with(|| [(); 2].map(|()| rng.below(1999) as i32 - 999));
    let diamond: Vec<_> =
        [[-1000, 0], [1000, 1], [0, -1000], [1, 1000]].into_iter().chain(scattered).take(points).collect();
    let counts = [
        growth(&Thresholds, &line)?,
        growth(&Intervals(1), &line)?,
        growth(&HalfSpaces, &parabola)?,
        growth(&Boxes, &diamond)?,
    ];

    let mut table = Table::new(["points", "all"].iter().chain(CLASSES.as_flattened()).copied().map(Column::whole));
    for n in 1..=points {
        let mut cells = row![n, 1_usize << n];
        for (counts, dimension) in counts.iter().zip(1..) {
            cells.extend(row![counts[n], libm::exp(ln_sauer(n as u64, dimension)?).round()]);
        }
        table.push(cells);
    }

    let mut plot = Plot::new(Axis::new("points").whole(), Axis::new("labellings").log());
    for [class, bound] in CLASSES {
        plot = plot.dots(class, table.points("points", class)).dashed_like("", table.points("points", bound));
    }
    let figure = Figure::new(
        "Growth turns polynomial at the VC dimension",
        plot.line("all labellings", table.points("points", "all")),
    )
    .caption("Dots are counts. Each dashed line is the Sauer–Shelah bound for the class of its colour.");
    Ok(Outcome {
        claim: "A class that cannot shatter d + 1 points gives n points at most C(n, 0) + … + C(n, d) labellings.".into(),
        assumptions: vec![
            format!("Each count is the most labellings of any n points in a pool of {points}, and is followed by the bound for its VC dimension d."),
            "The pool lies on a line for thresholds and intervals, and on a parabola for half-planes. For boxes it is a diamond and random points.".into(),
        ],
        table,
        figures: vec![figure],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_at_most, tables};

    #[test]
    fn classes_shatter_up_to_their_dimension_and_stay_under_sauers_bound() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            for ([class, bound], dimension) in CLASSES.into_iter().zip(1..) {
                assert_at_most(table, class, bound);
                assert_eq!(table.points(class, "all").iter().filter(|(count, all)| count == all).count(), dimension);
            }
            assert_eq!(table.numbers("intervals"), table.numbers("d = 2"));
            // Cover's count.
            assert!(table.points("points", "half-planes").iter().all(|&(n, count)| count == n * n - n + 2.0));
        }
        insta::assert_snapshot!("shattering", tables[0]);
    }
}
