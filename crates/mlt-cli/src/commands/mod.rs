//! One module for each command: its arguments, its examples and its steps.

mod approx;
mod bound;
mod certify;
mod cluster;
mod combine;
mod completions;
mod escapes;
mod explore;
mod fit;
mod inspect;
mod lab;
mod man;
mod mdp;
mod output;
mod pca;
mod plan;
mod predict;

use std::fmt::Display;
use std::str::FromStr;

use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mlt_core::{Delta, Shape};

use crate::failure::Failure;

#[derive(Debug, Subcommand)]
pub enum Command {
    Fit(Box<fit::Fit>),
    Predict(predict::Predict),
    Inspect(inspect::Inspect),
    Cluster(Box<cluster::Cluster>),
    Pca(Box<pca::Pca>),
    Certify(Box<certify::Certify>),
    Plan(plan::Plan),
    Bound(bound::Bound),
    Approx(approx::Approx),
    Combine(combine::Combine),
    Mdp(Box<mdp::Mdp>),
    Lab(lab::Lab),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Fit(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Cluster(command) => command.run(),
            Self::Pca(command) => command.run(),
            Self::Certify(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Bound(command) => command.run(),
            Self::Approx(command) => command.run(),
            Self::Combine(command) => command.run(),
            Self::Mdp(command) => command.run(),
            Self::Lab(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}

/// Parses one of the library's named choices, and lists them in the help.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Display> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse().map_err(|error: T::Err| error.to_string()))
}

fn delta(text: &str) -> Result<Delta, String> {
    Delta::new(text.parse().map_err(|_| "it must be a number, such as 0.05")?).map_err(|error| error.to_string())
}

fn shape(text: &str) -> Result<Shape, String> {
    let sides = text.split([',', 'x']).map(|side| side.trim().parse().ok().filter(|&side| side > 0));
    match sides.collect::<Option<Vec<usize>>>().as_deref() {
        Some(&[height, width]) => Ok(Shape::grey(height, width)),
        Some(&[height, width, channels]) => Ok(Shape { height, width, channels }),
        _ => Err("it must be a height, a width and perhaps the channels, all above 0, such as 28,28 or 32,32,3".into()),
    }
}

fn finite(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| "it must be a finite number".into())
}

fn share(text: &str) -> Result<f64, String> {
    finite(text)
        .ok()
        .filter(|&share| 0.0 < share && share < 1.0)
        .ok_or_else(|| "it must be above 0 and below 1, such as 0.9".into())
}

fn range(text: &str) -> Result<(f64, f64), String> {
    let ends =
        text.split_once(',').and_then(|(low, high)| low.trim().parse::<f64>().ok().zip(high.trim().parse().ok()));
    let ordered = ends.filter(|(low, high)| low < high && (high - low).is_finite());
    ordered.ok_or_else(|| "it must be two finite numbers, the smaller first, such as 0,1".into())
}
