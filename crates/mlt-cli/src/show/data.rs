//! What was read: the rows, and the role of each column.

use mlt_core::Shape;
use mlt_learn::certify::words::{count, some_of, whole};
use mlt_learn::{ColumnReport, LeftOut, Model, Report, Role};
use serde_json::{Value, json};

use super::Page;

/// Columns named for each role in text.
const LISTED: usize = 40;

pub fn describe(page: &mut Page, model: &Model, report: &Report) {
    rows_and_target(page, model);
    columns(page, model.summary().model.image, report);
}

pub fn columns(page: &mut Page, image: Option<Shape>, report: &Report) {
    for (label, columns) in roles(image, report) {
        page.entry(label, [columns]);
    }
}

/// Returns the name of each role that some columns have, with those columns.
pub fn roles(image: Option<Shape>, report: &Report) -> Vec<(&'static str, String)> {
    let mut roles = Vec::new();
    let mut add = |label, columns: Option<String>| roles.extend(columns.map(|columns| (label, columns)));
    // Pixels are too many to list, unless there is something to say of them.
    let is_complete = |column: &ColumnReport| column.role != Role::Number || column.missing.unwrap_or(0) == 0;
    let image = image.filter(|_| report.columns.iter().all(is_complete));
    add("Pixels", image.map(|shape| count(shape.size(), "column")));
    add("Numbers", (report.columns.is_empty() && image.is_none()).then(|| "every column".into()));
    let listed = report.columns.iter().filter(|column| image.is_none() || column.role != Role::Number);
    let of_role = |wanted: &dyn Fn(Role) -> bool| list(listed.clone().filter(|column| wanted(column.role)));
    for (label, role) in [
        ("Numbers", Role::Number),
        ("Categories", Role::Category),
        ("Texts", Role::Text),
        ("Dates", Role::Date),
        ("Sequences", Role::Sequence),
        ("Weights", Role::Weights),
        ("Groups", Role::Group),
        ("Time", Role::Time),
    ] {
        add(label, of_role(&|own| own == role));
    }
    let asked = Role::LeftOut(LeftOut::Asked);
    let unwanted: Vec<&str> =
        report.columns.iter().filter(|column| column.role == asked).map(|column| &*column.name).collect();
    let unwanted = (!unwanted.is_empty()).then(|| format!("{} (as asked)", some_of(&unwanted)));
    let unfit = of_role(&|role| role != asked && matches!(role, Role::LeftOut(_)));
    ["Left out", ""].into_iter().zip(unfit.into_iter().chain(unwanted)).for_each(|(label, own)| add(label, Some(own)));
    roles
}

pub fn rows_and_target(page: &mut Page, model: &Model) {
    let (summary, rows) = (model.summary(), model.summary().rows);
    let parts =
        [(rows.skipped, "skipped for lack of a target"), (rows.train, "to train on"), (rows.holdout, "held out")];
    let parts: Vec<String> =
        parts.iter().filter(|part| part.0 > 0).map(|(n, what)| format!("{} {what}", whole(*n))).collect();
    let from_test = if rows.skipped + rows.train == rows.read && rows.holdout > 0 { " in the test file" } else { "" };
    page.entry("Rows", [format!("{} read: {}{from_test}", whole(rows.read), parts.join(", "))]);

    let kind = match model.classes() {
        [] if summary.log_target => "the logarithm of a number".into(),
        [] => "a number".into(),
        classes => format!("{}: {}", count(classes.len(), "class"), some_of(classes)),
    };
    page.entry("Target", [summary.target.as_ref().map_or(kind.clone(), |name| format!("{name}, {kind}"))]);
}

fn list<'a>(columns: impl Iterator<Item = &'a ColumnReport> + Clone) -> Option<String> {
    let describe = |column: &ColumnReport| {
        let facts: Vec<String> = match column.role {
            Role::LeftOut(why) => vec![why.to_string()],
            _ => {
                let missing = column.missing.filter(|&missing| missing > 0).map(|n| format!("{} missing", whole(n)));
                let unit = match column.role {
                    Role::Text => "word",
                    Role::Sequence => "position",
                    _ => "level",
                };
                let parts = column.parts.iter().map(ToString::to_string);
                let parts = parts.chain(column.held_out_from.iter().map(|time| format!("held out from {time}")));
                parts.chain(column.levels.map(|levels| count(levels, unit))).chain(missing).collect()
            }
        };
        if facts.is_empty() { column.name.clone() } else { format!("{} ({})", column.name, facts.join(", ")) }
    };
    let listed = columns.clone().take(LISTED).map(describe).collect::<Vec<_>>().join(", ");
    match columns.count() {
        0 => None,
        1..=LISTED => Some(listed),
        all => Some(format!("{listed} and {} more", whole(all - LISTED))),
    }
}

pub fn columns_json(report: &Report) -> Value {
    let column = |column: &ColumnReport| {
        let reason = if let Role::LeftOut(why) = column.role { Some(why.to_string()) } else { None };
        let ColumnReport { name, role, levels, missing, .. } = column;
        let mut entry =
            json!({"name": name, "role": role.to_string(), "reason": reason, "levels": levels, "missing": missing});
        if let Some(time) = &column.held_out_from {
            entry["held_out_from"] = json!(time);
        }
        entry
    };
    report.columns.iter().map(column).collect()
}
