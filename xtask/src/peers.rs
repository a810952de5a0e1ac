//! The races of the release builds against other libraries, which `benches/peers` runs and scores.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use xshell::{Shell, cmd};

/// The workloads that the `mlt` command can run. They are raced when none is named.
const WORKLOADS: &[&str] = &[
    "ridge",
    "least-squares",
    "ridge-small",
    "logistic",
    "logistic-small",
    "multinomial",
    "csv",
    "betting",
    "sparse-logistic",
    "sparse-svm",
    "lasso",
    "kernel-svm",
    "kernel-ridge",
    "kmeans",
    "kmeans-fashion",
    "pca",
    "knn",
    "boosting",
    "mlp",
    "cnn",
    "chebyshev-runge",
    "chebyshev-wave",
    "minimax-exp-10",
    "minimax-abs-50",
    "minimax-runge-40",
];

/// Installs the peers if needed, builds the binary, and runs `race.py` with `args`.
pub fn race(sh: &Shell, workspace: &Metadata, args: &[&str]) -> Result<()> {
    let workloads = if names_a_workload(args) { &[] } else { WORKLOADS };
    compare(sh, workspace, "race.py", &[workloads, args].concat())
}

/// Installs the peers if needed, builds the binary and the program that times the library, and runs `predict.py`.
pub fn race_predictions(sh: &Shell, workspace: &Metadata, args: &[&str]) -> Result<()> {
    let python = python(sh)?;
    cmd!(sh, "cargo build --release --bin mlt --example serve").run()?;
    let [binary, serve] = ["mlt", "examples/serve"].map(|program| crate::released(workspace, program));
    Ok(cmd!(sh, "{python} -B benches/peers/predict.py --mlt {binary} --serve {serve} {args...}").run()?)
}

/// Installs the peers if needed, builds the binary, and runs a `script` of `benches/peers` with `args`.
pub fn compare(sh: &Shell, workspace: &Metadata, script: &str, args: &[&str]) -> Result<()> {
    let (python, binary) = (python(sh)?, crate::release_binary(sh, workspace)?);
    Ok(cmd!(sh, "{python} -B benches/peers/{script} --mlt {binary} {args...}").run()?)
}

/// Returns the Python that has the peers, after installing them if needed.
fn python(sh: &Shell) -> Result<PathBuf> {
    let chosen = env::var_os("MLT_PEERS").filter(|folder| !folder.is_empty());
    let folder = std::path::absolute(chosen.map_or_else(|| env::temp_dir().join("mlt-peers"), PathBuf::from))?;
    sh.set_var("MLT_PEERS", &folder);
    let python = folder.join("venv/bin/python");

    // Without an index, a dry run succeeds only if every pinned version is installed already.
    let installed = cmd!(sh, "{python} -m pip install --dry-run --no-index -r benches/peers/requirements.txt");
    if installed.quiet().ignore_stdout().ignore_stderr().run().is_err() {
        cmd!(sh, "bash benches/peers/setup").run().context("installing the peers; see benches/peers/README.md")?;
    }
    Ok(python)
}

/// Returns whether an argument is neither an option of `race.py` nor an option's value.
fn names_a_workload(args: &[&str]) -> bool {
    let awaits_value = |arg: &str| arg.starts_with("--") && !arg.contains('=') && !"--json".starts_with(arg);
    [""].iter().chain(args).zip(args).any(|(before, arg)| !arg.starts_with('-') && !awaits_value(before))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_options_are_not_workloads() {
        assert!(!names_a_workload(&[]) && !names_a_workload(&["--seed", "3", "--json", "--scale=0.1"]));
        for args in [&["csv"][..], &["--json", "csv"], &["--seed=3", "csv"], &["--seed", "3", "csv"]] {
            assert!(names_a_workload(args), "{args:?}");
        }
    }
}
