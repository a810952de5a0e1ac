//! Collecting rows from batches of several files, joined by id.
//!
//! Invariant: once a batch is added, every column has one entry for each joined row. What can be checked of a cell is
//! checked here, while its place is known.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

use mlt_core::split::Fingerprint;
use mlt_core::table::{Cell, Table};
use mlt_core::{Seed, check, limits};

use super::Audit;
use super::answers::{Answers, MISSING, Seen, is_missing, is_text};
use super::interner::Interner;
use crate::prepare::repeats::bits_of_text;
use crate::prepare::{Fault, number_name};
use crate::{Error, Result, Task};

pub(super) const NO_GROUP: u32 = u32::MAX;

/// The rows of an [`Audit`], so far.
#[derive(Debug)]
pub struct Ledger<'a> {
    pub(super) audit: &'a Audit,
    pub(super) rows: usize,
    pub(super) blank_lines: usize,
    last_line: Option<usize>,
    pub(super) files: Vec<File>,
    pub(super) series: Vec<Series>,
    pub(super) truth: Vec<f64>,
    pub(super) truths: Seen,
    /// Whether the truth is written as percentages.
    pub(super) is_percent: bool,
    /// What to report if the truth turns out to be numbers, and if it turns out to be classes.
    pub(super) unfit_for_numbers: Option<Error>,
    pub(super) unfit_for_classes: Option<Error>,
    pub(super) groups: Vec<u32>,
    /// For each name that was looked for: nothing once it was found, and until then why it was not.
    pub(super) searches: Vec<(&'a str, Option<Error>)>,
    pub(super) ids: Interner,
    pub(super) group_names: Interner,
}

#[derive(Debug)]
pub(super) struct File {
    pub name: String,
    /// Whether it has each joined row; shorter where it lacks the last ones.
    pub has_row: Vec<bool>,
    pub has_truth: bool,
    pub rows: usize,
    pub first_id: String,
}

/// A column that is judged.
#[derive(Debug)]
pub(super) struct Series {
    /// Its place in [`Audit::judged`], and its file.
    pub source: (usize, usize),
    pub name: String,
    pub values: Vec<f64>,
    pub seen: Seen,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(audit: &'a Audit) -> Self {
        Self {
            audit,
            rows: 0,
            blank_lines: 0,
            is_percent: false,
            last_line: None,
            files: Vec::new(),
            series: Vec::new(),
            truth: Vec::new(),
            truths: Seen::default(),
            unfit_for_numbers: None,
            unfit_for_classes: None,
            groups: Vec::new(),
            searches: Vec::new(),
            ids: Interner::default(),
            group_names: Interner::default(),
        }
    }

    /// Adds a batch of rows of the named `file`. A name other than the last batch's starts a further file.
    ///
    /// # Errors
    /// If there are several files and no id; if an id is lacking or repeats within a file; if two files disagree on a
    /// row's truth or group; or if a value lies outside the range.
    pub fn add(&mut self, file: &str, batch: &Table<'_>) -> Result<()> {
        let audit = self.audit;
        if self.files.last().is_none_or(|last| last.name != file) {
            if audit.id.is_none() && !self.files.is_empty() {
                return Err(Error::Settings("several files need --id, the column that joins them".into()));
            }
            self.files.push(File {
                name: file.into(),
                has_row: Vec::new(),
                has_truth: false,
                rows: 0,
                first_id: String::new(),
            });
        }
        let (rows, are_classes) =
            (self.join(batch)?, audit.truth.is_some() && audit.task == Some(Task::Classification));
        if let Some(column) = self.find(batch, audit.truth.as_deref())? {
            self.add_truth(&Answers::new(batch, column, are_classes), &rows)?;
        }
        if let Some(column) = self.find(batch, audit.group.as_deref())? {
            self.add_groups(batch, column, &rows)?;
        }
        for (wanted, name) in audit.judged().iter().enumerate() {
            if let Some(column) = self.find(batch, Some(name))? {
                self.add_series(wanted, &Answers::new(batch, column, are_classes), &rows)?;
            }
        }
        self.series.iter_mut().for_each(|series| series.values.resize(self.rows, MISSING));
        self.truth.resize(if audit.truth.is_some() { self.rows } else { 0 }, MISSING);
        self.groups.resize(if audit.group.is_some() { self.rows } else { 0 }, NO_GROUP);
        Ok(())
    }

