//! A fitted model: its settings, how training ended, what was measured, and what is proved.

use mlt_core::Status;
use mlt_learn::certify::words::{above, below, count, near, percent, whole};
use mlt_learn::{Estimates, KernelSettings, Kind, Member, Model, Novikoff, Optimisation, Settings, Summary};
use serde_json::{Value, json};

use super::certificate::{self, CLASSES_SHOWN};
use super::{Page, network, race, trees};

pub fn describe(page: &mut Page, model: &Model) {
    let summary = model.summary();
    training(page, model);
    measured(page, summary);
    page.gap().entry("Certificate", summary.why_uncertified().map(|why| format!("None: {why}.")));
    if let Some(own) = &summary.certificate {
        page.entry("Certificate", certificate::sentences(own, summary.log_target));
        certificate::classes(page, own);
        page.entry("Assuming", &own.assumptions);
    }
}

/// Adds the leaderboard, the model, and how its training ended.
pub fn training(page: &mut Page, model: &Model) {
    let summary = model.summary();
    let (settings, classes) = (&summary.model, model.classes().len());
    race::leaderboard(page, &summary.leaderboard);
    if let Some(own) = &settings.network {
        network::describe(page, summary, own, &inputs(settings));
    } else if let Some(own) = &settings.trees {
        trees::describe(page, summary, own, &inputs(settings));
    } else if settings.members.is_empty() {
        page.entry("Model", [family(settings, classes, &format!(" on {}", inputs(settings)))]);
        page.entry(
            "Training",
            Some(optimisation(&summary.optimisation))
                .filter(|_| settings.neighbors.is_none() && settings.picks.is_none()),
        );
    } else {
        let member = |own: &Member| format!("{}: {}", percent(own.weight), family(&own.model, classes, ""));
        let whole =
            if settings.members.len() > 1 { "a weighted average" } else { "a model with calibrated probabilities" };
        page.entry("Model", [format!("{whole} on {}", inputs(settings))])
            .entry("", settings.members.iter().map(member));
        let proved = |own: &Member| {
            own.optimisation.gap.map(|_| format!("{}: {}", own.model.kind, optimisation(&own.optimisation)))
        };
        page.entry("Training", settings.members.iter().filter_map(proved));
    }
    page.entry(if settings.trees.is_some() { "" } else { "Training" }, settings.picks.map(|n| picks(n, summary)));
    page.entry("", summary.model.novikoff.map(novikoff));
}

/// Adds the estimates.
pub fn measured(page: &mut Page, summary: &Summary) {
    let settings = &summary.model;
    // Networks and forests are measured on the rows that their PAC-Bayes bound counts.
    let is_counted =
        summary.certificate.is_some() && matches!(settings.kind, Kind::Mlp | Kind::Cnn) && settings.picks.is_none();
    let measured =
        [("Held out", &summary.holdout), (if is_counted { "Counted rows" } else { "In training" }, &summary.training)];
    for (label, estimates) in measured.into_iter().filter_map(|(label, own)| Some((label, own.as_ref()?))) {
        page.gap().entry(label, self::estimates(estimates, summary.log_target));
        self::classes(page, estimates);
    }
}

/// Returns the summary and the classes, followed by the entries of `further`.
pub fn json(model: &Model, further: Value) -> Value {
    let (mut object, classes) = (json!(model.summary()), Some(model.classes()).filter(|classes| !classes.is_empty()));
    super::extend(&mut object, json!({"why_uncertified": model.summary().why_uncertified(), "classes": classes}));
    super::extend(&mut object, further);
    object
}

/// Names a model with its settings. `inputs` follows the name.
fn family(settings: &Settings, classes: usize, inputs: &str) -> String {
    if let Some(neighbors) = settings.neighbors {
        let chosen = if settings.validated { ", a number chosen by validation" } else { "" };
        return format!("{}{inputs}{chosen}", count(neighbors, "nearest neighbour"));
    }
    if let Some(own) = &settings.trees {
        return format!(
            "{} of {}{inputs}, with {} leaves in all",
            if settings.kind == Kind::Forest { "forest" } else { "boosting" },
            count(own.trees, if own.extra { "extra tree" } else { "tree" }),
            whole(own.leaves)
        );
    }
    let logistic = if classes > 2 { "softmax (multinomial logistic) regression" } else { "logistic regression" };
    let family = match (settings.kind, settings.l1_ratio) {
        (Kind::Svm, _) => "linear support vector machine",
        (Kind::KernelSvm, _) => "kernel support vector machine",
        (Kind::KernelRidge, _) => "kernel ridge regression",
        (Kind::Perceptron, _) => "perceptron",
        _ if classes > 0 => logistic,
        _ if settings.lambda == 0.0 => "least squares",
        (_, 0.0) => "ridge regression",
        (_, 1.0) => "lasso",
        _ => "elastic net",
    };
    let solver = if settings.kind == Kind::Sgd { " by stochastic gradient descent" } else { "" };
    let mut text = format!("{family}{solver}{inputs}");
    text.extend(settings.degree.map(|degree| format!(" (a polynomial of degree {degree})")));
    text.extend(settings.rank.filter(|_| settings.lambda == 0.0).map(|rank| format!(" of rank {}", whole(rank))));
    text.extend((!settings.intercept).then_some(", through the origin"));
    if settings.lambda > 0.0 {
        text += &format!("; lambda {}", near(settings.lambda, if settings.validated { 3 } else { 15 }));
        text.extend(settings.validated.then_some(", chosen by validation"));
    }
    if let Some(KernelSettings { kind, gamma, degree, offset, support, .. }) = settings.kernel {
        text += &format!("; {kind} kernel");
        let figures = [("gamma", gamma), ("degree", degree.map(f64::from)), ("offset", offset)];
        text.extend(figures.into_iter().filter_map(|(name, value)| Some(format!(", {name} {}", near(value?, 4)))));
        text += &format!("; {}", count(support, "support row"));
    }
    text.extend(settings.nonzero.map(|nonzero| {
        format!("; l1 ratio {}, which leaves {} other than 0", settings.l1_ratio, count(nonzero, "coefficient"))
    }));
    text
}

