//! The page of `mlt fit`. Its sentences are those of the text output; its pictures come from the fit's diagnostics.

mod bound;
mod model;
mod predictions;

use mlt_learn::certify::words::{count, whole};
use mlt_learn::diagnose::Diagnostics;
use mlt_learn::{Model, Recipe, Report, Summary};
use mlt_report::{Axis, Page};

use super::plain;
use crate::show::{self, Block};

/// A fit, with the names that its pictures share.
struct Fitted<'a> {
    model: &'a Model,
    summary: &'a Summary,
    recipe: &'a Recipe,
    found: &'a Diagnostics,
    target: &'a str,
}

/// `sources` describe the files that were read.
pub fn page(model: &Model, recipe: &Recipe, report: &Report, sources: &[String], notices: &[String]) -> Page {
    let (summary, found) = (model.summary(), report.diagnostics.as_ref().expect("a report asks for diagnostics"));
    let fitted = Fitted { model, summary, recipe, found, target: summary.target.as_deref().unwrap_or("the target") };
    let (title, certificate) = (format!("A model of {}", fitted.target), model.certificate());
    let mut page = match certificate {
        Some(own) if summary.log_target && !own.vacuous => {
            let claim = format!("{} in {}.", own.to_string().trim_end_matches('.'), fitted.units());
            Page::new(title, claim).assumptions(&own.assumptions)
        }
        Some(own) => Page::new(title, own.to_string()).assumptions(&own.assumptions),
        None => Page::new(title, format!("Nothing is proved: {}.", summary.why_uncertified().unwrap_or_default()))
            .assumptions([match summary.holdout {
                Some(_) => "The estimates hold only as far as the future is like the latest rows.",
                None => "The estimates are from the training rows, so new data may well be predicted worse.",
            }]),
    };

    page = page.heading(if certificate.is_some() { "The certificate" } else { "The estimate" });
    page = fitted.outlook().into_iter().fold(page.figure(fitted.beside_baseline()), Page::figure);
    page = said(page, |text| {
        if let Some(own) = certificate {
            text.entry("Theorem", &show::certificate::sentences(own, summary.log_target)[1..]);
        }
        show::model::measured(text, summary);
        certificate.inspect(|own| show::certificate::classes(text, own));
    });
    page = said(page.heading("What was read"), |text| {
        show::data::describe(text.entry("Data", sources), model, report);
        notices.iter().for_each(|notice| _ = text.entry("Note", [notice]));
    });
    page = said(page.heading("The model"), |text| show::model::training(text, model));
    page = fitted.courses().fold(page, Page::figure);
    page = fitted.predictions().into_iter().fold(page.heading("Its predictions"), Page::figure);
    fitted.parameters(page)
}

/// Adds what `say` writes for a terminal.
fn said(page: Page, say: impl FnOnce(&mut show::Page)) -> Page {
    let mut text = show::Page::default();
    say(&mut text);
    text.into_blocks().into_iter().fold(page, |page, block| match block {
        Block::Entry(label, paragraphs) => page.entry(label, paragraphs.iter().map(plain)),
        Block::Table(_, mut rows) => page.table(rows.remove(0), rows),
        Block::Gap => page,
    })
}

impl Fitted<'_> {
    /// Names the rows that were measured.
    fn rows(&self) -> String {
        self.measured(self.found.rows, "row")
    }

    /// Names `n` measured rows or groups.
    fn measured(&self, n: usize, noun: &str) -> String {
        count(n, &format!("{} {noun}", if self.summary.holdout.is_some() { "held-out" } else { "training" }))
    }

    /// Names `some` rows that were drawn from those.
    fn some_rows(&self, some: usize) -> String {
        let drawn = if some < self.found.rows { format!("a random {} of ", whole(some)) } else { String::new() };
        format!("{drawn}the {}", self.rows())
    }

    fn class(&self, place: usize) -> &str {
        self.model.classes().get(place).map_or("(unseen)", String::as_str)
    }

    /// Names the units of errors and of scores.
    fn units(&self) -> String {
        if self.summary.log_target { format!("ln({})", self.target) } else { self.target.into() }
    }

    /// Returns an axis for the target's own values.
    fn target_axis(&self, name: String) -> Axis {
        axis(name, self.summary.log_target)
    }

    /// Returns a predicted or actual number in the target's own units.
    fn value(&self, score: f64) -> f64 {
        undo(score, self.summary.log_target)
    }
}

fn axis(name: impl Into<String>, is_log: bool) -> Axis {
    if is_log { Axis::new(name).log() } else { Axis::new(name) }
}

/// Undoes a logarithm, if one was taken.
fn undo(value: f64, is_log: bool) -> f64 {
    if is_log { value.exp() } else { value }
}
