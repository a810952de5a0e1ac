//! The compression certificate: the recipe's learner, run by Pick-to-Learn.
//!
//! Settings that validation chooses come from the fifth of the rows that does not count. The rows that are still wrong
//! are counted on the finished model, by the code that predicts.

use std::collections::{BTreeMap, HashSet};

use mlt_core::{Context, Dataset, Delta, Error, Predictor, Result, Targets, class_of};
use mlt_theory::Budget;
use mlt_theory::class::nested_delta;

use super::settings::Fitted;
use super::{Kind, Recipe, Task};
use crate::Certificate;
use crate::certify::{Counted, Method};
use crate::compression::{GrowingKernel, Picked, Refitting, pick_to_learn};
use crate::model::Estimator;
use crate::select::UNVALIDATED;

impl Recipe {
    pub(super) fn pick(
        &self,
        data: &Dataset<'_>,
        counted: Counted<'_>,
        scale: bool,
        cx: &Context<'_>,
    ) -> Result<(Fitted, Certificate)> {
        let (x, Targets::Classes { labels, .. }) = (data.features(), data.targets()) else {
            unreachable!("this bound asks for classes")
        };
        // One of the fixing rows of each class is offered too, so that a class is not lost for being rare.
        let fixing = counted.parts.map_or(&[][..], |parts| parts.0);
        let examples: BTreeMap<u32, u32> = fixing.iter().map(|&row| (labels[row as usize], row)).collect();
        let offered = [counted.rows(data.n_rows()), examples.values().copied().collect()].concat();
        let own = data.select(&offered);

        let (picked, kind) = if self.grows_kernel() {
            let mut kernel = GrowingKernel::new(&own, self.image, self.gamma, self.lambda)?;
            if scale && self.image.is_none() {
                kernel = kernel.standardised_by(&x.select(fixing))?;
            }
            let most = kernel.most_picks();
            (pick_to_learn(kernel, &own, most, cx)?.map(|model| Estimator::Kernel(model.into())), Kind::KernelRidge)
        } else {
            let class = |&row: &u32| examples.range(..labels[row as usize]).count() as u32;
            let settled = match self.tunes() {
                true => self.settled(
                    &Dataset::classes(x.select(fixing), Vec::from_iter(fixing.iter().map(class)))?,
                    scale,
                    &cx.untraced(),
                )?,
                false => self.clone(),
            };
            (settled.refit(&own, scale, cx)?, self.model)
        };

        let mut scores = vec![0.0; data.n_rows() * picked.fit.model.n_outputs()];
        picked.fit.model.scores(x, &mut scores)?;
        let predicted: Vec<u32> = scores.chunks_exact(picked.fit.model.n_outputs()).map(class_of).collect();
        let bound = |rows: &[u32], delta: Delta| {
            // A pick is paid for once. A further copy of it is a row like any other.
            let mut paid: HashSet<u32> = picked.picks.iter().map(|&at| offered[at as usize]).collect();
            let is_wrong = |row: &&u32| !paid.remove(*row) && predicted[**row as usize] != labels[**row as usize];
            let (n, still_wrong) = (rows.len(), rows.iter().filter(is_wrong).count());
            if picked.picks.len() + still_wrong >= n {
                return Ok(1.0);
            }
            // The rows decide whether images get their fixed features, or whether a sparse file is standardised; and how
            // wide that is.
            let delta = Budget::new(delta).split(2)?;
            let delta = if x.is_sparse() { nested_delta(x.n_columns() as u64, delta)? } else { delta };
            picked.bound(n as u64, still_wrong as u64, delta)
        };
        let claim = (Method::Compression, "The settings and the seed were chosen before the rows were seen.");
        let certificate = counted.certify(data.n_rows(), claim, bound)?;
        let mut fitted = self.fitted(picked.fit, kind, scale);
        fitted.settings.picks = Some(picked.picks.len());
        Ok((fitted, certificate))
    }

    /// Returns the recipe with every setting given that validation on `data` chooses.
    fn settled(&self, mut data: &Dataset<'_>, scale: bool, cx: &Context<'_>) -> Result<Self> {
        let chosen = match self.estimate(&mut data, Task::Classification, scale, cx) {
            // The fifth may hold a single class.
            Err(Error::TooFew { .. }) => return Ok(Self { lambda: self.lambda.or(Some(UNVALIDATED)), ..self.clone() }),
            fitted => fitted?.settings,
        };
        Ok(Self {
            lambda: Some(chosen.lambda),
            gamma: chosen.kernel.and_then(|kernel| kernel.gamma),
            degree: chosen.degree.map(|degree| degree as u32).or(self.degree),
            neighbors: chosen.neighbors,
            ..self.clone()
        })
    }

    /// Picks rows, fitting from scratch each time.
    fn refit(&self, data: &Dataset<'_>, scale: bool, cx: &Context<'_>) -> Result<Picked<Estimator>> {
        let fit = |mut picks: &Dataset<'_>, cx: &Context<'_>| {
            Ok(self.estimate(&mut picks, Task::Classification, scale, cx)?.fit)
        };
        let refitting = Refitting::new(data, fit, cx)?;
        let most = refitting.most_picks();
        let picked = pick_to_learn(refitting, data, most, cx)?;
        let (Targets::Classes { count, .. }, found) = (data.targets(), picked.fit.model.classes.len()) else {
            unreachable!("this bound asks for classes")
        };
        match picked.fit.model.model.is_some() && found == count {
            true => Ok(picked.map(|refitted| refitted.model.expect("it was just seen"))),
            false => {
                Err(Error::TooFew { purpose: "Pick-to-Learn", what: "classes among its picks", needed: count, found })
            }
        }
    }
}
