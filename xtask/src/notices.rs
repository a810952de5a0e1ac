//! The licences of the other people's crates that the command links, for the release archive.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use cargo_metadata::{MetadataCommand, Package};
use xshell::{Shell, cmd};

/// Returns the notices for a build of the command on `host`.
pub fn of_command(sh: &Shell, host: &str) -> Result<String> {
    // Unlike the metadata, the tree has the features of this one package, and leaves out what only the build runs.
    let tree = cmd!(sh, "cargo tree --locked --package mlt-cli --edges normal,no-proc-macro --prefix none").read()?;
    let metadata = MetadataCommand::new().other_options(["--filter-platform".into(), host.into()]).exec()?;
    let is_linked = |package: &&Package| {
        let own = [package.name.to_string(), format!("v{}", package.version)];
        package.source.is_some() && tree.lines().any(|line| line.split(' ').take(2).eq(&own))
    };
    notices(metadata.packages.iter().filter(is_linked))
}

/// Lists the packages, and then each distinct licence file once, under the names of those that hold it.
fn notices<'a>(packages: impl Iterator<Item = &'a Package>) -> Result<String> {
    let mut list = "mlt includes Rust's standard library (MIT OR Apache-2.0) and these crates, each under the licence \
                    that it names.\nTheir licence files follow. Where a crate has none, the licence's standard text applies.\n"
        .to_owned();
    let mut holders: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in packages {
        let name = format!("{} {}", package.name, package.version);
        let licence = package.license.as_ref().with_context(|| format!("{name} names no licence"))?;
        list += &format!("\n{name}: {licence}\n");
        package.authors.iter().chain(&package.repository).for_each(|line| list += &format!("    {line}\n"));
        for entry in package.manifest_path.with_file_name("").read_dir_utf8()? {
            let (path, starts) =
                (entry?.into_path(), ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"]);
            let file = path.file_name().unwrap_or_default();
            if path.is_file() && starts.iter().any(|start| file.to_uppercase().starts_with(start)) {
                let text = String::from_utf8_lossy(&fs::read(&path)?).replace('\r', "").trim_end().to_owned();
                holders.entry(text).or_default().push(format!("{name}: {file}"));
            }
        }
    }
    let rule = "=".repeat(80);
    Ok(holders.into_iter().fold(list, |all, (text, mut files)| {
        files.sort();
        all + &format!("\n{rule}\n{}\n{rule}\n\n{text}\n", files.join("\n"))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_licence_file_is_quoted_once_and_a_crate_without_a_licence_is_an_error() -> Result<()> {
        let sh = Shell::new()?;
        let folder = sh.create_temp_dir()?;
        sh.change_dir(folder.path());
        sh.write_file("Cargo.toml", "[workspace]\nmembers = ['a', 'b', 'c']")?;
        for (name, licence) in [("a", "license = 'MIT'"), ("b", "license = 'Zlib'"), ("c", "")] {
            sh.write_file(format!("{name}/Cargo.toml"), format!("[package]\nname = '{name}'\n{licence}"))?;
            sh.write_file(format!("{name}/src/lib.rs"), "")?;
            sh.write_file(format!("{name}/License-X.md"), "Shared terms")?;
        }
        sh.write_file("b/NOTICE", "Made by B")?;
        let packages = MetadataCommand::new().current_dir(folder.path()).no_deps().exec()?.packages;
        let text = notices(packages.iter().filter(|package| package.license.is_some()))?;
        for part in ["a 0.0.0: MIT", "b 0.0.0: Zlib", "b 0.0.0: License-X.md", "Shared terms", "Made by B"] {
            assert_eq!(text.matches(part).count(), 1, "{part} in {text}");
        }
        assert!(notices(packages.iter()).is_err());
        Ok(())
    }
}
