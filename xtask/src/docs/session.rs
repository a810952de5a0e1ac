//! A scratch checkout in which one page's commands run in order.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, TempDir, cmd};

use super::{EXAMPLES, Setup};

/// How a page runs the command without installing it.
const CARGO_RUN: &str = "cargo run --release --bin mlt --";
const STATUS: &str = "# exit status ";
const PRELUDE: &str = r#"set -o pipefail
mlt() { "$MLT" "$@"; }
cargo() { echo 'put <!-- not run: REASON --> above a block that calls cargo' >&2; return 127; }
"#;

pub struct Session<'a> {
    setup: &'a Setup,
    sh: Shell,
    scratch: TempDir,
}

impl<'a> Session<'a> {
    /// Copies the examples, and starts among them or else at the root.
    pub fn new(setup: &'a Setup, at_root: bool) -> Result<Self> {
        let sh = Shell::new()?;
        let scratch = sh.create_temp_dir()?;
        let examples = sh.create_dir(scratch.path().join(EXAMPLES))?;
        setup.examples.iter().try_for_each(|file| sh.copy_file(file, &examples))?;
        sh.change_dir(if at_root { scratch.path() } else { &examples });
        sh.set_var("MLT", &setup.mlt);
        setup.data.iter().for_each(|data| sh.set_var("MLT_DATA", data));
        Ok(Self { setup, sh, scratch })
    }

    /// Runs a command, checks its exit status, compiles any code that it emits, and returns what it printed.
    pub fn run(&self, command: &str) -> Result<String> {
        if let Some(folder) = command.strip_prefix("cd ") {
            self.sh.change_dir(without_comment(folder));
            return self.run("true");
        }
        let expected = command.rsplit_once(STATUS).map_or(Ok(0), |(_, status)| status.trim().parse())?;
        let output = self.bash(command)?;
        let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.code() == Some(expected), "`{command}` ends with {}: {}", output.status, err.trim_end());
        let compiler = match command {
            _ if out.is_empty() || command.contains("--json") => None,
            _ if command.contains("--emit rust") => {
                Some(cmd!(self.sh, "rustc --crate-type lib --emit metadata -D warnings -"))
            }
            _ if command.contains("--emit c") => Some(cmd!(self.sh, "cc -fsyntax-only -Wall -Werror -x c -")),
            _ => None,
        };
        compiler
            .map_or(Ok(()), |compiler| compiler.stdin(&*out).quiet().run())
            .context("the emitted code is faulty")?;
        Ok(format!("{out}{err}"))
    }

    /// Checks the syntax of a command that is not run. `mlt` itself is called where it finds no file, and must get as far
    /// as looking for one.
    pub fn parse(&self, command: &str) -> Result<()> {
        cmd!(self.sh, "bash -n -c {command}").quiet().run()?;
        let call = [" >", " |", " &&", ";"].iter().fold(command, |call, end| call.split(end).next().unwrap_or(call));
        if call.starts_with("mlt ") {
            let _empty = self.sh.push_dir(self.sh.create_dir(self.scratch.path().join("empty"))?);
            let output = self.bash(&format!("MLT_DATA=.\n{call}"))?;
            let err = String::from_utf8_lossy(&output.stderr);
            ensure!(matches!(output.status.code(), Some(0 | 1)), "`{call}` is bad usage: {}", err.trim_end());
        }
        Ok(())
    }

    /// Tells whether the file is at hand, after fetching it from the real data if that has one of its name.
    pub fn supply(&self, name: &str) -> Result<bool> {
        if let Some(file) = self.setup.data_files.iter().find(|file| file.ends_with(name) && !self.sh.path_exists(name))
        {
            self.sh.copy_file(file, name)?;
        }
        Ok(self.sh.path_exists(name))
    }

    /// Returns the example files that the commands have changed. A model's last bits depend on the CPU.
    pub fn changed_examples(&self) -> Vec<PathBuf> {
        let mut examples = self.setup.examples.clone();
        let copy = |file: &Path| self.scratch.path().join(file.strip_prefix(&self.setup.root).unwrap_or(file));
        let is_data = |file: &Path| file.extension().is_some_and(|own| own == "csv" || own == "jsonl");
        examples.retain(|file| is_data(file) && fs::read(file).ok() != fs::read(copy(file)).ok());
        examples
    }

    fn bash(&self, command: &str) -> Result<Output> {
        let script = format!("{PRELUDE}{}", command.replace(CARGO_RUN, "mlt"));
        Ok(cmd!(self.sh, "bash -c {script}")
            .env("HOME", self.scratch.path())
            .stdin("")
            .quiet()
            .ignore_status()
            .output()?)
    }
}

pub fn without_comment(command: &str) -> &str {
    command.split(" #").next().unwrap_or(command).trim_end()
}
