//! The clusters of a table.

use std::fmt;
use std::str::FromStr;

use mlt_core::table::Table;
use mlt_core::{Context, Fit};
use mlt_unsup::{KMeans, KModes};
use serde::{Deserialize, Serialize};

use super::prepared::{Outcome, Prepared, set_fills};
use super::structure::{Found, Placed};
use super::symbols::{self, Symbolic};
use super::{Explore, Explored, Map};
use crate::certify::words::{count, some_of};
use crate::prepare::encoder::Encoder;
use crate::prepare::impute::rough_means;
use crate::recipe::named;
use crate::{Error, Result};

named! {
    /// The distance between rows.
    Metric {
        /// Between the features, for k-means.
        Euclidean = "euclidean",
        /// The number of columns, and of positions in sequences, that differ; for k-modes.
        Hamming = "hamming",
    }
}

/// The settings of a clustering.
#[derive(Debug, Clone)]
pub struct Clustering<'a> {
    /// The number of clusters. Fewer distinct rows give fewer.
    pub k: usize,
    /// By default Hamming if the only feature is a column of strings of one length, and otherwise Euclidean.
    pub metric: Option<Metric>,
    /// The `k` rows to start from, with the data's columns or its features alone.
    pub init: Option<Table<'a>>,
    /// The most iterations of a start, each of which assigns the rows and then moves the centres. The default is 300.
    pub max_iter: usize,
    /// k-means stops once an iteration lowers the cost by less than this share. The default is `1e-6`.
    pub tolerance: f64,
}

impl Clustering<'_> {
    /// Asks for `k` clusters, with the defaults.
    pub fn new(k: usize) -> Self {
        Self { k, metric: None, init: None, max_iter: 300, tolerance: 1e-6 }
    }

    /// Encodes the starting rows, if there are any.
    fn start<T>(&self, encode: impl FnOnce(&Table<'_>) -> Result<T>) -> Result<Option<T>> {
        let checked = |init: &Table<'_>| {
            mlt_core::check::length("rows, one for each cluster", self.k, init.n_rows())?;
            encode(init)
        };
        self.init.as_ref().map(checked).transpose().map_err(|error| Error::Init(Box::new(error)))
    }
}

impl Explore {
    /// Clusters the table's rows.
    ///
    /// # Errors
    /// If a named column is lacking, or a cell is unusable; if `k` is 0 or above the number of rows; [`Error::Init`] if the
    /// starting rows do not fit; if the Hamming distance is asked of a sparse file, of logarithms or of words.
    pub fn cluster(&self, table: Table<'_>, settings: &Clustering<'_>, cx: &Context<'_>) -> Result<Explored> {
        let (is_hamming, may_be_symbols) =
            (settings.metric == Some(Metric::Hamming), self.log.is_empty() && self.text.is_empty());
        if is_hamming && !may_be_symbols {
            return Err(Error::Settings(
                "--metric hamming compares values as they are, so it cannot go with --log or --text".into(),
            ));
        }
        if is_hamming && table.cells().is_sparse() {
            return Err(Error::Refused("--metric hamming does not take a sparse file".into()));
        }
        let mut prepared = Prepared::new(self, table, is_hamming)?;
        let symbolic =
            (may_be_symbols && settings.metric != Some(Metric::Euclidean)).then(|| Symbolic::judge(&prepared));
        let (outcome, encoder) = match symbolic.filter(|symbolic| is_hamming || symbolic.is_one_sequence()) {
            Some(symbolic) => self.modes(&mut prepared, symbolic, settings, cx)?,
            None => self.means(&mut prepared, settings, cx)?,
        };
        let mut explored = prepared.finish(self, encoder, outcome);
        let Explored { structure, report, .. } = &mut explored;
        let names = structure.sequences().into_iter().map(|position| structure.encoder.schema.name(position));
        if let names @ [_, ..] = &names.collect::<Vec<_>>()[..] {
            let advice = "--category compares a column's values whole";
            report
                .notices
                .push(format!("Strings of one length, compared letter by letter: {}. {advice}.", some_of(names)));
        }
        if structure.summary.k < settings.k {
            let found = count(structure.summary.k, "cluster");
            report
                .notices
                .push(format!("Found {found}, not {}: there are too few distinct rows to fill more.", settings.k));
        }
        Ok(explored)
    }

    fn means(
        &self,
        prepared: &mut Prepared<'_>,
        settings: &Clustering<'_>,
        cx: &Context<'_>,
    ) -> Result<(Outcome, Encoder)> {
        let is_raw = prepared.profiles.is_empty();
        prepared.fit(|x, encoder| {
            if is_raw {
                set_fills(encoder, &rough_means(x));
            }
            let init = settings.start(|init| {
                let rows: Vec<u32> = (0..init.n_rows() as u32).collect();
                let (features, columns) = (encoder.bind(init)?.features(init, &rows, false)?, x.n_columns());
                let mut values = vec![0.0; rows.len() * columns];
                values.chunks_exact_mut(columns).enumerate().for_each(|(row, out)| features.row(row).write(out));
                Ok(values)
            })?;
            let scales = self.units(x)?.map(|units| units.into_iter().map(f64::recip).collect());
            let learner = KMeans::new(settings.k).init(init).max_iter(settings.max_iter).tolerance(settings.tolerance);
            let Fit { model, stop } = learner.scales(scales).fit(x, cx)?;
            let rows = self.place.then(|| Placed::Clusters(model.labels().to_vec()));
            let map =
                self.map.then(|| Map::of_numbers(x, model.centres().scales(), model.labels(), cx.seed())).flatten();
            Ok(Outcome {
                found: Found::Centres(model.centres().clone()),
                stop,
                sizes: model.sizes().to_vec(),
                rows,
                map,
            })
        })
    }

    fn modes(
        &self,
        prepared: &mut Prepared<'_>,
        symbolic: Symbolic,
        settings: &Clustering<'_>,
        cx: &Context<'_>,
    ) -> Result<(Outcome, Encoder)> {
        let (encoder, lengths) = symbolic.learn(prepared)?;
        let init = settings.start(|init| symbols::encode(&encoder, &lengths, init))?;
        let (codes, width) = (symbols::encode(&encoder, &lengths, &prepared.table)?, symbols::width(&lengths));
        let Fit { model, stop } =
            KModes::new(settings.k).init(init).max_iter(settings.max_iter).fit(&codes, width, cx)?;
        let rows = self.place.then(|| Placed::Clusters(model.labels().to_vec()));
        let levels = || symbols::levels(&encoder, &lengths);
        let map = self.map.then(|| Map::of_symbols(&codes, &levels(), model.labels(), cx.seed())).flatten();
        let found = Found::Modes(mlt_unsup::Modes::new(model.centres().to_vec(), width)?, lengths);
        Ok((Outcome { found, stop, sizes: model.sizes().to_vec(), rows, map }, encoder))
    }
}
