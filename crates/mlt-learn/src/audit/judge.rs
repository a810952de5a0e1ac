//! From the collected rows to certificates and comparisons.

use mlt_core::split::Evidence;
use mlt_core::{check, metrics};
use mlt_theory::{Budget, Looks, is_plainly_ordered};

use super::answers::is_missing;
use super::ledger::{File, NO_GROUP, Series};
use super::{Compared, Findings, Judged, Ledger};
use crate::certify::words::{count, some_of};
use crate::certify::{Certifier, Claim, Reading};
use crate::prepare::levels::Levels;
use crate::prepare::profile::are_slips;
use crate::prepare::target::FEW_CLASSES;
use crate::{Error, Result, Task};

/// Every pair is compared, so the work grows with the square of this.
const MOST_COLUMNS: usize = 200;
/// The columns that get a confidence sequence, and the rows or groups that their sequences follow in all.
const TRACED: (usize, usize) = (6, 120_000);

impl Ledger<'_> {
    /// Judges every column, and compares every pair.
    ///
    /// # Errors
    /// If a column is in no file; if no row has a truth; if the files share no id; if a column's classes are spelt in
    /// another way than the truth's; or if an anytime bound is asked of rows that are plainly not in random order.
    pub fn certify(self) -> Result<Findings> {
        self.judge(false)
    }

    /// Is [`certify`](Self::certify), with a [`Judged::sequence`] for each of the first six columns.
    ///
    /// All readings of all sequences hold at once with probability `1 − delta`. An anytime audit follows the rows in their
    /// order, and ends at its certificate. Any other follows a bounded number of rows or groups in a seeded random order,
    /// and that is a claim apart from the certificate. Errors of unknown range have no sequence.
    ///
    /// # Errors
    /// As [`certify`](Self::certify).
    pub fn certify_traced(self) -> Result<Findings> {
        self.judge(true)
    }

    fn judge(mut self, is_traced: bool) -> Result<Findings> {
        let (audit, mut notices) = (self.audit, Vec::new());
        (self.ids, self.group_names) = Default::default();
        self.searches.iter_mut().try_for_each(|(_, failure)| failure.take().map_or(Ok(()), Err))?;
        check::within("columns to judge", self.series.len(), MOST_COLUMNS)?;
        self.name_series();
        let blank = count(self.blank_lines, "blank line");
        notices.extend(
            (self.blank_lines > 0)
                .then(|| format!("In a file of one column, a blank line is a missing value: {blank}.")),
        );
        self.check_join(&mut notices)?;
        let skipped = self.skip_rows_without_truth();
        check::enough("a certificate", "row with a value", 1, self.rows)?;
        if self.groups.contains(&NO_GROUP) {
            return Err(Error::Audit("some ids occur only in files without the --group column".into()));
        }

        if let Some(truths) = self.truths.truths() {
            self.truths.respell(&mut self.truth, truths);
            self.series.iter_mut().for_each(|series| series.seen.respell(&mut series.values, truths));
        }
        let claim = self.claim(&mut notices)?;
        let (classes, labels) = self.classes(claim)?;
        let missing: Vec<usize> =
            self.series.iter_mut().map(|series| to_losses(claim, &self.truth, &mut series.values)).collect();
        if audit.anytime {
            self.check_order(claim, &labels)?;
        }
        self.truth = Vec::new();

        let evidence = if audit.group.is_some() { Evidence::groups(&self.groups, audit.seed) } else { Evidence::Rows };
        let looks = if audit.anytime { Looks::Anytime } else { Looks::Once };
        let sharing = |claims: usize| -> Result<Certifier<'_>> {
            Ok(Certifier::new(claim, &evidence)
                .seed(audit.seed)
                .looks(looks)
                .delta(Budget::new(audit.delta).split(claims)?))
        };
        let (mut results, mut comparisons, columns) = (Vec::new(), Vec::new(), self.series.len());
        for (at, (Series { name, values, .. }, missing)) in self.series.iter().zip(missing).enumerate() {
            let each = sharing(columns)?;
            let certificate = if classes.is_empty() {
                each.certify(values)?
            } else {
                each.certify_classes(values, &labels, &classes)?
            };
            let mut certificate = certificate.expect("rows and groups get a certificate");
            certificate
                .assumptions
                .extend((skipped > 0).then(|| "Whether a row has a truth is unrelated to its error.".into()));
            let is_regression = matches!(claim, Claim::Quantile { .. } | Claim::Rmse { .. }) && missing == 0;
            let rmse = is_regression.then(|| metrics::rmse(values, &vec![0.0; values.len()]).ok()).flatten();
            let (estimate, sequence) = (each.estimate(values), Vec::new());
            results.push(Judged { name: name.clone(), estimate, rmse, missing, certificate, sequence });
            for other in &self.series[at + 1..] {
                let comparison = sharing(columns * (columns - 1) / 2)?.compare(values, &other.values)?;
                comparisons.push(Compared { a: name.clone(), b: other.name.clone(), comparison });
            }
        }
        let traced = if is_traced { columns.min(TRACED.0) } else { 0 };
        for (result, series) in results.iter_mut().zip(&mut self.series).take(traced) {
            result.sequence = sharing(columns)?.sequence(&mut series.values, TRACED.1 / traced, audit.seed)?;
            if audit.anytime && result.sequence.last().is_some_and(|last| last.units < self.rows) {
                let (estimate, bound) = (result.estimate, result.certificate.bound());
                result.sequence.push(Reading { units: self.rows, estimate, bound });
            }
        }
        let (rows, delta, higher_is_better) = (self.rows, audit.delta.get(), !audit.gains.is_empty());
        Ok(Findings { rows, skipped, delta, higher_is_better, results, comparisons, notices })
    }

    /// Orders the columns as they were asked for, and tells apart those of one name by their files.
    fn name_series(&mut self) {
        self.series.sort_by_key(|series| series.source);
        let names: Vec<(String, usize)> =
            self.series.iter().map(|series| (series.name.clone(), series.source.1)).collect();
        for Series { name, source: (_, file), .. } in &mut self.series {
            if names.iter().any(|other| other.0 == *name && other.1 != *file) {
                *name = format!("{}:{name}", self.files[*file].name);
            }
        }
    }

    fn check_join(&mut self, notices: &mut Vec<String>) -> Result<()> {
        if self.files.len() < 2 {
            return Ok(());
        }
        self.files.iter_mut().for_each(|file| file.has_row.resize(self.rows, false));
        let first = &self.files[0];
        for File { name, has_row, rows, first_id, .. } in &self.files {
            if !has_row.iter().zip(&first.has_row).any(|(&here, &there)| here && there) {
                let (other, other_id) = (&first.name, &first.first_id);
                return Err(Error::Audit(format!(
                    "{other} and {name} share no id: they start with `{other_id}` and `{first_id}`"
                )));
            }
            let unmatched = count(self.rows - rows, "id");
            notices.extend(
                (*rows < self.rows).then(|| format!("Unmatched: {name} lacks {unmatched} that another file has.")),
            );
        }
        Ok(())
    }

    /// Drops the rows that nobody labelled, and counts them. But a file of results that leaves out an id, truth and all,
    /// may have left out a failure: such a row stays, and is wrong in every column.
    fn skip_rows_without_truth(&mut self) -> usize {
        if !self.truth.iter().any(|&truth| is_missing(truth)) {
            return 0;
        }
        let with_truth = || self.files.iter().filter(|file| file.has_truth);
        let holds_results = self.series.iter().any(|series| self.files[series.source.1].has_truth);
        let left_out =
            |row: usize| self.files.len() > 1 && holds_results && !with_truth().any(|file| file.has_row[row]);
        let kept: Vec<bool> = (0..self.rows).map(|row| !is_missing(self.truth[row]) || left_out(row)).collect();
        self.series.iter_mut().for_each(|series| keep(&mut series.values, &kept));
        keep(&mut self.truth, &kept);
        keep(&mut self.groups, &kept);
        std::mem::replace(&mut self.rows, self.truth.len()) - self.rows
    }

    /// Decides what to bound, by the kinds of value and never by how right they are.
    fn claim(&mut self, notices: &mut Vec<String>) -> Result<Claim> {
        let (audit, truths) = (self.audit, &self.truths);
        if let (None, Some((low, high))) = (&audit.truth, audit.range) {
            return Ok(if audit.gains.is_empty() { Claim::Loss { low, high } } else { Claim::Gain { low, high } });
        }
        let are_whole = truths.fractions(self.is_percent) == 0;
        let is_numeric = are_slips(truths.texts, truths.numbers, are_whole);
        let are_few = truths.spellings.len() <= FEW_CLASSES && are_whole;
        // A stray fraction among classes is just a wrong class.
        let predicts_fractions =
            self.series.iter().any(|Series { seen, .. }| 2 * seen.fractions(self.is_percent) > seen.numbers);
        let task = match audit.task.or(audit.range.map(|_| Task::Regression)) {
            Some(task) => task,
            None if !is_numeric || (are_few && !predicts_fractions) => Task::Classification,
            None if are_few && truths.spellings.len() <= 2 => {
                let problem = "the truth is classes, but the predictions are fractions; turn them into classes, or pass --task regression";
                return Err(Error::Audit(problem.into()));
            }
            None => {
                let doubt = "The values are judged as numbers. If they are classes, or must match exactly, pass --task classification.";
                notices.extend((are_whole && !predicts_fractions).then(|| doubt.into()));
                Task::Regression
            }
        };
        match task {
            Task::Classification if audit.task.is_some() => Ok(Claim::Error),
            Task::Classification => {
                let slip = self.unfit_for_numbers.take().filter(|_| is_numeric);
                self.unfit_for_classes.take().or(slip).map_or(Ok(Claim::Error), Err)
            }
            Task::Regression if audit.anytime && audit.range.is_none() => {
                Err(Error::Audit("the truth is numbers, whose errors have no anytime bound without --range".into()))
            }
            Task::Regression => {
                let claim =
                    audit.range.map_or(Claim::QUANTILE, |(low, high)| Claim::Rmse { worst: (high - low).next_up() });
                self.unfit_for_numbers.take().map_or(Ok(claim), Err)
            }
        }
    }

    /// Returns the classes with each row's, where they are few enough to list.
    fn classes(&self, claim: Claim) -> Result<(Vec<String>, Vec<u32>)> {
        let spellings = &self.truths.spellings;
        if claim != Claim::Error || !self.truths.is_listed() {
            return Ok((Vec::new(), Vec::new()));
        }
        let levels = Levels::sorted(spellings.values().cloned().collect());
        for Series { name, seen, .. } in &self.series {
            let disjoint = seen.is_listed() && !seen.spellings.keys().any(|answer| spellings.contains_key(answer));
            // Where all truths are one class, every prediction may simply be wrong, unless it is of another kind.
            let is_odd =
                spellings.len() > 1 || (seen.texts == 0) != (self.truths.texts == 0) && seen.spellings.len() > 1;
            if disjoint && !seen.spellings.is_empty() && is_odd {
                let (own, true_ones) = (some_of(&Vec::from_iter(seen.spellings.values())), some_of(levels.names()));
                return Err(Error::Audit(format!(
                    "no prediction in `{name}` is a true class: it has {own}, where the truth has {true_ones}"
                )));
            }
        }
        let unknown = levels.len() as u32;
        let by_answer: Vec<(u64, u32)> =
            spellings.iter().map(|(&answer, name)| (answer, levels.of_text(name).unwrap_or(unknown))).collect();
        let label = |truth: &f64| {
            by_answer.binary_search_by_key(&truth.to_bits(), |entry| entry.0).map_or(unknown, |at| by_answer[at].1)
        };
        Ok((levels.names().to_vec(), self.truth.iter().map(label).collect()))
    }

    fn check_order(&self, claim: Claim, labels: &[u32]) -> Result<()> {
        let truth_is_ordered = || match claim {
            Claim::Error => is_plainly_ordered(&labels.iter().map(|&label| label.into()).collect::<Vec<f64>>()),
            _ => {
                is_plainly_ordered(&self.truth.iter().copied().filter(|truth| truth.is_finite()).collect::<Vec<f64>>())
            }
        };
        let by_result = self.series.iter().find(|series| is_plainly_ordered(&series.values));
        let by = by_result
            .map(|series| format!("the results of `{}`", series.name))
            .or_else(|| truth_is_ordered().then(|| "the truth".into()));
        by.map_or(Ok(()), |by| {
            Err(Error::Audit(format!(
                "the rows are plainly not in random order: they are sorted or clustered by {by}. --anytime needs them as they \
                 arrived from one unchanging source; without it, order does not matter"
            )))
        })
    }
}

fn keep<T>(values: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    values.retain(|_| kept.next() == Some(&true));
}

/// Replaces each answer by its value under the claim, and counts those that are missing or unusable.
fn to_losses(claim: Claim, truth: &[f64], answers: &mut [f64]) -> usize {
    let (worst, mut missing) = (claim.ends().1, 0);
    for (row, answer) in answers.iter_mut().enumerate() {
        let unusable = if claim == Claim::Error { is_missing(*answer) } else { !answer.is_finite() };
        missing += usize::from(unusable);
        *answer = match (claim, truth.get(row)) {
            _ if unusable => worst,
            (_, None) => *answer,
            (Claim::Error, Some(truth)) => f64::from(truth.to_bits() != answer.to_bits()),
            (_, Some(truth)) if truth.is_nan() => worst,
            (_, Some(truth)) => (truth - *answer).abs(),
        };
    }
    missing
}
