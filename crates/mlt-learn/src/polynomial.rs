//! Polynomial models: a linear model on [`PolynomialMap`]'s orthogonal features, with the degree chosen by validation.

use mlt_approx::features::PolynomialMap;
use mlt_core::{Context, Dataset, Features, Fit, Learner, Predictor, Result, Row};

use crate::select::{self, Choice, Score, Training};
use crate::{Linear, LinearModel};

/// Validation tries degrees up to this, while their terms are at most [`MOST_TERMS_TRIED`] and fewer than the rows.
const MOST_DEGREE_TRIED: usize = 30;
const MOST_TERMS_TRIED: usize = 500;
/// Degrees are compared on this many rows, which is 80 for each term at the least.
const MOST_ROWS_COMPARED: usize = 40_000;
/// It stops after this many degrees without a gain. An odd or even function gains only at every second one.
const PATIENCE: usize = 4;
/// A higher degree must lower the loss by this factor, and by more than rounding. Empirical.
const GAIN: f64 = 0.99;
const ROUNDING: f64 = 1e-18;

/// A learner of polynomials in the numeric columns. Categories enter linearly.
///
/// ```
/// use mlt_learn::{Context, Dataset, Features, Learner, Linear, Polynomial};
///
/// let x: Vec<f64> = (0..50).map(|i| f64::from(i) / 10.0).collect();
/// let y: Vec<f64> = x.iter().map(|x| 1.0 + x * x * x).collect();
/// let data = Dataset::numbers(Features::dense(&x, 50, 1)?, &y)?;
/// let model = Polynomial::new(Linear::least_squares()).fit(&data, &Context::default())?.model;
/// assert_eq!(model.map().degree(), 3);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Polynomial {
    linear: Linear,
    degree: Option<usize>,
}

impl Polynomial {
    /// Fits `linear` to the features. Its penalty applies to their coefficients.
    pub fn new(linear: Linear) -> Self {
        Self { linear, degree: None }
    }

    /// Sets the total degree. By default it is chosen by validation, the lower on a near tie.
    #[must_use]
    pub fn degree(self, degree: impl Into<Option<usize>>) -> Self {
        Self { degree: degree.into(), ..self }
    }

    /// Returns the map that `data` spans, and `data` under it.
    fn mapped<'a>(&self, data: &'a Dataset<'_>, degree: usize) -> Result<(PolynomialMap, Dataset<'a>)> {
        let map = PolynomialMap::spanning(data.features(), degree, !self.linear.intercept).map_err(plain)?;
        let features = map.apply(data.features()).map_err(plain)?;
        Ok((map, data.with_features(features)?))
    }

    fn validate(
        &self,
        training: &mut dyn Training,
        degree: usize,
        most_rows: usize,
        cx: &Context<'_>,
    ) -> Result<Choice> {
        let path = |data: &Dataset<'_>, valid: &Features<'_>, cx: &Context<'_>, score: Score<'_>| {
            let (map, mapped) = self.mapped(data, degree)?;
            self.linear.path(&mapped, cx, &mut |linear| {
                score(linear.lambda(), &PolynomialModel { map: map.clone(), linear }, valid)
            })
        };
        select::search(training, self.linear.validation_loss(), most_rows, &path, cx)
    }

    /// Returns the degree of least loss, with its λ if all rows took part.
    fn choose_degree(&self, training: &mut dyn Training, cx: &Context<'_>) -> Result<(usize, Option<f64>)> {
        let (rows, numbers) =
            training.data(None).map(|data| (data.n_rows(), data.features().indicator_columns().start))?;
        let (mut degree, mut best) = (1, self.validate(training, 1, MOST_ROWS_COMPARED, cx)?);
        let is_affordable = |&degree: &usize| PolynomialMap::count(numbers, degree) <= MOST_TERMS_TRIED.min(rows - 1);
        for candidate in (2..=MOST_DEGREE_TRIED).take_while(is_affordable) {
            if candidate > degree + PATIENCE {
                break;
            }
            match self.validate(training, candidate, MOST_ROWS_COMPARED, cx) {
                Ok(choice) if choice.loss < GAIN * best.loss - ROUNDING => (degree, best) = (candidate, choice),
                // Without a penalty, a higher degree may separate the classes, and then has no fit.
                Ok(_) | Err(mlt_core::Error::Separable) => {}
                Err(error) => return Err(error),
            }
        }
        Ok((degree, (rows <= MOST_ROWS_COMPARED).then_some(best.lambda)))
    }

    pub(crate) fn fit_training(&self, training: &mut dyn Training, cx: &Context<'_>) -> Result<Fit<PolynomialModel>> {
        let (degree, found) =
            self.degree.map_or_else(|| self.choose_degree(training, cx), |given| Ok((given, None)))?;
        let lambda = match self.linear.lambda.or(found) {
            Some(lambda) => lambda,
            None => self.validate(training, degree, usize::MAX, cx)?.lambda,
        };
        let data = training.data(None)?;
        let (map, mapped) = self.mapped(&data, degree)?;
        Ok(self.linear.lambda(lambda).fit(&mapped, cx)?.map(|linear| PolynomialModel { map, linear }))
    }
}

/// A feature map fails only in the ways that the core crate names.
fn plain(error: mlt_approx::Error) -> mlt_core::Error {
    match error {
        mlt_approx::Error::Core(error) => error,
        _ => mlt_core::Error::Numerical { what: "mapping to polynomial features", reason: "a value is out of range" },
    }
}

impl Learner for Polynomial {
    type Model = PolynomialModel;

    fn fit(&self, mut data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<PolynomialModel>> {
        self.fit_training(&mut data, cx)
    }
}

/// A linear model of polynomial features. Outside the training ranges it extrapolates, as polynomials do, wildly.
#[derive(Debug, Clone, PartialEq)]
pub struct PolynomialModel {
    pub(crate) map: PolynomialMap,
    pub(crate) linear: LinearModel,
}

impl PolynomialModel {
    /// Returns the map from a row to its features.
    pub fn map(&self) -> &PolynomialMap {
        &self.map
    }

    /// Returns the model of those features.
    pub fn linear(&self) -> &LinearModel {
        &self.linear
    }
}

impl Predictor for PolynomialModel {
    fn n_features(&self) -> usize {
        self.linear.n_features() - self.map.n_terms() + self.map.ranges().len()
    }

    fn n_outputs(&self) -> usize {
        self.linear.n_outputs()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        let (coefficients, width) = (self.linear.coefficients(), self.linear.n_features());
        out.copy_from_slice(self.linear.intercepts());
        self.map.for_each(row, |feature, value| {
            out.iter_mut()
                .enumerate()
                .for_each(|(output, score)| *score += coefficients[output * width + feature] * value);
        });
    }
}