    /// Looks for a column that another file may have instead.
    fn find(&mut self, batch: &Table<'_>, name: Option<&'a str>) -> Result<Option<usize>> {
        let Some(name) = name else { return Ok(None) };
        let (found, failure) = match batch.find(name) {
            Ok(column) => (Some(column), None),
            Err(error @ mlt_core::Error::NoColumn { .. }) => (None, Some(error.into())),
            Err(error) => return Err(error.into()),
        };
        match self.searches.iter_mut().find(|search| search.0 == name) {
            Some(search) => search.1 = search.1.take().filter(|_| found.is_none()),
            None => self.searches.push((name, failure)),
        }
        Ok(found)
    }

    /// Returns the joined row of each of the batch's rows.
    fn join(&mut self, batch: &Table<'_>) -> Result<Vec<usize>> {
        check::within("rows", self.rows + batch.n_rows(), limits::ROWS)?;
        let file = self.files.last_mut().expect("a file has been started");
        let Some(id) = &self.audit.id else {
            let mut next = |row: usize| {
                // In a file of one column, a blank line between two others is how a missing value is written.
                let line = batch.place(row).line.filter(|_| batch.n_columns() == 1);
                let blank = line
                    .zip(std::mem::replace(&mut self.last_line, line))
                    .map_or(0, |(line, last)| line.saturating_sub(last + 1));
                (self.blank_lines, self.rows) = (self.blank_lines + blank, self.rows + blank + 1);
                self.rows - 1
            };
            return Ok((0..batch.n_rows()).map(&mut next).collect());
        };
        let column = batch.find(id)?;
        let fault = |row, problem| Fault { column, cell: batch.cell(row, column), problem }.in_row(batch, row);
        let id = |row| match batch.cell(row, column) {
            Cell::Text(index) => Ok(Cow::from(batch.text(column, index))),
            Cell::Number(value) if !value.is_nan() => Ok(number_name(value).into()),
            _ => Err(fault(row, "is no id; every row needs one")),
        };
        let hashes = (0..batch.n_rows()).map(|row| Ok(hash_of_id(&id(row)?))).collect::<Result<Vec<u64>>>()?;
        let rows = self.ids.numbers(&hashes, file.rows);
        self.rows = rows.iter().fold(self.rows, |count, &joined| count.max(joined + 1));
        file.has_row.resize(self.rows, false);
        if let Some(row) = rows.iter().position(|&joined| std::mem::replace(&mut file.has_row[joined], true)) {
            return Err(fault(row, "is a repeated id; give each row its own, and name what rows share with --group"));
        }
        if file.rows == 0 && !rows.is_empty() {
            file.first_id = id(0)?.into_owned();
        }
        file.rows += rows.len();
        Ok(rows)
    }

    fn add_truth(&mut self, answers: &Answers<'_>, rows: &[usize]) -> Result<()> {
        self.files.last_mut().expect("a file has been started").has_truth = true;
        self.truth.resize(self.rows, MISSING);
        self.is_percent |= answers.table.column(answers.column).is_some_and(|own| own.texts.is_percent());
        for (row, &joined) in rows.iter().enumerate() {
            let (answer, before) = (answers.get(row), self.truth[joined]);
            if matches!(answers.table.cell(row, answers.column), Cell::Number(value) if !value.is_finite()) {
                return Err(fault(answers, row, "is not finite; to skip such rows, give it to --missing"));
            }
            if is_missing(answer) {
                continue;
            }
            if !is_missing(before) && before.to_bits() != answer.to_bits() {
                return Err(fault(answers, row, "is not the truth that an earlier file gives for this id"));
            }
            self.check_range(answers, row, answer)?;
            if is_text(answer) && self.unfit_for_numbers.is_none() {
                self.unfit_for_numbers =
                    Some(fault(answers, row, "is not a number; correct it, or pass --task classification"));
            }
            if answer.abs() >= 2_f64.powi(53) && self.unfit_for_classes.is_none() {
                self.unfit_for_classes =
                    Some(fault(answers, row, "has more digits than a number keeps; pass --task classification"));
            }
            if answer.is_finite()
                && answer.fract() != 0.0
                && !self.is_percent
                && self.audit.task.is_none()
                && self.unfit_for_classes.is_none()
            {
                let problem =
                    "stands among texts, and may be a code such as 1.10 that is not 1.1; pass --task classification";
                self.unfit_for_classes = Some(fault(answers, row, problem));
            }
            self.truths.note(answer, || answers.spelling(row));
            self.truth[joined] = answer;
        }
        Ok(())
    }

