//! The settings of a linear model, and the solver that each combination calls for.

use std::ops::ControlFlow;

use mlt_core::loss::{CrossEntropy, Loss, Square, n_outputs};
use mlt_core::{Context, Dataset, Error, Features, Fit, Learner, Result, Targets, check};
use mlt_opt::linear::{self, Mistakes, Passes, Settings, Solution};

use super::{LinearModel, Novikoff};
use crate::select::{self, RampedError, Score, Training};

/// The columns of a sparse matrix that no row uses are dropped for the fit if they are one in so many, and if their
/// coefficients are one for so many entries. Each coefficient costs a solver about 100 bytes, and dropping 4 an entry.
const IDLE: (usize, usize) = (8, 24);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Family {
    Squared,
    Logistic,
    Hinge,
    Perceptron,
}

/// A learner of linear models.
///
/// ```
/// use mlt_learn::{Context, Dataset, Features, Fit, Learner, Linear};
///
/// let x = Features::dense(&[0.0, 1.0, 2.0, 3.0], 4, 1)?;
/// let data = Dataset::numbers(x, &[1.0, 3.0, 5.0, 7.0])?;
/// let Fit { model, stop } = Linear::least_squares().fit(&data, &Context::default())?;
/// assert!((model.coefficients()[0] - 2.0).abs() < 1e-12 && stop.gap.is_none());
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Linear {
    family: Family,
    pub(crate) lambda: Option<f64>,
    pub(crate) intercept: bool,
    standardize: bool,
    tolerance: Option<f64>,
    l1_ratio: f64,
    stochastic: bool,
    passes: Passes,
}

impl Linear {
    fn new(family: Family) -> Self {
        Self {
            family,
            lambda: None,
            intercept: true,
            standardize: true,
            tolerance: None,
            l1_ratio: 0.0,
            stochastic: false,
            passes: Passes::default(),
        }
    }

    /// Ridge regression, for numbers.
    pub fn ridge() -> Self {
        Self::new(Family::Squared)
    }

    /// Least squares: ridge with `λ = 0`. Where columns are dependent, the coefficients have the least norm.
    pub fn least_squares() -> Self {
        Self::ridge().lambda(0.0)
    }

    /// Logistic regression for two classes, and softmax regression for more.
    pub fn logistic() -> Self {
        Self::new(Family::Logistic)
    }

    /// The lasso, for numbers: the squared loss with the penalty `λ‖w‖₁`, which sets coefficients to exactly 0.
    pub fn lasso() -> Self {
        Self::ridge().l1_ratio(1.0)
    }

    /// The support vector machine: the hinge loss. More than two classes are fitted one against the rest.
    pub fn svm() -> Self {
        Self::new(Family::Hinge)
    }

    /// The perceptron. It has no penalty, and reports [`Novikoff`]'s bound where it separates the rows.
    pub fn perceptron() -> Self {
        Self::new(Family::Perceptron).lambda(0.0)
    }

