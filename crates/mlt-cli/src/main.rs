//! The `mlt` command. It parses arguments, reads and writes files, and prints; no mathematics lives here.

mod commands;
mod failure;
mod input;
mod interrupt;
mod progress;
mod report;
mod show;
mod terminal;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::failure::Failure;

/// Far above any machine's count of cores; starting many more threads would seem to hang.
const MOST_THREADS: usize = 1024;

/// Fit a model, and prove how good it is.
#[derive(Debug, Parser)]
#[command(name = "mlt", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Use this many threads; results do not depend on it [default: all]
    #[arg(long, global = true, value_name = "N", display_order = 900)]
    threads: Option<NonZeroUsize>,
}

const EXAMPLES: &str = "Examples:
  mlt fit penguins.csv --target species --out penguins.mlt
  mlt predict penguins.mlt new.csv
  mlt inspect penguins.mlt
  mlt certify results.csv --truth label --pred old --pred new
  mlt approx 'exp(x)' --on 0,1 --tol 1e-7 --emit rust";

fn main() -> ExitCode {
    let status = match Cli::try_parse() {
        Ok(cli) => run(cli).map(|()| ExitCode::SUCCESS),
        Err(usage) => terminal::print_usage(usage).map_err(Failure::from),
    };
    let status = status.unwrap_or_else(Failure::report);
    if interrupt::was_pressed() { interrupt::STATUS.into() } else { status }
}

fn run(cli: Cli) -> Result<(), Failure> {
    interrupt::install()?;
    if let Some(threads) = cli.threads {
        mlt_core::check::within("threads", threads.get(), MOST_THREADS).map_err(Failure::usage)?;
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global().map_err(Failure::data)?;
    }
    cli.command.run()
}
