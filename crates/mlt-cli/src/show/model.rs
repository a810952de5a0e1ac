//! A fitted model: its settings, how training ended, what was measured, and what is proved.

use mlt_core::Status;
use mlt_learn::certify::words::{above, below, count, near, percent, whole};
use mlt_learn::{Estimates, KernelSettings, Kind, Model, Novikoff, Optimisation, Settings, Summary};
use serde_json::{Value, json};

use super::certificate::{self, CLASSES_SHOWN};
use super::{Page, network};

pub fn describe(page: &mut Page, model: &Model) {
    let summary = model.summary();
    if let Some(own) = &summary.model.network {
        network::describe(page, summary, own, &inputs(&summary.model));
    } else {
        let training = summary.model.picks.map_or_else(|| optimisation(&summary.optimisation), |n| picks(n, summary));
        page.entry("Model", [settings(model)]).entry("Training", [training]);
    }
    page.entry("", summary.model.novikoff.map(novikoff));
    let measured = [("Held out", &summary.holdout), ("In training", &summary.training)];
    for (label, estimates) in measured.into_iter().filter_map(|(label, own)| Some((label, own.as_ref()?))) {
        page.gap().entry(label, self::estimates(estimates, summary.log_target));
        classes(page, estimates);
    }
    page.gap().entry("Certificate", summary.why_uncertified().map(|why| format!("None: {why}.")));
    if let Some(own) = &summary.certificate {
        page.entry("Certificate", certificate::sentences(own, summary.log_target));
        certificate::classes(page, own);
        page.entry("Assuming", &own.assumptions);
    }
}

/// Returns the summary and the classes, followed by the entries of `further`.
pub fn json(model: &Model, further: Value) -> Value {
    let (mut object, classes) = (json!(model.summary()), Some(model.classes()).filter(|classes| !classes.is_empty()));
    super::extend(&mut object, json!({"why_uncertified": model.summary().why_uncertified(), "classes": classes}));
    super::extend(&mut object, further);
    object
}

fn settings(model: &Model) -> String {
    let settings = &model.summary().model;
    let logistic =
        if model.classes().len() > 2 { "softmax (multinomial logistic) regression" } else { "logistic regression" };
    let family = match (settings.kind, settings.l1_ratio) {
        (Kind::Svm, _) => "linear support vector machine",
        (Kind::KernelSvm, _) => "kernel support vector machine",
        (Kind::KernelRidge, _) => "kernel ridge regression",
        (Kind::Perceptron, _) => "perceptron",
        _ if !model.classes().is_empty() => logistic,
        _ if settings.lambda == 0.0 => "least squares",
        (_, 0.0) => "ridge regression",
        (_, 1.0) => "lasso",
        _ => "elastic net",
    };
    let solver = if settings.kind == Kind::Sgd { " by stochastic gradient descent" } else { "" };
    let mut text = format!("{family}{solver} on {}", inputs(settings));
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
    settings.image.map_or_else(|| count(settings.features, "feature"), |shape| format!("images of {shape}"))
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
