//! `mlt lab`. It lists and prints the experiments of `mlt-lab`.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use mlt_lab::{Cell, EXPERIMENTS, Experiment, Outcome, Parameter, Setup};
use serde_json::{Value, json};

use super::output::{self, NONE, ResultArgs};
use crate::failure::Failure;
use crate::report;
use crate::show::Page;
use crate::terminal;

const EXAMPLES: &str = "Examples:
  mlt lab
  mlt lab coin
  mlt lab coin --set tosses=1000 --set bias=0.1 --seed 7
  mlt lab overfitting --report overfitting.html
  mlt lab bounds --svg slides --json";

/// Run an experiment that shows a theorem at work; with no name, list them
///
/// Each runs the library's own code on a distribution whose truth is known, and sets what it measured beside what the
/// theorem predicts.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, mut_arg("report", |report| report.requires("name")))]
pub struct Lab {
    /// The experiment
    name: Option<String>,

    /// Change a parameter; may be repeated. `mlt lab` lists them, and a run shows their ranges
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, requires = "name")]
    set: Vec<(String, f64)>,

    /// The seed of every random draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Also write the figures into this folder, as NAME.svg, NAME-2.svg and so on
    #[arg(long, value_name = "DIR", requires = "name")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    result: ResultArgs,
}

fn setting(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("it must be a parameter and its value, such as trials=500")?;
    Ok((name.trim().into(), super::finite(value.trim())?))
}

impl Lab {
    pub fn run(self) -> Result<(), Failure> {
        let Some(name) = &self.name else {
            return Ok(if self.result.json {
                terminal::print_json(&list_as_json())
            } else {
                terminal::print(&list())
            }?);
        };
        let experiment = mlt_lab::find(name).map_err(Failure::usage)?;
        let setup =
            self.set.iter().try_fold(experiment.setup(self.seed), |setup, (name, value)| setup.set(name, *value));
        let setup = setup.map_err(Failure::usage)?;
        // Every experiment has a first figure. How many follow is known only after the run.
        self.prepare_outputs(name, 1)?;
        let outcome = setup.run().map_err(Failure::data)?;

        for (path, figure) in self.prepare_outputs(name, outcome.figures.len())?.iter().zip(&outcome.figures) {
            output::write(path, figure.svg().as_bytes())?;
        }
        let mut page = Page::default();
        page.entry("Experiment", [format!("{name}: {}", experiment.summary)]).entry("Claim", [&outcome.claim]);
        let parameter = |(parameter, value): &(Parameter, f64)| {
            format!("{} = {value}: {} ({} to {})", parameter.name, parameter.meaning, parameter.least, parameter.most)
        };
        page.entry("Setting", &outcome.assumptions).entry("Parameters", setup.values().iter().map(parameter));
        page.entry("Seed", [self.seed]);
        let text = || format!("{}\n{}", page.finish(), outcome.table);
        self.result.deliver(
            || report::lab::page(&experiment, &setup, &outcome),
            || self.as_json(&setup, &outcome),
            text,
        )
    }

    /// Makes the figures' folder, checks that they and the report can be written, and returns the figures' paths.
    fn prepare_outputs(&self, name: &str, figures: usize) -> Result<Vec<PathBuf>, Failure> {
        let mut paths = Vec::new();
        if let Some(folder) = &self.svg {
            let refuse = |error| Failure::data(format_args!("{}: cannot make the folder: {error}", folder.display()));
            fs::create_dir_all(folder).map_err(refuse)?;
            paths.push(folder.join(format!("{name}.svg")));
            paths.extend((2..=figures).map(|number| folder.join(format!("{name}-{number}.svg"))));
        }
        for (at, path) in paths.iter().enumerate() {
            if output::is_stdout(path) || paths[..at].iter().any(|other| mlt_io::is_same_output(path, other)) {
                return Err(Failure::usage(format_args!("{} would overwrite another output", path.display())));
            }
        }
        self.result.check(NONE, &paths)?;
        Ok(paths)
    }

    fn as_json(&self, setup: &Setup, outcome: &Outcome) -> Value {
        let cell = |cell: &Cell| match cell {
            Cell::Number(value) => number(*value),
            Cell::Text(text) => json!(text),
            Cell::Empty => Value::Null,
        };
        let rows: Vec<Value> = outcome.table.rows().iter().map(|row| row.iter().map(cell).collect()).collect();
        let parameters: Value =
            setup.values().iter().map(|(parameter, value)| (parameter.name, number(*value))).collect();
        json!({
            "experiment": self.name,
            "claim": outcome.claim,
            "assumptions": outcome.assumptions,
            "parameters": parameters,
            "seed": self.seed,
            "columns": outcome.table.header(),
            "rows": rows,
        })
    }
}

/// Writes a whole number without a decimal point, so that counts are read as integers.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { json!(value as i64) } else { json!(value) }
}

fn list() -> String {
    let width = EXPERIMENTS.iter().map(|experiment| experiment.name.len()).max().unwrap_or(0);
    let indent = " ".repeat(width + 2);
    let entry = |experiment: &Experiment| {
        let default = |parameter: &Parameter| format!("{}={}", parameter.name, parameter.default);
        let defaults = Vec::from_iter(experiment.parameters.iter().map(default)).join(" ");
        let name = format!("{:width$}  ", experiment.name);
        let layout = textwrap::Options::new(100).initial_indent(&name).subsequent_indent(&indent);
        textwrap::fill(format!("{}\n{defaults}", experiment.summary).trim_end(), layout) + "\n"
    };
    String::from_iter(EXPERIMENTS.iter().map(entry))
        + "\n`mlt lab NAME` runs one, `--set NAME=VALUE` changes a parameter, and `--report FILE.html` draws it.\n"
}

fn list_as_json() -> Value {
    let parameter = |&Parameter { name, meaning, default, least, most, is_whole, .. }: &Parameter| {
        let [default, least, most] = [default, least, most].map(number);
        json!({"name": name, "meaning": meaning, "default": default, "least": least, "most": most, "whole": is_whole})
    };
    let details = |Experiment { name, summary, parameters, .. }: &Experiment| {
        (*name, json!({"summary": summary, "parameters": Value::from_iter(parameters.iter().map(parameter))}))
    };
    json!({
        "experiments": Value::from_iter(EXPERIMENTS.iter().map(|experiment| experiment.name)),
        "details": Value::from_iter(EXPERIMENTS.iter().map(details)),
    })
}