fn inputs(settings: &Settings) -> String {
    let seen = if settings.kernel.is_some() { "fixed features of " } else { "" };
    settings.image.map_or_else(|| count(settings.features, "feature"), |shape| format!("{seen}images of {shape}"))
}

fn picks(picks: usize, summary: &Summary) -> String {
    let ending = match summary.optimisation.status {
        Status::Cancelled => "Cancelled after picking",
        _ => "Picked",
    };
    format!("{ending} {}, each the worst predicted so far. The model is fitted on those alone.", count(picks, "row"))
}

fn optimisation(Optimisation { status, objective, gap, residual, iterations, .. }: &Optimisation) -> String {
    let steps = count(*iterations, "step");
    let ending = match status {
        Status::Exact => "Solved exactly".into(),
        Status::Converged => format!("Converged in {steps}"),
        Status::Budget => format!("Did NOT reach the tolerance in {steps}"),
        Status::Cancelled => format!("Cancelled after {steps}"),
    };
    match (objective.map(|objective| near(objective, 6)), gap, residual) {
        (Some(objective), Some(gap), _) => {
            format!(
                "{ending}. The objective, {objective}, is proved to be within {} of the best possible.",
                above(*gap)
            )
        }
        (Some(objective), None, Some(residual)) => format!(
            "{ending}. The objective is {objective}. Without a penalty no gap can be proved, but the equations of the \
             optimum were checked to a relative residual of {}.",
            above(*residual)
        ),
        _ => format!("{ending}."),
    }
}

fn novikoff(Novikoff { mistakes, radius, margin, bound, .. }: Novikoff) -> String {
    let made = format!("It made {}", count(mistakes as usize, "mistake"));
    match margin.zip(bound) {
        Some((margin, bound)) => format!(
            "{made}. It separates the rows, of length up to {}, with a margin of {}, for which Novikoff's theorem allows {}.",
            above(radius),
            below(margin),
            above(bound)
        ),
        None => format!("{made} without separating the rows. They may not be separable, so no margin is claimed."),
    }
}

fn estimates(estimates: &Estimates, log_target: bool) -> Vec<String> {
    let baseline = estimates.baseline.unwrap_or(f64::INFINITY);
    let figure = |name: &str, value: Option<f64>| value.map(|value| format!("{name} {}", near(value, 4)));
    let (headline, others) = match (estimates.error, estimates.rmse) {
        (Some(error), _) => (
            format!(
                "Error {}, against {} for the baseline, which always says the commonest class.",
                percent(error),
                percent(baseline)
            ),
            [figure("log loss", estimates.log_loss), figure("AUC", estimates.auc)],
        ),
        (None, rmse) => (
            format!(
                "RMSE {}{}, against {} for the baseline, which always says the mean.",
                near(rmse.unwrap_or(f64::INFINITY), 4),
                if log_target { " in logarithms" } else { "" },
                near(baseline, 4)
            ),
            [figure("R squared", estimates.r_squared).or(Some("R squared undefined".into())), None],
        ),
    };
    let others: String = others.into_iter().flatten().map(|figure| format!("; {figure}")).collect();
    vec![headline, format!("These are estimates{others}.")]
}

fn classes(page: &mut Page, estimates: &Estimates) {
    if !(1..=CLASSES_SHOWN).contains(&estimates.classes.len()) {
        return;
    }
    let share = |share: Option<f64>| share.map_or("undefined".into(), percent);
    let mut rows = vec![["class", "rows", "recall", "precision"].map(String::from).to_vec()];
    for class in &estimates.classes {
        let size = whole(class.predicted.iter().sum::<u64>() as usize);
        rows.push(vec![class.name.clone(), size, share(class.recall), share(class.precision)]);
    }
    page.table("", &rows);
}
