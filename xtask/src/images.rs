//! The long runs: three routes to a certificate for an image classifier, on MNIST and Fashion-MNIST.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;
use serde_json::Value;
use xshell::Shell;

const DELTA: &str = "0.035";
const DATA_SETS: [&str; 2] = ["mnist", "fashion"];
const DEBIAN_FASHION: &str = "/usr/share/datasets/fashion-mnist";
/// Each file, after the option that takes it. The bounds on training rows use the test images for the estimate alone.
const FILES: [(Option<&str>, &str); 4] = [
    (None, "train-images-idx3-ubyte.gz"),
    (Some("--labels"), "train-labels-idx1-ubyte.gz"),
    (Some("--test"), "t10k-images-idx3-ubyte.gz"),
    (Some("--test-labels"), "t10k-labels-idx1-ubyte.gz"),
];
/// The time between two looks at a run's peak memory, and so the length of its end that is not seen.
const GLANCE: Duration = Duration::from_millis(10);

struct Route {
    bound: &'static str,
    model: &'static str,
    /// The most that is allowed on MNIST, on two cores.
    target: Cost,
}

#[derive(Clone, Copy)]
struct Cost {
    certificate: f64,
    seconds: f64,
    /// `None` where the system does not tell.
    megabytes: Option<f64>,
}

const ROUTES: [Route; 3] = [
    Route {
        bound: "held-out",
        model: "cnn",
        target: Cost { certificate: 0.0065, seconds: 600.0, megabytes: Some(500.0) },
    },
    Route {
        bound: "pac-bayes",
        model: "cnn",
        target: Cost { certificate: 0.009, seconds: 900.0, megabytes: Some(500.0) },
    },
    Route {
        bound: "compression",
        model: "auto",
        target: Cost { certificate: 0.012, seconds: 300.0, megabytes: Some(2000.0) },
    },
];

/// Runs the data sets and routes that `args` name, or all of a kind if none is named, and prints a Markdown table.
pub fn run(sh: &Shell, workspace: &Metadata, args: &[&str]) -> Result<()> {
    let bounds = ROUTES.map(|route| route.bound);
    for arg in args {
        let known = [&DATA_SETS[..], &bounds].concat();
        ensure!(known.contains(arg), "`{arg}` is not one of {}", known.join(", "));
    }
    let is_chosen = |name: &str, kind: &[&str]| args.contains(&name) || !kind.iter().any(|own| args.contains(own));
    let sets = DATA_SETS.into_iter().filter(|set| is_chosen(set, &DATA_SETS));
    let sets = sets.map(|set| Ok((set, folder(set)?))).collect::<Result<Vec<_>>>()?;
    let binary = crate::release_binary(sh, workspace)?;

    println!("| Data | Route | Certificate | Test error | Time | Peak memory |\n|---|---|---|---|---|---|");
    let mut missed = Vec::new();
    for (set, folder) in &sets {
        for route in ROUTES.iter().filter(|route| is_chosen(route.bound, &bounds)) {
            let name = route.bound;
            let (cost, error) = fit(&binary, folder, route).with_context(|| format!("fitting {set} by {name}"))?;
            // A bound is rounded up.
            let (upper, error) = ((1e5 * cost.certificate).ceil() / 1e3, 100.0 * error);
            let memory = cost.megabytes.map_or("not measured".into(), |megabytes| format!("{megabytes:.0} MB"));
            println!("| {set} | {name} | {upper:.3}% | {error:.2}% | {:.0} s | {memory} |", cost.seconds);
            if *set == "mnist" {
                missed.extend(misses(cost, route.target).map(|miss| format!("{name}: {miss}")));
            }
        }
    }
    ensure!(missed.is_empty(), "MNIST misses its targets:\n  {}", missed.join("\n  "));
    Ok(())
}

/// Finds a data set's folder, and checks its files before any time is spent.
fn folder(set: &str) -> Result<PathBuf> {
    let named = |variable| env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let (folder, advice) = match set {
        "mnist" => (named("MLT_DATA").map(|data| data.join("mnist")), "set MLT_DATA to the folder that holds mnist/"),
        _ => (
            named("MLT_FASHION_MNIST").or(Some(DEBIAN_FASHION.into())),
            "install Debian's dataset-fashion-mnist, or set MLT_FASHION_MNIST",
        ),
    };
    let folder = folder.context(advice)?;
    for path in FILES.map(|(_, file)| folder.join(file)) {
        ensure!(path.is_file(), "there is no {}; {advice}", path.display());
    }
    Ok(folder)
}

/// Returns what a route costs, and its error on the test images.
fn fit(binary: &Path, folder: &Path, route: &Route) -> Result<(Cost, f64)> {
    let mut command = Command::new(binary);
    command.args(["fit", "--model", route.model, "--bound", route.bound, "--delta", DELTA, "--json"]);
    for (option, file) in FILES {
        command.args(option).arg(folder.join(file));
    }
    let start = Instant::now();
    let child = command.stdout(Stdio::piped()).spawn()?;
    let status = format!("/proc/{}/status", child.id());
    let waiter = thread::spawn(move || child.wait_with_output());
    let mut megabytes = None;
    while !waiter.is_finished() {
        megabytes = fs::read_to_string(&status).ok().and_then(|status| peak_megabytes(&status)).or(megabytes);
        thread::sleep(GLANCE);
    }
    let (output, seconds) = (waiter.join().expect("waiting does not panic")?, start.elapsed().as_secs_f64());
    ensure!(output.status.success(), "mlt ended with {}", output.status);
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let number = |at: &str| report.pointer(at).and_then(Value::as_f64).with_context(|| format!("mlt gave no {at}"));
    Ok((Cost { certificate: number("/certificate/upper")?, seconds, megabytes }, number("/holdout/error")?))
}

/// Reads the high-water mark of resident memory from Linux's status of a process.
fn peak_megabytes(status: &str) -> Option<f64> {
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn misses(cost: Cost, target: Cost) -> impl Iterator<Item = String> {
    let figures = [
        ("the certificate", Some((cost.certificate, target.certificate))),
        ("the time in seconds", Some((cost.seconds, target.seconds))),
        ("the memory in MB", cost.megabytes.zip(target.megabytes)),
    ];
    figures.into_iter().filter_map(|(what, pair)| {
        pair.filter(|(found, most)| found > most).map(|(found, most)| format!("{what} is {found}, above {most}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_figure_past_its_target_is_a_miss() {
        let target = ROUTES[0].target;
        assert_eq!(misses(target, target).count(), 0);
        let megabytes = peak_megabytes("VmPeak:\t  900000 kB\nVmHWM:\t  500000 kB\nVmRSS:\t  1000 kB\n");
        assert_eq!(megabytes, Some(512.0));
        assert_eq!(misses(Cost { certificate: 0.00651, seconds: 601.0, megabytes }, target).count(), 3);
    }
}
