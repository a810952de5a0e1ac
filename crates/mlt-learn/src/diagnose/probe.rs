//! Looking at measured rows, and asking the model about rows that are made up.

use mlt_core::loss::probabilities;
use mlt_core::table::Table;
use mlt_core::{Features, Predictor, Seed, Shape, Targets, class_of};

use super::numbers::DOTS;
use super::sample::spread;
use super::{Sample, classes, largest};
use crate::certify::Scored;
use crate::prepare::binding::Binding;
use crate::prepare::rows::Rows;
use crate::{Model, Result};

/// The places at which a curve is evaluated.
const PLACES: usize = 256;
/// The most mistakes, and the most values in all of their images unless there is but one.
const MISTAKES: (usize, usize) = (24, 1 << 21);

/// A function of one number, over the range of the rows. A logarithmic input or target is given as its logarithm.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The input's name.
    pub input: String,
    /// Whether the input is logarithmic.
    pub log: bool,
    /// Some rows' input and target. For two classes that is 0 or 1, and for more there are no dots.
    pub dots: Vec<(f64, f64)>,
    /// The prediction; or for some classes, by their place, the probability. Where the model has none, that is 1 for the
    /// predicted class.
    pub lines: Vec<(usize, Vec<(f64, f64)>)>,
}

/// An image that was predicted badly.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mistake {
    /// Its row in its file, from 1.
    pub row: usize,
    /// The number, or the place of the class; past the last for a class that training never saw.
    pub actual: f64,
    /// The number, or the place of the class.
    pub predicted: f64,
    /// Its values, row by row.
    pub pixels: Vec<f64>,
}

/// A model, with the rows that it was measured on.
#[derive(Debug)]
pub struct Probe<'a> {
    pub model: &'a Model,
    pub binding: &'a Binding<'a>,
    pub table: &'a Table<'a>,
    pub rows: &'a Rows,
    /// Whether the rows have been encoded in place.
    pub encoded: bool,
    pub image: Option<Shape>,
}

impl Probe<'_> {
    /// Returns the table's rows at some `positions` among the measured ones.
    pub(super) fn rows_at(&self, positions: impl Iterator<Item = usize>) -> Vec<u32> {
        positions.map(|at| self.rows.get(at) as u32).collect()
    }

    /// Returns the encoded cells of the rows at some `positions`.
    pub(super) fn cells(&self, positions: impl Iterator<Item = usize>) -> Result<Vec<f64>> {
        self.binding.cells(self.table, &self.rows_at(positions), self.encoded)
    }

    /// Scores rows of encoded `cells`, which hold no text. A made-up row may overflow, and then there are no scores.
    pub(super) fn score(&self, cells: &[f64]) -> Option<Vec<f64>> {
        let width = self.model.encoder.n_cells();
        let rows = cells.len() / width;
        let table = Table::array(Features::dense(cells, rows, width).ok()?);
        let mut scores = vec![0.0; rows * self.model.estimator.n_outputs()];
        self.model.score_rows((self.binding, true), &table, 0..rows, &|row| row, &mut scores).ok().map(|()| scores)
    }

    pub(super) fn curve(&self, sample: &Sample, truth: Targets<'_>) -> Result<Option<Curve>> {
        let encoder = &self.model.encoder;
        let ([number], 1) = (&encoder.numbers[..], encoder.n_cells()) else { return Ok(None) };
        let positions = || sample.some(DOTS).map(|row| row.0);
        let inputs = self.cells(positions())?;
        let (low, high) = inputs.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        let shares = (0..PLACES).map(|at| at as f64 / (PLACES - 1) as f64);
        let places: Vec<f64> = shares.map(|share| low * (1.0 - share) + high * share).collect();
        let Some(scores) = (low < high).then(|| self.score(&places)).flatten() else { return Ok(None) };

        let line = |value: &mut dyn FnMut(&[f64]) -> f64| {
            places.iter().copied().zip(scores.chunks_exact(scores.len() / PLACES).map(value)).collect()
        };
        let (targets, lines): (Vec<f64>, _) = match truth {
            Targets::Numbers(values) => {
                (positions().map(|at| values[at]).collect(), vec![(0, line(&mut |own| own[0]))])
            }
            Targets::Classes { labels, count } => {
                let mut chances = vec![0.0; count];
                let mut chance = |class: usize, scores: &[f64]| {
                    probabilities(scores, &mut chances);
                    let is_predicted = class_of(scores) as usize == class;
                    if self.model.has_probabilities() { chances[class] } else { f64::from(is_predicted) }
                };
                let drawn = classes::drawn(sample, labels, count).into_iter();
                let targets = positions().filter(|_| count == 2).map(|at| f64::from(labels[at] == 1));
                (targets.collect(), drawn.map(|class| (class, line(&mut |own| chance(class, own)))).collect())
            }
        };
        let dots = inputs.into_iter().zip(targets).filter(|dot| dot.0.is_finite()).collect();
        Ok(Some(Curve { input: encoder.cell_name(0), log: number.log, dots, lines }))
    }

    /// Returns wrong classes from all over the rows, or the numbers that are furthest off.
    pub(super) fn mistakes(&self, scored: &Scored<'_>, losses: &[f64]) -> Result<Vec<Mistake>> {
        let size = self.model.encoder.n_cells();
        if self.image.is_none_or(|shape| shape.size() != size) {
            return Ok(Vec::new());
        }
        let (most, (truth, classes)) = ((MISTAKES.1 / size).clamp(1, MISTAKES.0), scored.outcomes());
        let positions = match truth {
            Targets::Numbers(_) => largest(losses.iter().copied(), most),
            Targets::Classes { .. } => {
                let wrong: Vec<usize> = (0..losses.len()).filter(|&at| losses[at] > 0.0).collect();
                spread(wrong.len(), most, Seed::default()).map(|at| wrong[at]).collect()
            }
        };
        let mistake = |at: usize| {
            let (actual, predicted) = match truth {
                Targets::Numbers(values) => (values[at], scored.first_score(at)),
                Targets::Classes { labels, .. } => (labels[at].into(), classes[at].into()),
            };
            Ok(Mistake { row: self.rows.get(at) + 1, actual, predicted, pixels: self.cells([at].into_iter())? })
        };
        positions.into_iter().map(mistake).collect()
    }
}
