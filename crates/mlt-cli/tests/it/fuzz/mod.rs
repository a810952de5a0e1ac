//! Seeded fuzzing of the parsers that we wrote. `cargo xtask fuzz` runs it at length, and `docs/limits.md` says how.
//!
//! A target makes cases from [`Dice`] and checks them. The checks run in a [`worker`] process, so an abort, a stack
//! overflow or a hang is a finding like any panic. The files in `found/` were findings, and every run checks them again.

mod arrays;
mod damage;
mod dice;
mod expression;
mod json;
mod libsvm;
mod model;
mod reader;
mod search;
mod table;
mod worker;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::dice::Dice;

/// A parser under test.
struct Target {
    name: &'static str,
    /// The cases of a short run.
    cases: u64,
    generate: fn(&mut Dice) -> Case,
    /// Panics if the parser mishandles the case, whose input is also in the given file.
    check: fn(&Case, &Path),
}

const TARGETS: [Target; 7] =
    [table::TARGET, json::TARGET, libsvm::TARGET, arrays::IDX, arrays::NPY, expression::TARGET, model::TARGET];

/// An input, and what it must be read as if it is known to be valid.
#[derive(Clone, PartialEq)]
struct Case {
    input: Vec<u8>,
    expected: Option<String>,
}

impl Case {
    fn load(path: &Path) -> Self {
        Self { input: fs::read(path).unwrap(), expected: fs::read_to_string(path.with_extension("expected")).ok() }
    }

    fn save(&self, path: &Path) {
        fs::write(path, &self.input).unwrap();
        match &self.expected {
            Some(expected) => fs::write(path.with_extension("expected"), expected).unwrap(),
            None => _ = fs::remove_file(path.with_extension("expected")),
        }
    }
}

/// Returns the setting that `cargo xtask fuzz` passes as `MLT_FUZZ_<name>`.
fn setting<T: std::str::FromStr<Err: std::fmt::Debug>>(name: &str) -> Option<T> {
    env::var(format!("MLT_FUZZ_{name}")).ok().map(|value| value.parse().expect(name))
}

/// Returns the target of this name, or all of them.
fn targets(name: Option<&str>) -> Vec<&'static Target> {
    let chosen = Vec::from_iter(TARGETS.iter().filter(|target| name.is_none_or(|name| name == target.name)));
    assert!(!chosen.is_empty(), "the targets are {}", TARGETS.map(|target| target.name).join(", "));
    chosen
}

/// Checks a saved case, whose name starts with that of its target.
fn replay(path: &Path) {
    let target = targets(path.file_name().unwrap().to_str().unwrap().split('-').next())[0];
    if let Err(failure) = worker::replay(target, path) {
        panic!("{}\n{failure}", path.display());
    }
}

#[test]
fn the_parsers_withstand_generated_input() {
    if let Some(path) = setting::<PathBuf>("REPLAY") {
        return replay(&path);
    }
    let (targets, seed) = (targets(setting::<String>("TARGET").as_deref()), setting("SEED").unwrap_or(0));
    let findings = Vec::from_iter(targets.iter().filter_map(|target| search::run(target, seed).err()));
    assert!(findings.is_empty(), "{}", findings.join("\n\n"));
}

#[test]
fn past_findings_stay_fixed() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/fuzz/found")).unwrap();
    let cases = files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("input".as_ref()));
    assert!(cases.inspect(|path| replay(path)).count() > 0);
}