    /// Sets the share ρ of the penalty that is `‖w‖₁`, for the squared and logistic losses. Between 0, the default, and 1
    /// it is the elastic net.
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self { l1_ratio, ..self }
    }

    /// Fits ridge or logistic regression by averaged stochastic gradient descent.
    #[must_use]
    pub fn stochastic(self) -> Self {
        Self { stochastic: true, ..self }
    }

    /// Sets the most passes over the rows, for stochastic descent and the perceptron.
    #[must_use]
    pub fn epochs(self, epochs: impl Into<Option<usize>>) -> Self {
        Self { passes: Passes { epochs: epochs.into(), ..self.passes }, ..self }
    }

    /// Sets the rows in each step of stochastic descent.
    #[must_use]
    pub fn batch(self, batch: impl Into<Option<usize>>) -> Self {
        Self { passes: Passes { batch: batch.into(), ..self.passes }, ..self }
    }

    /// Sets the step size of stochastic descent.
    #[must_use]
    pub fn rate(self, rate: impl Into<Option<f64>>) -> Self {
        Self { passes: Passes { rate: rate.into(), ..self.passes }, ..self }
    }

    /// Sets the strength of the penalty. By default it is chosen by validation.
    #[must_use]
    pub fn lambda(self, lambda: impl Into<Option<f64>>) -> Self {
        Self { lambda: lambda.into(), ..self }
    }

    /// Sets whether to fit an intercept, as by default.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Sets whether the penalty applies as if every column had scale 1, as by default. Either way, the coefficients are
    /// in the columns' own units.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// Sets the gap at which fitting stops, relative to the objective. The default is rounding level for ridge,
    /// `1e-4` for the SVM, `1e-3` for stochastic descent, and `1e-6` otherwise.
    #[must_use]
    pub fn tolerance(self, tolerance: impl Into<Option<f64>>) -> Self {
        Self { tolerance: tolerance.into(), ..self }
    }

    fn settings(&self, lambda: f64) -> Settings {
        Settings { lambda, intercept: self.intercept, standardize: self.standardize, tolerance: self.tolerance }
    }

    fn check(&self, targets: Targets<'_>) -> Result<()> {
        let refuse = |by, what| Err(Error::Unsupported { by, what });
        let (is_sparse, is_smooth) =
            (check::unit("l1_ratio", self.l1_ratio)? > 0.0, matches!(self.family, Family::Squared | Family::Logistic));
        match targets {
            Targets::Classes { .. } if self.family == Family::Squared => {
                refuse("the squared loss", "classes as targets")
            }
            Targets::Numbers(_) if self.family != Family::Squared => refuse("a classifier", "numbers as targets"),
            _ if is_sparse && (self.stochastic || !is_smooth) => refuse("this solver", "an l1 penalty"),
            _ if self.stochastic && !is_smooth => refuse("stochastic descent", "the hinge or perceptron loss"),
            _ => Ok(()),
        }
    }

    /// Visits the model at each λ that validation is to try: the given one, or else a grid.
    pub(crate) fn path(
        &self,
        data: &Dataset<'_>,
        cx: &Context<'_>,
        visit: &mut dyn FnMut(LinearModel) -> ControlFlow<()>,
    ) -> Result<()> {
        if self.lambda.is_some() {
            let _ = visit(self.fit(data, cx)?.model);
            return Ok(());
        }
        self.check(data.targets())?;
        let settings = &self.settings(1.0);
        let visit = &mut |lambda, solution: &Solution| {
            visit(LinearModel { lambda, solution: solution.clone(), novikoff: None })
        };
        match self.family {
            _ if self.l1_ratio > 0.0 => linear::elastic_net_path(data, settings, self.l1_ratio, cx, visit),
            Family::Squared => linear::least_squares_path(data, settings, cx, visit),
            Family::Logistic => linear::logistic_path(data, settings, cx, visit),
            Family::Hinge | Family::Perceptron => linear::svm_path(data, settings, cx, visit),
        }
    }

    pub(crate) fn validation_loss(&self) -> &'static dyn Loss {
        match self.family {
            Family::Squared => &Square,
            Family::Logistic => &CrossEntropy,
            Family::Hinge | Family::Perceptron => &RampedError,
        }
    }

    pub(crate) fn fit_training(&self, training: &mut dyn Training, cx: &Context<'_>) -> Result<Fit<LinearModel>> {
        let given = if self.family == Family::Perceptron { Some(0.0) } else { self.lambda };
        let data = training.data(None)?;
        let x = data.features();
        if let Some((columns, narrow)) = without_idle_columns(&data) {
            // An error must name the column as the caller knows it.
            x.check_finite()?;
            let narrow = data.with_features(narrow)?;
            let fit = self.solve(&narrow, given.map_or_else(|| self.tune(&mut &narrow, cx), Ok)?, cx)?;
            return Ok(fit.map(|model| model.widened(&columns, x.n_columns())));
        }
        if let Some(lambda) = given {
            return self.solve(&data, lambda, cx);
        }
        drop(data);
        let lambda = self.tune(training, cx)?;
        self.solve(&training.data(None)?, lambda, cx)
    }

    fn tune(&self, training: &mut dyn Training, cx: &Context<'_>) -> Result<f64> {
        let path = |train: &Dataset<'_>, valid: &Features<'_>, cx: &Context<'_>, score: Score<'_>| {
            let span = (self.l1_ratio == 0.0).then(|| linear::in_own_span(train, valid, &self.settings(0.0)));
            let Some([own, valid]) = span.transpose()?.flatten() else {
                return self.path(train, cx, &mut |model| score(model.lambda, &model, valid));
            };
            self.standardize(false)
                .path(&train.with_features(own)?, cx, &mut |model| score(model.lambda, &model, &valid))
        };
        Ok(select::search(training, self.validation_loss(), usize::MAX, &path, cx)?.lambda)
    }

    fn solve(&self, data: &Dataset<'_>, lambda: f64, cx: &Context<'_>) -> Result<Fit<LinearModel>> {
        let (settings, mut novikoff) = (&self.settings(lambda), None);
        self.check(data.targets())?;
        let fit = match self.family {
            _ if self.l1_ratio > 0.0 && lambda != 0.0 => linear::elastic_net(data, settings, self.l1_ratio, cx),
            _ if self.stochastic => linear::sgd(data, settings, &self.passes, cx),
            Family::Squared => linear::least_squares(data, settings, cx),
            Family::Logistic => linear::logistic(data, settings, cx),
            Family::Hinge => linear::svm(data, settings, cx),
            Family::Perceptron => linear::perceptron(data, settings, self.passes.epochs, cx).map(|(fit, own)| {
                let Mistakes { made, radius, margin, bound, .. } = own;
                novikoff = Some(Novikoff { mistakes: made, radius, margin, bound });
                fit
            }),
        };
        Ok(fit?.map(|solution| LinearModel { lambda, solution, novikoff }))
    }
}

/// Returns the columns that some row uses with their matrix, if dropping the others pays.
fn without_idle_columns<'a>(data: &'a Dataset<'_>) -> Option<(Vec<u32>, Features<'a>)> {
    // Indicators stand for levels and words that occur, and the numbers beside them may be filled anew for a fold.
    let x = Some(data.features()).filter(|x| x.is_sparse() && x.indicator_columns().is_empty())?;
    // The indices of all stored rows are copied, however few are selected.
    let stored = (0..x.n_rows()).map(|row| x.stored_row(row) + 1).max()?;
    let outweighing = stored * x.entries_per_row() / IDLE.1 / n_outputs(data.targets());
    x.used_columns(outweighing.max(x.n_columns() / IDLE.0).max(1)).filter(|(columns, _)| !columns.is_empty())
}

impl Learner for Linear {
    type Model = LinearModel;

    fn fit(&self, mut data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<LinearModel>> {
        self.fit_training(&mut data, cx)
    }
}
