//! `cargo xtask fuzz`. The fuzzer is a test of `mlt-cli`, in `tests/it/fuzz`, which takes its settings from the
//! environment.

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

const TEST: &str = "fuzz::the_parsers_withstand_generated_input";

/// Runs the fuzzer, and fails if it finds anything.
pub fn run(sh: &Shell, mut args: &[&str]) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the fuzzer needs Linux, where it can cap its memory");
    let lengths = args.iter().filter(|arg| ["--seconds", "--cases"].contains(arg)).count();
    ensure!(lengths <= 1, "give one of --seconds and --cases");

    let mut test = cmd!(sh, "cargo test --package mlt-cli --test it --quiet -- {TEST} --exact --nocapture");
    if lengths == 0 {
        test = test.env("MLT_FUZZ_SECONDS", "10");
    }
    loop {
        let (name, value);
        (name, value, args) = match args {
            [] => return test.run().context("the fuzzer did not pass"),
            [option @ ("--seed" | "--seconds" | "--cases"), number, rest @ ..] => {
                let least = u64::from(*option != "--seed");
                ensure!(number.parse().is_ok_and(|n: u64| n >= least), "{option} takes a whole number from {least}");
                (&option[2..], number.into(), rest)
            }
            ["--replay", path, rest @ ..] => {
                ("replay", std::fs::canonicalize(path).context(path.to_string())?.into_os_string(), rest)
            }
            [target, rest @ ..] if !target.starts_with('-') => ("target", target.into(), rest),
            [option, ..] => bail!("`{option}` is not an option, or lacks its value; see `cargo xtask help`"),
        };
        test = test.env(format!("MLT_FUZZ_{}", name.to_uppercase()), value);
    }
}
