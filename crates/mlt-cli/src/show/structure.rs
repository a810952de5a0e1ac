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

/// Returns the method's name, and its words for what it finds, a feature and a step.
fn nouns(method: Method) -> [&'static str; 4] {
    match method {
        Method::Pca => ["PCA", "component", "feature", "pass"],
        Method::KModes => ["k-modes", "cluster", "symbol", "iteration"],
        _ => ["k-means", "cluster", "feature", "iteration"],
    }
}

pub fn model(summary: &Overview) -> String {
    let [name, found, feature, _] = nouns(summary.method);
    let scaling = match (summary.scaled, summary.image) {
        (true, Some(_)) => ", on one shared scale",
        (true, None) => ", with numbers standardised",
        (false, _) => "",
    };
    format!("{name}: {} of {}{scaling}", count(summary.k, found), count(summary.features, feature))
}

pub fn search(Overview { method, optimisation, .. }: &Overview) -> String {
    let steps = count(optimisation.iterations, nouns(*method)[3]);
    let ending = match optimisation.status {
        Status::Exact => "exact".into(),
        Status::Converged => format!("converged after {steps}"),
        _ => format!("stopped after {steps}, before it converged"),
    };
    let residual = optimisation.residual.map(|residual| format!("; relative residual {residual:.0e} on the data"));
    ending + &residual.unwrap_or_default()
}

pub fn cost(summary: &Overview) -> String {
    let distances = if summary.method == Method::KModes { "Hamming" } else { "squared" };
    let cost = summary.cost.map_or("too large for a number".into(), |cost| near(cost, 6));
    format!("{cost}, the sum of {distances} distances to the centres")
}

/// Spells the sum of some shares of the variance.
pub fn explained(shares: &[f64]) -> String {
    percent(shares.iter().sum::<f64>().min(1.0))
}

pub fn describe(page: &mut Page, structure: &Structure) {
    let summary = structure.summary();
    page.entry("Model", [model(summary)]).entry("Search", [search(summary)]);
    match structure.spectrum() {
        Some(spectrum) => variance(page, &spectrum),
        None => clusters(page, summary),
    }
    let found = count(summary.k, nouns(summary.method)[1]);
    page.entry("", (summary.k > LISTED).then(|| format!("--json lists all {found}.")));
}

fn variance(page: &mut Page, Spectrum { explained_variance, explained_variance_ratio: shares, .. }: &Spectrum) {
    let up_to = |end: usize| explained(&shares[..end]);
    let row =
        |at: usize| vec![format!("pc{}", at + 1), near(explained_variance[at], 4), percent(shares[at]), up_to(at + 1)];
    let header = ["", "variance", "share", "so far"].map(String::from).to_vec();
    page.entry("Explained", [format!("{} of the variance", up_to(shares.len()))]);
    page.table("Components", &Vec::from_iter([header].into_iter().chain((0..shares.len().min(LISTED)).map(row))));
}

fn clusters(page: &mut Page, summary: &Overview) {
    page.entry("Cost", [cost(summary)]);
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
            Listing::new(features, terms, centres, |at| at.to_string()).show(page, "Centres");
        }
        Parameters::Components { features, terms, components, .. } => {
            Listing::new(features, terms, components, |at| format!("pc{}", at + 1)).show(page, "Loadings");
        }
        Parameters::Modes { features, centres, .. } => {
            page.entry(
                "Centres",
                centres.iter().enumerate().take(LISTED).map(|(at, centre)| format!("{at}: {}", mode(features, centre))),
            );
            page.entry(
                "",
                (centres.len() > LISTED || features.len() > FEATURES_SHOWN).then_some("--json lists them all."),
            );
        }
        _ => {}
    }
}

/// Spells the first symbols of a centre of k-modes.
pub fn mode(features: &[String], centre: &[String]) -> String {
    let level = |(name, level): (&String, &String)| match &**level {
        level if features.len() == 1 && !level.is_empty() => level.into(),
        "" => format!("{name}=(missing)"),
        level => format!("{name}={level}"),
    };
    Vec::from_iter(features.iter().zip(centre).take(FEATURES_SHOWN).map(level)).join(", ")
}

/// The first few centres or components.
pub struct Listing {
    /// A table under its header, with a column for each; empty if all features are words.
    pub rows: Vec<Vec<String>>,
    /// The words that weigh most in each.
    pub words: Vec<String>,
    /// Where to find what is left out.
    pub rest: Option<String>,
}

impl Listing {
    fn show(self, page: &mut Page, label: &str) {
        page.table(label, &self.rows).entry("Top words", self.words).entry("", self.rest);
    }

    pub fn new(features: &[String], terms: &[Term], vectors: &[Vec<f64>], name: fn(usize) -> String) -> Self {
        let shown = &vectors[..vectors.len().min(COLUMNS_SHOWN)];
        let row =
            |at: usize| [features[at].clone()].into_iter().chain(shown.iter().map(|own| near(own[at], 4))).collect();
        let mut rows = vec![Vec::from_iter([String::new()].into_iter().chain((0..shown.len()).map(name)))];
        rows.extend(
            (0..features.len()).filter(|&at| !matches!(terms[at], Term::Word(_))).take(FEATURES_SHOWN).map(row),
        );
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
        let rest = is_cut.then(|| {
            format!("--json lists all {}, each with {}.", whole(vectors.len()), count(features.len(), "feature"))
        });
        let rows = if rows.len() > 1 { rows } else { Vec::new() };
        Self { rows, words: shown.iter().enumerate().filter_map(words).collect(), rest }
    }
}
