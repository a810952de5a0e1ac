//! Models of trees: their size and training, a small tree's rules, and the columns that matter.

use mlt_core::Status;
use mlt_learn::certify::Method;
use mlt_learn::certify::words::{count, near, percent, percent_above, whole};
use mlt_learn::{Kind, Model, Summary, Task, TreeSettings};
use serde_json::{Value, json};

use super::Page;

const COLUMNS_SHOWN: usize = 20;

pub fn describe(page: &mut Page, summary: &Summary, own: &TreeSettings, inputs: &str) {
    let (kind, has_classes) = (summary.model.kind, summary.task == Task::Classification);
    let is_vote = summary.certificate.as_ref().is_some_and(|certificate| certificate.method == Method::PacBayes);
    let family = match kind {
        Kind::Tree if has_classes => "classification tree",
        Kind::Tree => "regression tree",
        Kind::Forest if is_vote => "majority vote of a random forest",
        Kind::Forest if own.extra => "forest of extra trees",
        Kind::Forest => "random forest",
        Kind::Adaboost => "AdaBoost",
        _ => "gradient boosting",
    };
    let mut text = format!("{family} on {inputs}; ");
    text.extend((kind != Kind::Tree).then(|| format!("{} with ", count(own.trees, "tree"))));
    text += &format!("{} {}", whole(own.leaves), if own.leaves == 1 { "leaf" } else { "leaves" });
    text.extend(own.rate.map(|rate| format!("; rate {}", near(rate, 15))));
    page.entry("Model", [text]).entry("Training", training(summary, own));
}

fn training(summary: &Summary, own: &TreeSettings) -> Vec<String> {
    let (rounds, objective) = (count(summary.optimisation.iterations, "round"), summary.optimisation.objective);
    let ending = match (summary.optimisation.status, summary.model.kind) {
        (Status::Cancelled, Kind::Tree) => Some("Cancelled while choosing how far to prune.".into()),
        (Status::Cancelled, _) => Some(format!("Cancelled with {}.", count(own.trees, "tree"))),
        (_, Kind::Tree | Kind::Forest) => None,
        _ if own.trees == 0 => Some("No tree was better than none; more --leaves may be.".into()),
        _ => Some(format!("Kept {rounds}.")),
    };
    let out_of_bag = |figure: f64| match summary.task {
        Task::Classification => format!("Out of bag, the error is estimated at {}.", percent(figure)),
        Task::Regression => {
            let units = if summary.log_target { " in logarithms" } else { "" };
            format!("Out of bag, the RMSE is estimated at {}{units}.", near(figure, 4))
        }
    };
    let bound = |bound: f64| match bound < 1.0 {
        true => format!(
            "AdaBoost's theorem bounds the training error by {}, which says nothing of new data.",
            percent_above(bound)
        ),
        false => "AdaBoost's bound on the training error is vacuous.".into(),
    };
    let margins = match own.margins[..] {
        [least, tenth, _, half, _] => {
            let [least, tenth, half] = [least, tenth, half].map(|margin| near(margin, 3));
            Some(format!("The least margin is {least}, the 10th percentile {tenth} and the median {half}."))
        }
        _ => None,
    };
    let loss = objective.map(|loss| format!("The loss on training rows is {}.", near(loss, 4)));
    let sentences = [ending, loss, own.out_of_bag.map(out_of_bag), own.training_bound.map(bound), margins];
    let text = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    Vec::from_iter((!text.is_empty()).then_some(text))
}

/// Returns the rules of a single tree, or says how to get them.
pub fn rules(model: &Model) -> Vec<String> {
    let too_large = || vec!["The tree is too large to read; fit with --leaves 64 or fewer for rules.".into()];
    model.rules().unwrap_or_else(too_large)
}

/// Adds the rules and the importances, where the model has them.
pub fn parameters(page: &mut Page, model: &Model) {
    let Some(importances) = model.importances() else { return };
    if model.summary().model.kind == Kind::Tree {
        page.gap().entry("Rules", rules(model));
    }
    let mut rows = vec![vec!["column".into(), "share of the gain".into()]];
    rows.extend(importances.iter().take(COLUMNS_SHOWN).map(|(name, share)| vec![name.clone(), percent(*share)]));
    let rest = || format!("--json lists all {}.", count(importances.len(), "column"));
    page.gap().table("Importances", &rows).entry("", (importances.len() > COLUMNS_SHOWN).then(rest));
}

/// Returns the rules and the importances; nothing for a model that is not of trees.
pub fn json(model: &Model) -> Value {
    let Some(importances) = model.importances() else { return Value::Null };
    let importances = importances.into_iter().map(|(column, share)| json!({"column": column, "share": share}));
    json!({"rules": model.rules(), "importances": Vec::from_iter(importances)})
}
