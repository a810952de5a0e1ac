//! Fitting: the steps in their order.

use mlt_core::table::Table;
use mlt_core::{Context, Fit, check};

use super::assess::Trained;
use super::examples::{Examples, Named, Target};
use super::lesson::Lesson;
use super::options::Route;
use super::plan::{self, Plan, Side, in_test};
use super::prepared::Prepared;
use super::report::Findings;
use super::settings::Fitted;
use super::{Recipe, posterior};
use crate::certify::Baseline;
use crate::diagnose::Recorder;
use crate::model::{Model, RowCounts, Summary};
use crate::prepare::profile::profiles;
use crate::prepare::roles::Wish;
use crate::{Error, Result};

/// A sparse matrix may have this many more columns than entries.
const MOST_IDLE_COLUMNS: usize = 1 << 22;

impl Recipe {
    /// Sets rows aside and fits a model on the others. [`Trained::certify`] finishes the job.
    ///
    /// The examples are consumed, because a table's cells are encoded where they lie. A borrowed array is copied only if
    /// it has missing values, or the recipe picks or transforms its columns.
    ///
    /// # Errors
    /// If the settings are [wrong](Self::check), a column is not found, a cell cannot be used (the error says which and
    /// where), the rows or classes are too few, or the solver fails.
    pub fn fit<'a>(&self, examples: Examples<'a>, cx: &Context<'_>) -> Result<Trained<'a>> {
        self.check()?;
        Self { image: self.image_of(&examples)?, ..self.clone() }.fit_checked(examples, self.image.is_some(), cx)
    }

    /// Fits the same model as [`fit`](Self::fit), and has [`Trained::certify`] fill in
    /// [`Report::diagnostics`](super::Report::diagnostics).
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_diagnosed<'a>(&self, examples: Examples<'a>, cx: &Context<'_>) -> Result<Trained<'a>> {
        let (recorder, image) = (Recorder::default(), self.image.or(examples.shape));
        let trained = self.fit(examples, &cx.traced(&|trace| recorder.note(trace)))?;
        Ok(Trained { diagnosis: Some((recorder.finish(), image)), ..trained })
    }

