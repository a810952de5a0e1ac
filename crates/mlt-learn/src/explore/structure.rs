//! Clusters or components, with the preprocessing that leads to them.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use mlt_core::table::Table;
use mlt_core::{Features, Predictor, Shape};
use mlt_unsup::{Centres, Components, Modes};
use serde::{Deserialize, Serialize};

use super::symbols;
use crate::prepare::binding::Binding;
use crate::prepare::encoder::Encoder;
use crate::recipe::named;
use crate::{Error, Optimisation, Result};

/// Cells that are encoded at a time, which bounds the memory that placing takes.
const CELLS_AT_ONCE: usize = 1 << 22;

named! {
    /// What found a structure.
    #[non_exhaustive]
    Method {
        /// k-means.
        KMeans = "kmeans",
        /// k-modes.
        KModes = "kmodes",
        /// Principal component analysis.
        Pca = "pca",
    }
}

/// How a structure was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overview {
    /// The method.
    pub method: Method,
    /// The number of clusters or components.
    pub k: usize,
    /// The number of rows.
    pub rows: usize,
    /// The number of features; for k-modes, of the columns and positions that are compared.
    pub features: usize,
    /// Whether any column was divided by its deviation.
    pub scaled: bool,
    /// The height, width and channels of a row, if it is an image.
    pub image: Option<[usize; 3]>,
    /// The sum over the rows of the squared distance, after any scaling, or the Hamming distance to the nearest centre.
    /// `None` for components, and where it overflows.
    pub cost: Option<f64>,
    /// The number of rows in each cluster.
    pub sizes: Vec<usize>,
    /// How the search ended.
    pub optimisation: Optimisation,
}

impl Overview {
    /// Returns the shape of a row, if it is an image.
    pub fn shape(&self) -> Option<Shape> {
        self.image.map(|[height, width, channels]| Shape { height, width, channels })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Found {
    Centres(Centres),
    /// With the length of each category's sequences, or 0.
    Modes(Modes, Vec<usize>),
    Components(Components),
}

impl Found {
    /// Returns the method, the number of clusters or components, the number of features, and whether they are scaled.
    pub fn outline(&self) -> (Method, usize, usize, bool) {
        let is_scaled = |scales: &[f64]| scales.iter().any(|&scale| scale != 1.0);
        match self {
            Self::Centres(own) => (Method::KMeans, own.k(), own.n_columns(), is_scaled(own.scales())),
            Self::Modes(own, _) => (Method::KModes, own.sizes().len(), own.width(), false),
            Self::Components(own) => (Method::Pca, own.n_outputs(), own.n_features(), is_scaled(own.units())),
        }
    }
}

/// Where a structure puts rows.
#[derive(Debug, Clone, PartialEq)]
pub enum Placed {
    /// Each row's nearest centre, from 0.
    Clusters(Vec<u32>),
    /// Each row's scores along the components, one row after another.
    Scores(Vec<f64>),
}

/// Everything needed to place raw rows among clusters or along components. It needs no training data.
#[derive(Debug, Clone, PartialEq)]
pub struct Structure {
    pub(super) encoder: Encoder,
    pub(super) found: Found,
    pub(super) summary: Overview,
    pub(super) missing: Vec<String>,
    pub(super) zero_based: bool,
}

impl Structure {
    /// Returns how it was found.
    pub fn summary(&self) -> &Overview {
        &self.summary
    }

    /// Returns the columns that a row must have: each by its name, or by its number if the data had no header.
    pub fn inputs(&self) -> Vec<String> {
        self.encoder.input_names()
    }

    /// Places every row of a table, whose columns are matched as [`Model::predict`](crate::Model::predict) does.
    ///
    /// # Errors
    /// If a column is lacking; if a cell is infinite, has no logarithm, should be a number and is not, or is a sequence
    /// of another length.
    pub fn place(&self, table: &Table<'_>) -> Result<Placed> {
        self.place_in_parts(table, usize::MAX)?.next().expect("there is always a first part")
    }

    /// Places as [`place`](Self::place) does, but so many `rows` at a time, which bounds the memory that the scores along
    /// many components take.
    ///
    /// # Errors
    /// As [`place`](Self::place). The fault of a cell may come with its part.
    pub fn place_in_parts(&self, table: &Table<'_>, rows: usize) -> Result<impl Iterator<Item = Result<Placed>>> {
        let (bound, all, step) = (self.encoder.bind(table)?, table.n_rows(), rows.max(1));
        let symbols = match &self.found {
            Found::Modes(_, lengths) => symbols::encode(&self.encoder, lengths, table)?,
            _ => Vec::new(),
        };
        Ok((0..all.max(1)).step_by(step).map(move |first| {
            let part = first..first + step.min(all - first);
            match &self.found {
                Found::Modes(modes, _) => {
                    let mut labels = vec![0; part.len()];
                    modes.assign(&symbols[part.start * modes.width()..part.end * modes.width()], &mut labels)?;
                    Ok(Placed::Clusters(labels))
                }
                Found::Centres(centres) => {
                    in_batches(&bound, table, part, 1, |x, out| centres.assign(x, out)).map(Placed::Clusters)
                }
                Found::Components(model) => {
                    in_batches(&bound, table, part, self.summary.k, |x, out| model.scores(x, out)).map(Placed::Scores)
                }
            }
        }))
    }

    /// Returns each category that has rows of a level that was never seen, with the number of those rows.
    ///
    /// # Errors
    /// If a column is lacking.
    pub fn unknown_levels(&self, table: &Table<'_>) -> Result<Vec<(String, usize)>> {
        let (unknown, sequences) = (self.encoder.bind(table)?.unknown_levels(table), self.sequences());
        let unknown = unknown.into_iter().filter(|(position, _)| !sequences.contains(position));
        Ok(unknown.map(|(position, rows)| (self.encoder.schema.name(position), rows)).collect())
    }

    /// Returns the positions of the columns of sequences.
    pub(super) fn sequences(&self) -> Vec<usize> {
        let Found::Modes(_, lengths) = &self.found else { return Vec::new() };
        self.encoder
            .categories
            .iter()
            .zip(lengths)
            .filter(|(_, length)| **length > 0)
            .map(|(own, _)| own.position)
            .collect()
    }
}

/// Lets `write` give `width` values for each row of a `part` of the table.
fn in_batches<T: Clone + Default>(
    bound: &Binding<'_>,
    table: &Table<'_>,
    part: Range<usize>,
    width: usize,
    write: impl Fn(&Features<'_>, &mut [T]) -> mlt_core::Result<()>,
) -> Result<Vec<T>> {
    let mut out = vec![T::default(); part.len() * width];
    let step = (CELLS_AT_ONCE / bound.work(table).max(1)).max(1);
    for (first, out) in part.step_by(step).zip(out.chunks_mut(step * width)) {
        let rows: Vec<u32> = (first..first + out.len() / width).map(|row| row as u32).collect();
        write(&bound.features(table, &rows, false)?, out).map_err(|error| match error {
            mlt_core::Error::Value { what: "score", row, .. } => {
                Error::Overflow { place: table.place(first + (row - 1) / width) }
            }
            error => error.into(),
        })?;
    }
    Ok(out)
}

pub fn project(model: &Components, x: &Features<'_>) -> Result<Placed> {
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores)?;
    Ok(Placed::Scores(scores))
}
