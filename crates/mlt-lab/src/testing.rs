//! What the experiments' tests share.

use crate::{Experiment, Table};

/// Returns an experiment's table at its defaults for seeds 0 and 1. The first is the one to keep as a snapshot.
pub(crate) fn tables(experiment: Experiment) -> [Table; 2] {
    [0, 1].map(|seed| table(experiment, seed, &[]))
}

/// Returns an experiment's table with some parameters set.
pub(crate) fn table(experiment: Experiment, seed: u64, settings: &[(&str, f64)]) -> Table {
    let setup = settings.iter().try_fold(experiment.setup(seed), |setup, &(name, value)| setup.set(name, value));
    setup.and_then(|setup| setup.run()).unwrap_or_else(|error| panic!("{}: {error}", experiment.name)).table
}

/// Asserts that column `low` is at most column `high` in every row.
#[track_caller]
pub(crate) fn assert_at_most(table: &Table, low: &str, high: &str) {
    assert!(table.points(low, high).iter().all(|(low, high)| low <= high), "`{low}` exceeds `{high}`:\n{table}");
}
