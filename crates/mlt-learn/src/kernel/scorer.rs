//! Scoring by an expansion whose points somebody else holds, as a model and a path of λ both do.

use std::sync::OnceLock;

use mlt_core::{Features, Predictor, Result, Row, check};
use mlt_linalg::{Panel, Points, Precision, thin_product};
use mlt_opt::kernel::Expansion;

/// The most kernel values between validation rows and points that a path keeps: 128 MiB.
const MOST_KEPT: usize = 1 << 24;

pub(super) fn check_batch(model: &dyn Predictor, x: &Features<'_>, out: &[f64]) -> Result<()> {
    check::length("columns", model.n_features(), x.n_columns())?;
    check::length("scores", x.n_rows() * model.n_outputs(), out.len())?;
    x.check_finite()
}

/// An expansion whose rows are packed in `panel`.
pub(super) struct Scorer<'a> {
    pub points: &'a Points,
    pub panel: &'a Panel,
    pub expansion: &'a Expansion,
    pub features: usize,
}

fn add_intercepts(expansion: &Expansion, scores: &mut [f64]) {
    scores.iter_mut().zip(expansion.intercepts.iter().cycle()).for_each(|(score, b)| *score += b);
}

impl Predictor for Scorer<'_> {
    fn n_features(&self) -> usize {
        self.features
    }

    fn n_outputs(&self) -> usize {
        self.expansion.intercepts.len()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        // An infinite distance would give a Gaussian kernel of 0, and so a finite score.
        if row.first_not_finite().is_some() {
            return out.fill(f64::NAN);
        }
        self.points.product_of_row(row, self.panel, &self.expansion.coefficients, out);
        add_intercepts(self.expansion, out);
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        check_batch(self, x, out)?;
        self.points.product_of(x, self.panel, &self.expansion.coefficients, out);
        add_intercepts(self.expansion, out);
        check::each("score", out, "finite", f64::is_finite)
    }
}

/// An expansion on a path of λ, all of whose steps score the same rows.
pub(super) struct Step<'a> {
    pub points: &'a Points,
    pub expansion: &'a Expansion,
    pub features: usize,
    /// The stored rows that the path scored first, and their kernel values with all points.
    pub kept: &'a OnceLock<(Vec<usize>, Vec<f64>)>,
}

impl Step<'_> {
    fn afresh<T>(&self, score: impl FnOnce(Scorer<'_>) -> T) -> T {
        let Self { points, expansion, features, .. } = *self;
        score(Scorer { points, panel: &points.panel(&expansion.rows, Precision::Double), expansion, features })
    }
}

impl Predictor for Step<'_> {
    fn n_features(&self) -> usize {
        self.features
    }

    fn n_outputs(&self) -> usize {
        self.expansion.intercepts.len()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        self.afresh(|scorer| scorer.score_row(row, out));
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let (Self { points, expansion, .. }, all) = (self, self.points.n_rows());
        let stored = || (0..x.n_rows()).map(|row| x.stored_row(row));
        if self.kept.get().is_none() && x.n_rows() * all <= MOST_KEPT {
            check_batch(self, x, out)?;
            let panel = points.panel(&Vec::from_iter(0..all as u32), Precision::Double);
            let _ = self.kept.set((stored().collect(), points.block_of(x, &panel)));
        }
        let Some((_, values)) = self.kept.get().filter(|kept| stored().eq(kept.0.iter().copied())) else {
            return self.afresh(|scorer| scorer.scores(x, out));
        };
        let mut alphas = vec![0.0; all * self.n_outputs()];
        for (out, own) in alphas.chunks_exact_mut(all).zip(expansion.coefficients.chunks(expansion.rows.len().max(1))) {
            expansion.rows.iter().zip(own).for_each(|(&row, &alpha)| out[row as usize] = alpha);
        }
        out.copy_from_slice(&thin_product(&Features::dense(values, x.n_rows(), all)?, &alphas));
        add_intercepts(expansion, out);
        check::each("score", out, "finite", f64::is_finite)
    }
}
