//! Writes every kind of report, and checks each in a real browser.

mod browser;
mod inspect;
mod samples;

use std::path::{self, Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;
use serde_json::Value;
use xshell::{Shell, cmd};

use browser::Browser;

/// Each page's name, and the arguments of the `mlt` command that writes it. The files are those of [`samples`].
/// Every experiment that `mlt lab` lists is added.
const PAGES: &[(&str, &str)] = &[
    ("fit-classes", "fit birds.csv --target species"),
    ("fit-two-classes", "fit birds.csv --target ringed --model logistic"),
    ("fit-numbers", "fit birds.csv --target mass_g --model linear"),
    ("fit-one-feature", "fit wave.csv --target level --model poly"),
    ("fit-images", "fit shapes.csv --target shape --image 12,12 --model cnn --channels 4 --epochs 8"),
    ("fit-network", "fit birds.csv --target species --model mlp --hidden 16"),
    ("fit-trees", "fit birds.csv --target mass_g --model boost"),
    ("fit-hostile", "fit hostile.csv --target class --model logistic"),
    ("certify-one", "certify results.csv --truth label --pred new"),
    ("certify-two", "certify results.csv --truth label --pred old --pred new"),
    ("certify-loss", "certify results.csv --loss cost --range 0,1"),
    ("certify-anytime", "certify results.csv --truth label --pred old --pred new --anytime"),
    ("approx", "approx exp(x) --on 0,1 --degree 5 --emit rust"),
    ("approx-network", "approx abs(x)^1.5 --on -1,1 --method relu --degree 12"),
    ("cluster", "cluster birds.csv -k 3 --drop species,island,ringed"),
    ("cluster-images", "cluster shapes.csv -k 6 --drop shape --image 12,12"),
    ("cluster-hostile", "cluster hostile.csv -k 4"),
    ("mdp", "mdp machine.csv --discount 0.95"),
    ("combine", "combine results.csv --truth label --pred old,new --range 0,2"),
    ("pca", "pca birds.csv -k 2 --drop species,island,ringed"),
    ("pca-images", "pca shapes.csv -k 8 --drop shape --image 12,12"),
];

/// Leaves the pages and their screenshots in `folder`, and fails with every fault that the browser finds.
///
/// The variable `MLT` may name the program to use instead of the workspace's.
pub fn check(sh: &Shell, workspace: &Metadata, folder: Option<&str>) -> Result<()> {
    let folder = folder.map_or_else(|| Ok(workspace.target_directory.join("pages").into()), path::absolute)?;
    let mlt = crate::tested_binary(sh, workspace)?;
    let (sender, written) = mpsc::channel();
    let (mut checked, mut faults) = (0, Vec::new());
    thread::scope(|scope| {
        let writer = scope.spawn(|| write_pages(&mlt, &folder, sender));
        let mut browser = Browser::start(sh)?;
        inspect::prove_that_faults_are_seen(&mut browser, sh.create_temp_dir()?.path())?;
        for page in written {
            checked += 1;
            let found = inspect::faults(&mut browser, &page)?;
            faults.extend(found.into_iter().map(|(fault, what)| format!("{}: {fault:?}: {what}", page.display())));
        }
        faults.extend(writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        anyhow::Ok(())
    })?;
    ensure!(faults.is_empty(), "some pages are faulty:\n  {}", faults.join("\n  "));
    eprintln!("{checked} pages pass; they and their screenshots are in {}", folder.display());
    Ok(())
}

/// Sends the path of each page once it is written, and returns the errors of the commands that fail.
fn write_pages(mlt: &Path, folder: &Path, written: mpsc::Sender<PathBuf>) -> Result<Vec<String>> {
    let sh = Shell::new()?;
    sh.change_dir(sh.create_dir(folder)?);
    samples::write(&sh)?;
    let mut errors = Vec::new();
    let lab: Value = serde_json::from_str(&cmd!(sh, "{mlt} lab --json").quiet().read()?)?;
    let experiments = lab["experiments"].as_array().context("`mlt lab` lists no experiments")?;
    let experiments =
        experiments.iter().filter_map(Value::as_str).map(|name| (format!("lab-{name}"), format!("lab {name}")));
    for (name, arguments) in PAGES.iter().map(|&(name, arguments)| (name.into(), arguments.into())).chain(experiments) {
        let (page, arguments) = (format!("{name}.html"), arguments.split(' '));
        sh.remove_path(&page)?;
        let output = cmd!(sh, "{mlt} {arguments...} --report {page}").quiet().ignore_status().output()?;
        if output.status.success() {
            written.send(folder.join(page))?;
        } else {
            errors.push(format!("{name}: {}", String::from_utf8_lossy(&output.stderr).trim_end()));
        }
    }
    Ok(errors)
}
