//! A structure's file, and opening a file of either kind. `docs/model-files.md` describes the container.
//!
//! Invariant: nothing from a file reaches a [`Structure`] unchecked.

use mlt_core::Shape;
use mlt_unsup::{Centres, Components, Modes};
use serde::{Deserialize, Serialize};

use super::structure::Found;
use super::{Method, Overview, Structure, symbols};
use crate::model::columns::{Columns, require_fills};
use crate::model::container::{FORMAT, Opened, damaged, floats, pack, require, unpack};
use crate::prepare::encoder::Encoder;
use crate::{Error, Model, Result};

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    structure: Overview,
    columns: Columns,
    /// For k-modes, the length of each category's sequences, or 0.
    lengths: Vec<usize>,
}

impl Structure {
    /// Returns the bytes of its file. The same structure always gives the same bytes.
    ///
    /// # Errors
    /// If the names of columns, levels and words take over 100 MB, which the container cannot hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (columns, encoding) = Columns::of(&self.encoder, &self.missing, self.zero_based);
        let mut header = Header { format: FORMAT, structure: self.summary.clone(), columns, lengths: Vec::new() };
        let symbols: Vec<f64>;
        let mut tensors = match &self.found {
            Found::Centres(own) => vec![("centres", own.values()), ("scales", own.scales())],
            Found::Modes(own, lengths) => {
                header.lengths.clone_from(lengths);
                symbols = own.centres().iter().map(|&symbol| symbol.into()).collect();
                vec![("centres", &symbols[..])]
            }
            Found::Components(own) => COMPONENTS
                .into_iter()
                .zip([own.means(), own.units(), own.directions(), own.deviations(), own.shares()])
                .collect(),
        };
        tensors.extend(encoding.iter().map(|(name, values)| (*name, &values[..])));
        pack(&header, tensors.into_iter().map(|(name, values)| (name.into(), values.into())))
    }

    /// Opens the bytes of a structure's file.
    ///
    /// # Errors
    /// [`Error::Damaged`] if they are not those of a whole structure; [`Error::NewerFormat`]; [`Error::Refused`] if they
    /// are those of a [`Model`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::open(&unpack(bytes)?)
    }

    fn open(file: &Opened<'_>) -> Result<Self> {
        if !file.is_structure {
            return Err(Error::Refused("this file holds a model of a target; open it as a `Model`".into()));
        }
        let Header { structure: summary, columns, lengths, .. } = file.header()?;
        let (missing, zero_based) = (columns.missing.clone(), columns.zero_based);
        let (encoder, tensor) = (columns.into_encoder(file)?, |name| floats(&file.tensors, name));
        require_fills(&encoder)?;
        let mut features = encoder.n_features();
        let found = match summary.method {
            Method::KMeans => Centres::new(tensor("centres")?, features, Some(tensor("scales")?)).map(Found::Centres),
            Method::KModes => {
                let (symbols, categories) = (tensor("centres")?, encoder.categories.len());
                require(
                    lengths.len() == categories && encoder.n_cells() == categories,
                    "its columns are not all symbols",
                )?;
                require(symbols.iter().all(|&symbol| f64::from(symbol as u32) == symbol), "a symbol is invalid")?;
                features = symbols::width(&lengths);
                Modes::new(symbols.iter().map(|&symbol| symbol as u32).collect(), features)
                    .map(|own| Found::Modes(own, lengths))
            }
            Method::Pca => {
                let [means, units, directions, deviations, shares] = COMPONENTS.map(tensor);
                Components::new(means?, units?, directions?, deviations?, shares?).map(Found::Components)
            }
        };
        let (found, Overview { method, k, scaled, .. }) = (found.map_err(damaged)?, &summary);
        let sizes = if *method == Method::Pca { 0 } else { *k };
        let agrees = found.outline() == (*method, *k, features, *scaled) && summary.features == features;
        require(agrees && summary.sizes.len() == sizes, "its parameters do not match its summary")?;
        Ok(Self { encoder, found, summary, missing, zero_based })
    }
}

/// The tensors of PCA, in the order that [`Components::new`] takes them.
const COMPONENTS: [&str; 5] = ["means", "units", "components", "deviations", "shares"];

/// What a file holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Saved {
    /// A model of a target.
    Model(Box<Model>),
    /// Clusters or components.
    Structure(Box<Structure>),
}

/// How to read new data so that it matches the training data.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// As [`Model::inputs`].
    pub inputs: Vec<String>,
    /// As [`Model::header`].
    pub header: Vec<String>,
    /// As [`Model::verbatim`].
    pub verbatim: Vec<String>,
    /// As [`Model::missing`].
    pub missing: Vec<String>,
    /// As [`Model::is_zero_based`].
    pub zero_based: bool,
    /// The shape of a row, if it is an image.
    pub image: Option<Shape>,
}

impl Saved {
    /// Opens the bytes of a file of either kind.
    ///
    /// # Errors
    /// [`Error::Damaged`] if they are not those of a whole file; [`Error::NewerFormat`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = unpack(bytes)?;
        Ok(if file.is_structure {
            Self::Structure(Structure::open(&file)?.into())
        } else {
            Self::Model(Model::open(&file)?.into())
        })
    }

    /// Returns how to read new data.
    pub fn reading(&self) -> Reading {
        let of = |encoder: &Encoder, spelt: &[usize], missing: &[String], zero_based, image| Reading {
            inputs: encoder.input_names(),
            header: encoder.schema.names.clone(),
            verbatim: encoder.verbatim(spelt),
            missing: missing.to_vec(),
            zero_based,
            image,
        };
        match self {
            Self::Model(own) => of(&own.encoder, &[], &own.missing, own.zero_based, own.summary.model.image),
            Self::Structure(own) => {
                of(&own.encoder, &own.sequences(), &own.missing, own.zero_based, own.summary.shape())
            }
        }
    }
}
