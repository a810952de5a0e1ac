//! `mlt cluster`.

use std::path::PathBuf;

use clap::Args;
use mlt_learn::Error;
use mlt_learn::explore::{Clustering, Metric};

use super::explore::{ExploreArgs, Tables, at_least_one};
use crate::failure::Failure;

const EXAMPLES: &str = "Examples:
  mlt cluster penguins.csv -k 3 --drop species,year --out clusters.mlt
  mlt cluster X.npy -k 100 --no-scale --init centres.npy --max-iter 20 --tol 0 --json
  mlt cluster votes.csv -k 2 --metric hamming
  mlt cluster splice.data -k 3 --features 3 --metric hamming";

/// Group similar rows, by k-means or k-modes
///
/// Numbers are standardised, categories become indicators, and ids are left out. Clusters are numbered from 0, as the rows of
/// the centres are; `mlt predict` gives each row's.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Cluster {
    /// The number of clusters
    #[arg(short, long = "clusters", alias = "k", value_name = "K", value_parser = at_least_one)]
    k: usize,

    /// hamming counts the columns that differ, and the letters where a column's strings have one length [default: euclidean, unless such a column is the only feature]
    #[arg(long, ignore_case = true, value_parser = super::one_of::<Metric>(Metric::NAMES))]
    metric: Option<Metric>,

    /// Start from the K rows of this file, in the data's own units
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,

    /// The most iterations; each assigns the rows, then moves the centres
    #[arg(long, value_name = "N", default_value_t = Clustering::new(1).max_iter)]
    max_iter: usize,

    /// Stop when an iteration of k-means lowers the cost by less than this share; 0 runs until no row moves
    #[arg(long, value_name = "T", default_value_t = Clustering::new(1).tolerance, value_parser = tolerance)]
    tol: f64,

    #[command(flatten)]
    shared: ExploreArgs,
}

impl Cluster {
    pub fn run(self) -> Result<(), Failure> {
        let mut options = self.shared.read_options();
        if self.metric == Some(Metric::Hamming) {
            // A sequence of digits must not be read as a number.
            options.verbatim.extend_from_slice(&self.shared.features);
        }
        self.shared.run(&options, self.init.as_deref(), |explore, Tables { data, further }, cx| {
            let settings = Clustering {
                k: self.k,
                metric: self.metric,
                init: further,
                max_iter: self.max_iter,
                tolerance: self.tol,
            };
            explore.cluster(data, &settings, cx).map_err(|error| match (error, &self.init) {
                (Error::Init(error), Some(init)) => Failure::in_file(init, *error),
                (error, _) => Failure::in_file(&self.shared.data, error),
            })
        })
    }
}

fn tolerance(text: &str) -> Result<f64, String> {
    super::finite(text)
        .ok()
        .filter(|&value| value >= 0.0)
        .ok_or_else(|| "it must be a finite number, at least 0".into())
}
