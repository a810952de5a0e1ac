//! Clusters and principal components.

use mlt_core::Status;
use mlt_learn::Term;
use mlt_learn::certify::words::{count, near, percent, whole};
use mlt_learn::explore::{Method, Overview, Parameters, Spectrum, Structure};
use serde_json::{Value, json};

use super::Page;

/// Clusters or components that are listed, and that get a column of parameters.
const LISTED: usize = 20;
const COLUMNS_SHOWN: usize = 8;
const FEATURES_SHOWN: usize = 60;
const WORDS_SHOWN: usize = 10;

/// Returns what every JSON report has, followed by `further` entries.
pub fn json(structure: &Structure, further: Value) -> Value {
    let Overview { method, k, rows, features, scaled, image, cost, sizes, optimisation, .. } = structure.summary();
    let mut object = json!({
        "task": if *method == Method::Pca { "projection" } else { "clustering" },
        "rows": {"read": rows},
        "model": {"kind": method, "k": k, "features": features, "scaled": scaled, "image": image},
        "optimisation": optimisation,
    });
    super::extend(
        &mut object,
        structure.spectrum().map_or_else(|| json!({"cost": cost, "sizes": sizes}), |own| json!(own)),
    );
    super::extend(&mut object, further);
    object
}

pub fn rows(page: &mut Page, structure: &Structure) {
    page.entry("Rows", [format!("{} read", whole(structure.summary().rows))]);
}

pub fn describe(page: &mut Page, structure: &Structure) {
    let summary = structure.summary();
    let (name, found, feature, step) = match summary.method {
        Method::Pca => ("PCA", "component", "feature", "pass"),
        Method::KModes => ("k-modes", "cluster", "symbol", "iteration"),
        _ => ("k-means", "cluster", "feature", "iteration"),
    };
    let scaling = match (summary.scaled, summary.image) {
        (true, Some(_)) => ", on one shared scale",
        (true, None) => ", with numbers standardised",
        (false, _) => "",
    };
    page.entry(
        "Model",
        [format!("{name}: {} of {}{scaling}", count(summary.k, found), count(summary.features, feature))],
    );
    let steps = count(summary.optimisation.iterations, step);
    let ending = match summary.optimisation.status {
        Status::Exact => "exact".into(),
        Status::Converged => format!("converged after {steps}"),
        _ => format!("stopped after {steps}, before it converged"),
    };
    let residual =
        summary.optimisation.residual.map(|residual| format!("; relative residual {residual:.0e} on the data"));
    page.entry("Search", [ending + &residual.unwrap_or_default()]);
    match structure.spectrum() {
        Some(spectrum) => variance(page, &spectrum),
        None => clusters(page, summary),
    }
    page.entry("", (summary.k > LISTED).then(|| format!("--json lists all {}.", count(summary.k, found))));
}

fn variance(page: &mut Page, Spectrum { explained_variance, explained_variance_ratio: shares, .. }: &Spectrum) {
    let up_to = |end: usize| percent(shares[..end].iter().sum::<f64>().min(1.0));
    let row =
        |at: usize| vec![format!("pc{}", at + 1), near(explained_variance[at], 4), percent(shares[at]), up_to(at + 1)];
    let header = ["", "variance", "share", "so far"].map(String::from).to_vec();
    page.entry("Explained", [format!("{} of the variance", up_to(shares.len()))]);
    page.table("Components", &Vec::from_iter([header].into_iter().chain((0..shares.len().min(LISTED)).map(row))));
}

fn clusters(page: &mut Page, summary: &Overview) {
    let distances = if summary.method == Method::KModes { "Hamming" } else { "squared" };
    let cost = summary.cost.map_or("too large for a number".into(), |cost| near(cost, 6));
    page.entry("Cost", [format!("{cost}, the sum of {distances} distances to the centres")]);
    let row =
        |(at, &size): (usize, &usize)| vec![at.to_string(), whole(size), percent(size as f64 / summary.rows as f64)];
    let header = ["", "rows", "share"].map(String::from).to_vec();
    page.table(
        "Clusters",
        &Vec::from_iter([header].into_iter().chain(summary.sizes.iter().enumerate().take(LISTED).map(row))),
    );
}

/// Shows the centres or the components.
pub fn parameters(page: &mut Page, parameters: &Parameters) {
    match parameters {
        Parameters::Centres { features, terms, centres, .. } => {
            numbers(page, "Centres", features, terms, centres, |at| at.to_string())
        }
        Parameters::Components { features, terms, components, .. } => {
            numbers(page, "Loadings", features, terms, components, |at| format!("pc{}", at + 1));
        }
        Parameters::Modes { features, centres, .. } => {
            let level = |(name, level): (&String, &String)| match &**level {
                level if features.len() == 1 && !level.is_empty() => level.into(),
                "" => format!("{name}=(missing)"),
                level => format!("{name}={level}"),
            };
            let spelt = |centre: &Vec<String>| {
                Vec::from_iter(features.iter().zip(centre).take(FEATURES_SHOWN).map(level)).join(", ")
            };
            page.entry(
                "Centres",
                centres.iter().enumerate().take(LISTED).map(|(at, centre)| format!("{at}: {}", spelt(centre))),
            );
            page.entry(
                "",
                (centres.len() > LISTED || features.len() > FEATURES_SHOWN).then_some("--json lists them all."),
            );
        }
        _ => {}
    }
}

/// Shows a table with a column for each of the `vectors`, and the words that weigh most in each.
fn numbers(
    page: &mut Page,
    label: &str,
    features: &[String],
    terms: &[Term],
    vectors: &[Vec<f64>],
    name: fn(usize) -> String,
) {
    let shown = &vectors[..vectors.len().min(COLUMNS_SHOWN)];
    let row = |at: usize| [features[at].clone()].into_iter().chain(shown.iter().map(|own| near(own[at], 4))).collect();
    let mut rows = vec![Vec::from_iter([String::new()].into_iter().chain((0..shown.len()).map(name)))];
    rows.extend((0..features.len()).filter(|&at| !matches!(terms[at], Term::Word(_))).take(FEATURES_SHOWN).map(row));
    let words = |(index, vector): (usize, &Vec<f64>)| {
        let word = |at: usize| {
            if let Term::Word(start) = terms[at] { Some((&features[at][start..], vector[at])) } else { None }
        };
        let mut words: Vec<(&str, f64)> = (0..features.len()).filter_map(word).collect();
        words.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let listed = Vec::from_iter(
            words.iter().take(WORDS_SHOWN).map(|(word, weight)| format!("{word} ({})", near(*weight, 2))),
        );
        (!listed.is_empty()).then(|| format!("{}: {}", name(index), listed.join(", ")))
    };
    let is_cut = rows.len() <= features.len() || shown.len() < vectors.len();
    page.table(label, if rows.len() > 1 { &rows } else { &[] })
        .entry("Top words", shown.iter().enumerate().filter_map(words));
    page.entry(
        "",
        is_cut.then(|| {
            format!("--json lists all {}, each with {}.", whole(vectors.len()), count(features.len(), "feature"))
        }),
    );
}
