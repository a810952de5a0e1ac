//! Why an experiment could not be found, set up or run.

use crate::Parameter;

/// Why an experiment could not be found, set up or run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("there is no experiment `{wanted}`; the nearest names are {}", quoted(nearest))]
    NoExperiment { wanted: String, nearest: Vec<&'static str> },

    /// `nearest` holds all of the experiment's parameters, the nearest first.
    #[error("`{experiment}` has no parameter `{wanted}`; it has {}", quoted(nearest))]
    NoParameter { experiment: &'static str, wanted: String, nearest: Vec<&'static str> },

    #[error("`{}` must be {}, but is {value}", parameter.name, parameter.range())]
    Range { parameter: Parameter, value: f64 },

    /// The code under study failed.
    #[error(transparent)]
    Run(#[from] mlt_core::Error),
}

fn quoted(names: &[&str]) -> String {
    match names {
        [] => "none".into(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` and `{last}`", others.join("`, `")),
    }
}

/// Sorts `names` by their likeness to `wanted`: those that contain it first, and then by edit distance.
pub(crate) fn by_likeness(wanted: &str, names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
    let wanted = wanted.to_lowercase();
    let likeness =
        |name: &str| f64::from(name.contains(&wanted)) + strsim::normalized_damerau_levenshtein(name, &wanted);
    let mut scored: Vec<_> = names.map(|name| (likeness(name), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, name)| name).collect()
}