    fn add_groups(&mut self, batch: &Table<'_>, column: usize, rows: &[usize]) -> Result<()> {
        let texts: Vec<u64> =
            batch.column(column).map_or_else(Vec::new, |own| own.texts.iter().map(bits_of_text).collect());
        self.groups.resize(self.rows, NO_GROUP);
        let fault = |row, problem| Fault { column, cell: batch.cell(row, column), problem }.in_row(batch, row);
        let hash = |row| match batch.cell(row, column) {
            Cell::Text(index) => Ok(texts[index as usize]),
            Cell::Number(value) if !value.is_nan() => Ok(Fingerprint::bits(value)),
            _ => Err(fault(row, "names no group; every row needs one")),
        };
        let hashes =
            (0..rows.len()).map(|row| Ok(Seed::default().nth(hash(row)?).bits())).collect::<Result<Vec<u64>>>()?;
        let disagrees = |(&joined, group): (&usize, usize)| {
            ![NO_GROUP, group as u32].contains(&std::mem::replace(&mut self.groups[joined], group as u32))
        };
        let conflict = rows.iter().zip(self.group_names.numbers(&hashes, 0)).position(disagrees);
        conflict.map_or(Ok(()), |row| Err(fault(row, "is not the group that an earlier file gives for this id")))
    }

    fn add_series(&mut self, wanted: usize, answers: &Answers<'_>, rows: &[usize]) -> Result<()> {
        let source = (wanted, self.files.len() - 1);
        let at = self.series.iter().position(|series| series.source == source).unwrap_or_else(|| {
            let name = answers.table.name(answers.column).unwrap_or(&self.audit.judged()[wanted]).to_owned();
            self.series.push(Series { source, name, values: Vec::new(), seen: Seen::default() });
            self.series.len() - 1
        });
        self.series[at].values.resize(self.rows, MISSING);
        for (row, &joined) in rows.iter().enumerate() {
            let mut answer = answers.get(row);
            if is_text(answer) && self.audit.truth.is_none() {
                let problem = "is not a number; correct it, or give it to --missing to count it as the worst";
                answer = answers.as_flag(row).ok_or_else(|| fault(answers, row, problem))?;
            }
            self.check_range(answers, row, answer)?;
            let series = &mut self.series[at];
            series.seen.note(answer, || answers.spelling(row));
            series.values[joined] = answer;
        }
        Ok(())
    }

    #[inline]
    fn check_range(&self, answers: &Answers<'_>, row: usize, answer: f64) -> Result<()> {
        match self.audit.range {
            Some((low, high)) if answer < low || answer > high => Err(fault(answers, row, "lies outside --range")),
            _ => Ok(()),
        }
    }
}

fn fault(&Answers { table, column, .. }: &Answers<'_>, row: usize, problem: &'static str) -> Error {
    Fault { column, cell: table.cell(row, column), problem }.in_row(table, row)
}

fn hash_of_id(id: &str) -> u64 {
    // A whole number that has passed through a float column gains `.0`.
    let (mut hasher, whole) =
        (DefaultHasher::new(), id.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok()));
    match whole.unwrap_or(id) {
        id if has_thousands(id) => hasher.write(id.replace(',', "").as_bytes()),
        id => hasher.write(id.as_bytes()),
    }
    hasher.finish()
}

/// Tells whether an id is a whole number as a spreadsheet groups it, such as `12,345`.
fn has_thousands(id: &str) -> bool {
    let fits = |(byte, place): (u8, usize)| if place % 4 == 3 { byte == b',' } else { byte.is_ascii_digit() };
    id.len() > 4 && !id.starts_with(['0', ',']) && id.bytes().rev().zip(0..).all(fits)
}
