//! Tables without a target: clusters and principal components.
//!
//! [`Explore`] gives the columns their roles and fills their gaps just as a [`Recipe`](crate::Recipe) does. What it finds is
//! a [`Structure`], which places new rows and can be saved.
//!
//! ```
//! use mlt_core::table::Table;
//! use mlt_learn::explore::{Clustering, Explore, Placed};
//! use mlt_learn::{Context, Features};
//!
//! let table = Table::array(Features::dense(&[0.0, 1.0, 10.0, 11.0], 4, 1)?);
//! let explore = Explore { scale: false, ..Explore::default() };
//! let clusters = explore.cluster(table.clone(), &Clustering::new(2), &Context::default())?.structure;
//! assert_eq!(clusters.summary().cost, Some(1.0));
//! let Placed::Clusters(labels) = clusters.place(&table)? else { unreachable!() };
//! assert!(labels[0] == labels[1] && labels[1] != labels[2]);
//! # Ok::<(), mlt_learn::Error>(())
//! ```

mod cluster;
mod file;
mod map;
mod parameters;
mod pca;
mod prepared;
mod scaling;
mod structure;
mod symbols;

pub use cluster::{Clustering, Metric};
pub use file::{Reading, Saved};
pub use map::Map;
use mlt_core::Shape;
pub use parameters::{Parameters, Spectrum};
pub use structure::{Method, Overview, Placed, Structure};

/// Which columns to explore, and how to read them. A column is a name, or a number from 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Explore {
    /// Use these columns alone; if empty, all but ids and constants.
    pub features: Vec<String>,
    /// Ignore these columns.
    pub drop: Vec<String>,
    /// Take natural logarithms of these columns.
    pub log: Vec<String>,
    /// Read these columns as categories.
    pub category: Vec<String>,
    /// Read these columns as bags of words.
    pub text: Vec<String>,
    /// Divide each number by its standard deviation; an image's pixels share one. The default is `true`.
    pub scale: bool,
    /// The shape of a row, if it is an image.
    pub image: Option<Shape>,
    /// The further spellings of a missing value that the table was read with, which the structure remembers.
    pub missing: Vec<String>,
    /// Whether the table was a sparse file whose indices start at 0, likewise.
    pub zero_based: bool,
    /// Whether to return where the table's own rows lie.
    pub place: bool,
    /// Whether to return a [`Map`] of some of the rows.
    pub map: bool,
}

/// What exploring a table gives.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Explored {
    /// The clusters or components.
    pub structure: Structure,
    /// What became of each column, and what else the user should know.
    pub report: crate::Report,
    /// Each row's cluster or scores, if [`Explore::place`] asked for them.
    pub rows: Option<Placed>,
    /// Some rows on a plane, if [`Explore::map`] asked for them and they are not all alike.
    pub map: Option<Map>,
}

impl Default for Explore {
    fn default() -> Self {
        let [features, drop, log, category, text, missing] = Default::default();
        Self {
            features,
            drop,
            log,
            category,
            text,
            scale: true,
            image: None,
            missing,
            zero_based: false,
            place: false,
            map: false,
        }
    }
}
