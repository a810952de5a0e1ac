//! Where a command's results go: standard output, `--report` and `--out`.
//!
//! Invariant: every path is checked before any work, and files are written before anything is printed. So no output
//! harms an input or another output, and a closed pipe costs no file.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use mlt_io::Output;
use serde::Serialize;

use crate::failure::Failure;
use crate::{input, interrupt, report, terminal};

/// The path that stands for standard output.
pub const STDOUT: &str = "-";

/// The forms of a result.
#[derive(Debug, Args)]
pub struct ResultArgs {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// Also write the result as one self-contained page with pictures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ResultArgs {
    pub fn wants_report(&self) -> bool {
        self.report.is_some()
    }

    /// Refuses paths that cannot work: among the `inputs`, the report, standard output and the further `files` to write.
    pub fn check(&self, inputs: &[impl AsRef<Path>], files: &[impl AsRef<Path>]) -> Result<(), Failure> {
        let mut files = Vec::from_iter(files.iter().map(AsRef::as_ref));
        if let Some(report) = &self.report {
            require_file("--report", report)?;
            if let Some(other) = files.iter().find(|other| mlt_io::is_same_output(report, other)) {
                let (report, other) = (report.display(), other.display());
                return Err(Failure::usage(format_args!("--report {report} would overwrite {other}, another output")));
            }
            files.push(report);
        }
        check(inputs, &files)
    }

    /// Is [`check`](Self::check) for a command that may save a model to `out`.
    pub fn check_with_model(&self, inputs: &[&Path], out: Option<&Path>) -> Result<(), Failure> {
        out.map_or(Ok(()), |out| require_file("--out", out))?;
        self.check(inputs, out.as_slice())
    }

    /// If a report is wanted, builds its page, ends it with the command, and writes it.
    pub fn report(&self, page: impl FnOnce() -> mlt_report::Page) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        write(path, page().command(report::invocation::line()).html().as_bytes())
    }

    /// Writes any report, and prints the result even if that fails. A closed pipe is a success here, so that it cannot
    /// hide a failure that the caller has yet to return.
    pub fn deliver<J: Serialize>(
        &self,
        page: impl FnOnce() -> mlt_report::Page,
        json: impl FnOnce() -> J,
        text: impl FnOnce() -> String,
    ) -> Result<(), Failure> {
        let reported = self.report(page);
        let printed = if self.json { terminal::print_json(&json()) } else { terminal::print(&text()) };
        match printed {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => reported.and(Err(error.into())),
            _ => reported,
        }
    }
}

/// No paths.
pub const NONE: &[&Path] = &[];

/// Refuses `files`, and standard output, where they cannot be written or are among the `inputs`.
pub fn check(inputs: &[impl AsRef<Path>], files: &[&Path]) -> Result<(), Failure> {
    input::check_streams(inputs)?;
    let inputs = Vec::from_iter(inputs.iter().map(AsRef::as_ref));
    Ok(files.iter().chain([&Path::new(STDOUT)]).try_for_each(|path| mlt_io::check_output(path, &inputs))?)
}

/// Tells whether `path` leads where standard output does.
pub fn is_stdout(path: &Path) -> bool {
    input::is_stream(path) || mlt_io::is_same_output(path, Path::new(STDOUT))
}

fn require_file(option: &str, path: &Path) -> Result<(), Failure> {
    match is_stdout(path) {
        true => Err(Failure::usage(format_args!("{option} needs a file of its own: standard output holds the result"))),
        false => Ok(()),
    }
}

/// Writes a page or a figure whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    fill(path, bytes, Output::finish)
}

/// Saves a model, and returns where. That of an interrupted fit may be worse than the file at `out`, which it spares.
pub fn save(bytes: mlt_learn::Result<Vec<u8>>, out: &Path, notices: &mut Vec<String>) -> Result<PathBuf, Failure> {
    let is_cancelled = interrupt::was_pressed();
    let saved = fill(out, &bytes.map_err(Failure::data)?, |output| match is_cancelled {
        true => output.finish_without_replacing("cancelled"),
        false => output.finish().map(|()| out.to_owned()),
    })?;
    if saved != out {
        let (out, saved) = (out.display(), saved.display());
        notices.push(format!("{out} is left as it was; the interrupted model is saved as {saved}."));
    }
    Ok(saved)
}

fn fill<T>(path: &Path, bytes: &[u8], finish: impl FnOnce(Output) -> Result<T, mlt_io::Error>) -> Result<T, Failure> {
    let mut output = Output::create(path)?;
    if output.is_terminal() {
        return Err(Failure::usage(format_args!("{} is a terminal; name a file", path.display())));
    }
    let is_file = output.is_file();
    let write = || output.write(bytes).and_then(|()| finish(output));
    // A pipe may wait for ever for its reader.
    Ok(if is_file { interrupt::shielded(write) } else { write() }?)
}

/// The output of rows that are written as they are computed.
pub struct Rows(Output);

impl Rows {
    pub fn create(path: &Path) -> Result<Self, Failure> {
        Ok(Self(Output::create(path)?))
    }

    pub fn is_terminal(&self) -> bool {
        self.0.is_terminal()
    }

    pub fn write(&mut self, text: &[u8]) -> Result<(), Failure> {
        self.0.write(text).map_err(|error| if error.is_broken_pipe() { Failure::ClosedPipe } else { error.into() })
    }

    pub fn finish(self) -> Result<(), Failure> {
        Ok(interrupt::shielded(|| self.0.finish())?)
    }
}
