//! Pictures of the predictions, and of where they go wrong.

use mlt_learn::Task;
use mlt_learn::certify::words::{count, near, whole};
use mlt_learn::certify::{Basis, Quantity};
use mlt_learn::diagnose::Mistake;
use mlt_report::{Axis, Figure, Gallery, Grid, Plot};

use super::{Fitted, axis, undo};

const DIAGONAL: [(f64, f64); 2] = [(0.0, 0.0), (1.0, 1.0)];

fn share(name: impl Into<String>) -> Axis {
    Axis::new(name).percent().range(0.0, 1.0)
}

impl Fitted<'_> {
    pub(super) fn predictions(&self) -> Vec<Figure> {
        let of_classes = [self.confusion(), self.roc(), self.calibration()];
        let of_numbers = [self.against_actual(), self.quantiles()];
        [self.curve()].into_iter().chain(of_classes).chain(of_numbers).chain([self.mistakes()]).flatten().collect()
    }

    fn confusion(&self) -> Option<Figure> {
        let confusion = self.found.confusion.as_ref()?;
        let names: Vec<String> = confusion.classes.iter().map(|&class| self.class(class).into()).collect();
        let mut caption = format!("Counts among the {}. Those on the diagonal are right.", self.rows());
        if confusion.unseen > 0 {
            let unseen = count(confusion.unseen, "row");
            caption += &format!(" Not shown, and wrong: {unseen} whose class training never saw.");
        }
        if names.len() < self.model.classes().len() {
            let all = count(self.model.classes().len(), "class");
            caption += &format!(" Of the {all}, these {} have a part in the most mistakes.", names.len());
        }
        let (actual, predicted) = (format!("actual {}", self.noun()), format!("predicted {}", self.noun()));
        let counts: Vec<f64> = confusion.counts.iter().map(|&count| count as f64).collect();
        Some(
            Figure::new("Confusion matrix", Grid::new(actual, predicted, names.clone(), names, counts))
                .caption(caption),
        )
    }

    /// Names the target after an adjective.
    fn noun(&self) -> &str {
        self.summary.target.as_deref().unwrap_or(if self.model.classes().is_empty() { "target" } else { "class" })
    }

    fn roc(&self) -> Option<Figure> {
        let (curves, classes) = (&self.found.roc, self.model.classes().len());
        let which = match curves.first()? {
            only if classes == 2 => format!("Finding {}", self.class(only.class)),
            _ if curves.len() == classes => "Finding each class".into(),
            _ => format!("Finding each of the {} commonest classes", curves.len()),
        };
        let plot = Plot::new(share("false positives, of the other rows"), share("true positives, of the class's rows"));
        let plot = curves.iter().fold(plot, |plot, own| plot.line(self.class(own.class), own.points.iter().copied()));
        Some(Figure::new("ROC curve", plot.guide("guessing", DIAGONAL)).caption(format!(
            "{which} among {}, as the threshold on its score falls. The top left corner is perfect.",
            self.some_rows(self.found.sampled)
        )))
    }

    fn calibration(&self) -> Option<Figure> {
        let bins = Some(&self.found.calibration).filter(|bins| !bins.is_empty())?;
        let (predicted, observed) = match self.model.classes() {
            [_, later] => (format!("probability of {later}"), format!("share of the rows that are {later}")),
            _ => ("probability of the predicted class".into(), "share of the predictions that are right".into()),
        };
        let plot = Plot::new(share(predicted), share(observed))
            .dots("observed", bins.iter().map(|bin| (bin.predicted, bin.observed)))
            .band("90% interval", bins.iter().map(|bin| (bin.predicted, bin.interval.0, bin.interval.1)))
            .guide("calibrated", DIAGONAL);
        Some(Figure::new("Calibration", plot).caption(format!(
            "A dot for each tenth of the range of probabilities, from {}. The intervals take the rows to be independent.",
            self.some_rows(self.found.sampled)
        )))
    }

    fn against_actual(&self) -> Option<Figure> {
        let pairs = || self.found.pairs.iter().map(|&(actual, predicted)| (self.value(actual), self.value(predicted)));
        let ends = [f64::min, f64::max].map(|pick| pairs().map(|pair| pair.0).reduce(pick));
        let [actual, predicted] = ["actual", "predicted"].map(|own| self.target_axis(format!("{own} {}", self.noun())));
        let diagonal = [ends[0]?, ends[1]?].map(|end| (end, end));
        let plot = Plot::new(actual, predicted).dots("rows", pairs()).guide("perfect", diagonal);
        let caption = format!("A dot for each of {}.", self.some_rows(self.found.pairs.len()));
        Some(Figure::new("Predicted against actual", plot).caption(caption))
    }

    /// Returns the certified bound on the absolute errors of most rows. One about groups says nothing of a share of rows.
    fn tolerance(&self) -> Option<f64> {
        let own = self.model.certificate()?;
        self.bound().filter(|_| own.quantity == Quantity::AbsoluteError && own.basis != Basis::Groups)
    }

    /// Returns what must be added to any words on the tolerance's share of rows.
    fn repeats(&self) -> &'static str {
        match self.model.certificate().is_some_and(|own| own.basis == Basis::DistinctRows || !own.parts.is_empty()) {
            true => " If repeated rows are copies, the certified share is of distinct rows, each counted once.",
            false => "",
        }
    }

    fn quantiles(&self) -> Option<Figure> {
        let quantiles = Some(&self.found.quantiles).filter(|quantiles| !quantiles.is_empty())?;
        let plot = Plot::new(share("share of the rows"), Axis::new(format!("absolute error, in {}", self.units())))
            .line("model", quantiles.iter().map(|own| (own.0, own.1)))
            .line("baseline", quantiles.iter().map(|own| (own.0, own.2)));
        let certified = self.model.certificate().and_then(|own| own.coverage).zip(self.tolerance());
        let plot = certified.into_iter().fold(plot, |plot, point| plot.rings("certificate", [point]));
        let mut caption = format!("The error that each share of {} stays within.", self.some_rows(self.found.sampled));
        caption.extend(certified.map(|_| self.repeats()));
        Some(Figure::new("Error quantiles", plot).caption(caption))
    }

    fn curve(&self) -> Option<Figure> {
        let curve = self.found.curve.as_ref()?;
        let point = |&(x, y): &(f64, f64)| (undo(x, curve.log), self.value(y));
        let is_number = self.summary.task == Task::Regression;
        let y = match self.model.has_probabilities() {
            _ if is_number => self.target_axis(self.noun().into()),
            true => Axis::new("probability of the class").percent(),
            false => Axis::new("1 where the class is predicted").whole(),
        };
        let mut plot = Plot::new(axis(&curve.input, curve.log), y);
        let mut caption = format!("The model over the range of the {}.", self.rows());
        if !curve.dots.is_empty() {
            plot = plot.dots("rows", curve.dots.iter().map(point));
            caption += &format!(" The dots are {} of them", whole(curve.dots.len()));
            caption += if is_number { "." } else { ": at the top those of the class, at the bottom the others." };
        }
        for (class, line) in &curve.lines {
            plot = plot.line(if is_number { "model" } else { self.class(*class) }, line.iter().map(point));
            if let Some(error) = self.tolerance() {
                let span = |&(x, y): &(f64, f64)| (undo(x, curve.log), self.value(y - error), self.value(y + error));
                plot = plot.band("certified error", line.iter().map(span));
                caption += " The band holds its share of new rows overall, not at each place.";
                caption += self.repeats();
            }
        }
        Some(Figure::new("The fitted curve", plot).caption(caption))
    }

    fn mistakes(&self) -> Option<Figure> {
        let shape = self.found.image.filter(|_| !self.found.mistakes.is_empty())?;
        let is_number = self.summary.task == Task::Regression;
        let spell = |own: f64| if is_number { near(self.value(own), 3) } else { self.class(own as usize).into() };
        let add = |gallery: Gallery, own: &Mistake| {
            gallery.image(format!("{} → {}", spell(own.actual), spell(own.predicted)), &own.pixels)
        };
        let rows: Vec<String> = self.found.mistakes.iter().map(|own| own.row.to_string()).collect();
        let caption = format!(
            "{} among the {}, as actual → predicted. Their rows in the file: {}.",
            if is_number { "The largest errors" } else { "Wrong predictions from" },
            self.rows(),
            rows.join(", ")
        );
        Some(Figure::new("Mistakes", self.found.mistakes.iter().fold(Gallery::new(shape), add)).caption(caption))
    }
}
