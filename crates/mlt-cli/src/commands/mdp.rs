//! `mlt mdp`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use mlt_io::ReadOptions;
use mlt_online::mdp::{self, Named};
use serde_json::json;

use super::output::{NONE, ResultArgs};
use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;
use crate::report;
use crate::show::policy::Solved;

const EXAMPLES: &str = "Examples:
  mlt mdp machine.csv --discount 0.95
  mlt mdp maze.csv.gz --discount 0.999 --tol 1e-9 --json
  mlt mdp stock.csv --discount 0.99 --report policy.html";

/// Solve a Markov decision process, and enclose each state's optimal value
///
/// The table has the columns state, action, next, probability and reward. A state without rows is terminal, and worth 0.
/// Repeated transitions add up. The probabilities of a state and an action must sum to 1 within 1e-5, and are divided by
/// their sum. If the tolerance is out of reach, wider enclosures are printed and the exit status is 1.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Mdp {
    /// A table of transitions, plain or gzipped; - is standard input
    file: PathBuf,

    /// What a reward is worth one step earlier: at least 0, and below 1
    #[arg(long, value_name = "G", value_parser = discount, allow_hyphen_values = true)]
    discount: f64,

    /// The widest that an enclosure may be
    #[arg(long, value_name = "T", default_value = "1e-6", value_parser = tolerance, allow_hyphen_values = true)]
    tol: f64,

    #[command(flatten)]
    result: ResultArgs,

    #[command(flatten)]
    read: ReadArgs,
}

impl Mdp {
    pub fn run(self) -> Result<(), Failure> {
        let (start, name) = (Instant::now(), input::name(&self.file));
        self.result.check(&[&self.file], NONE)?;
        let columns = Named::COLUMNS.map(String::from);
        let mut options =
            ReadOptions { verbatim: columns[..3].into(), expected: columns.into(), ..self.read.options() };
        input::prove_totals(&mut options, None);
        let (solved, read, fit) = progress::watch(0, |cx| -> Result<_, Failure> {
            let data = mlt_io::read(&self.file, &options, cx)?;
            input::notify(&Vec::from_iter(data.notices.iter().map(|notice| format!("{name}: {notice}"))));
            let read = start.elapsed();
            let blame = |error| Failure::data(format_args!("{name}: {error}"));
            let process = Named::from_table(&data.table).map_err(blame)?;
            let solution = mdp::solve(&process.mdp, self.discount, self.tol, cx).map_err(blame)?;
            let source = format!("{name}: {}", data.description);
            let solved = Solved { source, process, solution, discount: self.discount, tolerance: self.tol };
            Ok((solved, read.as_secs_f64(), (start.elapsed() - read).as_secs_f64()))
        })?;

        let json = || solved.json(json!({"read": read, "fit": fit, "total": start.elapsed().as_secs_f64()}));
        self.result.deliver(|| report::policy::page(&solved), json, || solved.text())?;
        solved.shortfall().map_or(Ok(()), |shortfall| Err(Failure::data(shortfall)))
    }
}

fn discount(text: &str) -> Result<f64, String> {
    let discount = text.parse().ok().filter(|discount| (0.0..1.0).contains(discount));
    discount.map(f64::abs).ok_or_else(|| "it must be at least 0 and below 1, such as 0.95".into())
}

fn tolerance(text: &str) -> Result<f64, String> {
    super::finite(text).ok().filter(|&width| width > 0.0).ok_or_else(|| "it must be above 0, such as 1e-6".into())
}
