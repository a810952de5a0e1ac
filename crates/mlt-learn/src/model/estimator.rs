//! The fitted function inside a model, of whichever family, and its part of a model file.

use mlt_approx::Domain;
use mlt_approx::features::PolynomialMap;
use mlt_core::{Features, Predictor, Row, check};
use mlt_opt::linear::Solution;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::file::damaged;
use crate::kernel::KernelHeader;
use crate::neural::NeuralHeader;
use crate::prepare::encoder::Encoder;
use crate::{KernelModel, LinearModel, NeuralModel, PolynomialModel, Result};

/// What a file says of an estimator beside its tensors.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Family {
    Linear,
    Polynomial { degree: usize },
    Kernel(KernelHeader),
    Network(NeuralHeader),
}

/// The fitted function from encoded features to scores.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Estimator {
    Linear(LinearModel),
    Polynomial(PolynomialModel),
    Kernel(Box<KernelModel>),
    Network(Box<NeuralModel>),
}

impl Predictor for Estimator {
    fn n_features(&self) -> usize {
        self.predictor().n_features()
    }

    fn n_outputs(&self) -> usize {
        self.predictor().n_outputs()
    }

    #[inline]
    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        self.predictor().score_row(row, out);
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> mlt_core::Result<()> {
        self.predictor().scores(x, out)
    }
}

impl Estimator {
    #[inline]
    fn predictor(&self) -> &dyn Predictor {
        match self {
            Self::Linear(model) => model,
            Self::Polynomial(model) => model,
            Self::Kernel(model) => &**model,
            Self::Network(model) => &**model,
        }
    }

    /// Returns the multiply-adds that scoring takes for a row of so many `entries`.
    pub fn work(&self, entries: usize) -> usize {
        match self {
            Self::Linear(model) => entries * model.n_outputs(),
            Self::Polynomial(model) => entries * model.n_outputs() * model.map().n_terms(),
            Self::Kernel(model) => entries * model.support_rows().len(),
            Self::Network(model) => model.work(),
        }
    }

    /// Returns how many rows are best scored in one call; 1 where a batch gains nothing.
    pub fn batch(&self) -> usize {
        match self {
            Self::Linear(_) | Self::Polynomial(_) => 1,
            Self::Kernel(_) | Self::Network(_) => 384,
        }
    }

    pub(super) fn to_parts(&self) -> (Family, Vec<(&'static str, Vec<f64>)>) {
        let linear = |own: &LinearModel| {
            vec![("coefficients", own.coefficients().to_vec()), ("intercepts", own.intercepts().to_vec())]
        };
        match self {
            Self::Linear(own) => (Family::Linear, linear(own)),
            Self::Polynomial(own) => {
                let ranges = own.map().ranges().iter().flat_map(|range| [range.low(), range.high()]).collect();
                (
                    Family::Polynomial { degree: own.map().degree() },
                    [linear(own.linear()), vec![("ranges", ranges)]].concat(),
                )
            }
            Self::Kernel(own) => {
                let (header, tensors) = own.parts().expect("a recipe has only the standard kernels");
                (Family::Kernel(header), tensors)
            }
            Self::Network(own) => {
                let (header, tensors) = own.parts();
                (Family::Network(header), tensors)
            }
        }
    }

    /// Checks what a file holds against the features that its `encoder` makes.
    pub(super) fn from_parts(
        family: Family,
        tensor: &dyn Fn(&str) -> Result<Vec<f64>>,
        encoder: &Encoder,
        settings: &Settings,
    ) -> Result<Self> {
        let (features, numbers) = (encoder.n_features(), encoder.numbers.len());
        let linear = |features: usize| -> Result<LinearModel> {
            let solution = Solution {
                coefficients: tensor("coefficients")?,
                intercepts: tensor("intercepts")?,
                rank: settings.rank,
            };
            let mut linear = LinearModel::new(settings.lambda, solution, features).map_err(damaged)?;
            linear.novikoff = settings.novikoff;
            Ok(linear)
        };
        Ok(match family {
            Family::Linear => Self::Linear(linear(features)?),
            Family::Polynomial { degree } => {
                let ends = tensor("ranges")?;
                check::length("ends of ranges", 2 * numbers, ends.len()).map_err(damaged)?;
                let ranges =
                    ends.as_chunks().0.iter().map(|&[low, high]| Domain::new(low, high)).collect::<Result<_, _>>();
                let map = ranges
                    .and_then(|ranges| PolynomialMap::new(ranges, degree, !settings.intercept))
                    .map_err(damaged)?;
                let linear = linear(features - numbers + map.n_terms())?;
                Self::Polynomial(PolynomialModel { map, linear })
            }
            Family::Kernel(header) => Self::Kernel(KernelModel::from_parts(header, tensor, features)?.into()),
            Family::Network(header) => {
                let tensors = [tensor("weights")?, tensor("shifts")?, tensor("scales")?];
                Self::Network(NeuralModel::from_parts(header, tensors, features).map_err(damaged)?.into())
            }
        })
    }
}