    fn fit_checked<'a>(
        mut self,
        examples: Examples<'a>,
        is_image_given: bool,
        cx: &Context<'_>,
    ) -> Result<Trained<'a>> {
        let Examples { mut table, labels, groups, test, .. } = examples;
        let target = self.target_of(&table, labels)?;
        let named = Named::resolve(&self, &table, target.position())?;
        let test = test.map(|test| test_target(&named, *test)).transpose().map_err(in_test)?;

        let cells = target.cells();
        let column = target.of(&table, &cells);
        let main = Side { table: &table, target: column, rows: &column.present()?, groups: &groups };
        check::enough("fitting", "row with a target", 1, main.rows.len())?;
        let test_cells = test.as_ref().map(|test| test.1.cells()).unwrap_or_default();
        let test_column = test.as_ref().map(|(table, target, groups)| (table, target.of(table, &test_cells), groups));
        let test_rows = test_column.map(|test| test.1.present()).transpose().map_err(in_test)?;
        let test_side = test_column.zip(test_rows.as_ref()).map(|((table, target, groups), rows)| Side {
            table,
            target,
            rows,
            groups,
        });

        let as_it_is = self.may_use_as_it_is(&table, &named)?;
        let overall = if as_it_is { Vec::new() } else { profiles(&table, main.rows) };
        let Plan { train, dependence, held, mut counted, among_counted, repeats, occurrences, held_out_from } =
            plan::plan(&self, &named, main, &overall, test_side, cx.seed())?;
        let (read, holdout) = (table.n_rows(), held.as_ref().map_or(0, |(rows, _)| rows.len()));
        let (prior, unseen_by_prior) = (train.len(), counted.as_ref().map_or(0, |(rows, _)| rows.len()));
        let rows = RowCounts { read, skipped: read - main.rows.len(), train: prior + unseen_by_prior, holdout };
        let (log_target, name) = (named.log_target, column.table.name(column.column).map(String::from));

        if !is_image_given && self.prefers_pixels(main, &cells, &train, cx) {
            self.image = None;
        }
        let lesson = Lesson::learn(&self, named, (main, &cells), &overall, (train, dependence), cx.seed());
        let mut lesson = lesson.map_err(|error| match error {
            Error::Target { .. } | Error::NoFeatures { .. } if self.route() == Route::OutOfBag => {
                Error::Refused(format!(
                    "{error}; --bound pac-bayes learns a forest's classes and columns from just {prior} of the rows"
                ))
            }
            error => error,
        })?;
        self.check_size(&lesson)?;
        held.iter().try_for_each(|(rows, _)| lesson.check(test_side.unwrap_or(main), rows, test_side.is_some()))?;
        counted.iter().try_for_each(|(rows, _)| lesson.check(main, rows, false))?;
        let skipped_in_test = test_side.map_or(0, |side| side.table.n_rows() - side.rows.len());
        let mut findings = Findings::new(&lesson, &overall, prior, repeats, skipped_in_test);
        findings.held_out_from = self.time.as_ref().and_then(|time| table.find(time).ok()).zip(held_out_from);
        if let Some(test) = test_side {
            findings.unknown_in_test = lesson.encoder.bind(test.table)?.unknown_levels(test.table);
        }

        let ((fitted, certificate), encoded) = match counted.take_if(|_| self.route() == Route::OutOfBag) {
            Some(counted) => {
                let (fitted, certificate) = self.vote(&mut lesson, main, counted, &among_counted, cx)?;
                ((fitted, Some(certificate)), false)
            }
            None => {
                let mut prepared = Prepared::new(&mut table, &mut lesson);
                (prepared.fit(as_it_is, |prepared| prepared.learn(&self, &occurrences, cx))?, prepared.is_encoded())
            }
        };
        let Fitted { fit: Fit { model: estimator, stop }, settings, leaderboard, suspects } = fitted;
        let baseline = Baseline::of(lesson.truth.targets());

        let Lesson { rows: trained_on, outcome, encoder, .. } = lesson;
        findings.suspects =
            encoder.positions().enumerate().filter(|own| suspects.contains(&own.0)).map(|own| own.1).collect();
        findings.suspects.sort_unstable();
        findings.suspects.dedup();
        findings.is_unraced = self.races() && leaderboard.is_empty() && settings.network.is_none();
        let summary = Summary {
            task: outcome.task(),
            target: name,
            log_target,
            seed: cx.seed().bits(),
            rows,
            model: settings,
            optimisation: stop.into(),
            leaderboard,
            training: None,
            holdout: None,
            certificate,
        };
        let mut model = Model {
            encoder,
            estimator,
            outcome,
            summary,
            missing: self.missing.clone(),
            zero_based: self.zero_based,
            calibration: Vec::new(),
        };
        // Without held-out rows, those that the bound counts are measured.
        let (mut measured, mut encoded) = (trained_on, encoded);
        if let Some((rows, holdout)) = counted {
            posterior::draw(
                &mut model,
                (&table, &target, &rows),
                &holdout.into_evidence(),
                self.delta,
                &cx.untraced(),
            )?;
            (measured, encoded) = (rows, false);
        }
        let (table, target) = test.map_or((table, target), |test| (test.0, test.1));
        let (rows, holdout) = held.map_or((measured, None), |(rows, holdout)| (rows, Some(holdout)));
        Ok(Trained {
            model,
            table,
            target,
            rows,
            encoded: encoded && holdout.is_none(),
            holdout,
            baseline,
            findings,
            recipe: self,
            diagnosis: None,
        })
    }

    /// Tells whether the table is an array that needs no encoding, unless the learner finds a gap in it.
    pub(crate) fn may_use_as_it_is(&self, table: &Table<'_>, named: &Named) -> Result<bool> {
        let (Some(array), is_whole) = (table.as_array(), named.wishes.iter().all(|&wish| wish == Wish::Judge)) else {
            return Ok(false);
        };
        match array.is_sparse() {
            true if !is_whole => {
                Err(Error::Refused("the columns of a sparse file cannot be picked or transformed".into()))
            }
            true if array.n_columns() > MOST_IDLE_COLUMNS + array.n_rows() * array.entries_per_row() => {
                Err(Error::Refused(format!(
                    "the largest index, {}, is far above the number of entries, and a fit needs about 100 bytes for each index; \
                 number the columns that occur consecutively",
                    array.n_columns()
                )))
            }
            true => Ok(true),
            // A bound on the training rows has to know of gaps beforehand, to pay for filling them.
            false => Ok(is_whole && (!self.route().counts_training_rows() || array.check_finite().is_ok())),
        }
    }

    fn target_of<'a>(&self, table: &Table<'_>, labels: Option<Table<'a>>) -> Result<Target<'a>> {
        let refuse = |problem: &str| Error::Settings(problem.into());
        if labels.is_some() && self.target.is_some() {
            return Err(refuse("--target and --labels both give the target; choose one"));
        }
        let name =
            self.target.as_ref().ok_or_else(|| refuse("name the column to predict with --target, or give --labels"));
        Target::find(table, labels, || Ok(table.find(name?)?))
    }
}

type Test<'a> = (Table<'a>, Target<'a>, Vec<u64>);

fn test_target<'a>(named: &Named, Examples { table, labels, groups, .. }: Examples<'a>) -> Result<Test<'a>> {
    let target = Target::find(&table, labels, || match named.schema.target {
        Some(target) => named.schema.locate(&table, &[])?.find(target),
        None => Err(Error::Settings("there are no labels; give --test-labels".into())),
    })?;
    Ok((table, target, groups))
}
