//! From a recipe's choice of model to its learner. A new family joins here.

use mlt_core::{Context, Fit, Learner, Predictor, Result};

use super::{KernelKind, Kind, Recipe, Task};
use crate::model::{Estimator, KernelSettings, Settings};
use crate::select::Training;
use crate::{KernelMachine, Linear, Neural, Polynomial};

/// A fitted function, with the settings that it was fitted by.
pub(super) struct Fitted {
    pub fit: Fit<Estimator>,
    pub settings: Settings,
}

impl Recipe {
    /// Tells whether fitting validates any setting.
    pub(super) fn tunes(&self) -> bool {
        let has_gamma = self.model.has_kernel() && self.kernel != Some(KernelKind::Linear);
        (self.lambda.is_none() && self.model.validates_lambda())
            || (has_gamma && self.gamma.is_none())
            || (self.model == Kind::Poly && self.degree.is_none())
            || (self.model.is_network() && self.epochs != Some(1))
    }

    /// Fits the family that was asked for, or that suits the task.
    pub(super) fn estimate(
        &self,
        training: &mut dyn Training,
        task: Task,
        scale: bool,
        cx: &Context<'_>,
    ) -> Result<Fitted> {
        let (plain_kind, plain) = match task {
            Task::Regression => (Kind::Linear, Linear::ridge()),
            Task::Classification => (Kind::Logistic, Linear::logistic()),
        };
        let kind = if self.model == Kind::Auto { plain_kind } else { self.model };
        let l1_ratio = self.l1_ratio();
        let set = |learner: Linear| {
            let learner =
                learner.lambda(self.lambda).l1_ratio(l1_ratio).epochs(self.epochs).batch(self.batch).rate(self.rate);
            learner.intercept(self.intercept).standardize(scale).tolerance(self.tolerance)
        };
        let linear = |learner, training| Ok(set(learner).fit_training(training, cx)?.map(Estimator::Linear));
        let kernel = |learner: KernelMachine, training| {
            let learner = learner
                .kernel(self.kernel.unwrap_or_default())
                .gamma(self.gamma)
                .degree(self.degree)
                .offset(self.offset)
                .image(self.image);
            let learner =
                learner.lambda(self.lambda).intercept(self.intercept).standardize(scale).tolerance(self.tolerance);
            Ok(learner.fit_training(training, cx)?.map(|model| Estimator::Kernel(model.into())))
        };
        let fit: Result<Fit<Estimator>> = match kind {
            Kind::Auto | Kind::Linear | Kind::Logistic | Kind::Lasso => linear(plain, training),
            Kind::Svm => linear(Linear::svm(), training),
            Kind::Perceptron => linear(Linear::perceptron(), training),
            Kind::Sgd => linear(plain.stochastic(), training),
            Kind::Poly => {
                let learner = Polynomial::new(set(plain)).degree(self.degree.map(|degree| degree as usize));
                Ok(learner.fit_training(training, cx)?.map(Estimator::Polynomial))
            }
            Kind::KernelRidge => kernel(KernelMachine::ridge(), training),
            Kind::KernelSvm => kernel(KernelMachine::svm(), training),
            Kind::Mlp | Kind::Cnn => {
                Ok(self.network(scale).fit(&training.data(None)?, cx)?.map(|model| Estimator::Network(model.into())))
            }
        };
        Ok(self.fitted(fit?, kind, scale))
    }

    fn l1_ratio(&self) -> f64 {
        self.l1_ratio.unwrap_or(f64::from(self.model == Kind::Lasso))
    }

    fn network(&self, scale: bool) -> Neural {
        let learner = self.image.filter(|_| self.model == Kind::Cnn).map_or_else(Neural::mlp, Neural::cnn);
        let layers = learner.image(self.image).channels(self.channels.clone()).hidden(self.hidden.clone());
        let course = layers.epochs(self.epochs).batch(self.batch).rate(self.rate).decay(self.lambda);
        course.augment(self.augment).standardize(scale)
    }

    /// Reads the settings off a fitted function.
    pub(super) fn fitted(&self, fit: Fit<Estimator>, kind: Kind, scale: bool) -> Fitted {
        let l1_ratio = self.l1_ratio();
        let common = Settings {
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
            image: self.image,
            picks: None,
        };
        let settings = match &fit.model {
            Estimator::Linear(model) => {
                let nonzero =
                    (l1_ratio > 0.0).then(|| model.coefficients().iter().filter(|&&value| value != 0.0).count());
                Settings { lambda: model.lambda(), rank: model.rank(), nonzero, novikoff: model.novikoff(), ..common }
            }
            Estimator::Polynomial(model) => {
                let (linear, degree) = (model.linear(), Some(model.map().degree()));
                Settings {
                    lambda: linear.lambda(),
                    features: linear.n_features(),
                    rank: linear.rank(),
                    degree,
                    ..common
                }
            }
            Estimator::Kernel(model) => {
                let (gamma, degree, offset, support) =
                    (model.gamma(), model.degree(), model.offset(), model.support_rows().len());
                let kernel = model.kernel().map(|kind| KernelSettings { kind, gamma, degree, offset, support });
                Settings { lambda: model.lambda(), kernel, ..common }
            }
            Estimator::Network(model) => {
                Settings { lambda: self.network(scale).weight_decay(), network: Some(model.settings()), ..common }
            }
        };
        Fitted { fit, settings }
    }
}
