//! The fitted function inside a model, of whichever family, and its part of a model file.

use mlt_approx::Domain;
use mlt_approx::features::PolynomialMap;
use mlt_core::{Features, Predictor, Row, check};
use mlt_opt::linear::Solution;
use mlt_trees::Ensemble;
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::container::{damaged, floats, values};
use super::tensor::Tensor;
use crate::auto::{Blend, Voice};
use crate::kernel::KernelHeader;
use crate::neural::NeuralHeader;
use crate::prepare::encoder::Encoder;
use crate::{KernelModel, LinearModel, NeighbourModel, NeuralModel, PolynomialModel, Result};

/// What a file says of an estimator beside its tensors.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Family {
    Linear,
    Polynomial {
        degree: usize,
    },
    Kernel(KernelHeader),
    Network(NeuralHeader),
    Trees,
    Neighbours,
    /// The tensors of member `i` have names that start with `i.`.
    Blend(Vec<(Family, Voice)>),
}

/// The fitted function from encoded features to scores.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Estimator {
    Linear(LinearModel),
    Polynomial(PolynomialModel),
    Kernel(Box<KernelModel>),
    Network(Box<NeuralModel>),
    Trees(Box<Ensemble>),
    Neighbours(Box<NeighbourModel>),
    Blend(Blend),
}

impl Predictor for Estimator {
    fn n_features(&self) -> usize {
        self.predictor().n_features()
    }

    fn n_outputs(&self) -> usize {
        self.predictor().n_outputs()
    }

    fn takes_gaps(&self) -> bool {
        self.predictor().takes_gaps()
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
            Self::Trees(model) => &**model,
            Self::Neighbours(model) => &**model,
            Self::Blend(model) => model,
        }
    }

    /// Returns the multiply-adds that scoring takes for a row of so many `entries`.
    pub fn work(&self, entries: usize) -> usize {
        match self {
            Self::Linear(model) => entries * model.n_outputs(),
            Self::Polynomial(model) => entries * model.n_outputs() * model.map().n_terms(),
            Self::Kernel(model) => entries * model.support_rows().len(),
            Self::Network(model) => model.work(),
            Self::Trees(model) => model.work(),
            Self::Neighbours(model) => model.work(),
            Self::Blend(blend) => blend.members.iter().map(|(member, _)| member.work(entries)).sum(),
        }
    }

    /// Returns how many rows are best scored in one call; 1 where a batch gains nothing.
    pub fn batch(&self) -> usize {
        match self {
            Self::Linear(_) | Self::Polynomial(_) => 1,
            Self::Kernel(_) | Self::Network(_) => 384,
            Self::Trees(_) => 4_096,
            Self::Neighbours(model) => model.batch(),
            Self::Blend(blend) => blend.members.iter().map(|(member, _)| member.batch()).fold(1, usize::max),
        }
    }

    pub(super) fn to_parts(&self) -> (Family, Vec<(String, Tensor<'_>)>) {
        let linear = |own: &LinearModel| {
            vec![("coefficients", own.coefficients().to_vec()), ("intercepts", own.intercepts().to_vec())]
        };
        let (family, tensors) = match self {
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
            Self::Trees(own) => (Family::Trees, own.parts()),
            Self::Neighbours(own) => (Family::Neighbours, [own.parts_beside_rows(), own.places()].concat()),
            Self::Blend(Blend { members, fills, .. }) => {
                let (mut families, mut tensors) = (Vec::new(), vec![("member_fills".into(), fills[..].into())]);
                for (at, (member, voice)) in members.iter().enumerate() {
                    let (family, own) = member.to_parts();
                    families.push((family, *voice));
                    tensors.extend(own.into_iter().map(|(name, values)| (format!("{at}.{name}"), values)));
                }
                return (Family::Blend(families), tensors);
            }
        };
        let mut tensors = Vec::from_iter(tensors.into_iter().map(|(name, values)| (name.into(), values.into())));
        if let Self::Neighbours(own) = self {
            tensors.push(("rows".into(), Tensor::Rows(own.index().rows())));
        }
        (family, tensors)
    }

    /// Checks what a file holds against the features that its `encoder` makes, and its number of `classes`. The
    /// names of its tensors start with `prefix`.
    pub(super) fn from_parts(
        family: Family,
        (file, prefix): (&SafeTensors<'_>, &str),
        (encoder, classes): (&Encoder, usize),
        settings: &Settings,
    ) -> Result<Self> {
        let tensor = &|name: &str| floats(file, &format!("{prefix}{name}"));
        let (features, numbers) = (encoder.n_features(), encoder.numbers.len());
        let outputs = if classes > 2 { classes } else { 1 };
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
        let estimator = match family {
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
            Family::Trees => {
                Self::Trees(Ensemble::from_parts(&|name| tensor(name).ok(), features).map_err(damaged)?.into())
            }
            Family::Neighbours => {
                let rows = NeighbourModel::placed(values(file, &format!("{prefix}rows"))?, tensor, features)?;
                let neighbors = settings.neighbors.unwrap_or(0);
                Self::Neighbours(NeighbourModel::from_rows(rows, tensor, neighbors, outputs)?.into())
            }
            Family::Blend(families) => {
                let (fills, mut members) = (tensor("member_fills")?, Vec::new());
                check::length("members", families.len().max(1), settings.members.len())
                    .and(check::length("members", settings.members.len(), families.len()))
                    .and(check::length("fill values", numbers, fills.len()))
                    .and(check::each("fill value", &fills, "finite", f64::is_finite))
                    .map_err(damaged)?;
                for (at, ((family, voice), listed)) in families.into_iter().zip(&settings.members).enumerate() {
                    check::unit("weight", voice.weight)
                        .and(check::positive("sharpness", voice.sharpness))
                        .map_err(damaged)?;
                    if matches!(family, Family::Blend(_)) {
                        return Err(damaged("an average holds another"));
                    }
                    let own = (file, &*format!("{at}."));
                    members.push((Self::from_parts(family, own, (encoder, classes), &listed.model)?, voice));
                }
                Self::Blend(Blend { members, is_classes: classes > 0, fills })
            }
        };
        check::length("outputs", outputs, estimator.n_outputs()).map_err(damaged)?;
        Ok(estimator)
    }
}
