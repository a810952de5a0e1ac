//! From a recipe's choice of model to its learner. A new family joins here.

use mlt_core::{Context, Fit, Learner, Result};
use mlt_trees::{AdaBoost, Boost, Ensemble, Forest};

use super::settings::Fitted;
use super::{KernelKind, Kind, Recipe, Task};
use crate::model::{Estimator, TreeSettings};
use crate::select::Training;
use crate::{KernelMachine, Linear, Neighbours, Neural, Polynomial, Tree};

impl Recipe {
    /// Tells whether fitting validates anything, for which it must know the rows that repeat.
    pub(super) fn tunes(&self) -> bool {
        let has_gamma = self.model.has_kernel() && self.kernel != Some(KernelKind::Linear);
        match self.model {
            Kind::Poly if self.degree.is_none() => true,
            Kind::Mlp | Kind::Cnn => self.epochs != Some(1),
            Kind::Knn => self.neighbors.is_none(),
            Kind::Boost => self.trees.is_none(),
            Kind::Tree | Kind::Forest => true,
            model => (self.lambda.is_none() && model.validates_lambda()) || (has_gamma && self.gamma.is_none()),
        }
    }

    /// Fits the family that was asked for, or that suits the data.
    pub(super) fn estimate(
        &self,
        training: &mut dyn Training,
        task: Task,
        scale: bool,
        cx: &Context<'_>,
    ) -> Result<Fitted> {
        if self.races() {
            self.race(training, task, scale, cx)
        } else if self.model.has_trees() {
            self.grow(training, scale, cx)
        } else {
            self.solve(training, task, scale, cx)
        }
    }

    /// Fits a family that needs its gaps filled. `auto` is the plain linear model here.
    pub(super) fn solve(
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
        let set = |learner: Linear| {
            let learner = learner.lambda(self.lambda).l1_ratio(self.l1_ratio());
            let learner = learner.epochs(self.epochs).batch(self.batch).rate(self.rate);
            learner.intercept(self.intercept).standardize(scale).tolerance(self.tolerance)
        };
        let linear = |learner, training| Ok(set(learner).fit_training(training, cx)?.map(Estimator::Linear));
        let kernel = |learner: KernelMachine, training| {
            let learner = learner.kernel(self.kernel.unwrap_or_default()).gamma(self.gamma).degree(self.degree);
            let learner = learner.offset(self.offset).image(self.image).lambda(self.lambda);
            let learner = learner.intercept(self.intercept).standardize(scale).tolerance(self.tolerance);
            Ok(learner.fit_training(training, cx)?.map(|model| Estimator::Kernel(model.into())))
        };
        let fit: Result<Fit<Estimator>> = match kind {
            Kind::Svm => linear(Linear::svm(), training),
            Kind::Perceptron => linear(Linear::perceptron(), training),
            Kind::Sgd => linear(plain.stochastic(), training),
            Kind::Poly => {
                let learner = Polynomial::new(set(plain)).degree(self.degree.map(|degree| degree as usize));
                Ok(learner.fit_training(training, cx)?.map(Estimator::Polynomial))
            }
            Kind::KernelRidge => kernel(KernelMachine::ridge(), training),
            Kind::KernelSvm => kernel(KernelMachine::svm(), training),
            Kind::Knn => {
                let learner = Neighbours::new().neighbors(self.neighbors).standardize(scale && self.image.is_none());
                Ok(learner.fit(&training.data(None)?, cx)?.map(|model| Estimator::Neighbours(model.into())))
            }
            Kind::Mlp | Kind::Cnn => {
                Ok(self.network(scale).fit(&training.data(None)?, cx)?.map(|model| Estimator::Network(model.into())))
            }
            _ => linear(plain, training),
        };
        Ok(self.fitted(fit?, kind, scale))
    }

    /// Fits a family of trees, which take gaps as they are.
    fn grow(&self, training: &mut dyn Training, scale: bool, cx: &Context<'_>) -> Result<Fitted> {
        let (data, &Self { trees, leaves, min_leaf, rate, .. }) = (&training.with_gaps()?, self);
        let mut facts = TreeSettings { rate, ..TreeSettings::default() };
        let fit: Fit<Ensemble> = match self.model {
            Kind::Tree => Tree::new().leaves(leaves).min_leaf(min_leaf).prune(self.prune).fit(data, cx)?,
            Kind::Forest => {
                let (fit, out_of_bag) =
                    Forest::new().trees(trees).leaves(leaves).min_leaf(min_leaf).fit_bagged(data, cx)?;
                facts.out_of_bag = out_of_bag;
                fit
            }
            Kind::Adaboost => {
                let learner = AdaBoost::new().trees(trees).leaves(leaves).min_leaf(min_leaf).rate(rate);
                let (fit, rounds) = learner.fit_rounds(data, cx)?;
                (facts.training_bound, facts.margins) = (Some(rounds.bound), rounds.margins);
                fit
            }
            _ => Boost::new().trees(trees).leaves(leaves).min_leaf(min_leaf).rate(rate).fit(data, cx)?,
        };
        let mut fitted = self.fitted(fit.map(|model| Estimator::Trees(model.into())), self.model, scale);
        fitted.settings.trees =
            fitted.settings.trees.map(|own| TreeSettings { trees: own.trees, leaves: own.leaves, ..facts });
        Ok(fitted)
    }

    pub(super) fn l1_ratio(&self) -> f64 {
        self.l1_ratio.unwrap_or(f64::from(self.model == Kind::Lasso))
    }

    pub(super) fn network(&self, scale: bool) -> Neural {
        let learner = self.image.filter(|_| self.model == Kind::Cnn).map_or_else(Neural::mlp, Neural::cnn);
        let layers = learner.image(self.image).channels(self.channels.clone()).hidden(self.hidden.clone());
        let course = layers.epochs(self.epochs).batch(self.batch).rate(self.rate).decay(self.lambda);
        course.augment(self.augment).standardize(scale)
    }
}
