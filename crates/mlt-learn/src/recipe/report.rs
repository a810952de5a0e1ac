//! What was found in the data, for the user to check.

use mlt_core::Targets;

use super::lesson::Lesson;
use super::plan::Repeats;
use crate::certify::words::{count, some_of};
use crate::diagnose::Diagnostics;
use crate::prepare::encoder::Encoder;
use crate::prepare::parts::Part;
use crate::prepare::profile::Profile;
use crate::{Model, Role};

/// A class with fewer training rows than this is reported as rare.
const RARE: usize = 5;
/// The columns of a wider array are not listed.
pub const WIDE: usize = 10_000;

/// What was found in the data. The results of the fit are in [`Model::summary`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Every column, in order; none for an array of over 10,000, all of which are used as numbers.
    pub columns: Vec<ColumnReport>,
    /// What else the user should know, in sentences.
    pub notices: Vec<String>,
    /// The series behind pictures of the fit, after [`Recipe::fit_diagnosed`](crate::Recipe::fit_diagnosed).
    pub diagnostics: Option<Diagnostics>,
}

impl Report {
    /// Lists the columns. `present` counts their values among so many `rows`, or is empty.
    pub(crate) fn of_columns(encoder: &Encoder, roles: &[Role], present: &[usize], rows: usize) -> Self {
        let column = |(position, &role): (usize, &Role)| ColumnReport {
            name: encoder.schema.name(position),
            role,
            levels: None,
            parts: Vec::new(),
            held_out_from: None,
            missing: present.get(position).map(|present| rows - present),
        };
        let mut columns: Vec<ColumnReport> = roles.iter().enumerate().map(column).collect();
        let numbers = encoder.numbers.iter().map(|own| (own.position, own.part));
        for (position, part) in numbers.chain(encoder.categories.iter().map(|own| (own.position, own.part))) {
            if let Some(meaning) = part.and_then(Part::meaning).filter(|own| !columns[position].parts.contains(own)) {
                columns[position].parts.push(meaning);
            }
        }
        for own in &encoder.categories {
            match own.part {
                None => columns[own.position].levels = Some(own.levels.len()),
                Some(Part::Letter(at)) => columns[own.position].levels = Some(usize::from(at) + 1),
                Some(_) => {}
            }
        }
        encoder.texts.iter().for_each(|own| columns[own.position].levels = Some(own.vocabulary.words().len()));

        let ids: Vec<&str> = columns.iter().filter(|own| own.role.names_rows()).map(|own| &*own.name).collect();
        let notice = (!ids.is_empty()).then(|| {
            format!("Taken for row numbers or ids, and left out: {}. --features uses a column anyway.", some_of(&ids))
        });
        Self { notices: Vec::from_iter(notice), columns, diagnostics: None }
    }
}

/// What became of one column.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnReport {
    /// Its name, or else its number.
    pub name: String,
    /// What it is used for.
    pub role: Role,
    /// For a category, the number of its levels; for a text, of its words; for a sequence, of its positions.
    pub levels: Option<usize>,
    /// For a date, what its features tell: `trend`, `time of year`, `day of the week`, `time of day` or `each day`.
    pub parts: Vec<&'static str>,
    /// For the column that orders the rows, the earliest time of those that are held out.
    pub held_out_from: Option<String>,
    /// How many rows that have a target lack this value, where they were counted.
    pub missing: Option<usize>,
}

/// The facts behind a [`Report`], noted while fitting.
#[derive(Debug)]
pub struct Findings {
    roles: Vec<Role>,
    present: Vec<usize>,
    rare: Vec<usize>,
    weightless: usize,
    repeats: Repeats,
    skipped_in_test: usize,
    /// The columns that may be leaks.
    pub suspects: Vec<usize>,
    /// Whether `auto` could not hold its race.
    pub is_unraced: bool,
    /// The column that orders the rows, and the earliest time that is held out.
    pub held_out_from: Option<(usize, String)>,
    /// The columns that have test rows of a level that training never saw, with the number of those rows.
    pub unknown_in_test: Vec<(usize, usize)>,
}

impl Findings {
    /// `offered` is the number of rows that the lesson was given.
    pub fn new(
        lesson: &Lesson<'_>,
        overall: &[Profile],
        offered: usize,
        repeats: Repeats,
        skipped_in_test: usize,
    ) -> Self {
        let mut sizes = Vec::new();
        if let Targets::Classes { labels, count } = lesson.truth.targets() {
            sizes.resize(count, 0);
            labels.iter().for_each(|&label| sizes[label as usize] += 1);
        }
        Self {
            roles: if overall.is_empty() && lesson.roles.len() > WIDE { Vec::new() } else { lesson.roles.clone() },
            present: overall.iter().map(Profile::present).collect(),
            rare: (0..sizes.len()).filter(|&class| sizes[class] < RARE).collect(),
            weightless: offered - lesson.rows.len(),
            repeats,
            skipped_in_test,
            suspects: Vec::new(),
            is_unraced: false,
            held_out_from: None,
            unknown_in_test: Vec::new(),
        }
    }

    /// `unseen` is the number of scored rows of a class that training never saw.
    pub fn report(self, model: &Model, unseen: usize) -> Report {
        let (summary, encoder) = (&model.summary, &model.encoder);
        let mut report =
            Report::of_columns(encoder, &self.roles, &self.present, summary.rows.read - summary.rows.skipped);
        if let Some((column, time)) = self.held_out_from {
            report.columns[column].held_out_from = Some(time);
        }
        let rare: Vec<&str> = self.rare.iter().map(|&class| model.classes()[class].as_str()).collect();
        let (rows, weightless) = (|number| count(number, "row"), self.weightless);
        let [suspects, ignored] = [&self.suspects, &self.repeats.ignored]
            .map(|columns| Vec::from_iter(columns.iter().map(|&column| encoder.schema.name(column))));
        let notices = [
            self.is_unraced.then(|| "The rows or groups are too few to compare models, so this is the linear one.".into()),
            (!suspects.is_empty()).then(|| {
                format!(
                    "Alone predicts the target almost perfectly, and so may be a leak: {}. If it will not be known when \
                     predicting, --drop it.",
                    some_of(&suspects)
                )
            }),
            (self.skipped_in_test > 0).then(|| format!("Skipped in the test data for lack of a target: {}.", rows(self.skipped_in_test))),
            (weightless > 0).then(|| format!("Of weight 0, and so without effect on training: {}.", rows(weightless))),
            (!rare.is_empty()).then(|| format!("Classes with fewer than {RARE} training rows: {}.", some_of(&rare))),
            (unseen > 0).then(|| format!("Held out with a class that training never saw, and so wrong: {}.", rows(unseen))),
            (self.repeats.count > 0 && summary.certificate.is_some()).then(|| {
                format!(
                    "Repeats of an earlier row{}: {}. They may be copies, so the certificate allows for that; if each is an \
                     observation of its own, pass --independent-rows{}.",
                    if ignored.is_empty() { String::new() } else { format!(", but for {}", some_of(&ignored)) },
                    rows(self.repeats.count),
                    if 2 * self.repeats.count > summary.rows.read { ", which here can also give a far better model" } else { "" }
                )
            }),
        ];
        report.notices.extend(notices.into_iter().flatten());
        report.notices.extend(self.unknown_in_test.into_iter().map(|(column, number)| {
            let name = encoder.schema.name(column);
            format!("In the test data, of a level of `{name}` that training never saw: {}.", rows(number))
        }));
        report
    }
}
