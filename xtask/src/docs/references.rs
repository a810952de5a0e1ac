//! What ties a page to other files: its links, and the library whose doctests run its Rust.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;

use super::page::Page;

/// Checks that a link on the page at `from` leads to a file, and to a heading if it names one.
pub fn check_link(link: &str, from: &Path, pages: &BTreeMap<PathBuf, Page>) -> Result<()> {
    if link.contains(':') {
        return Ok(());
    }
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if file.is_empty() { from.into() } else { from.with_file_name(file) };
    let file = file.canonicalize().with_context(|| format!("the link to {link} leads nowhere"))?;
    let has_heading = || pages.get(&file).is_some_and(|page| page.anchors.iter().any(|own| own == anchor));
    ensure!(anchor.is_empty() || has_heading(), "the link to {link} names no heading");
    Ok(())
}

/// Returns the files that a library with doctests includes as documentation.
pub fn doctested(workspace: &Metadata) -> Result<BTreeSet<PathBuf>> {
    let mut included = BTreeSet::new();
    let targets = workspace.workspace_packages().into_iter().flat_map(|package| &package.targets);
    for library in targets.filter(|target| target.is_lib() && target.doctest) {
        let root = library.src_path.as_std_path();
        let source = fs::read_to_string(root)?;
        let paths = source.split("doc = include_str!(\"").skip(1).filter_map(|rest| rest.split('"').next());
        included.extend(paths.filter_map(|path| root.with_file_name(path).canonicalize().ok()));
    }
    Ok(included)
}

/// Checks that `cargo test` compiles a Rust block with these `attributes` on the page at `path`.
pub fn check_rust(attributes: &str, path: &Path, doctested: &BTreeSet<PathBuf>) -> Result<()> {
    ensure!(!attributes.contains("ignore"), "this Rust is ignored; make it compile");
    ensure!(doctested.contains(path), "this Rust is no doctest; add `#[doc = include_str!(…)]` to a `lib.rs`");
    Ok(())
}
