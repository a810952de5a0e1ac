//! Pictures of the model itself: how its training went, and what it rests on.

use mlt_core::Status;
use mlt_learn::diagnose::{Course, Influence, Measure, State};
use mlt_learn::{Kind, Settings, Task};
use mlt_report::{Axis, Bars, Figure, Page, Plot};

use super::{Fitted, axis, said};
use crate::show;

/// With more coefficients than this, a table of them is not read.
const TABULATED: usize = 2_400;
/// The most pictures of one kind for the members of an average.
const MEMBERS: usize = 2;

impl Fitted<'_> {
    /// Returns the settings of the model, or of a `member` of it, and the words that tell a member's title apart.
    fn part(&self, member: Option<usize>) -> (&Settings, String) {
        let members = &self.summary.model.members;
        match member.and_then(|at| Some((at, members.get(at)?))) {
            Some((at, own)) if members.len() > 1 => (&own.model, format!(": member {}, {}", at + 1, own.model.kind)),
            Some((_, own)) => (&own.model, String::new()),
            None => (&self.summary.model, String::new()),
        }
    }

    pub(super) fn courses(&self) -> impl Iterator<Item = Figure> {
        self.found.courses.iter().enumerate().filter_map(|(member, course)| self.course(member, course)).take(MEMBERS)
    }

    fn course(&self, member: usize, course: &Course) -> Option<Figure> {
        let series = |value: fn(&State) -> Option<f64>| {
            let points = course.states.iter().filter_map(|state| Some((state.step as f64, value(state)?)));
            Some(Vec::from_iter(points.filter(|point| point.1.is_finite())))
                .filter(|points| points.iter().any(|point| point.1 != points[0].1))
        };
        let (settings, which) = self.part(Some(member));
        // An exact solution's steps only polish its rounding.
        let ending = self.summary.model.members.get(member).map_or(self.summary.optimisation, |own| own.optimisation);
        (ending.status != Status::Exact).then_some(())?;
        if let Some(gaps) = series(|state| state.gap.filter(|&gap| gap > 0.0)) {
            let plot = Plot::new(Axis::new("step of the solver").whole(), Axis::new("gap to the minimum").log());
            return Some(Figure::new(format!("The gap in training{which}"), plot.line("", gaps)).caption(
                "The solver's bound on, or estimate of, how far it was from the best possible. Where it ran several \
                 times, as for each class, one run is shown.",
            ));
        }
        let losses = series(|state| state.loss)?;
        let (is_number, is_positive) = (self.summary.task == Task::Regression, losses.iter().all(|own| own.1 > 0.0));
        let (steps, loss) = match settings.kind {
            _ if settings.picks.is_some() => ("rows picked", Axis::new("rows still wrong").percent()),
            Kind::Adaboost => ("round", Axis::new("bound on the training error").percent()),
            Kind::Boost if is_number => ("round", Axis::new(format!("loss, in {} squared", self.units()))),
            Kind::Boost => ("round", Axis::new("log loss, in nats")),
            Kind::Mlp | Kind::Cnn if is_number => ("step", axis("squared loss of the scaled target", is_positive)),
            Kind::Mlp | Kind::Cnn => ("step", axis("log loss, in nats", is_positive)),
            _ => ("step of the solver", Axis::new("objective")),
        };
        let rows = if settings.network.is_some() { "the latest batches of training rows" } else { "the training rows" };
        let plot = Plot::new(Axis::new(steps).whole(), loss).line("", losses);
        let caption = format!("Measured on {rows}, so it says nothing of new data.");
        Some(Figure::new(format!("The loss in training{which}"), plot).caption(caption))
    }

    pub(super) fn parameters(&self, page: Page) -> Page {
        let (model, influences) = (self.model, &self.found.influences);
        let is_small = self.summary.model.features * model.classes().len().max(1) <= TABULATED;
        let coefficients = is_small.then(|| model.coefficients()).flatten();
        let rules = (self.summary.model.kind == Kind::Tree).then(|| show::trees::rules(model));
        if influences.is_empty() && coefficients.is_none() && rules.is_none() {
            return page;
        }
        let figures = influences.iter().take(MEMBERS).map(|influence| self.influence(influence));
        let page = figures.fold(page.heading("What it rests on"), Page::figure);
        let page = rules.into_iter().fold(page, |page, rules| {
            page.table(vec!["rules of the tree".into()], rules.into_iter().map(|rule| vec![rule]).collect())
        });
        said(page, |text| coefficients.iter().for_each(|own| show::parameters::coefficients(text, model, own)))
    }

    fn influence(&self, influence: &Influence) -> Figure {
        let (title, axis, caption) = match influence.measure {
            Measure::Effect => {
                let moved = match self.model.classes() {
                    [] => self.units(),
                    [_, later] => format!("the score for {later}"),
                    _ => "the class's score".into(),
                };
                let caption = "The largest coefficients, each times its feature's standard deviation, so that they can \
                               be compared. They describe the model, not causes.";
                ("Coefficients, scaled", Axis::new(format!("change in {moved} for one deviation")), caption.into())
            }
            Measure::Gain => {
                let caption = "Gains are measured in training, which flatters columns that have many distinct values.";
                ("Importances", Axis::new("share of the gain of all splits").percent(), caption.into())
            }
            Measure::Shuffle(rows) => {
                let axis = match self.summary.task {
                    Task::Classification => Axis::new("rise of the error rate").percent(),
                    Task::Regression => Axis::new(format!("rise of the mean error, in {}", self.units())),
                };
                let rows = self.some_rows(rows);
                ("Importances", axis, format!("What the model loses when one column is shuffled among {rows}."))
            }
        };
        let bars = influence.weights.iter().fold(Bars::new(axis), |bars, own| {
            let class = own.class.map(|class| format!(" → {}", self.class(class))).unwrap_or_default();
            bars.bar(format!("{}{class}", own.name), own.value)
        });
        Figure::new(format!("{title}{}", self.part(influence.member).1), bars).caption(caption)
    }
}
