//! `mlt pca`.

use clap::Args;

use super::explore::{ExploreArgs, at_least_one};
use crate::failure::Failure;

const EXAMPLES: &str = "Examples:
  mlt pca penguins.csv -k 2 --drop species,island,sex,year --out plane.mlt
  mlt pca X.npy -k 50 --no-scale --json
  mlt pca train-images-idx3-ubyte.gz -k 30 --out images.mlt
  mlt pca messages.tsv -k 20 --features message --text message";

/// Find the directions in which the rows vary most
///
/// Numbers are standardised, categories become indicators, and ids are left out. `mlt predict` gives each row's scores as
/// pc1, pc2 and so on, and `mlt inspect` the components.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Pca {
    /// The number of components
    #[arg(short, long = "components", alias = "k", value_name = "K", value_parser = at_least_one)]
    k: usize,

    #[command(flatten)]
    shared: ExploreArgs,
}

impl Pca {
    pub fn run(self) -> Result<(), Failure> {
        self.shared.run(&self.shared.read_options(), None, |explore, tables, cx| {
            keep_freed_memory();
            explore.pca(tables.data, self.k, cx).map_err(|error| Failure::in_file(&self.shared.data, error))
        })
    }
}

/// Frees one large block, untouched. The GNU allocator then reuses blocks up to that size, instead of returning each to the
/// system and faulting it in again (see `mallopt(3)`), which would take a fifth of a large fit.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(30 << 20)));
}
