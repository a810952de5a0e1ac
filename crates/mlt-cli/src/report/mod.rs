//! `--report`: results as one HTML page. Each file lays out one command's page; no mathematics lives here.

pub mod approximant;
pub mod audit;
pub mod blend;
pub mod fit;
mod invocation;
pub mod lab;
pub mod policy;
pub mod structure;

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use mlt_report::Page;

use crate::failure::Failure;
use crate::{input, interrupt};

/// As many links as the system follows.
const MOST_LINKS: usize = 40;

#[derive(Debug, Args)]
pub struct ReportArg {
    /// Also write the result as one self-contained page with pictures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ReportArg {
    pub fn is_wanted(&self) -> bool {
        self.report.is_some()
    }

    /// Refuses a path that cannot be written, or that the command reads or writes already. Call it before any work.
    pub fn check(&self, inputs: &[&Path], other_outputs: &[&Path]) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        let place = resolve(path);
        let is_taken_by = |other: &Path| place != Path::new("/dev/null") && place == resolve(other);
        if input::is_stream(path) || is_taken_by(Path::new("/dev/stdout")) {
            return Err(Failure::usage("--report needs a file of its own: standard output holds the result"));
        }
        if let Some(other) = other_outputs.iter().find(|other| is_taken_by(other)) {
            let (path, other) = (path.display(), other.display());
            return Err(Failure::usage(format_args!("--report {path} would overwrite {other}, another output")));
        }
        Ok(mlt_io::check_output(path, inputs)?)
    }

    /// If a report is wanted, builds its page, ends it with the command, and writes it whole or not at all.
    pub fn write(&self, page: impl FnOnce() -> Page) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        let html = page().command(invocation::line()).html();
        let write = || mlt_io::write_atomically(path, |out| out.write_all(html.as_bytes()));
        // A pipe has no temporary file, and may wait for ever for its reader.
        Ok(if path.exists() && !path.is_file() { write() } else { interrupt::shielded(write) }?)
    }
}

/// Turns the backticks that mark names on a terminal into quotation marks.
fn plain(text: impl AsRef<str>) -> String {
    text.as_ref().replace('`', "\"")
}

/// Returns the one spelling of a path, even of a file that does not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MOST_LINKS {
        let Ok(next) = fs::read_link(&path) else { break };
        path.pop();
        path.push(next);
    }
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(path)
}
