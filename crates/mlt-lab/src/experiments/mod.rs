//! The list of experiments. To add one, write a file that holds a `pub const EXPERIMENT`, and name it here.

mod automata;
mod bandits;
mod bias_variance;
mod bounds;
mod coin;
mod conjunctions;
mod cosine;
mod curve;
mod error_decomposition;
mod experts;
mod exploration;
mod finite_class;
mod gd_vs_sgd;
mod leakage;
mod memorisation;
mod no_free_lunch;
mod overfitting;
mod perceptron;
mod representer;
mod shattering;
mod srm;
mod surrogates;
mod universal_approximation;
mod weierstrass;

use crate::error::by_likeness;
use crate::{Error, Experiment};

/// Every experiment, in the order of a course.
pub const EXPERIMENTS: &[Experiment] = &[
    coin::EXPERIMENT,
    overfitting::EXPERIMENT,
    error_decomposition::EXPERIMENT,
    bias_variance::EXPERIMENT,
    no_free_lunch::EXPERIMENT,
    memorisation::EXPERIMENT,
    leakage::EXPERIMENT,
    finite_class::EXPERIMENT,
    shattering::EXPERIMENT,
    srm::EXPERIMENT,
    gd_vs_sgd::EXPERIMENT,
    surrogates::EXPERIMENT,
    weierstrass::EXPERIMENT,
    universal_approximation::EXPERIMENT,
    perceptron::EXPERIMENT,
    representer::EXPERIMENT,
    conjunctions::EXPERIMENT,
    bounds::EXPERIMENT,
    experts::EXPERIMENT,
    bandits::EXPERIMENT,
    automata::EXPERIMENT,
    exploration::EXPERIMENT,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_experiment_runs_at_its_least_values_alike_on_one_thread_and_on_three() {
        let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        for experiment in EXPERIMENTS {
            let least = |setup: crate::Setup, parameter: &crate::Parameter| setup.set(parameter.name, parameter.least);
            let setup = experiment.parameters.iter().try_fold(find(experiment.name).unwrap().setup(5), least).unwrap();
            let [one, three] = pools.each_ref().map(|pool| pool.install(|| setup.run()).expect(experiment.name));
            assert!(!one.figures.is_empty() && !one.table.rows().is_empty(), "{}", experiment.name);
            assert!(!one.table.to_string().contains("NaN"), "{}", one.table);
            // Figures may hold NaN, which equals nothing.
            assert!(format!("{one:?}") == format!("{three:?}"), "{}", experiment.name);
        }
    }
}
