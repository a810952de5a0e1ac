//! Pictures of the certificate: beside the baseline, and as it would be with more labels.

use mlt_learn::Task;
use mlt_learn::certify::words::{confidence, count};
use mlt_report::{Axis, Bars, Figure, Plot};

use super::Fitted;

/// Errors that differ by less than this share of the target's size may differ by rounding alone. It allows for the plain
/// sum of millions of rows.
const ROUNDING: f64 = 1e-10;

impl Fitted<'_> {
    /// Returns the axis of what a certificate bounds. `over` ends its name.
    fn quantity(&self, over: &str) -> Axis {
        match (self.summary.task, self.recipe.range) {
            (Task::Classification, _) => Axis::new(format!("error rate{over}")).percent(),
            (_, Some(_)) => Axis::new(format!("RMSE, in {}{over}", self.units())),
            _ => Axis::new(format!("90th percentile of the error, in {}{over}", self.units())),
        }
    }

    /// Returns the certificate's bound, unless that says nothing.
    pub(super) fn bound(&self) -> Option<f64> {
        self.model.certificate().filter(|own| !own.vacuous).map(|own| own.upper)
    }

    pub(super) fn beside_baseline(&self) -> Figure {
        let (levels, certificate) = (self.found.levels, self.model.certificate());
        let unlike = "Every group counts the same, so they can differ from the figures for rows below";
        let (over, measured) = match levels.groups.map(|groups| self.measured(groups, "group")) {
            None => (String::new(), format!("measured on the {}", self.rows())),
            Some(groups) if self.summary.task == Task::Regression && self.recipe.range.is_none() => {
                (format!(", over the {groups}"), format!("measured on one row from each of the {groups}. {unlike}"))
            }
            Some(groups) => {
                (format!(", mean over the {groups}"), format!("each from a mean over the {groups}. {unlike}"))
            }
        };
        let mut bars = Bars::new(self.quantity(&over)).bar("estimate", levels.estimate);
        let mut caption = format!("Less is better. The estimate and the baseline are {measured}.");
        if let Some(own) = certificate.filter(|own| !own.vacuous) {
            // The bar is labelled with its length, which must not be rounded down.
            bars = bars.bar("certificate", mlt_core::decimal::round_up(own.upper, 3));
            let size = self.found.pairs.iter().map(|pair| pair.0.abs()).fold(0.0, f64::max);
            caption += match own.upper < levels.baseline {
                true if levels.baseline - own.upper <= ROUNDING * size => {
                    " The bound and the baseline are so close that rounding may be all that parts them."
                }
                true => " Even the bound is below the baseline's estimate.",
                false => " The bound does not show that the model beats the baseline.",
            };
        }
        caption.extend(certificate.filter(|own| own.vacuous).map(|_| " The bound is vacuous, and is not drawn."));
        Figure::new("The model beside the baseline", bars.bar("baseline", levels.baseline)).caption(caption)
    }

    pub(super) fn outlook(&self) -> Option<Figure> {
        let outlook = &self.found.outlook;
        outlook.points.iter().any(|point| point.1.is_finite()).then_some(())?;
        let extended = self.model.certificate().filter(|_| outlook.extends);
        let units = extended.map_or("fresh labelled rows".into(), |own| format!("held-out {}s", own.basis.noun()));
        let mut plot = Plot::new(Axis::new(units).log(), self.quantity(""))
            .dashed("forecast bound", outlook.points.iter().map(|&(n, bound)| (n as f64, bound)))
            .level("estimate", self.found.levels.estimate);
        plot = match (self.bound(), extended) {
            (Some(bound), Some(own)) => plot.rings("this certificate", [(own.n as f64, bound)]),
            (Some(bound), None) => plot.level("this certificate", bound),
            (None, _) => plot,
        };

        let sure = confidence(self.recipe.delta.get());
        let mut caption = match extended {
            Some(own) => format!(
                "The bound at {sure} confidence for this same model, if more than its {} showed the same errors.",
                count(own.n as usize, own.basis.noun())
            ),
            None => format!(
                "The held-out bound at {sure} confidence for this same model, if rows drawn at random from new data \
                 showed the errors measured here."
            ),
        };
        caption.extend(self.summary.training.as_ref().map(|_| " Those are training errors, so this is a best case."));
        Some(
            Figure::new("How more labels would tighten the bound", plot)
                .caption(caption + " It is a forecast, and proves nothing."),
        )
    }
}
