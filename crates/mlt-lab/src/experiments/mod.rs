//! The list of experiments. To add one, write a file that holds a `pub const EXPERIMENT`, and name it here.

mod coin;

use crate::error::by_likeness;
use crate::{Error, Experiment};

/// Every experiment, in the order of a course.
pub const EXPERIMENTS: &[Experiment] = &[
    // One line each.
    coin::EXPERIMENT,
];

/// Returns the experiment of that name.
///
/// # Errors
/// [`Error::NoExperiment`], with the three nearest names, if there is none.
pub fn find(name: &str) -> Result<Experiment, Error> {
    EXPERIMENTS.iter().copied().find(|experiment| experiment.name == name).ok_or_else(|| {
        let mut nearest = by_likeness(name, EXPERIMENTS.iter().map(|experiment| experiment.name));
        nearest.truncate(3);
        Error::NoExperiment { wanted: name.into(), nearest }
    })
}
