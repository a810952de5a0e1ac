//! The release archive. Its `bin` and `share` can be copied into any prefix.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use xshell::{Shell, cmd};

/// Each shell, and where under a prefix it looks for completions.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/mlt"),
    ("zsh", "share/zsh/site-functions/_mlt"),
    ("fish", "share/fish/vendor_completions.d/mlt.fish"),
];

/// Packs the `binary`, by default a release build, tries the archive out, and prints its path.
pub fn build(sh: &Shell, workspace: &Metadata, binary: Option<&str>) -> Result<()> {
    let binary = match binary {
        Some(path) => fs::canonicalize(path).with_context(|| format!("cannot open {path}"))?,
        None => crate::release_binary(sh, workspace)?,
    };
    let version = cmd!(sh, "{binary} --version").read()?.replace(' ', "-");
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let name = format!("{version}-{host}");

    let stage = sh.create_temp_dir()?;
    lay_out(sh, &binary, stage.path())?;
    sh.write_file(stage.path().join("THIRD-PARTY-LICENSES"), crate::notices::of_command(sh, &host)?)?;
    let archive = sh.create_dir(workspace.target_directory.join("dist"))?.join(format!("{name}.tar.gz"));
    let draft = archive.with_extension("part");
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(&draft)?, Compression::default()));
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all(&name, stage.path())?;
    tar.append_dir_all(format!("{name}/docs"), workspace.workspace_root.join("docs"))?;
    tar.into_inner()?.finish()?;

    try_out(sh, &draft, &name).context("the unpacked archive does not work")?;
    fs::rename(&draft, &archive)?;
    println!("{}", archive.display());
    Ok(())
}

fn program(prefix: &Path) -> PathBuf {
    prefix.join(format!("bin/mlt{EXE_SUFFIX}"))
}

/// Puts the command under `prefix`, with the pages and scripts that it writes about itself.
fn lay_out(sh: &Shell, binary: &Path, prefix: &Path) -> Result<()> {
    sh.create_dir(prefix.join("bin"))?;
    sh.copy_file(binary, program(prefix))?;
    for file in ["README.md", "CHANGELOG.md", "LICENSE"] {
        sh.copy_file(file, prefix)?;
    }
    for (shell, path) in COMPLETIONS {
        sh.write_file(prefix.join(path), cmd!(sh, "{binary} completions {shell}").read()? + "\n")?;
    }
    Ok(cmd!(sh, "{binary} man {prefix}/share/man/man1").quiet().run()?)
}

/// Unpacks the archive outside the checkout, and there fits, saves and predicts.
fn try_out(sh: &Shell, archive: &Path, name: &str) -> Result<()> {
    let folder = sh.create_temp_dir()?;
    tar::Archive::new(GzDecoder::new(File::open(archive)?)).unpack(folder.path())?;
    let _inside = sh.push_dir(folder.path().join(name));
    let mlt = program(&sh.current_dir());
    cmd!(sh, "{mlt} fit docs/examples/penguins.csv --target species --model logistic --out trial.mlt").read()?;
    cmd!(sh, "{mlt} predict trial.mlt docs/examples/penguins.csv").read()?;
    Ok(())
}
