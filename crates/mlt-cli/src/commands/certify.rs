//! `mlt certify`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use mlt_core::Delta;
use mlt_io::ReadOptions;
use mlt_learn::Task;
use mlt_learn::audit::Audit;
use serde_json::json;

use super::escapes::Restorer;
use super::one_of;
use super::output::{NONE, ResultArgs};
use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;
use crate::report;
use crate::show::{self, Gate, Page};

const EXAMPLES: &str = "Examples:
  mlt certify results.csv --truth label --pred old --pred new
  mlt certify results.csv --truth label --pred new --max-error 0.1 --report results.html
  mlt certify labels.csv guesses.csv --id id --truth label --pred guess
  mlt certify scores.jsonl --gain score --range 0,10 --group question
  mlt certify results.csv --loss cost --range 0,1 --anytime";

/// Certify and compare predictions that anything made
///
/// A column is a name, in any letter case, or a number from 1. One that several files have is judged in each. A missing
/// prediction counts as wrong.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Certify {
    /// Tables or JSON Lines, plain or gzipped; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The true classes or numbers
    #[arg(long, value_name = "COL")]
    truth: Option<String>,

    /// Predictions of the truth; repeat it to compare
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    pred: Vec<String>,

    /// A score where lower is better; may be repeated
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    loss: Vec<String>,

    /// A score where higher is better; may be repeated
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    gain: Vec<String>,

    /// The range that every score could take; with --truth, that of the numbers, to bound the RMSE
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = super::range)]
    range: Option<(f64, f64)>,

    /// The column that joins several files
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// Count the groups of rows with the same value here, not the rows
    #[arg(long, value_name = "COL")]
    group: Option<String>,

    /// By default, text or at most 20 distinct whole numbers are classes
    #[arg(long, ignore_case = true, value_parser = one_of::<Task>(Task::NAMES))]
    task: Option<Task>,

    /// Give bounds that stay true however often you look while rows are appended
    #[arg(long)]
    anytime: bool,

    /// Exit with status 3 unless every bound is at most this
    #[arg(long, value_name = "E", conflicts_with = "gain", value_parser = super::finite)]
    max_error: Option<f64>,

    /// Exit with status 3 unless every bound on a gain is at least this
    #[arg(long, value_name = "G", conflicts_with_all = ["pred", "loss"], value_parser = super::finite)]
    min_gain: Option<f64>,

    /// The probability that any certificate is wrong
    #[arg(long, value_name = "P", default_value = "0.05", value_parser = super::delta)]
    delta: Delta,

    /// The seed of the shuffle before a betting bound
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    result: ResultArgs,

    #[command(flatten)]
    read: ReadArgs,
}

impl Certify {
    pub fn run(self) -> Result<(), Failure> {
        let (start, audit) = (Instant::now(), self.audit());
        let (mut ledger, options) = (audit.ledger().map_err(Failure::usage)?, self.read_options(&audit));
        self.result.check(&self.files, NONE)?;
        let (mut sources, mut notices) = (Vec::new(), Vec::new());
        for (at, path) in self.files.iter().enumerate() {
            let times = self.files[..=at].iter().filter(|other| *other == path).count();
            let name = input::name(path) + &"'".repeat(times - 1);
            let mut restorer = Restorer::default();
            let add = |batch: &mlt_core::table::Table<'_>| {
                let batch = restorer.restore(batch).map_err(|fault| Failure::data(format_args!("{name}: {fault}")))?;
                ledger.add(&name, &batch).map_err(|error| Failure::in_file(path, error))
            };
            let source = progress::watch(self.seed, |cx| mlt_io::read_batches(path, &options, cx, add))?;
            sources.push(format!("{name}: {}", source.description));
            notices.extend(source.notices.iter().map(|notice| format!("{name}: {notice}")));
        }
        let read = start.elapsed().as_secs_f64();
        let findings = if self.result.wants_report() { ledger.certify_traced() } else { ledger.certify() };
        let mut findings = findings.map_err(|error| match &self.files[..] {
            [only] => Failure::in_file(only, error),
            _ => Failure::data(error),
        })?;
        findings.notices.splice(..0, notices);
        input::notify(&findings.notices);

        let failing = |limit| findings.failing(limit).map(|own| (own.name.as_str(), Some(&own.certificate)));
        let gate = self.max_error.or(self.min_gain).map(|limit| Gate::new(limit, failing(limit)));
        let outcome = gate.as_ref().map(Gate::to_string);
        let json = || {
            let (mut object, seconds) =
                (json!(findings), json!({"read": read, "total": start.elapsed().as_secs_f64()}));
            show::extend(&mut object, json!({"gate": gate.as_ref().map(Gate::json), "seconds": seconds}));
            object
        };
        let text = || {
            let mut page = Page::default();
            show::audit::describe(page.entry("Data", &sources), &findings);
            page.gap().entry("Gate", &outcome);
            page.finish()
        };
        self.result.deliver(|| report::audit::page(&findings, &sources, outcome.as_deref()), json, text)?;
        gate.map_or(Ok(()), Gate::close)
    }

    fn audit(&self) -> Audit {
        Audit {
            truth: self.truth.clone(),
            predictions: self.pred.clone(),
            losses: self.loss.clone(),
            gains: self.gain.clone(),
            range: self.range,
            id: self.id.clone(),
            group: self.group.clone(),
            task: self.task,
            anytime: self.anytime,
            delta: self.delta,
            seed: self.seed.into(),
        }
    }

    fn read_options(&self, audit: &Audit) -> ReadOptions {
        let (mut options, answers) = (self.read.options(), audit.truth.iter().chain(audit.judged()));
        let names = audit.id.iter().chain(&audit.group);
        options.verbatim =
            names.clone().chain(answers.clone().filter(|_| self.task == Some(Task::Classification))).cloned().collect();
        options.only = names.chain(answers).cloned().collect();
        options.expected = options.only.iter().filter(|name| name.parse::<usize>().is_err()).cloned().collect();
        options.prefer_utf8 = self.files.len() > 1;
        input::prove_totals(&mut options, audit.truth.as_ref());
        options
    }
}
