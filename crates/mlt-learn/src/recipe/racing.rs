//! From the winners of `auto`'s race to one model.

use mlt_core::{Context, Fit, Result, Status, Stop};

use super::settings::Fitted;
use super::{Kind, Recipe, Task};
use crate::auto::{self, Blend, Terms, Winner};
use crate::model::{Estimator, Member};
use crate::select::Training;

/// With this many images, no other family comes near a convolutional network. Empirical.
const IMAGES_FOR_A_NETWORK: usize = 3_000;

impl Recipe {
    pub(super) fn race(
        &self,
        training: &mut dyn Training,
        task: Task,
        scale: bool,
        cx: &Context<'_>,
    ) -> Result<Fitted> {
        if self.image.is_some() && training.data(None)?.n_rows() >= IMAGES_FOR_A_NETWORK {
            return Self { model: Kind::Cnn, ..self.clone() }.solve(training, task, scale, cx);
        }
        let terms = Terms { effort: self.effort.unwrap_or(1.0), scale, image: self.image };
        let (winners, leaderboard) = auto::run(training, terms, cx)?;
        let describe = |Winner { kind, fit, voice, rate, extra }| {
            let mut fitted = Self { model: kind, ..self.clone() }.fitted(fit, kind, scale);
            fitted.settings.trees.iter_mut().for_each(|trees| (trees.rate, trees.extra) = (rate, extra));
            (fitted, voice)
        };
        let mut members: Vec<_> = winners.into_iter().map(describe).collect();
        // Scores that are no logits stay in an average of one, which gives them probabilities.
        let stands_alone = |kind| task == Task::Regression || matches!(kind, Kind::Logistic | Kind::Boost);
        let fitted = match &members[..] {
            [] => self.solve(training, task, scale, cx)?,
            [(only, voice)] if stands_alone(only.settings.kind) && voice.sharpness == 1.0 => members.remove(0).0,
            _ => {
                let listed = |(own, voice): &(Fitted, auto::Voice)| Member {
                    weight: voice.weight,
                    model: own.settings.clone(),
                    optimisation: own.fit.stop.into(),
                };
                let listed: Vec<Member> = members.iter().map(listed).collect();
                let statuses = [Status::Cancelled, Status::Budget, Status::Converged];
                let status =
                    statuses.into_iter().find(|&status| listed.iter().any(|own| own.optimisation.status == status));
                let members = members.into_iter().map(|(own, voice)| (own.fit.model, voice)).collect();
                let blend = Blend { members, is_classes: task == Task::Classification, fills: training.fills() };
                let fit = Fit { model: Estimator::Blend(blend), stop: Stop::new(status.unwrap_or(Status::Exact)) };
                let mut fitted = self.fitted(fit, Kind::Auto, scale);
                fitted.settings.members = listed;
                fitted
            }
        };
        Ok(Fitted { leaderboard, suspects: auto::suspects(&training.with_gaps()?, cx.seed()), ..fitted })
    }
}
