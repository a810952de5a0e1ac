//! The workspace's own commands, run as `cargo xtask`. The races need Python, and `pages` needs Chromium.

mod dist;
mod docs;
mod fuzz;
mod images;
mod layers;
mod notices;
mod pages;
mod peers;
mod portable;

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Result, bail};
use cargo_metadata::{Metadata, MetadataCommand};
use xshell::{Shell, cmd};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  ci                       check formatting, the layer rule, lints, tests and documentation
  docs                     run the commands of the pages and of --help, and check their output and links
  layers                   check the layer rule alone
  pages [DIR]              write every kind of report, check it in Chromium, and save screenshots in DIR
  portable                 check the code on the least Rust, and for aarch64 and wasm32; docs/install.md says how
  dist [BINARY]            build the release archive, or pack BINARY instead of a release build
  fuzz [TARGET] [OPTIONS]  fuzz the parsers, with --seed N, --seconds S or --cases N for each target, or --replay FILE
  snapshots                run the tests and rewrite the snapshots that differ
  bench [FILTER]           run the criterion benchmarks whose names match
  bench --peers [ARGS...]  race the mlt command against other libraries; ARGS go to benches/peers/race.py
  bench --predict [ARGS]   race the library's predictions; ARGS go to benches/peers/predict.py
  bench --forest [ARGS]    race the command's forest against scikit-learn's; ARGS go to benches/peers/forest.py
  bench --mdp [ARGS]       race `mlt mdp` against QuantEcon; ARGS go to benches/peers/mdp.py
  bench --sweep [ARGS]     time the command on many shapes and sizes of table; ARGS go to benches/peers/sweep.py
  bench --roofline         measure this machine's limits, and the share of them that the main kernels reach
  bench --accuracy [ARGS]  compare the accuracy of auto with five peers; ARGS go to benches/peers/accuracy.py
  images [DATA] [ROUTE]    certify image classifiers, which takes up to half an hour for each data set;
                           DATA is mnist or fashion, and ROUTE is held-out, pac-bayes or compression";

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let workspace = MetadataCommand::new().no_deps().exec()?;
    let sh = Shell::new()?;
    sh.change_dir(&workspace.workspace_root);
    match args.as_slice() {
        ["ci"] => ci(&sh, &workspace)?,
        ["docs"] => docs::check(&sh, &workspace)?,
        ["fuzz", rest @ ..] => fuzz::run(&sh, rest)?,
        ["layers"] => layers::check(&workspace)?,
        ["pages"] => pages::check(&sh, &workspace, None)?,
        ["pages", folder] => pages::check(&sh, &workspace, Some(folder))?,
        ["portable"] => portable::check(&sh, &workspace)?,
        ["dist"] => dist::build(&sh, &workspace, None)?,
        ["dist", binary] => dist::build(&sh, &workspace, Some(binary))?,
        ["snapshots"] => cmd!(sh, "cargo test --workspace --no-fail-fast").env("INSTA_UPDATE", "always").run()?,
        ["bench", "--peers", rest @ ..] => peers::race(&sh, &workspace, rest)?,
        ["bench", "--forest", rest @ ..] => peers::compare(&sh, &workspace, "forest.py", rest)?,
        ["bench", "--sweep", rest @ ..] => peers::compare(&sh, &workspace, "sweep.py", rest)?,
        ["bench", "--roofline"] => cmd!(sh, "cargo run --release --example roofline").run()?,
        ["bench", "--mdp", rest @ ..] => peers::compare(&sh, &workspace, "mdp.py", rest)?,
        ["bench", "--accuracy", rest @ ..] => peers::compare(&sh, &workspace, "accuracy.py", rest)?,
        ["bench", "--predict", rest @ ..] => peers::race_predictions(&sh, &workspace, rest)?,
        ["bench", rest @ ..] => cmd!(sh, "cargo bench --package mlt-benches -- {rest...}").run()?,
        ["images", rest @ ..] => images::run(&sh, &workspace, rest)?,
        [] | ["help" | "--help" | "-h"] => println!("{USAGE}"),
        _ => bail!("`{}` is not a command\n\n{USAGE}", args.join(" ")),
    }
    Ok(())
}

/// Builds the `mlt` command for release, and returns its path.
fn release_binary(sh: &Shell, workspace: &Metadata) -> Result<PathBuf> {
    cmd!(sh, "cargo build --release --bin mlt").run()?;
    Ok(released(workspace, "mlt"))
}

/// Returns the program that the variable `MLT` names, or else builds `mlt` beside the tests. Their dependencies add
/// features, so that way nothing is built again after them.
fn tested_binary(sh: &Shell, workspace: &Metadata) -> Result<PathBuf> {
    if let Some(mlt) = env::var_os("MLT") {
        return Ok(path::absolute(mlt)?);
    }
    cmd!(sh, "cargo build --workspace --bin mlt --test it").run()?;
    Ok(workspace.target_directory.join(format!("debug/mlt{}", env::consts::EXE_SUFFIX)).into())
}

/// Returns the path of a program among the release builds.
fn released(workspace: &Metadata, program: &str) -> PathBuf {
    workspace.target_directory.join(format!("release/{program}{}", env::consts::EXE_SUFFIX)).into()
}

/// Runs every check, the cheapest first.
fn ci(sh: &Shell, workspace: &Metadata) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    layers::check(workspace)?;
    cmd!(sh, "cargo clippy --workspace --all-targets --locked -- -D warnings").run()?;
    cmd!(sh, "cargo test --workspace --locked").env("INSTA_UPDATE", "no").run()?;
    docs::check(sh, workspace)?;
    cmd!(sh, "cargo doc --workspace --no-deps --locked").env("RUSTDOCFLAGS", "-D warnings").run()?;
    Ok(())
}
