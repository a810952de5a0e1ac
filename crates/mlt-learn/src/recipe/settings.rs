//! Reading the settings, as given or as chosen, off a fitted function.

use mlt_core::{Fit, Predictor};

use super::{Kind, Recipe};
use crate::Standing;
use crate::model::{Estimator, KernelSettings, Settings, TreeSettings};

/// A fitted function, with the settings that it was fitted by.
pub(super) struct Fitted {
    pub fit: Fit<Estimator>,
    pub settings: Settings,
    /// After a race: how it ended, and the cells of a row that may be leaks.
    pub leaderboard: Vec<Standing>,
    pub suspects: Vec<usize>,
}

impl Recipe {
    pub(super) fn fitted(&self, fit: Fit<Estimator>, kind: Kind, scale: bool) -> Fitted {
        let l1_ratio = self.l1_ratio();
        let mut own = Settings {
            kind,
            lambda: 0.0,
            l1_ratio,
            validated: self.lambda.is_none() && kind.validates_lambda() && !self.grows_kernel(),
            scaled: scale,
            intercept: self.intercept,
            features: fit.model.n_features(),
            rank: None,
            nonzero: None,
            degree: None,
            novikoff: None,
            kernel: None,
            network: None,
            trees: None,
            neighbors: None,
            members: Vec::new(),
            image: self.image,
            picks: None,
        };
        match &fit.model {
            Estimator::Linear(model) => {
                (own.lambda, own.rank, own.novikoff) = (model.lambda(), model.rank(), model.novikoff());
                own.nonzero =
                    (l1_ratio > 0.0).then(|| model.coefficients().iter().filter(|&&value| value != 0.0).count());
            }
            Estimator::Polynomial(model) => {
                let linear = model.linear();
                (own.lambda, own.features, own.rank) = (linear.lambda(), linear.n_features(), linear.rank());
                own.degree = Some(model.map().degree());
            }
            Estimator::Kernel(model) => {
                let (gamma, degree, offset, support) =
                    (model.gamma(), model.degree(), model.offset(), model.support_rows().len());
                own.lambda = model.lambda();
                own.kernel = model.kernel().map(|kind| KernelSettings { kind, gamma, degree, offset, support });
            }
            Estimator::Network(model) => {
                (own.lambda, own.network) = (self.network(scale).weight_decay(), Some(model.settings()))
            }
            Estimator::Trees(model) => {
                own.trees =
                    Some(TreeSettings { trees: model.n_trees(), leaves: model.n_leaves(), ..TreeSettings::default() });
            }
            Estimator::Neighbours(model) => {
                (own.neighbors, own.validated) = (Some(model.neighbors()), self.neighbors.is_none())
            }
            Estimator::Blend(_) => {}
        }
        Fitted { fit, settings: own, leaderboard: Vec::new(), suspects: Vec::new() }
    }
}
