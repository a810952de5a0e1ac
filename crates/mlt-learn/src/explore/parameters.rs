//! A structure's parameters in the terms of its input.

use serde::Serialize;

use super::structure::Found;
use super::{Structure, symbols};
use crate::Term;
use crate::prepare::names::by_column;

/// The centres or the components. `features` are named and ordered as [`Coefficients`](crate::Coefficients) are, and a
/// numeric column that was left out has 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Parameters {
    /// Of k-means.
    #[non_exhaustive]
    Centres {
        /// What each entry stands for.
        features: Vec<String>,
        /// What kind of feature each is.
        #[serde(skip)]
        terms: Vec<Term>,
        /// One row for each cluster, in the input's units. A level's entry is its share of the cluster.
        centres: Vec<Vec<f64>>,
        /// What each feature is divided by inside the distance.
        scales: Vec<f64>,
    },
    /// Of k-modes.
    #[non_exhaustive]
    Modes {
        /// The columns.
        features: Vec<String>,
        /// One row for each cluster, with a level or a sequence for each column. A missing level is empty.
        centres: Vec<Vec<String>>,
    },
    /// Of PCA. A row's score is `Σ componentⱼ · (xⱼ − meanⱼ) / scaleⱼ`.
    #[non_exhaustive]
    Components {
        /// What each entry stands for.
        features: Vec<String>,
        /// What kind of feature each is.
        #[serde(skip)]
        terms: Vec<Term>,
        /// One row of length 1 for each component, by falling variance.
        components: Vec<Vec<f64>>,
        /// The features' means, in the input's units.
        means: Vec<f64>,
        /// What each feature is divided by.
        scales: Vec<f64>,
    },
}

/// How much of the variance the components explain.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spectrum {
    /// The variance of each component's scores, with the divisor `n − 1`; infinite where that overflows.
    pub explained_variance: Vec<f64>,
    /// Each component's share of the total variance.
    pub explained_variance_ratio: Vec<f64>,
}

impl Structure {
    /// Returns the centres or the components.
    pub fn parameters(&self) -> Parameters {
        let (encoder, width) = (&self.encoder, self.summary.features);
        match &self.found {
            Found::Centres(own) => {
                let units: Vec<f64> = own.scales().iter().map(|scale| scale.recip()).collect();
                let (features, terms, mut centres) =
                    by_column(encoder.entries(), own.values().chunks(width).chain([&units[..]]));
                Parameters::Centres { features, terms, scales: pop_scales(&mut centres), centres }
            }
            Found::Modes(own, lengths) => {
                let centres =
                    own.centres().chunks(width).map(|centre| symbols::spell(encoder, lengths, centre)).collect();
                Parameters::Modes {
                    features: encoder.categories.iter().map(|own| encoder.schema.name(own.position)).collect(),
                    centres,
                }
            }
            Found::Components(own) => {
                let rows = own.directions().chunks(width).chain([own.means(), own.units()]);
                let (features, terms, mut components) = by_column(encoder.entries(), rows);
                let (scales, means) = (pop_scales(&mut components), components.pop().unwrap_or_default());
                Parameters::Components { features, terms, components, means, scales }
            }
        }
    }

    /// Returns the variance explained, if these are components.
    pub fn spectrum(&self) -> Option<Spectrum> {
        let Found::Components(own) = &self.found else { return None };
        let explained_variance = own.deviations().iter().map(|deviation| deviation * deviation).collect();
        Some(Spectrum { explained_variance, explained_variance_ratio: own.shares().to_vec() })
    }
}

/// Takes the last row, and gives the columns that were left out the scale 1.
fn pop_scales(rows: &mut Vec<Vec<f64>>) -> Vec<f64> {
    rows.pop().into_iter().flatten().map(|scale| if scale == 0.0 { 1.0 } else { scale }).collect()
}
