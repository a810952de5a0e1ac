//! The account of a fit that travels with its model.
//!
//! Invariant: the serialised form is both the command's JSON and part of the model file. So a field is never renamed or
//! removed, and a new one has a default.

use mlt_core::{Shape, Status, Stop};
use serde::{Deserialize, Serialize};

use crate::{Certificate, Estimates, KernelKind, Kind, NetworkSettings, Novikoff, Standing, Task};

/// How a model was fitted, and how well it did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether it predicts classes or numbers.
    pub task: Task,
    /// The target's name, if it has one.
    pub target: Option<String>,
    /// Whether it was fitted to the target's logarithm. Estimates and the certificate are then of that logarithm, while
    /// predictions are in the target's own units.
    pub log_target: bool,
    /// The seed.
    pub seed: u64,
    /// What became of the rows.
    pub rows: RowCounts,
    /// The model's settings.
    pub model: Settings,
    /// How close training came to the optimum.
    pub optimisation: Optimisation,
    /// How the models in `auto`'s race validated, the best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leaderboard: Vec<Standing>,
    /// What was measured on the training rows, where none was held out.
    pub training: Option<Estimates>,
    /// What was measured on the held-out rows.
    pub holdout: Option<Estimates>,
    /// The bound on the error on new data.
    pub certificate: Option<Certificate>,
}

impl Summary {
    /// Says why there is no certificate, if there is none.
    pub fn why_uncertified(&self) -> Option<&'static str> {
        match (&self.certificate, &self.holdout) {
            (Some(_), _) => None,
            (None, Some(_)) => {
                Some("the rows are ordered in time, and rows set apart by time are no random sample of the future")
            }
            (None, None) => Some("no rows were held out"),
        }
    }
}

/// What became of the rows. Those of a test file count only as held out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowCounts {
    /// All rows.
    pub read: usize,
    /// Those without a target.
    pub skipped: usize,
    /// Those trained on.
    pub train: usize,
    /// Those held out.
    pub holdout: usize,
}

/// A model's settings, as given or as chosen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The family.
    pub kind: Kind,
    /// The strength of the penalty; 0 for none.
    pub lambda: f64,
    /// The share of the penalty that is `‖w‖₁`.
    #[serde(default)]
    pub l1_ratio: f64,
    /// Whether validation chose it.
    pub validated: bool,
    /// Whether the penalty applies to standardised columns.
    pub scaled: bool,
    /// Whether there is an intercept.
    pub intercept: bool,
    /// The number of features, with one for each level of a category and each word.
    pub features: usize,
    /// Their rank, where the solver determined it.
    pub rank: Option<usize>,
    /// With an ℓ₁ penalty, the coefficients that are not 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nonzero: Option<usize>,
    /// For a polynomial, its total degree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub degree: Option<usize>,
    /// For the perceptron, its mistakes and their bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub novikoff: Option<Novikoff>,
    /// For a kernel model, its kernel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<KernelSettings>,
    /// For a network, its layers and its training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkSettings>,
    /// For trees, their number and size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trees: Option<TreeSettings>,
    /// For nearest neighbours, how many vote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neighbors: Option<usize>,
    /// For an average, the models in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// The shape of a row, if it is an image. It is serialised as height, width and channels.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "sides")]
    pub image: Option<Shape>,
    /// With a compression bound, the number of rows that the model was fitted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picks: Option<usize>,
}

mod sides {
    use mlt_core::Shape;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(shape: &Option<Shape>, serializer: S) -> Result<S::Ok, S::Error> {
        shape.map(|shape| [shape.height, shape.width, shape.channels]).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Shape>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(|[height, width, channels]: [usize; 3]| Shape {
            height,
            width,
            channels,
        }))
    }
}

/// One of the models in an average.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its share.
    pub weight: f64,
    /// Its settings.
    pub model: Settings,
    /// How its training ended.
    pub optimisation: Optimisation,
}

/// The size of an ensemble of trees, and what its training showed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TreeSettings {
    /// The number of trees.
    pub trees: usize,
    /// The number of leaves in all of them.
    pub leaves: usize,
    /// For boosting, its rate, unless that was the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    /// For a forest, whether its trees are extremely randomised.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub extra: bool,
    /// For a forest, the error or RMSE of each row's prediction by the trees that did not see it: an estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out_of_bag: Option<f64>,
    /// For AdaBoost, its bound on the weighted training error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub training_bound: Option<f64>,
    /// For AdaBoost, quantiles of the training rows' normalised margins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub margins: Vec<f64>,
}

/// A kernel, as given or as chosen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelSettings {
    /// Its formula.
    pub kind: KernelKind,
    /// The formula's γ, if it has one.
    pub gamma: Option<f64>,
    /// A polynomial's degree.
    pub degree: Option<u32>,
    /// A polynomial's offset.
    pub offset: Option<f64>,
    /// The number of training rows that the model keeps.
    pub support: usize,
}

/// The fields of [`Stop`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Optimisation {
    /// [`Stop::status`].
    #[serde(with = "StatusName")]
    pub status: Status,
    /// [`Stop::objective`].
    pub objective: Option<f64>,
    /// [`Stop::gap`].
    pub gap: Option<f64>,
    /// [`Stop::residual`].
    pub residual: Option<f64>,
    /// [`Stop::iterations`].
    pub iterations: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Status", rename_all = "lowercase")]
enum StatusName {
    Exact,
    Converged,
    Budget,
    Cancelled,
}

impl From<Stop> for Optimisation {
    fn from(Stop { status, iterations, objective, gap, residual }: Stop) -> Self {
        Self { status, objective, gap, residual, iterations }
    }
}
