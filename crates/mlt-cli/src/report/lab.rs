//! The page of an experiment.

use mlt_lab::{Experiment, Outcome, Parameter, Setup};
use mlt_report::Page;

use super::plain;

pub fn page(experiment: &Experiment, setup: &Setup, outcome: &Outcome) -> Page {
    let title = format!("Experiment: {}", experiment.name);
    let page = Page::new(title, plain(&outcome.claim)).assumptions(outcome.assumptions.iter().map(plain));
    let page = outcome.figures.iter().cloned().fold(page, Page::figure);
    let page = page.heading("Measurements").table(outcome.table.header(), outcome.table.rounded());
    if setup.values().is_empty() {
        return page;
    }
    let row = |(parameter, value): &(Parameter, f64)| {
        vec![parameter.name.into(), value.to_string(), parameter.meaning.into(), parameter.range()]
    };
    let header = ["name", "value", "meaning", "allowed"].map(String::from);
    page.heading("Parameters").table(header.into(), setup.values().iter().map(row).collect())
}
