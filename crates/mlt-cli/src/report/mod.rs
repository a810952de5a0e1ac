//! `--report`: results as one HTML page. Each file lays out one command's page; no mathematics lives here.

pub mod approximant;
pub mod audit;
pub mod blend;
pub mod fit;
pub mod invocation;
pub mod lab;
pub mod policy;
pub mod structure;

/// Turns the backticks that mark names on a terminal into quotation marks.
fn plain(text: impl AsRef<str>) -> String {
    text.as_ref().replace('`', "\"")
}
