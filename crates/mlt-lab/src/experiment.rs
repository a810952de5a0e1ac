//! What an experiment is, how it is set up, and what it returns.

use mlt_core::Seed;
use mlt_report::Figure;

use crate::error::by_likeness;
use crate::{Error, Parameter, Table};

/// A named experiment.
#[derive(Debug, Clone, Copy)]
pub struct Experiment {
    /// The name to [`find`](crate::find) it by.
    pub name: &'static str,
    /// What it shows, in one line.
    pub summary: &'static str,
    /// What a user may change.
    pub parameters: &'static [Parameter],
    pub(crate) run: fn(&Setup) -> mlt_core::Result<Outcome>,
}

impl Experiment {
    /// Returns a run of this experiment with every parameter at its default.
    pub fn setup(self, seed: u64) -> Setup {
        let values = self.parameters.iter().map(|&parameter| (parameter, parameter.default)).collect();
        Setup { experiment: self, seed: Seed::from(seed).derive(self.name), values }
    }
}

/// An experiment with its seed and the values of its parameters.
#[derive(Debug, Clone)]
pub struct Setup {
    experiment: Experiment,
    seed: Seed,
    values: Vec<(Parameter, f64)>,
}

impl Setup {
    /// Sets a parameter.
    ///
    /// # Errors
    /// [`Error::NoParameter`] if the experiment has none of that name, and [`Error::Range`] if `value` is not allowed.
    pub fn set(mut self, name: &str, value: f64) -> Result<Self, Error> {
        let Some((parameter, held)) = self.values.iter_mut().find(|(parameter, _)| parameter.name == name) else {
            let nearest = by_likeness(name, self.experiment.parameters.iter().map(|parameter| parameter.name));
            return Err(Error::NoParameter { experiment: self.experiment.name, wanted: name.into(), nearest });
        };
        *held = parameter.check(value)?;
        Ok(self)
    }

    /// Returns each parameter with its value.
    pub fn values(&self) -> &[(Parameter, f64)] {
        &self.values
    }

    /// Runs the experiment, on the caller's rayon pool.
    ///
    /// # Errors
    /// [`Error::Run`] if the code under study fails.
    pub fn run(&self) -> Result<Outcome, Error> {
        Ok((self.experiment.run)(self)?)
    }

    pub(crate) fn seed(&self) -> Seed {
        self.seed
    }

    pub(crate) fn real(&self, parameter: Parameter) -> f64 {
        self.values.iter().find(|(listed, _)| *listed == parameter).expect("the experiment lists its parameters").1
    }

    pub(crate) fn whole(&self, parameter: Parameter) -> usize {
        self.real(parameter) as usize
    }
}

/// What an experiment found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// What the theorem says, in a plain sentence.
    pub claim: String,
    /// The distribution and the procedure, and whatever else the claim rests on, as sentences.
    pub assumptions: Vec<String>,
    /// What was measured, beside what was predicted.
    pub table: Table,
    /// The same as pictures. There is at least one, and the first is the most telling.
    pub figures: Vec<Figure>,
}
