//! A forest's PAC-Bayes certificate: the hard vote of its trees, bounded on the rows out of their bags.
//!
//! The lesson and the bins come from a first part of the rows, which every tree is grown on and which does not count.
//! Each tree leaves each counted row out by a coin. Where rows repeat there are two samples, as in
//! [`hold_out`](mlt_core::split::hold_out), and two coins: one for a row of the first sample, and one for a distinct row
//! of the second with all its copies. A tree is scored on a sample only where that sample's own coin left a row out.
//!
//! Invariant: no coin looks at a row's values or at its number of copies, and nothing that a tree sees depends on the
//! rows that it is scored on.

use mlt_core::parallel::Blocks;
use mlt_core::split::{Evidence, Holdout};
use mlt_core::{Context, Dataset, Dependence, Predictor, Seed, Targets, class_of};
use mlt_trees::{Ensemble, Forest};

use super::Recipe;
use super::lesson::Lesson;
use super::plan::Side;
use super::settings::Fitted;
use crate::certify::words::whole;
use crate::certify::{Basis, Certifier, Claim, Method, Part, Sample};
use crate::model::Estimator;
use crate::prepare::rows::Rows;
use crate::trees::{Record, vote_bound};
use crate::{Certificate, Result};

/// The chance that a coin leaves a row out: with one sample, and with two, which are smaller. Either way a tree gets
/// over half of all rows, and two trees both lack about a fifth. Empirical.
const LEFT_OUT: [f64; 2] = [0.5, 0.7];

/// The coins of one sample.
struct Coins {
    basis: Basis,
    /// The sample, by position among the counted rows.
    positions: Vec<usize>,
    /// For each counted row, the name of the coin that can leave it out.
    names: Vec<Option<u32>>,
    seed: Seed,
    /// A toss below this leaves the row out.
    limit: u64,
}

impl Coins {
    fn of(evidence: &Evidence, rows: usize, dependence: &Dependence<'_>, seed: Seed) -> Vec<Self> {
        let samples = Certifier::new(Claim::Error, evidence).samples(rows, |at| at as f64, |_| true);
        let limit = (LEFT_OUT[usize::from(samples.len() > 1)] * u64::MAX as f64) as u64;
        let coins = |Sample { basis, values }| {
            let name = |at: usize| match dependence {
                Dependence::Copies(units) if basis == Basis::DistinctRows => units[at],
                _ => at as u32,
            };
            let positions = Vec::from_iter(values.iter().map(|&at| at as usize));
            let mut tossed = Vec::from_iter(positions.iter().map(|&at| name(at)));
            tossed.sort_unstable();
            let names = (0..rows).map(|at| Some(name(at)).filter(|own| tossed.binary_search(own).is_ok())).collect();
            Self { basis, positions, names, seed: seed.derive(basis.noun()), limit }
        };
        samples.into_iter().map(coins).collect()
    }

    fn leave_out(&self, tree: usize, at: usize) -> bool {
        self.names[at].is_some_and(|name| self.seed.nth(tree as u64).nth(name.into()).bits() < self.limit)
    }
}

impl Recipe {
    /// Grows the forest on the lesson's rows and the `counted` ones, which then join the lesson's. All are still raw.
    pub(super) fn vote(
        &self,
        lesson: &mut Lesson<'_>,
        main: Side<'_>,
        (counted, holdout): (Rows, Holdout),
        dependence: &Dependence<'_>,
        cx: &Context<'_>,
    ) -> Result<(Fitted, Certificate)> {
        let truth = lesson.outcome.read(&main.target, main.target.cells, &counted)?;
        let (Targets::Classes { labels: first, count }, Targets::Classes { labels, .. }) =
            (lesson.truth.targets(), truth.targets())
        else {
            unreachable!("this bound asks for classes")
        };
        // A class that the first part lacks is in no bag, and is wrong wherever it is scored.
        let is_known = |at: usize| (labels[at] as usize) < count;
        let known = (0..labels.len()).map(|at| if is_known(at) { labels[at] } else { 0 });
        let mut rows = Vec::from_iter(lesson.rows.iter().chain(counted.iter()).map(|row| row as u32));
        let x = lesson.encoder.bind(main.table)?.features(main.table, &rows, false)?;
        let data = Dataset::classes(x, Vec::from_iter(first.iter().copied().chain(known)))?;

        let evidence = holdout.into_evidence();
        let samples = Coins::of(&evidence, labels.len(), dependence, cx.seed().derive("out of bag"));
        let is_in_bag = |tree, row: usize| {
            row.checked_sub(first.len())
                .is_none_or(|at| is_known(at) && !samples.iter().any(|own| own.leave_out(tree, at)))
        };
        let forest = Forest::new().trees(self.trees).leaves(self.leaves).min_leaf(self.min_leaf);
        let fit = forest.fit_vote(&data, &Vec::from_iter(0..first.len() as u32), &is_in_bag, cx)?;

        let (model, trees) = (&fit.model, fit.model.n_trees());
        let part = |coins: &Coins| {
            // Each voter is asked by the code that predicts.
            let record = |tree: usize| {
                let voter = Ensemble::new([model.tree(tree)], model.cells(), model.combine().clone())?;
                let mut scores = vec![0.0; voter.n_outputs()];
                let mut is_wrong = |at: usize| {
                    voter.score_row(data.features().row(first.len() + at), &mut scores);
                    class_of(&scores) != labels[at]
                };
                Ok(Record::new(coins.positions.iter().map(|&at| coins.leave_out(tree, at).then(|| is_wrong(at)))))
            };
            let blocks = Blocks::new(trees, coins.positions.len() * model.work() / trees);
            let records = blocks.map(|trees| Vec::from_iter(trees.map(record))).into_iter().flatten();
            let (upper, n) = vote_bound(&records.collect::<mlt_core::Result<Vec<_>>>()?, self.delta)?;
            Ok(Part { basis: coins.basis, n, upper })
        };
        let parts = samples.iter().map(part).collect::<Result<_>>()?;
        let counting = format!(
            "Classes, preprocessing and bins come from {} of the rows, which do not count. The bound is on the majority \
             vote, and counts the fewest rows that are out of bag for a tree or, in its second order, for a pair of trees.",
            whole(first.len())
        );
        let chosen = "The settings and the seed were chosen before the rows were seen.";
        let independence = Certifier::new(Claim::Error, &evidence).independence();
        let assumptions = independence.into_iter().chain([&counting, chosen]).map(String::from).collect();

        drop(data);
        rows.sort_unstable();
        lesson.rows = Rows::All(main.table.n_rows()).pick(&rows);
        let fitted = self.fitted(fit.map(|model| Estimator::Trees(model.into())), self.model, lesson.scale);
        Ok((fitted, Certificate::of_error(Method::PacBayes, parts, self.delta, assumptions)))
    }
}
