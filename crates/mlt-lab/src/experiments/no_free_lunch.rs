//! No learner is better than another on average over all labellings (Wolpert, 1996).
//!
//! Predictions depend on the labels of the seen points alone. Each unseen point takes either label in half of the
//! labellings that agree there, so the mean error on unseen points is exactly ½. Every labelling is enumerated.

use mlt_core::{Dataset, Features, Result};
use mlt_learn::Neighbours;
use mlt_report::{Axis, Figure, Plot};
use mlt_trees::Cart;

use crate::classify::fit_and_predict;
use crate::table::row;
use crate::trials::mean;
use crate::{Column, Experiment, Outcome, Parameter, Setup, Table};

const SEEN: Parameter = Parameter::whole("seen", "points to train on", 7, [3, 10]);
const UNSEEN: Parameter = Parameter::whole("unseen", "points to predict", 5, [1, 8]);

pub const EXPERIMENT: Experiment = Experiment {
    name: "no-free-lunch",
    summary: "every learner averages ½ on unseen points, over all labellings",
    parameters: &[SEEN, UNSEEN],
    run,
};

type Rule = fn(&Dataset<'_>, &Features<'_>) -> Result<Vec<u32>>;

const NEAREST: Rule = |train, x| fit_and_predict(&Neighbours::new().neighbors(1), train, x);
const LEARNERS: [(&str, Rule); 4] = [
    ("nearest neighbour", NEAREST),
    ("one split", |train, x| fit_and_predict(&Cart::new().leaves(2), train, x)),
    ("always 0", |_, x| Ok(vec![0; x.n_rows()])),
    ("opposite of nearest", |train, x| Ok(NEAREST(train, x)?.iter().map(|class| 1 - class).collect())),
];

fn run(setup: &Setup) -> Result<Outcome> {
    let points = setup.whole(SEEN) + setup.whole(UNSEEN);
    let mut order: Vec<usize> = (0..points).collect();
    setup.seed().rng().shuffle(&mut order);
    let (seen, unseen) = order.split_at(setup.whole(SEEN));

    let mut table = Table::new([
        Column::text("learner"),
        Column::fixed("smooth labellings", 3),
        Column::fixed("rough labellings", 3),
        Column::fixed("all labellings", 3),
    ]);
    let mut plot =
        Plot::new(Axis::new("changes of label along the line").whole(), Axis::new("error on unseen points").percent());
    for (name, rule) in LEARNERS {
        let mistakes = mistakes_by_changes(rule, seen, unseen)?;
        let error = |kinds: &[Vec<f64>]| mean(kinds.iter().flatten().copied()) / unseen.len() as f64;
        table.push(row![name, error(&mistakes[..2]), error(&mistakes[points - 2..]), error(&mistakes)]);
        plot = plot.line(name, (0..points).map(|changes| (changes as f64, error(&mistakes[changes..=changes]))));
    }
    let figure = Figure::new("What a learner wins on some labellings, it loses on others", plot.level("", 0.5))
        .caption("Weighted by the number of labellings with each count of changes, every curve averages 50%.");
    Ok(Outcome {
        claim:
            "Averaged over all labellings, every learner is wrong on exactly half of the points that it has not seen."
                .into(),
        assumptions: vec![
            format!(
                "Of {points} points on a line, {} are chosen at random to train on. All {} labellings count equally.",
                seen.len(),
                1 << points
            ),
            "A smooth labelling changes at most once along the line; a rough one stays the same at most once.".into(),
        ],
        table,
        figures: vec![figure],
    })
}

/// Returns the mistakes on `unseen` under each labelling, grouped by how often the label changes along the line.
fn mistakes_by_changes(rule: Rule, seen: &[usize], unseen: &[usize]) -> Result<Vec<Vec<f64>>> {
    let points = seen.len() + unseen.len();
    let features = |at: &[usize]| Features::dense(Vec::from_iter(at.iter().map(|&at| at as f64)), at.len(), 1);
    let (train, test) = (features(seen)?, features(unseen)?);
    // Bit `i` of a labelling is the class of point `i`.
    let spread = |bits: u32, at: &[usize]| at.iter().zip(0..).map(|(at, bit)| (bits >> bit & 1) << at).sum::<u32>();
    let mut mistakes = vec![Vec::new(); points];
    for known in (0..1 << seen.len()).map(|bits| spread(bits, seen)) {
        let classes: Vec<u32> = seen.iter().map(|at| known >> at & 1).collect();
        let predicted = rule(&Dataset::classes(train.view(), classes)?, &test)?;
        let predicted: u32 = predicted.iter().zip(unseen).map(|(class, at)| class << at).sum();
        for hidden in (0..1 << unseen.len()).map(|bits| spread(bits, unseen)) {
            let labelling = known | hidden;
            let changes = (labelling ^ labelling >> 1) & ((1 << (points - 1)) - 1);
            mistakes[changes.count_ones() as usize].push((predicted ^ hidden).count_ones().into());
        }
    }
    Ok(mistakes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tables;

    #[test]
    fn every_learner_averages_exactly_one_half_though_they_differ_on_smooth_labellings() {
        let tables = tables(EXPERIMENT);
        for table in &tables {
            assert_eq!(table.numbers("all labellings"), [0.5; 4]);
            let smooth = table.numbers("smooth labellings");
            assert!(smooth[0] < 0.3 && smooth[3] > 0.7, "{table}");
        }
        insta::assert_snapshot!("no-free-lunch", tables[0]);
    }
}
