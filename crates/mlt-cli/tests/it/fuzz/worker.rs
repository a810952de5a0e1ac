//! The process that checks cases: this test binary again, with its memory capped and each case timed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use mlt_core::Seed;

use super::{Case, Dice, Target, setting, targets};
use crate::limits::{PATIENCE, capped};

/// What a check may allocate, besides [`BYTES_PER_BYTE`] for each byte of the input.
const BYTES: u64 = 16 << 20;
/// One delimiter makes a column, whose name, texts and habits take some hundred bytes.
const BYTES_PER_BYTE: u64 = 2_000;

/// Returns the dice of one case, which depend on no other case.
pub fn dice(target: &Target, seed: u64, case: u64) -> Dice {
    Dice::new(Seed::from(seed).derive(target.name).nth(case))
}

/// Checks the cases of a seed until one fails. Returns the number of the last, and what went wrong with it.
pub fn explore(target: &Target, seed: u64, folder: &Path) -> (u64, Result<(), String>) {
    let outcome =
        start(target, |command| command.env("MLT_FUZZ_SEED", seed.to_string()).env("MLT_FUZZ_FOLDER", folder));
    let last = fs::read(folder.join("last")).unwrap_or_else(|_| panic!("the worker did not start: {outcome:?}"));
    (u64::from_le_bytes(last.try_into().unwrap()), outcome)
}

/// Checks a saved case.
pub fn replay(target: &Target, path: &Path) -> Result<(), String> {
    start(target, |command| command.env("MLT_FUZZ_REPLAY", path))
}

fn start(target: &Target, task: impl FnOnce(&mut Command) -> &mut Command) -> Result<(), String> {
    let mut command = capped(env::current_exe().unwrap());
    command.args(["fuzz::worker::work", "--exact", "--ignored", "--nocapture"]);
    let output = task(command.env("MLT_FUZZ_WORKER", target.name).env("RUST_BACKTRACE", "0")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    match String::from_utf8_lossy(&output.stdout).contains("1 passed") {
        true => Ok(()),
        false => Err(format!("{}\n{}", said.trim(), output.status)),
    }
}

#[test]
#[ignore = "the other fuzzing tests start it"]
fn work() {
    let Some(name) = setting::<String>("WORKER") else { return };
    let (target, (pulse, pulses)) = (targets(Some(&name))[0], mpsc::channel());
    thread::spawn(move || {
        if std::iter::repeat_with(|| pulses.recv_timeout(PATIENCE)).find_map(Result::err)
            == Some(RecvTimeoutError::Timeout)
        {
            eprintln!("no answer in {PATIENCE:?}");
            process::exit(1);
        }
    });
    let check = |case: &Case, path: &Path| {
        let taken = allocation_counter::measure(|| (target.check)(case, path)).bytes_max;
        let size = case.input.len() as u64;
        assert!(taken <= BYTES + BYTES_PER_BYTE * size, "{taken} bytes were allocated for an input of {size}");
        pulse.send(()).unwrap();
    };
    if let Some(path) = setting::<PathBuf>("REPLAY") {
        return check(&Case::load(&path), &path);
    }

    let (folder, seed): (PathBuf, u64) = (setting("FOLDER").unwrap(), setting("SEED").unwrap());
    let deadline = setting("SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let cases = setting("CASES").unwrap_or(if deadline.is_some() { u64::MAX } else { target.cases });
    let (last, path) = (fs::File::create(folder.join("last")).unwrap(), folder.join("case.input"));
    for number in 0..cases {
        std::os::unix::fs::FileExt::write_all_at(&last, &number.to_le_bytes(), 0).unwrap();
        let case = (target.generate)(&mut dice(target, seed, number));
        // Overwriting a file would make some file systems flush it.
        _ = fs::remove_file(&path);
        fs::write(&path, &case.input).unwrap();
        check(&case, &path);
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
    }
}
