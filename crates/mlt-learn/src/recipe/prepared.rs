//! The training rows of a table, on their way to being a learner's data.

use mlt_core::table::Table;
use mlt_core::{Context, Dataset, Predictor, Targets};

use super::Recipe;
use super::lesson::Lesson;
use super::options::Route;
use super::settings::Fitted;
use crate::certify::{Basis, Counted, Uniform};
use crate::model::Estimator;
use crate::prepare::encoder::Encoder;
use crate::prepare::impute::rough_means;
use crate::prepare::matrix::Matrix;
use crate::select::Training;
use crate::{Certificate, Result};

pub struct Prepared<'p, 'a, 't> {
    table: &'p mut Table<'a>,
    lesson: &'p mut Lesson<'t>,
    /// `None` until the rows are encoded.
    matrix: Option<Matrix>,
    /// Whether the fitted model takes missing numbers as they are.
    keeps_gaps: bool,
}

impl<'p, 'a, 't> Prepared<'p, 'a, 't> {
    pub fn new(table: &'p mut Table<'a>, lesson: &'p mut Lesson<'t>) -> Self {
        Self { table, lesson, matrix: None, keeps_gaps: false }
    }

    pub fn is_encoded(&self) -> bool {
        self.matrix.as_ref().is_some_and(Matrix::is_in_place)
    }

    /// Encodes the rows, runs `fit`, and completes the encoder. A dense array that may be used `as_it_is` is worth the
    /// pass, and perhaps the copy, of encoding only if the learner meets a value that is not finite.
    pub fn fit<T>(&mut self, as_it_is: bool, fit: impl Fn(&mut Self) -> mlt_core::Result<T>) -> Result<T> {
        let has_gaps = |fitted: &mlt_core::Result<T>| matches!(fitted, Err(mlt_core::Error::NotFinite { .. }));
        let is_sparse = self.table.cells().is_sparse();
        let attempt = as_it_is.then(|| {
            // With millions of columns the encoder rivals the matrix in size, and the learner has no use for it.
            self.lesson.encoder.numbers = Vec::new();
            let fitted = fit(self);
            self.lesson.encoder = Encoder::of_array(self.lesson.encoder.schema.clone());
            fitted
        });
        let fitted = match attempt.filter(|fitted| is_sparse || !has_gaps(fitted)) {
            Some(fitted) => fitted?,
            None => {
                let Lesson { encoder, rows, weights, parts, .. } = &*self.lesson;
                let learn_from = parts.as_ref().map(|parts| &parts.0[..]);
                self.matrix = Some(Matrix::encode(self.table, rows, encoder, learn_from, weights.as_deref())?);
                fit(self)?
            }
        };
        // Encoded rows are left as the model sees them.
        let fills = if self.keeps_gaps { vec![f64::NAN; self.lesson.encoder.numbers.len()] } else { self.fills() };
        self.matrix.iter_mut().for_each(|matrix| matrix.fill_with(self.table, &self.lesson.rows, &fills));
        self.lesson.encoder.numbers.iter_mut().zip(fills).for_each(|(number, fill)| number.fill = fill);
        Ok(fitted)
    }

    /// Fits the model, with its certificate if the recipe asks for one that counts these rows.
    pub fn learn(
        &mut self,
        recipe: &Recipe,
        occurrences: &[u32],
        cx: &Context<'_>,
    ) -> mlt_core::Result<(Fitted, Option<Certificate>)> {
        let (task, scale, parts) = (self.lesson.outcome.task(), self.lesson.scale, self.lesson.parts.clone());
        let occurrences: Vec<u32> = self.lesson.rows.iter().map_while(|row| occurrences.get(row).copied()).collect();
        let counted = Counted {
            occurrences: &occurrences,
            parts: parts.as_ref().map(|(fixing, counted)| (&fixing[..], &counted[..])),
            basis: if recipe.independent_rows { Basis::Rows } else { Basis::DistinctRows },
            delta: recipe.delta,
        };
        if recipe.route() == Route::Compression {
            self.keeps_gaps = recipe.model.has_trees();
            let data = if self.keeps_gaps { self.with_gaps()? } else { self.data(None)? };
            let (fitted, certificate) = recipe.pick(&data, counted, scale, cx)?;
            return Ok((fitted, Some(certificate)));
        }
        let fitted = recipe.estimate(self, task, scale, cx)?;
        self.keeps_gaps = fitted.fit.model.takes_gaps();
        let (Estimator::Linear(model), Route::Uniform) = (&fitted.fit.model, recipe.route()) else {
            return Ok((fitted, None));
        };
        let uniform = Uniform { counted, bound: recipe.bound, scale, intercept: recipe.intercept };
        let certificate = uniform.certify(model, &self.data(None)?)?;
        Ok((fitted, Some(certificate)))
    }

    fn as_they_lie(&self) -> mlt_core::Result<Dataset<'_>> {
        let Lesson { rows, dependence, weights, truth, encoder, .. } = &*self.lesson;
        let features = match &self.matrix {
            Some(matrix) => matrix.features(self.table, rows, encoder)?,
            None => rows.of(self.table.cells()),
        };
        let data = match truth.targets() {
            Targets::Numbers(values) => Dataset::numbers(features, values)?,
            Targets::Classes { labels, .. } => Dataset::classes(features, labels)?,
        };
        weights.iter().try_fold(data.dependent(dependence.view())?, |data, weights| data.weighted(weights))
    }
}

impl Training for Prepared<'_, '_, '_> {
    fn data(&mut self, learn_from: Option<&[u32]>) -> mlt_core::Result<Dataset<'_>> {
        let Lesson { rows, weights, .. } = &*self.lesson;
        self.matrix.iter_mut().for_each(|matrix| matrix.fill(self.table, rows, learn_from, weights.as_deref()));
        self.as_they_lie()
    }

    fn with_gaps(&mut self) -> mlt_core::Result<Dataset<'_>> {
        if let Some(matrix) = &mut self.matrix {
            matrix.fill_with(self.table, &self.lesson.rows, &vec![f64::NAN; matrix.fills.len()]);
        }
        self.as_they_lie()
    }

    fn fills(&self) -> Vec<f64> {
        self.matrix
            .as_ref()
            .map_or_else(|| rough_means(&self.lesson.rows.of(self.table.cells())), |own| own.fills.clone())
    }
}
