//! Checks that the code builds on the least Rust that the manifest states, and for other processors.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;
use xshell::{Shell, cmd};

/// Names a folder that holds the least Rust with the standard library of every target. Then nothing is skipped.
const VARIABLE: &str = "MLT_LEAST_RUST";
const ARM: &str = "aarch64-unknown-linux-gnu";
const WASM: &str = "wasm32-unknown-unknown";

/// A compiler, the targets that it can check, and the checks that it leaves undone.
struct Toolchain {
    folder: PathBuf,
    targets: Vec<String>,
    skipped: Vec<String>,
}

/// Checks the workspace for this machine and for Arm, and the bounds and saved models for WebAssembly.
pub fn check(sh: &Shell, workspace: &Metadata) -> Result<()> {
    let least = workspace.workspace_packages().into_iter().find_map(|package| package.rust_version.clone());
    let least = least.map(|least| format!("{}.{}", least.major, least.minor)).context("no rust-version is stated")?;
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let Toolchain { folder, targets, skipped } = match env::var_os(VARIABLE) {
        Some(folder) => given(sh, Path::new(&folder), &least, host)?,
        None => from_rustup(sh, &least, host)?,
    };

    let [cargo, rustc] = ["cargo", "rustc"].map(|program| folder.join("bin").join(program));
    let target_dir = workspace.target_directory.join("portable");
    let (wasm, native): (Vec<_>, Vec<_>) = targets.iter().partition(|target| *target == WASM);
    // Targets that are checked together share their macros and build scripts.
    for (packages, targets) in [(&["--workspace"][..], native), (&["-p", "mlt-theory", "-p", "mlt-learn"], wasm)] {
        if !targets.is_empty() {
            let targets = targets.iter().map(|target| format!("--target={target}"));
            let check = cmd!(sh, "{cargo} check --quiet --locked --target-dir {target_dir} {packages...} {targets...}");
            check.env("RUSTC", &rustc).run()?;
        }
    }

    skipped.iter().for_each(|skipped| eprintln!("SKIPPED {skipped}, which rustup could not install."));
    ensure!(!targets.is_empty(), "nothing was checked; set {VARIABLE} to a folder with Rust {least} and its targets");
    eprintln!("The code passes {} for {}.", cmd!(sh, "{rustc} --version").read()?, targets.join(", "));
    Ok(())
}

fn given(sh: &Shell, folder: &Path, least: &str, host: String) -> Result<Toolchain> {
    let folder = std::path::absolute(folder)?;
    let version = cmd!(sh, "{folder}/bin/rustc --version").read().with_context(|| format!("check {VARIABLE}"))?;
    ensure!(version.starts_with(&format!("rustc {least}.")), "{VARIABLE} holds {version}, but the least is {least}");
    Ok(Toolchain { folder, targets: vec![host, ARM.into(), WASM.into()], skipped: Vec::new() })
}

/// Installs what it can. Without the least Rust, the other targets are checked with the present one.
fn from_rustup(sh: &Shell, least: &str, host: String) -> Result<Toolchain> {
    let (mut targets, mut skipped, mut choice) = (Vec::new(), Vec::new(), Vec::new());
    if cmd!(sh, "rustup toolchain install {least} --profile minimal --no-self-update").run().is_ok() {
        targets.push(host);
        choice.push(format!("+{least}"));
    } else {
        skipped.push(format!("Rust {least}"));
    }
    let choice = &choice;
    for target in [ARM, WASM] {
        let is_installed = cmd!(sh, "rustup {choice...} target add {target}").run().is_ok();
        if is_installed { &mut targets } else { &mut skipped }.push(target.into());
    }
    Ok(Toolchain { folder: cmd!(sh, "rustc {choice...} --print sysroot").read()?.into(), targets, skipped })
}
